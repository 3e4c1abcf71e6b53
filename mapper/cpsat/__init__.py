"""Mapping with the CP-SAT solver, in two formulations over the modulo routing resource graph (MRRG).

The *complete model* in `complete/` chooses tiles, times, routes and registers together, so its "infeasible" is a proof.
It suits small graphs. The *decomposition* places first (`placing.py`), then routes (`routing.py`), and then repairs
what is left; it maps larger graphs but proves nothing. `recurrences.py` gets a quick proof from the placement model.

Read `complete/variables.py` and `complete/rules.py` first for the rules of the machine, and then `decomposition.py`.
"""
