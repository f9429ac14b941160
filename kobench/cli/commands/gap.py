from typing import Annotated

import typer

from kobench.cli import comparing, options


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EVALUATING)(gap)


def gap(
    runs: comparing.Runs,
    slices: Annotated[
        bool, typer.Option("--slices", help="Also print the gap by subset, voice, speaker and noise.")
    ] = False,
    include_changed: comparing.IncludeChanged = False,
    out: comparing.TableFiles = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show what a model loses outside English, and how much of it is language or speech."""
    from kobench.core.errors import InputError
    from kobench.evaluation.comparisons.gaps import find_gaps, why_no_gap
    from kobench.evaluation.comparisons.study import Study
    from kobench.reports.gap_tables import gap_tables
    from kobench.reports.terminal import print_warnings

    study = Study.of(comparing.open_runs(runs, out))
    gaps = find_gaps(study, include_changed=include_changed, seed=seed)
    if not gaps:
        print_warnings(gaps.warnings)
        raise InputError(why_no_gap(study))
    comparing.present(gaps.to_json(), gap_tables(gaps), out, as_json, gap_tables(gaps, slices=slices))
