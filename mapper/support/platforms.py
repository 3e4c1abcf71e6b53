"""The platforms on which mapper runs. Its native libraries are all published for only a few."""

import platform
import sys
from importlib.util import find_spec

from mapper.support.errors import MapperError

_SUPPORTED = "Python 3.11 to 3.14 on Linux with glibc (x86-64 or ARM64) and on macOS with Apple silicon"
_NATIVE_LIBRARIES = ("islpy", "llvmlite", "numba", "ortools", "pygraphviz")
_POSIX_MODULES = ("fcntl", "resource")  # for the locks on files, and for the limits on child processes


def require_supported_platform() -> None:
    """Raise a MapperError if mapper cannot run here. Any POSIX system that has the libraries will do."""
    if sys.platform == "win32":
        raise MapperError(f"mapper does not run on Windows itself; use it under WSL 2. It needs {_SUPPORTED}.")
    missing = [name for name in (*_POSIX_MODULES, *_NATIVE_LIBRARIES) if not _is_installed(name)]
    if missing:
        here = f"Python {platform.python_version()} on {platform.system()} ({platform.machine()})"
        raise MapperError(
            f"mapper cannot run without {', '.join(missing)}, which {here} lacks. "
            f"pip installs all that mapper needs for {_SUPPORTED}."
        )


def _is_installed(module: str) -> bool:
    """Say whether the module could be imported, without taking the time to import it."""
    return sys.modules.get(module) is not None or find_spec(module) is not None
