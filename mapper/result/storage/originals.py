"""Bringing the `original` of a stored result from format 2, in which every scalar took a word, to today's."""

from typing import Any

from mapper.ir.types import WORD_BYTES


def original_from_2(stored: dict[str, Any] | None) -> dict[str, Any] | None:
    """Give the stored `original` in today's form.

    The old layout is the source's own only if all data are 32-bit numbers. Otherwise the result is marked as padded.
    A damaged value raises KeyError, TypeError or AttributeError.
    """
    if stored is None:
        return None
    variables = stored.get("globals", [])
    elements = [*filter(None, stored["pointees"]), *(variable["element"] for variable in variables)]
    placed = [
        {
            "name": variable["name"],
            "address": int(variable["address"]) * WORD_BYTES,
            "size": int(variable["count"]) * int(variable["element"]["size"]),
        }
        for variable in variables
    ]
    return {"text": stored["text"], "globals": placed, "is_padded": not all(map(_is_words, elements))}


def _is_words(element: dict[str, Any]) -> bool:
    """Say whether a type holds only 32-bit numbers, with no padding. A pointer is none, since it counted words."""
    fields = element.get("fields")
    if not fields:
        return bool(element["size"] == WORD_BYTES and not element.get("is_pointer"))
    filled = sum(int(field["count"]) * int(field["element"]["size"]) for field in fields)
    return filled == element["size"] and all(_is_words(field["element"]) for field in fields)
