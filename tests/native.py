"""Runs a few lines of LLVM IR on rows of operands: natively by LLVM's JIT, and as mapper reads and lowers them."""

import ctypes
import ctypes.util
import math
import random
import struct
from functools import cache

import llvmlite.binding as llvm

from mapper.ir.symbols import symbol_words
from mapper.sim.interpret import run_function, run_graph
from mapper.targets import TARGETS
from tests.support import candidates, code_of

SLOT = 16  # the bytes that each operand and each result takes in memory
FLOAT_FORMATS = {"float": "<f", "double": "<d"}
FIRST_WORD = 4096


def width_of(type):
    return {"float": 32, "double": 64}.get(type) or int(type[1:])


def pattern(number, type):
    return int.from_bytes(struct.pack(FLOAT_FORMATS[type], number), "little")


def integers(width):
    """Values at the limits of the type and of its half, and two at random."""
    top, half, draw = 1 << width - 1, 1 << width // 2, random.Random(width)
    values = [0, 1, 3, -1, -2, top, top - 1, half, half - 1, -half, half // 2, draw.getrandbits(width)]
    return [value % (1 << width) for value in (*values, draw.getrandbits(width // 2 + 1))]


def kernel_text(body, operands, results):
    """A loop over rows, in which `body` makes %r0, %r1, … from %a, %b, …. Its `declare` lines go to the end."""
    lines = [line.strip() for line in body.strip().split("\n")]
    loads = [
        f"%from{n} = getelementptr i8, ptr %row, i32 {SLOT * n}\n%{'abcd'[n]} = load {type}, ptr %from{n}, align 16"
        for n, type in enumerate(operands)
    ]
    stores = [
        f"%to{n} = getelementptr i8, ptr %answers, i32 {SLOT * n}\nstore {type} %r{n}, ptr %to{n}, align 16"
        for n, type in enumerate(results)
    ]
    return "\n".join(
        [
            "define void @kernel(ptr noalias %in, ptr noalias %out, i32 %count) {",
            "entry:\nbr label %loop\nloop:\n%i = phi i32 [0, %entry], [%next, %end]",
            f"%row = getelementptr [{SLOT * len(operands)} x i8], ptr %in, i32 %i",
            f"%answers = getelementptr [{SLOT * len(results)} x i8], ptr %out, i32 %i",
            *loads,
            *(line for line in lines if not line.startswith(("declare", "!"))),
            *stores,
            "br label %end\nend:\n%next = add i32 %i, 1\n%more = icmp slt i32 %next, %count",
            "br i1 %more, label %loop, label %exit\nexit:\nret void\n}",
            *dict.fromkeys(line for line in lines if line.startswith(("declare", "!"))),
        ]
    )


def assert_agrees(body, operands, results, rows, opt_level=0, native_body=None):
    """The source as it was read, and the graph for each target, must give what the native code gives."""
    text = kernel_text(body, operands, results)
    data = b"".join(value.to_bytes(SLOT, "little") for row in rows for value in row)
    size = SLOT * len(results) * len(rows)
    wanted = _values(_run_natively(kernel_text(native_body or body, operands, results), data, size, len(rows)), results)
    for name, answers in _run_in_mapper(text, data, size, len(rows), opt_level):
        for row, got, want in zip(rows, _values(answers, results), wanted, strict=True):
            assert got == want, f"{name} on {[hex(value) for value in row]}:\n{body}"


def _values(answers, results):
    """The results of each row. Any two NaNs are alike."""
    slots = [answers[start : start + SLOT] for start in range(0, len(answers), SLOT)]
    values = [_value(slot, results[n % len(results)]) for n, slot in enumerate(slots)]
    return [values[start : start + len(results)] for start in range(0, len(values), len(results))]


def _value(slot, type):
    if type in FLOAT_FORMATS and math.isnan(struct.unpack_from(FLOAT_FORMATS[type], slot)[0]):
        return "nan"
    return hex(int.from_bytes(slot, "little") % 2 ** width_of(type))


@cache
def _load_runtime():
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for name in ("m", "gcc_s"):
        if library := ctypes.util.find_library(name):
            llvm.load_library_permanently(library)


def _run_natively(text, data, size, count):
    _load_runtime()
    machine = llvm.Target.from_default_triple().create_target_machine(opt=0)
    given, answers = ctypes.create_string_buffer(data), ctypes.create_string_buffer(size)
    with llvm.create_mcjit_compiler(llvm.parse_assembly(text.replace("align 16", "align 1")), machine) as engine:
        engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
        prototype(engine.get_function_address("kernel"))(given, answers, count)
    return answers.raw


def _run_in_mapper(text, data, size, count, opt_level):
    source = code_of(text, "ll")
    words = struct.unpack(f"<{(len(data) + size) // 4}I", data + bytes(size))
    arguments = [4 * FIRST_WORD, 4 * FIRST_WORD + len(data), count]
    symbols = symbol_words(source.signature.parameters, arguments)

    def run(code, runner, values, *fire):
        image = code.signature.image
        memory = dict(enumerate(image.words, image.base)) | dict(enumerate(words, FIRST_WORD))
        runner(code, values, memory, 10**6, *fire)
        return b"".join(memory[FIRST_WORD + n].to_bytes(4, "little") for n in range(len(data) // 4, len(words)))

    yield "the source", run(source, run_function, arguments)
    for target in ["neura"] if "double" in text else TARGETS:
        for candidate in candidates(text, "ll", target=target, opt_level=opt_level, unroll=1):
            yield f"the graph for {target}", run(candidate.graph, run_graph, symbols, TARGETS[target].fire)
