"""The constants by which the optimiser's search trades time for quality. `make cycles` shows what a change does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # How many tilings are estimated.
    beam: int = 3  # the best so many tilings of each II are grown further; more found nothing better
    tilings: int = 500  # so many are estimated for each place in the beam, in about a tenth of a second
    next_factors: int = 3  # a loop tries so many larger factors at once, to get past those that leave a remainder
    overshoot: float = 1.25  # a tiling is kept up to this share of the array's slots, in case its estimate is too high

    # How large the graphs may be.
    ops_per_second: float = 110.0  # a graph may have so many ops for each second of the time limit
    least_ops: int = 130  # and so many under any time limit, which map in a tenth of a second
    limit_share: float = 0.9  # its estimate is at most this share of the limit on any graph
    budget_per_second: float = 78.0  # the most promising graphs may have so many ops in all for each second
    least_budget: int = 340  # and so many under any time limit
    least_graphs: float = 1.6  # and always so many times the ops of the largest
    misfit_share: float = 0.5  # one that turns out too large counts for this share, so that a smaller one can follow

    # Which graphs are made.
    best_tilings: int = 5  # at most so many, and one for each further variant; the estimates are a tenth off
    corrections: int = 2  # a graph that is only to show what fits is made at most so often, with other pauses
    small_graph: int = 400  # a graph of fewer ops takes less than a second to make and map
    small_graph_margin: float = 1.04  # such a one is made if it promises at most this times the best one's cycles
    program_tilings: int = 8  # with --split, which is meant for long runs, so many tilings may be made
    program_margin: float = 1.1  # and a small one may promise this times the best one's cycles
    large_graph_margin: float = 0.98  # a larger one must promise a gain
    doubt: float = 0.88  # a variant's cycles count for this share until a graph has calibrated its estimates
    roomy_share: float = 0.9  # a graph that needs more than this share of the control memory may find no mapping
    roomy_gain: float = (
        0.85  # one that needs less is then made, if it takes this share of the cycles of those there are
    )
    fallback: float = 0.55  # each graph to fall back on has this share of the ops of the next

    # How long a chain of sums may be.
    chain: float = 0.5  # at this times the root of a run's cycles, a longer chain adds as many cycles as it saves
    short_chain: int = 4  # on a recurrence, this keeps most multiply-adds and adds only two cycles to a tree


TUNING = Tuning()
