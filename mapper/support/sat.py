"""Boolean models for CP-SAT, and the clock that every search obeys.

Models are written as protobuf text and handed to the solver's own binding. That builds them several times
faster than `cp_model` does, and saves importing pandas. A literal is a variable's index, or `~index`.
"""

import math
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ortools.sat.python import cp_model_helper as cp

from mapper.support.deadline import OutOfTime

TRUE, FALSE = 0, ~0

_SETTINGS = (
    "num_workers:1 linearization_level:0 cp_model_probing_level:0 symmetry_level:0 cp_model_presolve:false "
    "use_sat_inprocessing:false catch_sigint_signal:false"
)


@dataclass
class Clock:
    """Wall time only ever stops a search. What a search decides depends on `work`, which is repeatable."""

    deadline: float = math.inf  # by time.monotonic
    cancelled: threading.Event = field(default_factory=threading.Event)
    work: float = 0.0  # counted from steps taken; a unit is roughly a second

    @property
    def expired(self) -> bool:
        return self.cancelled.is_set() or time.monotonic() > self.deadline

    def spend(self, work: float = 0.0) -> None:
        self.work += work
        if self.expired:
            raise OutOfTime


@dataclass(frozen=True)
class Answer:
    values: Sequence[int]  # empty if no solution was found
    refuted: bool  # whether it is proved that there is none

    def __bool__(self) -> bool:
        return bool(self.values)

    def __getitem__(self, literal: int) -> bool:
        return bool(self.values[literal]) if literal >= 0 else not self.values[~literal]


class Model:
    def __init__(self) -> None:
        self._variables = 1
        self._text: list[str] = []
        self._hinted: set[int] = set()

    def literal(self, hint: bool = False) -> int:
        if hint:
            self._hinted.add(self._variables)
        self._variables += 1
        return self._variables - 1

    def clause(self, *literals: int) -> None:
        if TRUE not in literals:
            self._text.append(f"constraints{{bool_or{{literals:{list(literals)}}}}}")

    def exactly_one(self, literals: Iterable[int]) -> None:
        self._text.append(f"constraints{{exactly_one{{literals:{list(literals)}}}}}")

    def at_most(self, count: int, literals: list[int]) -> None:
        """The literals must be variables, not negations."""
        if count <= 0:
            for literal in literals:
                self.clause(~literal)
        elif count == 1 < len(literals):
            self._text.append(f"constraints{{at_most_one{{literals:{literals}}}}}")
        elif count < len(literals):
            ones = [1] * len(literals)
            self._text.append(f"constraints{{linear{{vars:{literals} coeffs:{ones} domain:[0,{count}]}}}}")

    def solve(self, clock: Clock, work: float, seed: int = 0) -> Answer:
        clock.spend(6e-6 * (self._variables + len(self._text)))
        parameters = cp.SatParameters()
        parameters.parse_text_format(
            f"{_SETTINGS} random_seed:{seed % 2**31} max_deterministic_time:{work / 2} hint_conflict_limit:200"
        )
        solver = cp.SolveWrapper()
        solver.set_parameters(parameters)
        model = self._proto()
        done = threading.Event()
        threading.Thread(target=_stop_on_time, args=(solver, clock, done), daemon=True).start()
        try:
            response = solver.solve(model)
        finally:
            done.set()
        assert response.status != cp.CpSolverStatus.MODEL_INVALID, response.solution_info
        clock.spend(2 * response.deterministic_time)
        return Answer(list(response.solution), response.status == cp.CpSolverStatus.INFEASIBLE)

    def _proto(self) -> cp.CpModelProto:
        variables = "variables{domain:[1,1]}" + "variables{domain:[0,1]}" * (self._variables - 1)
        hinted = sorted(self._hinted)
        hint = f"solution_hint{{vars:{hinted} values:{[1] * len(hinted)}}}" if hinted else ""
        model = cp.CpModelProto()
        model.parse_text_format(variables + "".join(self._text) + hint)
        return model


def _stop_on_time(solver: cp.SolveWrapper, clock: Clock, done: threading.Event) -> None:
    """CP-SAT can overrun a time limit of its own on a large model, so it is stopped from outside."""
    while not done.wait(0.02):
        if clock.expired:
            solver.stop_search()
