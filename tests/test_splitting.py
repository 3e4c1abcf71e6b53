"""Bodies that are divided into several loops, and what happens when a cut does not map."""

from collections import Counter
from dataclasses import replace

import pytest

import mapper
from mapper.analysis.trips import count_iterations
from mapper.dfg.graph.finish import TargetContext
from mapper.dfg.prepare import prepared_function
from mapper.ir.answer import Unknown
from mapper.ir.nest import loops_of
from mapper.ir.types import I32, signed
from mapper.loops.cut import Around, cut
from mapper.loops.notation import parsed
from mapper.optimiser import splitting
from mapper.optimiser.dividing import with_rare_work_apart
from mapper.optimiser.first_variant import first_variant
from mapper.optimiser.graphs import made_from
from mapper.optimiser.request import Request
from mapper.search import search
from mapper.sim.interpret import run_graph
from mapper.stages.lowering import lower
from mapper.support.clock import Clock
from mapper.targets import TARGETS
from tests.support import array, built, checked_run, code_of, interpret, long, mapped
from tools.fuzz.bodies import check_body

SMALL = array(columns=3, rows=3, depth=10)
WORDS = [n * n % 101 for n in range(100)]
MIX = "".join(f"x = (x ^ (x >> {3 + k % 5})) * {2 * k + 3} + y; y ^= x;" for k in range(16))
MIXER = f"""void kernel(int n, unsigned *a) {{
  for (int i = 0; i < n; i++) {{ unsigned x = a[i], y = i; {MIX} a[i] = x + y; }}
}}"""
ROWS = f"""void kernel(int n, unsigned *a) {{
  for (int r = 0; r < n; r++)
    for (int i = 0; i < 3; i++) {{ unsigned x = a[3 * r + i], y = r; {MIX} a[3 * r + i] = x; }}
}}"""
STEPS_OF_TWO = f"""unsigned kernel(int n, unsigned *a) {{ unsigned s = 0;
  for (int i = 0; i < n; i += 2) {{ unsigned x = a[i], y = a[i + 1]; {MIX} a[i] = x; s = s * 3 + y; }}
  return s;
}}"""
DIVISIONS = """void kernel(int n, float *a, float *b) {
  for (int r = 0; r < 8; r++) {
    float rest = b[r];
    for (int k = 0; k < 8; k++) rest -= a[8 * r + k] * a[k];
    b[r + STEP] = rest / a[1];
  }
}"""
TWO_LOOPS = """void kernel(int *a, int *b) {
  for (int i = 0; i < 3; i++) a[i] = a[i] * 3 + 1;
  for (int i = 0; i < 4; i++) b[i] = b[i] * 5 ^ i;
}"""


def lowered(text):
    return lower(code_of(text), built(SMALL), mapper.Options(split=True, time_limit=600), Clock())


def first_of(text, target="neura", split=True):
    context, request = TargetContext(TARGETS[target], built("4x4")), Request(split=split)
    return first_variant(prepared_function(code_of(text), context.target), request), context, request


def launched(found, args):
    """Interpret the last graph of each configuration. Give the value and the words, and the number of launches."""
    graphs = [candidates[-1].graph for candidates in found.configurations]
    image, at, launches = graphs[0].signature.image, 0, 0
    memory = dict(enumerate(WORDS)) | dict(enumerate(image.words, image.base))
    while at >= 0:
        at, launches = signed(run_graph(graphs[at], args, memory, 5000), I32), launches + 1
    value = None if found.result_word is None else signed(memory[found.result_word], I32)
    return (value, [signed(memory[place], I32) for place in range(len(WORDS))]), launches


@pytest.mark.parametrize("first", [0, *long(*range(4, 100, 4))])
def test_random_bodies_that_are_cut_at_random_keep_their_meaning(first):
    """One body may allow none of the cuts that are drawn for it, so they are counted over four."""
    done = sum(map(check_body, range(first, first + 4)), Counter())
    assert done["fission"] and done["strip"] and done["refused"]


