"""Showing that a long command is at work: as a spinner on a terminal, and elsewhere as a line now and then.

A thread does the showing, so that a stage need not stop to report. A quick command ends before anything is shown.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mapper.support.stage import Stage, listening

_SPINNER_DELAY = 1.0  # seconds before the spinner appears
_SPINNER_PERIOD = 0.2
_LOG_SILENCE = 5.0  # the least seconds without a line, before a log is told that the work goes on
_LOG_SHARE = 0.2  # later, the silence is this share of the time so far, so that an hour takes only some 30 lines


class Display:
    """What the command is doing, and what it has so far."""

    def __init__(self) -> None:
        self.doing, self.so_far = "starting", ""
        self.is_terminal = sys.stderr.isatty()
        self._started = self._last_line = time.monotonic()
        self._is_over = threading.Event()

    def show(self, doing: str) -> None:
        self.doing = doing

    def log(self, line: str) -> None:
        """Write a line that a log is to keep. On a terminal, the spinner stands for it."""
        if not self.is_terminal:
            self._last_line = time.monotonic()
            sys.stderr.write(f"{line}\n")

    def keep_showing(self) -> None:
        """Show the state until `end` is called."""
        if self.is_terminal:
            self._spin()
        else:
            self._break_silences()

    def end(self) -> None:
        self._is_over.set()

    def _state(self) -> str:
        return f"{time.monotonic() - self._started:.0f} s: {self.doing}{self.so_far}"

    def _spin(self) -> None:
        if self._is_over.wait(_SPINNER_DELAY):
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(self._state())) as status:
            while not self._is_over.wait(_SPINNER_PERIOD):
                status.update(Text(self._state()))

    def _break_silences(self) -> None:
        while not self._is_over.wait(self._next_line() - time.monotonic()):
            if time.monotonic() >= self._next_line():
                self.log(self._state())

    def _next_line(self) -> float:
        return self._last_line + max(_LOG_SILENCE, _LOG_SHARE * (self._last_line - self._started))


@contextmanager
def displaying() -> Iterator[Display]:
    """Show each stage that is entered inside this block, and whatever else the display is given."""
    display = Display()

    def show_stage(stage: Stage, detail: str) -> None:
        display.show(f"{stage} {detail}".rstrip())

    thread = threading.Thread(target=display.keep_showing, daemon=True)
    thread.start()
    try:
        with listening(show_stage):
            yield display
    finally:
        display.end()
        thread.join()
