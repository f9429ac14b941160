"""How the commands that build report their work."""

from dataclasses import asdict

from kobench.cli.output import fail_with_reasons, note, print_json, progress, say
from kobench.core.errors import KobenchError
from kobench.curation.settings import BuildSettings


def build_and_print(settings: BuildSettings, *, as_json: bool) -> None:
    """Make the build, then print its counts, its notes and what it cost."""
    from kobench.core.builds import Build
    from kobench.core.concurrency import run_sync
    from kobench.curation.building import run_build

    with progress("Building") as on_progress:
        summary = run_sync(run_build(settings, on_progress))
    out, counts = settings.out, summary.counts
    report = {"build": str(out), **counts.model_dump()}
    if summary.replaced:
        note(
            f"{out} held items from {summary.replaced}. They are replaced; their calls and reviews are kept."
        )
    if not settings.corpus and not settings.compose:
        report["redone"] = summary.redone
        note(f"{summary.redone} of {summary.rows} rows were made anew; the rest were unchanged or dropped.")
    for remark in (*summary.notes, *Build(out).manifest().voices_by_language()):
        note(remark)
    if summary.spent.is_anything:
        report["spent"] = asdict(summary.spent)
        note(str(summary.spent))
    if as_json:
        print_json(report)
    else:
        say(f"{out}: {counts.items} items, {counts.flagged} of them flagged; {counts.dropped} dropped.")
        if counts.flagged or counts.dropped:
            note(f"`kobench status {out}` shows why.")
    fail_with_reasons(summary.failures, "Items that lost a model call")
    if settings.compose and not counts.items:
        first = next(Build(out).dropped())
        raise KobenchError(f"Every row was dropped, such as {first.source_id}: {first.reason}")


def estimate_and_print(settings: BuildSettings, *, as_json: bool) -> None:
    """Print the calls that the build still needs, without making any."""
    from kobench.core.concurrency import run_sync
    from kobench.curation.building import estimate

    total = run_sync(estimate(settings))
    if as_json:
        print_json(asdict(total))
    else:
        say(f"{total}\nNothing was called.")
