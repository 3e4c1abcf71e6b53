"""Results side by side."""

from dataclasses import dataclass

from pandas import NA, DataFrame

from mapper.ir.cycle_count import CycleCount
from mapper.ir.mapping import Mapping
from mapper.machine.load import load_architecture
from mapper.result.phrases import percent, shares
from mapper.result.result import Result
from mapper.support.errors import InputError
from mapper.view.array_names import told_apart
from mapper.view.draw.configurations import of_each
from mapper.view.draw.utilisation import heat_map
from mapper.view.templating import render
from mapper.view.usage import Usage, usages

_COLUMNS = {
    **dict.fromkeys(("kernel", "arch", "target", "status"), "string"),
    "cycles": "Int64",
    **dict.fromkeys(("cycles_from", "assuming"), "string"),
    **dict.fromkeys(("configurations", "ii", "lower_bound", "rec_mii", "res_mii"), "Int64"),
    **dict.fromkeys(("bound", "recipe"), "string"),
    **dict.fromkeys(("ops", "pass_cycles", "tiles", "tiles_used", "hops", "registers_used"), "Int64"),
    **dict.fromkeys(("useful", "units_busy", "memory_busy", "links_busy", "registers_busy"), "Float64"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Several results, with a row for each in `table`. A notebook shows it transposed, with the differences marked."""

    table: DataFrame
    _results: tuple[Result, ...]

    def __repr__(self) -> str:
        return DataFrame(self._figures()).drop(columns="bound").T.to_string(header=False)

    def _repr_html_(self) -> str:
        maps = [of_each(each, lambda part: heat_map(Usage(part))) if each.mapping else None for each in self._results]
        return render("comparison.html", figures=self._figures(), maps=maps)

    def _figures(self) -> dict[str, list[str]]:
        return {name: [_spelt(value) for value in self.table[name]] for name in _COLUMNS}


def compare(*results: Result) -> Comparison:
    """Set two or more results side by side."""
    if len(results) < 2 or not all(isinstance(result, Result) for result in results):
        raise InputError("compare takes two or more results, as in compare(a, b); mapper.load reads a saved one")
    arrays = told_apart([(result.arch_name, load_architecture(result.architecture)[1]) for result in results])
    return Comparison(DataFrame(map(_row, results, arrays), columns=list(_COLUMNS)).astype(_COLUMNS), results)


def _row(result: Result, array: str) -> dict[str, object]:
    why = result.explanation
    return {
        "kernel": result.name,
        "arch": array,
        "target": result.options.target,
        "status": result.status,
        "ii": result.ii,
        "lower_bound": result.lower_bound,
        "rec_mii": why.rec_mii,
        "res_mii": why.res_mii,
        "bound": "; ".join(why.obstacles) or why.bound,
        "recipe": result.recipe,
        "ops": sum(len(part.graph.ops) for part in result.configurations),
        "tiles": len(result.array.tiles),
        **(_cycles(result.cycles) if result.cycles else {}),
        **(_costs(result, result.mapping) if result.mapping else {}),
    }


def _cycles(count: CycleCount) -> dict[str, object]:
    cycles = count.value if count.value < 2**63 else None  # the column holds 64-bit integers
    source = "counted" if count.is_exact else "estimated"
    return {"cycles": cycles, "cycles_from": source, "assuming": count.assumption or None, "useful": count.useful}


def _costs(result: Result, mapping: Mapping) -> dict[str, object]:
    """Give the columns about resources. Each configuration's utilisation is weighted by its share of the cycles."""
    parts = usages(result)
    taken, weights = [part.shares() for part in parts], shares(result.configurations)
    busy = {
        f"{resource}_busy": sum(each[resource].fraction * weight for each, weight in zip(taken, weights, strict=True))
        for resource in taken[0]
    }
    return {
        "configurations": len(parts),
        "pass_cycles": mapping.length,
        "tiles_used": len({tile for part in parts for tile in part.program.tiles}),
        "hops": sum(len(part.links) for part in parts),
        "registers_used": len({(each.tile, each.register) for part in parts for each in part.mapping.lifetimes}),
        **busy,
    }


def _spelt(value: object) -> str:
    if value is NA:
        return "-"
    return percent(value) if isinstance(value, float) else str(value)
