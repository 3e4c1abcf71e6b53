"""`mapper serve`."""

from typer import Typer

commands = Typer()
