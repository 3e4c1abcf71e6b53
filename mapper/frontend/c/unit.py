"""One translation unit: a file of C or C++ with its headers, as the compiler has read it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mapper.frontend.c import preprocessed
from mapper.frontend.c.compiler import WIDE, Clang
from mapper.frontend.c.pragmas import Line, lines_in
from mapper.frontend.c.promises import directives_in, has_directives
from mapper.frontend.kernel import Source
from mapper.frontend.llvm.debug import unescaped
from mapper.frontend.llvm.directives import Directive
from mapper.support.errors import InputError
from mapper.support.files import read_text

_LINE_DIRECTIVE = re.compile(r'\s*#\s*(?:line\s+)?(\d{1,9})(?:\s+"(.*)"[ \d]*)?\s*$')
_THREADS_OWN = re.compile(r"\b(omp_get_(ancestor_)?thread_num|threadprivate)\b")


class Unit:
    """The compiler names a header from the unit's own folder, and two units may each have a `util.h`.

    So where there are several units, headers are renamed to be relative to the same place as the units' own names.
    """

    def __init__(self, source: Source, flags: Sequence[str], is_alone: bool, single_precision: bool) -> None:
        self.source, self.file = source, os.path.normpath(source.name)
        self.clang = replace(_clang(source, flags), is_single_precision=single_precision)
        if single_precision and self.clang.target == WIDE:
            raise InputError(
                "it was preprocessed for a 64-bit machine, whose doubles cannot be made floats; give the C"
            )
        self._prefix = Path() if is_alone or source.format == "i" else Path(source.name).parent
        self._as_compiled: dict[str, str] = {}  # by its new name, the name that the compiler gave a file
        try:
            ir, self.messages = self.clang.compile()
        except InputError as error:
            if is_alone or not error.line or os.path.normpath(error.file) == self.file:
                raise
            raise InputError(error.cause, self._renamed(error.file), error.line, error.column) from None
        self.ir = ir if is_alone else re.sub(r'(?<=!DIFile\(filename: ")[^"]*', self._renamed_in_ir, ir)
        self._preprocessed = self.clang.preprocess()

    @cached_property
    def lines(self) -> list[Line]:
        """The text after preprocessing."""
        return list(lines_in(self._preprocessed, self._renamed))

    @cached_property
    def directives(self) -> list[Directive]:
        if not has_directives(self._preprocessed):
            return []
        # The files are searched as they were written, since `#ifdef _OPENMP` hides what they do with threads.
        texts = (self.source.text, *map(self._header, self._files))
        return list(directives_in(self.lines, tells_threads_apart=any(map(_THREADS_OWN.search, texts))))

    def text_of(self, file: str) -> dict[int, str]:
        """Give the lines of the unit's own file or of a header, by their numbers. A lone text quotes no header."""
        if (name := self._as_compiled.get(file, file)) in self._own_text:
            return self._own_text[name]
        if self.source.folder is None or file not in self._files or not (text := self._header(file)):
            return {}
        return dict(enumerate(text.rstrip().split("\n"), 1))

    @cached_property
    def _files(self) -> set[str]:
        return {line.file for line in self.lines}

    def _header(self, file: str) -> str:
        """Read a header, or give the empty string if that cannot be done."""
        path = (self.source.folder or Path()) / self._as_compiled[file]
        with suppress(InputError, OSError):
            if path.is_file():
                return read_text(path, is_c=True)
        return ""

    @cached_property
    def _own_text(self) -> dict[str, dict[int, str]]:
        """The lines of the compiled text, under the file names and the numbers that line directives give them."""
        files: dict[str, dict[int, str]] = {}
        file, number = self.file, 1
        for line in self.clang.text.rstrip().split("\n"):
            if found := _LINE_DIRECTIVE.match(line):
                file, number = os.path.normpath(found[2] or file), int(found[1])
            else:
                files.setdefault(file, {})[number], number = line, number + 1
        return files

    def _renamed(self, name: str) -> str:
        name = os.path.normpath(name)
        new = name if name == self.file else os.path.normpath(self._prefix / name)
        self._as_compiled[new] = name
        return new

    def _renamed_in_ir(self, found: re.Match[str]) -> str:
        return "".join(f"\\{byte:02X}" for byte in self._renamed(unescaped(found[0])).encode(errors="replace"))


def _clang(source: Source, flags: Sequence[str]) -> Clang:
    clang = Clang(source.text, source.name, source.folder, "c++" if source.format == "cpp" else "c", flags)
    if source.format != "i":
        return clang
    text, target = source.text, WIDE if preprocessed.has_wide_long(source.text) else clang.target
    flags = [*preprocessed.flags_for(text), *flags]
    return replace(clang, text=preprocessed.with_own_lines(text, source.name), flags=flags, target=target)
