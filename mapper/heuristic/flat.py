"""Sets of arrays that compiled code takes as one pointer. `flat_types.py` teaches numba to read them."""

from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

Table = Any  # This is a NumPy array, mostly of records.
HEADER = 4  # Each array has so many words: its address, and its extent along up to three axes.


class Flat:
    """The base of a dataclass whose fields are contiguous arrays."""

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @cached_property
    def _headers(self) -> Table:
        assert all(table.flags.c_contiguous for table in self.tables.values())
        return np.array([(each.ctypes.data, *each.shape, 0, 0)[:HEADER] for each in self.tables.values()], np.int64)

    @cached_property
    def address(self) -> int:
        return int(self._headers.ctypes.data)
