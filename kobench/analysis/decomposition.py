"""One gap: its size, its bounds, its correction for the scorer, and its language, audio and hearing parts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kobench.analysis.correction import Correction, Labelling, correct
from kobench.analysis.pairing import (
    MODES,
    GapSlice,
    Ids,
    LanguagePair,
    Pairing,
    Side,
    count_doubts,
    gap_slices,
    scored_in_all,
)
from kobench.analysis.trials import MISSING, Doubt, Questions, ScoredTrial, ScoreTable, flatten
from kobench.core.items import Mode
from kobench.languages.detect import language_name
from kobench.stats import (
    SHARE,
    Difference,
    Estimate,
    Range,
    apply_holm,
    difference,
)

# The trials of one condition: in English, then in the target language.
_Selections = tuple[Questions, Questions]


@dataclass(frozen=True)
class Conclusion:
    """A diagnosis, a caveat or a test's finding, with a code for programs and a sentence for people."""

    code: str
    message: str


@dataclass(frozen=True)
class ReplyCounts:
    """Counts over every trial of one language and mode, whether or not it is in a pair."""

    language: str
    condition: str
    trials: int
    errors: int
    unscored: int
    # Blank replies are among the unparsed ones.
    unparsed: int
    blank: int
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
    # How many trials are in doubt, by the reason.
    doubts: Counter[Doubt]
    # Where a reply under any mode is in doubt: the least and most that the gap over all questions could be.
    bounds: Range | None
    corrected: Correction | None
    # There are labels, but of other replies.
    stale_labels: bool

    @property
    def missing(self) -> int:
        return sum(self.doubts[doubt] for doubt in MISSING)


@dataclass(frozen=True)
class Gap:
    """What one model loses on one benchmark in one language, and why.

    A positive gap always means worse in the target language. Its parts rest on the same questions.
    """

    sides: LanguagePair = field(repr=False)
    speech: Contrast | None
    text: Contrast | None
    transcript: Contrast | None
    # What speech adds to the gap under text. The reference recognizer loses the audio part on these clips
    # too, and the hearing part is the rest.
    speech_part: Difference | None
    audio_part: Difference | None
    hearing_part: Difference | None
    # Why the transcripts say nothing about the clips, if they do not. There is then one speech part.
    why_unsplit: str | None
    questions: Ids = field(repr=False)
    # Those that are left out because their meaning changed in translation.
    changed: set[str] = field(repr=False)
    # Why the other questions were not compared.
    left_out: dict[str, int]
    replies: tuple[ReplyCounts, ...]
    slices: tuple[GapSlice, ...]
    # `find_gaps` fills these in, once it knows what is significant.
    diagnosis: Conclusion = Conclusion("none", "")
    caveats: tuple[Conclusion, ...] = ()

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
        """The `source_id`s of the pairs. An unpaired gap has none."""
        return self.questions[1] if self.sides.paired else []

    @property
    def pairs(self) -> int:
        return len(self.ids)

    @property
    def contrasts(self) -> dict[Mode, Contrast]:
        return {mode: getattr(self, mode) for mode in MODES if getattr(self, mode)}

    @property
    def mode(self) -> Mode:
        """The mode of the main figure: speech, unless the model was only given text."""
        return next(iter(self.contrasts))

    @property
    def main(self) -> Contrast:
        return self.contrasts[self.mode]

    @property
    def condition(self) -> str:
        return "text" if self.mode == "text" else "+".join(filter(None, (self.mode, self.sides.degradation)))

    @property
    def recognizer(self) -> str | None:
        """The recognizer whose transcripts the model read under `transcript`."""
        return _recognizer(self.sides) if self.transcript else None

    @property
    def voices(self) -> tuple[tuple[str, ...], ...]:
        """What made each side's clips."""
        if self.mode == "text":
            return (), ()
        return tuple(
            tuple(sorted({trial.item.voice for trial in flatten(questions) if trial.item.voice}))
            for questions in self.sides.under(self.mode)
        )


