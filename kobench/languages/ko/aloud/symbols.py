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
    any_of,
    before,
    rule,
    said,
    table,
)
from kobench.languages.ko.aloud.particles import starts_with_particle
from kobench.languages.ko.aloud.units import CURRENCIES

_SAME_AS = {"〜": "~", "∼": "~", "−": "-", "–": "-", "‐": "-", "‑": "-", "㎡": "m²", "㎢": "km²", "㎠": "cm²"}
_SAME_AS |= {"㎥": "m³", "㎤": "cm³", "˚": "°", "∕": "/", "\u00a0": " ", START: "", END: "", PAUSE: ""}
_NAMES = table(
    """% 퍼센트, & 앤드, + 플러스, × 곱하기, ÷ 나누기, ± 플러스마이너스, √ 루트, ∞ 무한대, ° 도,
    @ 골뱅이, ∠ 각, ∑|Σ 시그마, ∫ 인테그랄, π 파이, α 알파, β 베타, γ 감마, δ|Δ 델타, ε 엡실론, θ 세타,
    λ 람다, μ|µ 뮤, σ 시그마, φ 피, ω|Ω 오메가, ρ 로, ♯ 샵, ♭ 플랫, ∴ 그러므로, ≈ 약"""
) | {sign: name for sign, name in CURRENCIES.items() if len(sign) == 1}


@rule(
    f"{any_of(_SAME_AS)}|(?<=\\d)[，．：](?=\\d)"
    f"|[＃-＆＊＋－／-９＜-＞＠-～￠-￦℃℉ℓ\u2126₀-₉㎀-㏟]|[¼-¾⅐-⅞Ⅰ-Ⅻ]|(?![0-9])\\d"
)
def plain_character(match: Match, draft: Draft) -> str:
    character = match[0]
    if character in _SAME_AS:
        return _SAME_AS[character]
    if character.isdecimal():
        return str(int(character))
    if "Ⅰ" <= character <= "Ⅻ":
        return str(ord(character) - ord("Ⅰ") + 1)
    plain = unicodedata.normalize("NFKC", character).replace("∕", "/")
    return f" {plain}" if "⁄" in plain and before(match)[-1:].isdigit() else plain


@rule(r"(?<![\w*])\*\*(?=\S)([^*\n]{1,200})\*\*|(?m:^#{1,6} |^[*•-] (?=\D))")
def markdown(match: Match, draft: Draft) -> str:
    return match[1] or ""


@rule(r"(?<![\w.)\]\"'”’%])\.(?=\d)")
def bare_decimal(match: Match, draft: Draft) -> str:
    return "0."


@rule(r"(?:#|(?<![A-Za-z])No\. ?)(\d{1,6})(?![\dA-Za-z])번?")
def numbered(match: Match, draft: Draft) -> str:
    return f"{said(match[1])} 번{END}"


@rule(r"(?<!_)_{2,}")
def blank(match: Match, draft: Draft) -> str:
    return said("빈칸")


@rule(f"(?<=[\\w){END}]) ?(?P<sign>[=+*]|-(?= ))(?![=+*>]) ?(?=[\\w(?√{START}]|$)")
def operator_between_words(match: Match, draft: Draft) -> str | None:
    """An operator whose sides are phrases, as in 사과 3개 + 배 2개."""
    left, right = before(match), after(match)
    if match["sign"] == "=":
        return "은(는)" + (" " if right[:1] not in ("", "?") else "")
    if match["sign"] == "+":
        joins = right[:1] not in ("", "?") and match[0] in ("+", " + ")
        counted = re.search(r"\d", left + right) and not starts_with_particle(re.sub("[^가-힣].*", "", right))
        return " 더하기 " if joins and counted else None
    if re.search(r"\d[^ ]*$", left) and right[:1].isdigit():
        return " 곱하기 " if match["sign"] == "*" else " 빼기 "
    return None


@rule(r"△(?=[A-Z]{3})|(?<![^ (])-(?=[a-z](?![A-Za-z])|[√π∞])")
def before_letters(match: Match, draft: Draft) -> str:
    return said("마이너스" if match[0] == "-" else "삼각형")


@rule(any_of(_NAMES))
def symbol(match: Match, draft: Draft) -> str | None:
    if re.search("[Ͱ-Ͽ]$", before(match)) or re.match("[Ͱ-Ͽ]", after(match)):  # a Greek word
        return None
    return said(_NAMES[match[0]])


@rule(f"(?<=[가-힣A-Za-z{END}])-(?={START})|(?<={END})[-/](?=[가-힣])|(?<={END})[/⁄](?={START})")
def joiner(match: Match, draft: Draft) -> str:
    return " "


@rule("[≤≥≠∈∉⊂⊃∪∩∂∇→←↔⇒^]")
def unread(match: Match, draft: Draft) -> None:
    if match[0] != "^" or "^" not in before(match)[-1:] + after(match)[:1]:  # ^^ is a smile
        draft.doubt(match[0])
