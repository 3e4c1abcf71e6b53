"""The simulator's inner loops, compiled with numba, and the flat tables that they run on.

`ticking.py` runs a program cycle by cycle, and `walking.py` makes a reference run. Both fire ops through `firing.py`. A
loop returns to Python with a `Stop` whenever it meets something that it cannot do. Read `records.py` first, which
defines the tables.
"""
