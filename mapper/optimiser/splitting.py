"""A kernel as several configurations: the planner's cuts are carried out, and each part is optimised on its own."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mapper.dfg.graph.finish import TargetContext
from mapper.ir.graph import Candidate, Graph
from mapper.ir.nest import Loop, Nest, loops_of
from mapper.loops.cut import Launches, Piece, Run, cut, is_whole
from mapper.loops.schedule import Variant
from mapper.machine import cost
from mapper.optimiser.lowered import Lowered
from mapper.optimiser.optimise import optimised, ranking_of, untiled
from mapper.optimiser.planning import Partition, Planner, finer
from mapper.optimiser.request import Request
from mapper.optimiser.variants import most_promoted

_FINER_CUTS = 12  # rounds in which what does not fit is cut further; each round halves it
_WORTH_SPLITTING = 1.5  # the gain from which a note suggests --split
_WORTH_RECUTTING = 1.2  # the gain over the first cut's graphs from which another cut is tried


class _Option(NamedTuple):
    partition: Partition
    variant: Variant


class Splitter:
    def __init__(self, variants: list[Variant], context: TargetContext, request: Request) -> None:
        self.variants, self.context, self.request = variants, context, request
        self.most_ii = request.ii or context.array.max_ii

    def best_cut(self, start: Lowered) -> Iterator[Lowered]:
        """Give ever more graphs for the best partition. Give nothing if that is the whole nest, and it fits."""
        return self._optimised(start, self._options[0])

    def faster_cut(self, start: Lowered, best: Lowered) -> Lowered | None:
        """Try the second partition, if the graphs of the first have fallen short of its estimate.

        They can do so by far, since the planner does not see recurrences through memory.
        """
        cycles = self._least_cycles(best)
        others = (each for each in self._options if each.partition.cost > self._options[0].partition.cost)
        second = next((each for each in others if each.partition.is_cut_that_fits), None)
        if second is None or cycles < _WORTH_RECUTTING * second.partition.cycles:
            return None
        answers = list(self._optimised(start, second))
        return answers[-1] if answers and self._least_cycles(answers[-1]) < cycles else None

    def advice(self, graphs: Sequence[Candidate]) -> Iterator[str]:
        """Give a note if `--split` would help a kernel that has these graphs without it."""
        fits, nest = any(self._fits(each.graph) for each in graphs), self.variants[0].nest
        bodies = (nest.body, *(loop.body for loop in loops_of(nest.body)))
        has_loops_in_a_row = any(sum(isinstance(item, Loop) for item in body) > 1 for body in bodies)
        if fits and not has_loops_in_a_row:
            return
        partition = self._options[0].partition
        if not fits and partition.is_cut_that_fits:
            yield "It is expected to fit as several configurations; --split allows that."
        elif fits and not is_whole(partition.pieces):
            whole = min(Planner(each.nest, self.context, self.request).whole().cycles for each in self.variants)
            if (gain := whole / partition.cycles) >= _WORTH_SPLITTING:
                yield f"As several configurations it is expected to be {gain:.1f} times as fast; --split allows that."

    @cached_property
    def _options(self) -> list[_Option]:
        """Each variant as a whole and in pieces, the best first."""
        options = []
        for variant in most_promoted(self.variants):
            planner = Planner(variant.nest, self.context, self.request)
            options += [_Option(planner.whole(), variant), _Option(planner.in_pieces(), variant)]
        return sorted(options, key=lambda option: option.partition.cost)

    def _optimised(self, start: Lowered, option: _Option) -> Iterator[Lowered]:
        launches = self._cut_to_fit(option.variant, option.partition.pieces)
        if launches is None:
            return
        parts, counts = [replace(option.variant, nest=nest).cleaned_up() for nest in launches.nests], launches.counts
        cycles = [count * self._expected_cycles(part.nest) for count, part in zip(counts, parts, strict=True)]
        shares = tuple(each / sum(cycles) for each in cycles)
        makers = [
            optimised([part], self.context, self.request, shares[index], is_loaded=index > 0 or counts[index] > 1)
            for index, part in enumerate(parts)
        ]
        graphs = [[next(maker).candidate] for maker in makers]
        found = replace(start, launches=counts, shares=shares, result_word=launches.result_word)
        yield replace(found, configurations=tuple(map(tuple, graphs)))
        waiting = deque(sorted(range(len(parts)), key=lambda index: -shares[index]))
        while waiting:  # they take turns, so that each has its best graph before any has its last
            index = waiting.popleft()
            if made := next(makers[index], None):
                graphs[index].append(made.candidate)
                waiting.append(index)
                yield replace(found, configurations=tuple(map(tuple, graphs)))

    def _cut_to_fit(self, variant: Variant, pieces: tuple[Piece, ...]) -> Launches | None:
        """Cut the nest, ever finer until each configuration fits untiled. Give None if the whole nest does."""
        fitting: dict[int, Run] = {}  # by `id()`; holding each run keeps its id from being reused
        for _ in range(_FINER_CUTS):
            launches = None if is_whole(pieces) else cut(variant.nest, pieces)
            parts: Iterator[tuple[Nest, Piece]]
            if launches:
                parts = zip(launches.nests, launches.runs, strict=True)
            else:
                parts = zip([variant.nest], pieces, strict=False)
            too_large = set()
            for nest, run in parts:
                if not isinstance(run, tuple) or id(run) in fitting or not _can_be_cut(run):
                    continue
                if self._fits(untiled(replace(variant, nest=nest).cleaned_up(), self.context, self.request)):
                    fitting[id(run)] = run
                else:
                    too_large.add(id(run))
            if not too_large:
                break
            pieces = finer(pieces, too_large)
        return launches

    def _fits(self, graph: Graph) -> bool:
        return cost.likely_ii(graph, self.context.array, self.context.target) <= self.most_ii

    def _expected_cycles(self, nest: Nest) -> float:
        return min(ranking_of(nest, self.context, self.request, 1 / 2, is_loaded=True, beam=1).forecasts()).cycles

    def _least_cycles(self, lowered: Lowered) -> float:
        """Estimate the cycles of the graphs as they were made, each at its likely II."""
        array = self.context.array

        def cycles(candidate: Candidate) -> float:
            ii = max(cost.likely_ii(candidate.graph, array, self.context.target), self.request.ii or 1)
            loading = cost.loading(len(candidate.graph.ops), ii, len(array.tiles)) if candidate.is_loaded else 0
            return candidate.iterations * ii + loading if ii <= self.most_ii else math.inf

        parts = zip(lowered.launches, lowered.configurations, strict=True)
        return sum(launches * min(map(cycles, graphs)) for launches, graphs in parts)


def _can_be_cut(run: Run) -> bool:
    return len(run) > 1 or any(isinstance(item, Loop) for item in run)
