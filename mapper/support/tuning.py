"""Every constant that trades time for quality. None decides whether a program is right or a proof holds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The cost model.
    followed_launches: int = 2_000  # that a count of cycles follows one by one; past that it estimates
    fill: float = 0.99  # the share of a small array's slots that a graph can be expected to use
    large_fill: float = 0.86  # and of a large one's, where links run short first
    register_share: float = 0.5  # that values may hold from pass to pass; routes need the rest
    stretch: float = 1.2  # a pass as mapped, over its longest path
    spread: float = 0.4  # and what each cycle of II adds to that
    steady_share: float = 0.3  # of the runs of the most frequent access, from which another gets room in every pass
    unevenness: float = 0.75  # the turns that uneven streams add, over the root of the squares of their excesses
    asking: float = 0.6  # of the memory tiles, that wait for a bank at one time if no access is booked
    least_stall: float = 0.5  # cycles that an access without room costs on average, even at a latency of 1
    busy_banks: float = 0.6  # of the time, from which the summary names memory as the limit
    groups_per_op: float = 1.4  # in a program with room: its own, and some for moves

    # The search.
    all_unions: int = 10  # sets of hosts, up to which the bound tries every union of them
    last_resort: float = 10.0  # times its cycles: what a graph counts for that stalls where it need not
    stalling: float = 1.05  # and one that stalls on slow memory, so that full room wins where it is about as fast
    crews: tuple[str, ...] = ("by bank", "by bank", "any", "by bank", "any", "none")  # by turns, on slow memory
    rehearsed_passes: int = 16  # of a mapping on slow memory; its rhythm has mostly settled by then
    calmer_iis: int = 2  # from that of such a mapping up, at which another is sought that stalls less
    layouts: int = 3  # of the arrays, in which it is rehearsed
    rehearsal_work: float = 2e-4  # per op
    doubt: float = 0.4  # the chance that a first attempt at the bound fails; it fades quickly above the bound
    discouragement: float = 0.5  # what a failure leaves of the chance at its II, and at every smaller one
    near_discouragement: float = 0.75  # and of the chance at the IIs just above it
    near: float = 1.12  # how far above
    large_first: float = 1e-6  # the worth of a large graph's trial while nothing is mapped: it may take all the time
    attempt_work: float = 3e-5  # of the heuristic's least effort, per op to the power of 1.5
    lone_work: float = 0.5  # until so much is spent, a first trial runs alone: on small graphs it mostly succeeds
    least_work: float = 0.01  # of any attempt, for building its tables
    most_effort: int = 9  # further doubling would leave time for too few seeds
    least_return: float = 4e-4  # the share of the cycles that a second must be expected to save, under a limit of 60 s
    work_share: float = 1.7  # of the time limit that may be spent in all; two cores then finish in time
    worthwhile: float = 0.98  # another graph must promise this share of the best one's cycles, or less
    shortenings: int = 6  # attempts at a shorter pass once II is settled; each halves what there is to gain
    shortening_share: float = 0.1  # of the time limit, for those
    least_shortening: float = 0.004  # of the cycles, below which a shorter pass is not worth an attempt
    rooms: tuple[float, ...] = (0.6, 0.35, 0.0)  # by turns, how full a window of a large array may be; 0 takes it all
    least_side: int = 4  # of a window; every smaller array is searched quickly anyway
    least_share: float = 0.02  # of the time, for a configuration that takes hardly any cycles
    workers: int = 4  # by default; the trials that further ones would make are seldom needed
    start_up: float = 3.0  # seconds that reading and plain lowering get under any limit, for they load libraries
    finishing: float = 0.003  # seconds per op that are kept back from the search, to emit and check the program

    # The heuristic's placer. A cost of 1 is that of one empty link.
    hot: float = 3.0  # the first temperature, at which an op crosses the array freely
    cold: float = 0.15  # the last, at which hardly any longer edge is accepted
    temperatures: int = 40  # enough that the range of moves can follow the cooling
    rounds: int = 12  # moves per op and temperature at the least effort; a small graph then maps in 20 ms
    least_span: int = 7  # tiles among which an op moves when it is cold: its own, its neighbours and a few more
    reach: int = 4  # cycles that one move may go; further ones are nearly always refused
    hub: int = 12  # edges, above which an op is moved that much less often, since each move of it is dear
    travel: int = 1  # cycles that each edge gets to begin with, since most end up a hop or two long
    conflict: float = 2.0  # per cycle that a value is late; more would freeze the ops
    conflict_step: float = 3.0  # added to a lasting conflict at each temperature, so that few are left at the end
    first_urgency: float = 0.1  # edges on no cycle can be given time later, so lateness counts little while it is hot
    wait: float = 0.1  # per cycle in a register, which is far cheaper than a link
    haste: float = 0.4  # for an edge with no cycle to spare, which has no way round a taken slot
    crowding: float = 6.0  # more for a link whose slots are all taken; it grows with the cube of the load
    overlap: float = 8.0  # per op too many in a slot; with less, overlaps get trapped where every tile is full
    filling: float = 2.0  # for the last slot of a tile, so that free slots stay scattered
    wrap: float = 2.0  # for an access in its tile's last group, which closes the tile's links for a cycle more
    collision: float = 8.0  # for two accesses side by side, times the chance that they share a bank
    company: float = 1.0  # of that, what two accesses gain side by side if they are known to need different banks
    few_banks: int = 64  # with more, that chance is not worth counting
    toll_step: float = 0.3  # how fast a tile with too many ops gets dearer
    trespass: float = 3.0  # for a tile that ops with few hosts would fill
    settling: float = 0.25  # the temperature at which the last conflicts are worked off
    settling_step: float = 0.3  # added to each in every round then
    moves_at_once: int = 100_000  # between two looks at the clock: some 20 ms

    # The heuristic's router.
    port_cost: float = 0.25  # a tile has as many ports as links, but they are seldom all wanted
    register_cost: float = 0.03  # per cycle; registers are plentiful until the negotiation says otherwise
    copy_cost: float = 1.0  # for a move between registers, beside its slot of the unit
    detour: int = 2  # hops beyond the direct way; wider corridors cost time and found nothing more
    first_pressure: float = 0.5  # low, so that the first routes show where the demand is
    most_pressure: float = 3.0  # higher would stop routes from pushing each other aside
    history_step: float = 0.3  # added to a resource in each round in which it is overused
    routing_temperature: float = 0.3  # lets an op move at a small loss
    routing_moves: int = 2  # tried per troubled edge and round
    routing_share: float = 1.5  # of the placer's work, after which routing is given up unless it is gaining
    evictions: int = 6  # tries at routes whose registers can be given out; the first nearly always does
    near_edges: int = 6  # in trouble after routing, up to which CP-SAT is asked to repair them

    # CP-SAT.
    proof_work: float = 0.02  # for a proof beside the heuristic's least effort, so that both get like shares
    least_proof_work: float = 0.3  # enough to decide a graph of a few ops at once
    model_size: int = 8_000  # variables of the complete model per unit of work; it decides little that is larger
    customised_work: float = 10.0  # for a user's own objective at one II, at first
    improving_work: float = 0.1  # for each step towards it; many short steps gain more than a few long ones
    few_ops: int = 8  # up to which the complete model finds and proves the best for a user's objective
    step_work: float = 0.5  # for one solve of the decomposition, per 50 ops; most take a tenth of it
    nearness: int = 2  # hops that a value may go in a first placement, which then nearly always routes
    repair_ops: int = 6  # freed around an edge without a route, and as many more after each failure
    repair_failures: int = 4  # in a row, after which a fresh placement is the better bet
    refuted_ops: int = 60  # around a cycle; ops further out have wide windows, and add nothing to a proof
    refuted_size: int = 1_000_000  # those ops times the square of the tiles, which keeps that model small
    rival_passes: int = 32  # that may lie between two accesses of one bank, in a program from the complete model
    core_work: float = 0.4  # on making a conflict smaller, which only improves a message
    allocation_work: float = 0.2  # for the registers of one tile; an allocation that exists is found at once

    # Work is counted in steps, so that runs repeat. These make a unit of it about a second.
    solver_work: float = 2.0  # per unit of CP-SAT's deterministic time
    modelling_work: float = 8e-6  # per variable and constraint
    setup_work: float = 3e-5  # per op
    placing_step_work: float = 4e-8
    routing_step_work: float = 2e-8


TUNING = Tuning()
