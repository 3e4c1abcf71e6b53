"""Architecture files, targets, and what an array can do in a cycle."""
