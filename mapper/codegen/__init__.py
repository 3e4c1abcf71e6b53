"""From a mapping to a program, and the program's spellings as YAML, assembly and mapped IR.

Read `emit.py` first. It makes an instruction of each op, and a move wherever a route goes from one link or register
to the next. `text.py` writes the program in Neura's formats, and `mapped_ir.py` writes the mapping as Neura IR.
"""
