"""Tries every command once, without the extras. `make floors` runs it on the oldest dependencies that are allowed."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, Request, build_opener

from typer.main import get_command

import mapper
from mapper.cli import app

_EXAMPLES = Path(__file__).parents[1] / "examples"
_MAPPER = [sys.executable, "-m", "mapper"]


def _commands(out: Path) -> list[list[object]]:
    dot, mlir = _EXAMPLES / "squares.dot", _EXAMPLES / "scale.mlir"
    return [
        ["--help"],
        *([name, "--help"] for name in get_command(app).commands),
        ["schema"],
        ["presets"],
        ["lower", mlir],
        ["map", dot, "--out", out / "dot", "--workers", 1, "--pin", "0=0,0"],
        ["map", mlir, "--out", out / "mlir", "--workers", 1, "--unroll", 1],
        ["check", out / "mlir"],
        ["run", out / "mlir", "--args", "4 int[4] int[4]"],
        ["report", out / "mlir", "--svg", out / "pictures"],
        ["batch", dot, mlir, "--sweep", "size=3,4", "--unroll", 1, "--jobs", 1, "--workers", 1, "--out", out / "batch"],
    ]


def _serve(out: Path) -> None:
    command = [*_MAPPER, "serve", "--port", "0", "--workers", "1", "--store", out / "jobs.sqlite"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            greeting = server.stderr.readline()
            assert greeting.startswith("serving on"), greeting + server.stderr.read()

            def call(path: str, body: object = None) -> bytes:
                data = json.dumps(body).encode() if body else None
                request = Request(greeting.split()[2] + path, data, {"Content-Type": "application/json"})
                return build_opener(ProxyHandler({})).open(request).read()

            kernel = {"source": (_EXAMPLES / "scale.mlir").read_text(), "format": "mlir", "options": {"unroll": 1}}
            answer = json.loads(call("/map", kernel))
            assert json.loads(call("/check", {"files": answer["files"]}))["ok"]
            assert json.loads(call("/simulate", {"files": answer["files"], "args": "4 int[4] int[4]"}))["matches"]
            for path in ("/", "/openapi.json", "/presets", f"/jobs/{answer['job']}/report"):
                assert call(path)
        finally:
            server.terminate()


def main() -> None:
    with TemporaryDirectory() as folder:
        out = Path(folder)
        for words in _commands(out):
            print("mapper", *words, flush=True)
            subprocess.run([*_MAPPER, *map(str, words)], check=True, stdout=subprocess.DEVNULL)
        for words in ([], ["map"], ["batch"], ["serve", "--port", "x"], ["nothing"]):
            misuse = subprocess.run([*_MAPPER, *words], capture_output=True, text=True)
            assert "Usage:" in misuse.stdout + misuse.stderr and "Traceback" not in misuse.stderr, misuse.stderr
        result = mapper.load(out / "mlir")
        assert len(result.routes()) and result.status in mapper.compare(result, result)._repr_html_()
        print("mapper serve", flush=True)
        _serve(out)


if __name__ == "__main__":
    main()
