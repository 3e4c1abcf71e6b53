"""The clock that every search obeys."""

import math
import threading
import time
from dataclasses import dataclass, field

from mapper.support.deadline import OutOfTime


@dataclass
class Clock:
    """Wall time only ever stops a search. What a search decides depends on `work`, which is repeatable."""

    deadline: float = math.inf  # by time.monotonic
    cancelled: threading.Event = field(default_factory=threading.Event)
    work: float = 0.0  # counted from steps taken; a unit is roughly a second

    @property
    def expired(self) -> bool:
        return self.cancelled.is_set() or time.monotonic() > self.deadline

    def spend(self, work: float = 0.0) -> None:
        self.work += work
        if self.expired:
            raise OutOfTime
