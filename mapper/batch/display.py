"""What a batch shows while it runs: a bar and the failures on a terminal, and elsewhere a line for each row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from mapper.batch.job import Row
from mapper.batch.names import printable


class Display:
    """Shows a batch's progress on the standard error, or gives its lines to a `listener`."""

    def __init__(self, listener: Callable[[str], None] | None = None) -> None:
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
        self._listener = listener

    def tell(self, text: str) -> None:
        show = self._listener or self._console.print
        show(printable(text))

    @contextmanager
    def progress(self, done: int, total: int) -> Iterator[Callable[[Row], None]]:
        """Give a function to call with each row that ends."""
        has_bar = self._console.is_interactive and not self._listener
        columns = TextColumn("mapping"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        bar = Progress(*columns, console=self._console, transient=True, disable=not has_bar)
        task = bar.add_task("", completed=done, total=total)

        def advance(row: Row) -> None:
            bar.advance(task)
            if row.figures.error or not has_bar:
                self.tell(f"[{bar.tasks[0].completed:.0f}/{total}] {_line(row)}")

        with bar if has_bar else nullcontext():
            yield advance


def _line(row: Row) -> str:
    figures = row.figures
    parts = []
    if figures.cycles:
        parts.append(f"{figures.cycles:,} cycles {figures.cycles_from}")
    parts.append(figures.status)
    if figures.ii:
        parts.append(f"II {figures.ii}")
    line = f"{row.kernel} on {row.array.name}: {', '.join(parts)}"
    cause = figures.error.partition("\n")[0]
    return f"{line}: {cause}" if cause else line
