"""`kobench gap`"""

from typing import Annotated

import typer

from kobench.cli import comparing, output
from kobench.cli.groups import grouped
from kobench.core.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(grouped(gap))


def gap(
    flags: comparing.RunFlags,
    slices: Annotated[
        bool, typer.Option("--slices", help="Also print the gap by subset, voice, speaker and noise.")
    ] = False,
    include_changed: comparing.IncludeChanged = False,
) -> None:
    """Show what a model loses outside English, and how much is language, audio or hearing."""
    from kobench.analysis.gaps import gaps_as_named
    from kobench.reports import charts
    from kobench.reports.gap_tables import gap_tables
    from kobench.reports.headline import gap_headline

    gaps = gaps_as_named(flags.open(), include_changed=include_changed, seed=flags.seed)
    if not gaps:
        output.warn(gaps.warnings[:-1])
        raise InputError(gaps.warnings[-1])
    headline = gap_headline(gaps.rows) if gaps.rows else None
    figures = [
        *charts.gap_figures(gaps.rows),
        *charts.parts_figures(gaps.rows),
        *charts.degradation_figures(gaps.curves),
    ]
    flags.present(gaps.to_json(), gap_tables(gaps), gap_tables(gaps, slices=slices), headline, figures)
