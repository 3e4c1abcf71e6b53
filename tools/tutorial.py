"""Run the commands of the tutorial, draw its pictures anew, and list the quoted lines that no longer occur.

A block of `text` on that page quotes the output of the block of `sh` before it. In a quote, `…` stands for any part of
a line, and a line of only `…` for any lines.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from subprocess import PIPE, STDOUT, run
from tempfile import TemporaryDirectory

DOCS = Path(__file__).parent.parent / "docs"
# Each picture of the page, and the file that the page's commands draw it in.
PICTURES = {DOCS / "images" / f"tutorial-{name}.svg": f"out/figures/{name}.svg" for name in ("graph", "array")}


def stale_lines(folder):
    """Run the page's commands in a folder, and give the quoted lines that their output lacks."""
    page = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    stale, output = [], ""
    for language, block in re.findall(r"^```(sh|text)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "sh":
            output = _output_of(block, folder)
        else:
            stale += missing_lines(block, output)
    return stale


def missing_lines(quote, output):
    """Give the lines of a quote that do not occur in the output, in their order."""
    missing, position = [], 0
    for line in quote.splitlines():
        if line == "…":
            continue
        pattern = ".*".join(map(re.escape, line.split("…")))
        found = re.compile(f"^{pattern}$", re.MULTILINE).search(output, position)
        if found:
            position = found.end()
        else:
            missing.append(line)
    return missing


def _output_of(commands, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shell = ["bash", "-ec", commands]
    done = run(shell, cwd=folder, env=environment, stdout=PIPE, stderr=STDOUT, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"these commands failed:\n{commands}{done.stdout}")
    return done.stdout


def main():
    with TemporaryDirectory() as folder:
        stale = stale_lines(folder)
        for picture, drawn in PICTURES.items():
            shutil.copyfile(Path(folder) / drawn, picture)
    for line in stale:
        print(f"no longer in the output: {line}")
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
