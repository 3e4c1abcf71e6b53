"""Each input is parsed once, and our parser of DOT reads what Graphviz reads."""

import random

import llvmlite.binding as llvm
import pygraphviz
import pytest

from mapper.frontend.graphs.dot_parser import DotParser
from mapper.frontend.kernel import Source
from mapper.frontend.read import read_kernel
from mapper.support import files
from mapper.support.errors import InputError

NAMES = ["a", "b", "1", '"a"', '"b" + "c"', "-2", "1.5", "<h<i>x</i>>", "é", r'"x\"y"', '"l\\\nm"', "a:p:n", '"node"']
KEYS = "pqr"


def random_attributes(rng):
    settings = [f"{rng.choice(KEYS)}={rng.choice(['1', 'u', '<z>', chr(34) * 2])}" for _ in range(rng.randrange(3))]
    return f"[{rng.choice(', ;').join(settings)}]"


def random_end(rng, depth):
    if depth < 3 and rng.random() < 0.3:
        return rng.choice(["", "subgraph ", "subgraph s ", "Subgraph t "]) + random_body(rng, depth + 1)
    return ", ".join(rng.choices(NAMES, k=rng.choice([1, 1, 2])))


def random_body(rng, depth):
    text = ""
    for _ in range(rng.randrange(1, 5)):
        if rng.random() < 0.25:
            text += rng.choice(["node", "EDGE", "edge", "graph"])
        else:
            text += " -> ".join(random_end(rng, depth) for _ in range(rng.randrange(1, 4)))
        text += random_attributes(rng) + rng.choice([";", " ", "\n", "/* } */", "// }\n", " # }\n"])
    return f"{{{text}}}"


def settings_in(given, declared=KEYS):
    return [(key, given.get(key)) for key in KEYS if key in declared and given.get(key)]


def test_dot_has_the_nodes_edges_and_attributes_that_graphviz_finds():
    rng = random.Random(0)
    for _ in range(300):
        text = f"digraph G {{ first {random_body(rng, 0)} }}"
        ours, theirs = DotParser(text).drawing(), pygraphviz.AGraph().from_string(text)
        nodes = [((str(node),), settings_in(node.attr, list(theirs.node_attr))) for node in theirs]
        edges = [(tuple(map(str, edge)), settings_in(edge.attr, list(theirs.edge_attr))) for edge in theirs.edges()]
        assert [(node.ends, settings_in(node.settings)) for node in ours.nodes] == nodes, text
        assert sorted((edge.ends, settings_in(edge.settings)) for edge in ours.edges) == sorted(edges), text


def test_each_edge_of_dot_has_the_line_of_its_own_statement():
    drawing = DotParser('digraph {\na -> b [label="x\ny"]\na -> b\n/*\n*/ a -> {c}\nb [shape=box]\n}').drawing()
    assert [edge.line for edge in drawing.edges] == [2, 4, 6]
    assert [node.line for node in drawing.nodes] == [2, 7, 6]


@pytest.mark.parametrize("statement", ["a -- b", "a [x]", "a -> ;", "node", "subgraph s", '"a', "a [x=<y]", "a:"])
def test_dot_that_graphviz_refuses_is_refused_with_its_line(statement):
    text = f"digraph {{\n{statement} }}"
    with pytest.raises(pygraphviz.DotError):
        pygraphviz.AGraph().from_string(text)
    with pytest.raises(InputError, match="not valid DOT: syntax error") as caught:
        DotParser(text).drawing()
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("ll", "define i32 @kernel(i32 %a) {\n  ret i32 %a\n}\ndefine void @other() {\n  ret void\n}"),
        ("cpp", "static int twice(int a) { return 2 * a; } int kernel(int a) { return twice(a); }"),
    ],
)
def test_llvm_ir_is_parsed_once(monkeypatch, format, text):
    texts, parse = [], llvm.parse_assembly
    monkeypatch.setattr(llvm, "parse_assembly", lambda ir, context: texts.append(ir) or parse(ir, context))
    assert read_kernel(Source(text, format, "source"), None, 8192, (), ()).code.signature.name == "kernel"
    assert len(texts) == 1


SCALARS = ["1", "-3", "0x1f", "010", "1:30", "1.5", ".inf", "yes", "~", "", "a", "'1'", '"<<"', "<<", "=", "2001-01-01"]


def random_yaml(rng, depth):
    mark = rng.choice(["&x ", "!!str ", *[""] * 30])
    if depth == 0 or rng.random() < 0.3:
        return mark + rng.choice([*SCALARS, "*x"])
    items = [random_yaml(rng, depth - 1) for _ in range(rng.randrange(4))]
    if rng.random() < 0.5:
        return f"{mark}[{', '.join(items)}]"
    keys = [rng.choice(SCALARS if rng.random() < 0.2 else "abcdefg") for _ in items]
    return mark + "{" + ", ".join(f"{key}: {item}" for key, item in zip(keys, items, strict=True)) + "}"


def test_plain_yaml_is_read_as_the_full_loader_reads_it(monkeypatch):
    def outcome(text, limit):
        try:
            return repr(files.parse_yaml(text, limit))
        except InputError as error:
            return str(error)

    def never_plain(*_):
        raise files._NotPlain

    rng = random.Random(0)
    texts = [*(random_yaml(rng, 3) for _ in range(1000)), "", "a\n---\nb", *("[" * n + "]" * n for n in (64, 65))]
    cases = [(text, limit) for text in texts for limit in (12, 1000)]
    quick = [outcome(*case) for case in cases]
    monkeypatch.setattr(files, "_plain_yaml", never_plain)
    assert quick == [outcome(*case) for case in cases]
