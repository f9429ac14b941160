"""What changed from the first checkpoint to the last: in each score, subset and question."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kobench.analysis.gate import Gate, check_gate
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
    luck,
)

if TYPE_CHECKING:
    import pandas

# Beyond this many questions, a collapse of any score worth keeping is clear.
_PLENTY = 1000
# One or two questions that all get worse are never taken for a collapse.
_FEWEST_TO_COLLAPSE = 3
# Flips are lopsided if this many questions got worse for each that got better, with a p-value under this.
_LOPSIDED_RATIO = 3
_LOPSIDED_P = 0.005
# A whole number, such as a step, perhaps in thousands. A version such as 2.5 is left as part of the name.
_STEP = re.compile(r"(?<!\d)(?<!\d\.)(\d+)(?!\.?\d)(k\b)?")


# The change in one score


class _ScoreKey(NamedTuple):
    benchmark: str
    language: str
    metric: str
    mode: Mode
    degradation: str


@dataclass(frozen=True, slots=True)
class Flip:
    """A question whose score changed. `id` is its first item's."""

    source_id: str
    id: str
    subset: str
    before: float
    after: float


@dataclass
class SubsetChange:
    """The change on one subset's questions."""

    subset: str
    before: float
    after: float
    change: Difference
    # How many of its questions got worse, and how many better.
    worse: int
    better: int
    # As for a `Change`.
    lopsided: bool = False


@dataclass(frozen=True)
class CheckpointScore:
    """One checkpoint's score and its change from the first, on the questions that both have a score for."""

    checkpoint: str
    score: Estimate | None
    change: Difference | None


@dataclass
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
    curve: tuple[CheckpointScore, ...] = ()
    # How many of the first checkpoint's questions lack a score in either.
    missing: int = 0
    # The same comparison with those counted right before and wrong now, if the metric says what that scores.
    at_worst: "Change | None" = None
    before: Estimate | None = None
    after: Estimate | None = None
    change: Difference | None = None
    # For a plain mean of few questions: the change if the last checkpoint had got every question wrong.
    collapse: Difference | None = None
    subsets: tuple[SubsetChange, ...] = ()
    worse: tuple[Flip, ...] = field(default=(), repr=False)
    better: tuple[Flip, ...] = field(default=(), repr=False)
    # Far more questions got worse than better, which shows a fall where few questions or few speakers leave
    # the interval too wide to.
    lopsided: bool = False

    @property
    def worst(self) -> Difference | None:
        return self.at_worst.change if self.at_worst else None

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
    mode, degradation, table = key.mode, key.degradation, tables[0]
    assert table is not None
    signatures = (signature for one in tables if one for signature in one.signatures[mode])
    unmeasured = Change(
        *key,
        higher_is_better=table.metric.higher_is_better,
        gated=mode in MODES and table.has_direction,
        unlike=tuple(signature_differences(signatures, OF_THE_MODEL)),
    )
    checkpoints = [one.under(mode, degradation) if one else {} for one in tables]
    first, last = checkpoints[0], checkpoints[-1]
    curve: list[CheckpointScore] = []
    for name, questions in zip(names, checkpoints, strict=True):
        ids = scored_in_all(first, questions)
        pairing = Pairing.of(table, questions, first, ids)
        score = pairing.first.estimate(seed) if ids else None
        curve.append(CheckpointScore(name, score, pairing.difference(seed) if ids and curve else None))
    # The loop ends on the last checkpoint, so `ids` and `pairing` are now its own.
    row = replace(unmeasured, curve=tuple(curve), after=curve[-1].score, change=curve[-1].change)
    if ids:
        row.before, row.collapse = pairing.second.estimate(seed), _collapse(pairing.second, seed)
        _add_flips_and_subsets(row, pairing, seed)
    # Where the metric did not apply to the first checkpoint's reply, the last has nothing to answer for.
    asked = {
        source_id: trials
        for source_id, trials in first.items()
        if all(trial.status == "scored" or trial.doubt for trial in trials)
    }
    row.missing = len(asked) - len(ids)
    if row.missing and (worst := _worst_case(table, asked, last)):
        row.at_worst = replace(unmeasured, change=worst.difference(seed))
        _add_flips_and_subsets(row.at_worst, worst, seed)
    return row


