"""Reads a yes or a no, and which option a reply picks: by letter, number, position or text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise

from kobench.languages.ko.morphemes import conjugated
from kobench.languages.language import AnswerCues, get_language
from kobench.languages.matching import without_article
from kobench.languages.phrases import HANGUL, Text, tidy
from kobench.languages.replies import both_ends, plain_text
from kobench.languages.wording import (
    Firmness,
    Mention,
    Wording,
    decide,
    is_bare_answer,
    one_line,
    reply_wording,
)

_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"


@cache
def _verdict(wording: Wording) -> re.Pattern[str]:
    """Compile a pattern for a yes or a no that ends its clause, unlike "no one", 네 명 or 예를 들어."""

    def words(cues: AnswerCues, *kinds: str) -> str:
        return f"{cues.verdict_opens}(?:{'|'.join(filter(None, kinds)) or '(?!)'})"

    no = one_line("|".join(words(cues, cues.no, cues.false) for cues in wording.cues))
    yes = one_line("|".join(words(cues, cues.yes, cues.true) for cues in wording.cues))
    words_after = wording.any_of("verdict_ends")
    ends = rf"[\"'”’)\]]{{0,4}} ?(?:[.,!?。、:;\n(/}}~{_EMOJI}]|$|[-–—] |{words_after})|(?<=^yes) "
    return re.compile(rf"(?<![a-z가-힣])(?:(?P<no>{no})|{yes})(?={ends})", re.IGNORECASE)


def truth_value(word: str, language: str = "en") -> bool | None:
    """Read a reference or an option that is just a yes or a no. Anything else gives None."""
    bare = tidy(word).strip(" .,!?。\"'“”‘’()[]*\n").lower()
    if bare in ("y", "n", "o", "x"):
        return bare in "yo"
    match = _verdict(reply_wording(word, language)).fullmatch(bare)
    return None if match is None else not match["no"]


def yes_no_mentions(text: str, wording: Wording, yes: int, no: int) -> list[Mention]:
    """Find each yes and no in the text, as a mention of the candidate numbered `yes` or `no`.

    A plain yes or no counts as a label, so it outweighs a "true" or a "false" in the reasoning.
    """
    mentions = []
    for match in _verdict(wording).finditer(text):
        after = text[match.end() : match.end() + 80].lstrip(",. ")
        if match["no"] or not wording.follows("acknowledges", after):
            candidate = no if match["no"] else yes
            mentions.append(Mention(*match.span(), frozenset({candidate}), _is_particle(match[0], wording)))
    return mentions


def _is_particle(word: str, wording: Wording) -> bool:
    return bool(wording.cue("yes").fullmatch(word) or wording.cue("no").fullmatch(word))


def parse_yes_no(reply: str, language: str = "en") -> bool | None:
    """Read whether a reply says yes or no. It is None if the reply says neither or both."""
    text = tidy(both_ends(plain_text(reply)))
    if len(text.strip(". ")) == 1:  # O and X, Y and N
        return truth_value(text, language)
    wording = reply_wording(text, language)
    chosen = decide(text, yes_no_mentions(text, wording, yes=2, no=0), wording)
    return None if chosen is None else bool(chosen)


def after_a_negative_question(
    question: str, reply: str, language: str = "en"
) -> tuple[bool, bool | None] | None:
    """Read a reply to a negative question that opens with a word such as 네, which agrees with the negation.

    Gives the particle's own value, and whether the clause after it says that the thing holds.
    None where the question is not negative, or the reply does not open so.
    """
    text = tidy(plain_text(reply))
    sentences = re.findall(r"[^.!?。\n]+\??", tidy(question[-1000:]))
    asked = [sentence for sentence in sentences if sentence.endswith("?")]
    # A statement to be judged is no question, but a transcript may lack its question mark.
    if not asked and not question.rstrip().endswith("."):
        asked = sentences
    for cues in reply_wording(text, language).cues:
        opening = re.match(rf"(?:(?P<yes>{cues.yes})|{cues.no})(?:[,.!、。] ?| |$)([^.!?。\n]*)", text)
        if cues.is_negative and opening and asked and cues.is_negative(asked[-1].strip()):
            negative = cues.is_negative(f"{opening[2]}.")
            return bool(opening["yes"]), None if negative is None else not negative
    return None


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
# A number after one of these is only part of one: -2, √2, 1/2.
_SIGN_BEFORE = re.compile(r"[-√/^]")
_NO_WORDS = re.compile(r"\W*(?:or\W+)?")
# In a reply of more characters than this, a label that is only named is one of many things said.
_SHORT_REPLY = 200


class _Patterns:
    """The patterns for labels that are built from a wording's cues."""

    def __init__(self, wording: Wording) -> None:
        option_word = rf"(?i:(?<![a-z]){wording.any_of('option_words')}) ?"
        suffix, article = wording.any_of("label_suffix"), wording.any_of("articles")
        self.option_word = re.compile(f"{option_word}$")
        self.number = re.compile(
            rf"(?<![\d.])(?:(?P<closed>\d\d?)\)|(?:{option_word}|#)(?P<named>\d\d?)(?!\d|\.\d|{suffix})"
            rf"|(?P<bare>\d\d?)(?=\s*$|[.,:]\s|\.$|{wording.any_of('is_it')}|\n))"
        )
        self.bracket_before_suffix = re.compile(rf"(?<=\d)\)?{suffix}")
        self.suffixed_line = re.compile(rf"^(\w\d?){suffix}(?=\.?$)")
        self.label_to_text = re.compile(rf"[ .:)\]\-–—\"'“‘(]{{0,6}}(?:(?i:{article}) )?|인 |, ")
        self.text_to_label = re.compile(rf"[ .\"'”’]{{0,3}}[(\[](?:{option_word})?")
        self.answer_line = re.compile(rf"\n[# ]*{wording.any_of('frames')} ?:", re.IGNORECASE)


