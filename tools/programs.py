"""The benchmark of whole programs: cycles on two arrays, beside the least that a run of the source shows they need."""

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
from mapper.batch.random_data import random_arguments
from mapper.batch.suite import KernelSettings, list_kernels
from mapper.run.arguments import typed_layout
from mapper.run.profiling import with_bound_values
from mapper.sim.inputs import example_arguments, parse_arguments
from tools.bench import row
from tools.least import work_of

EXAMPLES = Path(__file__).parent.parent / "examples"
SUITES = ("programs", "solvers", "irregular", "library")
ARRAYS = {"4x4": "#3b6ea5", "8x8": "#d9822b"}


class Measured(NamedTuple):
    cycles: int
    least: int | None
    is_estimate: bool = False
    out_of_time: bool = False


def map_programs(sources, out):
    """One at a time, each with all the cores. A result is kept only while its source and the code are the same."""
    options = {"target": "zeonica", "split": True, "memory_base": 65536}
    mapper.study(sources, list(ARRAYS), out=out, jobs=1, progress=partial(print, file=sys.stderr), **options)


def arguments_in(sources):
    """Give by kernel the arguments that a batch runs it on. `sources` is a folder of kernels, or a suite file."""
    paths, suite = ([sources], None) if sources.is_dir() else ([], sources)
    kernels = list_kernels(paths, suite, KernelSettings(mapper.Options()), Path("out"), lambda _: None)
    lines = {}
    for name, entry in kernels.items():
        comments = example_arguments(entry.path.read_text(encoding="utf-8-sig", errors="replace"))
        lines[name] = next(iter(comments), None) if entry.settings.run is None else entry.settings.run
    return lines


def read_study(folder, arguments):
    """Give the figures by program and array, and a line for each row that has failed.

    `arguments` has the text of the arguments that the programs were run on, where that is known.
    """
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
        cycles, least = int(each["cycles"]), None
        if each["assuming"].startswith("random data"):
            least = least_cycles(mapper.load(folder / name / array), None)
        elif each["assuming"].startswith("arguments") and arguments.get(name) is not None:
            least = least_cycles(mapper.load(folder / name / array), arguments[name])
        if least and least > cycles:
            failures.append(f"{name} on {array}: its {cycles} cycles are below the least, {least}, which is thus wrong")
        measured[name][array] = Measured(
            cycles, least, each["cycles_from"] == "estimated", each["out_of_time"] == "True"
        )
    return dict(sorted(measured.items())), failures


def least_cycles(result, line):
    """Give the least cycles on the arguments that a batch makes of this text, or on its random data for None."""
    given = (random_arguments(result), {}) if line is None else parse_arguments(line)
    args, named = with_bound_values(result, *given)
    work = work_of(result, typed_layout(result, args, None, named))
    return work and work.least_cycles(result.array)


def table(measured):
    row(["program", *(f"{array} {what}" for array in ARRAYS for what in ("cycles", "least", "ratio"))])
    row(["---"] * (1 + 3 * len(ARRAYS)))
    for name, by_array in measured.items():
        row([name, *(cell for array in ARRAYS for cell in cells_of(by_array.get(array)))])
    common = [each for each in measured.values() if all(array in each and each[array].least for array in ARRAYS)]
    if len(common) > 1:
        means = (mean_of([each[array] for each in common]) for array in ARRAYS)
        row([f"**geometric mean of {len(common)}**", *(cell for mean in means for cell in cells_of(mean))])
    if any(each.out_of_time for by_array in measured.values() for each in by_array.values()):
        print("\nA † marks a mapping that reached the time limit.")


def mean_of(figures):
    cycles, least = geometric_mean(each.cycles for each in figures), geometric_mean(each.least for each in figures)
    return Measured(round(cycles), round(least))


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


def draw(measured, path):
    with styled():
        path.write_text(chart(measured).svg(), encoding="utf-8")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"the folders of examples to map (default: {', '.join(SUITES)})")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--out", type=Path, default=Path("out/bench"), metavar="DIR", help="where the results go")
    where.add_argument("--study", type=Path, metavar="DIR", help="map nothing, and show the results of this batch")
    parser.add_argument(
        "--sources", type=Path, metavar="PATH", help="that batch's folder of kernels, or its suite file"
    )
    parser.add_argument("--charts", type=Path, metavar="DIR", help="draw each table there, as SVG")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.suites if name not in SUITES]:
        parser.error(f"no suite is called {unknown[0]}; the suites are {', '.join(SUITES)}")
    if args.study and args.suites:
        parser.error("--study maps nothing, so it takes no suites")
    if args.sources and not (args.study and args.sources.exists()):
        parser.error("--sources goes with --study, and names a folder or a file that exists")

    studies = {args.out / name: EXAMPLES / name for name in args.suites or SUITES}
    failures = []
    for folder, sources in ({args.study: args.sources} if args.study else studies).items():
        if not args.study:
            map_programs(sources, folder)
        name = folder.resolve().name
        measured, failed = read_study(folder, arguments_in(sources) if sources else {})
        print(f"## {name}\n")
        table(measured)
        print()
        if args.charts:
            args.charts.mkdir(parents=True, exist_ok=True)
            draw(measured, args.charts / f"{name}.svg")
        failures += failed
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
