import re
import subprocess
import sys
from pathlib import Path

from typer.main import get_command

from mapper.cli import app

MANUAL = (Path(__file__).parents[2] / "docs" / "service.md").read_text()


def test_the_examples_print_what_the_page_says(server, tmp_path):
    examples = re.findall(r"```(sh|python)\n([^`]*)```\n\n```text\n([^`]*)```", MANUAL)
    assert len(examples) == MANUAL.count("```text") > 1
    for language, code, output in examples:
        program = ["sh", "-e"] if language == "sh" else [sys.executable]
        code = code.replace("http://127.0.0.1:8000", server.url)
        done = subprocess.run([*program, "-c", code], cwd=tmp_path, capture_output=True, text=True)
        assert (done.stdout.strip(), done.stderr) == (output.strip(), "")


def test_every_route_and_flag_is_on_the_page(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    routes = [f"`{method.upper()} {path}`" for path, methods in paths.items() for method in methods]
    flags = [f"`{parameter.opts[0]}" for parameter in get_command(app).commands["serve"].params]
    assert [name for name in routes + flags if name not in MANUAL] == []
