"""Where a command's words go: results to stdout, progress and notes to stderr. Escape codes stay text."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from kobench.core.errors import KobenchError
from kobench.core.escaping import printable

_REASONS_SHOWN = 3


def reserve_stdout() -> None:
    """Send what libraries and users' plug-ins print to stderr, so that only `print_json` reaches stdout."""
    sys.stdout = sys.stderr


def print_json(value: dict[str, Any]) -> None:
    """Print one JSON object on the real stdout, also where `reserve_stdout` has diverted it."""
    stdout = sys.__stdout__ if sys.stdout is sys.stderr else sys.stdout
    print(printable(json.dumps(value, ensure_ascii=False, allow_nan=False)), file=stdout, flush=True)


def say(text: object = "") -> None:
    """Print a line of results on stdout."""
    print(printable(str(text)), flush=True)


def note(message: str) -> None:
    """Print a remark on stderr."""
    print(printable(message), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    """Print each warning on stderr."""
    for warning in warnings:
        note(f"warning: {warning}")


def print_table(
    title: str, rows: Sequence[Mapping[str, Any]], notes: Sequence[str] = (), keys: int = 0
) -> None:
    """Print rows as a table on stdout. The arguments are those of `Table.of`."""
    from kobench.reports.tables import Table
    from kobench.reports.terminal import print_tables

    print_tables([Table.of("", title, rows, notes, keys)])


def fail_with_reasons(reasons: Counter[str], what: str) -> None:
    """End with exit code 1 and the commonest reasons, if anything failed."""
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        note(f"{count} x {reason}")
    if reasons:
        raise KobenchError(f"{what}: {reasons.total()}. Run the same command again to retry only those.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show a progress bar on stderr. Call the result with the number done and the total, if known."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    bar = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task(printable(label), total=None)

    def update(done: int, total: int | None) -> None:
        # Starting late keeps an empty bar from standing above an error about the input.
        if not bar.live.is_started:
            bar.start()
        bar.update(task, completed=done, total=total)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
