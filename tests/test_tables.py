"""Loads from constant tables at constant addresses."""

import pytest

from tests.support import candidates, interpret, opcodes


@pytest.mark.parametrize(("qualifier", "loads"), [("const", 0), ("", 1)])
@pytest.mark.parametrize("type", ["int", "signed char", "short"])
def test_only_a_constant_table_is_built_in(type, qualifier, loads):
    text = f"""{qualifier} {type} t[5] = {{3, -5, 7, 100, -128}};
      int kernel(int x) {{ int s = 0; for (int i = 0; i < 5; i++) s = s * x + t[i]; return s; }}"""
    for target in ("neura", "zeonica"):
        graph = candidates(text, target=target, schedule="full_unroll(L1)")[-1].graph
        assert min(opcodes(graph).count("load"), 1) == loads
        assert interpret(graph, [10], target=target)[0] == 26572
