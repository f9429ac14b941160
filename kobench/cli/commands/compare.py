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
            metavar="POINTS", min=0, help="Exit with 1 if a score is clearly worse by more than this."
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

    found = compare_runs(flags.open(), seed=flags.seed)
    reasons = [] if fail_if_worse is None else found.gate(fail_if_worse, allow_unlike=allow_unlike)
    gate = (
        None
        if fail_if_worse is None
        else {"points": fail_if_worse, "passed": not reasons, "reasons": reasons}
    )
    tables = change_tables(found), change_tables(found, flips=flips)
    flags.present(
        {**found.to_json(), "gate": gate}, *tables, change_headline(found), [*change_figures(found)]
    )
    if reasons:
        raise KobenchError("\n  ".join(["The gate failed.", *reasons]))
    if gate:
        output.note(f"The gate passed: no score is clearly worse by more than {fail_if_worse:g} points.")
