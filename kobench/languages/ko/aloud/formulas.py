"""Arithmetic, algebra and chemistry. Symbols become words, and the numbers are left for `amounts`."""

import re

from kobench.languages.ko.aloud.amounts import UNIT, read_unit
from kobench.languages.ko.aloud.characters import english_number, spell
from kobench.languages.ko.aloud.draft import (
    END,
    NUMBER,
    START,
    Match,
    SpeechDraft,
    after,
    before,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import UNITS, read_number
from kobench.languages.language import any_of, readings, word_list

_OPERATORS = readings("ko", "operators")
_COMPARISONS = {
    "<": "보다 작",
    ">": "보다 크",
    "≤": "보다 작거나 같",
    "≥": "보다 크거나 같",
    "≠": "과(와) 같지 않",
}
# The copula after a comparison becomes its adjective's ending: after a consonant, and after 크.
_ENDINGS = {
    "일 ": ("을 ", "클 "),
    "인 ": ("은 ", "큰 "),
    "이면": ("으면", "크면"),
    "이므로": ("으므로", "크므로"),
    "이고": ("고", "크고"),
    "이며": ("으며", "크며"),
    "이다": ("다", "크다"),
    "입니다": ("습니다", "큽니다"),
    "": ("다", "크다"),
}
_LATEX = readings("ko", "latex")
_FUNCTIONS = {"sin": "사인", "cos": "코사인", "tan": "탄젠트", "log": "로그", "ln": "자연로그"}
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿ", "0123456789-n")

_ATOM = f"(?:{NUMBER}(?:[a-zπ]{{1,2}}|[%°])?|[A-Za-zα-ωΔ]{{1,2}}(?:\\d(?![\\d.]))?)(?![A-Za-z])"
_TERM = f"[-(√]{{0,4}}{_ATOM}(?:\\({_ATOM}\\))?[)⁰¹²³⁴-⁹ⁿ]{{0,6}}"
_OPERATOR = r"(?: ?[-+×*⋅÷/±^=<>≤≥≠] ?|(?<=[\da-z)])(?=\())"


@rule(r"\$(?=[^$\n]{0,80}[\\^=_]|[A-Za-z]\$)([^$\n가-힣]{1,200})\$(?!\d)|\\\((.{1,200}?)\\\)")
def latex_span(match: Match, draft: SpeechDraft) -> str:
    """Drop the delimiters around a LaTeX formula."""
    return (match[1] or match[2]).strip()


@rule(r"\\d?frac\{([^{}]+)\}\{([^{}]+)\}|\\sqrt\{([^{}]+)\}|\^\{([^{}]+)\}|\\([a-z]+|%)")
def latex(match: Match, draft: SpeechDraft) -> str | None:
    """Write a LaTeX command as plain text or words."""
    if re.search(r".[-+]", "|".join(part for part in match.groups() if part).replace("|-", "")):
        draft.doubt(match[0])  # speech has no brackets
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


@rule(r"(?<![A-Za-z\d_])([A-Za-zα-ω]|log)_(?:\{([^{}]{1,20})\}|(\d++|[A-Za-z](?![A-Za-z\d_])))")
def subscript(match: Match, draft: SpeechDraft) -> str:
    """Join a subscript to its letter, so that V_2 is said as V2 is."""
    index = match[2] or match[3]
    if not index.isalnum():
        draft.doubt(match[0])
    return match[1] + index


@rule(r"(?<!\|)\|(?=\S)([-+\w .^]{1,30})(?<=\S)\|(?!\|)")
def absolute_value(match: Match, draft: SpeechDraft) -> str | None:
    """Read the bars of |x| as 절댓값."""
    if re.search("[가-힣]|[A-Za-z]{3}", match[1]):
        return None
    if re.search(".[-+]", match[1]):
        draft.doubt(match[0])
    return f"{said('절댓값')} {match[1]}" + ("" if re.match(_OPERATOR, after(match)) else END)


@rule(f"(?<![\\w.])({NUMBER})[eE]([-+]?\\d{{1,3}})(?![\\dA-Za-z])")
def scientific(match: Match, draft: SpeechDraft) -> str:
    """Write 3e8 as 3×10^8."""
    return f"{match[1]}×10^{int(match[2])}"


@rule(f"(?P<power>(?<![\\d.])10(?:\\^-?\\d++|[⁰¹²³⁴-⁹⁻]++)) ?(?P<unit>{UNIT})")
def unit_of_power(match: Match, draft: SpeechDraft) -> str:
    """Read the unit that follows a power of ten."""
    return match["power"] + said(read_unit(match["unit"], may_lead=False)[1])


@rule(r"(?<![A-Za-z])([fgh]|sin|cos|tan)(?:\^-1|\^\(-1\)|⁻¹)")
def inverse(match: Match, draft: SpeechDraft) -> str:
    """Read the inverse of a function, such as f^-1."""
    return said(f"{_FUNCTIONS.get(match[1]) or spell(match[1])} 인버스")


@rule(r"(?<![A-Za-z])([fgy])(['′]{1,2}|″)(?=\(| ?=)")
def derivative(match: Match, draft: SpeechDraft) -> str:
    """Read the primes of a derivative, such as f'(x)."""
    primes = "프라임" if match[2] in ("′", "'") else "더블 프라임"
    return said(f"{spell(match[1])} {primes}")


@rule(r"(?<=[\dm]) ?[xX] ?(?=\d)| [xX] (?=[\d(])|<=|>=|(?<=[\w ])!=|(?<=[\da-z)])\*\*(?=\d)|sqrt(?=\()")
def typed_operator(match: Match, draft: SpeechDraft) -> str | None:
    """Write an operator that is typed in ASCII as its sign: <= becomes ≤."""
    if match[0] in (" x ", " X ") and not re.search(r"\d ?[^ ]{0,6}$", before(match)):
        return None
    if match[0] == "sqrt" and not re.match(r"\([\w.]+\)", after(match)):
        draft.doubt(match[0])  # speech has no brackets
    return {"<=": "≤", ">=": "≥", "!=": "≠", "**": "^", "sqrt": "√"}.get(match[0], "×")


@rule(r"(?<=[가-힣)])(?: ([-+/x*]) |/)(?=[가-힣(]|(?<= )[A-Z][가-힣])")
def between_words(match: Match, draft: SpeechDraft) -> str | None:
    """Read an operator between words in an equation, as in 넓이 = 가로 x 세로."""
    left = before(match)
    if not match[1]:
        if "=" in left + after(match):
            draft.doubt(match[0])
        return None
    if (
        match[1] == "x"
        and re.search("(?:[은는이가을를의에서로와과]|변수|미지수|실수|정수|자연수)$", left)
        and "=" not in left
    ):
        return None
    if "=" in left + after(match):
        if left.endswith(")") or after(match).startswith("("):
            draft.doubt(match[1])  # speech has no brackets
        return f" {_OPERATORS[match[1].replace('x', '×')]} "
    if match[1] in "x*" or left.endswith(")"):
        draft.doubt(match[1])
    return None


@rule(r"(?<![A-Za-z])log(\d\d?) ?(?=[\d(a-z])(?<=[ \d])")
def logarithm(match: Match, draft: SpeechDraft) -> str | None:
    """Read a logarithm with its base, such as log2 8."""
    if not match[0].endswith(" ") and after(match)[0].isdigit():
        return None
    return f"{said('로그')} {match[1]}의 "


@rule(r"(?<![A-Za-z])(sin|cos|tan|log|ln)(?= ?[\d(θ]|(?: [a-z]|[xy])(?![a-z]))")
def function(match: Match, draft: SpeechDraft) -> str:
    """Read the name of a function, such as sin or log."""
    return said(_FUNCTIONS[match[1]])


@rule(
    f"(?<![A-Za-z\\d.,])(?P<formula>{_TERM}(?:{_OPERATOR}{_TERM}){{1,60}}+)"
    f"(?P<copula>(?: ?{any_of(filter(None, _ENDINGS))})?)"
)
def formula(match: Match, draft: SpeechDraft) -> str | None:
    """Read the operators and variables of a formula, an equation or a comparison."""
    written, copula = match["formula"], match["copula"]
    algebra = re.search(
        r"\d[a-z]? ?- ?[a-z](?![a-z])|(?<![A-Za-z])[a-z] ?- ?[\da-z](?![a-z])|\d / \d|\d - \d"
        r"|[²³⁴)] ?-|\d ?- ?\(|(?<![A-Za-z])[a-zπ]/(?:\d|[a-z](?![a-z]))|\d/[a-zπ](?![a-z])",
        written,
    )
    if not algebra and not re.search(r"[+×*⋅÷±^=<>≤≥≠]", written):
        return None
    if re.fullmatch(f"{NUMBER}[kc]?m\\^[23]|.*/s\\^2", written):
        return None
    unit = re.match(UNIT, written)
    if unit and re.search(r"\d $", before(match)) and (len(unit[0]) > 1 or unit[0] in "mgL"):
        return None  # the end of an amount, as in 4000 mg = 4 g
    if re.search(r"[-+×*÷/^] ?\(|\) ?[-+×*÷/^(²³]|[\da-z]\([^)]*[-+]|\)[a-z]", written + after(match)[:1]):
        draft.doubt(written)  # speech has no brackets
    sides = re.split(" ?([<>≤≥≠]) ?", written)
    words = [_read_side(side) for side in sides[::2]]
    if len(sides) == 1:
        return words[0] + copula
    if not copula and re.match("[가-힣]", after(match)):
        draft.doubt(written)
    subject = "은(는)" if copula.lstrip() in ("", "이다", "입니다") else "이(가)"
    pairs = zip(words, words[1:], sides[1::2], strict=False)
    claims = "고, ".join(f"{left}{subject} {right}{_COMPARISONS[sign]}" for left, right, sign in pairs)
    regular, of_large = _ENDINGS[copula.lstrip()]
    sentence = claims[:-1] + of_large if claims.endswith("크") else claims + regular
    return sentence if copula else sentence + END


def _read_side(written: str) -> str:
    written = re.sub(r"(?<![\d.,])(\d{1,9})/([1-9]\d{0,8})(?![\d.])", _fraction_or_division, written)
    written = re.sub(r"(?<=[\d)])(?=\()", "×", written)
    written = re.sub(r"(?<![^-+×*⋅÷/=(^ ])(?<![\w)] )-", " 마이너스 ", written)
    written = re.sub(r"(\d?)([A-Za-z]+)(\d?)", _read_variables, written)
    written = re.sub(r" ?\^ ?\(?( ?마이너스 )?", lambda power: "^-" if power[1] else "^", written)
    written = re.sub(r" ?(?<!\^)([-+×*⋅÷/±]) ?", lambda sign: f" {_OPERATORS[sign[1]]} ", written)
    written = re.sub(" ?= ?", "은(는) ", re.sub("[()]", "", written))
    return re.sub(" +", " ", written).strip()


def _fraction_or_division(match: Match) -> str:
    """Give a fraction such as 1/2 a slash that is no operator. 6/2 stays a division."""
    return f"{match[1]}⁄{match[2]}" if int(match[1]) % int(match[2]) else match[0]


def _read_variables(match: Match) -> str:
    digit, letters, index = match.groups()
    if digit and letters in UNITS and (len(letters) > 1 or letters in "mg"):
        return match[0]
    return digit + said(spell(letters) + (f" {english_number(int(index))}" if index else ""))


@rule(f"(?P<raised>[⁰¹²³⁴-⁹⁻ⁿ]+)|(?<=[\\w){END}])\\^(?P<power>-?(?:{NUMBER}|[a-z]|{START}[가-힣]+{END}))")
def power(match: Match, draft: SpeechDraft) -> str | None:
    """Read an exponent: 2^3 becomes 2의 세제곱."""
    if re.search(
        r"(?:\d ?|/|[kcm])[ms]$|(?<![A-Za-z])m$", match.string[max(0, match.start() - 4) : match.start()]
    ):
        return None  # square metres
    if re.search(r"(?:더하기|빼기|플러스|[-+])[^()]*\)$", before(match)):
        draft.doubt(match[0])  # speech has no brackets
    exponent = match["power"] or match["raised"].translate(_SUPERSCRIPTS)
    if exponent in ("2", "3"):
        name = said("제곱" if exponent == "2" else "세제곱")
        return f"의{name}" if match.string[: match.start()][-1:].isdigit() else name
    size = exponent.lstrip("-")
    words = read_number(size) if re.fullmatch(NUMBER, size) else size
    return f"의 {'마이너스 ' if exponent[0] == '-' else ''}{words} 제곱{END}"


@rule(r"(?:(?<=\d)|(?<=(?<![A-Za-z])[nkr]))!(?= ?[=+×*/÷]| ?[은는을를의와과]\b|[이가] |보다|이[다고면]|입니)")
def factorial(match: Match, draft: SpeechDraft) -> str:
    """Read the exclamation mark of 5! as 팩토리얼."""
    return said("팩토리얼")


# Chemical formulas and ions are said by their letters, as a teacher reads them out: NaCl is 엔에이 씨엘.
_ELEMENT = any_of(word_list("ko", "elements"))
_ATOMS = f"{_ELEMENT}(?:[1-9]\\d?)?"
_PART = f"(?:{_ATOMS}|\\((?:{_ATOMS}){{1,6}}\\)[2-9])"
# A sign is a charge only where no term follows it: Na+ 이온, but not Na+Cl or H2 + O2.
_CHARGE = r"[²³⁴]?[⁺⁻]|\^\{?[2-4]?[+-]\}?(?![\dA-Za-z])|[+-](?![\dA-Za-z(+-])(?! [\dA-Za-z(])"
_STATES = {"aq": "수용액", "s": "고체", "l": "액체", "g": "기체"}
_RAISED_CHARGE = str.maketrans("²³⁴⁺⁻", "234+-")


@rule(
    f"(?<![A-Za-z°])(?P<body>{_PART}{{1,16}})(?P<charge>{_CHARGE})?(?![A-Za-z\\d]|\\.\\d)"
    f"(?:\\((?P<state>{any_of(_STATES)})\\))?"
)
def compound(match: Match, draft: SpeechDraft) -> str | None:
    """Read a chemical formula or an ion by its letters: NaCl is 엔에이 씨엘."""
    body, charge = match["body"], (match["charge"] or "").translate(_RAISED_CHARGE).strip("^{}")
    parts = re.findall(f"{_ELEMENT}|\\d+", body)
    several = sum(not part.isdigit() for part in parts) > 1
    # Capitals alone are an acronym or a model's name, and one symbol alone is a word, a unit or a variable.
    is_formula = several and re.search(r"[a-z(]|\d[A-Z]", body) and not re.fullmatch(r"[A-Z]{2,}s", body)
    is_ion = charge and (len(body) > 1 or match["charge"] not in "+-" or re.match(" ?이온", after(match)))
    if (
        match["charge"] == "-"
        and re.match("(?!이온)[가-힣]", after(match))
        and not starts_with_particle(after(match))
    ):
        return None  # a hyphen
    if not (is_formula or is_ion or re.fullmatch(r"[A-Z][a-z][2-9]|[HONF]2", body)):
        return None
    if re.search(r"[a-z]{2} $", before(match)) and not re.search(r"\d", body):
        return None  # a name in an English phrase
    words = [english_number(int(part)) if part.isdigit() else spell(part) for part in parts]
    if len(charge) == 2:
        words.append(english_number(int(charge[0])))
    if charge:
        words.append("플러스" if charge.endswith("+") else "마이너스")
    if match["state"]:
        words.append(_STATES[match["state"]])
    return said(" ".join(words))
