"""The ways in which CP-SAT can answer a question, and when each pays. Each imports its model when it is first used."""

from dataclasses import replace

from mapper.cpsat.size import can_unroll, complete_size, unrolled_size
from mapper.cpsat.tuning import SOLVER
from mapper.ir.answer import Answer, Mapped, Refuted, Unknown
from mapper.ir.mapping import Mapping
from mapper.machine.bank_model import slow_banks
from mapper.machine.problem import Problem
from mapper.machine.solution import Solution
from mapper.search.question import Question
from mapper.support import limits
from mapper.support.clock import Clock


def is_quick(question: Question) -> bool:
    """Say whether `placed_narrowly` is expected to answer as quickly as the heuristic, and as well.

    It has one try at each II of a small graph that leaves slots free, unless the memory is slow. It also has a few at
    shortening a mapping that CP-SAT has found.
    """
    problem = question.problem
    if len(problem.ops) > SOLVER.quick_ops or slow_banks(problem.resources.array):
        return False
    if question.is_shortening:
        return question.known is not None and question.known.engine == "cpsat" and question.turn < SOLVER.shortenings
    slots = len(problem.tiles) * problem.resources.period(question.ii)
    has_room = sum(problem.busy) <= SOLVER.quick_fill * slots
    return question.turn == 0 and (has_room or len(problem.ops) <= SOLVER.few_ops)


def placed_narrowly(question: Question, clock: Clock) -> Mapped | Unknown:
    """Try the decomposition in its narrow scopes only, and with little work."""
    from mapper.cpsat.decomposition import NARROW_SCOPES, Decomposition

    steps = Decomposition(question.narrowed(), question.ii, 0, question.seed, clock)
    steps.work, steps.limit = SOLVER.quick_step_work, clock.work + SOLVER.quick_work
    has_time_for_all = len(question.problem.ops) <= SOLVER.whole_ops
    return _with_registers(steps.solve(NARROW_SCOPES if has_time_for_all else NARROW_SCOPES[:1]), clock)


def placed_at_once(question: Question, clock: Clock) -> Mapped | Unknown:
    """Try the decomposition, which has one model of all tiles and times, up to its wide scope."""
    from mapper.cpsat.decomposition import NARROW_SCOPES, Decomposition

    steps = Decomposition(question.narrowed(), question.ii, question.effort, question.seed, clock)
    narrow = NARROW_SCOPES if len(question.problem.ops) <= SOLVER.whole_ops else ()
    return _with_registers(steps.solve([*narrow, steps.wide_scope]), clock)


def placed_by_search(question: Question, clock: Clock) -> Mapped | Unknown:
    """Try large-neighbourhood search. For a shorter iteration it goes on from the known mapping."""
    from mapper.cpsat.large import LargeGraph

    goal, known, mapping = question.problem.length, question.known, None
    settings = question.ii, question.effort, question.seed, clock
    if not goal:
        mapping = LargeGraph(question.narrowed(), *settings).find()
    elif known and question.turn < SOLVER.shortenings:
        mapping = LargeGraph(_to_shorten(question.problem, known.mapping), *settings).shorten(known.mapping, goal)
    method = "CP-SAT placed it by large-neighbourhood search, and routed it"
    return Mapped(mapping, "cpsat", method) if mapping else Unknown()


def is_soon_decided(question: Question) -> bool:
    """Say whether the problem is so small that `decided` is likely to answer at once."""
    is_small = complete_size(question.problem, question.ii) <= SOLVER.model_size * SOLVER.least_proof_work
    return is_small or _suits_unrolling(question.problem, question.ii)


def decided(question: Question, clock: Clock, pace: float) -> Answer:
    """Try to refute the II by a recurrence or by storage, which is quick. Then ask an exact model, if one is small."""
    problem, ii = question.problem, question.ii
    work = max(SOLVER.proof_work * 2**question.effort * pace**0.5, SOLVER.least_proof_work)
    if refuted := _refuted_quickly(question, clock, work):
        return refuted
    if _suits_unrolling(problem, ii):
        answer = _decided_unrolled(question, clock)
        if not isinstance(answer, Unknown) or not question.turn:
            return answer
    if complete_size(problem, ii) > min(SOLVER.model_size * work, limits.MODEL_SIZE):
        return Unknown()
    from mapper.cpsat.complete.solving import decide

    return decide(problem, ii, clock, work, question.seed)


def _refuted_quickly(question: Question, clock: Clock, work: float) -> Refuted | None:
    problem, ii = question.problem, question.ii
    if question.anchor is not None and question.turn % 4 == 0:
        from mapper.cpsat.recurrences import refute_cycle

        if refuted := refute_cycle(problem, question.anchor, ii, clock, work):
            return refuted
    if question.turn == 0 and problem.resources.flight_time(1) <= SOLVER.scarce_storage:
        from mapper.cpsat.storage import refute_storage

        return refute_storage(problem, ii, clock)
    return None


def _suits_unrolling(problem: Problem, ii: int) -> bool:
    if len(problem.ops) > SOLVER.few_ops or not can_unroll(problem):
        return False
    return unrolled_size(problem, ii) <= SOLVER.unrolled_size


def _decided_unrolled(question: Question, clock: Clock) -> Answer:
    """Ask the unrolled model. Where it is far smaller, one in which values wait little goes first."""
    from mapper.cpsat.unrolled import decide_unrolled, find_unrolled

    problem, ii, work = question.problem, question.ii, SOLVER.unrolled_work * 2**question.turn
    patience = 2 * ii + problem.resources.diameter
    if 2 * unrolled_size(problem, ii, patience) < unrolled_size(problem, ii):
        found = find_unrolled(problem, ii, patience, clock, work / 4, question.seed)
        if isinstance(found, Mapped):
            return found
    return decide_unrolled(problem, ii, clock, work, question.seed)


def _to_shorten(problem: Problem, mapping: Mapping) -> Problem:
    """Give the problem without its deadline. On slow memory the accesses keep their tiles, where they stall little."""
    allowed: dict[int, tuple[int, ...]] = {}
    if slow_banks(problem.resources.array):
        for op in problem.accesses:
            allowed[op] = (problem.resources.tiles.index(mapping.places[problem.graph.ops[op].id].tile),)
    return replace(problem, length=None, allowed_tiles=allowed)


def _with_registers(solution: Solution | None, clock: Clock) -> Mapped | Unknown:
    from mapper.regalloc.allocate import allocate

    outcome = allocate(solution, clock) if solution else None
    if isinstance(outcome, Mapping):
        return Mapped(outcome, "cpsat", "CP-SAT placed and routed it, in steps")
    return Unknown()
