"""The pages for people, at `/` and `/docs`. Each is one document, which loads nothing."""

from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from mapper.api import catalogue, reference
from mapper.api.models import TEXT_FORMATS
from mapper.api.settings import Settings
from mapper.frontend.read import COMPILED
from mapper.machine.load import DEFAULT
from mapper.result.options import Options
from mapper.run.timing import TIMED_TARGETS
from mapper.support import limits
from mapper.support.files import read_text
from mapper.targets import DEFAULT_TARGET, TARGETS
from mapper.view.templating import theme

_FOLDER = Path(__file__).with_name("page")
_TEMPLATES = Environment(loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_TEMPLATES.globals["theme"] = theme
_FORMAT_NAMES = {
    "c": "C",
    "cpp": "C++",
    "i": "preprocessed C",
    "ll": "LLVM IR",
    "mlir": "MLIR",
    "dot": "DOT",
    "json": "CGRA-Mapper's JSON",
    "xml": "Morpher's XML",
}


def _policy(*rules: str) -> dict[str, str]:
    """Give the header of a content security policy that allows no network access but what the rules add."""
    no_network = "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:"
    return {"Content-Security-Policy": "; ".join([no_network, *rules])}


FRONT_HEADERS = _policy("script-src 'unsafe-inline' data:", "connect-src 'self'", "frame-ancestors 'none'")
DOCS_HEADERS = _policy("frame-ancestors 'none'")
REPORT_HEADERS = _policy("script-src 'unsafe-inline'", "sandbox allow-scripts allow-downloads")


@cache
def front(settings: Settings) -> str:
    """Render the page on which a user maps a kernel."""
    return _TEMPLATES.get_template("page.html").render(
        examples=catalogue.examples(),
        example_texts={name: read_text(path) for name, path in catalogue.examples().items()},
        presets=catalogue.presets(),
        preset_texts={preset.name: preset.text for preset in catalogue.presets()},
        default_preset=DEFAULT,
        formats={name: _FORMAT_NAMES[name] for name in TEXT_FORMATS},
        refused=() if settings.allow_c else COMPILED,
        options=Options.model_json_schema()["properties"],
        targets={"default": DEFAULT_TARGET, "timed": {name: TARGETS[name].title for name in TIMED_TARGETS}},
        needs_token=bool(settings.token),
        most_bytes=limits.FILE_BYTES,
        max_time_limit=settings.max_time_limit,
        modules={path.name: _as_url(path) for path in sorted(_FOLDER.glob("scripts/*.js"))},
    )


def docs(document: dict[str, Any]) -> str:
    """Render the API's reference from the OpenAPI document."""
    return _TEMPLATES.get_template("docs.html").render(document=document, reference=reference)


def _as_url(module: Path) -> str:
    """Embed a script as a data URL, since a browser would not send the token when it fetched the script."""
    code = module.read_bytes() + f"//# sourceURL={module.name}".encode()
    return f"data:text/javascript;charset=utf-8;base64,{b64encode(code).decode()}"
