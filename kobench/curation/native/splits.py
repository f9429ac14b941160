"""Splits that share no speaker."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from kobench.core.errors import InputError
from kobench.core.hashing import seeded
from kobench.curation.native.recipe import Recipe
from kobench.curation.native.recordings import Recording


def split_by_speaker(
    recordings: Sequence[Recording], recipe: Recipe, seed: int
) -> dict[str, list[Recording]]:
    """Deal the speakers of each stratum, such as older women from Jeju, to the splits by their shares."""
    if len(recipe.splits) == 1:
        return {next(iter(recipe.splits)): list(recordings)}
    strata: dict[tuple[str, ...], list[str]] = defaultdict(list)
    groups = {_group(one): one for one in recordings}
    for group, one in sorted(groups.items()):
        strata[tuple(one.labels.get(name, "") for name in recipe.balance_splits_by)].append(group)
    if len(groups) < len(recipe.splits):
        raise InputError(
            f"{len(groups)} speakers cannot fill {len(recipe.splits)} splits. Ask for fewer splits."
        )
    total = sum(recipe.splits.values())
    # Carried from one stratum to the next, so that many small strata do not all round the same way.
    owed: Counter[str] = Counter()
    chosen = {}
    for stratum, members in sorted(strata.items()):
        seeded(seed, "split", stratum).shuffle(members)
        for group in members:
            owed.update({name: round(1e6 * share / total) for name, share in recipe.splits.items()})
            chosen[group] = max(recipe.splits, key=owed.__getitem__)
            owed[chosen[group]] -= 1_000_000
    return {name: [one for one in recordings if chosen[_group(one)] == name] for name in recipe.splits}


def _group(recording: Recording) -> str:
    # Where names hold only within a file, its speakers stay together.
    group = recording.scope or recording.speaker
    if not group:
        raise InputError(
            f"{recording.id} has no single labelled speaker, so splits could share one. "
            "Add a `speaker` column, or keep the recipe's one split."
        )
    return group
