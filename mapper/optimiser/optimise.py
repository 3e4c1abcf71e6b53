"""The graphs of one configuration: a safe one, some to fall back on and learn from, and the most promising."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from mapper.analysis.distances import Distances
from mapper.analysis.trips import count_passes
from mapper.dfg.flattening.flatten import flatten
from mapper.dfg.graph.clone import clone_sources
from mapper.dfg.graph.finish import TargetContext, expanded, legal, ordered
from mapper.dfg.graph.fuse import fuse
from mapper.dfg.graph.shorten import shorten
from mapper.ir.graph import Candidate, Graph
from mapper.ir.nest import Nest, loops_of
from mapper.ir.opcodes import is_access
from mapper.loops.primitives.slide import slide
from mapper.loops.reassociate import Grouping, regroup
from mapper.machine import cost
from mapper.machine.bank_model import slow_banks
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.apply import tiled
from mapper.optimiser.tiling.profile import Profile
from mapper.optimiser.tiling.ranking import Forecast, Key, Ranking
from mapper.optimiser.tiling.space import TilingSpace
from mapper.optimiser.tuning import TUNING
from mapper.optimiser.variants import Steps, Variant, in_words

Made = tuple[Candidate, Steps]


@dataclass
class _Family:
    """A variant, and its tilings."""

    variant: Variant
    ranking: Ranking
    made: set[Key] = field(default_factory=set)


def ranking_of(
    nest: Nest,
    context: TargetContext,
    request: Request,
    share: float = 1,
    is_loaded: bool = False,
    beam: int = TUNING.beam,
) -> Ranking:
    profile = Profile(TilingSpace(nest, request), context)
    return Ranking(profile, nest.body, most_ops(request, share), is_loaded, beam)


def most_ops(request: Request, share: float) -> float:
    """Of one graph: what can be made and mapped in its share of the time."""
    return max(TUNING.ops_per_second * request.seconds * share**0.5, TUNING.least_ops)


def optimised(
    variants: Sequence[Variant], context: TargetContext, request: Request, share: float = 1, is_loaded: bool = False
) -> Iterator[Made]:
    """`share` is this configuration's part of the kernel's cycles. The first graph is the first variant, untiled."""
    families = [_Family(each, ranking_of(each.nest, context, request, share, is_loaded)) for each in variants]
    for each in families if request.unroll or request.is_exhaustive else families[:1]:
        yield from _made(each, each.ranking.least, context, request)
    _, first = _best(families, math.inf)
    sizes = (first.ops * TUNING.fallback**step for step in (3, 2, 1)) if first else ()
    for most in (size for size in sizes if size > TUNING.least_fallback):
        family, forecast = _best(families, most, again=True)
        if family and forecast and forecast.key not in family.made:
            yield from _made(family, forecast.key, context, request)
    budget = TUNING.graphs_per_share * most_ops(request, share)
    for _ in range(TUNING.best_tilings):
        family, forecast = _best(families, budget)
        done = min(each.ranking.forecast(key) for each in families for key in each.made)
        if family is None or forecast is None:
            return
        margin = TUNING.doubted if forecast.ops < TUNING.quick_ops else TUNING.worthwhile
        if (forecast.excess, forecast.cycles) > (done.excess, done.cycles * margin):
            return
        for made in _made(family, forecast.key, context, request):
            yield made
            budget -= len(made[0].graph.ops)


def untiled(variant: Variant, context: TargetContext, request: Request) -> Graph:
    """The first graph that `optimised` would give."""
    family = _Family(variant, ranking_of(variant.nest, context, request, beam=0))
    return next(_made(family, family.ranking.least, context, request))[0].graph


def _best(families: list[_Family], most: float, again: bool = False) -> tuple[_Family | None, Forecast | None]:
    options = (
        (forecast, number)
        for number, family in enumerate(families)
        for forecast in map(family.ranking.forecast, family.ranking.sizes)
        if forecast.ops <= most and (again or forecast.key not in family.made)
    )
    forecast, number = min(options, default=(None, 0))
    return (families[number], forecast) if forecast else (None, None)


def _made(family: _Family, key: Key, context: TargetContext, request: Request) -> Iterator[Made]:
    """Long chains save ops and take cycles, so they pay in a long run."""
    ranking = family.ranking
    forecast = ranking.forecast(key)
    chain = int(TUNING.chain * forecast.cycles**0.5)
    chain = min(chain, forecast.ii - TUNING.chain_room) if ranking.sizes[key].carried else chain
    grouping = Grouping(request.fast_math, max(chain, 1))
    variant = tiled(family.variant, ranking.space, ranking.tiling(key), grouping)
    candidate, steps = _candidate(variant, grouping, context, request, ranking.is_loaded)
    family.made.add(key)
    ranking.learn(key, candidate.graph)
    yield candidate, steps
    banks = slow_banks(context.array)
    toll = banks.delay(1) * len(context.array.tiles) if banks else 0
    slid = (
        variant
        if request.unroll
        else variant.then("slide", lambda nest: slide(nest, toll), "windows kept in registers")
    )
    if slid.nest is not variant.nest:
        yield _candidate(slid, grouping, context, request, ranking.is_loaded)


def _candidate(variant: Variant, grouping: Grouping, context: TargetContext, request: Request, is_loaded: bool) -> Made:
    variant = in_words(variant).then("regroup", lambda nest: regroup(nest, grouping))
    steps = dict(_graph_steps(variant.nest, context))
    count = count_passes(variant.nest, request.typical)
    candidate = Candidate(steps["order"], count.iterations, ", ".join(variant.recipe), count, variant.nest, is_loaded)
    return candidate, (*variant.steps, *steps.items())


def _graph_steps(nest: Nest, context: TargetContext) -> Iterator[tuple[str, Graph]]:
    target, array = context.target, context.array
    loops = list(loops_of(nest.body))
    is_one_loop = len(loops) == 1 and all(op.id in loops[0].defined for op in nest.by_id.values() if is_access(op))
    distances = None if is_one_loop and not nest.ranges else Distances(nest)
    yield "flatten", (graph := flatten(nest, reloads=slow_banks(array) is None))
    yield "expand", (graph := expanded(graph, context))
    yield "shorten", (graph := shorten(graph, array, target, cost.resource_ii(graph, array, target)))
    yield "fuse", (graph := fuse(graph, target, array))
    yield "immediates", (graph := legal(graph, context))
    ii = cost.likely_ii(ordered(graph, context, distances), array, target)
    yield "clone", (graph := clone_sources(graph, int(TUNING.clone_fill * ii * len(array.tiles)) - len(graph.ops)))
    yield "order", ordered(graph, context, distances)
