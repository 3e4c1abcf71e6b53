"""The compiled ops against their definitions in `ir.opcodes`, `ir.meaning` and each target."""

import itertools
import math
import random

import pytest

from mapper.ir.cfg_builder import CfgBuilder
from mapper.ir.meaning import FailedAssertion, fire
from mapper.ir.opcodes import BY_SPELLING, LIBRARY, OPCODES
from mapper.ir.ops import Arg, Const, Op, Signature
from mapper.ir.types import BYTE_POINTER, F32, F64, I1, I32, I64, POINTER, bits, from_float, is_float, to_float, wrap
from mapper.sim.encode import Encoder
from mapper.sim.interpret import run_reference
from mapper.sim.loops.cache import LOOPS
from mapper.sim.loops.records import BLOCK, NONE, WALK, Stop, table
from mapper.sim.loops.walking import walk
from mapper.sim.probes import Probes
from mapper.support.errors import SimulationError
from mapper.targets import TARGETS

NOT_COMPILED = {"alloca", "memset"}  # no program with one can be run
NOT_COMPILED |= {"counter", "extract_predicate"}  # the compiled code hands these back to their definition
INTEGERS, FLOATS = (I1, "i8", "i16", I32, "i33", I64), (F32, F64)
FLOAT_UNITS = {"fadd", "fmul", "fdiv", "fadd_fadd", "fmul_fadd", *LIBRARY}
REALS = [0.0, 0.5, 1.0, 1.5, 3.0, 1e-45, 5e-324, 89.0, 710.0, 2.0**31, 2.0**63, 2.0**64, 3e19, 3.4e38, 1e308, math.inf]
MEMORY = {place: place * 0x9E3779B97F4A7C15 % 2**64 for place in (0, 1, 2, 3, 7, 8, 31, 32, 2**32 - 1)}


def edges(type):
    if is_float(type):
        return [from_float(sign * number, type) for number in (*REALS, math.nan) for sign in (1, -1)]
    top, halfway = 1 << bits(type) - 1, 2**62 + 2**38 + 1  # the last would round twice on its way to a float
    return sorted({wrap(n, type) for n in (0, 1, 2, 7, 31, 32, 63, 64, -1, -2, top, top - 1, top + 1, halfway)})


def shapes(opcode):
    """The types of its operands and of its result."""
    arity, entry = OPCODES[opcode].arity, OPCODES[opcode]
    if entry.unit == "type_conv":
        sources = FLOATS if opcode.endswith("f") or "fpto" in opcode else INTEGERS
        results = FLOATS if opcode.endswith(("f", "tofp")) else INTEGERS
        return [((a,), b) for a in sources for b in results]
    if opcode == "gep" or entry.reads or entry.writes:
        indices = [()] if arity else [(), (I32,), ("i8", I64)]
        values = (POINTER,) if opcode == "gep" else ("i8", I32, F32, I64)
        stored = [((value,), "") if entry.writes else ((), value) for value in values]
        return [((*value, POINTER, *each), result) for value, result in stored for each in indices]
    types = FLOATS if entry.unit in FLOAT_UNITS or opcode.startswith("fcmp") else INTEGERS
    result = I1 if entry.unit == "cmp" else None if entry.yields else ""
    return [
        ((type,) * n, type if result is None else result) for type in types for n in ([arity] if arity else (1, 2, 4))
    ]


def cases(types, draw):
    words = list(itertools.product(*map(edges, types[:2])))
    words = [(*pair, *(draw.choice(edges(type)) for type in types[2:])) for pair in words]
    words += [[draw.getrandbits(bits(type)) for type in types] for _ in range(40)]
    words += [
        [from_float(draw.uniform(-9, 9), t) if is_float(t) else draw.randrange(2) for t in types] for _ in range(40)
    ]
    predicated = [[(word, draw.random() < 0.5) for word in each] for each in words[-80:]]
    return [[(word, True) for word in each] for each in words] + predicated


def compiled(target, op, inputs, is_first):
    """For each case, the value and the memory; or None where the compiled code gives the op back."""
    LOOPS.load()
    code = Encoder(target.fire, dict(MEMORY))
    first, result = code.cells(len(op.operands)), code.cells()
    code.op(op, range(first, result), result)
    path, blocks = code.finish(), table([{"ops_end": 1, "then": NONE, "otherwise": NONE}], BLOCK)
    at, before, footprints = table([{}], WALK), path.words.copy(), Probes().start(path)
    for case in inputs:
        path.words[:], at[0] = before, (0, NONE, is_first)
        path.cells[first:result] = [(word - (word >> 63 << 64), 0, valid) for word, valid in case]
        is_done = walk(path, blocks, at, footprints, 1) == Stop.RETURNED
        yield (code.value(result), dict(code.memory) if not op.type else MEMORY) if is_done else None


