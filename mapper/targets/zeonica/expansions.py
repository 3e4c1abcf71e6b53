"""The ops that Zeonica lacks or gets wrong, in terms of those that it has.

Each expansion reads all of the op's operands, so its result is false whenever the op's would be.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

from mapper.ir.graph import Graph
from mapper.ir.opcodes import FLOAT_TESTS, LIBRARY, MIRRORED, NEGATED, address_terms
from mapper.ir.ops import FALSE, Const, Op, Operand, Ref
from mapper.ir.ranges import largest
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32, POINTER
from mapper.legalise import floats, quotients
from mapper.legalise.polynomials import POLYNOMIALS
from mapper.loops.cleanup.speculate import nonzero
from mapper.support.errors import InputError

SIGN = 1 << 31


def expand(graph: Graph) -> Graph:
    """Rewrite a graph so that it has only ops that Zeonica executes rightly."""
    return graph.rewritten(_expanded)


def _expanded(op: Op, emit: Builder) -> Op | Operand | None:
    if op.opcode.startswith("phi"):
        return _phi(op, emit)
    op = op.reading([_entered(emit, operand) for operand in op.operands])
    if op.opcode.startswith("icmp"):
        return _comparison(emit, op.opcode, *op.operands)
    if op.opcode.startswith("fcmp"):
        return floats.compare(emit, FLOAT_TESTS[op.opcode.removeprefix("fcmp_")], *op.operands)
    if op.opcode in ("gep", "load_indexed", "store_indexed"):
        return _addressed(op, emit)
    if op.opcode in LIBRARY and op.opcode not in _EXPANSIONS:
        advice = "; --fast-math makes it a polynomial" if op.opcode in POLYNOMIALS else ""
        raise InputError(f"Zeonica has no {op.opcode}, and no ops that give its exact result{advice}", line=op.line)
    if op.opcode == "grant_always":
        if op.refs and not emit.source(op.operands[0], "constant"):
            raise InputError("Zeonica has no grant_always of a computed value", line=op.line)
        return replace(op, opcode="constant")
    return _EXPANSIONS[op.opcode](emit, *op.operands) if op.opcode in _EXPANSIONS else op


def _phi(op: Op, emit: Builder) -> Operand | Op:
    """Split a phi into phis of two inputs, with a phi_start of its own for every back edge."""
    back = [x for x in op.operands if isinstance(x, Ref) and x.distance]
    forward = [x for x in op.operands if x not in back] or [_never(emit, op.type)]
    if op.opcode == "phi_start" and len(op.operands) == 2 and back == [op.operands[1]]:
        return op
    merged = reduce(lambda a, b: emit("phi", a, b, type=op.type), forward)
    return reduce(lambda a, b: emit("phi_start", a, b, type=op.type), back, merged)


def _never(emit: Builder, type: str) -> Operand:
    """Give a value whose predicate is never true."""
    return emit("grant_predicate", Const(0, type), FALSE)


def _entered(emit: Builder, operand: Operand) -> Operand:
    """Lead an operand from an earlier iteration through a phi_start, the only op that may have a back edge."""
    is_back_edge = isinstance(operand, Ref) and operand.distance
    return emit("phi_start", _never(emit, operand.type), operand) if is_back_edge else operand


def _comparison(emit: Builder, opcode: str, a: Operand, b: Operand) -> Operand:
    """Build any comparison of integers from the three that work: ICMP_EQ, ICMP_SGE and ICMP_ULT."""
    if opcode == "icmp_eq":
        return emit(opcode, a, b) if isinstance(a, Ref) else emit(opcode, b, a)
    if opcode in ("icmp_sge", "icmp_ult"):
        return emit(opcode, a, b)
    if opcode in ("icmp_sle", "icmp_ugt"):
        return emit(MIRRORED[opcode], b, a)
    if opcode in ("icmp_sgt", "icmp_uge"):
        return _comparison(emit, MIRRORED[opcode], b, a)
    # What is left can do without a NOT if a constant has room to move by one.
    if opcode == "icmp_slt" and isinstance(b, Const) and b.value != SIGN:
        return emit("icmp_sge", b.value - 1, a)
    if opcode == "icmp_slt" and isinstance(a, Const) and a.value != SIGN - 1:
        return emit("icmp_sge", b, a.value + 1)
    if opcode == "icmp_ule" and isinstance(b, Const) and b.signed != -1:
        return emit("icmp_ult", a, b.value + 1)
    if opcode == "icmp_ule" and isinstance(a, Const) and a.value:
        return emit("icmp_ult", a.value - 1, b)
    if opcode == "icmp_ne" and b == Const(0, b.type):
        return emit("icmp_ult", 0, a)
    return emit("not", _comparison(emit, NEGATED[opcode], a, b))


def _addressed(op: Op, emit: Builder) -> Op | Operand:
    """Add up an indexed address term by term, since Zeonica's GEP only adds two words."""
    (address, _), *terms = address_terms(op)
    for index, stride in terms:
        address = emit("gep", address, index if stride == 1 else emit("mul", index, stride), type=POINTER)
    if op.opcode == "gep":
        return address
    plain = replace(op, opcode=op.opcode.removesuffix("_indexed"), strides=())
    return plain.reading([address] if plain.opcode == "load" else [op.operands[0], address])


