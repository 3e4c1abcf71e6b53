"""What a source promises of a loop's iterations is obeyed, and nothing beyond that is believed."""

import random
from itertools import product

import pytest

import mapper
from mapper.frontend.read import read_kernel
from mapper.ir.cfg import Promise
from mapper.stages.reading import open_source
from tests.support import candidates, code_of, interpret, mapped, rec_mii

HEAD = "void kernel(int n, int *p, int *x, int *y) {\n"
LOOP = "for (int i = 0; i < n; i++) "
SCATTER = f"{LOOP}y[p[i]] += x[i];"
# The arguments of such a kernel, and its memory: `p` from word 1, `x` from word 9 and `y` from word 17.
ARGS = [8, 1, 9, 17]
DISTINCT = [0, 3, 1, 7, 0, 6, 2, 5, 4, *range(10, 18), *range(100, 117)]
REPEATED = [0, 1, 1, 1, 2, 1, 1, 3, 3, *DISTINCT[9:]]


def kernel(pragma, loop=SCATTER, before=""):
    return f"{before}{HEAD}#pragma {pragma}\n{loop}\n}}"


def read(text, format="c", **options):
    return read_kernel(open_source(text, format), None, 512, (), (), **options)


def promises(text, format="c", **options):
    return [block.promise for block in read(text, format, **options).code.blocks if block.promise]


def scheduled(text, schedule="unroll(L1, 4)", format="c"):
    (candidate,) = candidates(text, format, schedule=schedule)
    return candidate


def marked(candidate):
    return sorted(op.opcode for op in candidate.nest.by_id.values() if op.independence)


def has_memory_recurrence(graph):
    return any(order.distance for order in graph.orders if graph.by_id[order.after].opcode.startswith("load"))


@pytest.mark.parametrize(
    "text",
    [
        kernel("GCC ivdep"),
        kernel("ivdep"),
        kernel("clang loop vectorize(assume_safety)"),
        kernel("omp simd simdlen(4)"),
        kernel("omp parallel for schedule(dynamic, 16) default(shared)"),
        kernel("omp parallel", f"{{ int last = n;\n#pragma omp for nowait\n{SCATTER} }}"),
        f'#define EACH(i) _Pragma("omp parallel for") for (int i = 0; i < n; i++)\n{HEAD}EACH(i) y[p[i]] += x[i]; }}',
        f"static {kernel('GCC ivdep').replace('kernel', 'helper')}\n{HEAD}helper(n, p, x, y); }}",
    ],
    ids=["gcc", "intel", "clang", "simd", "parallel", "region", "macro", "helper"],
)
def test_a_promised_scatter_unrolls_without_a_recurrence(text):
    graph = scheduled(text).graph
    assert not has_memory_recurrence(graph) and rec_mii(graph) <= 4
    assert interpret(graph, ARGS, DISTINCT) == interpret(code_of(text), ARGS, DISTINCT)


def test_without_a_promise_the_scatter_is_one_recurrence():
    graph = scheduled(f"{HEAD}{SCATTER} }}").graph
    assert has_memory_recurrence(graph) and rec_mii(graph) >= 12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (kernel("omp simd safelen(4)"), "'safelen' says nothing"),
        (kernel("omp for"), "outside an 'omp parallel'"),
        (kernel("omp parallel", f"{{ }}\n#pragma omp for\n{SCATTER}"), "outside an 'omp parallel'"),
        (kernel("omp parallel for if(n > 99)"), "its clause 'if'"),
        (kernel("omp parallel for ordered"), "its clause 'ordered'"),
        (kernel("omp parallel for schedule(static, 4)"), "its clause 'schedule'"),
        (kernel("omp parallel for reduction(+: y[0:8])"), "'y[]' is private"),
        (kernel("omp parallel for private(t)", f"{LOOP}t[p[i]] += x[i];", "int t[8];\n"), "'t' is private"),
        (kernel("omp parallel for", f"{LOOP}t[p[i]] += x[i];", "_Thread_local int t[8];\n"), "thread-local"),
        (kernel("omp parallel for", f"{LOOP}{{\n#pragma omp atomic\ny[p[i]] += x[i]; }}"), "'#pragma omp atomic' may"),
        (
            kernel(
                "omp parallel for", f"{LOOP}up(y + p[i]);", "static void up(int *a) {\n#pragma omp critical\n++*a; }\n"
            ),
            "'#pragma omp critical' may order",
        ),
        (
            kernel("omp parallel for", before="#ifdef _OPENMP\n#define ME omp_get_thread_num()\n#endif\n"),
            "can tell its threads apart",
        ),
        (
            kernel(
                "omp parallel for", f"{LOOP}{{ int t[4] = {{0}}, *r[2] = {{t, y}}; r[x[i] & 1][p[i]]++; y[i] = *t; }}"
            ),
            "the address of a local array is stored",
        ),
        (kernel("GCC ivdep", f"for (;;) {{ {SCATTER} break; }}"), "cannot be told from the others"),
    ],
)
def test_a_pragma_that_promises_less_gets_a_note(text, cause):
    found = read(text)
    assert not any(block.promise for block in found.code.blocks)
    assert any("has no effect" in note and cause in note for note in found.notes), found.notes


