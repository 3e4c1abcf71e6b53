"""Turn a control-flow graph or a loop nest into a predicated dataflow graph that a target can run.

`prepare.py`, the file to read first, has the steps that every kernel starts with. Then `if_conversion` keeps the
source's own control flow, or `flattening` makes one loop of an optimised nest. The rewrites in `graph` finish either
result for a target, and `reservations.py` chooses the slow ops for which the schedule reserves slots.
"""
