"""Choose a front end by the format. Each is imported only when it is needed, since all of them are slow to load."""

from collections.abc import Collection, Sequence
from pathlib import Path

from mapper.frontend.kernel import Format as Format
from mapper.frontend.kernel import Kernel
from mapper.frontend.kernel import Source as Source
from mapper.frontend.recognise import format_in as format_in
from mapper.frontend.recognise import holds_other_data as holds_other_data
from mapper.support.errors import InputError

SUFFIXES: dict[str, Format] = {
    ".c": "c",
    ".cpp": "cpp",
    ".cc": "cpp",
    ".cxx": "cpp",
    ".i": "i",
    ".ll": "ll",
    ".bc": "bc",
    ".mlir": "mlir",
    ".dot": "dot",
    ".gv": "dot",
    ".json": "json",
    ".xml": "xml",
}
COMPILED: frozenset[Format] = frozenset({"c", "cpp", "i"})  # these go through the C compiler, which can read any file
_LLVM: frozenset[Format] = frozenset({"ll", "bc"})
_GRAPHS = ("dot", "json", "xml")


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"its format is unknown; name it {', '.join(SUFFIXES)}, or give the format", str(path))
    return SUFFIXES[path.suffix.lower()]


def read_kernel(
    source: Source,
    function: str | None,
    memory_base: int,
    include: tuple[Path, ...],
    define: tuple[str, ...],
    *,
    flags: str | Sequence[str] = "",
    loop: int | None = None,
    keep_graph: bool = False,
    custom_ops: Collection[str] = (),
    others: Sequence[Source] = (),
    single_precision: bool = False,
) -> Kernel:
    """Read a kernel. Its own tables and arrays are laid out from the word `memory_base` on.

    `others` are further files that are linked with it. With `single_precision`, C and standard MLIR have floats for
    their doubles.
    """
    for other in others:
        if not any({source.format, other.format} <= kind for kind in (COMPILED, _LLVM)):
            cause = "files can be linked only if all are C or C++, or all are LLVM IR"
            raise InputError(f"it cannot be linked with {source.name}: {cause}", other.name)
    if loop is not None and source.format in (*_GRAPHS, "mlir"):
        raise InputError("one loop can be chosen only in C, C++ and LLVM IR; leave out --loop")
    if source.format in _GRAPHS:
        from mapper.frontend.graphs.read import read_graph

        return read_graph(source, custom_ops)
    if source.format == "mlir":
        from mapper.frontend.mlir import read_mlir

        return read_mlir(source.text, function, memory_base, keep_graph, single_precision)
    from mapper.frontend.c.read import read_c
    from mapper.frontend.llvm.read import read_llvm
    from mapper.frontend.llvm.selection import Request

    request, sources = Request(function, loop), [source, *others]
    if source.format in COMPILED:
        return read_c(sources, request, memory_base, include, define, flags, single_precision)
    return read_llvm(sources, request, memory_base)
