"""The command that shows a kernel on its way to a graph."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mapper.cli import flags
from mapper.support.errors import InputError, reading


def lower_command(
    file: Annotated[Path, Argument(help="The kernel: .c, .ll or .mlir.", show_default=False)],
    after: Annotated[
        str, Option(metavar="STEP", help="input, target, or a step of the plain transform.")
    ] = "fold-again",
    target: flags.Target = "neura",
    function: flags.Function = None,
    include: flags.Include = None,
    define: flags.Define = None,
) -> None:
    """Print a kernel as Neura IR, after a step of the plain transform.

    The steps are casts, headers, phis, constants, fold, live-ins, predicate and fold-again.
    """
    from mapper.dfg.lower import prepared
    from mapper.dfg.plain.steps import plain_steps
    from mapper.driver.options import parse_options
    from mapper.driver.pipeline import open_source
    from mapper.frontend.read import read_kernel
    from mapper.ir.cfg import Function
    from mapper.ir.printer import print_function, print_graph
    from mapper.machine.targets import TARGETS

    machine, source = TARGETS[parse_options({"target": target}).target], open_source(file, None)
    with reading(source.name, source.text):
        code = read_kernel(source, function, 512, tuple(include or ()), tuple(define or ())).code
        if not isinstance(code, Function):
            raise InputError("is a dataflow graph already")
        typed = prepared(code, machine) if machine.word else code
        assert isinstance(typed, Function)
        steps = {"input": code, "target": typed, **dict(plain_steps(typed, machine))}
    if after not in steps:
        raise InputError(f"there is no step '{after}'; use {', '.join(steps)}", "--after")
    form = steps[after]
    print(print_function(form) if isinstance(form, Function) else print_graph(form), end="")
