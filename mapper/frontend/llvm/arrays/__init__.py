"""Find the arrays that a source has beside its arguments and globals, and mark them as `ir/marks.py` describes.

A mark is a guess, which the reference run tests. A wrong guess costs a second mapping, and a test bench that does not
test gets a wrong result. So only what is likely is marked.

- `marking.py` runs the steps. Read it first.
- `loaded.py` finds the arrays behind pointers that are loaded, and `doubts.py` those that are likely to overlap.
- `members.py` finds the arrays inside a struct.
- `restrict.py` finds the arrays that need no test, and `blocks.py` the accesses that need none within a loop.
- `subscripts.py` finds the lengths of rows.
- `tracing.py` follows a pointer back to where it comes from, and `declarations.py` says what lies there.
"""
