"""The optimiser: a search over schedules, which gives a few graphs for the mapping search to choose among.

`variants.py` lists the orders that the loops can have. For each, `tiling/` estimates the cycles of many unrolling
factors without making their graphs. `optimise.py` makes the graphs of the most promising, and corrects the estimates by
them. With `--split`, `splitting.py` first chooses where to cut the nest into configurations: `planning.py` estimates
the cuts, `dividing.py` divides bodies that are too large, and `fitting.py` checks a cut against real graphs.

A *tiling* says by what factor each loop is unrolled or jammed; it has nothing to do with the array's tiles. A
*configuration* is one program that is loaded onto the array, and a *launch* is one run of it.

Read `lower.py` first, and then `configurations.py`.
"""
