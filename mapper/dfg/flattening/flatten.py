"""A loop nest becomes one loop, whose counters run freely and wrap through selects.

A *scope* is the function or the body of a loop. One source iteration of a scope runs its inner loops in turn, one
*phase* each. A phase takes as many iterations of the flattened loop as its own loop does, and one if that is skipped.
The ops before the first loop belong to the first of all those iterations, and the ops after a loop belong to the last
iteration of its phase. These iterations are the scope's *moments*, numbered from 0. For example:

    for (i = 0; i < 2; i++) {
        s = b[i];                   // moment 0
        for (j = 0; j < 3; j++)     // phase 1
            s += a[3 * i + j];
        c[i] = s;                   // moment 1
    }

    iteration     0  1  2  3  4  5
    i             0  0  0  1  1  1      it keeps its value while the inner loop goes on
    j             0  1  2  0  1  2      a select puts it back to 0 when the inner loop ends
    moment 0      x  .  .  x  .  .      s starts from b[i]
    moment 1      .  .  x  .  .  x      c[i] is stored

Lanes share a phase. Each has a flag that is set until it ends, and the phase ends in the iteration after the last lane.

Pure ops, such as `3 * i`, are computed in every iteration, from phis that keep their values for the whole source
iteration. Such a value is *steady*. Only a value that is there at one moment alone has to be held for later readers.
"""

from collections.abc import Sequence
from dataclasses import replace

from mapper.dfg.flattening.facts import NestFacts
from mapper.dfg.flattening.gates import Gates
from mapper.dfg.flattening.loop_phis import LoopPhi
from mapper.dfg.flattening.scope import Enclosure, Scope
from mapper.ir.graph import Graph
from mapper.ir.nest import Guarded, Loop, Nest, is_next_lane
from mapper.ir.opcodes import OPCODES, is_pure
from mapper.ir.ops import FALSE, TRUE, Op, Operand, Ref
from mapper.ir.types import VOID


def flatten(nest: Nest, reloads: bool = True) -> Graph:
    """Give the dataflow graph of a nest.

    What a state needs is known only after its back edge is built, so the graph is built until nothing new is learnt.
    With `reloads`, a word that a loop leaves alone is loaded in each iteration, which takes fewer ops than holding it.
    """
    facts = NestFacts(nest, reloads)
    while True:
        learnt_before = facts.learnt.count()
        gates = Gates()
        _build_function(Scope(gates, facts, nest.body))
        if facts.learnt.count() == learnt_before:
            return Graph(nest.signature, tuple(gates.ops())).without_dead_ops()


def _build_function(scope: Scope) -> None:
    """Emit the outermost scope, and a return in its last iteration."""
    gates, last = scope.gates, scope.items[-1]
    assert isinstance(last, Guarded)
    _build_scope(scope)
    gates.emit.line = last.op.line
    returned = [scope.lookup(operand, scope.end) for operand in last.op.operands]
    finished = gates.only_if(gates.live, [gates.negation(scope.busy)])
    if returned:
        result = gates.op("grant_predicate", returned[0], finished, type=returned[0].type)
        gates.op("return_value", result, type=VOID)
    else:
        gates.op("return_void", finished, type=VOID)
    goes_on = [scope.busy]
    if len(scope.phases) == 1 and gates.needs(*scope.last_loop_goes_on):
        goes_on = scope.last_loop_goes_on  # granting on each condition is then quicker than computing `busy`
    gates.close(gates.live, gates.only_if(gates.live, goes_on))


def _build_scope(scope: Scope) -> None:
    """Emit a scope's items, and the flags that tell its first moment and its phases."""
    if not scope.phases:
        scope.moments[0] = ()
        _build_items(scope, [])
        return
    first = scope.open_flag("first", starts_set=True)
    scope.moments[0] = (first,)
    phase_flags = []
    if len(scope.phases) > 1:  # a single phase is always on
        phase_flags = [scope.open_flag(index, starts_set=index == 0) for index in range(len(scope.phases))]
    loops_go_on = _build_items(scope, phase_flags)
    _close_flags(scope, first, phase_flags, loops_go_on)


