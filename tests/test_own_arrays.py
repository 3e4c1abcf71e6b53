"""Which loaded pointers and struct members are taken for arrays of their own, and what `restrict` promises."""

from functools import cache

import pytest
import yaml

import mapper
from mapper.dfg.graph.finish import TargetContext
from mapper.frontend.c.compiler import Clang
from mapper.ir.nest import loops_of
from mapper.ir.requirements import Requirement
from mapper.optimiser.requirements import requirements_of
from mapper.support.errors import InputError
from mapper.targets import TARGETS
from tests.support import built, candidates, checked_run, code_of, interpret, mapped

TYPES = """
#define EACH(n) for (int i = 0; i < (n); i++)
struct pair { int n; int *a, *b; };
struct bytes { int n; char *a, *b; };
struct outer { struct pair *in, *other; };
struct span { int n; int *data, *end; };
struct node { int value; struct node *next; };
struct list { struct node *first, *last; };
struct table { int rows, columns; int data[8][8]; };
struct promised { int n; const int *restrict a; int *restrict b; };
int own[8], *into_own = own + 1, *unset;
struct table whole;
static void add(int n, const int *from, int *restrict to) { EACH(n) to[i] += from[i]; }
"""
# By its name, each kernel's parameters and body, and the further arrays that it is to require apart.
LIKELY = {
    "fields": ("struct pair *p", "EACH(p->n) p->b[i] = p->a[i];", "p->a p->b"),
    "chain": ("struct outer *o", "EACH(o->in->n) o->in->b[i] = i;", "o->in o->in->b"),
    "rows": ("int **m, int n", "EACH(n) m[i][i] = m[0][i];", "m[]"),
    "pivots": ("int **m, int k", "int *t = m[0]; m[0] = m[k]; m[k] = t; EACH(k) m[0][i] = 0;", "m[]"),
    "elements": ("struct pair *p, int k, int *y", "EACH(p[k].n) y[i] = p[k].a[i] + p[k].b[i];", "p[].a p[].b"),
    "layers": ("struct pair *p, int k", "EACH(k) p[i].b[0] = p[i].a[0];", "p[].a"),
    "compared": ("struct pair *p, int *y", "for (int *at = p->a; at != p->b; at++) *y++ = *at + p->b[-1];", "p->a"),
    "subtracted": ("struct pair *p", "EACH(p->b - p->a) p->a[i] += p->b[-1 - i];", "p->a"),
    "with_an_argument": ("struct pair *p, int *stop", "for (int *at = p->a; at < stop; at++) *at = p->n;", ""),
    "stored": ("struct pair *p", "EACH(p->n) *p->b++ = p->a[i];", "p->a"),
    "copied": ("struct pair *p, struct pair *q, int k", "p[k] = *q; EACH(q->n) p[k].b[i] = q->b[i + 1];", "q->b"),
    "backwards": ("struct pair *p", "EACH(p->n) p->a[i] += p->b[-1 - i];", "p->a"),
    "named_end": ("struct span *s", "EACH(s->n) s->data[i] = s->end[i - s->n];", "s->data"),
    "nodes": ("struct list *l", "l->last->value = 1; l->first->value += l->first->next->value;", ""),
    "one_kind": ("struct outer *o", "o->other->n = 1; o->in->n += 2;", "o->in"),
    "initialised": ("int n", "EACH(n) { into_own[i] = own[i]; unset[i] = i; }", "*unset own"),
    "member": ("struct table *t", "EACH(t->rows) t->data[i][i] = t->data[0][1];", "t->data"),
    "global_member": ("void", "EACH(whole.rows) whole.data[i][i] = whole.data[0][1];", "whole.data"),
    "cleared": ("struct table *t", "__builtin_memset(t, 0, sizeof *t); EACH(t->rows + 2) t->data[i][0] = 1;", ""),
}
# The same, with the arrays that `restrict` keeps apart.
PROMISED = {
    "parameter": ("const int *a, int *restrict b", "EACH(9) b[i] = a[i];", {"%arg1"}),
    "members": ("struct promised *p", "EACH(p->n) p->b[i] = p->a[i];", {"p->a", "p->b"}),
    "halves": (
        "int *a, int n",
        "int *restrict x = a, *restrict y = a + n; EACH(n) *y++ = x[i];",
        {"restrict x", "restrict y"},
    ),
    "one_struct_twice": ("struct promised *p, struct promised *q", "EACH(9) p->b[i] = q->b[i + 1];", set()),
    "sharing_words": ("char *restrict a, char *restrict b", "EACH(9) a[2 * i] = b[2 * i + 1] = i;", set()),
    "address_taken": ("int *a, int *b", "int *restrict x = a, *restrict *at = &x; *at = b; *x = *a;", set()),
}
IN_BLOCKS = {
    "inner_block": "int *restrict to = a + r * stride; const int *from = a; EACH(n) to[i] += from[i];",
    "helper": "add(n, a, a + r * stride);",
}
NOT_IN_BLOCKS = {
    "copied": "int *restrict to = a + r * stride; const int *from = to - stride; EACH(n) to[i] += from[i];",
    "overlapping_itself": "int *restrict to = a + r; EACH(n) to[i + stride] += to[i];",
    "block_in_the_loop": "EACH(n) { int *restrict to = a + r * stride; to[i] += a[i]; }",
}
ROWS = "void kernel(int *a, int n, int stride) {{ for (int r = 1; r < 3; r++) {{\n{} }} }}"


