"""Where a command's words go: results to stdout, progress and notes to stderr."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from kobench.core.errors import KobenchError

_REASONS_SHOWN = 3


def reserve_stdout() -> None:
    """Send what libraries and users' plug-ins print to stderr, so that only `print_json` reaches stdout."""
    sys.stdout = sys.stderr


def print_json(value: dict[str, Any]) -> None:
    stdout = sys.__stdout__ if sys.stdout is sys.stderr else sys.stdout
    print(json.dumps(value, ensure_ascii=False, allow_nan=False), file=stdout, flush=True)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def fail_with_reasons(reasons: Counter[str], what: str) -> None:
    """End with exit code 1 and the commonest reasons, if anything failed."""
    for reason, count in reasons.most_common(_REASONS_SHOWN):
        note(f"{count} x {reason}")
    if reasons:
        raise KobenchError(f"{what}: {reasons.total()}. Run the same command again to retry only those.")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A progress bar on stderr. Call the result with the number done and the total, if it is known."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    bar = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), redirect_stdout=False)
    task = bar.add_task(label, total=None)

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
