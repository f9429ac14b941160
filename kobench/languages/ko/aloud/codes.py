"""Digits that are not amounts: dates, times, phone numbers, scores, versions and model names."""

import re

from kobench.languages.ko.aloud.amounts import UNIT, UNIT_CUES, counter_at
from kobench.languages.ko.aloud.characters import english_number, read_capitals, spell
from kobench.languages.ko.aloud.draft import (
    END,
    NUMBER,
    START,
    Match,
    SpeechDraft,
    after,
    before,
    near,
    rule,
    said,
)
from kobench.languages.ko.numbers import digit_by_digit, read_number, sino

# Most rules for dates and times rewrite them with counters (3시 30분), and leave the reading to `amounts`.
_MONTH = r"(?P<month>1[0-2]|0?[1-9])"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_YEAR = r"(?P<year>[12]\d{3})"
_WEEKDAY = "[월화수목금토일]"
# A date's own closing dot, where the sentence goes on.
_DOT = r"(?:\.(?=[가-힣(~]| [가-힣(~\d]))?"
_SCORE_CUE = (
    "점수|스코어|승리|이겼|이기|패배|패했|졌|비겼|무승부|꺾|완승|완패|역전|세트|비율|비례|축척|배율"
    "|화면비|비[는가로]|뒤[지진져처졌]|앞[서선섰]|리드|동점|[전후]반|이[긴겨]|[제격]압|격파|물리[치쳤]|따돌"
    "|[대석참연]패|[대신낙압]승|패[한하해배]|비[긴겨]|결승|[득실]점"
)
_TIME_CUE = "오전|오후|아침|저녁|새벽|밤|낮|시간|시각|출발|도착|시작|부터|까지|현재|지금"
_EVENTS = (
    "운동|절|만세|전쟁|사변|혁명|민주|항쟁|사건|사태|광복|선언|공동|테러|군사|쿠데타|의거|참전|남북|대책"
)


def _date(match: Match) -> str:
    year = f"{match['year']}년 " if match.groupdict().get("year") else ""
    return f"{year}{int(match['month'])}월 {int(match['day'])}일{END}"


@rule(f"(?<![\\d./-]){_YEAR}(?P<mark>[-/]|\\. ?){_MONTH}(?P=mark){_DAY}(?!\\d|[-/.]\\d)일?{_DOT}")
def year_first(match: Match, draft: SpeechDraft) -> str:
    """Write a date such as 2024-01-30 with its counters."""
    return _date(match)


@rule(f"(?<![\\d./-])(?P<one>\\d\\d?)(?P<mark>[-/.])(?P<other>\\d\\d?)(?P=mark){_YEAR}(?!\\d|[-/.]\\d)")
def year_last(match: Match, draft: SpeechDraft) -> str | None:
    """Write a date such as 01/30/2024 with its counters. Where either order fits, the month is first."""
    month, day = int(match["one"]), int(match["other"])
    if month > 12:
        month, day = day, month
    elif day <= 12 and day != month:
        draft.doubt(match[0])
    return f"{match['year']}년 {month}월 {day}일{END}" if 0 < month <= 12 and 0 < day <= 31 else None


@rule(f"(?<![\\d.]){_MONTH}(?P<mark>[.·ㆍ/]){_DAY}(?!\\d)(?P<space> ?)(?=(?P<event>{_EVENTS})?)")
def named_day(match: Match, draft: SpeechDraft) -> str | None:
    """Read an event that is called by its date's digits: 6·25 is 육이오."""
    month, day = match["month"], match["day"]
    famous = f"{month}.{day}" in ("3.1", "4.3", "4.19", "5.16", "5.18", "6.25", "8.15")
    if not match["event"] and not (famous and match["mark"] in "·ㆍ"):
        return None
    day_words = sino(int(day)) if day.endswith("0") or month == day == "12" else digit_by_digit(day)
    return said(sino(int(month)) + day_words) + match["space"]


@rule(r"(?<![\d./])([1-4])/4 ?(?=분기)")
def quarter(match: Match, draft: SpeechDraft) -> str:
    """Read a quarter of the year: 1/4분기 is 일사 분기."""
    return START + sino(int(match[1])) + "사"


