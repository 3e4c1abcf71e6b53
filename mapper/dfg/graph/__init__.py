"""Rewrites of a dataflow graph, a file each."""
