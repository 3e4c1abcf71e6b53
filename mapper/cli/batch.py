"""`mapper batch`."""

from typer import Typer

commands = Typer()
