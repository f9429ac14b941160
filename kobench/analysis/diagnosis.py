"""Where a gap comes from, and why it might mislead, in the plain words that terminal and page share.

A cause is named only if nothing else that kobench can see would account for the gap.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from statistics import fmean

import numpy as np

from kobench.analysis.correction import labels_of
from kobench.analysis.decomposition import Conclusion, Gap
from kobench.analysis.pairing import MODES, model_differences
from kobench.analysis.trials import MISSING, Doubt, ScoredTrial
from kobench.core.items import Mode
from kobench.core.runs import RECORDED
from kobench.languages.detect import language_name
from kobench.stats import Difference, Range

# One part is named as the cause once it is this share of the gap.
_MOST = 2 / 3
# These caveats say how a gap was measured. The others are warnings.
REMARKS = ("recognizer", "unpaired")
_CALIBRATE = "kobench calibrate RUN --judge SPEC --sample 100"
_PARTS = {"language": "language", "speech": "speech", "audio": "the audio", "hearing": "the model's hearing"}
# Each part is the gap under one mode, less the gap under another.
_MODES_OF_PART: dict[str, tuple[Mode, Mode | None]] = {
    "language": ("text", None),
    "speech": ("speech", "text"),
    "audio": ("transcript", "text"),
    "hearing": ("speech", "transcript"),
}
_KINDS = {RECORDED: "recordings", "neural": "a neural voice", "formant": "a formant synthesizer"}
# For each doubt: its code, and what the replies are called.
_DOUBTS: dict[Doubt, tuple[str, str]] = {
    "failed": ("failures", "Failed requests"),
    "ungraded": ("ungraded", "Replies with no verdict"),
    "blank": ("blank", "Blank replies"),
    "unparsed": ("unparsed", "Unparsed replies"),
}
# For each doubt that always gets a warning: what happened, and what to do.
_WARNINGS: dict[Doubt, tuple[str, str]] = {
    "failed": (
        "Requests failed ({}), and their questions are left out.",
        "Run the same `kobench eval` command again to retry them.",
    ),
    "ungraded": (
        "Replies got no verdict ({}), and their questions are left out.",
        "Score the run with a judge that grades them: `kobench score RUN --judge SPEC`.",
    ),
    "blank": (
        "Replies were blank ({}), and count as wrong.",
        "A content filter or a server may have emptied them.",
    ),
}


def diagnose(gap: Gap) -> Conclusion:
    """Name the cause of a gap. Whatever makes the number itself wrong comes before any part of it."""
    size, bounds, corrected = gap.main.gap, gap.main.bounds, gap.main.corrected
    possible = (size.value, *(bounds or ()))
    # The replies in doubt could move it by more than chance does, and by more than half of itself.
    is_open = max(possible) - min(possible) > max(size.margin, abs(size.value) / 2)
    if bounds and is_open and _main_doubt(gap) in MISSING:
        return _in_doubt(gap, "distort it: over all questions, the gap is", bounds)
    if corrected and abs(size.value - corrected.gap.value) > max(corrected.gap.margin, abs(size.value) / 2):
        return Conclusion(
            "scorer",
            f"The scorer distorts it: by {labels_of(corrected.by)} the gap is "
            f"{corrected.gap.value:.1f} points, not {size.value:.1f}.",
        )
    if size.significant and (points := _accounted_for(gap, lambda trial: trial.reply.truncated)):
        return Conclusion(
            "cut_off",
            f"It comes from replies that were cut off at the token limit, which could account for {points}.",
        )
    unsettled = _could_undo(bounds, size) if size.significant else is_open
    if bounds and unsettled and not _labels_settle_it(gap):
        return _in_doubt(gap, "leave it open: counted right or wrong, they put the gap", bounds)
    if not size.significant:
        return Conclusion("none", "The difference is within what chance would give.")
    manifests = [*gap.sides.source.manifests, *gap.sides.target.manifests]
    if unlike := [*gap.sides.unlike(), *model_differences(manifests)]:
        return Conclusion("unlike", f"No cause is named, because its runs differ in {'; '.join(unlike)}.")
    return _by_parts(gap)


def caveats(gap: Gap) -> Iterator[Conclusion]:
    """Yield all that a reader should know before quoting the gap."""
    yield from _on_doubts(gap)
    if points := _accounted_for(gap, lambda trial: trial.reply.truncated):
        yield Conclusion(
            "cut_off",
            f"Replies that were cut off at the token limit could account for {points}. Raise --max-tokens.",
        )
    if points := _accounted_for(gap, lambda trial: trial.item.flagged):
        yield Conclusion(
            "flagged", f"Items that are flagged and not yet reviewed could account for {points}."
        )
    yield from _on_the_scorer(gap)
    if voices := _unlike_voices(gap):
        yield Conclusion(
            "voices",
            f"The voices differ in kind: {voices}. That is in the gap too. "
            "Build with --english-tts to compare like with like.",
        )
    if gap.why_unsplit:
        yield Conclusion(
            "recognizer", f"Speech is not split into audio and hearing, because {gap.why_unsplit}."
        )
    elif gap.recognizer and (gap.audio_part or gap.hearing_part):
        yield Conclusion(
            "recognizer",
            f"The split into audio and hearing rests on {gap.recognizer}: its own errors count as audio.",
        )
    if not gap.sides.paired:
        yield Conclusion(
            "unpaired", "The two languages have different questions, so their difficulty is in the gap."
        )


# Causes


def _by_parts(gap: Gap) -> Conclusion:
    """Name the part that makes most of a significant gap, or say why none is named."""
    size, parts = gap.main.gap.value, _parts(gap)
    if not parts:
        return Conclusion("unsplit", _why_no_parts(gap))
    cause = max(parts, key=lambda name: parts[name].value / size)
    part = parts[cause]
    if not part.significant or part.value / size < _MOST:
        listed = ", ".join(
            f"{_PARTS[name]} {other.value:.1f} points{'' if other.significant else ' (within noise)'}"
            for name, other in parts.items()
        )
        return Conclusion("mixed", f"No single cause stands out: {listed}.")
    bounds = _bounds_of_part(gap, cause)
    if bounds and _could_undo(bounds, part) and not _labels_settle_it(gap):
        return _in_doubt(gap, f"leave its cause open: they put the {cause} part", bounds)
    if cause == "language" and (rival := _rival_to_language(gap)):
        return rival
    if cause == "audio" and (rival := _rival_to_audio(gap, part)):
        return rival
    if cause == "hearing" and (voices := _unlike_voices(gap)):
        return Conclusion(
            "voices",
            f"It arises only when the model listens for itself, but the voices differ in kind: {voices}. "
            "So it may be the language that the model hears worse, or the kind of voice.",
        )
    sentences = [_cause_in_words(gap, cause, part)]
    for name, other in parts.items():
        if name != cause and other.significant:
            effect = "adds" if other.value * size > 0 else "takes back"
            sentences.append(f"{_PARTS[name].capitalize()} {effect} {abs(other.value):.1f} points.")
    if points := _accounted_for(gap, lambda trial: trial.reply.wrong_language):
        sentences.append(f"Wrong replies in another language than the question's make {points}.")
    return Conclusion(cause, " ".join(sentences))


def _parts(gap: Gap) -> dict[str, Difference]:
    parts = {"language": gap.text.gap} if gap.text else {}
    if gap.audio_part and gap.hearing_part:
        parts |= {"audio": gap.audio_part, "hearing": gap.hearing_part}
    elif gap.speech_part:
        parts["speech"] = gap.speech_part
    return parts


def _why_no_parts(gap: Gap) -> str:
    if gap.metric in ("cer", "wer", "language_id"):
        return "The task is to listen, so the gap has no text to be split by."
    return "Add --conditions speech,text,transcript to split it into language, audio and hearing."


def _rival_to_language(gap: Gap) -> Conclusion | None:
    """Find what else could explain a loss under text: different questions, or flagged ones."""
    if not gap.sides.paired:
        return Conclusion(
            "unpaired",
            "It remains when the model reads the questions, but the two languages have different ones. "
            "So it may be the language or the questions.",
        )
    if points := _accounted_for(gap, lambda trial: trial.item.flagged):
        return Conclusion(
            "flagged",
            f"No cause is named: flagged items that nobody has reviewed could account for {points}.",
        )
    return None


def _rival_to_audio(gap: Gap, part: Difference) -> Conclusion | None:
    """Clear the clips if the model and the recognizer fail on different ones, as two weak listeners do."""
    pairings = (gap.sides.pairing(gap.sides.under(mode), gap.questions) for mode in MODES)
    heard, read, transcribed = (
        (pairing.second if part.value > 0 else pairing.first).question_scores for pairing in pairings
    )
    lost_by_ear, lost_by_recognizer = np.maximum(read - heard, 0), np.maximum(read - transcribed, 0)
    lost_by_both = np.minimum(lost_by_ear, lost_by_recognizer)
    if lost_by_both.sum() >= _MOST * lost_by_ear.sum():
        return None
    return Conclusion(
        "speech",
        f"The cause is speech, but the clips are not shown to be at fault: {gap.recognizer} loses "
        f"{abs(part.value):.1f} points too, yet it hears many of the clips that the model does not. "
        "Name another, stronger recognizer with --asr.",
    )


def _cause_in_words(gap: Gap, cause: str, part: Difference) -> str:
    worse = language_name(gap.language) if part.value > 0 else "English"
    lost, recognizer = f"{abs(part.value):.1f} points", gap.recognizer or "the reference recognizer"
    if cause == "language":
        return f"The cause is language: the model loses {lost} in {worse} even when it reads the questions."
    if cause == "audio":
        return (
            f"The cause is the audio, not the model: the {worse} clips cost {lost} even when "
            f"{recognizer} listens in its place."
        )
    if cause == "hearing":
        return (
            f"The cause is the model's own hearing: it loses {lost} in {worse} that it keeps when it reads "
            f"what {recognizer} heard in the same clips."
        )
    speech = f"The cause is speech: the model loses {lost} in {worse} that it keeps when it reads."
    if gap.why_unsplit:
        return (
            f"{speech} The transcripts cannot tell the clips from its hearing, because {gap.why_unsplit}. "
            "Name another, stronger recognizer with --asr."
        )
    return f"{speech} That may be the clips or its hearing; add the transcript condition to tell which."


# Replies that are in doubt


def _main_doubt(gap: Gap) -> Doubt | None:
    """Find the commonest reason why the gap's replies are in doubt."""
    counts = sum((contrast.doubts for contrast in gap.contrasts.values()), Counter[Doubt]())
    return max(_DOUBTS, key=lambda doubt: counts[doubt]) if counts else None


