"""The values that stages hand to each other: ops, control-flow graphs, nests, dataflow graphs, mappings and programs.

All are immutable. Read `ops.py` first, and then `opcodes.py`, the one table of what each opcode is. A kernel holds its
ops in three forms, one after another: a `Function` of blocks (`cfg.py`), a `Nest` of loops (`nest.py`) and a predicated
`Graph` (`graph.py`). `rewrite.py` replaces ops in any of them, and `verifier.py` checks them. A graph is then given a
`Mapping` (`mapping.py`), which is written out as a `Program` (`program.py`).
"""
