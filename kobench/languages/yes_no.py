"""Reads a yes or a no, in any language that has answer cues."""

import re
from functools import cache

from kobench.languages.cues import AnswerCues
from kobench.languages.mentions import Mention, decide
from kobench.languages.phrases import tidy
from kobench.languages.replies import both_ends, plain_text
from kobench.languages.wording import Wording, one_line, reply_wording

_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"


@cache
def _verdict(wording: Wording) -> re.Pattern[str]:
    """Compile a pattern for a yes or a no that ends its clause, unlike "no one", 네 명 or 예를 들어."""

    def words(cues: AnswerCues, *kinds: str) -> str:
        return f"{cues.verdict_opens}(?:{'|'.join(filter(None, kinds)) or '(?!)'})"

    no = one_line("|".join(words(cues, cues.no, cues.false) for cues in wording.cues))
    yes = one_line("|".join(words(cues, cues.yes, cues.true) for cues in wording.cues))
    words_after = wording.any_of("verdict_ends")
    ends = rf"[\"'”’)\]]{{0,4}} ?(?:[.,!?。、:;\n(/}}~{_EMOJI}]|$|[-–—] |{words_after})|(?<=^yes) "
    return re.compile(rf"(?<![a-z가-힣])(?:(?P<no>{no})|{yes})(?={ends})", re.IGNORECASE)


def truth_value(word: str, language: str = "en") -> bool | None:
    """Read a reference or an option that is just a yes or a no. Anything else gives None."""
    bare = tidy(word).strip(" .,!?。\"'“”‘’()[]*\n").lower()
    if bare in ("y", "n", "o", "x"):
        return bare in "yo"
    match = _verdict(reply_wording(word, language)).fullmatch(bare)
    return None if match is None else not match["no"]


def yes_no_mentions(text: str, wording: Wording, yes: int, no: int) -> list[Mention]:
    """Find each yes and no in the text, as a mention of the candidate numbered `yes` or `no`.

    A plain yes or no counts as a label, so it outweighs a "true" or a "false" in the reasoning.
    """
    mentions = []
    for match in _verdict(wording).finditer(text):
        after = text[match.end() : match.end() + 80].lstrip(",. ")
        if match["no"] or not wording.follows("acknowledges", after):
            candidate = no if match["no"] else yes
            mentions.append(Mention(*match.span(), frozenset({candidate}), _is_particle(match[0], wording)))
    return mentions


def _is_particle(word: str, wording: Wording) -> bool:
    return bool(wording.cue("yes").fullmatch(word) or wording.cue("no").fullmatch(word))


def parse_yes_no(reply: str, language: str = "en") -> bool | None:
    """Read whether a reply says yes or no. It is None if the reply says neither or both."""
    text = tidy(both_ends(plain_text(reply)))
    if len(text.strip(". ")) == 1:  # O and X, Y and N
        return truth_value(text, language)
    wording = reply_wording(text, language)
    chosen = decide(text, yes_no_mentions(text, wording, yes=2, no=0), wording)
    return None if chosen is None else bool(chosen)


def after_a_negative_question(
    question: str, reply: str, language: str = "en"
) -> tuple[bool, bool | None] | None:
    """Read a reply to a negative question that opens with a word such as 네, which agrees with the negation.

    Gives the particle's own value, and whether the clause after it says that the thing holds.
    None where the question is not negative, or the reply does not open so.
    """
    text = tidy(plain_text(reply))
    sentences = re.findall(r"[^.!?。\n]+\??", tidy(question[-1000:]))
    asked = [sentence for sentence in sentences if sentence.endswith("?")]
    # A statement to be judged is no question, but a transcript may lack its question mark.
    if not asked and not question.rstrip().endswith("."):
        asked = sentences
    for cues in reply_wording(text, language).cues:
        opening = re.match(rf"(?:(?P<yes>{cues.yes})|{cues.no})(?:[,.!、。] ?| |$)([^.!?。\n]*)", text)
        if cues.is_negative and opening and asked and cues.is_negative(asked[-1].strip()):
            negative = cues.is_negative(f"{opening[2]}.")
            return bool(opening["yes"]), None if negative is None else not negative
    return None
