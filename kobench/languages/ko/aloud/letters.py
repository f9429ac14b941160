"""Letters: acronyms, option labels, e-mail and web addresses. English words are left for the voice."""

import re
import unicodedata

from kobench.languages.ko.aloud.draft import (
    END,
    PAUSE,
    Draft,
    Match,
    after,
    before,
    near,
    rule,
    said,
    starts_with_particle,
)
from kobench.languages.ko.numbers import digit_by_digit, sino
from kobench.languages.word_lists import any_of, readings, word_list, word_table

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
_ROMAN = {"II": 2, "III": 3, "VII": 7, "VIII": 8, "XII": 12, "XIII": 13, "XIV": 14, "XVI": 16}


def spell(letters: str) -> str:
    return "".join(_LETTERS[letter] for letter in letters.upper())


def english_number(number: int) -> str:
    """A number inside a name or a formula. Small ones are said in English."""
    return _ENGLISH_NUMBERS[number] if number < len(_ENGLISH_NUMBERS) else sino(number)


def read_capitals(word: str, draft: Draft) -> str:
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
def address(match: Match, draft: Draft) -> str:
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
    """A label gets a pause on each side, and none where the sentence is about it: ①은."""
    rest = after(match)
    if (
        re.search("~ ?$", before(match))
        or not re.match(r" ?[\w\"'“‘(<$₩-]", rest)
        or starts_with_particle(re.sub("[^가-힣].*", "", rest))
    ):
        return said(name)
    return PAUSE + said(name) + ("," if rest[0] == " " else ", ")


@rule("[①-⒛⒜-ⓩ❶-➓㈀-㈛㉠-㉻㉑-㉟](?P<counter>번(?![가-힣]{3}))?")
def enclosed_label(match: Match, draft: Draft) -> str:
    mark = match[0][0]
    if (number := unicodedata.numeric(mark, None)) is not None:
        return (
            said(f"{sino(int(number))} 번") if match["counter"] else _label(f"{sino(int(number))} 번", match)
        )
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
def label(match: Match, draft: Draft) -> str | None:
    name, left = match["closed"] or match["open"] or match["dotted"], before(match)
    if match["open"] and left.count("(") > left.count(")"):
        return None
    if match["dotted"] and name.isdigit() and not re.search(r"(?:^|[\n?:.]) *$", left):
        return None  # a sentence that ends in a number
    if match["dotted"] and re.search(r"[A-Z][a-z]+ $", left) and re.match(" [A-Z][a-z]", after(match)):
        return None  # an initial
    return _label(f"{sino(int(name))} 번" if name.isdigit() else _JAMO.get(name) or spell(name), match)


@rule(f"(?<![A-Za-z_]){any_of(_QUERY_WORDS)}(?![A-Za-z_])")
def query_word(match: Match, draft: Draft) -> str | None:
    """SQL is written in capitals and said as words. A short one alone may be an acronym."""
    if len(match[0]) < 4 and not near(match, "SELECT|FROM|WHERE|ORDER|GROUP|JOIN|UPDATE"):
        return None
    return said(_QUERY_WORDS[match[0]])


@rule(f"(?<![A-Za-z]){any_of(_MIXED_NAMES)}(?![A-Za-z])")
def known_name(match: Match, draft: Draft) -> str:
    return said(_SAID_AS_WORDS[match[0]])


@rule(
    r"(?<![A-Za-zÀ-ɏ])(?:(?:[A-Z]\.){2,}|[A-Z]++(?:&[A-Z]++)?|[a-z])(?![A-Za-zÀ-ɏ])(?P<grade>[+-](?:(?![\w(])|(?=[은는을를이가와과로](?![가-힣]))))?"
)
def acronym(match: Match, draft: Draft) -> str | None:
    word = match[0].rstrip("+-").replace(".", "")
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
def abbreviation(match: Match, draft: Draft) -> str | None:
    """Letters in mixed or lower case that make no word: tvN, hCG, Fe, pdf."""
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
def jamo(match: Match, draft: Draft) -> str | None:
    """Say the names of Hangul's own letters: ㄱ is 기역, and ㅏ is 아."""
    ends_a_word = re.search(f"[가-힣{END}]$", before(match))
    if not match[0].strip("ㅋㅎㅠㅜ") and (len(match[0]) > 1 or ends_a_word):
        return None  # laughter or tears, which are left unread
    if len(match[0]) > 1:
        draft.doubt(match[0])  # or short for a word, as ㅇㅋ is
    elif before(match).endswith("-") and re.match("[가-힣]", after(match)):
        draft.doubt(f"-{match[0]}")  # an ending, which joins the syllable before it
    return said(" ".join(_JAMO[letter] for letter in match[0]))
