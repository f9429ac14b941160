"""Numbers, bounds and negations in Korean, to check a translation."""

import re
from collections.abc import Iterator
from decimal import Decimal

from kobench.languages.ko.numbers import counter_after, numerals
from kobench.languages.language import Amount, Negation
from kobench.languages.numerals import Numeral, with_figures
from kobench.languages.quantities import implied_numbers

NEGATION = Negation(
    set_phrases=(
        r"뿐만?\s?아니|아니면|아니[오요]|(?:틀림|상관|관계|끊임|어김|다름|수|끝|빠짐|거침|한)없"
        r"|밖에\s?(?:없|안|못|\w+지 않)"
        r"|없어서는 안|잘못|못지않|없이|없애|제외|지 않(?:을까|을래|나요|습니까)|않으면 안"
        r"|(?:맛|재미|버릇|어이|쓸모|변함)없|지 (?:아닌|없는|않[은는])지|잊지 (?:마|말)"
    ),
    plain=(
        r"않|아니[다라고며었지야에냐]|아[닌닙님닐냐녜]|없|(?<![가-힣])못(?:\s|[하한할함합해했])"
        r"|지못|지\s?(?:마|말)(?:[세십시라고아자며것]|\b)"
        r"|(?<![가-힣])안(?:\s(?!에)|[돼되된됩됐])|틀린 (?:것|설명|문장)은"
    ),
    negative_words=(
        r"(?<![가-힣])(?:불(?![교고꽃국어을이은로리린러과])[가-힣]|무[관료해효죄능시례한의제색독척중선생인궁책분조보감질]"
        r"|비[정공현효합논금폭영전대]|미[만완성혼지해포확]|부[정적족재당주])|틀[린리렸]"
        r"|모[르른를릅릴]|몰[라랐]|금[지물기]|거짓|[이그] ?외|(?<![가-힣])외[에의]|빼[고면]"
        r"|말고|싫|다[른르] (?:것|하나)|어[렵려]|힘[들든]|드[물문]|피[하해]|삼가|실패|거[부절]"
        r"|이[하내]|전혀|대신|건너뛰|거르|고장|곤란|불편|오[류답]|예외|그만|멈[추춰췄]|잊[어었은는]|까먹"
    ),
)
UNIT_SIZES = (("시간|분", 60), ("일|하루", 24), ("주", 7), ("달|개월", 30), ("년", 12), ("세기|달러", 100))
# A number with its counter, which may stand apart: 50단어, 세 문장, 두 번.
_LAST = r"(?<!\S)((?:\S{1,20} )?\S{1,30}?)(?:[을를이가은는] | )?"
_NEXT = r" ?(\S{1,20}(?: \S{1,20})?)"
_MORE = r"(?:초과|넘(?!어[지진져졌뜨])|웃[도돌돈]|보다 (?:더 )?(?:많|길|긴|크|큰|커|높))"
_LESS = r"(?:미만|밑[도돌돈]|보다 (?:더 )?(?:적|짧|작|낮))"
# Up to the verb's own negation, and not into the next clause: 3번 이상 쓰지 마세요.
_NEGATED = (
    r"\w*(?<![고며되])(?: \w+(?<![고며되]))??"
    r"(?:(?<=지)[는도]? ?(?:않|마|말|못)|(?<=[면는]) 안 ?[되돼됩된])"
)
# 최대 도시 세 곳 are the three largest cities.
_NO_NOUN = r"(?! ?(?:공[약배]수|값|도시|기업|규모|명절|항구|\w+[국지]\b))"
BOUNDS = (
    (rf"{_LAST}이상(?!하[게다]|한 ){_NEGATED}", "<"),
    (rf"{_LAST}이하{_NEGATED}", ">"),
    (rf"{_LAST}{_MORE}{_NEGATED}", "<="),
    (rf"{_LAST}{_LESS}{_NEGATED}", ">="),
    (rf"{_LAST}이상(?!하[게다]|한 )", ">="),
    (rf"{_LAST}(?:이하|이내|안쪽|내로|까지만)", "<="),
    (rf"{_LAST}(?:안으로|안에|내에)", "<=?"),
    (rf"{_LAST}넘(?!어[지진져졌뜨])", ">?"),
    (rf"{_LAST}{_MORE}", ">"),
    (rf"{_LAST}(?:{_LESS}|(?:채 )?(?:안 [되된돼될됐]|못 [되된미]|되지 (?:않|못)))", "<"),
    (rf"(?:최소한?|적어도){_NO_NOUN}{_NEXT}", ">="),
    (rf"(?:최대|많아도|많아야|길어도){_NO_NOUN}{_NEXT}", "<="),
    # Words that may stand for a bound, and a range.
    (
        rf"{_LAST}(?:까지|만에|동안|걸[쳐친치]|제한|한정|남짓|보다|부터|이?[전후]|아래|밑|위[로의에]|밖에|이내|내의)",
        "",
    ),
    (
        r"(?<!\S)((?:\S{1,20}(?<![을를에로이가]) )?\S{1,20})"
        r"(?:(?<=[\d십백천만])여|[은는도만간씩](?![가-힣]))",
        "",
    ),
    (r"((?:\S{1,20} )?\S{1,20}(?: ?[~<>≤≥+-] ?|에서 )\S{0,20}(?: \S{1,20})?)", ""),
    (r"(?:최[소대저고장단]|[상하]한|늦어도|빨라도|못해도|제한|한도)(.{1,20})", ""),
)
_IMPLIED = implied_numbers("ko")
# Numbers that belong to a name, a rank or an example, which another language may word without them.
_IN_A_NAME = re.compile(
    r"\d(?:·\d){2}|\d{1,2}[·.]\d{1,2} ?(?:전쟁|사변|운동|절|사건|혁명|민주|테러|광복)"
    r"|(?<![\d.])(?:육이오|625|6[·.]25)|제 ?\d{1,2} ?(?:차|외국어)|\d차 ?(?:세계|대전)"
    r"|코로나 ?19|(?<![가-힣])[초중고]\d|\d학년|\d박 ?\d일"
    r"|(?:\d, ?(?:\w{1,6} )?){1,5}\d ?(?:처럼|[와과] 같)"
    r"|\d{1,2}(?:부작|원색|중주|진법|진수|차원|계절|대 [가-힣]|D\b)"
    r"|100 ?(?:%|퍼센트)|24시간|365일|(?:['\"‘“][^'\"’”]{1,20}['\"’”],? ?){1,5}(?:처럼|[와과] 같[이은]|등)"
)


