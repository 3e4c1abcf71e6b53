"""Name the accesses that limit a program's speed only because they may overlap, and say what would part them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from mapper.analysis.arrays import ANYWHERE, Arrays
from mapper.analysis.context import analyses_of
from mapper.ir.graph import Candidate, Graph
from mapper.ir.nest import Loop, Nest
from mapper.ir.opcodes import OPCODES, is_access
from mapper.ir.ops import Op, Ref
from mapper.ir.types import is_pointer
from mapper.result.result import Result
from mapper.search.candidate_state import CandidateState

if TYPE_CHECKING:
    from mapper.analysis.nest_values import NestValues

_WITHOUT_MAY_ALIAS = "Declare the pointers restrict, or leave out --may-alias."
_RESTRICT = "If they never do, keep the pointers in variables that are declared restrict."
_IVDEP = "If no two iterations touch the same word, put '#pragma GCC ivdep' before the loop."


def note_on_overlap(state: CandidateState, result: Result) -> Iterator[str]:
    """Give a note if a recurrence sets the II, and runs through the ordering of two accesses that need not meet."""
    candidate = state.candidate
    for before, after in _critical_orderings(state):
        code = _most_telling(candidate, before, after)
        pair = [code.by_id[op.origin] for op in (before, after)] if isinstance(code, Nest) else [before, after]
        arrays = Arrays(replace(code, signature=replace(code.signature, relaxed=frozenset())))
        if not arrays.may_share(*pair):
            remedy = _WITHOUT_MAY_ALIAS
        elif isinstance(code, Nest):
            remedy = _remedy(pair[0], pair[1], analyses_of(code).closed_forms)
        else:
            remedy = ""
        if remedy:
            first, second = (_named(op, arrays, result) for op in pair)
            yield f"The recurrence that sets the II orders {first} before {second}, since they may overlap. {remedy}"
            return


def _critical_orderings(state: CandidateState) -> Iterator[tuple[Op, Op]]:
    bound = state.bound
    if not state.mapped or bound is None or bound.rec_mii <= bound.scarcity.ii or bound.rec_mii < bound.ii:
        return
    graph = state.problem.graph
    orders = {(order.before, order.after, order.distance) for order in graph.orders}
    for arc in sorted(bound.cycle, key=lambda arc: -arc.distance):
        before, after = graph.ops[arc.source], graph.ops[arc.target]
        if (before.id, after.id, arc.distance) in orders and is_access(before) and is_access(after):
            yield before, after


def _most_telling(candidate: Candidate, *accesses: Op) -> Nest | Graph:
    nest = candidate.nest
    return nest if nest and all(op.origin in nest.by_id for op in accesses) else candidate.graph


def _remedy(first: Op, second: Op, values: "NestValues") -> str:
    """Say what would part two accesses of a nest, or give "" if their addresses show that they do meet."""
    ours, theirs = values.address(first), values.address(second)
    if ours is None or theirs is None:
        return ""
    differing = [values.things[atom] for atom in (ours - theirs).atoms]
    if any(is_pointer(getattr(each, "type", "")) for each in differing):
        return _RESTRICT
    changing = [values.things[atom] for atom in ours.atoms | theirs.atoms if values.home(atom)]
    if any(_depends_on_data(each, values) for each in changing if isinstance(each, Ref)):
        return _IVDEP
    is_affine = all(isinstance(each, Loop) for each in changing)
    return _IVDEP if is_affine and any(not isinstance(each, Loop) for each in differing) else ""


def _depends_on_data(value: Ref, values: "NestValues") -> bool:
    """Say whether a value is computed from a load inside a loop."""
    waiting, seen = [value], set()
    while waiting:
        op = values.nest.by_id[waiting.pop().id]
        if op.id not in seen and values.loops_around(op):
            if OPCODES[op.opcode].reads:
                return True
            seen.add(op.id)
            waiting += op.refs
    return False


def _named(access: Op, arrays: Arrays, result: Result) -> str:
    names = result.interface.names if result.interface else ()
    declared = {f"%arg{index}": name for index, name in enumerate(names) if name} | {ANYWHERE: "an unknown array"}
    listed = " or ".join(declared.get(each, _plain(each)) for each in sorted(arrays.of(access)))
    verb = "store to" if OPCODES[access.opcode].writes else "load from"
    return f"the {verb} {listed} on line {access.line}" if access.line else f"a {verb} {listed}"


def _plain(array: str) -> str:
    return "a local array" if array.startswith("local%") else array.removeprefix("%").removeprefix("restrict ")
