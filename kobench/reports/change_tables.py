"""The tables of `kobench compare`."""

from kobench.analysis.changes import Change, Comparison
from kobench.reports.headline import by_concern
from kobench.reports.labels import about_score, condition_of, item_link
from kobench.reports.tables import STAR, Table, p_value


def change_tables(comparison: Comparison, *, flips: int | None = None) -> list[Table]:
    """`flips` is the most items that are listed for each score and direction."""
    return [
        changes_table(comparison),
        checkpoints_table(comparison),
        subset_changes_table(comparison),
        flips_table(comparison, flips),
    ]


def changes_table(comparison: Comparison) -> Table:
    changes, names = comparison.changes, comparison.checkpoints
    rows = [
        {
            **about_score(each),
            "Before": each.before and each.before.value,
            "After": each.after and each.after.value,
            "Change [95% interval]": each.change,
            "p (Holm)": p_value(each.change),
            "Pairs": each.pairs,
            "Worse": len(each.worse),
            "Better": len(each.better),
            "Missing": each.missing or None,
            "At worst": each.worst if each.missing else None,
        }
        for each in changes
    ]
    notes = [f"Before: {names[0]}. After: {names[-1]}. Worse and Better count questions.", STAR]
    if rates := sorted({each.metric for each in changes if not each.higher_is_better}):
        notes.append(f"Lower is better for {' and '.join(rates)}, so a rise is a loss.")
    if any(each.missing for each in changes):
        notes.append(f"At worst: with the questions that lack a score counted against {names[-1]}.")
    return Table.of("changes", "Changes", rows, notes, keys=4)


def checkpoints_table(comparison: Comparison) -> Table:
    rows = [
        {
            **about_score(each),
            "Checkpoint": step.checkpoint,
            "Score": step.score,
            "Change from the first": step.change,
        }
        for each in comparison.changes
        if len(comparison.checkpoints) > 2
        for step in each.curve
    ]
    return Table.of("checkpoints", "Checkpoints", rows, keys=5)


def subset_changes_table(comparison: Comparison) -> Table:
    rows = [
        {
            **about_score(each),
            "Subset": part.subset,
            "Before": part.before,
            "After": part.after,
            "Change [95% interval]": part.change,
            "Pairs": part.change.n,
        }
        for each in comparison.changes
        for part in each.subsets
    ]
    return Table.of("subset-changes", "Changes by subset", rows, [STAR], keys=5)


def flips_table(comparison: Comparison, most: int | None) -> Table:
    """Only the whole list, which goes to files, has room for every link."""
    listed = [
        (each, flip) for each in by_concern(comparison) for flip in (*each.worse[:most], *each.better[:most])
    ]
    links = [item_link(flip.source_id, **change_view(comparison, each)) for each, flip in listed]
    rows = [
        {
            **about_score(each),
            "Item": flip.id,
            "Subset": flip.subset,
            "Before": flip.before,
            "After": flip.after,
            "Link": link if most is None else None,
        }
        for (each, flip), link in zip(listed, links, strict=True)
    ]
    notes = ["An item's link goes after the address of these runs' report."]
    if most is not None and links:
        total = sum(len(each.worse) + len(each.better) for each in comparison.changes)
        notes = [
            f"Showing {len(rows):,} of {total:,}. --out FILE.csv lists them all, with their links.",
            f"After `kobench report` of these runs, the first is at report/index.html{links[0]}",
        ]
    return Table.of("flips", "Flipped items", rows, notes, keys=5)


def change_view(comparison: Comparison, change: Change) -> dict[str, str]:
    """What a link needs to show a change's two checkpoints side by side."""
    return {
        "model": comparison.checkpoints[-1],
        "benchmark": change.benchmark,
        "language": change.language,
        "metric": change.metric,
        "against": comparison.checkpoints[0],
        "condition": condition_of(change),
    }
