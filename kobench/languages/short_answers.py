"""Whether a reply that has the answer's words gives them as its answer, and whether the rules can be sure."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from kobench.languages import matching
from kobench.languages.matching import Place
from kobench.languages.phrases import HANGUL
from kobench.languages.replies import both_ends, with_marked_answers
from kobench.languages.wording import Wording, reply_wording
from kobench.languages.yes_no import truth_value

_LIST_NUMBER = re.compile(r"^[ \t#*]{0,9}\d\d?[.)] +(?=\S)", re.MULTILINE)
# A period after an initial or a title ends no sentence.
_SENTENCE_END = re.compile(r"(?:(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!Mrs)\.|[!?])[\"'”*)]*\s+|。|\n\s*")
# How GSM8K's worked answers mark their result.
_RESULT_MARK = re.compile(r"^#### *(?=-?[\d.,]+\s*\Z)", re.MULTILINE)
_QUESTION = re.compile(r"(?<![^.!?？\n。])[^.!?？\n。]*[?？]")
_COMMA = re.compile("[,、]")
_QUOTES = " \"'“‘”’"
# A key that reasoning has by chance: a number of up to three digits, with any counter, or a single letter.
_SMALL_KEY = re.compile(r"-?\d{1,3}(?:[./]\d+)? ?[^\W\d]{0,2}%?|\w")
_BOLD_ANSWER = re.compile(r"\*\*[^\s*.:!?]+(?: [^\s*.:!?]+){0,2}\*\*")
_MOST_WORDS_OF_AN_ANSWER = 6
# With more sentences than this, a reply is reasoning.
_MOST_SENTENCES_OF_AN_ANSWER = 3


class Verdict(NamedTuple):
    """What the rules make of a reply."""

    # None where they cannot tell.
    holds: bool | None
    # Whether verdicts of this kind are right on 98% or more of real replies. The rest go to a judge.
    sure: bool = False


def read_short_answer(
    reply: str, aliases: Sequence[str], groups: Sequence[Sequence[str]], question: str, language: str
) -> Verdict:
    """Decide whether the reply gives one of the `aliases`, or every member of one of the `groups`.

    Only a match can be sure, since a reply without the answer's words may be a paraphrase of it.
    """
    reply = with_marked_answers(reply)
    wording = reply_wording(reply, language)
    answers = [[alias] for alias in matching.meant_aliases(reply, aliases)]
    answers += [list(group) for group in groups if group]
    given = _gives_one(reply, answers, wording)
    if not given:
        return Verdict(given)

    sentences = _sentences(reply)
    # The members of a group may each be stated in turn, so there the last statement outranks nothing.
    statement = None
    if not groups:
        statement = _last_line(reply, aliases, len(sentences)) or _last_statement(sentences, wording)
    if statement:
        index, stated = statement
        if _gives_one(stated, answers, wording):
            reply, sentences = stated, [stated]
        elif not _is_only_yes_or_no(stated, aliases, language):
            return _read_other_statement(stated, sentences[index + 1 :], answers, wording)

    matched = [answer for answer in answers if len(answers) == 1 or _gives_one(reply, [answer], wording)]
    if all(_is_in_question(answer, question, wording) for answer in matched):
        return _read_offered_answer(sentences, matched[0], question, wording)
    return _read_reasoning(sentences, matched, wording)


def _gives_one(reply: str, answers: Sequence[Sequence[str]], wording: Wording) -> bool | None:
    """Tell whether the reply gives all the parts of one answer. None if it only names them."""
    is_named = False
    for answer in answers:
        parts = [_gives(reply, part, wording) for part in answer]
        if all(parts):
            return True
        is_named = is_named or False not in parts
    return None if is_named else False


def _gives(reply: str, answer: str, wording: Wording) -> bool | None:
    """Tell whether the reply has the answer. None where it only denies it, or lists it among guesses."""
    unnumbered, steps = _LIST_NUMBER.subn("", reply)
    # The numbers of a list's steps are no answers.
    if steps > 1 and len(answer) < 3:
        reply = unnumbered
    is_withheld = False
    for place in matching.places(reply, answer, wording):
        is_withheld = (
            _is_denied(place, wording)
            or _is_one_of_several(place, wording)
            or _is_small_word(place, answer, wording)
        )
        if not is_withheld:
            return True
    return None if is_withheld else matching.has_predicate(reply, answer, wording)


def _is_denied(place: Place, wording: Wording) -> bool:
    return bool(
        wording.cue("corrects_before").search(place.before[-40:])
        or wording.cue("corrects_after").match(place.after)
    )


def _is_small_word(place: Place, answer: str, wording: Wording) -> bool:
    """Tell whether a reply that uses capitals has "us" for US."""
    word = place.text[place.start : place.end]
    if not word.islower() or answer.islower() or not wording.cue("small_words").fullmatch(word):
        return False
    return not (place.before + word + place.after).islower()


def _is_one_of_several(place: Place, wording: Wording) -> bool:
    """Tell whether the answer's sentence is a list of guesses: `Maybe Seoul, Busan or Daegu`."""
    before = re.split(r"[.!?;:。]\s|\n", place.before)[-1]
    after = re.split(r"[.!?;:。](?:\s|$)|\n", place.after)[0]
    either = f"{wording.any_of('either')} "
    link = re.compile(f"{either}|[,、] ?", re.IGNORECASE)
    opening, closing = link.split(before), link.split(after)
    # The answer is a whole member, between links or at an end of the list, and its fellows are short.
    fellows = []
    if not opening[-1].strip():
        fellows += opening[:-1]
    if not closing[0].strip():
        fellows += closing[1:]
    if not fellows or any(len(fellow.split()) > 3 for fellow in opening[1:-1] + closing[1:-1]):
        return False
    sentence, guesses = f"{before}\0{after}", wording.cue("guesses")
    has_either = bool(re.search(either, sentence))
    if guesses.search(sentence):
        return has_either or bool(guesses.search(closing[-1])) or len(fellows) > 2
    # "sodium chloride, or table salt" is one answer, and a list with no "or" may be meant whole.
    is_whole_sentence = len(opening[0].split()) <= 3 and len(closing[-1].split()) <= 3
    has_several = len(fellows) > 1 or bool(wording.cue("likely").search(sentence))
    return has_either and has_several and is_whole_sentence


