"""Rewrites of a nest that are always legal and nearly always pay, so no schedule names them.

Each file holds one function from a nest to a nest. `subexpressions.cleaned` runs after every step; read it first.
"""
