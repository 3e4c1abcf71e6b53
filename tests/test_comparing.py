"""What a run is compared with, and that it says so."""

import json
from dataclasses import replace
from functools import cache

import pytest

from mapper.api import tasks
from mapper.api.models import SimulateRequest
from mapper.driver import comparing
from mapper.driver.running import run_result
from tests.support import DATA, array, mapped
from tests.test_native import kernel_of


@cache
def result_of(text, **options):
    return mapped(text, **options)


def adding(n):
    return result_of(f"int kernel(int *a) {{ *a += {n}; return {n}; }}")


def test_c_is_compared_with_a_native_run():
    run = adding(1).run([5])
    assert (run.matches, run.compared_with, run.notes) == (True, "native", ())


def test_a_misread_source_does_not_match():
    run = replace(adding(1), original=adding(2).original).run([5])
    assert (run.matches, run.compared_with) == (False, "native")
    assert run.differences == ("it returns 1, not 2", "word 1 is 6, not 7")
    assert "mapper has misread it" in run.notes[0]


def test_a_source_that_crashes_natively_does_not_match():
    crashing = kernel_of("int kernel(int *a) { return a[1 << 28]; }")
    run = replace(adding(1), original=crashing.original).run([5])
    assert not run.matches and "crashes" in run.differences[0]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: replace(adding(1), original=None).run([5]), "holds no C or LLVM IR"),
        (lambda: mapped((DATA / "dataflow.mlir").read_text(), format="mlir").run(3, [0] * 6), "holds no C or LLVM IR"),
        (lambda: result_of("int kernel(int *a) { return a ? *a : 1; }").run(0, memory=[4]), "null pointer"),
    ],
)
def test_without_a_native_run_it_says_why(make, cause):
    run = make()
    assert (run.matches, run.compared_with) == (True, "reference")
    assert cause in run.notes[0]


def test_the_service_runs_no_native_code(monkeypatch):
    monkeypatch.setattr(comparing, "run_native", lambda *_: pytest.fail("it ran native code"))
    monkeypatch.setattr(tasks, "_result", lambda _: adding(1))
    answer = json.loads(tasks.simulate(SimulateRequest(files=adding(1).files, args=[[5]]), print))
    assert (answer["matches"], answer["compared_with"]) == (True, "reference")
    assert answer["notes"] == ["there was no native run: the service never runs native code"]


@pytest.mark.parametrize("type", ["float", "double"])
def test_floats_have_a_tolerance_only_with_fast_math(type):
    text = f"{type} kernel({type} *a) {{ a[3] = %s; return a[3]; }}"
    ours, regrouped, wrong = (text % sum for sum in ("a[0] + a[1] + a[2]", "a[0] + (a[1] + a[2])", "a[0] + a[1]"))
    numbers = [0.3, 0.7, 0.6, 0.0]

    def against(other, fast_math):
        result, kernel = result_of(ours), kernel_of(other)
        options = result.options.model_copy(update={"fast_math": fast_math})
        changed = replace(result, source=kernel.code, original=kernel.original, options=options)
        return run_result(changed, result.program, [numbers], None, None, None)

    assert not against(regrouped, False).matches
    assert not against(wrong, True).matches
    close = against(regrouped, True)
    assert close.matches and "a tolerance was used" in close.notes[0] and "2 of the floats differ" in close.notes[0]
    assert against(ours, True).notes == ()


def test_nans_of_either_width_are_alike():
    result = result_of("void kernel(double *a, float *b) { a[0] = -(a[1] / a[1]); b[0] = b[1] / b[1]; }")
    run = result.run([0, 0], [0, 0])
    assert (run.matches, run.compared_with) == (True, "native")


@pytest.mark.parametrize("type", ["float", "double"])
def test_library_functions_agree_with_a_native_run(type):
    f = "f" * (type == "float")
    calls = f"sqrt{f}(x) + exp{f}(x) * log{f}(x) + pow{f}(x, 1.7f) + sin{f}(x) - cos{f}(x) + tanh{f}(x)"
    loop = f"for (int i = 0; i < 500; i++) {{ {type} x = a[i]; a[i] = {calls}; }}"
    text = f"#include <math.h>\nvoid kernel({type} *a) {{ {loop} }}"
    run = mapped(text, array(), unroll=1).run([n / 100 - 0.02 for n in range(500)])
    assert (run.matches, run.compared_with, run.fired["tanh"]) == (True, "native", 500)
    assert all("a tolerance was used" in note for note in run.notes) and not (run.notes and type == "double")
