"""Numbers with what they count or measure: counters, units, money, fractions, ranges and signs.

A counter takes native numerals, as in 세 개, or Sino-Korean ones, as in 삼 층.
"""

import re
from dataclasses import dataclass
from decimal import Decimal

from kobench.languages.ko.aloud.draft import (
    END,
    NUMBER,
    START,
    Match,
    SpeechDraft,
    after,
    before,
    near,
    only_particles,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import (
    CURRENCIES,
    NATIVE_COUNTERS,
    SINO_COUNTERS,
    UNITS,
    digit_by_digit,
    native,
    read_number,
    sino,
)
from kobench.languages.language import any_of, word_list
from kobench.languages.numerals import UNIT_LIKE

_COUNTER = re.compile(any_of(NATIVE_COUNTERS | SINO_COUNTERS))
# Above these, speakers turn to Sino-Korean: 십삼 시, 삼십 배, 백이십 명.
_NATIVE_UP_TO = {"시": 12, "시간": 39} | dict.fromkeys(word_list("ko", "native_up_to_twenty"), 20)
_LARGEST_NATIVE = 109
# After 제 these still count things, and the 제 means "my".
ALWAYS_COUNTS = ("개", "명", "살", "마리", "번째", "째", "가지", "시간")

# "2 해서" and "3 되면" count nothing.
_ALSO_VERBS = ("해", "되", "모", "알", "돌")

_VERB = r" [가-힣]*(?:[었았였했갔왔봤샀탔쳤졌렸됐겠]|있|없|[세어아해]요|니다|[하되으]면|해야|[하해][고서는])"
_COUNTED = r"(?:총|모두|각각|약|무려|최소|최대|적어도|단|딱) $"
_HOW_MANY = r"씩|이?나(?![가-힣])|밖에| ?(?:이상|이하|정도|가량|쯤|넘|더|만에)"


@dataclass(frozen=True)
class _Senses:
    """A counter that counts (native) or names a rank or a number (Sino-Korean), and the cues for each."""

    counted_after: str
    named_after: str
    named_before: str
    # With no cue, it is taken to count when this follows.
    likely_counted: str


_SENSES = {
    "번": _Senses(
        counted_after=r"(?:하루|일주일|한 달|[년주일달월]에|매일|매주|매달|매년|연속)에? $",
        named_after=r"(?:답[은이:]?|보기|문제|문항|번호[는가]?|교향곡|협주곡|소나타|선택지|기호|번[과,]|질문"
        r"|등번호|배번|백넘버|원자 ?번호|출석|그림|표|예제|작품) ?$",
        named_before=r" ?(?:버스|문제|문항|출구|방(?![문송])|선수|타자|게이트|국도|채널|항목|트랙|보기|선택지"
        r"|테이블|염색체"
        r"|교향곡|창구|좌석|자리|질문(?![을하했])|노선|도로|플랫폼|승강장|후보|버튼|홀|고객|손님"
        r"|환자|확진자|학생|참가자|지원자|응시자|교향|협주곡|소나타|가설|조건|규칙|선지|사례|예제|문장|문단"
        r"|기호|유니폼|등번호|코트|레인|척추|요추|경추|갈비뼈|원소|포트|핀|라인|열차|마을버스|탑승구"
        r"|지문|그림|아이언|중(?![가-힣])|중에)|[과,] ?\d+번",
        likely_counted=r"의|만|$|[^가-힣]",
    ),
    "대": _Senses(
        counted_after=r"(?:차|차량|버스|택시|트럭|자전거|오토바이|비행기|항공기|헬기|전투기|컴퓨터|노트북|폰"
        r"|전화|기계"
        r"|피아노|카메라|냉장고|세탁기|에어컨|텔레비전|TV|로봇|드론|탱크|프린터"
        r"|엘리베이터)[가이는은를을도]? ?$",
        named_after=r"(?:세계|한국|조선|고려|국내|우리나라|역대)의? ?$",
        named_before=r" ?(?:대통령|국회|총선|대선|왕|임금|황제|회장|총리|교황|문명|요소|영양소|원칙|의무|기업"
        r"|명절|발명"
        r"|성인|천왕|남|여[성자]|청년|초반|중반|후반|직장인|청소년|젊은|주부|에 걸)",
        likely_counted=f"$|[^ ]|{_VERB}",
    ),
    "장": _Senses(
        counted_after=r"(?:종이|사진|표|티켓|카드|지폐|우표|수건|김|치즈|접시|벽돌|타일|셔츠|마스크|앨범|용지"
        r"|짜리|권|그림"
        r"|엽서|스티커|쿠폰)[가이는은를을도]? ?$",
        named_after=r"(?:복음|창세기|출애굽기|계시록|교과서|교재|책|논문|\d[부막편])의? ?$",
        named_before=r" ?\d+절|에서",
        likely_counted="",
    ),
    "권": _Senses(
        counted_after=r"(?:책|공책|노트|잡지|사전|도서|앨범|교재|참고서|문제집)[가이는은를을도]? ?$",
        named_after=r"(?:시리즈|전집|실록|[》〉」』>])의? ?$|\d권[과,] ?$",
        named_before=r" ?(?:제 ?)?\d+[호장쪽절]|에서|에는|[과,] ?\d+권|부터|의 (?:저자|제목|내용|표지|결말)"
        r"|에 (?:실|수록|나오|나온|등장)| ?(?:분립|보장)|[이은] (?:출간|발간|발매|나왔|나온)",
        likely_counted="",
    ),
    "편": _Senses(
        counted_after=r"(?:영화|시|논문|소설|작품|글|드라마|영상|에세이)[가이는은를을도]? ?$",
        named_after=r"(?:시리즈|시편|[A-Z])의? ?$",
        named_before=r" ?\d+[장절]|에서",
        likely_counted="",
    ),
}
_PEOPLE = re.compile(r"(?:손님|어르신|선생님|고객님?|어른|성인|교수님)[이은]? $")
# Sino-Korean counters that count in native Korean after these nouns: 그림 세 점, 마늘 두 쪽.
_SOMETIMES_COUNTS = {
    counter: f"(?:{nouns})[이은을가는를]? $"
    for counter, nouns in {
        "점": "작품|그림|유물|회화|도자기|고기",
        "쪽": "마늘|사과|빵|생강|귤",
        "단": "파|시금치|부추|미나리|장작",
        "부": "신문|사본|서류|계약서|증명서",
        "기": "무덤|고분|탑|원전|미사일|발굴된",
        "학기": "총|모두|지난|연속",
    }.items()
}


def counter_at(text: str) -> str:
    """Find the longest counter that the text starts with, or ""."""
    match = _COUNTER.match(text)
    return match[0] if match else ""


def takes_native(number: int, counter: str, before: str, after: str, spaced: bool) -> tuple[bool, bool]:
    """Tell whether a number before this counter is said in native Korean, and whether that is sure."""
    if not 0 < number <= _NATIVE_UP_TO.get(counter, _LARGEST_NATIVE) or (counter, number) == ("시간", 24):
        return False, True
    if re.search(r"(?<![가-힣])제 ?$", before) and counter not in ALWAYS_COUNTS:
        return False, True
    if counter == "분":
        if re.search(r"(?:시|시간|[전후]반|시작) ?$", before):
            return False, True
        people = bool(re.match(r"께서|이? (?:계|오셨|오십)", after))
        if after.startswith("께") and not people:  # "to them", or "at about"
            return True, bool(_PEOPLE.search(before))
        if people or _PEOPLE.search(before):
            return True, people
        return False, True
    if counter in ("척", "푼") and re.search("(?:키|길이|높이|너비|신장)[은는이가]? $|할 ?$", before):
        return False, True
    if counter in _SOMETIMES_COUNTS and re.search(_SOMETIMES_COUNTS[counter], before):
        return True, False
    if counter not in NATIVE_COUNTERS or re.match(r"개 국어|가구 ?\d주택", counter + after):
        return False, True
    if spaced and (counter in _ALSO_VERBS or counter + after[:1] == "가지고"):
        return False, True
    if not only_particles(after) and not re.match("배기|입|들이|용", after) and (spaced or len(counter) == 1):
        # A longer word that only starts like the counter, unless the writer left out a space.
        return not spaced and counter in ALWAYS_COUNTS, spaced
    if counter in _SENSES:
        return _by_context(number, counter, before, after)
    if counter in ("세트", "게임") and number <= 7:  # or a match's first one
        return True, bool(re.match(_HOW_MANY, after) or re.search(_COUNTED, before))
    return True, counter != "경기" or not after.startswith("에서")


def _by_context(number: int, counter: str, before: str, after: str) -> tuple[bool, bool]:
    senses = _SENSES[counter]
    if re.search(senses.counted_after, before):
        # 책 3권에서 may be the third volume.
        return True, counter != "권" or not re.match(senses.named_before, after)
    if re.match(senses.named_before, after):
        return False, True
    if counter == "권" and re.match(
        "의 (?:책|도서|공책|노트|소설|시집)|(?:으로|에) (?:되|된|구성|이루|달하)|짜리", after
    ):
        return True, True
    if re.match("씩| ?(?:반복|연속)", after) or re.search(_COUNTED, before):
        return True, True
    if re.search(senses.named_after, before):
        # 전집 12권을 샀다 may be all twelve.
        return False, counter != "권" or not after.startswith(("을", "이 "))
    if counter == "대" and number % 10 == 0 and not after.startswith("의 차"):  # people in their twenties
        return False, False
    if re.match(_HOW_MANY, after):
        return True, True
    return bool(re.match(senses.likely_counted, after)) and number < 100, False


def numeral(number: int, counter: str, is_native: bool) -> str:
    """Write the number in the form that it has before this counter."""
    if counter == "월" and number in (6, 10):
        return "유" if number == 6 else "시"
    if not is_native:
        return sino(number)
    if number == 1 and counter in ("번째", "째"):
        return "첫"
    return native(number, before_counter=not (counter == "째" and (number < 10 or number % 10 in (3, 4))))


# A letter that is as often a label or a variable is a unit only near these words.
UNIT_CUES = {
    "K": "온도|켈빈|기체|열|압력|끓는|녹는|어는|흑체|엔트로피",
    "A": "전류|회로|저항|전압|퓨즈|흐르|흐른|충전",
    "M": "용액|농도|몰|염산|황산|수산화",
    "C": "전하|전기량|쿨롱",
    "F": "축전기|커패시|콘덴서|정전|전기 ?용량",
    "H": "인덕|코일",
    "T": "자기장|자속|자석",
}
_NAMES = UNITS | CURRENCIES
_POWERS = {"²": "제곱", "2": "제곱", "³": "세제곱", "3": "세제곱"}
_POWER = r"(?:[²³]|(?<=[ms])\^?[23](?!\d))?"
_FACTOR = f"{any_of(UNITS)}{_POWER}"
_PRODUCT = f"{_FACTOR}(?:[·⋅ㆍ]{_FACTOR}){{0,2}}"
_DIVISOR = f"/(?:{_PRODUCT}|\\({_PRODUCT}\\))"
UNIT = f"{any_of(_NAMES)}{_POWER}(?:[·⋅ㆍ]{_FACTOR}){{0,2}}(?:{_DIVISOR}){{0,2}}(?![A-Za-z])"

# Said before the number: 시속 육십 킬로미터.
_LEADS = {
    "km/h": "시속",
    "km/hr": "시속",
    "Km/h": "시속",
    "mph": "시속",
    "kph": "시속",
    "°F": "화씨",
    "ºF": "화씨",
}


def read_unit(written: str, *, may_lead: bool = True) -> tuple[str, str]:
    """Read a unit's symbol as the words said before the number, often none, and those said after it."""
    if may_lead and written in _LEADS:
        return _LEADS[written], _NAMES[written.split("/")[0]]
    products = (re.split("[·⋅ㆍ]", part.strip("()")) for part in written.split("/"))
    return "", " 퍼 ".join(" ".join(map(_read_power, factors)) for factors in products)


def has_lead(written: str) -> bool:
    """Tell whether part of the unit is said before the number, as 시속 is for km/h."""
    return written in _LEADS


def _read_power(written: str) -> str:
    base = re.sub(r"\^?[23²³]$", "", written)
    if base == written:
        return _NAMES[base]
    name, power = _NAMES[base], _POWERS[written[-1]]
    return f"{name} {power}" if name.endswith("초") else power + name


_SCALE = r"(?:[십백천]?(?:만(?!큼)|억|조(?!각))|[십백천])"
# 1억 2,000만 5천 is one amount, but the 제3조 2항 of a law is two.
AMOUNT = f"{NUMBER}(?:{_SCALE}(?:(?<!조) ?{NUMBER}(?!{_SCALE}|월)| ?{NUMBER}{_SCALE}){{0,6}})?"
_FRACTION = f"√?{NUMBER}[/⁄]√?{NUMBER}(?![/⁄]\\d)"
_ENGLISH_SCALES = {"k": 3, "thousand": 3, "m": 6, "million": 6, "b": 9, "bn": 9, "billion": 9, "trillion": 12}
# Here 인 and 일 are the copula, and count neither people nor days.
_COPULA = re.compile("인[가데지]|일까(?!지)|일지|일 (?:때|경우|확률)")
_WITH_CENTS = ("달러", "유로")


@rule(
    f"(?<![A-Za-z\\d])(?P<currency>{any_of(CURRENCIES)}) ?(?P<sign>-?)(?P<amount>{AMOUNT})"
    f"(?:(?P<scale>[kKMB]|bn| ?(?:thousand|[mb]illion|trillion))(?![A-Za-z]))?"
    f"(?: ?[~-] ?(?P=currency)?(?P<upper>{AMOUNT}))?(?P<again> ?(?:원|달러|유로|엔|파운드))?"
)
def money(match: Match, draft: SpeechDraft) -> str:
    """Move a currency's name after its amount: $5 becomes 5 달러."""
    name, amount, again = CURRENCIES[match["currency"]], match["amount"], match["again"] or ""
    if again and name.endswith(again.strip()) and only_particles(after(match)):
        again = ""
    if match["scale"] and re.fullmatch(r"[\d,.]{1,15}", amount):
        zeros = _ENGLISH_SCALES[match["scale"].strip().lower()]
        amount = f"{Decimal(amount.replace(',', '')).scaleb(zeros):f}"
    elif name.endswith(_WITH_CENTS) and not match["upper"] and re.fullmatch(r"[\d,]+\.\d\d", amount):
        whole, cents = amount.split(".")
        parts = []
        if whole != "0" or cents == "00":
            parts.append(f"{whole} {name}")
        if cents != "00":
            parts.append(f"{int(cents)} 센트")
        return match["sign"] + " ".join(parts) + END + again
    upper = f"~{match['upper']}" if match["upper"] else ""
    return f"{match['sign']}{amount}{upper} {name}{END}{again}"


@rule(
    f"(?<![\\d.,])(?P<price>{AMOUNT} ?(?:원|달러|엔|유로|명|개|회)){END}?/"
    f"(?P<per>{any_of(UNITS)}(?![A-Za-z])²?|시간|개월|[개명인일주월년분초회박](?![가-힣]))"
)
def rate(match: Match, draft: SpeechDraft) -> str:
    """Read a price or count per unit: 500원/개 becomes 개당 500원."""
    per = read_unit(match["per"])[1] if not "가" <= match["per"][0] <= "힣" else match["per"]
    period = {"월": "월", "년": "연", "일": "하루", "인": "일인당"}.get(per, f"{per}당")
    return f"{period} {match['price']}{END}"


@rule(f"(?<![\\d.,/])(?P<whole>\\d++)(?: ?[과와] ?| )(?P<fraction>{_FRACTION})")
def mixed_number(match: Match, draft: SpeechDraft) -> str | None:
    """Join a whole number to its fraction: 2 1/2 becomes 2와 1/2."""
    top, bottom = (Decimal(part.strip("√").replace(",", "")) for part in re.split("[/⁄]", match["fraction"]))
    if top >= bottom or len(match["whole"]) > 3:
        return None
    return f"{match['whole']}과(와) {match['fraction']}"


@rule(r"(?<![\d.,])(?<!\d, )([1-8]), ?([2-9])(?=[가-힣])")
def about(match: Match, draft: SpeechDraft) -> str | None:
    """Write "two or three" as a range: 2,3개 becomes 2~3개."""
    is_pair = int(match[2]) == int(match[1]) + 1 and counter_at(after(match)) in ALWAYS_COUNTS
    return f"{match[1]}~{match[2]}" if is_pair else None


@rule(f"(?<=[\\d가-힣%CFa-z){END}]) ?~ ?(?=[-+]?\\d|오[전후] ?\\d|영[상하] ?\\d|[월화수목금토일]요일)")
def range_of_phrases(match: Match, draft: SpeechDraft) -> str | None:
    """Read the tilde of a range whose ends both have a unit, as in 9시~6시. `quantity` reads 3~5개."""
    left = before(match)
    if left[-1].isdigit() and not re.search(r"[/⁄]\d+$", left) and re.match(r"-?\d", after(match)):
        return None
    if not re.search(r"\d[^ ]*(?: [^ ]+){0,2}$|요일$", left):
        return None
    dated = re.search(r"월 ?\d+일$|요일$", left) or re.match(r"[^,.~]{1,14}까지", after(match))
    return "부터 " if dated else "에서 "


@rule(
    f"(?P<sign>(?<![A-Za-z\\d가-힣)%{END}-])[-+±]|(?<=[은는이가온])-)?"
    f"(?:(?P<lower>{AMOUNT}) ?~ ?(?P<upper_sign>-)?)?(?P<amount>{_FRACTION}"
    f"|{AMOUNT})(?P<about>여(?!자|성|행|름))?"
    f"(?: ?(?P<unit>{UNIT})|(?P<space> ?)(?=(?P<word>[가-힣]+)))?"
)
def quantity(match: Match, draft: SpeechDraft) -> str:
    """Read a number or a range with its sign and its unit or counter: 3개 becomes 세 개."""
    amount, lower, word, spaced = match["amount"], match["lower"], match["word"] or "", bool(match["space"])
    lead, unit, unread = "", "", ""
    cued = match["unit"] in UNIT_CUES and near(match, UNIT_CUES[match["unit"]])
    apart = f" {match['unit']}" in match[0]
    if not cued and (
        match["unit"] in UNIT_CUES.keys() - {"A", "K"}
        or (apart and match["unit"] in ("A", "K", "t", "h", "in"))
    ):
        unread = f" {match['unit']}"  # more often a label or an English word
        if match["unit"] != "in" and (match["unit"] in "AKMth" or "." in amount):
            draft.doubt(match[0])
    elif match["unit"] == "s" and re.fullmatch(r"(?:1\d|20)\d0", amount):
        unit = "년대"
    elif match["unit"]:
        lead, unit = read_unit(match["unit"], may_lead=not re.search("[/⁄]", amount))
        if not cued and (match["unit"] in ("A", "K") or _may_be_variable(match)):
            draft.doubt(match[0])
    counter = "시간" if unit == "시간" else counter_at(word)
    if _COPULA.match(after(match)):
        counter = ""
    if amount == "24/7" or (re.fullmatch(r"0\d\d", amount) and re.search(r"\d,$", before(match))):
        draft.doubt(match[0])  # no fraction, or the end of a number with a stray comma

    def read(written: str) -> tuple[str, bool]:
        if not re.fullmatch(r"\d{1,3}", written) or not counter or match["about"]:
            return _read_amount(written, counted=bool(counter or unit)), False
        rest = after(match)[len(counter) :] if word else ""
        is_native, sure = takes_native(int(written), counter, before(match), rest, spaced)
        if not sure:
            draft.doubt(match[0] + counter)
        is_native = is_native and not match["sign"]
        return numeral(int(written), counter, is_native), is_native

    words, is_native = read(amount)
    if match["upper_sign"]:
        words = f"{_sign('-', unit, match)} {words}"
    if lower:
        first, first_native = read(_with_shared_scale(lower, amount))
        is_plain = lower.isdigit() and amount.isdigit() and counter != "시즌"
        repeated = counter if is_native or first_native or is_plain else ""
        joint = "부터" if "까지" in word else "에서"
        space = "" if repeated in ("", "월", "째") else " "
        words = f"{first}{space}{repeated}{joint} {words}"
    if match["sign"]:
        words = f"{_sign(match['sign'], unit or counter, match)} {words}".lstrip()
    if lead and lead not in before(match)[-8:]:
        words = f"{lead} {words}"
    words += match["about"] or ""

    if unit or not word:
        return said(f"{words} {unit}".rstrip()) + unread
    if (counter in ("월", "째") and only_particles(word[1:])) or re.match(r"분의 ?\d", after(match)):
        return START + words
    if spaced:
        return f"{START}{words} "
    if _is_particle(word, counter, match):
        return said(words)
    one_word = word[0] == "자" and before(match).endswith("제")  # 제3자
    return START + words + ("" if one_word else " ")


def _may_be_variable(match: Match) -> bool:
    """Tell whether a unit's letter may be a variable: 2t is no weight in a text that speaks of t."""
    letter, around = match["unit"], f"{before(match)} {after(match)}"
    return bool(
        re.fullmatch(r"\d[a-zA-Z]", match["amount"] + letter)
        and re.search(f"(?<![\\w/])(?<!\\d ){letter}(?![A-Za-z])|[-+=] ?$", around)
    )


def _is_particle(word: str, counter: str, match: Match) -> bool:
    """Tell whether the word attached to a number is its particle, and not a counter that looks like one."""
    if counter or not starts_with_particle(word) or re.match("[반중전후간당](?![가-힣])|반[은이의에]", word):
        return False
    lesson = word[0] == "과" and (
        re.search(r"(?:제|교과서|교재) ?$", before(match)) or word[1:2] in ("를", "에")
    )
    street = word[0] == "가" and re.search(r"(?:종|을지|충무|퇴계|한강|남대문|원효|태평)로 ?$", before(match))
    return not (lesson or street)


def _sign(sign: str, unit: str, match: Match) -> str:
    if sign != "-":
        return "플러스" if sign == "+" else "플러스마이너스"
    if before(match).rstrip().endswith(("영하", "마이너스")):
        return ""
    weather = near(match, "기온|온도|날씨|섭씨|최저|최고|추위") or (match["unit"] or "").endswith("C")
    return "영하" if unit == "도" and weather and not (match["unit"] or "").endswith("F") else "마이너스"


def _with_shared_scale(lower: str, upper: str) -> str:
    """Give a range's lower end the scale of the upper: 3~4만 starts at 3만, but 5000~1만 does not."""
    scaled = re.fullmatch(f"(\\d{{1,4}})({_SCALE})", upper)
    shares = scaled and re.fullmatch(r"\d{1,4}", lower) and int(lower) < int(scaled[1])
    return lower + scaled[2] if scaled and shares else lower


def _read_amount(written: str, *, counted: bool) -> str:
    if fraction := re.fullmatch(r"(.+)[/⁄](.+)", written):
        top, bottom = (
            ("루트 " if "√" in part else "") + read_number(part.strip("√")) for part in fraction.groups()
        )
        return f"{bottom}분의 {top}"
    if re.fullmatch(r"0\d+", written) and not (counted and len(written) == 2):
        return digit_by_digit(written, zero="공")

    def read(part: Match) -> str:
        # 1천 is 천 and 1만 원 is 만 원, but a bare 1만 may be "only one", and 1억 keeps its 일.
        scale = part["scale"] or ""
        silent = scale[:1] in ("십", "백", "천") or (
            scale == "만" and part.start() == 0 and (counted or written != "1만")
        )
        return scale if part["number"] == "1" and silent else read_number(part["number"]) + scale

    return re.sub(f"(?P<number>{NUMBER})(?P<scale>{_SCALE})?", read, written)


@rule(f"(?<=\\d) ?\\[({UNIT})\\]")
def bracketed_unit(match: Match, draft: SpeechDraft) -> str:
    """Read a unit in square brackets, as engineers write it: 5[mV]."""
    return said(read_unit(match[1], may_lead=False)[1])


@rule(f"(?<![A-Za-z\\d.,/])\\d[\\d.,/]*+(?P<bracket>\\))? (?P<symbol>{UNIT_LIKE})")
def unknown_unit(match: Match, draft: SpeechDraft) -> None:
    """List a unit that will only be spelled: one with no known name, or one after a bracket."""
    if match["symbol"] in UNITS:
        if match["bracket"] and len(match["symbol"]) > 1:
            draft.doubt(match[0])
    elif not match["symbol"].isupper() and match["symbol"] not in CURRENCIES:
        draft.doubt(match[0])


@rule(f"(?<![A-Za-z])(?P<unit>{UNIT})(?:/(?P<per>[가-힣]))?")
def compound_unit(match: Match, draft: SpeechDraft) -> str | None:
    """Read ahead of formulas, which would take kg/m3 for a division."""
    unit, measured = match["unit"], re.search(r"(?:\d|몇) ?$", before(match))
    if not re.search("[/·⋅ㆍ]", match[0]) or (has_lead(unit) and measured):
        return None
    if not measured and not re.search(r"[A-Za-z]{2}|[\d²³]|^m/s$", unit):
        return None
    return said(read_unit(unit, may_lead=False)[1]) + (f" 퍼 {match['per']}" if match["per"] else "")


@rule(f"(?<=[\\d가-힣])/(?=[A-Za-z]{{2}}|[sh](?![A-Za-z]))({UNIT})")
def per_unit(match: Match, draft: SpeechDraft) -> str | None:
    """Read the slash before a unit as "per": 5개/km."""
    if not re.search(r"\d[가-힣]{0,2}$", before(match)):
        return None
    return said(f"퍼 {read_unit(match[1], may_lead=False)[1]}")


@rule(f"(?<![A-Za-z\\d])(?<!\\d )({UNIT})")
def bare_unit(match: Match, draft: SpeechDraft) -> str | None:
    """Read a unit that has no number, as in 몇 km. Capitals and English words are left to other rules."""
    unit, left = match[0], before(match)
    asked = re.search(r"(?:몇|단위[는가:]?) ?$", left) and unit not in CURRENCIES
    lookalike = re.fullmatch(
        r"[A-Z]+|.|[a-z]\^?[23]|in|bar|bit|day|ton|min|ha|pm|Ah|cd|cc|gal|hp|mi|Pa", unit
    )
    in_brackets = re.fullmatch(r"m\^?[23]|min|Pa", unit) and left[-1:] in ("(", "[")
    if not (asked or in_brackets) and (lookalike or re.search(r"[A-Za-z] $", left)):
        return None
    return said(read_unit(unit, may_lead=False)[1])
