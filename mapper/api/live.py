"""What is known of an unfinished job beyond its row in the store."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from mapper.api.models import Job


@dataclass
class Live:
    """A job that is queued or running."""

    turn: asyncio.Task[None]  # waits for a worker, and then runs the job
    started: float | None = None  # on the scale of time.monotonic; None while it is queued
    progress: dict[str, Any] = field(default_factory=dict)  # fields of Job
    has_mapped: bool = False  # whether at least one configuration has a mapping
    is_cancelled: bool = False

    def hear(self, progress: dict[str, Any]) -> None:
        """Record the progress that the worker reports."""
        self.progress = progress
        self.has_mapped |= progress["best_ii"] is not None

    def job(self, id: str) -> Job:
        if self.started is None:
            return Job(id=id, state="queued")
        return Job(id=id, state="running", seconds=round(time.monotonic() - self.started, 1), **self.progress)
