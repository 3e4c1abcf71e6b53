"""The constants by which the CP-SAT engine trades time for quality. `support/tuning.py` says what *work* is."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SolverTuning:
    # `auto` gives a graph of up to so many ops to CP-SAT first, which then takes about as long as the heuristic.
    quick_ops: int = 60
    # That holds only if the ops take at most this share of the array's slots.
    quick_fill: float = 0.7
    # Such an attempt begins no further step after this much work.
    quick_work: float = 0.12
    # One solve of it gets this much.
    quick_step_work: float = 0.01
    # Up to so many ops, one model of all tiles and times is the best way to place a graph.
    whole_ops: int = 30
    # Up to so many it is worth a try once large-neighbourhood search has failed.
    most_whole_ops: int = 120
    # Up to so many ops, the complete model can be expected to decide an II, and to prove the best of an objective.
    few_ops: int = 8
    # CP-SAT's first mapping is within a few cycles of the shortest, so it makes only so many attempts at a shorter one.
    shortenings: int = 2
    # Once there is a mapping, the engine makes so many attempts at each better II of a graph of more than `whole_ops`.
    improvements: int = 2
    # A repair frees so many ops, and as many more after each failure.
    repair_size: int = 6
    # A route may take so many hops more than the direct way.
    detour: int = 2
    # A proof gets this much work beside the heuristic's least effort, so that both get like shares.
    proof_work: float = 0.02
    # It never gets less than this, which decides a graph of a few ops at once.
    least_proof_work: float = 0.3
    # The complete model may have so many variables per unit of work. It decides little that is larger.
    model_size: int = 8_000
    # The storage bound is tried if the links and registers hold at most so many values at once.
    scarce_storage: int = 64
    # The unrolled model may have so many variables.
    unrolled_size: int = 40_000
    # It gets this much work at first, and twice as much each time that it is asked again.
    unrolled_work: float = 2.0
    # A user's own objective gets this much work at one II, at first.
    customised_work: float = 10.0
    # One solve of the decomposition gets this much work per 50 ops. Most take a tenth of it.
    step_work: float = 0.5


SOLVER = SolverTuning()
