"""Outline one loop of a function: make it a function of its own, by rewriting the printed IR.

`finding.py` finds the loop, `region.py` its blocks, and `crossing.py` its live-ins and live-outs. Start with
`function.py`, which is given the loop and writes the new function. `points_to.py` serves `crossing.py`.
"""
