"""The iterations of a flattened nest as a formula in its arguments, such as `arg0*ceil(arg1/4) + 8`."""

from collections import Counter
from collections.abc import Iterable

from mapper.analysis.context import analyses_of
from mapper.analysis.nest_values import Extent, NestValues
from mapper.ir.nest import Item, Loop, Nest, loops_of
from mapper.ir.ops import Arg, Operand, Ref


def iteration_formula(nest: Nest) -> str | None:
    """Give the formula if every trip count follows from the arguments alone. It holds if no loop is skipped."""
    return _of_body(analyses_of(nest).closed_forms, nest.body)


def _of_body(values: NestValues, body: Iterable[Item]) -> str | None:
    fixed, moving = 0, Counter[str]()
    for loop in (item for item in body if isinstance(item, Loop)):
        if loop.is_idle:
            fixed += 1
            continue
        extent, inner = values.extent(loop), _of_body(values, loop.body)
        trips = _trip_count(values, loop, extent) if extent else None
        if loop.lane or trips is None or inner is None:
            return None
        if not all(_only_asks_for_a_trip(values, each) for each in loop.guard):
            return None
        if trips.isdigit() and inner.isdigit():
            fixed += int(trips) * int(inner)
        else:
            moving[_product(trips, inner)] += 1
    terms = [_product(str(times), term) for term, times in moving.items()]
    if fixed:
        terms.append(str(fixed))
    return " + ".join(terms) or "1"


def _trip_count(values: NestValues, loop: Loop, extent: Extent) -> str | None:
    length = extent.left.without(values.atom(loop)) + 1
    if length.as_number is not None:
        return str(-(-length.constant // extent.stride))
    terms = []
    for monomial, factor in length.moving.terms.items():
        arguments = [thing for atom in monomial if isinstance(thing := values.things[atom], Arg)]
        if len(arguments) < len(monomial):
            return None
        terms.append(_product(str(factor), "*".join(f"arg{argument.index}" for argument in arguments)))
    if length.constant:
        terms.append(str(length.constant))
    text = " + ".join(terms).replace("+ -", "- ")
    return f"ceil({_bracketed(text)}/{extent.stride})" if extent.stride > 1 else text


def _only_asks_for_a_trip(values: NestValues, condition: Operand) -> bool:
    """Say whether a guard holds whenever the bounds of each loop give it at least one iteration."""
    test = values.nest.by_id[condition.id] if isinstance(condition, Ref) else None
    if test is None or test.opcode not in ("icmp_slt", "icmp_sle", "icmp_ult", "icmp_ule"):
        return False
    first, second = (values.value(operand, values.loops_around(test)) for operand in test.operands)
    margin = second - first - (1 if test.opcode.endswith("lt") else 0)
    for loop in loops_of(values.nest.body):
        extent = values.extent(loop)
        spare = (margin - extent.left.without(values.atom(loop))).as_number if extent else None
        if spare is not None and spare >= 0:
            return True
    return False


def _product(first: str, second: str) -> str:
    if "1" in (first, second):
        return second if first == "1" else first
    return f"{_bracketed(first)}*{_bracketed(second)}"


def _bracketed(text: str) -> str:
    """Put a sum in brackets. Its signs are the only places where a formula has spaces."""
    depth = 0
    for character in text:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == " " and not depth:
            return f"({text})"
    return text
