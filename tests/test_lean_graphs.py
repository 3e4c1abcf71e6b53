"""Ops and orderings that a tiled graph does without, and that it still computes what its source does."""

import pytest

from tests.support import candidates, checked_run, graph_of, mapped, opcodes

COLUMNS = """void kernel(int a[12][12]) {
  for (int x = 0; x < %d; x++)
    for (int y = 1; y < 4; y++) ((int *)a)[12 * y + x] += 3 * ((int *)a)[12 * (y - 1) + x];
}"""
ROWS_THEN_COLUMNS = """void kernel(int a[8][8], int *sums) {
  for (int y = 0; y < 8; y++)
    for (int x = 0; x < 8; x++) a[y][x] = 5 * y + x;
  for (int x = 0; x < 8; x++) {
    int sum = 0;
    for (int y = 0; y < 8; y++) sum = 3 * sum + a[y][x];
    sums[x] = sum;
  }
}"""
WINDOWS = """void kernel(int n, int m, const int *restrict a, int *restrict out) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < m; j++) out[8 * i + j] = a[j] + j;
}"""


def run(text, schedule, *args):
    outcome = checked_run(mapped(text, schedule=schedule), *args)
    assert outcome.compared_with == "native" and outcome.matches


@pytest.mark.parametrize(("columns", "is_carried"), [(12, False), (13, True)])
def test_a_stream_is_ordered_only_within_its_loops_length(columns, is_carried):
    graph = graph_of(COLUMNS % columns, schedule="full_unroll(L2)")
    assert any(order.distance for order in graph.orders) == is_carried
    run(COLUMNS % columns, "full_unroll(L2)", list(range(144)))


def test_columns_wait_at_once_only_for_the_nearest_of_the_rows():
    schedule = "full_unroll(L2); full_unroll(L4)"
    graph = graph_of(ROWS_THEN_COLUMNS, schedule=schedule)
    assert sum(order.distance == 1 for order in graph.orders) == 1
    run(ROWS_THEN_COLUMNS, schedule, [0] * 64, [0] * 8)


def test_an_unrolled_inner_loop_has_one_counter():
    unrolled, plain = (graph_of(WINDOWS, schedule=each) for each in ("unroll(L2, 3)", "none"))
    assert opcodes(unrolled).count("phi_start") <= opcodes(plain).count("phi_start")
    for n, m in ((0, 4), (3, 2), (4, 7)):
        run(WINDOWS, "unroll(L2, 3)", n, m, list(range(8)), [0] * 32)


def test_invariant_factors_are_multiplied_once():
    text = "void kernel(int n, int p, int q, int *a) { for (int i = 0; i < n; i++) a[i] = p * a[i] * q; }"
    assert opcodes(graph_of(text, schedule="unroll(L1, 4)")).count("mul") == 5
    run(text, "unroll(L1, 4)", 5, -3, 7, [1, 2, 3, 4, 5])


def test_gathered_products_stay_one_chain():
    text = """void kernel(int n, const int *restrict a, const int *restrict w, int *restrict out) {
      for (int i = 0; i < n; i++) {
        int sum = 0;
        for (int y = 0; y < 2; y++)
          for (int x = 0; x < 3; x++) sum += w[3 * y + x] * a[i + 4 * y + x];
        out[i] = sum;
      }
    }"""
    graph = graph_of(text, schedule="gather(L2); chain(8); full_unroll(L3); full_unroll(L2)")
    assert opcodes(graph).count("mul_add") == 5


def test_a_fixed_word_between_loops_is_not_held():
    text = """void kernel(int n, const int *restrict gain, int *restrict a, int *restrict b) {
      for (int i = 0; i < n; i++) a[i] = i;
      int factor = %s;
      for (int i = 0; i < n; i++) b[i] = a[i] * factor;
    }"""
    loaded, given = (candidates(text % each, schedule="none")[0].graph for each in ("gain[1]", "n"))
    assert opcodes(loaded).count("phi_start") == opcodes(given).count("phi_start")
    for n in (0, 3):
        run(text % "gain[1]", "none", n, [2, 9], [0] * 3, [0] * 3)
