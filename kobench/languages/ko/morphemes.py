"""Korean morphology: the analyzer, speech levels, where a word's particles begin, and a sentence's gloss.

The gloss of `그건 도와드릴 수가 없어요` is `그거 TOPIC 돕 HUMBLY CANNOT END`. Words are stems. The rest is:

TOPIC, SUBJECT, OBJECT, CASE   은/는/도, 이/가, 을/를, and other case particles such as 에 and 로
IS, PAST, WILL                 the copula; 었; 겠 or ᆯ게
FOR, HUMBLY                    주다 after a verb; 드리다, which only the speaker does
NOT, CANNOT, BARRED            after the predicate, however the negation is built; BARRED is 면 안 되다
WHICH, ING, THAT               an ending that makes a modifier, a noun or a quotation of its clause
IF, AND, ASK, END              an ending that closes a condition, another clause, a question or a statement
"""

import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, Literal

_LOADING = threading.Lock()
_ENDLESS = re.compile(r"(\S{200})\S")


def kiwi() -> Any:
    """Return the shared Kiwi, which loads on first use because it takes seconds and hundreds of megabytes."""
    with _LOADING:
        return _load()


@cache
def _load() -> Any:
    from kiwipiepy import Kiwi

    # The dictionary of multi-word names only slows loading, and would glue words together.
    analyzer = Kiwi(load_multi_dict=False)
    analyzer.tokenize("가")  # Kiwi finishes loading on its first text; keep that under the lock.
    return analyzer


def tokenize(text: str) -> list[Any]:
    """Split a text into morphemes. A very long run without a space is broken up, to keep the time linear."""
    return list(kiwi().tokenize(_ENDLESS.sub(r"\1 ", text)))


def nouns(text: str) -> list[tuple[str, int]]:
    """List the nouns that stand as words of their own, each with the number of its dictionary sense."""
    tokens = kiwi().tokenize(text)
    senses = []
    for index, token in enumerate(tokens):
        if token.tag not in ("NNG", "NNP") or not re.fullmatch(r"[가-힣]{2,}", token.form):
            continue
        if text[token.start : token.end] != token.form or text[: token.start][-1:].isalnum():
            continue
        if _only_particles_follow(text, token, tokens[index + 1 :]):
            senses.append((token.form, getattr(token, "sense", 0)))
    return senses


def _only_particles_follow(text: str, noun: Any, later: list[Any]) -> bool:
    rest = re.match(r"\w*", text[noun.end :])
    attached = [token for token in later if rest and token.start < noun.end + rest.end()]
    if attached and attached[0].form == "들" and attached[0].tag == "XSN":
        attached = attached[1:]
    return all(token.tag.startswith(("J", "VCP", "E")) for token in attached)


def without_particles(text: str) -> str:
    """Drop the particles that end a word: `핸드폰을` is `핸드폰`."""
    if not "가" <= text[-1:] <= "힣":
        return text
    tokens = kiwi().tokenize(text)
    while len(tokens) > 1 and tokens[-1].tag.startswith("J"):
        text = text[: tokens.pop().start]
    return text


Level = Literal["합쇼체", "해요체", "반말"]

_QUOTED = re.compile(r"\"[^\"\n]*\"|“[^”\n]*”|‘[^’\n]*’|'[^'\n]*'|「[^」\n]*」")
# Kiwi writes the ㅂ of 합니다 as a final consonant of its own.
_FORMAL = re.compile(r"[ᆸㅂ습읍답랍](?:니다|니까|시다|시오|디다|디까)만?$|십시[오요다]$|소서$")
_POLITE = re.compile(r"(?:요|죠|쇼|용|염)$")
# 하오체 and 하게체, as in an exam's 고르시오, are none of the three levels.
_OLD_FASHIONED = re.compile(r"(?:오|소|구려|게나|ᆸ세)$")


def honorific_level(text: str) -> Level | None:
    """Find the speech level of most sentences, or None if none has an ending. The last breaks a tie.

    반말 covers both 해체 (먹어) and the plain 해라체 of writing (먹는다). Quoted speech does not count,
    unless there is nothing else.
    """
    text = unicodedata.normalize("NFC", text)
    if not re.search("[가-힣]", text):
        return None
    unquoted = _QUOTED.sub("그것", text)
    levels = _levels(unquoted) or (_levels(text) if unquoted != text else [])
    return Counter(reversed(levels)).most_common(1)[0][0] if levels else None


