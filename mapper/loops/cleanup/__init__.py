"""Rewrites of a nest that are always legal and nearly always pay, so no schedule names them.

`subexpressions.cleaned` runs after every step; read it first. It applies the rules of `algebra.py` and `signs.py`,
which rewrite single ops. Each other file offers one function from a nest to a nest.
"""
