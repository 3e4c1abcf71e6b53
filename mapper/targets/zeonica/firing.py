"""The opcodes that Zeonica has, and what each of them really does: in Python, and for the compiled simulator."""

from collections.abc import Sequence
from dataclasses import replace

from mapper.ir.meaning import FALSE_VALUE, Memory, Value, fire
from mapper.ir.opcodes import PHIS, evaluate, is_pure
from mapper.ir.ops import Op
from mapper.sim.firing_rules import STANDARD_KINDS, FiringRules
from mapper.sim.loops.kinds import Kind
from mapper.support.errors import SimulationError

# Zeonica also has ICMP_SLT and ICMP_SGT, but compares their operands as unsigned, so they are never emitted.
OPCODES = frozenset(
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

# The opcodes that Zeonica executes as if they were others. They occur in programs that mapper did not write.
_ALIASES = {"icmp_slt": "icmp_ult", "icmp_sgt": "icmp_ugt", "sext": "mov", "zext": "mov"}


def _fire(op: Op, inputs: Sequence[Value], is_first: bool, memory: Memory) -> Value:
    """Fire an op as Zeonica does, which computes the word even when the predicate is false."""
    op = replace(op, opcode=_ALIASES[op.opcode]) if op.opcode in _ALIASES else op
    words, flags = [word for word, _ in inputs], [flag for _, flag in inputs]
    if op.opcode not in OPCODES and op.opcode != "icmp_ugt":
        raise SimulationError(f"Zeonica lacks the opcode of {op}")
    if op.opcode in PHIS and sum(flags[:2]) > 1:
        raise SimulationError(f"both inputs of {op} are true, which stops Zeonica")
    if op.opcode == "sel" and words[0] > 1:
        raise SimulationError(f"the condition of {op} is neither 0 nor 1, which stops Zeonica")
    if op.opcode == "div" and words[1] == 0:
        raise SimulationError(f"{op} divides by zero, which stops Zeonica even under a false predicate")
    match op.opcode:
        case "phi" | "phi_start":
            otherwise = FALSE_VALUE if op.opcode == "phi" else inputs[-1]
            return next(((word, flag) for word, flag in inputs[:2] if flag), otherwise)
        case "icmp_eq":
            return int(inputs[0] == inputs[1]), flags[0]
        case "mul_add":
            return evaluate(op, words), flags[0] and flags[1]
        case "gep":
            return sum(words[:2]) & 0xFFFFFFFF, all(flags[:2])
    return (evaluate(op, words), all(flags)) if is_pure(op) else fire(op, inputs, is_first, memory)


def _kinds() -> dict[str, Kind]:
    """Give the behaviour that the compiled simulator is to use for each opcode. It must agree with `_fire`."""
    standard = {opcode: STANDARD_KINDS[opcode] for opcode in OPCODES}
    eager = {opcode: Kind.EAGER for opcode, kind in standard.items() if kind == Kind.PURE}
    peculiar = {
        "icmp_ugt": Kind.EAGER,
        "icmp_eq": Kind.EAGER_EQUAL,
        "mul_add": Kind.EAGER_MUL_ADD,
        "sel": Kind.EAGER_SELECT,
        "phi": Kind.STRICT_PHI,
        "phi_start": Kind.STRICT_PHI_START,
    }
    return standard | eager | peculiar


FIRING = FiringRules(_fire, _kinds(), _ALIASES | {"gep": "add"})
