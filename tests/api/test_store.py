import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mapper import InputError, Options
from mapper.api import tasks
from mapper.api.admission import AdmittedRequest
from mapper.api.models import MapRequest
from mapper.api.store import FORMAT_VERSION, Store
from tests.api.calls import ended, job
from tests.planned import planned
from tests.support import DATA

VERSION_1 = Path(__file__).with_name("store_v1.sql").read_text()


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def test_a_version_1_store_is_served(tmp_path, start):
    unreadable = """INSERT INTO jobs (id, state, request) VALUES ('odd', 'queued', '{"options": {"gone": 1}}');"""
    database(tmp_path / "jobs.sqlite", VERSION_1 + unreadable)
    server = start("--keep-hours", "inf")
    result = job(server, "finished")["result"]
    assert (result["kernel"], result["status"], result["ii"]) == ("counter", "optimal", 2)
    assert result["cycles"] is None
    assert server.client.post("/check", json={"files": result["files"]}).json()["ok"]
    assert "<svg" in server.client.get("/jobs/finished/report").text
    assert job(server, "broken")["error"]["line"] == 1
    assert job(server, "dropped")["state"] == "cancelled"
    assert ended(server, "waiting")["best_ii"] == 2
    assert "cannot resume" in job(server, "odd")["error"]["cause"]


def test_the_releases_store_opens_whole(tmp_path, start):
    path = database(tmp_path / "jobs.sqlite", (DATA / "release" / "jobs.sql").read_text())
    with closing(sqlite3.connect(path)) as db:
        rows = db.execute("SELECT id, state, error, answer, report FROM jobs LEFT JOIN results ON job = id").fetchall()
    server, ids = start("--keep-hours", "inf"), {}
    for id, state, error, answer, report in rows:
        now = ended(server, id)
        ids.setdefault(state, id)
        assert now["state"] == state.replace("queued", "done")
        assert now["error"] == (error and json.loads(error))
        assert server.client.get(f"/jobs/{id}/request").status_code == (200 if state == "queued" else 409)
        if answer:
            assert json.loads(answer).items() <= now["result"].items()
            assert (report or "<svg") in server.client.get(f"/jobs/{id}/report").text
    assert ids.keys() == {"done", "failed", "queued", "cancelled"}
    for state, args, value in (("done", "[1,2,3] 3", 6), ("queued", "5", 15)):
        run = server.client.post(f"/jobs/{ids[state]}/simulate", json={"args": args}).json()
        assert (run["value"], run["matches"]) == (value, True)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"{VERSION_1} PRAGMA user_version = 99", f"version is 99, and this mapper reads version {FORMAT_VERSION}"),
        ("CREATE TABLE recipes (name)", "not a job store"),
    ],
    ids=["newer", "foreign"],
)
def test_another_database_is_refused_and_left_alone(tmp_path, script, cause):
    path = database(tmp_path / "store", script)
    before = path.read_bytes()
    with pytest.raises(InputError, match=cause):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_cannot_be_a_store_is_refused(tmp_path):
    (tmp_path / "notes").write_text("some notes " * 100)
    for path, cause in ((tmp_path / "notes", "not a database"), (tmp_path / "notes" / "store", "cannot be made here")):
        with pytest.raises(InputError, match=cause):
            Store(path)


def test_one_server_at_a_time_has_a_store(server):
    with pytest.raises(InputError, match="another server is using it"):
        Store(server.folder / "jobs.sqlite")


def test_expiry_deletes_results_and_spares_what_waits_or_was_just_used(tmp_path):
    path = database(tmp_path / "store", f"{VERSION_1} UPDATE jobs SET used = 0 WHERE used IS NOT NULL")
    with closing(Store(path)) as store:
        assert store.reuse("a-key").job == "finished"
        store.expire(3600)
        assert [id for id in ("finished", "broken", "dropped", "waiting") if store.job(id)] == ["finished", "waiting"]
        store.expire(-1)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT id FROM jobs UNION SELECT job FROM results").fetchall() == [("waiting",)]


def test_every_file_of_a_stored_plan_is_served(tmp_path, start, monkeypatch):
    plan = planned()
    monkeypatch.setattr("mapper.map_kernel", lambda *_, **__: plan)
    with closing(Store(tmp_path / "jobs.sqlite")) as store:
        answer = tasks.solve(AdmittedRequest("", "c", "4x4", Options(split=True)), "plan", print)
        store.finish(MapRequest(source=""), answer, None)
    server = start()
    assert job(server, "plan")["result"]["cycles"]["value"] == 120
    assert {name: server.client.get(f"/jobs/plan/files/{name}").text for name in plan.files} == plan.files
    assert server.client.get("/jobs/plan/files/2/instructions.yaml").status_code == 404
    assert "Where the cycles go" in server.client.get("/jobs/plan/report").text
