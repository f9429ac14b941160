"""Numbers with what they count or measure: counters, units, money, fractions, ranges and signs."""

import re
from decimal import Decimal

from kobench.languages.ko.aloud.counters import ALWAYS_COUNTS, counter_at, numeral, takes_native
from kobench.languages.ko.aloud.draft import (
    END,
    NUMBER,
    START,
    Draft,
    Match,
    after,
    before,
    near,
    only_particles,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import CURRENCIES, UNITS, digit_by_digit, read_number
from kobench.languages.numerals import UNIT_LIKE
from kobench.languages.word_lists import any_of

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
    """The words before the number, often none, and the words after it."""
    if may_lead and written in _LEADS:
        return _LEADS[written], _NAMES[written.split("/")[0]]
    products = (re.split("[·⋅ㆍ]", part.strip("()")) for part in written.split("/"))
    return "", " 퍼 ".join(" ".join(map(_read_power, factors)) for factors in products)


def has_lead(written: str) -> bool:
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
_WITH_CENTS = ("달러", "유로")


@rule(
    f"(?<![A-Za-z\\d])(?P<currency>{any_of(CURRENCIES)}) ?(?P<sign>-?)(?P<amount>{AMOUNT})"
    f"(?:(?P<scale>[kKMB]|bn| ?(?:thousand|[mb]illion|trillion))(?![A-Za-z]))?"
    f"(?: ?[~-] ?(?P=currency)?(?P<upper>{AMOUNT}))?(?P<again> ?(?:원|달러|유로|엔|파운드))?"
)
def money(match: Match, draft: Draft) -> str:
    """The currency is written first and said last."""
    name, amount, again = CURRENCIES[match["currency"]], match["amount"], match["again"] or ""
    if again and name.endswith(again.strip()) and only_particles(after(match)):
        again = ""
    if match["scale"] and re.fullmatch(r"[\d,.]{1,15}", amount):
        zeros = _ENGLISH_SCALES[match["scale"].strip().lower()]
        amount = f"{Decimal(amount.replace(',', '')).scaleb(zeros):f}"
    elif name.endswith(_WITH_CENTS) and not match["upper"] and re.fullmatch(r"[\d,]+\.\d\d", amount):
        whole, cents = amount.split(".")
        parts = [f"{whole} {name}"] if whole != "0" or cents == "00" else []
        parts += [f"{int(cents)} 센트"] if cents != "00" else []
        return match["sign"] + " ".join(parts) + END + again
    upper = f"~{match['upper']}" if match["upper"] else ""
    return f"{match['sign']}{amount}{upper} {name}{END}{again}"


@rule(
    f"(?<![\\d.,])(?P<price>{AMOUNT} ?(?:원|달러|엔|유로|명|개|회)){END}?/"
    f"(?P<per>{any_of(UNITS)}(?![A-Za-z])²?|시간|개월|[개명인일주월년분초회박](?![가-힣]))"
)
def rate(match: Match, draft: Draft) -> str:
    per = read_unit(match["per"])[1] if not "가" <= match["per"][0] <= "힣" else match["per"]
    each = {"월": "월", "년": "연", "일": "하루", "인": "일인당"}.get(per, f"{per}당")
    return f"{each} {match['price']}{END}"


@rule(f"(?<![\\d.,/])(?P<whole>\\d++)(?: ?[과와] ?| )(?P<fraction>{_FRACTION})")
def mixed_number(match: Match, draft: Draft) -> str | None:
    top, bottom = (Decimal(part.strip("√").replace(",", "")) for part in re.split("[/⁄]", match["fraction"]))
    if top >= bottom or len(match["whole"]) > 3:
        return None
    return f"{match['whole']}과(와) {match['fraction']}"


@rule(r"(?<![\d.,])(?<!\d, )([1-8]), ?([2-9])(?=[가-힣])")
def about(match: Match, draft: Draft) -> str | None:
    """2,3개 is "two or three"."""
    is_pair = int(match[2]) == int(match[1]) + 1 and counter_at(after(match)) in ALWAYS_COUNTS
    return f"{match[1]}~{match[2]}" if is_pair else None


@rule(f"(?<=[\\d가-힣%CFa-z){END}]) ?~ ?(?=[-+]?\\d|오[전후] ?\\d|영[상하] ?\\d|[월화수목금토일]요일)")
def range_of_phrases(match: Match, draft: Draft) -> str | None:
    """Both ends have their own unit, as in 9시~6시. `quantity` reads 3~5개, where they share one."""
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
def quantity(match: Match, draft: Draft) -> str:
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
    if re.match(
        "인[가데지]|일까(?!지)|일지|일 (?:때|경우|확률)", after(match)
    ):  # the copula, not people or days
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
        words = f"{first}{' ' if repeated not in ('', '월', '째') else ''}{repeated}{joint} {words}"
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
    """2t is no weight in a text that also speaks of t."""
    letter, around = match["unit"], f"{before(match)} {after(match)}"
    return bool(
        re.fullmatch(r"\d[a-zA-Z]", match["amount"] + letter)
        and re.search(f"(?<![\\w/])(?<!\\d ){letter}(?![A-Za-z])|[-+=] ?$", around)
    )


def _is_particle(word: str, counter: str, match: Match) -> bool:
    """Whether the word attached to a number is its particle, and not a counter that looks like one."""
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
    """3~4만 starts at 3만, but 5000~1만 does not."""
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
def bracketed_unit(match: Match, draft: Draft) -> str:
    """Engineers write 5[mV]."""
    return said(read_unit(match[1], may_lead=False)[1])


@rule(f"(?<![A-Za-z\\d.,/])\\d[\\d.,/]*+(?P<bracket>\\))? (?P<symbol>{UNIT_LIKE})")
def unknown_unit(match: Match, draft: Draft) -> None:
    """List a unit that will only be spelled: one with no known name, or one after a bracket."""
    if match["symbol"] in UNITS:
        if match["bracket"] and len(match["symbol"]) > 1:
            draft.doubt(match[0])
    elif not match["symbol"].isupper() and match["symbol"] not in CURRENCIES:
        draft.doubt(match[0])


@rule(f"(?<![A-Za-z])(?P<unit>{UNIT})(?:/(?P<per>[가-힣]))?")
def compound_unit(match: Match, draft: Draft) -> str | None:
    """Read ahead of formulas, which would take kg/m3 for a division."""
    unit, measured = match["unit"], re.search(r"(?:\d|몇) ?$", before(match))
    if not re.search("[/·⋅ㆍ]", match[0]) or (has_lead(unit) and measured):
        return None
    if not measured and not re.search(r"[A-Za-z]{2}|[\d²³]|^m/s$", unit):
        return None
    return said(read_unit(unit, may_lead=False)[1]) + (f" 퍼 {match['per']}" if match["per"] else "")


@rule(f"(?<=[\\d가-힣])/(?=[A-Za-z]{{2}}|[sh](?![A-Za-z]))({UNIT})")
def per_unit(match: Match, draft: Draft) -> str | None:
    if not re.search(r"\d[가-힣]{0,2}$", before(match)):
        return None
    return said(f"퍼 {read_unit(match[1], may_lead=False)[1]}")


@rule(f"(?<![A-Za-z\\d])(?<!\\d )({UNIT})")
def bare_unit(match: Match, draft: Draft) -> str | None:
    """A unit with no number, as in 몇 km. Capitals and English words are left to their own rules."""
    unit, left = match[0], before(match)
    asked = re.search(r"(?:몇|단위[는가:]?) ?$", left) and unit not in CURRENCIES
    lookalike = re.fullmatch(
        r"[A-Z]+|.|[a-z]\^?[23]|in|bar|bit|day|ton|min|ha|pm|Ah|cd|cc|gal|hp|mi|Pa", unit
    )
    in_brackets = re.fullmatch(r"m\^?[23]|min|Pa", unit) and left[-1:] in ("(", "[")
    if not (asked or in_brackets) and (lookalike or re.search(r"[A-Za-z] $", left)):
        return None
    return said(read_unit(unit, may_lead=False)[1])
