"""Convert a user's arguments to bytes by their declared types, and back after the run.

`writer.py` walks a value and its type together, and fills a `Block` of bytes for each array. Read it first. Each write
gives a reader, which later returns the value in the form in which it came. `sim/layout.py` then places the blocks in
memory, and `addresses.py` resolves the pointers between them.
"""
