"""A damaged cache of compiled code heals. Each use is a process of its own, since bad machine code would abort it."""

import os
import shutil
import subprocess
import sys

import pytest

from mapper.heuristic.cache import HEURISTIC
from mapper.sim.loops.cache import LOOPS
from mapper.targets.zeonica.timing.cache import TIMED_LOOPS
from tests.support import ROOT, long

PROGRAM = """
from mapper.support.numba_cache import NumbaCache
from mapper.support.jit import entry

@entry
def triple(x):
    return 3 * x

NumbaCache("a test", "a moment", [], (), lambda: [triple], lambda: triple(1)).load(print)
print("loaded" if triple.stats.cache_hits else "compiled", triple(14), triple(0.5))
"""
COMPILED, LOADED = "compiling a test, once; this takes a moment\ncompiled 42 1.5\n", "loaded 42 1.5\n"


def rewritten(pattern, change):
    def damage(folder):
        (file,) = folder.glob(pattern)
        file.write_bytes(change(file.read_bytes()))

    return damage


def replaced_by_a_file(folder):
    shutil.rmtree(folder)
    folder.write_text("no folder")


DAMAGE = {
    "garbage in the code": rewritten("*.nbc", lambda data: data.replace(b"\x7fELF", b"\xff" * 4)[:-1] + b"x"),
    "truncated index": rewritten("*.nbi", lambda data: data[:40]),
    "truncated code": rewritten("*.nbc", lambda data: data[: len(data) // 2]),
    "empty code": rewritten("*.nbc", lambda data: b""),
    "empty index": rewritten("*.nbi", lambda data: b""),
    "garbage in the index": rewritten("*.nbi", lambda data: data[::-1]),
    "garbage in the checksums": rewritten("checksums", lambda data: b"\xff" + data),
    "missing code": lambda folder: next(folder.glob("*.nbc")).unlink(),
    "a file for the folder": replaced_by_a_file,
}


def use(home, cache):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), "PYTHONPATH": str(ROOT)}
    return subprocess.check_output([sys.executable, home / "program.py"], env=environment, text=True)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with the program, and the cache that it has filled."""
    folder = tmp_path_factory.mktemp("code")
    (folder / "program.py").write_text(PROGRAM)
    assert use(folder, folder / "cache") == COMPILED
    return folder


@pytest.mark.parametrize("damage", [*list(DAMAGE)[:2], *long(*list(DAMAGE)[2:])])
def test_a_damaged_cache_is_filled_again_once(home, tmp_path, damage):
    cache = shutil.copytree(home / "cache", tmp_path / "cache")
    (folder,) = cache.glob("mapper/*")
    DAMAGE[damage](folder)
    assert use(home, cache) == COMPILED
    assert use(home, cache) == LOADED


def test_each_cache_has_a_folder_of_its_own():
    assert len({cache._folder for cache in (HEURISTIC, LOOPS, TIMED_LOOPS)}) == 3


OBJECT_PROGRAM = """
import sys

from mapper.support.object_cache import ObjectCache

def examples():
    from mapper.support.jit import compiled

    @compiled
    def scaled(x, factor):
        return int(x * factor)

    return {scaled: (1, 1.0)}

print(ObjectCache("a test", "a moment", [], (), examples).call("scaled", 14, 3.0), "numba" in sys.modules)
"""


def test_an_object_file_is_loaded_without_numba_and_made_again_if_damaged(tmp_path):
    (tmp_path / "program.py").write_text(OBJECT_PROGRAM)
    cache = tmp_path / "cache"
    assert (use(tmp_path, cache), use(tmp_path, cache)) == ("42 True\n", "42 False\n")
    (folder,) = cache.glob("mapper/*")
    rewritten("*.o", lambda data: data[: len(data) // 2])(folder)
    assert (use(tmp_path, cache), use(tmp_path, cache)) == ("42 True\n", "42 False\n")
