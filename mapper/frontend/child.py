"""Run another program within the limits on time and output."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from mapper.support import limits
from mapper.support.deadline import checkpoint
from mapper.support.errors import InputError

_POLL_SECONDS = 0.005


def run_tool(what: str, command: Sequence[str], given: bytes, folder: Path | None = None) -> tuple[int, str, str]:
    """Run a command on the `given` input, and give its exit code, its output and its messages."""
    end = time.monotonic() + limits.COMPILE_SECONDS
    with TemporaryFile() as input, TemporaryFile() as output, TemporaryFile() as messages:
        input.write(given)
        input.seek(0)
        with subprocess.Popen(command, stdin=input, stdout=output, stderr=messages, cwd=folder) as process:
            try:
                while process.poll() is None and _size(output, messages) <= limits.COMPILED_BYTES:
                    checkpoint()
                    if time.monotonic() > end:
                        raise InputError(f"{what} ran over its limit of {limits.COMPILE_SECONDS} s")
                    time.sleep(_POLL_SECONDS)
            finally:
                process.kill()
        limits.enforce(f"the output of {what}, in bytes,", _size(output, messages), limits.COMPILED_BYTES)
        output.seek(0)
        messages.seek(0)
        return process.returncode, output.read().decode(errors="replace"), messages.read().decode(errors="replace")


def _size(*files: IO[bytes]) -> int:
    return sum(os.fstat(file.fileno()).st_size for file in files)
