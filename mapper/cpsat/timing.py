"""Longest paths through the graph at a given II."""

from mapper.cpsat.problem import Edge, Kind, Problem


def longest_paths(problem: Problem, ii: int, starts: dict[int, int], backward: bool = False) -> dict[int, int]:
    """The longest path from the starts to each op that they reach, or from each op to them. II >= RecMII."""
    arcs = [(edge.source, edge.target, problem.lag(edge, ii)) for edge in sorted(problem.edges, key=_source)]
    if backward:
        arcs = [(target, source, lag) for source, target, lag in reversed(arcs)]
    length = dict(starts)
    changed = True
    while changed:
        changed = False
        for source, target, lag in arcs:
            if source in length and (target not in length or length[source] + lag > length[target]):
                length[target] = length[source] + lag
                changed = True
    return length


def nominal_times(problem: Problem, ii: int) -> list[int]:
    """A schedule that ignores resources, and in which values wait little."""
    earliest = longest_paths(problem, ii, dict.fromkeys(problem.ops, 0))
    times = [earliest[op] for op in problem.ops]
    for _ in range(ii + 4):
        before = list(times)
        for op in reversed(problem.ops):
            edges = [problem.edges[number] for number in problem.edges_at[op]]
            outgoing = [edge for edge in edges if edge.source == op != edge.target]
            if any(edge.kind is not Kind.TOKEN for edge in outgoing):
                times[op] = min(times[edge.target] - problem.lag(edge, ii) for edge in outgoing)
        if times == before:
            break
    return times


def _source(edge: Edge) -> int:
    return edge.source