def _in_doubt(gap: Gap, effect: str, bounds: Range) -> Conclusion:
    code, replies = _DOUBTS[_main_doubt(gap) or "failed"]
    return Conclusion(code, f"{replies} {effect} {_between(bounds)}.")


def _could_undo(bounds: Range | None, figure: Difference) -> bool:
    """Whether a significant figure's interval would reach zero, if it were moved to the nearer bound."""
    if bounds is None:
        return False
    if figure.value > 0:
        return bounds[0] <= figure.value - figure.ci95[0]
    return bounds[1] >= figure.value - figure.ci95[1]


def _bounds_of_part(gap: Gap, part: str) -> Range | None:
    whole, without = _MODES_OF_PART[part]
    first = gap.contrasts[whole].bounds
    second = gap.contrasts[without].bounds if without else (0.0, 0.0)
    return first and second and (first[0] - second[1], first[1] - second[0])


def _labels_settle_it(gap: Gap) -> bool:
    """Whether labels show what the unparsed replies were worth, so that their bounds need not be assumed."""
    corrected = gap.main.corrected
    if corrected is None or _main_doubt(gap) != "unparsed":
        return False
    return corrected.gap.significant == gap.main.gap.significant


def _on_doubts(gap: Gap) -> Iterator[Conclusion]:
    """Count the failed, ungraded and blank replies, with the bounds that they leave and what to do."""
    for doubt, (what_happened, advice) in _WARNINGS.items():
        counts, ends = [], []
        for mode, contrast in gap.contrasts.items():
            if contrast.doubts[doubt]:
                counts.append(f"{contrast.doubts[doubt]} under {mode}")
                if contrast.bounds:
                    ends.append(f"{_between(contrast.bounds)} under {mode}")
        if counts:
            reach = f" Counted right or wrong, they put the gap {', '.join(ends)}." if ends else ""
            yield Conclusion(_DOUBTS[doubt][0], f"{what_happened.format(', '.join(counts))}{reach} {advice}")


