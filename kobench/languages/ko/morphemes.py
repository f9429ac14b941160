"""The Korean morphological analyzer, and the words that it finds."""

import re
import threading
from functools import cache
from typing import Any

_LOADING = threading.Lock()
_ENDLESS = re.compile(r"(\S{200})\S")


def kiwi() -> Any:
    """Return the shared Kiwi, which loads on first use because it takes seconds and hundreds of megabytes."""
    with _LOADING:
        return _load()


@cache
def _load() -> Any:
    from kiwipiepy import Kiwi

    # The dictionary of multi-word names only slows loading, and would glue words together.
    analyzer = Kiwi(load_multi_dict=False)
    analyzer.tokenize("가")  # Kiwi finishes loading on its first text; keep that under the lock.
    return analyzer


def tokenize(text: str) -> list[Any]:
    """Split a text into morphemes. A very long run without a space is broken up, to keep the time linear."""
    return list(kiwi().tokenize(_ENDLESS.sub(r"\1 ", text)))


def nouns(text: str) -> list[tuple[str, int]]:
    """List the nouns that stand as words of their own, each with the number of its dictionary sense."""
    tokens = kiwi().tokenize(text)
    senses = []
    for index, token in enumerate(tokens):
        if token.tag not in ("NNG", "NNP") or not re.fullmatch(r"[가-힣]{2,}", token.form):
            continue
        if text[token.start : token.end] != token.form or text[: token.start][-1:].isalnum():
            continue
        if _only_particles_follow(text, token, tokens[index + 1 :]):
            senses.append((token.form, getattr(token, "sense", 0)))
    return senses


def _only_particles_follow(text: str, noun: Any, later: list[Any]) -> bool:
    rest = re.match(r"\w*", text[noun.end :])
    attached = [token for token in later if rest and token.start < noun.end + rest.end()]
    if attached and attached[0].form == "들" and attached[0].tag == "XSN":
        attached = attached[1:]
    return all(token.tag.startswith(("J", "VCP", "E")) for token in attached)


def without_particles(text: str) -> str:
    """Drop the particles that end a word: `핸드폰을` is `핸드폰`."""
    if not "가" <= text[-1:] <= "힣":
        return text
    tokens = kiwi().tokenize(text)
    while len(tokens) > 1 and tokens[-1].tag.startswith("J"):
        text = text[: tokens.pop().start]
    return text
