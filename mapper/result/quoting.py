"""What a result keeps of its source: the file's name, and the lines around those that its ops come from."""

from collections.abc import Iterable
from pathlib import PurePath

from mapper.frontend.kernel import Kernel, Source
from mapper.ir.quotes import Quote

_WHOLE = 120  # if the kernel's own file has so few lines, it is kept whole
_AROUND = 4  # the lines that are kept on each side of one that an op comes from
_WIDTH = 400  # the characters that are kept of a line
_GENERIC_STEMS = ("kernel", "main")


def file_name(source: Source) -> str:
    """Give the name by which a result calls its source, or "" for a text.

    A suite may call every file `kernel.c`, and then the folder's name is added to tell them apart.
    """
    path = PurePath(source.name)
    if source.folder is None:
        return ""
    return f"{path.parent.name}/{path.name}" if path.stem in _GENERIC_STEMS and path.parent.name else path.name


def quoted(source: Source, kernel: Kernel) -> tuple[Quote, ...]:
    """Give the lines to keep of the kernel's own file, and then of each header that an op comes from."""
    own, *headers = kernel.quotes or [Quote("", dict(enumerate(source.text.rstrip().split("\n"), 1)))]
    ops = kernel.code.by_id.values()
    spots = {spot for op in ops for spot in op.spots}
    used = own.lines if len(own.lines) <= _WHOLE else [spot.line for spot in spots if not spot.file]
    quotes = [Quote(own.file or file_name(source), _near(own, used))]
    for header in headers:
        if lines := [spot.line for spot in spots if spot.file == header.file]:
            quotes.append(Quote(header.file, _near(header, lines)))
    return tuple(quotes)


def _near(quote: Quote, lines: Iterable[int]) -> dict[int, str]:
    near = {line + step for line in lines for step in range(-_AROUND, _AROUND + 1)}
    return {number: quote.lines[number].rstrip()[:_WIDTH] for number in sorted(near & quote.lines.keys())}
