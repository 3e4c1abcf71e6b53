"""The oracle: the same C, optimised by clang for this machine and run on it."""

import ctypes
import subprocess
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import ziglang

_STRING_H = """
#define memset __builtin_memset
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove"""


def optimised_ir(source, *more, level=2, triple="x86_64-linux-gnu"):
    """What `clang -O2` makes of it, as users would give it to mapper."""
    flags = "-S -emit-llvm -ffp-contract=off -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -w -x c - -o -"
    command = [Path(ziglang.__file__).with_name("zig"), "clang", "-target", triple, f"-O{level}", *more, *flags.split()]
    text = source.replace("#include <string.h>", _STRING_H)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


class Native:
    def __init__(self, ir):
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=0)
        self.engine = llvm.create_mcjit_compiler(llvm.parse_assembly(ir), machine)
        self.engine.finalize_object()

    def __call__(self, *args):
        """It takes ints and NumPy arrays, changes the arrays, and returns an int."""
        values = [ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else ctypes.c_int(a) for a in args]
        prototype = ctypes.CFUNCTYPE(ctypes.c_int, *map(type, values))
        return prototype(self.engine.get_function_address("kernel"))(*values)
