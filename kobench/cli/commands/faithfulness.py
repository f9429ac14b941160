import typer

from kobench.cli import comparing, options


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EVALUATING)(faithfulness)


def faithfulness(
    runs: comparing.Runs,
    out: comparing.TableFiles = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show whether a model listens, and which items can be answered without listening."""
    from kobench.core.errors import InputError
    from kobench.evaluation.comparisons.faithfulness import NOTHING_TO_TEST, find_faithfulness
    from kobench.reports.faithfulness_tables import faithfulness_tables
    from kobench.reports.terminal import print_warnings

    found = find_faithfulness(comparing.open_runs(runs, out), seed=seed)
    if not found.rows:
        print_warnings(found.warnings)
        raise InputError(NOTHING_TO_TEST)
    printed = faithfulness_tables(found.rows, every_item=False)
    comparing.present(found.to_json(), faithfulness_tables(found.rows), out, as_json, printed)
