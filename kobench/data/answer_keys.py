"""Which option an answer means, whether it is written as a letter, as the option's text or as a number."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from string import ascii_uppercase as LETTERS

from kobench.data.tables.text import notice

HANGUL_LABELS = "가나다라마"
_LETTER = re.compile(r"(?:option\s+|choice\s+)?[(\[]?([A-Z])[)\].:]?", re.IGNORECASE)
_LABELLED = re.compile(
    r"(?:[(\[]?(?P<letter>[A-Za-z])[)\].:]|[(\[]?(?P<number>\d{1,2})(?:[)\]]|\.(?=\s)|\s?번)"
    r"|(?P<circled>[①-⑩⑴-⑽❶-➓])번?"
    rf"|\(?(?P<hangul>[{HANGUL_LABELS}])(?:[).]|$))\s*(?P<text>.*)",
    re.DOTALL,
)
_NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?", re.ASCII)
_BY_NAME = frozenset({"letter", "text"})
_KEY_STYLES = ("letter", "text", "from 0", "from 1")


def resolve_key(reference: str, options: Sequence[str]) -> int | None:
    """Find the option that a letter or a text names. Returns None if it names none, or two.

    `AnswerKeys` settles more cases, by looking at the other rows.
    """
    return _agreed(_readings(reference, options), _BY_NAME)


@dataclass
class AnswerKeys:
    """Learns how one file writes its keys. Let it `observe` every row, then `resolve` each."""

    _styles: set[str] = field(default_factory=lambda: set(_KEY_STYLES))
    # Where all options are bare numbers, a number that is none of them is a wrong key, not a position.
    _has_positions: bool = False
    _from_one: bool = False

    def observe(self, reference: str, options: Sequence[str], from_one: bool = False) -> None:
        """Learn from one row's key. `from_one` says that the file numbers its options, as an exam does."""
        readings = _readings(reference, options)
        if readings:
            self._styles &= readings.keys()
        self._has_positions |= from_one or not any(option[:1].isdigit() for option in options)
        self._from_one |= from_one

    def resolve(self, reference: str, options: Sequence[str]) -> int | None:
        """Find the option that a key names in this file's way of writing keys, or return None."""
        styles = self._styles & _BY_NAME or (self._styles if self._has_positions else set())
        if self._from_one and "from 1" in self._styles:
            styles = self._styles - {"from 0"}
        readings = _readings(reference, options)
        key = _agreed(readings, styles or _BY_NAME)
        if styles == {"text"} and any(readings.get(style, key) != key for style in self._styles):
            notice("Keys that are numbers were read as an option's text. For a position, write its letter.")
        return key

    def problem(self, reference: str, options: Sequence[str]) -> str:
        """Explain why `resolve` gave None, and how to fix the key."""
        readings = _readings(reference, options)
        answer = f"the answer {reference[:80]!r}"
        if readings.keys() >= _BY_NAME:
            as_text = LETTERS[readings["text"]]
            return (
                f"{answer} is both one option's letter and the text of option {as_text}, and the other rows "
                f"do not show which is meant. Write it with both, such as '{as_text}. {reference}'."
            )
        if self._from_one and readings.keys() >= {"text", "from 1"}:
            return (
                f"{answer} is ambiguous: it is both one option's number and another's text. "
                f"Write '{reference}번' or '({reference})' for the number, or give the option's letter."
            )
        if readings.keys() >= {"from 0", "from 1"} and len(self._styles) > 1 and self._has_positions:
            return f"{answer} could count the options from 0 or from 1. Give the option's letter or text."
        return f"{answer} is none of the options {list(options)!s:.300}. Give an option's letter or text."


def _agreed(readings: dict[str, int], styles: set[str] | frozenset[str]) -> int | None:
    meant = {index for style, index in readings.items() if style in styles}
    return meant.pop() if len(meant) == 1 else None


def _readings(reference: str, options: Sequence[str]) -> dict[str, int]:
    """Find the option that the reference names in each way of writing keys."""
    reference = reference.strip()
    indexes = {"text": _by_text(reference, options)}
    match = _LETTER.fullmatch(unicodedata.normalize("NFKC", reference))
    if match:
        indexes["letter"] = LETTERS.find(match[1].upper())
    elif indexes["text"] is None:
        # A label with its text is certain, so it fits a file of any style.
        indexes = dict.fromkeys(_KEY_STYLES, _by_label(reference, options))
    if _NUMBER.fullmatch(reference) and float(reference).is_integer():
        number = int(float(reference))
        indexes |= {"from 0": number, "from 1": number - 1}
    return {
        style: index for style, index in indexes.items() if index is not None and 0 <= index < len(options)
    }


def _by_text(reference: str, options: Sequence[str]) -> int | None:
    if reference in options:
        return options.index(reference)
    wanted = _folded(reference)
    matches = [index for index, option in enumerate(options) if _folded(option) == wanted]
    # An option that is repeated word for word is one answer. Options that differ only in case are two.
    return matches[0] if len({options[index] for index in matches}) == 1 else None


def labelled_index(reference: str) -> int | None:
    """Find the position that a key such as `B`, `(2) Seoul`, `②` or `2번` names, whatever the options are."""
    match = _LABELLED.fullmatch(reference)
    if match is None and reference.isalpha():
        match = _LABELLED.fullmatch(f"{reference})")
    if match is None or match["number"] in ("0", "00"):
        return None
    if match["letter"]:
        return LETTERS.index(match["letter"].upper())
    if match["hangul"]:
        return HANGUL_LABELS.index(match["hangul"])
    return int(match["number"] or unicodedata.numeric(match["circled"])) - 1


def _by_label(reference: str, options: Sequence[str]) -> int | None:
    match, index = _LABELLED.fullmatch(reference), labelled_index(reference)
    if match is None or index is None or index >= len(options):
        return None
    return index if not match["text"] or _folded(match["text"]) == _folded(options[index]) else None


def _folded(text: str) -> str | Decimal:
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
    return Decimal(text) if _NUMBER.fullmatch(text) else text
