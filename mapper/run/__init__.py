"""Running a program on a user's arguments, comparing it with its source, and exporting it to its target.

Read `running.py` first. It binds the arguments (`arguments.py`, or `bare_arguments.py` for a program without a
result), runs the source to learn what to expect, and maps another version if the arguments fail a requirement
(`fallback.py`). It then simulates the program under the chosen timing (`timing.py`) and compares (`comparing.py`).
`exporting.py` writes such a run to a folder, and `files.py` reads programs and memory from files.
"""
