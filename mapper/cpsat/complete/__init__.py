"""The complete model, which chooses tiles, times, routes, ports and registers together. Its "infeasible" is a proof.

`variables.py` unrolls the modulo routing resource graph (MRRG) over the slots, and is the file to read first.
`rules.py` has a function for each family of constraints, and `solving.py` reads a mapping or a conflict off the answer.
"""
