"""`mapper run`."""

import json
import random
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import mapper
from mapper.cli import flags
from mapper.support.errors import InputError, SimulationError

if TYPE_CHECKING:
    from mapper.driver.running import Run

_SHOWN = 16  # numbers of an array
_OPCODES_SHOWN = 8
_DIFFERENCES_SHOWN = 10
_LOG_SECONDS = 5
_CAUSES = {
    "token": "waiting for a token",
    "room": "waiting for room on a link",
    "memory": "waiting for memory",
    "pause": "paused at random",
}


def run_command(
    path: Annotated[
        Path, Argument(help="A result's folder, a launches.json or any instruction YAML.", show_default=False)
    ],
    args: Annotated[str, Option(metavar="VALUES", help="All arguments in order, such as '4 [1,2,3,4] int[4]'.")] = "",
    arg: Annotated[list[str] | None, Option(metavar="N=VALUE", help="One argument, by position.")] = None,
    memory: Annotated[Path | None, Option(metavar="FILE", help="JSON: a list of words, or {base, words}.")] = None,
    stalls: Annotated[int | None, Option(metavar="SEED", help="Let tiles stall at random.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For random arrays such as int[64].")] = 0,
    target: Annotated[str, Option(metavar="NAME", help="Whose rules apply to a YAML without a result.")] = "neura",
    max_cycles: Annotated[int | None, Option(metavar="N", min=1, help="Give up after this many cycles.")] = None,
    no_native: Annotated[bool, Option("--no-native", help="Do not run the source as machine code.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
) -> None:
    """Simulate a program or a plan, and compare it with its source kernel if there is one."""
    from mapper.driver.run_arguments import typed_layout
    from mapper.driver.run_files import find_program, read_words
    from mapper.driver.running import MAX_CYCLES, run_bare, run_result
    from mapper.ir.ops import Image
    from mapper.sim.layout import places_of
    from mapper.sim.overrun import overruns

    found = find_program(path)
    result = mapper.load(found.folder) if found.has_result else None
    given = _arguments(args, arg, result.options.args if result else {}, seed)
    added, image = read_words(memory) if memory else Image(), result.graph.signature.image if result else found.image()
    words = dict(enumerate(added.words, added.base))
    with _progress() as watch:
        if result:
            refusal = "--no-native was given" if no_native else ""
            run = run_result(result, found.program, given, words, stalls, max_cycles, refusal, watch)
            if not run.matches:
                short = overruns(
                    result.source, typed_layout(result, given, words), max(MAX_CYCLES, max_cycles or 0), watch
                )
                run = replace(run, notes=(*short, *run.notes))
        else:
            with _naming_the_plan(found.folder):
                run = run_bare(found.program, given, words, target, stalls, max_cycles, image, watch)
    print(json.dumps(vars(run)) if as_json else "\n".join(_summary(run, places_of(added), places_of(image))))
    if run.matches is False:
        raise Exit(1)


def _arguments(args: str, single: list[str] | None, bound: Mapping[int, Any], seed: int) -> list[Any]:
    from mapper.sim.inputs import parse_value, parse_values

    values: dict[int, Any] = dict(enumerate(parse_values(args, seed)) if args else bound.items())
    values |= {n: parse_value(text, random.Random(seed + n)) for n, text in flags.numbered("--arg", single).items()}
    for index in range(len(values)):
        if index not in values:
            raise InputError(f"argument {index} is missing", "--arg")
    return [values[index] for index in range(len(values))]


@contextmanager
def _naming_the_plan(folder: Path) -> Iterator[None]:
    """A program of a plan seldom runs alone, since it needs the words that earlier launches leave."""
    from mapper.driver.files import LAUNCHES

    try:
        yield
    except SimulationError as error:
        plan = folder.resolve().parent
        if not folder.resolve().name.isdigit() or not (plan / LAUNCHES).exists():
            raise
        raise SimulationError(f"{error}; this is one program of a plan, so run the folder {plan}") from None


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal. Elsewhere, a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("running") as status:
            yield status.update
        return
    last = time.monotonic()

    def log(message: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            print(message, file=sys.stderr)

    yield log


def _summary(run: "Run", given: range, own: range) -> Iterator[str]:
    from mapper.driver.comparing import STANDARDS

    launches = f" in {run.launches} launches" if run.launches > 1 else ""
    yield f"returned {'nothing' if run.value is None else run.value} after {run.cycles} cycles{launches}"
    yield from (f"  arg{index} = {_shown(array)}" for index, array in run.arrays.items())
    for name, places in (("memory", given), ("its own data", own)):
        if places:
            yield f"  {name} from word {places[0]} = {_shown([run.memory[place] for place in places])}"
    fired = [f"{count} {opcode}" for opcode, count in run.fired.items()]
    listed = ", ".join(fired[:_OPCODES_SHOWN]) + (", ..." if fired[_OPCODES_SHOWN:] else "")
    yield f"{sum(run.fired.values())} ops fired with a true predicate: {listed}"
    lost = ", ".join(f"{count} {_CAUSES[cause]}" for cause, count in run.stalls.items())
    yield f"the tiles stalled for {sum(run.stalls.values())} cycles in all: {lost}" if lost else "no tile stalled"
    if run.compared_with:
        verdict = "matches the source kernel" if run.matches else "DIFFERS from the source kernel"
        yield f"the result {verdict}, compared with {STANDARDS[run.compared_with]}"
    yield from (f"  {difference}" for difference in run.differences[:_DIFFERENCES_SHOWN])
    if more := len(run.differences[_DIFFERENCES_SHOWN:]):
        yield f"  and {more} more"
    yield from (f"note: {note}" for note in run.notes)


def _shown(items: list[Any], most: int = _SHOWN) -> str:
    """At most so many numbers, in whole rows where those are short."""
    if items and isinstance(items[0], list):
        parts = [_shown(row, most) for row in items[: max(1, most // max(1, _size(items[0])))]]
    else:
        parts = [f"{number:g}" if isinstance(number, float) else str(number) for number in items[:most]]
    return f"[{', '.join(parts)}{f', ... ({len(items)} in all)' if len(items) > len(parts) else ''}]"


def _size(item: Any) -> int:
    return sum(map(_size, item)) if isinstance(item, list) else 1
