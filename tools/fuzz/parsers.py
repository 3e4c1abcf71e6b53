"""Damaged input must be read or refused, and never crash. Run `python -m tools.fuzz.parsers [COUNT [FIRST]]`."""

import random
import re
import sys
import traceback
from functools import cache
from pathlib import Path

import mapper
from mapper.frontend.read import read_kernel
from mapper.machine.build import build_array, remarks
from mapper.machine.load import load_architecture
from mapper.result.storage.document import from_json
from mapper.sim.inputs import parse_values
from mapper.stages.lowering import lower
from mapper.stages.reading import open_source
from mapper.support.clock import Clock
from tools.fuzz.native import optimised_ir

_ROOT = Path(__file__).parents[2]
_SAVED = _ROOT / "tests" / "data" / "format-1"
_ODD = ["0", "-1", "1", "2", "99999999999", "1.5", "i1", "i64", "f32", "null", "true", '""', "[]", "{}", "é", "%arg9"]


def _lowered(format):
    def read(text, generator):
        code = read_kernel(open_source(text, format), None, 512, (), ()).code
        target, keep = generator.choice(["neura", "zeonica"]), generator.random() < 0.3
        lower(code, _stock(), mapper.Options(target=target, unroll=1, keep_graph=keep), Clock())

    return read


def _parts(*names):
    """MLIR of which a function or a task may be chosen. It is too large to optimise each time."""

    def read(text, generator):
        name, target, keep = generator.choice(names), generator.choice(["neura", "zeonica"]), generator.random() < 0.3
        code = read_kernel(open_source(text, "mlir"), name, 512, (), (), keep_graph=keep).code
        lower(code, _stock(), mapper.Options(target=target, opt_level=0, keep_graph=keep), Clock())

    return read


def _architecture(text, _):
    name, spec = load_architecture(text)
    build_array(name, spec)
    list(remarks(spec))


def _program(text, _):
    from mapper.run.running import run_result
    from mapper.verify.reader import read_program

    result = mapper.load(_SAVED)
    result.check(text)
    run_result(result, read_program(text), (2, [1, 2]), None, None, 300)


def _result(text, _):
    result = mapper.Result._of(from_json(text))
    result.summary()
    if len(result.files) > 1:
        result.run(2, [1, 2], max_cycles=300)


def _file(path):
    return lambda: (_ROOT / path).read_text()


def _llvm():
    kernels = (mapper.examples()[name].read_text() for name in ("weigh_records", "table_lookup"))
    return optimised_ir(next(kernels) + next(kernels).replace("kernel", "other"))


SAMPLES = {
    "branches": (_file("examples/scale.mlir"), _lowered("mlir")),
    "dataflow": (_file("tests/data/dataflow.mlir"), _lowered("mlir")),
    "standard": (_file("tests/data/mlir/standard.mlir"), _parts(None)),
    "tasks": (_file("tests/data/mlir/tasks.mlir"), _parts(None, None, "Sum", "Spread")),
    "loop_control": (_file("tests/data/mlir/loop_control.mlir"), _parts("nested", "predicated")),
    "dot": (_file("examples/squares.dot"), _lowered("dot")),
    "cgra-me": (_file("tests/data/graphs/cgra_me.dot"), _lowered("dot")),
    "cgra-mapper": (_file("tests/data/graphs/cgra_mapper.dot"), _lowered("dot")),
    "dfg.json": (_file("tests/data/graphs/dfg.json"), _lowered("json")),
    "morpher": (_file("tests/data/graphs/morpher.xml"), _lowered("xml")),
    "ll": (_llvm, _lowered("ll")),
    "architecture": (_file("arch/2x2.yaml"), _architecture),
    "program": (_file(_SAVED / "instructions.yaml"), _program),
    "result": (_file(_SAVED / "mapping.json"), _result),
    "arguments": (lambda: "4 -1.5 0x10 [1,2] u8,i16[3]:0..5 int[2]+[7]", lambda text, _: parse_values(text)),
}


@cache
def _stock():
    return build_array(*load_architecture("4x4"))


@cache
def _tokens(kind):
    return re.findall(r"[%@^!$#]?[\w.]+|\s+|.", SAMPLES[kind][0]())


def mutant(kind, generator):
    tokens = list(_tokens(kind))
    words = [n for n, token in enumerate(tokens) if token[-1].isalnum()]
    for _ in range(generator.choice([1, 1, 2, 3])):
        at = generator.choice(words) if generator.random() < 0.8 else generator.randrange(len(tokens))
        alike = [tokens[n] for n in words if tokens[n][:1] == tokens[at][:1] or (tokens[n] + tokens[at]).isdigit()]
        tokens[at] = generator.choice(generator.choice([alike or [""], alike or [""], _ODD, tokens, [""]]))
    lines = "".join(tokens).split("\n")
    if generator.random() < 0.2:
        lines.insert(
            generator.randrange(len(lines)),
            generator.choice([lines.pop, lines.__getitem__])(-generator.randrange(len(lines))),
        )
    text = "\n".join(lines)
    return text[: generator.randrange(len(text) + 1)] if generator.random() < 0.05 else text


def try_mutant(kind, seed):
    generator = random.Random(seed)
    try:
        SAMPLES[kind][1](mutant(kind, generator), generator)
    except mapper.MapperError:
        return "refused"
    return "read"


def main(count=1000, first=0):
    crashes = set()
    for kind in SAMPLES:
        for seed in range(first, first + count):
            try:
                try_mutant(kind, seed)
            except Exception as error:
                place = [frame for frame in traceback.extract_tb(error.__traceback__) if "mapper" in frame.filename][-1]
                if (place.filename, place.lineno) not in crashes:
                    print(
                        f"{kind}, seed {seed}: {error!r:.150} at {Path(place.filename).name}:{place.lineno}", flush=True
                    )
                crashes.add((place.filename, place.lineno))
    print(f"{count * len(SAMPLES)} inputs, {len(crashes)} places that crash")
    return bool(crashes)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
