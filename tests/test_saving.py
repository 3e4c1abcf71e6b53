"""A result is replaced whole or not at all."""

import errno
import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import mapper
from mapper.batch.job import Figures, JobOutcome
from mapper.batch.store import RECORD, OutputStore
from tests.planned import planned
from tests.support import DATA

OLD, NEW, UNMAPPED = (mapper.load(DATA / "release" / kind) for kind in ("tables", "slow_ops", "infeasible"))
PLAN = planned()


def contents(folder):
    paths = (path for path in [*folder.glob("*"), *folder.glob("[0-9]/*")] if path.is_file() and path.name != RECORD)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def save_alone(result, folder):
    result.save(folder)


def save_in_batch(result, folder):
    OutputStore(folder.parent).save(folder.name, None, JobOutcome(Figures(result.status), result.files))


def before_each_write(patch, hook):
    def hooked(method):
        return lambda *args, **more: hook() or method(*args, **more)

    for name in ("write_text", "replace"):
        patch.setattr(Path, name, hooked(getattr(Path, name)))


def failing_at(step, error):
    count = itertools.count()

    def hook():
        if next(count) == step:
            raise error

    return hook


@pytest.mark.parametrize("save", [save_alone, save_in_batch])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize(("old", "new"), [(OLD, NEW), (OLD, PLAN), (PLAN, NEW)])
def test_a_failure_at_any_step_leaves_the_old_result(tmp_path, monkeypatch, save, error, old, new):
    folder = tmp_path / "out"
    save(old, folder)
    before = sorted(folder.iterdir())
    for step in itertools.count():
        with monkeypatch.context() as patch:
            before_each_write(patch, failing_at(step, error))
            try:
                save(new, folder)
                break
            except (mapper.InputError, KeyboardInterrupt):
                assert (contents(folder), sorted(folder.iterdir())) == (old.files, before)
    assert step > len(old.files) + len(new.files) and contents(folder) == new.files
    assert (folder / "0").exists() == bool(new.plan)


@pytest.mark.parametrize("save", [save_alone, save_in_batch])
@pytest.mark.parametrize(("old", "new"), [(OLD, NEW), (NEW, OLD), (OLD, UNMAPPED), (OLD, PLAN), (PLAN, OLD)])
def test_a_kill_at_any_step_would_mix_nothing(tmp_path, monkeypatch, save, old, new):
    folder, seen = tmp_path / "out", []
    save(old, folder)
    before_each_write(monkeypatch, lambda: seen.append(contents(folder)))
    save(new, folder)
    assert len(seen) > len(old.files)
    for files in seen:
        assert files.items() <= old.files.items() or files.items() <= new.files.items()
        assert not files.keys() & {"instructions.yaml", "launches.json"} or files in (old.files, new.files)
        assert "mapping.json" in files or not files


def test_the_users_files_stay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    theirs = {"kernel.c": "int x;", "memory.json": "[1, 2]", "arch_spec.yaml": "mine: true"}
    for name, text in theirs.items():
        Path(name).write_text(text)
    for result in (NEW, UNMAPPED):
        result.save(".")
        assert contents(Path()) == theirs | result.files


def test_a_folder_in_the_way_is_named_and_kept(tmp_path):
    UNMAPPED.save(tmp_path)
    (tmp_path / "dfg.yaml").mkdir()
    with pytest.raises(mapper.InputError, match=r"dfg\.yaml: cannot be written: it is a folder"):
        NEW.save(tmp_path)
    assert contents(tmp_path) == UNMAPPED.files


def test_the_users_files_stay_in_the_folder_of_a_configuration(tmp_path):
    PLAN.save(tmp_path)
    (tmp_path / "1" / "notes.txt").write_text("mine")
    (tmp_path / "mapping.json").write_text("damaged")
    NEW.save(tmp_path)
    assert contents(tmp_path) == NEW.files | {"1/notes.txt": "mine"}


@pytest.mark.parametrize(
    ("occupy", "message"), [(NEW.save, "1: holds another result"), (Path.touch, "1: cannot be written: it is a file")]
)
def test_a_plan_does_not_take_what_is_in_its_way(tmp_path, occupy, message):
    OLD.save(tmp_path)
    occupy(tmp_path / "1")
    before = contents(tmp_path)
    with pytest.raises(mapper.InputError, match=message):
        PLAN.save(tmp_path)
    assert contents(tmp_path) == before


def test_what_a_killed_writer_left_is_cleared(tmp_path):
    (tmp_path / f".mapper-draft-{'0' * 32}").mkdir()
    NEW.save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == NEW.files.keys()


def test_writers_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda result: result.save(tmp_path), [OLD, NEW] * 8))
    assert contents(tmp_path) in (OLD.files, NEW.files)
