"""The handlers of the loops and choices of affine and scf."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr, IntegerAttr, StringAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr

from mapper.frontend.llvm.intrinsics import extreme
from mapper.frontend.mlir import arithmetic
from mapper.frontend.mlir.affine import applied, holds, inputs_of, largest, smallest
from mapper.frontend.mlir.flow import Arm, LoopRange, Values
from mapper.frontend.mlir.operations import attributes_of, counted, integer_of, listed, only_block, split
from mapper.frontend.mlir.reader import Handler, Reader
from mapper.frontend.mlir.types import layout_of
from mapper.ir.ops import Const, Operand, const
from mapper.ir.ranges import every
from mapper.ir.types import I1, I32, Type
from mapper.support.errors import InputError

# The reductions of affine.parallel: the op of each, and what it starts from. `max` and `min` are the type's own.
_REDUCTIONS: dict[str, tuple[str, float | str]] = {
    **{name: (name, 0) for name in ("addf", "addi", "ori", "xori")},
    **{name: (name, 1) for name in ("mulf", "muli")},
    **{name: (name, -math.inf) for name in ("maxf", "maximumf")},
    **{name: (name, math.inf) for name in ("minf", "minimumf")},
    **{name: (name, math.nan) for name in ("maxnumf", "minnumf")},
    **{"andi": ("andi", -1), "maxu": ("maxui", 0), "minu": ("minui", -1)},
    **{"maxs": ("maxsi", "min"), "mins": ("minsi", "max")},
}


def _regions(op: Operation, count: int) -> Sequence[Region]:
    return counted(op, op.regions, count, "regions")


def _within_rows(reader: Reader, span: LoopRange, body: Region) -> LoopRange:
    """Assert before the loop that it stays in the rows to which it stores, and end it with such a row at the latest.

    Under the assertion this is the loop's own end. Said as a bound, it tells the optimiser that rows lie apart.
    """
    emit, is_plain = reader.emit, span.step == Const(1, I32) and span.lower.type == span.upper.type == I32
    if not (is_plain and emit.loops and emit.is_in_arguments(span.upper) and (rows := list(_rows(body)))):
        return span
    size, store = min(rows, key=lambda row: row[0])
    with reader.at(store):
        is_empty = emit("icmp_ule" if span.is_unsigned else "icmp_sle", span.upper, span.lower)
        stays = emit("and", emit("icmp_ult", span.lower, size), emit("icmp_ule", span.upper, size))
        emit("assert", emit("or", is_empty, stays))
    last = extreme("icmp_ult", emit, emit("sub", span.upper, 1), const(size - 1, I32))
    return replace(span, last=last, row=size)


def _rows(body: Region) -> Iterator[tuple[int, Operation]]:
    """Find the stores of each iteration that have the index as an inner subscript, with that dimension's fixed size."""
    for block in list(body.blocks)[:1]:
        for op in (op for op in block.ops if op.name in ("affine.store", "memref.store") and block.args):
            memref, *indices = list(op.operands)[1:] or [block.args[0]]
            subscripts: list[SSAValue | None] = list(indices)
            if isinstance(form := attributes_of(op).get("map"), AffineMapAttr):
                places = {AffineExpr.dimension(n): index for n, index in enumerate(indices[: form.data.num_dims])}
                subscripts = [places.get(x) if isinstance(x, AffineDimExpr) else None for x in form.data.results]
            sizes = layout.sizes if (layout := layout_of(memref.type)) else ()
            for subscript, size in zip(subscripts[1:], sizes[1:], strict=False):
                if size and size < 2**31 and subscript is block.args[0]:
                    yield size, op


def _loop(reader: Reader, op: Operation, span: LoopRange, starts: Values) -> Values:
    (body,) = _regions(op, 1)
    counted(op, starts, len(op.results), "first values")
    span = _within_rows(reader, span, body)
    return reader.emit.count(
        span, starts, op.result_types, lambda index, carried: reader.region(body, [index, *carried])
    )


def _affine_for(reader: Reader, op: Operation) -> Values:
    sizes = [inputs_of(op, "lowerBoundMap"), inputs_of(op, "upperBoundMap"), len(op.results)]
    below, above, starts = split(reader.operands(op), sizes)
    lower = largest(reader.emit, applied(reader.emit, op, "lowerBoundMap", below))
    upper = smallest(reader.emit, applied(reader.emit, op, "upperBoundMap", above))
    return _loop(reader, op, LoopRange(lower, upper, reader.shapes.number(integer_of(op, "step") or 0)), starts)


def _for(reader: Reader, op: Operation) -> Values:
    (lower, upper, step), starts = split(reader.operands(op), [3, len(op.results)])
    return _loop(reader, op, LoopRange(lower, upper, step, "unsignedCmp" in attributes_of(op)), starts)


def _choice(reader: Reader, op: Operation, condition: Operand) -> Values:
    taken, *rest = _regions(op, 2 if len(op.regions) > 1 else 1)
    otherwise: Arm | Values = partial(reader.region, rest[0]) if rest and rest[0].blocks else []
    return reader.emit.choose(condition, op.result_types, partial(reader.region, taken), otherwise)


def _while(reader: Reader, op: Operation) -> Values:
    before, after = _regions(op, 2)

    def test(carried: Values) -> tuple[Operand, Values]:
        values = reader.region(before, carried)
        if not values or values[0].type != I1:
            raise InputError("the first region of an scf.while ends with an scf.condition")
        return values[0], values[1:]

    return reader.emit.repeat(reader.operands(op), op.operand_types, test, partial(reader.region, after))


