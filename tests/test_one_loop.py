"""Mapping one loop of a function, and what pragmas say of loops."""

import os
import subprocess
import sys

import pytest

from mapper import InputError
from mapper.frontend.read import read_kernel
from mapper.ir.loops import latches
from mapper.ir.types import BYTE_POINTER, I32, signed
from mapper.sim.interpret import run_function
from mapper.sim.native import run_native
from mapper.stages.reading import open_source
from tests.support import checked_run, mapped

PROGRAM = """#include <stdio.h>
#include <stdlib.h>
static int twice(int x) { return 2 * x; }
int main(void) {
  int n, a[8], sum = 0, last = -1, k = 0;
  scanf("%d", &n);
  short *b = malloc(16);
  for (int i = 0; i < n; i++)
    sum += twice(a[i]) + b[i];
  printf("%d", sum);
  while (k < n) {
    if (a[k] < 0) { last = k; break; }
    k++;
  }
  printf("%d %d", k, last);
  do {
    int t[2] = {a[0], a[1]};
    a[0] = t[n & 1];
  } while (--n > 0);
  for (k = 0; k < 8; k++)
    if (a[k] == sum) return k;
  puts("none");
  return -1;
}
"""


def read(text, format="c", function=None, **options):
    return read_kernel(open_source(text, format), function, 512, (), (), **options)


def told(kernel):
    return " ".join(kernel.notes)


def run(kernel, args, words=()):
    """The value and the words from 1 on, on which the native run must agree. A pointer is the address of a word."""
    signature = kernel.code.signature
    memory = {n: word & 0xFFFFFFFF for n, word in (*enumerate(words, 1), *enumerate(signature.image.words, 512))}
    units = [4 if type == BYTE_POINTER else 1 for type in signature.parameters]
    args = [arg * unit & 0xFFFFFFFF for arg, unit in zip(args, units, strict=True)]
    native = run_native(kernel.original, signature, args, memory)
    value = run_function(kernel.code, args, memory, 10_000)
    assert value == native.word and native.memory.items() <= memory.items()
    return value and signed(value, I32), [signed(memory[n], I32) for n in range(1, len(words) + 1)]


def test_live_ins_are_arguments_and_a_single_live_out_is_returned():
    kernel = read(PROGRAM, loop=8)
    assert "arguments 0: n, 1: a (its address), 2: sum, 3: b. It returns its live-out, sum." in told(kernel)
    assert run(kernel, [2, 1, 100, 3], [1, 2, 20 << 16 | 10])[0] == 136


def test_a_loop_is_mapped_and_runs():
    result = mapped(PROGRAM, loop=8)
    assert checked_run(result, 2, [1, 2], 100, [10, 20]).value == 136
    assert result.run(b=[10, 20], sum=100, a=[1, 2], n=2).value == 136


def test_several_live_outs_are_stored_with_what_a_break_sets():
    kernel = read(PROGRAM, loop=11)
    assert "0: n, 1: a (its address), 2: last, 3: k." in told(kernel) and "4: last, 5: k." in told(kernel)
    assert run(kernel, [3, 1, -1, 0, 4, 5], [5, -6, 7, 0, 0])[1][3:] == [1, 1]
    assert run(kernel, [3, 1, -1, 0, 4, 5], [5, 6, 7, 0, 0])[1][3:] == [-1, 3]


def test_what_a_loop_declares_stays_its_own():
    kernel = read(PROGRAM, loop=16)
    assert "arguments 0: n, 1: a (its address)." in told(kernel)
    assert run(kernel, [1, 1], [4, 9])[1] == [9, 9]


def test_a_return_from_the_loop_is_told_from_its_end():
    kernel = read(PROGRAM, loop=20)
    assert (
        "2: the function's result, 3: exit. 'exit' tells where the function goes on: 0 for line 22, 1 for line 24"
        in told(kernel)
    )
    assert run(kernel, [1, 5, 9, 10], [0, 0, 5, 0, 0, 0, 0, 0, 9, 9])[1][8:] == [2, 1]
    assert run(kernel, [1, 6, 9, 10], [0, 0, 5, 0, 0, 0, 0, 0, 9, 9])[1][8:] == [0, 0]


