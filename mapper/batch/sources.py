"""A copy of a kernel and its headers. A worker compiles the copy, so the fingerprint covers what it compiles."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mapper.frontend.read import COMPILED, SUFFIXES
from mapper.support.files import read_bytes

_INCLUDE = re.compile(
    r"(?:#\s*(?:include_next|include|import|embed)\b|__has_(?:include_next|include|embed)\s*\()"
    r'\s*(?:"([^"\n]+)"|<([^>\n]+)>|(\w))'
)
_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_FILE_NAME = re.compile(r"[\w./+-]*\.[A-Za-z]\w*")


@dataclass(frozen=True)
class Sources:
    """A kernel, the files that it is linked with, and their headers.

    All paths are absolute, as on the machine where the batch was started.
    """

    kernel: Path
    files: dict[Path, bytes]
    include: tuple[Path, ...] = ()
    define: tuple[str, ...] = ()
    link: tuple[Path, ...] = ()

    def write_under(self, root: Path) -> None:
        for folder in (*self.include, *(path.parent for path in self.files)):
            under(root, folder).mkdir(parents=True, exist_ok=True)
        for path, content in self.files.items():
            under(root, path).write_bytes(content)


def under(root: Path, path: Path) -> Path:
    """Give the place of an absolute path's copy under `root`."""
    return root.joinpath(*path.parts[1:])


def absolute(path: Path) -> Path:
    """Make a path absolute and remove each `..`. Symbolic links stay, since they are part of a kernel's name."""
    return Path(os.path.normpath(path.absolute()))


def copy_sources(kernel: Path, include: Sequence[Path], define: Sequence[str], link: Sequence[Path] = ()) -> Sources:
    """Read a kernel, the files to link it with, and every header that they may include directly or indirectly."""
    files = {absolute(path): read_bytes(path) for path in (kernel, *link)}
    linked = tuple(files)[1:]
    if SUFFIXES.get(kernel.suffix.lower()) not in COMPILED:
        return Sources(absolute(kernel), files, link=linked)
    unread = [kernel, *link]
    while unread:
        path = unread.pop()
        for header in _headers(files[absolute(path)], [path.parent, *include], define, list(files.values())):
            if absolute(header) not in files:
                files[absolute(header)] = read_bytes(header)
                unread.append(header)
    return Sources(absolute(kernel), files, tuple(map(absolute, include)), tuple(define), linked)


def _headers(content: bytes, folders: Sequence[Path], define: Sequence[str], known: Sequence[bytes]) -> Iterator[Path]:
    """Yield every file that an #include may mean, whichever way the conditions around it go."""
    found = _INCLUDE.findall(_code(content))
    names = {quoted or angled for quoted, angled, macro in found if not macro}
    if any(macro for *_, macro in found):  # a macro may expand to any header nearby, or any that the code names
        names |= {header.name for folder in folders for header in folder.glob("*.h*")}
        names |= {name for text in (*define, *map(_code, known)) for name in _FILE_NAME.findall(text)}
    places = (folder / name for name in sorted(names) for folder in folders)
    return filter(os.path.isfile, places)


def _code(content: bytes) -> str:
    """Join continued lines and remove comments."""
    joined = re.sub(r"\\\r?\n", "", os.fsdecode(content))
    return _COMMENT.sub(lambda found: found[1] or " ", joined)
