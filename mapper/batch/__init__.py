"""Map many kernels on many arrays, for `mapper batch` and `mapper.study`.

A batch has a row for each pair of a kernel (`suite`) and an array (`arrays`, `sweep`). A row whose answer is in the
output folder already (`store`) is kept. Each other row becomes a `job`, which `attempt` maps and simulates in child
processes, on this machine (`local`) or on a `cluster`. `standings` then ranks the arrays for the `table`, the `charts`
and the summary `page`. Read `run.py` first: it takes these steps in order.
"""
