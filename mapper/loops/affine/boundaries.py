"""The places at which it can pay to divide a loop's range: where a condition changes, and where two accesses meet."""

from collections.abc import Iterator
from contextlib import suppress
from math import gcd

from mapper.analysis.context import analyses_of
from mapper.analysis.polynomial import Polynomial, variable
from mapper.ir.nest import Loop, Nest, conditions_of, reads_of
from mapper.ir.ops import Operand
from mapper.loops.affine.iterations import CounterRange
from mapper.loops.affine.pieces import comparisons_in, span_to_divide
from mapper.loops.affine.reader import Reader
from mapper.loops.affine.sets import Refusal, bounded_work, inequalities_of, integer, satisfying

# A *cut* is a polynomial that grows by 1 in each iteration, and is negative just in those before the cut. A *boundary*
# has one cut, or two around a special iteration.
Boundary = tuple[Polynomial, ...]


def boundaries_of(loop: Loop, reader: Reader) -> list[Boundary]:
    """Give the boundaries that can lie inside the loop's range. Those of conditions come first, in program order."""
    span = span_to_divide(loop, reader)
    points = span.points.intersect(reader.context)

    def divides(cut: Polynomial) -> bool:
        others = (reader.values.operands((atom,))[0] for atom in cut.atoms - {span.atom})
        if any(map(reader.varies, others)) or reader.function(cut, (*reader.outer, loop)) is None:
            return False
        return not points.is_subset(satisfying([cut])) and not points.is_disjoint(satisfying([cut]))

    found = (*_of_conditions(loop, span, reader), *_of_meetings(loop, span, reader))
    return list(dict.fromkeys(filter(None, (tuple(filter(divides, boundary)) for boundary in found))))


def borders_of(loop: Loop, nest: Nest, widest: int) -> tuple[int, int]:
    """Count the iterations at a loop's start and at its end that its conditions set apart, up to some width."""
    first, last = [0], [0]
    if any(op.opcode.startswith("icmp_") and op.ref in _used_in(loop) for op in loop.defined.values()):
        with suppress(Refusal), bounded_work():
            reader = Reader(nest, [loop])
            span = span_to_divide(loop, reader)
            points = span.points.intersect(reader.context)
            for cut in (cut for boundary in _of_conditions(loop, span, reader) for cut in boundary):
                before, after = points.subtract(satisfying([cut])), points.intersect(satisfying([cut]))
                for widths, part, distance in ((first, before, span.done), (last, after, span.left)):
                    farthest = distance.intersect_params(part).max_val()
                    if farthest.is_int() and integer(farthest) < widest:
                        widths.append(integer(farthest) + 1)
    return max(first), max(last)


def _used_in(loop: Loop) -> set[Operand]:
    """Give what the body reads. The loop's own test is among that only if it has another use."""
    return {*reads_of(loop.body), *conditions_of(loop.body)}


def _of_conditions(loop: Loop, span: CounterRange, reader: Reader) -> Iterator[Boundary]:
    used = _used_in(loop)
    for op, _, holds in comparisons_in(loop, reader):
        cuts = []
        for case in holds.get_basic_sets() if op.ref in used else ():
            with suppress(Refusal):
                for inequality in inequalities_of(case):
                    slope = inequality.slope(span.atom).constant * span.direction
                    if abs(slope) == 1:
                        cuts.append(inequality if slope > 0 else inequality * -1 - 1)
        for moving in dict.fromkeys(cut.moving for cut in cuts):
            yield tuple(
                moving + each for each in sorted({x.constant for x in cuts if x.moving == moving}, reverse=True)
            )


def _of_meetings(loop: Loop, span: CounterRange, reader: Reader) -> Iterator[Boundary]:
    """Find each iteration in which an access that moves with the loop passes one that does not."""
    values = reader.values
    for pair in analyses_of(reader.nest).dependences.conflicting_pairs([loop], [loop]):
        moving, fixed = (values.address(access) for access in pair)
        if moving is None or fixed is None or span.atom in fixed.atoms or span.atom not in moving.atoms:
            continue
        difference = _without_common_factor(moving - fixed)
        slope = difference.slope(span.atom).as_number
        if slope in (1, -1):
            cut = difference * (slope * span.direction)
            yield cut, cut - 1


def _without_common_factor(difference: Polynomial) -> Polynomial:
    """Divide by the length of a row, such as that of `32 * i - 32 * k` or of `n * i - n * k`."""
    for atom in sorted(difference.atoms) if difference.degree > 1 else ():
        if difference.slope(atom) * variable(atom) == difference:
            difference = difference.slope(atom)
            break
    divisor = gcd(*difference.terms.values())
    return Polynomial({monomial: factor // divisor for monomial, factor in difference.terms.items()})
