"""Compiles loop kernels to checked programs for coarse-grained reconfigurable arrays.

The names here are the public interface. Each is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mapper.errors import CheckError, InputError, MapperError, SimulationError

if TYPE_CHECKING:
    from mapper.cpsat.search import Progress
    from mapper.fabric.load import presets
    from mapper.files import examples
    from mapper.options import Options
    from mapper.pipeline import map_kernel
    from mapper.result import Result
    from mapper.running import Run, run_program
    from mapper.storage import load
    from mapper.view.comparison import compare

__all__ = [
    "CheckError",
    "InputError",
    "MapperError",
    "Options",
    "Progress",
    "Result",
    "Run",
    "SimulationError",
    "compare",
    "examples",
    "load",
    "map_kernel",
    "presets",
    "run_program",
]

_HOMES = {
    "Options": "options",
    "Progress": "cpsat.search",
    "Result": "result",
    "Run": "running",
    "compare": "view.comparison",
    "examples": "files",
    "load": "storage",
    "map_kernel": "pipeline",
    "presets": "fabric.load",
    "run_program": "running",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mapper' has no attribute '{name}'")
    return getattr(import_module(f"mapper.{_HOMES[name]}"), name)
