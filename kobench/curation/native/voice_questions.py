"""Questions about who is speaking and how, keyed by the corpus's own labels.

Some are about one voice, and some about conversations, in which several people take turns.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, product

from kobench.core.items import Flag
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
from kobench.curation.native.recipe import distinguishable
from kobench.curation.native.recordings import Recording, certain_counts
from kobench.languages import get_language

_OF_A_SPEAKER = ("gender", "age", "dialect")
_ENOUGH_SECONDS = 8
_ESTIMATED = Flag(
    stage="question",
    code="estimated_key",
    message="The key was estimated from the transcript's endings. A reviewer must confirm it.",
)
# Every conversation has as many turns, so that its length tells nothing.
_TURNS = 6
_MOST_CLIPS_A_TURN = 3

# Who has each turn. Speakers are numbered from 1 in the order in which they first speak.
Order = tuple[int, ...]


def by_label(attribute: str, material: Material) -> list[Question]:
    """Ask for one of the corpus's labels, such as gender or emotion."""
    labelled = _labelled(attribute, material)
    if not labelled:
        raise Unsupported(f"the corpus has no usable {attribute} labels")
    return _class_questions(attribute, labelled, material)


def honorific_level(material: Material) -> list[Question]:
    """Ask for the speech level. Without labels it is estimated from the endings, and flagged."""
    if labelled := _labelled("honorific", material):
        return _class_questions("honorific_level", labelled, material)
    if (level_from_endings := get_language(material.language).speech_level) is None:
        raise Unsupported(f"kobench cannot tell speech levels in {material.language}")
    levels = (
        (recording, level_from_endings(recording.text))
        for recording in material.recordings
        if recording.text and recording.solo
    )
    estimated = [(recording, str(level)) for recording, level in levels if level]
    if not estimated:
        raise Unsupported("no transcript has a sentence ending")
    questions = _class_questions("honorific_level", estimated, material)
    return [replace(question, origin="measured", flags=(_ESTIMATED,)) for question in questions]


def _labelled(attribute: str, material: Material) -> list[tuple[Recording, str]]:
    return [(clip, clip.labels[attribute]) for clip in material.recordings if attribute in clip.labels]


def _class_questions(
    capability: str, labelled: list[tuple[Recording, str]], material: Material
) -> list[Question]:
    classes = distinguishable((label for _, label in labelled), material.recipe)
    if len(classes) < 2:
        raise Unsupported(f"every usable clip is in one class ({min(classes)}), so a blind guess would win")
    candidates = [ClassCandidate((recording,), label) for recording, label in labelled if label in classes]
    rounds = balanced_rounds(candidates, material)
    if material.recipe.long_clips and capability in _OF_A_SPEAKER:
        longer = balanced_rounds(_long_enough(candidates), material)
        # Not at the price of a class, or of nearly all the questions.
        if longer and len(longer[0]) >= len(rounds[0]) and 4 * len(longer) >= len(rounds):
            rounds = longer
    return class_questions(capability, rounds, material, material.wording.label)


def _long_enough(candidates: list[ClassCandidate]) -> Iterator[ClassCandidate]:
    """Join each speaker's clips until there is speech enough to judge the voice by."""
    waiting: dict[tuple[str, str], tuple[Recording, ...]] = {}
    for candidate in candidates:
        (recording,) = candidate.parts
        voice = recording.speaker or recording.id, candidate.label
        joined = ClassCandidate((*waiting.pop(voice, ()), recording), candidate.label)
        if joined.seconds >= _ENOUGH_SECONDS:
            yield joined
        else:
            waiting[voice] = joined.parts


def number_of_speakers(material: Material) -> list[Question]:
    """Ask how many people speak: in clips that say so, or else in joined ones."""
    counted = [
        ClassCandidate((recording,), str(recording.speakers))
        for recording in material.recordings
        if recording.speakers
    ]
    rounds = balanced_rounds(counted, material)
    if not rounds:
        voices = voices_in(material)
        attempts = [_joined_rounds(voices, clips, material) for clips in range(MOST_OPTIONS, 1, -1)]
        rounds = next((attempt for attempt in attempts if attempt), [])
    return class_questions(
        "number_of_speakers", rounds, material, lambda n: material.wording.count("people", n)
    )


