"""The command that shows a kernel on its way to a graph."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mapper.cli import flags
from mapper.support.errors import InputError, reading

if TYPE_CHECKING:
    from mapper.optimiser.trace import Form

_ALL = "all"


def lower_command(
    file: Annotated[Path, Argument(help="The kernel: C, C++, LLVM IR or MLIR.", show_default=False)],
    after: Annotated[str, Option(metavar="STEP", help="The step to show, or all.")] = "fold-again",
    recipe: Annotated[
        str | None, Option(metavar="TEXT", help="The recipe to follow. [default: the first that has the step]")
    ] = None,
    target: flags.Target = "neura",
    arch: flags.Arch = "4x4",
    unroll: flags.Unroll = None,
    may_alias: flags.MayAlias = False,
    function: flags.Function = None,
    include: flags.Include = None,
    define: flags.Define = None,
    cflags: flags.Cflags = "",
    format: Annotated[
        str | None, Option(metavar="NAME", help="The file's format, if its suffix does not tell.")
    ] = None,
    loop: Annotated[int | None, Option(metavar="LINE", help="Only the loop that begins on this line.")] = None,
) -> None:
    """Print a kernel after a step of the plain transform or of the optimiser.

    Both start with input, words, casts, headers, phis and target. The plain transform goes on with accesses,
    constants, fold, live-ins, predicate and fold-again.

    The optimiser's steps are structure, speculate, certain, offsets, hoist, forward, rotate, counters,
    single-trips, distribute, interchange, fusion, carry, promote, unroll-away, jam, unroll, pointers, slide,
    coalesce, repeat, regroup, flatten, expand, shorten, fuse, immediates, clone and order.
    """
    from mapper.dfg.graph.finish import TargetContext
    from mapper.ir.cfg import Function
    from mapper.ir.rewrite import relaxing
    from mapper.machine.build import build_array
    from mapper.machine.load import load_architecture, preset_or_file
    from mapper.optimiser.trace import traces
    from mapper.result.options import parse_options
    from mapper.stages.reading import Compiler, open_source, read
    from mapper.targets import TARGETS

    options = parse_options(
        {"target": target, "unroll": unroll, "function": function, "loop": loop, "may_alias": may_alias}
    )
    name, spec = load_architecture(preset_or_file(arch))
    context = TargetContext(TARGETS[options.target], build_array(name, spec))
    source = open_source(file, format)
    with reading(source.name, source.text):
        code = read(source, Compiler(include or (), define or (), cflags), options, spec).code
        if not isinstance(code, Function):
            raise InputError("is a dataflow graph already")
        code = relaxing(code, "apart") if may_alias else code
        forms = _chosen(traces(code, context, options.unroll), after, recipe)
    for name, form in forms.items():
        print(f"// after {name}\n{_text(form)}\n" if after == _ALL else _text(form), end="")


def _chosen(traces: Iterable[tuple[str, dict[str, "Form"]]], after: str, wanted: str | None) -> dict[str, "Form"]:
    recipes: list[str] = []
    steps: dict[str, Form] = {}
    for recipe, forms in traces:
        recipes.append(recipe)
        if wanted in (None, recipe):
            steps = steps | {name: form for name, form in forms.items() if name not in steps}
            if after in steps:
                return {after: steps[after]}
            if after == _ALL and (wanted or recipe != "plain"):
                return steps
    if not steps:
        raise InputError(f"this kernel has no recipe '{wanted}'; use {' or '.join(map(repr, recipes))}", "--recipe")
    raise InputError(f"there is no step '{after}'; use {', '.join(steps)} or {_ALL}", "--after")


def _text(form: "Form") -> str:
    from mapper.ir.graph import Graph
    from mapper.ir.nest import Nest
    from mapper.ir.nest_printer import print_nest
    from mapper.ir.printer import print_function, print_graph

    if isinstance(form, Nest):
        return print_nest(form)
    return print_graph(form) if isinstance(form, Graph) else print_function(form)
