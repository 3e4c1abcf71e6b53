"""A kernel that spans several files, each a translation unit of its own."""

from pathlib import Path

import pytest
from typer.testing import CliRunner

import mapper
from mapper.cli import app
from mapper.machine.load import load_architecture
from mapper.stages.reading import Compiler, open_sources, read
from tests.batch.suite import write
from tests.support import interpret

PROGRAM = {
    "shared.h": "extern const int table[4];\nextern int calls;\nstatic inline int twice(int a) { return 2 * a; }\n",
    "lib/own.h": "static inline int own(int a) { return a + 100; }\n",
    "own.h": "static inline int own(int a) { return a ^ 5; }\n",
    "lib/lookup.c": """#include "../shared.h"
#include "own.h"
const int table[4] = {3, 1, 4, 1};
int calls;
static int step(int a) { return a * 7; }
int lookup(int a) { calls++; return step(table[a & 3]) + own(twice(a)); }
""",
    "scale.cpp": 'static int step(int a) { return a - 9; }\nextern "C" int scale(int a) { return step(a) * 3; }\n',
    "top.c": """#include "shared.h"
#include "own.h"
int lookup(int), scale(int);
static int step(int a) { return a + 1; }
int top(int a) { int b = lookup(step(a)); return scale(b) + twice(table[2]) + own(a) + calls; }
""",
}
UNITS = ["lib/lookup.c", "top.c", "scale.cpp"]


def top(a):
    return (7 * [3, 1, 4, 1][(a + 1) & 3] + 2 * (a + 1) + 100 - 9) * 3 + 8 + (a ^ 5) + 1


def kernel_of(given, format=None, **options):
    with open_sources(given, format) as (first, *others):
        return read(first, Compiler(), mapper.Options(**options), load_architecture("4x4")[1], others)


def refusal(given, format=None, **options):
    with pytest.raises(mapper.InputError) as raised:
        mapper.map_kernel(given, format=format, **options)
    return raised.value


def test_the_files_are_linked_and_all_run_natively(tmp_path, monkeypatch):
    write(tmp_path, PROGRAM)
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["map", *UNITS, "shared.h", "--workers", "1"], catch_exceptions=False)
    assert done.exit_code == 0 and "top.c on 4x4" in done.output
    result = mapper.load("out")
    run = result.run(6)
    assert (run.value, run.matches, run.compared_with) == (top(6), True, "native")
    quoted = {quote.file: "\n".join(quote.lines.values()) for quote in result.quotes}
    assert set(quoted) == {"top.c", "lookup.c", "scale.cpp", "shared.h", "own.h", "lib/own.h"}
    assert "a + 100" in quoted["lib/own.h"] and "a ^ 5" in quoted["own.h"] and "calls++" in quoted["lookup.c"]
    assert "mul" in CliRunner().invoke(app, ["lower", *UNITS], catch_exceptions=False).output


def test_texts_by_name_may_include_each_other():
    kernel = kernel_of(PROGRAM)
    assert interpret(kernel.code, [2])[0] == top(2) and kernel.home.name == "top.c"


def test_any_function_of_any_file_can_be_chosen():
    files = {"a.c": "static int f(int a) { return a + 1; }", "b.c": "\nstatic int f(int a) { return a + 2; }"}
    assert "several functions (f:1, f:2)" in refusal(files, function="f").cause
    assert interpret(kernel_of(files, function="f:2").code, [5])[0] == 7


def test_a_pragma_works_in_any_file():
    files = {
        "a.c": "void add(int, int *, int *);\nvoid kernel(int n, int *p, int *y) { add(n, p, y); }",
        "b.c": "void add(int n, int *p, int *y) {\n#pragma HLS pipeline\n#pragma omp parallel for\n#pragma unroll 2\n"
        "for (int i = 0; i < n; i++) y[p[i]]++; }",
    }
    kernel = kernel_of(files)
    assert kernel.factors == {2: 2} and any(block.promise for block in kernel.code.blocks)
    assert kernel.notes == ("'#pragma HLS pipeline' on line 2 of b.c has no effect.",)
    alone = kernel_of(files | {"b.c": files["b.c"].replace("HLS pipeline", "CGRA")})
    assert alone.home.name == "b.c" and "Only the loop on line 5" in alone.notes[0]


