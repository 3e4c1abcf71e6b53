"""C as the LLVM IR that users give to mapper."""

import subprocess
from pathlib import Path

import ziglang

_STRING_H = """
#define memset __builtin_memset
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove"""


def optimised_ir(source, *more, level=2, triple="x86_64-linux-gnu"):
    """What `clang -O2` makes of it, without vectors and without unrolling."""
    flags = "-S -emit-llvm -ffp-contract=off -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -w -x c - -o -"
    command = [Path(ziglang.__file__).with_name("zig"), "clang", "-target", triple, f"-O{level}", *more, *flags.split()]
    text = source.replace("#include <string.h>", _STRING_H)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
