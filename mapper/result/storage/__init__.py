"""`mapping.json`, the stored form of a result.

Read `document.py` first, which goes between a result and its text. `schema.py` is the newest format, and `encode.py`
and `decode.py` convert to and from it. `versions.py` brings an older file up to that format, with `assumptions.py` and
`originals.py`. `consistency.py` finds damage that the schema cannot see.
"""
