"""Long work tells of its stages, and a log is not flooded."""

import io
import sys
from itertools import groupby

import mapper
from mapper.cli import progress
from mapper.support.stage import Stage, enter, listening
from tests.support import example


class Time:
    """Stands for the clock and for the event that ends a display. Waiting takes no real time."""

    def __init__(self, end):
        self.now, self.end = 0.0, end

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += max(seconds, 0)
        return self.now > self.end


def shown(seconds, monkeypatch, is_terminal=False):
    stream, clock = io.StringIO(), Time(seconds)
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "time", clock)
    display = progress.Display()
    display._is_over = clock
    display.show("checking [a]")
    display.keep_showing()
    return stream.getvalue()


def test_a_log_hears_of_long_work_ever_more_seldom(monkeypatch):
    assert shown(4, monkeypatch) == ""
    assert shown(11, monkeypatch) == "5 s: checking [a]\n10 s: checking [a]\n"
    assert 25 < shown(3600, monkeypatch).count("\n") < 35


def test_a_terminal_gets_a_spinner_unless_the_work_is_quick(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert shown(0.9, monkeypatch, is_terminal=True) == ""
    assert "s: checking [a]" in shown(3, monkeypatch, is_terminal=True)


def test_the_display_and_any_outer_listener_follow_the_stages():
    heard = []
    with listening(lambda *news: heard.append(news)), progress.displaying() as display:
        enter(Stage.DRAWING, "the graph")
    assert (display.doing, heard) == ("drawing the graph", [(Stage.DRAWING, "the graph")])


def test_every_stage_is_told_in_order(tmp_path):
    heard = []
    with listening(lambda stage, detail: heard.append(stage)):
        example("gcd").save(tmp_path)
        mapper.load(tmp_path).report()
    *mapping, loading, drawing = Stage
    assert [stage for stage, _ in groupby(heard)] == [*mapping, loading, Stage.CHECKING, drawing]
