"""The command `mapper report`, which writes a saved result as a page and as pictures."""

import os
import sys
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Exit, Option, Typer

import mapper
from mapper.cli.progress import displaying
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
    """Write a result as one HTML page that needs no network. It exits with 1 if the folder's files fail the check."""
    from mapper.result.audit import audit
    from mapper.result.files import REPORT
    from mapper.support.files import write_text
    from mapper.view.pictures import names
    from mapper.view.report import report_html

    with displaying():
        result = mapper.load(folder)
        folder = folder if folder.is_dir() else folder.parent
        page = out or folder / REPORT
        if page.is_dir():
            raise InputError("is a folder; --out takes the name of a file", str(page))
        found = audit(result, folder)
        write_text(page, report_html(result, _summary_link(folder, page), found))
    print(f"wrote {page}")
    if svg:
        with displaying():
            for name in names(result):
                result.picture(name).save(svg / f"{name}.svg")
        print(f"wrote {', '.join(f'{name}.svg' for name in names(result))} to {svg}")
    if found.faults:
        print(f"the files in {folder} fail the check, and the page says so: {found.faults[0]}", file=sys.stderr)
        raise Exit(1)


def _summary_link(folder: Path, page: Path) -> str:
    """Give the URL of the batch's summary, relative to the page, or "" if the result is not part of a batch."""
    from mapper.batch.names import PAGE
    from mapper.batch.store import RECORD

    if not (folder / RECORD).is_file():
        return ""
    for parent in folder.resolve().parents:
        if (parent / PAGE).is_file():
            return quote(os.fsencode(os.path.relpath(parent / PAGE, page.resolve().parent)))
    return ""
