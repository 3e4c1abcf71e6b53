"""LLVM IR, through llvmlite. `selection` finds the kernel, and `translate` makes a control-flow graph of it."""
