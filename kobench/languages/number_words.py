"""Finding numbers in text, whether in digits, words or both. `quantities` is the way in."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache

from num2words import num2words

from kobench.languages.ko import numbers as korean
from kobench.languages.ko.aloud.counters import counter_at
from kobench.languages.ko.aloud.particles import only_particles

# A value, and whether a translation must keep it.
Mention = tuple[Decimal, bool]

_DIGITS = r"(?>\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40})(?:\.\d+)?+"
_DIGITS_WITH_COMMA = r"[1-9]\d{0,2}(?:[. ]\d{3})+(?!\d)(?:,\d+)?|\d+(?:[.,]\d+)?"
_DECIMAL_COMMA = frozenset(("es", "de", "fr", "it", "pt", "nl", "ru", "pl", "tr", "vi", "id"))


def _values(entries: str) -> dict[str, int]:
    pairs = (entry.split() for entry in entries.split(","))
    return {word: int(float(value)) for *words, value in pairs for word in words}


_SCALES = {
    "en": _values("dozen 12, hundred 100, thousand 1e3, million 1e6, billion 1e9, trillion 1e12"),
    "es": _values("docena docenas 12, mil 1e3, millón millones 1e6, billón billones 1e12"),
}
_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
}
# Words that hold a number which another language may or may not spell out.
_IMPLIED = {
    "en": _values(
        """once single jan 1, twice both pair couple double half halves twin twins binary ii feb 2,
        thrice triple trio triangle iii mar 3, quarter quarters quadruple iv apr 4, pentagon v 5,
        hexagon vi jun 6, week weekly vii jul 7, octagon viii aug 8, ix sep sept 9,
        decade decades teen teens teenager teenagers tens oct 10, nov 11, noon midnight dec 12,
        xiv fortnight 14, twenties 20, thirties 30, forties 40, fifties 50, sixties 60, seventies 70,
        eighties 80, nineties 90, century centuries hundreds 100, thousands millennium 1e3, millions 1e6,
        billions 1e9"""
    ),
    "es": _values(
        """primer 1, ambos ambas par doble mitad medio media ii 2, tercer tercio tercios triple iii 3,
        iv 4, década 10, mediodía medianoche 12, quincena 15, xviii 18, xix 19, xx 20, xxi 21,
        siglo cientos 100, miles 1e3"""
    ),
    "ko": _values(
        """첫 하루 1, 이틀 양쪽 양측 양국 절반 반 쌍 2, 사흘 석 삼각 3, 나흘 넉 사각 4, 닷새 오각 5,
        엿새 유월 육각 6, 이레 일주일 7, 여드레 팔각 8, 아흐레 9, 열흘 시월 10, 정오 자정 다스 12,
        보름 15"""
    ),
    "ja": _values(
        "ひとつ ひとり 初 元日 正月 1, ふたつ ふたり 両 半 倍 2, みっつ 3, よっつ 4, 正午 ダース 12"
    ),
}


def _decimal(digits: str, code: str) -> Decimal:
    if code in _DECIMAL_COMMA and re.fullmatch(r"[1-9]\d{0,2}(?:[. ]\d{3})+(?:,\d+)?|\d+,\d+", digits):
        return Decimal(re.sub("[. ]", "", digits).replace(",", "."))
    return Decimal(digits.replace(",", ""))


def _total(parts: Iterable[tuple[Decimal, bool]]) -> Decimal:
    """Add up numbers and scales (marked True): 2, hundred, 5, thousand is 205,000."""
    terms: list[tuple[Decimal, Decimal]] = []  # each with the scale that it was last multiplied by
    for value, is_scale in parts:
        factors = []
        while is_scale and terms and terms[-1][1] < value:
            factors.append(terms.pop()[0])
        terms.append((value * sum(factors) if factors else value, value if is_scale else Decimal(0)))
    return sum((value for value, _ in terms), Decimal(0))


@cache
def _vocabulary(code: str) -> tuple[dict[str, int], dict[str, int]]:
    """The cardinals and the ordinals that are one word each."""
    if code not in _SCALES:
        return {}, {}
    cardinals, ordinals = {}, {}
    for number in (*range(100), *range(100, 1000, 100)):
        cardinals[num2words(number, lang=code)] = number
        if 0 < number < 100:
            ordinals[num2words(number, lang=code, to="ordinal")] = number
    if code == "es":
        cardinals |= {word[:-2] + "as": n for word, n in cardinals.items() if word.endswith("ientos")}
        cardinals |= _values("un una 1, veintiún veintiuna 21, ciento 100")
        ordinals |= {word[:-1] + "a": number for word, number in ordinals.items()}
    return cardinals, ordinals | {f"{word}s": number for word, number in ordinals.items() if number > 2}


def european(text: str, code: str) -> Iterator[Mention]:
    """Numbers in a language that spaces its words. Number words are known for English and Spanish."""
    cardinals, ordinals = _vocabulary(code)
    scales, months = _SCALES.get(code, {}), _MONTHS.get(code, "").split()
    text = re.sub(r"\bpor ciento\b", "%", text)
    for short, scale in (("[kK]", "thousand"), ("[mM]", "million"), ("(?:B|bn)", "billion")):
        text = re.sub(rf"([$€£][\d.,]+){short}\b", rf"\1 {scale}", text)
    digits = _DIGITS_WITH_COMMA if code in _DECIMAL_COMMA else _DIGITS
    tokens = re.findall(rf"{digits}|[^\W\d_]+|[^\w\s-]", text)
    parts: list[tuple[Decimal, bool]] = []
    sure = False
    for previous, token, following in zip(
        [".", *tokens], [*tokens, "."], [*tokens[1:], ".", "."], strict=False
    ):
        word = token.lower()
        small = cardinals.get(word, ordinals.get(word))
        if word in scales:
            parts.append((Decimal(scales[word]), True))
            sure = sure or (word not in ("dozen", "docena", "docenas", "millones", "billones"))
            continue
        if parts and word in ("and", "y") and _continues(parts[-1], cardinals.get(following.lower()), word):
            continue
        if parts and (previous[0].isdigit() or not _continues(parts[-1], small, "")):
            yield _total(parts), sure
            parts, sure = [], False
        if token[0].isdecimal():
            parts, sure = [(_decimal(token, code), False)], not (token == "1" and following == "st")
        elif small is not None:
            sure = bool(parts) or small > (4 if word in ordinals else 1)
            parts.append((Decimal(small), False))
        elif word in months:
            # "May" and "March" are verbs too, and "April" is a name.
            dated = (
                following[0].isdigit()
                or previous[0].isdigit()
                or previous.lower() in ("in", "of", "en", "de")
            )
            if code != "en" or token[0].isupper() or word not in ("may", "march"):
                yield Decimal(months.index(word) + 1), dated or word not in ("may", "march", "april", "julio")
        elif word in _IMPLIED.get(code, {}):
            yield Decimal(_IMPLIED[code][word]), False


def _continues(last: tuple[Decimal, bool], value: int | None, joiner: str) -> bool:
    """Whether a number word adds to the one before: "twenty-one", but not "two three"."""
    size, is_scale = last
    if not value or (joiner == "and" and not is_scale):
        return False
    if is_scale:
        return value < size and size > 12
    return size in _ROUND and value < (100 if size >= 100 else 10)


_ROUND = frozenset((*range(20, 100, 10), *range(100, 1000, 100)))
_NUMERALS = {
    "ko": dict(zip(korean.DIGITS[1:], range(1, 10), strict=True)),
    "ja": dict(zip("〇一二三四五六七八九", range(10), strict=True)) | {"零": 0},
}
_UNITS = {
    "ko": _values("십 10, 백 100, 천 1e3, 만 1e4, 억 1e8, 조 1e12"),
    "ja": _values("十 10, 百 100, 千 1e3, 万 1e4, 億 亿 1e8, 兆 1e12"),
}
_NATIVE = {korean.native(n, before_counter=form): n for n in range(1, 100) for form in (True, False)}
_NATIVE_WORD = re.compile(
    f"(?<![가-힣])({'|'.join(sorted(_NATIVE, key=len, reverse=True))})(?=( ?)([가-힣]*))"
)
_SINO = "[일이삼사오육칠팔구십백천만억조]"
_KOREAN_UNIT = r"(?:[십백천]?(?:만(?!큼)|억|조(?!각))|[십백천])"
_AMOUNTS = {
    "ko": re.compile(
        f"(?:{_DIGITS})(?:{_KOREAN_UNIT}(?: ?(?:{_DIGITS}){_KOREAN_UNIT}"
        f"|(?<!조) ?(?:{_DIGITS})(?![\\d월])| ?[십백천][만억]?(?= ?원))*)?"
        r"|(?<![가-힣\d])[제수]?"
        f"(?P<words>{_SINO}+(?:(?<=[만억조]) {_SINO}(?:{_SINO}+|(?= [원명개])))*)"
    ),
    "ja": re.compile(f"(?:{_DIGITS}|[〇零一二三四五六七八九十百千万億亿兆])+"),
}
_JAPANESE_COUNTER = re.compile("[つ人個本枚年月日時分秒歳回円匹冊台倍番階度件]")


def east_asian(text: str, code: str) -> Iterator[Mention]:
    """Numbers in Korean, Japanese or Chinese, which count in ten thousands."""
    script = "ko" if code == "ko" else "ja"
    for found in _AMOUNTS[script].finditer(text):
        rest = text[found.end() : found.end() + 12]
        if script == "ko" and found["words"]:
            yield from _sino_korean_words(found["words"], rest)
            continue
        if script == "ko" and found[0].endswith("조") and text[: found.start()].rstrip()[-1:] in ("제", "법"):
            yield _east_asian_value(found[0][:-1], script), True  # an article of a law, not trillions
            continue
        value = _east_asian_value(found[0], script)
        counted = bool(_JAPANESE_COUNTER.match(rest)) and found[0] + rest[:1] != "十分"
        # 1 often stands for "a" or "per": 1년, 1인당.
        yield value, value != 1 and (found[0][0].isdecimal() or counted)
    if script == "ko":
        yield from _native_korean_words(text)
    for word, implied in _IMPLIED[script].items():
        start = "(?<![가-힣])" if script == "ko" else ""
        end = "(?![가-힣]{2})" if len(word) == 1 and script == "ko" else ""
        yield from ((Decimal(implied), False) for _ in re.finditer(start + word + end, text))


def _east_asian_value(written: str, script: str) -> Decimal:
    numerals, units = _NUMERALS[script], _UNITS[script]
    if script == "ja":  # 二〇二四 is positional
        written = "".join(str(numerals.get(character, character)) for character in written)
    return _total(
        (Decimal(units[token]), True)
        if token in units
        else (Decimal(numerals.get(token) or token.replace(",", "")), False)
        for token in re.findall(f"{_DIGITS}|[^\\s.,]", written)
    )


def _sino_korean_words(syllables: str, rest: str) -> Iterator[Mention]:
    """이십 년 is a number, and 이사 and 사이 are not: a numeral is well formed and has a counter."""
    for end in range(min(len(syllables), 48), 0, -1):  # the 일 of 십오일 is the counter
        numeral, following = syllables[:end].strip(), syllables[end:] + rest
        value = _east_asian_value(numeral, "ko")
        if korean.sino(int(value)).replace(" ", "") not in (
            numeral.replace(" ", ""),
            numeral.removeprefix("일"),
        ):
            continue
        word = following.lstrip()
        counter = counter_at(word)
        if counter and only_particles(word[len(counter) :]):
            yield value, len(numeral) > 1 and following[0] == " "
            return
        if len(numeral) > 1 and only_particles(following):
            yield value, False
            return


def _native_korean_words(text: str) -> Iterator[Mention]:
    for found in _NATIVE_WORD.finditer(text):
        numeral, space, word = found.groups()
        counter = counter_at(word)
        counted = bool(counter) and only_particles(word[len(counter) :])
        stands_alone = numeral not in ("한", "두", "세", "네") and only_particles(word)
        if counted or space or stands_alone:
            value = _NATIVE[numeral]
            yield Decimal(value), value > 1 and counted and bool(space) and counter not in ("번째", "가지")
