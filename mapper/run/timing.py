"""Under which timing a program is to run: in lock-step, as on Zeonica, or in both ways."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from mapper.ir.mapping import Tile
from mapper.ir.program import Program
from mapper.ir.types import I32
from mapper.machine.array import across
from mapper.result.result import Result
from mapper.sim.device import Device
from mapper.sim.inputs import scalar_word
from mapper.sim.mesh import Feeds
from mapper.sim.simulate import Launches, programs_of
from mapper.support.errors import InputError, suggestion
from mapper.targets.zeonica.describing import LATENCIES, SPEC, device_of
from mapper.targets.zeonica.reading import Source, changed

TimingName = Literal["lockstep", "zeonica", "both"]


@dataclass(frozen=True)
class TimingChoice:
    name: str | None = None
    arch_spec: Source | None = None
    op_latency: Source | None = None
    feeds: Mapping[str, Sequence[int]] = field(default_factory=dict)  # by port, such as "0,1:WEST"
    folder: Path | None = None  # whose own two files count where none is given

    def chosen(self, program: Program | Launches, target: str, stalls: int | None) -> TimingName:
        """Without a name, lock-step, unless the rest means something only on Zeonica."""
        needs = self._zeonica_only(program)
        names: tuple[TimingName, ...] = get_args(TimingName)
        name = next((each for each in names if each == (self.name or ("zeonica" if needs else "lockstep"))), None)
        if name is None:
            hint = suggestion(str(self.name), names) or f"; use {', '.join(names)}"
            raise InputError(f"unknown timing '{self.name}'{hint}", "timing")
        if name == "lockstep":
            if needs:
                raise InputError(f"{needs} needs Zeonica's timing, not lock-step", "timing")
        elif target != "zeonica":
            raise InputError(f"Zeonica's timing needs a program for --target zeonica, not {target}", "timing")
        elif name == "zeonica" and stalls is not None:
            raise InputError("random stalls are no part of Zeonica's timing", "timing")
        elif name == "both" and (self.feeds or not _is_scheduled(program)):
            raise InputError("a program with feeds, or without compiled_ii, cannot run in lock-step", "timing")
        return name

    def _zeonica_only(self, program: Program | Launches) -> str:
        given = {"an arch_spec": self.arch_spec, "an op-latency file": self.op_latency, "a feed": self.feeds or None}
        found = (what for what, value in given.items() if value is not None)
        return next(found, "" if _is_scheduled(program) else "a program without compiled_ii")

    def device(self, otherwise: Device) -> Device:
        return changed(otherwise, self._file(self.arch_spec, SPEC), self._file(self.op_latency, LATENCIES))

    def device_for(self, result: Result) -> Device:
        device = self.device(device_of(result))
        if device.memory is None:
            raise InputError("a memory that is private to each tile would lose stores; use `memory_mode: shared`", SPEC)
        return device

    def _file(self, given: Source | None, name: str) -> Source | None:
        return self.folder / name if given is None and self.folder and (self.folder / name).exists() else given

    def fed(self) -> Feeds:
        return {_link(port): _words(port, numbers) for port, numbers in self.feeds.items()}

    def named(self, name: TimingName) -> "TimingChoice":
        return replace(self, name=name)


LOCKSTEP = TimingChoice()


def _is_scheduled(program: Program | Launches) -> bool:
    return all(each.ii for each in programs_of(program))


def _link(port: str) -> tuple[Tile, Tile]:
    if found := re.fullmatch(r"\s*\(?([0-9]{1,4})\s*,\s*([0-9]{1,4})\)?\s*:\s*([A-Za-z]+)\s*", port):
        tile = Tile(int(found[1]), int(found[2]))
        if other := across(tile, found[3].upper()):
            return other, tile
    raise InputError(f"'{port[:40]}' is not a port such as 0,1:WEST", "feeds")


def _words(port: str, numbers: Sequence[int]) -> list[int]:
    try:
        return [scalar_word(number, I32, 0) for number in numbers]
    except (InputError, TypeError):
        raise InputError(f"{port} takes a list of whole numbers of 32 bits", "feeds") from None
