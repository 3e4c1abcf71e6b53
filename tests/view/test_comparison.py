import pandas as pd
import pytest

import mapper


def test_the_table_has_a_row_per_result(case):
    one, many, none = case("one tile"), case("8x8"), case("below the bound")
    table = mapper.compare(one, many, none).table
    assert list(table.arch) == ["1x1", "8x8", "4x4"]
    assert list(table.tiles) == [1, 64, 16]
    assert list(table.ii[:2]) == [one.ii, many.ii]
    assert (table.tiles_used[0], table.hops[0], table.units_busy[0]) == (1, 0, len(one.graph.ops) / one.ii)
    assert pd.isna(table.ii[2])
    assert table.bound[2] == "; ".join(none.explanation.obstacles)


def test_it_reads_in_a_terminal(result, unmapped):
    lines = [line.split() for line in repr(mapper.compare(result, unmapped)).splitlines()]
    assert ["ii", str(result.ii), "-"] in lines
    assert ["status", result.status, "infeasible"] in lines


def test_it_takes_two_or_more_results(result):
    for arguments in ((), (result,), ([result, result],), (result, "out")):
        with pytest.raises(mapper.InputError, match="two or more results"):
            mapper.compare(*arguments)