# Other caveats


def _on_the_scorer(gap: Gap) -> Iterator[Conclusion]:
    """Warn of stale or unfinished labels, and of unparsed replies that could make half of the gap."""
    corrected = gap.main.corrected
    if any(contrast.stale_labels for contrast in gap.contrasts.values()):
        yield Conclusion(
            "stale_labels",
            "The replies have changed since `kobench calibrate`, so its labels are stale. "
            "Run it again: labels of unchanged replies are reused.",
        )
    if corrected and corrected.labelled < corrected.sampled:
        yield Conclusion(
            "partial_labels",
            f"The corrected gap is provisional: {corrected.labelled} of the {corrected.sampled} sampled "
            "questions have all their labels, and those that were skipped may be the hard ones.",
        )
    points = _accounted_for(gap, lambda trial: trial.doubt == "unparsed")
    if points and not corrected:
        from kobench.evaluation.metrics.judges import REFEREED

        how = f" Measure that with `{_CALIBRATE}`." if gap.metric in REFEREED else ""
        yield Conclusion("unparsed", f"Unparsed replies count as wrong, and could account for {points}.{how}")


def _unlike_voices(gap: Gap) -> str | None:
    """Describe each language's voices, if they differ in kind, as recordings and a synthesizer do."""
    source, target = gap.voices
    if not source or not target or source == target:
        return None
    from kobench.backends.voices import voice_kind

    def kinds(voices: tuple[str, ...]) -> str:
        names = {name if name == RECORDED else voice_kind(name) for name in voices}
        return " and ".join(sorted(_KINDS.get(kind, "a synthesizer") for kind in names))

    def described(voices: tuple[str, ...]) -> str:
        engines = ", ".join(name for name in voices if name != RECORDED)
        return f"{kinds(voices)} ({engines})" if engines else kinds(voices)

    if kinds(source) == kinds(target):
        return None
    return f"{described(source)} in English, {described(target)} in {language_name(gap.language)}"


def _accounted_for(gap: Gap, marked: Callable[[ScoredTrial], bool]) -> str | None:
    """Say in words how much of the gap the marked, wrong replies could make, if that is half or more."""

    def lost(trials: list[ScoredTrial]) -> float:
        return 100 * sum(marked(trial) and not trial.is_right for trial in trials) / len(trials)

    if not any(map(marked, gap.sides.source.trials)) and not any(map(marked, gap.sides.target.trials)):
        return None
    source, target = (
        fmean(lost(questions[source_id]) for source_id in ids)
        for questions, ids in zip(gap.sides.under(gap.mode), gap.questions, strict=True)
    )
    size = gap.main.gap.value
    if abs(size) < 0.05 or (target - source) / size < 0.5:
        return None
    amount = "all" if (target - source) / size > 0.995 else f"{abs(target - source):.1f}"
    return (
        f"{amount} of the {abs(size):.1f} points ({target:.0f}% of the replies in "
        f"{language_name(gap.language)}, {source:.0f}% in English)"
    )


def _between(bounds: Range) -> str:
    low, high = (f"{end:.1f}" for end in bounds)
    return f"at {low}" if low == high else f"between {low} and {high}"
