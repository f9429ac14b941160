"""The words around a candidate that offer it, deny it or take it back.

A pattern that ends in `$` reads the text before a candidate; one that begins with `_CLOSING`, the text after.
All languages' cues apply to every reply, because models often answer in another than was asked.
"""

import re

from kobench.languages.ko.word_edges import COPULA


def _pattern(text: str) -> re.Pattern[str]:
    """In these patterns a line break and its indent mean nothing, and a space means a space."""
    return re.compile(re.sub(r"\n\s*", "", text), re.IGNORECASE)


_ADVERBS = r"""(?:(?:\w+ly|most|more|very|therefore|thus|then|also|indeed|of course|still|just|now|to be
    |going),? ){0,4}"""
_NOUN = r"""(?:(?:option|choice|letter|answer|number|sentence|보기|선택지|옵션|选项|選択肢|opción
    |the|an?|la|el)\b ?){0,2}"""
_OPENING = r"[\s:=\-–—>→\"'“‘(\[「『【]*"
_LEAD_IN = rf"{_OPENING}{_ADVERBS}(?:(?:바로|아마도?|당연히|분명히?|역시|확실히) )?{_NOUN}{_OPENING}$"
_CLOSING = r"[ \"'”’)\]」』】]*"
_IS = r"(?:\b(?:is|are|was|be|remains|es|sería)|'s)"
_FITS = r"(?:가장 )?(?:맞|옳|적절|적합|알맞|정확|타당)(?!하?지 ?[않는])"

ANSWER_CUE = _pattern(rf"""
    (?:
    (?<!wrong )(?<!incorrect )\banswers?\b(?:[^.\n]{{0,200}}?{_IS}|\"? ?[:=\-\n]| ?)
    |\b(?:correct|right|best|final|appropriate|likely|closest) (?:option|choice|one|response)\b
    (?:[^.\n]{{0,80}}?{_IS}| ?:)
    |\b(?:I|we)(?:'d|'ll| would| will)? (?:\w+ly )?(?:choose|chose|pick|select|go with|say|vote for)
    |\b(?:choose|select)(?= option)|\bmy (?:choice|pick|guess)(?: is| ?:)
    |답은 다음과 같습니다[.:]|(?<!오)(?:답|답변|결론|선택)(?:은|는|으로는|이| ?:|(?= ))
    |(?:옳은|맞는|알맞은|적절한|올바른) (?:것|보기|선택지)[은는]
    |(?:答案|正确选项|正確選項)(?:应该|應該|就)?[是为為选選:]?|[故应我]选择?|(?:正解|答え|回答)[は:]、?
    |\b(?:respuesta|opción correcta)(?: correcta| final)?(?: es| sería| ?:)
    ){_LEAD_IN}""")
ANSWER_AFTER = _pattern(rf"""
    {_CLOSING}(?:
    (?:is|would be|seems to be) {_ADVERBS}(?:the|my) (?:\w+ ){{0,2}}(?<!wrong )(?<!incorrect )
    (?:answer|choice)\b
    |[이가] (?:바로 )?정?답(?!이 ?아|이라고 [볼할] 수 없|일 (?:수|리))
    |[을를] (?:선택|고르|고릅|골랐|택)(?!하?[지면])
    |が正解(?!では)|是正确答案|es la (?:respuesta|correcta))""")
PRAISE = _pattern(rf"""
    {_CLOSING}(?:
    (?:(?:is|seems|looks|appears)(?: to be)?|[-:–(]) ?{_ADVERBS}(?:the )?(?:most )?
    (?:correct|right|best|appropriate)\b(?! (?:only|if))
    |(?:best )?(?:fits|matches)\b|[✓✔✅]|[-:(] ?정답(?!이? ?아)
    |[이가] {_FITS}|が正し|是?正确|es correct)""")
# With the topic particle this is weaker: it also reviews the other options when the wrong one is asked for.
HOLDS = _pattern(rf"{_CLOSING}[은는] {_FITS}")
CONCLUDES = _pattern(rf"""
    (?:\b(?:so|therefore|thus|hence|leaves|leaving|por lo tanto)\b|따라서|그러므로|그래서|결국|所以|因此
    |したがって),? ?
    (?:(?:it|that)(?:'s| is| must be| has to be| should be) )?{_LEAD_IN}""")
STATES = _pattern(rf"{_IS}{_LEAD_IN}")
ENDS = _pattern(rf"{_CLOSING}(?:[.!。,;:\n]|$|[-–—(]|because\b|since\b|{COPULA}|です|[이가]? ?(?:것 )?같)")
IS_IT = _pattern(rf"{_CLOSING}(?:{COPULA}|です)")
STARTS = _pattern(rf"[\s#>•]*{_LEAD_IN}")
LINE_STARTS = _pattern(rf"(?:\n|[.!?] )[#•]*{_LEAD_IN}")

