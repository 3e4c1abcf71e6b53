"""The plumbing that every stage needs. Nothing here knows about kernels or arrays.

- `errors` and `limits` say how bad input is refused. Read `errors.py` first, since every package raises these.
- `files`, `folders` and `keys` read users' files, replace results atomically, and identify an answer for reuse.
- `clock` and `deadline` stop long work, and `isolation` runs a task in a child process.
- `jit` compiles inner loops with numba. `code_cache` keeps the machine code, in the form of a `numba_cache` or an
  `object_cache`. `sat` wraps CP-SAT.
- `tuning` holds the constants that steer the searches, and `platforms` says where mapper can run.
"""
