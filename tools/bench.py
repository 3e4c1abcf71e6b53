"""The benchmark. Each case is one run of `mapper map` in a process of its own, which is then simulated."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import geometric_mean

import mapper
from mapper.heuristic.cache import HEURISTIC
from mapper.sim.inputs import example_arguments, parse_values
from tools.growth import OPS, growth

# Neura's cycles and CPU seconds on the default array. docs/benchmark.md says how they were taken.
NEURA = {
    "axpy": (384, 1.0), "bicg": (1320, 19.4), "clear_then_add": (480, 41.1), "compact": (576, 10.7),
    "conv2d": (6480, 54.6), "fft": (1360, 35.1), "find": (640, 0.5), "fir": (320, 0.1), "fir_float": (320, 0.1),
    "gcd": (264, 0.7), "gemm": (5712, 29.5), "gemv": (1440, 52.0), "histogram": (512, 3.4),
    "insertion_sort": (1088, 48.7), "lagged_sum": (366, 0.8), "mvt": (1905, 106.1), "relu": (320, 0.1),
    "saxpy": (384, 0.6), "spmv": (1258, 157.9), "stencil": (512, 4.1),
}  # fmt: skip

SCALE = [
    ("gemm", "--unroll 6 --arch 4x4"),
    ("gemm", "--unroll 6 --arch 16x16"),
    ("conv2d", "-O0 --arch 4x4"),
    ("conv2d", "-O0 --arch 16x16"),
    ("axpy", "--unroll 48 --arch 8x8"),
    ("stencil", "--unroll 40 --arch 8x8"),
    ("axpy", "--unroll 124 --arch 16x16"),
]

ENGINES = ["heuristic", "cpsat", "auto"]
ENGINE_CASES = [
    ("fir", "-O0"),
    ("gemv", "-O0"),
    ("gemm", "-O0"),
    ("stencil", "--unroll 2"),
    ("stencil", "--unroll 10"),
    ("histogram", "--unroll 1 --arch 2x2"),
]

COLUMNS = ["kernel", "ops", "bound", "II", "status", "cycles", "seconds", "CPU seconds", "peak MB"]


@dataclass(frozen=True)
class Measure:
    result: mapper.Result
    cycles: int | None
    seconds: float
    cpu_seconds: float
    megabytes: float

    def cells(self):
        result = self.result
        figures = (len(result.graph.ops), result.lower_bound, result.ii, result.status, self.cycles)
        return [*figures, f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}", f"{self.megabytes:.0f}"]


def measure(name, flags):
    path = mapper.examples()[name]
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "mapper", "map", path, "--target", "zeonica", "--out", out, *flags.split()]
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds, result = time.monotonic() - started, mapper.load(out)
    run = result.ii and result.run(*parse_values(example_arguments(path.read_text())[0]))
    if run and not run.matches:
        sys.exit(f"{name} {flags}: the program is wrong: {run.differences}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measure(result, run and run.cycles, seconds, usage.ru_utime + usage.ru_stime, megabytes)


def row(cells):
    print("|", " | ".join("" if cell is None else str(cell) for cell in cells), "|", flush=True)


def heading(title, *more):
    print(f"\n{title}\n")
    row([*COLUMNS, *more])
    row(["---"] * (len(COLUMNS) + len(more)))


def kernels(names, chart):
    heading("The examples", "Neura's cycles", "Neura's seconds")
    gains = {}
    for name in names:
        measured = measure(name, "")
        row([name, *measured.cells(), *NEURA.get(name, (None, None))])
        if name in NEURA:
            gains[name] = NEURA[name][0] / measured.cycles if measured.cycles else 1
    if gains:
        print(f"\nNeura's cycles over ours, geometric mean of {len(gains)}: {geometric_mean(gains.values()):.2f}")
    if chart:
        draw(gains, chart)


def scale():
    heading("Large graphs and arrays")
    for name, flags in SCALE:
        row([f"{name} `{flags}`", *measure(name, flags).cells()])


def engines():
    heading("The engines, with one worker", "engine", "found by")
    for (name, flags), engine in product(ENGINE_CASES, ENGINES):
        measured = measure(name, f"{flags} --engine {engine} --workers 1")
        row([f"{name} `{flags}`", *measured.cells(), engine, measured.result.explanation.engine])


def draw(gains, path):
    from mapper.batch.plot import Plot

    figure = Plot(6.4, 4.8)
    axes = figure.subplots()
    names = sorted(gains, key=gains.get)
    bars = axes.barh(names, [gains[name] - 1 for name in names], left=1, color="#3b6ea5")
    axes.bar_label(bars, [f"{gains[name]:.1f}x" for name in names], padding=3, fontsize=8)
    axes.set(xscale="log", xlabel="Neura's cycles / mapper's cycles", xlim=(0.7, 1.5 * max(gains.values())))
    axes.set_xticks([1, 2, 5, 10, 20, 50], ["1", "2", "5", "10", "20", "50"])
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    path.write_text(figure.svg(), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the examples to run (default: all, then --engines and --growth)")
    parser.add_argument("--engines", action="store_true", help="compare the engines")
    parser.add_argument("--growth", action="store_true", help="show how time grows with ops and with tiles")
    parser.add_argument("--most-ops", type=int, default=OPS[-1], metavar="N", help="the largest graph of --growth")
    parser.add_argument("--scale", action="store_true", help="run the large graphs and arrays")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the speed-ups as SVG")
    args = parser.parse_args()
    if unknown := set(args.names) - set(mapper.examples()):
        parser.error(f"no such example: {', '.join(sorted(unknown))}")
    HEURISTIC.fill(print)  # or the first case would pay for it
    offered = {"engines": engines, "growth": lambda: growth(args.most_ops), "scale": scale}
    tables = [table for name, table in offered.items() if getattr(args, name)]
    if args.names or args.chart or not tables:
        kernels(args.names or mapper.examples(), args.chart)
    for table in tables if tables or args.names or args.chart else (engines, offered["growth"]):
        table()


if __name__ == "__main__":
    main()
