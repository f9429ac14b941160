"""Whether a reply that has the answer's words gives them as its answer, and whether the rules can be sure."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from rapidfuzz.fuzz import partial_ratio

from kobench.languages import matching
from kobench.languages.choices import truth_value
from kobench.languages.matching import Occurrence
from kobench.languages.phrases import HANGUL
from kobench.languages.quantities import is_negated
from kobench.languages.replies import both_ends, split_at_next_question, with_marked_answers
from kobench.languages.wording import RuleVerdict, Wording, reply_wording

_LIST_NUMBER = re.compile(r"^[ \t#*]{0,9}\d\d?[.)] +(?=\S)", re.MULTILINE)
# A period after an initial or a title ends no sentence, nor does the mark in "Help!" was a hit.
_SENTENCE_END = re.compile(
    r"(?:(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!Mrs)\.|!|(?<=\?))(?![\"”] [a-z])[\"'”*)]*\s+|。|\n\s*"
)
# How GSM8K's worked answers mark their result.
_RESULT_MARK = re.compile(r"^#### *(?=-?[\d.,]+\s*\Z)", re.MULTILINE)
_QUESTION = re.compile(r"(?<![^.!?？\n。])[^.!?？\n。]*[?？]")
_COMMA = re.compile("[,、]")
_QUOTES = " \"'“‘”’"
# A key that reasoning has by chance: a number of up to three digits, with any counter, or a single letter.
_SMALL_KEY = re.compile(r"-?\d{1,3}(?:[./]\d+)? ?[^\W\d]{0,2}%?|\w")
_BOLD_ANSWER = re.compile(r"\*\*[^\s*.:!?]+(?: [^\s*.:!?]+){0,2}\*\*")
_BARE_NAME = re.compile(r"[^\W\d]+(?: [^\W\d]+)?")
_SMALL_NUMBER = re.compile(r"(?<![\d.,])\d{1,3}(?![.,]?\d)")
_AFTER_A_FACTOR = re.compile(r"[a-z]{1,2}(?![a-z])|%")
_EQUATION = re.compile(r"= ?\$?-?\d")
# Labels with another mark than a colon: [정답] X, 답) X, Answer - X.
_OTHER_LABEL = re.compile(r"^\W*((?:\w+ )?\w+) ?(?:[\])】=→]|[-–] ) *")
_JSON_FIELD = re.compile(r'"([\w ]{1,30})"\s*:\s*')
_CLAUSE_BREAK = re.compile(r"[,;] |\(| [-–—] ")
_NAME_IN_A_SENTENCE = re.compile(r"\s(?!It\b)[A-Z]\w")
# These point back to an answer that was given before: "That is my answer."
_PRONOUN = re.compile(r"(?:and )?(?:that|this|it|so|which)|(?:바로 )?[이그](?:것|거)?", re.IGNORECASE)
_MOST_WORDS_OF_A_NAME = 3
_MOST_WORDS_OF_AN_ANSWER = 6
_MOST_WORDS_OF_A_CONCLUSION = 10
_NEARBY_WORDS = 4
_LONGEST_PICK = 80
# From this similarity on, on 0-100, a question in the reply repeats the one that was asked.
_SAME_QUESTION = 80
# With more sentences than this, a reply is reasoning.
_MOST_SENTENCES_OF_AN_ANSWER = 3


class _Statement(NamedTuple):
    """The words that a reply states to be its answer, and the index of the sentence that has them."""

    sentence: int
    words: str
    # False for a wording that may also be part of an explanation, such as "I would say X".
    is_explicit: bool = True


def read_short_answer(
    reply: str, aliases: Sequence[str], groups: Sequence[Sequence[str]], question: str, language: str
) -> RuleVerdict:
    """Decide whether the reply gives one of the `aliases`, or every member of one of the `groups`.

    Only a match can be sure, since a reply without the answer's words may be a paraphrase of it.
    """
    reply = with_marked_answers(reply)
    wording = reply_wording(reply, language)
    answers = [[alias] for alias in matching.meant_aliases(reply, aliases)]
    answers += [list(group) for group in groups if group]
    verdict = _read_turn(reply, answers, question, wording)
    if verdict.holds is False:
        # Nobody has measured how often two words only sound alike, so such a match is never sure.
        loanwords = [[word] for word in matching.in_other_script(reply, aliases, language)]
        if loanwords:
            return RuleVerdict(_read_turn(reply, loanwords, question, wording).holds)
    if verdict.sure and not wording.language.is_measured:
        return RuleVerdict(True, sure=any(matching.equals(reply, alias, language) for alias in aliases))
    return verdict


def _read_turn(reply: str, answers: list[list[str]], question: str, wording: Wording) -> RuleVerdict:
    """Read the reply up to any next question that the model put to itself."""
    first, rest = split_at_next_question(reply, wording)
    asked = rest.partition("\n")[0].strip()
    if not asked or not first.strip() or partial_ratio(asked, question) >= _SAME_QUESTION:
        return _read_answer(reply, answers, question, wording)
    verdict = _read_answer(first, answers, question, wording)
    if verdict.holds is False and _gives_one(rest, answers, wording):
        return RuleVerdict(None)  # it may be the real question, in the model's own words
    return verdict


def _read_answer(reply: str, answers: list[list[str]], question: str, wording: Wording) -> RuleVerdict:
    """Decide whether a text gives all the parts of one of the answers."""
    given = _gives_one(reply, answers, wording)
    if not given:
        return RuleVerdict(given)

    sentences = _sentences(reply)
    # The members of a group may each be stated in turn, so there the last statement outranks nothing.
    if all(len(answer) == 1 for answer in answers):
        keys = [key for (key,) in answers]
        statement = _last_line(reply, keys, len(sentences)) or _last_statement(sentences, wording)
        if statement and not _is_only_yes_or_no(statement.words, keys, wording.language.code):
            later = sentences[statement.sentence + 1 :]
            if not _gives_one(statement.words, answers, wording):
                return _read_other_statement(statement, later, answers, wording)
            if all(_is_only_a_remark(statement.words, key, wording) for key in keys):
                return RuleVerdict(None)
            if _is_taken_back([statement.words, *later], answers, wording):
                return RuleVerdict(None)
            reply, sentences = statement.words, [statement.words]

    matched = [answer for answer in answers if len(answers) == 1 or _gives_one(reply, [answer], wording)]
    if all(_is_in_question(answer, question, wording) for answer in matched):
        return _read_offered_answer(sentences, matched[0], question, wording)
    verdict = _read_reasoning(sentences, matched, wording)
    if verdict.sure and _is_contested(sentences, matched, question, wording):
        return RuleVerdict(True)
    return verdict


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
    is_named = False
    for place in matching.places(reply, answer, wording):
        if not _is_withheld(place, answer, wording):
            return True
        is_named = True
    return None if is_named else matching.has_predicate(reply, answer, wording)


def _is_withheld(place: Occurrence, answer: str, wording: Wording) -> bool:
    """Tell whether the reply has the answer's words here without giving them as an answer."""
    if _is_denied(place, wording) or _is_one_of_several(place, wording):
        return True
    # "More than 300" may well be the answer 300.
    is_number = any(map(str.isdigit, place.words))
    return _is_small_word(place, answer, wording) or (not is_number and _is_compared(place, wording))


