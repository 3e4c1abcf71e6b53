"""Take apart what Neura has fused: patterns of ops into a `fused_op`, and the kernels of several tasks into one."""

import re
from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from mapper.frontend.mlir.counters import Nest
from mapper.frontend.mlir.operations import attributes_of, counted, only_block
from mapper.frontend.mlir.text import Module
from mapper.frontend.mlir.types import layout_of
from mapper.ir.ops import Operand
from mapper.ir.types import is_pointer
from mapper.support.deadline import checkpoint
from mapper.support.digraph import Digraph
from mapper.support.errors import InputError

INPUT, START = "%input", "%iter_arg_init"
_BASES = {("neura.load_indexed", "lhs_value"), ("neura.store_indexed", "rhs_value"), ("neura.store", "rhs_value")}
_MOST_WAYS = 1_000


def take_apart(module: Module, root: Operation) -> bool:
    """Put the ops of each fused_op in its place, and say whether there was any."""
    found = [op for op in root.walk() if op.name == "neura.fused_op"]
    for op in reversed(found):
        with module.at(op):
            block = only_block(op)
            if not block.last_op or block.last_op.name != "neura.yield" or not op.parent:
                raise InputError("the region of a fused_op ends with neura.yield")
            last = block.last_op
            Rewriter.inline_block(block, InsertPoint.before(op), counted(op, op.operands, len(block.args)))
            Rewriter.replace_op(op, [], counted(last, last.operands, len(op.results)), safe_erase=False)
            Rewriter.erase_op(last)
    return bool(found)


def parts(block: Block, nests: Sequence[Nest]) -> list[list[Operation]]:
    """Give the ops of each of the kernels that this one was fused from. No value passes between them."""
    if len(nests) < 2:
        return [list(block.ops)]
    uses = [(op, x.owner) for op in block.ops for x in op.operands if isinstance(x.owner, Operation)]
    counted_by = {counter: n for n, nest in enumerate(nests) for level in nest for counter in level}
    homes: dict[Operation, int] = {}
    for component in Digraph(block.ops, uses).components():
        own = {counted_by[op] for op in component if op in counted_by}
        if len(own) > 1 or (not own and any("store" in op.name or "return" in op.name for op in component)):
            raise InputError("this kernel has several nests of counters, and it is lost which one repeats each op")
        homes |= dict.fromkeys(component, min(own, default=0))
    return [[op for op in block.ops if homes[op] == n] for n in range(len(nests))]


def names(groups: Sequence[Sequence[Operation]], prefix: str, values: Sequence[Operand]) -> list[dict[str, Operand]]:
    """Work out what `%input0` and so on stand for in each part.

    Neura appends each part's inputs but for those that an earlier part has, and leaves it the numbers that it had.
    So they are known again only if there is one way to get this list.
    """
    if len(groups) == 1:
        return [{f"{prefix}{n}": value for n, value in enumerate(values)}]
    wanted = [(part, *each) for part, group in enumerate(groups) for each in _named(group, prefix)]

    def can_extend(way: tuple[int, ...], position: int) -> bool:
        part, _, is_array = wanted[len(way)]
        is_taken = any((other, taken) == (part, position) for (other, _, _), taken in zip(wanted, way, strict=False))
        can_use_all = len({*way, position}) + len(wanted) - len(way) - 1 >= len(values)
        return is_array in (None, is_pointer(values[position].type)) and not is_taken and can_use_all

    ways: list[tuple[int, ...]] = [()]  # for each name so far, a position among the values: an earlier one, or the next
    for _ in wanted:
        checkpoint()
        positions = ((way, n) for way in ways for n in range(min(max(way, default=-1) + 2, len(values))))
        ways = [(*way, n) for way, n in positions if can_extend(way, n)]
        ways = ways if len(ways) <= _MOST_WAYS else []  # give up, and refuse below
    if len(ways) != 1:
        raise InputError(f"Neura has fused kernels here, and lost what each '{prefix}N' is; give an earlier stage")
    pairs = list(zip(wanted, ways[0], strict=True))
    return [{name: values[n] for (own, name, _), n in pairs if own == part} for part in range(len(groups))]


def _named(ops: Sequence[Operation], prefix: str) -> list[tuple[str, bool | None]]:
    """List each name up to the last that the ops use, with whether it is that of an array."""
    found: dict[int, bool | None] = {}
    for op in ops:
        for key, value in attributes_of(op).items():
            if isinstance(value, StringAttr) and (name := re.fullmatch(rf"{prefix}([0-9]{{1,3}})", value.data)):
                is_base = (op.name, key) in _BASES or any(layout_of(result.type) for result in op.results)
                found[int(name[1])] = is_base if "ptr" not in str(op.result_types) else None
    return [(f"{prefix}{n}", found.get(n)) for n in range(max(found, default=-1) + 1)]
