"""How the CPU time of `mapper map` grows with the graph and with the array, stage by stage.

`tools.bench --growth` prints the tables. Run as a module, this file is the command `mapper` with a stopwatch: it takes
the name of a file for the seconds of each stage, and then the command's own words.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import linear_regression

import mapper
from mapper.support.stage import Stage, listening

OPS = (100, 300, 1000, 3000, 10_000)
SIDES = (4, 8, 16, 32)
LANE = ("load", *("mul", "add") * 4, "store")

# A stage's time includes the imports that it is the first to need.
STAGES = {
    "start": "start",
    "read": Stage.READING,
    "lower": Stage.LOWERING,
    "bounds": Stage.BOUNDING,
    "search": Stage.SEARCHING,
    "check": Stage.CHECKING,
    "write": Stage.WRITING,
}
COLUMNS = ["ops", "tiles", "bound", "II", *STAGES, "in all", "peak MB"]


def lanes(ops):
    """Write a graph of lanes side by side, as a stencil has them. Each `add` also reads the lane to its right."""
    lines = []
    for op in range(ops):
        opcode, beside = LANE[op % len(LANE)], op - 1 + len(LANE)
        lines.append(f"{op} [opcode={opcode}];")
        if opcode != "load":
            lines.append(f"{op - 1} -> {op};")
        if opcode == "add" and beside < ops:
            lines.append(f"{beside} -> {op};")
    return "\n".join(["digraph lanes {", *lines, "}"])


def roomy_ii(ops):
    """Give an II that leaves over half of the largest array free. A search for the least would take all of its time."""
    return 2 + math.ceil(2 * ops / SIDES[-1] ** 2)


def measure(folder, kernel, side, *flags):
    """Map a kernel with one worker, on a mesh whose tiles all have every unit. Give a figure for each column."""
    arch, seconds = folder / "mesh.yaml", folder / "seconds.json"
    arch.write_text(f"per_cgra_defaults: {{rows: {side}, columns: {side}, ctrl_mem_items: 64}}\n")
    out = tempfile.mkdtemp(dir=folder)
    words = ["map", kernel, "--arch", arch, "--out", out, "--workers", "1", "--time-limit", "120", *flags]
    command = [sys.executable, "-m", "tools.growth", seconds, *words]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    result, by_stage = mapper.load(out), json.loads(seconds.read_text())
    return {
        "ops": len(result.graph.ops),
        "tiles": side**2,
        "bound": result.lower_bound,
        "II": result.ii or "none",
        **{column: by_stage.get(stage, 0.0) for column, stage in STAGES.items()},
        "in all": usage.ru_utime + usage.ru_stime,
        "peak MB": round(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)),
    }


def table(title, growing, measures):
    print(f"\n{title}\n\n| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}")
    points = []
    for figures in measures:
        cells = (f"{each:.1f}" if isinstance(each, float) else str(each) for each in figures.values())
        print(f"| {' | '.join(cells)} |", flush=True)
        if figures["II"] != "none":
            points.append((math.log(figures[growing]), math.log(figures["in all"])))
    if len(points) > 1:
        slope = linear_regression(*zip(*points, strict=True)).slope
        print(f"\nThe CPU time of those that map grows as {growing} to the power of {slope:.2f}")


def growth(most_ops=OPS[-1]):
    """Grow a graph on the largest array, and then the array under one kernel."""
    with tempfile.TemporaryDirectory() as name:
        folder, stencil = Path(name), mapper.examples()["stencil"]
        graphs = {ops: folder / f"lanes{ops}.dot" for ops in OPS if ops <= most_ops}
        for ops, path in graphs.items():
            path.write_text(lanes(ops))
        by_ops = (measure(folder, path, SIDES[-1], "--ii", str(roomy_ii(ops))) for ops, path in graphs.items())
        table("CPU seconds against ops, for a graph of lanes at a given II", "ops", by_ops)
        by_tiles = (measure(folder, stencil, side, "--target", "zeonica", "--unroll", "10") for side in SIDES)
        table("CPU seconds against tiles, for `stencil --unroll 10`", "tiles", by_tiles)


def timed_command(path):
    from mapper.cli import main

    seconds, current, since = Counter(), "start", 0.0

    def enter(stage, detail=""):
        nonlocal current, since
        now = time.process_time()
        seconds[current] += now - since
        current, since = stage, now

    try:
        with listening(enter):
            main()
    finally:
        enter(None)
        path.write_text(json.dumps(seconds))


if __name__ == "__main__":
    timed_command(Path(sys.argv.pop(1)))
