"""Stack the pictures of a plan's configurations into one."""

from collections.abc import Callable

from mapper.result.checking import checked_program
from mapper.result.result import Result
from mapper.view.draw.style import headed
from mapper.view.draw.svg import Drawing, column


def of_each(result: Result, draw: Callable[[Result], Drawing], slot: int = 0) -> Drawing:
    """Draw each configuration whose II is large enough to have this slot, one below the other."""
    if not result.plan:
        return draw(result)
    checked_program(result)
    parts = [(number, part) for number, part in enumerate(result.plan.parts) if slot < (part.ii or 0)]
    return column([headed(f"configuration {number}", draw(part)) for number, part in parts], 24)
