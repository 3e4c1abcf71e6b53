"""The optimiser as a whole: from a function to its configurations, and the graphs that could be each."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mapper.analysis.trips import count_passes
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.cfg import Function
from mapper.ir.graph import Candidate
from mapper.ir.nest import Loop, loops_of
from mapper.loops.cut import Around, Launches, Piece, cut
from mapper.machine import cost
from mapper.optimiser.lowered import Lowered
from mapper.optimiser.optimise import optimised, ranking_of, untiled
from mapper.optimiser.planning import Layout, Planner, finer
from mapper.optimiser.request import Request
from mapper.optimiser.tiling.rows import advice_on_rows
from mapper.optimiser.tiling.space import TilingSpace
from mapper.optimiser.tuning import TUNING
from mapper.optimiser.variants import Variant, first_variant, in_registers, orders


def configurations(function: Function, plain: Candidate, context: TargetContext, request: Request) -> Iterator[Lowered]:
    """Ever more complete answers, so that the work can be stopped at any time."""
    first = first_variant(function, context, request)
    count = count_passes(first.nest, request.typical)
    rough = "each loop takes a pass per trip" if any(loops_of(first.nest.body)) else "one pass"
    guess = replace(count, formula="", assumptions=(*count.assumptions, rough))
    plain = replace(plain, iterations=count.iterations + 1, count=guess)
    space = TilingSpace(first.nest, request)
    found = Lowered(((plain,),), tuple(space.refusals()), source=first.nest)
    yield found
    found = replace(found, notes=(*found.notes, *advice_on_rows(space)))
    variants = variants_of(first, context, request)
    layouts, best = _layouts(variants, context, request) if request.split else [], None
    for best in _split(found, *layouts[0], context, request) if layouts else ():
        yield best
    if best is None:
        best, graphs = found, [] if (request.unroll or 1) > 1 or request.factors else [plain]
        for candidate, _ in optimised(variants, context, request):
            graphs.append(candidate)
            yield (best := replace(found, configurations=(tuple(graphs),)))
    if not request.split:
        yield replace(best, notes=(*best.notes, *_advice(variants, best.configurations[0], context, request)))
    elif faster := _other_cut(found, _least_cycles(best, context, request), layouts, context, request):
        yield faster


def variants_of(first: Variant, context: TargetContext, request: Request) -> list[Variant]:
    return [each for variant in orders(first, context, request) for each in in_registers(variant, context)]


def _layouts(variants: list[Variant], context: TargetContext, request: Request) -> list[tuple[Layout, Variant]]:
    """The best first."""
    planners = ((Planner(each.nest, context, request), each) for each in variants if each.is_final)
    layouts = ((layout, each) for planner, each in planners for layout in (planner.whole(), planner.in_pieces()))
    return sorted(layouts, key=lambda pair: pair[0].cost)


def _fitting(variant: Variant, pieces: tuple[Piece, ...], context: TargetContext, request: Request) -> Launches | None:
    """The cut, made finer until each configuration fits untiled. None if the whole nest does."""
    most_ii, fitting = request.ii or context.array.max_ii, dict[int, object]()
    for _ in range(TUNING.finer_cuts):
        is_whole = len(pieces) < 2 and not any(isinstance(piece, Around) for piece in pieces)
        launches = None if is_whole else cut(variant.nest, pieces)
        misfits = set()
        for nest, run in (
            zip(launches.nests, launches.runs, strict=True) if launches else zip([variant.nest], pieces, strict=False)
        ):
            if isinstance(run, tuple) and run and id(run) not in fitting:
                graph = untiled(replace(variant, nest=nest).lean(), context, request)
                if cost.likely_ii(graph, context.array, context.target) > most_ii and (
                    run[1:] or isinstance(run[0], Loop)
                ):
                    misfits.add(id(run))
                else:
                    fitting[id(run)] = run  # which keeps its identity from being used again
        if not misfits:
            break
        pieces = finer(pieces, misfits)
    return launches


def _split(
    found: Lowered, layout: Layout, variant: Variant, context: TargetContext, request: Request
) -> Iterator[Lowered]:
    """Nothing if the layout is whole, and fits."""
    if (launches := _fitting(variant, layout.pieces, context, request)) is None:
        return
    parts, counts = [replace(variant, nest=nest).lean() for nest in launches.nests], launches.counts
    rankings = (ranking_of(part.nest, context, request, 1 / 2, is_loaded=True, beam=1) for part in parts)
    cycles = [count * min(map(each.forecast, each.sizes)).cycles for count, each in zip(counts, rankings, strict=True)]
    shares = tuple(each / sum(cycles) for each in cycles)
    makers = [optimised([part], context, request, shares[n], n > 0 or counts[n] > 1) for n, part in enumerate(parts)]
    graphs = [[next(maker)[0]] for maker in makers]
    found = replace(found, launches=counts, shares=shares, result_word=launches.result_word)
    yield (found := replace(found, configurations=tuple(map(tuple, graphs))))
    waiting = sorted(range(len(parts)), key=lambda number: -shares[number])
    while waiting:  # in turns, so that each has its best graph before any has its last
        number = waiting.pop(0)
        if made := next(makers[number], None):
            graphs[number].append(made[0])
            waiting.append(number)
            yield (found := replace(found, configurations=tuple(map(tuple, graphs))))


def _other_cut(
    found: Lowered, cycles: float, layouts: list[tuple[Layout, Variant]], context: TargetContext, request: Request
) -> Lowered | None:
    """The next best cut, if it beats the `cycles` of the first layout's graphs.

    The planner does not see recurrences through memory, so those can fall far short of its estimate.
    """
    others = ((layout, variant) for layout, variant in layouts if layout.cost > layouts[0][0].cost)
    second = next((pair for pair in others if not pair[0].is_whole and not pair[0].excess), None)
    if second is None or cycles < TUNING.worth_recutting * second[0].cycles:
        return None
    last = deque(_split(found, *second, context, request), maxlen=1)
    return next((each for each in last if _least_cycles(each, context, request) < cycles), None)


def _least_cycles(lowered: Lowered, context: TargetContext, request: Request) -> float:
    """Of the graphs as they were made, each at its likely II."""
    array = context.array

    def cycles(candidate: Candidate) -> float:
        ii = max(cost.likely_ii(candidate.graph, array, context.target), request.ii or 1)
        loading = candidate.is_loaded * cost.loading(len(candidate.graph.ops), ii, len(array.tiles))
        return candidate.iterations * ii + loading if ii <= (request.ii or array.max_ii) else math.inf

    return sum(n * min(map(cycles, each)) for n, each in zip(lowered.launches, lowered.configurations, strict=True))


def _advice(
    variants: list[Variant], graphs: Sequence[Candidate], context: TargetContext, request: Request
) -> Iterator[str]:
    most_ii, nest = request.ii or context.array.max_ii, variants[0].nest
    fits = any(cost.likely_ii(each.graph, context.array, context.target) <= most_ii for each in graphs)
    bodies = (nest.body, *(loop.body for loop in loops_of(nest.body)))
    if fits and not any(sum(isinstance(item, Loop) for item in body) > 1 for body in bodies):
        return
    layout, _ = _layouts(variants, context, request)[0]
    if not fits and not layout.is_whole and not layout.excess:
        yield "It is expected to fit as several configurations; --split allows that."
    elif fits and not layout.is_whole:
        whole = min(Planner(each.nest, context, request).whole().cycles for each in variants)
        if whole >= TUNING.worth_splitting * layout.cycles:
            gain = whole / layout.cycles
            yield f"As several configurations it is expected to be {gain:.1f} times as fast; --split allows that."
