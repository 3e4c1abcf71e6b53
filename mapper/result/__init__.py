"""The result of mapping a kernel: the value, its stored form, its files, and its explanation in words.

Read `result.py` first, and `options.py` for what a user can choose. A result starts in `unmapped.py`, and
`assembly.py` completes it from the search, with a status from `verdicts.py` and a count from `cycles.py`. It holds no
program: `checking.py` emits one on demand, and hands it out only once the checker has passed it. `files.py`,
`folder.py` and `storage/` write and read it, and `summary.py` puts it in a few lines. `audit.py` checks the files
that a user holds against it.
"""
