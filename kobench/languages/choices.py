"""Reads which option a reply picks: by letter, number, position or text. It never guesses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from kobench.languages.answer_cues import ANSWER_CUE
from kobench.languages.ko.word_edges import COPULA, PARTICLES
from kobench.languages.matching import without_article
from kobench.languages.phrases import Text, tidy, with_digits
from kobench.languages.replies import plain_text
from kobench.languages.stances import Mention, decide
from kobench.languages.yes_no import truth_value, yes_no_mentions

_CIRCLED = re.compile("[①-⑳❶-❿➀-➉]")
_NAMED = r"(?i:\b(?:option|choice|letter|answer|opción)|보기|선택지|옵션|选项|選択肢) ?"
_KOREAN_TAIL = rf"(?:(?![가-힣])|(?=(?:{PARTICLES}){{1,2}}(?![가-힣])|{COPULA}|이?거나|말고))"
_LETTER = re.compile(
    rf"(?<![A-Za-zÀ-ɏ\d°&])(?<![A-Za-z][-'])(?<!\b[A-Za-z]\.)([A-Za-z])"
    rf"(?![A-Za-zÀ-ɏ\d+#&]|-\w|'[a-z]|\.[A-Za-z]\b)(?: ?번)?{_KOREAN_TAIL}"
)
# After these, a capital A or I is a label and not the article or the pronoun.
_AFTER_A_LABEL = re.compile(
    r" (?:is|was|and|or|nor|because|since|as|but|seems|looks|appears|would|fits|matches|has|does\w*|isn|best"
    r" (?:fits|matches|describes)|can(?:not|'t)? be|should|must|with|for|given|which|says|es|y|o|porque)\b"
)
_PART_OF_A_NAME = re.compile(
    r"(?i:vitamin|plan|type|grade|class|hepatitis|group|point|speaker|person|key of|비타민|플랜|화자|\d) $"
)
_NUMBER = re.compile(
    rf"(?<![\d.])(?:(?P<sure>\d\d?)(?:번(?! ?째| 문[제항]){_KOREAN_TAIL}|番目?|\)"
    rf"| ?번 ?째(?: ?(?:보기|선택지|답|것|옵션|항목|문장)|(?={COPULA}|\W*$))"
    r"|(?:st|nd|rd|th)(?: (?:option|choice|answer|one|sentence)\b|(?=\W*$)))"
    rf"|(?:{_NAMED}|(?i:\bnumber |\bno\. ?)|#)(?P<named>\d\d?)(?![\d번]|\.\d)"
    rf"|(?P<bare>\d\d?)(?=\s*$|[.,:]\s|\.$|{COPULA}| (?:because|since)\b|\n))"
)
_LETTER_NAMES = {"에이": 0, "비": 1, "씨": 2, "시": 2, "디": 3, "이": 4, "에프": 5}
_LETTER_NAME = re.compile(
    rf"(?<![가-힣\d])({'|'.join(_LETTER_NAMES)})(?: ?번(?<!이번))?"
    r"(?=입니다|이?에요|예요|이?요\b|[.,]|$|[이가] 정답|[은는] (?:틀|오답|아니))"
)
# Korean exams letter their options 가, 나, 다. Each is a common word too, so it must stand alone.
_HANGUL_LABELS = "가나다라마"
_HANGUL_LABEL = re.compile(
    rf"(?<![^\s(\[:\"'])([{_HANGUL_LABELS}])(?: ?번)?(?=[)\]\"']? ?(?:입니다|이?에요|예요|[.\n]|$)|(?<=^.)\))"
)
_LIST_NUMBER = re.compile(r"(?<=\s)(\d\d?)\. +\w")
_POSITION = re.compile(
    r"(?P<last>(?i:\bthe last (?:option|choice|one)\b)|마지막 (?:보기|선택지))"
    r"|第(?P<han>[一二三四五])[个個项項]|(?i:\b(?P<spanish>primera|segunda|tercera|cuarta|quinta) opción)"
)
_SPANISH = ("primera", "segunda", "tercera", "cuarta", "quinta")
_BETWEEN_LABEL_AND_TEXT = re.compile(r"[ .:)\]\-–—\"'“‘(]{0,6}(?:(?i:the|an?) )?|인 |, ")
_BETWEEN_TEXT_AND_LABEL = re.compile(rf"[ .\"'”’]{{0,3}}[(\[](?:{_NAMED})?")
_NEXT_QUESTION = re.compile(r"\n\s*(?:Question|Q|문제|질문) ?\d* ?:")
_NO_WORDS = re.compile(r"\W*(?:or\W+)?")
# A reply that loops until its token limit has its answer, if any, at one end.
_LONGEST_REPLY = 20_000


def parse_choice(reply: str, options: Sequence[str], language: str) -> int | None:
    """The index of the option that the reply picks, or None if it picks none or several."""
    plain = plain_text(reply)
    if len(plain) > _LONGEST_REPLY:
        plain = f"{plain[: _LONGEST_REPLY // 2]}\n{plain[-_LONGEST_REPLY // 2 :]}"
    verbatim = [index for index, option in enumerate(options) if option.strip() == plain]
    if len(verbatim) == 1 and len(plain) > 1:
        return verbatim[0]
    text = _prepare(plain)
    labels = [label for label in _labels(text, options) if 0 <= min(label.candidates) < len(options)]
    mentions = _without_echo(text, _merged(text, labels, _texts(text, options, language)), len(options))
    if mentions and (invented := _NEXT_QUESTION.search(text, mentions[0].end)):
        mentions = [mention for mention in mentions if mention.end <= invented.start()]
        text = text[: invented.start()]
    return decide(text, mentions)


def _prepare(text: str) -> str:
    text = _CIRCLED.sub(lambda found: f"({_circled_value(found[0])})", text)
    # Digits count options, but 두 번 counts times: it becomes "2 번", with the space.
    return with_digits(re.sub(r"(?<=\d)\)? ?번", "번", tidy(text)))


def _circled_value(character: str) -> int:
    return next(ord(character) - ord(one) + 1 for one in "➀❶①" if character >= one)


def _labels(text: str, options: Sequence[str]) -> Iterator[Mention]:
    def label(found: re.Match[str], index: int) -> Mention:
        return Mention(found.start(), found.end(), frozenset({index}), labelled=True)

    for found in _LETTER.finditer(text):
        if _is_a_label(text, found):
            yield label(found, ord(found[1].upper()) - ord("A"))
    # Where the options are quantities, a bare number is one of them or none, never a position.
    quantities = any(re.search(r"\d", _prepare(option)) and len(option.split()) < 4 for option in options)
    for found in _NUMBER.finditer(text):
        if not found["bare"] or (
            not quantities and _is_offered(text, found.start()) and not _opens_a_list(text, found)
        ):
            yield label(found, int(found["sure"] or found["named"] or found["bare"]) - 1)
    for found in _LETTER_NAME.finditer(text):
        is_an_option = any(option.strip() == found[1] for option in options)
        if not is_an_option and (
            _is_offered(text, found.start()) or text.startswith(" 정답", found.end() + 1)
        ):
            yield label(found, _LETTER_NAMES[found[1]])
    hangul = list(_HANGUL_LABEL.finditer(text))
    # In options such as "(가), (나)" they name parts of the question.
    taken = any(re.search(rf"\b[{_HANGUL_LABELS}](?:[와는도]|\b)", tidy(option)) for option in options)
    if not taken and any(_is_offered(text, found.start()) for found in hangul):
        yield from (label(found, _HANGUL_LABELS.index(found[1])) for found in hangul)
    for found in _POSITION.finditer(text):
        if found["han"]:
            yield label(found, "一二三四五".index(found["han"]))
        else:
            yield label(
                found, len(options) - 1 if found["last"] else _SPANISH.index(found["spanish"].lower())
            )


def _is_offered(text: str, start: int) -> bool:
    """Whether the reply begins here, or has just announced its answer."""
    before = text[max(0, start - 80) : start]
    return not re.search(r"\w", before) or bool(ANSWER_CUE.search(before))


def _opens_a_list(text: str, found: re.Match[str]) -> bool:
    """Whether the first number only counts steps, as in `1. She cries. 2. So she is sad.`"""
    following = _LIST_NUMBER.search(text, found.end())
    is_first = not re.search(r"\w", text[: found.start()]) and text.startswith(". ", found.end())
    return is_first and following is not None and int(following[1]) > int(found["bare"])


def _is_a_label(text: str, found: re.Match[str]) -> bool:
    letter, before, after = (
        found[1],
        text[max(0, found.start() - 12) : found.start()],
        text[found.end() :][:30],
    )
    if after.startswith((")", "]")) and not re.search(r"[A-Za-z]\($", before):
        return True
    if _PART_OF_A_NAME.search(before) or re.match(r" (?:major|minor|sharp|flat)\b", after):
        return False
    if letter == "I" and re.match(r" (?!is\b)[a-z]", after):
        return False
    goes_on = re.match(r" +[A-Za-z\d]", after) and not _AFTER_A_LABEL.match(after)
    if re.search(rf"{_NAMED}$", before) and (letter.isupper() or not goes_on):
        return True
    if letter.islower():
        return not (goes_on and letter in "aiyoe") and _is_offered(text, found.start())
    if letter == "A" and goes_on and not re.match(" +[B-Z]\\b", after):
        # Only a sentence's first word is a capital article.
        return bool(re.search(r"[a-z] $", before))
    return True


@lru_cache(maxsize=4096)
def _spellings(option: str, language: str) -> tuple[Text, ...]:
    whole = plain_text(option)
    short = without_article(whole, language)
    # A reply names the person: "The man is too careless" for "He is too careless."
    short = re.sub(r"^(?:he|she|they|it) (?=\S+ \S+ \S)", "", short, flags=re.IGNORECASE)
    return tuple(map(Text, dict.fromkeys((_prepare(short), tidy(short), tidy(whole)))))


def _texts(text: str, options: Sequence[str], language: str) -> list[Mention]:
    values = [truth_value(option) for option in options]
    if len(options) == 2 and set(values) == {True, False}:
        # These words are too common to count wherever they stand: "no sound", 예를 들어.
        return yes_no_mentions(text, yes=values.index(True), no=values.index(False))
    reply = Text(text)
    spans: dict[tuple[int, int], set[int]] = {}
    for index, option in enumerate(options):
        for spelling in _spellings(option, language):
            for span in reply.find(spelling):
                if not re.fullmatch("[a-z]", spelling.core) or _is_a_letter(text, span[0]):
                    spans.setdefault(span, set()).add(index)
    return [Mention(*span, frozenset(indexes)) for span, indexes in spans.items()]


def _is_a_letter(text: str, at: int) -> bool:
    """For an option that is one letter, such as a blood type: the article and the pronoun are not it."""
    found = _LETTER.match(text, at)
    return found is None or _is_a_label(text, found)


def _merged(text: str, labels: list[Mention], texts: list[Mention]) -> list[Mention]:
    """The longest mention at each place, with a label and the text beside it as one."""
    spelled = {(mention.start, mention.end): mention for mention in texts}
    # At equal length, a lone letter is a label, and anything longer, such as 2번, an option's own text.
    ranked = sorted(
        [*labels, *texts], key=lambda one: (one.start, -one.end, one.labelled != (one.end - one.start == 1))
    )
    merged: list[Mention] = []
    is_open = False
    for mention in ranked:
        if merged and mention.start < merged[-1].end:
            continue
        last = merged[-1] if merged and is_open else None
        own_text = spelled.get((mention.start, mention.end))
        gap = text[last.end : mention.start] if last else ""
        if last and last.labelled and own_text and _BETWEEN_LABEL_AND_TEXT.fullmatch(gap):
            # In "B. Paris is larger", Paris begins the explanation.
            agrees = last.candidates & own_text.candidates
            if agrees or (not re.match(r" \w|[은는이가] ", text[mention.end :]) and gap != ", "):
                merged[-1] = Mention(
                    last.start, mention.end, agrees or last.candidates | own_text.candidates, True
                )
                is_open = False
                continue
        label_follows = mention.labelled and _BETWEEN_TEXT_AND_LABEL.fullmatch(gap)
        if last and label_follows and not last.labelled and last.candidates & mention.candidates:
            merged[-1] = Mention(last.start, mention.end, mention.candidates, True)
            is_open = False
            continue
        merged.append(mention)
        is_open = True
    return merged


def _without_echo(text: str, mentions: list[Mention], count: int) -> list[Mention]:
    """Drop each recital of the whole option list."""
    kept: list[Mention] = []
    for mention in mentions:
        kept.append(mention)
        run = kept[-count:]
        if count > 1 and [one.candidates for one in run] == [{index} for index in range(count)]:
            gaps = pairwise(run)
            if all(_NO_WORDS.fullmatch(text, one.end, following.start) for one, following in gaps):
                del kept[-count:]
    return kept
