"""Where mapper cannot run, it says so."""

import subprocess
import sys

import pytest

import mapper
from tests.support import ROOT


def command_without(*modules):
    """Runs `mapper presets` in a Python that lacks these modules."""
    code = f"import sys; sys.modules.update(dict.fromkeys({modules})); from mapper.cli import main; main()"
    return subprocess.run([sys.executable, "-c", code, "presets"], cwd=ROOT, text=True, capture_output=True)


@pytest.mark.parametrize("modules", [("llvmlite", "numba"), ("fcntl", "resource", "islpy")])
def test_the_command_names_what_is_missing_and_the_platforms_that_have_it(modules):
    done = command_without(*modules)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith(f"error: mapper cannot run without {', '.join(modules)}, which Python 3.")
    assert "Linux with glibc" in done.stderr


def test_the_library_sends_users_of_windows_to_wsl(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(mapper.MapperError, match="use it under WSL 2"):
        patch.setattr(sys, "platform", "win32")
        mapper.map_kernel("int kernel() { return 1; }", format="c")
