"""Results side by side."""

from dataclasses import dataclass

from pandas import NA, DataFrame

from mapper.driver.result import Result
from mapper.support.errors import InputError
from mapper.view.draw.utilisation import heat_map
from mapper.view.templating import render
from mapper.view.usage import Usage

_COLUMNS = {
    **dict.fromkeys(("kernel", "arch", "target", "status"), "string"),
    **dict.fromkeys(("ii", "lower_bound", "rec_mii", "res_mii"), "Int64"),
    **dict.fromkeys(("bound", "recipe"), "string"),
    **dict.fromkeys(("ops", "pass_cycles", "tiles", "tiles_used", "hops", "registers_used"), "Int64"),
    **dict.fromkeys(("units_busy", "memory_busy", "links_busy", "registers_busy"), "Float64"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """`table` has a row per result. A notebook shows it turned on its side, with the differences marked."""

    table: DataFrame
    _results: tuple[Result, ...]

    def __repr__(self) -> str:
        return DataFrame(self._figures()).drop(columns="bound").T.to_string(header=False)

    def _repr_html_(self) -> str:
        maps = [heat_map(Usage(result)) if result.mapping else None for result in self._results]
        return render("comparison.html", figures=self._figures(), maps=maps)

    def _figures(self) -> dict[str, list[str]]:
        return {name: [_spelt(value) for value in self.table[name]] for name in _COLUMNS}


def compare(*results: Result) -> Comparison:
    """Set two or more results side by side."""
    if len(results) < 2 or not all(isinstance(result, Result) for result in results):
        raise InputError("compare takes two or more results, as in compare(a, b); mapper.load reads a saved one")
    return Comparison(DataFrame(map(_row, results), columns=list(_COLUMNS)).astype(_COLUMNS), results)


def _row(result: Result) -> dict[str, object]:
    why = result.explanation
    return {
        "kernel": result.name,
        "arch": result.arch_name,
        "target": result.options.target,
        "status": result.status,
        "ii": result.ii,
        "lower_bound": result.lower_bound,
        "rec_mii": why.rec_mii,
        "res_mii": why.res_mii,
        "bound": "; ".join(why.obstacles) or why.bound,
        "recipe": result.recipe,
        "ops": len(result.graph.ops),
        "tiles": len(result.array.tiles),
        **(_costs(Usage(result)) if result.mapping else {}),
    }


def _costs(usage: Usage) -> dict[str, object]:
    return {
        "pass_cycles": usage.mapping.length,
        "tiles_used": len(usage.program.tiles),
        "hops": len(usage.links),
        "registers_used": len({(each.tile, each.register) for each in usage.mapping.lifetimes}),
        **{f"{name}_busy": share.fraction for name, share in usage.shares().items()},
    }


def _spelt(value: object) -> str:
    return "-" if value is NA else f"{value:.0%}" if isinstance(value, float) else str(value)
