"""The formulation for CP-SAT: the complete model, and its decomposition into places, routes and repairs."""
