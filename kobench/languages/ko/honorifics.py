"""The speech level of Korean text, from its sentence endings."""

import re
import unicodedata
from collections import Counter
from typing import Any, Literal

from kobench.languages.ko.morphemes import kiwi

Level = Literal["합쇼체", "해요체", "반말"]

_QUOTED = re.compile(r"\"[^\"\n]*\"|“[^”\n]*”|‘[^’\n]*’|'[^'\n]*'|「[^」\n]*」")
# Kiwi writes the ㅂ of 합니다 as a final consonant of its own.
_FORMAL = re.compile(r"[ᆸㅂ습읍답랍](?:니다|니까|시다|시오|디다|디까)만?$|십시[오요다]$|소서$")
_POLITE = re.compile(r"(?:요|죠|쇼|용|염)$")
# 하오체 and 하게체, as in an exam's 고르시오, are none of the three levels.
_OLD_FASHIONED = re.compile(r"(?:오|소|구려|게나|ᆸ세)$")


def honorific_level(text: str) -> Level | None:
    """The level of most sentences, the last one breaking a tie. None where no sentence has an ending.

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
