"""Putting one name in another's place, so that the words around it still agree."""

import re
from collections.abc import Sequence

from kobench.languages.ko.aloud.particles import agreeing
from kobench.languages.phrases import Span, Text
from kobench.languages.verbalize import verbalize

# A particle agrees with the word before a gloss or a closing quote: 세종(世宗)은, “서울”이.
_PARTICLE = re.compile(r"(?P<between>[\"'”’》〉」』]*(?:\([^()]*\))?[\"'”’)\]]*)(?P<word>[가-힣]+)")
_ARTICLE = re.compile(r"(?<![\w'’])(?P<a>[Aa])n? (?P<quote>[\"'“‘]?)\Z")
_VOWEL_SOUND = re.compile(r"(?!uni|us[aeu]|eu|one\b|once)[aeiou]|hour|hon[eo]|heir", re.IGNORECASE)
_IN_THOUSANDS = re.compile(r"\d,\d{3}")


def find_names(text: str, names: Sequence[str]) -> list[Span]:
    """Where any of the names stands as whole words, in order. Of two that overlap, the longer is kept."""
    whole, kept = Text(text), list[Span]()
    found = [span for name in names for span in whole.find(Text(name))]
    for start, end in sorted(found, key=lambda span: span[0] - span[1]):
        # 500 is not in 1,500.
        in_number = (start >= 2 and _IN_THOUSANDS.match(text, start - 2)) or _IN_THOUSANDS.match(
            text, end - 1
        )
        if not in_number and all(end <= low or high <= start for low, high in kept):
            kept.append((start, end))
    return sorted(kept)


def replace_names(text: str, names: Sequence[str], new: str, language: str) -> str:
    for start, end in reversed(find_names(text, names)):
        # A name's own final mark is no part of what was found: Apple Inc., 세종(世宗).
        end = max([end, *(start + len(name) for name in names if text.startswith(name, start))])
        text = spliced(text[:start], new, text[end:], language)
    return text


def spliced(before: str, name: str, after: str, language: str) -> str:
    if language == "ko" and (found := _PARTICLE.match(after)):
        sounds = re.findall("[가-힣A-Za-z]", verbalize(re.sub(r"\([^()]*\)\Z", "", name), language).text)
        if sounds:
            after = found["between"] + agreeing(sounds[-1], found["word"]) + after[found.end() :]
    if language == "en" and (found := _ARTICLE.search(before)):
        ending = "n" if _VOWEL_SOUND.match(verbalize(name, language).text) else ""
        before = f"{before[: found.start()]}{found['a']}{ending} {found['quote']}"
    return before + name + after
