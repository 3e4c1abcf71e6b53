"""Mapping with the CP-SAT solver, in several formulations over the modulo routing resource graph (MRRG).

The *complete model* in `complete/` chooses tiles, times, routes and registers together, so its "infeasible" is a proof.
It suits small graphs, and `unrolled.py` is its counterpart for tiny ones with few registers. `recurrences.py` and
`storage.py` get quick proofs from relaxations.

The *decomposition* places first (`placing.py`), then routes (`routing.py`), and then repairs what is left. It maps
larger graphs but proves nothing. For hundreds of ops, `large.py` replaces its placement by `binding.py` and the search
in `neighbourhoods.py`, whose steps are solved by `assignment.py` at the prices of `costs.py` and `tolls.py`.

Read `complete/variables.py` and `complete/rules.py` first for the rules of the machine, and then `decomposition.py`.
"""
