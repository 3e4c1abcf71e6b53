"""The presets, as they are listed to users."""

from mapper.machine.load import presets
from mapper.support.files import read_text, shipped


def preset_texts() -> dict[str, str]:
    return {name: read_text(shipped("arch") / f"{name}.yaml") for name in presets()}


def description(text: str) -> str:
    """Give a preset's description, which is the comment that its file opens with."""
    return text.splitlines()[0].removeprefix("# ")
