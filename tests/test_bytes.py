"""Memory holds the source's own bytes. Every graph of a kernel must leave them as the source does in the sandbox."""

import random

import pytest

import mapper
from mapper.ir.opcodes import is_access
from mapper.ir.symbols import returned_address, symbol_words
from mapper.ir.types import BYTE_POINTER
from mapper.sim.interpret import run_graph
from mapper.sim.native import run_native
from mapper.targets import TARGETS
from tests.support import candidates, graph_of, mapped
from tests.test_one_loop import read
from tools.fuzz.native import optimised_ir

A, B = 400, 800  # the byte addresses of two arrays


def check(text, calls, format="c", **options):
    """Run each graph for each target on each list of arguments, in which a pointer counts bytes."""
    kernel, generator = read(text, format), random.Random(1)
    signature = kernel.code.signature
    before = {place: generator.getrandbits(32) for place in range(90, 290)}
    before |= dict(enumerate(signature.image.words, signature.image.base))
    for target in TARGETS:
        for candidate in candidates(text, format, target=target, **options):
            for arguments in calls:
                expected, memory = run_native(kernel.original, signature, arguments, before), dict(before)
                symbols = symbol_words(signature.parameters, arguments)
                word = run_graph(candidate.graph, symbols, memory, 5000, TARGETS[target].fire)
                word = returned_address(word) if signature.result == BYTE_POINTER else word
                assert word == expected.word, (target, candidate.recipe, arguments)
                assert expected.memory.items() <= memory.items(), (target, candidate.recipe, arguments)


LOOPS = {
    "bytes": "for (int i = 0; i < n; i++) b[i] = a[i] + 1;",
    "in place": "for (int i = 0; i < n; i++) b[i] = b[i + 1] ^ b[i];",
    "a recurrence": "for (int i = 0; i < n; i++) b[i + 2] = b[i] + a[i];",
    "downwards": "for (int i = n; i > 0; i--) b[i] = a[n - i];",
    "guarded": "for (int i = 0; i < n; i++) if (a[i] & 1) b[i] = i;",
    "either way": "for (int i = 0; i < n; i++) if (a[i] & 1) b[2 * i] = i; else b[2 * i + 1] = 7;",
    "three a trip": "for (int i = 0; i < n; i++) { b[3 * i] = a[i]; b[3 * i + 2] = i; }",
    "from an unknown place": "for (int i = 0; i < 8; i++) b[n + i] = a[n + i] + a[n + i + 1];",
    "before the pointer": "for (int i = -5; i < n; i++) b[i] = a[i - 3];",
    "walking": "for (unsigned char *end = a + n; a != end;) *b++ = *a++;",
    "a sum": "for (int i = 0; i < n; i++) s += a[i] * b[a[i] & 31];",
    "unaligned words": "for (int i = 0; i < n; i++) { int w; memcpy(&w, a + 3 * i, 4); memcpy(b + 5 * i, &w, 4); }",
    "mixed sizes": "for (int i = 0; i < n; i++) { memcpy(b + i, &s, 2); s = b[i + 1] + a[i]; }",
    "rows": "for (int i = 0; i < 3; i++) for (int j = 0; j < n; j++) b[i * n + j] = a[i * 6 + j] + b[j];",
    "a search": "while (s < n && a[s] != b[s]) s++;",
    "a fill": "memset(b + 1, a[0], n);",
    "a move up": "memmove(b + 3, b + 1, n);",
    "a move down": "memmove(b, b + 1, n);",
}


def loop(name):
    return f"#include <string.h>\nint kernel(int n, unsigned char *a, unsigned char *b) {{ int s = 0;\n{LOOPS[name]}\nreturn s; }}"  # noqa: E501


@pytest.mark.parametrize("unroll", [1, 3, 8])
@pytest.mark.parametrize("name", LOOPS)
def test_bytes_are_exact_and_their_neighbours_stay(name, unroll):
    check(loop(name), [[n, A, B] for n in (0, 1, 2, 5, 11, 16)], unroll=unroll)


@pytest.mark.parametrize("name", LOOPS)
def test_without_any_requirement_pointers_may_lie_anywhere(name):
    calls = [[9, A + 1, B + 3], [6, A + 2, A + 3], [7, A + 3, A + 1]]
    check(loop(name), calls, unroll=4, may_alias=True, relax=["on_word", "aligned", "no_overflow"])


@pytest.mark.parametrize(("name", "accesses"), [("bytes", 6), ("in place", 5), ("from an unknown place", 13)])
def test_unrolled_neighbours_share_their_words(name, accesses):
    graph = candidates(loop(name), target="zeonica", unroll=8)[-1].graph
    assert sum(map(is_access, graph.ops)) <= accesses


