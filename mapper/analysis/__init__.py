"""Facts about a kernel: which memory it touches, how large its values get, and how often its loops run.

Code is immutable, so each fact is computed once. `context.py` is the file to read first: `analyses_of(code)` gives them
all.

- An integer or an address is a `Polynomial` in unknowns. `values.py` derives those of a graph, `nest_values.py` those
  of a nest.
- `arrays.py` says which argument or table a pointer leads into.
- `relation.py` is the dependence test by which every loop transform is checked. `integer_sets.py` answers its
  questions, by a quick search or by the integer set library, isl.
- `graph_dependences.py` and `distances.py` say which accesses of the finished graph must wait for each other.
- `trips.py` counts iterations.
"""
