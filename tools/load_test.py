"""Mixed requests from many clients at once, with a worker and then the server killed midway.

Exits with 1 if an accepted job is lost, or if any request gets an answer that it should not.
"""

import argparse
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil  # type: ignore[import-untyped]

T = TypeVar("T")

KERNELS = ("fir", "axpy", "relu", "histogram", "bit_count", "find", "stencil", "gemv")
MIX = {"job": 8, "map": 4, "repeat": 2, "cancel": 1, "bad": 1, "check": 1, "simulate": 2, "report": 1}


def wait_for(condition: Callable[[], T | None], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.02)
    return value


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False


class Server:
    """`mapper serve` on a free port of loopback, with its store and its log in `folder`."""

    def __init__(self, folder: Path, *flags: str) -> None:
        self.folder, self.log = folder, folder / "server.log"
        self.client = httpx.Client(timeout=120, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0))
        self.start(*flags)

    def start(self, *flags: str) -> None:
        """After a restart, `client` leads to the new port."""
        command = [sys.executable, "-P", "-m", "mapper", "serve", "--port", "0", "--store", "jobs.sqlite", *flags]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log)
        self.url = wait_for(self._announced_url)
        self.client.base_url = httpx.URL(self.url)

    def descendants(self) -> list[psutil.Process]:
        return list(psutil.Process(self.process.pid).children(recursive=True))

    def workers(self) -> list[psutil.Process]:
        return [worker for child in psutil.Process(self.process.pid).children() for worker in child.children()]

    def kill(self) -> None:
        """Kills the server alone, and waits for all that it started to follow."""
        orphans = self.descendants()
        self.process.kill()
        self.process.wait()
        wait_for(lambda: not any(map(is_alive, orphans)), 20)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait(60)

    def _announced_url(self) -> str | None:
        if self.process.poll() is not None:
            raise RuntimeError(self.log.read_text())
        found = re.search(r"serving on (\S+) ", self.log.read_text())
        return found[1] if found else None


