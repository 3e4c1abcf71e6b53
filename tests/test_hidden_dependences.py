"""Accesses that meet although their polynomials seem to keep them apart."""

import pytest

from mapper.ir.meaning import fire
from mapper.sim.interpret import run_function
from tests.support import candidates, code_of
from tools.fuzz.compare import Sample, check_plan

ROWS = "for (unsigned i = 0; i < m; i++)"
KERNELS = {
    "two pointers into one table": (
        "static int T[40]; for (int i = 0; i < (int)m; i++)",
        "for (int j = 0; j < (int)n; j++) (T + 1)[i * (int)n + j] = T[i * (int)n + j] + a[j];",
        (4, 3),
        {2: 1, 3: 2},
    ),
    "bounds on both sides of 2**31": (
        "for (unsigned i = 0x7ffffffc; i != n; i++)",
        "for (unsigned k = n; k != 0x80000008; k++) a[k - n + 1] = a[k - n + 2] * 3 + i;",
        (0, 0x80000002),
        {2: 2, 3: 1},
    ),
    "a row that starts 2**32 words on": (
        ROWS,
        "for (unsigned j = 1; j < n; j++) a[(i << 19) * n + j - 1] = a[(i << 19) * n + j] * 3 + 1;",
        (2, 8192),
        {2: 2, 3: 1},
    ),
    "an argument that undoes a long step": (
        ROWS,
        "for (unsigned j = 0; j <= i; j++) a[i * (n + (1 << 29)) + j] = a[i * (n + (1 << 29)) + 70] * 3 + 1;",
        (74, 2**32 - 2**29),
        {2: 1, 3: 2},
    ),
    "a bound that wraps": (
        ROWS,
        "for (unsigned k = i << 19; k < 8; k++) a[k + i] = a[k + 8190] * 3 + 1;",
        (8193, 0),
        {2: 1, 3: 2},
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_they_keep_their_order(name):
    outer, inner, sizes, factors = KERNELS[name]
    text, args = f"int kernel(unsigned m, unsigned n, unsigned *a) {{\n{outer}\n{inner}\nreturn 0; }}", [*sizes, 4000]
    code, before = code_of(text), {place: place * place for place in range(1000, 9300)}
    after = before | dict(enumerate(code.signature.image.words, code.signature.image.base))
    value = run_function(code, args, after, 10**5)
    sample = Sample(args, before, value, after, parameters=code.signature.parameters)
    optimised = [each for each in candidates(text, factors=factors) if each.recipe != "plain"]
    assert optimised
    for candidate in optimised:
        check_plan([candidate], None, [sample], fire)