def _is_true(emit: Builder, value: Operand) -> Operand:
    """Give a value's predicate as a word.

    ICMP_EQ compares predicates as well as words, and its result has the predicate of its first operand.
    """
    return emit("icmp_eq", emit("constant", Const(0, I32)), emit("and", emit.convert(value, I32), 0))


def _remainder(divide: Callable[[Builder, Operand, Operand], Operand]) -> Callable[..., Operand]:
    return lambda emit, a, b: emit("sub", a, emit("mul", divide(emit, a, b), b))


def _divide(emit: Builder, a: Operand, b: Operand) -> Operand:
    return emit("div", a, nonzero(emit, b))


def _divide_unsigned(emit: Builder, a: Operand, b: Operand) -> Operand:
    """Halve the dividend to clear its sign, divide, double, and make up for the lost bit."""
    is_small = largest(emit, b) < SIGN
    if is_small and largest(emit, a) < SIGN:
        return _divide(emit, a, b)
    estimate = emit("shl", _divide(emit, emit("lshr", a, 1), b), 1)
    if not is_small:
        estimate = emit("sel", emit("icmp_sge", b, 0), estimate, 0)
    is_short = _comparison(emit, "icmp_uge", emit("sub", a, emit("mul", estimate, b)), b)
    return emit("add", estimate, emit("zext", is_short, type=a.type))


def _shift_signed(emit: Builder, a: Operand, amount: Operand) -> Operand:
    """Shift right with the sign. With its sign bit flipped, the value is unsigned and 2**31 too large."""
    if largest(emit, a) < SIGN:
        return emit("lshr", a, amount)
    if amount == Const(31, I32):
        return emit("sub", 0, emit("lshr", a, amount))
    return emit("sub", emit("lshr", emit("xor", a, SIGN), amount), emit("lshr", SIGN, amount))


_EXPANSIONS: dict[str, Callable[..., Operand]] = {
    "extract_predicate": _is_true,
    "div": _divide,
    "udiv": _divide_unsigned,
    "rem": _remainder(_divide),
    "urem": _remainder(_divide_unsigned),
    "ashr": _shift_signed,
    "fmul_fadd": lambda emit, a, b, c: emit("fadd", emit("fmul", a, b), c),
    "fadd_fadd": lambda emit, a, b, c: emit("fadd", emit("fadd", a, b), c),
    "fneg": floats.negate,
    "fdiv": quotients.divide,
    "sqrt": quotients.square_root,
    "fmin": floats.minimum,
    "fmax": floats.maximum,
    "cast_sitofp": floats.from_signed,
    "cast_uitofp": floats.from_unsigned,
    "cast_fptosi": floats.to_integer,
    "cast_fptoui": floats.to_integer,
}
