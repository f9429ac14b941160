"""Reads a yes or a no, in any of the languages that kobench ships."""

import re

from kobench.languages.phrases import tidy
from kobench.languages.replies import plain_text
from kobench.languages.stances import Mention, decide

_YES = (
    r"yes|yeah|yep|true|plausible|sí|verdadero|はい|是的|是|对"
    r"|예|네|응|참|맞습니다|맞아요?|맞다|그렇습니다|그렇다|그래요"
)
_NO = (
    r"no|nope|false|implausible|not (?:true|plausible)|falso"
    r"|아니[요오]|아뇨|아니|아닙니다|아니에요|아니다|거짓"
    r"|그렇지 않(?:습니다|아요|다)|틀렸습니다|틀립니다|いいえ|不是|不对|否"
)
_ALONE = re.compile(rf"\W*(?:(?P<yes>{_YES})|{_NO})\W*", re.IGNORECASE)
# Only a word that ends its clause answers: not "no one", 네 명 or 예를 들어.
_IN_A_REPLY = re.compile(
    rf"(?<![a-z가-힣])(?:(?P<no>{_NO})|{_YES})"
    r"(?=[\"'”’)\]]* *(?:[.,!?。、:;\n(/]|$|[-–—] |입니다|이?에요|예요|이?다\b|이?라고|[이가] 정답|です"
    r"|(?:because|since|as|or|and|is the|it|he|she|they|you|the|this|that)\b|또는|혹은))"
    r"|(?<![^\n])(?:(?P<first_no>아니[요오]|아뇨)|yes|예|네(?= (?:맞|그[렇래])))(?= )",
    re.IGNORECASE,
)
# As the end of a longer sentence these deny or confirm its subject, not the question.
_PREDICATE = re.compile("아닙니다|아니에요|아니다|아니|틀[렸립].*|맞[습아다].*|是|对|不是|不对|否")
_SENTENCE_START = re.compile(r"(?:^|[.,!?。:\n\"'“‘(]|답은|答案是)\s*$")


def truth_value(word: str) -> bool | None:
    """The meaning of a reference or an option that is just a yes or a no."""
    if (short := word.strip().lower()) in ("y", "n", "o", "x"):
        return short in "yo"
    found = _ALONE.fullmatch(tidy(word))
    return bool(found["yes"]) if found else None


def yes_no_mentions(text: str, yes: int, no: int) -> list[Mention]:
    return [
        Mention(
            *found.span(),
            frozenset({no if found["no"] or found["first_no"] else yes}),
            labelled=_is_particle(found[0]),
        )
        for found in _IN_A_REPLY.finditer(text)
        if not _PREDICATE.fullmatch(found[0])
        or _SENTENCE_START.search(text[max(0, found.start() - 8) : found.start()])
    ]


def _is_particle(word: str) -> bool:
    """A plain yes or no outweighs a "true" or a "false" in the reasoning."""
    return word.lower() in ("yes", "no", "예", "네", "아니요", "아니오", "sí", "はい", "いいえ")


def parse_yes_no(reply: str) -> bool | None:
    text = tidy(plain_text(reply))
    chosen = decide(text, yes_no_mentions(text, yes=2, no=0))
    return None if chosen is None else bool(chosen)
