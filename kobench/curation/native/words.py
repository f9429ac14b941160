"""The words of a transcript whose count and place are beyond dispute."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from kobench.languages.ko.morphemes import kiwi

# Written without spaces, so only an analyzer could say where a word ends.
UNSPACED = ("ja", "zh", "th", "lo", "km", "my")
_SHORTEST_SPACED_WORD = 5


@dataclass(frozen=True)
class Words:
    """A transcript, and each place where a content word stands on its own, in order."""

    # Its letters alone: a listener hears no spaces, and subtitles place them freely.
    letters: str
    standing: tuple[str, ...]
    # The dictionary sense of each, where the analyzer knows several.
    senses: tuple[int, ...]
    inflects: bool = False


def find_words(text: str, language: str, avoid: Collection[str]) -> Words:
    if language == "ko":
        found = _korean_nouns(text)
    else:
        tokens = re.findall(r"\w+(?:['’-]\w+)*", text.casefold())
        found = [(token, 0) for token in tokens if token.isalpha() and len(token) >= _SHORTEST_SPACED_WORD]
    found = [(word, sense) for word, sense in found if word not in avoid]
    return Words(
        letters=re.sub(r"[\W_]", "", text.casefold()),
        standing=tuple(word for word, _ in found),
        senses=tuple(sense for _, sense in found),
        inflects=language != "ko",
    )


def certain_counts(parts: Sequence[Words]) -> dict[str, int]:
    """How often each word is said in consecutive transcripts, in order of first appearance.

    A word is left out if its letters also occur in any other way: inside a compound (`학교`, `중학교`), as a
    verb's stem (`생각`, `생각하다`), across a space, or in another sense.
    """
    letters = "".join(part.letters for part in parts)
    counts = Counter(word for part in parts for word in part.standing)
    senses = Counter(
        word for word, _ in {pair for part in parts for pair in zip(part.standing, part.senses, strict=True)}
    )
    inflects = any(part.inflects for part in parts)
    return {
        word: count
        for word, count in counts.items()
        if senses[word] == 1 and letters.count(_stem(word) if inflects else word) == count
    }


def _stem(word: str) -> str:
    # Short enough that `story` meets `stories`, and `walked` meets `walk`.
    return word[: max(3, len(word) - 4)]


def _korean_nouns(text: str) -> list[tuple[str, int]]:
    tokens = kiwi().tokenize(text)
    nouns = []
    for index, token in enumerate(tokens):
        if token.tag not in ("NNG", "NNP") or not re.fullmatch(r"[가-힣]{2,}", token.form):
            continue
        if text[token.start : token.end] != token.form or text[: token.start][-1:].isalnum():
            continue
        if _only_particles_follow(text, token, tokens[index + 1 :]):
            nouns.append((token.form, getattr(token, "sense", 0)))
    return nouns


def _only_particles_follow(text: str, noun: Any, later: list[Any]) -> bool:
    rest = re.match(r"\w*", text[noun.end :])
    attached = [token for token in later if rest and token.start < noun.end + rest.end()]
    if attached and attached[0].form == "들" and attached[0].tag == "XSN":
        attached = attached[1:]
    return all(token.tag.startswith(("J", "VCP", "E")) for token in attached)
