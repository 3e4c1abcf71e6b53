"""The optimiser: a search over schedules, which gives the mapper a few graphs to choose among.

`variants.py` lists the orders that the loops can have. For each, `tiling/` estimates the cycles of many unrolling
factors without making their graphs. `optimise.py` makes the graphs of the most promising, and corrects the estimates by
them. With `--split`, `planning.py` first decides where to cut the nest into configurations.

Read `lower.py` first, and then `configurations.py`.
"""
