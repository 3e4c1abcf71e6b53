"""The command `mapper serve`, which starts the HTTP service."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

commands = Typer()


@commands.command("serve")
def serve_command(
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8000,
    store: Annotated[
        Path | None, Option(metavar="FILE", help="The jobs. [default: ~/.local/state/mapper/jobs-P.sqlite]")
    ] = None,
    keep_hours: Annotated[float, Option(metavar="H", help="How long a job is kept after it ends.")] = 168,
    workers: Annotated[int | None, Option(metavar="N", min=1, help="Solves at once. [default: the cores]")] = None,
    queue: Annotated[int, Option(metavar="N", min=0, help="How many more may wait.")] = 64,
    max_time_limit: Annotated[float, Option(metavar="S", help="The longest time limit of a request.")] = 600,
    max_memory: Annotated[int, Option(metavar="MB", min=500, max=10**9, help="For each worker.")] = 4000,
    token: Annotated[
        str | None, Option("--token", metavar="TEXT", envvar="MAPPER_TOKEN", help="Require this bearer token.")
    ] = None,
    allow_anyone: Annotated[bool, Option("--allow-anyone", help="Serve beyond loopback without a token.")] = False,
    allow_c: Annotated[bool, Option("--allow-c", help="Accept C, which can include this machine's files.")] = False,
) -> None:
    """Serve mapping over HTTP, with a page for trying it at /."""
    from mapper.api.server import serve
    from mapper.api.settings import Settings, cores

    settings = Settings(
        workers=workers or cores(),
        queue=queue,
        max_time_limit=max_time_limit,
        max_memory=max_memory,
        keep_hours=keep_hours,
        allow_c=allow_c,
        allow_anyone=allow_anyone,
        token=token,
    )
    serve(host, port, store, settings)
