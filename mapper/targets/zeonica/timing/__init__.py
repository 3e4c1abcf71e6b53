"""Zeonica's timing, simulated cycle by cycle: links with buffers, memory in banks, and ops that hold their tile.

The ops fire in the compiled loops of `mapper.sim`, and this package decides when. Read `simulate.py` first. It reads
the program as Zeonica does (`listing.py`), builds the tables (`mesh.py`, `records.py`), and runs the compiled loop in
`stepping.py`, which uses `events.py` and `stall_attribution.py`.
"""
