"""What compilers make of unions, comparisons, tables of strings and virtual bases gives the right values."""

import pytest

import mapper
from mapper.support.errors import InputError
from tests.support import mapped
from tests.test_bytes import A, B, check
from tests.test_one_loop import read
from tools.fuzz.native import optimised_ir


def value_of(text, format, *arguments, **options):
    run = mapped(text, format=format, **options).run(*arguments)
    assert run.matches and run.compared_with == "native"
    return run.value


def ir_of(body, parameters="ptr %a, ptr %b, i32 %n"):
    return f"define i32 @kernel({parameters}) {{\nentry:\n{body}\n}}"


LOADED = "%p = load ptr, ptr %a, align 8\n%c = icmp eq i32 %n, 0\n"
STORED = "\nstore ptr %q, ptr %b, align 8\nret i32 0"
MOVES = {
    "a copy": "%q = freeze ptr %p" + STORED,
    "a select": "%q = select i1 %c, ptr %p, ptr %b" + STORED,
    "a constant": "%q = select i1 %c, ptr inttoptr (i64 -8 to ptr), ptr null" + STORED,
    "a phi": "br i1 %c, label %x, label %y\nx:\nstore i32 1, ptr %a\nbr label %y\n"
    "y:\n%q = phi ptr [%p, %entry], [%b, %x]" + STORED,
    "an integer": "%i = ptrtoint ptr %p to i64\n%j = xor i64 %i, -3\n%q = inttoptr i64 %j to ptr" + STORED,
    "a struct": "%s = load {ptr, ptr}, ptr %a, align 8\n%t = insertvalue {ptr, ptr} %s, ptr %b, 0\n"
    "%u = select i1 %c, {ptr, ptr} %s, {ptr, ptr} %t\nstore {ptr, ptr} %u, ptr %b, align 8\nret i32 0",
    "a test for null": "%i = ptrtoint ptr %p to i64\n%j = shl i64 %i, 32\n%q = inttoptr i64 %j to ptr\n"
    "%z = icmp eq ptr %q, null\n%r = zext i1 %z to i32\nret i32 %r",
}


@pytest.mark.parametrize("name", MOVES)
def test_a_long_pointer_that_is_not_followed_keeps_all_its_bits(name):
    check(ir_of(LOADED + MOVES[name]), [[A, B, 0], [A, B, 1]], "ll", unroll=1)


def test_a_tagged_union_is_a_pointer_only_where_its_tag_says_so():
    source = """struct V { int t; union { char *p; double d; }; };
    int kernel(double d, char *text, struct V *v, int n) {
        v[0] = (struct V){0, .d = d}; v[1] = (struct V){1, .p = text};
        int s = 0;
        for (int i = 0; i < n; i++) { struct V w = v[i]; s += w.t ? *w.p : (int)w.d; }
        return s;
    }"""
    assert value_of(optimised_ir(source), "ll", 40.5, [2], [0] * 8, 2) == 42


def test_a_long_pointer_that_is_followed_must_be_an_address():
    result = mapped(ir_of("%p = inttoptr i64 %i to ptr\n%r = load i32, ptr %p\nret i32 %r", "i64 %i"), format="ll")
    with pytest.raises(mapper.MapperError, match="line 4 breaks the rule that a pointer which is used as an address"):
        result.run(2**32 + 2048)


def test_a_virtual_base_matches_its_source():
    source = "struct A { int x; }; struct B : virtual A { int y; };\n"
    assert value_of(source + "int kernel(int n) { B b; b.x = n; B *p = &b; return p->x; }", "cpp", 3) == 3


def test_a_table_may_hold_a_negative_offset_as_a_pointer():
    table = "@t = constant [2 x ptr] [ptr inttoptr (i64 19 to ptr), ptr inttoptr (i64 -8 to ptr)]\n"
    body = "%p = getelementptr ptr, ptr @t, i32 %n\n%i = load i64, ptr %p\n%j = ashr i64 %i, 2\n"
    assert value_of(table + ir_of(body + "%r = trunc i64 %j to i32\nret i32 %r", "i32 %n"), "ll", 1) == -2


@pytest.mark.parametrize("function", ["memcmp", "bcmp"])
def test_memory_is_compared_by_unsigned_bytes(function):
    source = f"#include <string.h>\n#include <strings.h>\nint kernel(char *a, char *b, int n) {{ return {function}(a, b, n); }}"  # noqa: E501
    result = mapped(source, format="c")
    runs = [result.run([1, 2, -3, 4], [1, 2, 3, 9], n) for n in range(5)]
    assert [run.value for run in runs] == [0, 0, 0, 250, 250]
    assert all(run.matches for run in runs)


def test_a_switch_picks_a_string_from_a_relative_table():
    source = """int kernel(int k, int i) {
        const char *s;
        switch (k) { case 0: s = "zero"; break; case 1: s = "one"; break; case 2: s = "two"; break;
                     case 3: s = "three"; break; default: s = "many"; }
        return s[i];
    }"""
    text = optimised_ir(source, "-fPIC")
    assert "llvm.load.relative" in text
    result = mapped(text, format="ll")
    assert [result.run(k, 2).value for k in range(5)] == list(b"reorn")


def test_the_advice_on_a_vector_covers_a_struct_of_floats():
    text = optimised_ir("struct S { float a, b; }; float kernel(struct S s) { return s.a - s.b; }")
    with pytest.raises(InputError, match="pass those by pointer, or give the C"):
        read(text, "ll")


def test_flags_may_be_a_list_of_words():
    assert value_of("int kernel(int a) { return a + N; }", "c", 1, cflags=["-D", "N=2 + 3", "-std=c99"]) == 6
    with pytest.raises(InputError, match="a list of strings"):
        mapped("int kernel(int a) { return a; }", format="c", cflags=[3])


def test_optimised_ir_whose_debug_info_tracks_assignments_runs_natively():
    text = optimised_ir("int kernel(int i, int j) { int t[4] = {0}; t[i] = 7; return t[j]; }", "-g")
    assert "!DIAssignID" in text
    assert value_of(text, "ll", 2, 2) == 7
