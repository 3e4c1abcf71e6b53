"""A result as HTML: a page of its own, or the same thing as part of a notebook's page."""

from mapper.driver.result import Result
from mapper.view.draw import array, bars, graph, lifetimes, reservations, utilisation
from mapper.view.listing import cards, listing
from mapper.view.templating import render
from mapper.view.usage import Usage


def report_html(result: Result) -> str:
    return render("document.html", folded=False, **_contents(result))


def notebook_html(result: Result) -> str:
    """With the lower sections folded, to leave room for the next cell."""
    return render("report.html", folded=True, **_contents(result))


def _contents(result: Result) -> dict[str, object]:
    drawings = {"bound": bars.bound(result), "graph": graph.graph(result)}
    if result.mapping is None:
        return {"result": result, "drawings": drawings}
    usage = Usage(result)
    drawings |= {
        "array": array.layered(usage),
        "reservations": reservations.units(usage),
        "links": reservations.links(usage),
        "lifetimes": lifetimes.lifetimes(usage),
        "utilisation": utilisation.utilisation(usage),
    }
    return {"result": result, "drawings": drawings, "listing": listing(usage), "cards": cards(usage)}
