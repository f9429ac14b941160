"""Which runs are checkpoints of one model, and in which order they come."""

import re
from collections import defaultdict
from collections.abc import Sequence

from kobench.core.runs import Run

# A whole number, such as a step, perhaps in thousands. A version such as 2.5 is left as part of the name.
_STEP = re.compile(r"(?<!\d)(?<!\d\.)(\d+)(?!\.?\d)(k\b)?")


def are_checkpoints(names: Sequence[str]) -> bool:
    """Whether there are several names, and they differ only in their numbers."""
    return len(names) > 1 and len(set(map(_without_steps, names))) == 1


def by_step(name: str) -> tuple[int, ...]:
    """Give a key that sorts `step-500` before `step-1000` and `step-2k`."""
    return tuple(int(digits) * (1000 if thousands else 1) for digits, thousands in _STEP.findall(name))


def order_by_step(names: Sequence[str]) -> list[int]:
    """Give the positions of the names, with each series of three or more put in the order of its numbers.

    A shell sorts `runs/*` as 1000, 10000, 2000, 500. A series that someone typed from last to first stays as
    it is, and so does any name outside a series, such as `base`.
    """
    series = defaultdict(list)
    for position, name in enumerate(names):
        series[_without_steps(name)].append(position)
    order = list(range(len(names)))
    for positions in series.values():
        given = [names[position] for position in positions]
        is_reversed = given == sorted(given, key=by_step, reverse=True) and given != sorted(given)
        if len(positions) > 2 and not is_reversed:
            in_order = sorted(positions, key=lambda position: by_step(names[position]))
            for position, moved in zip(positions, in_order, strict=True):
                order[position] = moved
    return order


def order_of_checkpoints(names: Sequence[str], folders: Sequence[str], warnings: list[str]) -> list[int]:
    """Order checkpoints by the numbers in their names, or else their folders'. Warn if any moves."""
    as_given = list(range(len(names)))
    has_series = len(set(map(_without_steps, names))) < len(names) - 1
    order = order_by_step(names if has_series else folders)
    if order != as_given:
        listed = ", ".join(names[position] for position in order)
        warnings.append(f"The checkpoints are taken in the order of their numbers: {listed}.")
    return order


def group_by_checkpoint(runs: Sequence[Run]) -> list[list[Run]]:
    """Join the runs that only add languages, benchmarks or conditions to one model's."""
    groups: list[list[Run]] = []
    for run in runs:
        model, scores = run.manifest().model, stored_scores([run])
        for group in groups:
            if group[0].manifest().model == model and not stored_scores(group) & scores:
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def stored_scores(runs: Sequence[Run]) -> set[tuple[str, ...]]:
    """Name each score that the runs hold, by benchmark, language, metric, mode and degradation."""
    return {
        (result.benchmark, result.language, result.metric, result.condition, result.degradation)
        for run in runs
        for result in run.manifest().results
    }


def _without_steps(name: str) -> str:
    return _STEP.sub("#", name)
