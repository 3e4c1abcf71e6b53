"""The constants by which the cost model and the search trade time for quality.

None of them decides whether a program is right or a proof holds. *Work* is counted in steps and not in seconds, so
that runs repeat; a unit of it takes about a second.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # ---- The cost model.

    # A count of cycles follows so many launches one by one. Past that it estimates.
    followed_launches: int = 2_000
    # A graph can be expected to use this share of a small array's slots.
    fill: float = 0.99
    # It uses less of a large array's, because the links run short first.
    large_fill: float = 0.86
    # The recurrences of many lanes need so many times their least II on a small array.
    rivalry: float = 1.05
    # They need more on a large one, where most tiles are further from the memory.
    large_rivalry: float = 1.25
    # Values that live from one iteration to the next may hold this share of the registers. Routes need the rest.
    register_share: float = 0.5
    # A mapped iteration is about so many times as long as its longest path.
    stretch: float = 1.2
    # Each cycle of II makes it this much longer again, because ops that want the same slot spread out.
    spread: float = 0.4
    # A program has about so many instruction groups per op: the op's own, and some for moves.
    groups_per_op: float = 1.4

    # ---- The bank model.

    # An access is worth a reservation if it runs at least this often, relative to the most frequent one.
    steady_share: float = 0.3
    # Uneven streams add so many turns, times the root of the sum of the squares of their excesses.
    unevenness: float = 0.75
    # If no access has a reservation, this share of the memory tiles waits for a bank at one time.
    waiting_share: float = 0.6
    # An access without a reservation stalls for so many cycles on average, even at a latency of 1.
    least_stall: float = 0.5
    # The summary names memory as the limit if the banks are busy for this share of the time.
    busy_banks: float = 0.6

    # ---- The search.

    # A graph that stalls on slow memory counts for so many times its cycles, so that one which does not wins a tie.
    stalling: float = 1.05
    # Another graph is tried only if it promises this share of the best one's cycles, or less.
    worthwhile: float = 0.98
    # A first attempt at the minimum II fails with this chance, which fades quickly at larger IIs.
    doubt: float = 0.4
    # A failure leaves this share of the chance at its II, and at every smaller one.
    discouragement: float = 0.5
    # It leaves this share of the chance at the IIs just above it.
    near_discouragement: float = 0.75
    # IIs within this factor count as near each other, and so only one of them is tried at first.
    near: float = 1.12
    # Under a limit of 60 s, a unit of work must be expected to save this share of the cycles.
    least_return: float = 4e-4
    # The work may be so many times the time limit in all. Two cores then finish in time.
    work_share: float = 1.7
    # Once II is settled, this share of the time limit goes into shortening the iteration.
    shortening_share: float = 0.1
    # A shorter iteration is worth an attempt only if it saves this share of the cycles.
    least_shortening: float = 0.004
    # Attempts on a large array take by turns a window that may be this full. With 0 they take the whole array.
    window_fills: tuple[float, ...] = (0.6, 0.35, 0.0)
    # A configuration gets this share of the time even if it takes hardly any cycles.
    least_share: float = 0.02
    # With --split, a configuration is cut further if it has no mapping after this share of the time limit in work.
    patience_share: float = 0.2
    # It always gets this much work, in which a small graph has had many attempts.
    least_patience: float = 3.0
    # There are at most so many workers by default, since the trials that further ones would make are seldom needed.
    workers: int = 4
    # Reading, plain lowering and the bounds get so many seconds together under any limit, because they load libraries.
    start_up: float = 2.0
    # The lower bounds may run over the time limit by this share of it.
    overtime: float = 0.05
    # So many seconds per op are kept back from the search, to check the program and write it. That takes about 0.0005.
    finishing: float = 0.0008

    # ---- Simulated annealing. A cost of 1 is that of one empty link.

    # At this first temperature, an op crosses the array freely.
    hot: float = 3.0
    # At this last one, hardly any move that lengthens an edge is accepted.
    cold: float = 0.15
    # At this temperature the last conflicts are worked off. It lets an op move at a small loss.
    settling: float = 0.25
    # With so many temperatures, the range of the moves can follow the cooling.
    temperatures: int = 40
    # Each op gets so many moves per temperature at the least effort. A small graph then maps in 20 ms.
    rounds: int = 12
    # A move may shift an op by so many cycles. Longer shifts are nearly always refused.
    reach: int = 4
    # An op with more edges than this is moved that much less often, since each move of it is slow.
    hub: int = 12
    # Each cycle that a value is late costs this much. More would freeze the ops.
    lateness: float = 2.0
    # A lasting conflict gets this much dearer at each temperature, so that few are left at the end.
    lateness_step: float = 3.0
    # An edge on no cycle can be given time later, so at first its lateness counts only this much.
    first_urgency: float = 0.1
    # A cycle in a register costs this much, which is far less than a link.
    wait: float = 0.1
    # An edge with no cycle to spare costs this much, since it has no way round a slot that is taken.
    haste: float = 0.4
    # A link whose slots are all taken costs this much more. The cost grows with the cube of the load.
    crowding: float = 6.0
    # Two ops in one slot, or two accesses in one bank, cost this much. With less, they get trapped in full arrays.
    overlap: float = 8.0
    # The last slot of a tile costs this much, so that the free slots stay scattered.
    filling: float = 2.0
    # An access that is the last thing on its tile costs this much, since it closes the links for a cycle more.
    wrap: float = 2.0
    # A tile costs this much if the ops that have few other hosts would fill it.
    trespass: float = 3.0

    # ---- PathFinder.

    # A port of a bank costs this much, since a tile has as many ports as links but seldom wants them all.
    port_cost: float = 0.25
    # A cycle in a register costs this much. Registers are plentiful until congestion says otherwise.
    register_cost: float = 0.03
    # A move between registers costs this much, besides its slot of the unit.
    copy_cost: float = 1.0
    # A route may take so many hops more than the direct way. Wider corridors cost time and found nothing more.
    detour: int = 2
    # Present congestion counts only this much at first, so that the first routes show where the demand is.
    first_pressure: float = 0.5
    # It never counts more than this, or routes would stop pushing each other aside.
    most_pressure: float = 3.0
    # A resource gets this much dearer in each round in which it is overused. The placer's tiles and slots do too.
    history_step: float = 0.3
    # At this temperature the router lets an op move at a small loss.
    routing_temperature: float = 0.3
    # So many moves of an op are tried for each troubled edge in a round.
    routing_moves: int = 2
    # Routing is given up after so many times the placer's work, unless it is gaining.
    routing_share: float = 1.5
    # A failed routing is handed to CP-SAT for repair if at most so many edges are troubled.
    repair_size: int = 6

    # ---- The measured work of single steps.

    # Any attempt takes this much to build its tables.
    least_work: float = 0.01
    # Each op adds this much to that.
    setup_work: float = 3e-5
    # The heuristic's least effort takes this much, times the ops to the power of 1.5.
    attempt_work: float = 3e-5
    # Giving a value its register takes this much.
    allocation_work: float = 3e-5
    # A step of the placer takes this much.
    placing_step_work: float = 4e-8
    # A step of the router takes this much.
    routing_step_work: float = 2e-8


TUNING = Tuning()
