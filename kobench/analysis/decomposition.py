"""One gap: its size, its language, audio and hearing parts, and its bounds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kobench.analysis.corrections import Correction, Labelling, correct
from kobench.analysis.pairing import MODES, LanguagePair
from kobench.analysis.sheets import (
    RIGHT,
    WRONG,
    Outcome,
    Questions,
    count_failed,
    flatten,
    matrix,
    scored_in_all,
)
from kobench.analysis.slices import GapSlice, gap_slices
from kobench.core.conditions import Mode
from kobench.stats import Difference, Estimate, Floats, Range, difference, estimate

# English, then the target language.
Sides = tuple[Questions, Questions]
Ids = tuple[list[str], list[str]]


@dataclass(frozen=True)
class Finding:
    code: str
    message: str


@dataclass(frozen=True)
class Replies:
    """Counts over every trial of one language and mode, whether or not it is in a pair."""

    language: str
    condition: str
    trials: int
    errors: int
    unscored: int
    unparsed: int
    wrong_language: int
    truncated: int

    @property
    def troubled(self) -> bool:
        return any((self.errors, self.unscored, self.unparsed, self.wrong_language, self.truncated))


@dataclass(frozen=True)
class Contrast:
    """English against the target language under one mode."""

    source: Estimate
    target: Estimate
    gap: Difference
    failed: int = 0
    # Where a request failed, under any mode: the lowest and highest that the gap over all questions could be.
    bounds: Range | None = None
    corrected: Correction | None = None
    # There are labels, but of other replies or another scorer.
    stale_labels: bool = False


@dataclass(frozen=True)
class Gap:
    """A positive gap always means worse in the target language. Its parts rest on the same questions."""

    sides: LanguagePair = field(repr=False)
    speech: Contrast | None
    text: Contrast | None
    transcript: Contrast | None
    # What speech adds to the gap under text. The reference recognizer loses the audio part on these clips
    # too, and the hearing part is the rest.
    speech_part: Difference | None
    audio_part: Difference | None
    hearing_part: Difference | None
    # The `source_id`s compared, in English and in the target language.
    questions: Ids = field(repr=False)
    # Those that are left out because their meaning changed in translation.
    changed: set[str] = field(repr=False)
    # Why the other questions were not compared.
    left_out: dict[str, int]
    replies: tuple[Replies, ...]
    slices: tuple[GapSlice, ...]
    # `find_gaps` fills these in, once it knows what is significant.
    diagnosis: Finding = Finding("none", "")
    caveats: tuple[Finding, ...] = ()

    @property
    def model(self) -> str:
        return self.sides.target.model

    @property
    def benchmark(self) -> str:
        return self.sides.target.benchmark.name

    @property
    def language(self) -> str:
        return self.sides.target.language

    @property
    def metric(self) -> str:
        return self.sides.target.metric.name

    @property
    def ids(self) -> list[str]:
        """Of the pairs; none if the gap is unpaired."""
        return self.questions[1] if self.sides.paired else []

    @property
    def pairs(self) -> int:
        return len(self.ids)

    @property
    def contrasts(self) -> dict[Mode, Contrast]:
        return {mode: contrast for mode in MODES if (contrast := getattr(self, mode))}

    @property
    def mode(self) -> Mode:
        """Speech, unless the model was only given text."""
        return next(iter(self.contrasts))

    @property
    def main(self) -> Contrast:
        return self.contrasts[self.mode]

    @property
    def condition(self) -> str:
        return "text" if self.mode == "text" else "+".join(filter(None, (self.mode, self.sides.degradation)))

    @property
    def recognizer(self) -> str | None:
        names = self.sides.source.recognizers | self.sides.target.recognizers
        return " and ".join(sorted(names)) if self.transcript and names else None

    @property
    def voices(self) -> tuple[tuple[str, ...], ...]:
        """What made each side's clips."""
        sides = self.sides.under(self.mode) if self.mode != "text" else ({}, {})
        return tuple(
            tuple(sorted({each.item.voice or "" for each in flatten(side)} - {""})) for side in sides
        )


def decompose(
    pair: LanguagePair,
    warnings: list[str],
    *,
    include_changed: bool,
    seed: int,
    labellings: Sequence[Labelling] = (),
) -> Gap | None:
    """None, with a warning, if no question was scored in both languages."""
    cells = {mode: pair.under(mode) for mode in MODES}
    changed = set() if include_changed else _changed_questions(pair)
    usable = _usable_modes(pair, cells, changed, warnings)
    if not usable:
        return None
    ids = _shared_ids(pair, usable.values(), changed)
    rows = {mode: [matrix(*side) for side in zip(sides, ids, strict=True)] for mode, sides in usable.items()}

    failed = {mode: sum(map(count_failed, sides)) for mode, sides in usable.items()}

    def contrast(mode: Mode) -> Contrast | None:
        if mode not in rows:
            return None
        sheet, (source, target) = pair.target, rows[mode]
        return Contrast(
            estimate(sheet.metric, source, seed=seed),
            estimate(sheet.metric, target, seed=seed),
            difference(sheet.merit, source, target, paired=pair.paired, seed=seed),
            failed[mode],
            _bounds(pair, usable[mode], changed) if any(failed.values()) else None,
            *correct(pair, mode, ids, labellings),
        )

    def part(whole: Mode, without: Mode) -> Difference | None:
        if whole not in rows or without not in rows:
            return None
        source, target = (np.hstack(side) for side in zip(rows[whole], rows[without], strict=True))
        return difference_of_differences(pair, source, target, seed)

    main = next(iter(usable.values()))
    kept = [{source_id: main[index][source_id] for source_id in ids[index]} for index in (0, 1)]
    return Gap(
        pair,
        speech=contrast("speech"),
        text=contrast("text"),
        transcript=contrast("transcript"),
        speech_part=part("speech", "text"),
        audio_part=part("transcript", "text"),
        hearing_part=part("speech", "transcript"),
        questions=ids,
        changed=changed,
        left_out=_left_out(pair, usable.values(), ids, changed),
        replies=tuple(
            _count(sheet.language, mode, flatten(questions))
            for mode in MODES
            for sheet, questions in zip((pair.source, pair.target), cells[mode], strict=True)
            if questions
        ),
        slices=tuple(gap_slices(pair, kept[0], kept[1], seed)),
    )


