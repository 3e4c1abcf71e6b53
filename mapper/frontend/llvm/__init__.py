"""LLVM IR, through llvmlite. LLVM counts bytes; from here on, addresses count words."""
