"""C, through the clang in the ziglang wheel."""

import importlib.util
import json
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from mapper.support import limits
from mapper.support.errors import InputError

# A 32-bit target keeps indices in one word. LLVM's own optimiser is left out, since it merges fields into wide
# integers and turns strides into byte offsets. Contraction is off so that float results match the source's.
# The debug info gives lines, and the declared type of what each pointer points to.
_FLAGS = (
    "-target i686-linux-musl -msse2 -mfpmath=sse -S -emit-llvm -O2 -Xclang -disable-llvm-passes "
    "-g -fdebug-compilation-dir=. "
    "-Xclang -disable-lifetime-markers -ffp-contract=off -fno-stack-protector "
    "-femit-all-decls -fno-color-diagnostics -ferror-limit=5 -nostdinc"
)
_HEADERS = (
    "include",
    *(f"libc/include/{n}" for n in ("x86-linux-musl", "generic-musl", "x86-linux-any", "any-linux-any")),
)


def compile_c(
    text: str, file: str, folder: Path | None, include: Sequence[Path], define: Sequence[str]
) -> tuple[str, str]:
    """The LLVM IR, and the compiler's warnings. `folder` is where the file's own headers are."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise InputError("C input needs the extra 'c': run pip install \"ziglang~=0.17.0\", or give LLVM IR instead")
    home = Path(spec.origin).parent
    command = [str(home / "zig"), "clang", *_FLAGS.split(), *(f"-isystem{home / 'lib' / each}" for each in _HEADERS)]
    command += [f"-I{path.absolute()}" for path in include] + [f"-D{name}" for name in define if name]
    try:
        done = subprocess.run(
            [*command, "-x", "c", "-", "-o", "-"],
            input=f"#line 1 {json.dumps(file, ensure_ascii=False)}\n{text}\n",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limits.COMPILE_SECONDS,
            cwd=folder,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"the C compiler ran over its limit of {limits.COMPILE_SECONDS} s") from None
    messages = done.stderr.strip()[:4000]
    if done.returncode:
        first = re.search(r"^([^\n]+?):(\d+):(\d+): (?:fatal )?error: (.*)", messages, re.MULTILINE | re.DOTALL)
        if first is None:
            raise InputError(f"the C compiler refused it:\n{messages}")
        raise InputError(first[4], first[1], int(first[2]), int(first[3]))
    return done.stdout, messages
