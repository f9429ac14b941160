"""Questions about which words are said, keyed by the transcript."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from kobench.curation.native.questions import (
    MOST_OPTIONS,
    ClassCandidate,
    Material,
    Question,
    Quota,
    Unsupported,
    balanced_rounds,
    class_questions,
    dealt,
)
from kobench.curation.native.recordings import Recording, certain_counts
from kobench.curation.native.voice_questions import conversations
from kobench.languages import get_language

_MOST_JOINED = 4
_ENDS = ("first_word", "last_word")
_ENDS_OF_A_SPEAKER = ("first_word_of_speaker", "last_word_of_speaker")
_HIGHEST_COUNT = 6
_ENOUGH_QUESTIONS = 4


def passages(material: Material, most_joined: int = _MOST_JOINED) -> list[tuple[Recording, ...]]:
    """List each transcribed clip, and each short run of one speaker's clips, in the corpus's order."""
    runs: dict[tuple[str | None, str], list[Recording]] = defaultdict(list)
    for recording in material.recordings:
        if recording.text:
            runs[recording.speaker, recording.session].append(recording)
    if not runs:
        raise Unsupported("the corpus has no transcripts; fill them with --asr whisper:small")
    return [passage for run in runs.values() for passage in _windows(run, most_joined, material)]


def _windows(run: list[Recording], most_joined: int, material: Material) -> Iterator[tuple[Recording, ...]]:
    for start in range(len(run)):
        yield (run[start],)
        for end in range(start + 2, min(start + most_joined, len(run)) + 1):
            if sum(recording.seconds for recording in run[start:end]) <= material.recipe.passage_seconds:
                yield tuple(run[start:end])


def _counted(material: Material) -> Iterator[tuple[tuple[Recording, ...], dict[str, int]]]:
    if get_language(material.language).spacing == "none":
        raise Unsupported(f"kobench cannot split {material.language} into words")
    for parts in sorted(material.shuffled(passages(material)), key=material.length_rank):
        if all(recording.exact for recording in parts):
            yield parts, certain_counts([recording.words for recording in parts])


def word_order(material: Material) -> list[Question]:
    """Ask which word is said first or last.

    It is asked of one speaker in a conversation where there can be one, since a transcript answers the rest.
    """
    if material.recipe.long_clips:
        with suppress(Unsupported):
            if questions := list(islice(_order_of_one_speaker(material), material.most)):
                return questions
    counted = [(parts, _said_once(counts, _ENDS, material)) for parts, counts in _counted(material)]
    # Fewer options only where that is the way to have enough questions.
    attempts = [_order_questions(counted, size, material) for size in range(MOST_OPTIONS, 1, -1)]
    questions = max(attempts, key=lambda attempt: min(len(attempt), _ENOUGH_QUESTIONS))
    if not questions:
        raise Unsupported("no passage has two content words that are each said exactly once")
    return questions


def _said_once(counts: dict[str, int], wordings: Iterable[str], material: Material) -> list[str]:
    # An option that the question's own wording contains would stand out.
    asking = " ".join(text for name in wordings for text in material.wording.questions.get(name, ()))
    return [word for word, n in counts.items() if n == 1 and word not in asking.casefold()]


def _order_of_one_speaker(material: Material) -> Iterator[Question]:
    """Ask which option a named speaker says first, or last.

    Among the options' words, the key has each place that it can have equally often. Those ahead of it are
    other people's, and at least one behind it is the speaker's own, so that both voice and order are needed.
    """
    wordings = {end: material.wordings(end) for end in _ENDS_OF_A_SPEAKER}
    ends = dealt(_ENDS_OF_A_SPEAKER, material.random)
    places = dealt(range(MOST_OPTIONS if material.as_in_0_1 else MOST_OPTIONS - 1), material.random)
    end, place = next(ends), next(places)
    for conversation in conversations(material):
        parts = conversation.parts
        if not all(part.text and part.exact for part in parts):
            continue
        once = _said_once(certain_counts([part.words for part in parts]), _ENDS_OF_A_SPEAKER, material)
        # A transcript shows whose the opening words are.
        turns = list(zip(conversation.turns, conversation.order, strict=True))[1:]
        said = [(word, who) for turn, who in turns for part in turn for word in part.words.standing]
        said = [(word, who) for word, who in said if word in once]
        if end == "last_word_of_speaker":
            said.reverse()
        for index in material.shuffled(range(len(said))):
            distractors = _distractors_around(said, index, place, material)
            if distractors:
                answer, speaker = said[index]
                asked = next(wordings[end]).replace("{n}", str(speaker))
                evidence = {"asks": end, "speaker": speaker}
                yield Question("word_order", parts, asked, answer, tuple(distractors), evidence=evidence)
                end, place = next(ends), next(places)
                break


def _distractors_around(said: list[tuple[str, int]], index: int, place: int, material: Material) -> list[str]:
    """Draw `place` words from ahead of the key at `index`, and the rest from behind it. Empty if too few."""
    speaker, sample = said[index][1], material.random.sample
    ahead = [word for word, who in said[:index] if who != speaker]
    behind = [word for word, _ in said[index + 1 :]]
    wanted_behind = MOST_OPTIONS - 1 - place
    if len(ahead) < place or len(behind) < wanted_behind:
        return []
    if material.as_in_0_1:
        return material.shuffled([*sample(ahead, place), *sample(behind, wanted_behind)])
    speakers_later = [word for word, who in said[index + 1 :] if who == speaker]
    if not speakers_later:
        return []
    rival = material.random.choice(speakers_later)
    behind.remove(rival)
    return material.shuffled([*sample(ahead, place), rival, *sample(behind, wanted_behind - 1)])


def _order_questions(
    counted: list[tuple[tuple[Recording, ...], list[str]]], size: int, material: Material
) -> list[Question]:
    wordings = {end: material.wordings(end) for end in _ENDS}
    ends = dealt(_ENDS, material.random)
    quota = Quota(material.recipe.per_speaker, by_text=True)
    questions: list[Question] = []
    for parts, words in counted:
        if len(questions) < material.most and len(words) >= size and quota.allows(parts):
            quota.take(parts)
            ordered = [words[index] for index in sorted(material.random.sample(range(len(words)), size))]
            end = next(ends)
            answer = ordered[0 if end == "first_word" else -1]
            others = tuple(material.shuffled(word for word in ordered if word != answer))
            evidence = {"asks": end, "order": ordered}
            questions.append(
                Question("word_order", parts, next(wordings[end]), answer, others, evidence=evidence)
            )
    return questions


def word_frequency_counting(material: Material) -> list[Question]:
    """Ask how many times a word is said."""
    candidates = []
    for parts, counts in _counted(material):
        word_by_count = {n: word for word, n in material.shuffled(counts.items()) if n <= _HIGHEST_COUNT}
        candidates += [ClassCandidate(parts, str(n), word) for n, word in word_by_count.items()]
    rounds = balanced_rounds(candidates, material)
    if not rounds:
        raise Unsupported("too few passages repeat a word, so every answer would be the same")
    return class_questions(
        "word_frequency_counting", rounds, material, lambda n: material.wording.count("times", n)
    )
