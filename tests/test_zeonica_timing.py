"""Zeonica's own timing. The cycles of the programs that are written out here are those of Zeonica at commit 955fcde."""

import json
import re

import pytest

import mapper
from mapper.codegen.text import instructions_yaml
from mapper.machine.load import read_latencies
from tests.support import array, long, mapped
from tests.test_checker import program
from tests.test_cli import cli  # noqa: F401

TO_A_REGISTER = "0 0 LOAD 0 #1 $0\n0 1 MOV 1 $0 EAST\n1 2 RETURN_VALUE 2 WEST -"
TO_A_PORT = "0 0 LOAD 0 #1 EAST\n0 1 NOP 1 - -\n1 1 RETURN_VALUE 2 WEST -"
FALSE_ACCESS = "0 0 LOAD 0 $5 $0\n0 1 RETURN_VALUE 1 #7 -"
TWO_LOADS = (
    "0 0 LOAD 0 #1 $0\n0 1 MOV 1 $0 EAST\n1 0 LOAD 2 #{} $0\n1 2 ADD 3 WEST,$0 $1\n1 3 RETURN_VALUE 4 $1 -".format
)
PRODUCT = "0 0 MUL 0 #6,#7 $0\n0 1 RETURN_VALUE 1 $0 -"


def banked(banks, latency, **more):
    keys = {"shared_memory_banks": banks, "shared_memory_base_latency": latency, **more}
    return {"simulator": {"device": {"memory_mode": "shared", "shared_memory_model": "banked", **keys}}}


def mode(name):
    return {"simulator": {"device": {"memory_mode": name}}}


def written(folder, text, is_scheduled=True):
    yaml = instructions_yaml(program(text, ii=8))
    (folder / "p.yaml").write_text(yaml if is_scheduled else re.sub(" *compiled_ii.*\n", "", yaml))
    return folder / "p.yaml"


def run(folder, text, is_scheduled=True, **options):
    return mapper.run_program(written(folder, text, is_scheduled), memory=range(10, 20), **options)


@pytest.mark.parametrize(
    ("text", "spec", "value", "cycles"),
    [
        (TO_A_REGISTER, banked(4, 1), 11, 3),
        (TO_A_REGISTER, banked(4, 5), 11, 7),
        (TO_A_REGISTER, mode("shared"), 11, 10),
        (TO_A_PORT, banked(4, 1), 11, 3),
        (TO_A_PORT, mode("simple"), 11, 2),
        (TO_A_PORT, {"cgra_defaults": {"rows": 1, "columns": 2}}, 11, 2),
        (FALSE_ACCESS, banked(4, 5), 7, 2),
        (TWO_LOADS(2), banked(4, 5), 23, 8),
        (TWO_LOADS(5), banked(4, 5), 26, 12),
        (TWO_LOADS(0), banked(4, 5, shared_memory_bank_interleave_bytes=8), 21, 12),
    ],
)
def test_an_access_holds_its_tile_and_its_bank(tmp_path, text, spec, value, cycles):
    timed = run(tmp_path, text, arch_spec=spec)
    assert (timed.value, timed.cycles, timed.zeonica_cycles, timed.timing) == (value, cycles, cycles, "zeonica")


def test_a_slot_without_a_group_takes_no_time(tmp_path):
    both = run(tmp_path, "0 2 CONSTANT 0 #1 $0\n0 6 RETURN_VALUE 1 $0 -", timing="both")
    assert (both.cycles, both.zeonica_cycles, both.stalls) == (7, 2, {})


@pytest.mark.parametrize(
    ("text", "latencies", "cycles"),
    [
        (PRODUCT, {"opcodes": {" mul ": 4}}, 5),
        (PRODUCT, {"default_latency": 3}, 4),
        (PRODUCT + "\n0 0 GRANT_ONCE 2 #1 $1", {"opcodes": {"MUL": 4}}, 2),
    ],
)
def test_a_slow_op_holds_its_tile(tmp_path, text, latencies, cycles):
    timed = run(tmp_path, text, op_latency=latencies)
    assert (timed.value, timed.cycles) == (42, cycles)


