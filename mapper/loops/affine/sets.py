"""Sets of integer points and affine functions on them, as the integer set library isl holds them.

Every unknown is one of isl's *parameters*, whether it is a counter or a size, since isl lines those up by name. Each
stands for an atom of `analysis.polynomial`. The counters of new loops have no atom yet, and take negative numbers.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce

import islpy as isl

from mapper.analysis.integer_sets import spelt
from mapper.analysis.polynomial import Atom, Monomial, Polynomial, number, variable
from mapper.ir.ranges import SIGNED_WORD
from mapper.support.deadline import checkpoint

LARGEST_NUMBER = 2**29  # a polynomial's factors wrap at 2**31, so only those well below that count as true integers

_MOST_OPERATIONS = 600_000  # that isl may spend on one primitive
_THREAD = threading.local()  # each thread has a context of its own, so the limit on its work binds no other user of isl
_PARAMETER = isl.dim_type.param


class Refusal(Exception):
    """The loops cannot be transformed as asked. The text says why."""


def isl_context() -> isl.Context:
    if not hasattr(_THREAD, "context"):
        _THREAD.context = isl.Context()
        _THREAD.context.set_max_operations(_MOST_OPERATIONS)
    context: isl.Context = _THREAD.context
    return context


@contextmanager
def bounded_work() -> Iterator[None]:
    """Give isl a fresh allowance of work for this block, and refuse if that does not suffice."""
    checkpoint()
    isl_context().reset_operations()
    try:
        yield
    except isl.Error as error:
        raise Refusal("its loops are too intricate to be analysed") from error


def constant_range(atom: Atom, points: isl.Set) -> range | None:
    """Give the range from the least value that an atom has in some points to the greatest, if both are constants."""
    values = function_of(variable(atom)).intersect_params(points)
    least, most = values.min_val(), values.max_val()
    return range(integer(least), integer(most) + 1) if least.is_int() and most.is_int() else None


def integer(value: isl.Val) -> int:
    """Give one of isl's integers. isl prints it for that, and gives no text if its allowance of work is used up."""
    text = value.to_str()
    if not text:
        raise isl.Error("no work is left for printing")
    return int(text)


def new_counter(depth: int) -> Atom:
    return -1 - depth


def name_of(atom: Atom) -> str:
    return f"v{atom}" if atom >= 0 else f"c{-atom}"


def atoms_of(points: isl.Set | isl.BasicSet | isl.Aff | isl.PwAff) -> list[Atom]:
    names = (points.get_dim_name(_PARAMETER, index) or "" for index in range(points.dim(_PARAMETER)))
    return [int(name[1:]) if name[0] == "v" else -int(name[1:]) for name in names]


def everything() -> isl.Set:
    return isl.Set.universe(isl.Space.unit(isl_context()))


def nothing() -> isl.Set:
    return isl.Set.empty(isl.Space.unit(isl_context()))


def union_of(sets: Iterable[isl.Set]) -> isl.Set:
    return reduce(isl.Set.union, sets, nothing()).coalesce()


def function_of(linear: Polynomial) -> isl.PwAff:
    """Give isl's form of a linear polynomial."""
    names = ", ".join(map(name_of, sorted(linear.atoms)))
    text = spelt({tuple(map(name_of, monomial)): factor for monomial, factor in linear.terms.items()})
    return isl.PwAff(f"[{names}] -> {{ [({text})] }}", context=isl_context())


def polynomial_of(function: isl.Aff) -> Polynomial:
    """Give an affine function as a polynomial. One that divides is refused."""
    terms: dict[Monomial, isl.Val] = {(): function.get_constant_val()}
    for index, atom in enumerate(atoms_of(function)):
        terms[atom,] = function.get_coefficient_val(_PARAMETER, index)
    if function.involves_locals() or not all(factor.is_int() for factor in terms.values()):
        raise Refusal("its new loops would have to skip values")
    numbers = {monomial: integer(factor) for monomial, factor in terms.items()}
    if any(abs(each) >= 2 * LARGEST_NUMBER for each in numbers.values()):
        raise Refusal("its new bounds might overflow")
    return Polynomial(numbers)


def inequalities_of(points: isl.BasicSet) -> list[Polynomial]:
    """Give polynomials that are all at least 0 exactly in these points."""
    found = []
    for constraint in points.get_constraints():
        found.append(polynomial_of(constraint.get_aff()))
        if constraint.is_equality():
            found.append(found[-1] * -1)
    return found


def satisfying(inequalities: Iterable[Polynomial]) -> isl.Set:
    """Give the points in which all these polynomials are at least 0."""
    return reduce(isl.Set.intersect, (function_of(each).nonneg_set() for each in inequalities), everything())


def without(points: isl.Set, atoms: Iterable[Atom]) -> isl.Set:
    """Project some unknowns out: give the values of the others for which these have any value at all."""
    for atom in atoms:
        if (index := points.find_dim_by_name(_PARAMETER, name_of(atom))) >= 0:
            points = points.project_out(_PARAMETER, index, 1)
    return points


def hull_of(points: isl.Set) -> isl.Set:
    """Give a convex set around some points, which has no bounds but theirs, moved outwards as far as is needed."""
    return isl.Set.from_basic_set(points.remove_divs().coalesce().simple_hull())


def tuple_of(name: str, atoms: Iterable[Atom]) -> isl.MultiId:
    """Give a tuple such as `S1[i, j]`, by which parameters are turned into the coordinates of a point."""
    return isl.MultiId(f"{{ {name}[{', '.join(map(name_of, atoms))}] }}", context=isl_context())


def vector_of(functions: Iterable[isl.PwAff]) -> isl.Set:
    """Give the point whose coordinates are the values of these functions."""
    return reduce(isl.Set.flat_product, map(isl.Set.from_pw_aff, functions), isl.Set.from_params(everything()))


def single_piece(function: isl.PwAff, where: isl.Set) -> isl.Aff | None:
    """Give an affine function that agrees with a piecewise one in these points, if one of its pieces does."""
    for _, piece in function.get_pieces():
        if where.is_subset(function.eq_set(isl.PwAff.from_aff(piece))):
            return piece
    return None


def affine_form(function: isl.PwAff, where: isl.Set) -> Polynomial:
    """Give a polynomial that agrees with a piecewise function in these points, or refuse if it has several cases."""
    piece = single_piece(function, where)
    if piece is None:
        raise Refusal("its new order is not affine")
    return polynomial_of(piece)


def within_a_word(value: isl.PwAff) -> isl.Set:
    least, most = (function_of(number(each)) for each in SIGNED_WORD)
    return value.ge_set(least).intersect(value.le_set(most))


def beyond_a_word(value: isl.PwAff) -> isl.Set:
    return within_a_word(value).complement()