def _is_denied(place: Occurrence, wording: Wording) -> bool:
    """Tell whether the words beside the answer reject it: "not Seoul", 서울이 아니라."""
    return bool(
        wording.cue("corrects_before").search(place.before[-40:])
        or wording.cue("corrects_after").match(place.after)
    )


def _is_compared(place: Occurrence, wording: Wording) -> bool:
    """Tell whether something else is measured against the answer: "hotter than Venus"."""
    return bool(
        wording.cue("compared_before").search(place.before[-40:])
        or wording.cue("compared_after").match(place.after)
    )


def _is_small_word(place: Occurrence, answer: str, wording: Wording) -> bool:
    """Tell whether a reply that uses capitals has "us" for US."""
    word = place.words
    if not word.islower() or answer.islower() or not wording.cue("small_words").fullmatch(word):
        return False
    return not (place.before + word + place.after).islower()


def _is_one_of_several(place: Occurrence, wording: Wording) -> bool:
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
    """Split a reply into sentences. Each field of a JSON object becomes one, with its name as a label."""
    text = _RESULT_MARK.sub("Final answer: ", both_ends(reply)).replace("**", "")
    if text.lstrip("`json \n").startswith("{"):
        text = _JSON_FIELD.sub(r"\n\1: ", text)
    return [sentence for sentence in _SENTENCE_END.split(text) if any(map(str.isalnum, sentence))] or [reply]


