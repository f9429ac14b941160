"""How Korean replies offer, deny and take back an answer."""

import re
from collections.abc import Iterator, Sequence

from kobench.languages.ko.morphemes import ASSERTED, COPULA, PARTICLES, gloss
from kobench.languages.language import AnswerCues, OptionName

_FITS = r"(?:가장 )?(?:맞|옳|적절|적합|알맞|정확|타당)(?!하?지 ?[않는])"
_LABEL_ENDS = rf"(?:(?![가-힣])|(?=(?:{PARTICLES}){{1,2}}(?![가-힣])|{COPULA}|이?거나|말고))"
# Numerals are in digits by now. 2번 is the second option or "twice", and 2 번째 the second of anything.
_NUMBERED = re.compile(rf"(?<![\d.])(\d\d?)번(?! ?째| 문[제항]){_LABEL_ENDS}")
_PLACE = re.compile(
    r"(?:(?<![\d.])(?<![끝뒤밑]에서 )(?P<place>\d\d?) ?번 ?째|마지막)"
    r"(?:(?P<noun> ?(?:보기|선택지|답|것|옵션|항목|문장))"
    rf"|(?={COPULA}|\W{{0,9}}$|[이가] (?:정답|맞)|[을를] (?:선택|고르|고릅)))"
)
_LETTER_NAMES = {"에이": 0, "비": 1, "씨": 2, "시": 2, "디": 3, "이": 4, "에프": 5}
_LETTER_NAME = re.compile(
    rf"(?<![가-힣\d])({'|'.join(_LETTER_NAMES)})(?: ?번(?<!이번))?"
    r"(?=입니다|이?에요|예요|이?요\b|[.,]|$|[이가] 정답|[은는] (?:틀|오답|아니))"
)
# Korean exams letter their options 가, 나, 다. Each is a common word too, so it must stand alone.
_HANGUL_LABELS = "가나다라마"
_HANGUL_LABEL = re.compile(
    rf"(?<![^\s(\[:\"'])([{_HANGUL_LABELS}])(?: ?번)?(?=[)\]\"']? ?(?:입니다|이?에요|예요|[.\n]|$)|(?<=^.)\))"
)
_CLAUSE = re.compile(r"[^.!?\n]{0,120}\??")
_NO_CASE_PARTICLE = re.compile(r"(?:만|이나|씩|도|쯤)? (?=[가-힣])")
_TOPIC = re.compile(
    r"(?:(?:(?:소리)?[은는이가도을를]|이?라고[는도]?)(?= |아[니닙닌])|으?로는?(?= (?:[보볼]|판단|생각))"
    r"|(?P<mark>[:(-])|(?= ?말고)) ?"
)

# These patterns read a gloss.
_CLAUSE_ENDS = re.compile(r"\b(?:END|AND|ASK|IF)\b")
_REJECTS = re.compile(
    rf"\b(?:NOT|CANNOT|BARRED|없|틀리|어긋나|모순|가능 \S+ 낮|오답(?: IS)?|제외|부적절|잘못|거리 SUBJECT \S+)"
    rf" (?:ING |WHICH (?:것|거) IS )?{ASSERTED}"
)
_VERDICT = re.compile("정?답|오답|맞|옳|적절|부적절|틀리|제외|IS NOT")
_REPEATS = re.compile(
    r"(?:(?:정도|이상|넘|\S+ OBJECT) )?(?!(?:맞|같|고르|선택|정답|틀리|하) )"
    r"[가-힣]+ (?:PAST|AND|END|FOR|HUMBLY|IF)"
)
_ACKNOWLEDGES = re.compile(
    r"\b(?:알|보|HUMBLY|확인|설명|답변?) WILL END|^(?:(?:질문|말씀) (?:OBJECT |TOPIC )?)?(?:듣|이해) PAST"
    r"|^(?:그렇|IS) NOT END|WHICH (?:질문|문제) IS END"
)
_ONLY_AGREES = re.compile(r"(?:맞|그렇|그러|IS NOT) ")


def _first_clause(text: str) -> str:
    """Gloss the text as far as its first verb ending."""
    match = _CLAUSE.match(text)
    glossed = gloss(match[0]) if match and re.search("[가-힣]", match[0]) else ""
    end = _CLAUSE_ENDS.search(glossed)
    return glossed[: end.end()] if end else glossed


