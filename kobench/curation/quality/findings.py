"""The faults that `kobench check` finds in items: bad keys, leaks, duplicates and pairs that disagree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any

from rapidfuzz import fuzz, process

from kobench.core.builds import needs_review
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import LABEL_ASKED, Item, letter
from kobench.core.verdicts import PAIR_DISAGREES, key_was_edited
from kobench.curation.native.recipe import load_recipe
from kobench.languages.choices import parse_yes_no
from kobench.languages.matching import contains, words
from kobench.languages.quantities import numbers_in

# Signs, points and slashes beside a digit are part of a number: -1, 1.5 and 1/5 are not 1 and 15.
_SPACE_OR_PUNCTUATION = re.compile(r"\s|[,!?'\"“”‘’…。、]|(?<!\d)[.:;·](?!\d)|\.(?!\d)")
_LONGEST_CODE = 4


def squeezed(text: str) -> str:
    """Remove case, spacing and sentence punctuation from a text. Symbols stay, as `C` is not `C++`."""
    return _SPACE_OR_PUNCTUATION.sub("", unicodedata.normalize("NFC", text).casefold())


def option_form(option: str) -> str:
    """Reduce an option to what makes it the same option. `Aa` is not `aa`, and `?` can be one."""
    form = squeezed(option)
    return "".join(option.split()) if not form or (form.isascii() and len(form) <= _LONGEST_CODE) else form


def is_about_recording(item: Item) -> bool:
    """Say whether the audio is the question's subject, and not the question read aloud."""
    is_passage = bool(item.facts.original_audio or item.facts.evidence_quartile)
    asks_in_text = bool(item.instruction) and (item.spoken is None or is_passage)
    return asks_in_text or not item.question or item.task in ("asr", "translation", "speaker", "language_id")


@dataclass(frozen=True)
class CheckFinding:
    """A fault or a warning, with the ids of the items that it is about."""

    code: str
    items: tuple[str, ...]
    message: str
    # A fault makes scores wrong or meaningless. Anything else is worth a look.
    is_fault: bool = True


@dataclass(frozen=True)
class Guessing:
    """What strategies that never listen score on one subset, on 0-100."""

    language: str
    subset: str
    n: int
    chance: float
    first_option: float | None
    longest_option: float | None
    majority_class: float
    # From the words alone, for questions about a recording.
    transcript: float | None = None

    def cells(self) -> dict[str, Any]:
        """Return the scores as a table's row, by column title."""
        return {
            ("Items" if name == "n" else name.replace("_", " ").capitalize()): value
            for name, value in vars(self).items()
        }


@dataclass
class CheckReport:
    """All that `kobench check` found in a set."""

    items: int = 0
    findings: list[CheckFinding] = field(default_factory=list)
    guessing: list[Guessing] = field(default_factory=list)

    @property
    def faults(self) -> list[CheckFinding]:
        return [finding for finding in self.findings if finding.is_fault]

    @property
    def warnings(self) -> list[CheckFinding]:
        return [finding for finding in self.findings if not finding.is_fault]

    def to_json(self) -> dict[str, Any]:
        """Return what `check --json` prints."""

        def listed(findings: list[CheckFinding]) -> list[dict[str, Any]]:
            return [
                {"code": finding.code, "items": list(finding.items), "message": finding.message}
                for finding in findings
            ]

        return {
            "items": self.items,
            "faults": listed(self.faults),
            "warnings": listed(self.warnings),
            "guessing": [vars(row) for row in self.guessing],
        }


_NEEDS_NO_ANSWER = ("open", "refusal", "ifeval")
_MOST_OPTIONS = 26
# "Which is larger, the Sun or the Moon?" has to name its answer.
_ALTERNATIVES = re.compile(
    r"\b(?:or|vs|versus|among|between|o|ou|oder)\b|아니면|또는|혹은"
    r"|(?:[와과랑나,] ?\S+(?: \S+)? ?)(?:중|가운데)"
    r"|[가까요]\??,? .*[가까요]\?|どちら|それとも|还是",
    re.IGNORECASE,
)
# A longer prompt holds a passage, and a passage is meant to hold the answer.
_LONGEST_QUESTION = 200
_MOST_SENTENCES = 2
_EXAMPLES = re.compile(r"\([^(),]*[,/][^()]*\)")
_NUMBER = re.compile(r"\d+")
# In a reply, a word after one of these is being asked about and is no answer. In a question it is a leak.
_ASKING = re.compile(r"\b(?:무슨|어떤|어느) ")


def answer_findings(item: Item) -> Iterator[CheckFinding]:
    """Report what is wrong with an item's key or options, or else whether it gives its answer away."""
    problems = list(_problems(item))
    for code, message in problems:
        yield CheckFinding(code, (item.id,), message)
    if not problems:
        yield from _leaks(item)