@pytest.mark.parametrize("text", [MIXER, STEPS_OF_TWO, ROWS], ids=["in place", "steps of two", "rows"])
def test_a_body_that_is_too_large_is_not_loaded_for_each_element(text, monkeypatch):
    monkeypatch.setattr(splitting, "most_promoted", lambda variants: variants[:1])  # the loops keep their order
    found = lowered(text)
    for n in (0, 1, 30):
        outcome, launches = launched(found, [n, 0])
        assert outcome == interpret(code_of(text), [n, 0], WORDS)
        assert launches <= len(found.configurations)


def test_a_body_is_divided_when_only_its_graph_shows_that_it_is_too_large(monkeypatch):
    monkeypatch.setattr(splitting, "with_bodies_that_fit", lambda *_: ())
    monkeypatch.setattr(splitting.Planner, "_excess", lambda *_: 0)
    found = lowered(MIXER)
    outcome, launches = launched(found, [30, 0])
    assert outcome == interpret(code_of(MIXER), [30, 0], WORDS)
    assert 2 < launches <= len(found.configurations)


def test_a_result_without_launches_has_its_buffers_among_its_own_words(tmp_path):
    text = "void kernel(int n, int *a) { for (int i = 0; i < n; i++) a[i] = (a[i] * a[i] ^ 5) * 3; }"
    mapped(text, schedule="strip(L1, 4); fission(L1, 5)").save(tmp_path)
    result = mapper.load(tmp_path)
    assert result.plan is None and "memory.json" in result.files
    assert "own words: 512 to 515" in result.summary()
    assert checked_run(result, 9, list(range(9))).arrays[1] == [(n * n ^ 5) * 3 for n in range(9)]


@pytest.mark.parametrize(
    ("body", "schedule", "cause"),
    [
        ("a[i] = a[i] * a[i] + 1;", "fission(L1, 3)", r"try strip\(L1, 256\) first"),
        ("a[i] = a[i] * a[i] + 1;", "fission(L1, 99)", "each part needs one"),
        ("a[i] = a[i] * a[i] + 1;", "fission(L1, 3, outer=1)", "loops around it is 0"),
        ("a[i] = a[i] * a[i] + 1;", "strip(L1, 1)", "from 2 to"),
        ("a[i] = s; s = s * s + 1;", "fission(L1, 2)", "computes in the iteration before"),
        ("if (!a[i]) break; a[i] = 1;", "strip(L1, 4)", "not known when it begins"),
    ],
)
def test_a_cut_is_refused_with_its_cause(body, schedule, cause):
    first, _, _ = first_of(f"void kernel(int n, int s, int *a) {{ for (int i = 0; i < n; i++) {{ {body} }} }}")
    with pytest.raises(mapper.InputError, match=cause):
        first.following(parsed(schedule))


def test_a_buffer_keeps_clear_of_an_array_that_is_bound():
    text = "void kernel(int *a) { for (int i = 0; i < 8; i++) a[i] = (a[i] * a[i] ^ 5) * 3; }"
    with pytest.raises(mapper.InputError, match="would cover word 514"):
        mapped(text, schedule="fission(L1, 3)", args={0: 514})


def test_a_division_for_each_row_gets_a_loop_of_its_own_where_it_is_dear():
    text = DIVISIONS.replace("STEP", "0")
    first, context, request = first_of(text, "zeonica")
    (apart,) = with_rare_work_apart(first, context, request)
    *_, last = loops_of(apart.nest.body)
    assert "fdiv" in {op.opcode for op in last.defined.values()} and apart.nest.depth_of(last) == 0
    words = [0x3F800000 + 0x10000 * word for word in WORDS]
    graph = made_from(apart, context).candidate.graph
    assert interpret(graph, [0, 0, 80], words, "zeonica")[1] == interpret(code_of(text), [0, 0, 80], words)[1]
    assert not list(with_rare_work_apart(*first_of(text, "neura")))
    assert not list(with_rare_work_apart(*first_of(text, "zeonica", split=False)))
    assert not list(with_rare_work_apart(*first_of(DIVISIONS.replace("STEP", "1"), "zeonica")))


