"""What `mapper serve` was started with, and the limits that no flag changes."""

import ipaddress
import os
from dataclasses import dataclass, field

BODY_BYTES = 8_000_000
GRACE_SECONDS = 15  # past its time limit, a solve still has to emit its program and check it
GRACE_FACTOR = 1.5  # multiplies the time limit, since a longer one allows a larger graph, whose check takes longer
INSPECTION_SECONDS = 60  # for a check, a simulation or a report
STOPPING_SECONDS = 60  # for a cancelled job to make a checked program of what it has found
MAX_CYCLES = 2_000_000  # the longest simulation


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Settings:
    workers: int
    queue: int
    max_time_limit: float
    max_memory: int  # of one worker, in MB
    keep_hours: float
    allow_c: bool
    allow_anyone: bool
    token: str | None = field(repr=False)

    @property
    def threads(self) -> int:
        """The most solver threads that one worker may use."""
        return max(cores() // self.workers, 1)