@pytest.mark.parametrize(
    ("text", "ins", "args", "words", "result"),
    [
        ("void f(int n, int a[][4]) { for (int i = 0; i < n; i++)\nfor (int j = 0; j < 2; j++) a[i][j] = i; }",
         "0: a, 1: i.", [1, 1], [9] * 6, (None, [9, 9, 9, 9, 1, 1])),
        ("void f(int n, int a[n][n]) {\nfor (int j = 0; j < 2; j++) a[j][0] = j; }",
         "1: n as it was on line 1.", [1, 2], [9] * 4, (None, [0, 9, 1, 9])),
        ("int f(int *a) {\nwhile (1) { if (*a) return *a; a++; } }", "0: a.", [1], [0, 7], (7, [0, 7])),
        ("int f(int *a, int s) { while (*a) {\nfor (int j = s > 1 ? 2 : 0; j < 3; j++) s += *a; a++; } return s; }",
         "0: a, 1: s.", [1, 2], [5], (7, [5])),
        ("int f(int n, int s) { for (;;)\nwhile (n--) { switch (n) { case 1: continue; case 2: s++; }"
         " s += 2; if (s > 99) return 0; } }",
         "0: n, 1: s.", [3, 0, 1, 2, 3], [7] * 3, (None, [-1, 5, 0])),
        ("int f(signed char c) {\nfor (int j = 0; j < 3; j++) c--; return c; }", "0: c.", [1], [], (-2, [])),
        ("int f(int n) { int s = 0;\nagain: s += n; if (--n) goto again; return s; }",
         "0: n, 1: s.", [3, 0], [], (6, [])),
        ("struct p { char c; int v[2]; };"
         "int f(struct p q, int s) {\nfor (int j = 0; j < 2; j++) s += q.v[j]; return s; }",
         "0: q (its address), 1: s.", [1, 1], [0, 2, 3], (6, [0, 2, 3])),
        ("int t[2] = {3, 4}; int f(int s) {\nfor (int j = 0; j < 2; j++) s += t[j]; return s; }",
         "t at word 512", [1], [], (8, [])),
    ],
)  # fmt: skip
def test_loops_of_all_shapes(text, ins, args, words, result):
    kernel = read(text, loop=2)
    assert ins in told(kernel)
    assert run(kernel, args, words) == result


def test_a_loop_of_llvm_ir():
    text = """declare void @use(i32)
define void @f(ptr %0, i32 %1, i1 %2) {
  br i1 %2, label %4, label %5
4:
  br label %5
5:
  %6 = phi i32 [ 0, %3 ], [ 1, %4 ], [ %9, %5 ]
  %7 = getelementptr i32, ptr %0, i32 %6
  %8 = load i32, ptr %7
  %9 = add i32 %6, 1
  %10 = icmp slt i32 %9, %1
  br i1 %10, label %5, label %11
11:
  call void @use(i32 %8)
  ret void
}"""
    kernel = read(text, "ll", loop=6)
    assert "0: %0, 1: %1, 2: %6. It returns its live-out, %8." in told(kernel)
    assert run(kernel, [1, 3, 1], [4, 5, 6])[0] == 6
    assert [op.line for op in kernel.code.ops if op.opcode == "load"] == [9]


def test_live_ins_into_one_array_get_a_version_that_allows_for_it():
    result = mapped("void f(int *a) { int *p = a + 1;\nfor (int i = 0; i < 4; i++) p[i] = a[i]; }", loop=2)
    run = result.run([7, 0, 0, 0, 0], "&arg0[1]")
    assert (run.arrays[0], run.matches, len(run.failed_requirements)) == ([7] * 5, True, 1)


def test_live_ins_into_an_array_that_is_only_copied_from_may_meet():
    text = "struct s { int x; }; void f(struct s *a, struct s *b) { struct s *p = a + 1;\n"
    assert run(read(text + "while (a->x) { *b++ = *p++; a++; } }", loop=2), [1, 3, 2], [4, 0, 9])[1] == [4, 0, 0]