def _build_items(scope: Scope, phase_flags: Sequence[Ref]) -> list[Operand]:
    """Emit a scope's ops and loops. Give for each phase the condition that it goes on, given that it is on."""
    loops_go_on: list[Operand] = []
    for index, item in enumerate(scope.items):
        moment = len(loops_go_on)
        if isinstance(item, Guarded):
            _build_op(scope, item, moment, index)
            continue
        if index and is_next_lane(item, scope.items[index - 1]):  # it has been built with the first lane
            continue
        _begin_stage(scope)
        phase = (phase_flags[moment],) if phase_flags else ()
        if item.lane:
            goes_on = _build_lanes(scope, scope.phases[moment], moment + 1, phase)
        else:
            goes_on = _build_loop(scope, item, moment + 1, phase)
        loops_go_on.append(goes_on)
        scope.moments[moment + 1] = (*phase, scope.gates.negation(goes_on))
        _begin_stage(scope)
    return loops_go_on


def _begin_stage(scope: Scope) -> None:
    """Start a new stage if the scope is the function, since only that never comes back to its earlier items."""
    if scope.outer is None:
        scope.gates.emit.stage += 1


def _close_flags(scope: Scope, first: Ref, phase_flags: Sequence[Ref], loops_go_on: Sequence[Operand]) -> None:
    """Emit the flags' next values: a phase is on until its loop ends, and then the next phase is."""
    gates, active = scope.gates, frozenset(scope.active)
    phase_ends = [gates.all_of(scope.moments[index + 1], active) for index in range(len(scope.phases))]
    scope.busy = gates.negation(phase_ends[-1])
    restarts = scope.outer is not None
    next_is_first = gates.choose(scope.running, phase_ends[-1], TRUE, scope.lasting) if restarts else FALSE
    scope.close_flag("first", first, next_is_first)
    for index, flag in enumerate(phase_flags):
        begins = phase_ends[index - 1] if index > 0 or restarts else FALSE  # the first phase follows the last
        is_short = loops_go_on[index] == FALSE  # it is then on only right after the phase before
        while_running = begins if is_short else gates.choose(flag, loops_go_on[index], begins, active)
        while_idle = TRUE if index == 0 else FALSE
        scope.close_flag(index, flag, gates.choose(scope.running, while_running, while_idle, scope.lasting))


def _build_lanes(scope: Scope, lanes: Sequence[Loop], number: int, phase: tuple[Operand, ...]) -> Operand:
    """Emit the lanes of the phase with this number. Give the condition that it goes on, given that it is on."""
    gates, given = scope.gates, frozenset((*scope.active, *phase))
    runs_once = scope.outer is None and number == 1
    flags = [_lane_flag(scope, lane, number, phase, runs_once) for lane in lanes]
    any_is_on = gates.any_of(flags, given)
    keeps_its_flags = TRUE if runs_once else gates.all_of([scope.running, *phase, any_is_on], scope.lasting)
    for lane, flag in zip(lanes, flags, strict=True):
        _build_loop(scope, lane, number, (flag,) if runs_once else (*phase, flag))
        goes_on = gates.all_of([flag, *scope.last_loop_goes_on], frozenset() if runs_once else given)
        scope.close_flag((number, lane.lane), flag, gates.choose(keeps_its_flags, goes_on, TRUE, scope.lasting))
    scope.last_loop_goes_on = [any_is_on]
    return any_is_on


def _lane_flag(scope: Scope, lane: Loop, number: int, phase: tuple[Operand, ...], runs_once: bool) -> Ref:
    """Emit a lane's flag. If it is set only once, it can start from the lane's guard and stand for all its gates."""
    if not runs_once:
        return scope.open_flag((number, lane.lane), starts_set=True)
    gates, guard = scope.gates, [scope.lookup(condition, 0) for condition in lane.guard]
    flag = gates.state(gates.once(gates.all_of(guard, frozenset(scope.moments[0]))), frozenset())
    gates.note_holding_with(flag, [gates.live, *phase, *(scope.lookup(condition, 1) for condition in lane.guard)])
    return flag


