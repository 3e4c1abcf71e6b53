"""The size of the complete model, which is known without building it or importing its solver."""

from mapper.machine.problem import Problem


def complete_size(problem: Problem, ii: int) -> int:
    """Estimate the number of the model's variables."""
    resources = problem.resources
    places = sum(len(hosts) * (1 + problem.inputs(op).values) for op, hosts in enumerate(problem.hosts))
    banks = [kind.banks for kind in resources.array.tiles.values()]
    ports = (count + len(exits) + 3 for count, exits in zip(banks, resources.exits, strict=True))
    return ii * (places + sum(count**2 for count in ports) + ii * sum(banks))
