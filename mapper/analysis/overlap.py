"""Which accesses can touch the same word, found by sorting them into classes and not by trying each pair.

A set of accesses is an integer that has a bit for each, by its index in the list of all accesses.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from mapper.analysis.arrays import ANYWHERE, Arrays
from mapper.analysis.polynomial import MODULUS, Polynomial
from mapper.ir.ops import Op
from mapper.ir.types import WORD_BYTES
from mapper.support.deadline import checkpoint

if TYPE_CHECKING:
    from mapper.analysis.nest_values import NestValues


def set_of(indices: Iterable[int]) -> int:
    return sum(1 << index for index in indices)


def members(accesses: int) -> Iterator[int]:
    """Give the indices in a set, in ascending order."""
    while accesses:
        yield (accesses & -accesses).bit_length() - 1
        accesses &= accesses - 1


def classes(indices: Iterable[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    found = defaultdict(list)
    for index in indices:
        found[key(index)].append(index)
    return list(found.values())


def same_word(accesses: Sequence[Op], values: "NestValues") -> list[int]:
    """For each access, give those that have its address, its size and the type of its value."""
    keys = [(values.comparable_address(op), op.size, op.type or op.operands[0].type) for op in accesses]
    sets: dict[Hashable, int] = defaultdict(int)
    for index, key in enumerate(keys):
        sets[key] |= 1 << index
    return [sets[key] for key in keys]


def sharing_an_array(accesses: Sequence[Op], arrays: Arrays) -> list[int]:
    """For each access, give those that can point into one of its arrays."""
    users: dict[str, int] = defaultdict(int)
    for index, access in enumerate(accesses):
        for array in arrays.of(access):
            users[array] |= 1 << index
    shared = []
    for access in accesses:
        others = (1 << len(accesses)) - 1 if ANYWHERE in arrays.of(access) else users[ANYWHERE]
        for array in arrays.of(access):
            others |= users[array]
        shared.append(others)
    return shared


def overlapping(accesses: Sequence[Op], values: "NestValues") -> list[int]:
    """For each access, give those that touch one of its bytes in the same iteration, for some values of the atoms."""
    addresses = [values.comparable_address(access) for access in accesses]
    if not any(access.size for access in accesses):
        return meeting(addresses)
    owners, bytes = [], []
    for index, (access, address) in enumerate(zip(accesses, addresses, strict=True)):
        first = address if access.size else address * WORD_BYTES
        for offset in range(access.size or WORD_BYTES):
            owners.append(index)
            bytes.append(first + offset)
    found, owners_of = [0] * len(accesses), dict[int, int]()
    for index, met in zip(owners, meeting(bytes), strict=True):
        if met not in owners_of:
            owners_of[met] = set_of({owners[byte] for byte in members(met)})
        found[index] |= owners_of[met]
    return found


def meeting(addresses: Sequence[Polynomial]) -> list[int]:
    """For each address, give those that equal it for some values of the monomials.

    This is the GCD test modulo 2**32, where an odd factor reaches every word. So two addresses never meet exactly if,
    modulo some power of two, their factors agree and their constants do not.
    """
    meets = [(1 << len(addresses)) - 1] * len(addresses)
    waiting = [(list(range(len(addresses))), 2)]
    while waiting:
        checkpoint()
        indices, modulus = waiting.pop()
        if len({addresses[index].constant for index in indices}) < 2 or modulus > MODULUS:
            continue
        for same_factors, parts in _congruent(addresses, indices, modulus):
            for same_constant in parts:
                if apart := same_factors & ~set_of(same_constant):
                    for index in same_constant:
                        meets[index] &= ~apart
                waiting.append((same_constant, 2 * modulus))
    return meets


def _congruent(
    addresses: Sequence[Polynomial], indices: list[int], modulus: int
) -> Iterator[tuple[int, list[list[int]]]]:
    """Give each set of addresses whose factors agree, with its parts whose constants agree too."""

    def factors(index: int) -> Hashable:
        terms = addresses[index].terms.items()
        return frozenset((monomial, factor % modulus) for monomial, factor in terms if monomial and factor % modulus)

    for group in classes(indices, factors):
        yield set_of(group), classes(group, lambda index: addresses[index].constant % modulus)
