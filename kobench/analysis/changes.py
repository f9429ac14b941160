"""What changed from the first checkpoint to the last, and whether a release gate lets that pass."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from kobench.analysis.pairing import MODES, OF_THE_MODEL, Pairing, Side, scored_in_all, signature_differences
from kobench.analysis.study import Study, distinct_names, pad_statistics
from kobench.analysis.trials import MISSING, Questions, ScoredTrial, ScoreTable, TableReader
from kobench.core.errors import InputError
from kobench.core.items import Mode
from kobench.core.runs import Run
from kobench.stats import (
    ALPHA,
    FEWEST_TO_DETECT,
    Difference,
    Estimate,
    apply_holm,
    difference,
    difference_json,
)

if TYPE_CHECKING:
    import pandas

# A score's benchmark, language, metric, mode and degradation.
_ScoreKey = tuple[str, str, str, Mode, str]
# Beyond this many questions, a collapse of any score worth keeping is clear.
_PLENTY = 1000
# One or two questions that all get worse are never taken for a collapse.
_FEWEST_TO_COLLAPSE = 3
# A whole number, such as a step, perhaps in thousands. A version such as 2.5 is left as part of the name.
_STEP = re.compile(r"(?<!\d)(?<!\d\.)(\d+)(?!\.?\d)(k\b)?")


# The change in one score


@dataclass(frozen=True, slots=True)
class Flip:
    """A question whose score changed. `id` is its first item's."""

    source_id: str
    id: str
    subset: str
    before: float
    after: float


@dataclass(frozen=True)
class SubsetChange:
    """The change on one subset's questions."""

    subset: str
    before: float
    after: float
    change: Difference
    # How many of its questions got worse, and how many changed at all.
    worse: int
    flipped: int


@dataclass(frozen=True)
class CheckpointScore:
    """One checkpoint's score and its change from the first, on the questions that both have a score for."""

    checkpoint: str
    score: Estimate | None
    change: Difference | None


@dataclass(frozen=True)
class Change:
    """The last checkpoint minus the first, on the questions that both have a score for."""

    benchmark: str
    language: str
    metric: str
    condition: str
    degradation: str
    higher_is_better: bool
    # A lower score under silence, or a slower speaking rate, is no worse, so no gate checks it.
    gated: bool
    # The parts of the signatures that differ.
    unlike: tuple[str, ...]
    curve: tuple[CheckpointScore, ...]
    # How many of the first checkpoint's questions lack a score in either.
    missing: int = 0
    # The change with those counted against the last checkpoint, in all and in each subset that has any.
    # There is none if the metric cannot say what they could have scored.
    worst: Difference | None = None
    worst_by_subset: dict[str, Difference] = field(default_factory=dict)
    before: Estimate | None = None
    after: Estimate | None = None
    change: Difference | None = None
    # For a plain mean of few questions: the change if the last checkpoint had got every question wrong.
    collapse: Difference | None = None
    subsets: tuple[SubsetChange, ...] = ()
    worse: tuple[Flip, ...] = field(default=(), repr=False)
    better: tuple[Flip, ...] = field(default=(), repr=False)

    @property
    def pairs(self) -> int:
        return self.change.n if self.change else 0

    @property
    def label(self) -> str:
        condition = "+".join(filter(None, (self.condition, self.degradation)))
        return f"{self.benchmark} ({self.language}, {condition}, {self.metric})"

    def loss(self, change: float) -> float:
        """Turn a change in this score into the points that it is worse by."""
        return round(-change if self.higher_is_better else change, 9)

    def to_json(self) -> dict[str, Any]:
        """Give this score's row of `kobench compare --json`."""
        return {
            "benchmark": self.benchmark,
            "language": self.language,
            "condition": self.condition,
            "degradation": self.degradation,
            "metric": self.metric,
            **_change_json(self.change),
            "before": self.before and self.before.value,
            "after": self.after and self.after.value,
            "higher_is_better": self.higher_is_better,
            "unlike": list(self.unlike),
            "missing": self.missing,
            "worst_change": self.worst and self.worst.value,
            "subsets": [
                {
                    "subset": part.subset,
                    "before": part.before,
                    "after": part.after,
                    **_change_json(part.change),
                }
                for part in self.subsets
            ],
            "worse": list(map(asdict, self.worse)),
            "better": list(map(asdict, self.better)),
            "curve": [
                {
                    "checkpoint": step.checkpoint,
                    "score": step.score and step.score.value,
                    "score_ci95": step.score and list(step.score.ci95),
                    **_change_json(step.change),
                }
                for step in self.curve
            ],
        }


