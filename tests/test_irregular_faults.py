"""Kernels at the edge of what the loop primitives may assume, and reductions of flags and narrow integers."""

import random
from itertools import product

import pytest

from mapper import InputError
from mapper.dfg.flattening.flatten import flatten
from mapper.dfg.prepare import prepared_function
from mapper.ir.answer import Refuted, Unknown
from mapper.ir.nest import loops_of
from mapper.loops.notation import parsed
from mapper.loops.primitives.gather import Gather
from mapper.loops.primitives.lanes import Lanes
from mapper.loops.primitives.unroll import Unroll
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.request import Request
from mapper.search import search
from mapper.targets import TARGETS
from tests.support import array, checked_run, code_of, everywhere, interpret, mapped

MOST = 2**31 - 1
NARROW = ("_Bool", "signed char", "unsigned char", "short", "unsigned short")
UPDATES = (
    "s += x;",
    "s ^= x;",
    "s *= x | 1;",
    "if (x & 1) s++;",
    "if (x & 2) s = m;",
    "s = x & 4 ? s : 1;",
    "s |= x == m;",
    "if (y < s) s = y;",
    "s = s > y ? s : y;",
    "if (x > s) s = x;",
    "if ((short)x > (short)s) s = x;",
    "s = s >> 1 ^ x;",
    "t += s;",
    "t = (signed char)s;",
    "if (x == 3) break;",
    "s = s || x == m;",
    "s = s && a[j] > 3;",
    "if (x > s && x & 1) s = x;",
    "s = (s + x) & 63;",
)
TWO_LOOPS = """void kernel(int *a, int *b) {
  for (int i = 0; i < 3; i++) a[i] = a[i] * 3 + 1;
  for (int i = 0; i < 4; i++) b[i] = b[i] * 5 ^ i;
}"""


def first_of(text):
    return first_variant(prepared_function(code_of(text), TARGETS["zeonica"]), Request())


def gathering(type, first, update):
    """A kernel whose inner loops end with their data, so that only lanes can run them side by side."""
    return f"""int kernel(int n, int m, int *a) {{
      {type} s = {first};
      int t = 0;
      for (int i = 0; i < n; i++)
        for (int j = 0; j < (a[i] & 3); j++) {{ int x = a[i + j + 1]; {type} y = x; {update} }}
      return s + 3 * t;
    }}"""


def assert_same_meaning(text, variant):
    draw, source, graph = random.Random(0), code_of(text), flatten(variant.nest)
    words = [draw.choice([3, 5, -1, 130, -129, 32770, draw.getrandbits(31)]) for _ in range(16)]
    for args in ([0, 5, 0], [1, -300, 0], [4, 70000, 0], [11, 5, 0]):
        assert interpret(graph, args, words) == interpret(source, args, words), text


@pytest.mark.parametrize("schedule", ["collapse(L1, L2)", "interchange(L1, L2)"])
def test_a_guard_that_may_wrap_is_not_taken_for_the_test_of_its_loop(schedule):
    text = """void kernel(int n, unsigned m, int *c) {
      for (int i = 0; i < n; i++)
        if ((int)(i + m) < (int)(i + m + 2))
          for (int j = 0; j < 2; j++) c[2 * i + j] = 9;
    }"""
    with pytest.raises(InputError, match="cannot be applied"):
        first_of(text).following(parsed(schedule))
    assert everywhere(text, [4, MOST - 2, 0], [0] * 8)[1] == [9, 9, 0, 0, 0, 0, 9, 9]


@pytest.mark.parametrize(
    ("body", "value", "words"),
    [
        ("int old = a[1]; a[1] = 5; int *restrict p = a; p[1] += 2; return old + a[1];", 9, [1, 7, 3, 4]),
        (
            "int *restrict from = a, *restrict to = a + 2;"
            "for (int t = 0; t < n; t++) { to[0] = from[1] + 10; to[1] = from[0]; int *x = from; from = to; to = x; }"
            "return 0;",
            0,
            [11, 12, 22, 11],
        ),
        (
            "int *restrict row, *restrict above;"
            "for (int i = 1; i <= n; i++) { row = a + i; above = a + i - 1; *row += *above; } return 0;",
            0,
            [1, 3, 6, 10],
        ),
    ],
    ids=["used directly", "swapped", "chosen in a loop"],
)
def test_restrict_is_ignored_where_it_says_more_than_is_meant(body, value, words):
    text = f"int kernel(int n, int *a) {{ {body} }}"
    assert not code_of(text).signature.restricted
    assert everywhere(text, [3, 0], [1, 2, 3, 4]) == (value, words)


