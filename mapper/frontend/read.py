"""Choosing a front end. Each is imported only when it is needed, since all of them are slow to load."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from mapper.frontend.kernel import Kernel
from mapper.support.errors import InputError

Format = Literal["c", "ll", "mlir", "dot"]

SUFFIXES: dict[str, Format] = {".c": "c", ".ll": "ll", ".mlir": "mlir", ".dot": "dot", ".gv": "dot"}


@dataclass(frozen=True)
class Source:
    text: str
    format: Format
    name: str
    folder: Path | None = None


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"its format is unknown; name it {', '.join(SUFFIXES)}, or give the format", str(path))
    return SUFFIXES[path.suffix.lower()]


def read_kernel(
    source: Source, function: str | None, memory_base: int, include: tuple[Path, ...], define: tuple[str, ...]
) -> Kernel:
    if source.format == "dot":
        from mapper.frontend.dot import read_dot

        return read_dot(source.text)
    if source.format == "mlir":
        from mapper.frontend.mlir import read_mlir

        return read_mlir(source.text, function, memory_base)
    from mapper.frontend.c import compile_c
    from mapper.frontend.llvm.translate import read_llvm

    if source.format == "ll":
        return read_llvm(source.text, function, memory_base)
    ir, warnings = compile_c(source.text, source.name, source.folder, include, define)
    kernel = read_llvm(ir, function, memory_base, from_c=True)
    return replace(kernel, notes=(f"The C compiler warns:\n{warnings}", *kernel.notes)) if warnings else kernel
