"""The pictures of a result, one to a file.

Each is a function that gives a `Drawing`: SVG shapes with a size, which can be set in rows and columns. Read `svg.py`
first. `style.py` has the colours and the legends, and `floor.py` the geometry of the array.
"""
