import json

import pytest

import mapper
from mapper.api import catalogue
from tests.api.calls import COUNTER, TRIPLE, counter, mapped, refused
from tests.support import DATA, EXAMPLES

MLIR = """func.func @kernel(%a: i32, %b: i32) -> i32 {
  %0 = "neura.add"(%a, %b) : (i32, i32) -> i32
  "neura.return"(%0) : (i32) -> ()
}"""


@pytest.mark.parametrize(("source", "format"), [(COUNTER, "dot"), (TRIPLE, "ll"), (MLIR, "mlir")])
def test_the_answer_is_the_librarys(server, source, format):
    answer = mapped(server, {"source": source, "format": format, "options": {"seed": 3}})
    result = mapper.map_kernel(source, format=format, seed=3)
    assert (answer["status"], answer["ii"], answer["lower_bound"]) == ("optimal", result.ii, result.lower_bound)
    assert answer["files"] == result.files
    assert answer["notes"] == list(result.notes)
    assert answer["explanation"]["bound"] == result.explanation.bound
    assert len(answer["mapping"]["places"]) == len(result.graph.ops)


@pytest.mark.parametrize("name", ["cgra_me.dot", "cgra_mapper.dot", "dfg.json", "morpher.xml"])
def test_other_mappers_graphs_are_known_from_their_text(server, name):
    request = {"source": "\ufeff" + (DATA / "graphs" / name).read_text().replace("\n", "\r\n")}
    assert server.client.post("/format", json=request).json() == {"format": name.partition(".")[2]}
    answer = mapped(server, request)
    assert answer["is_bare"]
    assert answer["ii"] >= answer["lower_bound"]


def test_a_schedule_is_an_option(server):
    answer = mapped(server, {"source": "fir", "format": "example", "options": {"schedule": "unroll(L1, 2)"}})
    assert "schedule: unroll(L1, 2)" in answer["summary"]


def test_a_kernel_that_does_not_map_is_a_status(server):
    answer = mapped(server, counter(ii=1))
    assert (answer["status"], answer["ii"], answer["mapping"]) == ("infeasible", None, None)
    assert list(answer["files"]) == ["mapping.json"]
    assert "infeasible" in server.client.get(f"/jobs/{answer['job']}/report").text


@pytest.mark.parametrize(
    "arch", ["2x2", "per_cgra_defaults: {rows: 2, columns: 2}", {"per_cgra_defaults": {"rows": 2, "columns": 2}}]
)
def test_an_array_is_a_preset_or_text_or_an_object(server, arch):
    saved = json.loads(mapped(server, counter() | {"arch": arch})["files"]["mapping.json"])
    assert saved["architecture"]["per_cgra_defaults"]["rows"] == 2


def test_presets_are_listed_with_their_text(server):
    presets = server.client.get("/presets").json()
    assert [preset["name"] for preset in presets] == mapper.presets()
    assert all(preset["description"] in preset["text"] and "per_cgra_defaults" in preset["text"] for preset in presets)


def test_an_identical_request_is_answered_from_the_store(server):
    first = mapped(server, counter(seed=11))
    assert mapped(server, counter(seed=11, time_limit=60, workers=2) | {"arch": "default"}) == first
    assert server.client.post("/jobs", json=counter(seed=11)).json()["result"] == first
    assert mapped(server, counter(seed=12))["job"] != first["job"]
    assert mapped(server, counter(seed=11) | {"arch": "2x2"})["job"] != first["job"]


def test_running_out_of_time_is_not_remembered(server):
    first, second = (mapped(server, counter(time_limit=1e-9)) for _ in range(2))
    assert first["status"] == second["status"] == "timed_out"
    assert first["job"] != second["job"]