def _sentences(reply: str) -> list[str]:
    text = _RESULT_MARK.sub("Final answer: ", both_ends(reply)).replace("**", "")
    return [sentence for sentence in _SENTENCE_END.split(text) if any(map(str.isalnum, sentence))] or [reply]


@cache
def _openings(wording: Wording) -> re.Pattern[str]:
    """Compile what may open a statement of the answer: a frame such as "It is", or a label and a colon."""
    frames = wording.any_of("frames")
    return re.compile(rf"^\W*(?:\w+ ){{0,2}}\w+(?: ?\(\w+\))? ?[:：] *|(?<!\w){frames}[ :：]*", re.IGNORECASE)


def _last_line(reply: str, aliases: Sequence[str], sentences: int) -> tuple[int, str] | None:
    """Find an answer that stands alone below the reasoning: in bold, or a number or letter like the key."""
    reasoning, _, line = reply.strip().rpartition("\n")
    bare = line.strip(" *.()")
    if len(reasoning.split()) <= _MOST_WORDS_OF_AN_ANSWER or not bare:
        return None
    is_like_the_key = _SMALL_KEY.fullmatch(bare) and any(map(_SMALL_KEY.fullmatch, aliases))
    is_bold = _BOLD_ANSWER.fullmatch(line.strip()) and not reasoning.rstrip().endswith("**")
    return (sentences - 1, bare) if is_like_the_key or is_bold else None


def _last_statement(sentences: list[str], wording: Wording) -> tuple[int, str] | None:
    """Find where the reply last states its answer, as in "The answer is X" or "정답: X", and what X is."""
    announces = wording.cue("announces")
    for index in reversed(range(len(sentences))):
        sentence, later = sentences[index], sentences[index + 1 :]
        is_heading = len(sentence.split()) <= 4 and any(announces.search(sentence + end) for end in "\n.")
        if is_heading and later:
            # A list may follow a heading, so its first entry alone is not the answer.
            is_list = not later[0][0].isalpha() and len(later) > 1 and not later[1][0].isalpha()
            return index + 1, "\n".join(later) if is_list else later[0]
        for opening in reversed(list(_openings(wording).finditer(sentence))):
            place = Place(sentence, opening.end(), opening.end())
            if not (announces.search(opening[0]) and announces.search(place.before)):
                continue
            if _is_denied(place, wording) or wording.cue("supposes").search(place.before):
                continue
            stated = sentence[opening.end() :]
            if stated.rstrip().endswith(":") or not any(map(str.isalnum, stated)):
                stated = "\n".join([stated, *later])
            if any(map(str.isalnum, stated)):
                return index, stated
    return None


def _is_only_yes_or_no(stated: str, aliases: Sequence[str], language: str) -> bool:
    """Tell whether "The answer is yes" only leads up to the answer, the key being neither yes nor no."""
    is_yes_or_no = [truth_value(text, language) is not None for text in (stated, *aliases)]
    return is_yes_or_no[0] and not any(is_yes_or_no[1:])


def _read_other_statement(
    stated: str, later: list[str], answers: list[list[str]], wording: Wording
) -> Verdict:
    """Read a reply that has the key, but states something else to be its answer."""
    if later and _gives_one(later[0], answers, wording):
        # "The answer is simple. Seoul." states no other answer, but "It is Busan. Seoul has no port." does.
        is_bare = any(matching.equals(later[0], answer[0], wording.language.code) for answer in answers)
        return Verdict(is_bare or None)
    # A long statement may only comment on an answer that was given before it.
    return Verdict(False if len(stated.split()) <= _MOST_WORDS_OF_AN_ANSWER else None)


