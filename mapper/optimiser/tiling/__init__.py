"""The choice of a *tiling*: for each loop of a nest, the factor by which it is unrolled, or unrolled and jammed.

`space.py` says which factors are legal; read it first. `profile.py` and `estimate.py` tell the size of a tiling's graph
without making it, and `ranking.py` searches for the tilings that promise the fewest cycles. `primitives.py` turns a
tiling into a schedule.
"""
