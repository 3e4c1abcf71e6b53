"""Replace several files of a folder atomically."""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mapper.support.errors import InputError

_DRAFT = ".mapper-draft-"


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make the folder and wait for any other writer. An OSError inside becomes an InputError that names the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder) as is_alone:
            yield
            if is_alone:
                for draft in folder.glob(_DRAFT + "[0-9a-f]" * 32):  # left by writers that were killed
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(folder)) from None


def replace_files(folder: Path, texts: Mapping[str, str | None]) -> None:
    """Give each file its text, or remove it if that is None. After a failure or an interrupt, all are as they were.

    The texts are first written to a draft folder. Then the old files are moved out, last to first, and the new ones are
    moved in, first to last. So even a kill never leaves old and new files mixed, and a file is present only if all
    those listed before it are.

    A name may lie one folder deep. That folder is made, and is removed once it is left empty.
    """
    for name in texts:
        if (folder / name).is_dir():
            raise InputError("cannot be written: it is a folder", str(folder / name))
    inner = {(folder / name).parent for name in texts} - {folder}
    for path in inner:
        if os.path.lexists(path) and not path.is_dir():
            raise InputError("cannot be written: it is a file, not a folder", str(path))
    try:
        _exchange(folder, texts)
    finally:
        for path in inner:
            with suppress(OSError):
                path.rmdir()


def _exchange(folder: Path, texts: Mapping[str, str | None]) -> None:
    """Swap the files through a draft folder, and undo every move if one fails."""
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex}"
    flat = {name: name.replace("/", "-") for name in texts}
    written = {name: text for name, text in texts.items() if text is not None}
    leaving = [(folder / name, draft / f"old-{flat[name]}") for name in texts if os.path.lexists(folder / name)]
    moves = [*reversed(leaving), *((draft / flat[name], folder / name) for name in written)]
    begun: list[tuple[Path, Path]] = []
    try:
        draft.mkdir()
        for name, text in written.items():
            (draft / flat[name]).write_text(text, encoding="utf-8", newline="\n")
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):  # if this fails too, the old files stay in the draft
            if not os.path.lexists(source):
                target.replace(source)
        shutil.rmtree(draft, ignore_errors=True)
        raise
    shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[bool]:
    """Wait for the folder's lock and hold it. Yield False on a file system that has no locks, as on some networks.

    The lock is taken on the folder itself, so that no lock file is left among the user's files.
    """
    with ExitStack() as stack:
        try:
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)  # closing it releases the lock
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            is_locked = True
        except OSError:
            is_locked = False
        yield is_locked
