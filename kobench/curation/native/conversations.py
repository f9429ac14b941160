"""Long clips in which several people take turns. Their keys rest on voices, which a transcript lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product

from kobench.curation.native.questions import (
    MOST_OPTIONS,
    Candidate,
    Material,
    Question,
    Quota,
    balanced_rounds,
    class_questions,
    dealt,
)
from kobench.curation.native.recordings import Recording, certain_counts
from kobench.curation.native.voice_questions import free_voices, voices_in

# Every conversation has as many turns, so that its length tells nothing.
_TURNS = 6
_MOST_CLIPS_A_TURN = 3

# Who has each turn. Speakers are numbered from 1 in the order in which they first speak.
Order = tuple[int, ...]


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
    """Six turns, each one speaker's clips."""

    turns: tuple[tuple[Recording, ...], ...]

    @property
    def parts(self) -> tuple[Recording, ...]:
        return tuple(part for turn in self.turns for part in turn)

    @property
    def order(self) -> Order:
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
    def rounds(talks: Iterator[Conversation]) -> list[list[Candidate]]:
        return balanced_rounds((Candidate(talk.parts, str(count(talk.order))) for talk in talks), material)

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
        others = material.shuffled(one for one in _ORDERS if max(one) == max(order) and one != order)
        answer, *distractors = ("-".join(map(str, one)) for one in (order, *others[: MOST_OPTIONS - 1]))
        if distractors and len(questions) < material.most:
            asked = next(wordings)
            questions.append(Question("speaker_order", conversation.parts, asked, answer, tuple(distractors)))
    return questions


def who_said(material: Material) -> list[Question]:
    """Ask who says a word. It is not in its speaker's first turn, so the voice has to be recognized."""
    asking = " ".join(material.wording.questions.get("who_said", ())).casefold()

    def rounds(talks: Iterator[Conversation], people: int) -> list[list[Candidate]]:
        speakers, candidates = dealt(range(1, people + 1), material.random), []
        for conversation in talks:
            parts, order = conversation.parts, conversation.order
            if max(order) != people or not all(part.text and part.exact for part in parts):
                continue
            counts, speaker = certain_counts([part.words for part in parts]), next(speakers)
            later = [turn for turn, who in zip(conversation.turns, order, strict=True) if who == speaker][1:]
            words = [word for turn in later for part in turn for word in part.words.standing]
            if once := [word for word in words if counts.get(word) == 1 and word not in asking]:
                candidates.append(Candidate(parts, str(speaker), material.random.choice(once)))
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
    """Stretches of a session in which its speakers take turns."""
    sessions: dict[tuple[str, str], list[Recording]] = defaultdict(list)
    for one in material.recordings:
        if one.speaker and (one.session or one.scope):
            sessions[one.scope, one.session].append(one)
    for clips in sessions.values():
        turns = [tuple(turn) for _, turn in groupby(clips, key=lambda one: one.speaker)]
        for start in range(0, len(turns) - _TURNS + 1, _TURNS):
            conversation = Conversation(tuple(turns[start : start + _TURNS]))
            seconds = sum(part.seconds for part in conversation.parts)
            if material.recipe.conversation_seconds / 2 <= seconds <= material.recipe.max_seconds:
                yield conversation


def _joined(material: Material, kinds: list[list[Order]]) -> Iterator[Conversation]:
    """Unrelated speakers' clips, laid out in an order from each kind in turn while any can be filled."""
    voices, quota = voices_in(material), Quota(material.recipe.per_speaker)
    decks = [dealt(orders, material.random) for orders in kinds]
    # Twice as many as are wanted, since not each will suit its question.
    for _ in range(2 * material.most // len(kinds) + 1):
        made = False
        for deck in decks:
            if conversation := _cast(free_voices(voices, quota, material), next(deck), material):
                quota.take(conversation.parts)
                made = True
                yield conversation
        if not made:
            return


def _cast(free: list[list[Recording]], order: Order, material: Material) -> Conversation | None:
    """Speakers of one scope, who are known to differ, with clips enough for their turns."""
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
                and sum(one.seconds for one in turn) < material.recipe.conversation_seconds / _TURNS
            ):
                turn.append(clips.pop())
            turns.append(tuple(turn))
        return Conversation(tuple(turns))
    return None
