"""What comes with mapper: the presets, and the page at `/` with its examples."""

from functools import cache

from jinja2 import Environment, PackageLoader

import mapper
from mapper.api.models import Preset
from mapper.api.settings import Settings
from mapper.machine.catalogue import description, preset_texts
from mapper.machine.load import DEFAULT
from mapper.machine.targets import TARGETS
from mapper.support.files import read_text


@cache
def presets() -> list[Preset]:
    return [Preset(name=name, description=description(text), text=text) for name, text in preset_texts().items()]


@cache
def page(settings: Settings) -> str:
    templates = Environment(loader=PackageLoader("mapper.api", "page"), autoescape=True)
    return templates.get_template("page.html").render(
        examples={name: read_text(path) for name, path in mapper.examples().items()},
        presets=presets(),
        default_preset=DEFAULT,
        targets=TARGETS,
        allow_c=settings.allow_c,
        needs_token=bool(settings.token),
        max_time_limit=settings.max_time_limit,
    )