def test_a_whole_word_of_bytes_is_stored_without_being_loaded():
    graph = graph_of("void kernel(char *b) { for (int i = 0; i < 64; i++) b[i] = i; }", unroll=4)
    assert [op.opcode[:5] for op in graph.ops if is_access(op)] == ["store"]


@pytest.mark.parametrize("triple", ["x86_64-linux-gnu", "i386-linux-gnu"])
@pytest.mark.parametrize(
    ("fields", "access"),
    [
        ("int size[2]; unsigned char px[4][4];", "a->px[i - 1][i]"),
        ("int size[2]; struct { unsigned char r, g, b, a; } px[4];", "a->px[i].g++"),
        ("int w[4]; char c[4]; int v[8];", "a->v[i - 2]"),
        ("int n; short h[16];", "a[i].h[i - 3] -= 2"),
        ("char c; long long wide[4];", "(a->wide[i] += i) >> 35"),
        ("unsigned low : 3, high : 20; int rest : 12;", "a[i].high += a[i].rest"),
        ("union { float f; short h[2]; char c[4]; } u[4];", "a->u[i].h[1] = a->u[i].c[i]"),
        ("struct __attribute__((packed)) { char c; int v; } p[4];", "a->p[i].v *= 3"),
    ],
)
def test_fields_of_every_kind_in_c_and_in_optimised_ir(fields, access, triple):
    source = f"struct s {{ {fields} }}; int kernel(struct s *a, int i) {{ return {access}; }}"
    check(optimised_ir(source, triple=triple), [[A, 3]], "ll")
    check(source, [[A, 3]])


@pytest.mark.parametrize(
    "text",
    [
        "char *kernel(char *a, int n) { return a + n; }",
        "int *kernel(int *a, int n) { return n & 1 ? a + n : 0; }",
        "int kernel(char *a, int n) { return *(char *)((unsigned)(a + n) & ~1u); }",
        "int kernel(char **a, int n) { a[1] = (char *)a + n; a[n & 1] = a[1] + 9; return *a[1] + (a[1] > (char *)a); }",
    ],
    ids=range(4),
)
def test_pointers_count_bytes_in_memory_in_integers_and_in_results(text):
    check(text, [[A, 5], [A, 6]])


def test_doubles_take_two_words():
    result = mapped("void kernel(double *a) { for (int i = 1; i < 3; i++) a[i] += a[i - 1]; }", unroll=1)
    run = result.run([0.1, 0.2, 0.3])
    first, last = run.words["arg0"]
    assert (run.arrays[0], run.compared_with, last - first) == ([0.1, 0.1 + 0.2, 0.1 + 0.2 + 0.3], "native", 5)


def test_an_index_whose_bytes_wrap_gets_a_version_that_wraps_too():
    text = "define i32 @kernel(ptr %a, i32 %i) {\n%p = getelementptr i32, ptr %a, i32 %i\n%v = load i32, ptr %p\nret i32 %v\n}"  # noqa: E501
    run = mapped('target datalayout = "e-p:32:32"\n' + text, format="ll").run([5, 6], 2**30 + 1)
    assert (run.value, run.matches, len(run.failed_requirements)) == (6, True, 1)


def test_a_struct_value_enters_and_leaves_through_memory():
    text = """define { i8, i64 } @kernel([2 x i32] %pair) {
      %a = extractvalue [2 x i32] %pair, 1
      %wide = sext i32 %a to i64
      %r = insertvalue { i8, i64 } { i8 7, i64 poison }, i64 %wide, 1
      ret { i8, i64 } %r
    }"""
    check(text, [[A, B]], "ll")
    assert "Argument 0 points to the struct that is returned." in read(text, "ll").notes


def test_an_assert_is_tested_when_arguments_are_bound():
    result = mapped("#include <assert.h>\nint kernel(int n) {\n assert(n > 0);\n return n + 1; }")
    assert result.run(4).value == 5
    with pytest.raises(mapper.MapperError, match="line 3"):
        result.run(0)


@pytest.mark.parametrize(("second", "is_assumed"), [(2, False), (500, True)])
def test_bound_pointers_that_are_known_to_overlap_are_not_assumed_apart(second, is_assumed):
    text = "void kernel(int n, const int *a, int *b) { for (int i = 0; i < n; i++) b[i] = a[i] + 1; }"
    result = mapped(text, args={1: 1, 2: second}, unroll=2)
    assert ("apart" in [each.kind for each in result.requirements]) == is_assumed