@cache
def module():
    """All the kernels as LLVM IR, since the compiler takes far longer than reading does."""
    kernels = [f"void {name}({head}) {{ {body} }}" for name, (head, body, _) in (LIKELY | PROMISED).items()]
    return Clang(TYPES + "\n".join(kernels), "kernels.c", None, "c", ()).compile()[0]


def required(name, kind):
    found = requirements_of(code_of(module(), "ll", name), TargetContext(TARGETS["neura"], built("4x4")))
    return next((each for each in found if each.kind == kind), Requirement(kind))


def waits_for_earlier_stores(graph):
    return any(order.distance for order in graph.orders if graph.by_id[order.after].opcode.startswith("load"))


@pytest.mark.parametrize("name", LIKELY)
def test_only_what_is_likely_to_be_apart_is_taken_to_be(name):
    assert required(name, "apart").arrays == tuple(LIKELY[name][2].split())


def test_of_two_pointers_into_one_array_of_bytes_neither_is_taken_to_begin_a_word():
    text = TYPES + "void kernel(struct bytes *p, char *y) { EACH(p->b - p->a) y[i] = p->a[i]; }"
    assert [op.align for op in code_of(text).ops if op.opcode == "in_array"] == [0, 0, 0]
    assert required("compared", "on_word").arrays == ("p->a",)


def test_loaded_sizes_leave_the_loops_so_that_those_can_be_jammed():
    text = """struct s { int n, m, k; const int *a; int *b; };
    void kernel(struct s *s) {
      for (int t = 0; t < s->n; t++) for (int h = 0; h < s->m; h++) for (int i = 0; i < s->k; i++)
        s->b[(t * s->m + h) * s->k + i] += s->a[i] * t; }"""
    (candidate,) = candidates(text, schedule="jam(L1, 2); jam(L2, 2); unroll(L3, 2)")
    words = [0, 3, 3, 3, 4 * 6, 4 * 9, *range(30)]
    assert interpret(candidate.graph, [1], words) == interpret(code_of(text), [1], words)
    assert not waits_for_earlier_stores(candidate.graph)


