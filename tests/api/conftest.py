import os
from contextlib import ExitStack, suppress

import pytest

from tools.load_test import Server, wait_for


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With the default flags."""
    server = Server(tmp_path_factory.mktemp("server"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def small_server(tmp_path_factory):
    """One worker and one place in the queue."""
    flags = "--allow-c --workers 1 --queue 1 --max-time-limit 50 --max-memory 600"
    server = Server(tmp_path_factory.mktemp("small"), *flags.split())
    yield server
    server.stop()


@pytest.fixture(scope="session")
def guarded_server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("guarded"), "--token", "sesame")
    yield server
    server.stop()


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(*flags):
            server = Server(tmp_path, *flags)
            stack.callback(server.stop)
            return server

        yield start


class Gate:
    """A request that occupies a worker for as long as a test likes: its C includes a named pipe."""

    def __init__(self, path):
        os.mkfifo(path)
        self.path, self.writer = path, None
        self.request = {"source": f'#include "{path}"\nint kernel(int a) {{ return a + 1; }}', "format": "c"}

    def wait_until_reached(self):
        def connect():
            with suppress(OSError):
                return os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)

        earlier, self.writer = self.writer, wait_for(connect)
        if earlier:
            os.close(earlier)

    def open(self):
        self.path.unlink()
        self.path.touch()
        if self.writer:
            os.close(self.writer)
        self.writer = None


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path / "gate.h")
    yield gate
    gate.open()