def _levels(text: str) -> list[Level]:
    lines = [line for line in text.splitlines() if line.strip()]
    sentences = (sentence for line in lines for sentence in kiwi().split_into_sents(line, return_tokens=True))
    return [level for sentence in sentences if (level := _sentence_level(sentence.tokens))]


def _sentence_level(tokens: list[Any]) -> Level | None:
    words = [token for token in tokens if token.tag[0] not in "SWZ"]
    # The last ending decides, even where something trails it: 어디 가세요, 선생님?
    for token in reversed(words):
        # Kiwi takes a final ending for a connective when the sentence goes on.
        if token.tag in ("EF", "EC", "JX", "IC"):
            if _FORMAL.search(token.form):
                return "합쇼체"
            if _POLITE.search(token.form) and (token.tag, token.form) != ("EC", "요"):
                return "해요체"
        if token.tag == "EF":
            return None if _OLD_FASHIONED.search(token.form) else "반말"
    return "반말" if len(words) == 1 and words[0].form in ("응", "그래", "그렇지", "아니", "안녕") else None


PARTICLES = (
    "에서|에게|한테|께서|으로|부터|까지|처럼|보다|밖에|마다|이나|이랑|이라는|라는|이란"
    "|[은는이가을를의에로와과도만랑나뿐요]"
)
COPULA = (
    "입니[다까]|이십니[다까]|이세요|이셨|이?었[다어습던고으지죠]|였[다어습던고으지죠]|이에요|이?예요|에요|이?라고|이?므로|이?지만|인데|이?네요|이?군요|이?겠|임[에이을]"
    "|(?:이?[다죠며고요]|이?지요|이야|이?라서|임|인|일)(?![가-힣])"
)
# No noun goes on like this, so the analyzer, which takes seconds to load, is not needed.
_SURE_ENDING = re.compile(
    "들?(?:입니[다까]|이었[다어습던고으]|였[다어습던고으]|이에요|예요|이라고|(?:에서|에게|으로|부터|까지)[는도의]?(?![가-힣])|[는를](?![가-힣]))"
)
_ANY_ENDING = re.compile(f"들?(?:(?:{PARTICLES}){{1,3}}(?![가-힣])|(?:{PARTICLES})?(?:{COPULA}))")
# These add a rank or a kind to a name, which still names the same thing.
_TITLE = re.compile(
    "특별자치[시도]|특별시|광역시|대통령|대왕|장군|선생님?|박사|교수|선수|작가|감독"
    "|산맥|사막|호수|반도|대륙|해협|폭포|운하|고원|화산|시대|왕조|왕국|제국|여왕|황제|문명"
    "|[시도님씨분적색강산섬호해왕궁탑족]"
)
_VERB_SUFFIX = re.compile("하(?:[다고는며여면지]|기(?![가-힣]))|합니다|해요|했|한다")
_WORD_SUFFIXES = ("들", "님", "쯤", "씩", "째", "간", "여", "짜리", "경", "끼리")
_HANGUL = re.compile("[가-힣]*")
_MINUTES = re.compile(
    rf"(?:(?<=[\d ]시)|(?<=[\d ]시간)|(?<=\d) ?시간?) ?(?:(?:[1-9]\d?|[일이삼사오육칠팔구십]{{1,3}}) ?분|반)"
    rf"(?:[경쯤간]|(?:{PARTICLES}){{0,2}}(?![가-힣])|{COPULA})"
)
_CONTEXT = 60


@lru_cache(maxsize=4096)
def _tokens(text: str) -> tuple[Any, ...]:
    return tuple(tokenize(text))


def _around(text: str, at: int) -> tuple[tuple[Any, ...], int]:
    start = max(0, at - _CONTEXT)
    return _tokens(text[start : at + _CONTEXT]), at - start


def _is_grammar(token: Any) -> bool:
    return bool(
        token.tag.startswith(("J", "E", "VCP")) or (token.tag == "XSN" and token.form in _WORD_SUFFIXES)
    )