def numbers(text: str) -> Iterator[Amount]:
    """Find every number in the text, and say of each whether a translation must keep it."""
    in_names = {place for name in _IN_A_NAME.finditer(text) for place in range(*name.span())}
    for number in with_figures(text, numerals(text)):
        # 1 often stands for "a" or "per": 1년, 1인당.
        yield number.value, number.value != 1 and number.start not in in_names and _is_stated(text, number)
    for decade in re.findall(r"(?<!\d)(\d0|19\d0)년대", text):
        yield Decimal(int(decade) + (1900 if len(decade) == 2 else -1900)), False
    for word, values in _IMPLIED.items():
        if word in text:
            ending = "(?![가-힣]{2})" if len(word) == 1 else ""
            for _ in re.finditer(f"(?<![가-힣]){word}{ending}", text):
                yield from ((value, False) for value in values)


def _is_stated(text: str, number: Numeral) -> bool:
    """Whether the number is in digits, or plainly counts something: 세 명 and 이십 년, but not 두 번째."""
    written = text[number.start : number.end]
    if not number.sure or written[0].isdigit():
        return number.sure
    counter = counter_after(text, number.end)[1]
    is_one_sino_syllable = len(written.strip()) == 1 and not number.digits.endswith(" ")
    return written.endswith(" ") and not is_one_sino_syllable and counter not in ("", "번째", "가지")
