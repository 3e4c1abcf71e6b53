"""The handlers of the ops on memrefs. A tensor is a memref that nothing writes to."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from xdsl.dialects.builtin import DYNAMIC_INDEX, ArrayAttr
from xdsl.ir import Operation

from mapper.frontend.mlir.affine import applied
from mapper.frontend.mlir.flow import LoopRange, Values
from mapper.frontend.mlir.operations import attributes_of, counted, integers_in, listed, only_result, text_of
from mapper.frontend.mlir.reader import Handler, Reader
from mapper.frontend.mlir.shapes import MemrefShape, address, load, row_major, store, times
from mapper.frontend.mlir.syntax import by_name
from mapper.frontend.mlir.types import array_layout, layout_of
from mapper.ir.ops import Const, Operand
from mapper.support.errors import InputError

_OPEN = (DYNAMIC_INDEX, -(2**63))  # stands for the next operand


def _memref(reader: Reader, op: Operation, position: int = 0) -> tuple[Operand, MemrefShape, Values]:
    """Give the memref at this position among the operands, its shape, and the indices after it."""
    pointer, *rest = counted(op, reader.operands(op), max(len(op.operands), position + 1))[position:]
    if op.name != "memref.copy" and any(each.type != reader.types.index for each in rest):
        raise InputError(f"{op.name} takes values of the type index after its memref")
    return pointer, reader.shapes.of(reader.emit, pointer, op.operands[position].type), rest


def _element_address(reader: Reader, op: Operation, position: int, element: str) -> Operand:
    """Give the address that a load or a store names, and assert that its indices are within bounds."""
    pointer, shape, indices = _memref(reader, op, position)
    if op.name.startswith("affine."):
        indices = applied(reader.emit, op, "map", indices)
    array = op.operands[position].type
    layout = array_layout(array)
    if str(layout.element).startswith("memref"):
        raise InputError(f"a memref of memrefs ({array}) cannot be mapped")
    if reader.types.of(layout.element) != element:
        raise InputError(f"{op.name} cannot take an element of {array} for {element}")
    counted(op, indices, len(shape.sizes), "indices")
    for n, (index, fixed, size) in enumerate(zip(indices, layout.sizes, shape.sizes, strict=True)):
        if fixed is not None:
            reader.emit.require("icmp_ult", index, reader.shapes.number(fixed))
        elif n or not reader.has_c_pointers:
            reader.emit.require("icmp_ult", index, size)
    return address(reader.emit, pointer, indices, shape.strides, reader.types.size(element))


def _load(reader: Reader, op: Operation) -> Values:
    type = reader.types.of(only_result(op).type)
    return [load(reader.emit, _element_address(reader, op, 0, type), type, reader.types.size(type))]


def _store(reader: Reader, op: Operation) -> Values:
    value, *_ = counted(op, reader.operands(op), max(len(op.operands), 2))
    store(reader.emit, value, _element_address(reader, op, 1, value.type), reader.types.size(value.type))
    return []


def _alloc(reader: Reader, op: Operation) -> Values:
    """Give an array one place for the whole run. If its size is known only at run time, the caller gives the place."""
    type, name = only_result(op).type, f"the array of line {reader.emit.line}"
    layout = array_layout(type)
    given = iter(counted(op, reader.operands(op), layout.sizes.count(None)))
    sizes = [next(given) if size is None else reader.shapes.number(size) for size in layout.sizes]
    if op.operands and layout.is_plain:
        meaning = f"room for {name}, a {type}"
        pointer: Operand = reader.parameters.further(reader.types.of(type), reader.types.declared(type), meaning)
    else:
        pointer = reader.statics.array(name, type)
    reader.emit.allocated.append(pointer)
    reader.shapes.known[pointer] = reader.shapes.dense(reader.emit, sizes, is_reused=reader.emit.loops > 0)
    return [pointer]


def _global(reader: Reader, op: Operation) -> Values:
    name = text_of(op, "name")
    type, own = only_result(op).type, reader.statics.memref_type(name)
    pointer = reader.statics.address_of(name, type)
    if own is not None and layout_of(own) != layout_of(type):
        raise InputError(f"the global @{name} is a {own}, not a {type}")
    return [reader.shapes.given(reader.emit, pointer, type, f"@{name}")]


def _cast(reader: Reader, op: Operation) -> Values:
    pointer, shape, _ = _memref(reader, op)
    reader.shapes.of(reader.emit, pointer, only_result(op).type)  # refuses another rank
    old, new = array_layout(op.operands[0].type), array_layout(op.results[0].type)
    sizes_differ = any(a != b and None not in (a, b) for a, b in zip(old.sizes, new.sizes, strict=True))
    if old.element != new.element or sizes_differ:
        raise InputError(f"{op.name} cannot turn {op.operands[0].type} into {op.results[0].type}")
    for size, fixed in zip(shape.sizes, new.sizes, strict=True):
        if fixed is not None:
            reader.emit.require("icmp_eq", size, reader.shapes.number(fixed))
    if op.name == "bufferization.to_tensor" and not old.is_plain:
        return [reader.shapes.view(reader.emit, pointer, _as_tensor(reader, shape))]
    return [pointer if pointer in reader.shapes.known else reader.shapes.view(reader.emit, pointer, shape)]


def _as_tensor(reader: Reader, shape: MemrefShape) -> MemrefShape:
    one = reader.shapes.number(1)
    triples = zip(shape.sizes, shape.strides, row_major(reader.emit, shape.sizes, one), strict=True)
    return replace(shape, has_gaps=any(size != one and own != dense for size, own, dense in triples))


def _dim(reader: Reader, op: Operation) -> Values:
    _, shape, rest = _memref(reader, op)
    (which,) = counted(op, rest, 1, "indices")
    if not shape.sizes or (isinstance(which, Const) and which.value >= len(shape.sizes)):
        raise InputError(f"{op.operands[0].type} has no such dimension")
    if isinstance(which, Const):
        return [shape.sizes[which.value]]
    result = shape.sizes[0]
    for n, size in enumerate(shape.sizes[1:], 1):
        result = reader.emit("sel", reader.emit("icmp_eq", which, n), size, result)
    return [result]


def _copy(reader: Reader, op: Operation) -> Values:
    counted(op, op.operands, 2)
    (source, read, _), (target, written, _) = _memref(reader, op), _memref(reader, op, 1)
    emit, type = reader.emit, reader.types.of(array_layout(op.operands[0].type).element)
    pairs = list(zip(read.sizes, counted(op, written.sizes, len(read.sizes), "dimensions"), strict=True))
    if any(isinstance(a, Const) and isinstance(b, Const) and a != b for a, b in pairs):
        raise InputError("memref.copy needs two memrefs of one shape")
    if array_layout(op.operands[0].type).element != array_layout(op.operands[1].type).element:
        raise InputError("memref.copy needs two memrefs of one element type")
    for a, b in pairs:
        emit.require("icmp_eq", a, b)
    sizes, size = [b if isinstance(b, Const) else a for a, b in pairs], reader.types.size(type)

    def body(indices: Values, _: Values) -> Values:
        value = load(emit, address(emit, source, indices, read.strides, size), type, size)
        store(emit, value, address(emit, target, indices, written.strides, size), size)
        return []

    spans = [LoopRange(reader.shapes.number(0), length, reader.shapes.number(1)) for length in sizes]
    return emit.nest(spans, [], [], body)


def _mixed(reader: Reader, op: Operation, key: str, routed: Iterator[Operand]) -> Values:
    """Give a list that is partly numbers in an attribute, and partly the next of the op's operands."""
    values = [next(routed, None) if number in _OPEN else reader.shapes.number(number) for number in listed(op, key)]
    return list(counted(op, [each for each in values if each], len(values), f"values for {key}"))