def defined(target, op, case, is_first):
    memory = dict(MEMORY)
    try:
        return target.fire(op, case, is_first, memory), memory
    except SimulationError:
        return None


def is_nan(outcome, type):
    return outcome and is_float(type) and outcome[0][1] and math.isnan(to_float(outcome[0][0], type))


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
def test_every_opcode_is_compiled_as_it_is_defined(target):
    draw, tried = random.Random(0), 0
    for opcode in sorted(set(BY_SPELLING.values()) - NOT_COMPILED):
        for types, result in shapes(opcode):
            if target.word and {bits(type) for type in types} != {32}:
                continue
            strides = (3, -1)[: len(types) - 1 - OPCODES[opcode].writes] if POINTER in types else ()
            op = Op(0, opcode, tuple(Const(0, type) for type in types), result, strides=strides)
            inputs = cases(types, draw)
            for is_first in (False, True)[: 1 + opcode.startswith("grant")]:
                for case, got in zip(inputs, compiled(target, op, inputs, is_first), strict=True):
                    want = defined(target, op, case, is_first)
                    both_nan = (
                        OPCODES[opcode].meaning and opcode != "fneg" and is_nan(got, result) and is_nan(want, result)
                    )
                    assert got == want or both_nan, (op, types, result, case)
                    tried += want is not None
    assert tried > 5000


def function_of(parameters, result, body):
    """A function of one block. `body` gets the builder and the arguments, and gives the value."""
    emit = CfgBuilder(result)
    value = body(emit, *(Arg(index, type) for index, type in enumerate(parameters)))
    emit.leave([value] if result else [])
    return emit.finish(Signature("f", parameters, result))


def as_words(data):
    return {10 + n: int.from_bytes(data[4 * n : 4 * n + 4], "little") for n in range(len(data) // 4)}


@pytest.mark.parametrize("size", range(1, 17))
def test_an_access_touches_just_its_bytes_at_any_address(size):
    draw = random.Random(size)
    for type in (f"i{8 * size}", f"i{8 * size - 7}"):
        load = function_of((BYTE_POINTER,), type, lambda emit, p, type=type: emit.load(p, type, size, 1))
        store = function_of((type, BYTE_POINTER), "", lambda emit, x, p: emit.store(x, p, size, 1))
        for start in (*range(8), 24 - size):
            data, value = draw.randbytes(24), draw.getrandbits(bits(type))
            loaded = wrap(int.from_bytes(data[start : start + size], "little"), type)
            assert run_reference(load, [40 + start], as_words(data), 9).word == loaded
            assert fire(next(load.ops), [(40 + start, True)], False, as_words(data)) == (loaded, True)
            compiled, defined = as_words(data), as_words(data)
            run_reference(store, [value, 40 + start], compiled, 9)
            fire(next(store.ops), [(value, True), (40 + start, True)], False, defined)
            assert compiled == defined == as_words(data[:start] + value.to_bytes(size, "little") + data[start + size :])
        with pytest.raises(SimulationError, match="word 16, which is outside"):
            run_reference(load, [65 - size], as_words(bytes(24)), 9)


def test_floats_are_known_by_their_first_word_until_they_are_overwritten():
    def body(emit, p):
        for offset, type in ((0, F64), (8, F32), (12, F64), (20, F32)):
            emit.store(Const(from_float(1.5, type), type), emit.element(p, offset), bits(type) // 8, 4)
        emit.store(Const(1, "i8"), emit.element(p, 17), 1, 1)

    reference = run_reference(function_of((BYTE_POINTER,), "", body), [40], as_words(bytes(24)), 9)
    assert reference.floats == {10: F64, 12: F32, 15: F32}


def test_a_pointer_is_stored_and_returned_without_its_origin():
    def body(emit, p):
        emit.store(emit.element(p, 3, 2), p, 8, 4)
        return emit.element(p, -1, 4)

    memory = as_words(b"\xff" * 8)
    function = function_of((BYTE_POINTER,), BYTE_POINTER, body)
    assert run_reference(function, [40], memory, 9, probes=Probes(1)).word == 36
    assert memory == {10: 46, 11: 0}


def test_a_failed_assertion_names_its_line():
    def body(emit, x):
        emit.line = 7
        emit("assert", emit("icmp_slt", x, 5))

    function = function_of((I32,), "", body)
    assert run_reference(function, [4], {}, 9).word is None
    with pytest.raises(FailedAssertion, match="line 7"):
        run_reference(function, [5], {}, 9)
