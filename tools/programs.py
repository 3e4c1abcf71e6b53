"""The benchmark of whole programs: cycles on two arrays, beside the least that the source's own arithmetic allows."""

import argparse
import csv
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import mapper
from mapper.batch.names import TABLE
from mapper.batch.plot import Plot, count_on, styled, text
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.request import Request
from mapper.result.cycles import arithmetic_of
from mapper.sim.inputs import example_arguments, parse_values
from mapper.targets import TARGETS
from tools.bench import row

PROGRAMS = Path(__file__).parent.parent / "examples" / "programs"
ARRAYS = {"4x4": "#3b6ea5", "8x8": "#d9822b"}


class Measured(NamedTuple):
    cycles: int
    least: int | None
    is_estimate: bool
    out_of_time: bool


def map_programs(out):
    """One at a time, each with all the cores. A result is kept only while its source and the code are the same."""
    options = {"target": "zeonica", "split": True, "memory_base": 8192}
    mapper.study(PROGRAMS, list(ARRAYS), out=out, jobs=1, progress=partial(print, file=sys.stderr), **options)


def read_study(folder, sources=None):
    """By program and array, with a line for each row that has no cycles. `sources` holds the programs, if known."""
    if not (folder / TABLE).is_file():
        sys.exit(f"{folder} has no {TABLE}; give the --out of a batch")
    with (folder / TABLE).open(encoding="utf-8", newline="") as file:
        rows = [each for each in csv.DictReader(file) if each["arch"] in ARRAYS]
    if missing := ARRAYS.keys() - {each["arch"] for each in rows}:
        sys.exit(f"{folder} has no array called {' or '.join(sorted(missing))}")
    measured, failures = {each["kernel"]: {} for each in rows}, []
    for each in rows:
        name, array = each["kernel"], each["arch"]
        if not each["cycles"]:
            failures.append(f"{name} on {array}: {each['status']}, without cycles. {each['error']}".strip())
            continue
        result = mapper.load(folder / name / array)
        least = least_for_example(result, sources / f"{name}.c") if sources else least_as_counted(result, each)
        flags = each.get("cycles_from") == "estimated", each.get("out_of_time") == "True"
        measured[name][array] = Measured(int(each["cycles"]), least, *flags)
    return dict(sorted(measured.items())), failures


def least_as_counted(result, cells):
    """None if the row may have been run at other sizes than the result took for granted."""
    has_own_sizes = not cells.get("assuming", "arguments").startswith("arguments")
    return result.cycles.least if result.cycles and (result.cycles.is_exact or has_own_sizes) else None


def least_for_example(result, source):
    """For the sizes that were run, which the result did not know."""
    args = parse_values(example_arguments(source.read_text(encoding="utf-8"))[0])
    sizes = {index: value for index, value in enumerate(args) if isinstance(value, int)}
    context = TargetContext(TARGETS[result.options.target], result.array)
    nest = first_variant(prepared_function(result.source, context.target), Request(typical=sizes)).nest
    return -(-round(arithmetic_of(nest, context)) // len(result.array.tiles))


def table(measured):
    row(["program", *(f"{array} {what}" for array in ARRAYS for what in ("cycles", "least", "ratio"))])
    row(["---"] * (1 + 3 * len(ARRAYS)))
    for name, by_array in measured.items():
        row([name, *(cell for array in ARRAYS for cell in cells_of(by_array.get(array)))])
    common = [each for each in measured.values() if all(array in each and each[array].least for array in ARRAYS)]
    for array in ARRAYS if common else ():
        cycles = geometric_mean(each[array].cycles for each in common)
        ratio = cycles / geometric_mean(each[array].least for each in common)
        print(f"\n{array}, geometric mean of {len(common)}: {cycles:,.0f} cycles, {ratio:.1f} times the least")
    if any(each.out_of_time for by_array in measured.values() for each in by_array.values()):
        print("\nA † marks a mapping that reached the time limit.")


def cells_of(each):
    if each is None:
        return [None] * 3
    cycles = f"{'~' * each.is_estimate}{each.cycles:,}{' †' * each.out_of_time}"
    return [cycles, *((f"{each.least:,}", f"{each.cycles / each.least:.1f}") if each.least else (None, None))]


def chart(measured):
    plot = Plot(7.2, 1.3 + 0.3 * len(measured))
    axes = plot.add_subplot(xscale="log", xlabel="cycles", ylim=(len(measured) - 0.4, -0.6))
    for number, (array, colour) in enumerate(ARRAYS.items()):
        points = {at + 0.36 * number - 0.18: each[array] for at, each in enumerate(measured.values()) if array in each}
        cycles = {place: each.cycles for place, each in points.items()}
        least = {place: each.least for place, each in points.items() if each.least}
        axes.hlines(list(least), list(least.values()), [cycles[place] for place in least], color=colour, linewidth=1)
        axes.plot(list(cycles.values()), list(cycles), "o", color=colour, markersize=5, label=f"cycles on {array}")
        axes.plot(list(least.values()), list(least), "|", color=colour, markersize=7, label=f"least on {array}")
    axes.set_yticks(range(len(measured)), list(map(text, measured)))
    count_on(axes.xaxis, is_wide=True)
    plot.legend(loc="outside upper center", ncols=4)
    return plot


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", type=Path, default=Path("out/programs"), metavar="DIR", help="where the results go")
    where.add_argument("--study", type=Path, metavar="DIR", help="map nothing, and show the results of this batch")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw them as SVG")
    args = parser.parse_args(argv)
    if args.study is None:
        map_programs(args.out)
    measured, failures = read_study(args.study) if args.study else read_study(args.out, PROGRAMS)
    table(measured)
    if args.chart:
        with styled():
            args.chart.write_text(chart(measured).svg(), encoding="utf-8")
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
