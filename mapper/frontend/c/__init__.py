"""C and C++, through the clang in the ziglang wheel."""