def _last_line(reply: str, aliases: Sequence[str], sentences: int) -> _Statement | None:
    """Find an answer that stands alone below the reasoning: a name, in bold, or a number like the key."""
    reasoning, _, line = reply.strip().rpartition("\n")
    bare = line.strip(" *.()")
    if len(reasoning.split()) <= _MOST_WORDS_OF_AN_ANSWER or not bare:
        return None
    is_like_the_key = _SMALL_KEY.fullmatch(bare) and any(map(_SMALL_KEY.fullmatch, aliases))
    is_bold = _BOLD_ANSWER.fullmatch(line.strip()) and not reasoning.rstrip().endswith("**")
    if is_like_the_key or is_bold:
        return _Statement(sentences - 1, bare)
    if _BARE_NAME.fullmatch(line) and reasoning.rstrip().endswith("."):
        return _Statement(sentences - 1, bare, is_explicit=False)
    return None


def _last_statement(sentences: list[str], wording: Wording) -> _Statement | None:
    """Find where the reply last states its answer: "The answer is X", "정답: X" or "X is the answer"."""
    announces = wording.cue("announces")
    for index in reversed(range(len(sentences))):
        sentence, later = sentences[index], sentences[index + 1 :]
        is_heading = len(sentence.split()) <= 4 and any(announces.search(sentence + end) for end in "\n.")
        if is_heading and later:
            # A list may follow a heading, so its first entry alone is not the answer.
            is_list = not later[0][0].isalpha() and len(later) > 1 and not later[1][0].isalpha()
            return _Statement(index + 1, "\n".join(later) if is_list else later[0])
        stated = _announced(_OTHER_LABEL.sub(r"\1: ", sentence), wording)
        if stated is not None:
            if stated.rstrip().endswith(":") or not any(map(str.isalnum, stated)):
                stated = "\n".join([stated, *later])
            if any(map(str.isalnum, stated)):
                return _Statement(index, stated)
        picked = _picked(sentence, wording)
        if picked:
            return _Statement(index, picked, is_explicit=False)
    return None


@cache
def _openings(wording: Wording) -> re.Pattern[str]:
    """Compile what may open a statement of the answer: a frame such as "It is", or a label and a colon."""
    frames = wording.any_of("frames")
    return re.compile(rf"^\W*(?:\w+ ){{0,2}}\w+(?: ?\(\w+\))? ?[:：] *|(?<!\w){frames}[ :：]*", re.IGNORECASE)


def _announced(sentence: str, wording: Wording) -> str | None:
    """Return what follows the sentence's last "the answer is" or "Answer:", or None if it has none."""
    announces = wording.cue("announces")
    for opening in reversed(list(_openings(wording).finditer(sentence))):
        place = Occurrence(sentence, opening.end(), opening.end())
        if not (announces.search(opening[0]) and announces.search(place.before)):
            continue
        if not _is_denied(place, wording) and not wording.cue("supposes").search(place.before):
            return sentence[opening.end() :]
    return None