def _measure_change(
    key: _ScoreKey, names: Sequence[str], tables: Sequence[ScoreTable | None], seed: int
) -> Change:
    """Compare one score across checkpoints. Each has its name and its table; the first one's must exist."""
    mode, degradation, table = key[3], key[4], tables[0]
    assert table is not None
    checkpoints = [one.under(mode, degradation) if one else {} for one in tables]
    first, last = checkpoints[0], checkpoints[-1]
    curve: list[CheckpointScore] = []
    for name, questions in zip(names, checkpoints, strict=True):
        ids = scored_in_all(first, questions)
        pairing = Pairing.of(table, questions, first, ids)
        score = pairing.first.estimate(seed) if ids else None
        curve.append(CheckpointScore(name, score, pairing.difference(seed) if ids and curve else None))
    signatures = (signature for one in tables if one for signature in one.signatures[mode])
    row = Change(
        *key,
        higher_is_better=table.metric.higher_is_better,
        gated=mode in MODES and table.has_direction,
        unlike=tuple(signature_differences(signatures, OF_THE_MODEL)),
        curve=tuple(curve),
    )
    row = _with_missing(row, table, first, last, set(ids), seed)
    if not ids:
        return row
    worse, better = _flips(pairing)
    return replace(
        row,
        before=pairing.second.estimate(seed),
        after=curve[-1].score,
        change=curve[-1].change,
        collapse=_collapse(pairing.second, seed),
        subsets=_subset_changes(pairing, worse, better, seed),
        worse=worse,
        better=better,
    )


def _adjust_p_values(rows: Sequence[Change]) -> None:
    """Apply Holm's correction to the scores, to the checkpoints in between, and to the subsets."""
    apply_holm(row.change for row in rows)
    apply_holm(step.change for row in rows for step in row.curve[1:-1])
    for gated in (True, False):
        # A subset in which too few questions changed cannot give a false finding, so it need not weaken the
        # others' tests.
        subsets = [part for row in rows if row.gated == gated for part in row.subsets]
        testable = [part.change for part in subsets if part.flipped >= FEWEST_TO_DETECT]
        apply_holm(testable)
        at_worst = [change for row in rows if row.gated == gated for change in row.worst_by_subset.values()]
        apply_holm([*at_worst, *(replace(change) for change in testable)])


def _collapse(first: Side, seed: int) -> Difference | None:
    """Work out the change that getting every question wrong would make, for a small set."""
    if first.table.wrong_and_right is None or len(first.ids) > _PLENTY:
        return None
    all_wrong = np.tile(first.table.wrong_and_right[0], (len(first.ids), 1))
    speakers = first.speakers, first.speakers
    return difference(first.table.metric.aggregate, all_wrong, first.rows, speakers=speakers, seed=seed)


def _by_subset(questions: Questions, ids: Iterable[str]) -> dict[str, list[str]]:
    """Group the ids by subset. A benchmark with only one has none."""
    subsets = defaultdict(list)
    for source_id in ids:
        subsets[questions[source_id][0].item.subset].append(source_id)
    return dict(sorted(subsets.items())) if len(subsets) > 1 else {}


def _subset_changes(
    whole: Pairing, worse: Sequence[Flip], better: Sequence[Flip], seed: int
) -> tuple[SubsetChange, ...]:
    last, first = whole.first, whole.second
    fell, flipped = Counter(flip.subset for flip in worse), Counter(flip.subset for flip in (*worse, *better))
    changes = []
    for name, ids in _by_subset(first.questions, first.ids).items():
        pairing = Pairing.of(first.table, last.questions, first.questions, ids)
        scores = pairing.second.score, pairing.first.score
        changes.append(SubsetChange(name, *scores, pairing.difference(seed), fell[name], flipped[name]))
    return tuple(changes)


