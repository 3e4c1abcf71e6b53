"""Register tiling: by which factor each loop of a nest is unrolled, or unrolled and jammed."""
