"""Keys that contradict something else in the set: the other side of a pair, or a recording's label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.labels import LABEL_ASKED
from kobench.core.verdicts import PAIR_DISAGREES, key_was_edited
from kobench.curation.native.recipe import load_recipe
from kobench.curation.quality.findings import Finding
from kobench.curation.quality.text import is_about_recording
from kobench.languages.quantities import numbers_in
from kobench.languages.yes_no import parse_yes_no


@dataclass(frozen=True, slots=True)
class _Key:
    """An item's key, in the ways in which keys can be compared across languages."""

    id: str
    language: str
    text: str
    # A choice's letter, or the truth of a yes-or-no answer.
    shared: str | bool | None
    # The numbers in a free answer, and whether it is a number and nothing else.
    numbers: frozenset[Decimal]
    is_number: bool

    @classmethod
    def of(cls, item: Item) -> "_Key":
        text = item.answers[0]
        if item.options:
            return cls(item.id, item.language, text, text, frozenset(), is_number=False)
        if item.task == "yesno":
            return cls(item.id, item.language, text, parse_yes_no(text, item.language), frozenset(), False)
        numbers = frozenset(numbers_in(text, item.language)) if any(map(str.isdecimal, text)) else frozenset()
        return cls(item.id, item.language, text, None, numbers, text.isdecimal())

    def contradicts(self, other: "_Key") -> bool:
        if self.shared is not None and other.shared is not None:
            return self.shared != other.shared
        is_comparable = (self.is_number or other.is_number) and self.numbers and other.numbers
        return bool(is_comparable) and self.numbers.isdisjoint(other.numbers)


@dataclass
class PairedKeys:
    """Takes a set's items one at a time, and then finds the pairs whose keys disagree."""

    _keys: dict[str, list[_Key]] = field(default_factory=lambda: defaultdict(list))
    _held: dict[str, Finding] = field(default_factory=dict)

    def add(self, item: Item) -> None:
        for flag in item.flags:
            if flag.code == PAIR_DISAGREES:
                self._held[item.source_id] = Finding("keys_disagree", (item.id,), flag.message)
        # An adapted item has a key of its own. kobench 0.1 also marked so a key that was edited on one side.
        is_adapted = item.meaning_changed and not key_was_edited(item)
        if item.answers and not is_adapted:
            self._keys[item.source_id].append(_Key.of(item))

    def findings(self) -> Iterator[Finding]:
        yield from self._held.values()
        for source_id, (first, *others) in self._keys.items():
            # Several items in one language, such as a question with its options rotated, are not one pair.
            if source_id in self._held or len({key.language for key in (first, *others)}) <= len(others):
                continue
            for other in filter(first.contradicts, others):
                message = (
                    f"The key is {first.text!r} in {first.language}, and {other.text!r} in {other.language}."
                )
                yield Finding("keys_disagree", (first.id, other.id), message)


def label_findings(item: Item) -> Iterator[Finding]:
    """Report a question about a speaker's gender, age, dialect or speech level whose key is not its label."""
    name = LABEL_ASKED.get(item.subset, "")
    label = item.metadata.get(name)
    if item.key is None or not isinstance(label, str) or label == "unknown" or not is_about_recording(item):
        return
    wordings = {label.casefold(), _option_wordings(item.language).get(label, label).casefold()}
    drafted = [
        event.detail["class"]
        for event in item.history
        if event.stage == "question" and "class" in event.detail
    ]
    if wordings.intersection(map(str.casefold, item.options)):
        contradicts = item.answer_texts[0].casefold() not in wordings
    else:
        # The options are in a recipe's own words, so only a change to one of the two shows.
        contradicts = bool(drafted) and (label != drafted[0]) != key_was_edited(item)
    if contradicts:
        message = f"Its key is {item.answer_texts[0]!r}, and its {name} is {label!r}."
        yield Finding("key_contradicts_label", (item.id,), message)


@cache
def _option_wordings(language: str) -> dict[str, str]:
    """Return how the shipped recipe words each label as an option, if it has this language."""
    try:
        return load_recipe("kmmau", language).languages[language].labels
    except InputError:
        return {}
