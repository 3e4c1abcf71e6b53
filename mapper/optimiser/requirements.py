"""The facts about its arguments that a kernel's graphs rest on."""

from collections.abc import Iterator

from mapper.analysis.arrays import ANYWHERE
from mapper.analysis.context import analyses_of
from mapper.analysis.indices import Indices, is_wide
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import before_target
from mapper.ir.cfg import Function
from mapper.ir.graph import Graph
from mapper.ir.marks import array_name, promised
from mapper.ir.opcodes import PHIS, is_access
from mapper.ir.ops import TRUE, Arg, Const
from mapper.ir.requirements import Requirement
from mapper.ir.rewrite import relaxing
from mapper.ir.types import BYTE_POINTER
from mapper.legalise.double_words import in_halves
from mapper.legalise.pointers import trusts_alignment


def requirements_of(code: Function | Graph, context: TargetContext) -> tuple[Requirement, ...]:
    """Give all that a graph of this code may rest on. `needed_by` leaves out the subscripts that none has trusted."""
    found = [*_of_overlap(code), *_of_alignment(code), *_of_integers(code, context)]
    subscripts = {op.line for op in code.ops if op.opcode == "subscript"}
    found += [Requirement("in_bounds", line=line) for line in sorted(subscripts)]
    lines = {op.line for op in code.ops if op.opcode == "assert" and op.operands[0] != TRUE}
    found += [Requirement("assertion", line=line) for line in sorted(lines)]
    return tuple(each for each in found if each.kind not in code.signature.relaxed)


def _of_overlap(code: Function | Graph) -> Iterator[Requirement]:
    arrays, vouched = analyses_of(code).arrays, promised(code.signature)
    reached = arrays.of_all(filter(is_access, code.ops)) - vouched - {ANYWHERE}
    if vouched:  # `restrict` does not keep the arrays inside a struct apart from its other members
        wholes = analyses_of(relaxing(code, "apart")).arrays
        reached |= vouched & wholes.of_all(op for op in code.ops if is_access(op) and arrays.of(op) & reached)
    arguments = tuple(index for index in range(len(code.signature.parameters)) if f"%arg{index}" in reached)
    marked = tuple(sorted(reached.intersection(array_name(op) for op in code.ops if op.opcode == "in_array")))
    if (arguments or marked) and reached & arrays.written_by(code.ops) and len(reached) > 1:
        yield Requirement("apart", arguments, arrays=marked)


def _of_alignment(code: Function | Graph) -> Iterator[Requirement]:
    used = {x.index for op in code.ops for x in op.operands if isinstance(x, Arg) and x.type == BYTE_POINTER}
    marked = {array_name(op) for op in code.ops if op.opcode == "in_array" and op.align}
    if used or marked:
        yield Requirement("on_word", tuple(sorted(used)), arrays=tuple(sorted(marked)))
    if isinstance(code, Function) and trusts_alignment(code):
        yield Requirement("aligned")


def _of_integers(code: Function | Graph, context: TargetContext) -> Iterator[Requirement]:
    has_index = any(not isinstance(x, Const) for op in code.ops if op.opcode == "gep" for x in op.operands[1:])
    if has_index or any(op.opcode in PHIS or is_wide(op.type) for op in code.ops):
        yield Requirement("no_overflow")
    if not context.target.word or not any(is_wide(x.type) for op in code.ops for x in (op, *op.operands)):
        return
    whole = before_target(code, context.target)
    forms = [Indices(whole), Indices(in_halves(whole))]  # the ranges of wide integers are derived from both
    arguments = {x for op in whole.by_id.values() for x in op.operands if isinstance(x, Arg)}
    if sizes := sorted(argument.index for argument in arguments if any(each.is_size(argument) for each in forms)):
        yield Requirement("fits_word", tuple(sizes))
    if any(is_access(op) and each.is_size(op.ref) for each in forms for op in each.ops.values()):
        yield Requirement("fits_word")
