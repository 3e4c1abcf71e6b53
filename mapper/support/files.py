"""Reading and writing the files that users hand over and get back."""

import codecs
import os
import re
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from mapper.support import limits
from mapper.support.errors import InputError, reading

_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_Parser):  # type: ignore[misc,valid-type]
    """A YAML loader that refuses what PyYAML would silently misread: repeated keys, and octal or base-60 numbers."""

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        if not hasattr(node, "is_checked"):  # a merge with `<<` may repeat keys, so check only before the first
            _refuse_repeats(node)
            node.is_checked = True  # type: ignore[attr-defined]
        super().flatten_mapping(node)

    def whole_number(self, node: yaml.ScalarNode) -> int:
        if re.match(r"[-+]?0[0-9_]|.*:", node.value):
            cause = f"YAML reads {node.value} as {self.construct_yaml_int(node)}; write a plain number, or quote it"
            raise InputError(cause, line=node.start_mark.line + 1, column=node.start_mark.column + 1)
        return int(self.construct_yaml_int(node))


def _refuse_repeats(node: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
        line, column = key.start_mark.line + 1, key.start_mark.column + 1
        if key.value in lines:
            cause = f"the key '{key.value}' stands twice, first on line {lines[key.value]}; join the two"
            raise InputError(cause, line=line, column=column)
        lines[key.value] = line


def _c_escapes(error: UnicodeError) -> tuple[str, int]:
    """Decode bytes of a C file that are not UTF-8 as octal escapes.

    C may hold any byte. The escape means the same byte in a literal, and does no harm in a comment.
    """
    if not isinstance(error, UnicodeDecodeError) or error.object.startswith(codecs.BOM_UTF16_LE, error.start):
        raise error
    return "".join(f"\\{byte:o}" for byte in error.object[error.start : error.end]), error.end


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.whole_number)
codecs.register_error("mapper.c", _c_escapes)


def shipped(folder: str) -> Path:
    """Find the `arch` or `examples` folder, which lies inside the package in a wheel and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def examples() -> dict[str, Path]:
    """The C kernels that come with mapper, by name."""
    return {path.stem: path for path in sorted(shipped("examples").glob("*.c"))}


def read_text(path: Path, limit: int = limits.FILE_BYTES, is_c: bool = False) -> str:
    """Read a user's text file. Raise an InputError if it is unreadable, binary, empty or too large."""
    errors = "mapper.c" if is_c or path.suffix.lower() == ".c" else "strict"
    with reading(str(path)):
        try:
            limits.enforce("the file's size in bytes", path.stat().st_size, limit)
            with path.open(encoding="utf-8-sig", errors=errors) as file:
                return clean_text(file.read(limit + 1), limit)
        except UnicodeDecodeError as error:
            raise InputError(f"not UTF-8 text (byte {error.start}): it is binary, or saved otherwise") from None
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    with reading(str(path)):
        try:
            limits.enforce("the file's size in bytes", path.stat().st_size, limits.FILE_BYTES)
            if not path.is_file():
                raise InputError("is not a regular file")
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None


def clean_text(text: str, limit: int = limits.FILE_BYTES) -> str:
    """Drop a byte order mark and carriage returns, and refuse text that is binary, empty or too large."""
    limits.enforce("the text's size in bytes", len(text), limit)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode()
    if "\0" in text:
        raise InputError("holds a NUL byte: it is binary or UTF-16, not UTF-8 text")
    if not text.strip():
        raise InputError("is empty")
    return text


def write_text(path: Path, text: str) -> None:
    """Write a file whole or not at all."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, encoding="utf-8", newline="\n")
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", os.fspath(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def parse_yaml(text: str, node_limit: int = limits.YAML_NODES) -> Any:
    """Parse a user's YAML within the limits on its size. An error names its line and column where they are known."""
    try:
        with suppress(_NotPlain, InputError, yaml.YAMLError, ValueError):  # the full loader finds the same fault
            return _plain_yaml(text, node_limit)
        _measure_yaml(text, node_limit)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (0, 0)
        raise InputError(f"not valid YAML: {error.problem}", line=line, column=column) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # as from `!!bool x`
        raise InputError(f"not valid YAML: a value does not fit its type ({error})") from None


def yaml_line(text: str, path: tuple[str | int, ...]) -> int:
    """Give the line of the deepest key or item along `path` that the document has."""
    node, line = yaml.compose(text, _Loader), 0
    for step in path:
        if isinstance(node, yaml.MappingNode):
            found = [(key, value) for key, value in node.value if key.value == step]
        elif isinstance(node, yaml.SequenceNode):
            found = [(item, item) for index, item in enumerate(node.value) if index == step]
        else:
            found = []
        if not found:
            break
        label, node = found[-1]
        line = label.start_mark.line + 1
    return line


class _NotPlain(Exception):
    """The document needs the full loader."""


def _plain_yaml(text: str, node_limit: int) -> Any:
    """Build a document straight from the parser's events, which is several times as fast as the full loader.

    It must be one document within the limits, with no anchor, tag or merge, and with distinct strings as its keys.
    """
    loader = _Loader(text)
    scalars: dict[tuple[str, tuple[bool, bool]], Any] = {}  # what each spelling stands for
    items: list[Any] = []  # those of the innermost open collection; in a map, keys and values take turns
    outer: list[list[Any]] = []
    for _ in range(node_limit):
        event = loader.get_event()
        kind = type(event)
        if kind is yaml.ScalarEvent and event.anchor is None and event.tag is None:
            spelling = event.value, event.implicit
            if spelling not in scalars:
                tag = loader.resolve(yaml.ScalarNode, *spelling)
                scalars[spelling] = loader.construct_object(yaml.ScalarNode(tag, event.value, event.start_mark))
            items.append(scalars[spelling])
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if event.anchor is not None or event.tag is not None or len(outer) == limits.NESTING:
                break
            outer.append(items)
            items = []
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            collection = _as_map(items) if kind is yaml.MappingEndEvent else items
            items = outer.pop()
            items.append(collection)
        elif kind is yaml.StreamEndEvent and len(items) == 1:
            return items[0]
        elif kind not in (yaml.StreamStartEvent, yaml.DocumentStartEvent, yaml.DocumentEndEvent):
            break
    raise _NotPlain


def _as_map(items: list[Any]) -> dict[str, Any]:
    entries = {key: value for key, value in zip(items[::2], items[1::2], strict=True) if type(key) is str}
    if 2 * len(entries) < len(items):
        raise _NotPlain
    return entries


def _measure_yaml(text: str, node_limit: int) -> None:
    """Refuse a document that nests too deeply, or whose aliases expand to too much, without building it."""
    sizes: dict[str | None, int] = {}  # the number of nodes under each anchor
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and the total when it began
    total = 0
    for event in yaml.parse(text, _Loader):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = node_limit  # an alias inside its own anchor never ends
            limits.enforce("the nesting depth", len(opened), limits.NESTING, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        limits.enforce("the number of YAML nodes, with aliases expanded,", total, node_limit, line)
