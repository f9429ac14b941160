"""Korean words, sentences, letters and keywords, for IFEval."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Any

from kobench.languages import instructions
from kobench.languages.ko.morphemes import tokenize
from kobench.languages.language import QUOTES_OR_SPACE, InstructionRules

_JAMO_NAME = re.compile(r"HANGUL (?:LETTER|CHOSEONG|JUNGSEONG|JONGSEONG) (.+)")
_PREDICATES = ("VV", "VA", "VX", "XSV", "XSA")
_GRAMMAR = ("J", "E", "XS", "VC")
# What may follow a noun within its word: particles, the copula, and the endings that make it a verb.
_TAIL = re.compile(
    r"(?:들|[은는이가을를의에와과도만로랑께]|으로|에서|에게|한테|부터|까지|처럼|보다|마다|라고|라는)+\b"
    r"|입니|이[다라었에며고]|예요|였|[하한할합함해했되된될됩돼됐]|스[러럽]|[로롭][운게]"
)
# From this length on, a keyword is the same word however it is spaced: 인공지능, 인공 지능.
_FREELY_SPACED = 4
# Replies written down from speech often have no punctuation, and the endings do its work.
_SENTENCE_END = (
    r"(?<=[가-힣])[.?!](?=[가-힣])"
    r"|(?:(?<!아)(?<!다)니다|습니까|[어아해세에예네까]요)(?=\s)|[다요죠까](?=[ \t]*\n)"
)
_QUOTATIVE = r" ?(?:이?라[고는며]|하[고며]\s|[고며]\s)"


def count_words(text: str) -> int:
    """Count eojeol, the units between spaces."""
    return sum(any(map(str.isalnum, word)) for word in instructions.LIST_MARKER.sub("", text).split())


def count_sentences(text: str) -> int:
    """Count sentences, which end at a stop or at an ending such as 습니다."""
    return instructions.count_sentences(text, _SENTENCE_END, _QUOTATIVE)


def count_letter(text: str, letter: str) -> int:
    """Count a syllable, or a jamo, which counts inside syllables too: 닭 has ㄷ, ㅏ, ㄹ and ㄱ."""
    wanted = _jamo_name(letter)
    if wanted is None:
        return text.lower().count(letter.lower())
    letters = Counter(unicodedata.normalize("NFD", text))
    names = ((_jamo_name(jamo) or "", times) for jamo, times in letters.items())
    return sum(times for name, times in names if wanted == name or wanted in name.split("-"))


def _jamo_name(character: str) -> str | None:
    name = _JAMO_NAME.match(unicodedata.name(character, ""))
    return name[1] if name else None


def find_keyword(text: str, keyword: str) -> list[int] | None:
    """List where the word starts, with any particle or ending: 사과를, 먹었다. 인도네시아 has no 인도.

    A keyword that is itself a particle or an ending is found inside the word that it closes: 것처럼.
    Returns None for a keyword in another script.
    """
    if not re.search("[가-힣]", keyword):
        return None
    # Dictionaries write an ending with a hyphen or a tilde before it.
    is_marked = keyword[0] in "-~"
    keyword = keyword.lstrip("-~")
    letters = "".join(keyword.split())
    pieces = letters if len(letters) >= _FREELY_SPACED else keyword.split()
    written = re.finditer(" ?".join(map(re.escape, pieces)), text, re.IGNORECASE)
    spans = [match.span() for match in written]
    starts = {start for start, end in spans if _is_word(text, start, end)}
    suffixes = [start for start, end in spans if start not in starts and _is_suffix(text, start, end)]
    if suffixes and (is_marked or not _is_also_a_noun(keyword)):
        starts.update(suffixes)
    stem = _stem(keyword)
    if stem:
        tokens = _tokens(text)
        forms = [token.form for token in tokens]
        starts.update(
            tokens[last + 1 - len(stem)].start
            for last in range(len(stem) - 1, len(tokens))
            if tokens[last].tag.startswith(_PREDICATES)
            and "".join(forms[last + 1 - len(stem) : last + 1]) == "".join(stem)
        )
    return sorted(starts)


@lru_cache(maxsize=32)
def _tokens(text: str) -> list[Any]:
    return tokenize(text)


@lru_cache(maxsize=8)
def _token_at(text: str) -> dict[int, Any]:
    """Map each place in the text to its morpheme, or to the first of those that share a syllable."""
    return {place: token for token in reversed(_tokens(text)) for place in range(token.start, token.end)}


def _stem(keyword: str) -> list[str]:
    """Return the morphemes before 다, if the keyword is a verb or an adjective in its dictionary form."""
    if len(keyword) < 2 or not keyword.endswith("다"):
        return []
    *stem, ending = _tokens(keyword)
    if stem and ending.form == "다" and stem[-1].tag.startswith(_PREDICATES):
        return [token.form for token in stem]
    return []


def _is_suffix(text: str, start: int, end: int) -> bool:
    """Tell whether the span is particles or endings, the last of which ends with it."""
    tokens = [token for token in _tokens(text) if token.start < end and token.end > start]
    if not tokens or tokens[-1].end != end:
        return False
    # An ending may share its first syllable with what it follows: 습니다 in 했습니다, but ㅂ니다 in 합니다.
    return tokens[0].start >= start - 1 and all(token.tag.startswith(_GRAMMAR) for token in tokens)


def _is_also_a_noun(keyword: str) -> bool:
    """Tell whether a keyword probably means a noun that is spelled like a particle: 은 is silver too."""
    return len(keyword) == 1 and keyword not in "는를"


def _follows_prefix(text: str, start: int) -> bool:
    """Tell whether one syllable before a noun makes another word of it: 회사과, 불가능."""
    before = _token_at(text).get(start - 1)
    if before is None or before.len > 1 or before.tag.startswith(("MM", "S")):
        return False
    return before.tag.startswith(("NN", "XPN")) or not text[: start - 1][-1:].isalnum()


def _is_word(text: str, start: int, end: int) -> bool:
    opens, closes = not text[start - 1 : start].isalnum(), not text[end : end + 1].isalnum()
    if opens and closes:
        return True
    first, last = _token_at(text).get(start), _token_at(text).get(end - 1)
    if first is None or last is None:
        return False
    if not opens and (first.start != start or first.tag.startswith(_GRAMMAR) or _follows_prefix(text, start)):
        return False
    if closes:
        return True
    if end - start == 1:
        # One syllable is too easily a verb's stem: the 말 of 말고, the 살 of 살다.
        return bool(last.end == end and not last.tag.startswith(_PREDICATES))
    # The analyzer cuts unknown names in the wrong place, so only a noun that it knows overrules a particle.
    longer_noun = last.tag.startswith("NN") and not last.oov
    return bool(last.end == end or (not longer_noun and _TAIL.match(text, end)))


INSTRUCTIONS = InstructionRules(
    fixed_answer=rf"(?:제|내|저의|나의) ?(?:대답|답변|답)은{QUOTES_OR_SPACE}"
    rf"(?:예|네|아니[요오]|아마도?|어쩌면|글쎄요?|그럴 ?(?:수도|지도)(?: 있[음다습]\w*)?|모름)"
    rf"{QUOTES_OR_SPACE}(?:입니다|이다|예요|이에요|[.!]|$)",
    postscript=r"(?<![가-힣])(?:추신|덧붙임)(?![가-힣])",
    second_postscript=r"(?<![가-힣])(?:(?:추|재|추가 ?|두 ?번째 ?)추신(?![가-힣])|추신 ?2[:.)])",
    sections={
        "section": ("섹션",),
        "paragraph": ("문단", "단락"),
        "audience": ("청중",),
        "day": ("일차",),
    },
    commas="，、",
    quotes=("“”",),
    title_marks=("《》", "≪≫"),
    has_case=False,
    free_spacing=True,
    count_words=count_words,
    count_sentences=count_sentences,
    count_letter=count_letter,
    find_keyword=find_keyword,
)
