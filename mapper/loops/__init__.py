"""Transforms of a loop nest: the scheduling primitives, the clean-ups between them, and the cut into configurations.

`structure.py` turns branches into a nest. A *schedule* is then a list of primitives, such as
`interchange(L1, L2); unroll(L1, 4)`. Each is checked against the nest's dependences before it is applied.

Read `schedule.py` first, and then a short primitive such as `primitives/full_unroll.py`. `notation.py` reads a schedule
from text. Which schedule is best is decided in `mapper.optimiser`.
"""
