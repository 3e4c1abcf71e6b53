"""Replacing several files of a folder as one."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mapper.support.errors import InputError

_DRAFT = ".mapper-draft-"


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make the folder, wait for any other writer, and name the folder in what goes wrong."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _turn(folder) as is_alone:
            yield
            if is_alone:
                for draft in folder.glob(_DRAFT + "[0-9a-f]" * 32):  # of writers that were killed
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", str(folder)) from None


def replace_files(folder: Path, texts: Mapping[str, str | None]) -> None:
    """Give each file its text, or remove it if that is None. After a failure or an interrupt, all are as they were.

    The texts are written aside first. Then the old files leave, last to first, and the new ones enter, first to last.
    So even a kill leaves files of one kind only, and each of them has all those that are listed before it.
    """
    for name in texts:
        if (folder / name).is_dir():
            raise InputError("cannot be written: it is a folder", str(folder / name))
    draft = folder / f"{_DRAFT}{uuid.uuid4().hex}"
    written = {name: text for name, text in texts.items() if text is not None}
    leaving = [(folder / name, draft / f"old-{name}") for name in texts if os.path.lexists(folder / name)]
    moves = [*reversed(leaving), *((draft / name, folder / name) for name in written)]
    begun: list[tuple[Path, Path]] = []
    try:
        draft.mkdir()
        for name, text in written.items():
            (draft / name).write_text(text, encoding="utf-8", newline="\n")
        for source, target in moves:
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
def _turn(folder: Path) -> Iterator[bool]:
    """Locks the folder itself, which leaves no file behind. Windows and some network file systems cannot."""
    with ExitStack() as stack:
        is_locked = False
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                is_locked = True
        yield is_locked
