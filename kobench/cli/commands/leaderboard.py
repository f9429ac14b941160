"""`kobench leaderboard`"""

from typing import Annotated

import typer

from kobench.cli import comparing
from kobench.cli.groups import grouped

_DIFFERENCES_PRINTED = 3


def register(app: typer.Typer) -> None:
    app.command()(grouped(leaderboard))


def leaderboard(
    flags: comparing.RunFlags,
    signatures: Annotated[
        bool, typer.Option("--signatures", help="Also print each score's signature.")
    ] = False,
) -> None:
    """Rank models on each benchmark, and show which leads are significant."""
    from kobench.analysis.leaderboard import find_leaderboard
    from kobench.core.errors import InputError
    from kobench.reports import leaderboard_tables as shown

    board = find_leaderboard(flags.open(), seed=flags.seed)
    if not board.entries and not board.retrievals:
        raise InputError("These runs hold no scores under speech or text. Run `kobench eval` with either.")
    others = (
        shown.overall_table(board),
        shown.official_table(board),
        shown.published_table(board),
        *shown.subset_tables(board),
        shown.confusion_table(board.confusions),
        shown.retrieval_table(board.retrievals),
        shown.latency_table(board.latencies),
        shown.usage_table(board),
    )
    written = [shown.leaderboard_table(board), *others, shown.differing_table(board, most=None)]
    printed = [
        shown.leaderboard_table(board, signatures=signatures),
        *others,
        shown.differing_table(board, most=_DIFFERENCES_PRINTED),
    ]
    flags.present(board.to_json(), written, printed)