def test_a_private_reference_may_lead_anywhere():
    text = (
        "void kernel(int n, int *p, int (&y)[8]) {\n#pragma omp parallel for reduction(+: y)\n" + f"{LOOP}y[p[i]]++; }}"
    )
    assert promises(text, "cpp") == []


@pytest.mark.parametrize(
    "body",
    [
        f"#pragma omp parallel for\n{LOOP}{{ int t[4] = {{0}}; t[p[i]] += i; y[i] = t[1]; }}",
        f"#pragma clang loop vectorize(assume_safety)\n{LOOP}{{ int t[4] = {{0}}; t[p[i]] += i; y[i] = t[1]; }}",
        f"int t[4] = {{0}};\n#pragma omp parallel for reduction(+: t)\n{LOOP}{{ t[p[i]] += x[i]; y[i] = i; }} *y = *t;",
        f"#pragma omp parallel\n{{ int t[4] = {{0}};\n#pragma omp for\n{LOOP}{{ t[p[i]]++; y[i] = i; }} *y = t[1]; }}",
    ],
    ids=["body", "clang", "reduction", "region"],
)
def test_a_private_array_keeps_its_order(body):
    text = f"{HEAD}{body} }}"
    candidate = scheduled(text, "none")
    assert marked(candidate) == ["load"] * (2 if "x[i]" in body else 1) + ["store"]  # only those of the arguments
    assert any(order.distance for order in candidate.graph.orders)
    assert interpret(candidate.graph, ARGS, REPEATED) == interpret(code_of(text), ARGS, REPEATED)


def test_a_local_array_from_before_the_loop_is_shared():
    text = f"{HEAD}int t[8] = {{0}};\n#pragma omp parallel for private(n)\n{LOOP}t[p[i]] += x[i]; *y = t[*p]; }}"
    assert promises(text) == [Promise()]


@pytest.mark.parametrize(
    "body",
    ["y[i] = y[i + *p] * 3;", "{ y[p[i]] = i; x[i] = y[p[i + 1]]; }", "{ if (y[p[i]] < x[i]) y[p[i]] = x[i]; }"],
    ids=["overwritten", "read", "guarded"],
)
def test_a_promise_for_vectors_keeps_a_forward_dependence(body):
    def orders(text):
        """Whether the forward dependence has an ordering, and the longest recurrence."""
        graph = scheduled(text, "unroll(L1, 2)").graph
        kinds = {(graph.by_id[x.before].opcode[:4], graph.by_id[x.after].opcode[:4]) for x in graph.orders}
        return (("stor", "load") if "x[i] = y" in body else ("load", "stor")) in kinds, rec_mii(graph)

    is_ordered, recurrence = orders(kernel("GCC ivdep", LOOP + body))
    assert is_ordered and recurrence < orders(f"{HEAD}{LOOP}{body} }}")[1]


def test_a_promise_for_vectors_covers_words_that_are_all_loaded_and_then_all_stored():
    text = kernel("omp simd", f"{LOOP}{{ int a = y[p[i]], b = y[x[i]]; y[p[i]] = a + b; y[x[i]] = a - b; }}")
    assert not has_memory_recurrence(scheduled(text).graph)


@pytest.mark.parametrize("seed", range(8))
def test_what_is_made_of_a_promise_for_vectors_holds_whenever_the_promise_does(seed):
    """Two iterations are given every choice of words and branches, and the facts are checked against their accesses."""
    draw = random.Random(seed)
    body = [(draw.random() < 0.5, draw.randrange(2), draw.choice([None, None, 0, 1])) for _ in range(4)]
    lines = [
        {None: "", 0: "if (x[i] > 0) ", 1: "if (x[i] & 8) "}[guard]
        + (f"y[at{index}] = sum + i;" if writes else f"sum += y[at{index}];")
        for writes, index, guard in body
    ]
    start = "{ int at0 = p[2 * i], at1 = p[2 * i + 1], sum = 0;"
    nest = scheduled(kernel("GCC ivdep", "\n".join([LOOP + start, *lines, "x[i] = sum; }"])), "none").nest
    facts = [(op.line - 4, fact) for op in nest.by_id.values() for fact in op.independence if 4 <= op.line < 8]
    iterations = list(product(product(range(2), repeat=2), repeat=2))  # the two words, and the two conditions

    def word(statement, iteration):
        (_, index, guard), (words, conditions) = body[statement], iteration
        return words[index] if guard is None or conditions[guard] else None

    for earlier, later in product(iterations, repeat=2):
        pairs = (pair for pair in product(range(4), repeat=2) if any(body[each][0] for each in pair))
        meeting = {(a, b) for a, b in pairs if word(a, earlier) is not None and word(a, earlier) == word(b, later)}
        if all(a < b for a, b in meeting):
            for (a, ours), (b, theirs) in product(facts, facts):
                assert (a, b) not in meeting or ours.family != theirs.family or ours.rank < theirs.rank


