"""Where a gap comes from, and why it might mislead, in the plain words that terminal and page share."""

from collections.abc import Callable, Iterator
from statistics import fmean

from kobench.analysis.corrections import PEOPLE
from kobench.analysis.decomposition import Finding, Gap
from kobench.analysis.sheets import Outcome
from kobench.core.runs import RECORDED
from kobench.languages.detect import language_name
from kobench.stats import Difference, Range

# One part is named as the cause once it is this share of the gap.
_MOST = 2 / 3
# These say how a gap was measured. The other caveats are warnings.
REMARKS = ("recognizer", "unpaired")
_CALIBRATE = "kobench calibrate RUN --judge SPEC --sample 100"
_PARTS = {"language": "language", "speech": "speech", "audio": "the audio", "hearing": "the model's hearing"}
_KINDS = {RECORDED: "recordings", "neural": "a neural voice", "formant": "a formant synthesizer"}


def diagnose(gap: Gap) -> Finding:
    """Whatever makes the number itself wrong comes before any part of it."""
    main, size = gap.main, gap.main.gap
    reach = (size.value, *(main.bounds or ()))
    if main.bounds and max(reach) - min(reach) > max(_margin(size), abs(size.value) / 2):
        return Finding(
            "failures", f"Failed requests distort it: over all questions, the gap is {_between(main.bounds)}."
        )
    if main.corrected:
        true = main.corrected.gap
        if abs(size.value - true.value) > max(_margin(true), abs(size.value) / 2):
            return Finding(
                "scorer",
                f"The scorer distorts it: by {labels_of(main.corrected.by)} the gap is "
                f"{true.value:.1f} points, not {size.value:.1f}.",
            )
    if not size.significant:
        return Finding("none", "The difference is within what chance would give.")
    if points := _explained(gap, lambda outcome: outcome.reply.truncated):
        return Finding(
            "cut_off",
            f"It comes from replies that were cut off at the token limit, which could account for {points}.",
        )
    return _by_parts(gap)


def caveats(gap: Gap) -> Iterator[Finding]:
    if failed := {mode: each for mode, each in gap.contrasts.items() if each.failed}:
        counts = ", ".join(f"{each.failed} under {mode}" for mode, each in failed.items())
        ends = ", ".join(
            f"{_between(each.bounds)} under {mode}" for mode, each in failed.items() if each.bounds
        )
        reach = ends and f" Counted right or wrong, they put the gap {ends}."
        yield Finding(
            "failures",
            f"Requests failed ({counts}), and their questions are left out.{reach} "
            "Run the same `kobench eval` command again to retry them.",
        )
    if points := _explained(gap, lambda outcome: outcome.reply.truncated):
        yield Finding(
            "cut_off",
            f"Replies that were cut off at the token limit could account for {points}. Raise --max-tokens.",
        )
    yield from _on_the_scorer(gap)
    yield from _on_voices(gap)
    if gap.recognizer and (gap.audio_part or gap.hearing_part):
        yield Finding(
            "recognizer",
            f"The split into audio and hearing rests on {gap.recognizer}: its own errors count as audio.",
        )
    if not gap.sides.paired:
        yield Finding(
            "unpaired", "The two languages have different questions, so their difficulty is in the gap."
        )


def labels_of(labeller: str) -> str:
    return "people's labels" if labeller == PEOPLE else f"the labels of {labeller}"


