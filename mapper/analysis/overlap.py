"""Which accesses can touch one word, found by sorting them into classes and not by trying each pair.

A set of accesses is an integer with a bit for each, by its place in the list.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from mapper.analysis.addresses import ANYWHERE, WORDS, Addresses, Sum
from mapper.ir.ops import Op
from mapper.support.deadline import checkpoint


def set_of(places: Iterable[int]) -> int:
    return sum(1 << place for place in places)


def members(accesses: int) -> Iterator[int]:
    """From the first to the last."""
    while accesses:
        yield (accesses & -accesses).bit_length() - 1
        accesses &= accesses - 1


def classes(places: Iterable[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    found = defaultdict(list)
    for place in places:
        found[key(place)].append(place)
    return list(found.values())


def alike(keys: Sequence[Hashable]) -> list[int]:
    """For each access, those with the same key."""
    sets: dict[Hashable, int] = defaultdict(int)
    for place, key in enumerate(keys):
        sets[key] |= 1 << place
    return [sets[key] for key in keys]


def sharing_an_array(accesses: Sequence[Op], addresses: Addresses) -> list[int]:
    """For each access, those that can point into one of its arrays."""
    users: dict[str, int] = defaultdict(int)
    for place, access in enumerate(accesses):
        for array in addresses.arrays(access):
            users[array] |= 1 << place
    shared = []
    for access in accesses:
        arrays = addresses.arrays(access)
        others = (1 << len(accesses)) - 1 if ANYWHERE in arrays else users[ANYWHERE]
        for array in arrays:
            others |= users[array]
        shared.append(others)
    return shared


def overlapping(accesses: Sequence[Op], addresses: Addresses) -> list[int]:
    """For each access, those that touch one of its bytes for some values of the unknowns."""
    if not any(access.size for access in accesses):
        return meeting([addresses.address(access) for access in accesses])
    owned = [(place, byte) for place, access in enumerate(accesses) for byte in addresses.bytes(access)]
    found, owners = [0] * len(accesses), dict[int, int]()
    for (place, _), met in zip(owned, meeting([byte for _, byte in owned]), strict=True):
        if met not in owners:
            owners[met] = set_of({owned[other][0] for other in members(met)})
        found[place] |= owners[met]
    return found


def meeting(sums: Sequence[Sum]) -> list[int]:
    """For each sum, those that equal it for some values of the unknowns.

    This is the GCD test modulo 2**32, where an odd factor reaches every word. So two sums never meet exactly if,
    modulo some power of two, their factors agree and their constants do not.
    """
    meets = [(1 << len(sums)) - 1] * len(sums)
    waiting = [(list(range(len(sums))), 2)]
    while waiting:
        checkpoint()
        places, modulus = waiting.pop()
        if len({sums[place].constant for place in places}) < 2 or modulus > WORDS:
            continue
        for same_factors, same_constants in _congruent(sums, places, modulus):
            for group in same_constants:
                apart = same_factors & ~set_of(group)
                for place in group if apart else ():
                    meets[place] &= ~apart
                waiting.append((group, 2 * modulus))
    return meets


def _congruent(sums: Sequence[Sum], places: list[int], modulus: int) -> Iterator[tuple[int, list[list[int]]]]:
    """Each set whose factors agree, and its parts whose constants agree too."""

    def factors(place: int) -> Hashable:
        return frozenset((unknown, f % modulus) for unknown, f in sums[place].terms.items() if f % modulus)

    for group in classes(places, factors):
        yield set_of(group), classes(group, lambda place: sums[place].constant % modulus)
