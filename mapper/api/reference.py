"""The parts of an OpenAPI document, in words and links for the page at `/docs`."""

import json
import shlex
from typing import Any

from markupsafe import Markup, escape

Schema = dict[str, Any]

_BOUNDS = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most", "exclusiveMaximum": "below"}


def prose(text: str) -> Markup:
    """Turn a description into HTML, in which text between backticks is code."""
    parts = text.split("`")
    return Markup().join(_code(part) if number % 2 else part for number, part in enumerate(parts))


def type_of(schema: Schema) -> Markup:
    """Describe the type that a JSON schema stands for."""
    match schema:
        case {"$ref": path}:
            return Markup('<a href="#{0}">{0}</a>').format(path.rpartition("/")[2])
        case {"anyOf": choices}:
            return Markup(" or ").join(map(type_of, choices))
        case {"enum": values}:
            return Markup(", ").join(_code(json.dumps(value)) for value in values)
        case {"const": value}:
            return _code(json.dumps(value))
        case {"prefixItems": items}:
            return Markup("[{}]").format(Markup(", ").join(map(type_of, items)))
        case {"items": item} if item:
            return Markup("array of {}").format(type_of(item))
        case {"additionalProperties": dict(item)} if item:
            return Markup("object of {}").format(type_of(item))
    bounds = [f"{words} {schema[key]:.12g}" for key, words in _BOUNDS.items() if key in schema]
    name = schema.get("type", "anything")
    return escape(f"{name} ({', '.join(bounds)})" if bounds else name)


def default_of(field: Schema) -> str:
    """Give a field's default as JSON, or "" if it is empty or the field's own type lists the defaults."""
    default = field.get("default")
    return "" if default in (None, "", [], {}) or "$ref" in field else json.dumps(default)


def command(path: str, body: Any, needs_token: bool) -> str:
    """Give a curl command that posts this body, for a shell in which MAPPER is the server's address."""
    token = ' -H "Authorization: Bearer $MAPPER_TOKEN"' if needs_token else ""
    url = "$MAPPER" + path.replace("{id}", "$JOB")
    return f"curl -s \"{url}\" -H 'Content-Type: application/json'{token} \\\n  -d {shlex.quote(json.dumps(body))}"


def _code(text: str) -> Markup:
    return Markup("<code>{}</code>").format(text)
