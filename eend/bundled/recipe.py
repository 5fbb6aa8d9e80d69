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


def lay_out_recipe(name: str, dest: Path) -> None:
    """Copy the recipe with its own steps/ and utils/, tied to the present Python environment."""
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
        for file in made.rglob("*"):
            if file.is_file() and file.read_bytes().startswith(b"#!"):
                file.chmod(file.stat().st_mode | 0o111)  # installers may drop the permission
        if Path(sys.prefix, "bin", "eend").exists():
            (made / ".venv").symlink_to(sys.prefix)
        for entry in made.iterdir():
            os.rename(entry, dest / entry.name)
