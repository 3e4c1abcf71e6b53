"""Neura's own machine, which has typed values and every op that mapper knows.

It is the smallest example of a target: `ops.py` states its facts, and it has no files, timing or export of its own.
"""

from mapper.targets.neura.ops import NEURA

TARGET = NEURA
