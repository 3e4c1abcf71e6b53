"""Read LLVM IR through llvmlite.

`selection.py` finds the kernel in a module and inlines its helpers, and `translate.py` makes a control-flow graph of
it. Read them in that order. `listing.py` and `debug.py` read from the printed text what llvmlite does not show.
`linking.py` first makes one module of several files.
"""
