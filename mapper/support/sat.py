"""Running CP-SAT, and Boolean models for it.

`Model` builds on the solver's own model type and not on `cp_model`, which takes half a second to import.
A literal is a variable's index, or `~index`.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from ortools.sat.python import cp_model_helper as cp

from mapper.support.clock import Clock
from mapper.support.deadline import checkpoint

TRUE, FALSE = 0, ~0

_HUGE = 2**40  # No sum comes near this.
_SOLVER_WORK = 2.0  # A unit of CP-SAT's deterministic time takes this much work.
_MODELLING_WORK = 8e-6  # Building a variable or a constraint takes this much.


@dataclass(frozen=True)
class Assignment:
    """The solver's answer.

    It is true if there is a solution, and indexing it by a literal gives that literal's value.
    """

    values: Sequence[int]  # by variable; empty if no solution was found
    refuted: bool  # whether it is proved that there is none
    objective: float = 0.0
    is_best: bool = False  # whether it is proved that no solution has a better objective

    def __bool__(self) -> bool:
        return bool(self.values)

    def __getitem__(self, literal: int) -> bool:
        return bool(self.values[literal]) if literal >= 0 else not self.values[~literal]


def solve(
    model: cp.CpModelProto, clock: Clock, work: float, seed: int = 0, presolve: bool = False, uses_lp: bool = False
) -> Assignment:
    """Solve the model within so much work. One thread and a deterministic limit make the answer repeatable.

    With `uses_lp` the solver is led by the linear relaxation, which pays for a small model with an objective.
    """
    clock.spend(_MODELLING_WORK * (len(model.variables) + len(model.constraints)))
    parameters = cp.SatParameters()
    parameters.num_workers, parameters.random_seed, parameters.catch_sigint_signal = 1, seed % 2**31, False
    parameters.max_deterministic_time, parameters.hint_conflict_limit = work / _SOLVER_WORK, 200
    parameters.linearization_level = parameters.cp_model_probing_level = 0
    parameters.cp_model_presolve = parameters.use_sat_inprocessing = presolve
    parameters.symmetry_level = 2 if presolve else 0
    parameters.max_presolve_iterations = 1
    # The complete model is presolved. Phase saving would keep its useless moves switched on.
    parameters.use_phase_saving = not presolve
    if uses_lp:
        parameters.linearization_level, parameters.add_lp_constraints_lazily = 2, False
    solver, done = cp.SolveWrapper(), threading.Event()
    solver.set_parameters(parameters)
    threading.Thread(target=_stop_on_time, args=(solver, clock, done), daemon=True).start()
    try:
        response = solver.solve(model)
    finally:
        done.set()
    assert response.status != cp.CpSolverStatus.MODEL_INVALID, response.solution_info
    clock.spend(_SOLVER_WORK * response.deterministic_time)
    refuted = response.status == cp.CpSolverStatus.INFEASIBLE
    is_best = response.status == cp.CpSolverStatus.OPTIMAL
    is_solved = is_best or response.status == cp.CpSolverStatus.FEASIBLE
    return Assignment(list(response.solution) if is_solved else [], refuted, response.objective_value, is_best)


def _stop_on_time(solver: cp.SolveWrapper, clock: Clock, done: threading.Event) -> None:
    """Stop the solver once the clock expires. On a large model, CP-SAT can overrun a time limit of its own."""
    while not done.wait(0.02):
        if clock.expired:
            solver.stop_search()


class Model:
    """A Boolean model, built up a variable and a constraint at a time."""

    def __init__(self, start: cp.CpModelProto | None = None) -> None:
        """Begin an empty model, or a copy of `start`, whose first variable must be the constant 1."""
        self._proto = cp.CpModelProto()
        if start is None:
            self._proto.variables.add().domain.extend((1, 1))
        else:
            self._proto.copy_from(start)
        self._new_constraint = self._proto.constraints.add
        self._count = len(self._proto.variables)

    def literal(self, hint: bool = False) -> int:
        """Add a variable. With `hint`, the solver first tries making it true."""
        if hint:
            self._proto.solution_hint.vars.append(self._count)
            self._proto.solution_hint.values.append(1)
        self._count += 1
        if not self._count % 1024:  # building a large model takes longer than some time limits
            checkpoint()
        return self._count - 1

    def integer(self, most: int) -> int:
        """Add a variable that counts from 0 to `most`."""
        self._declare()
        self._proto.variables.add().domain.extend((0, most))
        self._count += 1
        return self._count - 1

    def clause(self, *literals: int) -> None:
        if TRUE not in literals:
            self._new_constraint().bool_or.literals.extend(literals)

    def implies(self, condition: int, literals: list[int]) -> None:
        """If the condition holds, all the literals do. This is quicker than a clause for each."""
        constraint = self._new_constraint()
        constraint.enforcement_literal.append(condition)
        constraint.bool_and.literals.extend(literals)

    def exactly_one(self, literals: Iterable[int]) -> None:
        self._new_constraint().exactly_one.literals.extend(list(literals))

    def at_most(self, count: int, literals: list[int]) -> None:
        """Allow at most `count` of the literals to be true. They must be variables, not negations."""
        if count <= 0:
            for literal in literals:
                self.clause(~literal)
        elif count == 1 and len(literals) > 1:
            self._new_constraint().at_most_one.literals.extend(literals)
        elif count < len(literals):
            linear = self._new_constraint().linear
            linear.vars.extend(literals)
            linear.coeffs.extend([1] * len(literals))
            linear.domain.extend((0, count))

    def equal(self, weights: dict[int, int], total: int) -> None:
        """Require the weighted sum of these variables to equal the total."""
        linear = self._new_constraint().linear
        linear.vars.extend(list(weights))
        linear.coeffs.extend(list(weights.values()))
        linear.domain.extend((total, total))

    def at_least(self, weights: dict[int, int], least: int) -> None:
        """Require the weighted sum of these variables to be `least` or more."""
        linear = self._new_constraint().linear
        linear.vars.extend(list(weights))
        linear.coeffs.extend(list(weights.values()))
        linear.domain.extend((least, _HUGE))

    def limit(self, weights: dict[int, int], most: int) -> None:
        """Require the weights of the true literals to add up to `most` or less."""
        variables, coefficients, constant = _as_sum(weights)
        linear = self._new_constraint().linear
        linear.vars.extend(variables)
        linear.coeffs.extend(coefficients)
        linear.domain.extend((-_HUGE, most - constant))

    def minimise(self, weights: dict[int, int]) -> None:
        """Ask for the weights of the true literals to add up to as little as possible."""
        variables, coefficients, self._proto.objective.offset = _as_sum(weights)
        self._proto.objective.vars.extend(variables)
        self._proto.objective.coeffs.extend(coefficients)

    def solve(self, clock: Clock, work: float, seed: int = 0, uses_lp: bool = False) -> Assignment:
        self._declare()
        return solve(self._proto, clock, work, seed, uses_lp=uses_lp)

    def _declare(self) -> None:
        """Declare the literals that have been given out. That is far quicker for many at once."""
        missing = self._count - len(self._proto.variables)
        for power in range(missing.bit_length()):
            if missing >> power & 1:
                self._proto.merge_from(_booleans(power))


@cache
def _booleans(power: int) -> cp.CpModelProto:
    """Give a model of 2**power Boolean variables."""
    model = cp.CpModelProto()
    if power:
        model.merge_from(_booleans(power - 1))
        model.merge_from(_booleans(power - 1))
    else:
        model.variables.add().domain.extend((0, 1))
    return model


def _as_sum(weights: dict[int, int]) -> tuple[list[int], list[int], int]:
    """Write the weights of the true literals as a sum over variables. Give those, their coefficients and a constant."""
    coefficients: dict[int, int] = defaultdict(int)
    constant = 0
    for literal, weight in weights.items():
        if literal >= 0:
            coefficients[literal] += weight
        else:
            coefficients[~literal] -= weight
            constant += weight
    return list(coefficients), list(coefficients.values()), constant
