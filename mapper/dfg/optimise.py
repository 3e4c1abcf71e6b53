"""The optimiser's recipes, and the graphs that they give. The search decides among them by their cycles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from mapper.dfg import cost
from mapper.dfg.graph.clone import clone_sources
from mapper.dfg.graph.finish import Setting, expanded, legal, ordered
from mapper.dfg.graph.fuse import fuse
from mapper.dfg.graph.shorten import shorten
from mapper.dfg.loops.counters import canonical_counts
from mapper.dfg.loops.flatten import flatten, passes
from mapper.dfg.loops.forward import forward
from mapper.dfg.loops.hoist import hoist
from mapper.dfg.loops.offsets import split_offsets
from mapper.dfg.loops.promote import promote
from mapper.dfg.loops.regroup import regroup
from mapper.dfg.loops.rotate import rotate
from mapper.dfg.loops.speculate import make_divisions_safe
from mapper.dfg.loops.structure import structure
from mapper.dfg.loops.subexpressions import cleaned
from mapper.dfg.loops.unroll import innermost_loops, unroll, unroll_away
from mapper.ir.cfg import Function
from mapper.ir.graph import Candidate, Graph
from mapper.ir.nest import Nest
from mapper.support import limits

_FACTORS = (2, 3, 4, 6, 8)
_MOST_OPS = 130  # that unrolling may lead to unasked; larger graphs gain little and are slow to map


Steps = tuple[tuple[str, Nest | Graph], ...]  # each step's name and what it gave


@dataclass(frozen=True)
class Variant:
    """A clean nest, and the steps that led to it."""

    nest: Nest
    recipe: tuple[str, ...]
    steps: Steps

    @property
    def passes(self) -> float:
        return passes(self.nest.body)

    def then(self, step: str, transform: Callable[[Nest], Nest]) -> "Variant":
        nest = transform(self.nest)
        nest = self.nest if nest.body == self.nest.body else cleaned(nest)
        return Variant(nest, self.recipe, (*self.steps, (step, nest)))


def first_variant(function: Function, setting: Setting) -> Variant:
    """What every recipe does first, to a function that is prepared."""
    nest = cleaned(structure(function))
    variant = Variant(nest, ("flattened",), (("structure", nest),)).then("speculate", make_divisions_safe)
    variant = _without_redundancy(_without_redundancy(variant, setting).then("rotate", rotate), setting)
    return variant.then("counters", canonical_counts).then("single-trips", lambda nest: unroll_away(nest, 0))


def optimised(first: Variant, setting: Setting, factor: int | None) -> Iterator[tuple[Candidate, Steps]]:
    """With a `factor`, every innermost loop is unrolled by that, and by nothing else."""
    for variant in _variants(first, setting, factor is None):
        if factor is None:
            yield from _unrolled_while_it_pays(variant, setting)
            continue
        size = sum(len(loop.body) for loop in innermost_loops(variant.nest.body))
        limits.enforce("the number of ops after unrolling", size * factor, limits.OPS)
        yield _candidate(_unrolled(variant, factor, True, setting) or variant, setting)


def _unrolled_while_it_pays(variant: Variant, setting: Setting) -> Iterator[tuple[Candidate, Steps]]:
    best, steps = _candidate(variant, setting)
    yield best, steps
    for factor in _FACTORS if len(best.graph.ops) <= _MOST_OPS else ():
        if (unrolled := _unrolled(variant, factor, False, setting)) is None:
            return
        candidate, steps = _candidate(unrolled, setting)
        if len(candidate.graph.ops) > _MOST_OPS:
            return
        gain = _cycles(candidate, setting) / _cycles(best, setting)
        if gain < 1:
            yield (best := candidate), steps
        elif gain > 1.05 or factor > 3:
            return


def _without_redundancy(variant: Variant, setting: Setting) -> Variant:
    variant = variant.then("offsets", split_offsets).then("hoist", lambda nest: hoist(nest, setting.may_alias))
    return variant.then("forward", lambda nest: forward(nest, setting.may_alias))


def _variants(variant: Variant, setting: Setting, may_unroll: bool) -> Iterator[Variant]:
    while True:
        yield variant
        promoted = variant.then("promote", lambda nest: promote(nest, setting.may_alias))
        if promoted.nest is not variant.nest:
            yield replace(_without_redundancy(promoted, setting), recipe=(*variant.recipe, "updates kept in registers"))
        straight = variant.then("unroll-away", lambda nest: unroll_away(nest, _MOST_OPS if may_unroll else 0))
        if straight.nest is variant.nest:
            return
        straight = _without_redundancy(straight, setting).then("counters", canonical_counts)
        if len(straight.nest.by_id) > _MOST_OPS:
            return
        variant = replace(straight, recipe=("flattened", "short loops unrolled away"))


def _unrolled(variant: Variant, factor: int, any_loop: bool, setting: Setting) -> Variant | None:
    unrolled = variant.then("unroll", lambda nest: unroll(nest, factor, any_loop))
    if unrolled.nest is variant.nest:
        return None
    return replace(_without_redundancy(unrolled, setting), recipe=(*variant.recipe, f"unrolled by {factor}"))


def _candidate(variant: Variant, setting: Setting) -> tuple[Candidate, Steps]:
    regrouped = variant.then("regroup", regroup)
    steps = dict(_graph_steps(regrouped.nest, setting))
    return Candidate(steps["order"], variant.passes, ", ".join(variant.recipe)), (*regrouped.steps, *steps.items())


def _graph_steps(nest: Nest, setting: Setting) -> Iterator[tuple[str, Graph]]:
    target, array = setting.target, setting.array
    yield "flatten", (graph := flatten(nest, setting.may_alias))
    yield "expand", (graph := expanded(graph, setting))
    yield "shorten", (graph := shorten(graph, array, target, cost.resource_ii(graph, array, target)))
    yield "fuse", (graph := fuse(graph, target, array))
    yield "immediates", (graph := legal(graph, setting))
    ii = cost.likely_ii(ordered(graph, setting), array, target)
    yield "clone", (graph := clone_sources(graph, int(0.8 * ii * len(array.tiles)) - len(graph.ops)))
    yield "order", ordered(graph, setting)


def _cycles(candidate: Candidate, setting: Setting) -> float:
    return cost.cycles(candidate.passes + 1, cost.likely_ii(candidate.graph, setting.array, setting.target), 0)