def _index_switch(reader: Reader, op: Operation) -> Values:
    emit, (value,), cases = reader.emit, counted(op, reader.operands(op), 1), listed(op, "cases")
    if value.type != reader.types.index:
        raise InputError(f"{op.name} takes a value of the type index")
    default, *regions = _regions(op, len(cases) + 1)
    end, results = emit.join(op.result_types)
    for case, region in zip(cases, regions, strict=True):
        taken, following = emit.join()[0], emit.join()[0]
        emit.branch(emit("icmp_eq", value, reader.shapes.number(case)), emit.to(taken), emit.to(following))
        emit.enter(taken)
        emit.jump(*emit.to(end, reader.region(region)))
        emit.enter(following)
    emit.go(end, reader.region(default))
    return results


def _parallel(reader: Reader, op: Operation) -> Values:
    """Run the iterations in the order of a nest, and note that any other order would do."""
    block = only_block(op)
    *bounds, starts = split(reader.operands(op), [len(block.args)] * 3 + [len(op.results)])
    reduces = [each for each in block.ops if each.name == "scf.reduce"]
    regions = counted(op, [region for each in reduces for region in each.regions], len(starts), "reductions")

    def body(indices: Values, carried: Values) -> Values:
        reader.region(op.regions[0], indices)
        parts = [value for each in reduces for value in reader.operands(each)]
        counted(op, parts, len(starts), "reduced values")
        return [x for region, *pair in zip(regions, carried, parts, strict=True) for x in reader.region(region, pair)]

    spans = [LoopRange(lower, upper, step) for lower, upper, step in zip(*bounds, strict=True)]
    only_computes = all(each.name.startswith(("arith.", "math.", "scf.")) for x in regions for each in x.walk())
    # A reduction runs for one iteration at a time, so its accesses may meet. So may those through Neura's pointers.
    emit_nest = reader.emit.parallel if only_computes and reader.types.counts_bytes else reader.emit.nest
    return emit_nest(spans, starts, op.result_types, body)


def _affine_parallel(reader: Reader, op: Operation) -> Values:
    emit, rank = reader.emit, len(only_block(op).args)
    below, above = split(reader.operands(op), [inputs_of(op, "lowerBoundsMap"), inputs_of(op, "upperBoundsMap")])
    lowers, uppers = (
        counted(op, split(applied(emit, op, f"{key}Map", inputs), listed(op, f"{key}Groups")), rank, "bounds")
        for key, inputs in (("lowerBounds", below), ("upperBounds", above))
    )
    steps = map(reader.shapes.number, counted(op, listed(op, "steps"), rank, "steps"))
    bounds = zip(lowers, uppers, steps, strict=True)
    spans = [LoopRange(largest(emit, lower), smallest(emit, upper), step) for lower, upper, step in bounds]
    listing, types = attributes_of(op).get("reductions"), [reader.types.of(kind) for kind in op.result_types]
    kinds = counted(op, listing.data if isinstance(listing, ArrayAttr) else (), len(types), "reductions")
    reductions = [_reduction(kind, type) for kind, type in zip(kinds, types, strict=True)]

    def body(indices: Values, carried: Values) -> Values:
        parts = counted(op, reader.region(op.regions[0], indices), len(types), "reduced values")
        triples = zip(reductions, carried, parts, strict=True)
        return [arithmetic.operation(emit, name, [so_far, part], so_far.type) for (name, _), so_far, part in triples]

    emit_nest = emit.parallel if reader.types.counts_bytes else emit.nest
    return emit_nest(spans, [start for _, start in reductions], op.result_types, body)


def _reduction(kind: Attribute, type: Type) -> tuple[str, Operand]:
    """Give a reduction's op and its first value. Of the generic form's numbers, only 0 and 1 are stable."""
    name = kind.data if isinstance(kind, StringAttr) else ""
    name = {0: "addf", 1: "addi"}.get(kind.value.data, "") if isinstance(kind, IntegerAttr) else name
    if name not in _REDUCTIONS:
        raise InputError(f"the reduction {kind} cannot be mapped; name one of {', '.join(_REDUCTIONS)}")
    name, start = _REDUCTIONS[name]
    if isinstance(start, str):
        start = every(type).most if start == "max" else every(type).least
    return f"arith.{name}", arithmetic.number(start, type)


def _reduce(_: Reader, op: Operation) -> None:
    if (parent := op.parent_op()) is None or parent.name != "scf.parallel":
        raise InputError("scf.reduce belongs in an scf.parallel")


MAPS: dict[str, Handler] = {
    "affine.apply": lambda reader, op: applied(reader.emit, op, "map", reader.operands(op)),
    "affine.max": lambda reader, op: [largest(reader.emit, applied(reader.emit, op, "map", reader.operands(op)))],
    "affine.min": lambda reader, op: [smallest(reader.emit, applied(reader.emit, op, "map", reader.operands(op)))],
}
HANDLERS: dict[str, Handler] = {
    **MAPS,
    "affine.for": _affine_for,
    "affine.if": lambda reader, op: _choice(reader, op, holds(reader.emit, op, reader.operands(op))),
    "affine.parallel": _affine_parallel,
    "scf.for": _for,
    "scf.if": lambda reader, op: _choice(reader, op, counted(op, reader.operands(op), 1)[0]),
    "scf.while": _while,
    "scf.index_switch": _index_switch,
    "scf.parallel": _parallel,
    "scf.reduce": _reduce,
    "scf.execute_region": lambda reader, op: reader.region(_regions(op, 1)[0]),
    "memref.alloca_scope": lambda reader, op: reader.region(_regions(op, 1)[0]),
}
