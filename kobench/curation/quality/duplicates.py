"""Items that ask the same thing twice, and so count twice in a score."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from rapidfuzz import fuzz, process

from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.curation.quality.findings import Finding
from kobench.curation.quality.text import is_about_recording, squeezed
from kobench.languages.matching import words

# A similarity on 0-100. It only warns: "men" and "women" in one long template are two questions.
_ALIKE = 90
# Among items with one answer, each is compared with this many before it, in alphabetical order.
_NEIGHBOURS = 2000
# With the answer the same, these words can come and go without making another question.
_ASIDES = frozenset(
    (
        "무엇",
        "뭐",
        "어디",
        "누구",
        "언제",
        "이",
        "하",
        "되",
        "혹시",
        "과연",
        "도대체",
        "그럼",
        "그러면",
        "정확히",
    )
) | frozenset(("is", "s", "what", "whats", "which", "please", "exactly", "so"))


@dataclass(frozen=True, slots=True)
class _Entry:
    id: str
    source_id: str
    subset: str
    text: str
    content: str
    answer: str


@dataclass
class Duplicates:
    # By what must be equal for two items to be one question: language, options, earlier turns, recording.
    _groups: dict[str, list[_Entry]] = field(default_factory=lambda: defaultdict(list))

    def add(self, item: Item, sound: str | None) -> None:
        """`sound` identifies the item's audio."""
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
        content = " ".join(word for word in words(prompt, item.language) if word not in _ASIDES)
        answer = squeezed(item.answer_texts[0]) if item.answers else ""
        entry = _Entry(item.id, item.source_id, item.subset, squeezed(prompt), content, answer)
        self._groups[key].append(entry)

    def findings(self) -> Iterator[Finding]:
        for entries in self._groups.values():
            firsts: dict[str, _Entry] = {}
            by_answer: dict[str, list[_Entry]] = defaultdict(list)
            for entry in entries:
                first = firsts.setdefault(entry.text, entry)
                if first is entry:
                    by_answer[entry.answer].append(entry)
                elif first.source_id != entry.source_id:
                    how = "the same question" + (
                        "" if first.answer == entry.answer else ", with different answers"
                    )
                    yield _finding("duplicate", first, entry, how, certain=True)
            for alike in by_answer.values():
                yield from _near(alike)


def _near(entries: list[_Entry]) -> Iterator[Finding]:
    entries = sorted(entries, key=lambda entry: entry.text)
    texts = [entry.text for entry in entries]
    by_content: dict[str, _Entry] = {}
    for index, entry in enumerate(entries):
        first = by_content.setdefault(entry.content, entry)
        if first is not entry and entry.content and entry.answer:
            if first.source_id != entry.source_id:
                yield _finding(
                    "near_duplicate", first, entry, "one question in slightly other words", certain=True
                )
            continue
        start = max(0, index - _NEIGHBOURS)
        match = process.extractOne(entry.text, texts[start:index], scorer=fuzz.ratio, score_cutoff=_ALIKE)
        if match and (other := entries[start + match[2]]).source_id != entry.source_id:
            yield _finding("near_duplicate", other, entry, f"{match[1]:.0f}% alike", certain=False)


def _finding(code: str, first: _Entry, second: _Entry, how: str, certain: bool) -> Finding:
    # One question in two subsets, such as two accents, is usually meant.
    return Finding(code, (first.id, second.id), f"They are {how}.", certain and first.subset == second.subset)