_patterns = cache(_Patterns)


def read_choice(reply: str, options: Sequence[str], language: str) -> tuple[int | None, bool]:
    """Return what `parse_choice` does, and whether that is so plain that no judge need read the reply.

    Real replies that merely name an option in a sentence are misread too often to be sure.
    """
    chosen = parse_choice(reply, options, language, Firmness.STATED)
    if chosen is not None and get_language(language).is_measured:
        return chosen, True
    chosen = parse_choice(reply, options, language)
    plain = both_ends(plain_text(reply))
    wording = reply_wording(plain, language)
    text = _normalized(plain, wording)
    return chosen, is_bare_answer(text, _mentions(text, options, wording), wording)


def is_sure_yes_or_no(reply: str, language: str) -> bool:
    """Tell whether the reply says nothing but its yes or no. No real replies have measured longer ones."""
    text = tidy(both_ends(plain_text(reply)))
    wording = reply_wording(text, language)
    mentions = yes_no_mentions(text, wording, yes=2, no=0)
    return len(text.strip(". ")) == 1 or is_bare_answer(text, mentions, wording)


def parse_choice(
    reply: str, options: Sequence[str], language: str, least: Firmness = Firmness.NAMED
) -> int | None:
    """Find the index of the option that the reply picks, or None if it picks none or several.

    A stated final answer outranks the reasoning above it. In a language with no answer cues, only a label
    that is set off, or an option's very text, is read.
    """
    plain = both_ends(plain_text(reply))
    texts = [option.strip() for option in options]
    if plain in texts and (len(plain) > 1 or plain.islower()):
        return texts.index(plain)
    wording = reply_wording(plain, language)
    if wording.language.answers is None:
        return _read_without_cues(tidy(_without_circles(plain)), options, wording)
    # A model that is not stopped goes on to ask and answer more questions.
    if invented := wording.cue("next_question").search(plain, 1):
        chosen = _read(plain[: invented.start()], options, wording, Firmness.CHOSEN)
        if chosen is not None:
            return chosen
    if "\n" in plain:
        chosen = _label_on_the_last_line(tidy(_without_circles(plain)), options, wording)
        if chosen is None:
            chosen = _read(plain.rpartition("\n")[2], options, wording, Firmness.ANSWERED)
        if chosen is not None:
            return chosen
    # Where "Final answer:" names no option, the reasoning above it must not stand in.
    starts = [line.start() + 1 for line in _patterns(wording).answer_line.finditer(plain)]
    return _read(plain[max(starts, default=0) :], options, wording, least)


def _read(plain: str, options: Sequence[str], wording: Wording, least: Firmness) -> int | None:
    """Find the options that a passage mentions, and pick the one that it offers at least so firmly."""
    text = _normalized(plain, wording)
    mentions = _mentions(text, options, wording)
    if len(text) > _SHORT_REPLY and all(mention.end - mention.start <= len("(2)") for mention in mentions):
        least = max(least, Firmness.STATED)
    return decide(text, mentions, wording, least)