def _with_missing(
    row: Change, table: ScoreTable, first: Questions, last: Questions, paired: set[str], seed: int
) -> Change:
    """Add how many questions lack a score, and the change if they were right before and are wrong now."""
    # Where the metric did not apply to the first checkpoint's reply, the last has nothing to answer for.
    asked = [
        source_id
        for source_id, trials in first.items()
        if all(trial.status == "scored" or trial.doubt for trial in trials)
    ]
    if len(asked) == len(paired):
        return row

    def as_failed(trial: ScoredTrial) -> ScoredTrial:
        ends = trial.wrong_and_right or table.wrong_and_right
        return replace(trial, status="error", doubt="failed", wrong_and_right=ends)

    later = {}
    for source_id in asked:
        if source_id in last:
            later[source_id] = [one if one.status == "scored" else as_failed(one) for one in last[source_id]]
        else:
            later[source_id] = [as_failed(trial) for trial in first[source_id]]
    row = replace(row, missing=len(asked) - len(paired))
    ids = scored_in_all(later, first, or_missing=True)
    if len(ids) < len(asked):
        return row

    def at_worst(ids: Sequence[str]) -> Difference:
        return Pairing(Side(table, later, ids), Side(table, first, ids, right=MISSING)).difference(seed)

    subsets = {name: at_worst(part) for name, part in _by_subset(first, ids).items() if set(part) - paired}
    return replace(row, worst=at_worst(ids), worst_by_subset=subsets)


def _flips(pairing: Pairing) -> tuple[tuple[Flip, ...], tuple[Flip, ...]]:
    """List the questions that got worse, and those that got better, each with the largest moves first."""
    last, first = pairing.first, pairing.second
    metric, ids = first.table.metric, first.ids
    with np.errstate(all="ignore"):
        before, after = metric.aggregate(first.rows), metric.aggregate(last.rows)
    gains = np.round(np.nan_to_num(after - before, posinf=0, neginf=0), 6)
    if not metric.higher_is_better:
        gains = -gains

    def listed(positions: Iterable[int]) -> tuple[Flip, ...]:
        flips = []
        for at in sorted(positions, key=lambda at: (-abs(gains[at]), len(ids[at]), ids[at])):
            item = last.questions[ids[at]][0].item
            flips.append(Flip(item.source_id, item.id, item.subset, float(before[at]), float(after[at])))
        return tuple(flips)

    return listed(np.flatnonzero(gains < 0).tolist()), listed(np.flatnonzero(gains > 0).tolist())


def _change_json(change: Difference | None) -> dict[str, Any]:
    return {"pairs": change.n if change else 0, **difference_json("change", "", change)}


# The gate


@dataclass(frozen=True)
class Gate:
    """The verdict on whether any score, or any subset's, is worse by more than `points`."""

    points: float
    # Why the last checkpoint should not replace the first. Empty if it may.
    reasons: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.reasons

    def to_json(self) -> dict[str, Any]:
        return {"points": self.points, "passed": self.passed, "reasons": list(self.reasons)}


def check_gate(changes: Sequence[Change], points: float, *, allow_unlike: bool, is_one_run: bool) -> Gate:
    """Give the verdict on a comparison's changes, or refuse if they could not show a fall."""
    if not 0 <= points < math.inf:
        raise InputError("--fail-if-worse takes a number of points, 0 or more.")
    rows = [row for row in changes if row.gated]
    if not rows:
        raise InputError("These runs hold no score under speech, text or transcript for a gate to check.")
    if is_one_run:
        return Gate(points, ())
    for row in rows:
        if row.unlike and not allow_unlike:
            raise InputError(
                f"{row.label} was not measured alike in the runs: they differ in {'; '.join(row.unlike)}. "
                "Evaluate both in the same way, or pass --allow-unlike."
            )
    subsets = sum(len(row.subsets) for row in rows)
    reasons = []
    for row in rows:
        reasons += [*_falls(row, points, subsets)] or [*_hidden_falls(row, points)]
    for row in rows:
        if not reasons and _is_too_small(row, points):
            raise InputError(
                f"{row.label} cannot be a gate: on its {row.pairs} questions, even getting every one wrong "
                "would not be a clear change. Evaluate both runs on more questions."
            )
    return Gate(points, tuple(reasons))


def _falls(row: Change, points: float, subsets: int) -> Iterator[str]:
    """Describe each clear fall of more than `points`, in a score or in one of its subsets.

    A score's interval must exclude 0. Subsets are many, so theirs must survive Holm's correction too.
    """
    if row.change and _is_clear_fall(row, row.change, points):
        yield f"{row.label} changed by {_with_interval(row.change)}."
    for part in row.subsets:
        if row.loss(part.change.value) <= points:
            continue
        subset = f"{row.label}: the subset {part.subset} changed by {_with_interval(part.change)}"
        if part.change.significant:
            yield f"{subset}."
        elif _has_collapsed(row, part, subsets):
            yield f"{subset}, with every one of its {part.worse} questions worse."


