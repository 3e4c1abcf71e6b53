"""Whether dependences let an outer loop be jammed, and by how much its copies must be skewed for that."""

from mapper.analysis.instances import Instance
from mapper.analysis.polyhedra import Polyhedra
from mapper.analysis.polynomials import Place, depth_shared
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.loops.counters import canonical_count
from mapper.loops.primitives.jam import shape_of

_SKEWS = (0, 1, 2)  # that are tried; a stencil needs its radius


def least_skew(loop: Loop, nest: Nest, test: Polyhedra, factor: int) -> int | None:
    """None if none will do. Only a loop around one innermost loop is skewed.

    No later copy may depend on an earlier one from an earlier trip of any inner loop, or from an earlier part of
    the body. So the inner loops may then be jammed as well.
    """
    for skew in _SKEWS if len(list(loops_of(loop.body))) == 1 else _SKEWS[:1]:
        if shape_of(loop, nest, skew) and not _is_reversed(loop, nest, test, factor, skew):
            return skew
    return None


def _is_reversed(loop: Loop, nest: Nest, test: Polyhedra, factor: int, skew: int) -> bool:
    values, emit = test.values, nest.builder()
    depth = len(values.loop_places[loop.identity].loops)

    def relation(a: Instance, b: Instance) -> list[str]:
        ahead = f"({b.trip(loop)} - {a.trip(loop)})"
        shared = depth_shared(a.place.loops, b.place.loops)
        ways = ["0 = 0"] if _part(b.place, shared) < _part(a.place, shared) else []
        for level in range(depth + 1, shared):
            count = canonical_count(a.place.loops[level], emit)
            assert count is not None
            counter = values.value(count.phi.ref, a.place.loops)
            moving = {m: f for m, f in counter.items() if any(len(values.home(atom)) > depth for atom in m)}
            ours, theirs, sign = a.text(moving), b.text(moving), 1 if count.step > 0 else -1
            is_known = ours and theirs and moving != {(values.atom(count.phi.ref),): 1}
            ways.append(f"{sign} * (({theirs}) - ({ours})) + {skew} * {ahead} < 0" if is_known else "0 = 0")
        return [f"0 < {ahead} < {factor} and {way}" for way in ways]

    def _part(place: Place, shared: int) -> int:
        """Which loop, or which run of ops between loops, it is in."""
        body, index = place.loops[shared - 1].body, place.path[shared]
        return 2 * sum(isinstance(item, Loop) for item in body[:index]) + isinstance(body[index], Loop)

    return any(test.may_depend(first, second, depth, relation) for first, second in test.rivals([loop], [loop]))
