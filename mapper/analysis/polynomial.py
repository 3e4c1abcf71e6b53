"""Polynomials with integer factors, modulo 2**32, which is how the machine's integers and addresses wrap."""

from collections.abc import Callable, Iterable, Mapping

Atom = int  # the number of an unknown; see `values.Values.atom`
Monomial = tuple[Atom, ...]  # a product of atoms, in ascending order. The empty product is 1

MODULUS = 2**32


def signed_word(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


class Polynomial:
    """An immutable sum of monomials. `terms` gives the factor of each as a signed word, and holds no zeros."""

    __slots__ = ("terms",)

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = {monomial: signed_word(factor) for monomial, factor in terms.items() if factor % MODULUS}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __repr__(self) -> str:
        return f"Polynomial({self.terms})"

    def __add__(self, other: "Polynomial | int") -> "Polynomial":
        total = dict(self.terms)
        for monomial, factor in ({(): other} if isinstance(other, int) else other.terms).items():
            if added := signed_word(total.get(monomial, 0) + factor):
                total[monomial] = added
            else:
                total.pop(monomial, None)
        return _reduced(total)

    def __sub__(self, other: "Polynomial | int") -> "Polynomial":
        return self + other * -1

    def __mul__(self, other: "Polynomial | int") -> "Polynomial":
        if isinstance(other, int):
            return self if other == 1 else Polynomial({each: factor * other for each, factor in self.terms.items()})
        total: dict[Monomial, int] = {}
        for theirs, their_factor in other.terms.items():
            for ours, our_factor in self.terms.items():
                monomial = tuple(sorted(ours + theirs)) if ours and theirs else ours or theirs
                total[monomial] = total.get(monomial, 0) + our_factor * their_factor
        return Polynomial(total)

    @property
    def constant(self) -> int:
        """The term that has no atom."""
        return self.terms.get((), 0)

    @property
    def moving(self) -> "Polynomial":
        """All terms but the constant."""
        return self._without_term(())

    @property
    def as_number(self) -> int | None:
        """Its value, if it has no atoms."""
        return None if any(self.terms) else self.constant

    @property
    def atoms(self) -> set[Atom]:
        return {atom for monomial in self.terms for atom in monomial}

    @property
    def degree(self) -> int:
        return max(map(len, self.terms)) if self.terms else 0

    def where(self, keeps: Callable[[Monomial], bool]) -> "Polynomial":
        return _reduced({monomial: factor for monomial, factor in self.terms.items() if keeps(monomial)})

    def without(self, atom: Atom) -> "Polynomial":
        """Give the polynomial without the term that is a multiple of this atom alone."""
        return self._without_term((atom,))

    def _without_term(self, monomial: Monomial) -> "Polynomial":
        if monomial not in self.terms:
            return self
        terms = dict(self.terms)
        del terms[monomial]
        return _reduced(terms)

    def slope(self, atom: Atom) -> "Polynomial":
        """Give the amount by which it grows with an atom."""
        having = ((monomial, monomial.index(atom)) for monomial in self.terms if atom in monomial)
        return Polynomial({monomial[:at] + monomial[at + 1 :]: self.terms[monomial] for monomial, at in having})

    def substituted(self, value_of: Callable[[Atom], "Polynomial"]) -> "Polynomial":
        products = []
        for monomial, factor in self.terms.items():
            products.append(number(factor))
            for atom in monomial:
                products[-1] *= value_of(atom)
        return total_of(products)


def number(value: int) -> Polynomial:
    return _reduced({(): signed_word(value)} if value % MODULUS else {})


def variable(atom: Atom) -> Polynomial:
    return _reduced({(atom,): 1})


def total_of(polynomials: Iterable[Polynomial]) -> Polynomial:
    rest = iter(polynomials)
    return sum(rest, next(rest, _ZERO))


def _reduced(terms: dict[Monomial, int]) -> Polynomial:
    """Make a polynomial of terms whose factors are known to be signed words other than zero."""
    polynomial = Polynomial.__new__(Polynomial)
    polynomial.terms = terms
    return polynomial


_ZERO = number(0)
