"""How English replies offer, deny, take back and inflect an answer."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.cues import AnswerCues, OptionName
from kobench.languages.word_lists import word_list

_NO_PLURAL = word_list("en", "no_plural")
_ADVERB = r"(?:\w+ly|most|more|very|therefore|thus|then|also|indeed|of course|still|just|now|to be|going)"
_ADVERBS = rf"(?:{_ADVERB},? ){{0,4}}"
_IS = r"(?:\b(?:is|are|was|be|remains)|'s)"
# The clause that offers the candidate is itself doubted: I don't think the answer is X.
_DISOWNED = rf"""(?:(?:\bnot|n't|cannot|\b(?:hard|difficult) to) (?:think|believe|say|sure|certain|mean|tell)
    (?: that| if)?|\bwhether|\bI doubt(?: that)?) (?:it|that|the (?:\w+ )?answer) ?{_IS}"""
_POSITION = re.compile(
    r"(?<![\d.])(\d\d?)(?:st|nd|rd|th)(?: (?:option|choice|answer|one|sentence)\b|(?=\W{0,9}$))"
    r"|(?:\bnumber |\bno\. ?)(\d\d?)(?!\d|\.\d)|\bthe last (?:option|choice|one)\b",
    re.IGNORECASE,
)


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    for found in _POSITION.finditer(text):
        yield OptionName(*found.span(), int(found[1] or found[2] or len(options)) - 1)


CUES = AnswerCues(
    fillers=rf"{_ADVERB},?|number|sentence",
    articles="the|an?",
    option_words="option|choice|letter|answer",
    announces=rf"""
        (?<!wrong )(?<!incorrect )\banswers?\b(?:[^.\n]{{0,200}}?{_IS}|[\")]? ?[:=\-\n]| ?)
        |\b(?:correct|right|best|final|appropriate|likely|closest) (?:option|choice|one|response)\b
        (?:[^.\n]{{0,80}}?{_IS}| ?:)
        |\b(?:I|we)(?:'d|'ll| would| will)? (?:\w+ly )?(?:choose|chose|pick|select|go with|say|vote for)
        |\b(?:choose|select)(?= option)|\bmy (?:choice|pick|guess)(?: is| ?:)""",
    concludes=r"""\b(?:so|therefore|thus|hence|leaves|leaving)\b,? ?
        (?:(?:it|that)(?:'s| is| must be| has to be| should be) )?""",
    states=_IS,
    frames=r"""(?:it|that|this|they|he|she|there|(?:the|my) (?:correct |final )?answer)
        (?:['’](?:s|re)| is| was| are| were)\b|(?:final )?answer(?=\**:)""",
    maybe_before=r"\b(?:might|may|could) (?:also )?be",
    denies_before=_DISOWNED
    + r"""|
        (?:\b(?:not(?! only)|cannot|never|neither|nor|no|without|(?:hard|difficult|unlikely) to)|n't)
        (?: (?!but|so|because|since|and|doubt|it|other|is\b)[a-z]+){0,3}
        |\b(?:(?<!other )than|instead of|(?<!none )(?<!no )(?<!anything )other than|unlike|except|eliminat\w+
        |exclud\w+|rul\w+ out|discard\w*|I doubt(?: that)?)
        |\b(?:wrong|incorrect) (?:answer|option|choice)s? are""",
    corrects_before=rf"""(?:\b(?<!if )(?<!why )(?:not|cannot|neither|nor|rather than|instead of)|n't)
        (?: be)?(?: in| on| at| by)?|{_DISOWNED}
        |\b(?:many|some|most|people|might|may) (?:think|believe|assume) (?:that )?it ?{_IS}""",
    compared_before=r"\bthan",
    is_answer=rf"""(?:is|would be|seems to be) {_ADVERBS}(?:the|my) (?:\w+ ){{0,2}}(?<!wrong )(?<!incorrect )
        (?:answer|choice)\b""",
    praises=rf"""(?:(?:is|seems|looks|appears)(?: to be)?|[-:–(]) ?{_ADVERBS}(?:the )?(?:most )?
        (?:correct|right|best|appropriate)\b(?! (?:only|if))|(?:best )?(?:fits|matches)\b|[✓✔✅]""",
    explains=r"because\b|since\b",
    also_right=r"is also (?:correct|right)[.!]?$",
    denies_after=r"""
        (?:is|are|was|were|seems?|would be|can be|[-:–(,]) ?(?:(?:all|both|this is|which is|\w+ly|also) ){0,2}
        (?:not\b(?! (?:the |an? )?$)|wrong|incorrect|false|unlikely|irrelevant|impossible|ruled out
        |eliminated|excluded|out\b)(?<!, not)
        |(?:is|are|was|does|do|did|ca|could|would|wo)(?:n't| not)\b|can(?:not| hardly)\b|[✗✘❌]
        |contradicts|conflicts with|is inconsistent""",
    corrects_after=r"""is (?:wrong|incorrect)\b
        |is(?:n't| not) (?:correct|right|the (?:right |correct )?answer)\b""",
    joins=r",? ?(?:and|nor)\b",
    either=r",? ?(?:or(?: maybe| possibly| perhaps)?|maybe|possibly|perhaps)\b",
    guesses=r"\b(?:maybe|perhaps|possibly|either|one of|(?:might|could|may) be)\b",
    likely=r"\b(?:probably|likely)\b",
    doubts=r"""\b(?:whether|unable|not (?:sure|certain|clear|possible)|unclear|insufficient|impossible to)\b
        |\b(?:can(?:not|'t)|do(?: not|n't)) (?:\w+ )?
        (?:tell|know|determine|identify|say|answer|hear|decide)""",
    none_fits=r"\bnone of the (?:\w+ )?(?:options|choices|answers)\b",
    supposes=r"\b(?:if|unless|suppose|might|may|could|(?:many|some|most) people|at first|initially)\b",
    forced="had to",
    retracts=r"""\b(?:wait|actually|on second thought|correction|I mean|sorry|oops|reconsider\w*|scratch that
        |my mistake)\b|(?:^|[\s.])no[,.]""",
    sums_up=r"\b(?:final\w*|therefore|thus|hence|so|but|however|conclusion)\b",
    turn=r"\bbut\b",
    next_question=r"\n(?:Question|Q) ?\d* ?:",
    names_a_letter="vitamin|plan|type|grade|class|hepatitis|group|point|speaker|person|key of",
    letter_in_a_name=r" (?:major|minor|sharp|flat)\b",
    small_words="us|who|it|may|will|am",
    letter_words="a|i",
    after_a_label=r"""is|was|and|or|nor|because|since|as|but|seems|looks|appears|would|fits|matches|has|does\w*
        |isn|best (?:fits|matches|describes)|can(?:not|'t)? be|should|must|with|for|given|which|says""",
    option_names=_option_names,
    yes="yes",
    no="no",
    true=r"""yeah|yep|true|plausible|(?:not|isn't) (?:false|wrong)
        |(?:(?<=^)|(?<=\bis )|(?<='s ))(?:correct|right|accurate)(?=[.!]|$)""",
    false=r"""nope|false|implausible|(?:not|isn't) (?:true|plausible|correct|right)|^(?:\w+ly not|not at all)
        |(?:(?<=^)|(?<=\bis )|(?<='s ))(?:incorrect|wrong|inaccurate)(?=[.!]|$)""",
    verdict_ends=r"(?:because|since|as|or|and|is the|it|he|she|they|you|the|this|that)\b",
    acknowledges=r"""let me|let's|I (?:see|heard|understand|can help|will check|'ll check)\b
        |(?:that's an? )?\w+ question\b""",
)


def aliases(answer: str) -> Iterator[str]:
    """Yield the answer with its last word in the plural, or in the singular. A name has neither."""
    last = re.search(r"(?:^[A-Z]|\b[a-z])[a-z]{2,}$", answer)
    if last is None or last[0].lower() in _NO_PLURAL:
        return
    if re.search("[^aeiou]y$", answer):
        yield f"{answer[:-1]}ies"
    elif not answer.endswith("s"):
        yield from (f"{answer}s", re.sub("(?<=[la])f$|(?<=[nw]i)fe$", "ves", answer))
        if answer.endswith(("x", "ch", "sh", "o")):
            yield f"{answer}es"
    elif last[0].islower() and not answer.endswith(("ss", "us", "is", "ics")) and len(last[0]) > 3:
        yield from (answer[:-1], re.sub("ies$", "y", answer), re.sub("(?<=[xhos])es$", "", answer))
