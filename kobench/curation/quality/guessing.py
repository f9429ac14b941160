"""What a guesser, or a reader of the transcript, scores without listening, and whether that is luck."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from kobench.core.items import Item, letter
from kobench.curation.quality.findings import Finding, Guessing
from kobench.curation.quality.text import is_about_recording
from kobench.languages import get_language
from kobench.languages.yes_no import parse_yes_no
from kobench.stats import luck

# A guesser must beat chance by this share of the items, and by more than luck would, to be a fault.
_FAULT_MARGIN, _FAULT_P, _FEWEST_FOR_FAULT = 0.2, 0.001, 20
_WARNING_MARGIN, _WARNING_P = 0.1, 0.05
ALL_SUBSETS = "(all)"
_QUOTED = re.compile(r"[‘“'\"](\w[\w -]*)[’”'\"]")
_ASKS_FOR_THE_LAST = re.compile(r"\b(?:last|after)\b|마지막|나중|늦게", re.IGNORECASE)
_NUMBERS_SPEAKERS = re.compile("speaker|화자")


@dataclass(frozen=True, slots=True)
class _Choice:
    id: str
    options: tuple[str, ...]
    key: int
    # Whether the options are shown in this order. A yes-or-no item has none.
    listed: bool
    # What its transcript alone would score. None where the recording is the question, read aloud.
    read: float | None = None


@dataclass
class Guesser:
    _groups: dict[tuple[str, str], list[_Choice]] = field(default_factory=lambda: defaultdict(list))

    def add(self, item: Item) -> None:
        if item.key is not None:
            self._groups[item.language, item.subset].append(
                _Choice(item.id, item.options, item.key, True, _if_read(item, item.key))
            )
        elif item.task == "yesno" and item.answers:
            key = int(not parse_yes_no(item.answers[0], item.language))
            self._groups[item.language, item.subset].append(_Choice(item.id, ("yes", "no"), key, False))

    def results(self) -> Iterator[Guessing | Finding]:
        for language in dict.fromkeys(language for language, _ in self._groups):
            subsets = {subset: group for (of, subset), group in self._groups.items() if of == language}
            if len(subsets) > 1:
                subsets[ALL_SUBSETS] = [choice for group in subsets.values() for choice in group]
            for subset, choices in subsets.items():
                yield from _judged(language, subset, choices)


def _judged(language: str, subset: str, choices: list[_Choice]) -> Iterator[Guessing | Finding]:
    listed = all(choice.listed for choice in choices)
    majority = Counter(choice.options[choice.key] for choice in choices).most_common(1)[0][0]
    position = Counter(choice.key for choice in choices).most_common(1)[0][0]
    strategies = {
        f"the answer {majority!r}": ("unbalanced_answers", [_if_named(one, majority) for one in choices])
    }
    if listed:
        at_position = [float(choice.key == position) for choice in choices]
        strategies[f"option {letter(position)}"] = ("unbalanced_positions", at_position)
        strategies["the longest option"] = ("longest_option", [_if_longest(choice) for choice in choices])
    n = len(choices)
    chance = sum(1 / len(choice.options) for choice in choices) / n
    shares = {code: round(100 * sum(scores) / n, 1) for code, scores in strategies.values()}
    first = round(100 * sum(choice.key == 0 for choice in choices) / n, 1) if listed else None
    read = [choice.read for choice in choices if choice.read is not None]
    yield Guessing(
        language,
        subset,
        n,
        round(100 * chance, 1),
        first,
        shares.get("longest_option"),
        shares["unbalanced_answers"],
        round(100 * sum(read) / n, 1) if len(read) == n else None,
    )
    for name, (code, scores) in strategies.items():
        right = sum(scores)
        margin, p = right / n - chance, luck(right, n, chance)
        if margin >= _WARNING_MARGIN and p < _WARNING_P:
            where = " ".join(filter(None, (language, subset))) or "the benchmark"
            yield Finding(
                code,
                tuple(choice.id for choice, score in zip(choices, scores, strict=True) if score == 1),
                f"In {where}, always choosing {name} scores {shares[code]:g}. Chance is {100 * chance:.1f}.",
                is_fault=n >= _FEWEST_FOR_FAULT and margin >= _FAULT_MARGIN and p < _FAULT_P,
            )


def _if_named(choice: _Choice, answer: str) -> float:
    """The expected score of choosing that answer wherever it is offered, and at random elsewhere."""
    return (
        float(choice.options[choice.key] == answer) if answer in choice.options else 1 / len(choice.options)
    )


def _if_read(item: Item, key: int) -> float | None:
    """The expected score of matching strings in the transcript, or an agent's where one has tried."""
    if not is_about_recording(item):
        return None
    for event in item.history:
        if event.stage == "question" and "llm" in event.detail:
            return float(event.detail.get("solved_from_transcript", True))
    text, options = item.question.casefold(), [option.casefold() for option in item.options]
    quoted, level_of = (
        max(_QUOTED.findall(item.instruction), key=len, default=""),
        get_language(item.language).speech_level,
    )
    said = [option for option in options if option in text]
    if quoted and not _NUMBERS_SPEAKERS.search(options[0]):
        count = str(text.count(quoted.casefold()))
        chosen = [option for option in options if re.findall(r"\d+", option) == [count]]
    elif said:
        chosen = [(max if _ASKS_FOR_THE_LAST.search(item.instruction) else min)(said, key=text.index)]
    else:
        chosen = [option for option in options if text and level_of and option == level_of(item.question)]
    return (options[key] in (chosen or options)) / len(chosen or options)


def _if_longest(choice: _Choice) -> float:
    lengths = [len(option) for option in choice.options]
    return (lengths[choice.key] == max(lengths)) / lengths.count(max(lengths))
