from dataclasses import replace

import pandas as pd
import pytest

import mapper
from mapper.ir.cycle_count import CycleCount
from mapper.view.pictures import names
from tests.planned import planned


@pytest.mark.parametrize("name", ["placements", "routes", "lifetimes"])
def test_a_frame_has_the_rows_of_every_configuration(name):
    whole = getattr(planned(), name)()
    for number, part in enumerate(planned().configurations):
        own = getattr(part, name)()
        assert set(own.configuration) == {0}
        rows = whole[whole.configuration == number].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, own.assign(configuration=number))


def test_a_picture_shows_every_configuration():
    plan = planned()
    for name in names(plan):
        svg = plan.picture(name).svg
        assert ">configuration 0<" in svg and ">configuration 1<" in svg
        assert svg.count("data-op=") == sum(part.picture(name).svg.count("data-op=") for part in plan.configurations)
    most = max(part.ii for part in plan.configurations)
    last = plan.picture("array", most - 1).svg
    assert last.count(">configuration ") == sum(part.ii == most for part in plan.configurations)
    with pytest.raises(mapper.InputError, match=f"there is no slot {most}"):
        plan.picture("array", most)


def test_a_comparison_weighs_configurations_by_their_cycles():
    table = mapper.compare(planned(), *planned().configurations).table
    assert list(table.cycles) == [120, 30, 90] and list(table.configurations) == [2, 1, 1]
    assert list(table.useful) == [0.01, 0.025, 0.005]
    assert table.ops[0] == table.ops[1] + table.ops[2]
    assert table.units_busy[0] == pytest.approx(0.25 * table.units_busy[1] + 0.75 * table.units_busy[2])


def test_a_comparison_says_what_its_cycles_assume(result):
    guessed, endless = (replace(result, cycles=CycleCount(n, assumption="arg0 = 64")) for n in (201, 2**70))
    table = mapper.compare(guessed, endless, replace(result, cycles=None)).table
    assert (table.cycles[0], table.assuming[0]) == (201, "arg0 = 64")
    assert table.cycles[1:].isna().all()


def test_useful_work_stands_beside_the_slots_that_are_taken(result):
    assert ">5.7%<" in replace(result, cycles=CycleCount(99, useful=0.057)).picture("utilisation").svg
    assert "useful" not in replace(result, cycles=None).picture("utilisation").svg
