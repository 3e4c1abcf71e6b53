"""The simulator, and the two runs of the source that it is compared with. None shares logic with the compiler.

- `simulate` runs an emitted program, cycle by cycle. Read it first. `decode` and `wiring` turn the program into flat
  tables, on which the compiled code in `loops/` runs.
- `interpret` makes a reference run, of the kernel as mapper has read it. `probes` watch that run to test the program's
  `requirements`.
- `native` runs the original source in a WebAssembly sandbox, which checks mapper's reading too.
- `inputs` parses a user's arguments, and `layout` places them in memory with the help of `arguments/`.

A group is the instructions of one tile in one slot. A round is one turn of a tile through all its slots, so an
instruction that skips s rounds works on iteration r - s in round r. A core is the state of one tile in one
configuration. A cell is a row of a table that holds one value with its predicate. The kernel's own words are the
memory that holds its globals and its local arrays.
"""