@rule(f"(?<![\\d./√]){_MONTH}/{_DAY}(?![\\d/]|\\.\\d)")
def month_and_day(match: Match, draft: SpeechDraft) -> str | None:
    """Write 1/2 as a date where the words around it make it one. Otherwise it stays a fraction."""
    left, right = before(match), after(match)
    if re.match(f" ?\\({_WEEKDAY}\\)| {_WEEKDAY}요일| ?오[전후]", right) or re.search(r"\d년 $", left):
        return _date(match)
    if "0" in (match["month"][0], match["day"][0]):
        return _date(match)
    if re.search(r"(?:의|중|[-+×÷=*]) ?$", left) or re.match(
        r" ?[-+×÷=*A-Za-z]| ?(?:컵|큰술|작은술|스푼)", right
    ):
        return None
    dated = re.search(r"(?:날짜|일시|마감일?|기한|기간|생일|오늘|내일|어제|[가-힣]{2}일)[은는이:]? ?$", left)
    if (
        dated
        or re.match("부터|까지|일(?:부터|까지|에)", right)
        or (right.startswith("에 ") and int(match["day"]) > 12)
    ):
        draft.doubt(match[0])
        return _date(match).removesuffix(f"일{END}") if right.startswith("일") else _date(match)
    if re.match("에|~", right) or int(match["day"]) > 12 or int(match["month"]) >= int(match["day"]):
        draft.doubt(match[0])
    return None


@rule(f"(?<=\\d일){END}? ?\\((?P<first>{_WEEKDAY})(?:~(?P<last>{_WEEKDAY}))?\\)")
def weekday(match: Match, draft: SpeechDraft) -> str:
    """Spell out the weekday in brackets after a date: 3일(월) becomes 3일 월요일."""
    return f" {match['first']}요일" + (f"부터 {match['last']}요일" if match["last"] else "") + END


@rule(f"(?<![가-힣\\d])({_WEEKDAY})~({_WEEKDAY})(?:요일|(?![가-힣]))")
def weekdays(match: Match, draft: SpeechDraft) -> str:
    """Spell out a range of weekdays: 월~금 becomes 월요일부터 금요일."""
    return f"{match[1]}요일부터 {match[2]}요일{END}"


@rule(r"(?<=복음|세기|굽기|시편|잠언|시록|마서|전서|후서) ?(\d{1,3}):(\d{1,3})(?![\d:])")
def verse(match: Match, draft: SpeechDraft) -> str | None:
    """Read a chapter and verse of the Bible: 3:16 is 삼 장 십육 절."""
    if before(match).endswith("세기") and not before(match).endswith("창세기"):
        return None
    return said(f"{sino(int(match[1]))} 장 {sino(int(match[2]))} 절")


@rule(r"(?<![A-Za-z])([AP])M ?(?=\d\d?(?::\d\d|시))")
def half_first(match: Match, draft: SpeechDraft) -> str:
    """Read AM or PM before a time as 오전 or 오후."""
    return "오전 " if match[1] == "A" else "오후 "


@rule(
    r"(?<![\d.])(?<!\d:)(?P<hour>[01]?\d"
    r"|2[0-4])(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?(?![\d]|:\d)"
    r"(?: ?(?P<half>[AaPp])(?:[Mm]|\.[Mm]\.)(?![A-Za-z]))?"
)
def clock(match: Match, draft: SpeechDraft) -> str | None:
    """Write a time or a duration such as 3:30 with its counters, unless it is a score."""
    if not match["minute"] and not match["half"]:
        return None
    if not match["half"] and re.search(
        "(?:기록|소요 ?시간|재생 ?시간|러닝 ?타임|길이)[은는이가:]? $", before(match)
    ):
        units = ("시간", "분", "초") if match["second"] else ("분", "초")
        if not match["second"]:
            draft.doubt(match[0])
        counts = zip(match[0].split(":"), units, strict=True)
        return " ".join(f"{int(count)}{unit}" for count, unit in counts if int(count)) + END
    timed = match["half"] or match["second"] or match["hour"][0] == "0" or match["minute"][0] == "0"
    if not timed:
        scored = near(match, _SCORE_CUE)
        if scored == near(match, _TIME_CUE) and (scored or not re.match("에|분|경|쯤| ?[~-]", after(match))):
            draft.doubt(match[0])
        if (
            scored
            and not re.search(r"(?:오[전후]|아침|저녁|새벽|밤|낮) ?$", before(match))
            and after(match)[:1] != "에"
        ):
            return None
    half = {"a": "오전 ", "p": "오후 "}.get((match["half"] or "").lower(), "")
    if re.search("오[전후] ?$", before(match)):
        half = ""
    parts = [f"{half}{int(match['hour'])}시"]
    for part, unit in (("minute", "분"), ("second", "초")):
        if int(match[part] or 0):
            parts.append(f"{int(match[part])}{unit}")
    words = " ".join(parts)
    if re.match(f"{words[-1]}(?![작간위석])", after(match)):  # 3:30분
        return words[:-1]
    return words + END