def _worst_case(table: ScoreTable, first: Questions, last: Questions) -> Pairing | None:
    """Pair all of the first checkpoint's questions, with missing replies right before and wrong now.

    It is None if the metric cannot say what a missing reply could have scored.
    """

    def as_failed(trial: ScoredTrial) -> ScoredTrial:
        ends = trial.wrong_and_right or table.wrong_and_right
        return replace(trial, status="error", doubt="failed", wrong_and_right=ends)

    later = {}
    for source_id, trials in first.items():
        if source_id in last:
            later[source_id] = [one if one.status == "scored" else as_failed(one) for one in last[source_id]]
        else:
            later[source_id] = list(map(as_failed, trials))
    ids = scored_in_all(later, first, or_missing=True)
    if len(ids) < len(first):
        return None
    return Pairing(Side(table, later, ids), Side(table, first, ids, right=MISSING))


def _collapse(first: Side, seed: int) -> Difference | None:
    """Work out the change that getting every question wrong would make, for a small set."""
    if first.table.wrong_and_right is None or len(first.ids) > _PLENTY:
        return None
    all_wrong = np.tile(first.table.wrong_and_right[0], (len(first.ids), 1))
    return difference(first.table.metric.aggregate, all_wrong, first.rows, seed=seed)


def _add_flips_and_subsets(row: Change, whole: Pairing, seed: int) -> None:
    """Fill in which questions changed, and the change in each subset if there are several."""
    last, first = whole.first, whole.second
    row.worse, row.better = _flips(whole)
    subsets = defaultdict(list)
    for source_id in first.ids:
        subsets[first.questions[source_id][0].item.subset].append(source_id)
    if len(subsets) < 2:
        return
    worse, better = Counter(flip.subset for flip in row.worse), Counter(flip.subset for flip in row.better)
    for name, ids in sorted(subsets.items()):
        pairing = Pairing(replace(last, ids=ids), replace(first, ids=ids))
        scores = pairing.second.score, pairing.first.score
        row.subsets += (SubsetChange(name, *scores, pairing.difference(seed), worse[name], better[name]),)


def _test_together(rows: Sequence[Change]) -> None:
    """Test the subsets and the flips of these scores, allowing for how many of them there are."""
    subsets = [part for row in rows for part in row.subsets]
    # A subset in which too few questions changed cannot give a false finding, so it need not weaken the
    # others' tests.
    apply_holm(part.change for part in subsets if part.worse + part.better >= FEWEST_TO_DETECT)

    def is_lopsided(worse: int, better: int) -> bool:
        if worse < max(FEWEST_TO_DETECT, _LOPSIDED_RATIO * better):
            return False
        return luck(worse, worse + better, 0.5) * (len(rows) + len(subsets)) < _LOPSIDED_P

    for row in rows:
        row.lopsided = is_lopsided(len(row.worse), len(row.better))
        for part in row.subsets:
            part.lopsided = is_lopsided(part.worse, part.better) or _has_collapsed(row, part, len(subsets))


def _has_collapsed(row: Change, part: SubsetChange, subsets: int) -> bool:
    """Whether a subset lost every question, at odds that the other subsets' flips would not give.

    This catches a subset that is too small for a test of its own to find anything.
    """
    if part.worse < max(part.change.n, _FEWEST_TO_COLLAPSE):
        return False
    chance_of_falling = (len(row.worse) - part.worse + 1) / (row.pairs - part.worse + 2)
    return chance_of_falling**part.worse * subsets < ALPHA / 2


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


# Which runs are checkpoints, and in which order


def _by_step(name: str) -> tuple[int, ...]:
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
        is_reversed = given == sorted(given, key=_by_step, reverse=True) and given != sorted(given)
        if len(positions) > 2 and not is_reversed:
            in_order = sorted(positions, key=lambda position: _by_step(names[position]))
            for position, moved in zip(positions, in_order, strict=True):
                order[position] = moved
    return order