def word_end(text: str, start: int, end: int) -> int | None:
    """Find where the written word ends, or None if `text[start:end]` is not its whole stem."""
    rest = _HANGUL.match(text, end)
    assert rest is not None
    if not rest[0] or _SURE_ENDING.match(text, end):
        return rest.end()
    title = _TITLE.match(text, end) if end - start > 1 else None
    if title and (title.end() == rest.end() or _ANY_ENDING.match(text, title.end())):
        return rest.end()
    if end - start > 1 and _VERB_SUFFIX.match(text, end):
        return rest.end()
    could_end = _ANY_ENDING.match(text, end)
    # A long name that has a noun's shape by chance (고양이 from 고양) is rare; a misread one is not.
    if could_end and (end - start > 2 or not "가" <= text[end - 1] <= "힣"):
        return rest.end()
    tokens, at = _around(text, end)
    for token in tokens:
        if token.start < at < token.end:
            return rest.end() if could_end and (token.oov or token.start > at - (end - start)) else None
        if token.start >= at:
            # One syllable that makes a verb is seldom the noun: 말해 주세요.
            makes_a_verb = token.tag in ("XSV", "XSA") and end - start > 1
            return rest.end() if _is_grammar(token) or makes_a_verb else None
    return None


def time_goes_on(text: str, end: int) -> bool:
    """Tell whether minutes follow the hours that end here, so that they are only part of a time: 3시 반."""
    return bool(_MINUTES.match(text, end))


def is_a_noun(text: str, at: int) -> bool:
    """Tell whether one syllable is a noun: not the verb of 해 드릴, nor the counter of 두 배."""
    if not re.search(r"[가-힣\d] $", text[max(0, at - 2) : at]) and not re.match(
        r"\S* [가-힣]", text[at : at + 9]
    ):
        return True
    tokens, place = _around(text, at)
    before = [token.tag for token in tokens if token.end <= place]
    tag = next((token.tag for token in tokens if token.start <= place < token.end), "N")
    is_named = bool(_SURE_ENDING.match(text, at + 1)) or (tag.startswith("N") and tag != "NNB")
    return is_named and before[-1:] not in (["MM"], ["NR"], ["SN"])


def starts_word(text: str, start: int) -> bool:
    """Tell whether a word begins inside a run of Hangul because a space was left out: 정답은서울."""
    if text[start - 1] not in "은는이가을를의에서로와과도한인된던고":
        return False
    tokens, at = _around(text, start)
    before = [token for token in tokens if token.start < at]
    return bool(before) and before[-1].end == at and before[-1].tag.startswith(("J", "E"))


def content_words(text: str) -> list[str]:
    """List the morphemes that carry meaning, without particles, endings or the copula."""
    return [
        token.form
        for token in _tokens(text)
        if not _is_grammar(token) and token.tag not in ("XSV", "XSA") and any(map(str.isalnum, token.form))
    ]


def conjugated(text: str, sentence: str) -> Iterator[tuple[int, int]]:
    """Find where the text states the sentence with another ending: 놓쳤습니다 for 놓쳤다."""
    opening = sentence.rpartition(" ")[0].replace(" ", "")
    if opening not in text.replace(" ", "") or not is_predicate(sentence):
        return
    morphemes = _tokens(sentence.rstrip(".! ") + ".")
    last_ending = max(at for at, token in enumerate(morphemes) if token.tag == "EF")
    stem = [token.form for token in morphemes[:last_ending]]
    tokens = _tokens(text)
    forms = [token.form for token in tokens]
    for first, ending in enumerate(tokens[len(stem) :]):
        end = first + len(stem)
        is_stated = ending.tag == "EF" or forms[end : end + 2] == ["기", "때문"]
        if forms[first:end] == stem and is_stated and forms[first - 1 : first] not in (["안"], ["못"]):
            yield tokens[first].start, ending.end


def is_predicate(text: str) -> bool:
    """Tell whether the text ends in a verb or a copula, whose ending a reply may change: 달린다."""
    if not text.rstrip(".! ").endswith(("다", "요")) or len(text) < 2:
        return False
    tags = [token.tag for token in _tokens(text.rstrip(".! ") + ".")]
    return "EF" in tags[-3:] and (
        "VCP" not in tags[-3:] or bool(re.search("(?:입니다|이다|이에요|예요)\\W*$", text))
    )


