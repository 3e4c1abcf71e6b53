"""`mapper run`."""

import json
import random
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import mapper
from mapper.cli import flags
from mapper.support import limits
from mapper.support.errors import InputError, reading

if TYPE_CHECKING:
    from mapper.driver.running import Run

_SHOWN = 16  # numbers of an array


def run_command(
    path: Annotated[Path, Argument(help="A result's folder, or any instruction YAML.", show_default=False)],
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
    """Simulate a program, and compare it with its source kernel if there is one."""
    from mapper.cli.inspect import read_instructions
    from mapper.driver.running import run_bare, run_result
    from mapper.sim.inputs import parse_value, parse_values

    file = path / "instructions.yaml" if path.is_dir() else path
    result = (
        mapper.load(file.parent)
        if file.name == "instructions.yaml" and file.with_name("mapping.json").exists()
        else None
    )
    program = read_instructions(file)
    values: dict[int, Any] = dict(result.options.args if result and not args else {}) | dict(
        enumerate(parse_values(args, seed))
    )
    values |= {n: parse_value(text, random.Random(seed + n)) for n, text in flags.numbered("--arg", arg).items()}
    for index in range(len(values)):
        if index not in values:
            raise InputError(f"argument {index} is missing", "--arg")
    given, words = [values[index] for index in range(len(values))], _words(memory) if memory else {}
    if result:
        run = run_result(result, program, given, words, stalls, max_cycles, "--no-native was given" * no_native)
        data = result.graph.signature.image
        own = list(range(data.base, data.base + len(data.words)))
    else:
        image = _words(file.with_name("memory.json")) if file.with_name("memory.json").exists() else {}
        run, own = run_bare(program, given, image | words, target, stalls, max_cycles), list(image)
    print(json.dumps(vars(run)) if as_json else _summary(run, list(words), own))
    if run.matches is False:
        raise Exit(1)


def _words(path: Path) -> dict[int, int]:
    from mapper.support.files import read_text

    text = read_text(path, limits.RESULT_BYTES)
    with reading(str(path), text):
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"not valid JSON: {getattr(error, 'msg', error)}", line=getattr(error, "lineno", 0)
            ) from None
        base, words = (data.get("base", 0), data.get("words")) if isinstance(data, dict) else (0, data)
        if not isinstance(words, list) or not all(isinstance(word, int) for word in (base, *words)):
            raise InputError('memory is a list of whole numbers, or {"base": 512, "words": [...]}')
        limits.enforce("the number of words", len(words), limits.MEMORY_WORDS)
    return dict(enumerate(words, base))


def _summary(run: "Run", given: list[int], own: list[int]) -> str:
    from mapper.driver.comparing import STANDARDS

    def shown(numbers: list[Any]) -> str:
        listed = ", ".join(f"{number:g}" if isinstance(number, float) else str(number) for number in numbers[:_SHOWN])
        return f"[{listed}{f', ... ({len(numbers)} in all)' if numbers[_SHOWN:] else ''}]"

    lines = [f"returned {'nothing' if run.value is None else run.value} after {run.cycles} cycles"]
    lines += [f"  arg{index} = {shown(array)}" for index, array in run.arrays.items()]
    for name, places in (("memory", given), ("its own data", own)):
        if places:
            lines.append(f"  {name} from word {places[0]} = {shown([run.memory[place] for place in places])}")
    if run.compared_with:
        verdict = "matches the source kernel" if run.matches else "DIFFERS from the source kernel"
        lines.append(f"the result {verdict}, compared with {STANDARDS[run.compared_with]}")
    lines += [f"  {difference}" for difference in run.differences[:10]]
    return "\n".join([*lines, *(f"note: {note}" for note in run.notes)])
