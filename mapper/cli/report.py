"""`mapper report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import mapper
from mapper.support.errors import InputError

commands = Typer()


@commands.command("report")
def report_command(
    folder: Annotated[Path, Argument(metavar="DIR", help="A result's folder.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where the page goes. By default, DIR/report.html.")
    ] = None,
    svg: Annotated[Path | None, Option(metavar="DIR", help="Also write each picture to this folder.")] = None,
) -> None:
    """Write a result as one HTML page that needs no network."""
    from mapper.support.files import write_text
    from mapper.view.pictures import names

    result = mapper.load(folder)
    page = out or (folder if folder.is_dir() else folder.parent) / "report.html"
    if page.is_dir():
        raise InputError("is a folder; --out takes the name of a file", str(page))
    write_text(page, result.report())
    print(f"wrote {page}")
    if svg:
        for name in names(result):
            result.picture(name).save(svg / f"{name}.svg")
        print(f"wrote {', '.join(f'{name}.svg' for name in names(result))} to {svg}")
