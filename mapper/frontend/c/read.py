"""Read a kernel from C or C++: compile it, find its pragmas, and translate the IR."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from mapper.frontend.c import preprocessed
from mapper.frontend.c.compiler import WIDE, Clang, warnings_in
from mapper.frontend.c.flags import Flag, command_word, parse_flags
from mapper.frontend.c.pragmas import Line, lines_in, pragmas_in
from mapper.frontend.c.promises import directives_in, has_directives
from mapper.frontend.c.texts import with_texts
from mapper.frontend.kernel import Kernel, Source
from mapper.frontend.llvm.selection import Request, select
from mapper.frontend.llvm.translate import translate
from mapper.ir.cfg import Function
from mapper.support.errors import InputError

_THREADS_OWN = re.compile(r"\b(omp_get_(ancestor_)?thread_num|threadprivate)\b")


def read_c(
    source: Source,
    request: Request,
    memory_base: int,
    include: Sequence[Path],
    define: Sequence[str],
    flags: str | Sequence[str],
) -> Kernel:
    passed, ignored = parse_flags(flags)
    passed = [*(Flag("-I", str(path)) for path in include), *(Flag("-D", name) for name in define if name), *passed]
    clang, file = _clang(source, list(map(command_word, passed))), os.path.normpath(source.name)
    ir, messages = clang.compile()
    expanded = clang.preprocess()
    lines = list(lines_in(expanded))
    directives = list(directives_in(lines, _tells_threads_apart(source, lines))) if has_directives(expanded) else []
    noted = {(each.line, each.text) for each in directives if each.promises or each.obstacle}
    pragmas = [x for x in pragmas_in(line for line in lines if line.file == file) if (x.line, x.text) not in noted]
    marked = sorted({each.loop for each in pragmas if each.chooses_loop and each.loop})
    selection = select(ir, replace(request, file=file, marked=marked))
    home = selection.routine.file or file  # a header, if that defines the kernel
    try:
        kernel = translate(selection, memory_base, directives)
    except InputError as error:
        raise InputError(error.cause, "" if home == file else home, error.line) from None

    def is_used(line: int) -> bool:
        return any(line in each for each in selection.used)

    def matters(name: str, line: int) -> bool:
        return os.path.normpath(name) != file or is_used(line) or not any(line in each for each in selection.unused)

    notes = []
    if warnings := warnings_in(messages, matters):
        notes.append(f"The C compiler warns:\n{warnings}")
    if ignored:
        notes.append(f"These flags mean nothing for a mapping, and were left out: {' '.join(ignored)}.")
    if clang.target == WIDE:
        notes.append("The file was preprocessed for a 64-bit machine, so `long` has 64 bits.")
    notes += [x.note(selection.loop, kernel.factors) for x in pragmas if x.chooses_loop or is_used(x.loop or x.line)]
    assert isinstance(kernel.code, Function)
    code, quotes = with_texts(kernel.code, source, clang.text, home)
    return replace(kernel, code=code, quotes=quotes, notes=(*filter(None, notes), *kernel.notes))


def _tells_threads_apart(source: Source, lines: Sequence[Line]) -> bool:
    """Say whether threads can have memory of their own. The raw files count, since `#ifdef _OPENMP` hides that."""
    texts = [source.text]
    for file in {line.file for line in lines}:
        with suppress(OSError):
            texts.append(((source.folder or Path()) / file).read_text(errors="replace"))
    return any(_THREADS_OWN.search(text) for text in texts)


def _clang(source: Source, flags: list[str]) -> Clang:
    clang = Clang(source.text, source.name, source.folder, "c++" if source.format == "cpp" else "c", flags)
    if source.format != "i":
        return clang
    text, target = source.text, WIDE if preprocessed.has_wide_long(source.text) else clang.target
    flags = [*preprocessed.flags_for(text), *flags]
    return replace(clang, text=preprocessed.with_own_lines(text, source.name), flags=flags, target=target)
