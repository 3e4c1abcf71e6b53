"""The HTTP service. Its routes are public; the Python names in this package are not."""
