"""Korean numerals as digits, so that `세 개` and `3개` compare equal.

Most numerals are also other words (이 is "this", 사원 a temple, 세대 a generation), so a short one
counts only where its counter or its place in the sentence leaves no doubt.
"""

import re
from collections.abc import Iterator
from decimal import Decimal

from kobench.languages.ko.numbers import DIGITS, LARGE_UNITS, SMALL_UNITS, native
from kobench.languages.ko.word_edges import COPULA, PARTICLES
from kobench.languages.numerals import Numeral

_NATIVE_COUNTERS = """
    개 명 마리 살 시 시간 번 번째 가지 권 장 대 잔 병 그루 송이 켤레 벌 채 척 곳 군데 달 배 분 사람 바퀴
    차례 칸 곡 편 줄 판 통 끼 조각 글자 음절 단어 문장 자루 쌍 알 그릇 컵 나라 종류 단계 학기 자리 주 해
    팀 과목 골 표 점 층 방울 걸음 째
"""
_SINO_COUNTERS = """
    년 년대 년도 월 일 분 초 원 층 번 번째 회 세 세기 도 호 위 등 학년 주 주일 주년 개월 개국 인 인분 점
    차 급 종 교시 대 퍼센트 프로 % 미터 킬로미터 센티미터 밀리미터 킬로그램 그램 킬로 리터 밀리리터 톤
    달러 엔 유로 위안 페이지 쪽 배 승 패 단계 분기 시간 센티 밀리그램 헤르츠 와트 킬로와트 볼트 마일 피트
"""
# One syllable and its counter, written together, that are more often another word.
_OTHER_WORDS = """
    한대 세대 한시 한배 한편 한판 한통 한줄 한잔 한자리 한나라 한해 한점 한층 한쌍 한글자 한가지 세분
    세차례 세척 세주 세알 열대 열병 열차례 열도 열통 열편 열채 열주 열판 열점 두통 두해 두주 네대 세시
    두분 한주 한채 한척 석주 석판 석장 석채
"""
_JOINED_SINO = re.compile(
    "[일삼사오육칠팔구십](?:월|년|층|번|개월|학년|세기|퍼센트)|이(?:월|층|개월|학년)|[일이삼]주일|[십백천만]원|[삼오십]분|[삼십]초"
)
# After 이, these are "this person" and "this point", not two of anything.
_AFTER_THIS = "분 점 일 대 차 종 시간 단계 페이지 쪽 배 프로 위 등 세 도 인"
_NOT_NUMBERS = """
    만일 만사 천사 천만 백조 구조 사조 일조 이만 오만 조사 조이 억만 천조 만조 백일 백구 백사 천일 만이
    천이 백이 십일조
"""

_NATIVE = {native(n, before_counter=form): n for n in range(1, 100) for form in (True, False)} | {"첫": 1}
_NATIVE |= {"석": 3, "넉": 4}
_ALONE = frozenset(native(n, before_counter=False) for n in range(1, 100)) - {"열", "쉰"}
_TEN = "|".join(native(n, before_counter=False) for n in range(10, 100, 10))
_ONE = "|".join(sorted((word for word, n in _NATIVE.items() if n < 10), key=len, reverse=True))
_DIGIT = f"[{DIGITS[1:]}]"
_FIGURE = r"\d{1,16}(?:\.\d{1,9})?"
_ENDS = rf"(?:{PARTICLES}|{COPULA}|째|쯤|간|씩|짜리|여|대|생)"


def _counter(words: str) -> re.Pattern[str]:
    names = "|".join(sorted(words.split(), key=len, reverse=True))
    return re.compile(rf"( ?)({names})(?={_ENDS}|[^가-힣]|$)")


_NATIVE_COUNTER = _counter(_NATIVE_COUNTERS)
_SINO_COUNTER = _counter(_SINO_COUNTERS)
_ANY_COUNTER = _counter(f"{_NATIVE_COUNTERS} {_SINO_COUNTERS}")
_NATIVE_NUMERAL = re.compile(rf"(?:{_TEN})(?: ?(?:{_ONE}))?|스무|{_ONE}")
_HUNDREDS = re.compile(rf"(?:{_DIGIT}?천 ?)?{_DIGIT}?백 ?|{_DIGIT}?천 ?")
_GROUP = (
    "".join(rf"(?:(?:{_DIGIT}|{_FIGURE})?{unit} ?)?" for unit in SMALL_UNITS) + rf"(?:{_DIGIT}|{_FIGURE})?"
)
_SINO_NUMERAL = re.compile(rf"영|(?:{_GROUP}조 ?)?(?:{_GROUP}억 ?)?(?:{_GROUP}만 ?)?{_GROUP}")
_DECIMALS = re.compile(f" ?점 ?([{DIGITS}공]+)")
_STARTS = re.compile(
    rf"(?<![가-힣\d.])(?:{_TEN}|스무|{_ONE}|[{DIGITS}십백천만]|[유시]월|{_FIGURE} ?[십백천만억조])"
    rf"|(?<=\b제){_DIGIT}"
)
_WORD_ENDS = re.compile(rf"(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA}")
_SENTENCE_ENDS = re.compile(rf"{COPULA}|\s*(?:[.!]|$)")
_SPACED_UNIT = re.compile(rf"{_FIGURE} [만억](?=[ 원명개]|$)")
_ONCE_MORE = re.compile("(?<=다시 )한 ?번|한 ?번만? ?(?:더|다시)|하나도 ")
# After these, a single syllable is a number.
_EXPECTS_A_NUMBER = re.compile("(?:마이너스|영하|분의) ?$")
_PIECE = re.compile(rf"{_FIGURE}|\S")
_LONGEST = 40


