"""Binding arguments to a program that has no source, by what its own file lists."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from numbers import Integral
from typing import Any

from mapper.ir.ops import Image
from mapper.ir.program import Program
from mapper.ir.requirements import WORD_RANGE, Requirement
from mapper.ir.types import I32, wrap
from mapper.result.files import DOCUMENT
from mapper.run.arguments import bare_layout
from mapper.run.fallback import unmet
from mapper.sim.layout import ArgumentLayout, Words
from mapper.support.errors import InputError


@dataclass(frozen=True)
class BareArguments:
    """The arguments of a program without a source, laid out in memory."""

    inputs: ArgumentLayout
    symbols: list[int]  # the values of `arg0`, `arg1` and so on
    notes: tuple[str, ...]  # on the requirements that could not be tested


def bind_bare(programs: Sequence[Program], args: Sequence[Any], memory: Words | None, image: Image) -> BareArguments:
    """Test the arguments against the requirements that the programs list, and give each symbol its value.

    A pointer is an array or the address of a word, so its offset within a word is always 0.
    """
    requirements = list(dict.fromkeys(each for program in programs for each in program.requirements))
    further = {each for program in programs for each in program.further_symbols}
    # The further symbol of argument n comes n places after the arguments' own, so its index tells how many those are.
    implied_counts = {each.index - each.argument for each in further}
    _refuse_other_counts(len(args), requirements, implied_counts)
    if failed := [each for each in requirements if _fails(each, args)]:
        raise InputError(f"{unmet(failed)}; with its {DOCUMENT} beside it, another version would run", "arguments")
    wide = {each.argument: _wide(args, each.argument) for each in further if each.part == "high_half"}
    inputs = bare_layout([wrap(wide[n], I32) if n in wide else arg for n, arg in enumerate(args)], memory, image)
    symbols = list(inputs.words)
    if further:
        symbols += [wrap(wide.get(index, 0) >> 32, I32) for index in range(len(args))]
    return BareArguments(inputs, symbols, tuple(_untested(requirements, args)))


def _refuse_other_counts(count: int, requirements: Sequence[Requirement], counts: set[int]) -> None:
    """Refuse a wrong number of arguments. `counts` are the numbers that the further symbols imply."""
    if others := counts - {count}:
        raise InputError(f"the program takes {min(others)} arguments, but {count} were given", "arguments")
    last = max((index for each in requirements for index in each.arguments), default=-1)
    if last >= count:
        raise InputError(f"the program reads arg{last}, but {count} arguments were given", "arguments")


def _wide(args: Sequence[Any], index: int) -> int:
    if not isinstance(args[index], Integral) or not -(2**63) <= int(args[index]) < 2**64:
        raise InputError(f"argument {index} must be a whole number of at most 64 bits", "arguments")
    return int(args[index])


def _numbers(requirement: Requirement, args: Sequence[Any]) -> list[int]:
    """Give those of the requirement's arguments that are given as whole numbers, and not as arrays."""
    return [int(args[index]) for index in requirement.arguments if isinstance(args[index], Integral)]


def _fails(requirement: Requirement, args: Sequence[Any]) -> bool:
    """Say whether the arguments fail a requirement, as far as their own values show it."""
    numbers = _numbers(requirement, args)
    if requirement.kind == "apart":
        return any(first == second and first != 0 for first, second in combinations(numbers, 2))
    return requirement.kind == "fits_word" and any(number not in WORD_RANGE for number in numbers)


def _needs_source(requirement: Requirement, args: Sequence[Any]) -> bool:
    if requirement.arrays:
        return True
    if requirement.kind == "apart":
        # Arrays are laid out apart, but only the source tells how far a kernel reaches from a plain address.
        return bool(_numbers(requirement, args))
    return not requirement.arguments


def _untested(requirements: Sequence[Requirement], args: Sequence[Any]) -> Iterator[str]:
    """Give a note on the requirements that only a run of the source could test."""
    untested = [each for each in requirements if _needs_source(each, args)]
    if untested:
        yield f"without its {DOCUMENT}, it was not tested that {'; or that '.join(map(str, untested))}"
