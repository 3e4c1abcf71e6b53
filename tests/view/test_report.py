import html
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import mapper
from mapper.cli import app
from mapper.view.listing import listing
from mapper.view.usage import Usage


def report(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)


def test_the_report_gives_the_reason_and_the_whole_program(mapped):
    text = html.unescape(mapped.report())
    instructions = [line.strip() for line in mapped.files["instructions.asm"].splitlines() if line.startswith("  ")]
    assert all(words in text for words in (mapped.explanation.bound, *mapped.notes, *instructions))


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


@pytest.mark.parametrize(("name", "count"), [("mesh", 8), ("no unit", 2)])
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


def test_the_command_line_starts_without_the_views():
    code = "import sys, mapper.cli.report; print({'mapper.view', 'pygraphviz', 'jinja2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
