"""Turn bitcode into text. LLVM's reader may crash on a damaged file, so it runs in a child process."""

import sys

from mapper.frontend.child import run_tool
from mapper.support.errors import InputError

_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_PRINT = """
import resource, sys, llvmlite.binding as llvm
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, resource.getrlimit(resource.RLIMIT_DATA)[1]))
sys.stdout.buffer.write(str(llvm.parse_bitcode(sys.stdin.buffer.read())).encode())
"""


def disassembled(bitcode: bytes) -> str:
    if not bitcode.startswith(_MAGIC):
        raise InputError("is not LLVM bitcode; make it with clang -c -emit-llvm, or give its true format")
    code, text, messages = run_tool("LLVM's bitcode reader", [sys.executable, "-P", "-c", _PRINT], bitcode)
    if code:
        said = messages.strip().rpartition("\n")[2][:200] or "it crashed"
        raise InputError(f"this bitcode is damaged, or comes from a newer LLVM ({said}); give the .ll instead")
    return text
