"""The checker, which proves that an emitted program computes its dataflow graph.

The idea is to run the program on names instead of numbers. Each op gives the symbolic value "op n of iteration i", and
moves, links and registers carry such values exactly as they would carry words. Whenever an op fires, the graph says
which names it must find in its operands. A wrong route, a register that is overwritten too early or a value that comes
a cycle late then shows as a wrong name, whatever the data. A modulo schedule repeats every II cycles, so a few
iterations of each op cover all the others.

The checker reads the program as it was emitted, and of the mapping only the graph and the array. It shares no logic
with the engines or the code generator, so a bug in those cannot hide itself.

Read `check.py` first, which runs the checks in order. `rules.py` and `moves.py` have the array's rules, `flow.py` the
symbolic run, `ordering.py` the order of memory accesses, and `stalls.py` the reservations for memory and slow ops.
`reader.py` parses a program's YAML.
"""
