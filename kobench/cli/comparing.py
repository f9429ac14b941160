"""What `report` still imports from here."""

from typing import Annotated

import typer

from kobench.cli.commands.comparing import Runs, open_runs

__all__ = ["IncludeChanged", "Runs", "open_runs"]

IncludeChanged = Annotated[
    bool, typer.Option("--include-changed", help="Keep the pairs whose meaning changed in translation.")
]
