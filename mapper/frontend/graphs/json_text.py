"""Parse a list in JSON, with the line of each element."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from mapper.frontend.graphs.sketch import enforce_size
from mapper.support.errors import InputError

_BETWEEN = re.compile(r"\s*[\[,]\s*")


def elements(text: str) -> Iterator[tuple[object, int]]:
    whole = _parse(text)
    if not isinstance(whole, list) or not whole:
        is_result = isinstance(whole, dict) and "format_version" in whole
        found = "; this is a file of a result" if is_result else ""
        raise InputError(f"a graph in JSON is a list of at least one node, as in CGRA-Mapper's dfg.json{found}", line=1)
    enforce_size(len(whole), 0)
    decoder, line, start, end = json.JSONDecoder(object_pairs_hook=_without_repeats), 1, 0, 0
    while between := _BETWEEN.match(text, end):
        line, start = line + text.count("\n", start, between.end()), between.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except InputError as error:
            raise InputError(error.cause, line=line) from None
        yield value, line


def _parse(text: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", line=error.lineno, column=error.colno) from None
    except ValueError:
        raise InputError("not a graph: one of its numbers has thousands of digits") from None


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
        raise InputError(f"the key '{repeated[0][:80]}' stands twice in one node")
    return dict(pairs)
