"""Every engine makes programs that run right, and the same ones for any number of workers."""

import os
import subprocess
import sys

import pytest

import mapper
from mapper.heuristic.attempt import Attempt
from mapper.heuristic.cache import HEURISTIC
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from mapper.support.clock import Clock
from mapper.support.deadline import OutOfTime
from tests.support import EXAMPLES, array, built, checked_run, code_of, dot, example, mapped

ENGINES = ["heuristic", "cpsat", "auto"]
SHIFT = "int shift(int n, int *a) { int s = 0; for (int i = 0; i < n; i++) { s += a[i]; a[i + 1] = s; } return s; }"
SWAP = "int swap(int i, int *a) { int old = a[0]; a[i] = 7; return old; }"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize(("side", "registers"), [(1, 64), (3, 2), (3, 32)])
def test_a_loop_with_orderings_runs_right(engine, level, side, registers):
    arch = array(side, side, registers=registers)
    result = mapped(SHIFT, arch, engine=engine, opt_level=level, unroll=1, ii=40 if side == 1 else 12)
    assert result.graph.orders
    assert result.explanation.engine in ({engine} if engine != "auto" else {*ENGINES, "heuristic+cpsat"})
    assert checked_run(result, 4, [1, 2, 3, 4, 5]).value == 8


@pytest.mark.parametrize("engine", ENGINES)
def test_orderings_need_no_registers(engine):
    result = mapped(SWAP, array(3, 3, registers=0), engine=engine, ii=4, opt_level=0)
    assert result.graph.orders
    assert checked_run(result, 0, [5, 6]).value == 5


@pytest.mark.parametrize("engine", ENGINES)
def test_a_plain_phi_needs_a_register(engine):
    text = "int sum(int n) { int s = 0; for (int i = 0; i < n; i++) for (int j = 0; j < i; j++) s += j; return s; }"
    result = mapped(text, array(registers=0), engine=engine, opt_level=0)
    assert result.status == "infeasible"
    assert "reads a back edge in its first iteration too" in result.summary()


@pytest.mark.parametrize("engine", ENGINES)
def test_pins_fix_tiles_and_times_by_name(engine):
    text = "digraph g { get [opcode=load]; sum [opcode=add]; put [opcode=store]; get -> sum; sum -> put; }"
    result = mapped(text, format="dot", engine=engine, pins={"sum": (3, 3)}, pin_times={"get": 2, "put": 11})
    get, total, put = (result.mapping.places[result.graph.names[name]] for name in ("get", "sum", "put"))
    assert (get.time, total.tile, put.time) == (2, (3, 3), 11)


def test_pinned_times_can_rule_out_an_ii():
    result = mapped(dot("add add", "0>1"), array(1, 1), "dot", pin_times={0: 0, 1: 2})
    assert (result.ii, result.status) == (3, "optimal")


@pytest.mark.parametrize("engine", ENGINES)
def test_the_number_of_workers_changes_no_file(engine):
    runs = (example("fir", array(3, 2, registers=2), engine=engine, unroll=1, workers=n) for n in (1, 3))
    assert next(runs).files == next(runs).files


def test_a_result_without_a_graph_saves_loads_and_reports(tmp_path, monkeypatch):
    def too_slow(*_):
        raise OutOfTime

    monkeypatch.setattr("mapper.pipeline.read", too_slow)
    example("fir").save(tmp_path)
    result = mapper.load(tmp_path)
    assert (result.status, result.graph.ops) == ("timed_out", ())
    assert all("the time ran out before the kernel was read" in text for text in (result.summary(), result.report()))


@pytest.mark.long
def test_processes_that_start_at_once_compile_once_and_outside_their_time_limits(tmp_path):
    (tmp_path / "pair.dot").write_text(dot("add add", "0>1"))
    command = [sys.executable, "-m", "mapper", "map", "pair.dot", "--engine", "heuristic", "--time-limit", "3"]
    where = {"cwd": tmp_path, "env": os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, "stderr": subprocess.PIPE}
    first = [subprocess.Popen([*command, "--out", name], text=True, **where) for name in "ab"]
    said = [process.communicate()[1] for process in first]
    assert [process.returncode for process in first] == [0, 0]
    assert any("compiling the heuristic" in text for text in said)
    assert "compiling" not in subprocess.run(command, text=True, check=True, **where).stderr
    assert len(list(tmp_path.glob("mapper/*/*.o"))) == 1


def test_auto_maps_a_small_graph_without_compiled_code(tmp_path):
    script = (
        "import sys, mapper;"
        f"result = mapper.map_kernel({str(EXAMPLES / 'squares.dot')!r}, '4x4');"
        "print(result.status, result.explanation.engine, result.explanation.method);"
        "print(*{'numba', 'mapper.heuristic.cache', 'ortools.sat.python.cp_model'} & set(sys.modules))"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    said = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)
    answer, loaded = said.stdout.splitlines()
    assert answer.startswith("optimal cpsat CP-SAT placed and routed it")
    assert not loaded


def test_auto_asks_the_heuristic_in_the_same_trial_if_cpsat_finds_nothing(monkeypatch):
    monkeypatch.setattr("mapper.cpsat.decomposition.NARROW_SCOPES", ())
    result = mapper.map_kernel(EXAMPLES / "squares.dot", "4x4", workers=1)
    assert (result.status, result.explanation.engine) == ("optimal", "heuristic")


def test_a_cancelled_routing_stops_inside_its_compiled_loop():
    HEURISTIC.load(print)
    graph = code_of(dot("add " * 8, " ".join(f"{n}>{n + 1}" for n in range(7))), "dot")
    problem = Problem(graph, ResourceGraph(built(array(2, 2))))
    left, cancelled = (Attempt(problem, 4, 1, 0, Clock()) for _ in range(2))
    assert left.place() and cancelled.place() and left.route()
    cancelled.clock.cancel()
    with pytest.raises(OutOfTime):
        cancelled.route()
    assert (len(left.solution().paths), len(cancelled.solution().paths)) == (7, 0)
