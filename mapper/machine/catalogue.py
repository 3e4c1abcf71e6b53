"""The presets, as they are listed to users."""

from mapper.machine.load import presets
from mapper.support.files import read_text, shipped


def preset_texts() -> dict[str, str]:
    return {name: read_text(shipped("arch") / f"{name}.yaml") for name in presets()}


def description(text: str) -> str:
    """A preset's file opens with a comment that describes it."""
    return text.splitlines()[0].removeprefix("# ")
