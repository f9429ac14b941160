"""Characters before the rules see them, and the symbols that the rules left."""

import re
import unicodedata

from kobench.languages.ko.aloud.draft import (
    END,
    PAUSE,
    START,
    Draft,
    Match,
    after,
    before,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import CURRENCIES, native
from kobench.languages.word_lists import any_of, readings

_SAME_AS = {"〜": "~", "∼": "~", "−": "-", "–": "-", "‐": "-", "‑": "-", "㎡": "m²", "㎢": "km²", "㎠": "cm²"}
_SAME_AS |= {
    "㎥": "m³",
    "㎤": "cm³",
    "˚": "°",
    "ƒ": "f",
    "∙": "·",
    "｢": "「",
    "｣": "」",
    "․": "·",
    "∆": "Δ",
    "µ": "μ",
    "∕": "/",
    "\u00a0": " ",
    START: "",
    END: "",
    PAUSE: "",
}
_HANJA = "\u3400-\u9fff\uf900-\ufaff"
_IN_CODE = readings("ko", "code_symbols")
_NAMES = readings("ko", "symbols") | {sign: name for sign, name in CURRENCIES.items() if len(sign) == 1}
_SPEAKS_OF_FORMAT = re.compile(
    "형식|서식|양식|마크다운|[Mm]arkdown|별표|강조|하이라이트|굵[게은]|기울|불[릿렛]"
)

_SPEAKS_OF_BRACKETS = re.compile("대괄호|꺾쇠|화살괄호|자리 ?표시|플레이스 ?홀더")


@rule(
    f"{any_of(_SAME_AS)}|(?<=\\d)[，．：](?=\\d)"
    f"|[＃-＆＊＋－／-９＜-＞＠-～￠-￦℃℉ℓ\u2126₀-₉㎀-㏟]|[¼-¾⅐-⅞Ⅰ-Ⅻ]|(?![0-9])\\d"
)
def plain_character(match: Match, draft: Draft) -> str:
    character = match[0]
    if character in _SAME_AS:
        return _SAME_AS[character]
    if "₀" <= character <= "₉":
        if before(match).endswith("log"):
            return unicodedata.normalize("NFKC", character) + ("" if re.match("[₀-₉]", after(match)) else " ")
        if not re.search(r"[A-Za-zα-ω)₀-₉]$", before(match)):
            draft.doubt(before(match)[-8:].split(" ")[-1] + character)  # a base, or a combination
    if character.isdecimal():
        return str(int(character))
    if "Ⅰ" <= character <= "Ⅻ":
        return str(ord(character) - ord("Ⅰ") + 1)
    plain = unicodedata.normalize("NFKC", character).replace("∕", "/")
    return f" {plain}" if "⁄" in plain and before(match)[-1:].isdigit() else plain


@rule(
    r"(?<![\dA-Za-z*])(?P<stars>\*{1,3})(?=[^\s*)'\"’”])(?P<words>[^*\n]{1,200})(?<=\S)(?P=stars)"
    r"|(?m:^ *(?P<bullet>[*-]) (?=\D))|(?<![\dA-Za-z*])\*{3,9}(?![\dA-Za-z*])|(?<=[:(\"'“‘]) ?\*(?![\w*])"
)
def format_example(match: Match, draft: Draft) -> str | None:
    """Say the asterisks that show a format, as in `예: *강조한 부분*`. `markdown` drops the others."""
    speaks_of_format = _SPEAKS_OF_FORMAT.search(match.string)
    if match["bullet"] == "-":
        return f"{said('하이픈')} " if speaks_of_format else None
    if match["bullet"]:
        return f"{said('별표')} "
    if not match["words"]:
        return said(_asterisks(match[0].strip()))
    is_shown = re.search(r"[:(,\"'“‘] ?$", before(match)) or re.match(r"처럼|[와과] 같|[.)]?$", after(match))
    if not speaks_of_format and not (is_shown and match["stars"] == "*"):
        return None
    stars = said(_asterisks(match["stars"]))
    return f"{stars} {match['words']} {stars}"


@rule(r"(?<![\w\[])(?:\[(?P<square>[^\W\d][^\[\]\n]{1,60})\]|<<(?P<angle>[^<>\n]{1,80})>>)")
def bracketed_example(match: Match, draft: Draft) -> str | None:
    """Say the brackets that show a format, as in `[이름] 같은 자리 표시자`."""
    is_shown = re.search(r"예(?:를 들어|를 들면|시)?[:,]? ?$", before(match))
    is_shown = is_shown or re.match(r"[와과]? ?같[은이]|처럼", after(match))
    if not is_shown and not _SPEAKS_OF_BRACKETS.search(match.string):
        return None
    brackets = "대괄호" if match["square"] else "이중 꺾쇠괄호"
    return f"{said(brackets)} 안의 {match['square'] or match['angle']}{END}"


def _asterisks(run: str) -> str:
    return "별표" if len(run) == 1 else f"별표 {native(len(run))} 개"


@rule(
    r"(?<![\dA-Za-z*])(\*{1,3})(?=[^\s*)'\"’”])([^*\n]{1,200})(?<=\S)\1|`([^`\n]{1,200})`"
    r"|(?m:^ *(?:#{1,6} |[•-] (?=\D)|[※▶■□●◆▲☞ㆍ·] ?))"
)
def markdown(match: Match, draft: Draft) -> str:
    return match[2] or match[3] or ""


@rule(f"(?<=[가-힣])[\"'’”]? ?[(\\[](?P<hanja>[{_HANJA}][{_HANJA} ·]*+)(?:[)\\]]|(?P<more>[,:] ?))")
def hanja_gloss(match: Match, draft: Draft) -> str:
    """효도(孝道) is said once."""
    opening = match[0][: match.start("hanja") - match.start()]
    return opening if match["more"] else opening[:-1].rstrip()


@rule(r"(?<![=+&|<>!-])(?:===?|\+\+|&&|\|\||[-+*/%]=|<<|>>|::)(?![=+&|<>])")
def code_operator(match: Match, draft: Draft) -> str | None:
    if match[0] in ("<<", ">>", "::") and not re.search(r"[\dA-Za-z] ?$", before(match)):
        return None  # quotation marks
    if match[0] == "||" and ("|" in before(match) + after(match) or not before(match).strip()):
        return None  # absolute values
    if match[0] == "||" and before(match).endswith(" ") != after(match).startswith(" "):
        draft.doubt(match[0])
    return said(" ".join(_IN_CODE[mark] for mark in match[0]))


@rule(
    r"(?<=[A-Za-z)]) ?% ?(?=[\dA-Za-z(])|(?<=\d) % (?=\d)|(?<=[\dA-Za-z)]) ?(?://|[-=]>) ?(?=[\dA-Za-z(])"
    r"|(?<![\w!?)])!(?=[A-Za-z(])|(?<=[A-Za-z])\[[-\w]{0,9}:[-\w:]{0,9}\]|#(?:include|define)"
)
def code_without_a_reading(match: Match, draft: Draft) -> None:
    """A remainder, a floor division, an arrow, a negation or a slice, which a voice would skip or misread."""
    draft.doubt(match[0])


@rule(r"(?<=[A-Za-z\d])_(?=[A-Za-z\d])|(?<=[A-Za-z]{2})\.(?=[a-z]\w*\()|(?<=[A-Za-z\d])\(\)")
def in_identifier(match: Match, draft: Draft) -> str:
    return {"_": said("언더바"), ".": said("닷")}.get(match[0], "")


@rule(f"(?<=[가-힣A-Za-z){END}])(?P<gap> ?)~(?P=gap)(?=\\(?[가-힣A-Za-z{START}])")
def range_of_words(match: Match, draft: Draft) -> str | None:
    """서울~부산, but not the drawn-out end of 좋아요~."""
    if re.search("(?:[어아해네세에예까래게지군]요|니다|죠)$", before(match)):
        return " "
    return "부터 " if re.match(r"[^ ]*까지", after(match)) else "에서 "


@rule(r"(?<![\w.)\]\"'”’%])\.(?=\d)")
def bare_decimal(match: Match, draft: Draft) -> str:
    return "0."


@rule(r"(?:#|(?<![A-Za-z])No\. ?)(\d{1,6})(?![\dA-Za-z])번?")
def numbered(match: Match, draft: Draft) -> str:
    return f"{said(match[1])} 번{END}"


@rule(r"(?<!_)_{2,}")
def blank(match: Match, draft: Draft) -> str:
    return said("빈칸")


@rule(f"(?<=[\\w){END}]) ?(?P<sign>[=+*≈/]|-(?= ))(?![=+*>]) ?(?=[\\w(?√{START}]|$)")
def operator_between_words(match: Match, draft: Draft) -> str | None:
    """An operator whose sides are phrases, as in 사과 3개 + 배 2개."""
    left, right = before(match), after(match)
    if match["sign"] == "=":
        return "은(는)" + (" " if right[:1] not in ("", "?") else "")
    if match["sign"] == "≈":
        return "은(는) 약 "
    divides = re.search(r"(?:\d ?[^ ]*[A-Za-z가-힣%]|\))$", left) and re.match(r"[\d(]", right)
    if match["sign"] == "/" and divides:
        draft.doubt(f"{left.split(' ')[-1]}{match[0]}{right.split(' ')[0]}")  # or "per", or "and"
        return " 나누기 "
    if match["sign"] == "+":
        joins = right[:1] not in ("", "?") and match[0] in ("+", " + ")
        counted = re.search(r"\d", left + right) and not starts_with_particle(re.sub("[^가-힣].*", "", right))
        return " 더하기 " if joins and counted else None
    in_equation = re.search(r"=|은\(는\)", match.string)
    if match["sign"] != "/" and re.search(r"\d ?[^ ]*$", left) and right[:1].isdigit():
        if match["sign"] == "-" and not in_equation:
            draft.doubt(match[0])  # or a dash
        return " 곱하기 " if match["sign"] == "*" else " 빼기 "
    if match[0].startswith(" ") and re.search(r"\d", left) and in_equation:
        draft.doubt(match[0])  # left unread
    return None


@rule(r"△(?=[A-Z]{3})|(?<![^ (])-(?=[a-z](?![A-Za-z])|[√π∞])")
def before_letters(match: Match, draft: Draft) -> str:
    return said("마이너스" if match[0] == "-" else "삼각형")


@rule(any_of(_NAMES))
def symbol(match: Match, draft: Draft) -> str | None:
    if re.search("[Ͱ-Ͽ]$", before(match)) or re.match("[Ͱ-Ͽ]", after(match)):  # a Greek word
        return None
    if match[0] in "∑Σ∫" or (match[0] == "√" and after(match).startswith("(")):
        draft.doubt(match[0])  # how far it reaches cannot be heard
    return said(_NAMES[match[0]])


@rule(f"(?<=[가-힣A-Za-z{END}])-(?={START})|(?<={END})[-/](?=[가-힣])|(?<={END})[/⁄](?={START})")
def joiner(match: Match, draft: Draft) -> str:
    return " "


# All but Hangul, Latin letters, and the punctuation that a voice takes for a pause.
_UNREAD = re.compile(
    r"[^\s가-힣A-Za-zÀ-ÖÙ-öù-ÿĀ-ɏḀ-ỿ.,?!:;'\"()\[\]<>/~^·ㆍ…‘’“”「」『』《》〈〉【】—―，。、？！（）：；-]+"
    r"|(?<!\^)\^(?!\^)|~(?=\S)|(?<= )[<>](?= )|(?<=축 )-|(?<![A-Za-z])lim(?![A-Za-z])"
)


def unread(text: str) -> list[str]:
    """What is left that a Korean voice would skip or guess at."""
    return _UNREAD.findall(text)