def decompose(
    pair: LanguagePair,
    warnings: list[str],
    *,
    include_changed: bool,
    seed: int,
    labellings: Sequence[Labelling] = (),
    all_tables: Sequence[ScoreTable] = (),
) -> Gap | None:
    """Measure a gap and its parts. It is None, with a warning, if no question was scored in both languages.

    `all_tables` holds every model's scores, since one that hears the clips well clears them of blame.
    """
    selections = {mode: pair.under(mode) for mode in MODES}
    changed = set() if include_changed else _changed_questions(pair)
    usable = _usable_modes(pair, selections, changed, warnings)
    if not usable:
        return None
    ids = _shared_ids(pair, usable.values(), changed)
    pairings = {mode: pair.pairing(usable[mode], ids) for mode in usable}
    doubts = {
        mode: count_doubts(flatten(source) + flatten(target)) for mode, (source, target) in usable.items()
    }

    def contrast(mode: Mode) -> Contrast | None:
        if mode not in pairings:
            return None
        pairing = pairings[mode]
        bounds = _bounds(pair, usable[mode], changed) if any(doubts.values()) else None
        scores = pairing.first.estimate(seed), pairing.second.estimate(seed)
        return Contrast(
            *scores, pairing.lead(seed), doubts[mode], bounds, *correct(pairing, mode, labellings)
        )

    def part(whole: Mode, without: Mode) -> Difference | None:
        if whole not in pairings or without not in pairings:
            return None
        return pairings[whole].lead_beyond(pairings[without], seed)

    why_unsplit = _why_unsplit(pair, pairings, all_tables, seed)
    return Gap(
        pair,
        speech=contrast("speech"),
        text=contrast("text"),
        transcript=contrast("transcript"),
        speech_part=part("speech", "text"),
        audio_part=None if why_unsplit else part("transcript", "text"),
        hearing_part=None if why_unsplit else part("speech", "transcript"),
        why_unsplit=why_unsplit,
        questions=ids,
        changed=changed,
        left_out=_left_out(pair, usable.values(), ids, changed),
        replies=tuple(
            _count_replies(table.language, mode, flatten(questions))
            for mode in MODES
            for table, questions in zip((pair.source, pair.target), selections[mode], strict=True)
            if questions
        ),
        slices=tuple(gap_slices(next(iter(pairings.values())), seed)),
    )


def compared_questions(pair: LanguagePair) -> Ids:
    """List the questions that `decompose` would compare."""
    changed = _changed_questions(pair)
    usable = _usable_modes(pair, {mode: pair.under(mode) for mode in MODES}, changed, [])
    return _shared_ids(pair, usable.values(), changed) if usable else ([], [])


# Which questions are compared


def _changed_questions(pair: LanguagePair) -> set[str]:
    """Find the questions whose translation asks something else than the English."""
    if not pair.paired:
        return set()
    trials = (*pair.source.trials, *pair.target.trials)
    return {trial.item.source_id for trial in trials if trial.item.meaning_changed}


def _usable_modes(
    pair: LanguagePair, selections: dict[Mode, _Selections], changed: set[str], warnings: list[str]
) -> dict[Mode, _Selections]:
    """Keep the modes that share scored questions, since only parts on the same ones add up to the gap."""

    def failures(modes: Iterable[Mode]) -> str:
        trials = (trial for mode in modes for questions in selections[mode] for trial in flatten(questions))
        failed = count_doubts(trials)["failed"]
        return f" {failed} requests failed." if failed else ""

    usable: dict[Mode, _Selections] = {}
    sizes = []
    for mode in MODES:
        ids = _shared_ids(pair, [*usable.values(), selections[mode]], changed)
        if all(ids):
            usable[mode] = selections[mode]
            sizes.append(len(ids[1]))
    if not usable:
        if all(any(language) for language in zip(*selections.values(), strict=True)):
            warnings.append(
                f"{pair.label}: no question was scored by {pair.target.metric.name} in both languages "
                f"under one condition.{failures(MODES)}"
            )
        return usable
    for mode in MODES:
        if mode not in usable and any(selections[mode]):
            warnings.append(
                f"{pair.label}: no pair has scores under {mode}, so the gap is not split by it."
                f"{failures([mode])}"
            )
    if sizes[-1] < sizes[0]:
        warnings.append(
            f"{pair.label}: the gap uses the {sizes[-1]} of {sizes[0]} questions that were scored under "
            f"{' and '.join(list(usable)[1:])} too, so that its parts add up."
        )
    return usable


def _shared_ids(
    pair: LanguagePair, modes: Iterable[_Selections], changed: set[str], or_missing: bool = False
) -> Ids:
    """List the English and the target questions that are scored under every one of the modes."""
    sources, targets = zip(*modes, strict=True)
    if not pair.paired:
        return scored_in_all(*sources, or_missing=or_missing), scored_in_all(*targets, or_missing=or_missing)
    scored = scored_in_all(*sources, *targets, or_missing=or_missing)
    ids = [source_id for source_id in scored if source_id not in changed]
    return ids, ids


def _bounds(pair: LanguagePair, selections: _Selections, changed: set[str]) -> Range | None:
    """Give the least and the most that the gap could be, whatever the replies in doubt were.

    It is None for an older run that does not say what its missing replies could have scored.
    """
    trials = (trial for questions in selections for trial in flatten(questions))
    if any(trial.doubt in MISSING and not trial.wrong_and_right for trial in trials):
        return None
    return pair.pairing(selections, _shared_ids(pair, [selections], changed, or_missing=True)).lead_bounds()


