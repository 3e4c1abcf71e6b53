"""Choose which of a user's flags reach the compiler: those that say how the source is to be read, and no others."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mapper.support.errors import InputError

FOLDERS = ("-I", "-isystem", "-iquote", "-idirafter")
FILES = ("-include", "-imacros")

_VALUED = (*FOLDERS, *FILES, "-D", "-U", "-l", "-L")
_PASSED = re.compile(
    r"--?std=[\w+:]+|-ansi|-w|-pedantic(-errors)?|-trigraphs|-W(?![alp],)[-\w+=#]*|-f(bracket|template|constexpr)-"
    r"(depth|steps)=\d+|-f(no-)?((un)?signed-char|wrapv|strict-(aliasing|overflow)|permissive|common|gnu89-inline|"
    r"ms-extensions|asm|gnu-keywords|dollars-in-identifiers|rtti|exceptions|operator-names|char8_t|access-control|"
    r"delayed-template-parsing|math-errno)"
)
_IGNORED = re.compile(
    r"-O\w?|-g[-\w]*|-[cS]|-emit-llvm|-pipe|-pthread|-static|-m32|-m(arch|tune|cpu)=.*|-Wl,.*|-ffp-contract=off|"
    r"-fno-(fast-math|builtin.*|openmp)|-f(no-)?(pi[ce]|PI[CE]|(slp-|tree-)?vectorize|unroll-loops|inline[-\w]*|"
    r"omit-frame-pointer|stack-protector[-\w]*|discard-value-names|(function|data)-sections)"
)
_REASONS = {
    r"-Ofast|-ffast-math|-f(unsafe|associative|reciprocal|finite)-math.*|-ffp-.*": "would change float results; "
    "mapper's own --fast-math lets it regroup sums",
    r"-m.*|--?target.*|-fshort-.*|-fpack-struct.*": "would change the machine, which is fixed at 32 bits",
}


class Flag(NamedTuple):
    name: str
    value: str = ""


def parse_flags(given: str | Sequence[str]) -> tuple[list[Flag], list[str]]:
    """Give the flags for the compiler, and those that mean nothing here. Refuse any other."""
    flags = list(_flags(given))
    ignored = [flag for flag in flags if flag.name in ("-l", "-L") or _IGNORED.fullmatch(flag.name)]
    for name, _ in flags:
        if name not in _VALUED and not _IGNORED.fullmatch(name) and not _PASSED.fullmatch(name):
            usual = "is not passed on; give -D, -U, -I, -include, -std=, -W or a flag for the dialect, such as -fwrapv"
            reason = next((reason for kind, reason in _REASONS.items() if re.fullmatch(kind, name)), usual)
            raise InputError(f"'{name[:80]}' {reason}", "cflags")
    return [flag for flag in flags if flag not in ignored], ["".join(flag) for flag in ignored]


def command_word(flag: Flag) -> str:
    """Spell a flag for the compiler, which runs in another folder. A file that is not here is left to its search."""
    is_path = flag.name in FOLDERS or (flag.name in FILES and os.access(flag.value, os.R_OK))
    return flag.name + (str(Path(flag.value).absolute()) if is_path else flag.value)


def _flags(given: str | Sequence[str]) -> Iterator[Flag]:
    if not isinstance(given, Sequence) or not all(isinstance(word, str) for word in given):
        raise InputError("it is a string as for a shell, or a list of strings with one word each", "cflags")
    try:
        words = iter(shlex.split(given) if isinstance(given, str) else given)
    except ValueError as error:
        raise InputError(f"{str(error).lower()}; write the flags as for a shell", "cflags") from None
    for word in words:
        name = next((each for each in _VALUED if word.startswith(each)), word)
        value = word.removeprefix(name) or (next(words, "") if name in _VALUED else "")
        if name in _VALUED and (not value or value[0] in "-@" or "\0" in value):
            raise InputError(f"'{name}' needs a name after it", "cflags")
        yield Flag(name, value)
