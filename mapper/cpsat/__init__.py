"""From a graph and an array to places, times and routes, and the bound on II."""