@pytest.mark.parametrize("body", ["y[i + 1] = y[i] * x[i];", "{ *y *= 3; x[i] = *y; }"])
def test_a_dependence_that_the_addresses_show_is_kept_whatever_is_promised(body):
    text = kernel("omp parallel for", LOOP + body)
    assert interpret(scheduled(text).graph, ARGS, DISTINCT) == interpret(code_of(text), ARGS, DISTINCT)
    assert marked(scheduled(text, "none")).count("store") == body.count("x[i] =")


@pytest.mark.parametrize("pragma", ["omp parallel for", "omp simd"])
def test_collapse_covers_the_inner_loops(pragma):
    nest = "for (int j = 0; j < n; j++) for (int i = 0; i < 4; i++) y[p[4 * j + i]] += x[i];"
    assert len(promises(kernel(pragma, nest))) == 1
    assert has_memory_recurrence(scheduled(kernel(pragma, nest), "none").graph)
    text = kernel(f"{pragma} collapse(2)", nest)
    graph = scheduled(text, "jam(L1, 2); unroll(L2, 2)").graph
    assert not has_memory_recurrence(graph)
    assert interpret(graph, [2, *ARGS[1:]], DISTINCT) == interpret(code_of(text), [2, *ARGS[1:]], DISTINCT)


def test_a_pragma_is_obeyed_in_a_header_and_on_a_loop_that_is_mapped_alone(tmp_path):
    (tmp_path / "é.h").write_text("static " + kernel("GCC ivdep").replace("kernel", "helper"))
    (tmp_path / "k.c").write_text(f'#include "é.h"\n{HEAD}helper(n, p, x, y); }}')
    assert len(promises(tmp_path / "k.c")) == 1
    assert promises(kernel("omp parallel for"), loop=3) == [Promise()]
    private = f"{HEAD}int t[4];\n#pragma omp parallel for private(t)\n{LOOP}t[p[i]] = i; }}"
    assert promises(private, loop=4) == []


LLVM = """define void @kernel(i32 %n, ptr %p, ptr %x, ptr %y) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %at = getelementptr i32, ptr %p, i32 %i
  %index = load i32, ptr %at, !llvm.access.group !2
  %bin = getelementptr i32, ptr %y, i32 %index
  %old = load i32, ptr %bin, !llvm.access.group !2
  %new = add i32 %old, %i
  store i32 %new, ptr %bin, !llvm.access.group !2
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !0
end:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.parallel_accesses", !2}
!2 = distinct !{}
"""


def test_llvms_parallel_accesses_must_list_every_access():
    assert not has_memory_recurrence(scheduled(LLVM, format="ll").graph)
    partly = read(LLVM.replace("%old = load i32, ptr %bin, !llvm.access.group !2", "%old = load i32, ptr %bin"), "ll")
    assert "leaves out the access on line 9" in partly.notes[0]
    assert not any(block.promise for block in partly.code.blocks)


MLIR = """func.func @kernel(%n: index, %p: memref<?xi32>, %y: memref<?xi32>) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  {loop} {{
    {allocation}
    %loaded = memref.load %p[%i] : memref<?xi32>
    %index = arith.index_cast %loaded : i32 to index
    %old = memref.load {array}[%index] : memref<{size}xi32>
    %new = arith.addi %old, %loaded : i32
    memref.store %new, {array}[%index] : memref<{size}xi32>
  }}
  return
}}"""


@pytest.mark.parametrize(
    "loop", ["scf.parallel (%i) = (%zero) to (%n) step (%one)", "affine.parallel (%i) = (0) to (%n)"]
)
def test_mlirs_parallel_loops_promise_all_but_what_they_allocate(loop):
    def is_ordered(allocation, array, size):
        text = MLIR.format(loop=loop, allocation=allocation, array=array, size=size)
        return has_memory_recurrence(scheduled(text, "none", "mlir").graph)

    assert not is_ordered("", "%y", "?")
    assert is_ordered("%t = memref.alloca() : memref<8xi32>", "%t", "8")
    assert is_ordered("%t = memref.alloc(%n) : memref<?xi32>", "%t", "?")


def test_a_stored_result_keeps_the_promise_for_its_fallback(tmp_path):
    mapped(kernel("omp parallel for"), unroll=2, time_limit=20).save(tmp_path)
    result = mapper.load(tmp_path)
    run = result.run(4, [0, 1, 2, 3], "&y[0]", [5, 6, 7, 8])
    assert run.matches and run.failed_requirements, run
    (version,) = result.versions.values()
    assert not has_memory_recurrence(version.graph)
    broken = result.run(4, [1, 1, 1, 1], [1, 2, 3, 4], [0, 0])
    assert not broken.matches and "promises independent iterations on line 3" in broken.notes[-1]
