import os
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from mapper import InputError, Options
from mapper.batch.arrays import load_arrays
from mapper.batch.cflags import split_includes
from mapper.batch.job import BatchJob
from mapper.batch.kernels import find_kernels
from mapper.batch.local import share_cores
from mapper.batch.sources import copy_sources
from tests.batch.suite import write


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(files, *paths, out="out"):
    write(Path(), dict.fromkeys(files, "text"))
    return list(find_kernels([Path(path) for path in paths], Path(out), print))


@pytest.mark.parametrize(
    ("files", "paths", "wanted"),
    [
        (["s/fir.c", "s/gemm.dot", "s/base.csv", "s/.old/x.c"], ["s", "s/fir.c", "s/base.csv"], ["fir", "gemm"]),
        (["s/a/kernel.c", "s/a/kernel.ll", "s/a/cfg.mlir"], ["s"], ["a/cfg", "a/kernel.c", "a/kernel.ll"]),
        (["s/a/kernel.c", "s/b/kernel.c"], ["s/a/kernel.c", "s/b"], ["a/kernel", "b/kernel"]),
        (["c/fir.c", "d/fir.dot"], ["c", "d"], ["fir.c", "fir.dot"]),
        (["results.csv.c", "...c"], ["results.csv.c", "...c"], ["results.csv.c", "...c"]),
        ([os.fsdecode(b"a\xff\n.c")], ["."], ["a??"]),
    ],
)
def test_names_are_short_and_distinct(files, paths, wanted):
    assert names(files, *paths) == wanted


def test_names_differ_by_more_than_case():
    assert len({name.lower() for name in names(["a.c", "A.c"], ".")}) == 2


def test_output_is_not_taken_for_input():
    files = ["a.c", "mapping.json", "mapped.mlir", "out/x.mlir", "old/a/batch_record.json", "old/a/mapped.mlir"]
    assert names(files, ".") == ["a"]


def test_only_json_and_xml_that_hold_graphs_are_taken_from_a_folder():
    graph = '[{"id": 0, "opt": "add", "org_opt": "add", "in_const": [], "in": [], "out": [], "in_predicate": []}]'
    write(Path("s"), {"a/dfg.json": graph, "b/dfg.json": graph, "a/param.json": '{"row": 4}', "arch.xml": "<cgra/>"})
    assert names([], "s") == ["a/dfg", "b/dfg"]


def test_a_loop_of_links_is_walked_once():
    Path("again").symlink_to(".")
    assert names(["a.c"], ".") == ["a"]


@pytest.mark.parametrize(
    ("text", "define", "wanted"),
    [
        ('#include "near.h"\n#include <stdint.h>', [], {"k/near.h"}),
        ("# include /* far */ \\\n <lib/far.h>", [], {"inc/lib/far.h", "inc/lib/deep.h"}),
        ('// #include "near.h"\n#include "../up.h"', [], {"up.h"}),
        ('#if __has_include("near.h")\n#endif', [], {"k/near.h"}),
        ("#include TABLE", ['TABLE="table.inc"'], {"k/table.inc", "k/near.h"}),
    ],
)
def test_headers_are_found(text, define, wanted):
    write(Path(), {"k/k.c": text, "k/near.h": "", "k/table.inc": "", "up.h": "", "inc/unused.txt": ""})
    write(Path(), {"inc/lib/far.h": '#include "deep.h"', "inc/lib/deep.h": '#include "../lib/far.h"'})
    found = copy_sources(Path("k/k.c"), [Path("inc")], define).files
    assert {os.path.relpath(path) for path in found} == {"k/k.c", *wanted}


def test_the_fingerprint_covers_what_matters_and_no_more():
    def job(home="here", define=()):
        sources = copy_sources(Path(home, "k.c"), [], define)
        return BatchJob(sources, load_arrays([f"{home}/a.yaml"], [])[0], Options(), "1")

    write(Path("here"), {"k.c": '#include "k.h"', "k.h": "", "a.yaml": "per_cgra_defaults: {rows: 2, columns: 3}"})
    shutil.copytree("here", "there")
    write(Path("there"), {"a.yaml": "# the same\nper_cgra_defaults: {columns: 3, rows: 2}", "other.h": ""})
    first = job()
    assert first.fingerprint == job("there").fingerprint == replace(first, options=Options(workers=3)).fingerprint

    jobs = [first, job(define=["N=1"]), replace(first, options=Options(seed=1)), replace(first, cflags="-O1")]
    for change in ({"k.h": "int x;"}, {"k.c": '#include "k.h" '}, {"a.yaml": "per_cgra_defaults: {rows: 3}"}):
        write(Path("here"), change)
        jobs.append(job())
    assert len({each.fingerprint for each in jobs}) == len(jobs)


def test_jobs_times_threads_stays_within_the_cores():
    for cores, jobs, at_once, threads in product((1, 2, 7, 64), (1, 3, 100), (None, 1, 5, 99), (None, 1, 3, 99)):
        running, each = share_cores(cores, jobs, at_once, threads)
        assert 1 <= running * each <= cores
    assert share_cores(8, 100, None, None) == (8, 1)
    assert share_cores(8, 2, None, None) == (2, 4)
    assert share_cores(8, 100, None, 2) == (4, 2)


def test_folders_in_the_compilers_flags_are_searched_for_headers():
    flags, folders = split_includes("-I a '-Ib c' -DN='1 + 2' -include stdint.h", [Path("first")])
    assert (flags, folders) == ("'-DN=1 + 2' -includestdint.h", [Path("first"), Path("a"), Path("b c")])


@pytest.mark.parametrize("flags", ["-isystem inc", "@flags", "-include own.h -Iinc", "-imacrosinc/own.h", "-D'N"])
def test_flags_that_read_files_behind_the_batchs_back_are_refused(flags):
    write(Path(), {"inc/own.h": ""})
    with pytest.raises(InputError, match="cflags"):
        split_includes(flags, [])