def _order_of_checkpoints(names: Sequence[str], folders: Sequence[str], warnings: list[str]) -> list[int]:
    """Order checkpoints by the numbers in their names, or else their folders'. Warn if any moves."""
    as_given = list(range(len(names)))
    has_series = len(set(map(_without_steps, names))) < len(names) - 1
    order = order_by_step(names if has_series else folders)
    if order != as_given:
        listed = ", ".join(names[position] for position in order)
        warnings.append(f"The checkpoints are taken in the order of their numbers: {listed}.")
    return order


def _group_by_checkpoint(runs: Sequence[Run]) -> list[list[Run]]:
    """Join the runs that only add languages, benchmarks or conditions to one model's."""
    groups: list[list[Run]] = []
    for run in runs:
        model, scores = run.manifest().model, _stored_scores([run])
        for group in groups:
            if group[0].manifest().model == model and not _stored_scores(group) & scores:
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def _stored_scores(runs: Sequence[Run]) -> set[tuple[str, ...]]:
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
    groups = _group_by_checkpoint(runs) if len(runs) > 2 else [[run] for run in runs]
    if len(groups) < 2:
        raise InputError("These runs are parts of one checkpoint. Add the runs of another.")
    folders = [min(run.folder.resolve() for run in group) for group in groups]
    names = distinct_names([group[0].manifest().model for group in groups], folders)
    warnings: list[str] = []
    order = _order_of_checkpoints(names, list(map(str, folders)), warnings)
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


def compare_checkpoints(
    study: Study, runs: Sequence[Run], *, declared: bool, seed: int = 0
) -> Comparison | None:
    """Find the changes that a report shows, or None if its runs are of unrelated models.

    Unless the user has `declared` the runs to be checkpoints, their names must differ in numbers alone, or be
    one model's.
    """
    models = study.models_of(runs)
    warnings: list[str] = []
    if declared:
        if len(models) < 2:
            raise InputError("--checkpoints needs the runs of at least two checkpoints, earliest first.")
        folders = {member.model: str(member.run.folder.resolve()) for member in reversed(study.members)}
        order = _order_of_checkpoints(models, [folders[model] for model in models], warnings)
        models = [models[position] for position in order]
    else:
        stored_names = {member.manifest.model for member in study.members if member.model in models}
        is_series = len(models) > 1 and len(set(map(_without_steps, models))) == 1
        is_one_model_twice = len(models) == 2 and len(stored_names) == 1
        if not is_series and not is_one_model_twice:
            return None
        models.sort(key=lambda model: (_by_step(model), model))
    tables = [[table for table in study.tables if table.model == model] for model in models]
    comparison = compare_tables(models, tables, warnings, seed)
    return comparison if declared or any(row.change for row in comparison.changes) else None


def _check_overlap(first: Sequence[Run], last: Sequence[Run]) -> None:
    """Raise `InputError` unless the first and the last checkpoint have a score in common."""

    def listed(runs: Sequence[Run]) -> str:
        return ", ".join(sorted({" ".join(key[:4]) for key in _stored_scores(runs)})[:6]) or "none"

    if not _stored_scores(first) & _stored_scores(last):
        raise InputError(
            f"The runs share no score to compare: the first holds {listed(first)}, "
            f"and the last {listed(last)}."
        )


def _read_studies(groups: Sequence[Sequence[Run]]) -> list[Study]:
    """Read each checkpoint's runs. One reader serves all, so that they share their items in memory."""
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
    answered = {key._replace(metric="") for key in first.keys() & last.keys()}
    compared = {key for key in first if key in last or key._replace(metric="") not in answered}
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
    apply_holm(row.change for row in rows)
    apply_holm(step.change for row in rows for step in row.curve[1:-1])
    # The worst cases come first: a score with no missing reply is among them, and must keep its own test.
    _test_together([row.at_worst or row for row in rows if row.gated])
    _test_together([row for row in rows if row.gated])
    _test_together([row for row in rows if not row.gated])
    return Comparison(tuple(names), tuple(rows), tuple(dict.fromkeys(warnings)))


def _by_score(tables: Sequence[ScoreTable]) -> dict[_ScoreKey, ScoreTable]:
    """List each table once for every condition that it holds."""
    return {
        _ScoreKey(*table.key[1:], condition.mode, condition.degradation): table
        for table in tables
        if not table.rescored
        for condition in {trial.condition for trial in table.trials}
    }
