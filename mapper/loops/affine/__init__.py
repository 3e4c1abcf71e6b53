"""The polyhedral model: loops whose bounds, guards and addresses are affine in their counters, as sets of points.

An *affine part* is a loop, or a row of loops, with all that is inside. It is reordered in four steps:

1. `statements.py` divides it into *statements*. An *instance* is one run of a statement, named by the counters around
   it, and the statement's *domain* is the set of its instances. `reader.py` reads the bounds and guards for that.
2. `dependences.py` finds the pairs of instances that must keep their order.
3. A primitive makes a new *order* (`order.py`), by a rule of its own or from isl's scheduler (`scheduler.py`).
4. The order is checked against the dependences, and `scanning.py` makes loops that run the instances in that order.

Read `reordering.py` first, which ties these steps together. `pieces.py` divides one loop's range and keeps its order.
All of it rests on the requirements `apart` and `no_overflow`.
"""
