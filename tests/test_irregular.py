"""Loops that depend on their data: what the optimiser chooses by itself, mapped and run against the native source."""

import random

import pytest

from tests.support import checked_run, long, mapped

pytestmark = pytest.mark.usefixtures("large_graphs")

SEARCHES = """void kernel(int n, const int *next, const int *start, int *steps) {
  for (int q = 0; q < n; q++) {
    int count = 0;
    for (int at = start[q]; at > 0; at = next[at]) count++;
    steps[q] = count;
  }
}"""
# Each search starts where the one before has left a mark.
CHAINED_SEARCHES = SEARCHES.replace("start[q]", "steps[start[q]]")
ROUNDS = """void kernel(int rounds, const int *depth, unsigned *a) {
  for (int t = 0; t < rounds; t++)
    for (int i = 0; depth[i] > t; i++) {
      unsigned x = a[i] + t;
      x = (x ^ x >> 3) * 5;
      x = (x ^ x >> 5) * 9;
      a[i] = x ^ x >> 7;
    }
}"""
MATCHER = """int kernel(int n, const int *text, const int *word, const int *back) {
  int state = 0, sum = 0;
  for (int i = 0; i < n; i++) {
    while (state > 0 && word[state] != text[i]) state = back[state];
    if (word[state] == text[i]) state++;
    if (state == 4) { sum += i; state = back[4]; }
  }
  return sum;
}"""
COUNTS = "void kernel(int n, const int *x, int *bins) { for (int i = 0; i < n; i++) bins[%s] += i; }"


def numbers(count, below, least=0):
    draw = random.Random(count)
    return [draw.randrange(least, below) for _ in range(count)]


def chosen(text, **options):
    """Map a kernel, and give the result with the names of the primitives in its schedule."""
    result = mapped(text, time_limit=20, **options)
    return result, {call.partition("(")[0] for part in result.configurations for call in part.schedule.split("; ")}


def cycles_of(result, *args):
    run = checked_run(result, *args)
    assert run.compared_with == "native" and run.matches and not run.failed_requirements
    return run.cycles


def searches(n):
    """Each link leads further down, so every search ends."""
    return n, [at * 2 // 3 for at in range(40)], numbers(40, 40), numbers(40, 9)


@pytest.mark.parametrize("target", ["neura", *long("zeonica")])
def test_independent_searches_run_as_lanes(target):
    result, primitives = chosen(SEARCHES, target=target)
    assert "lanes" in primitives
    cycles = [cycles_of(result, *searches(n)) for n in (0, 1, 2, 5, 37)]
    assert cycles[-1] < cycles_of(mapped(SEARCHES, target=target, schedule="none"), *searches(37))


def test_searches_that_depend_on_each_other_do_not():
    result, primitives = chosen(CHAINED_SEARCHES)
    assert "lanes" not in primitives
    cycles_of(result, *searches(37))


def test_rounds_that_depend_on_each_other_pause():
    """A round of one iteration loads what has just been stored, which would set the II without a pause."""
    result, primitives = chosen(ROUNDS)
    assert "pause" in primitives
    for depths in ([0], [4, 0], [3, 2, 1, 0]):
        cycles_of(result, 4, depths, numbers(3, 99))
    args = 3, [3] * 14 + [0], numbers(14, 99)
    assert cycles_of(result, *args) < cycles_of(mapped(ROUNDS, schedule="none"), *args)


def test_a_loop_that_resumes_is_taken_to_be_short():
    result, primitives = chosen(MATCHER)
    assert "anticipate" in primitives
    args = 90, numbers(90, 2), [0, 1, 0, 1], [0, 0, 0, 1, 2]
    assert cycles_of(result, *args) < cycles_of(mapped(MATCHER, schedule="none"), *args)


def test_the_work_after_a_long_inner_loop_becomes_a_state(monkeypatch):
    monkeypatch.setattr("mapper.optimiser.guesses._RARE_TRIPS", 12)
    result, primitives = chosen(MATCHER)
    assert {"anticipate", "states"} <= primitives
    assert result.ii < mapped(MATCHER, schedule="anticipate(L2)").ii
    for n in (0, 1, 90):
        cycles_of(result, n, numbers(90, 2), [0, 1, 0, 1], [0, 0, 0, 1, 2])


@pytest.mark.parametrize(("index", "primitive"), [("x[i] & 3", "privatise"), ("x[i]", "bypass")])
def test_updates_at_loaded_indices_do_not_wait_for_each_other(index, primitive):
    result, primitives = chosen(COUNTS % index, typical={0: 400}, split=primitive == "privatise")
    assert primitive in primitives
    for n, x in ((0, [0]), (3, [2, 2, 2]), (21, [1] * 21)):
        cycles_of(result, n, x, [5, 6, 7, 8])
    args = 203, numbers(203, 4), [5, 6, 7, 8]
    assert cycles_of(result, *args) < cycles_of(mapped(COUNTS % index, schedule="none"), *args)


def test_a_kernel_gets_no_private_tables_without_split():
    assert "memory.json" not in chosen(COUNTS % "x[i] & 3", typical={0: 400})[0].files


@pytest.mark.parametrize(
    ("type", "update"),
    [
        ("int", "if (b[i] & 1) { if (a[i] < best) best = a[i]; }"),
        ("unsigned", "best = a[i] > best ? a[i] : best; best = b[i] > best ? b[i] : best;"),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in [
                ("int", "if (a[i] >= best) best = a[i]; if (b[i] > best) best = b[i];"),
                ("unsigned", "if (b[i] & 1) best = best < a[i] ? best : a[i];"),
            ]
        ),
    ],
    ids=["minimum with if", "maximum with ?:", "maximum with if", "minimum with ?:"],
)
def test_minima_and_maxima_are_gathered_and_unrolled(type, update):
    loop = f"for (int i = 0; i < n; i++) {{ {update} }}"
    text = f"{type} kernel(int n, {type} best, const {type} *a, const {type} *b) {{ {loop} return best; }}"
    result, primitives = chosen(text)
    assert {"gather", "unroll"} <= primitives
    least = -(2**31) if type == "int" else 0
    a, b = numbers(61, least + 2**32, least), numbers(62, least + 2**32, least)
    for n in (0, 1, 7):
        for first in (least, 5, least + 2**32 - 1):
            cycles_of(result, n, first, a, b)
    assert cycles_of(result, 61, 5, a, b) < cycles_of(mapped(text, schedule="none"), 61, 5, a, b)
