"""The optimiser's recipes, and the graphs that they give. The search decides among them by their cycles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from mapper.dfg.graph.casts import drop_casts
from mapper.dfg.graph.clone import clone_sources
from mapper.dfg.graph.finish import Setting, expanded, legal, ordered
from mapper.dfg.graph.fuse import fuse
from mapper.dfg.graph.shorten import arcs_of, shorten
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
from mapper.dfg.plain.headers import simplify_headers
from mapper.dfg.plain.phis import drop_trivial_phis
from mapper.ir.cfg import Function
from mapper.ir.cycles import critical_cycle, least_ii
from mapper.ir.graph import Candidate, Graph
from mapper.ir.nest import Nest
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Op
from mapper.support import limits

_FACTORS = (2, 3, 4, 6, 8)
_MOST_OPS = 130  # that unrolling may lead to unasked; larger graphs gain little and are slow to map
_FILL = 0.9  # the share of the slots that a graph can be expected to use


@dataclass(frozen=True)
class _Variant:
    nest: Nest
    recipe: tuple[str, ...]


def optimised(function: Function, setting: Setting, factor: int | None) -> Iterator[Candidate]:
    """With a `factor`, every innermost loop is unrolled by that, and by nothing else."""
    for variant in _variants(prepared(function, setting), setting, factor is None):
        if factor is not None:
            size = sum(len(loop.body) for loop in innermost_loops(variant.nest.body))
            limits.enforce("the number of ops after unrolling", size * factor, limits.OPS)
            yield _candidate(_unrolled(variant, factor, True, setting) or variant, setting)
            continue
        best = _candidate(variant, setting)
        yield best
        for each in _FACTORS:
            unrolled = _unrolled(variant, each, False, setting)
            if unrolled is None or len((candidate := _candidate(unrolled, setting)).graph.ops) > _MOST_OPS:
                break
            gain = _cycles(candidate, setting) / _cycles(best, setting)
            if gain < 1:
                yield (best := candidate)
            elif gain > 1.05 or each > 3:
                break


def prepared(function: Function, setting: Setting) -> Nest:
    nest = structure(drop_trivial_phis(simplify_headers(drop_casts(function))))
    nest = _without_redundancy(cleaned(make_divisions_safe(cleaned(nest))), setting)
    nest = _without_redundancy(cleaned(rotate(nest)), setting)
    return cleaned(unroll_away(cleaned(canonical_counts(nest)), 0))


def plain_passes(function: Function, setting: Setting) -> float:
    """An estimate that can be set beside those of the optimised graphs."""
    return passes(prepared(function, setting).body)


def _without_redundancy(nest: Nest, setting: Setting) -> Nest:
    return cleaned(forward(hoist(cleaned(split_offsets(nest)), setting.may_alias), setting.may_alias))


def _variants(nest: Nest, setting: Setting, may_unroll: bool) -> Iterator[_Variant]:
    variant = _Variant(nest, ("flattened",))
    while True:
        yield variant
        if (promoted := promote(variant.nest, setting.may_alias)).body != variant.nest.body:
            yield _Variant(_without_redundancy(promoted, setting), (*variant.recipe, "updates kept in registers"))
        straight = unroll_away(variant.nest, _MOST_OPS if may_unroll else 0)
        if straight.body == variant.nest.body:
            return
        straight = cleaned(canonical_counts(_without_redundancy(cleaned(straight), setting)))
        if len(straight.by_id) > _MOST_OPS:
            return
        variant = _Variant(straight, ("flattened", "short loops unrolled away"))


def _unrolled(variant: _Variant, factor: int, any_loop: bool, setting: Setting) -> _Variant | None:
    nest = unroll(variant.nest, factor, any_loop)
    if nest.body == variant.nest.body:
        return None
    return _Variant(_without_redundancy(cleaned(nest), setting), (*variant.recipe, f"unrolled by {factor}"))


def _candidate(variant: _Variant, setting: Setting) -> Candidate:
    target, array = setting.target, setting.array
    graph = expanded(flatten(cleaned(regroup(variant.nest)), setting.may_alias), setting)
    graph = shorten(graph, target, lambda op: _latency(op, setting), _resource_ii(graph, setting))
    graph = legal(fuse(graph, target, array), setting)
    ii = _likely_ii(ordered(graph, setting), setting)
    graph = clone_sources(graph, int(0.8 * ii * len(array.tiles)) - len(graph.ops))
    return Candidate(ordered(graph, setting), passes(variant.nest.body), ", ".join(variant.recipe))


def _latency(op: Op, setting: Setting) -> int:
    return 0 if op.opcode in setting.target.free else setting.array.timing(op.opcode).cycles


def _resource_ii(graph: Graph, setting: Setting) -> int:
    tiles = setting.array.tiles
    memory_tiles = sum(setting.array.runs(tile, "load") for tile in tiles)
    ops = [op for op in graph.ops if op.opcode not in setting.target.free]
    by_tiles, by_memory = len(ops) / max(len(tiles) * _FILL, 1), sum(map(is_access, ops)) / max(memory_tiles, 1)
    return math.ceil(max(by_tiles, by_memory))


def _likely_ii(graph: Graph, setting: Setting) -> int:
    return max(least_ii(critical_cycle(arcs_of(graph, lambda op: _latency(op, setting)))), _resource_ii(graph, setting))


def _cycles(candidate: Candidate, setting: Setting) -> float:
    return candidate.passes * _likely_ii(candidate.graph, setting)
