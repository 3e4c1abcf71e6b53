"""The commands that show or check something without mapping it."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

import mapper
from mapper.cli.progress import displaying
from mapper.support.errors import InputError


def check_command(folder: Annotated[Path, Argument(metavar="DIR", help="A result's folder.")]) -> None:
    """Check every program in a folder, and the files that go with them, against its mapping.json."""
    from mapper.result.audit import file_faults, texts_in
    from mapper.result.files import DOCUMENT, program_names

    with displaying():
        result = mapper.load(folder / DOCUMENT)
        texts = texts_in(folder, result)
        faults = list(file_faults(result, texts, f"{folder}{os.sep}"))
    for name, fault in faults:
        print(f"{folder / name}: {fault}", file=sys.stderr)
    if faults:
        raise Exit(1)
    graphs = {name: part.graph for name, part in zip(program_names(result), result.configurations, strict=True)}
    for name in texts:
        size = f", {len(graphs[name].ops)} ops and {len(graphs[name].orders)} orderings" if name in graphs else ""
        print(f"{folder / name}: ok{size}")


def presets_command(name: Annotated[str | None, Argument(help="Print this preset's file.")] = None) -> None:
    """List the arrays that come with mapper, or print one to start your own from."""
    from mapper.machine.catalogue import description, preset_texts

    texts = preset_texts()
    if name is None:
        print("\n".join(f"{each:12}{description(text)}" for each, text in texts.items()))
    elif name in texts:
        print(texts[name], end="")
    else:
        raise InputError(f"no preset is called '{name}'; the presets are {', '.join(texts)}")


def schema_command() -> None:
    """Print the JSON Schema of the architecture file."""
    from mapper.machine.spec import json_schema

    print(json.dumps(json_schema(), indent=2))
