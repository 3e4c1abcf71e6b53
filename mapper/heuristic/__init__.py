"""The annealing placer and the negotiating router, compiled by numba."""
