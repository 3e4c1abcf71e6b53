"""A schedule is a value: it is printed, read back, given by a user, and refused with a reason."""

import pytest

import mapper
from mapper import InputError
from mapper.dfg.graph.finish import TargetContext
from mapper.ir.printer import print_graph
from mapper.loops.notation import parsed
from mapper.loops.schedule import spelt
from mapper.optimiser.request import Request
from mapper.optimiser.trace import traces
from mapper.support import limits
from mapper.targets import TARGETS
from tests.support import EXAMPLES, built, candidates, code_of, mapped

WAVE = """void kernel(int *a) {
  for (int i = 1; i < 9; i++)
    for (int j = 0; j < 7; j++)
      a[i * 8 + j] = a[(i - 1) * 8 + j + 1] + 1;
}"""
TRIANGLE = """void kernel(int *a) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j <= i; j++) a[i * 4 + j] += j + 1;
}"""


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("interchange(L1,L2) ;unroll( l1 , 4 );", "interchange(L1, L2); unroll(L1, 4)"),
        ("jam(L1, 4, 0)\r\njam(L2, 2, 1)\r\n", "jam(L1, 4); jam(L2, 2, skew=1)"),
        ("unroll(factor=2, loop=L3)", "unroll(L3, 2)"),
        ("", "none"),
        ("none", "none"),
    ],
)
def test_a_schedule_is_printed_as_it_can_be_read(typed, printed):
    assert spelt(parsed(typed)) == printed
    assert parsed(printed) == parsed(typed)


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("unrol(L2, 2)", "there is no primitive 'unrol'; use anticipate, block, bypass, "),
        ("unroll(2, 2)", r"does not have the form unroll\(LOOP, FACTOR\)"),
        ("unroll(L2)", "does not have the form"),
        ("unroll(L2, -1)", "does not have the form"),
        ("carry(L2), unroll(L2, 2)", "is not one primitive"),
        ("unroll(L3, 2)", "there is no loop L3"),
        ("unroll(L2, 0)", "at least 1"),
        ("unroll(L1, 2)", r"use jam\(L1, 2\)"),
        ("jam(L1, 2)", r"jam\(L1, 2\) cannot be applied: the store on line 4 and the load on line 4 may touch"),
        ("jam(L1, 2, skew=1); jam(L1, 2, skew=1)", "jammed already"),
        ("jam(L1, 9, skew=536870912)", "the skew must be at most 64"),
        ("interchange(L1, L2)", "their order would change"),
        ("promote(L2)", "stores to no fixed word"),
        ("carry(L2);" * 501, "the limit is 500"),
    ],
    ids=lambda each: each[:30],
)
def test_a_schedule_that_cannot_be_followed_is_refused_with_the_cause(schedule, cause):
    with pytest.raises(InputError, match=cause):
        mapped(WAVE, "4x4", schedule=schedule)


def test_a_schedule_that_makes_too_many_ops_is_refused_before_it_is_followed():
    with pytest.raises(InputError, match=r"ops after unroll\(L1, 999999\)"):
        mapper.map_kernel(EXAMPLES / "saxpy.c", "4x4", schedule="unroll(L1, 999999)")


def test_the_limit_of_ops_applies_to_the_graph_and_not_to_the_copies_that_it_shares(monkeypatch):
    text, schedule = (EXAMPLES / "programs" / "matmul.c").read_text(), "chain(9); jam(L1, 4); jam(L2, 4); unroll(L3, 4)"
    (candidate,) = candidates(text, schedule=schedule)
    monkeypatch.setattr(limits, "OPS", len(candidate.graph.ops))
    assert candidates(text, schedule=schedule)[0].graph == candidate.graph
    monkeypatch.setattr(limits, "OPS", len(candidate.graph.ops) - 1)
    with pytest.raises(InputError, match="ops in the schedule's graph"):
        candidates(text, schedule=schedule)


@pytest.mark.parametrize("other", [{"unroll": 2}, {"factors": {2: 2}}, {"split": True}])
def test_a_schedule_leaves_no_room_for_other_factors(other):
    with pytest.raises(InputError, match="cannot be combined with unroll, factors or split"):
        mapped(WAVE, "4x4", schedule="none", **other)


@pytest.mark.parametrize(
    ("text", "schedule"), [(WAVE, "jam(L1, 2, skew=1)"), (WAVE, "none"), (TRIANGLE, "full_unroll(L1); full_unroll(L2)")]
)
def test_a_user_s_schedule_is_followed_and_stored(text, schedule, tmp_path):
    result = mapped(text, "4x4", schedule=schedule)
    assert result.schedule == schedule
    assert result.run(list(range(72))).matches
    result.save(tmp_path)
    assert mapper.load(tmp_path).schedule == schedule


@pytest.mark.parametrize("name", ["bicg", "gemm", "fir", "blend_bytes", "triangle"])
def test_each_of_the_optimiser_s_schedules_gives_its_graph_again(name):
    code, context = code_of((EXAMPLES / f"{name}.c").read_text()), TargetContext(TARGETS["zeonica"], built("4x4"))
    chosen = [trace for trace in traces(code, context, Request(is_exhaustive=True)) if trace.schedule]
    assert chosen
    for trace in chosen:
        (again,) = traces(code, context, Request(schedule=trace.schedule))
        assert (again.recipe, print_graph(again.forms["order"])) == (trace.recipe, print_graph(trace.forms["order"]))


def test_a_schedule_that_does_not_fit_is_named_as_the_cause():
    result = mapper.map_kernel(EXAMPLES / "saxpy.c", "2x2", schedule="unroll(L1, 40)", workers=1)
    assert result.status == "infeasible"
    assert "proved only for the schedule" in result.summary()
    assert "--split" not in result.summary()


def test_a_recipe_gives_the_factor_that_a_short_loop_really_got():
    assert mapped(WAVE, "4x4", schedule="unroll(L2, 100)").recipe == "flattened, unrolled by 7"
