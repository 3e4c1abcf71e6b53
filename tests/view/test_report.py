import html
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import mapper
from mapper.cli import app
from mapper.view.listing import listing
from mapper.view.usage import Usage
from tests.planned import planned
from tests.support import EXAMPLES


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)


def test_the_report_gives_the_reason_and_the_whole_program(mapped):
    text = html.unescape(mapped.report())
    instructions = [line.strip() for line in mapped.files["instructions.asm"].splitlines() if line.startswith("  ")]
    assert all(words in text for words in (mapped.explanation.bound, *mapped.notes, *instructions))


def test_the_report_shows_the_schedule_as_text_if_there_is_one(mapped):
    assert "<b>Schedule:</b> <code>unroll(&lt;L1&gt;, 4)</code>" in replace(mapped, schedule="unroll(<L1>, 4)").report()
    assert "Schedule:" not in replace(mapped, schedule="").report()


def test_every_move_belongs_to_a_route(mapped):
    moves = [line for lines in listing(Usage(mapped)).values() for line in lines if line.op is None]
    assert all(line.ends for line in moves)


def test_a_result_without_a_mapping_says_why(unmapped):
    for page in (unmapped.report(), unmapped._repr_html_()):
        assert unmapped.explanation.obstacles[0] in html.unescape(page)
        assert 'data-picture="graph"' in page


def test_the_command_writes_what_the_result_itself_would(result, tmp_path):
    result.save(tmp_path)
    assert str(tmp_path / "report.html") in report(tmp_path).output
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == result.report()


@pytest.mark.parametrize(("name", "count"), [("mesh", 9), ("no unit", 2)])
def test_the_command_exports_the_pictures(case, tmp_path, name, count):
    case(name).save(tmp_path)
    report(tmp_path / "mapping.json", "--out", tmp_path / "pages" / "a.html", "--svg", tmp_path / "figures")
    assert (tmp_path / "pages" / "a.html").is_file()
    assert not (tmp_path / "report.html").exists()
    files = list((tmp_path / "figures").iterdir())
    assert len(files) == count
    assert all(file.read_text(encoding="utf-8").strip() == case(name).picture(file.stem).svg for file in files)


def test_the_command_refuses_bad_paths(result, tmp_path):
    with pytest.raises(mapper.InputError, match=r"mapping\.json: cannot be read"):
        report(tmp_path)
    result.save(tmp_path)
    with pytest.raises(mapper.InputError, match="is a folder"):
        report(tmp_path, "--out", tmp_path)


def test_saving_another_result_removes_the_report(result, case, tmp_path):
    result.save(tmp_path)
    report(tmp_path)
    result.save(tmp_path)
    assert (tmp_path / "report.html").exists()
    case("no unit").save(tmp_path)
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("text", "stays"), [("<h1>My own</h1>", True), ('<div class="mapper-view mapper-report tex2jax_ignore">', False)]
)
def test_mapping_removes_a_report_of_the_release_and_leaves_the_users_page(tmp_path, text, stays):
    (tmp_path / "report.html").write_text(text)
    done = CliRunner().invoke(app, ["map", str(EXAMPLES / "squares.dot"), "--ii", "1", "--out", str(tmp_path)])
    assert ((tmp_path / "report.html").exists(), "removed the earlier" not in done.output) == (stays, stays)


@pytest.mark.parametrize(
    ("is_plan", "name", "edit"),
    [
        (False, "instructions.yaml", lambda text: text.replace("LOAD", "MUL", 1)),
        (False, "instructions.yaml", lambda text: "["),
        (True, "1/instructions.yaml", lambda text: text.replace("LOAD", "MUL", 1)),
        (True, "launches.json", lambda text: text.replace("512", "513")),
    ],
)
def test_files_that_fail_the_check_are_not_called_checked(result, tmp_path, is_plan, name, edit):
    (planned() if is_plan else result).save(tmp_path)
    assert report(tmp_path).exit_code == 0 and ">checked<" in (tmp_path / "report.html").read_text()
    (tmp_path / name).write_text(edit((tmp_path / name).read_text()))
    done, page = report(tmp_path), (tmp_path / "report.html").read_text()
    assert done.exit_code == 1 and name in done.output
    assert ">checked<" not in page and ">fails the check<" in page and f"<p>{name}" in page


def test_an_edit_that_passes_the_check_is_named(result, tmp_path):
    result.save(tmp_path)
    program = tmp_path / "instructions.yaml"
    program.write_text("# a remark\n" + program.read_text())
    assert report(tmp_path).exit_code == 0 and "Edited" not in (tmp_path / "report.html").read_text()
    program.write_text(re.sub(r"\$(\d+)", lambda found: f"${int(found[1]) ^ 1}", program.read_text()))
    assert report(tmp_path).exit_code == 0 and "Edited: instructions.yaml" in (tmp_path / "report.html").read_text()


def test_a_result_whose_time_ran_out_before_it_had_a_graph_has_a_report(case):
    result = case("no unit")
    result = replace(result, status="timed_out", graph=replace(result.graph, ops=(), orders=()))
    assert result.explanation.remedies[0] in result.report() and "No graph" in result.picture("graph").svg


def test_progress_is_told_in_cycles(tmp_path):
    done = CliRunner().invoke(app, ["map", str(EXAMPLES / "fir.c"), "--unroll", "1", "--out", str(tmp_path)])
    assert re.search(r"best so far: about \d+ cycles", done.output)
    assert re.search(r"(?m)^fir.c on 4x4: \d+ cycles, ", done.output)


def test_a_lone_document_has_a_report(result, tmp_path):
    (tmp_path / "mapping.json").write_text(result.files["mapping.json"])
    assert report(tmp_path).exit_code == 0


def test_the_report_of_a_batchs_row_links_back(result, tmp_path):
    row, page = tmp_path / "a batch" / "histogram" / "4x4", tmp_path / "page.html"
    result.save(row)
    (tmp_path / "a batch" / "summary.html").touch()
    report(row, "--out", page)
    assert "<nav>" not in page.read_text()
    (row / "batch_record.json").touch()
    report(row, "--out", page)
    assert 'href="a%20batch/summary.html"' in page.read_text()


def test_the_command_line_starts_without_the_views():
    code = "import sys, mapper.cli.report; print({'mapper.view', 'pygraphviz', 'jinja2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