def has_valid_key(item: Item) -> bool:
    """Say whether a choice's answer is the letter of one of its options."""
    letters = map(letter, range(min(len(item.options), _MOST_OPTIONS)))
    return len(item.answers) == 1 and item.answers[0] in letters


def _problems(item: Item) -> Iterator[tuple[str, str]]:
    if item.is_untranslated:
        yield "untranslated", "It still holds its source's text. Run the same `kobench curate` command again."
    if item.options or item.task == "choice":
        yield from _option_problems(item)
    elif item.task == "ifeval" and not item.constraints:
        yield "answer_type", "An ifeval item needs instructions that can be checked."
    elif item.task == "yesno" and (not item.answers or parse_yes_no(item.answers[0], item.language) is None):
        yield "answer_type", f"A yes-or-no item has the answer {list(item.answers)}."
    elif item.task not in _NEEDS_NO_ANSWER and not (item.all_of or any(map(str.strip, item.answers))):
        yield "answer_type", f"A {item.task} item needs an answer."
    if item.origins.get("answers") == "measured" and item.review is None and not needs_review(item):
        yield "estimated_key", "Its key is an estimate that nobody reviewed."


def _option_problems(item: Item) -> Iterator[tuple[str, str]]:
    forms = [option_form(option) for option in item.options]
    if len(forms) < 2:
        yield "answer_type", f"A choice needs two options or more, and this has {len(forms)}."
    elif not has_valid_key(item):
        yield "bad_key", f"The key {list(item.answers)} is not the letter of one of its {len(forms)} options."
    if "" in forms:
        yield "blank_option", "An option is blank."
    elif repeated := [
        option for option, form in zip(item.options, forms, strict=True) if forms.count(form) > 1
    ]:
        yield "repeated_option", f"The option {repeated[0]!r} appears twice."


def _leaks(item: Item) -> Iterator[CheckFinding]:
    if item.task not in ("qa", "choice") or not item.answers:
        return
    # What a recording says is meant to hold the answer.
    prompt = item.instruction if is_about_recording(item) else f"{item.question} {item.instruction}"
    prompt = _ASKING.sub("", prompt)
    named = [text for text in item.options or item.answers if contains(prompt, text, item.language)]
    if item.options and named != list(item.answer_texts):
        return
    if not named or _ALTERNATIVES.search(prompt) or parse_yes_no(named[0], item.language) is not None:
        return
    is_passage = (
        len(prompt) > _LONGEST_QUESTION or len(re.findall(r"[.?!。](?:\s|$)", prompt)) > _MOST_SENTENCES
    )
    # "What is 7 times 1?" names its answer by chance, and so may a list of examples or one alias of many.
    by_chance = (
        (_NUMBER.search(named[0]) and len(_NUMBER.findall(prompt)) > 1)
        or not contains(_EXAMPLES.sub(" ", prompt), item.answer_texts[0], item.language)
        or (len(named[0]) < 2 and named[0].isascii())
    )
    message = f"The question contains its answer {named[0]!r}."
    yield CheckFinding("answer_leak", (item.id,), message, is_fault=not (is_passage or by_chance))


@dataclass(frozen=True, slots=True)
class _ComparableKey:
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
    def of(cls, item: Item) -> "_ComparableKey":
        text = item.answers[0]
        if item.options:
            return cls(item.id, item.language, text, text, frozenset(), is_number=False)
        if item.task == "yesno":
            return cls(item.id, item.language, text, parse_yes_no(text, item.language), frozenset(), False)
        numbers = frozenset(numbers_in(text, item.language)) if any(map(str.isdecimal, text)) else frozenset()
        return cls(item.id, item.language, text, None, numbers, text.isdecimal())

    def contradicts(self, other: "_ComparableKey") -> bool:
        """Say whether two keys are certainly different answers."""
        if self.shared is not None and other.shared is not None:
            return self.shared != other.shared
        is_comparable = (self.is_number or other.is_number) and self.numbers and other.numbers
        return bool(is_comparable) and self.numbers.isdisjoint(other.numbers)


@dataclass
class PairedKeys:
    """Takes a set's items one at a time, and then finds the pairs whose keys disagree."""

    _keys: dict[str, list[_ComparableKey]] = field(default_factory=lambda: defaultdict(list))
    _held: dict[str, CheckFinding] = field(default_factory=dict)

    def add(self, item: Item) -> None:
        """Remember an item's key, unless the item was adapted and has a key of its own."""
        for flag in item.flags:
            if flag.code == PAIR_DISAGREES:
                self._held[item.source_id] = CheckFinding("keys_disagree", (item.id,), flag.message)
        # An adapted item has a key of its own. kobench 0.1 also marked so a key that was edited on one side.
        is_adapted = item.meaning_changed and not key_was_edited(item)
        if item.answers and not is_adapted:
            self._keys[item.source_id].append(_ComparableKey.of(item))

    def findings(self) -> Iterator[CheckFinding]:
        """Report each pair whose two sides have different keys."""
        yield from self._held.values()
        for source_id, (first, *others) in self._keys.items():
            # Several items in one language, such as a question with its options rotated, are not one pair.
            if source_id in self._held or len({key.language for key in (first, *others)}) <= len(others):
                continue
            for other in filter(first.contradicts, others):
                message = (
                    f"The key is {first.text!r} in {first.language}, and {other.text!r} in {other.language}."
                )
                yield CheckFinding("keys_disagree", (first.id, other.id), message)