def _by_parts(gap: Gap) -> Finding:
    size, parts = gap.main.gap.value, {"language": gap.text and gap.text.gap, "speech": gap.speech_part}
    if gap.audio_part and gap.hearing_part:
        parts = {"language": parts["language"], "audio": gap.audio_part, "hearing": gap.hearing_part}
    known = {name: part for name, part in parts.items() if part}
    if not known:
        how = "Add --conditions speech,text,transcript to split it into language, audio and hearing."
        listening = gap.metric in ("cer", "wer", "language_id")
        return Finding(
            "unsplit", "The task is to listen, so the gap has no text to be split by." if listening else how
        )
    cause = max(known, key=lambda name: known[name].value / size)
    part = known[cause]
    if not part.significant or part.value / size < _MOST:
        listed = ", ".join(
            f"{_PARTS[name]} {each.value:.1f} points{'' if each.significant else ' (within noise)'}"
            for name, each in known.items()
        )
        return Finding("mixed", f"No single cause stands out: {listed}.")
    worse, lost = language_name(gap.language) if size > 0 else "English", f"{abs(part.value):.1f} points"
    if cause == "language":
        why = f"The cause is language: the model loses {lost} in {worse} even when it reads the questions."
    elif cause == "audio":
        why = (
            f"The cause is the audio, not the model: the {worse} clips cost {lost} even when "
            f"{gap.recognizer or 'the reference recognizer'} listens in its place."
        )
    elif cause == "hearing":
        why = (
            f"The cause is the model's own hearing: it loses {lost} in {worse} that it keeps when it reads "
            f"what {gap.recognizer or 'the reference recognizer'} heard in the same clips."
        )
    else:
        why = (
            f"The cause is speech: the model loses {lost} in {worse} that it keeps when it reads. That may "
            "be the clips or its hearing; add the transcript condition to tell which."
        )
    for name, other in known.items():
        if name != cause and other.significant:
            effect = "adds" if other.value * size > 0 else "takes back"
            why += f" {_PARTS[name].capitalize()} {effect} {abs(other.value):.1f} points."
    return Finding(cause, why)


def _on_the_scorer(gap: Gap) -> Iterator[Finding]:
    corrected = gap.main.corrected
    if any(contrast.stale_labels for contrast in gap.contrasts.values()):
        yield Finding(
            "stale_labels",
            "The replies or the scorer have changed since `kobench calibrate`, so its labels are stale. "
            "Run it again: labels of unchanged replies are reused.",
        )
    if corrected and corrected.labelled < corrected.sampled:
        yield Finding(
            "partial_labels",
            f"The corrected gap is provisional: {corrected.labelled} of the {corrected.sampled} sampled "
            "questions have all their labels, and those that were skipped may be the hard ones.",
        )
    if not corrected and (points := _explained(gap, lambda outcome: outcome.unparsed)):
        from kobench.evaluation.metrics.referee import REFEREED

        how = f" Measure that with `{_CALIBRATE}`." if gap.metric in REFEREED else ""
        yield Finding("unparsed", f"Unparsed replies count as wrong, and could account for {points}.{how}")


def _on_voices(gap: Gap) -> Iterator[Finding]:
    source, target = gap.voices
    if not source or not target or source == target:
        return
    from kobench.backends.voices import voice_kind

    def kinds(voices: tuple[str, ...]) -> str:
        found = {name if name == RECORDED else voice_kind(name) for name in voices}
        return " and ".join(sorted(_KINDS.get(kind, "a synthesizer") for kind in found))

    def described(voices: tuple[str, ...]) -> str:
        engines = ", ".join(name for name in voices if name != RECORDED)
        return f"{kinds(voices)} ({engines})" if engines else kinds(voices)

    if kinds(source) != kinds(target):
        yield Finding(
            "voices",
            f"The voices differ in kind: {described(source)} in English, {described(target)} in "
            f"{language_name(gap.language)}. That is in the gap too. "
            "Build with --english-tts to compare like with like.",
        )


def _explained(gap: Gap, marked: Callable[[Outcome], bool]) -> str | None:
    """How much of the gap the marked replies could make, in words, if that is half of it or more."""
    source, target = (
        100 * fmean(fmean(marked(each) and not each.is_right for each in side[name]) for name in ids)
        for side, ids in zip(gap.sides.under(gap.mode), gap.questions, strict=True)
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


def _margin(found: Difference) -> float:
    return (found.ci95[1] - found.ci95[0]) / 2