def test_triangular_loops_keep_their_mean_lengths_when_they_are_cut_out():
    first, _, _ = first_of("""void kernel(int *a) { for (int k = 0; k < 15; k++)
      for (int i = k + 1; i < 16; i++) for (int j = k + 1; j < 16; j++) a[16 * i + j] -= a[16 * k + j]; }""")
    loop, _ = first.nest.body
    launches = cut(first.nest, [Around(loop, (loop.body,))])
    assert launches.counts == (1, 15)
    assert 15 * count_iterations(launches.nests[1], {}).iterations == pytest.approx(sum(n * n for n in range(16)))
    assert [values for _, values in launches.nests[1].ranges] == [range(15)]


def failing(monkeypatch, is_hopeless):
    """Make every trial of some graphs fail without a proof. Give the list of the graphs that were mapped."""
    answer, mapped_graphs = search._Search._answer, []

    def sabotaged(self, question, clock):
        graph = question.problem.graph
        if is_hopeless(graph):
            clock.spend(1)
            return Unknown()
        found = answer(self, question, clock)
        if not isinstance(found, Unknown) and not question.known:
            mapped_graphs.append(graph)
        return found

    monkeypatch.setattr("mapper.search.by_cpsat.is_quick", lambda _: False)  # so that every trial comes to `_answer`
    monkeypatch.setattr(search._Search, "_answer", sabotaged)
    return mapped_graphs


def lines_of_stores(graph):
    return {op.line for op in graph.ops if op.opcode.startswith("store")}


def test_a_kernel_that_finds_no_mapping_is_cut(monkeypatch):
    assert mapped(TWO_LOOPS, split=True).plan is None
    failing(monkeypatch, lambda graph: lines_of_stores(graph) >= {2, 3})
    result = mapped(TWO_LOOPS, split=True)
    assert len(result.configurations) == 2
    assert checked_run(result, [1, 2, 3], [4, 5, 6, 7]).arrays[0] == [4, 7, 10]


def test_the_ops_beyond_neura_are_listed_once_for_all_configurations(monkeypatch):
    text = """void kernel(int *a, int *b) {
      for (int i = 0; i < 3; i++) a[i] >>= 1;
      for (int i = 0; i < 4; i++) b[i] ^= 5;
    }"""
    failing(monkeypatch, lambda graph: lines_of_stores(graph) >= {2, 3})
    result = mapped(text, split=True, unroll=1)
    assert len(result.configurations) == 2
    assert [note for note in result.notes if "Neura's" in note] == [
        "Neura's own tools do not read these ops: ashr, xor."
    ]


def test_what_has_mapped_is_kept_when_another_configuration_is_cut_further(monkeypatch):
    text = TWO_LOOPS.replace("{\n", "{\n  for (int i = 0; i < 2; i++) b[i + 4] = 1;\n", 1)
    text = text.replace("i < 3", "i < 30").replace("i < 4", "i < 40")

    def first_loop_apart(planner):
        whole = planner._together(planner.items, is_loaded=False)
        return replace(whole, cycles=1, pieces=(planner.items[:1], planner.items[1:]))

    monkeypatch.setattr(splitting.Planner, "in_pieces", first_loop_apart)
    graphs = failing(monkeypatch, lambda graph: lines_of_stores(graph) >= {3, 4})
    result = mapped(text, split=True, unroll=1)
    assert [lines_of_stores(part.graph) for part in result.configurations] == [{2}, {3}, {4}]
    assert [lines_of_stores(graph) for graph in graphs].count({2}) == 1
    checked_run(result, list(range(30)), list(range(40)))


def test_a_kernel_that_no_cut_makes_fit_is_not_said_to_have_timed_out():
    result = mapped("void kernel(int *a, int *b) { *a = *b * 3; }", array(columns=1, rows=1, depth=2), split=True)
    assert result.status == "infeasible"
    assert any("the cuts into configurations that mapper can make" in note for note in result.notes)
