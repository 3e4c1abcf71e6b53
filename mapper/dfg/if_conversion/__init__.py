"""If-conversion turns branches into predicates. It keeps the source's own control flow, which must be reducible.

Constants become ops, values that outlive a source iteration are threaded through their loops' headers, and then each
block's values are made true exactly when the block runs. Read `steps.py` first, and then `predicate.py`.
"""
