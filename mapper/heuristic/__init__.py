"""The heuristic engine: placement by simulated annealing, and routing by PathFinder's negotiated congestion.

`attempt.py` drives one run at one initiation interval (II), and is the file to read first. `tables.py` flattens the
problem and its modulo routing resource graph (MRRG) into the arrays of `state.py`. A run then has three steps:

1. On a large array, `floorplanning.py` has the ops clustered (`clusters.py`) and placed so (`floorplanner.py`).
2. `placer.py` anneals each op's tile and time. `nets.py` estimates the links for it, and `criticality.py` the timing.
3. `router.py` routes the edges, with `paths.py` finding each single route.

The inner loops are compiled by numba, so they use only numbers, loops and flat arrays. `cache.py` keeps their code.
"""