def _left_out(
    pair: LanguagePair, modes: Iterable[_Selections], ids: Ids, changed: set[str]
) -> dict[str, int]:
    """Count the questions that are not in the gap, by the reason."""
    sources, targets = zip(*modes, strict=True)
    # Flagged items were never asked, so only the run's record of its benchmark knows of them.
    flagged = [table.benchmark.flagged_pairs for table in (pair.source, pair.target)]
    is_one_set = pair.paired or pair.source.benchmark.name == pair.target.benchmark.name
    reasons = dict.fromkeys(("error", "unscored", "meaning_changed", "unmatched"), 0)
    reasons["flagged"] = max(flagged) if is_one_set else sum(flagged)
    groups = [((*sources, *targets), ids[0])] if pair.paired else [(sources, ids[0]), (targets, ids[1])]
    for selections, kept in groups:
        for source_id in set().union(*selections) - set(kept):
            statuses = {trial.status for questions in selections for trial in questions.get(source_id, ())}
            if any(source_id not in questions for questions in selections):
                reasons["unmatched"] += 1
            elif source_id in changed:
                reasons["meaning_changed"] += 1
            elif "error" in statuses:
                reasons["error"] += 1
            else:
                reasons["unscored"] += 1
    return reasons


def _count_replies(language: str, mode: str, trials: Sequence[ScoredTrial]) -> ReplyCounts:
    doubts = count_doubts(trials)
    return ReplyCounts(
        language,
        mode,
        trials=len(trials),
        errors=doubts["failed"],
        unscored=sum(trial.status == "unscored" for trial in trials),
        unparsed=doubts["unparsed"] + doubts["blank"],
        blank=doubts["blank"],
        wrong_language=sum(trial.reply.wrong_language for trial in trials),
        truncated=sum(trial.reply.truncated for trial in trials),
    )


# Whether the transcripts are evidence about the clips


def _recognizer(pair: LanguagePair) -> str | None:
    return " and ".join(sorted(pair.source.recognizers | pair.target.recognizers)) or None


def _why_unsplit(
    pair: LanguagePair, pairings: dict[Mode, Pairing], all_tables: Sequence[ScoreTable], seed: int
) -> str | None:
    """Say why what the reference recognizer loses cannot be put down to the clips, or return None."""
    if "transcript" not in pairings:
        return None
    recognizer = _recognizer(pair) or "the reference recognizer"
    if pair.source.shares_recognizer or pair.target.shares_recognizer:
        return f"{recognizer} made the transcripts and is the model's own recognizer"
    tests = list(_against_the_recognizer(pair, pairings, all_tables, seed))
    apply_holm(lead for _, lead in tests)
    better = [(table, lead) for table, lead in tests if lead.significant and lead.value > 0]
    if not better:
        return None
    table, _ = max(better, key=lambda test: test[1].value)
    listener = "the model" if table.model == pair.target.model else table.model
    return f"{listener} hears the {language_name(table.language)} clips clearly better than {recognizer}"


def _against_the_recognizer(
    pair: LanguagePair, pairings: dict[Mode, Pairing], all_tables: Sequence[ScoreTable], seed: int
) -> Iterator[tuple[ScoreTable, Difference]]:
    """Yield how far each model that heard the same clips leads this model's reading of their transcripts."""
    for side in ("first", "second"):
        transcripts: Side = getattr(pairings["transcript"], side)
        for table in all_tables:
            if not _has_same_clips(table, transcripts.table):
                continue
            speech = table.under("speech", pair.degradation)
            ids = sorted(set(transcripts.ids).intersection(scored_in_all(speech)))
            if not ids:
                continue
            pairing = Pairing.of(table, speech, transcripts.questions, ids)
            heard, read = pairing.first.question_scores, pairing.second.question_scores
            if "text" in pairings:
                # A model that knows more does not hear better: count only what this one knows from the text.
                known = Side(table, getattr(pairings["text"], side).questions, ids).question_scores
                heard, read = np.minimum(heard, known), np.minimum(read, known)
            rows = (np.column_stack([scores / 100, np.ones(len(ids))]) for scores in (heard, read))
            yield table, difference(SHARE.aggregate, *rows, speakers=pairing.speakers, seed=seed)


def _has_same_clips(table: ScoreTable, other: ScoreTable) -> bool:
    return table.key[1:] == other.key[1:] and table.benchmark.revision == other.benchmark.revision