def label_findings(item: Item) -> Iterator[CheckFinding]:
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
        yield CheckFinding("key_contradicts_label", (item.id,), message)


@cache
def _option_wordings(language: str) -> dict[str, str]:
    """Return how the shipped recipe words each label as an option, if it has this language."""
    try:
        return load_recipe("kmmau", language).languages[language].labels
    except InputError:
        return {}


# A similarity on 0-100. It only warns: "men" and "women" in one long template are two questions.
_ALIKE = 90
# Among items with one answer, each is compared with this many before it, in alphabetical order.
_NEIGHBOURS = 2000
# With the answer the same, these words can come and go without making another question.
_FILLER_WORDS = {
    *("무엇", "뭐", "어디", "누구", "언제", "이", "하", "되"),
    *("혹시", "과연", "도대체", "그럼", "그러면", "정확히"),
    *("is", "s", "what", "whats", "which", "please", "exactly", "so"),
}


@dataclass(frozen=True, slots=True)
class _Asked:
    id: str
    source_id: str
    subset: str
    text: str
    content: str
    answer: str


@dataclass
class Duplicates:
    """Takes a set's items one at a time, and then finds those that ask the same thing."""

    # By what must be equal for two items to be one question: language, options, earlier turns, recording.
    _groups: dict[str, list[_Asked]] = field(default_factory=lambda: defaultdict(list))

    def add(self, item: Item, sound: str | None) -> None:
        """Remember an item. `sound` identifies its audio."""
        about = is_about_recording(item)
        prompt = item.instruction if about else f"{item.question} {item.instruction}"
        key = fingerprint(
            item.language,
            item.answer_language,
            sorted(map(squeezed, item.options)),
            [squeezed(turn.question) or turn.audio for turn in item.turns],
            re.findall(r"\d+", prompt),
            (sound or item.id, item.task, item.subset) if about else None,
        )
        content = " ".join(word for word in words(prompt, item.language) if word not in _FILLER_WORDS)
        answer = squeezed(item.answer_texts[0]) if item.answers else ""
        entry = _Asked(item.id, item.source_id, item.subset, squeezed(prompt), content, answer)
        self._groups[key].append(entry)

    def findings(self) -> Iterator[CheckFinding]:
        """Report each pair of items that are the same question, or nearly."""
        for entries in self._groups.values():
            firsts: dict[str, _Asked] = {}
            by_answer: dict[str, list[_Asked]] = defaultdict(list)
            for entry in entries:
                first = firsts.setdefault(entry.text, entry)
                if first is entry:
                    by_answer[entry.answer].append(entry)
                elif first.source_id != entry.source_id:
                    how = "the same question"
                    if first.answer != entry.answer:
                        how += ", with different answers"
                    yield _duplicate_finding("duplicate", first, entry, how, certain=True)
            for alike in by_answer.values():
                yield from _near_duplicates(alike)


def _near_duplicates(entries: list[_Asked]) -> Iterator[CheckFinding]:
    entries = sorted(entries, key=lambda entry: entry.text)
    texts = [entry.text for entry in entries]
    by_content: dict[str, _Asked] = {}
    for index, entry in enumerate(entries):
        first = by_content.setdefault(entry.content, entry)
        if first is not entry and entry.content and entry.answer:
            if first.source_id != entry.source_id:
                yield _duplicate_finding(
                    "near_duplicate", first, entry, "one question in slightly other words", certain=True
                )
            continue
        start = max(0, index - _NEIGHBOURS)
        match = process.extractOne(entry.text, texts[start:index], scorer=fuzz.ratio, score_cutoff=_ALIKE)
        if match and (other := entries[start + match[2]]).source_id != entry.source_id:
            yield _duplicate_finding("near_duplicate", other, entry, f"{match[1]:.0f}% alike", certain=False)


def _duplicate_finding(code: str, first: _Asked, second: _Asked, how: str, certain: bool) -> CheckFinding:
    # One question in two subsets, such as two accents, is usually meant.
    return CheckFinding(
        code, (first.id, second.id), f"They are {how}.", certain and first.subset == second.subset
    )
