"""The size of the complete model, which is known without building it or importing its solver."""

from mapper.machine.problem import Problem


def complete_size(problem: Problem, ii: int) -> int:
    """About the number of variables."""
    resources = problem.resources
    places = sum(len(hosts) * (1 + problem.inputs(op)) for op, hosts in enumerate(problem.hosts))
    ways = (len(banks) + len(exits) + 3 for banks, exits in zip(resources.banks, resources.exits, strict=True))
    return ii * (places + sum(count**2 for count in ways) + ii * sum(map(len, resources.banks)))
