"""Arithmetic and algebra. Operators and variables become words; the numbers are left for `amounts`."""

import re

from kobench.languages.ko.aloud.draft import END, NUMBER, START, Draft, Match, after, rule, said, table
from kobench.languages.ko.aloud.letters import spell
from kobench.languages.ko.aloud.units import UNITS
from kobench.languages.ko.numbers import read_number

_OPERATORS = table("+ 더하기, - 빼기, ×|*|⋅ 곱하기, ÷|/ 나누기, ± 플러스마이너스")
_COMPARISONS = {
    "<": "보다 작다",
    ">": "보다 크다",
    "≤": "보다 작거나 같다",
    "≥": "보다 크거나 같다",
    "≠": "과(와) 같지 않다",
}
_LATEX = table(
    "times|cdot ×, div ÷, pm ±, le|leq ≤, ge|geq ≥, ne|neq ≠, pi π, infty ∞, alpha α, beta β, theta θ, % %"
)
_FUNCTIONS = table("sin 사인, cos 코사인, tan 탄젠트, log 로그, ln 자연로그")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", "0123456789-n")

_ATOM = f"(?:{NUMBER}(?:[a-zπ]{{1,2}}|[%°])?|[A-Za-zπθαβ]{{1,2}})(?![A-Za-z])"
_TERM = f"[-(√]{{0,4}}{_ATOM}(?:\\({_ATOM}\\))?[)⁰¹²³⁴-⁹ⁿ]{{0,6}}"
_OPERATOR = r"(?: ?[-+×*⋅÷/±^=<>≤≥≠] ?|(?<=[\da-z)])(?=\())"


@rule(r"\$(?=[^$\n]{0,80}[\\^=]|[a-z]\$)([^$\n가-힣]{1,200})\$(?!\d)|\\\((.{1,200}?)\\\)")
def latex_span(match: Match, draft: Draft) -> str:
    return (match[1] or match[2]).strip()


@rule(r"\\d?frac\{([^{}]+)\}\{([^{}]+)\}|\\sqrt\{([^{}]+)\}|\^\{([^{}]+)\}|\\([a-z]+|%)")
def latex(match: Match, draft: Draft) -> str | None:
    if match[1]:
        return f"{match[2]}{END}분의 {match[1]}"
    if match[3] or match[4]:
        return f"√{match[3]}" if match[3] else f"^{match[4]}"
    if match[5] in ("newline", "n", "quad", "left", "right"):
        return " "
    if match[5] not in _LATEX | _FUNCTIONS:
        draft.doubt(match[0])
        return None
    return _LATEX.get(match[5], match[5])


@rule(r"(?<=[\dm]) ?[xX] ?(?=\d)|<=|>=|(?<=[\w ])!=")
def typed_operator(match: Match, draft: Draft) -> str:
    return {"<=": "≤", ">=": "≥", "!=": "≠"}.get(match[0], "×")


@rule(r"(?<![A-Za-z])(sin|cos|tan|log|ln)(?= ?[\d(θ]| ?[a-z](?![a-z]))")
def function(match: Match, draft: Draft) -> str:
    return said(_FUNCTIONS[match[1]])


@rule(f"(?<![A-Za-z\\d.,]){_TERM}(?:{_OPERATOR}{_TERM}){{1,60}}+")
def formula(match: Match, draft: Draft) -> str | None:
    written = match[0]
    algebra = re.search(
        r"\d[a-z]? ?- ?[a-z](?![a-z])|(?<![A-Za-z])[a-z] ?- ?[\da-z](?![a-z])|\d / \d|\d - \d", written
    )
    if not algebra and not re.search(r"[+×*⋅÷±^=<>≤≥≠]", written):
        return None
    if re.fullmatch(f"{NUMBER}[kc]?m\\^[23]|.*/s\\^2", written):
        return None
    if re.search(r"[-+×*÷/^] ?\(|\) ?[-+×*÷/^(²³]|[\da-z]\(.*[-+]", written):
        draft.doubt(written)  # speech has no brackets
    sides = re.split(" ?([<>≤≥≠]) ?", written)
    words = [_read_side(side) for side in sides[::2]]
    if len(sides) == 1:
        return words[0]
    if len(sides) > 3 or re.match("[가-힣]", after(match)):
        draft.doubt(written)
    claims = zip(words, words[1:], sides[1::2], strict=False)
    return ", ".join(f"{left}은(는) {right}{_COMPARISONS[sign]}" for left, right, sign in claims) + END


def _read_side(written: str) -> str:
    written = re.sub(r"(?<![\d.,])(\d{1,9})/([1-9]\d{0,8})(?![\d.])", _fraction_or_division, written)
    written = re.sub(r"(?<=[\d)])(?=\()", "×", written)
    written = re.sub(r"(?<![^-+×*⋅÷/=(^ ])(?<![\w)] )-", " 마이너스 ", written)
    written = re.sub(r"(\d?)([A-Za-z]+)", _read_variables, written)
    written = re.sub(r" ?\^ ?\(?( 마이너스 )?", lambda power: "^-" if power[1] else "^", written)
    written = re.sub(r" ?(?<!\^)([-+×*⋅÷/±]) ?", lambda sign: f" {_OPERATORS[sign[1]]} ", written)
    written = re.sub(" ?= ?", "은(는) ", re.sub("[()]", "", written))
    return re.sub(" +", " ", written).strip()


def _fraction_or_division(match: Match) -> str:
    """6/2 is a division; 1/2 is a fraction, which gets the slash that is no operator."""
    return f"{match[1]}⁄{match[2]}" if int(match[1]) % int(match[2]) else match[0]


def _read_variables(match: Match) -> str:
    digit, letters = match.groups()
    if digit and letters in UNITS and (len(letters) > 1 or letters in "mg"):
        return match[0]
    return digit + said(spell(letters))


@rule(f"(?P<raised>[⁰¹²³⁴-⁹⁻ⁿ]+)|(?<=[\\w){END}])\\^(?P<power>-?(?:{NUMBER}|[a-z]|{START}[가-힣]+{END}))")
def power(match: Match, draft: Draft) -> str | None:
    if re.search(
        r"(?:\d ?|/|[kcm])[ms]$|(?<![A-Za-z])m$", match.string[max(0, match.start() - 4) : match.start()]
    ):
        return None  # square metres
    exponent = match["power"] or match["raised"].translate(_SUPERSCRIPTS)
    if exponent in ("2", "3"):
        return ("의" if match.string[: match.start()][-1:].isdigit() else "") + said(
            "제곱" if exponent == "2" else "세제곱"
        )
    size = exponent.lstrip("-")
    words = read_number(size) if re.fullmatch(NUMBER, size) else size
    return f"의 {'마이너스 ' if exponent[0] == '-' else ''}{words} 제곱{END}"


@rule(r"(?<=\d)!(?= ?[=+×*/÷]|[은는이가을를의] )")
def factorial(match: Match, draft: Draft) -> str:
    return said("팩토리얼")