def test_live_ins_from_distinct_fields_are_distinct():
    text = "struct s { int *x, *y; }; void f(struct s *s) { int *a = s->x, *b = s->y;\nwhile (*a) *b++ = *a++; }"
    assert run(read(text, loop=2), [1, 3], [4, 0, 0])[1] == [4, 0, 4]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (PROGRAM, 9, "no loop begins on this line; loops begin on line 8, 11, 16, 20"),
        ("int f(int n) {\nwhile (n) n = f(n - 1); return n; }", 2, "recursion"),
        ("void f(int *a) {\nfor (;;) ++*a; }", 2, "never ends"),
    ],
)
def test_refusals(text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(text, loop=line)
    assert caught.value.line == line


@pytest.mark.parametrize("pragma", ["#pragma CGRA", "#pragma cgra acc", '_Pragma("CGRA")', "#pragma CGRA\n\nname:"])
def test_a_pragma_chooses_a_loop(pragma):
    kernel = read(PROGRAM.replace("  for (int i", f"{pragma}\n  for (int i"))
    assert len(kernel.notes) == 1 and run(kernel, [2, 1, 100, 3], [1, 2, 20 << 16 | 10])[0] == 136


def test_several_pragmas_need_a_choice_and_one_that_is_switched_off_is_none():
    text = PROGRAM.replace("  for (", "#pragma CGRA\n  for (")
    with pytest.raises(InputError, match=r"several loops \(lines 9, 22\); choose one with --loop"):
        read(text)
    assert "'#pragma CGRA' on line 21 has no effect: another loop was chosen." in read(text, loop=9).notes
    assert "loop on line 24" in told(read(text.replace("#pragma CGRA\n", "#if 0\n#pragma CGRA\n#endif\n", 1)))


@pytest.mark.parametrize(
    ("pragma", "factor", "note"),
    [
        ("unroll", 0, ""),
        ("unroll N", 4, ""),
        ("unroll(2)", 2, ""),
        ("unroll 1", 1, ""),
        ("nounroll", 1, ""),
        ("GCC unroll 3", 3, ""),
        ("unroll_and_jam(2)", 2, ""),
        ("clang loop unroll(full)", 0, ""),
        ("clang loop unroll(disable)", 1, ""),
        ("clang loop vectorize_width(4) unroll_count(2)", 2, "'vectorize_width(4)' in '#pragma clang loop"),
        ("unroll 1000", 256, "unrolled by the limit of 256"),
        ("clang loop vectorize(enable)", None, "on line 3 has no effect"),
        ("omp parallel for", None, ""),
        ("omp taskloop", None, "'#pragma omp taskloop' on line 3 has no effect"),
        ("clang loop vectorize(assume_safety) unroll_count(2)", 2, ""),
        ("HLS pipeline II=1", None, "on line 3 has no effect"),
    ],
)
def test_no_pragma_on_a_loop_is_dropped_without_a_note(pragma, factor, note):
    kernel = read(f"#define N 4\nvoid f(int *a) {{\n#pragma {pragma}\nfor (int i = 0;\n i < 8; i++) a[i] = i; }}")
    assert kernel.factors == ({} if factor is None else {4: factor})
    assert note in told(kernel) and bool(note) == bool(kernel.notes)


def test_a_header_has_the_line_on_which_its_loop_begins():
    lines = ["void f(int *a, int n) {", "do {", " if (*a) a++;", "} while (--n > 5);", "while (1) {", " a++;"]
    lines += [" if (*a) break;", "}", "for (;", " *a &&", " n; n++)", " do", "  a[1]++;", " while (a[1] < n); }"]
    code = read("\n".join(lines)).code
    assert sorted(code.by_label[header].terminator.line for header in latches(code)) == [2, 5, 9, 12]


def test_a_loop_reads_alike_in_every_process(tmp_path):
    (tmp_path / "k.c").write_text("int f(int a, int b, int c, int d) {\nwhile (a--) b += c ^= d++; return b; }")
    script = "from mapper.cli.lower import *; import sys; lower_command(Path(sys.argv[1]), 'input', loop=2)"
    command = [sys.executable, "-c", script, tmp_path / "k.c"]
    texts = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(texts) == 1