def voices_in(material: Material) -> list[list[Recording]]:
    """List each speaker's clips that are short enough to join."""
    voices: dict[str, list[Recording]] = defaultdict(list)
    for recording in material.shuffled(material.recordings):
        if recording.speaker and recording.seconds <= material.recipe.passage_seconds:
            voices[recording.speaker].append(recording)
    if len(voices) < 2:
        raise Unsupported("it needs short clips of at least two labelled speakers")
    return list(voices.values())


def free_voices(voices: list[list[Recording]], quota: Quota, material: Material) -> list[list[Recording]]:
    """List each speaker's unused clips, starting with the speakers who have most to give."""
    under_cap = (clips for clips in material.shuffled(voices) if quota.load(clips[:1]) < quota.per_speaker)
    free = ([recording for recording in clips if recording.digest not in quota.heard] for clips in under_cap)
    return sorted(filter(None, free), key=lambda clips: (quota.load(clips[:1]), -len(clips)))


def _joined_rounds(
    voices: list[list[Recording]], clips: int, material: Material
) -> list[list[ClassCandidate]]:
    """Make rounds of joined clips, one for each number of speakers.

    Every question joins the same number of clips, so that length and pauses say nothing.
    """
    quota = Quota(material.recipe.per_speaker)
    rounds: list[list[ClassCandidate]] = []
    while material.has_room(rounds):
        row = []
        for people in range(1, clips + 1):
            parts = _cast(free_voices(voices, quota, material), people, clips)
            if not parts:
                return rounds
            quota.take(parts)
            row.append(ClassCandidate(tuple(material.shuffled(parts)), str(people)))
        rounds.append(row)
    return rounds


def _cast(free: list[list[Recording]], people: int, clips: int) -> list[Recording]:
    """Pick `clips` clips of exactly `people` speakers who are known to differ. Empty if there are too few."""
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
    rounds: list[list[ClassCandidate]] = []
    while material.has_room(rounds):
        row = _pairs(free_voices(voices, quota, material), quota, material)
        if not row:
            break
        rounds.append(row)
    if not rounds:
        raise Unsupported("it needs a speaker with three unlike clips, and another of the same gender")
    return class_questions("same_speaker", rounds, material, material.wording.label)


def _pairs(free: list[list[Recording]], quota: Quota, material: Material) -> list[ClassCandidate]:
    for clips in free:
        first = clips[0]
        if len(clips) < 3 or quota.load([first]) + 2 > quota.per_speaker:
            continue
        # Another session, if there is one: otherwise the room and the microphone answer the question.
        rest = sorted(clips[1:], key=lambda recording: recording.session == first.session)
        twin = next((recording for recording in rest if _unrelated(first, recording)), None)
        third = next(recording for recording in rest if recording is not twin)
        others = (
            recording
            for voice in free
            if voice is not clips and voice[0].scope == first.scope
            if voice[0].labels.get("gender") == first.labels.get("gender")
            for recording in voice[:8]
            if _unrelated(third, recording)
        )
        stranger = min(others, key=lambda recording: _differences(third, recording), default=None)
        if twin and stranger:
            row = [
                ClassCandidate(tuple(material.shuffled([first, twin])), "same"),
                ClassCandidate(tuple(material.shuffled([third, stranger])), "different"),
            ]
            for candidate in row:
                quota.take(candidate.parts)
            return row
    return []


def _unrelated(recording: Recording, other: Recording) -> bool:
    """Whether their words leave it open who spoke: a shared topic would hint at one speaker."""
    if not recording.text or not other.text:
        return True
    return recording.text != other.text and not set(recording.words.standing) & set(other.words.standing)


