"""The complete model in users' hands: exported, or added to."""

import pytest
from google.protobuf import text_format
from ortools.sat import cp_model_pb2
from ortools.sat.python import cp_model

import mapper
from mapper.cpsat.complete.solving import complete_model
from mapper.ir.mapping import Hop
from mapper.machine.problem import Problem
from mapper.machine.resources import ResourceGraph
from tests.engines.test_proofs import memory_in_a_corner
from tests.support import array, checked_run, dot, example, mapped

CHAIN = "digraph g { get [opcode=load]; sum [opcode=add]; put [opcode=store]; get -> sum; sum -> put; }"
RING = dot("phi add add", "0>1 1>2 2>0@1")
STORES = dot("add add add add store store", "0>4 1>4 2>5 3>5")


def stock_verdict(path):
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    text = path.read_text() if path.suffix == ".txt" else None
    assert model.proto.parse_text_format(
        text or text_format.MessageToString(cp_model_pb2.CpModelProto.FromString(path.read_bytes()))
    )
    solver.parameters.num_workers, solver.parameters.max_deterministic_time = 1, 60
    return solver.status_name(solver.solve(model)), [variable.name for variable in model.proto.variables]


@pytest.mark.parametrize(
    ("text", "arch", "options", "why"),
    [
        (RING, array(2, 2), {"ii": 3}, None),
        (RING, array(2, 2), {"ii": 2}, "RecMII"),
        (dot("add " * 9, ""), array(2, 2), {"ii": 2}, "ResMII"),
        (STORES, memory_in_a_corner(4, 1), {"ii": 2}, "the cut bound"),
        (RING, array(3, 3), {"ii": 3, "pins": {0: (0, 0), 1: (2, 2)}}, "on the places of those ops alone"),
        (dot("add", "0>0@2"), array(1, 1), {"ii": 2}, "the unrolled model"),
        (dot("add", "0>0@2"), array(1, 1), {"ii": 2, "pin_times": {0: 0}}, "the complete model"),
        (dot("add", "0>0@2"), array(1, 1, registers=1), {"ii": 3}, "the storage bound"),
        (RING, array(2, 2, depth=3), {"ii": 4}, "ctrl_mem_items"),
        (RING, array(2, 2), {"ii": 3, "pins": {0: (0, 0)}, "free_tiles": [(0, 0)]}, "kept free"),
        (RING, array(2, 2, without=["add"]), {"ii": 3}, "no tile can run"),
    ],
    ids=lambda value: value if isinstance(value, str) and "{" not in value else "",
)
def test_stock_or_tools_gives_the_same_verdict(text, arch, options, why, tmp_path):
    result = mapped(text, arch, "dot", export_model=tmp_path / "model.pb", **options)
    assert result.ii if why is None else (result.status == "infeasible" and why in result.summary())
    assert stock_verdict(tmp_path / "model.pb")[0] == ("INFEASIBLE" if why else "OPTIMAL")


@pytest.mark.parametrize(("name", "level"), [("lagged_sum", 0), ("histogram", 1)])
def test_a_known_mapping_is_a_whole_and_valid_hint(name, level):
    """This also shows that the model admits these programs, which have orderings and plain phis."""
    arch = array(2, 2, registers=12, op_latency={"add": {"cycles": 2, "pipelined": True}})
    result = example(name, arch, opt_level=level, unroll=1, ii=10)
    model = complete_model(Problem(result.graph, ResourceGraph(result.array)), 10, hint=result.mapping)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.fix_variables_to_their_hinted_value = 1, True
    assert result.graph.orders
    assert len(model.proto.solution_hint.vars) == len(model.proto.variables)
    assert solver.solve(model) == cp_model.OPTIMAL


def test_an_export_has_readable_names_and_the_users_additions(tmp_path):
    path = tmp_path / "new" / "model.txt"
    mapped(RING, array(2, 2), "dot", ii=3, export_model=path, customise=lambda view: view.model.add(view.length <= 2))
    verdict, names = stock_verdict(path)
    assert verdict == "INFEASIBLE"
    assert {"time[phi_0]", "on[add_1,(1,0)]"} <= set(names)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"export_model": "model.pb"}, "give --ii too"),
        ({"export_model": ".", "ii": 3}, "cannot be written"),
        ({"customise": lambda view: None, "engine": "heuristic"}, "no model to add to"),
        ({"customise": lambda view: view.time("summ")}, "there is no op 'summ'"),
        ({"customise": lambda view: view.model.add(view.time("sum") * 2**61 >= 1)}, "OR-Tools refuses the model"),
    ],
)
def test_misuse_is_bad_input(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mapper.InputError, match=cause):
        mapped(CHAIN, array(2, 2), "dot", **options)


def test_the_best_of_an_objective_is_proved_on_a_few_ops():
    def customise(view):
        view.model.add(view.on("get", (0, 0)) + view.on("put", (2, 0)) == 2)
        view.model.minimize(view.length + view.hops)

    result = mapped(CHAIN, array(3, 1), "dot", customise=customise)
    assert (result.ii, result.status, result.mapping.length) == (1, "optimal", 3)
    assert "the objective is 5, proved the best" in result.explanation.method


def test_added_constraints_can_raise_the_bound():
    def together(view):
        for tile in view.tiles:
            view.model.add(view.on("get", tile) == view.on("put", tile))

    result = mapped(CHAIN, array(2, 2), "dot", customise=together)
    assert (result.ii, result.status) == (2, "optimal")
    assert "meets the added constraints" in result.explanation.smaller[-1].reason


def test_constraints_hold_on_a_kernel_of_thirty_ops():
    def customise(view):
        for op in (op for op, opcode in view.ops.items() if opcode == "load"):
            view.model.add(sum(view.on(op, (0, y)) for y in range(4)) == 1)
            view.model.add(view.time(op) >= 20)

    result = example("axpy", unroll=2, customise=customise)
    loads = [result.mapping.places[op.id] for op in result.graph.ops if op.opcode == "load"]
    assert len(result.graph.ops) >= 20
    assert [place for place in loads if place.tile.x or place.time < 20] == []
    checked_run(result, 3, 2, [1, 2, 3], [4, 5, 6])


@pytest.mark.parametrize("sign", [1, -1])
def test_an_objective_is_pursued_and_truly_reported_on_a_larger_graph(sign):
    def hops(result):
        routes = (route for route in result.mapping.routes if route.operand is not None)
        return len({step for route in routes for step in route.steps if isinstance(step, Hop)})

    def customise(view):
        (view.model.minimize if sign > 0 else view.model.maximize)(sign * view.hops)

    text = dot("add " * 12, " ".join(f"{n}>{n + 1}" for n in range(11)))
    plain, best = (mapped(text, array(3, 3), "dot", ii=2, customise=each) for each in (lambda view: None, customise))
    assert hops(best) < hops(plain)
    assert f"the objective is {sign * hops(best)}, not proved" in best.explanation.method
