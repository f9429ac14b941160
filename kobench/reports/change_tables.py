"""The tables of `kobench compare`."""

from kobench.analysis.changes import Change, Comparison
from kobench.reports.headline import by_concern
from kobench.reports.labels import about_score, condition_of, item_link
from kobench.reports.tables import STAR, Table, p_value


def change_tables(comparison: Comparison, *, flips: int | None = None) -> list[Table]:
    """Make every table of `kobench compare`, listing at most `flips` items for each score and direction."""
    return [
        changes_table(comparison),
        checkpoints_table(comparison),
        subset_changes_table(comparison),
        flips_table(comparison, flips),
    ]


def changes_table(comparison: Comparison) -> Table:
    """Tabulate each score before and after, with its change."""
    changes, names = comparison.changes, comparison.checkpoints
    rows = [
        {
            **about_score(change),
            "Before": change.before and change.before.value,
            "After": change.after and change.after.value,
            "Change [95% interval]": change.change,
            "p (Holm)": p_value(change.change),
            "Pairs": change.pairs,
            "Worse": len(change.worse),
            "Better": len(change.better),
            "Missing": change.missing or None,
            "At worst": change.worst if change.missing else None,
        }
        for change in changes
    ]
    notes = [f"Before: {names[0]}. After: {names[-1]}. Worse and Better count questions.", STAR]
    if rates := sorted({change.metric for change in changes if not change.higher_is_better}):
        notes.append(f"Lower is better for {' and '.join(rates)}, so a rise is a loss.")
    if any(change.missing for change in changes):
        notes.append(f"At worst: with the questions that lack a score counted against {names[-1]}.")
    return Table.of("changes", "Changes", rows, notes, keys=4)


def checkpoints_table(comparison: Comparison) -> Table:
    """Tabulate each checkpoint's score, where there are more than two."""
    rows = [
        {
            **about_score(change),
            "Checkpoint": step.checkpoint,
            "Score": step.score,
            "Change from the first": step.change,
        }
        for change in comparison.changes
        if len(comparison.checkpoints) > 2
        for step in change.curve
    ]
    return Table.of("checkpoints", "Checkpoints", rows, keys=5)


def subset_changes_table(comparison: Comparison) -> Table:
    """Tabulate the change in each subset."""
    rows = [
        {
            **about_score(change),
            "Subset": part.subset,
            "Before": part.before,
            "After": part.after,
            "Change [95% interval]": part.change,
            "Pairs": part.change.n,
        }
        for change in comparison.changes
        for part in change.subsets
    ]
    return Table.of("subset-changes", "Changes by subset", rows, [STAR], keys=5)


def flips_table(comparison: Comparison, most: int | None) -> Table:
    """List the items whose score changed. Only the whole list, which goes to files, has their links."""
    listed = [
        (change, flip)
        for change in by_concern(comparison)
        for flip in (*change.worse[:most], *change.better[:most])
    ]
    links = [item_link(flip.source_id, **change_view(comparison, change)) for change, flip in listed]
    rows = [
        {
            **about_score(change),
            "Item": flip.id,
            "Subset": flip.subset,
            "Before": flip.before,
            "After": flip.after,
            "Link": link if most is None else None,
        }
        for (change, flip), link in zip(listed, links, strict=True)
    ]
    notes = ["An item's link goes after the address of these runs' report."]
    if most is not None and links:
        total = sum(len(change.worse) + len(change.better) for change in comparison.changes)
        notes = [
            f"Showing {len(rows):,} of {total:,}. --out FILE.csv lists them all, with their links.",
            f"After `kobench report` of these runs, the first is at report/index.html{links[0]}",
        ]
    return Table.of("flips", "Flipped items", rows, notes, keys=5)


def change_view(comparison: Comparison, change: Change) -> dict[str, str]:
    """Give what a link needs to show a change's two checkpoints side by side."""
    return {
        "model": comparison.checkpoints[-1],
        "benchmark": change.benchmark,
        "language": change.language,
        "metric": change.metric,
        "against": comparison.checkpoints[0],
        "condition": condition_of(change),
    }
