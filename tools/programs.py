"""The benchmark of whole programs: cycles on two arrays, beside the least that the source's own arithmetic allows."""

import argparse
import sys
from pathlib import Path
from statistics import geometric_mean

import mapper
from mapper.sim.inputs import example_arguments, parse_values
from tools.bench import row

PROGRAMS = Path(__file__).parent.parent / "examples" / "programs"
ARRAYS = {"4x4": "#3b6ea5", "8x8": "#d9822b"}


def mapped(name, array, folder):
    """A result that is saved already is taken as it is, so other suites can be mapped beforehand."""
    if not (folder / array / name).exists():
        result = mapper.map_kernel(PROGRAMS / f"{name}.c", array, target="zeonica", split=True, memory_base=8192)
        result.save(folder / array / name)
    return mapper.load(folder / array / name)


def figures(name, result):
    """Its cycles and the least ones. A program with an `// args:` line is simulated, and must be right."""
    if result.cycles is None:
        return None
    source = PROGRAMS / f"{name}.c"
    if not source.exists():
        return result.cycles.value, result.cycles.least, result.cycles.is_exact
    args = parse_values(example_arguments(source.read_text())[0])
    run = result.run(*args)
    if not run.matches:
        sys.exit(f"{name}: the program is wrong: {run.differences}")
    sizes = {index: value for index, value in enumerate(args) if isinstance(value, int)}
    return run.cycles, least_cycles(result, sizes), True


def least_cycles(result, sizes):
    """For the sizes that were run, which the result did not know."""
    from mapper.dfg.graph.finish import Setting
    from mapper.dfg.prepare import prepared_function
    from mapper.dfg.request import Request
    from mapper.dfg.variants import first_variant
    from mapper.driver.timing import arithmetic_of
    from mapper.machine.targets import TARGETS

    setting = Setting(TARGETS[result.options.target], result.array)
    nest = first_variant(prepared_function(result.source, setting.target), setting, Request(typical=sizes)).nest
    return -(-round(arithmetic_of(nest, setting)) // len(result.array.tiles))


def table(measured):
    row(["program", *(f"{array} {what}" for array in ARRAYS for what in ("cycles", "least", "ratio"))])
    row(["---"] * (1 + 3 * len(ARRAYS)))
    for name, by_array in measured.items():
        cells = []
        for cycles, least, is_exact in (each or (None, None, True) for each in by_array):
            cells += [
                cycles and f"{'~' * (not is_exact)}{cycles:,}",
                least and f"{least:,}",
                least and f"{cycles / least:.1f}",
            ]
        row([name, *cells])
    for number, array in enumerate(ARRAYS):
        ratios = [each[number][0] / each[number][1] for each in measured.values() if each[number] and each[number][1]]
        print(f"\n{array}: cycles over the least, geometric mean of {len(ratios)}: {geometric_mean(ratios):.1f}")


def draw(measured, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.2, 1.3 + 0.3 * len(measured)), layout="constrained")
    axes = figure.subplots()
    for number, (array, colour) in enumerate(ARRAYS.items()):
        points = [
            (at + 0.36 * number - 0.18, *each[number]) for at, each in enumerate(measured.values()) if each[number]
        ]
        places, cycles, least, _ = zip(*points, strict=True)
        axes.hlines(places, [max(each, 1) for each in least], cycles, color=colour, linewidth=1)
        axes.plot(cycles, places, "o", color=colour, markersize=5, label=f"cycles on {array}")
        axes.plot([max(each, 1) for each in least], places, "|", color=colour, markersize=7, label=f"least on {array}")
    axes.set(xscale="log", xlabel="cycles", ylim=(len(measured) - 0.4, -0.6))
    axes.set_yticks(range(len(measured)), list(measured))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mapper"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("out/programs"), help="holds ARRAY/NAME for each result")
    parser.add_argument("--saved", action="store_true", help="show the results that are there, and map nothing")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw them as SVG")
    args = parser.parse_args()
    names = sorted(
        {path.stem for path in args.results.glob("*/*")} if args.saved else (p.stem for p in PROGRAMS.glob("*.c"))
    )
    measured = {name: [figures(name, mapped(name, array, args.results)) for array in ARRAYS] for name in names}
    table(measured)
    if args.chart:
        draw(measured, args.chart)


if __name__ == "__main__":
    main()
