"""A Korean sentence as a gloss, so that one pattern covers every spacing, conjugation and speech level.

`그건 도와드릴 수가 없어요` is `그거 TOPIC 돕 HUMBLY CANNOT END`. Words are stems, and the rest is:

TOPIC, SUBJECT, OBJECT, CASE   은/는/도, 이/가, 을/를, and other case particles such as 에 and 로
IS, PAST, WILL                 the copula; 었; 겠 or ᆯ게
FOR, HUMBLY                    주다 after a verb; 드리다, which only the speaker does
NOT, CANNOT, BARRED            after the predicate, however the negation is built; BARRED is 면 안 되다
WHICH, ING, THAT               an ending that makes a modifier, a noun or a quotation of its clause
IF, AND, ASK, END              an ending that closes a condition, another clause, a question or a statement
"""

import re
from functools import lru_cache
from typing import Any

from kobench.languages.ko.morphemes import kiwi

# Korean is head-final, so a longer sentence keeps its end.
_LONGEST = 300
_BY_TAG = {"JKS": "SUBJECT", "JKC": "SUBJECT", "JKO": "OBJECT", "JKB": "CASE", "JKQ": "THAT", "VCP": "IS"}
_BY_TAG |= {"VCN": "IS NOT", "ETM": "WHICH", "ETN": "ING"}
_AUXILIARIES = {"않": "NOT", "못하": "CANNOT", "말": "NOT", "주": "FOR", "드리": "HUMBLY"}
_ENDINGS = (
    ("ASK", re.compile("까요?$|[나가]요$|^[ᆫ은는]가$|[니냐]$")),
    ("WILL END", re.compile("^[ᆯ을]게요?$")),
    ("", re.compile("^게$")),
    ("IF", re.compile("면$|^거든$")),
    ("THAT", re.compile("^[ᆫ는]?[다라][고곤]$")),
)
_PARTICLE = "(?: TOPIC| SUBJECT)?"
_REWRITES = (
    (re.compile(r"(?:AND )?\+"), ""),  # an auxiliary verb goes on with its clause
    (re.compile(rf"틀림{_PARTICLE} 없"), "틀림없"),
    (re.compile(rf"WHICH (?:수|리){_PARTICLE} 없"), "CANNOT"),
    (re.compile(rf"(?:ING(?: CASE)?|WHICH (?:것|거)){_PARTICLE} (?:어렵|힘들|곤란|불가능|불가)\b"), "CANNOT"),
    (re.compile(r"WHICH 수 있 WHICH \S+ SUBJECT IS NOT"), "CANNOT"),
    (re.compile(r"(?:AND |TOPIC )+(?:하 )?(?=NOT|CANNOT|FOR|HUMBLY)"), ""),
    (re.compile(r"\b못 ([가-힣]+ (?:FOR |HUMBLY )?)"), r"\1CANNOT "),
    (re.compile(r"\b안! ([가-힣]+ (?:FOR |HUMBLY )?)"), r"\1NOT "),
    (re.compile("(?:IF|AND TOPIC) 되 NOT"), "BARRED"),
    # Two negations affirm, and a prefix belongs to its word.
    (re.compile(r"NOT (?:CANNOT|BARRED) |- "), ""),
)
_FUSED = {
    "드리": "HUMBLY",
    "도와주": "돕 FOR",
    "도와드리": "돕 HUMBLY",
    "알려주": "알리 FOR",
    "들어주": "듣 FOR",
}
# What follows a predicate that is asserted, and not asked, supposed or made a modifier.
ASSERTED = r"(?:PAST |WILL )*(?:WHICH (?:것|거) 같 )?(?:END(?! THAT)|AND|$)"


@lru_cache(maxsize=4096)
def gloss(sentence: str) -> str:
    """Write a sentence as its stems and grammar words, each followed by a space."""
    text = " ".join(filter(None, map(_word, kiwi().tokenize(sentence[-_LONGEST:])))) + " "
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _word(token: Any) -> str:
    form, tag = token.form, token.tag.partition("-")[0]
    if tag in ("EF", "EC"):
        for name, ending in _ENDINGS:
            if ending.search(form):
                return name
        return "END" if tag == "EF" else "AND"
    if tag == "EP":
        if "시" in form:
            return ""  # the honorific changes no meaning
        return "WILL" if form == "겠" else "PAST"
    if tag == "JX":
        return "TOPIC" if form in ("은", "는", "ᆫ", "도") else ""
    if tag == "VX":
        return _AUXILIARIES.get(form, f"+{form}")
    if tag == "MAG":
        return {"안": "안!", "못": "못", "잘못": "잘못"}.get(form, "")
    if tag == "XPN":
        return f"{form}-"
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    if tag.startswith(("V", "XS")) and form in _FUSED:
        return _FUSED[form]
    if tag in ("VV", "VA"):
        return str(form.removesuffix("하") or form)
    return form if tag.startswith(("N", "V", "MM", "XR", "SL", "SN")) else ""
