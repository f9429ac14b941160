"""Korean numerals and their counters: writing a number in words, and finding the numbers in a text.

There are two sets of numerals, Sino-Korean (일, 이, 삼) and native (하나, 둘, 셋). Most are also other words:
이 is "this", 사원 a temple and 세대 a generation. So a short one is sure only where its counter or its place
in the sentence leaves no doubt.
"""

import re
from collections.abc import Iterator

from kobench.languages.ko.word_edges import COPULA, PARTICLES
from kobench.languages.numerals import Numeral, as_digits, myriad_value
from kobench.languages.word_lists import any_of, readings, word_list, word_table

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
    """Whether a counter, a particle or the end of the word follows."""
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
