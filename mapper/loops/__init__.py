"""Transforms of a loop nest, a file each."""
