"""Rewrites of a dataflow graph, one in each file.

Each gives a new graph that computes the same. Read `finish.py` first: it has the steps that every graph goes through
before it is mapped. `products.py` is the exception, with several small rewrites that `fuse.py` calls.
"""