# Korean is head-final, so a longer sentence keeps its end.
_LONGEST = 300
_BY_TAG = {"JKS": "SUBJECT", "JKC": "SUBJECT", "JKO": "OBJECT", "JKB": "CASE", "JKQ": "THAT", "VCP": "IS"}
_BY_TAG |= {"VCN": "IS NOT", "ETM": "WHICH", "ETN": "ING"}
_AUXILIARIES = {"않": "NOT", "못하": "CANNOT", "말": "NOT", "주": "FOR", "드리": "HUMBLY"}
_ENDINGS = (
    ("ASK", re.compile("까요?$|[나가]요$|^[ᆫ은는]가$|[니냐]$")),
    ("WILL END", re.compile("^[ᆯ을]게요?$")),
    ("", re.compile("^게$")),
    ("IF", re.compile("면$|^거든$")),
    ("THAT", re.compile("^[ᆫ는]?[다라][고곤]$")),
)
_PARTICLE = "(?: TOPIC| SUBJECT)?"
_REWRITES = (
    (re.compile(r"(?:AND )?\+"), ""),  # an auxiliary verb goes on with its clause
    (re.compile(rf"틀림{_PARTICLE} 없"), "틀림없"),
    (re.compile(rf"WHICH (?:수|리){_PARTICLE} 없"), "CANNOT"),
    (re.compile(rf"(?:ING(?: CASE)?|WHICH (?:것|거)){_PARTICLE} (?:어렵|힘들|곤란|불가능|불가)\b"), "CANNOT"),
    (re.compile(r"WHICH 수 있 WHICH \S+ SUBJECT IS NOT"), "CANNOT"),
    (re.compile(r"(?:AND |TOPIC )+(?:하 )?(?=NOT|CANNOT|FOR|HUMBLY)"), ""),
    (re.compile(r"\b못 ([가-힣]+ (?:FOR |HUMBLY )?)"), r"\1CANNOT "),
    (re.compile(r"\b안! ([가-힣]+ (?:FOR |HUMBLY )?)"), r"\1NOT "),
    (re.compile("(?:IF|AND TOPIC) 되 NOT"), "BARRED"),
    # Two negations affirm, and a prefix belongs to its word.
    (re.compile(r"NOT (?:CANNOT|BARRED) |- "), ""),
)
_FUSED = {
    "드리": "HUMBLY",
    "도와주": "돕 FOR",
    "도와드리": "돕 HUMBLY",
    "알려주": "알리 FOR",
    "들어주": "듣 FOR",
}
# What follows a predicate that is asserted, and not asked, supposed or made a modifier.
ASSERTED = r"(?:PAST |WILL )*(?:WHICH (?:것|거) 같 )?(?:END(?! THAT)|AND|$)"


@lru_cache(maxsize=4096)
def gloss(sentence: str) -> str:
    """Write a sentence as its stems and grammar words, each followed by a space."""
    text = " ".join(filter(None, map(_word, kiwi().tokenize(sentence[-_LONGEST:])))) + " "
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _word(token: Any) -> str:
    form, tag = token.form, token.tag.partition("-")[0]
    if tag in ("EF", "EC"):
        for name, ending in _ENDINGS:
            if ending.search(form):
                return name
        return "END" if tag == "EF" else "AND"
    if tag == "EP":
        if "시" in form:
            return ""  # the honorific changes no meaning
        return "WILL" if form == "겠" else "PAST"
    if tag == "JX":
        return "TOPIC" if form in ("은", "는", "ᆫ", "도") else ""
    if tag == "VX":
        return _AUXILIARIES.get(form, f"+{form}")
    if tag == "MAG":
        return {"안": "안!", "못": "못", "잘못": "잘못"}.get(form, "")
    if tag == "XPN":
        return f"{form}-"
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    if tag.startswith(("V", "XS")) and form in _FUSED:
        return _FUSED[form]
    if tag in ("VV", "VA"):
        return str(form.removesuffix("하") or form)
    return form if tag.startswith(("N", "V", "MM", "XR", "SL", "SN")) else ""
