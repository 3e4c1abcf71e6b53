"""The requirement `in_bounds`: subscripts stay within the declared lengths of their arrays."""

import pytest

from mapper.ir.requirements import Requirement
from mapper.support.errors import InputError
from tests.support import candidates, checked_run, code_of, interpret, mapped

LOOPS = "for (int r = 0; r < m; r++) for (int x = 0; x < n; x++)"
SCALE = f"void kernel(int m, int n, int c[4][4]) {{\n{LOOPS} c[r][x] = c[r][x] * 3 + r; }}"


@pytest.mark.parametrize(
    ("parameter", "body", "args"),
    [
        ("int c[][4]", f"{LOOPS} c[r][x] = c[r][x] * 3 + r;", [3, 4, 1]),
        ("int k, int c[][k]", f"{LOOPS} c[r][x] = c[r][x] * 3 + r;", [3, 4, 5, 1]),
        ("struct { int n, d[4][4]; } *s", f"n = s->n; {LOOPS} s->d[r][x] += s->d[r][x] * s->n;", [3, 0, 3]),
        (
            "int c[][4]",
            "for (int r = 0; r < m; r++) { int *row = c[r]; for (int x = r; x < n; x++) row[x]++; }",
            [3, 4, 1],
        ),
        ("int c[][4], const int *v", f"{LOOPS} c[r][v[x]] = c[r][v[x]] * 3 + x;", [3, 4, 8, 0]),
    ],
    ids=["rows", "variable length", "in a struct", "triangle by pointer", "loaded subscript"],
)
def test_rows_are_apart_if_their_subscripts_stay_in_bounds(parameter, body, args):
    text = f"void kernel(int m, int n, {parameter}) {{\n{body} }}"
    (candidate,) = candidates(text, schedule="jam(L1, 2); unroll(L2, 2)")
    assert candidate.graph.signature.trusted_lines == {2}
    assert interpret(candidate.graph, args, range(24)) == interpret(code_of(text), args, range(24))


@pytest.mark.parametrize(
    "body",
    [
        "for (int r = 0; r < m; r++) for (int x = 0; x < 4; x++) c[r][x] += r;",
        "for (int r = 0; r < 4; r++) for (int x = 1; x <= r; x++) c[r][x] += c[r][x - 1];",
        "for (int r = 0; r < m; r++) for (int x = 0; x < 8; x++) c[r][x] += r;",
        f"{LOOPS} c[r][x - 1] += r;",
        f"{LOOPS} c[0][x] += r;",
        f"{LOOPS} {{ int *block = c[r]; block[4 * x + r] += r; }}",
        f"{LOOPS} y[r] += c[r][x];",
    ],
    ids=["proved", "proved in a triangle", "too long", "too early", "flat", "block", "only read"],
)
def test_nothing_is_required_that_is_proved_or_false_or_of_no_use(body):
    (candidate,) = candidates(f"void kernel(int m, int n, int c[][4], int *y) {{\n{body} }}", schedule="none")
    assert not candidate.graph.signature.trusted_lines


def test_a_size_beyond_its_row_gets_another_version():
    with pytest.raises(InputError, match="may touch the same word"):
        candidates(SCALE, schedule="jam(L1, 2)", relax=["in_bounds"])
    result = mapped(SCALE, "2x2", schedule="jam(L1, 2)", time_limit=3)
    assert result.requirements[-1] == Requirement("in_bounds", line=2)
    assert "subscripts in bounds on line 2" in result.summary()
    assert checked_run(result, 3, 4, [1] * 16).failed_requirements == ()
    assert result.run(0, 99, [1] * 16).failed_requirements == ()
    run = result.run(2, 5, [1] * 16)
    assert (run.arrays[2][:10], run.matches) == ([3, 3, 3, 3, 10, 4, 4, 4, 4, 1], True)
    assert run.failed_requirements == (str(result.requirements[-1]),)


def test_the_declared_length_of_an_array_with_a_loaded_subscript_is_known_but_not_yet_required():
    text = """#define BITS 5
    struct counts { int n; struct { int sum, count; } bins[6]; }; short global[7];
    int kernel(int n, const int *v, int bins[1 << BITS], struct counts *c, int *unknown) {
      int local[9] = {0};
      for (int i = 0; i < n; i++) {
        int x = v[i]; bins[x >> 3] = i; c->bins[x].count = i; global[x] = i; local[x + 1] = i; unknown[x] = i; }
      return local[2]; }"""
    (candidate,) = candidates(text, schedule="none")
    nest = candidate.nest
    stores = [op for op in nest.by_id.values() if op.opcode == "store" and op.line == 6]
    assert [tuple(store.span) for store in stores if store.span] == [(0, 4, 32, 6), (8, 8, 6, 6), (4 * 512, 4, 9, 6)]
    assert not nest.signature.trusted_lines
