"""The benchmark's least cycles, on kernels whose work is easily counted."""

import pytest

from mapper.run.arguments import typed_layout
from mapper.sim.inputs import example_arguments, parse_values
from tests.support import EXAMPLES, array, built, mapped
from tools.least import Work, work_of

ARRAY = array(3, 3)
ROWS = "for (int i = 0; i < 4; i++) for (int j = 0; j < 6; j++)"
DOT = "{0} f({0} *a, {0} *b) {{ {0} s = 0; for (int i = 0; i < 8; i++) s += a[i] * b[i]; return s; }}"

# By name: a kernel, its arguments, and its arithmetic, loads and stores.
CASES = {
    "a product and its sum are one op": (DOT.format("int"), "int[8] int[8]", (8, 16, 0)),
    "counters and addresses are free": (
        "void f(int *n, int *a) { for (int i = 0; i < 5; i++) a[*n + 2 * i + 1] = 7; }",
        "[1] int[12]:0..0",
        (0, 1, 5),
    ),
    "only the branch that is taken counts": (
        "void f(int *a) { for (int i = 0; i < 5; i++) if (a[i] > 0) a[i] = a[i] / 3 ^ 9; }",
        "[5,-1,-2,8,0]",
        (5 + 2 * 2, 5, 2),
    ),
    "trips that depend on the data are measured": (
        "int f(int *p) { int x = *p; while (x > 9) x = x / 2; return x; }",
        "[100]",
        (5 + 4, 1, 0),
    ),
    "a word is loaded once and stored once": (
        "void f(int *a, int *b) { for (int i = 0; i < 6; i++) b[a[i]] ^= 1 + a[i]; }",
        "[0,1,1,1,2,2] [0,0,0,0]",  # b[2] ends as it began
        (2 * 6, 6 + 3, 2),
    ),
    "a word that is written first needs no load": (
        "void f(int *a) { for (int i = 1; i < 6; i++) a[i] = a[i - 1] ^ i; }",
        "[64,0,0,0,0,0]",
        (5, 1, 5),
    ),
    "bytes share their words": (
        "void f(char *a, char *b) { for (int i = 0; i < 9; i++) b[i] = a[i] + 1; }",
        "i8[9]:1..9 i8[9]:0..0",
        (9, 3, 3),
    ),
    "a double takes one access": (
        "void f(double *a) { for (int i = 0; i < 3; i++) a[i] *= 2; }",
        "[1,2,0]",  # only the high words of the first two change
        (3, 3, 2),
    ),
    "the kernel's own words are not the caller's": (
        "static const int t[4] = {5, 9, 2, 4}; void f(int *a) { for (int i = 0; i < 4; i++) a[i] = t[a[i]]; }",
        "[3,2,1,0]",
        (0, 4, 3),
    ),
    "what an inner loop does not change counts once a row": (
        f"void f(int *a, int *b, int c[4][6]) {{ {ROWS} c[i][j] = a[i] / 3 ^ b[j]; }}",
        "int[4]:3..9 int[6]:64..99 int[24]:0..0",
        (4 + 24, 4 + 6, 24),
    ),
    "what an outer loop does not change counts once a column": (
        f"void f(int *a, int *b, int c[4][6]) {{ {ROWS} c[i][j] = a[i] ^ b[j] / 3; }}",
        "int[4]:64..99 int[6]:3..9 int[24]:0..0",
        (6 + 24, 4 + 6, 24),
    ),
    "what is written meanwhile counts each time": (
        f"void f(int *b) {{ {ROWS} b[j] = b[j] / 2; }}",
        "int[6]:64..99",
        (24, 6, 6),
    ),
}


def work(source, arguments, arch=ARRAY, **options):
    result = mapped(source, arch, opt_level=0, **options)
    return work_of(result, typed_layout(result, parse_values(arguments), None))


@pytest.mark.parametrize("name", CASES)
def test_the_work_of_a_run(name):
    source, arguments, expected = CASES[name]
    assert work(source, arguments) == expected


def test_ops_fuse_only_where_the_array_and_the_target_have_the_fused_op():
    dot = DOT.format("float"), "float[8] float[8]"
    assert work(*dot).arithmetic == 8
    assert work(*dot, array(3, 3, without=["fmul_fadd"])).arithmetic == 16
    assert work(*dot, target="zeonica").arithmetic == 16


def test_a_chain_of_sums_fuses_in_pairs():
    assert work("float f(float *a) { return a[0] + a[1] + a[2] + a[3] + a[4] + a[5]; }", "float[6]").arithmetic == 3


def test_the_least_is_set_by_all_tiles_or_by_those_with_memory():
    stock = built("4x4")  # 16 tiles, of which 7 reach memory
    assert Work(arithmetic=147, loads=10, stores=4).least_cycles(stock) == 11
    assert Work(arithmetic=10, loads=50, stores=21).least_cycles(stock) == 11


@pytest.mark.parametrize("name", ["fir", "histogram", "crc32", "blend_bytes"])
def test_a_program_fires_at_least_that_many_ops(name):
    source = (EXAMPLES / f"{name}.c").read_text()
    arguments = example_arguments(source)[0]
    result = mapped(source, "4x4", unroll=1)
    fired = sum(result.run(*parse_values(arguments), native=False).fired.values())
    assert 0 < sum(work_of(result, typed_layout(result, parse_values(arguments), None))) <= fired
