"""Whisper's English normalizer, run only on the stretches of a sentence that need it."""

import re
from functools import cache, lru_cache
from typing import Any

_BRACKETED = re.compile(r"[<\[][^>\]]*[>\]]")
_PARENTHESIZED = re.compile(r"\([^)]+\)")
_SPACE_BEFORE_APOSTROPHE = re.compile(r"\s+'")
_PLAIN_WORD = re.compile(r'"?([a-z]+)[,.?!;:]?"?')
_MOST_KNOWN_TOKENS = 500_000


@cache
def whisper_normalizer() -> Any:
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


@cache
def _words_with_rules() -> frozenset[str]:
    whisper = whisper_normalizer()
    patterns = " ".join([whisper.ignore_patterns, *whisper.replacers]).replace(r"\b", " ")
    numbers = {*whisper.standardize_numbers.words, "a", "half", "st", "nd", "rd", "th", "s"}
    return frozenset({*re.findall("[a-z]+", patterns), *numbers})


class _PlainWords(dict[str, str | None]):
    """The normal form of each token that no neighbour can change, and None for the others."""

    def __missing__(self, token: str) -> str | None:
        if len(self) > _MOST_KNOWN_TOKENS:
            self.clear()
        found = _PLAIN_WORD.fullmatch(token)
        plain = found and found[1] not in _words_with_rules()
        self[token] = whisper_normalizer().standardize_spellings(found[1]) if found and plain else None
        return self[token]


_PLAIN = _PlainWords()


@lru_cache(maxsize=100_000)
def _normalize_stretch(stretch: str) -> tuple[str, ...]:
    try:
        # Whisper's rules act otherwise at the ends of a text, so the stretch gets neighbours.
        return tuple(whisper_normalizer()(f"x {stretch} x").split()[1:-1])
    except (AssertionError, ValueError):  # a number of thousands of digits
        return tuple(re.findall(r"\w+", stretch))


def normalize(text: str) -> str:
    text = text.lower().replace("’", "'")
    if "<" in text or "[" in text or "(" in text:
        text = _PARENTHESIZED.sub("", _BRACKETED.sub("", text))
    if " '" in text:
        text = _SPACE_BEFORE_APOSTROPHE.sub("'", text)
    words: list[str] = []
    stretch = ""
    for token in text.split():
        plain = _PLAIN[token]
        if plain is None:
            stretch = f"{stretch} {token}" if stretch else token
            continue
        if stretch:
            words += _normalize_stretch(stretch)
            stretch = ""
        words.append(plain)
    if stretch:
        words += _normalize_stretch(stretch)
    return " ".join(words)