@cache
def _picks(wording: Wording) -> re.Pattern[str]:
    """Compile the sentences that pick a few words: "I will go with X", "X is the answer"."""
    few_words = r"(?:[^\s,]+ ){0,2}?[^\s,]+?"
    before = rf"(?P<cue>{wording.any_of('announces')}) (?P<after>{few_words})"
    # With an object particle, someone else may be the one who picks: 국회가 그를 선택했습니다.
    after = rf"(?P<before>{few_words}) ?(?![을를]){wording.any_of('is_answer')}\w*"
    return re.compile(rf"\W*(?:{wording.any_of('concludes')})?(?:{before}|{after})\W*", re.IGNORECASE)


def _picked(sentence: str, wording: Wording) -> str | None:
    """Return the words that a short sentence picks as the answer, in any of the ways that options are."""
    pick = _picks(wording).fullmatch(sentence) if len(sentence) <= _LONGEST_PICK else None
    # One word before the rest is the bare noun, as in "Answers may vary".
    if pick is None or (pick["cue"] and " " not in pick["cue"].strip()):
        return None
    words = pick["after"] or pick["before"]
    return None if _PRONOUN.fullmatch(words) else words


def _is_only_yes_or_no(stated: str, aliases: Sequence[str], language: str) -> bool:
    """Tell whether "The answer is yes" only leads up to the answer, the key being neither yes nor no."""
    opening = _CLAUSE_BREAK.split(stated)[0]
    is_yes_or_no = [truth_value(text, language) is not None for text in (opening, *aliases)]
    return is_yes_or_no[0] and not any(is_yes_or_no[1:])


def _is_only_a_remark(stated: str, key: str, wording: Wording) -> bool:
    """Tell whether a statement names something else, and has the key only in a remark on that.

    "Mars, although Venus comes close" does so, whereas "the second planet, Venus" only renames its answer.
    """
    for place in matching.places(stated, key, wording):
        opening, *clauses = _CLAUSE_BREAK.split(place.before)
        if not clauses or len(opening.split()) > _MOST_WORDS_OF_A_NAME:
            return False
        is_offered = len(clauses[-1].split()) <= 2 or wording.cue("states").search(place.before)
        if is_offered and wording.cue("ends").match(place.after):
            return False
    return not matching.has_predicate(stated, key, wording)


def _is_taken_back(sentences: list[str], answers: list[list[str]], wording: Wording) -> bool:
    """Tell whether the reply ends by correcting itself to a few other words: "Wait, it is Mercury"."""
    *earlier, correction = re.split(rf"(?i:{wording.any_of('retracts')})\w*", ".\n".join(sentences[-3:]))
    if not earlier or _gives_one(correction, answers, wording):
        return False
    # In "Canberra is actually in Australia" the key is the subject of what follows.
    finished = re.sub(r"[^.,;\n]*\Z", "", earlier[0])
    is_brief = len(re.findall(r"\w+", correction)) <= _MOST_WORDS_OF_A_NAME + 1
    return (
        is_brief and bool(_gives_one(finished, answers, wording)) and _has_rival(correction, answers, wording)
    )


def _has_rival(text: str, answers: list[list[str]], wording: Wording) -> bool:
    """Tell whether a text may name another answer of the key's kind: a number, a name, or else any noun."""
    key = answers[0][0]
    if any(map(str.isdigit, wording.with_digits(key))):
        return any(map(str.isdigit, wording.with_digits(text)))
    if key[:1].isupper() and text.isascii():
        return bool(_NAME_IN_A_SENTENCE.search(text))
    has_copula = re.search(f"{wording.any_of('states')}|{wording.any_of('is_it')}", text)
    return bool(has_copula) or len(re.findall(r"\w+", text)) == 1


def _read_other_statement(
    statement: _Statement, later: list[str], answers: list[list[str]], wording: Wording
) -> RuleVerdict:
    """Read a reply that has the key, but states something else to be its answer."""
    if later and _gives_one(later[0], answers, wording):
        # "The answer is simple. Seoul." states no other answer, but "It is Busan. Seoul has no port." does.
        is_bare = any(matching.equals(later[0], answer[0], wording.language.code) for answer in answers)
        return RuleVerdict(is_bare or None)
    # A long statement may only comment on an answer that was given before it.
    if statement.is_explicit and len(statement.words.split()) <= _MOST_WORDS_OF_AN_ANSWER:
        return RuleVerdict(False)
    return RuleVerdict(None)


