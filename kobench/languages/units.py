"""What a word, a sentence, a letter and a keyword are in each language. English follows IFEval's scorer."""

import re

from kobench.languages.en import units as english
from kobench.languages.ko import units as korean

UNSPACED = ("ja", "zh", "yue")
_HANGUL = re.compile("[가-힣]")
_KANA_AND_HAN = "々ぁ-ゖァ-ヺー㐀-鿿"
_UNSPACED_UNIT = re.compile(rf"[{_KANA_AND_HAN}]|[^\W{_KANA_AND_HAN}]+")
# A letter or digit of a script in which words have edges.
_SPACED_LETTER = rf"[^\W_가-힣{_KANA_AND_HAN}]"
_LIST_MARKER = re.compile(r"^[ \t>#*]*(?:\d{1,3}|[가나다라마바사])[.)](?=[\s*])", re.MULTILINE)
_NOT_AN_ENDING = re.compile(
    r"(?<![A-Za-z])(?:[A-Za-z]\.){2,}|\b(?:Mrs?|Ms|Dra?|Sra?|Srta|Uds?|vs|[A-Z])\."
    r"|\b\d{4}\. ?\d{1,2}\.(?: ?\d{1,2}\.)?"
)
_CLOSERS = r"[\"'”’」』»)\]*]*+"
_QUOTATIVE = r"(?! ?(?:이?라[고는며]|하[고며]\s|[고며]\s)|[とっ])"
_SENTENCE_END = re.compile(
    rf"(?:[。！？]++{_CLOSERS}|(?<![.?!])[.?!]++{_CLOSERS}(?=\s|\Z)|(?<=[가-힣])[.?!](?=[가-힣])"
    # Replies written down from speech often have no punctuation, and Korean endings do its work.
    r"|(?:(?<!아)(?<!다)니다|습니까|[어아해세에예네까]요)(?=\s)|[다요죠까](?=[ \t]*\n))"
    rf"{_QUOTATIVE}"
)


def count_words(text: str, language: str) -> int:
    """Korean counts eojeol, the units between spaces. Japanese and Chinese count characters."""
    if language == "ko":
        return sum(map(_has_content, _LIST_MARKER.sub("", text).split()))
    if language in UNSPACED:
        return len(_UNSPACED_UNIT.findall(text))
    return len(re.findall(r"\w+", text))


def count_sentences(text: str, language: str) -> int:
    if language == "en":
        return english.count_sentences(text)
    prose = _NOT_AN_ENDING.sub("x", _LIST_MARKER.sub("", text))
    return sum(map(_has_content, _SENTENCE_END.sub("x\0", prose).split("\0")))


def count_letter(text: str, letter: str, language: str) -> int:
    return text.lower().count(letter.lower()) if language == "en" else korean.count_letter(text, letter)


def find_keyword(text: str, keyword: str, language: str, whole: bool = False) -> list[int]:
    """Where a keyword starts. Unless `whole`, `cat` is in `cats`. A Korean keyword is always a whole word."""
    if language != "en" and _HANGUL.search(keyword):
        return korean.find_keyword(text, keyword)
    pattern = re.escape(keyword)
    if whole:
        # A particle may follow a Latin word directly: AI는, AIは.
        letter = r"\w" if language == "en" else _SPACED_LETTER
        before = f"(?<!{letter})" if re.match(letter, keyword[0]) else ""
        after = f"(?!{letter})" if re.match(letter, keyword[-1]) else ""
        pattern = before + pattern + after
    return [found.start() for found in re.finditer(pattern, text, re.IGNORECASE)]


def _has_content(text: str) -> bool:
    return any(map(str.isalnum, text))
