"""C and C++ as they come: with a main, headers, old habits and flags."""

import llvmlite.binding as llvm
import pytest

from mapper import InputError
from mapper.frontend.child import run_tool
from mapper.frontend.read import COMPILED, SUFFIXES, read_kernel
from mapper.sim.interpret import run_function
from mapper.stages.reading import open_source
from mapper.support.deadline import OutOfTime, watching
from mapper.support.files import write_text
from tests.test_one_loop import read, run, told

CPP = """#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
namespace a { int f(int x) { return 1; } }
namespace b { int f(int x) { return 2; } }
int g(int x) { return 3; }
int g(float x) { return 4; }
static int unused(int &x) { return x; }
template <int N> int times(int x) { return N * x; }
struct Filter { char tag; int w[2]; static int count; int dot(int *x) const { return w[0] * x[0] + w[1] * x[1]; } };
int kernel(const std::array<std::int16_t, 3> &x, int low) {
  int best = low;
  for (auto each : x) best = std::max(best, times<2>(each));
  return best;
}
int main() { try { std::cout << g(1); throw 1; } catch (...) { register int r = 0; char c{300}; } }
"""


def from_file(path, function=None, format=None, **options):
    return read_kernel(open_source(path, format), function, 512, (), (), **options)


def test_cpp_with_its_library_and_a_main():
    kernel = read(CPP, "cpp")
    assert (kernel.code.signature.name, kernel.notes) == ("kernel", ())
    assert run(kernel, [1, 3], [9 << 16 | 4, 2])[0] == 18
    assert {op.line for op in kernel.code.ops} <= {0, 10, 12, 13, 14, 15, 16}


@pytest.mark.parametrize(
    ("function", "args", "value"),
    [("b::f", [0], 2), ("g:8", [0], 4), ("_Z1gi", [0], 3), ("unused", [2], 6), ("times", [4], 8), ("dot", [1, 2], 85)],
)
def test_a_cpp_function_by_its_plain_name(function, args, value):
    text = CPP.replace("#include <iostream>", "").partition("int kernel")[0].replace("#include", "//")
    assert run(read(text + "template int times<2>(int);", "cpp", function), args, [5, 6, 7])[0] == value


@pytest.mark.parametrize(("function", "choices"), [("f", "a::f, b::f"), ("g", "g:7, g:8")])
def test_a_name_of_several_functions_gets_their_spellings(function, choices):
    with pytest.raises(InputError, match=rf"several functions \({choices}\); choose one with --function"):
        read(CPP.partition("int kernel")[0].replace("#include", "//"), "cpp", function)


@pytest.mark.long
def test_members_of_base_classes_and_of_a_vector_have_their_declared_types():
    text = "struct E {}; class B : E { public: B(); int x; char c; }; struct D : B { char d; int y; };"
    kernel = read(text + "int kernel(D *p) { return p[1].x + p[1].d + p[1].y; }", "cpp")
    assert (run(kernel, [1], [0] * 3 + [1, 30 << 8 | 20, 400])[0], kernel.notes) == (431, ())
    kernel = read("#include <vector>\nint kernel(std::vector<short> &v) { return v.size() + v[1]; }", "cpp")
    assert (run_function(kernel.code, [4], {1: 16, 2: 20, 3: 20, 4: 20 << 16 | 10}, 100), kernel.notes) == (22, ())


def test_a_main_that_cpp_forbids_does_not_stop_the_kernel():
    kernel = read("#include <string.h>\nvoid clear(int *a) { memset(a, 0, 4); }\nvoid main() {}", "cpp")
    assert run(kernel, [1], [3, 4])[1] == [0, 4]


def test_a_global_that_is_computed_before_main_is_not_read_as_zero():
    with pytest.raises(InputError, match="the global 't' is set by code that runs before main") as caught:
        read("int g(); int t[2] = {g(), 1};\nint kernel(int i) { return t[i]; }", "cpp")
    assert caught.value.line == 2


def test_functions_from_headers_are_no_candidates(tmp_path):
    (tmp_path / "h.h").write_text("\n" * 20 + "int helper(int x) { return x + 1; }\nint kernel(void) { return 0; }")
    (tmp_path / "é.c").write_text('#include "h.h"\nstatic int f(int x) { return helper(x); }')
    kernel = from_file(tmp_path / "é.c")
    assert run(kernel, [4])[0] == 5 and max(op.line for op in kernel.code.ops) == 2
    assert from_file(tmp_path / "é.c", "helper").code.signature.name == "helper"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (
            "static void init(int *a) {} static void kernel_x(int *a) {} int main() { init(0); kernel_x(0); }",
            "kernel_x",
        ),
        ("int leaf(int x) { return x; } int top(int x) { return leaf(x); }", "top"),
    ],
)
def test_an_obvious_kernel_is_taken_with_a_note(text, name):
    kernel = read(text)
    assert kernel.code.signature.name == name and f"'{name}' is taken for the kernel" in told(kernel)