def _read_reasoning(sentences: list[str], matched: list[list[str]], wording: Wording) -> RuleVerdict:
    """Read a reply that has the key and states no other answer, by where in the reply the key stands."""
    if _is_taken_back(sentences, matched, wording):
        return RuleVerdict(None)
    last = sentences[-1]
    is_small = all(_SMALL_KEY.fullmatch(part) for answer in matched for part in answer)
    ends_in_another_number = is_small and _ends_in_another_number(last, matched, wording)
    if _is_conclusion(last, wording) and len(sentences) > 1:
        if _gives_one(last, matched, wording):
            return RuleVerdict(True, sure=not ends_in_another_number)
        has_rival = len(last.split()) <= _MOST_WORDS_OF_A_CONCLUSION and _has_rival(last, matched, wording)
        if ends_in_another_number or (has_rival and not _ends_in_key(sentences[0], matched, wording)):
            return RuleVerdict(None)
        # Any other conclusion may only comment on the answer with which the reply opened.
        return RuleVerdict(_gives_one(sentences[0], matched, wording) or None)
    if ends_in_another_number:
        is_calculation = any(_EQUATION.search(sentence) for sentence in sentences)
        if is_calculation and (_EQUATION.search(last) or not _gives_one(last, matched, wording)):
            return RuleVerdict(None)
        return RuleVerdict(True)
    return RuleVerdict(True, sure=not is_small or len(sentences) <= _MOST_SENTENCES_OF_AN_ANSWER)


def _is_contested(sentences: list[str], matched: list[list[str]], question: str, wording: Wording) -> bool:
    """Tell whether the reply may have the key only in passing, so that a judge should read it.

    That is so where no clause plainly asserts the key, or where a clause without it looks more like the
    answer. "The hottest is Mercury. Venus is next." has Venus, and answers with Mercury.
    """
    if any(len(answer) > 1 for answer in matched):
        return False  # a group's members are spread over the reply
    clauses = [clause for sentence in sentences for clause in wording.cue("contrasts").split(sentence)]
    clauses = [clause for clause in clauses if any(map(str.isalnum, clause))]
    with_key = [clause for clause in clauses if _gives_one(clause, matched, wording)]
    asserted = [
        clause for clause in with_key if any(_asserts(clause, key, question, wording) for (key,) in matched)
    ]
    if not asserted:
        return True
    if len(clauses) == 1:
        return False

    asked = {word for word in matching.words(question, wording.language.code) if not _is_short_word(word)}

    def words_of_question(clause: str) -> int:
        return len(asked.intersection(matching.words(clause, wording.language.code)))

    closest = max(map(words_of_question, asserted))
    ends = {clauses[-1]}
    # A long opening is the background to an answer, and not another answer.
    if len(clauses[0].split()) <= _MOST_WORDS_OF_A_CONCLUSION:
        ends.add(clauses[0])
    for clause in ends.difference(with_key):
        is_brief = len(clause.split()) <= _MOST_WORDS_OF_A_NAME + 1 and not clause.endswith("?")
        if is_brief or words_of_question(clause) > closest:
            return True
    # A clause that does not take up the question is the answer only where it opens a reply that is short.
    return not closest and (clauses[0] not in asserted or len(sentences) >= _MOST_SENTENCES_OF_AN_ANSWER)


def _is_short_word(word: str) -> bool:
    """Tell whether a word is too short to show a topic, as "the" and "was" are."""
    return word.isascii() and len(word) <= 3


def _asserts(clause: str, key: str, question: str, wording: Wording) -> bool:
    """Tell whether a clause gives the key, with no doubt, negation or other number beside it."""
    if clause.endswith("?") or wording.cue("doubts").search(clause):
        return False
    if _SMALL_KEY.fullmatch(wording.with_digits(key)):
        numbers = set(_SMALL_NUMBER.findall(wording.with_digits(clause)))
        if numbers.difference(_SMALL_NUMBER.findall(wording.with_digits(f"{key} {question}"))):
            return False
    return any(_stands_firm(place, wording) for place in matching.places(clause, key, wording))