def _differences(recording: Recording, other: Recording) -> int:
    return sum(recording.labels.get(name) != other.labels.get(name) for name in ("age", "dialect"))


def _numbered(speakers: Sequence[object]) -> Order:
    firsts = list(dict.fromkeys(speakers))
    return tuple(firsts.index(speaker) + 1 for speaker in speakers)


_ORDERS = [
    order
    for rest in product(range(1, MOST_OPTIONS + 2), repeat=_TURNS - 2)
    if (order := (1, 2, *rest)) == _numbered(order) and all(a != b for a, b in pairwise(order))
]


@dataclass(frozen=True)
class Conversation:
    """Six turns of talk. A turn is one or more clips of one speaker."""

    turns: tuple[tuple[Recording, ...], ...]

    @property
    def parts(self) -> tuple[Recording, ...]:
        """The clips of all turns, in order."""
        return tuple(part for turn in self.turns for part in turn)

    @property
    def order(self) -> Order:
        """The number of each turn's speaker."""
        return _numbered([turn[0].speaker for turn in self.turns])


def speaker_counting(material: Material) -> list[Question]:
    """Ask how many people take part in a conversation."""
    return _counting("speaker_counting", material, _ORDERS, max, "people")


def turn_counting(material: Material) -> list[Question]:
    """Ask how many turns the first speaker has."""
    orders = [order for order in _ORDERS if max(order) == 3]
    return _counting("turn_counting", material, orders, lambda order: order.count(1), "times")


def _counting(
    capability: str, material: Material, orders: list[Order], count: Callable[[Order], int], unit: str
) -> list[Question]:
    def rounds(talks: Iterator[Conversation]) -> list[list[ClassCandidate]]:
        return balanced_rounds(
            (ClassCandidate(talk.parts, str(count(talk.order))) for talk in talks), material
        )

    kinds = [[order for order in orders if count(order) == n] for n in sorted(set(map(count, orders)))]
    chosen = rounds(_recorded(material)) or rounds(_joined(material, kinds))
    return class_questions(capability, chosen, material, lambda n: material.wording.count(unit, n))


def speaker_order(material: Material) -> list[Question]:
    """Ask in which order the speakers take their turns."""
    wordings = material.wordings("speaker_order")
    questions: list[Question] = []
    for conversation in conversations(material, [[order for order in _ORDERS if max(order) == 3]]):
        order = conversation.order
        # The options have as many speakers, so that counting them is not enough.
        others = material.shuffled(other for other in _ORDERS if max(other) == max(order) and other != order)
        answer, *distractors = ("-".join(map(str, option)) for option in (order, *others[: MOST_OPTIONS - 1]))
        if distractors and len(questions) < material.most:
            asked = next(wordings)
            questions.append(Question("speaker_order", conversation.parts, asked, answer, tuple(distractors)))
    return questions


def who_said(material: Material) -> list[Question]:
    """Ask who says a word. It is not in its speaker's first turn, so the voice has to be recognized."""
    asking = " ".join(material.wording.questions.get("who_said", ())).casefold()

    def rounds(talks: Iterator[Conversation], people: int) -> list[list[ClassCandidate]]:
        speakers, candidates = dealt(range(1, people + 1), material.random), []
        for conversation in talks:
            parts, order = conversation.parts, conversation.order
            if max(order) != people or not all(part.text and part.exact for part in parts):
                continue
            counts, speaker = certain_counts([part.words for part in parts]), next(speakers)
            later = [turn for turn, who in zip(conversation.turns, order, strict=True) if who == speaker][1:]
            words = [word for turn in later for part in turn for word in part.words.standing]
            if once := [word for word in words if counts.get(word) == 1 and word not in asking]:
                candidates.append(ClassCandidate(parts, str(speaker), material.random.choice(once)))
        return balanced_rounds(candidates, material)

    in_rotation = [order for order in _ORDERS if order[:3] == (1, 2, 3) and {*order[3:]} == {1, 2, 3}]
    chosen = (
        rounds(_recorded(material), 3)
        or rounds(_recorded(material), 2)
        or rounds(_joined(material, [in_rotation]), 3)
        or rounds(_joined(material, [[(1, 2) * 3]]), 2)
    )
    return class_questions("who_said", chosen, material, lambda n: material.wording.count("speaker", n))


