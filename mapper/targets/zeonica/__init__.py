"""Zeonica, a simulator of CGRAs. It has words of 32 bits and a few dozen opcodes, some of which belie their names.

Read `ops.py` first, which states what the compiler asks. `firing.py` says what each opcode does, and `expansions.py`
builds the missing ops from the others. `device.py` is the value that Zeonica's timing depends on; `describing.py`
writes it to Zeonica's files, and `reading.py` reads it from them. `timing/` simulates that timing, and `export.py`
writes a folder that runs on Zeonica itself, with `main.go`.
"""

from mapper.targets.backend import Backend
from mapper.targets.zeonica.describing import LATENCIES, SPEC, files_of, notes_on
from mapper.targets.zeonica.export import ZeonicaExporter
from mapper.targets.zeonica.ops import ZEONICA
from mapper.targets.zeonica.timing_model import ZeonicaTiming

TARGET = ZEONICA
BACKEND = Backend(
    file_names=(SPEC, LATENCIES), files=files_of, notes=notes_on, timing=ZeonicaTiming(), exporter=ZeonicaExporter()
)