def _stands_firm(place: Occurrence, wording: Wording) -> bool:
    """Tell whether nothing next to the key negates it, or makes a guess, a bound or a factor of it."""
    if HANGUL.search(place.after):
        # Only stated answers have been measured in Korean, so the key must be the predicate: 서울입니다.
        is_predicate = wording.cue("ends").match(place.after) and not place.after.startswith(",")
        return bool(is_predicate or wording.cue("is_answer").match(place.after))
    if place.words[-1].isdigit() and _AFTER_A_FACTOR.match(place.after):
        return False
    if _is_compared(place, wording) or wording.cue("maybe_before").search(place.before):
        return False
    if re.search(rf"{wording.any_of('either')} $", place.before):
        return False
    nearby = " ".join([*place.before.split()[-_NEARBY_WORDS:], "X", *place.after.split()[:_NEARBY_WORDS]])
    return not any(is_negated(nearby, language.code) for language in wording.languages)


def _is_conclusion(sentence: str, wording: Wording) -> bool:
    """Tell whether a sentence opens with "therefore", or is a few words after one such as "finally"."""
    if re.match(rf"\W*{wording.any_of('concludes')}", sentence, re.IGNORECASE):
        return True
    words = sentence.split()
    is_brief = len(words) <= _MOST_WORDS_OF_A_NAME + 1
    return is_brief and bool(wording.cue("sums_up").search(" ".join(words[:2])))


def _ends_in_key(sentence: str, matched: list[list[str]], wording: Wording) -> bool:
    """Tell whether the key closes the sentence, as an answer does: "The capital is Seoul"."""
    places = (place for answer in matched for place in matching.places(sentence, answer[-1], wording))
    return any(not place.after.strip(".") or wording.cue("is_it").match(place.after) for place in places)


def _ends_in_another_number(sentence: str, matched: list[list[str]], wording: Wording) -> bool:
    """Tell whether the last small number of a sentence is not the key, which may then be a mere step."""
    numbers = _SMALL_NUMBER.findall(wording.with_digits(sentence))
    keys = wording.with_digits(" ".join(part for answer in matched for part in answer))
    key_numbers = _SMALL_NUMBER.findall(keys)
    return bool(numbers and key_numbers) and numbers[-1] not in key_numbers


def _is_in_question(answer: Sequence[str], question: str, wording: Wording) -> bool:
    """Tell whether the question itself has every part of the answer."""
    return all(any(matching.places(question, part, wording)) for part in answer)


def _read_offered_answer(
    sentences: list[str], answer: list[str], question: str, wording: Wording
) -> RuleVerdict:
    """Credit a reply to a question that itself contains the key, or leave it undecided. It never rejects.

    Where the key is one of the question's alternatives, the reply must put forward that one alone.
    """
    key, reply = answer[0], "\n".join(sentences)
    if len(answer) > 1:
        return RuleVerdict(True)
    if matching.equals(sentences[0], key, wording.language.code):
        return RuleVerdict(True, sure=len(sentences) <= _MOST_SENTENCES_OF_AN_ANSWER)
    cues = wording.language.answers
    if not (cues and cues.either):
        return RuleVerdict(None)  # with no word for "or", any key in the question may be an alternative
    rivals = _alternatives(key, question, wording)
    if not rivals:
        return RuleVerdict(True)
    picks_a_rival = any(_is_put_forward(rival, reply, wording) for rival in rivals)
    if _is_put_forward(key, reply, wording) and not picks_a_rival:
        return RuleVerdict(True)
    return RuleVerdict(None)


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


def _neighbours(place: Occurrence, wording: Wording) -> Iterator[tuple[str, bool]]:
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
        if not (is_listed or _is_compared(place, wording) or _is_denied(place, wording)):
            return True
    return False