def _subview(reader: Reader, op: Operation) -> Values:
    pointer, shape, rest = _memref(reader, op)
    routed = iter(rest)
    offsets, sizes, steps = (
        counted(op, _mixed(reader, op, f"static_{key}", routed), len(shape.sizes), key)
        for key in ("offsets", "sizes", "strides")
    )
    strides = [times(reader.emit, step, stride) for step, stride in zip(steps, shape.strides, strict=True)]
    kept = _kept(op, [None if size in _OPEN else size for size in listed(op, "static_sizes")])
    part = replace(shape, sizes=tuple(sizes[n] for n in kept), strides=tuple(strides[n] for n in kept))
    part = _as_tensor(reader, part) if op.name.startswith("tensor.") else part
    start = address(reader.emit, pointer, offsets, shape.strides, reader.types.element_size(op.operands[0].type))
    return [reader.shapes.view(reader.emit, start, part)]


def _kept(op: Operation, sizes: Sequence[int | None]) -> list[int]:
    """List the dimensions that a subview's result still has. The others have one element."""
    wanted, kept = array_layout(only_result(op).type).sizes, list[int]()
    for n, size in enumerate(sizes):
        if len(kept) < len(wanted) and wanted[len(kept)] == size:
            kept.append(n)
    if len(kept) < len(wanted) or any(size != 1 for n, size in enumerate(sizes) if n not in kept):
        raise InputError(f"the sizes of this {op.name} are not those of {op.results[0].type}")
    return kept


