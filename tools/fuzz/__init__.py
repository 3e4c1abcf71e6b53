"""Random kernels on random arrays, against native execution. Run `python -m tools.fuzz --help`."""
