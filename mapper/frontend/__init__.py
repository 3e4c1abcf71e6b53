"""Read a kernel: C, C++, LLVM IR, MLIR, or another mapper's dataflow graph.

Each format has a folder, and each gives a `Kernel`: a control-flow graph, or a dataflow graph if the input is one. What
cannot be read exactly is refused with its line. Start with `read.py`, and then `kernel.py`.
"""
