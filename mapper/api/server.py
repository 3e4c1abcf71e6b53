"""Opening the port and the store, and serving until stopped."""

import os
import re
import socket
import sys
from pathlib import Path

import uvicorn

from mapper.api.app import create_app
from mapper.api.jobs import Jobs
from mapper.api.settings import Settings, cores, is_loopback
from mapper.api.store import Store
from mapper.heuristic.cache import HEURISTIC
from mapper.library import SLOW_IMPORTS
from mapper.sim.loops.cache import LOOPS
from mapper.support import limits
from mapper.support.errors import InputError, reading
from mapper.support.isolation import preload
from mapper.targets import BACKENDS

_LONGEST_SOLVE_SECONDS = 7 * 24 * 3600


def serve(host: str, port: int, store_path: Path | None, settings: Settings) -> None:
    _refuse_unsound(host, settings)
    with _listen(host, port) as listener:
        port = listener.getsockname()[1]
        store_path = store_path or _default_store(port)
        app = create_app(Jobs(Store(store_path), settings))
        _fill_code_caches()
        preload(["mapper.api.tasks", *SLOW_IMPORTS])
        address = f"[{host}]" if ":" in host else host
        print(f"serving on http://{address}:{port} with jobs in {store_path}", file=sys.stderr)
        config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def _fill_code_caches() -> None:
    """Compile the inner loops now, so that no request spends its time limit on that."""

    def announce(message: str) -> None:
        print(message, file=sys.stderr)

    HEURISTIC.fill(announce)
    LOOPS.fill(announce)
    for backend in BACKENDS.values():
        if backend.timing:
            backend.timing.fill_cache(announce)


def _refuse_unsound(host: str, settings: Settings) -> None:
    """Refuse settings that are out of range, or that would open the server to others by accident."""
    if not (is_loopback(host) or settings.token or settings.allow_anyone):
        raise InputError(f"'{host}' is not loopback, so others could connect; set --token, or --allow-anyone", "--host")
    if settings.token is not None and not re.fullmatch(r"[!-~]+", settings.token):
        raise InputError("a token is one or more ASCII characters, with no spaces", "--token")
    with reading("--workers"):
        limits.enforce("the number of workers, at one per core,", settings.workers, cores())
    if not 0 < settings.max_time_limit <= _LONGEST_SOLVE_SECONDS:
        raise InputError(f"it must be above 0, and within the limit of {_LONGEST_SOLVE_SECONDS} s", "--max-time-limit")
    if not settings.keep_hours > 0:
        raise InputError("it must be above 0", "--keep-hours")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}, port {port}: {str(error.strerror).split(' (')[0]}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _default_store(port: int) -> Path:
    """Give the default path of the job store. Each port has its own, so that two servers can run side by side."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "mapper", f"jobs-{port}.sqlite")
