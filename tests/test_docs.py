"""The manual's quick commands run, and its links lead somewhere."""

import os
import re
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.recipes.running import run

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("e*/*/*.md")]


def blocks(language):
    for page in PAGES:
        for code in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S):
            yield page, code


COMMANDS = [
    line
    for _, code in blocks("sh")
    for line in code.splitlines()
    if re.match(r"(eend|steps/\S+) ", line) and re.search("docs/example|egs/simu/conf", line)
]
PROGRAMS = [code for _, code in blocks("python") if "docs/example" in code]


@pytest.fixture
def checkout(tmp_path):
    """Looks like the checkout, but what the commands write does not land in it."""
    for name in ("docs", "egs", "steps", "utils"):
        (tmp_path / name).symlink_to(ROOT / name)
    return tmp_path


def test_the_commands_in_order(checkout):
    assert len(COMMANDS) >= 4
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    assert "speaker2" in run("bash", "-ec", "\n".join(COMMANDS), cwd=checkout, PATH=path)


@pytest.mark.parametrize("code", PROGRAMS, ids=range(len(PROGRAMS)))
def test_the_programs(checkout, code):
    assert "speaker2" in run(sys.executable, "-c", code, cwd=checkout)


@pytest.mark.parametrize("recipe", ["simu", "callhome"])
def test_links_after_init(eend, recipe, tmp_path):
    assert eend("init", recipe, tmp_path)[0] == 0
    pages = [*tmp_path.glob("*.md"), *tmp_path.glob("manual/**/*.md")]
    assert len(pages) > len(PAGES)
    for page in pages:
        test_links(page)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
