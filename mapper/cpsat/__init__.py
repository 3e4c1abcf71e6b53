"""From a graph and a fabric to places, times and routes, and the bound on II."""
