"""Shrinking a refutation to a small set of the things that conflict, which is called a core, and naming those."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from mapper.ir.answer import Refuted
from mapper.ir.ops import Const, Ref
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.support.clock import Clock

Item = TypeVar("Item")

CORE_WORK = 0.4  # Only this much work goes into a smaller core, since it does no more than improve a message.


def shrunk(
    items: list[Item], is_refuted: Callable[[list[Item]], bool], clock: Clock, work: float = CORE_WORK
) -> list[Item]:
    """Leave out ever smaller runs of the items while the rest are still refuted, until the work is spent."""
    limit, size = clock.work + work, len(items)
    while True:
        size, start = (size + 1) // 2, 0
        while start < len(items) and clock.work < limit:
            rest = items[:start] + items[start + size :]
            if is_refuted(rest):
                items = rest
            else:
                start += size
        if size <= 1:
            return items


def conflict(
    problem: Problem, is_refuted: Callable[[list[int], Collection[str]], bool], proof: str, clock: Clock, work: float
) -> Refuted:
    """Explain a refutation by a small set of ops, and a small set of links and registers, that conflict.

    `is_refuted` is asked about the ids of some ops, and the names of the resources that are to be unlimited.
    """
    ids = shrunk([op.id for op in problem.graph.ops], lambda kept: bool(kept) and is_refuted(kept, ()), clock, work)
    resources = problem.resources
    every = [link_name(resources, wire.link) for wire in resources.wires]
    every += [registers_name(resources, tile) for tile in problem.tiles if resources.registers[tile]]
    limited = shrunk(every, lambda kept: is_refuted(ids, set(every) - set(kept)), clock, work)
    hosts = part_of(problem, set(ids)).hosts
    units = [f"unit {resources.tiles[tile]}" for tile in sorted({tile for tiles in hosts for tile in tiles})]
    what = f"be placed and routed with {listed(limited)}" if limited else f"be placed on {listed(units)}"
    return Refuted(f"{named_ops(problem, ids)} cannot {what}", proof, tuple(ids), (*limited, *units))


def link_name(resources: ResourceGraph, link: int) -> str:
    wire = resources.wires[link]
    return f"link {resources.tiles[wire.source]}->{resources.tiles[wire.target]}"


def registers_name(resources: ResourceGraph, tile: int) -> str:
    return f"registers {resources.tiles[tile]}"


def part_of(problem: Problem, ids: Collection[int]) -> Problem:
    """Give the problem with only these ops and the edges between them. If it has no program, the whole has none."""
    graph = problem.graph
    ops = (
        op.reading(Const(0, x.type) if isinstance(x, Ref) and x.id not in ids else x for x in op.operands)
        for op in graph.ops
        if op.id in ids
    )
    orders = tuple(order for order in graph.orders if order.before in ids and order.after in ids)
    return replace(problem, graph=replace(graph, ops=tuple(ops), orders=orders))


def listed(names: list[str], most: int = 6) -> str:
    """Join names as in "a, b and c", and cut a long list short."""
    shown = names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"]
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} and {shown[-1]}"


def named_ops(problem: Problem, ids: list[int]) -> str:
    return listed([problem.graph.by_id[id].label for id in ids], 8)