CALLER = "int f(int);\nint kernel(int a) { return f(a); }"


@pytest.mark.parametrize(
    ("other", "place", "cause"),
    [
        ("\n\nint f(int a) { return b; }", "b.c:3", "undeclared identifier"),
        ('\n\nint f(int a) { __asm__("nop"); return a; }', "b.c:3", "inline assembly"),
        ("\n\nint f(int a) { return a ? f(a - 1) : 0; }", "b.c:3", "recursion"),
        ("\nextern int g;\nint f(int a) { return g; }", "b.c:3", "'g' is declared but undefined"),
        ("int kernel(int a) { return a; }", "b.c:0", "'kernel' is defined here and in a.c"),
        ("int f(float a) { return a; }", "a.c:2", "does not have the types with which 'f' is defined"),
        ("static int f(int a) { return a; }", "a.c:2", "the external function 'f'"),
        ("int f(int a) { return a * 0.3; }", "a.c:2", "this line runs code of b.c"),
    ],
)
def test_an_error_names_the_right_file(other, place, cause):
    files = {"a.c": CALLER, "b.c": other}
    error = refusal(files, target="zeonica")
    assert f"{error.file}:{error.line}" == place and cause in error.cause
    assert not error.line or files[error.file].split("\n")[error.line - 1] in str(error)


def test_llvm_ir_is_linked_too():
    helper = (
        "define internal i32 @g(i32 %x) {\n ret i32 %x\n}\ndefine i32 @f(i32 %x) {\n %y = mul i32 %x, 3\n ret i32 %y\n}"
    )
    caller = "declare i32 @f(i32)\ndefine i32 @kernel(i32 %a) {\n %b = call i32 @f(i32 %a)\n ret i32 %b\n}"
    kernel = kernel_of({"f.ll": helper, "k.ll": caller})
    assert interpret(kernel.code, [5])[0] == 15 and kernel.home.name == "k.ll"
    error = refusal({"k.ll": caller, "f.ll": helper.replace("mul", "times")})
    assert (error.file, error.line) == ("f.ll", 5)
    assert "another machine" in refusal({"k.ll": caller, "f.ll": f'target datalayout = "e-p:32:32"\n{helper}'}).cause
    assert "all are C or C++, or all are LLVM IR" in refusal({"a.c": CALLER, "f.ll": helper}).cause


@pytest.mark.parametrize("given", [[], [3], {"../a.c": CALLER}, {"/a.c": CALLER}, {"a.c": 3}, {"a.txt": CALLER}])
def test_what_is_no_list_of_files_is_refused(given):
    assert refusal(given).file == "source"


def test_a_batch_links_files_and_sees_them_change(tmp_path):
    write(tmp_path, {"in/a.c": f"// args: 4\n{CALLER}", "in/b.c": "int f(int a) { return a + 1; }"})
    write(tmp_path, {"suite.yaml": "kernels:\n  a: {path: in/a.c, link: in/b.c}"})
    told = []
    study = mapper.study(tmp_path / "in", "2x2", link=tmp_path / "in/b.c", out=tmp_path / "out")
    assert study.table[["kernel", "cycles_from"]].values.tolist() == [["a", "simulated"]]
    for text in ("a + 1", "a + 2"):
        Path(tmp_path, "in/b.c").write_text(f"int f(int a) {{ return {text}; }}")
        mapper.study(arch="2x2", suite=tmp_path / "suite.yaml", out=tmp_path / "out", progress=told.append)
    assert [line for line in told if "in all" in line] == [
        "1 in all: 1 up to date, 0 to map",
        "1 in all: 0 up to date, 1 to map",
    ]
