"""Look at a parsed op: its attributes, its groups of operands, and its regions."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, Operation, SSAValue

from mapper.ir.ops import Operand
from mapper.support.errors import InputError

Item = TypeVar("Item")


def attributes_of(op: Operation) -> dict[str, Attribute]:
    for key in op.attributes.keys() & op.properties.keys():
        if op.attributes[key] != op.properties[key]:
            raise InputError(f"the attribute '{key}' stands twice")
    return {**op.attributes, **op.properties}


def text_of(op: Operation, key: str) -> str:
    """Give the text of an attribute that is a string or a symbol. Any other has the empty text."""
    value = op.properties.get(key, op.attributes.get(key))
    if isinstance(value, builtin.SymbolRefAttr):
        return str(value.string_value())
    return value.data if isinstance(value, builtin.StringAttr) else ""


def integer_of(op: Operation, key: str) -> int | None:
    value = attributes_of(op).get(key)
    if value is not None and not isinstance(value, builtin.IntegerAttr):
        raise InputError(f"{key} is {value}, not a whole number")
    return None if value is None else int(value.value.data)


def integers_in(value: Attribute | None, what: str) -> list[int]:
    """Read a list of whole numbers, in any of its spellings."""
    items: list[object] = [None]
    if isinstance(value, builtin.DenseArrayBase | builtin.DenseIntOrFPElementsAttr):
        items = list(value.iter_values())
    elif isinstance(value, builtin.ArrayAttr):
        items = [each.value.data if isinstance(each, builtin.IntegerAttr) else None for each in value.data]
    numbers = [item for item in items if isinstance(item, int)]
    if len(numbers) < len(items):
        raise InputError(f"{what} must be a list of whole numbers")
    return numbers


def listed(op: Operation, key: str) -> list[int]:
    return integers_in(attributes_of(op).get(key), key)


def split(items: Sequence[Item], sizes: Sequence[int]) -> list[list[Item]]:
    if sum(sizes) != len(items) or min(sizes, default=0) < 0:
        raise InputError(f"{sum(sizes)} values are expected here, not {len(items)}")
    return [list(items[start:end]) for start, end in pairwise(accumulate(sizes, initial=0))]


def segments(op: Operation, items: Sequence[Item], count: int) -> list[list[Item]]:
    """Split `items`, which stand for the op's operands, into its groups. Without sizes, the last group has them all."""
    key = next((key for key in ("operandSegmentSizes", "operand_segment_sizes") if key in attributes_of(op)), None)
    sizes = listed(op, key) if key else [0] * (count - 1) + [len(items)]
    if len(sizes) != count:
        raise InputError(f"{op.name} has {count} groups of operands, not {len(sizes)}")
    return split(items, sizes)


def counted(op: Operation, items: Sequence[Item], count: int, what: str = "operands") -> Sequence[Item]:
    """Give the items back, or refuse the op if there are not `count` of them."""
    if len(items) != count:
        raise InputError(f"{op.name} needs {count} {what} here, but has {len(items)}")
    return items


def only_result(op: Operation) -> SSAValue:
    return counted(op, list(op.results), 1, "results")[0]


def only_block(op: Operation) -> Block:
    blocks: list[Block] = [block for region in op.regions for block in region.blocks]
    return counted(op, blocks, 1, "blocks")[0]


def arguments(op: Operation) -> list[SSAValue]:
    """List the arguments of all the blocks in the op's regions."""
    return [value for region in op.regions for block in region.blocks for value in block.args]


def looked_up(op: Operation, used: Sequence[SSAValue], values: Mapping[SSAValue, Operand]) -> list[Operand]:
    if any(value not in values for value in used):
        raise InputError(f"{op.name} uses a value that is undefined here")
    return [values[value] for value in used]


def definer(value: SSAValue, *names: str) -> Operation | None:
    """Give the op that defines the value, if it has one of these names."""
    return value.owner if isinstance(value.owner, Operation) and value.owner.name in names else None
