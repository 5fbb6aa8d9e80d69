"""Lay out one of the recipes in a folder of the user's."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from eend.errors import InputError

RECIPES = ("simu", "callhome")
LEFT_OUT = shutil.ignore_patterns(
    "__pycache__", "data", "feats", "exp", "downloads", "steps", "utils"
)
_MANUAL = (
    *("README.md", "CHANGELOG.md", "docs/*.md", "docs/example/call.*", "eend/bundled/*.md"),
    *("egs/*/*.md", "egs/*/*.png", "egs/simu/conf/*.yaml"),
)


def copy_manual(root: Path, dest: Path) -> None:
    """Copy every page, and what the pages link to, in the layout of a checkout."""
    for file in (file for pattern in _MANUAL for file in root.glob(pattern)):
        copy = dest / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def lay_out_recipe(name: str, dest: Path) -> None:
    """Copy the recipe with steps/, utils/ and the manual, tied to this Python environment."""
    if dest.exists() and (not dest.is_dir() or any(dest.iterdir())):
        raise InputError(f"{dest}: is not empty; name a new folder")
    packaged = Path(__file__).with_name("recipes")
    root = packaged if packaged.is_dir() else Path(__file__).parents[2]  # or else a checkout
    dest.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=dest) as scratch:
        made = Path(scratch, name)
        shutil.copytree(root / "egs" / name, made, ignore=LEFT_OUT)
        for folder in ("steps", "utils"):
            shutil.copytree(root / folder, made / folder, ignore=LEFT_OUT)
        copy_manual(root, made / "manual")
        for page in made.glob("*.md"):
            page.write_bytes(page.read_bytes().replace(b"](../../", b"](manual/"))
        for file in made.rglob("*"):
            if file.is_file() and file.read_bytes().startswith(b"#!"):
                file.chmod(file.stat().st_mode | 0o111)  # installers may drop the permission
        if Path(sys.prefix, "bin", "eend").exists():
            (made / ".venv").symlink_to(sys.prefix)
        for entry in made.iterdir():
            os.rename(entry, dest / entry.name)