def _build_loop(scope: Scope, loop: Loop, number: int, phase: tuple[Operand, ...]) -> Operand:
    """Emit the scope's loop of this number, from 1. Give the condition that it goes on, given that its phase is on."""
    gates, position = scope.gates, 2 * number - 1  # `scope.py` explains positions
    gates.emit.line = loop.line
    guard = [scope.lookup(condition, position) for condition in loop.guard]
    runs_once = scope.outer is None and number == 1  # and from the very first iteration
    invariant_guard = [c for c, source in zip(guard, loop.guard, strict=True) if scope.facts.is_invariant(source)]
    active = (*scope.active, *phase, *guard)
    lasting = active if runs_once else (*scope.lasting, *invariant_guard)
    body = Scope(gates, scope.facts, loop.body, Enclosure(scope, position), active, lasting)
    scope.inner_scope_of.update(dict.fromkeys(loop.defined, body))
    scope.moment_of.update(dict.fromkeys(loop.defined, number))
    if loop.lane:
        scope.in_lanes.update(loop.defined)

    entry = body.open_flag("entry", starts_set=True)
    starts = [scope.lookup(phi.operands[0], 0 if number == 1 else position) for phi in loop.phis]
    phis = [LoopPhi(body, phi, start, entry, runs_once) for phi, start in zip(loop.phis, starts, strict=True)]
    _build_scope(body)

    gates.emit.line = loop.line
    unfinished = _unfinished(body, loop)
    # A loop that is never entered again may run on after its end.
    goes_on = gates.all_of([body.running, *(unfinished if scope.outer else ())], body.lasting)
    body.close_flag("entry", entry, gates.negation(goes_on))
    for phi in phis:
        phi.close(goes_on)
    scope.last_loop_goes_on = [*guard, *unfinished]
    return gates.all_of(scope.last_loop_goes_on, frozenset((*scope.active, *phase)))


def _unfinished(body: Scope, loop: Loop) -> list[Operand]:
    """Give the conditions under which a running loop has more to do: its body is busy, or is to run again."""
    again = [body.lookup(condition, body.end) for condition in loop.again]
    if not body.phases:
        return again
    gates, active = body.gates, frozenset(body.active)
    return [gates.choose(body.busy, TRUE, gates.all_of(again, active), active)]


def _build_op(scope: Scope, item: Guarded, moment: int, index: int) -> None:
    """Emit the op that is the scope's item of this index."""
    gates, op = scope.gates, item.op
    if op.opcode == "return":
        return
    is_steady = _is_steady(scope, item, moment, index)
    operands = [scope.lookup(operand, 2 * moment) for operand in op.operands]
    guard = item.guard
    if is_steady and is_pure(op):  # it is computed at other moments too, where a momentary condition says nothing
        guard = tuple(condition for condition in guard if not scope.is_momentary(condition))
    conditions = list(scope.active)
    if not is_steady:
        conditions += scope.moments[moment]
    # Invariant conditions come first, so that accesses with different guards can share the token for those.
    in_order = sorted(guard, key=lambda condition: not scope.facts.is_invariant(condition))
    conditions += [scope.lookup(condition, 2 * moment) for condition in in_order]

    gates.emit.follow(op.line, op.also)
    if op.opcode == "sel":
        value = gates.choose(operands[0], operands[1], operands[2], frozenset(conditions))
    elif is_pure(op):
        value = gates.copy_of(op, operands)
        if op.id in scope.facts.geps_of_shared_pointers:
            gates.geps_of_shared_pointers.add(value)
    else:
        # A fixed load may run after the return too. Without a gate, it is no part of the recurrence through the exit.
        if op.id not in scope.facts.fixed_loads:
            invariant = [scope.lookup(each, 2 * moment) for each in guard if scope.facts.is_invariant(each)]
            operands = _gated_operands(scope, op, operands, conditions, {*scope.lasting, *invariant})
        value = gates.copy_of(replace(op, origin=op.id, independence=()), operands)
    scope.values[op.id] = value
    if not is_steady:
        scope.moment_of[op.id] = moment


def _is_steady(scope: Scope, item: Guarded, moment: int, index: int) -> bool:
    """Say whether an op may run in every iteration of its scope, and gives the same value throughout."""
    op = item.op
    if any(map(scope.is_momentary, op.operands)):
        return False
    if is_pure(op) or op.id in scope.facts.fixed_loads:
        return True
    if any(map(scope.is_momentary, item.guard)):
        return False
    if not scope.phases:
        return True
    can_reload = moment == 0 and OPCODES[op.opcode].reads and scope.facts.reloads
    return can_reload and not scope.facts.arrays.can_touch(op, scope.arrays_written_from[index])


def _gated_operands(
    scope: Scope, access: Op, operands: list[Operand], conditions: list[Operand], lasting: set[Operand]
) -> list[Operand]:
    """Make one operand of an access false unless the conditions hold. The lasting conditions are combined first."""
    gates = scope.gates
    conditions = [*(c for c in conditions if c in lasting), gates.live, *(c for c in conditions if c not in lasting)]
    if access.opcode == "store" and gates.only_if(operands[0], conditions) == operands[0]:
        return [operands[0], gates.gated_already(operands[1], conditions)]  # the stored value is gate enough
    return [*operands[:-1], gates.address_if(operands[-1], conditions)]
