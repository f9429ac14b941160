"""Characters that are no numbers: symbols, acronyms, labels and addresses. English words stay as they are."""

import re
import unicodedata

from kobench.languages.ko.aloud.draft import (
    END,
    PAUSE,
    START,
    Match,
    SpeechDraft,
    after,
    before,
    near,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import CURRENCIES, digit_by_digit, native, sino
from kobench.languages.language import any_of, readings, word_list, word_table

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
def plain_character(match: Match, draft: SpeechDraft) -> str:
    """Replace a look-alike, full-width or composed character with its plain form."""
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
def format_example(match: Match, draft: SpeechDraft) -> str | None:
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
def bracketed_example(match: Match, draft: SpeechDraft) -> str | None:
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
def markdown(match: Match, draft: SpeechDraft) -> str:
    """Drop Markdown's marks and a list's bullets."""
    return match[2] or match[3] or ""


@rule(f"(?<=[가-힣])[\"'’”]? ?[(\\[](?P<hanja>[{_HANJA}][{_HANJA} ·]*+)(?:[)\\]]|(?P<more>[,:] ?))")
def hanja_gloss(match: Match, draft: SpeechDraft) -> str:
    """Drop the Hanja that repeats a word in brackets, so that 효도(孝道) is said once."""
    opening = match[0][: match.start("hanja") - match.start()]
    return opening if match["more"] else opening[:-1].rstrip()


@rule(r"(?<![=+&|<>!-])(?:===?|\+\+|&&|\|\||[-+*/%]=|<<|>>|::)(?![=+&|<>])")
def code_operator(match: Match, draft: SpeechDraft) -> str | None:
    """Read an operator of a programming language, such as == or ++."""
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
def code_without_a_reading(match: Match, draft: SpeechDraft) -> None:
    """List a remainder, an arrow, a negation or a slice in code, which a voice would skip or misread."""
    draft.doubt(match[0])


@rule(r"(?<=[A-Za-z\d])_(?=[A-Za-z\d])|(?<=[A-Za-z]{2})\.(?=[a-z]\w*\()|(?<=[A-Za-z\d])\(\)")
def in_identifier(match: Match, draft: SpeechDraft) -> str:
    """Read the underscore or dot in a program's identifier, and drop a call's empty brackets."""
    return {"_": said("언더바"), ".": said("닷")}.get(match[0], "")


@rule(f"(?<=[가-힣A-Za-z){END}])(?P<gap> ?)~(?P=gap)(?=\\(?[가-힣A-Za-z{START}])")
def range_of_words(match: Match, draft: SpeechDraft) -> str | None:
    """Read the tilde of 서울~부산, and drop the one that draws out 좋아요~."""
    if re.search("(?:[어아해네세에예까래게지군]요|니다|죠)$", before(match)):
        return " "
    return "부터 " if re.match(r"[^ ]*까지", after(match)) else "에서 "


@rule(r"(?<![\w.)\]\"'”’%])\.(?=\d)")
def bare_decimal(match: Match, draft: SpeechDraft) -> str:
    """Give .5 its leading zero."""
    return "0."


@rule(r"(?:#|(?<![A-Za-z])No\. ?)(\d{1,6})(?![\dA-Za-z])번?")
def numbered(match: Match, draft: SpeechDraft) -> str:
    """Write #3 and No. 3 as 3 번."""
    return f"{said(match[1])} 번{END}"


@rule(r"(?<!_)_{2,}")
def blank(match: Match, draft: SpeechDraft) -> str:
    """Read a run of underscores as 빈칸, a blank."""
    return said("빈칸")


@rule(f"(?<=[\\w){END}]) ?(?P<sign>[=+*≈/]|-(?= ))(?![=+*>]) ?(?=[\\w(?√{START}]|$)")
def operator_between_words(match: Match, draft: SpeechDraft) -> str | None:
    """Read an operator whose sides are phrases, as in 사과 3개 + 배 2개."""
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


@rule(r"△(?=[A-Z]{3})|(?<![^ (])-(?=[A-Za-z](?![A-Za-z])|[√π∞])")
def before_letters(match: Match, draft: SpeechDraft) -> str:
    """Read the sign in -x or △ABC."""
    return said("마이너스" if match[0] == "-" else "삼각형")


@rule(any_of(_NAMES))
def symbol(match: Match, draft: SpeechDraft) -> str | None:
    """Read a symbol or a Greek letter by its name."""
    if re.search("[Ͱ-Ͽ]$", before(match)) or re.match("[Ͱ-Ͽ]", after(match)):  # a Greek word
        return None
    if match[0] in "∑Σ∫" or (match[0] == "√" and after(match).startswith("(")):
        draft.doubt(match[0])  # how far it reaches cannot be heard
    return said(_NAMES[match[0]])


@rule(f"(?<=[가-힣A-Za-z{END}])-(?={START})|(?<={END})[-/](?=[가-힣])|(?<={END})[/⁄](?={START})")
def joiner(match: Match, draft: SpeechDraft) -> str:
    """Replace a hyphen or slash beside newly read words with a space."""
    return " "


# All but Hangul, Latin letters, and the punctuation that a voice takes for a pause.
_UNREAD = re.compile(
    r"[^\s가-힣A-Za-zÀ-ÖÙ-öù-ÿĀ-ɏḀ-ỿ.,?!:;'\"()\[\]<>/~^·ㆍ…‘’“”「」『』《》〈〉【】—―，。、？！（）：；-]+"
    r"|(?<!\^)\^(?!\^)|~(?=\S)|(?<= )[<>](?= )|(?<=축 )-|(?<![A-Za-z])lim(?![A-Za-z])"
)


def unread(text: str) -> list[str]:
    """List what is left in a text that a Korean voice would skip or guess at."""
    return _UNREAD.findall(text)


_JAMO = readings("ko", "jamo")
_LETTERS = {letter: names[0] for letter, names in word_table("ko", "latin_letters").items()}
_SAID_AS_WORDS = readings("ko", "said_as_words")
_QUERY_WORDS = readings("ko", "query_words")
_MIXED_NAMES = [word for word in _SAID_AS_WORDS if not (word.isalpha() and word.isupper())]
_ADDRESS_WORDS = readings("ko", "address_words")
_ADDRESS_MARKS = readings("ko", "address_symbols")
_ENDINGS = (
    "com|net|org|edu|gov|io|ai|kr|jp|app|info|jpe?g|png|gif|pdf|txt|csv|docx?|xlsx?|pptx?|hwp|zip"
    "|mp[34]|html|py|json|xml|exe"
)
_SHOUTED = word_list("ko", "english_in_capitals")
_ENGLISH_NUMBERS = word_list("ko", "english_numbers")
_SHORT_WORDS = word_list("ko", "short_english_words")
# The J. K. of J. K. 롤링. A letter up to E is more often an option's label.
_INITIALS = r"\b[F-Z]\. [A-Z]\. [가-힣]"
_ROMAN = {"II": 2, "III": 3, "VII": 7, "VIII": 8, "XII": 12, "XIII": 13, "XIV": 14, "XVI": 16}


def spell(letters: str) -> str:
    """Name each Latin letter in Hangul."""
    return "".join(_LETTERS[letter] for letter in letters.upper())


def english_number(number: int) -> str:
    """Read a number inside a name or a formula. Small ones are said in English."""
    return _ENGLISH_NUMBERS[number] if number < len(_ENGLISH_NUMBERS) else sino(number)


def read_capitals(word: str, draft: SpeechDraft) -> str:
    """Read a word in capitals: as a known word, as English, or letter by letter."""
    if word in _SAID_AS_WORDS:
        return _SAID_AS_WORDS[word]
    if word in _SHOUTED:
        return word
    if len(word) > 3 and re.search("[^AEIOU][AEIOU]+[^AEIOU]", word) and not re.search("[^AEIOUY]{4}", word):
        draft.doubt(word)  # it could be said as a word
        if len(word) > 4:
            return word
    return spell(word)


@rule(
    r"(?<![A-Za-z\d._+-])(?:[A-Za-z\d._+-]++@[A-Za-z\d-]++(?:\.[A-Za-z\d-]++)+"
    r"|(?:https?://|www\.)[A-Za-z\d./:?=&#%_~+-]*[A-Za-z\d]/?"
    f"|(?:[A-Za-z\\d_-]++\\.|(?<=[가-힣])\\.){{1,6}}(?:{_ENDINGS})(?![A-Za-z\\d])(?:/[A-Za-z\\d/_-]*)?)"
)
def address(match: Match, draft: SpeechDraft) -> str:
    """Read an e-mail address, a web address or a file's name."""
    words = []
    for part in re.findall(r"[A-Za-z]+|\d+|.", re.sub("^https?://", "", match[0]).rstrip("/").lower()):
        if part.isdigit():
            words.append(digit_by_digit(part, zero="공"))
        elif part.isalpha():
            short = len(part) <= 2 or part in ("org", "abc") or not re.search("[aeiouy]", part)
            words.append(_ADDRESS_WORDS.get(part) or (spell(part) if short else part))
        else:
            words.append(_ADDRESS_MARKS[part])
    return said(" ".join(words))


def _label(name: str, match: Match) -> str:
    """Say a label with a pause on each side, where it introduces some text.

    It gets none where it ends a range, where no text follows, or where the sentence is about it, as in ①은.
    """
    rest = after(match)
    if (
        re.search("~ ?$", before(match))
        or not re.match(r" ?[\w\"'“‘(<$₩-]", rest)
        or starts_with_particle(re.sub("[^가-힣].*", "", rest))
    ):
        return said(name)
    return PAUSE + said(name) + ("," if rest[0] == " " else ", ")


@rule("[①-⒛⒜-ⓩ❶-➓㈀-㈛㉠-㉻㉑-㉟](?P<counter>번(?![가-힣]{3}))?")
def enclosed_label(match: Match, draft: SpeechDraft) -> str:
    """Read a label in a circle or in brackets that is one character, such as ① or ㉠."""
    mark = match[0][0]
    if (number := unicodedata.numeric(mark, None)) is not None:
        name = f"{sino(int(number))} 번"
        return said(name) if match["counter"] else _label(name, match)
    inner = unicodedata.normalize("NFKC", mark).strip("()")
    if not "가" <= inner <= "힣":
        jamo = {unicodedata.normalize("NFKC", letter): name for letter, name in _JAMO.items()}
        inner = jamo.get(inner) or spell(inner)
    return f"{said(inner)} 번" if match["counter"] else _label(inner, match)


@rule(
    r"(?<![^\s:,])(?:\((?P<closed>[A-Ja-eㄱ-ㅎ]|\d\d?)\)|(?P<open>[A-Jㄱ-ㅎ]|\d\d?)\)"
    r"|(?P<dotted>[A-Jㄱ-ㅎ]|\d\d?)\.(?= \S))"
    r"(?! ?[-+×÷*/=^] ?[\d(a-z])"
)
def label(match: Match, draft: SpeechDraft) -> str | None:
    """Read the label of an option or a step, such as (A), 2) or ㄱ."""
    name, left = match["closed"] or match["open"] or match["dotted"], before(match)
    if match["open"] and left.count("(") > left.count(")"):
        return None
    if match["dotted"] and name.isdigit() and not re.search(r"(?:^|[\n?:.]) *$", left):
        return None  # a sentence that ends in a number
    if match["dotted"] and re.search(r"[A-Z][a-z]+ $", left) and re.match(" [A-Z][a-z]", after(match)):
        return None  # an initial
    if match["dotted"] and re.search(_INITIALS, left[-3:] + match[0] + after(match)[:6]):
        return None
    return _label(f"{sino(int(name))} 번" if name.isdigit() else _JAMO.get(name) or spell(name), match)


@rule(f"(?<![A-Za-z_]){any_of(_QUERY_WORDS)}(?![A-Za-z_])")
def query_word(match: Match, draft: SpeechDraft) -> str | None:
    """Read an SQL keyword as a word. A short one with no query around it may be an acronym."""
    if len(match[0]) < 4 and not near(match, "SELECT|FROM|WHERE|ORDER|GROUP|JOIN|UPDATE"):
        return None
    return said(_QUERY_WORDS[match[0]])


@rule(f"(?<![A-Za-z]){any_of(_MIXED_NAMES)}(?![A-Za-z])")
def known_name(match: Match, draft: SpeechDraft) -> str:
    """Read a name in mixed case that `words.yaml` lists."""
    return said(_SAID_AS_WORDS[match[0]])


@rule(
    r"(?<![A-Za-zÀ-ɏ])(?:(?:[A-Z]\.){2,}|[F-Z]\. [A-Z]\.(?= [가-힣])|[A-Z]++(?:&[A-Z]++)?|[a-z])"
    r"(?![A-Za-zÀ-ɏ])(?P<grade>[+-](?:(?![\w(])|(?=[은는을를이가와과로](?![가-힣]))))?"
)
def acronym(match: Match, draft: SpeechDraft) -> str | None:
    """Read an acronym or a single letter, with the sign of a grade such as A+."""
    word = re.sub("[. ]", "", match[0].rstrip("+-"))
    in_english = re.search(r"[A-Za-z]{2}[ '’-]$", before(match)) or re.match(
        r"[ '’-][A-Za-z]{2}|['’][a-z]", after(match)
    )
    if in_english and (word in ("A", "I") or word.islower()):
        return None
    if word.islower() and re.search(r"[A-Za-z]['’]$", before(match)):
        return None
    if word in _ROMAN:
        draft.doubt(word)
        return said(sino(_ROMAN[word]))
    words = "앤".join(read_capitals(part, draft) for part in word.upper().split("&"))
    if words == word:
        return None
    return said(words + {"+": " 플러스", "-": " 마이너스", None: ""}[match["grade"]])


@rule(r"(?<![A-Za-zÀ-ɏ])(?=[A-Z]*+[a-z])[A-Za-z]{2,6}+(?![A-Za-zÀ-ɏ])(?P<digit>\d(?![\d.,]))?")
def abbreviation(match: Match, draft: SpeechDraft) -> str | None:
    """Spell letters in mixed or lower case that make no word: tvN, hCG, Fe, pdf."""
    word = match[0].rstrip("0123456789")
    if re.search(r"[A-Za-z][ '’.-]$|\\$", before(match)) or re.match(
        r"(?:[ '’-]|\. )[A-Za-z]{2}", after(match)
    ):
        return None
    if plural := re.fullmatch(r"([A-Z]{2,})s", word):
        return plural[1] + match[0][len(word) :]
    if word.lower() in _SHORT_WORDS and word not in ("As", "Be", "In"):
        return None
    spelled = len(word) == 2 or not re.search("[aeiouy]", word.lower())
    if not spelled and not (
        re.search("[a-z][A-Z]|[A-Z]{2}", word) and not re.search("[A-Za-z][a-z]{2}", word)
    ):
        return None
    if word.islower() and re.search(r"\d ?$", before(match)) and len(word) > 2:
        draft.doubt(word)  # a unit with no known name
    if re.search("[B-DF-HJ-NP-TV-Z][AEIOU][B-DF-HJ-NP-TV-Z]", word):
        draft.doubt(word)  # the capitals of eSIM could be said as a word
    return said(spell(word) + (f" {english_number(int(match['digit']))}" if match["digit"] else ""))


@rule("[ㄱ-ㅣ]+")
def jamo(match: Match, draft: SpeechDraft) -> str | None:
    """Say the names of Hangul's own letters: ㄱ is 기역, and ㅏ is 아."""
    ends_a_word = re.search(f"[가-힣{END}]$", before(match))
    if not match[0].strip("ㅋㅎㅠㅜ") and (len(match[0]) > 1 or ends_a_word):
        return None  # laughter or tears, which are left unread
    if len(match[0]) > 1:
        draft.doubt(match[0])  # or short for a word, as ㅇㅋ is
    elif before(match).endswith("-") and re.match("[가-힣]", after(match)):
        draft.doubt(f"-{match[0]}")  # an ending, which joins the syllable before it
    return said(" ".join(_JAMO[letter] for letter in match[0]))