def _has_collapsed(row: Change, part: SubsetChange, subsets: int) -> bool:
    """Whether a subset lost every question, at odds that the other subsets' flips would not give.

    This catches a subset that is too small for a test of its own to find anything.
    """
    if part.worse < max(part.change.n, _FEWEST_TO_COLLAPSE):
        return False
    chance_of_falling = (len(row.worse) - part.worse + 1) / (row.pairs - part.worse + 2)
    return chance_of_falling**part.worse * subsets < ALPHA / 2


def _hidden_falls(row: Change, points: float) -> Iterator[str]:
    """Describe the missing replies, if they alone could cost more than `points` or make a fall clear."""
    if not row.missing:
        if not row.change:
            yield f"{row.label}: no question has a score in both runs."
        return
    lacking = f"{row.label}: {row.missing} questions lack a score in one of the runs"
    if not row.worst:
        yield f"{lacking}, and cannot be checked."
        return
    known_loss = max(0, row.loss(row.change.value)) if row.change else 0
    could_cost = round(row.loss(row.worst.value) - known_loss, 9)
    if not row.change or could_cost > points or _is_clear_fall(row, row.worst, points):
        yield f"{lacking}, and could hide a change of {row.worst.value:+.1f} points."
        return
    for subset, worst in row.worst_by_subset.items():
        if worst.significant and row.loss(worst.value) > points:
            yield f"{lacking}, and could hide a change of {worst.value:+.1f} points in the subset {subset}."


def _is_too_small(row: Change, points: float) -> bool:
    """Whether the gate would pass these questions whatever the last checkpoint answered."""
    if row.pairs < FEWEST_TO_DETECT:
        return True
    if not row.change or not row.collapse:
        return False
    has_points_to_lose = row.loss(row.collapse.value) > points
    rules_out_a_fall = max(map(row.loss, row.change.ci95)) <= points
    return has_points_to_lose and not rules_out_a_fall and not _is_clear_fall(row, row.collapse, points)


def _is_clear_fall(row: Change, change: Difference, points: float) -> bool:
    low, high = change.ci95
    return row.loss(change.value) > points and not low <= 0 <= high


def _with_interval(change: Difference) -> str:
    low, high = change.ci95
    return f"{change.value:+.1f} points [{low:+.1f}, {high:+.1f}]"


# Which runs are checkpoints, and in which order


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


# Comparing runs


@dataclass(frozen=True)
class Comparison:
    """All that `kobench compare` finds: a change for each score, and the gate's verdict if one was asked."""

    checkpoints: tuple[str, ...]
    changes: tuple[Change, ...]
    warnings: tuple[str, ...]
    gate: Gate | None = None

    def to_json(self) -> dict[str, Any]:
        """Give the object that `kobench compare --json` prints."""
        return {
            "checkpoints": list(self.checkpoints),
            "changes": [row.to_json() for row in self.changes],
            "warnings": list(self.warnings),
            "gate": self.gate and self.gate.to_json(),
        }

    def to_pandas(self) -> "pandas.DataFrame":
        """Give a row for each score, with the keys of `kobench compare --json` as its columns."""
        import pandas

        return pandas.DataFrame([row.to_json() for row in self.changes])


def compare_runs(
    runs: Sequence[Run], *, seed: int = 0, fail_if_worse: float | None = None, allow_unlike: bool = False
) -> Comparison:
    """Find what changed from the first run to the last, and with `fail_if_worse` whether that may pass.

    Each run is a checkpoint. Of more than two, those that only add to one model are one checkpoint, and a
    numbered series is put in order.
    """
    if len(runs) < 2:
        raise InputError("Name at least two runs: the earlier checkpoint, then the later one.")
    groups = group_by_checkpoint(runs) if len(runs) > 2 else [[run] for run in runs]
    if len(groups) < 2:
        raise InputError("These runs are parts of one checkpoint. Add the runs of another.")
    folders = [min(run.folder.resolve() for run in group) for group in groups]
    names = distinct_names([group[0].manifest().model for group in groups], folders)
    warnings: list[str] = []
    order = order_of_checkpoints(names, list(map(str, folders)), warnings)
    groups, names = [groups[position] for position in order], [names[position] for position in order]
    _check_overlap(groups[0], groups[-1])
    studies = _read_studies(groups)
    warnings += [warning for study in studies for warning in study.warnings]
    comparison = compare_tables(names, [study.tables for study in studies], warnings, seed)
    if fail_if_worse is None:
        return comparison
    is_one_run = folders[order[0]] == folders[order[-1]]
    gate = check_gate(comparison.changes, fail_if_worse, allow_unlike=allow_unlike, is_one_run=is_one_run)
    return replace(comparison, gate=gate)


