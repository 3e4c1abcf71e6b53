"""What comes with mapper: the presets, and the kernels that the format `example` can name."""

from functools import cache
from pathlib import Path

from mapper.api.models import Preset
from mapper.frontend.read import SUFFIXES
from mapper.machine.catalogue import description, preset_texts
from mapper.support.errors import InputError, suggestion
from mapper.support.files import shipped


@cache
def presets() -> list[Preset]:
    return [Preset(name=name, description=description(text), text=text) for name, text in preset_texts().items()]


@cache
def examples() -> dict[str, Path]:
    """Give the shipped sources by name: first the simple kernels, and then those of each folder."""
    paths = [*sorted(shipped("examples").glob("*")), *sorted(shipped("examples").glob("*/*"))]
    return {path.stem: path for path in paths if path.suffix in SUFFIXES}


def example(name: str) -> Path:
    if name not in examples():
        known = suggestion(name[:80], examples()) or f"; the examples are {', '.join(examples())}"
        raise InputError(f"no example is called '{name[:80]}'{known}", "source")
    return examples()[name]