@rule(f"(?<=\\d[시분초일]{END}) ?- ?(?=(?:오[전후] )?\\d+[시년월])|(?<=\\d[시년월일]) ?- ?(?=\\d+[시년월일])")
def span(match: Match, draft: SpeechDraft) -> str:
    """Write the dash between two times or dates as a tilde, which marks a range."""
    return "~"


_CODE_CUE = (
    r"(?:전화|연락처|휴대폰|팩스|내선|(?:우편|비밀|계좌|인증|카드|주문|등록|전화) ?번호|끝자리|뒷자리"
    r"|\d자리|코드)"
)


def _groups(written: str) -> str:
    return " ".join(digit_by_digit(group, zero="공") for group in re.findall(r"\d+", written))


@rule(
    r"(?<![\d.,-])(?:\+(?P<country>\d{1,3})[ -]?)?(?P<number>"
    r"(?:\(\d{2,4}\)[ -]?|0\d{1,2}\) ?|\d{2,4}[-.])\d{3,4}[-.]\d{4}(?:-\d{4})?"
    r"|(?:0\d{1,2}|(?<=\d[ -])\d{1,3}) \d{3,4} \d{4}|1[568]\d\d-\d{4}|\d{6}-\d{7}|\d{2,6}(?:-\d{2,7}){2,5}"
    r")(?!\d|[-.]\d)"
)
def phone(match: Match, draft: SpeechDraft) -> str | None:
    """Read a phone, card or account number digit by digit."""
    number = match["number"]
    if re.search(r"^ ?[=+×÷*]", after(match)) or re.fullmatch(r"\d\d(?:-\d\d)+", number):
        return None
    years = re.fullmatch(r"(\d{4})-(\d{4})", number)
    if years and 0 < int(years[2]) - int(years[1]) < 120 and not near(match, "전화|번호|문의|센터|연락"):
        return None
    if not match["country"] and number[0] != "0" and " " in number and "(" not in number:
        return None
    country = f"국가 번호 {_groups(match['country'])} " if match["country"] else ""
    return said(country + _groups(number))


@rule(r"(?<![\d.,-])\d{3,}+(?:-\d{3,}+)?(?![.,]\d)")
def code(match: Match, draft: SpeechDraft) -> str | None:
    """Read a number digit by digit where the words before it say that it is dialled or typed."""
    left, right = before(match), after(match)
    counter = counter_at(right.lstrip())
    is_counted = counter not in ("", "번") and (right[0] != " " or counter in ("원", "명", "개"))
    if is_counted or right.startswith(("만", "억", "%")):
        return None
    emergency = match[0] in ("112", "114", "119", "911") and (
        near(match, "신고|전화|구급|구조|긴급|응급|소방|경찰|출동|연락")
        or re.match(r"[를을] (?:불|부르)", right)
    )
    if re.search("(?:이진수|2진수|이진법|비트열)[은는이가:]? $", left) and not match[0].strip("01"):
        return said(digit_by_digit(match[0]))
    if emergency or re.search(f"{_CODE_CUE}[은는이가:]? ?$", left):
        return said(_groups(match[0]))
    return None


@rule(f"(?<![\\d.,]){NUMBER}(?:(?::| : | ?대 ?){NUMBER})+")
def score(match: Match, draft: SpeechDraft) -> str | None:
    """Read a score or ratio such as 3:2 or 3대 2, but not the ages in "20대 30대"."""
    if "대" in match[0] and (
        re.match("[대만억천%]", after(match)) or counter_at(after(match)) in ("명", "원", "개", "년")
    ):
        return None
    return said(" 대 ".join(map(read_number, re.findall(NUMBER, match[0]))))


@rule(f"(?<![\\dA-Za-z.,/-])(?P<left>{NUMBER})(?P<dash>-| - )(?P<right>{NUMBER})(?![-/]\\d)")
def dashed_pair(match: Match, draft: SpeechDraft) -> str | None:
    """Read two numbers with a dash between them as a range, a score, a house number or a subtraction."""
    left, right, following = match["left"], match["right"], after(match)
    if re.search(r"[×*] ?$", before(match)) and left == "10" and match["dash"] == "-":
        draft.doubt(match[0])  # a power of ten whose exponent was not raised
        return f"10^-{right}"
    if re.match(r" ?[-+×÷*=<>^)] ?[\d(a-z?]", following) or re.search(r"[+×÷*=<>^] ?\(?$", before(match)):
        return None
    if re.match(" ?(?:번지|번 버스|번 출구|호|반)", following) or re.search(
        "[가-힣][동리길] $", before(match)
    ):
        space = " " if following[:1] in ("번", "호", "반") else ""
        return said(f"{read_number(left)} 다시 {read_number(right)}") + space
    rising = float(left.replace(",", "")) < float(right.replace(",", ""))
    measured = counter_at(following) not in ("", "인", "일") or re.match(
        f" ?{UNIT}|[만억천]|일(?! 때)", following
    )
    if not measured and (near(match, _SCORE_CUE) or (right == "0" and following.startswith("으로"))):
        return said(f"{read_number(left)} 대 {read_number(right)}")
    years = len(left) == 4 and (rising if len(right) == 4 else len(right) == 2 and right > left[2:])
    if measured or years:
        return f"{left}~{right}"
    if near(match, "얼마|계산|값|빼"):
        return f"{left} 빼기 {right}"
    draft.doubt(match[0])
    if re.match("으?로(?![가-힣])", following) and match["dash"] == "-":
        return said(f"{read_number(left)} 대 {read_number(right)}")
    return f"{left}~{right}" if rising and match["dash"] == "-" else f"{left} 빼기 {right}"


