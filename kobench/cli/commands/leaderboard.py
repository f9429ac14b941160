from typing import Annotated

import typer

from kobench.cli import comparing, options


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.EVALUATING)(leaderboard)


def leaderboard(
    runs: comparing.Runs,
    signatures: Annotated[
        bool, typer.Option("--signatures", help="Also print each score's signature.")
    ] = False,
    out: comparing.TableFiles = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Rank models on each benchmark, and show which leads are significant."""
    from dataclasses import asdict

    from kobench.core.errors import InputError
    from kobench.evaluation.comparisons import extras
    from kobench.evaluation.comparisons.leaderboard import find_leaderboard
    from kobench.evaluation.comparisons.study import Study
    from kobench.reports import leaderboard_tables as shown
    from kobench.reports.tables import nonempty

    study = Study.of(comparing.open_runs(runs, out))
    board, latencies = find_leaderboard(study, seed=seed), extras.find_latencies(study)
    confusions, retrievals = extras.find_confusions(study), extras.find_retrievals(study)
    if not board.entries and not retrievals:
        raise InputError("These runs hold no scores under speech or text. Run `kobench eval` with either.")
    result = {
        **board.to_json(),
        "latency": list(map(asdict, latencies)),
        "confusion": [
            {
                "model": each.model,
                "benchmark": each.benchmark,
                "expected": spoken,
                "detected": named,
                "n": count,
            }
            for each in confusions
            for (spoken, named), count in sorted(each.counts.items())
        ],
        "retrieval": [each.model_dump(mode="json", exclude={"format", "version"}) for each in retrievals],
    }
    others = (
        shown.overall_table(board),
        shown.confusion_table(confusions),
        shown.retrieval_table(retrievals),
        shown.latency_table(latencies),
    )
    printed = nonempty(shown.leaderboard_table(board, signatures=signatures), *others)
    comparing.present(result, nonempty(shown.leaderboard_table(board), *others), out, as_json, printed)
