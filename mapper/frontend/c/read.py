"""Read a kernel from C or C++: compile each file, find its pragmas, link the IR and translate it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from mapper.frontend.c.compiler import WIDE, warnings_in
from mapper.frontend.c.flags import Flag, command_word, parse_flags
from mapper.frontend.c.lengths import declared_lengths
from mapper.frontend.c.pragmas import Pragma, pragmas_in
from mapper.frontend.c.single_precision import with_float_functions
from mapper.frontend.c.texts import with_texts
from mapper.frontend.c.unit import Unit
from mapper.frontend.kernel import Kernel, Source
from mapper.frontend.llvm.linking import linked
from mapper.frontend.llvm.selection import Request, Selection, select
from mapper.frontend.llvm.translate import translate
from mapper.ir.cfg import Function
from mapper.ir.quotes import Spot
from mapper.support.errors import InputError, reading


def read_c(
    sources: Sequence[Source],
    request: Request,
    memory_base: int,
    include: Sequence[Path],
    define: Sequence[str],
    flags: str | Sequence[str],
    single_precision: bool,
) -> Kernel:
    passed, ignored = parse_flags(flags)
    passed = [*(Flag("-I", str(path)) for path in include), *(Flag("-D", name) for name in define if name), *passed]
    units = {}
    for source in sources:
        with reading(source.name):
            unit = Unit(source, list(map(command_word, passed)), len(sources) == 1, single_precision)
        units[unit.file] = unit
    marked = {Spot(file, x.loop) for file, unit in units.items() for x in _pragmas(unit) if x.chooses_loop and x.loop}
    directives = list(dict.fromkeys(each for unit in units.values() for each in unit.directives))
    with _quoting(units):
        ir = linked({file: unit.ir for file, unit in units.items()})
        ir = with_float_functions(ir) if single_precision else ir
        selection = select(ir, replace(request, files=tuple(units), marked=sorted(marked)))
        home = selection.routine.file or next(iter(units))  # a header, if that defines the kernel
        lines, routine = (line for unit in units.values() for line in unit.lines), selection.routine
        lengths = {} if selection.loop else declared_lengths(lines, home, routine.line, routine.name)
        with reading(home):
            kernel = translate(selection, memory_base, directives, lengths)
    notes = []
    if warnings := "\n".join(filter(None, (_warnings(unit, selection) for unit in units.values()))):
        notes.append(f"The C compiler warns:\n{warnings}")
    if ignored:
        notes.append(f"These flags mean nothing for a mapping, and were left out: {' '.join(ignored)}.")
    if any(unit.clang.target == WIDE for unit in units.values()):
        notes.append("The file was preprocessed for a 64-bit machine, so `long` has 64 bits.")
    notes += [note for unit in units.values() for note in _pragma_notes(unit, selection, kernel)]
    assert isinstance(kernel.code, Function)
    code, quotes = with_texts(kernel.code, list(units.values()), home)
    defining = units[home].source if home in units else None
    return replace(kernel, code=code, quotes=quotes, notes=(*filter(None, notes), *kernel.notes), home=defining)


@contextmanager
def _quoting(units: dict[str, Unit]) -> Iterator[None]:
    """Give an error in one of the files the name by which the user knows that file, and the text of its line."""
    try:
        yield
    except InputError as error:
        if error.file not in units:
            raise
        with reading(units[error.file].source.name, units[error.file].source.text):
            raise InputError(error.cause, line=error.line) from None


def _pragmas(unit: Unit) -> Iterator[Pragma]:
    """Give the pragmas of the unit's own file, but for those that make a promise. Those get their notes elsewhere."""
    promising = {(each.line, each.text) for each in unit.directives if each.promises or each.obstacle}
    own = pragmas_in(line for line in unit.lines if line.file == unit.file)
    return (pragma for pragma in own if (pragma.line, pragma.text) not in promising)


def _warnings(unit: Unit, selection: Selection) -> str:
    """Give the compiler's warnings, but for those about functions that are not mapped."""

    def matters(name: str, line: int) -> bool:
        spot = Spot(os.path.normpath(name), line)
        return spot.file != unit.file or selection.uses(spot) or not selection.leaves_out(spot)

    return warnings_in(unit.messages, matters)


def _pragma_notes(unit: Unit, selection: Selection, kernel: Kernel) -> Iterator[str]:
    is_home = unit.file == selection.routine.file
    for pragma in _pragmas(unit):
        if not pragma.chooses_loop and not selection.uses(Spot(unit.file, pragma.loop or pragma.line)):
            continue
        if is_home or len(selection.files) == 1:
            yield pragma.note(selection.loop, kernel.factors)
        else:  # its loop has the line of the call, under which any factor is listed
            yield pragma.note(None, [pragma.loop] if pragma.loop and kernel.factors else [], unit.source.name)
