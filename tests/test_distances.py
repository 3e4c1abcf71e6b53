"""The passes between two accesses of a nest, against those of every run written out.

The nest is a loop that holds some accesses, two loops, and more accesses. Each of those four parts is a list of
(is_store, row, column, offset), for `a[row * i + column * j + offset]`.
"""

import random
from itertools import combinations, count

import pytest

from mapper.analysis import integer_sets
from mapper.analysis.distance_sets import DistanceSets
from mapper.analysis.distances import Distances
from mapper.ir.opcodes import is_access
from tests.nest_text import parse_nest
from tests.support import candidates

OUTER, INNER = 4, 3


def nest_of(before, first, second, after):
    ids = count(10, 10)

    def accesses(shapes, j):
        return "".join(
            f"%{n}: i32 = mul %0, {row}\n%{n + 1}: i32 = mul {j}, {column}\n%{n + 2}: i32 = add %{n}, %{n + 1}\n"
            f"%{n + 3}: i32 = add %{n + 2}, {offset}\n%{n + 4}: ptr = gep %arg0, %{n + 3}\n"
            + (f"store %0, %{n + 4}\n" if is_store else f"%{n + 5}: i32 = load %{n + 4}\n")
            for (is_store, row, column, offset), n in zip(shapes, ids, strict=False)
        )

    def loop(n, trips, body):
        return (
            f"loop trips {trips} {{\n%{n}: i32 = phi 0, %{n + 1}\n{body}%{n + 1}: i32 = add %{n}, 1\n"
            f"%{n + 2}: i1 = icmp_ne %{n + 1}, {trips}\n}} while %{n + 2}\n"
        )

    body = accesses(before, 0) + loop(3, INNER, accesses(first, "%3")) + loop(6, INNER, accesses(second, "%6"))
    return parse_nest(f'nest "k"(%arg0: ptr) {{\n{loop(0, OUTER, body + accesses(after, 0))}return\n}}')


def true_distances(before, first, second, after):
    """By the numbers of two accesses that meet, of which one is a store."""
    shapes = [*before, *first, *second, *after]
    passes = [[0]] * len(before) + [range(INNER)] * len(first) + [range(INNER, 2 * INNER)] * len(second)
    passes += [[2 * INNER - 1]] * len(after)
    runs = sorted(
        (i * 2 * INNER + each, n, row * i + column * (each % INNER) + offset)
        for i in range(OUTER)
        for n, (_, row, column, offset) in enumerate(shapes)
        for each in passes[n]
    )
    least = {}
    for (early, n, word), (late, m, other) in combinations(runs, 2):
        if word == other and (shapes[n][0] or shapes[m][0]):
            least[n, m] = min(late - early, least.get((n, m), late))
    return least


def claims(*parts):
    """For each pair that meets: the distance that is claimed, and the true one."""
    nest = nest_of(*parts)
    ids = [op.id for op in nest.by_id.values() if is_access(op)]
    distances = Distances(nest)
    found = ((distances.nearest(ids[n], ids[m]), true) for (n, m), true in true_distances(*parts).items())
    return [(nearest and nearest.distance, true) for nearest, true in found]


def test_a_word_is_read_a_whole_loop_after_it_is_written():
    assert claims([], [(True, 100, 1, 0)], [(False, 100, 1, 0)], []) == [(INNER, INNER)]


@pytest.mark.parametrize("seed", range(16))
def test_no_distance_is_claimed_to_be_longer_than_it_is(seed):
    """Twelve accesses in each loop are enough to be tested as whole streams."""
    draw = random.Random(seed)
    row, size = draw.choice((0, 1, -3, 8, 40)), draw.choice((2, 12))

    def stream(is_store, column, size):
        return [(is_store, row, column, offset) for offset in [2, *draw.sample(range(3, 20), size)]]

    outside, stores = draw.random() < 0.5, draw.random() < 0.5
    inner = [stream(is_store, draw.choice((1, -1, 4)), size) for is_store in (stores, not stores)]
    found = claims(stream(outside, 0, 2), *inner, stream(outside, 0, 2))
    assert found
    assert [(claimed, true) for claimed, true in found if claimed is None or claimed > true] == []


@pytest.mark.parametrize(
    ("body", "schedule"),
    [
        ("for (int j = 0; j < 8; j++) a[8 * i + j] += a[8 * i + j + 17];", "jam(L1, 2); unroll(L2, 4)"),
        ("for (int j = 0; j < 8; j++) a[j] += b[i] * a[j + 8];", "jam(L1, 3); unroll(L2, 4)"),
        ("\n#pragma GCC ivdep\nfor (int j = 0; j < 8; j++) a[j] = a[j + n] + a[b[j]];", "unroll(L2, 4)"),
    ],
)
def test_the_distances_from_a_set_of_accesses_are_those_from_each(body, schedule):
    text = f"void kernel(int n, int *a, int *b) {{ for (int i = 0; i < 12; i++) {body} }}"
    (candidate,) = candidates(text, schedule=schedule)
    ids = [op.id for op in candidate.nest.by_id.values() if is_access(op)]
    assert any(candidate.nest.by_id[id].independence for id in ids)
    sets, pairs = DistanceSets(Distances(candidate.nest), ids), Distances(candidate.nest)
    for target, id in enumerate(ids):
        wanted = [(source, each.distance) for source, other in enumerate(ids) if (each := pairs.nearest(other, id))]
        assert list(sets.to(target, sets.known)) == wanted


def test_a_question_that_runs_out_of_work_at_any_point_gets_the_cautious_answer(monkeypatch):
    answers = []
    for operations in range(1, 1400):
        monkeypatch.setattr(integer_sets, "_MOST_OPERATIONS", operations)
        answers.append(integer_sets.least_by_isl.__wrapped__("d = 2 * a1 + 3 and 0 <= a1 < 9"))
    assert set(answers) == {0, 3}
