"""Call clang, and turn its messages into errors and notes."""

import importlib.util
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mapper.frontend.c import single_precision
from mapper.frontend.child import run_tool
from mapper.frontend.llvm.choice import OTHER_MAIN
from mapper.support.errors import InputError

NARROW, WIDE = "i686-linux-musl", "x86_64-linux-musl"

# LLVM's own optimiser is left out, so that the loops stay as they were written. Contraction is off so that float
# results match the source's. The debug info gives lines, and the names and types by which users give arguments.
_FLAGS = (
    "-msse2 -mfpmath=sse -O2 -Xclang -disable-llvm-passes -g -fstandalone-debug -fdebug-compilation-dir=. "
    "-Xclang -disable-lifetime-markers -ffp-contract=off -fno-stack-protector -fno-crash-diagnostics "
    "-femit-all-decls -fno-color-diagnostics -ferror-limit=200 -Wno-deprecated-non-prototype -nostdinc"
)
# A 32-bit target keeps indices in one word. These flags give it `__int128`, a `long double` of 16 bytes and 64-bit
# fields at multiples of 8, so that a struct lies as it does on wasm32 and, pointers and `long` aside, on x86-64.
_NARROW_FLAGS, _ALIGNED_FIELDS = ("-mlong-double-128", "-fforce-enable-int128"), "-malign-double"
_HEADERS = (
    "include",
    *(f"libc/include/{n}" for n in ("x86-linux-musl", "generic-musl", "x86-linux-any", "any-linux-any")),
)
# The C library is musl. These headers add the names that come with the same `#include` under gcc and glibc.
_GLIBC_NAMES = Path(__file__).with_name("include")
# The wheel's libc++ has no configuration header, and takes its settings from the command line.
_LIBCXX = (
    "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS HAS_MONOTONIC_CLOCK HAS_TERMINAL HAS_MUSL_LIBC HAS_FILESYSTEM "
    "HAS_RANDOM_DEVICE HAS_LOCALIZATION HAS_UNICODE HAS_WIDE_CHARACTERS HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0 "
    "HAS_TIME_ZONE_DATABASE=0 PSTL_BACKEND_SERIAL HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE "
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE"
)
_SHOWN = 4000  # characters of the compiler's messages
_DIAGNOSTIC = re.compile(r"(?m)^(?:In file included from .*\n)*(.+?):(\d+):(\d+): (?:fatal )?(error|warning): ")


class _Compilation(NamedTuple):
    has_failed: bool
    ir: str
    messages: str
    has_glibc_names: bool


@dataclass(frozen=True)
class Clang:
    text: str
    file: str
    folder: Path | None  # where the file's own headers are
    language: str
    flags: Sequence[str]
    target: str = NARROW
    is_single_precision: bool = False  # whether a `double` is a `float`

    def compile(self) -> tuple[str, str]:
        """Give the LLVM IR, and the warnings."""
        if self._compilation.has_failed:
            raise _refusal(self._compilation.messages)
        return self._compilation.ir, self._compilation.messages

    def preprocess(self) -> str:
        code, text, messages = self._run(["-E", "-Wno-everything"], self._compilation.has_glibc_names)
        if code:
            raise _refusal(messages)
        return text

    @cached_property
    def _compilation(self) -> _Compilation:
        """Compile with glibc's further names, or without them if the file has its own meaning for one."""
        first = self._compile(has_glibc_names=True)
        if not first.has_failed:
            return first
        second = self._compile(has_glibc_names=False)
        return min(first, second, key=lambda each: (each.has_failed, each.messages.count("error: ")))

    def _compile(self, has_glibc_names: bool) -> _Compilation:
        """Compile, and try again with a warning in place of each error that allows it, as much old C needs."""
        tolerated: set[str] = set()
        while True:
            code, ir, messages = self._run(["-S", "-emit-llvm", *sorted(tolerated)], has_glibc_names)
            kinds = {f"-Wno-error={each}" for each in re.findall(r"(?m): error: .* \[-W([-\w+]+)\]$", messages)}
            if re.search(r": error: .*'main'", messages):  # such as C++'s `void main`
                kinds.add(f"-Dmain={OTHER_MAIN}")
            if not code or kinds <= tolerated:
                return _Compilation(bool(code), ir, messages, has_glibc_names)
            tolerated |= kinds

    def _run(self, action: Sequence[str], has_glibc_names: bool) -> tuple[int, str, str]:
        given = f"#line 1 {json.dumps(self.file, ensure_ascii=False)}\n{self.text}\n".encode(errors="replace")
        command = [*self._command(has_glibc_names), *action, "-x", self.language, "-", "-o", "-"]
        return run_tool("the C compiler", command, given, self.folder)

    def _command(self, has_glibc_names: bool) -> list[str]:
        spec = importlib.util.find_spec("ziglang")
        if spec is None or spec.origin is None:
            advice = 'run pip install "ziglang~=0.17.0", or give LLVM IR instead'
            raise InputError(f"C input needs the extra 'c': {advice}")
        home = Path(spec.origin).parent
        command = [str(home / "zig"), "clang", "-target", self.target, *_FLAGS.split()]
        folders: list[Path] = []
        if self.target == NARROW:
            command += _NARROW_FLAGS
            # A double of 4 bytes cannot lie at multiples of 8, and clang aligns 64-bit integers as it does doubles.
            command += single_precision.FLAGS if self.is_single_precision else [_ALIGNED_FIELDS]
        if self.language == "c++":
            command += ["-fignore-exceptions", "-fno-threadsafe-statics", *(f"-D_LIBCPP_{x}" for x in _LIBCXX.split())]
            folders += [home / "lib/libcxx/include", home / "lib/libcxxabi/include"]
        if has_glibc_names:
            folders.append(_GLIBC_NAMES)
        folders += [home / "lib" / each for each in _HEADERS]
        return [*command, *self.flags, *(f"-isystem{folder}" for folder in folders)]


def warnings_in(messages: str, matters: Callable[[str, int], bool]) -> str:
    """Give the warnings whose file and line matter."""
    return "".join(text for found, text in _diagnostics(messages) if matters(found[1], int(found[2]))).strip()[:_SHOWN]


def _diagnostics(messages: str) -> list[tuple[re.Match[str], str]]:
    messages = re.sub(r"(?m)^\d+ (warning|error)s? .*generated\.$", "", messages)
    found = list(_DIAGNOSTIC.finditer(messages))
    ends = [*(each.start() for each in found[1:]), len(messages)]
    return [(each, messages[each.start() : end]) for each, end in zip(found, ends, strict=False)]


def _refusal(messages: str) -> InputError:
    errors = [(found, text) for found, text in _diagnostics(messages) if found[4] == "error"]
    if not errors and (flag := re.match(r"error: (.*'-.*)", messages)):
        return InputError(flag[1], "cflags")
    if not errors:
        return InputError(f"the C compiler refused it:\n{messages.strip()[:_SHOWN]}")
    first, text = errors[0]
    cause = re.sub(r"file not found$", r"\g<0>; give its folder with -I", text[len(first[0]) :], count=1, flags=re.M)
    if first[1] in ("<command line>", "<built-in>"):
        return InputError(cause.partition("\n")[0], "the C compiler's flags")
    return InputError(cause.strip()[:_SHOWN], first[1], int(first[2]), int(first[3]))