def numerals(text: str) -> Iterator[Numeral]:
    """The start, end and digits of each numeral. A native one gets a space before its counter."""
    done = 0
    for start in (found.start() for found in _STARTS.finditer(text)):
        if _ONCE_MORE.match(text, start):
            continue
        if start >= done and (numeral := _month(text, start) or _native(text, start) or _sino(text, start)):
            done = numeral[0]
            yield Numeral(start, *numeral)


def _month(text: str, start: int) -> tuple[int, str] | None:
    month = {"유월": "6", "시월": "10"}.get(text[start : start + 2])
    return (start + 1, month) if month and _SINO_COUNTER.match(text, start + 1) else None


def _native(text: str, start: int) -> tuple[int, str] | None:
    hundreds = _HUNDREDS.match(text, start)
    found = _NATIVE_NUMERAL.match(text, hundreds.end() if hundreds else start)
    word = found[0].replace(" ", "") if found else ""
    if not found or word not in _NATIVE:
        return None
    value = _NATIVE[word] + (int(_digits(hundreds[0])) if hundreds else 0)
    counter = _NATIVE_COUNTER.match(text, found.end())
    if counter and (counter[1] or word + counter[2] not in _OTHER_WORDS.split()):
        if counter[2] == "째":
            return found.end(), f"{value} 번"
        if word != "첫" or counter[2] == "번째":
            return counter.start(2), f"{value} "
    if word in _ALONE and _WORD_ENDS.match(text, found.end()) and not text.startswith(" 다", found.end()):
        return found.end(), str(value)
    return None


def _sino(text: str, start: int) -> tuple[int, str] | None:
    if spaced := _SPACED_UNIT.match(text, start):
        return spaced.end(), _digits(spaced[0])
    longest = _SINO_NUMERAL.match(text, start, start + _LONGEST)
    # The last syllable may belong to what follows: 삼십일 can be thirty days, and 이십이다 "is twenty".
    for end in range(longest.end() if longest else start, start, -1):
        word = text[start:end]
        if word.endswith(" ") or not _SINO_NUMERAL.fullmatch(word) or re.fullmatch(_FIGURE, word):
            continue
        if re.search(" [이일사]$", word) and not _ANY_COUNTER.match(text, end):
            continue
        if (decimals := _DECIMALS.match(text, end)) and _is_followed_well(text, decimals.end()):
            places = "".join(str(max(0, DIGITS.find(digit))) for digit in decimals[1])
            return decimals.end(), f"{_digits(word)}.{places}"
        if _is_a_number(text, start, end):
            counter = _ANY_COUNTER.match(text, end)
            return counter.start(2) if counter else end, _digits(word)
    return None


def _is_followed_well(text: str, end: int) -> bool:
    return bool(_ANY_COUNTER.match(text, end) or _WORD_ENDS.match(text, end))


def _is_a_number(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    if word[0].isdigit():
        return _is_followed_well(text, end) or word[-1].isdigit()
    if len(word) > 1:
        counter = _ANY_COUNTER.match(text, end)
        return bool(counter and counter[1]) if word in _NOT_NUMBERS.split() else _is_followed_well(text, end)
    counter = (_ANY_COUNTER if word in "백천만" else _SINO_COUNTER).match(text, end)
    is_a_day = counter and counter[2] == "일" and text[max(0, start - 2) : start] == "월 "
    if is_a_day or text.startswith("분의", end) or _EXPECTS_A_NUMBER.search(text, max(0, start - 5), start):
        return text.startswith("분의", end) or _is_followed_well(text, end)
    if counter and counter[1]:
        return word != "이" or counter[2] not in _AFTER_THIS.split()
    if counter:
        return text[start - 1 : start] == "제" or bool(_JOINED_SINO.fullmatch(word + counter[2]))
    answers = re.search(r"(?:^|답은 |답: ?)$", text[max(0, start - 4) : start] if start else "")
    return bool(
        answers and _SENTENCE_ENDS.match(text, end) and (word != "이" or text[end : end + 1] not in "다에")
    )


def _digits(word: str) -> str:
    total = group = figure = Decimal(0)
    for piece in _PIECE.findall(word):
        if piece in LARGE_UNITS:
            total += (group + figure or 1) * LARGE_UNITS[piece]
            group = figure = Decimal(0)
        elif piece in SMALL_UNITS:
            group, figure = group + (figure or 1) * SMALL_UNITS[piece], Decimal(0)
        else:
            figure = Decimal(DIGITS.index(piece) if piece in DIGITS else piece)
    return f"{(total + group + figure).normalize():f}"