@pytest.mark.parametrize(
    ("change", "file", "line", "cause"),
    [
        ({"source": "digraph {\n 0 [opcode=addd] }"}, "source", 2, "did you mean 'add'"),
        ({"source": " "}, "source", None, "is empty"),
        ({"source": "x" * 4_000_001}, "source", None, "limit of 4000000"),
        ({"source": "fri", "format": "example"}, "source", None, "no example is called 'fri'"),
        ({"format": "rust"}, "format", None, "ll, mlir, dot"),
        ({"source": "hello", "format": "auto"}, "format", None, "cannot be told from the text"),
        ({"source": "int f(int a) { return a; }", "format": "auto"}, "format", None, "--allow-c"),
        ({"source": "fir", "format": "example", "options": {"function": "g"}}, "source", None, "'g'"),
        ({"arch": "4x5"}, "arch", None, "no preset is called '4x5'"),
        ({"arch": "per_cgra_defaults:\n  rows: 99"}, "arch", 2, "32"),
        ({"options": {"sead": 1}}, "options", None, "did you mean 'seed'"),
        ({"options": {"time_limit": 601}}, "options", None, "limit of 600"),
        ({"options": {"unroll": 257}}, "options", None, "limit of 256"),
        ({"sauce": 1}, "sauce", None, "unknown field"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_has_a_place_and_a_cause(server, change, file, line, cause):
    problem = refused(server, "/map", counter() | change)
    assert (problem["file"], problem["line"]) == (file, line)
    assert cause in problem["cause"]
    assert problem["detail"].startswith(file)


def test_the_column_is_given(server):
    problem = refused(server, "/map", {"source": TRIPLE.replace("mul", "mull"), "format": "ll"})
    assert (problem["line"], problem["column"]) == (2, 8)


def test_c_needs_its_flag_but_examples_do_not(server, small_server):
    request = {"source": mapper.examples()["find"].read_text(), "format": "c"}
    for path in ("/map", "/jobs"):
        assert "--allow-c" in refused(server, path, request)["cause"]
    example = mapped(server, {"source": "find", "format": "example"})
    assert mapped(small_server, request)["ii"] == example["ii"] > 0


def test_no_field_is_taken_for_a_path(server):
    (server.folder / "kernel.dot").write_text(COUNTER)
    for name in ("array.yaml", "array", "a:b", "2x2"):
        (server.folder / name).write_text("per_cgra_defaults: {rows: 3, columns: 3}")
    for arch in ("array.yaml", "array", "a:b", str(server.folder / "array.yaml"), "../arch/2x2"):
        assert refused(server, "/map", counter() | {"arch": arch})["file"] == "arch"
    for format in ("dot", "example", None):
        refused(server, "/map", {"source": "kernel.dot", "format": format})
    for name in ("include", "define", "format", "arch", "progress"):
        assert "unknown option" in refused(server, "/map", counter(**{name: ["."]}))["cause"]
    saved = json.loads(mapped(server, counter(seed=21) | {"arch": "2x2"})["files"]["mapping.json"])
    assert saved["architecture"]["per_cgra_defaults"]["rows"] == 2


def test_further_files_are_linked_and_stay_in_their_folder(server, small_server):
    caller = '#include "lib/f.h"\nint kernel(int a) { return f(a); }'
    files = {"lib/f.h": "int f(int);", "lib/f.c": '#include "f.h"\nint f(int a) { return a + 7; }'}
    request = {"source": caller, "format": "c", "files": files}
    assert "#7" in mapped(small_server, request)["files"]["instructions.yaml"]
    problem = refused(small_server, "/map", request | {"files": files | {"lib/f.c": "\nint f(int a) { return b; }"}})
    assert (problem["file"], problem["line"]) == ("lib/f.c", 2)
    assert "is not a file name" in refused(small_server, "/map", request | {"files": {"../f.c": "int g;"}})["cause"]
    assert "--allow-c" in refused(server, "/map", {"source": TRIPLE, "files": files})["cause"]


def test_a_profile_is_an_option_like_any_other(server):
    request = {"source": "gcd", "format": "example", "options": {"profile": [1071, 462]}}
    assert "rest on the profile" in mapped(server, request)["summary"]
    assert "profile: it takes 2" in refused(server, "/map", request | {"options": {"profile": "1"}})["cause"]


def test_the_examples_of_every_folder_have_names_of_their_own():
    assert set(EXAMPLES.rglob("*.c")) <= set(catalogue.examples().values())
