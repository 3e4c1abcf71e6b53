"""Conditions on integer variables, read from the text in which the dependence test spells them.

The text is in isl's syntax, of which it uses `and`, `or`, brackets and chained comparisons of linear sums.
"""

import ast
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, product
from math import gcd, prod
from typing import NamedTuple

UNBOUNDED = 2**100  # far beyond any value of a word, and any count of iterations

_MOST_CASES = 32

Terms = tuple[tuple[str, int], ...]  # variables with their factors, in the order of their names
_Sum = dict[str, int]  # a factor for each variable, and the constant under the empty name


class TooManyCases(Exception):
    """A condition has so many cases that it is better left in one piece."""


class Constraint(NamedTuple):
    """It says that a sum of terms lies from `least` to `most`. The factors are coprime, and the first is positive."""

    terms: Terms
    least: int
    most: int

    def __str__(self) -> str:
        total = " + ".join(f"{factor} * {name}" for name, factor in self.terms) or "0"
        lower = f"{self.least} <= " if self.least > -UNBOUNDED else ""
        upper = f" <= {self.most}" if self.most < UNBOUNDED else ""
        return f"{lower}{total}{upper}"


Case = tuple[Constraint, ...]  # it holds if all its constraints do


@lru_cache(maxsize=20_000)
def cases_of(condition: str) -> tuple[Case, ...]:
    """Give the cases of which one holds exactly if the condition does. This is its disjunctive normal form."""
    return tuple(_cases(ast.parse(condition.replace(" = ", " == "), mode="eval").body))


def all_of(conditions: Iterable[Sequence[Case]]) -> list[Case]:
    """Give the cases of a conjunction. This may raise `TooManyCases`."""
    parts = list(conditions)
    if prod(map(len, parts)) > _MOST_CASES:
        raise TooManyCases
    return [tuple(chain.from_iterable(choice)) for choice in product(*parts)]


def _cases(node: ast.expr) -> list[Case]:
    match node:
        case ast.BoolOp(ast.And(), parts):
            return all_of(map(_cases, parts))
        case ast.BoolOp(ast.Or(), parts):
            return [case for part in parts for case in _cases(part)]
        case ast.Compare(first, relations, others):
            differences = [_difference(left, right) for left, right in pairwise(map(_sum, (first, *others)))]
            return all_of(map(_compared_with_zero, differences, relations))
    raise ValueError(f"{ast.unparse(node)} is no condition")


def _compared_with_zero(difference: _Sum, relation: ast.cmpop) -> list[Case]:
    constant = difference.pop("", 0)
    terms = sorted(term for term in difference.items() if term[1])
    cases: list[Case] = []
    for least, most in _RANGES[type(relation)]:
        if terms:
            cases.append((_normal(terms, least, most, constant),))
        elif least <= constant <= most:
            cases.append(())
    return cases


def _normal(terms: list[tuple[str, int]], least: int, most: int, constant: int) -> Constraint:
    """Give the constraint that the terms and the constant add up to something from `least` to `most`."""
    divisor = gcd(*(factor for _, factor in terms))
    least = -((constant - least) // divisor) if least > -UNBOUNDED else least
    most = (most - constant) // divisor if most < UNBOUNDED else most
    if terms[0][1] < 0:
        divisor, least, most = -divisor, -most, -least
    return Constraint(tuple((name, factor // divisor) for name, factor in terms), least, most)


def _sum(node: ast.expr) -> _Sum:
    total: _Sum = {}
    waiting = [(node, 1)]  # the parts that are yet to be added, each with its factor
    while waiting:
        node, factor = waiting.pop()
        if isinstance(node, ast.Name):
            total[node.id] = total.get(node.id, 0) + factor
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            waiting.append((node.right, factor * _number(node.left)))
        elif isinstance(node, ast.BinOp):
            waiting += (node.left, factor), (node.right, factor * _SIGNS[type(node.op)])
        elif isinstance(node, ast.UnaryOp):
            waiting.append((node.operand, factor * _SIGNS[type(node.op)]))
        else:
            total[""] = total.get("", 0) + factor * _number(node)
    return total


def _number(node: ast.expr) -> int:
    number = node.value if isinstance(node, ast.Constant) else ast.literal_eval(node)
    assert isinstance(number, int)
    return number


def _difference(first: _Sum, second: _Sum) -> _Sum:
    return first | {name: first.get(name, 0) - factor for name, factor in second.items()}


_SIGNS: dict[type[ast.AST], int] = {ast.Add: 1, ast.Sub: -1, ast.USub: -1}
# For each relation, the ranges in which the difference of its sides may lie.
_RANGES: dict[type[ast.cmpop], list[tuple[int, int]]] = {
    ast.Lt: [(-UNBOUNDED, -1)],
    ast.LtE: [(-UNBOUNDED, 0)],
    ast.Eq: [(0, 0)],
    ast.GtE: [(0, UNBOUNDED)],
    ast.Gt: [(1, UNBOUNDED)],
    ast.NotEq: [(-UNBOUNDED, -1), (1, UNBOUNDED)],
}
