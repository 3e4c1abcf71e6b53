"""One loop of a function, made into a function of its own."""
