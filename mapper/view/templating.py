"""Fills the templates in `page/`. Whatever goes into one is escaped, except for a drawing, which is SVG already."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from mapper.view.draw.style import DARK_COLOURS
from mapper.view.draw.svg import printable


def render(template: str, **values: object) -> str:
    return printable(_environment().get_template(template).render(values, dark_colours=DARK_COLOURS))


def theme() -> str:
    """Give the style sheet that gives every page its colours, light and dark."""
    return render("theme.css")


@cache
def _environment() -> Environment:
    loader = PackageLoader("mapper.view", "page")
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
