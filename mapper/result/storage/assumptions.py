"""What the programs of format version 2 assumed of their arguments without saying so."""

import re
from collections.abc import Iterator
from typing import Any

from mapper.targets import TARGETS

Json = dict[str, Any]

_STORES = ("store", "store_indexed", "memset")


def assumed_by_2(document: Json) -> Iterator[Json]:
    """Give the requirements of a stored result, in their stored form."""
    source, options = document["source"], document["options"]
    signature = source["signature"]
    ops = [op for block in source["blocks"] for op in block["ops"]] if "blocks" in source else source["ops"]
    pointers = [n for n, type in enumerate(signature["parameters"]) if type.startswith(("!llvm.ptr", "memref"))]
    may_depend = len(pointers) > 1 or (pointers and signature["image"]["words"])
    if may_depend and not options.get("may_alias") and any(op["opcode"] in _STORES for op in ops):
        yield {"kind": "apart", "arguments": pointers}
    target = TARGETS.get(options.get("target"))
    if target is None or not target.word:
        return
    arguments, is_loaded = _wide_sizes(ops)
    if unbound := sorted(index for index in arguments if str(index) not in options.get("args", {})):
        yield {"kind": "fits_word", "arguments": unbound}
    if is_loaded:
        yield {"kind": "fits_word"}


def _wide_sizes(ops: list[Json]) -> tuple[set[int], bool]:
    """Find the 64-bit arguments that reach an address or a comparison, and say whether a loaded value does.

    A target with one type of word took those for signed words. Of any other 64-bit value it read only the low half.
    """
    by_id, arguments, is_loaded, seen = {op["id"]: op for op in ops}, set[int](), False, set[int]()
    users = (op for op in ops if op["opcode"].startswith(("gep", "icmp", "load", "store")))
    waiting = [x for op in users for x in (op["operands"][1:] if op["opcode"] in _STORES else op["operands"])]
    while waiting:
        value = waiting.pop()
        if not _is_wide(value["type"]):
            continue
        if "index" in value:
            arguments.add(value["index"])
        elif value.get("id") in by_id and value["id"] not in seen:
            seen.add(value["id"])
            is_loaded |= by_id[value["id"]]["opcode"].startswith("load")
            waiting += by_id[value["id"]]["operands"]
    return arguments, is_loaded


def _is_wide(type: str) -> bool:
    return re.fullmatch(r"i[0-9]+", type) is not None and int(type[1:]) > 32
