"""Stock Zeonica: 32-bit words, a few dozen opcodes, and some that do not do what their names say."""

from collections.abc import Sequence
from dataclasses import replace

from mapper.ir.graph import Graph
from mapper.ir.meaning import FALSE_VALUE, Memory, Value, fire
from mapper.ir.opcodes import PHIS, RETURNS, TERMINATORS, evaluate, is_pure
from mapper.ir.ops import Op, Operand
from mapper.ir.rewrite import Builder, Code
from mapper.ir.types import I1, I32
from mapper.legalise.calls import refuse_calls
from mapper.legalise.double_words import in_halves
from mapper.legalise.narrow import narrow
from mapper.legalise.unsupported import refuse_unsupported
from mapper.machine.array import IDEAL_MEMORY
from mapper.machine.target import Target
from mapper.support.errors import SimulationError
from mapper.targets.zeonica.expansions import expand

# Zeonica also has ICMP_SLT and ICMP_SGT, but compares their operands as unsigned, so they are never emitted.
_OPCODES = frozenset(
    [
        "constant",
        "mov",
        "add",
        "sub",
        "gep",
        "mul",
        "mul_add",
        "div",
        "and",
        "or",
        "xor",
        "not",
        "shl",
        "lshr",
        "icmp_eq",
        "icmp_sge",
        "icmp_ult",
        "sel",
        "fadd",
        "fsub",
        "fmul",
        "load",
        "store",
        "phi",
        "phi_start",
        "grant_once",
        "grant_predicate",
        "return_value",
        "return_void",
    ]
)
_STAND_INS = {"icmp_slt": "icmp_ult", "icmp_sgt": "icmp_ugt", "sext": "mov", "zext": "mov"}


def _folds(op: Op, position: int) -> bool:
    """ICMP_EQ takes its predicate from its first operand alone, and a phi's immediate would always be true."""
    return op.opcode not in PHIS | RETURNS | TERMINATORS and (op.opcode, position) != ("icmp_eq", 0)


def _prepare(code: Code) -> Code:
    refuse_calls(code.by_id.values(), "Zeonica has only its own ops; for --target neura, ")
    refuse_unsupported(code.by_id.values())
    return narrow(in_halves(code))


def _finish(graph: Graph) -> Graph:
    """A truth value is a word like any other from here on."""

    def widened(operand: Operand) -> Operand:
        return replace(operand, type=I32) if operand.type == I1 else operand

    def rule(op: Op, _: Builder) -> Op | Operand:
        op = replace(op, type=I32 if op.type == I1 else op.type).reading(map(widened, op.operands))
        if op.opcode in ZEONICA.free:
            return op.operands[0]
        return replace(op, opcode="icmp_sge") if op.opcode == "icmp_uge" else op  # left on truth values only

    return graph.rewritten(rule)


def _fire(op: Op, inputs: Sequence[Value], is_first: bool, memory: Memory) -> Value:
    """Zeonica computes the word even when the predicate is false."""
    op = replace(op, opcode=_STAND_INS[op.opcode]) if op.opcode in _STAND_INS else op
    words, flags = [word for word, _ in inputs], [flag for _, flag in inputs]
    if op.opcode not in _OPCODES and op.opcode != "icmp_ugt":
        raise SimulationError(f"Zeonica lacks the opcode of {op}")
    if op.opcode in PHIS and sum(flags[:2]) > 1:
        raise SimulationError(f"both inputs of {op} are true, which stops Zeonica")
    if op.opcode == "sel" and words[0] > 1:
        raise SimulationError(f"the condition of {op} is neither 0 nor 1, which stops Zeonica")
    if op.opcode == "div" and words[1] == 0:
        raise SimulationError(f"{op} divides by zero, which stops Zeonica even under a false predicate")
    match op.opcode:
        case "phi" | "phi_start":
            return next((value for value in inputs[:2] if value[1]), FALSE_VALUE if op.opcode == "phi" else inputs[-1])
        case "icmp_eq":
            return int(inputs[0] == inputs[1]), flags[0]
        case "mul_add":
            return evaluate(op, words), flags[0] and flags[1]
        case "gep":
            return sum(words[:2]) & 0xFFFFFFFF, all(flags[:2])
    return (evaluate(op, words), all(flags)) if is_pure(op) else fire(op, inputs, is_first, memory)


ZEONICA = Target(
    "zeonica",
    _OPCODES,
    _folds,
    _fire,
    word=I32,
    floats_as_bits=True,
    far_links=False,
    memory=IDEAL_MEMORY,
    slow_ops_hold=True,
    phis_are_exclusive=True,
    free=frozenset({"zext", "cast_bitcast"}),
    prepare=_prepare,
    expand=expand,
    finish=_finish,
)
