"""Reordering affine nests, and dividing their ranges."""

from collections import Counter

import pytest

from mapper import InputError
from mapper.dfg.flattening.flatten import flatten
from mapper.dfg.prepare import prepared_function
from mapper.ir.nest import loops_of
from mapper.ir.rewrite import relaxing
from mapper.loops.notation import parsed
from mapper.loops.orders import orders_of
from mapper.loops.schedule import spelt
from mapper.loops.skew import least_skew
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.request import Request
from mapper.targets import TARGETS
from tests.support import code_of, interpret
from tools.fuzz.affine import tried
from tools.fuzz.sabotage import without

WORDS = [n * n % 101 for n in range(300)]

# Each is over integers, whose updates here do not commute, so that any change of their order shows.
FACTORS = """void k(int n, int *a) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      int w = a[i * n + j];
      for (int k = 0; k < j; k++) w = 3 * w - a[i * n + k] * a[k * n + j];
      a[i * n + j] = w ^ a[j * n + j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++) a[i * n + j] = 3 * a[i * n + j] - a[i * n + k] * a[k * n + j];
  }
}"""
INTERVALS = """void k(int n, int t[8][8]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      t[i][j] = 7;
      for (int k = i; k < j; k++) t[i][j] = 3 * t[i][j] + (t[i][k] ^ t[k + 1][j]);
    }
}"""
SUBSTITUTION = """void k(int n, int *x, const int *l) {
  for (int i = 0; i < n; i++) {
    int rest = x[i];
    for (int j = 0; j < i; j++) rest = 3 * rest - l[i * n + j] * x[j];
    x[i] = rest ^ i;
  }
}"""
CLAMPED = """void k(int n, int *b, const int *a) {
  for (int i = 0; i < n; i++) b[i] = a[i > 0 ? i - 1 : 0] - a[i + 1 < n ? i + 1 : i];
}"""
PATHS = """void k(int n, int *d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) d[i * n + j] ^= d[i * n + k] + d[k * n + j];
}"""


def first_of(text, *relaxed):
    return first_variant(prepared_function(relaxing(code_of(text), *relaxed), TARGETS["neura"]), Request())


def meanings(variant, sizes=(0, 1, 2, 7)):
    graph, pointers = flatten(variant.nest), len(variant.nest.signature.parameters) - 1
    return [interpret(graph, [size, *(0, 100)[:pointers]], WORDS) for size in sizes]


def test_random_nests_keep_their_meaning():
    applied = Counter()
    for seed in range(24):
        names, faults = tried(seed)
        assert not faults, faults[0]
        applied.update(names)
    assert applied.keys() == {"block", "demote", "fuse", "interchange", "jam", "peel", "reorder", "split"}


@pytest.mark.parametrize(("primitive", "seed"), [("interchange", 3), ("reorder", 7), ("block", 12), ("fuse", 53)])
def test_random_nests_notice_an_order_that_is_not_checked(primitive, seed):
    with without(primitive):
        _, faults = tried(seed)
    assert any(f"{primitive}(" in fault for fault in faults)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        (FACTORS, "reorder(L1)"),
        (INTERVALS, "reorder(L1)"),
        (SUBSTITUTION, "block(L1, 4)"),
        (CLAMPED, "peel(L1, 1, last=1)"),
    ],
    ids=["factors", "intervals", "substitution", "clamped"],
)
def test_an_order_is_offered_which_means_the_same_and_can_be_given_as_text(text, last):
    first = first_of(text)
    offers = list(orders_of(first))
    assert str(offers[0].schedule[-1]) == last
    assert all(meanings(offer) == meanings(first) for offer in offers)
    assert first.following(parsed(spelt(offers[0].schedule))).nest.body == offers[0].nest.body


@pytest.mark.parametrize("text", [FACTORS, INTERVALS], ids=["factors", "intervals"])
def test_a_solver_becomes_one_nest_whose_middle_loop_can_be_jammed(text):
    nest = next(orders_of(first_of(text))).nest
    _, middle, _ = loops_of(nest.body)
    assert least_skew(middle, nest, 4) == 0


def test_a_nest_that_can_be_tiled_as_it_is_gets_no_offer():
    text = """void k(int n, int *y, const int *a, const int *x) {
      for (int i = 0; i < n; i++) { y[i] = 0; for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j]; }
    }"""
    assert list(orders_of(first_of(text))) == []


def test_peeled_borders_leave_no_choice_in_the_loop():
    (loop,) = loops_of(first_of(CLAMPED).following(parsed("peel(L1, 1, 1)")).nest.body)
    assert not any(item.guard or item.op.opcode == "sel" for item in loop.ops)


@pytest.mark.parametrize("schedule", ["split(L3)", "split(L2)"])
def test_a_range_is_split_where_two_accesses_meet(schedule):
    first = first_of(PATHS)
    split = first.following(parsed(schedule))
    assert len(list(loops_of(split.nest.body))) > 3
    assert meanings(split) == meanings(first)


@pytest.mark.parametrize(
    ("text", "relaxed", "schedule", "cause"),
    [
        (INTERVALS, ["no_overflow"], "reorder(L1)", "needs the requirement no_overflow"),
        (CLAMPED, ["no_overflow"], "peel(L1, 1)", "needs the requirement no_overflow"),
        (SUBSTITUTION, ["apart"], "demote(L2)", "their order would change"),
        (SUBSTITUTION, [], "interchange(L1, L2)", "L2 carries a value that is no counter"),
        (PATHS, [], "interchange(L1, L3)", "L3 must stand directly inside L1"),
        (PATHS, [], "split(L3, 9)", "numbered from 1 to"),
        (CLAMPED, [], "peel(L1, 17)", "at most 16"),
        (SUBSTITUTION, [], "block(L1, 1)", "from 2 to 16"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_what_cannot_be_done_is_refused_with_the_cause(text, relaxed, schedule, cause):
    with pytest.raises(InputError, match=cause):
        first_of(text, *relaxed).following(parsed(schedule))