DENIED_BEFORE = _pattern(rf"""
    (?:
    (?:\b(?:not(?! only)|cannot|never|neither|nor|no|without)|n't)
    (?: (?!but|so|because|since|and|doubt|it)[a-z]+){{0,3}}
    |\b(?:rather than|instead of|other than|unlike|except|eliminat\w+|exclud\w+|rul\w+ out|discard\w*)
    |\b(?:wrong|incorrect) (?:answer|option|choice)s? are|오답[은:]|不是|不选|排除
    )[ \"'“‘(\[]*{_NOUN}[ \"'“‘(\[]*$""")
DENIED_AFTER = _pattern(rf"""
    {_CLOSING}(?:
    (?:(?:is|are|was|were|seems?|would be|can be|[-:–(,]) ?)
    (?:(?:all|both|this is|which is|\w+ly|also) ){{0,2}}
        (?:not\b(?! (?:the |an? )?$)|wrong|incorrect|false|unlikely|irrelevant|impossible|ruled out
        |eliminated|excluded|out\b)(?<!, not)
    |(?:is|are|was|does|do|did|ca|could|would|wo)(?:n't| not)\b|cannot\b|[✗✘❌]
    |(?:[은는이가도:(-]|라고|이라고)? ?(?:(?:모두|둘 다|다|정?답[이은]|역시|전혀|절대) ){{0,2}}
        (?:아[니닙닌님냐닐]|틀[리린렸립림]|오답|제외|말고|부적절|거리가|[가-힣]{{1,3}}지[는도]? ?않
        |(?:될|볼|할) 수 없|없)(?<!아니(?=면))
    |보다|[을를] 제외|일 (?:수|리)[는가]? 없|[はで]+(?:違|間違|あり?ません|な[いく]|誤)
    |是?(?:错|不对|不正确)|no es\b|es incorrect)""")
DOUBT = _pattern(r"""
    \b(?:whether|unable|not (?:sure|certain|clear|possible)|unclear|insufficient|impossible to)\b
    |\b(?:can(?:not|'t)|do(?: not|n't)) (?:\w+ )?(?:tell|know|determine|identify|say|answer|hear|decide)
    |모르|(?:알|판단할|확인할|답할|들을) 수[가는]? 없|확실하?[지치] 않""")
NONE_FITS = _pattern(r"\bnone of the (?:\w+ )?(?:options|choices|answers)\b|정답[이은] 없|보기에[는도]? 없")
MAYBE_BEFORE = _pattern(rf"\b(?:might|may|could) (?:also )?be{_LEAD_IN}")
MAYBE_AFTER = _pattern(rf"""
    {_CLOSING}(?:일 ?(?:수도|지도|가능성도)|이?라고 (?:생각(?:했|하기 쉽)|착각)|이?라면
    |[이가] 정답(?:처럼|이 되려|이라면|이려면| 같지만))""")
ALSO_RIGHT = _pattern(rf"{_CLOSING}(?:is also (?:correct|right)[.!]?$|도 (?:정답|맞)(?:입니다|습니다))")
CONDITION = _pattern(r"""
    \b(?:if|unless|suppose|might|may|could|(?:many|some|most) people|at first|initially)\b
    |만약|처음에는|[였었다라]면 """)
CORRECTION = _pattern(r"""
    \b(?:wait|actually|on second thought|correction|I mean|sorry|oops|reconsider\w*|scratch that
    |my mistake)\b
    |(?:^|[\s.])(?:no|아니[요다]?|아닙니다|아)[,.]|\b아니 |잠[깐시]|다시 (?:생각|보|확인|계산)|정정|죄송
    |사실은|等等|不对""")
SUMMING_UP = _pattern(r"""
    \b(?:final\w*|therefore|thus|hence|so|but|however|conclusion)\b|최종|따라서|그러므로|결론|그래서
    |하지만|그러나|所以|因此|最终""")
JOINS = _pattern(rf"""
    {_CLOSING}(?:[,、/&]|,? ?(?:and|or|nor|y|o|(?:or )?(?:maybe|possibly|perhaps))\b
    |,? or (?:maybe|possibly|perhaps)
    |[와과]|이?나|이?랑|이거나|하고|,? ?(?:또는|혹은|아니면|그리고|및)|[和或と]|または
    |或者)? ?{_NOUN}[ \"'(\[]*""")
SENTENCE_BREAK = re.compile(r"[.!?。](?:\s|$)|\n|\bbut\b|지만")
