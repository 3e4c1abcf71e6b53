"""Tiny kernels, and the `mapper batch` command."""

import csv
import os
import sys
import time
from contextlib import suppress

import psutil
from typer.testing import CliRunner

from mapper.cli import app

GRAPH = "digraph tiny {\n 0 [opcode=constant];\n 1 [opcode=not];\n 0 -> 1 [operand=0];\n}\n"
SUM = "// args: 4 [1,2,3,4]\nint sum(int n, int *a) { int s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def command(*args):
    return [sys.executable, "-m", "mapper", "batch", *map(str, args)]


def invoke(*args):
    """In this process, which saves the start-up. The workers are real all the same."""
    result = CliRunner().invoke(app, ["batch", *map(str, args)], catch_exceptions=False)
    return result.exit_code, result.output


def table(out):
    with (out / "results.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def statuses(out):
    return {row["kernel"]: row["status"] for row in table(out)}


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def are_gone(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return not any(map(is_alive, processes))


def compiler_under(process):
    """The C compiler that this process has started, however indirectly."""
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if "clang" in child.cmdline():
                return child
    return None


class Gate:
    """A kernel that includes a named pipe, so that its compiler waits for as long as a test likes."""

    def __init__(self, folder):
        self.pipe, self._writer = folder / "gate.pipe", None
        self.shut()
        self.kernel = f'#include "{self.pipe}"\nint held(int a) {{ return a + 1; }}\n'

    def shut(self):
        self.close()
        self.pipe.unlink(missing_ok=True)
        os.mkfifo(self.pipe)

    def wait_for_compiler(self):
        def has_reader():
            with suppress(OSError):
                writer = os.open(self.pipe, os.O_WRONLY | os.O_NONBLOCK)
                self.close()
                self._writer = writer
                return True

        eventually(has_reader)

    def let_later_compilers_pass(self):
        self.pipe.with_suffix(".new").write_text("\n")
        self.pipe.with_suffix(".new").replace(self.pipe)

    def close(self):
        if self._writer is not None:
            os.close(self._writer)
            self._writer = None
