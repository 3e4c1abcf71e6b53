"""What is known of the bank that each access of a graph uses, and of how often it runs."""

from collections.abc import Hashable, Mapping
from math import prod
from typing import NamedTuple

from mapper.analysis.addresses import WORDS, Addresses
from mapper.analysis.evolution import PASS, Evolution
from mapper.analysis.polynomials import Polynomials, constant_of, slope
from mapper.ir.graph import Candidate, Reservation, Use
from mapper.ir.nest import loops_of
from mapper.ir.opcodes import is_access
from mapper.ir.ops import Const, Op
from mapper.machine.array import Memory


class _Word(NamedTuple):
    stream: Hashable
    offset: int = 0
    step: int | None = None


def uses_of(candidate: Candidate, memory: Memory) -> list[Use]:
    """A term of an address that is a whole number of rounds of the banks makes no difference, and is left out."""
    graph, period = candidate.graph, memory.period
    accesses = [op for op in graph.ops if is_access(op)]
    words, rates = {op.id: _Word(op.id) for op in accesses}, dict.fromkeys((op.id for op in accesses), 1.0)
    if candidate.nest and accesses:
        values = Polynomials(candidate.nest)
        for op in (op for op in accesses if op.origin in values.places):
            words[op.id] = _in_nest(values, candidate.nest.by_id[op.origin], period) or words[op.id]
            runs = prod(loop.trips for loop in values.places[op.origin].loops)
            rates[op.id] = min(runs / max(candidate.iterations, 1), 1)
    elif accesses and not graph.bare:
        evolution = Evolution(graph, Addresses(graph))
        words = {op.id: _in_graph(evolution, op, period) for op in accesses}
    firsts: dict[Hashable, int] = {}
    return [
        Use(Reservation(id, firsts.setdefault(word.stream, id), word.offset % period, word.step), rates[id])
        for id, word in words.items()
    ]


def _in_nest(values: Polynomials, access: Op, period: int) -> _Word | None:
    """Each trip of an innermost loop is a pass. A jammed copy repeats another too seldom to count."""
    place = values.places[access.id]
    if (address := values.address(access, tuple(values.selectors))) is None:
        return None
    offset, moving = 0, {}
    for monomial, factor in address.items():
        known = [thing.value for atom in monomial if isinstance(thing := values.atoms[atom], Const)]
        if len(known) == len(monomial):
            offset += factor * prod(known)
        elif factor % period:
            moving[monomial] = factor % period
    if not place.loops:
        return _Word((place.path[:-1], frozenset(moving.items())), offset)
    loop, trip = place.loops[-1], values.atom(place.loops[-1])
    others = {atom for monomial in moving for atom in monomial} - {trip}
    is_steady = all(len(values.home(atom)) < len(place.loops) for atom in others) and not any(loops_of(loop.body))
    step = constant_of(slope(moving, trip)) if is_steady else None
    return _Word((loop.identity, frozenset(moving.items())), offset, step)


def _in_graph(evolution: Evolution, access: Op, period: int) -> _Word:
    address = evolution.address(access)
    moving: Mapping[Hashable, int] = {u: _signed(f) % period for u, f in address.terms.items() if _signed(f) % period}
    is_steady = all(unknown == PASS or evolution.is_fixed(unknown) for unknown in moving)
    return _Word(frozenset(moving.items()), _signed(address.constant), moving.get(PASS, 0) if is_steady else None)


def _signed(word: int) -> int:
    return word - WORDS * (word >= WORDS // 2)