def _mentions(text: str, options: Sequence[str], wording: Wording) -> list[Mention]:
    """Find where a normalized text names an option, by its label or by its words."""
    labels = [label for label in _labels(text, options, wording) if 0 <= min(label.candidates) < len(options)]
    mentions = _merged(text, labels, _option_texts(text, options, wording), wording)
    return _without_repeated_options(_without_recitals(text, mentions, len(options)), options)


def _label_on_the_last_line(text: str, options: Sequence[str], wording: Wording) -> int | None:
    """Read a last line that is nothing but an option's label."""
    *earlier, last = text.split("\n")
    match = _BARE_LABEL.fullmatch(_patterns(wording).suffixed_line.sub(r"(\1)", last))
    if not match:
        return None
    label = match["label"]
    index = int(label) - 1 if label.isdigit() else ord(label.upper()) - ord("A")
    if earlier:
        # A list of letters picks none, and one that is cut off after `C.` has not come to its answer.
        is_list = _BARE_LABEL.fullmatch(earlier[-1])
        is_cut_off = last[-1] in ".)" and earlier[-1].startswith(chr(ord("A") + index - 1) + last[-1])
        is_variable = label.islower()
        if is_list or is_cut_off or is_variable:
            return None
    return index if 0 <= index < len(options) else None


def _read_without_cues(text: str, options: Sequence[str], wording: Wording) -> int | None:
    """Read a reply that is an option's text, its number, or a label that punctuation sets off."""
    said = Text(text, keep_accents=True).core
    same = [option for option in options if Text(tidy(option), keep_accents=True).core == said]
    if len(set(same)) == 1 and said and not _BARE_LABEL.fullmatch(text):
        return options.index(same[0])
    if text.isdecimal() and len(text) < 3 and not any(re.search(r"\d", option) for option in options):
        return int(text) - 1 if 0 < int(text) <= len(options) else None
    set_off = _SET_OFF_LABEL.search(text)
    if set_off and len(set(re.findall(r"\b[A-Z]\b", text))) == 1:
        text = set_off[1] or set_off[2]
    return _label_on_the_last_line(text, options, wording)


def _without_circles(text: str) -> str:
    """Write ② as (2)."""
    return _CIRCLED.sub(lambda circle: f"({unicodedata.numeric(circle[0]):.0f})", text)


def _normalized(text: str, wording: Wording) -> str:
    """Bring a reply or an option into the form in which they are compared, with its numbers in digits."""
    # 2 번 names an option and loses its space here. 두 번 counts times, and becomes "2 번" only afterwards.
    text = tidy(_without_circles(text))
    text = _patterns(wording).bracket_before_suffix.sub(lambda suffix: suffix[0].lstrip(") "), text)
    return wording.with_digits(text)


def _labels(text: str, options: Sequence[str], wording: Wording) -> Iterator[Mention]:
    """Find where the text names an option by its letter, its number or its position."""

    def label(start: int, end: int, index: int) -> Mention:
        return Mention(start, end, frozenset({index}), labelled=True)

    texts = {option.strip() for option in options}
    for match in _LETTER.finditer(text):
        index = ord(match[0].upper()) - ord("A")
        # Labels are capitals, so where the word "a" is an option, only `a)` is a label.
        is_an_option = match[0].islower() and match[0] in texts and not text.startswith(")", match.end())
        if index < len(options) and not is_an_option and _is_a_label(text, match, wording):
            suffix = wording.cue("label_suffix").match(text, match.end())
            yield label(match.start(), (suffix or match).end(), index)
    for match in _patterns(wording).number.finditer(text):
        if _is_a_position(text, match, options, wording):
            yield label(*match.span(), int(match["closed"] or match["named"] or match["bare"]) - 1)
    for cues in wording.cues:
        if cues.option_names is None:
            continue
        for name in cues.option_names(text, options):
            if not name.only_if_offered or _is_offered(text, name.start, wording):
                yield label(name.start, name.end, name.option)


def _is_offered(text: str, start: int, wording: Wording) -> bool:
    """Tell whether the reply begins here, or has just announced its answer."""
    before = text[max(0, start - 80) : start]
    return not re.search(r"\w", before) or bool(wording.cue("announces").search(before))


