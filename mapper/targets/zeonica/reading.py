"""Reading `arch_spec.yaml` and an op-latency file, with Zeonica's defaults. As there, 0 stands for a default."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from mapper.ir.types import WORD_BYTES
from mapper.machine.array import MOST_BANKS, Memory
from mapper.support import limits
from mapper.support.errors import InputError, first_problem, reading, spelt, suggestion
from mapper.support.files import parse_yaml, read_text, yaml_line
from mapper.targets.backend import Source
from mapper.targets.zeonica.device import DRAM, Device, Latencies

_DEPTH = 4_096  # the deepest buffer that may be asked for
_LATENCY = 5  # the default latency of a bank
_NAME = BeforeValidator(lambda name: str(name).strip().lower().replace("-", "_"))


class _Part(BaseModel):
    """A section of one of the two files, in which a blank value counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        return {key: x for key, x in data.items() if x not in (None, "")} if isinstance(data, dict) else data


class _Share(_Part):
    group: int = 0
    base: int = 0


class _Device(_Part):
    memory_mode: Annotated[Literal["shared", "simple", "local"], _NAME] | None = None
    shared_memory_model: Annotated[Literal["banked", "ideal"], _NAME] | None = None
    shared_memory_banks: int = Field(0, ge=0, le=MOST_BANKS)
    shared_memory_base_latency: int = Field(0, ge=0, le=limits.TIME)
    shared_memory_bank_interleave_bytes: int = Field(0, ge=0, le=2**32)
    port_incoming_buffer_depth: int | None = Field(None, ge=1, le=_DEPTH)
    port_outgoing_buffer_depth: int | None = Field(None, ge=1, le=_DEPTH)
    memory_share: list[_Share] = []

    @property
    def is_ideal(self) -> bool:
        """Whether the memory is the ideal one, which is the default of a shared memory."""
        return self.shared_memory_model == "ideal" or (self.memory_mode == "shared" and not self.shared_memory_model)

    @model_validator(mode="before")
    @classmethod
    def _spelt_right(cls, data: Any) -> Any:
        """Refuse a key that is close to a known one. Other unknown keys are Zeonica's business."""
        if not isinstance(data, dict):
            return data
        for key in data:
            if key not in cls.model_fields and (near := suggestion(str(key), cls.model_fields)):
                raise ValueError(f"unknown key '{key}'{near}")
        return data


class _Simulator(_Part):
    execution_policy: Annotated[str, _NAME] = "in_order_dataflow"
    enable_fifo_model: bool = False
    device: _Device = Field(default_factory=lambda: _Device.model_validate({}))


class _Spec(_Part):
    simulator: _Simulator

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, data: Any) -> Any:
        """Let a file that is plainly Zeonica's leave out `simulator`. Any other without it was given by mistake."""
        is_own = isinstance(data, dict) and "cgra_defaults" in data
        return data | {"simulator": data.get("simulator") or {}} if is_own else data


class _Latencies(_Part):
    default_latency: int = Field(0, ge=0, le=limits.TIME)
    opcodes: dict[
        Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1)],
        Annotated[int, Field(ge=1, le=limits.TIME)],
    ] = {}


Model = TypeVar("Model", bound=_Part)


def changed(device: Device, spec: Source | None, latencies: Source | None) -> Device:
    """Give the device with what these files say. Its buffers stay as they are if `spec` is silent on them."""
    if spec is not None:
        device = _with_spec(device, spec)
    if latencies is not None:
        file = _read(_Latencies, latencies, "op_latency")
        if not file.model_fields_set:
            raise InputError("has neither `opcodes` nor `default_latency`", _name(latencies, "op_latency"))
        device = replace(device, latencies=Latencies(file.opcodes, file.default_latency or 1))
    return device


def _with_spec(device: Device, spec: Source) -> Device:
    simulator = _read(_Spec, spec, "arch_spec").simulator
    keys = simulator.device
    with reading(_name(spec, "arch_spec")):
        if simulator.execution_policy not in ("in_order_dataflow", "dynamic") or simulator.enable_fifo_model:
            raise InputError("only `execution_policy: in_order_dataflow` without `enable_fifo_model` is supported")
        memory = _memory(keys, device.memory)
    default_depth = 1 if keys.memory_mode else None  # a file with a mode is Zeonica's own, and has its defaults
    incoming = keys.port_incoming_buffer_depth or default_depth or device.incoming
    outgoing = keys.port_outgoing_buffer_depth or default_depth or device.outgoing
    return replace(device, memory=memory, is_ideal=keys.is_ideal, incoming=incoming, outgoing=outgoing)


def _memory(keys: _Device, otherwise: Memory | None) -> Memory | None:
    """Give the shared memory, or None for a private one. As in an architecture file, any number asks for banks."""
    if keys.memory_mode in ("simple", "local"):
        return None
    if len({each.group for each in keys.memory_share}) > 1 or any(each.base for each in keys.memory_share):
        raise InputError("memory_share is supported only with one group and no base, so that all tiles see one memory")
    if keys.is_ideal:
        return DRAM
    banks, latency = keys.shared_memory_banks, keys.shared_memory_base_latency
    interleave = keys.shared_memory_bank_interleave_bytes
    if not (keys.shared_memory_model or banks or latency or interleave):
        return otherwise
    return Memory(banks or 1, latency or _LATENCY, interleave or WORD_BYTES)


def _name(source: Source, otherwise: str) -> str:
    """Name a source in an error: by its path, or else by the keyword that it was given as."""
    return otherwise if isinstance(source, Mapping) else os.fspath(source)


def _read(model: type[Model], source: Source, name: str) -> Model:
    text = "" if isinstance(source, Mapping) else read_text(Path(source))
    with reading(_name(source, name), text):
        try:
            return model.model_validate(dict(source) if isinstance(source, Mapping) else parse_yaml(text))
        except ValidationError as error:
            key, cause = first_problem(error)
            line = yaml_line(text, key) if text else 0
            raise InputError(f"{spelt(key)}: {cause}" if key else cause, line=line) from None
