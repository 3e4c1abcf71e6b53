"""The output folder. Each row's folder has a record of what it was made from, which is written last.

A new format gets a new FORMAT_VERSION, and a step in `_read_record` that brings the old one up to it.
"""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mapper.batch.job import Figures, Job, Outcome, digest
from mapper.batch.names import CHART, PAGE, REPORT, TABLE
from mapper.driver.result import FILES
from mapper.support.errors import InputError
from mapper.support.files import write_text

FORMAT_VERSION = 1
RECORD = "batch_record.json"

_OURS = (*FILES, "mapping.json", REPORT)


class Record(BaseModel):
    format_version: int
    mapper_version: str
    fingerprint: str
    figures: Figures
    files: dict[str, str]  # the SHA-256 of each


class Store:
    def __init__(self, out: Path) -> None:
        self.out = out
        self._answers: dict[tuple[str, str], dict[Path, Record]] = {}
        for folder in (Path(folder) for folder, _, files in os.walk(out) if RECORD in files):
            if (record := _read_record(folder / RECORD)) and record.figures.is_answer:
                self._answers.setdefault((record.mapper_version, record.fingerprint), {})[folder] = record

    def recall(self, folder: str, job: Job) -> Figures | None:
        """An earlier answer to this job, if its files are whole. One that lies under another name is copied."""
        home, answers = self.out / folder, self._answers.get((job.mapper_version, job.fingerprint), {})
        for place in sorted(answers, key=lambda place: place != home):
            if (outcome := _read_outcome(place, answers[place])) is not None:
                if place != home:
                    self.save(folder, job, outcome)
                return outcome.figures
        return None

    def save(self, folder: str, job: Job | None, outcome: Outcome) -> None:
        """The first record marks the folder as unfinished output, should the batch be killed before the second."""
        home = self.out / folder
        _write_record(home, job, Outcome(Figures("pending")))
        with _writing(home):
            for name in set(_OURS) - outcome.files.keys():
                (home / name).unlink(missing_ok=True)
            _remove_drafts(home, (*_OURS, RECORD))
        for name, text in outcome.files.items():
            write_text(home / name, text)
        _write_record(home, job, outcome)

    def remove_summary(self) -> None:
        """Or a killed batch would leave the page of the one before."""
        with _writing(self.out):
            for name in (PAGE, CHART):
                (self.out / name).unlink(missing_ok=True)


@contextmanager
def open_store(out: Path) -> Iterator[Store]:
    """For one batch at a time. The lock ends with its process, however that ends."""
    with _writing(out):
        out.mkdir(parents=True, exist_ok=True)
        lock = (out / ".lock").open("a")
    with lock:
        with suppress(OSError):  # some network file systems have no locks
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError("another batch is writing to this folder", str(out)) from None
        store = Store(out)
        with _writing(out):
            _remove_drafts(out, (TABLE, PAGE, CHART))
        yield store


def _read_record(path: Path) -> Record | None:
    """None if it is damaged, so that its row is done again."""
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    version = data.get("format_version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        cause = f"its format_version is {version}, and this mapper reads up to {FORMAT_VERSION}"
        raise InputError(f"{cause}; upgrade mapper, or choose another --out", str(path))
    try:
        return Record.model_validate(data)
    except ValidationError:
        return None


def _write_record(home: Path, job: Job | None, outcome: Outcome) -> None:
    record = Record(
        format_version=FORMAT_VERSION,
        mapper_version=job.mapper_version if job else "",
        fingerprint=job.fingerprint if job else "",
        figures=outcome.figures,
        files={name: digest(text.encode()) for name, text in outcome.files.items()},
    )
    write_text(home / RECORD, record.model_dump_json(indent=1) + "\n")


def _read_outcome(home: Path, record: Record) -> Outcome | None:
    try:
        files = {name: (home / name).read_bytes() for name in _OURS if name in record.files}
    except OSError:
        return None
    if {name: digest(content) for name, content in files.items()} != record.files:
        return None
    return Outcome(record.figures, {name: content.decode() for name, content in files.items()})


def _remove_drafts(folder: Path, names: tuple[str, ...]) -> None:
    """What `write_text` leaves if it is killed."""
    for name in names:
        for draft in folder.glob(f".{name}.{'[0-9a-f]' * 32}"):
            draft.unlink()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(folder)) from None
