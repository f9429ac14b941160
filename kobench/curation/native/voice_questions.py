"""Questions about who is speaking and how, keyed by the corpus's own labels."""

from collections import defaultdict
from dataclasses import replace

from kobench.core.items import Flag
from kobench.curation.native.attributes import distinguishable
from kobench.curation.native.questions import (
    MOST_OPTIONS,
    Candidate,
    Question,
    Setting,
    Unsupported,
    Usage,
    balanced_rounds,
    class_questions,
)
from kobench.curation.native.recordings import Recording
from kobench.languages.ko.honorifics import honorific_level as level_from_endings

_ESTIMATED = Flag(
    stage="question",
    code="estimated_key",
    message="The key was estimated from the transcript's endings. A reviewer must confirm it.",
)


def by_label(attribute: str, setting: Setting) -> list[Question]:
    labelled = [(one, one.labels[attribute]) for one in setting.recordings if attribute in one.labels]
    if not labelled:
        raise Unsupported(f"the corpus has no usable {attribute} labels")
    return _class_questions(attribute, labelled, setting)


def honorific_level(setting: Setting) -> list[Question]:
    if any("honorific" in one.labels for one in setting.recordings):
        labelled = [(one, one.labels["honorific"]) for one in setting.recordings if "honorific" in one.labels]
        return _class_questions("honorific_level", labelled, setting)
    if setting.language != "ko":
        raise Unsupported("only Korean endings are read")
    levels = ((one, level_from_endings(one.text)) for one in setting.recordings if one.text and one.solo)
    estimated = [(one, str(level)) for one, level in levels if level]
    if not estimated:
        raise Unsupported("no transcript has a sentence ending")
    questions = _class_questions("honorific_level", estimated, setting)
    return [replace(question, origin="measured", flags=(_ESTIMATED,)) for question in questions]


def _class_questions(
    capability: str, labelled: list[tuple[Recording, str]], setting: Setting
) -> list[Question]:
    classes = distinguishable((label for _, label in labelled), setting.recipe)
    if len(classes) < 2:
        raise Unsupported(f"every usable clip is in one class ({min(classes)}), so a blind guess would win")
    candidates = [Candidate((one,), label) for one, label in labelled if label in classes]
    return class_questions(capability, balanced_rounds(candidates, setting), setting, setting.wording.label)


def number_of_speakers(setting: Setting) -> list[Question]:
    counted = [Candidate((one,), str(one.speakers)) for one in setting.recordings if one.speakers]
    rounds = balanced_rounds(counted, setting)
    if not rounds:
        voices = _voices(setting)
        attempts = [_joined_rounds(voices, clips, setting) for clips in range(MOST_OPTIONS, 1, -1)]
        rounds = next((attempt for attempt in attempts if attempt), [])
    return class_questions(
        "number_of_speakers", rounds, setting, lambda n: setting.wording.count("people", n)
    )


def _voices(setting: Setting) -> list[list[Recording]]:
    """Each speaker's clips that are short enough to join."""
    voices: dict[str, list[Recording]] = defaultdict(list)
    for one in setting.shuffled(setting.recordings):
        if one.speaker and one.seconds <= setting.recipe.passage_seconds:
            voices[one.speaker].append(one)
    if len(voices) < 2:
        raise Unsupported("it needs short clips of at least two labelled speakers")
    return list(voices.values())


def _free(voices: list[list[Recording]], usage: Usage, setting: Setting) -> list[list[Recording]]:
    """Each speaker's unused clips, the speakers with most to give first."""
    under_cap = (clips for clips in setting.shuffled(voices) if usage.load(clips[:1]) < usage.per_speaker)
    free = ([one for one in clips if one.digest not in usage.heard] for clips in under_cap)
    return sorted(filter(None, free), key=lambda clips: (usage.load(clips[:1]), -len(clips)))


def _joined_rounds(voices: list[list[Recording]], clips: int, setting: Setting) -> list[list[Candidate]]:
    """Every question joins the same number of clips, so that length and pauses say nothing."""
    usage = Usage(setting.recipe.per_speaker)
    rounds: list[list[Candidate]] = []
    while setting.has_room(rounds):
        row = []
        for people in range(1, clips + 1):
            parts = _cast(_free(voices, usage, setting), people, clips)
            if not parts:
                return rounds
            usage.take(parts)
            row.append(Candidate(tuple(setting.shuffled(parts)), str(people)))
        rounds.append(row)
    return rounds


def _cast(free: list[list[Recording]], people: int, clips: int) -> list[Recording]:
    """`clips` clips of exactly `people` speakers who are known to differ, or none."""
    shares = [clips // people + (index < clips % people) for index in range(people)]
    for scope in dict.fromkeys(voice[0].scope for voice in free):
        parts: list[Recording] = []
        waiting = list(shares)
        for voice in free:
            if voice[0].scope == scope and len(voice) >= waiting[0]:
                parts += voice[: waiting.pop(0)]
                if not waiting:
                    return parts
    return []


def same_speaker(setting: Setting) -> list[Question]:
    """Each round has one speaker twice, and that speaker with someone of the same gender."""
    voices = _voices(setting)
    usage = Usage(setting.recipe.per_speaker)
    rounds: list[list[Candidate]] = []
    while setting.has_room(rounds) and (row := _pairs(_free(voices, usage, setting), usage, setting)):
        rounds.append(row)
    if not rounds:
        raise Unsupported("it needs a speaker with three unlike clips, and another of the same gender")
    return class_questions("same_speaker", rounds, setting, setting.wording.label)


def _pairs(free: list[list[Recording]], usage: Usage, setting: Setting) -> list[Candidate]:
    for clips in free:
        first = clips[0]
        if len(clips) < 3 or usage.load([first]) + 2 > usage.per_speaker:
            continue
        # Another session, if there is one: otherwise the room and the microphone answer the question.
        own = sorted(clips[1:], key=lambda one: one.session == first.session)
        twin = next((one for one in own if _unrelated(first, one)), None)
        third = next(one for one in own if one is not twin)
        others = (
            one
            for voice in free
            if voice is not clips and voice[0].scope == first.scope
            if voice[0].labels.get("gender") == first.labels.get("gender")
            for one in voice[:8]
            if _unrelated(third, one)
        )
        stranger = min(others, key=lambda one: _differences(third, one), default=None)
        if twin and stranger:
            row = [
                Candidate(tuple(setting.shuffled([first, twin])), "same"),
                Candidate(tuple(setting.shuffled([third, stranger])), "different"),
            ]
            for candidate in row:
                usage.take(candidate.parts)
            return row
    return []


def _unrelated(one: Recording, other: Recording) -> bool:
    """Whether their words leave it open who spoke: a shared topic would hint at one speaker."""
    if not one.text or not other.text:
        return True
    return one.text != other.text and not set(one.words.standing) & set(other.words.standing)


def _differences(one: Recording, other: Recording) -> int:
    return sum(one.labels.get(name) != other.labels.get(name) for name in ("age", "dialect"))
