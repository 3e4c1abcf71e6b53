"""The stages that `mapper.pipeline` calls, each of which turns a user's options into a call of a package below.

Read `pipeline.py` first, and then these in its order: `architecture.py` and `reading.py` open the two inputs,
`lowering.py` schedules the loops and makes dataflow graphs, and `searching.py` maps those. `retries.py` decides what
else to try when the first graphs do not fit.
"""
