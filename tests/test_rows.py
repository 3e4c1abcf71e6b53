"""Narrow data at a byte that is known only at run time. No graph may touch a word that the source leaves alone."""

import random
from functools import cache

import pytest

from mapper.ir.nest import Guarded
from mapper.ir.opcodes import is_access
from mapper.ir.symbols import symbol_words
from mapper.sim.interpret import run_function, run_graph
from mapper.targets import TARGETS
from tests.support import candidates, code_of, rec_mii

A, B = 400, 800  # the byte addresses of two arrays
ROWS = "for (int r = 0; r < 3; r++) for (int i = 0; i < n; i++)"
PRODUCT = """for (int c = 0; c < k; c++) {
  int t = 0; for (int i = 0; i < n; i++) t += a[k + i] * a[c * n + i]; b[k + c] = t >> 3; }"""

# The type of the elements, the body and the schedule.
LOOPS = {
    "upwards": ("signed char", "for (int i = 0; i < n; i++) s += a[k + i] * b[i];", "unroll(L1, 8)"),
    "downwards": ("signed char", "for (int i = 0; i < n; i++) s += a[k - i] * b[i - k];", "unroll(L1, 7)"),
    "shorts": ("short", "for (int i = 0; i < n; i++) s += a[k + i] * b[k - i];", "unroll(L1, 5)"),
    "a window": ("char", "for (int i = 0; i < n; i++) b[k + i] = a[k + i + 1] - a[k + i - 1];", "unroll(L1, 6)"),
    "stores downwards": ("short", "for (int i = 0; i < n; i++) b[k - i] = a[k - i] >> 1;", "unroll(L1, 3)"),
    "in place": ("char", f"{ROWS} b[r * n + i] += r;", "jam(L1, 2); unroll(L2, 8)"),
    "a recurrence": ("char", "for (int i = 0; i < n; i++) b[k + i + 2] = b[k + i] + 1;", "unroll(L1, 4)"),
    "gaps": ("char", "for (int i = 0; i < n; i++) b[k + 3 * i] = a[k + 4 * i] + a[k - 5 * i];", "unroll(L1, 4)"),
    "rows that grow together": ("char", "for (int i = 0; i < n; i++) s += a[k + i] * a[k + i + 5];", "unroll(L1, 3)"),
    "conditions": ("char", "for (int i = 0; i < n; i++) if (a[k + i] & 1) b[k + i] = a[k + i + 1];", "unroll(L1, 4)"),
    "a known length": ("char", "for (int i = 0; i < 13; i++) b[n + i] = a[k + i];", "unroll(L1, 8)"),
    "whole words": ("char", "for (int i = 0; i < 12; i++) b[n + i] = a[k + i];", "full_unroll(L1)"),
    "packed": (
        "struct __attribute__((packed)) { char c; int v; }",
        "for (int i = 0; i < n; i++) { b[k + i].v = a[k - i].v; b[k + i].c = i; }",
        "unroll(L1, 3)",
    ),
    "a product": ("signed char", PRODUCT, "jam(L1, 3); unroll(L2, 4)"),
}


class Watched(dict):
    """A memory that notes the words which are read or written."""

    def __init__(self, words):
        super().__init__(words)
        self.touched = set()

    def __getitem__(self, place):
        self.touched.add(place)
        return super().__getitem__(place)

    def __setitem__(self, place, word):
        self.touched.add(place)
        super().__setitem__(place, word)


def source(name):
    type, body, _ = LOOPS[name]
    return f"typedef {type} T;\nint kernel(int n, int k, T *a, T *b) {{ int s = 0;\n{body}\nreturn s; }}"


@cache
def graph(name, target):
    return candidates(source(name), target=target, schedule=LOOPS[name][2])[-1].graph


@pytest.mark.parametrize("name", LOOPS)
def test_rows_are_exact_and_touch_only_the_sources_words(name):
    code, generator = code_of(source(name)), random.Random(2)
    words = {place: generator.getrandbits(32) for place in range(70, 240)}
    calls = [(n, k) for k in (1, 2, 3, 4) for n in (1, 3, 9)] + [(0, 2), (2, 3), (4, 1), (5, -3), (8, -6), (12, 5)]
    for n, k in calls:
        expected = Watched(words)
        value = run_function(code, [n, k % 2**32, A, B], expected, 5000)
        symbols = symbol_words(code.signature.parameters, [n, k % 2**32, A, B])
        for target in TARGETS:
            memory = Watched(words)
            assert run_graph(graph(name, target), symbols, memory, 5000, TARGETS[target].fire) == value, (n, k)
            assert dict.__eq__(memory, expected), (target, n, k)
            assert memory.touched <= expected.touched, (target, n, k)


@pytest.mark.parametrize(("name", "most"), [("upwards", 5), ("downwards", 6), ("a window", 9), ("whole words", 10)])
def test_a_row_takes_one_access_more_than_it_has_words(name, most):
    assert sum(map(is_access, graph(name, "zeonica").ops)) <= most


def test_the_stores_of_a_row_do_not_wait_for_each_other():
    assert rec_mii(graph("a window", "zeonica")) <= 4


def test_sizes_from_a_struct_are_read_without_guards_and_only_if_the_source_reads_them():
    text = """int kernel(const int *size, const int *a) { int s = 0;
      for (int i = 0; i < size[0]; i++) for (int j = 0; j < size[1]; j++) for (int k = 0; k < size[2]; k++) s += a[k];
      return s; }"""
    for target in TARGETS:
        candidate = candidates(text, target=target, schedule="none")[-1]
        first_loads = [item for item in candidate.nest.body if isinstance(item, Guarded) and is_access(item.op)]
        assert [item.guard for item in first_loads] == [()] * 3
        for sizes, total in (([0], 0), ([2, 0], 0), ([2, 3, 0], 0), ([2, 3, 2], 72)):
            memory = dict(enumerate(sizes, 10)) | {20: 5, 21: 7}  # any other word is an error
            assert run_graph(candidate.graph, [10, 20], memory, 100, TARGETS[target].fire) == total
