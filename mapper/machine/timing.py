"""Longest paths through the dataflow graph at a given II, which must be no less than its recurrences need (RecMII)."""

from collections.abc import Sequence

from mapper.machine.problem import Problem
from mapper.support.deadline import checkpoint


def earliest_times(problem: Problem, lags: Sequence[int]) -> dict[int, int]:
    """Give the first cycle in which each op can start, if each edge takes its lag and no op starts before cycle 0."""
    return longest_paths(problem, lags, dict.fromkeys(problem.ops, 0))


def longest_paths(
    problem: Problem, lags: Sequence[int], starts: dict[int, int], backward: bool = False
) -> dict[int, int]:
    """Give the longest path from the `starts` to each op that they reach, or `backward` from each op to them.

    `lags` are the edges' lengths, and `starts` has the length with which a path begins at each of them.
    """
    arcs = sorted((edge.source, edge.target, lag) for edge, lag in zip(problem.edges, lags, strict=True))
    if backward:
        arcs = [(target, source, lag) for source, target, lag in reversed(arcs)]
    length = dict(starts)
    changed = True
    while changed:
        checkpoint()
        changed = False
        for source, target, lag in arcs:
            if source in length and (target not in length or length[source] + lag > length[target]):
                length[target] = length[source] + lag
                changed = True
    return length


def least_lags(problem: Problem, ii: int) -> list[int]:
    return [problem.lag(edge, ii) for edge in problem.edges]


def nominal_times(problem: Problem, ii: int, travel: int = 0) -> list[int]:
    """Give a schedule that ignores resources, and in which values wait little.

    Every op runs as soon as possible, and those with readers are then moved as late as possible. An edge that is on no
    cycle gets `travel` more cycles.
    """
    component = components(problem)
    lags = least_lags(problem, ii)
    for number, edge in enumerate(problem.edges):
        if component[edge.source] != component[edge.target]:
            lags[number] += travel
    earliest = earliest_times(problem, lags)
    times = [earliest[op] for op in problem.ops]
    outgoing: list[list[tuple[int, int, bool]]] = [[] for _ in problem.ops]
    for edge, lag in zip(problem.edges, lags, strict=True):
        if edge.source != edge.target:
            outgoing[edge.source].append((edge.target, lag, not edge.is_token))
    makers = [op for op in reversed(problem.ops) if any(is_value for _, _, is_value in outgoing[op])]
    for _ in range(ii + 4):  # Ops on a cycle could push each other later for ever, so the rounds are limited.
        before = list(times)
        for op in makers:
            times[op] = min(times[target] - lag for target, lag, _ in outgoing[op])
        if times == before:
            break
    return times


def components(problem: Problem, both_ways: bool = False) -> list[int]:
    """Label each op with one op that stands for its strongly connected component, by Kosaraju's algorithm.

    If the edges lead `both_ways`, these are the connected components.
    """
    following: list[list[int]] = [[] for _ in problem.ops]
    preceding: list[list[int]] = [[] for _ in problem.ops]
    for edge in problem.edges:
        following[edge.source].append(edge.target)
        preceding[edge.target].append(edge.source)
    if both_ways:
        following = preceding = [[*after, *before] for after, before in zip(following, preceding, strict=True)]
    finished, seen, waiting = [], set(), list(problem.ops)
    while waiting:
        op = waiting.pop()
        if op < 0:  # ~op marks the end of the visit to op.
            finished.append(~op)
        elif op not in seen:
            seen.add(op)
            waiting += [~op, *following[op]]
    component = [-1] * len(problem.ops)
    for root in reversed(finished):
        waiting = [root]
        while waiting:
            op = waiting.pop()
            if component[op] < 0:
                component[op] = root
                waiting += preceding[op]
    return component
