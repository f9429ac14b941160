"""`kobench compare`"""

from typing import Annotated

import typer

from kobench.cli import comparing, output
from kobench.cli.groups import grouped
from kobench.core.errors import KobenchError

_FLIPS_SHOWN = 5


def register(app: typer.Typer) -> None:
    app.command()(grouped(compare))


def compare(
    flags: comparing.RunFlags,
    fail_if_worse: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            min=0,
            help="Exit with 1 if a score or a subset is clearly worse by more than this.",
        ),
    ] = None,
    allow_unlike: Annotated[
        bool, typer.Option("--allow-unlike", help="Let the gate compare scores whose signatures differ.")
    ] = False,
    flips: Annotated[
        int, typer.Option(min=0, help="How many flipped items to print for each score.")
    ] = _FLIPS_SHOWN,
) -> None:
    """Show what changed from the first run to the last, and on which items."""
    from kobench.analysis.changes import compare_runs
    from kobench.reports.change_tables import change_tables
    from kobench.reports.charts import change_figures
    from kobench.reports.headline import change_headline

    comparison = compare_runs(
        flags.open(), seed=flags.seed, fail_if_worse=fail_if_worse, allow_unlike=allow_unlike
    )
    flags.present(
        comparison.to_json(),
        change_tables(comparison),
        change_tables(comparison, flips=flips),
        change_headline(comparison),
        list(change_figures(comparison)),
    )
    gate = comparison.gate
    if gate and not gate.passed:
        raise KobenchError("\n  ".join(["The gate failed.", *gate.reasons]))
    if gate:
        output.note(
            f"The gate passed: no score or subset is clearly worse by more than {gate.points:g} points."
        )
