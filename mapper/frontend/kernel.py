"""What every front end takes and gives, and the usual choice of the function to map."""

from collections.abc import Collection
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from mapper.ir.cfg import Function
from mapper.ir.declared import Interface
from mapper.ir.graph import Graph
from mapper.ir.original import Original
from mapper.ir.quotes import Quote
from mapper.support.errors import InputError, suggestion

Format = Literal["c", "cpp", "i", "ll", "bc", "mlir", "dot", "json", "xml"]


@dataclass(frozen=True)
class Source:
    text: str  # bitcode is held as LLVM prints it
    format: Format
    name: str
    folder: Path | None = None


@dataclass(frozen=True)
class Kernel:
    code: Function | Graph
    notes: tuple[str, ...] = ()  # what had to be assumed to read it
    latencies: dict[str, int] = field(default_factory=dict)  # the cycles that the input itself gives an opcode
    factors: dict[int, int] = field(default_factory=dict)  # from unroll pragmas, by a loop's line; 0 unrolls in full
    original: Original | None = None  # for C and LLVM IR, which can be run natively
    quotes: tuple[Quote, ...] = ()  # the files that its lines refer to, unless that is the source as it stands
    interface: Interface | None = None  # the names and types that the source declares for its arguments and result
    home: Source | None = None  # the file that defines it, where that need not be the first


def choose_function(names: Collection[str], wanted: str | None) -> str:
    """Choose the function asked for, by name or by a pattern; else `kernel`; else the only one beside `main`."""
    if wanted is not None:
        matches = [wanted] if wanted in names else [name for name in names if fnmatchcase(name, wanted)]
        if not matches:
            known = suggestion(wanted, names) or f"; there is {', '.join(names) or 'none'}"
            raise InputError(f"no function is called '{wanted}'{known}")
        if len(matches) > 1:
            raise InputError(f"several functions match '{wanted}' ({', '.join(matches)})")
        return matches[0]
    if "kernel" in names:
        return "kernel"
    candidates = [name for name in names if name != "main"] or list(names)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise InputError("defines no function")
    raise InputError(f"has several functions ({', '.join(candidates)}); choose one with --function")