def _is_a_position(text: str, match: re.Match[str], options: Sequence[str], wording: Wording) -> bool:
    """Tell whether a number in the reply counts the options, and is no quantity."""
    if match["closed"]:  # the 2 of `(2)` or of a list's `2)`, and not that of `(1/2)` or `(x - 2)`
        before = text[max(0, match.start() - 40) : match.start()]
        return not re.search(r"\([^()\n]+$|[/^=+×-] ?\(?$|[A-Za-z\d]\($", before)
    if match["named"]:
        return True
    if not _is_offered(text, match.start(), wording) or _opens_a_list(text, match):
        return False
    if _SIGN_BEFORE.search(text, max(0, match.start() - 1), match.start()):
        return False
    # Among options that are numbers, a bare number is one of them or none. Nor can 3 pass for 3월's place.
    short = {at: _normalized(option, wording) for at, option in enumerate(options) if len(option.split()) < 4}
    if any(re.fullmatch(r"\W*\d[\W\d]*", option) for option in short.values()):
        return False
    numbers = {at: re.findall(r"\d+(?:[.,/]\d+)*", option) for at, option in short.items()}
    holders = {at for at, figures in numbers.items() if figures == [match["bare"]]}
    ends_the_reply = not re.search(r"\w", wording.cue("is_it").sub("", text[match.end() :], count=1))
    return holders <= {int(match["bare"]) - 1} and (ends_the_reply or not any(numbers.values()))


def _opens_a_list(text: str, match: re.Match[str]) -> bool:
    """Tell whether the first number only counts steps, as in `1. She cries. 2. So she is sad.`"""
    following = _LIST_NUMBER.search(text, match.end())
    is_first = not re.search(r"\w", text[: match.start()]) and text.startswith(". ", match.end())
    return is_first and following is not None and int(following[1]) > int(match["bare"])


def _is_a_label(text: str, match: re.Match[str], wording: Wording) -> bool:
    """Tell whether a lone letter names an option, and is no word, variable or part of a name."""
    letter, (start, end) = match[0], match.span()
    before, after = text[max(0, start - 12) : start], text[end : end + 30]
    if wording.cue("letter_in_a_name").match(after):
        return False
    is_in_a_formula = _FORMULA_BEFORE.search(before) or _FORMULA_AFTER.match(after)
    if is_in_a_formula and not _is_offered(text, start, wording):
        return False
    if after.startswith((")", "]")):
        return True
    if wording.cue("names_a_letter").search(before) or (letter == "I" and re.match(r" (?!is\b)[a-z]", after)):
        return False
    goes_on = re.match(r" +[A-Za-z\d]", after) and not wording.cue("after_a_label").match(after)
    if _patterns(wording).option_word.search(before) and (letter.isupper() or not goes_on):
        return True
    if letter.islower():
        is_a_word = goes_on and wording.cue("letter_words").match(letter)
        return not is_a_word and _is_offered(text, start, wording)
    if letter == "A" and goes_on and not re.match(r" +[B-Z]\b", after):
        # Only a sentence's first word is a capital article.
        return bool(re.search(r"[a-z] $", before))
    return True


@lru_cache(maxsize=4096)
def _spellings(option: str, wording: Wording) -> tuple[Text, ...]:
    """List the forms in which a reply may quote an option: whole, or without its first small word."""
    whole = plain_text(option)
    short = without_article(whole, wording.language.code)
    # A reply names the person: "The man is too careless" for "He is too careless."
    short = re.sub(r"^(?:he|she|they|it) (?=\S+ \S+ \S)", "", short, flags=re.IGNORECASE)
    spellings = dict.fromkeys((_normalized(short, wording), tidy(short), tidy(whole)))
    return tuple(Text(spelling, wording.language.accents_matter) for spelling in spellings)