def _read_reasoning(sentences: list[str], matched: list[list[str]], wording: Wording) -> Verdict:
    """Read a reply that has the key and states no other answer, by where in the reply the key stands."""
    if len(sentences) == 1:
        return Verdict(True, sure=True)
    is_small = all(_SMALL_KEY.fullmatch(part) for answer in matched for part in answer)
    if not re.match(rf"\W*{wording.any_of('concludes')}", sentences[-1], re.IGNORECASE):
        return Verdict(True, sure=not is_small or len(sentences) <= _MOST_SENTENCES_OF_AN_ANSWER)
    if _gives_one(sentences[-1], matched, wording):
        return Verdict(True, sure=True)
    # The reply concludes something else. A key in its first sentence may still be its answer, but not a
    # number that only starts a calculation.
    if is_small and any(map(str.isdigit, wording.with_digits(sentences[-1]))):
        return Verdict(None)
    return Verdict(_gives_one(sentences[0], matched, wording) or None)


def _is_in_question(answer: Sequence[str], question: str, wording: Wording) -> bool:
    return all(any(matching.places(question, part, wording)) for part in answer)


def _read_offered_answer(sentences: list[str], answer: list[str], question: str, wording: Wording) -> Verdict:
    """Read a reply whose match proves nothing by itself, because the question has the key too."""
    key, reply = answer[0], "\n".join(sentences)
    if len(answer) > 1:
        return Verdict(True)
    if matching.equals(sentences[0], key, wording.language.code):
        return Verdict(True, sure=len(sentences) <= _MOST_SENTENCES_OF_AN_ANSWER)
    cues = wording.language.answers
    if not (cues and cues.either):
        return Verdict(None)  # with no word for "or", any key in the question may be an alternative
    rivals = _alternatives(key, question, wording)
    if not rivals:
        return Verdict(True)
    if _is_put_forward(key, reply, wording) and not any(
        _is_put_forward(one, reply, wording) for one in rivals
    ):
        return Verdict(True)
    return Verdict(None)


@cache
def _link(wording: Wording) -> re.Pattern[str]:
    """Compile the words that join two alternatives, with the space and any article that follow them."""
    link = f"(?:{wording.any_of('either')}|{wording.any_of('joins')})"
    articles = wording.any_of("articles")
    return re.compile(rf"(?:(?<![A-Za-z])|(?![A-Za-z])){link}(?: +(?:{articles} )?|(?<![가-힣A-Za-z]))")


def _alternatives(key: str, question: str, wording: Wording) -> set[str]:
    """Find the words that the question offers beside the key: iron in "Which floats, iron or cork?"."""
    language = wording.language.code
    key_words = matching.words(key, language)
    # A passage may list the key with other things. Only the question proper offers them.
    asked = " ".join(_QUESTION.findall(question)) or question.strip().rpartition("\n")[2]
    alternatives = set()
    for place in matching.places(asked, key, wording):
        for neighbour, is_before in _neighbours(place, wording):
            words = [word for word in matching.words(neighbour, language) if word not in key_words]
            alternatives.update(words[-1:] if is_before else words[:1])
    return alternatives


def _neighbours(place: Place, wording: Wording) -> Iterator[tuple[str, bool]]:
    """Yield the text on the far side of each link beside the key, and whether it stands before the key."""
    links = [_link(wording), _COMMA]
    # Korean may link alternatives by nothing but their common ending: 상어인가요 고래인가요.
    ending = "".join(takewhile(HANGUL.match, place.after))
    if len(ending) > 1 and place.text.count(ending) > 1:
        links.append(re.compile(ending))
    for link in links:
        *earlier, gap = link.split(place.before)
        # In "Which floats, iron or cork?" the first comma only opens the list.
        opens_list = link is _COMMA and len(earlier) == 1 and ":" not in earlier[0]
        if earlier and not gap.strip(_QUOTES) and not (opens_list and links[0].match(place.after)):
            yield earlier[-1], True
        gap, *later = link.split(place.after)
        if later and gap.strip(_QUOTES) in ("", ending):
            yield later[0], False


def _is_put_forward(alternative: str, reply: str, wording: Wording) -> bool:
    """Tell whether the reply names an alternative other than to list it, deny it or compare with it."""
    link = _link(wording)
    for place in matching.places(reply, alternative, wording):
        is_listed = link.match(place.after) or not link.split(f"x{place.before}")[-1].strip(_QUOTES)
        is_compared = wording.cue("compared_before").search(place.before)
        is_compared = is_compared or wording.cue("compared_after").match(place.after)
        if not (is_listed or is_compared or _is_denied(place, wording)):
            return True
    return False
