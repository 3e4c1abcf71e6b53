"""A comparison of counters that comes out the same in every trip goes, and with it the guard that it was."""

from mapper.analysis.polynomials import Polynomial, Polynomials
from mapper.ir.nest import Loop, Nest
from mapper.ir.ops import FALSE, TRUE, Const, Op, Operand, Ref
from mapper.ir.rewrite import Builder
from mapper.ir.types import I32

_MARGINS = {"icmp_slt": 1, "icmp_sle": 0}  # by which the second operand must exceed the first


def decide_comparisons(nest: Nest) -> Nest:
    values, ranges = Polynomials(nest), dict(nest.ranges)

    def span_of(atom: int) -> tuple[int, int] | None:
        thing = values.atoms[atom]
        if isinstance(thing, Loop):
            extent = values.extent(thing)
            left = span({m: f for m, f in extent.left.items() if m != (atom,)}) if extent else None
            # A loop that could start past its end would go all the way round, unless a guard keeps it from that.
            return (0, max(left[1], 0) // extent.stride) if extent and left and left[0] >= 0 else None
        op = nest.by_id[thing.id] if isinstance(thing, Ref) else None
        address = op.operands[0] if op and op.opcode == "load" else None
        known = ranges.get(address.value) if isinstance(address, Const) else None
        return (known[0], known[-1]) if known else None

    def span(polynomial: Polynomial) -> tuple[int, int] | None:
        """None unless it is known, and nothing in it wraps."""
        least = most = polynomial.get((), 0)
        for monomial, factor in polynomial.items():
            own = span_of(monomial[0]) if len(monomial) == 1 else None
            if monomial and own is None:
                return None
            least, most = (
                (least + min(factor * end for end in own), most + max(factor * end for end in own))
                if own
                else (least, most)
            )
        return (least, most) if least >= -(2**31) and most < 2**31 else None

    def rule(op: Op, _: Builder) -> Operand | None:
        original = nest.by_id[op.id]
        if op.opcode not in _MARGINS or op.operands[0].type != I32:
            return None
        first, second = (span(values.value(x, values.places[op.id].loops)) for x in original.operands)
        if first is None or second is None:
            return None
        margin = _MARGINS[op.opcode]
        return TRUE if first[1] + margin <= second[0] else FALSE if first[0] + margin > second[1] else None

    return nest.rewritten(rule)
