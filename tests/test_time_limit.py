"""Each stage stops when the time is up. The clock jumps at a chosen moment, so no test depends on the machine."""

import time

import pytest

from mapper.support.stage import Stage, listening
from tests.support import array, example


def mapped_until(last, turn, monkeypatch, arch="4x4"):
    """Map a kernel, and let the time run out as a stage is entered for the so-manyth time. Give the stages too."""
    stages = []
    monkeypatch.setattr(time, "monotonic", lambda: 1000.0 if stages.count(last) >= turn else 0.0)
    with listening(lambda stage, _: stages.append(stage)):
        return example("gcd", arch), stages


@pytest.mark.parametrize("last", [Stage.READING, Stage.LOWERING, Stage.BOUNDING])
def test_no_stage_runs_to_its_end_once_the_time_is_up(last, monkeypatch):
    result, stages = mapped_until(last, 1, monkeypatch)
    assert (result.status, stages[-1]) == ("timed_out", last)


@pytest.mark.parametrize(("turn", "status"), [(2, "timed_out"), (3, "infeasible")])
def test_a_kernel_is_infeasible_only_if_the_second_lowering_has_had_its_time(turn, status, monkeypatch):
    result, stages = mapped_until(Stage.LOWERING, turn, monkeypatch, array(depth=2))
    assert (result.status, stages.count(Stage.LOWERING)) == (status, 2)
    assert result.graph.ops and result.lower_bound > 2
