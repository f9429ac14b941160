"""Labels on a random sample of replies, what they show of the scorer, and the gap without its error."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from kobench.analysis.pairing import LanguagePair
from kobench.analysis.sheets import Outcome, Questions, Sheet, flatten
from kobench.core import storage
from kobench.core.conditions import Mode
from kobench.core.hashing import fingerprint
from kobench.core.items import Record
from kobench.core.runs import Run
from kobench.stats import Difference, Floats, corrected_difference

CALIBRATION = "calibration.json"
PEOPLE = "people"
LABELLED_MODES: tuple[Mode, ...] = ("speech", "text")


class Labelling(Record):
    """One labeller's verdicts on one sample."""

    # A judge's name, or `PEOPLE`.
    by: str
    size: int
    seed: int
    questions: tuple[str, ...]
    # Of the scores that were checked.
    signatures: tuple[str, ...]
    # By metric and `reply_key`: whether the reply is right, or for `refusal` refuses. None without a verdict.
    verdicts: dict[str, dict[str, bool | None]]

    def of(self, sheet: Sheet, outcome: Outcome) -> bool | None:
        return self.verdicts.get(sheet.metric.name, {}).get(outcome.reply.key)


class _Stored(Record):
    format: str = "kobench-calibration"
    version: int = 1
    labellings: tuple[Labelling, ...] = ()


@dataclass(frozen=True)
class ScorerErrors:
    """Counts of replies. A miss is right but scored wrong; a false pass is the reverse."""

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
        """From the scorer's verdict and the label of each reply."""
        marks = list(marks)
        misses, false_passes = marks.count((False, True)), marks.count((True, False))
        right, wrong = misses + marks.count((True, True)), false_passes + marks.count((False, False))
        return cls(language, right, wrong, misses, false_passes)


@dataclass(frozen=True)
class Correction:
    gap: Difference
    by: str
    # Of the sampled questions, how many have a label on every reply.
    labelled: int
    sampled: int
    errors: tuple[ScorerErrors, ...]


def read_labellings(run: Run) -> tuple[Labelling, ...]:
    path = run.folder / CALIBRATION
    return storage.read_manifest(path, _Stored).labellings if path.is_file() else ()


def save_labelling(run: Run, new: Labelling) -> None:
    """A run keeps people's labels and its latest judge's."""
    kept = [each for each in read_labellings(run) if (each.by == PEOPLE) != (new.by == PEOPLE)]
    storage.write_json(run.folder / CALIBRATION, _Stored(labellings=(*kept, new)).model_dump(mode="json"))


def sample_of(ids: Iterable[str], size: int, seed: int) -> list[str]:
    """With one seed a smaller sample lies inside a larger one, so no label is wasted."""
    return heapq.nsmallest(size, ids, key=lambda source_id: fingerprint("labels", seed, source_id))


def correct(
    pair: LanguagePair, mode: Mode, ids: Sequence[Sequence[str]], labellings: Sequence[Labelling]
) -> tuple[Correction | None, bool]:
    """The best correction that the labels allow, and whether there is none because they are stale."""
    own = [each for each in labellings if mode in LABELLED_MODES and pair.target.metric.name in each.verdicts]
    sides = list(zip((pair.source, pair.target), pair.under(mode), ids, strict=True))
    current = [each for each in own if all(_is_current(each, mode, *side) for side in sides)]
    found = filter(None, (_correction(each, sides, pair.paired) for each in current))
    # People outrank a judge once they have finished.
    best = max(found, key=lambda each: (each.labelled / each.sampled, each.by == PEOPLE), default=None)
    return best, bool(own) and not current


def _is_current(
    labels: Labelling, mode: Mode, sheet: Sheet, questions: Questions, ids: Sequence[str]
) -> bool:
    """Whether drawing the sample again would show the same replies, under the same scorer."""
    outcomes = flatten(questions, sample_of(ids, labels.size, labels.seed))
    same_replies = all(outcome.reply.key in labels.verdicts[sheet.metric.name] for outcome in outcomes)
    return same_replies and sheet.signatures[mode] <= set(labels.signatures)


def _correction(
    labels: Labelling, sides: Sequence[tuple[Sheet, Questions, Sequence[str]]], paired: bool
) -> Correction | None:
    rows: list[Floats] = []
    errors, sampled = [], []
    for sheet, questions, ids in sides:
        sample = set(sample_of(ids, labels.size, labels.seed))
        table = np.full((len(ids), 2), np.nan)
        for index, source_id in enumerate(ids):
            table[index, 0] = fmean(outcome.score or 0 for outcome in questions[source_id])
            if source_id in sample:
                verdicts = [labels.of(sheet, outcome) for outcome in questions[source_id]]
                table[index, 1] = 100 * np.array(verdicts, dtype=float).mean()
        rows.append(table)
        sampled.append(len(sample))
        marks = ((outcome.is_right, labels.of(sheet, outcome)) for outcome in flatten(questions, sample))
        errors.append(ScorerErrors.of(sheet.language, marks))
    known = [~np.isnan(table[:, 1]) for table in rows]
    counts = [int(each.sum()) for each in ([known[0] & known[1]] if paired else known)]
    if min(counts) < 2:
        return None
    gap = corrected_difference(rows[0], rows[1], paired=paired)
    return Correction(gap, labels.by, sum(counts), sum(sampled[: len(counts)]), tuple(errors))