def _denies(after: str) -> bool:
    """Tell whether the text after a candidate rejects it: 는 정답으로 보기 어렵습니다."""
    if re.match("보다|[을를] 제외|일 (?:수|리)[는가]? 없| ?말고|[을를]? ?빼고", after):
        return True
    topic = _TOPIC.match(after)
    if not topic and not re.match("아[니닙닌님]|틀|오답|제외", after):
        return False
    clause = _first_clause(after[topic.end() if topic else 0 :])
    # After a colon comes the option's own text, whose negation is its own.
    return bool(_REJECTS.search(clause)) and not (topic and topic["mark"] and not _VERDICT.match(clause))


def _counts_times(after: str) -> bool:
    """Tell whether the 번 before this text counts times, as it does before a bare verb: 2번 들었는데."""
    bare = _NO_CASE_PARTICLE.match(after)
    return bare is not None and bool(_REPEATS.match(_first_clause(after[bare.end() :])))


def _option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
    """Find the words that name an option: 2번, 두 번째 보기, the letter's name 비, or the Hangul label 나."""
    for match in _NUMBERED.finditer(text):
        if not _counts_times(text[match.end() : match.end() + 60]):
            yield OptionName(*match.span(), int(match[1]) - 1)
    for match in _PLACE.finditer(text):
        # Among options such as 첫 번째 and 세 번째, a bare ordinal is an answer and no place.
        if match["noun"] or not any(re.search("째|마지막", option) for option in options):
            is_vague = not match["place"] and match["noun"] in (None, " 것", " 문장")
            yield OptionName(*match.span(), int(match["place"] or len(options)) - 1, only_if_offered=is_vague)
    for match in _LETTER_NAME.finditer(text):
        if all(option.strip() != match[1] for option in options):
            yield OptionName(
                *match.span(), _LETTER_NAMES[match[1]], not text.startswith(" 정답", match.end() + 1)
            )
    # In options such as "(가), (나)" they name parts of the question.
    if not any(re.search(rf"\b[{_HANGUL_LABELS}](?:[와는도]|\b)|[㉮-㉲㈎-㈒]", option) for option in options):
        labels = list(_HANGUL_LABEL.finditer(text))
        opens = bool(labels) and not re.search(r"\w", text[: labels[0].start()])
        yield from (OptionName(*match.span(), _HANGUL_LABELS.index(match[1]), not opens) for match in labels)


def _acknowledges(after: str) -> bool:
    """Tell whether the text after a 네 shows that it only means "I heard you": 네, 알겠습니다."""
    clause = _first_clause(after)
    return bool(_ACKNOWLEDGES.search(clause))


def _is_negative(sentence: str) -> bool | None:
    """Tell whether a sentence's predicate is negated, or None if it only agrees, as 맞습니다 does."""
    glossed = gloss(sentence) if re.search("[가-힣]", sentence) else ""
    if not re.search("(?:END|ASK|AND) $", glossed) or (
        _ONLY_AGREES.match(glossed) and glossed.count(" ") < 3
    ):
        return None
    # 맞지 않나요 expects a yes, as "isn't it" does.
    return bool(
        re.search(
            r"(?<!맞 )(?<!그렇 )\b(?:NOT|CANNOT|없|모르) (?:PAST |WILL |WHICH (?:것|거) IS )*\w+ $", glossed
        )
    )


