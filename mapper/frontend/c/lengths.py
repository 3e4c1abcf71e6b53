"""Read the lengths that parameters are declared with, as in `int bins[32]`. The compiler drops them."""

import ast
import operator
import re
from collections.abc import Iterable
from contextlib import suppress

from mapper.frontend.c.pragmas import Line

_HEAD_LINES = 100  # the most that a list of parameters is followed for
_LONGEST = 2**28
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.floordiv}


def declared_lengths(lines: Iterable[Line], file: str, line: int, function: str) -> dict[str, int]:
    """Give the lengths by the parameters' names, for the function whose name stands on this line.

    A length must be made of numbers alone, once macros are expanded.
    """
    text = " ".join(each.text for each in lines if each.file == file and 0 <= each.number - line < _HEAD_LINES)
    head = re.search(rf"\b{re.escape(function)}\s*\(([^{{;]*)\{{", text)
    lengths = {}
    for name, inside in re.findall(r"(\w+)\s*\[([^]]{1,200})\]", head[1] if head else ""):
        spelt = re.sub(r"\b(static|const|(__)?restrict(__)?)\b|(?<=\d)[uUlL]+\b", "", inside)
        with suppress(SyntaxError, ValueError, ZeroDivisionError):
            lengths[name] = _value(ast.parse(spelt.strip(), mode="eval").body)
    return lengths


def _value(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            value = number
        case ast.BinOp(left, ast.LShift(), right):
            value = _value(left) << min(_value(right), 32)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_value(left), _value(right))
        case _:
            raise ValueError("not a number")
    if not 0 <= value <= _LONGEST:
        raise ValueError("not a length")
    return value
