"""Whisper's English normalizer, run only on the stretches of a sentence that need it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

_BRACKETED = re.compile(r"[<\[][^>\]]*[>\]]")
_PARENTHESIZED = re.compile(r"\([^)]+\)")
_SPACE_BEFORE_APOSTROPHE = re.compile(r"(?<!\s)\s+'")
_PLAIN_WORD = re.compile(r'"?([a-z]+)[,.?!;:]?"?')
_SPELLED_OUT = re.compile(r"\b[A-Za-z](?:(?:\. ?|[ -])[A-Za-z]\b(?!')){1,9}")
_TWO_LETTERS = re.compile(r"[ .-](?<=\W[A-Za-z].) ?[A-Za-z]\W")
_MARKED_STRETCH = re.compile(r"\0\S+(?: \0\S+)*")
# Whisper's patterns take quadratic time on a reply that loops, so they see this many characters at once.
_LONGEST_STRETCH = 500
_PIECE = re.compile(rf".{{1,{_LONGEST_STRETCH}}}(?: |$)|.{{{_LONGEST_STRETCH}}}")
_MOST_KNOWN_TOKENS = 500_000


@cache
def whisper_normalizer() -> Any:
    """Load Whisper's English normalizer, once."""
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


@cache
def _words_with_rules() -> frozenset[str]:
    whisper = whisper_normalizer()
    patterns = " ".join([whisper.ignore_patterns, *whisper.replacers]).replace(r"\b", " ")
    numbers = {*whisper.standardize_numbers.words, "a", "half", "st", "nd", "rd", "th", "s"}
    return frozenset({*re.findall("[a-z]+", patterns), *numbers})


class _NormalForms(dict[str, str]):
    """The normal form of each token that no neighbour can change. Any other token gets a NUL before it."""

    def __missing__(self, token: str) -> str:
        if len(self) > _MOST_KNOWN_TOKENS:
            self.clear()
        word = _PLAIN_WORD.fullmatch(token)
        if word and word[1] not in _words_with_rules():
            self[token] = whisper_normalizer().standardize_spellings(word[1])
        else:
            self[token] = f"\0{token}"
        return self[token]


_NORMAL_FORMS = _NormalForms()


@lru_cache(maxsize=100_000)
def _normalize_stretch(marked: str) -> str:
    words: list[str] = []
    for piece in _PIECE.findall(marked.replace("\0", "")):
        try:
            # Whisper's rules act otherwise at the ends of a text, so the piece gets neighbours.
            words += whisper_normalizer()(f"x {piece} x").split()[1:-1]
        except (AssertionError, ValueError):  # a number of thousands of digits
            words += re.findall(r"\w+", piece)
    return " ".join(words)


def normalize(text: str) -> str:
    """Return what Whisper's English normalizer returns, in a fraction of its time."""
    text = text.lower().replace("’", "'")
    if "<" in text or "[" in text or "(" in text:
        # Past the last closing bracket nothing can match, and each opening one would search to the end.
        end = max(text.rfind(">"), text.rfind("]")) + 1
        text = _BRACKETED.sub("", text[:end]) + text[end:]
        end = text.rfind(")") + 1
        text = _PARENTHESIZED.sub("", text[:end]) + text[end:]
    if " '" in text:
        text = _SPACE_BEFORE_APOSTROPHE.sub("'", text)
    # Most words come from a table. The others are marked there, and each run of them goes through Whisper.
    marked = " ".join(map(_NORMAL_FORMS.__getitem__, text.replace("\0", " ").split()))
    if "\0" not in marked:
        return marked
    return " ".join(_MARKED_STRETCH.sub(lambda stretch: _normalize_stretch(stretch[0]), marked).split())


def respell(first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield both texts with `U. S. A.` as `USA`, if the other text writes it so."""
    if _TWO_LETTERS.search(f" {first} {second} "):
        joined = _with_acronyms_of(first, second), _with_acronyms_of(second, first)
        if joined != (first, second):
            yield joined


def _with_acronyms_of(text: str, other: str) -> str:
    words = re.findall("[a-z]{2,}", other.lower())

    def join(spelled: re.Match[str]) -> str:
        letters = re.sub(r"\W", "", spelled[0])
        if letters.lower() in words:
            return letters
        # The article before an acronym is no part of it: "a U S B port".
        if letters[1:].lower() in words:
            return f"{letters[0]} {letters[1:]}"
        return spelled[0]

    return _SPELLED_OUT.sub(join, text)
