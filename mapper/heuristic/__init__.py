"""The heuristic engine: placement by simulated annealing, and routing by PathFinder's negotiated congestion.

`attempt.py` drives one run at one initiation interval (II), and is the file to read first. `tables.py` flattens the
problem and its modulo routing resource graph (MRRG) into the arrays of `state.py`. `placer.py` anneals the ops' tiles
and times, and `router.py` then routes the edges, with `paths.py` finding each single route.

The inner loops are compiled by numba, so they use only numbers, loops and flat arrays. `cache.py` keeps their code.
"""