def test_old_c_beside_the_kernel_neither_stops_it_nor_is_reported():
    text = """int kernel(a, n) int *a; { return a[n]; }
    main() { char *p = malloc(4); int *q = 5; float *f = q; undeclared(p); if (p) return; }"""
    kernel = read(text)
    assert run(kernel, [1, 1], [3, 4])[0] == 4 and ":2:" not in told(kernel)


def test_a_file_preprocessed_for_64_bits_keeps_its_integers_and_has_its_own_lines():
    text = """# 0 "k.c"
# 1 "/usr/include/stdint.h" 1 3 4
typedef signed long int __int64_t; typedef __int64_t int64_t;
extern _Float128 strtof128(const char *); int from_header(void) { return 0; }
# 2 "k.c" 2
int f(int linux) { return (int64_t)linux * linux >> 32; }
"""
    kernel = read(text, "i")
    assert run(kernel, [1 << 20])[0] == 256 and "64-bit" in told(kernel)
    assert max(op.line for op in kernel.code.ops) == 6


def test_bitcode(tmp_path):
    text = "define i32 @_Z1fi(i32 %x) {\n %y = add i32 %x, 1\n ret i32 %y\n}"
    bitcode, path = llvm.parse_assembly(text).as_bitcode(), tmp_path / "k.bc"
    path.write_bytes(bitcode)
    assert run(from_file(path, "f"), [1])[0] == 2
    for content, cause in ((bitcode[:200], "damaged"), (text.encode(), "is not LLVM bitcode")):
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"k.bc: .*{cause}"):
            from_file(path)


def test_the_format_overrides_the_suffix(tmp_path):
    (tmp_path / "k.c").write_text("int f(int &x) { return x; }")
    assert run(from_file(tmp_path / "k.c", format="c++"), [1], [7])[0] == 7
    assert {SUFFIXES[each] for each in (".c", ".cc", ".cpp", ".cxx", ".i")} == COMPILED


def test_flags_reach_the_compiler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_text(tmp_path / "my dir" / "h.h", "#define B 20")
    write_text(tmp_path / "first.h", "#define C 300")
    write_text(tmp_path / "src" / "k.c", '#include "h.h"\nint f(void) { return A + B + C + ((char)-1 < 0); }')
    kernel = from_file(tmp_path / "src" / "k.c", flags="-D A=1 -I'my dir' -include first.h -funsigned-char -O3 -lm")
    assert run(kernel, [])[0] == 321 and "were left out: -O3 -lm." in told(kernel)


@pytest.mark.parametrize(
    "flags", ["-m64", "--target=arm", "-o x", "-Xclang -load", "-ffast-math", "@file", "-Wp,-MD,x", "-I", "'", "x.c"]
)
def test_flags_that_would_change_the_machine_or_the_output_are_refused(flags):
    with pytest.raises(InputError) as caught:
        read("int f(void) { return 0; }", flags=flags)
    assert caught.value.file == "cflags"


def test_structs_by_value():
    struct = "struct p { char c; int v[4]; };"
    changed = read(struct + "int f(int i, struct p q) { q.v[i] += q.c; return q.v[1]; }")
    assert run(changed, [1, 1], [2, 3, 4, 5, 6]) == (6, [2, 3, 4, 5, 6])
    assert changed.notes == ("Argument 1 points to the struct that is passed by value.",)
    returned = read(struct + "struct p f(struct p q, int x) { struct p r = {q.c, {x, q.v[3]}}; return r; }")
    assert run(returned, [6, 1, 9], [2, 3, 4, 5, 6] + [1] * 5)[1][5:] == [2, 9, 6, 0, 0]


def test_reading_stops_when_the_time_is_over():
    text = "void f(int *a) {" + "a[0] += a[1];" * 200 + "}"
    asked = []
    with pytest.raises(OutOfTime), watching(lambda: asked.append(1) or len(asked) > 1500):
        read(text)
    with pytest.raises(OutOfTime), watching(lambda: True):
        run_tool("a tool", ["sleep", "600"], b"")


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(InputError, match="cannot be written"):
        write_text(tmp_path / "taken", "text")
    assert [each.name for each in tmp_path.iterdir()] == ["taken"]
