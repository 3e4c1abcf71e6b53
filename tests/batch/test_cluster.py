import json
import os
import socket
import subprocess
import sys

import psutil
import pytest

import mapper
from mapper.batch.cluster import run_on_cluster
from tests.batch.suite import GRAPH, are_gone, command, compiler_under, eventually, statuses, write

dask = pytest.importorskip("dask")

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"}


@pytest.fixture
def cluster(tmp_path, start):
    """Starts a scheduler and workers, in a folder of their own."""
    home = tmp_path / "cluster"
    home.mkdir()

    def launch(*args):
        return start([sys.executable, "-m", "dask", *args, *LOOPBACK], cwd=home, stderr=subprocess.DEVNULL)

    def cluster(*worker_flags):
        file = home / "scheduler.json"
        scheduler = launch("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        common = "--nthreads", "1", "--local-directory", home
        return address, scheduler, [launch("worker", address, *common, *flags) for flags in worker_flags]

    return cluster


def test_the_job_of_a_killed_worker_goes_to_another_which_needs_none_of_the_files(tmp_path, gate, start, cluster):
    suite = tmp_path / "suite"
    write(suite, {"y.dot": GRAPH, "held.c": '#include "step.h"\n' + gate.kernel.replace("+ 1", "+ STEP")})
    write(suite, {"step.h": "#define STEP 7", "z.dot": GRAPH, "pair.yaml": "per_cgra_defaults: {rows: 1, columns: 2}"})
    address, _, workers = cluster(["--no-nanny"], ["--no-nanny"])
    process = start(command(suite, "--arch", suite / "pair.yaml", "--out", tmp_path / "out", "--scheduler", address))
    gate.wait_for_compiler()
    suite.rename(tmp_path / "elsewhere")
    gate.let_later_compilers_pass()
    victim = next(filter(compiler_under, workers))
    family = psutil.Process(victim.pid).children(recursive=True)
    victim.kill()

    assert process.wait() == 0
    assert statuses(tmp_path / "out") == {"held": "optimal", "y": "optimal", "z": "optimal"}
    assert mapper.load(tmp_path / "out/held/pair").run(1).value == 8
    eventually(lambda: are_gone(family))


def test_a_killed_batch_frees_the_cluster_and_a_lost_scheduler_ends_a_batch(tmp_path, gate, start, cluster):
    write(tmp_path, {"suite/held.c": gate.kernel})
    address, scheduler, [worker] = cluster(["--nanny"])
    batch = command(tmp_path / "suite", "--out", tmp_path / "out", "--scheduler", address)
    process = start(batch)
    gate.wait_for_compiler()
    compiler = compiler_under(worker)
    process.kill()
    eventually(lambda: are_gone([compiler]))
    gate.close()

    process = start(batch, stderr=subprocess.PIPE, text=True, env=os.environ | IMPATIENT)
    gate.wait_for_compiler()
    scheduler.kill()
    errors = process.communicate()[1]
    assert process.returncode == 1 and "lost the scheduler" in errors and "Traceback" not in errors
    assert statuses(tmp_path / "out") == {"held": "pending"}


def test_an_absent_scheduler_is_bad_input():
    with socket.socket() as unanswered, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(mapper.InputError, match="no scheduler answers"):
            next(run_on_cluster({}, f"tcp://127.0.0.1:{unanswered.getsockname()[1]}", 1, print))
