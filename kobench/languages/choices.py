"""Reads which option a reply picks: by letter, number, position or text. It never guesses."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

from kobench.languages.ko.word_edges import conjugated
from kobench.languages.matching import without_article
from kobench.languages.mentions import Firmness, Mention, decide
from kobench.languages.phrases import HANGUL, Text, tidy
from kobench.languages.replies import both_ends, plain_text
from kobench.languages.wording import Wording, reply_wording
from kobench.languages.yes_no import truth_value, yes_no_mentions

_CIRCLED = re.compile("[①-⑳❶-❿➀-➉]")
_LETTER = re.compile(
    r"(?<![A-Za-zÀ-ɏḀ-ỿ\d°&\\])(?<![A-Za-z][-'])(?<!\b[A-Za-z]\.)[A-Za-z]"
    r"(?![A-Za-zÀ-ɏḀ-ỿ\d+#&]|-\w|'[a-z]|\.[A-Za-z]\b)"
)
# A letter or a number beside one of these is part of a formula.
_FORMULA_BEFORE = re.compile(r"(?:[+×÷·^_{√∫]|[\w)] ?[=≈] ?\(?|[a-z\d] ?/|[A-Za-z\d]\(-?) ?$")
_FORMULA_AFTER = re.compile(r"\)? ?[=≈+×÷·^_]|\(-?(?:\d+|[a-z])(?:, ?-?\w+)?\)")
_BARE_LABEL = re.compile(r"[#>\s]*[(\[]?(?P<label>[A-Za-z]|(?<=\()\d\d?(?=\)))[)\]]?\.?")
# The shapes that need no words: `B. Hanoi` and `Đáp án: B`.
_SET_OFF_LABEL = re.compile(r"\A\(?([A-Z])[.):] [^\n]*\Z|: ?\(?([A-Z])\)?\.?\Z")
_LIST_NUMBER = re.compile(r"(?<=\s)(\d\d?)\. +\w")
_NO_WORDS = re.compile(r"\W*(?:or\W+)?")
# In a reply of more characters than this, a label that is only named is one of many things said.
_SHORT_REPLY = 200


@cache
def _pattern(name: str, wording: Wording) -> re.Pattern[str]:
    named = rf"(?i:(?<![a-z]){wording.any_of('option_words')}) ?"
    patterns = {
        "named": f"{named}$",
        "number": rf"(?<![\d.])(?:(?P<sure>\d\d?)\)|(?:{named}|#)(?P<named>\d\d?)"
        rf"(?!\d|\.\d|{wording.any_of('label_suffix')})"
        rf"|(?P<bare>\d\d?)(?=\s*$|[.,:]\s|\.$|{wording.any_of('is_it')}| {wording.any_of('explains')}|\n))",
        "suffixed": rf"(?<=\d)\)?{wording.any_of('label_suffix')}",
        "label_to_text": rf"[ .:)\]\-–—\"'“‘(]{{0,6}}(?:(?i:{wording.any_of('articles')}) )?|인 |, ",
        "text_to_label": rf"[ .\"'”’]{{0,3}}[(\[](?:{named})?",
    }
    return re.compile(patterns[name])


def parse_choice(reply: str, options: Sequence[str], language: str) -> int | None:
    """The index of the option that the reply picks, or None if it picks none or several.

    In a language with no answer cues, only a label that is set off, or an option's very text, is read.
    """
    plain = both_ends(plain_text(reply))
    verbatim = [index for index, option in enumerate(options) if option.strip() == plain]
    if len(verbatim) == 1 and len(plain) > 1:
        return verbatim[0]
    wording = reply_wording(plain, language)
    if wording.language.answers is None:
        return _by_shape(tidy(_without_circles(plain)), options, wording)
    # A model that is not stopped goes on to questions of its own.
    invented = wording.cue("next_question").search(plain, 1)
    first = _read(plain[: invented.start()], options, wording, Firmness.CHOSEN) if invented else None
    if first is not None:
        return first
    earlier, _, last = plain.rpartition("\n")
    if (
        earlier
        and (alone := _label_on_its_own_line(tidy(_without_circles(plain)), options, wording)) is not None
    ):
        return alone
    if earlier and (concluded := _read(last, options, wording, Firmness.ANSWERED)) is not None:
        return concluded
    return _read(plain, options, wording, Firmness.NAMED)


def _read(plain: str, options: Sequence[str], wording: Wording, least: Firmness) -> int | None:
    text = _prepare(plain, wording)
    labels = [label for label in _labels(text, options, wording) if 0 <= min(label.candidates) < len(options)]
    mentions = _without_echo(
        text, _merged(text, labels, _texts(text, options, wording), wording), len(options)
    )
    if len(text) > _SHORT_REPLY and all(mention.end - mention.start <= len("(2)") for mention in mentions):
        least = max(least, Firmness.STATED)
    return decide(text, mentions, wording, least)


def _label_on_its_own_line(text: str, options: Sequence[str], wording: Wording) -> int | None:
    *earlier, last = text.split("\n")
    found = _BARE_LABEL.fullmatch(re.sub(rf"^(\w\d?){wording.any_of('label_suffix')}(?=\.?$)", r"(\1)", last))
    # A list of letters picks none, and one that is cut off after `C.` has not come to its answer.
    if not found or (earlier and _BARE_LABEL.fullmatch(earlier[-1])):
        return None
    index = int(found["label"]) - 1 if found["label"].isdigit() else ord(found["label"].upper()) - ord("A")
    is_cut_off = earlier and last[-1] in ".)" and earlier[-1].startswith(f"{chr(64 + index)}{last[-1]}")
    is_variable = earlier and found["label"].islower()
    return index if 0 <= index < len(options) and not is_cut_off and not is_variable else None


def _by_shape(text: str, options: Sequence[str], wording: Wording) -> int | None:
    said = Text(text, keep_accents=True).core
    same = [
        index for index, option in enumerate(options) if Text(tidy(option), keep_accents=True).core == said
    ]
    if len(same) == 1 and said and not _BARE_LABEL.fullmatch(text):
        return same[0]
    if text.isdecimal() and len(text) < 3 and not any(re.search(r"\d", option) for option in options):
        return int(text) - 1 if 0 < int(text) <= len(options) else None
    if (found := _SET_OFF_LABEL.search(text)) and len(set(re.findall(r"\b[A-Z]\b", text))) == 1:
        text = found[1] or found[2]
    return _label_on_its_own_line(text, options, wording)


def _without_circles(text: str) -> str:
    def number(found: re.Match[str]) -> str:
        return f"({next(ord(found[0]) - ord(one) + 1 for one in '➀❶①' if found[0] >= one)})"

    return _CIRCLED.sub(number, text)


def _prepare(text: str, wording: Wording) -> str:
    # Digits count options, but 두 번 counts times: it becomes "2 번", with the space.
    text = _pattern("suffixed", wording).sub(
        lambda found: found[0].lstrip(") "), tidy(_without_circles(text))
    )
    return wording.with_digits(text)


def _labels(text: str, options: Sequence[str], wording: Wording) -> Iterator[Mention]:
    def label(start: int, end: int, index: int) -> Mention:
        return Mention(start, end, frozenset({index}), labelled=True)

    for found in _LETTER.finditer(text):
        index = ord(found[0].upper()) - ord("A")
        if index < len(options) and _is_a_label(text, found, wording):
            suffix = wording.cue("label_suffix").match(text, found.end())
            yield label(found.start(), (suffix or found).end(), index)
    for found in _pattern("number", wording).finditer(text):
        if _is_a_position(text, found, options, wording):
            yield label(*found.span(), int(found["sure"] or found["named"] or found["bare"]) - 1)
    for cues in wording.cues:
        for start, end, index, if_offered in cues.option_names(text, options) if cues.option_names else ():
            if not if_offered or _is_offered(text, start, wording):
                yield label(start, end, index)


def _is_offered(text: str, start: int, wording: Wording) -> bool:
    """Whether the reply begins here, or has just announced its answer."""
    before = text[max(0, start - 80) : start]
    return not re.search(r"\w", before) or bool(wording.cue("announces").search(before))


def _is_a_position(text: str, found: re.Match[str], options: Sequence[str], wording: Wording) -> bool:
    if found["sure"]:  # the 2 of `(2)` or of a list's `2)`, and not that of `(1/2)` or `(x - 2)`
        before = text[max(0, found.start() - 40) : found.start()]
        return not re.search(r"\([^()\n]+$|[/^=+×-] ?\(?$|[A-Za-z\d]\($", before)
    if found["named"]:
        return True
    if not _is_offered(text, found.start(), wording) or _opens_a_list(text, found):
        return False
    # Among options that are numbers, a bare number is one of them or none. Nor can 3 pass for 3월's place.
    short = {index: _prepare(one, wording) for index, one in enumerate(options) if len(one.split()) < 4}
    numbers = {index: re.findall(r"\d+(?:[.,/]\d+)*", option) for index, option in short.items()}
    if any(re.fullmatch(r"\W*\d[\W\d]*", option) for option in short.values()):
        return False
    holders = {index for index, own in numbers.items() if own == [found["bare"]]}
    is_all = not re.search(r"\w", wording.cue("is_it").sub("", text[found.end() :], count=1))
    return holders <= {int(found["bare"]) - 1} and (is_all or not any(numbers.values()))


def _opens_a_list(text: str, found: re.Match[str]) -> bool:
    """Whether the first number only counts steps, as in `1. She cries. 2. So she is sad.`"""
    following = _LIST_NUMBER.search(text, found.end())
    is_first = not re.search(r"\w", text[: found.start()]) and text.startswith(". ", found.end())
    return is_first and following is not None and int(following[1]) > int(found["bare"])


def _is_a_label(text: str, found: re.Match[str], wording: Wording) -> bool:
    letter, (start, end) = found[0], found.span()
    before, after = text[max(0, start - 12) : start], text[end : end + 30]
    if wording.cue("letter_in_a_name").match(after):
        return False
    if (_FORMULA_BEFORE.search(before) or _FORMULA_AFTER.match(after)) and not _is_offered(
        text, start, wording
    ):
        return False
    if after.startswith((")", "]")):
        return True
    if wording.cue("names_a_letter").search(before) or (letter == "I" and re.match(r" (?!is\b)[a-z]", after)):
        return False
    goes_on = re.match(r" +[A-Za-z\d]", after) and not wording.cue("after_a_label").match(after)
    if _pattern("named", wording).search(before) and (letter.isupper() or not goes_on):
        return True
    if letter.islower():
        return not (goes_on and wording.cue("letter_words").match(letter)) and _is_offered(
            text, start, wording
        )
    if letter == "A" and goes_on and not re.match(r" +[B-Z]\b", after):
        # Only a sentence's first word is a capital article.
        return bool(re.search(r"[a-z] $", before))
    return True


@lru_cache(maxsize=4096)
def _spellings(option: str, wording: Wording) -> tuple[Text, ...]:
    whole = plain_text(option)
    short = without_article(whole, wording.language.code)
    # A reply names the person: "The man is too careless" for "He is too careless."
    short = re.sub(r"^(?:he|she|they|it) (?=\S+ \S+ \S)", "", short, flags=re.IGNORECASE)
    spellings = dict.fromkeys((_prepare(short, wording), tidy(short), tidy(whole)))
    return tuple(Text(spelling, wording.language.accents_matter) for spelling in spellings)


def _texts(text: str, options: Sequence[str], wording: Wording) -> list[Mention]:
    values = [truth_value(option, wording.language.code) for option in options]
    if len(options) == 2 and set(values) == {True, False}:
        # These words are too common to count wherever they stand: "no sound", 예를 들어.
        return yes_no_mentions(text, wording, yes=values.index(True), no=values.index(False))
    reply = Text(text, wording.language.accents_matter)
    spans: dict[tuple[int, int], set[int]] = {}
    for index, option in enumerate(options):
        for spelling in _spellings(option, wording):
            for span in reply.find(spelling):
                if not re.fullmatch("[a-z]", spelling.core) or _is_a_letter(text, span[0], wording):
                    spans.setdefault(span, set()).add(index)
    # Korean options are in the plain style, and a reply says them politely.
    if not spans and len(text) <= _SHORT_REPLY and HANGUL.search(text):
        for index, option in enumerate(options):
            for span in conjugated(text, _spellings(option, wording)[0].text):
                spans.setdefault(span, set()).add(index)
    return [Mention(*span, frozenset(indexes)) for span, indexes in spans.items()]


def _is_a_letter(text: str, at: int, wording: Wording) -> bool:
    """For an option that is one letter, such as a blood type: the article and the pronoun are not it."""
    found = _LETTER.match(text, at)
    return found is None or _is_a_label(text, found, wording)


def _merged(text: str, labels: list[Mention], texts: list[Mention], wording: Wording) -> list[Mention]:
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
        if last and last.labelled and own_text and _pattern("label_to_text", wording).fullmatch(gap):
            # In "B. Paris is larger", Paris begins the explanation.
            agrees = last.candidates & own_text.candidates
            if agrees or (
                not re.match(r" \w|[은는이가] ", text[mention.end : mention.end + 2]) and gap != ", "
            ):
                merged[-1] = Mention(
                    last.start, mention.end, agrees or last.candidates | own_text.candidates, True
                )
                is_open = False
                continue
        label_follows = mention.labelled and _pattern("text_to_label", wording).fullmatch(gap)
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
