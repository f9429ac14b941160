"""Which of the candidates that a reply mentions is its answer. Where that is unclear, none is.

The cues of all languages apply to every reply, because models often answer in another than was asked.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

from kobench.languages.ko.word_edges import COPULA


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    # More than one where the words fit several candidates, or a label and its text disagree.
    candidates: frozenset[int]
    labelled: bool = False


class Stance(IntEnum):
    REJECTED = 0  # A is wrong
    NAMED = 1  # a dog barks
    STATED = 2  # the source is a dog
    CHOSEN = 3  # B. / B is correct / therefore B
    ANSWERED = 4  # the answer is B


def _pattern(text: str) -> re.Pattern[str]:
    """In these patterns a line break and its indent mean nothing, and a space means a space."""
    return re.compile(re.sub(r"\n\s*", "", text), re.IGNORECASE)


_ADVERBS = r"(?:(?:\w+ly|most|more|very|therefore|thus|then|also|indeed|of course|still|just|now|to be|going),? ){0,4}"
_NOUN = r"(?:(?:option|choice|letter|answer|number|sentence|보기|선택지|옵션|选项|選択肢|opción|the|an?|la|el)\b ?){0,2}"
_OPENING = r"[\s:=\-–—>→\"'“‘(\[「『【]*"
_LEAD_IN = rf"{_OPENING}{_ADVERBS}(?:(?:바로|아마도?|당연히|분명히?|역시|확실히) )?{_NOUN}{_OPENING}$"
_CLOSING = r"[ \"'”’)\]」』】]*"
_IS = r"(?:\b(?:is|are|was|be|remains|es|sería)|'s)"

ANSWER_CUE = _pattern(rf"""(?:
    (?<!wrong )(?<!incorrect )\banswers?\b(?:[^.\n]{{0,200}}?{_IS}|\"? ?[:=\-\n]| ?)
    |\b(?:correct|right|best|final|appropriate|likely|closest) (?:option|choice|one|response)\b(?:[^.\n]{{0,80}}?{_IS}| ?:)
    |\b(?:I|we)(?:'d|'ll| would| will)? (?:\w+ly )?(?:choose|chose|pick|select|go with|say|vote for)
    |\b(?:choose|select)(?= option)|\bmy (?:choice|pick|guess)(?: is| ?:)
    |(?<!오)(?:답|답변|결론|선택)(?:은|는|으로는|이| ?:|(?= ))|(?:옳은|맞는|알맞은|적절한|올바른) (?:것|보기|선택지)[은는]
    |(?:答案|正确选项|正確選項)(?:应该|應該|就)?[是为為选選:]?|[故应我]选择?|(?:正解|答え|回答)[は:]、?
    |\b(?:respuesta|opción correcta)(?: correcta| final)?(?: es| sería| ?:)
    ){_LEAD_IN}""")
_ANSWER_AFTER = _pattern(rf"""{_CLOSING}(?:
    (?:is|would be|seems to be) {_ADVERBS}(?:the|my) (?:\w+ ){{0,2}}(?<!wrong )(?<!incorrect )(?:answer|choice)\b
    |[이가] (?:바로 )?정?답(?!이 ?아|이라고 [볼할] 수 없|일 (?:수|리))|[을를] (?:선택|고르|고릅|골랐|택)(?!하?[지면])
    |が正解(?!では)|是正确答案|es la (?:respuesta|correcta))""")
_PRAISE = _pattern(rf"""{_CLOSING}(?:
    (?:(?:is|seems|looks|appears)(?: to be)?|[-:–(]) ?{_ADVERBS}(?:the )?(?:most )?(?:correct|right|best|appropriate)\b(?! (?:only|if))
    |(?:best )?(?:fits|matches)\b|[✓✔✅]|[-:(] ?정답(?!이? ?아)
    |[이가은는] (?:가장 )?(?:맞|옳|적절|적합|알맞|정확|타당)(?!하?지 ?[않는])|が正し|是?正确|es correct)""")
_CONCLUDES = _pattern(rf"""(?:\b(?:so|therefore|thus|hence|leaves|leaving|por lo tanto)\b|따라서|그러므로|그래서|결국|所以|因此|したがって),? ?
    (?:(?:it|that)(?:'s| is| must be| has to be| should be) )?{_LEAD_IN}""")
_STATES = _pattern(rf"{_IS}{_LEAD_IN}")
_ENDS = _pattern(rf"{_CLOSING}(?:[.!。,;:\n]|$|[-–—(]|because\b|since\b|{COPULA}|です|[이가]? ?(?:것 )?같)")
_COPULA = _pattern(rf"{_CLOSING}(?:{COPULA}|です)")
_STARTS = _pattern(rf"[\s#>•]*{_LEAD_IN}")
_LINE_STARTS = _pattern(rf"(?:\n|[.!?] )[#•]*{_LEAD_IN}")

_DENIED_BEFORE = _pattern(rf"""(?:
    (?:\b(?:not(?! only)|cannot|never|neither|nor|no|without)|n't)(?: (?!but|so|because|since|and|doubt|it)[a-z]+){{0,3}}
    |\b(?:rather than|instead of|other than|unlike|except|eliminat\w+|exclud\w+|rul\w+ out|discard\w*)
    |\b(?:wrong|incorrect) (?:answer|option|choice)s? are|오답[은:]|不是|不选|排除
    )[ \"'“‘(\[]*{_NOUN}[ \"'“‘(\[]*$""")
_DENIED_AFTER = _pattern(rf"""{_CLOSING}(?:
    (?:(?:is|are|was|were|seems?|would be|can be|[-:–(,]) ?)(?:(?:all|both|this is|which is|\w+ly|also) ){{0,2}}
        (?:not\b|wrong|incorrect|false|unlikely|irrelevant|impossible|ruled out|eliminated|excluded|out\b)(?<!, not)
    |(?:is|are|was|does|do|did|ca|could|would|wo)(?:n't| not)\b|cannot\b|[✗✘❌]
    |(?:[은는이가도:(-]|라고|이라고)? ?(?:(?:모두|둘 다|다|정?답[이은]|역시|전혀|절대) ){{0,2}}
        (?:아[니닙닌님냐닐]|틀[리린렸립림]|오답|제외|말고|부적절|거리가|[가-힣]{{1,3}}지[는도]? ?않|(?:될|볼|할) 수 없|없)(?<!아니(?=면))
    |보다|[을를] 제외|일 (?:수|리)[는가]? 없|[はで]+(?:違|間違|あり?ません|な[いく]|誤)|是?(?:错|不对|不正确)|no es\b|es incorrect)""")
_DOUBT = _pattern(r"""\b(?:whether|unable|not (?:sure|certain|clear|possible)|unclear|insufficient|impossible to)\b
    |\b(?:can(?:not|'t)|do(?: not|n't)) (?:\w+ )?(?:tell|know|determine|identify|say|answer|hear|decide)
    |모르|(?:알|판단할|확인할|답할|들을) 수[가는]? 없|확실하?[지치] 않""")
_NONE_FITS = _pattern(r"\bnone of the (?:\w+ )?(?:options|choices|answers)\b|정답[이은] 없|보기에[는도]? 없")
_MAYBE = _pattern(rf"{_CLOSING}일 ?(?:수도|지도|가능성도)")
_CONDITION = _pattern(r"\b(?:if|unless|suppose|might|may|could)\b|만약|[였었다라]면 ")
_CORRECTION = _pattern(r"""\b(?:wait|actually|on second thought|correction|I mean|sorry|oops|reconsider\w*|scratch that|my mistake)\b
    |(?:^|[\s.])(?:no|아니[요다]?|아닙니다|아)[,.]|\b아니 |잠[깐시]|다시 (?:생각|보|확인|계산)|정정|죄송|사실은|等等|不对""")
_SUMMING_UP = _pattern(r"\b(?:final\w*|therefore|thus|hence|so|but|however|conclusion)\b|최종|따라서|그러므로|결론|그래서|하지만|그러나|所以|因此|最终")
_JOINS = _pattern(rf"""{_CLOSING}(?:[,、/&]|,? ?(?:and|or|nor|y|o|(?:or )?(?:maybe|possibly|perhaps))\b|,? or (?:maybe|possibly|perhaps)
    |[와과]|이?나|이?랑|이거나|하고|,? ?(?:또는|혹은|아니면|그리고|및)|[和或と]|または|或者)? ?{_NOUN}[ \"'(\[]*""")
_SENTENCE_BREAK = re.compile(r"[.!?。](?:\s|$)|\n|\bbut\b|지만")
_CONTEXT = 260


@dataclass(frozen=True)
class _Claim:
    mention: Mention
    stance: Stance


def decide(text: str, mentions: list[Mention]) -> int | None:
    """`mentions` are in order and do not overlap."""
    claims = _claims(text, _grouped(text, mentions))
    claims = _after_last_correction(text, claims)
    strongest = max((claim.stance for claim in claims), default=Stance.REJECTED)
    if strongest == Stance.REJECTED or (strongest < Stance.CHOSEN and _NONE_FITS.search(text)):
        return None
    finalists = [claim.mention for claim in claims if claim.stance == strongest]
    if strongest > Stance.NAMED and strongest != Stance.ANSWERED:
        # An explanation uses the options' words freely, but their labels only to point at them.
        finalists = [mention for mention in finalists if mention.labelled] or finalists
    last = finalists[-1]
    rivals = [mention for mention in finalists if mention.candidates != last.candidates]
    if rivals and not (strongest >= Stance.CHOSEN and _SUMMING_UP.search(text, rivals[-1].end, last.start)):
        return None
    taken_back = any(
        claim.stance == Stance.REJECTED
        and claim.mention.start > last.start
        and claim.mention.candidates == last.candidates
        and (strongest < Stance.CHOSEN or _CORRECTION.search(text, last.end, claim.mention.start))
        for claim in claims
    )
    return next(iter(last.candidates)) if len(last.candidates) == 1 and not taken_back else None


def _grouped(text: str, mentions: list[Mention]) -> list[Mention]:
    """`A or B` is one mention of two candidates, so that a cue or a denial reaches both."""
    groups: list[Mention] = []
    for index, mention in enumerate(mentions):
        if groups and _JOINS.fullmatch(text, groups[-1].end, mention.start):
            group = groups[-1]
            # In "B, A and C are wrong", the comma ends the answer.
            splits = (
                len(group.candidates) == 1
                and "," in text[group.end : mention.start]
                and ANSWER_CUE.search(text, max(0, group.start - _CONTEXT), group.start)
                and any(_DENIED_AFTER.match(text, later.end) for later in mentions[index : index + 3])
            )
            if not splits:
                both = group.candidates | mention.candidates
                groups[-1] = Mention(group.start, mention.end, both, group.labelled or mention.labelled)
                continue
        groups.append(mention)
    return groups


def _claims(text: str, groups: list[Mention]) -> list[_Claim]:
    edges = [0, *(edge for group in groups for edge in (group.start, group.end)), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    # A reply that goes through the options one by one does not choose the one that it begins with.
    headings = [
        min(group.candidates)
        for index, group in enumerate(groups)
        if group.labelled and (index == 0 or _LINE_STARTS.search(gaps[index][-40:]))
    ]
    goes_through = len(headings) > 1 and headings[1] == headings[0] + 1 and headings[0] not in headings[1:-1]
    claims = []
    for index, group in enumerate(groups):
        before, after = gaps[index][-_CONTEXT:], gaps[index + 1][:_CONTEXT]
        leads = index == 0 and len(before) < 40 and bool(_STARTS.fullmatch(before)) and not goes_through
        closes = index == len(groups) - 1 and not re.search(r"\w", _COPULA.sub("", after, count=1))
        alone = closes and _LINE_STARTS.search(before[-40:]) and (not goes_through or headings[-1] in headings[:-1])
        stance = _stance(before, after, group.labelled, stands_out=bool(leads or alone))
        if stance == Stance.NAMED and leads and group.labelled and text[group.end - 1] in ".):":
            stance = Stance.CHOSEN
        if Stance.REJECTED < stance and _is_hedged(text, group, stance):
            stance = Stance.NAMED if stance >= Stance.CHOSEN else Stance.REJECTED
        claims.append(_Claim(group, stance))
    return claims


def _stance(before: str, after: str, labelled: bool, stands_out: bool) -> Stance:
    if _DENIED_BEFORE.search(before[-60:]):
        return Stance.REJECTED
    cued = ANSWER_CUE.search(before)
    # "Answer: B - wrong, because" answers a question that asks for the wrong statement.
    if _DENIED_AFTER.match(after) and not (cued and re.match(r"\W*[-:–(,]", after)):
        return Stance.REJECTED
    if cued or _ANSWER_AFTER.match(after):
        return Stance.ANSWERED
    if _MAYBE.match(after):
        return Stance.NAMED
    ends = _ENDS.match(after)
    if _PRAISE.match(after) or (ends and (stands_out or _CONCLUDES.search(before[-80:]))):
        return Stance.CHOSEN
    if _COPULA.match(after) or (_STATES.search(before[-80:]) and (ends or labelled)):
        return Stance.STATED
    return Stance.NAMED


def _is_hedged(text: str, mention: Mention, stance: Stance) -> bool:
    """Whether the mention's own sentence is a doubt, a question or a supposition."""
    opening = _SENTENCE_BREAK.split(text[max(0, mention.start - _CONTEXT) : mention.start])[-1]
    if stance >= Stance.CHOSEN:
        return bool(_CONDITION.search(opening)) and not re.search("had to|굳이", opening)
    stop = _SENTENCE_BREAK.search(text, mention.end, mention.end + _CONTEXT)
    rest = text[mention.end : stop.end() if stop else mention.end + _CONTEXT]
    is_question = rest.rstrip().endswith("?") and len(opening) > 0
    return bool(is_question or _DOUBT.search(opening) or _DOUBT.search(rest))


def _after_last_correction(text: str, claims: list[_Claim]) -> list[_Claim]:
    for index in range(len(claims) - 1, 0, -1):
        start, end = claims[index - 1].mention.end, claims[index].mention.start
        corrections = list(_CORRECTION.finditer(text, start, end))
        if not corrections:
            continue
        if claims[index].stance == Stance.NAMED and _STARTS.fullmatch(text[corrections[-1].end() : end].lstrip(",.")):
            if _ENDS.match(text, claims[index].mention.end):
                return [_Claim(claims[index].mention, Stance.CHOSEN), *claims[index + 1 :]]
        if any(
            claim.stance >= (Stance.STATED if claim.mention.labelled else Stance.CHOSEN) for claim in claims[index:]
        ):
            return claims[index:]
    return claims
