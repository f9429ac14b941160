"""The labels that a run stores for a sample of its replies, and the gap with the scorer's error taken out."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from kobench.analysis.pairing import Pairing, Side
from kobench.analysis.trials import ScoredTrial, ScoreTable, flatten
from kobench.core import storage
from kobench.core.hashing import fingerprint
from kobench.core.items import Mode, Record
from kobench.core.runs import Run
from kobench.stats import Difference, Floats, corrected_difference

CALIBRATION = "calibration.json"
PEOPLE = "people"
LABELLED_MODES: tuple[Mode, ...] = ("speech", "text")


# Stored labels


class Labelling(Record):
    """One labeller's verdicts on one sample."""

    # A judge's name, or `PEOPLE`.
    by: str
    size: int
    seed: int
    questions: tuple[str, ...]
    # For the record, those of the scores that were checked.
    signatures: tuple[str, ...]
    # By metric and `reply_key`: whether the reply is right, or for `refusal` refuses. None without a verdict.
    verdicts: dict[str, dict[str, bool | None]]

    def of(self, table: ScoreTable, trial: ScoredTrial) -> bool | None:
        """Look up the label of a trial's reply."""
        return self.verdicts.get(table.metric.name, {}).get(trial.reply.key)


class _Stored(Record):
    format: str = "kobench-calibration"
    version: int = 1
    labellings: tuple[Labelling, ...] = ()


def read_labellings(run: Run) -> tuple[Labelling, ...]:
    """Read the labels that `kobench calibrate` stored in a run."""
    path = run.folder / CALIBRATION
    return storage.read_manifest(path, _Stored).labellings if path.is_file() else ()


def save_labelling(run: Run, new: Labelling) -> None:
    """Store labels in a run, which keeps people's labels and its latest judge's."""
    kept = [old for old in read_labellings(run) if (old.by == PEOPLE) != (new.by == PEOPLE)]
    storage.write_json(run.folder / CALIBRATION, _Stored(labellings=(*kept, new)).model_dump(mode="json"))


def sample_of(ids: Iterable[str], size: int, seed: int) -> list[str]:
    """Draw questions to label. With one seed a smaller sample lies inside a larger, so no label is wasted."""
    return heapq.nsmallest(size, ids, key=lambda source_id: fingerprint("labels", seed, source_id))


def labels_of(labeller: str) -> str:
    """Say whose labels these are, as part of a sentence."""
    return "people's labels" if labeller == PEOPLE else f"the labels of {labeller}"


# The corrected gap


@dataclass(frozen=True)
class ScorerErrors:
    """How often a scorer disagrees with the labels.

    A miss is a right reply that was scored wrong, and a false pass is the reverse.
    """

    language: str
    right: int
    wrong: int
    misses: int
    false_passes: int

    @property
    def labelled(self) -> int:
        return self.right + self.wrong

    @classmethod
    def of(cls, language: str, marks: Iterable[tuple[bool, bool | None]]) -> "ScorerErrors":
        """Count the errors, from the scorer's verdict and the label of each reply."""
        marks = list(marks)
        misses, false_passes = marks.count((False, True)), marks.count((True, False))
        right, wrong = misses + marks.count((True, True)), false_passes + marks.count((False, False))
        return cls(language, right, wrong, misses, false_passes)


@dataclass(frozen=True)
class Correction:
    """A gap with the scorer's measured error taken out."""

    gap: Difference
    by: str
    # Of the sampled questions, how many have a label on every reply.
    labelled: int
    sampled: int
    errors: tuple[ScorerErrors, ...]


def correct(pairing: Pairing, mode: Mode, labellings: Sequence[Labelling]) -> tuple[Correction | None, bool]:
    """Give the best correction that the labels allow, and whether there is none because they are stale."""
    if mode not in LABELLED_MODES:
        return None, False
    of_metric = [labels for labels in labellings if pairing.second.table.metric.name in labels.verdicts]
    current = [
        labels
        for labels in of_metric
        if _is_current(labels, pairing.first) and _is_current(labels, pairing.second)
    ]
    corrections = filter(None, (_correction(labels, pairing) for labels in current))
    # People outrank a judge once they have finished.
    best = max(corrections, key=lambda one: (one.labelled / one.sampled, one.by == PEOPLE), default=None)
    return best, bool(of_metric) and not current


def _is_current(labels: Labelling, side: Side) -> bool:
    """Whether drawing the sample again would show the same replies.

    The scorer may have changed since: a label is of a reply, and is set against its present verdict.
    """
    trials = flatten(side.questions, sample_of(side.ids, labels.size, labels.seed))
    return all(trial.reply.key in labels.verdicts[side.table.metric.name] for trial in trials)


def _correction(labels: Labelling, pairing: Pairing) -> Correction | None:
    """Correct the gap by one labeller's verdicts. It is None with fewer than two labelled questions."""
    rows: list[Floats] = []
    errors, sampled = [], []
    for side in (pairing.first, pairing.second):
        sample = set(sample_of(side.ids, labels.size, labels.seed))
        scores_and_labels = np.full((len(side.ids), 2), np.nan)
        for index, source_id in enumerate(side.ids):
            trials = side.questions[source_id]
            scores_and_labels[index, 0] = fmean(trial.score or 0 for trial in trials)
            if source_id in sample:
                verdicts = [labels.of(side.table, trial) for trial in trials]
                scores_and_labels[index, 1] = 100 * np.array(verdicts, dtype=float).mean()
        rows.append(scores_and_labels)
        sampled.append(len(sample))
        marks = ((trial.is_right, labels.of(side.table, trial)) for trial in flatten(side.questions, sample))
        errors.append(ScorerErrors.of(side.table.language, marks))
    labelled = [~np.isnan(side[:, 1]) for side in rows]
    if pairing.paired:
        labelled, sampled = [labelled[0] & labelled[1]], sampled[:1]
    counts = [int(mask.sum()) for mask in labelled]
    if min(counts) < 2:
        return None
    gap = corrected_difference(rows[0], rows[1], paired=pairing.paired, speakers=pairing.speakers)
    return Correction(gap, labels.by, sum(counts), sum(sampled), tuple(errors))
