"""The key under which an answer is kept for reuse, by a batch or the service."""

import hashlib
import json
from pathlib import Path

from mapper.support.files import shipped

_SOURCES = {".py", ".c", ".h", ".html", ".css", ".js"}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def code_digest(package: Path, presets: Path) -> str:
    """Give a digest of the code, the templates and the presets. It does not depend on where they are installed."""
    files = {path.relative_to(package).as_posix(): path for path in package.rglob("*") if path.suffix in _SOURCES}
    files |= {path.name: path for path in presets.glob("*.yaml")}
    return _of_json({name: digest(path.read_bytes()) for name, path in files.items() if path.is_file()})


def cache_key(inputs: object) -> str:
    """Give a key that is the same whenever the same code is given equal inputs."""
    return _of_json([CODE, inputs])


def _of_json(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True, default=str).encode())


# This is computed on import, so that it describes the running code even if another version is installed later.
CODE = code_digest(Path(__file__).parent.parent, shipped("arch"))