class Load:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.first = server.client.post("/map", json=kernel("fir", 0)).raise_for_status().json()
        self.accepted: dict[str, str] = {}  # each job's kind of request
        self.outcomes: list[tuple[str, int]] = []
        self.deaths: list[str] = []  # what failed because its worker died
        self.faults: list[str] = []
        self.resent: list[str] = []
        self.health: list[float] = []
        self.up, self.over = threading.Event(), threading.Event()
        self.up.set()

    def request(self, number: int, kind: str) -> None:
        body = kernel(KERNELS[number % len(KERNELS)], number + 1)
        files = self.first["files"]
        method, path, json, wanted = {
            "job": ("POST", "/jobs", body, 202),
            "cancel": ("POST", "/jobs", body, 202),
            "map": ("POST", "/map", body, 200),
            "repeat": ("POST", "/map", kernel("fir", 0), 200),
            "bad": ("POST", "/map", {"source": "digraph {", "format": "dot"}, 422),
            "check": ("POST", "/check", {"files": files}, 200),
            "simulate": ("POST", "/simulate", {"files": files, "args": "int[64] int[64]", "stalls": number}, 200),
            "report": ("GET", f"/jobs/{self.first['job']}/report", None, 200),
        }[kind]
        response = self.send(method, path, json)
        if response.status_code == 202:
            self.accepted[response.json()["id"]] = kind
            if kind == "cancel":
                self.send("POST", f"{response.headers['location']}/cancel").raise_for_status()
        if response.status_code == 500 and "worker died" in response.text:
            self.deaths.append(kind)
        elif response.status_code != wanted or not self._is_right(kind, response):
            self.faults.append(f"{kind}: {response.status_code} {response.text[:200]}")
        self.outcomes.append((kind, response.status_code))

    def send(self, method: str, path: str, json: Any = None) -> httpx.Response:
        """As a patient client would: again after a lost connection, and again when the queue is full."""
        for _ in range(100):
            self.up.wait(120)
            try:
                response = self.server.client.request(method, path, json=json)
            except httpx.TransportError:
                self.resent.append("a lost connection")
                continue
            if response.status_code != 429:
                return response
            self.resent.append("429")
            time.sleep(int(response.headers["retry-after"]))
        raise RuntimeError(f"{path} was never answered")

    def disrupt(self, requests: int) -> None:
        wait_for(lambda: len(self.outcomes) >= requests // 3, 600)
        wait_for(self._kill_a_worker)
        wait_for(lambda: len(self.outcomes) >= requests // 2, 600)
        self.up.clear()
        self.unfinished = self.server.client.get("/health").json()
        self.server.kill()
        self.server.start()
        self.server.client.get("/health").raise_for_status()
        self.up.set()

    def watch_health(self) -> None:
        while not self.over.wait(0.05):
            with suppress(httpx.TransportError):
                if self.up.is_set():
                    self.health.append(self.server.client.get("/health").raise_for_status().elapsed.total_seconds())

    def fate(self, id: str) -> str:
        wait_for(lambda: self.send("GET", f"/jobs/{id}").json().get("state") not in ("queued", "running"), 600)
        job = self.send("GET", f"/jobs/{id}").json()
        state: str = job.get("state", "lost")
        if state == "failed" and "worker died" in job["error"]["cause"]:
            self.deaths.append("job")
        elif not ((state == "done" and job["best_ii"]) or (state, self.accepted[id]) == ("cancelled", "cancel")):
            self.faults.append(f"job {id} is {state}: {job.get('error')}")
        return state

    def _is_right(self, kind: str, response: httpx.Response) -> bool:
        if kind == "repeat":
            return bool(response.json() == self.first)
        field = {"map": "ii", "check": "ok", "simulate": "matches"}.get(kind)
        return field is None or bool(response.json()[field])

    def _kill_a_worker(self) -> bool:
        """The youngest, which is the least likely to have finished already."""
        with suppress(psutil.NoSuchProcess, ValueError):
            max(self.server.workers(), key=psutil.Process.create_time).kill()
            return True
        return False


def kernel(name: str, seed: int) -> dict[str, Any]:
    return {"source": name, "format": "example", "options": {"seed": seed, "target": "zeonica"}}


def run(server: Server, requests: int, clients: int) -> bool:
    load, started = Load(server), time.monotonic()
    kinds = random.Random(0).choices(list(MIX), list(MIX.values()), k=requests)
    with ThreadPoolExecutor(2) as aside, ThreadPoolExecutor(clients) as pool:
        others = [aside.submit(load.disrupt, requests), aside.submit(load.watch_health)]
        try:
            list(pool.map(load.request, range(requests), kinds))
            others[0].result()
            fates = Counter(map(load.fate, load.accepted))
        finally:
            load.over.set()
        others[1].result()
    if len(load.deaths) > 1:
        load.faults.append(f"one dead worker failed {len(load.deaths)} requests")
    print(f"{requests} requests from {clients} clients in {time.monotonic() - started:.1f} s")
    print_figures(load, fates)
    return not load.faults


def print_figures(load: Load, fates: Counter[str]) -> None:
    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{name}: {count}" for name, count in sorted(counts.items())) or "none"

    health = sorted(1000 * seconds for seconds in load.health)
    print(f"answers: {listed(Counter(f'{kind} {status}' for kind, status in load.outcomes))}")
    print(f"sent again after {listed(Counter(load.resent))}")
    print(f"failed by the killed worker: {listed(Counter(load.deaths))}")
    print(
        f"solves when the server was killed: {load.unfinished['running']} running, {load.unfinished['queued']} queued"
    )
    print(f"jobs: {len(load.accepted)} accepted, {fates['lost']} lost ({listed(fates)})")
    print(
        f"/health over {len(health)} calls: median {statistics.median(health):.0f} ms, "
        f"99th percentile {health[len(health) * 99 // 100]:.0f} ms, slowest {health[-1]:.0f} ms"
    )
    print("\n".join(f"FAULT {fault}" for fault in load.faults) or "no faults")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=200)
    parser.add_argument("--clients", type=int, default=16)
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder))
        try:
            passed = run(server, flags.requests, flags.clients)
        finally:
            server.stop()
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
