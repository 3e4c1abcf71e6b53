"""The table of the examples' cycles, which the long tests hold results against. Run this to write it anew.

Each example is mapped for Zeonica on the 4x4 array with default options, and simulated on its first arguments. The wall
clock stands still meanwhile. The search then ends by its count of steps alone, so any machine gives the same table.
"""

import csv
from pathlib import Path
from unittest.mock import patch

import mapper
from mapper.sim.inputs import example_arguments, parse_values

ROOT = Path(__file__).parent.parent
TABLE = ROOT / "tests" / "data" / "cycles.csv"
SUITES = {
    "kernels": (ROOT / "examples", {}),
    "programs": (ROOT / "examples" / "programs", {"split": True, "memory_base": 65536}),
}


def measured(suite):
    """Give the cycles of each example of a suite, by name."""
    folder, options = SUITES[suite]
    cycles = {}
    for path in sorted(folder.glob("*.c")):
        with patch("time.monotonic", lambda: 0.0):
            result = mapper.map_kernel(path, "4x4", target="zeonica", workers=1, **options)
        run = result.run(*parse_values(example_arguments(path.read_text(encoding="utf-8"))[0]))
        assert run.matches and not run.failed_requirements, path.name
        cycles[path.stem] = run.cycles
    return cycles


def recorded(suite):
    with TABLE.open(encoding="utf-8", newline="") as file:
        return {row["name"]: int(row["cycles"]) for row in csv.DictReader(file) if row["suite"] == suite}


def main():
    rows = [(suite, name, cycles) for suite in SUITES for name, cycles in measured(suite).items()]
    with TABLE.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("suite", "name", "cycles"), *rows])


if __name__ == "__main__":
    main()
