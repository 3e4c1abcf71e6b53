"""A task here is an expression, since a worker cannot import a test."""

import threading

import pytest

from mapper import InputError
from mapper.api.problems import WorkerError
from mapper.api.process import Limits, preload, run_in_process


def run(code, seconds=60, tell=None):
    """The code finds its means of telling news in `tell`."""
    preload()
    return run_in_process(Evaluation(code), Limits(seconds, 1000), tell, threading.Event())


class Evaluation:
    def __init__(self, code):
        self.code = code

    def __reduce__(self):
        return eval, (f"lambda tell: {self.code}", {})


def test_news_and_the_value_reach_the_server():
    news = []
    assert run("tell(1) or tell(2) or 3", tell=news.append) == 3
    assert news == [1, 2]


def test_the_time_limit_is_hard():
    with pytest.raises(InputError, match=r"hard limit of 0\.2 s"):
        run("sum(range(10**15))", seconds=0.2)


def test_the_memory_limit_is_hard():
    with pytest.raises(InputError, match="memory limit of 1000 MB"):
        run("len(bytes(10**9))")


def test_a_crash_and_a_bug_are_named():
    with pytest.raises(WorkerError, match=r"died \(Abort"):
        run("__import__('os').abort()")
    with pytest.raises(WorkerError, match="failed with ZeroDivisionError"):
        run("1 / 0")