def compare_models(study: Study, models: Sequence[str], *, seed: int = 0) -> Comparison:
    """Find what changed across a study's models, taken as checkpoints in this order."""
    tables = [[table for table in study.tables if table.model == model] for model in models]
    return compare_tables(models, tables, [], seed)


def compare_checkpoints(
    study: Study, runs: Sequence[Run], *, declared: bool, seed: int = 0
) -> Comparison | None:
    """Find the changes that a report shows, or None if its runs are of unrelated models.

    Unless the user has `declared` the runs to be checkpoints, their names must differ in numbers alone, or be
    one model's.
    """
    models = study.models_of(runs)
    if declared:
        if len(models) < 2:
            raise InputError("--checkpoints needs the runs of at least two checkpoints, earliest first.")
        folders = {member.model: str(member.run.folder.resolve()) for member in reversed(study.members)}
        warnings: list[str] = []
        order = order_of_checkpoints(models, [folders[model] for model in models], warnings)
        comparison = compare_models(study, [models[position] for position in order], seed=seed)
        return replace(comparison, warnings=(*warnings, *comparison.warnings))
    stored_names = {member.manifest.model for member in study.members if member.model in models}
    if not are_checkpoints(models) and (len(models) != 2 or len(stored_names) > 1):
        return None
    comparison = compare_models(study, sorted(models, key=lambda model: (by_step(model), model)), seed=seed)
    return comparison if any(row.change for row in comparison.changes) else None


def _check_overlap(first: Sequence[Run], last: Sequence[Run]) -> None:
    """Raise `InputError` unless the first and the last checkpoint have a score in common."""

    def listed(runs: Sequence[Run]) -> str:
        return ", ".join(sorted({" ".join(key[:4]) for key in stored_scores(runs)})[:6]) or "none"

    if not stored_scores(first) & stored_scores(last):
        raise InputError(
            f"The runs share no score to compare: the first holds {listed(first)}, "
            f"and the last {listed(last)}."
        )


def _read_studies(groups: Sequence[Sequence[Run]]) -> list[Study]:
    # One reader serves them all, so that the checkpoints share their items in memory.
    reader = TableReader(replies=False)
    studies = [Study.of(group, reader) for group in groups]
    pad_statistics([table for study in studies for table in study.tables])
    return studies


def compare_tables(
    names: Sequence[str], tables: Sequence[Sequence[ScoreTable]], warnings: list[str], seed: int
) -> Comparison:
    """Compare checkpoints, each given by its name and its score tables. Adds to `warnings`."""
    scores = list(map(_by_score, tables))
    first, last = scores[0], scores[-1]
    # A metric that only the first was also scored by hides no reply.
    answered = {(*key[:2], *key[3:]) for key in first.keys() & last.keys()}
    compared = {key for key in first if key in last or (*key[:2], *key[3:]) not in answered}
    rows = [_measure_change(key, names, [one.get(key) for one in scores], seed) for key in sorted(compared)]
    for row in rows:
        if row.unlike:
            warnings.append(f"{row.label}: the signatures differ in {'; '.join(row.unlike)}.")
        if row.missing:
            warning = f"{row.label}: {row.missing} questions lack a score in one of the runs."
            if row.worst:
                warning += f" Counted against {names[-1]}, they make the change {row.worst.value:+.1f}."
            warnings.append(warning)
    for benchmark, language, metric, mode, _ in sorted({*first, *last} - compared):
        warnings.append(
            f"{benchmark} ({language}, {mode}, {metric}) is in one run only, and is not compared."
        )
    _adjust_p_values(rows)
    return Comparison(tuple(names), tuple(rows), tuple(dict.fromkeys(warnings)))


def _by_score(tables: Sequence[ScoreTable]) -> dict[_ScoreKey, ScoreTable]:
    return {
        (*table.key[1:], condition.mode, condition.degradation): table
        for table in tables
        if not table.rescored
        for condition in {trial.condition for trial in table.trials}
    }
