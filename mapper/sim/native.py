"""Running a kernel's original on this machine, so that mapper's own reading of it is checked too.

The original is machine code by the time it runs: give this only kernels that are trusted as much as a script.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mapper.ir.ops import Signature
from mapper.ir.original import Original
from mapper.support.errors import MapperError, SimulationError

SECONDS = 10.0


class NativeImpossible(MapperError):
    """This kernel, or these arguments, cannot be run natively. The text says why; nothing is wrong with either."""


class NativeFailure(SimulationError):
    """The original itself crashed, or did not return."""


@dataclass(frozen=True)
class NativeRun:
    word: int | None  # what it returned; for a pointer, a word address
    memory: dict[int, int]  # the words afterwards, but for local arrays, whose lives have ended
    changed: frozenset[int]
    sizes: frozenset[int]  # of the scalars that the kernel can reach, in bytes

    def agrees(self, place: int, word: int) -> bool:
        """Storing a narrow value that is there already clears the word's upper bits, which bytes cannot show."""
        want = self.memory.get(place, word)
        return word == want or (place not in self.changed and any(word == want % 256**size for size in self.sizes))


@dataclass(frozen=True)
class Call:
    original: Original
    signature: Signature
    arguments: tuple[int, ...]
    memory: dict[int, int]
    seconds: float


def run_native(
    original: Original,
    signature: Signature,
    arguments: Sequence[int],
    memory: Mapping[int, int],
    seconds: float = SECONDS,
) -> NativeRun:
    """Takes the words that the simulator takes, with the kernel's own among `memory`, and changes none.

    The child is a new interpreter. One from `multiprocessing` would run an unguarded script of the user's again.
    """
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "mapper.sim.native_process"],
            input=pickle.dumps(Call(original, signature, tuple(arguments), dict(memory), seconds)),
            capture_output=True,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            check=False,
        )
    except OSError as error:
        raise NativeImpossible(f"no process could be started: {error.strerror}") from None
    if -done.returncode == signal.SIGALRM:
        raise NativeFailure(f"run natively, the kernel has not returned after {seconds:g} s")
    if -done.returncode in (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP):
        cause = "a division by zero or one that overflows" if -done.returncode == signal.SIGFPE else "a bad address"
        raise NativeFailure(
            f"run natively, the kernel crashes ({signal.strsignal(-done.returncode)}), as after {cause}"
        )
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
        raise NativeImpossible(said or f"its process ended with the code {done.returncode}")
    run: NativeRun = pickle.loads(done.stdout)
    return run
