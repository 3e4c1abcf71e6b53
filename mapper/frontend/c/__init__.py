"""Compile C and C++ to LLVM IR with the clang in the ziglang wheel, and hand that to `llvm/`. Start with `read.py`."""
