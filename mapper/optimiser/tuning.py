"""The constants by which the optimiser trades time for quality, each with its reason."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    optimised_ops: int = 3000  # a larger function gets the plain transform only, since the optimiser would take minutes
    kernel_trips: tuple[float, float] = (64, 12)  # guessed for a loop that stands alone, and for one in a nest
    program_trips: tuple[float, float] = (256, 32)  # likewise with --split, which is for whole programs
    factors: tuple[int, ...] = (2, 3, 4, 5, 6, 8, 12, 16, 24, 32)  # tried beside those that divide a known length
    whole_trips: int = 256  # a longer loop is never unrolled away; it would not fit on any array
    beam: int = 3  # tilings of each II that are grown further; more found nothing better
    tilings: int = 500  # estimated for one nest and each of those, in about a tenth of a second
    strides: int = 3  # the next factors of a loop that are tried at once, to get past those that leave a remainder
    overshoot: float = 1.25  # of the array's slots, up to which a tiling is kept in case its estimate is too high
    ops_per_second: float = 30.0  # of the time limit: the largest graph that can be made and mapped a few times
    least_ops: int = 130  # that a graph may have under any time limit; it maps in a tenth of a second
    graphs_per_share: float = 2.6  # of that largest size, which the best tilings may have in all
    best_tilings: int = 5  # that are made; the estimates are a tenth off, so the first is often not the best
    doubted: float = 1.04  # a tiling is made if it promises no more cycles than this times the best so far
    quick_ops: int = 400  # a larger graph takes seconds to make and map, so it must promise a gain
    fallback: float = 0.55  # the size of each graph to fall back on, against the one before
    least_fallback: int = 140  # ops; smaller graphs map at their bound
    chain_room: int = 3  # cycles of II that a chain of sums leaves for its phi, its select and a hop
    chain: float = 0.5  # times the root of a run's cycles: where a longer chain adds as many as its saved ops take
    clone_fill: float = 0.8  # of the slots, up to which ops without inputs are repeated near their readers
    frame_ops: int = 6  # that start and end any graph
    frame_depth: int = 4  # cycles that they add to its longest path
    loop_ops: int = 7  # that each further loop adds to steer it
    holding_ops: int = 5  # that keep a word from an outer loop's load for the passes of an inner loop
    unplaced_ops: int = 4  # that find the word and the shift of a byte whose place in its word is unknown
    merge_cycles: int = 4  # from loading a word to storing it again, with some bytes changed
    loops_together: int = 3  # in a row in one configuration; more never beat a cut
    chunk: float = 0.2  # of a configuration: the grain at which a long run of ops may be cut
    cutting_room: float = 0.9  # of the control memory, that a configuration may take untiled; cuts add ops
    finer_cuts: int = 12  # rounds in which what does not fit is cut further; each halves it
    steering_cycles: int = 20  # for a launch that only starts or ends a loop
    worth_splitting: float = 1.5  # the gain from which a note suggests --split
    worth_recutting: float = 1.2  # the gain over the first layout's graphs from which another cut is tried
    worthwhile: float = 0.98  # a large graph must promise this share of the best one's cycles, or less


TUNING = Tuning()