def _option_texts(text: str, options: Sequence[str], wording: Wording) -> list[Mention]:
    """Find where the text quotes an option."""
    values = [truth_value(option, wording.language.code) for option in options]
    if len(options) == 2 and set(values) == {True, False}:
        # These words are too common to count wherever they stand: "no sound", 예를 들어.
        return yes_no_mentions(text, wording, yes=values.index(True), no=values.index(False))
    reply = Text(text, wording.language.accents_matter)
    spans: dict[tuple[int, int], set[int]] = {}
    for index, option in enumerate(options):
        for spelling in _spellings(option, wording):
            for span in reply.find(spelling):
                if _is_meant(text, span, spelling, wording):
                    spans.setdefault(span, set()).add(index)
    # Korean options are in the plain style, and a reply says them politely.
    if not spans and len(text) <= _SHORT_REPLY and HANGUL.search(text):
        for index, option in enumerate(options):
            for span in conjugated(text, _spellings(option, wording)[0].text):
                spans.setdefault(span, set()).add(index)
    return [Mention(*span, frozenset(indexes)) for span, indexes in spans.items()]


def _is_meant(text: str, span: tuple[int, int], option: Text, wording: Wording) -> bool:
    """Tell whether an option that is an article or one letter is named here, and not used as a word."""
    start, end = span
    if option.text.islower() and wording.cue("articles").fullmatch(option.core):
        return not re.match(r" [A-Za-z\d]", text[end : end + 2]) or text.startswith(" is ", end)
    letter = _LETTER.match(text, start)
    if letter and re.fullmatch("[a-z]", option.core):
        return _is_a_label(text, letter, wording)
    return True


def _merged(text: str, labels: list[Mention], texts: list[Mention], wording: Wording) -> list[Mention]:
    """Keep the longest mention at each place, and join a label with the option's text beside it."""

    def rank(mention: Mention) -> tuple[int, int, bool]:
        # At equal length, a lone letter is a label, and anything longer, such as 2번, an option's text.
        return mention.start, -mention.end, mention.labelled != (mention.end - mention.start == 1)

    quoted = {(mention.start, mention.end): mention for mention in texts}
    merged: list[Mention] = []
    may_join = False
    for mention in sorted([*labels, *texts], key=rank):
        if merged and mention.start < merged[-1].end:
            continue
        joined = None
        if may_join and merged[-1].labelled and (mention.start, mention.end) in quoted:
            joined = _label_then_text(text, merged[-1], quoted[mention.start, mention.end], wording)
        elif may_join and mention.labelled and not merged[-1].labelled:
            joined = _text_then_label(text, merged[-1], mention, wording)
        if joined:
            merged[-1] = joined
        else:
            merged.append(mention)
        may_join = joined is None
    return merged


def _label_then_text(text: str, label: Mention, quote: Mention, wording: Wording) -> Mention | None:
    """Join `B. Paris` into one mention. It has two candidates if Paris is not option B."""
    gap = text[label.end : quote.start]
    if not _patterns(wording).label_to_text.fullmatch(gap):
        return None
    agreed = label.candidates & quote.candidates
    # In "B. Paris is larger", Paris begins the explanation.
    if not agreed and (gap == ", " or re.match(r" \w|[은는이가] ", text[quote.end : quote.end + 2])):
        return None
    return Mention(label.start, quote.end, agreed or label.candidates | quote.candidates, labelled=True)


def _text_then_label(text: str, quote: Mention, label: Mention, wording: Wording) -> Mention | None:
    """Join `Paris (B)` into one mention, if Paris is option B."""
    is_beside = _patterns(wording).text_to_label.fullmatch(text, quote.end, label.start)
    if is_beside and quote.candidates & label.candidates:
        return replace(label, start=quote.start)
    return None


def _without_recitals(text: str, mentions: list[Mention], count: int) -> list[Mention]:
    """Drop each recital of the whole list of `count` options."""
    kept: list[Mention] = []
    for mention in mentions:
        kept.append(mention)
        run = kept[-count:]
        if count > 1 and [entry.candidates for entry in run] == [{index} for index in range(count)]:
            gaps = (text[entry.end : following.start] for entry, following in pairwise(run))
            if all(map(_NO_WORDS.fullmatch, gaps)):
                del kept[-count:]
    return kept


def _without_repeated_options(mentions: list[Mention], options: Sequence[str]) -> list[Mention]:
    """Give a text that several options share to one of them: the one whose label is used, or the first."""
    labelled = {index for mention in mentions if mention.labelled for index in mention.candidates}
    narrowed = []
    for mention in mentions:
        if not mention.labelled and len({options[index].strip() for index in mention.candidates}) == 1:
            first = min(mention.candidates & labelled or mention.candidates)
            narrowed.append(replace(mention, candidates=frozenset({first})))
        else:
            narrowed.append(mention)
    return narrowed
