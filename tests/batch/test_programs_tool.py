"""`make bench-programs`, on a small program."""

import xml.etree.ElementTree as ET

import pytest

import mapper
from mapper.sim.inputs import parse_arguments
from tests.batch.suite import table, write
from tools import programs

SOURCE = "// args: {n} int[{n}]\nint f(int n, int *a) {{ int s = 0; while (n--) s += a[n]; return s; }}\n"
COLUMNS = "kernel,arch,status,cycles,cycles_from,assuming,out_of_time,error"


@pytest.fixture
def shown(monkeypatch, capsys):
    """Runs the tool on the 2x2 array, and gives the cells of the first row."""
    monkeypatch.setattr(programs, "ARRAYS", {"2x2": "blue"})

    def first_row(*flags):
        programs.main(list(map(str, flags)))
        return [cell.strip() for cell in capsys.readouterr().out.splitlines()[4].split("|")[1:-1]]

    return first_row


def test_an_edited_program_is_mapped_again_and_a_saved_study_is_shown(tmp_path, monkeypatch, capsys, shown):
    out, study = tmp_path / "out" / "solvers", mapper.study
    monkeypatch.setattr(programs, "EXAMPLES", tmp_path)
    monkeypatch.setattr(mapper, "study", lambda *args, **options: study(*args, **options, unroll=1), raising=False)

    write(tmp_path, {"solvers/f.c": SOURCE.format(n=40)})
    _, before, least, ratio = shown("solvers", "--out", out.parent)
    assert (least, ratio) == ("20", f"{int(before) / 20:.1f}")  # 40 loads and 40 additions on 4 tiles
    write(tmp_path, {"solvers/f.c": SOURCE.format(n=80)})
    _, after, least, ratio = shown("solvers", "--out", out.parent)
    assert least == "40"
    assert int(before) < int(after) == int(table(out)[0]["cycles"])

    assert shown("--study", out, "--sources", tmp_path / "solvers") == ["f", after, least, ratio]
    assert shown("--study", out, "--charts", tmp_path) == ["f", after, "", ""]  # it does not know the arguments
    assert {"f", "cycles on 2x2"} <= {node.text for node in ET.parse(tmp_path / "solvers.svg").iter()}

    write(out, {"results.csv": f"{COLUMNS}\nf,2x2,optimal,99,estimated,some trips,True,\ng,2x2,hung,,,,False,late"})
    with pytest.raises(SystemExit, match=r"g on 2x2: hung, without cycles\. late"):
        programs.main(["--study", str(out), "--sources", str(tmp_path / "solvers")])
    assert "| f | ~99 † |  |  |" in capsys.readouterr().out

    write(out, {"results.csv": f"{COLUMNS}\nf,2x2,optimal,39,simulated,arguments 80,False,"})
    with pytest.raises(SystemExit, match="its 39 cycles are below the least, 40"):
        programs.main(["--study", str(out), "--sources", str(tmp_path / "solvers")])


@pytest.mark.parametrize(
    ("settings", "least"), [("run: '12 int[12]'", "6"), ("random_data: true, typical: {0: 28}", "14")]
)
def test_the_least_is_measured_on_the_data_of_a_suite(tmp_path, shown, settings, least):
    suite, out = tmp_path / "suite.yaml", tmp_path / "out"
    write(
        tmp_path,
        {"f.c": SOURCE.format(n=0).partition("\n")[2], suite.name: f"kernels: {{f: {{path: f.c, {settings}}}}}"},
    )
    mapper.study([], "2x2", suite=suite, out=out, unroll=1, jobs=1)
    assert shown("--study", out, "--sources", suite)[2] == least


def test_the_mean_is_over_the_programs_that_have_all_figures(capsys):
    both = {"a": (100, 10), "b": (400, 40), "c": (900, None)}
    measured = {name: dict.fromkeys(programs.ARRAYS, programs.Measured(*pair)) for name, pair in both.items()}
    programs.table(measured | {"d": {"4x4": programs.Measured(7, 7)}})
    assert "| **geometric mean of 2** | 200 | 20 | 10.0 | 200 | 20 | 10.0 |" in capsys.readouterr().out


@pytest.mark.parametrize("suite", programs.SUITES)
def test_every_program_suggests_arguments(suite):
    lines = programs.arguments_in(programs.EXAMPLES / suite)
    assert lines and all(line and parse_arguments(line)[0] for line in lines.values())


@pytest.mark.parametrize("flags", ["solver", "solvers --study .", "--sources .", "--study . --sources missing"])
def test_flags_that_do_not_fit_are_refused(flags):
    with pytest.raises(SystemExit, match=r"^2$"):
        programs.main(flags.split())
