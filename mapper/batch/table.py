"""`results.csv`."""

import csv
import io
from collections.abc import Iterable
from dataclasses import asdict

from mapper.batch.job import Row

COLUMNS = (
    *("kernel", "arch", "status", "ii", "lower_bound", "cycles", "seconds", "recipe"),
    *("tiles", "topology", "registers", "memory_tiles", "error"),
)


def table_csv(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        cells = vars(row.array) | asdict(row.figures) | {"kernel": row.kernel, "arch": row.array.name}
        cells["error"] = " ".join(row.figures.error.split())
        writer.writerow(_inert(cells[column]) for column in COLUMNS)
    return text.getvalue()


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
