"""`kobench curate` and `kobench compose`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kobench.cli import options
from kobench.cli.curating import build_and_print, estimate_and_print
from kobench.cli.groups import grouped
from kobench.core.errors import InputError
from kobench.curation.settings import BuildSettings, ComposeSettings, as_flags


def curate(settings: BuildSettings, json: options.Json = False) -> None:
    """Build a benchmark: translate and voice one, or write questions about native speech.

    With --out alone, it repeats the build in that folder.
    """
    if settings.dry_run:
        estimate_and_print(settings, as_json=json)
    else:
        build_and_print(settings, as_json=json)


def compose(
    kind: Annotated[
        Literal["altered", "position", "memory"],
        typer.Argument(help="Alter a fact, place the evidence in each quarter, or recall an early turn."),
    ],
    file: Annotated[
        Path | None, typer.Argument(help="A table of passages; for memory, a recipe of your own.")
    ] = None,
    *,
    settings: ComposeSettings,
    json: options.Json = False,
) -> None:
    """Build a set that tests listening: altered facts, placed evidence or context memory."""
    if settings.out is None:
        raise InputError("Name the build's folder with --out.")
    build_and_print(BuildSettings.of(as_flags(settings) | {"compose": kind, "source": file}), as_json=json)


def register(app: typer.Typer) -> None:
    for command in (curate, compose):
        app.command()(grouped(command))