CUES = AnswerCues(
    option_words="보기|선택지|옵션",
    announces=r"""답은 다음과 같습니다[.:]|(?:^|\n|# )정?답(?=\n)
        |(?<!오)(?<!틀린 )(?:답|답변|결론|\b선택)(?:은|는|으로는|이|"? ?:|(?= ))
        |(?:옳은|맞는|알맞은|적절한|올바른|가장 가까운) (?:것|보기|선택지|값)[은는]""",
    concludes=r"(?:따라서|그러므로|그래서|결국|(?:결론|최종)적으로|(?:정리|요약|종합)하자?면|\b즉\b),? ?",
    frames="(?:(?:최종 )?정?답(?:은|(?=\\**:))|(?:그|이)(?:것은|건)|그(?:녀|들)?[는은])(?![가-힣])",
    denies_before="(?:오|틀린 )답[은:]",
    is_answer=r"[이가] (?:바로 )?정?답(?!일 (?:수|리))|[을를] (?:선택|고르|고릅|골랐|택)(?!하?[지면])",
    praises=rf"""[-:(] ?정답(?!이? ?아)
        |[이가] (?:{_FITS}|틀림 ?없|분명|확실[하합해](?!지)|아닐까|아닌가 [싶합해])""",
    is_it=COPULA,
    maybe_after="""일 ?(?:수도|지도|가능성도)|이?라고 (?:생각(?:했|하기 쉽)|착각|(?:말씀)?하셨)
        |이?라면|(?:이었|였)(?:다|으|더라)면
        |[이가] 정답(?:처럼|이 되려|이라면|이려면| 같지만)""",
    denies_after=_denies,
    corrects_after=r"""[이가은는도]? ?(?:(?:정?답[이은]|절대) )?
        (?:아니(?!면|[였었]다?면)|아[닙님녜]|아닌(?!가)|말고)
        |[은는] (?:오답|틀[렸립린])|보다는|이?라기보다|대신|일 (?:수|리)[는가]? 없
        |(?:이?라고|으?로) (?:생각하기 쉽|착각|오해)""",
    compared_after="보다|에 비해",
    joins="[와과]|이?랑|하고|,? ?(?:그리고|및)",
    either="이?나|이?거나|,? ?(?:또는|혹은|아니면)",
    guesses="아마|어쩌면|중에?서? (?:하나|한 |1)|일 ?(?:수도|지도)",
    likely="일 ?[것거겁]",
    doubts="모르|(?:알|판단할|확인할|결정할|답할|들을) 수[가는]? 없|확실하?[지치] 않",
    contrasts=r"(?:지만|[는은인]데|으나|반면)\b",
    none_fits="정답[이은] 없|보기에[는도]? 없",
    supposes="만약|처음에는|[였었다라]면 ",
    retracts=r"""(?:^|[.\n] ?)(?:아니[요다]?|아닙니다|아)[,.]|\b아니(?= )
        |잠[깐시]|다시 (?:생각|보|확인|계산)|정정|죄송|사실은""",
    sums_up="최종|따라서|그러므로|결론|그래서|하지만|그러나",
    next_question=r"\n(?:문제|질문) ?\d* ?(?:\(Question\) ?)?:|(?:문제|질문) ?[2-9](?:에 대한|의)",
    names_a_letter="비타민|플랜|화자|점|면적|요인|함수",
    letter_in_a_name=rf"(?!(?: ?번)?{_LABEL_ENDS})",
    label_suffix=" ?번",
    option_names=_option_names,
    yes="예|[네넵]",
    no="아니[요오]",
    true=f"""응|참|사실|그럴듯(?:합니다|해요|하다)
        |맞습니다|맞아요?|맞다|옳습니다|옳아요|옳다|그렇습니다|그렇다|그래요|(?:그렇|맞)죠
        |(?:맞는|옳은) (?:말|문장|진술)(?={COPULA})|(?:정확하|틀림 ?없)(?:습니다|어요|다)|정확합니다
        |(?:틀린 (?:말|문장|진술)|거짓말?)[이은] 아[니닙](?:니다|에요|다)""",
    false=f"""아뇨|아닙니다|아니에요|아니[다야죠]|아니|(?:틀린|잘못된) (?:말|문장|진술)(?={COPULA})
        |거짓|틀[렸립](?:습니다|니다|어요)
        |(?:그렇|옳|맞|그럴듯하)지 않(?:습니다|아요|다)|(?:사실|참)이 아[니닙](?:니다|에요|다)""",
    # As the end of a longer sentence these deny or confirm its subject, not the question.
    verdict_opens=r"""(?:(?<=^)|(?<=[.,!?:\n\"'“‘(])|(?<=[.,!?:] )|(?<=[답것말장술][은이] )
        |(?<=그건 |전혀 |절대 )|(?<=따라서 )|(?<=그러므로 )|(?<=결론적으로 )
        |(?!아[닙니][니에다야죠]|아니\b|[틀맞옳]|사실\b))""",
    verdict_ends="""입니다|이?에요|예요|이?다\\b|이?라고|[이가] 정답|또는|혹은
        |(?<=네 )(?:맞|그[렇래])|(?<=^네 )[가-힣]+(?:(?<!입)니다|[어아해]요)|(?<=^예 )|(?<=[요오뇨] )""",
    acknowledges=_acknowledges,
    is_negative=_is_negative,
)