def test_a_stall_is_traced_to_where_it_began(tmp_path):
    late = run(tmp_path, TO_A_PORT, arch_spec=banked(4, 1))
    assert late.stalls == {"token": 1}
    assert late.stall_sites == (
        {"cycles": 1, "cause": "memory", "configuration": 0, "tile": (0, 0), "slot": 0, "op": "LOAD 0"},
    )
    queued = run(tmp_path, TWO_LOADS(5), arch_spec=banked(4, 5))
    assert [site["cycles"] for site in queued.stall_sites if site["cause"] == "bank"] == [5]
    assert sum(site["cycles"] for site in queued.stall_sites) == sum(queued.stalls.values())


@pytest.mark.parametrize(("depth", "sent"), [(1, 4), (8, 18)])
def test_a_link_holds_as_many_tokens_as_its_buffers(tmp_path, depth, sent):
    spec = banked(4, 1, port_incoming_buffer_depth=depth, port_outgoing_buffer_depth=depth)
    never_read = "0 0 CONSTANT 0 #1 EAST,WEST\n1 0 MOV 1 EAST $0"
    assert len(run(tmp_path, never_read, arch_spec=spec).sent["0,0:WEST"]) == sent


def test_a_program_without_an_ii_runs_on_what_the_host_feeds(cli, tmp_path):  # noqa: F811
    path = written(tmp_path, "0 0 MUL 0 WEST,#3 EAST\n1 0 ADD 1 WEST,#1 EAST", is_scheduled=False)
    code, said = cli("run", path, "--feed", "0,0:west=[1,-2,3]", "--json")
    assert (code, json.loads(said)["sent"], json.loads(said)["cycles"]) == (0, {"1,0:EAST": [4, -5, 10]}, 5)
    assert "sent from 1,0:EAST = [4]" in cli("run", path, "--feed", "0,0:WEST=[1]")[1]
    assert "not a port on the array's edge" in cli("run", path, "--feed", "1,0:WEST=[1]")[1]
    assert "without compiled_ii needs Zeonica's timing" in cli("run", path, "--timing", "lockstep")[1]


@pytest.mark.parametrize(("spec", "cycles"), [(mode("local"), 17), (mode("shared"), 17), (banked(4, 2), 11)])
def test_an_access_through_the_router_ignores_predicates(tmp_path, spec, cycles):
    text = "0 0 ST 0 $3,#9 Router\n0 1 STW 1 Router -\n0 2 LD 2 $3 Router\n0 3 LDW 3 Router $0\n0 4 RET 4 $0 -"
    timed = run(tmp_path, text, is_scheduled=False, arch_spec=spec)
    assert (timed.value, timed.cycles) == (9, cycles)


def test_a_result_that_depends_on_timing_is_told(tmp_path):
    race = "0 0 NOP 4 - -\n0 1 NOP 1 - -\n0 2 STORE 0 #5,#1 -\n1 4 LOAD 2 #1 $0\n1 5 RETURN_VALUE 3 $0 -"
    both = run(tmp_path, race, timing="both")
    assert both.matches is False and "not as in lock-step" in both.differences[0]
    only_if_stored = "1 5 ICMP_EQ 3 $0,#5 $1\n1 6 GRANT_ONCE 5 $1 $2\n1 7 GRANT_PREDICATE 6 $2,$2 $3"
    only_if_stored += "\n1 8 RETURN_VALUE 7 $3 -"
    endless = run(tmp_path, race.replace("1 5 RETURN_VALUE 3 $0 -", only_if_stored), timing="both")
    assert endless.cycles == 9 and "has not returned after the limit of 135 cycles" in endless.differences[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0 LOAD 0 #1 $0\n0 0 LOAD 1 #2 $1", "Zeonica would make only the last"),
        ("0 0 LD 0 #1 Router\n0 1 NOP 1 - -\n0 2 LDW 2 Router $0", "its LDW or STW in the next group"),
        ("0 0 LDD 0 #1024 $0", "outside its private memory"),
        ("0 0 MOV 0 #1 NORTHEAST", "leaves the array diagonally"),
        ("0 0 MOV 0 EAST $0\n0 1 RETURN_VALUE 1 $0 -", "deadlock"),
    ],
)
def test_faults(tmp_path, text, cause):
    with pytest.raises(mapper.SimulationError, match=cause):
        run(tmp_path, text, arch_spec=banked(4, 1))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timing": "zeonika"}, "did you mean 'zeonica'"),
        ({"timing": "zeonica", "stalls": 1}, "random stalls are no part"),
        ({"timing": "zeonica", "target": "neura"}, "needs a program for --target zeonica"),
        ({"arch_spec": banked(-1, 1)}, "shared_memory_banks"),
        ({"arch_spec": banked(4, 1, shared_memory_bank=2)}, "did you mean 'shared_memory_banks'"),
        ({"arch_spec": {"simulator": {"enable_fifo_model": True, "device": {}}}}, "enable_fifo_model"),
        ({"arch_spec": {"simulatr": {}}}, "simulator"),
        ({"op_latency": {"opcodes": {"MUL": 0}}}, "opcodes.MUL"),
        ({"op_latency": {"mul": 3}}, "neither `opcodes` nor `default_latency`"),
        ({"feeds": {"0:WEST": [1]}}, "not a port such as"),
        ({"feeds": {"0,0:WEST": [0.5]}}, "whole numbers"),
    ],
)
def test_bad_choices(tmp_path, options, cause):
    with pytest.raises(mapper.InputError, match=cause):
        run(tmp_path, PRODUCT, **options)


