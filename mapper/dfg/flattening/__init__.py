"""Flattening turns a loop nest into the dataflow graph of one loop, which can then be modulo scheduled.

The counters of the source's loops run freely and wrap through selects, and only accesses are predicated.

Read `flatten.py` first, which has a worked example. `scope.py` finds each value where it is read, `loop_phis.py` builds
the values that loops carry, and `facts.py` holds what is known about the nest. All of them emit their ops through
`gates.py`, which keeps track of the conditions under which each value is true.
"""
