"""Options of the commands that have no settings record."""

import os
from pathlib import Path
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")]
Lexicon = Annotated[
    Path | None, typer.Option(help="A table of your own readings, with the columns written and spoken.")
]


def with_ray_address(arguments: list[str]) -> list[str]:
    """Give a bare `--ray` its default address. Typer has no option whose value may be left out."""
    default = f"--ray={os.environ.get('RAY_ADDRESS') or 'local'}"
    following = [*arguments[1:], "-"]
    return [
        default if word == "--ray" and next_word.startswith("-") else word
        for word, next_word in zip(arguments, following, strict=False)
    ]
