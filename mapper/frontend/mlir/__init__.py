"""Read MLIR: the standard dialects, Neura IR and Taskflow.

`text.py` parses with xDSL and the `*_syntax.py` files. `reader.py` then walks the ops, and gives each to its handler in
`scalars.py`, `memrefs.py`, `structured.py` or `tasks.py`. Neura's dataflow form is read by `graph.py`. Start with
`read.py`.
"""

from mapper.frontend.mlir.read import read_mlir as read_mlir
