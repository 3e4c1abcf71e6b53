"""Read bare dataflow graphs: mapper's own DOT, and what CGRA-ME, CGRA-Mapper and Morpher write.

A parser reads the text, the tool's own module makes a `Sketch` of that, and `sketch.py` makes the graph. Start with
`read.py`.
"""
