"""The manual's examples run, page by page and in order. The service's page has its own test."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def scripts():
    """`make` is left out: it is what runs these tests."""
    for page in PAGES:
        shell = [block for block in blocks(page, "sh") if not block.startswith(("make", "pip"))]
        if page.name != "service.md" and (shell or blocks(page, "python")):
            yield pytest.param("\n".join(shell), "\n".join(blocks(page, "python")), id=page.name)


@pytest.mark.parametrize(("shell", "python"), list(scripts()))
def test_the_examples_run(shell, python, tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command in (["bash", "-ec", shell], [sys.executable, "-c", python]):
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