def test_zeonicas_latency_file_serves_for_mapping_too(tmp_path):
    (tmp_path / "l.yaml").write_text("default_latency: 1\nopcodes: {MUL: 3, LRS: 2}")
    assert read_latencies(tmp_path / "l.yaml") == {"mul": 3, "lshr": 2}
    (tmp_path / "l.yaml").write_text("default_latency: 2")
    with pytest.raises(mapper.InputError, match="it would slow the moves too"):
        read_latencies(tmp_path / "l.yaml")


PRODUCTS = "int kernel(int n, int m) { int s = 0; for (int i = 0; i < n; i++) s ^= (i * i) * (i * m); return s; }"
SLOW_PRODUCTS = {name: {"cycles": 4, "pipelined": True} for name in ("mul", "mul_add")}


def with_one_multiplier(registers):
    multiplier = {"tile_x": 1, "tile_y": 1, "fu_types": ["mul"], "num_registers": registers}
    return array(without=["mul"], tile_overrides=[multiplier], op_latency=SLOW_PRODUCTS)


@pytest.mark.parametrize(
    ("arch", "options", "cause"),
    [
        (array(6, 6, op_latency=SLOW_PRODUCTS), {"spatial_only": True}, "spatial-only mode can leave no room"),
        (with_one_multiplier(registers=0), {}, "no tile that may run it has a register"),
    ],
)
def test_a_slow_op_that_would_write_too_soon_is_refused(arch, options, cause):
    with pytest.raises(mapper.InputError, match=rf"\(mul\w*, line 1\) takes 4 cycles.*{cause}"):
        mapped(PRODUCTS, arch, target="zeonica", unroll=1, **options)


def test_a_slow_op_with_a_register_for_its_result_is_right():
    result = mapped(PRODUCTS, with_one_multiplier(registers=16), target="zeonica", unroll=1, time_limit=10)
    assert result.run(7, 5, timing="zeonica").value == 1955


def test_spatial_only_mode_takes_a_kernel_without_slow_ops():
    text, arch = "int kernel(int a, int b) { return a + b; }", array(op_latency=SLOW_PRODUCTS)
    assert mapped(text, arch, target="zeonica", spatial_only=True).run(7, 5, timing="zeonica").value == 12


@pytest.mark.parametrize("latency", [18, *long(9, 33, 64)])
def test_the_buffers_hold_all_that_is_under_way_on_a_slow_link(latency):
    text = "void kernel(int n, int *a, int *b) { for (int i = 0; i < n; i++) b[i] = a[i] * 3 + 1; }"
    result = mapped(text, array(link_defaults={"latency": latency}), target="zeonica", unroll=1, time_limit=10)
    assert f"port_incoming_buffer_depth: {latency}\n" in result.files["arch_spec.yaml"]
    timed = result.run(400, list(range(400)), [0] * 400, timing="zeonica")
    assert timed.arrays[2] == [3 * n + 1 for n in range(400)]
