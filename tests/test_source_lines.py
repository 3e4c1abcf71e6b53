"""Where an op comes from, and what a result keeps of its source."""

import pytest

import mapper
from mapper.frontend.read import read_kernel
from mapper.ir.quotes import Spot
from mapper.result.quoting import quoted
from mapper.stages.reading import open_source

HEADER = "static inline int clip(int x) {\n  return x > 255 ? 255 : x;\n}\n"
KERNEL = """#include "inc/clip.h"
int total(int *a, int *b) {
  int s = 0;
  for (int i = 0; i < 64; i++) {
    int p = a[i] * b[i];
    s += p;
    b[i] = clip(a[i]);
  }
  return s;
}
"""


def written(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def quotes_of(path):
    source = open_source(path, None)
    return {quote.file: quote.lines for quote in quoted(source, read_kernel(source, None, 512, (), ()))}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    mapper.map_kernel(written(folder, {"sums.c": KERNEL, "inc/clip.h": HEADER}), unroll=1, workers=1).save(folder)
    return mapper.load(folder)


def spots(result, opcode):
    return next(op.spots for op in result.graph.ops if op.opcode == opcode)


def test_an_inlined_op_has_its_call_and_its_line_in_the_header(result):
    assert spots(result, "sel") == [Spot("", 7), Spot("clip.h", 2)]
    assert result.quotes[1].lines[2] == HEADER.splitlines()[1]
    assert "from line 7, line 2 of clip.h" in result.report()


def test_a_fused_op_has_both_lines(result):
    assert spots(result, "mul_add") == [Spot("", 6), Spot("", 5)]


def test_the_summary_names_the_file_and_leads_with_the_cycles(result):
    assert result.summary().startswith(f"total in sums.c on 4x4: {result.cycles.value} cycles, ")


def test_a_kernel_that_a_header_defines_says_so(tmp_path):
    path = written(tmp_path, {"gemm/kernel.c": '#include "k.h"\n', "gemm/k.h": "\nint kernel(int x) { return x * x; }"})
    result = mapper.map_kernel(path, workers=1)
    assert result.summary().startswith("gemm/kernel.c on 4x4")
    assert result.quotes[0].lines[2].startswith("int kernel") and "from line 2 of k.h" in result.report()


def test_headers_of_one_name_are_told_apart(tmp_path):
    text = '#include "a/x.h"\n#include "b/x.h"\nint kernel(int x) { return clip(x) + crop(x + 1); }'
    path = written(tmp_path, {"k.c": text, "a/x.h": HEADER, "b/x.h": HEADER.replace("clip", "crop")})
    assert set(quotes_of(path)) == {"k.c", "a/x.h", "b/x.h"}


def test_of_a_long_file_the_kernels_lines_are_kept_under_the_numbers_that_ops_have(tmp_path):
    text = "// a remark\n" * 200 + "#line 900\nint kernel(int x) { return x * x; }\n"
    assert quotes_of(written(tmp_path, {"k.c": text})) == {"k.c": {900: "int kernel(int x) { return x * x; }"}}