def compared_questions(pair: LanguagePair) -> Ids:
    """Those that `decompose` would compare."""
    changed = _changed_questions(pair)
    usable = _usable_modes(pair, {mode: pair.under(mode) for mode in MODES}, changed, [])
    return _shared_ids(pair, usable.values(), changed) if usable else ([], [])


def difference_of_differences(pair: LanguagePair, source: Floats, target: Floats, seed: int) -> Difference:
    """The gap under one condition minus that under another. Each side holds both, side by side."""
    half = source.shape[1] // 2

    def change(totals: Floats) -> Floats:
        return pair.target.merit(totals[..., :half]) - pair.target.merit(totals[..., half:])

    return difference(change, source, target, paired=pair.paired, seed=seed)


def _changed_questions(pair: LanguagePair) -> set[str]:
    """The questions whose translation asks something else than the English."""
    outcomes = (*pair.source.outcomes, *pair.target.outcomes) if pair.paired else ()
    return {outcome.item.source_id for outcome in outcomes if outcome.item.meaning_changed}


def _usable_modes(
    pair: LanguagePair, cells: dict[Mode, Sides], changed: set[str], warnings: list[str]
) -> dict[Mode, Sides]:
    """The parts must rest on the same questions, or they would not add up to the gap."""
    usable: dict[Mode, Sides] = {}
    sizes = []
    for mode, sides in cells.items():
        if all(ids := _shared_ids(pair, [*usable.values(), sides], changed)):
            usable[mode] = sides
            sizes.append(len(ids[1]))
    for mode, sides in cells.items():
        if usable and mode not in usable and any(sides):
            failed = sum(map(count_failed, sides))
            why = f" ({failed} requests failed)" if failed else ""
            warnings.append(
                f"{pair.label}: no pair has scores under {mode}{why}, so the gap is not split by it."
            )
    if not usable and all(any(sides[index] for sides in cells.values()) for index in (0, 1)):
        failed = sum(count_failed(side) for sides in cells.values() for side in sides)
        scored = f"scored by {pair.target.metric.name} in both languages under one condition"
        warnings.append(
            f"{pair.label}: no question was {scored}.{f' {failed} requests failed.' * bool(failed)}"
        )
    if usable and sizes[-1] < sizes[0]:
        warnings.append(
            f"{pair.label}: the gap uses the {sizes[-1]} of {sizes[0]} questions that were scored under "
            f"{' and '.join(list(usable)[1:])} too, so that its parts add up."
        )
    return usable


def _shared_ids(
    pair: LanguagePair, cells: Iterable[Sides], changed: set[str], or_failed: bool = False
) -> Ids:
    """The English and the target questions that are scored under every one of the conditions."""
    sources, targets = zip(*cells, strict=True)
    if not pair.paired:
        return scored_in_all(*sources, or_failed=or_failed), scored_in_all(*targets, or_failed=or_failed)
    ids = [each for each in scored_in_all(*sources, *targets, or_failed=or_failed) if each not in changed]
    return ids, ids


def _bounds(pair: LanguagePair, sides: Sides, changed: set[str]) -> Range | None:
    """None for an older run that does not say what its failed requests could have scored."""
    if any(each.status == "error" and not each.extremes for side in sides for each in flatten(side)):
        return None
    source, target = (
        [float(pair.target.merit(matrix(side, ids, failed).sum(axis=0))) for failed in (WRONG, RIGHT)]
        for side, ids in zip(sides, _shared_ids(pair, [sides], changed, or_failed=True), strict=True)
    )
    return min(source) - max(target), max(source) - min(target)


def _left_out(pair: LanguagePair, cells: Iterable[Sides], ids: Ids, changed: set[str]) -> dict[str, int]:
    sources, targets = zip(*cells, strict=True)
    groups = [((*sources, *targets), ids[0])] if pair.paired else [(sources, ids[0]), (targets, ids[1])]
    reasons = Counter(dict.fromkeys(("error", "unscored", "meaning_changed", "unmatched"), 0))
    for sides, kept in groups:
        for source_id in set().union(*sides) - set(kept):
            statuses = {outcome.status for side in sides for outcome in side.get(source_id, ())}
            if any(source_id not in side for side in sides):
                reasons["unmatched"] += 1
            elif source_id in changed:
                reasons["meaning_changed"] += 1
            else:
                reasons["error" if "error" in statuses else "unscored"] += 1
    return dict(reasons)


def _count(language: str, mode: str, outcomes: Iterable[Outcome]) -> Replies:
    marks = [
        (
            outcome.status == "error",
            outcome.status == "unscored",
            outcome.unparsed,
            outcome.reply.wrong_language,
            outcome.reply.truncated,
        )
        for outcome in outcomes
    ]
    return Replies(language, mode, len(marks), *map(sum, zip(*marks, strict=True)))