def conversations(material: Material, kinds: list[list[Order]] | None = None) -> list[Conversation]:
    """List the corpus's recorded conversations, or else joined ones. None shares a clip with another."""
    kinds = kinds or [[order for order in _ORDERS if max(order) <= 3]]
    wanted = {order for orders in kinds for order in orders}
    quota = Quota(material.recipe.per_speaker)
    recorded = []
    for conversation in material.shuffled(_recorded(material)):
        if conversation.order in wanted and quota.allows(conversation.parts):
            quota.take(conversation.parts)
            recorded.append(conversation)
    return recorded or list(_joined(material, kinds))


def transcript_by_speaker(parts: Sequence[Recording]) -> str:
    """Write a conversation with a line for each turn, headed by its speaker's number."""
    numbers = _numbered([part.speaker for part in parts])
    turns = groupby(zip(numbers, parts, strict=True), key=lambda pair: pair[0])
    return "\n".join(f"Speaker {n}: {' '.join(part.text for _, part in turn)}" for n, turn in turns)


def _recorded(material: Material) -> Iterator[Conversation]:
    """Cut each recorded session into conversations of `_TURNS` turns, and yield those of a usable length."""
    sessions: dict[tuple[str, str], list[Recording]] = defaultdict(list)
    for recording in material.recordings:
        if recording.speaker and (recording.session or recording.scope):
            sessions[recording.scope, recording.session].append(recording)
    for clips in sessions.values():
        turns = [tuple(turn) for _, turn in groupby(clips, key=lambda recording: recording.speaker)]
        for start in range(0, len(turns) - _TURNS + 1, _TURNS):
            conversation = Conversation(tuple(turns[start : start + _TURNS]))
            seconds = sum(part.seconds for part in conversation.parts)
            if material.recipe.conversation_seconds / 2 <= seconds <= material.recipe.max_seconds:
                yield conversation


def _joined(material: Material, kinds: list[list[Order]]) -> Iterator[Conversation]:
    """Join unrelated speakers' clips into conversations, taking an order from each of the `kinds` in turn."""
    voices, quota = voices_in(material), Quota(material.recipe.per_speaker)
    decks = [dealt(orders, material.random) for orders in kinds]
    # Twice as many as are wanted, since not each will suit its question.
    for _ in range(2 * material.most // len(kinds) + 1):
        made = False
        for deck in decks:
            if conversation := _cast_conversation(free_voices(voices, quota, material), next(deck), material):
                quota.take(conversation.parts)
                made = True
                yield conversation
        if not made:
            return


def _cast_conversation(free: list[list[Recording]], order: Order, material: Material) -> Conversation | None:
    """Fill an order of turns with the clips of speakers who are known to differ, if any have clips enough."""
    for scope in dict.fromkeys(voice[0].scope for voice in free):
        waiting = [voice for voice in free if voice[0].scope == scope]
        cast: dict[int, list[Recording]] = {}
        for number in material.shuffled(range(1, max(order) + 1)):
            if voice := next((clips for clips in waiting if len(clips) >= order.count(number)), None):
                waiting.remove(voice)
                cast[number] = list(voice)
        if len(cast) < max(order):
            continue
        turns = []
        for index, number in enumerate(order):
            clips, turn = cast[number], [cast[number].pop()]
            while (
                len(turn) < _MOST_CLIPS_A_TURN
                and len(clips) > order[index + 1 :].count(number)
                and sum(recording.seconds for recording in turn)
                < material.recipe.conversation_seconds / _TURNS
            ):
                turn.append(clips.pop())
            turns.append(tuple(turn))
        return Conversation(tuple(turns))
    return None
