"""The Korean morphological analyzer, and the nouns and speech levels that it finds."""

import re
import threading
import unicodedata
from collections import Counter
from functools import cache
from typing import Any, Literal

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


Level = Literal["합쇼체", "해요체", "반말"]

_QUOTED = re.compile(r"\"[^\"\n]*\"|“[^”\n]*”|‘[^’\n]*’|'[^'\n]*'|「[^」\n]*」")
# Kiwi writes the ㅂ of 합니다 as a final consonant of its own.
_FORMAL = re.compile(r"[ᆸㅂ습읍답랍](?:니다|니까|시다|시오|디다|디까)만?$|십시[오요다]$|소서$")
_POLITE = re.compile(r"(?:요|죠|쇼|용|염)$")
# 하오체 and 하게체, as in an exam's 고르시오, are none of the three levels.
_OLD_FASHIONED = re.compile(r"(?:오|소|구려|게나|ᆸ세)$")


def honorific_level(text: str) -> Level | None:
    """Find the speech level of most sentences, or None if none has an ending. The last breaks a tie.

    반말 covers both 해체 (먹어) and the plain 해라체 of writing (먹는다). Quoted speech does not count,
    unless there is nothing else.
    """
    text = unicodedata.normalize("NFC", text)
    if not re.search("[가-힣]", text):
        return None
    unquoted = _QUOTED.sub("그것", text)
    levels = _levels(unquoted) or (_levels(text) if unquoted != text else [])
    return Counter(reversed(levels)).most_common(1)[0][0] if levels else None


def _levels(text: str) -> list[Level]:
    lines = [line for line in text.splitlines() if line.strip()]
    sentences = (sentence for line in lines for sentence in kiwi().split_into_sents(line, return_tokens=True))
    return [level for sentence in sentences if (level := _sentence_level(sentence.tokens))]


def _sentence_level(tokens: list[Any]) -> Level | None:
    words = [token for token in tokens if token.tag[0] not in "SWZ"]
    # The last ending decides, even where something trails it: 어디 가세요, 선생님?
    for token in reversed(words):
        # Kiwi takes a final ending for a connective when the sentence goes on.
        if token.tag in ("EF", "EC", "JX", "IC"):
            if _FORMAL.search(token.form):
                return "합쇼체"
            if _POLITE.search(token.form) and (token.tag, token.form) != ("EC", "요"):
                return "해요체"
        if token.tag == "EF":
            return None if _OLD_FASHIONED.search(token.form) else "반말"
    return "반말" if len(words) == 1 and words[0].form in ("응", "그래", "그렇지", "아니", "안녕") else None
