"""Questions about who is speaking and how, keyed by the corpus's own labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kobench.core.items import Flag
from kobench.curation.native.questions import (
    MOST_OPTIONS,
    Candidate,
    Material,
    Question,
    Quota,
    Unsupported,
    balanced_rounds,
    class_questions,
)
from kobench.curation.native.recipe import distinguishable
from kobench.curation.native.recordings import Recording
from kobench.languages import get_language

_OF_A_SPEAKER = ("gender", "age", "dialect")
_ENOUGH_SECONDS = 8
_ESTIMATED = Flag(
    stage="question",
    code="estimated_key",
    message="The key was estimated from the transcript's endings. A reviewer must confirm it.",
)


def by_label(attribute: str, material: Material) -> list[Question]:
    """Ask for one of the corpus's labels, such as gender or emotion."""
    labelled = [(one, one.labels[attribute]) for one in material.recordings if attribute in one.labels]
    if not labelled:
        raise Unsupported(f"the corpus has no usable {attribute} labels")
    return _class_questions(attribute, labelled, material)


def honorific_level(material: Material) -> list[Question]:
    """Ask for the speech level. Without labels it is estimated from the endings, and flagged."""
    if any("honorific" in one.labels for one in material.recordings):
        labelled = [
            (one, one.labels["honorific"]) for one in material.recordings if "honorific" in one.labels
        ]
        return _class_questions("honorific_level", labelled, material)
    if (level_from_endings := get_language(material.language).speech_level) is None:
        raise Unsupported(f"kobench cannot tell speech levels in {material.language}")
    levels = ((one, level_from_endings(one.text)) for one in material.recordings if one.text and one.solo)
    estimated = [(one, str(level)) for one, level in levels if level]
    if not estimated:
        raise Unsupported("no transcript has a sentence ending")
    questions = _class_questions("honorific_level", estimated, material)
    return [replace(question, origin="measured", flags=(_ESTIMATED,)) for question in questions]


def _class_questions(
    capability: str, labelled: list[tuple[Recording, str]], material: Material
) -> list[Question]:
    classes = distinguishable((label for _, label in labelled), material.recipe)
    if len(classes) < 2:
        raise Unsupported(f"every usable clip is in one class ({min(classes)}), so a blind guess would win")
    candidates = [Candidate((one,), label) for one, label in labelled if label in classes]
    rounds = balanced_rounds(candidates, material)
    if material.recipe.long_clips and capability in _OF_A_SPEAKER:
        longer = balanced_rounds(_long_enough(candidates), material)
        # Not at the price of a class, or of nearly all the questions.
        if longer and len(longer[0]) >= len(rounds[0]) and 4 * len(longer) >= len(rounds):
            rounds = longer
    return class_questions(capability, rounds, material, material.wording.label)


def _long_enough(candidates: list[Candidate]) -> Iterator[Candidate]:
    """Each speaker's clips, joined until there is speech enough to judge the voice by."""
    waiting: dict[tuple[str, str], tuple[Recording, ...]] = {}
    for candidate in candidates:
        (one,) = candidate.parts
        voice = one.speaker or one.id, candidate.label
        joined = Candidate((*waiting.pop(voice, ()), one), candidate.label)
        if joined.seconds >= _ENOUGH_SECONDS:
            yield joined
        else:
            waiting[voice] = joined.parts


def number_of_speakers(material: Material) -> list[Question]:
    """Ask how many people speak: in clips that say so, or else in joined ones."""
    counted = [Candidate((one,), str(one.speakers)) for one in material.recordings if one.speakers]
    rounds = balanced_rounds(counted, material)
    if not rounds:
        voices = voices_in(material)
        attempts = [_joined_rounds(voices, clips, material) for clips in range(MOST_OPTIONS, 1, -1)]
        rounds = next((attempt for attempt in attempts if attempt), [])
    return class_questions(
        "number_of_speakers", rounds, material, lambda n: material.wording.count("people", n)
    )


def voices_in(material: Material) -> list[list[Recording]]:
    """Each speaker's clips that are short enough to join."""
    voices: dict[str, list[Recording]] = defaultdict(list)
    for one in material.shuffled(material.recordings):
        if one.speaker and one.seconds <= material.recipe.passage_seconds:
            voices[one.speaker].append(one)
    if len(voices) < 2:
        raise Unsupported("it needs short clips of at least two labelled speakers")
    return list(voices.values())


def free_voices(voices: list[list[Recording]], quota: Quota, material: Material) -> list[list[Recording]]:
    """Each speaker's unused clips, the speakers with most to give first."""
    under_cap = (clips for clips in material.shuffled(voices) if quota.load(clips[:1]) < quota.per_speaker)
    free = ([one for one in clips if one.digest not in quota.heard] for clips in under_cap)
    return sorted(filter(None, free), key=lambda clips: (quota.load(clips[:1]), -len(clips)))


def _joined_rounds(voices: list[list[Recording]], clips: int, material: Material) -> list[list[Candidate]]:
    """Every question joins the same number of clips, so that length and pauses say nothing."""
    quota = Quota(material.recipe.per_speaker)
    rounds: list[list[Candidate]] = []
    while material.has_room(rounds):
        row = []
        for people in range(1, clips + 1):
            parts = _cast(free_voices(voices, quota, material), people, clips)
            if not parts:
                return rounds
            quota.take(parts)
            row.append(Candidate(tuple(material.shuffled(parts)), str(people)))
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


def same_speaker(material: Material) -> list[Question]:
    """Ask whether two clips have one speaker. Each round pairs a speaker with themself and a like voice."""
    voices = voices_in(material)
    quota = Quota(material.recipe.per_speaker)
    rounds: list[list[Candidate]] = []
    while material.has_room(rounds):
        row = _pairs(free_voices(voices, quota, material), quota, material)
        if not row:
            break
        rounds.append(row)
    if not rounds:
        raise Unsupported("it needs a speaker with three unlike clips, and another of the same gender")
    return class_questions("same_speaker", rounds, material, material.wording.label)


def _pairs(free: list[list[Recording]], quota: Quota, material: Material) -> list[Candidate]:
    for clips in free:
        first = clips[0]
        if len(clips) < 3 or quota.load([first]) + 2 > quota.per_speaker:
            continue
        # Another session, if there is one: otherwise the room and the microphone answer the question.
        rest = sorted(clips[1:], key=lambda one: one.session == first.session)
        twin = next((one for one in rest if _unrelated(first, one)), None)
        third = next(one for one in rest if one is not twin)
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
                Candidate(tuple(material.shuffled([first, twin])), "same"),
                Candidate(tuple(material.shuffled([third, stranger])), "different"),
            ]
            for candidate in row:
                quota.take(candidate.parts)
            return row
    return []


def _unrelated(one: Recording, other: Recording) -> bool:
    """Whether their words leave it open who spoke: a shared topic would hint at one speaker."""
    if not one.text or not other.text:
        return True
    return one.text != other.text and not set(one.words.standing) & set(other.words.standing)


def _differences(one: Recording, other: Recording) -> int:
    return sum(one.labels.get(name) != other.labels.get(name) for name in ("age", "dialect"))