@rule(r"(?<![\dA-Za-z])0([xb])([\dA-Fa-f]{1,32})(?![\dA-Za-z])|\(([\dA-F]{2,32})\)(2|8|16)(?![\d.])")
def other_base(match: Match, draft: SpeechDraft) -> str:
    """Read a binary, octal or hexadecimal number digit by digit: 0x1F or (1011)2."""
    digits = (digit_by_digit(digit) if digit.isdigit() else spell(digit) for digit in match[2] or match[3])
    base = f"영 {spell(match[1])}" if match[1] else f"{read_number(match[4])}진수"
    return said(" ".join([base, *digits]))


@rule(r"(?<![\d.])\d++(?:\.\d++){2,}")
def dotted(match: Match, draft: SpeechDraft) -> str:
    """Read a version or a network address, such as 3.11.2."""
    return said(" 점 ".join(map(read_number, match[0].split("."))))


@rule(r"(?<![\d.,A-Za-z])(?P<digit>\d)(?P<letter>[DGK])(?![A-Za-z])")
def digit_and_letter(match: Match, draft: SpeechDraft) -> str | None:
    """Read 3D, 5G and 4K with the digit in English."""
    if match["letter"] == "K" and near(match, UNIT_CUES["K"]):
        return None
    return said(english_number(int(match["digit"])) + spell(match["letter"]))


@rule(r"(?<![\dA-Za-z°])[A-Z][A-Za-z]*+(?:-?\d++(?!\.\d|,\d{3})[A-Z]*+)++(?![a-z])")
def model_name(match: Match, draft: SpeechDraft) -> str | None:
    """Read a name that has digits. One digit is said in English (MP3), and more in Korean (F-16)."""
    counter = counter_at(after(match))
    if match[0][-1].isdigit() and counter in ("개", "명", "대", "년", "원", "번", "시", "마리", "장"):
        return None
    if re.fullmatch(r"[NXY]-\d", match[0]):
        draft.doubt(match[0])  # or a subtraction
    words = []
    for part in re.findall(r"\d+|[A-Za-z]+", match[0]):
        if not part.isdigit():
            words.append(read_capitals(part, draft) if part.isupper() or len(part) <= 2 else part)
        elif len(part) == 1:
            words.append(english_number(int(part)))
        elif len(part) > 2 and int(part[-2:]):
            words.append(digit_by_digit(part, zero="공"))
        else:
            words.append(read_number(part))
    return said(" ".join(words))


@rule(r"(?<![\dA-Za-z])([a-z])(\d)(?![\dA-Za-z]|[.,]\d)")
def indexed_letter(match: Match, draft: SpeechDraft) -> str | None:
    """Read a variable with an index, such as x1."""
    if match[0] in ("m2", "m3"):
        if re.search(r"[\d만] $", before(match)):
            return None  # an area or a volume
        if "m1" not in match.string:
            draft.doubt(match[0])
    return said(f"{spell(match[1])} {english_number(int(match[2]))}")


@rule(r"(?<![\d.])1\+1(?= ?(?:행사|이벤트|할인|상품|세일|증정))")
def two_for_one(match: Match, draft: SpeechDraft) -> str:
    """Read the 1+1 of a sale as 원 플러스 원."""
    return said("원 플러스 원")


@rule(r"(?<=코로나|감염증)-?19(?!\d)")
def covid(match: Match, draft: SpeechDraft) -> str:
    """Read the 19 of 코로나19 digit by digit."""
    return said("일구")


@rule(r"(?<![\d.,])(\d{1,6})(?:st|nd|rd|th)(?![A-Za-z])")
def english_ordinal(match: Match, draft: SpeechDraft) -> str:
    """Write an English ordinal such as 3rd as 3번째, and list it as a guess."""
    draft.doubt(match[0])
    return f"{match[1]}번째{END}"