def test_a_pointer_that_is_loaded_under_a_guard_is_the_same_in_every_iteration():
    body = "if (p->a[i] > 0) p->b[i] += p->n;"
    (candidate,) = candidates(TYPES + f"void kernel(struct pair *p) {{ EACH(p->n) {body} }}", schedule="unroll(L1, 2)")
    assert not waits_for_earlier_stores(candidate.graph)
    (loop,) = loops_of(candidate.nest.body)
    assert sum(op.opcode == "load" for op in loop.defined.values()) == 6  # `a[i]`, `b` and `b[i]` twice, but not `n`


def test_fields_that_do_overlap_or_begin_inside_a_word_get_another_version(tmp_path):
    text = TYPES + "void kernel(struct bytes *p, char *y) { EACH(p->n) y[i] = p->a[i] + 1; }"
    mapped(text, unroll=1, time_limit=5).save(tmp_path / "out")
    result = mapper.load(tmp_path / "out")
    listed = yaml.safe_load((tmp_path / "out" / "instructions.yaml").read_text())["requirements"]
    assert [each.get("arrays") for each in listed[:2]] == [["p->a"], ["p->a"]]
    assert "arg0, arg1, p->a apart" in result.summary()
    run = checked_run(result, {"n": 3, "a": [4, 5, 6]}, [0] * 4)
    assert (run.arrays[1], run.failed_requirements) == ([5, 6, 7, 0], ())
    run = result.run({"n": 3, "a": "&y[1]"}, [1, 2, 3, 4])
    assert (run.arrays[1], run.matches) == ([3, 4, 5, 4], True)
    assert run.failed_requirements == tuple(map(str, result.requirements[:2]))


@pytest.mark.parametrize("name", PROMISED)
def test_restrict_is_believed_as_far_as_c_promises(name):
    assert code_of(module(), "ll", name).signature.restricted == PROMISED[name][2]


@pytest.mark.parametrize("name", ["parameter", "members", "halves"])
def test_restrict_needs_no_test_and_outlasts_may_alias(name):
    assert required(name, "apart").names == []
    (candidate,) = candidates(module(), "ll", function=name, schedule="unroll(L1, 2)", may_alias=True)
    assert not waits_for_earlier_stores(candidate.graph)


@pytest.mark.parametrize("body", IN_BLOCKS.values(), ids=IN_BLOCKS)
def test_restrict_in_a_block_frees_the_loops_within_it_and_no_other(body):
    text = TYPES + ROWS.format(body)
    (candidate,) = candidates(text, schedule="unroll(L2, 2)")
    assert {fact.loop for op in candidate.nest.by_id.values() for fact in op.independence} == {2}
    assert interpret(candidate.graph, [1, 3, 4], range(16)) == interpret(code_of(text), [1, 3, 4], range(16))
    with pytest.raises(InputError, match="may touch the same word"):
        candidates(text, schedule="jam(L1, 2)")


@pytest.mark.parametrize("body", NOT_IN_BLOCKS.values(), ids=NOT_IN_BLOCKS)
def test_restrict_in_a_block_says_nothing_of_what_is_based_on_it_or_of_its_other_runs(body):
    (candidate,) = candidates(TYPES + ROWS.format(body), schedule="none")
    assert not any(op.independence for op in candidate.nest.by_id.values())


@pytest.mark.parametrize(
    ("body", "options", "said"),
    [
        (
            "y[p[i]] *= 3;",
            {},
            "the store to y on line 2 before the load from y on line 2, since they may overlap. If no",
        ),
        ("y[i] = p[i] * 3;", {"may_alias": True}, "the load from p on line 2, since they may overlap. Declare the"),
        ("y[i + 2] = y[i] * y[i] * y[i] * y[i] * y[i] * y[i];", {}, None),
    ],
)
def test_the_summary_names_the_accesses_whose_possible_overlap_sets_the_ii(body, options, said):
    text = f"void kernel(int n, int *p, int *y) {{\n for (int i = 0; i < n; i++) {body} }}"
    summary = mapped(text, schedule="none", time_limit=5, **options).summary()
    assert said in summary if said else "may overlap" not in summary