@pytest.mark.parametrize(
    ("type", "first", "update"),
    [
        ("int", 0, "if (x == m) s = 1;"),
        ("int", "n", "s = x > 4 ? s : m;"),
        ("_Bool", 1, "if (x < 0) s = 0; if (x == m) s = 0;"),
        ("_Bool", 0, "s |= x == m;"),
        ("int", 7, "s += x; if (x & 1) s -= m;"),
        ("short", "m", "s += x; if (x & 1) s++;"),
        ("unsigned char", 1, "s *= x | 1;"),
        ("signed char", "m", "if (y < s) s = y;"),
        ("unsigned short", 0, "s = y > s ? y : s;"),
        ("int", 0, "s = s || x == m;"),
        ("int", 1, "s = s && x != m && x != 130;"),
        ("_Bool", 0, "s = x < -1 || s || x == m;"),
        ("int", 0, "s = a[j] == m || s;"),
        ("int", "m", "if (x > s && x & 1) s = x;"),
        ("int", "m", "if (x & 2 && x < s && j) s = x;"),
        ("int", "m", "if (a[j] & 1 && a[i + j] > s) s = a[i + j];"),
        ("int", "m", "int z = a[j]; if (x > s && z) s = x;"),
        ("int", 0, "s = (s + x) & 255;"),
        ("int", 9, "if (x & 1) s = (s + x) & 15;"),
        ("int", 0, "s = (signed char)(s + x);"),
    ],
)
def test_flags_and_narrow_totals_are_reductions(type, first, update):
    text = gathering(type, first, update)
    assert_same_meaning(text, first_of(text).everywhere(Gather).following(parsed("unroll(L2, 2); lanes(L1, 3)")))


@pytest.mark.parametrize(
    ("update", "value"),
    [("s = s || a[i] == 3;", 1), ("s = s || (i < 9 && a[i] == 3);", 1), ("if (5 - i > s && a[i]) s = 5 - i;", 5)],
)
def test_a_load_that_a_total_guards_is_still_skipped(update, value):
    text = f"int kernel(int n, int *a) {{ int s = 0; for (int i = 0; i < n; i++) {update} return s; }}"
    assert everywhere(text, [40, 0], [7, 3]) == (value, [7, 3])


@pytest.mark.parametrize(("n", "value"), [(0, 1000), (1, (1000 + 200) % 256), (3, (1000 + 200 + 100 - 7) % 256)])
def test_a_masked_sum_may_start_beyond_its_mask(n, value):
    text = "int kernel(int n, int s, int *a) { for (int i = 0; i < n; i++) s = (s + a[i]) & 255; return s; }"
    (loop,) = loops_of(first_of(text).nest.body)
    assert "and" not in {op.opcode for op in loop.defined.values()}
    assert everywhere(text, [n, 1000, 0], [200, 100, -7])[0] == value


@pytest.mark.parametrize("first", ["0", "2", "-3"])
@pytest.mark.parametrize("test", ["g + m <= n", "g + m - 1 < n", "g + k < n"])
def test_a_counter_may_be_tested_ahead_of_itself(first, test):
    text = f"""int kernel(int n, int m, int k) {{
      int s = 0;
      for (int round = 0; round < 2; round++)
        for (int g = {first}; {test}; g += m) s = 3 * s + g + 1;
      return s;
    }}"""
    source, graph = code_of(text), flatten(first_of(text).following(parsed("count(L2)")).nest)
    for args in product(range(-4, 10), (1, 2, 5), (-2, 3)):
        assert interpret(graph, list(args), []) == interpret(source, list(args), []), args


def test_the_groups_of_a_transform_collapse_however_their_end_is_tested():
    text = """void kernel(int n, int *a) {
      for (int h = 1; h < n; h *= 2)
        for (int g = 0; g + 2 * h <= n; g += 2 * h)
          for (int k = 0; k < h; k++) { int x = a[g + k], y = a[g + k + h]; a[g + k] = x + y; a[g + k + h] = x - y; }
    }"""
    source, graph = code_of(text), flatten(first_of(text).following(parsed("count(L2); collapse(L2, L3)")).nest)
    words = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]
    for n in range(13):
        assert interpret(graph, [n, 0], words) == interpret(source, [n, 0], words)


def test_random_updates_of_narrow_values_keep_their_meaning():
    draw = random.Random(1)
    for _ in range(25):
        update = " ".join(draw.choices(UPDATES, k=draw.choice([1, 2, 2, 3])))
        text = gathering(draw.choice((*NARROW, "int")), draw.choice(["m", 0, 1, -1]), update)
        unrolled = first_of(text).everywhere(Gather).where_legal(Unroll, [Unroll(2, 3)])
        assert_same_meaning(text, unrolled.where_legal(Lanes, [Lanes(1, 2)]))


def with_every_cut_refuted(monkeypatch, failures, time_limit):
    """Map `TWO_LOOPS`. Each graph of a part is refuted, and so many trials of the whole fail without a proof."""
    answer, failed = search._Search._answer, []

    def sabotaged(self, question, clock):
        stores = {op.line for op in question.problem.graph.ops if op.opcode.startswith("store")}
        if not stores >= {2, 3}:
            return Refuted("the test says so", "CP-SAT")
        if len(failed) < failures:
            failed.append(question)
            clock.spend(1)
            return Unknown()
        return answer(self, question, clock)

    monkeypatch.setattr("mapper.search.by_cpsat.is_quick", lambda _: False)  # so that every trial comes to `_answer`
    monkeypatch.setattr(search._Search, "_answer", sabotaged)
    return mapped(TWO_LOOPS, array(depth=12), split=True, unroll=1, time_limit=time_limit)


def test_a_kernel_is_not_infeasible_while_a_cut_has_only_been_given_up(monkeypatch):
    assert with_every_cut_refuted(monkeypatch, failures=10**6, time_limit=2).status == "timed_out"


def test_a_cut_that_was_given_up_gets_the_time_that_the_others_leave(monkeypatch):
    result = with_every_cut_refuted(monkeypatch, failures=12, time_limit=30)
    assert result.plan is None
    assert checked_run(result, [1, 2, 3], [4, 5, 6, 7]).arrays[0] == [4, 7, 10]
