"""Korean numerals and their counters: one reading for speaking, scoring and checking a translation.

There are two sets of numerals, Sino-Korean (일, 이, 삼) and native (하나, 둘, 셋). Most are also other words:
이 is "this", 사원 a temple and 세대 a generation. So a short one is sure only where its counter or its place
in the sentence leaves no doubt.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from kobench.languages.ko.morphemes import COPULA, PARTICLES
from kobench.languages.language import Amount, Negation, any_of, readings, word_list, word_table
from kobench.languages.numerals import Numeral, as_digits, myriad_value, with_figures
from kobench.languages.quantities import implied_numbers

NATIVE_COUNTERS = frozenset(word_list("ko", "native_counters"))
SINO_COUNTERS = frozenset(word_list("ko", "sino_counters"))
# The name of each unit and currency, by its symbol.
UNITS = readings("ko", "units")
CURRENCIES = readings("ko", "currencies")

_DIGITS = "영일이삼사오육칠팔구"
_SMALL_SCALES = {"천": 1000, "백": 100, "십": 10}
_LARGE_SCALES = {"해": 10**20, "경": 10**16, "조": 10**12, "억": 10**8, "만": 10**4}
_MOST_DIGITS = 24
_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_NATIVE_ONES = ("", "하나", "둘", "셋", "넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_BEFORE_COUNTER = ("", "한", "두", "세", "네", *_NATIVE_ONES[5:])


def sino(number: int) -> str:
    """Write a number in Sino-Korean, spaced by ten thousands: 12345 is 만 이천삼백사십오."""
    if number < 0:
        return f"마이너스 {sino(-number)}"
    if number == 0 or number >= 10**_MOST_DIGITS:
        return digit_by_digit(str(number))
    groups: list[str] = []
    for scale, size in (*_LARGE_SCALES.items(), ("", 1)):
        count, number = divmod(number, size)
        if count == 1 and scale == "만" and not groups:
            groups.append(scale)
        elif count:
            groups.append(_below_ten_thousand(count) + scale)
    return " ".join(groups)


def _below_ten_thousand(number: int) -> str:
    words = ""
    for scale, size in _SMALL_SCALES.items():
        count, number = divmod(number, size)
        if count > 1:
            words += _DIGITS[count]
        if count:
            words += scale
    if number:
        words += _DIGITS[number]
    return words


def native(number: int, *, before_counter: bool = True) -> str:
    """Write a number in native Korean: 3 is 세 before a counter, and else 셋. Hundreds stay Sino-Korean."""
    if number <= 0 or number % 100 == 0:
        return sino(number)
    rest = number % 100
    hundreds = sino(number - rest) if number > 100 else ""
    if rest == 20 and before_counter:
        return f"{hundreds}스무"
    ones = _BEFORE_COUNTER if before_counter else _NATIVE_ONES
    return hundreds + _NATIVE_TENS[rest // 10] + ones[rest % 10]


def digit_by_digit(digits: str, zero: str = "영") -> str:
    """Name each digit, as in a phone number."""
    names = zero + _DIGITS[1:]
    return "".join(names[int(digit)] for digit in digits)


def read_number(written: str) -> str:
    """Write a figure with commas or decimals in Sino-Korean: 1,200.5 is 천이백 점 오."""
    whole, _, decimals = written.replace(",", "").partition(".")
    words = digit_by_digit(whole) if len(whole) > _MOST_DIGITS else sino(int(whole or "0"))
    return f"{words} 점 {digit_by_digit(decimals)}" if decimals else words


_SINO_VALUES = {name: value for value, name in enumerate(_DIGITS)}
_NATIVE_VALUES = {native(n, before_counter=form): n for n in range(1, 100) for form in (True, False)}
_NATIVE_VALUES |= {"첫": 1, "석": 3, "넉": 4}
# 열 is also heat, and 쉰 is "rested".
_NATIVE_ALONE = frozenset(native(n, before_counter=False) for n in range(1, 100)) - {"열", "쉰"}
_UNIT_NAMES = frozenset(name.split()[0] for name in (*UNITS.values(), *CURRENCIES.values()))
_LONG_UNIT_NAMES = frozenset(name for name in _UNIT_NAMES if len(name) > 1)
_EITHER_COUNTERS = frozenset(word_list("ko", "either_counters"))
_COUNTED_BY_TWO = frozenset(word_list("ko", "counted_by_two")) | _LONG_UNIT_NAMES
_NOT_COUNTS = frozenset(word_list("ko", "not_counts"))
_NOT_NUMBERS = frozenset(word_list("ko", "not_numbers"))
_TAKES_NATIVE = NATIVE_COUNTERS | _EITHER_COUNTERS
_TAKES_SINO = (
    SINO_COUNTERS | _EITHER_COUNTERS | _UNIT_NAMES | {"%", "제곱센티미터", "제곱킬로미터", "세제곱미터"}
)
_COUNTERS = _TAKES_NATIVE | _TAKES_SINO
_LONGEST_COUNTER = max(map(len, _COUNTERS))
_AFTER_A_COUNTER = re.compile(
    rf"{PARTICLES}|{COPULA}|[째쯤간씩여대생당전후반]|짜리|동안|정도|가량|미만|어치|[^가-힣]|$"
)

_TEN = "|".join(_NATIVE_TENS[1:])
_ONE = any_of(word for word, value in _NATIVE_VALUES.items() if value < 10)
_DIGIT = f"[{_DIGITS[1:]}]"
_FIGURE = r"(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,16})(?:\.\d{1,9})?"
_NATIVE_NUMERAL = re.compile(rf"(?:{_TEN})(?: ?{_ONE})?|스무|{_ONE}")
_HUNDREDS = re.compile(rf"(?:{_DIGIT}?천 ?)?{_DIGIT}?백 ?|{_DIGIT}?천 ?")
# The 3 of "2만 3월" is no part of the amount.
_LAST_PLACE = rf"(?:{_DIGIT}|{_FIGURE}(?![\d월]))?"
_GROUP = "".join(rf"(?:(?:{_DIGIT}|{_FIGURE})?{scale} ?)?" for scale in _SMALL_SCALES) + _LAST_PLACE
_SINO_NUMERAL = re.compile(rf"영|(?:{_GROUP}조(?!각) ?)?(?:{_GROUP}억 ?)?(?:{_GROUP}만(?!큼) ?)?{_GROUP}")
_DECIMALS = re.compile(f" ?[점쩜] ?([{_DIGITS}공]+)")
_STARTS = re.compile(
    rf"(?<![가-힣\d.])(?:{_TEN}|스무|{_ONE}|[{_DIGITS}십백천만]|[유시]월)"
    rf"|(?:(?<=\b[제수])|(?<=분의|루트))[{_DIGITS}십백천만]"
    # 제3조 and 헌법 37조 are articles of a law, not trillions.
    rf"|(?<![\d.])(?<!\d,)(?:{_FIGURE} ?[십백천만억]|(?<![제법])(?<![제법] ){_FIGURE} ?조)"
)
_WORD_ENDS = re.compile(rf"(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA}")
_SENTENCE_ENDS = re.compile(rf"{COPULA}|요?\s*(?:[.!]|$)")
_SPACED_SCALE = re.compile(rf"{_FIGURE} [만억](?=[ 원명개]|$)")
_IDIOMS = re.compile("(?<=다시 )한 ?번|한 ?번만? ?(?:더|다시)|하나도 ")
# One Sino-Korean syllable and its counter that are a number even when written together.
_JOINED_SINO = re.compile(
    "[일삼사오육칠팔구십](?:월|년|층|번|개월|학년|세기|퍼센트)|이(?:월|층|개월|학년)|[일이삼]주일|[십백천만][원월째]|[삼오십]분|[삼십]초"
)
# Beside these words, a single syllable is a number.
_OPERATOR = "더하기|빼기|곱하기|나누기"
_BEFORE_A_NUMBER = re.compile(f"(?:마이너스|영하|분의|루트|{_OPERATOR}) ?$")
_AFTER_A_NUMBER = re.compile(f"분의|의 (?:[^ ]+ )?세?제곱| (?:{_OPERATOR})|[와과] [^ ]{{1,4}}분의")
_DAY_OR_MINUTE = re.compile("월 . ?일|시 . ?분")
_LONGEST_NUMERAL = 40


def counter_after(text: str, place: int, counters: frozenset[str] = _COUNTERS) -> tuple[int, str]:
    """Find the counter that follows a numeral, at once or after a space: its start and its word, or ""."""
    start = place + text.startswith(" ", place)
    for end in range(min(len(text), start + _LONGEST_COUNTER), start, -1):
        if text[start:end] in counters and _AFTER_A_COUNTER.match(text, end):
            return start, text[start:end]
    return place, ""


def numerals(text: str) -> Iterator[Numeral]:
    """Find the numbers that are written with Hangul: 세 개, 삼십오 and 35만.

    A sure numeral reaches up to its counter. The digits of a native one end in a space, so that 두 번, twice,
    does not become 2번, the second option.
    """
    done = 0
    for start in (match.start() for match in _STARTS.finditer(text)):
        if start < done:
            continue
        candidates = [_month(text, start), _native(text, start), _sino(text, start)]
        numeral = max(filter(None, candidates), key=lambda candidate: candidate.sure, default=None)
        if numeral is None:
            continue
        if _IDIOMS.match(text, start) or text[start - 1 : start] == "수":  # 수백 is "several hundred"
            numeral = numeral._replace(sure=False)
        if numeral.sure:
            done = numeral.end
        yield numeral


def _month(text: str, start: int) -> Numeral | None:
    month = {"유월": "6", "시월": "10"}.get(text[start : start + 2])
    if month and counter_after(text, start + 1)[1]:
        return Numeral(start, start + 1, month)
    return None


def _native(text: str, start: int) -> Numeral | None:
    hundreds = _HUNDREDS.match(text, start)
    match = _NATIVE_NUMERAL.match(text, hundreds.end() if hundreds else start)
    if match and " " in match[0]:
        ten_ends = text.index(" ", match.start())
        if len(counter_after(text, ten_ends)[1]) > 1:  # 열 세트 is ten sets, and not thirteen
            match = _NATIVE_NUMERAL.match(text, match.start(), ten_ends)
    if not match or match[0].replace(" ", "") not in _NATIVE_VALUES:
        return None
    word, end = match[0].replace(" ", ""), match.end()
    value = _NATIVE_VALUES[word]
    if hundreds:
        value += int(_digits(hundreds[0]))
    counter_start, counter = counter_after(text, end, _TAKES_NATIVE)
    if counter and (counter_start > end or word + counter not in _NOT_COUNTS):
        if counter == "째":
            return Numeral(start, end, f"{value} 번")
        if word != "첫" or counter == "번째":
            return Numeral(start, counter_start, f"{value} ")
    ends_the_word = bool(_WORD_ENDS.match(text, end))
    if word in _NATIVE_ALONE and ends_the_word and not text.startswith(" 다", end):  # 둘 다 is "both"
        return Numeral(start, end, str(value))
    # Before a noun that is no counter it may count all the same: 두 아이.
    if counter or text.startswith(" ", end) or (ends_the_word and word not in _BEFORE_COUNTER):
        return Numeral(start, end, str(value), sure=False)
    return None


def _sino(text: str, start: int) -> Numeral | None:
    if spaced := _SPACED_SCALE.match(text, start):
        return Numeral(start, spaced.end(), _digits(spaced[0]))
    longest = _SINO_NUMERAL.match(text, start, start + _LONGEST_NUMERAL)
    doubtful = None
    # The last syllable may belong to what follows: 삼십일 can be thirty days, and 이십이다 "is twenty".
    for end in range(longest.end() if longest else start, start, -1):
        word = text[start:end]
        if word.endswith(" ") or not _SINO_NUMERAL.fullmatch(word) or re.fullmatch(_FIGURE, word):
            continue
        counter_start, counter = counter_after(text, end)
        if re.search(" [이일사]$", word) and not counter:
            continue
        if word[-2:-1] == " " and len(counter_after(text, end - 2)[1]) > 1:  # 백 사발 is not 백사 발
            continue
        decimals = _DECIMALS.match(text, end)
        if decimals and _ends_well(text, decimals.end()):
            places = "".join(str(_SINO_VALUES.get(digit, 0)) for digit in decimals[1])
            return Numeral(start, decimals.end(), f"{_digits(word)}.{places}")
        if _is_a_number(text, start, end):
            return Numeral(start, counter_start, _digits(word))
        if doubtful is None and (counter or (len(word) > 1 and _ends_well(text, end))):
            doubtful = Numeral(start, end, _digits(word), sure=False)
    return doubtful


def _ends_well(text: str, end: int) -> bool:
    """Tell whether a counter, a particle or the end of the word follows."""
    return bool(counter_after(text, end)[1] or _WORD_ENDS.match(text, end))


def _is_a_number(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    if word[0].isdigit() or _AFTER_A_NUMBER.match(text, end):
        return True
    if word in _NOT_NUMBERS:
        return counter_after(text, end)[0] > end
    if len(word) > 1 or _BEFORE_A_NUMBER.search(text, max(0, start - 5), start):
        return _ends_well(text, end)
    return _syllable_is_a_number(text, start)


def _syllable_is_a_number(text: str, start: int) -> bool:
    word, end, before = text[start], start + 1, text[max(0, start - 4) : start]
    is_ordinal = before.endswith("제")
    takes_any_counter = word in "영백천만" or is_ordinal
    counter_start, counter = counter_after(text, end, _COUNTERS if takes_any_counter else _TAKES_SINO)
    if not counter:
        is_the_answer = start == 0 or before.endswith(("답은 ", "답:", "답: "))
        is_the_copula = text.startswith(("이다", "이에"), start)
        return is_the_answer and not is_the_copula and bool(_SENTENCE_ENDS.match(text, end))
    if is_ordinal or (start >= 2 and _DAY_OR_MINUTE.match(text, start - 2)):
        return True
    if counter_start == end:
        return bool(_JOINED_SINO.fullmatch(word + counter))
    ends_the_sentence = bool(_SENTENCE_ENDS.match(text, counter_start + len(counter)))
    return word != "이" or counter in _COUNTED_BY_TWO or ends_the_sentence


def _digits(word: str) -> str:
    return as_digits(myriad_value(word, _SINO_VALUES, _SMALL_SCALES | _LARGE_SCALES))


# Signs and units, once the numerals are in digits.
_UNIT_ENDS = rf"(?=(?:간|째|쯤)?(?:(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA}))"
_PERCENT = re.compile(r"(?<=\d) ?(?:퍼센트|프로(?![그젝세필]))")
_PEOPLE = re.compile(r"(?<=\d) ?사람")
_MINUS = re.compile(r"\b(?:마이너스|영하) ?(?=[\d√])")
_ROOT = re.compile(r"(?<![가-힣])(?:루트|제곱근) ?(?=\d)")
_ROOT_OF = re.compile(r"(?<![\d.])(\d{1,9})의 (세)?제곱근")
_POWER = re.compile(
    r"(?<=\d)(?:의 ?(?P<exponent>-?\d+) ?(?:제곱|승)|의? ?(?P<cubed>세)?제곱)(?![미킬센근수])"
)
_FRACTION = re.compile(r"(?<![\d.])(√?\d{1,9}) ?분의 ?(√?\d+)")
_MIXED_NUMBER = re.compile(r"(?<=\d) ?[와과] (?=\d\d?/\d)")
# With 시 and 시간, the half is 30 minutes instead.
_AND_A_HALF = re.compile(r"(?<![\d.])(\d+) ?(?!시)([가-힣]{1,3}) 반(?=[^가-힣]|$|[이입은을의만])")
_HALVED = NATIVE_COUNTERS | {"년", "개월", "주", "초", "분"}
# A unit of two syllables or more becomes its symbol, which English's rules give too. A shorter one is too
# often another word, and 시간 and 퍼센트 have rules of their own.
_SYMBOLS = {name: symbols[0] for name, symbols in word_table("ko", "units").items() if len(name) > 1}
_SYMBOLS = {name: symbol for name, symbol in _SYMBOLS.items() if not name.startswith(("시간", "퍼센트"))}
_SYMBOLS |= {"센티": "cm", "도": "deg", "파운드": "pound", "달러": " dollars", "톤": "t", "몰": "mol"}
_SYMBOLS |= {"달": "개월", "살": "세", "해": "년", "회": "번", "주일": "주", "째": "번째"}
_UNIT = re.compile(rf"(?<=\d) ?({any_of(_SYMBOLS)}){_UNIT_ENDS}")
_HALF_HOUR = re.compile(rf"(?<=\d) ?(시간?) ?반{_UNIT_ENDS}")
_SPEED = re.compile(r"([시초])속 ?(\d+(?:\.\d+)?) ?(km|mi|m)")
_FAHRENHEIT = re.compile(r"화씨 ?(-?\d+(?:\.\d+)?) ?deg")
_DAY_WORDS = ("하루", "이틀", "사흘", "나흘", "닷새", "엿새", "이레", "여드레", "아흐레", "열흘")
_DAYS = {word: count for count, word in enumerate(_DAY_WORDS, start=1)} | {"보름": 15}
_DAY = re.compile(rf"(?<![가-힣])({any_of(_DAYS)}){_UNIT_ENDS}")


def signs(text: str) -> str:
    """Write the words for minus, per cent, roots, powers and fractions as signs, after `numerals`."""
    if not re.search(r"\d", text):
        return text
    text = _AND_A_HALF.sub(_and_a_half, _PERCENT.sub("%", _PEOPLE.sub("명", text)))
    text = _ROOT_OF.sub(lambda root: ("∛" if root[2] else "√") + root[1], text).replace("%포인트", "%p")
    text = _MIXED_NUMBER.sub(" ", _FRACTION.sub(r"\2/\1", _ROOT.sub("√", text)))
    return _POWER.sub(_power, _MINUS.sub("-", text))


def _and_a_half(match: re.Match[str]) -> str:
    return f"{match[1]}.5{match[2]}" if match[2] in _HALVED else match[0]


def _power(match: re.Match[str]) -> str:
    if match["exponent"]:
        return f"^{match['exponent']}"
    return "^3" if match["cubed"] else "^2"


def units(text: str) -> str:
    """Give each unit one name, in a text whose numbers are in digits."""
    text = _DAY.sub(lambda day: f"{_DAYS[day[1]]}일", text)
    text = _UNIT.sub(lambda unit: _SYMBOLS[unit[1]], text)
    text = _SPEED.sub(lambda speed: f"{speed[2]}{speed[3]}/{'h' if speed[1] == '시' else 's'}", text)
    return _FAHRENHEIT.sub(r"\1degf", _HALF_HOUR.sub(r"\1 30분", text)).replace("섭씨 ", "")


# Checking a translation: its negations, bounds and numbers.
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


def amounts(text: str) -> Iterator[Amount]:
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
    """Tell whether the number is in digits or plainly counts something: 세 명, but not 두 번째."""
    written = text[number.start : number.end]
    if not number.sure or written[0].isdigit():
        return number.sure
    counter = counter_after(text, number.end)[1]
    is_one_sino_syllable = len(written.strip()) == 1 and not number.digits.endswith(" ")
    return written.endswith(" ") and not is_one_sino_syllable and counter not in ("", "번째", "가지")
