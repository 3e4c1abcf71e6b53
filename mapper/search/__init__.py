"""The search for the mapping that takes the fewest cycles, over candidate graphs and initiation intervals (IIs).

Each candidate graph first gets its `obstacles.py`, which rule out every II, and its `bounds.py` on II. A
`CandidateState` holds those and every later answer. `choice.py` picks the graph and the II to try next, and one of the
`engines.py` tries it, often on only a part of the array (`window.py`, `memory_tiles.py`). `by_cpsat.py` has
CP-SAT's ways to do so, and `question.py` what an engine is asked. On slow memory, `stall_simulation.py` says how fast
a mapping really is. `patience.py` says when to stop.

Read `search.py` first.
"""
