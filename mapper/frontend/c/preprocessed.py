"""Prepare a `.i` file, which is C with the headers of the machine that preprocessed it."""

import json
import re

# What glibc's headers take for granted when GCC reads them.
_GCC_FLAGS = ("-undef", "-D__malloc__(...)=__malloc__", "-Wno-unknown-attributes", "-Wno-gnu-line-marker")
_FLOATS = {"32": "float", "64": "double", "32x": "double", "64x": "long double", "128": "__float128"}


def flags_for(text: str) -> list[str]:
    missing = [name for name in _FLOATS if not re.search(rf"typedef [\w ]+ _Float{name};", text)]
    return [*_GCC_FLAGS, *(f"-D_Float{name}={_FLOATS[name]}" for name in missing)]


def has_wide_long(text: str) -> bool:
    """Say whether its headers make `int64_t` of `long`, which would lose half of its bits on a 32-bit machine."""
    found = re.findall(r"typedef ([\w\s]+?)\s(?:__)?(?:u?int64_t|size_t|ptrdiff_t|intmax_t)\s*;", text)
    return any(words.split().count("long") == 1 for words in found)


def with_own_lines(text: str, file: str) -> str:
    """Make the line markers count this file's own lines. What came from a header keeps a name that says so."""
    lines, source = text.split("\n"), None
    for number, line in enumerate(lines, 1):
        if marker := re.match(r'#\s*(?:line\s+)?\d+\s+"(.*)"([ \d]*)', line):
            source = source or marker[1]
            name = file if marker[1] == source else f"{file} (from {marker[1]})"
            flag = " 3" if "3" in marker[2] else ""  # marks a system header
            lines[number - 1] = f"# {number + 1} {json.dumps(name, ensure_ascii=False)}{flag}"
    return "\n".join(lines)
