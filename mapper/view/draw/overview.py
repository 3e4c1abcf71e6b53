"""The graph beside the array in every slot: the whole of a small mapping in one figure."""

from mapper.driver.phrases import speed
from mapper.driver.result import Result
from mapper.view.draw import style
from mapper.view.draw.array import array_keys, panels
from mapper.view.draw.graph import bare_graph, edge_keys
from mapper.view.draw.svg import Drawing, column, label, row
from mapper.view.usage import Usage


def overview(result: Result) -> Drawing:
    usage = Usage(result)
    title = f"{result.name} on {result.arch_name}: {speed(result)}, {result.status}"
    body = row([style.headed("graph", bare_graph(result)), panels(usage)], 30)
    keys = [*style.family_keys(result.graph.ops), *edge_keys(result), *array_keys(usage)]
    return style.with_legend(column([label(title, 15, bold=True), body], 12), keys)
