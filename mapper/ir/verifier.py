"""The verifiers: what every stage takes for granted about a function, a nest or a graph.

Code from a saved file is always verified. With `MAPPER_VERIFY=1` in the environment, as in the tests, so is the result
of every step of the compiler.
"""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.nest import Guarded, Item, Loop, Nest, ops_of
from mapper.ir.opcodes import OPCODES, TERMINATORS, address_terms, is_opcode
from mapper.ir.ops import Arg, Const, Op, Operand, Ref
from mapper.ir.types import BYTE_POINTER, I1, bits, is_pointer
from mapper.support import limits
from mapper.support.errors import CheckError

Form = TypeVar("Form", bound=Function | Nest | Graph)

_SUCCESSORS = {"return": 0, "br": 1, "cond_br": 2}


def verified(step: str, code: Form) -> Form:
    """Give back what a step has made, after verifying it if the environment asks for that."""
    if os.environ.get("MAPPER_VERIFY") == "1" and (fault := next(malformations(code), None)):
        raise CheckError(f"{step} gave malformed code: {fault}")
    return code


def malformations(code: Function | Nest | Graph) -> Iterator[str]:
    """Give each fault in words. Take only the first, since the later tests rest on the earlier ones."""
    ops = list(ops_of(code.body) if isinstance(code, Nest) else code.ops)
    if not ops or len(ops) != len(code.by_id):
        yield "it has no ops, or two with one id"
    if not all(map(_is_type, (*code.signature.parameters, code.signature.result or I1))):
        yield "its signature has an unknown type"
    is_bare = isinstance(code, Graph) and code.bare
    for op in ops:
        yield from (f"{op} {fault}" for fault in _faults(op, len(code.signature.parameters), is_bare))
    if isinstance(code, Nest):
        yield from _broken_nest(code)
        return
    yield from _undefined_reads(code)
    if isinstance(code, Function):
        yield from _broken_blocks(code)
    elif any(op.opcode in TERMINATORS for op in ops):
        yield "its graph has a branch"


def _undefined_reads(code: Function | Graph) -> Iterator[str]:
    seen: set[int] = set()
    for op in code.ops:
        for ref in op.refs:
            can_be_later = ref.distance > 0 if isinstance(code, Graph) else op.opcode == "phi"
            if ref.id not in (code.by_id if can_be_later else seen) or not 0 <= ref.distance <= limits.DISTANCE:
                yield f"{op} reads op {ref.id}, which is undefined there"
        seen.add(op.id)


def _broken_nest(nest: Nest) -> Iterator[str]:
    last = nest.body[-1]
    terminators = [op for op in nest.by_id.values() if op.opcode in TERMINATORS]
    if not isinstance(last, Guarded) or last.guard or last.op.opcode != "return" or terminators != [last.op]:
        yield "it does not end in its only return, or has a branch"
    yield from _broken_items(nest.body, set())


def _broken_items(items: Iterable[Item], defined: set[Ref]) -> Iterator[str]:
    """Every value is defined before it is read, with the same type. Only a phi's next value comes later in its loop."""

    def misread(reader: object, operands: Iterable[Operand], conditions: Iterable[Operand] = ()) -> Iterator[str]:
        for operand in (*operands, *conditions):
            if isinstance(operand, Ref) and operand not in defined:
                yield f"{reader} reads op {operand.id} as {operand.type}, which is undefined there"
        if any(condition.type != I1 for condition in conditions):
            yield f"{reader} has a condition that is no truth value"

    for item in items:
        if isinstance(item, Loop):
            name = f"the loop on line {item.line}"
            if any(phi.opcode != "phi" or [x.type for x in phi.operands] != [phi.type] * 2 for phi in item.phis):
                yield f"{name} has a phi without a first and a next value of its own type"
            yield from misread(name, [phi.operands[0] for phi in item.phis], item.guard)
            defined.update(phi.ref for phi in item.phis)
            yield from _broken_items(item.body, defined)
            yield from misread(name, [phi.operands[1] for phi in item.phis], item.again)
        else:
            if item.op.opcode == "phi":
                yield f"{item.op} is not at the head of a loop"
            yield from misread(item.op, item.op.operands, item.guard)
            defined.add(item.op.ref)


def _faults(op: Op, parameters: int, is_bare: bool) -> Iterator[str]:
    if not is_opcode(op.opcode):
        yield "has an unknown opcode"
    opcode = OPCODES[op.opcode]
    if not is_bare and not _has_its_operands(op):
        yield f"cannot have {len(op.operands)} operands"
    if op.strides and (opcode.arity is not None or len(op.strides) != len(address_terms(replace(op, strides=()))) - 1):
        yield "has strides that do not match its indices"
    if not all(_is_type(x.type) for x in op.operands) or (opcode.yields and not _is_type(op.type)):
        yield "has an unknown type"
    if op.size and op.opcode not in ("load", "store"):
        yield "has a size, but is neither a load nor a store"
    if op.size and not is_bare and op.operands[-1].type != BYTE_POINTER:
        yield "has a size, but its address does not count bytes"
    if op.opcode == "in_array" and len(op.operands) == 2 and not isinstance(op.operands[1], Const):
        yield "does not name its array"
    if op.align & (op.align - 1):
        yield "has an alignment that is not a power of two"
    for operand in op.operands:
        if isinstance(operand, Arg) and not 0 <= operand.index < parameters:
            yield "reads an argument that the kernel lacks"
        if isinstance(operand, Const) and not 0 <= operand.value < 1 << bits(operand.type):
            yield "has a constant that does not fit its type"


def _has_its_operands(op: Op) -> bool:
    opcode = OPCODES[op.opcode]
    if opcode.arity is not None:
        return len(op.operands) == opcode.arity
    return op.opcode == "return" or len(op.operands) >= (2 if opcode.writes else 1)


def _broken_blocks(function: Function) -> Iterator[str]:
    blocks = function.blocks
    edges = sorted((block.label, target) for block in blocks for target in block.successors)
    if len(function.by_label) < len(blocks) or edges != sorted((s, b.label) for b in blocks for s in b.predecessors):
        yield "its blocks' predecessors and successors disagree"
    for block in blocks:
        if not block.ops or _SUCCESSORS.get(block.terminator.opcode) != len(block.successors):
            yield f"block {block.label} does not end in the branch that its successors need"
        if any(op.opcode in TERMINATORS for op in block.body):
            yield f"block {block.label} has a branch before its end"
        if any(len(phi.operands) != len(block.predecessors) for phi in block.phis):
            yield f"a phi of block {block.label} does not match its predecessors"


def _is_type(type: str) -> bool:
    return is_pointer(type) or re.fullmatch(r"i[1-9][0-9]{0,2}|f32|f64", type) is not None