def _reinterpret(reader: Reader, op: Operation) -> Values:
    """Make a view whose offset counts from the start of the allocation. The memref must still point there."""
    pointer, shape, rest = _memref(reader, op)
    if array_layout(op.operands[0].type).offset != 0:
        raise InputError("memref.reinterpret_cast of a memref that has an offset cannot be mapped")
    if array_layout(op.operands[0].type).element != array_layout(only_result(op).type).element:
        raise InputError(f"{op.name} cannot turn {op.operands[0].type} into {op.results[0].type}")
    reader.shapes.refuse_gaps(pointer)
    routed = iter(rest)
    offset, sizes, strides = (_mixed(reader, op, f"static_{key}", routed) for key in ("offsets", "sizes", "strides"))
    size = reader.types.element_size(op.operands[0].type)
    start = address(reader.emit, pointer, counted(op, offset, 1, "offsets"), [reader.shapes.number(1)], size)
    new = replace(shape, sizes=tuple(sizes), strides=tuple(counted(op, strides, len(sizes), "strides")))
    return [reader.shapes.view(reader.emit, start, new)]


def _groups(op: Operation, narrow: int, wide: int) -> list[list[int]]:
    listing = attributes_of(op).get("reassociation")
    groups = [integers_in(each, "reassociation") for each in listing.data] if isinstance(listing, ArrayAttr) else []
    if len(groups) != narrow or not all(groups) or (narrow and [n for x in groups for n in x] != list(range(wide))):
        raise InputError(f"the reassociation does not turn {op.operands[0].type} into {op.results[0].type}")
    return groups


def _collapse(reader: Reader, op: Operation) -> Values:
    pointer, shape, _ = _memref(reader, op)
    one, sizes, strides = reader.shapes.number(1), [], []
    for group in _groups(op, len(array_layout(only_result(op).type).sizes), len(shape.sizes)):
        long = [n for n in group if shape.sizes[n] != one] or group[-1:]
        if any(times(reader.emit, shape.strides[b], shape.sizes[b]) != shape.strides[a] for a, b in pairwise(long)):
            reader.shapes.refuse_gaps(pointer)  # a true memref with gaps cannot be collapsed at all
        sizes.append(reduce(lambda a, b: times(reader.emit, a, b), (shape.sizes[n] for n in long)))
        strides.append(shape.strides[long[-1]])
    return [reader.shapes.view(reader.emit, pointer, replace(shape, sizes=tuple(sizes), strides=tuple(strides)))]


def _expand(reader: Reader, op: Operation) -> Values:
    pointer, shape, rest = _memref(reader, op)
    wanted, routed = array_layout(only_result(op).type).sizes, iter(rest)
    given = _mixed(reader, op, "static_output_shape", routed) if "static_output_shape" in attributes_of(op) else None
    sizes: Values = list(counted(op, given or [reader.shapes.number(n or 1) for n in wanted], len(wanted), "sizes"))
    strides: Values = [reader.shapes.number(1)] * len(wanted)
    for n, group in enumerate(_groups(op, len(shape.sizes), len(wanted))):
        for dimension in group:
            if not given and wanted[dimension] is None:
                known = reduce(lambda a, b: times(reader.emit, a, b), (sizes[each] for each in group))
                sizes[dimension] = reader.emit("div", shape.sizes[n], known)
        strides[group[0] : group[-1] + 1] = row_major(reader.emit, [sizes[each] for each in group], shape.strides[n])
    return [reader.shapes.view(reader.emit, pointer, replace(shape, sizes=tuple(sizes), strides=tuple(strides)))]


def _subindex(reader: Reader, op: Operation) -> Values:
    """Read Polygeist's `&a[i]`, which may also take the row itself."""
    pointer, shape, rest = _memref(reader, op)
    dropped = len(shape.sizes) - len(array_layout(only_result(op).type).sizes)
    if dropped not in (0, 1) or not shape.sizes:
        raise InputError(f"polygeist.subindex cannot turn {op.operands[0].type} into {op.results[0].type}")
    size = reader.types.element_size(op.operands[0].type)
    start = address(reader.emit, pointer, counted(op, rest, 1, "indices"), shape.strides[:1], size)
    sizes = shape.sizes[1:] if dropped else (reader.emit("sub", shape.sizes[0], rest[0]), *shape.sizes[1:])
    return [reader.shapes.view(reader.emit, start, replace(shape, sizes=sizes, strides=shape.strides[dropped:]))]


VIEWS: dict[str, Handler] = {
    "memref.get_global": _global,
    "memref.reinterpret_cast": _reinterpret,
    "polygeist.subindex": _subindex,
    **by_name("memref", {_cast: "cast", _dim: "dim", _subview: "subview"}),
    **by_name("tensor", {_cast: "cast", _dim: "dim", _subview: "extract_slice"}),
    **by_name("memref", {_collapse: "collapse_shape", _expand: "expand_shape"}),
    **by_name("tensor", {_collapse: "collapse_shape", _expand: "expand_shape"}),
    **by_name("bufferization", {_cast: "to_memref to_buffer to_tensor"}),
}
HANDLERS: dict[str, Handler] = {
    **VIEWS,
    **by_name("memref", {_load: "load", _store: "store", _alloc: "alloc alloca", _copy: "copy"}),
    **by_name("affine", {_load: "load", _store: "store"}),
    "tensor.extract": _load,
    "memref.dealloc": lambda _reader, _op: [],
}
