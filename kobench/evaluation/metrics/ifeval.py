"""IFEval: whether a reply follows instructions that a program can check."""

import json
import re
import unicodedata
from functools import lru_cache
from typing import Any

from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.evaluation.metrics.base import Measurement, MetricSettings, no_rules, rules_part
from kobench.languages import get_language, instructions
from kobench.languages.detect import detect_language
from kobench.languages.en.counting import count_capital_words
from kobench.languages.language import InstructionRules
from kobench.languages.transcripts import normalize_transcript, other_spellings
from kobench.languages.verbalize import verbalize
from kobench.stats import Floats

_FIXED_ANSWERS = ("My answer is yes.", "My answer is no.", "My answer is maybe.")
_POSTSCRIPT = r"p\.\s?s\."
_SECOND_POSTSCRIPT = r"p\.\s?p\.\s?s"
_STAR_BULLET = re.compile(r"^[^\S\n]*\*[^*].*", re.MULTILINE)
_DASH_BULLET = re.compile(r"^[^\S\n]*-", re.MULTILINE)
_FENCE = re.compile(r"\A```(?:json|Json|JSON)?|```\Z")
_WORDS_TO_TELL_A_LANGUAGE = 10
_ANY_QUOTE = "\"'“”‘’「」『』«»"
# Each accuracy's numerator and denominator in the statistics.
_PARTS = {
    "prompt_strict": (0, 4),
    "instruction_strict": (1, 5),
    "prompt_loose": (2, 4),
    "instruction_loose": (3, 5),
}


def _holds(count: int, relation: str, bound: int) -> bool:
    return count < bound if relation == instructions.LESS_THAN else count >= bound


def _divided(text: str, divider: str) -> list[str]:
    """Split the text at a divider. Returns no parts if two dividers have nothing between them."""
    parts = [part.strip() for part in text.split(divider)]
    return [part for part in parts if part] if all(parts[1:-1]) else []


@lru_cache(maxsize=16)
def _language_of(text: str) -> str | None:
    """Detect the language of a text, or return None if it has no letters."""
    # Prose in a script without case, with English names in it, misleads a model of byte n-grams.
    by_script = detect_language(text)
    if by_script:
        rules = get_language(by_script).instructions
        if rules and not rules.has_case:
            return by_script
    if not any(map(str.isalpha, text)):
        return None
    import py3langid

    return str(py3langid.classify(text.lower())[0])


class NoRules(Exception):
    """The language lacks what an instruction's check needs. The message says what to do instead."""


class Checks:
    """One check for each instruction type, named as the type is after its colon.

    Each takes the reply and the type's arguments. A prompt that `has_audio` may be repeated in any spelling,
    and where it was `heard_only`, its keywords may be written in either script.
    """

    def __init__(self, language: str, has_audio: bool = False, heard_only: bool = False) -> None:
        self._language = get_language(language)
        self._forms = self._language.instructions or InstructionRules(quotes=("“”", "«»", "„“"))
        self._any_spelling = has_audio or not self._forms.is_official
        self._heard_only = heard_only

    def capital_word_frequency(self, text: str, capital_frequency: int, capital_relation: str) -> bool:
        return _holds(count_capital_words(self._without_sharp_s(text)), capital_relation, capital_frequency)

    def english_capital(self, text: str) -> bool:
        return self._without_sharp_s(text).isupper() and self._in_cased_language(text)

    def english_lowercase(self, text: str) -> bool:
        return text.islower() and self._in_cased_language(text)

    def repeat_prompt(self, text: str, prompt_to_repeat: str) -> bool:
        if self._phrase(text).startswith(self._phrase(prompt_to_repeat)):
            return True
        if not self._any_spelling:
            return False
        code, opening = self._language.code, text[: 4 * len(prompt_to_repeat) + 20]
        spellings = (prompt_to_repeat, verbalize(prompt_to_repeat, code).text)
        written = [
            (normalize_transcript(prompt, code), normalize_transcript(opening, code)) for prompt in spellings
        ]
        return any(
            wanted and said.replace(" ", "").startswith(wanted.replace(" ", ""))
            for wanted, said in (*written, *other_spellings(prompt_to_repeat, opening, code))
        )

    def two_responses(self, text: str) -> bool:
        parts = _divided(text, "*" * 6)
        return len(parts) == 2 and parts[0] != parts[1]

    def number_placeholders(self, text: str, num_placeholders: int) -> bool:
        return len(re.findall(r"\[[^\[\]\n]*\]", text)) >= num_placeholders

    def postscript(self, text: str, postscript_marker: str) -> bool:
        marker = postscript_marker.lower()
        for patterns in (
            (_SECOND_POSTSCRIPT, self._forms.second_postscript),
            (_POSTSCRIPT, self._forms.postscript),
        ):
            either = "|".join(filter(None, patterns))
            if re.match(either, marker) or re.match(either, f"{marker}."):
                return bool(re.search(either, text.lower()))
        return marker in text.lower()

    def constrained_response(self, text: str, responses: tuple[str, ...] = ()) -> bool:
        if responses:
            return any(self._phrase(response) in self._phrase(text) for response in responses)
        native = self._forms.fixed_answer
        if native is None and not self._forms.is_official:
            raise NoRules("give constrained_response its fixed answers as the argument `responses`")
        if native and re.search(native, text.lower()):
            return True
        return any(answer in text for answer in _FIXED_ANSWERS)

    def json_format(self, text: str) -> bool:
        try:
            json.loads(_FENCE.sub("", text.strip()).strip(), parse_int=str)
        except (ValueError, RecursionError):
            return False
        return True

    def multiple_sections(self, text: str, section_spliter: str, num_sections: int) -> bool:
        words = (section_spliter, *self._forms.sections.get(section_spliter.lower(), ()))
        marker = "|".join(map(re.escape, words))
        patterns = [rf"(?<![가-힣])(?:{marker})\s?\d"]
        if not self._forms.has_case:
            patterns.append(rf"(?:^[ #*\[<]*|[제第] ?)\d{{1,3}} ?(?:번째|번)? ?(?:{marker})")
        return any(len(re.findall(pattern, text, re.MULTILINE)) >= num_sections for pattern in patterns)

    def number_bullet_lists(self, text: str, num_bullets: int) -> bool:
        return len(_STAR_BULLET.findall(text)) + len(_DASH_BULLET.findall(text)) == num_bullets

    def number_highlighted_sections(self, text: str, num_highlights: int) -> bool:
        spans = re.findall(r"\*([^\n*]*)\*", text) + re.findall(r"\*\*([^\n*]*)\*\*", text)
        return sum(bool(span.strip()) for span in spans) >= num_highlights

    def title(self, text: str) -> bool:
        return any(
            line.partition(opening)[2].rpartition(closing)[0].lstrip("<").rstrip(">").strip()
            for opening, closing in (("<<", ">>"), *map(tuple, self._forms.title_marks))
            for line in text.split("\n")
        )

    def existence(self, text: str, keywords: tuple[str, ...]) -> bool:
        return all(self._find(text, keyword) for keyword in keywords)

    def forbidden_words(self, text: str, forbidden_words: tuple[str, ...]) -> bool:
        return not any(self._find(text, word, whole=True) for word in forbidden_words)

    def frequency(self, text: str, keyword: str, frequency: int, relation: str) -> bool:
        return _holds(len(self._find(text, keyword)), relation, frequency)

    def letter_frequency(self, text: str, letter: str, let_frequency: int, let_relation: str) -> bool:
        if self._forms.count_letter:
            count = self._forms.count_letter(text, letter)
        else:
            count = text.lower().count(letter.lower())
        return _holds(count, let_relation, let_frequency)

    def response_language(self, text: str, language: str) -> bool:
        return _language_of(text) == language

    def nth_paragraph_first_word(
        self, text: str, num_paragraphs: int, nth_paragraph: int, first_word: str
    ) -> bool:
        blocks = [block.strip() for block in text.split("\n\n")]
        paragraphs = [block for block in blocks if block]
        if len(paragraphs) != num_paragraphs:
            return False
        if not self._forms.is_official:
            opening = paragraphs[nth_paragraph - 1].lstrip(f"{_ANY_QUOTE}¿¡")
            return 0 in self._find(opening, first_word, whole=True)
        words = blocks[nth_paragraph - 1].lower().split()
        return (
            bool(words) and re.split("[.,?!'\"]", words[0].lstrip("'").lstrip('"'))[0] == first_word.lower()
        )

    def number_paragraphs(self, text: str, num_paragraphs: int) -> bool:
        return len(_divided(text, "*" * 3)) == num_paragraphs

    def number_sentences(self, text: str, num_sentences: int, relation: str) -> bool:
        return _holds(self._count_sentences(text), relation, num_sentences)

    def number_words(self, text: str, num_words: int, relation: str) -> bool:
        return _holds(self._count_words(text), relation, num_words)

    def no_comma(self, text: str) -> bool:
        return not any(comma in text for comma in f",{self._forms.commas}")

    def end_checker(self, text: str, end_phrase: str) -> bool:
        quotes = '"' + "".join(self._forms.quotes)
        return self._phrase(text).strip(quotes).endswith(self._phrase(end_phrase).strip(quotes))

    def quotation(self, text: str) -> bool:
        text = text.strip()
        return len(text) > 1 and text[0] + text[-1] in ('""', *self._forms.quotes)

    def _count_sentences(self, text: str) -> int:
        self._need_word_edges()
        return (self._forms.count_sentences or instructions.count_sentences)(text)

    def _count_words(self, text: str) -> int:
        self._need_word_edges()
        if self._forms.count_words:
            return self._forms.count_words(text)
        return instructions.count_words(text, spaced=self._language.spacing != "none")

    def _need_word_edges(self) -> None:
        if self._language.split_words is None:
            raise NoRules("nothing marks where its words and sentences end, so use judge:ifeval")

    def _find(self, text: str, keyword: str, whole: bool = False) -> list[int]:
        """List the places where the keyword starts. Unless `whole`, it may be part of a longer word."""
        starts = None
        if self._forms.find_keyword:
            starts = self._forms.find_keyword(text, keyword)
        if starts is None:
            whole = whole and self._language.split_words is not None
            starts = instructions.find_keyword(text, keyword, whole, self._forms.is_official)
        if self._heard_only and self._language.find_loanword:
            by_sound = self._language.find_loanword(text, keyword)
            return sorted({*starts, *(start for start, _ in by_sound)})
        return starts

    def _phrase(self, text: str) -> str:
        return "".join(text.lower().split()) if self._forms.free_spacing else text.lower().strip()

    def _without_sharp_s(self, text: str) -> str:
        """Write German's ß as SS, since it often stays as it is in a word of capitals."""
        return text.replace("ß", "SS") if self._language.code == "de" else text

    def _in_cased_language(self, text: str) -> bool:
        """Tell whether the text is in a language with capitals: `isupper` passes Korean that mentions AI."""
        if text.isascii() and len(text.split()) < _WORDS_TO_TELL_A_LANGUAGE and not detect_language(text):
            return True
        return _language_of(text) in ("en", self._language.code if self._forms.has_case else "en")


def check_constraints(item: Item) -> list[dict[str, Any]]:
    """Read the arguments of the item's instructions. Raises `InputError` if one cannot be checked."""
    if not item.constraints:
        raise InputError(
            f"Item {item.id} has no instructions for ifeval to check. "
            "Give it instruction_id_list and kwargs, or use the metric judge:ifeval."
        )
    try:
        return [instructions.read_arguments(constraint) for constraint in item.constraints]
    except InputError as error:
        raise InputError(f"Item {item.id}: {error} Correct its instruction_id_list or kwargs.") from None


def _loose_forms(text: str) -> list[str]:
    """List the reply without a greeting line, a closing line or Markdown emphasis, in each combination."""
    lines = text.split("\n")
    trimmed = [text, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    forms = dict.fromkeys([*trimmed, *(form.replace("*", "") for form in trimmed)])
    return [form for form in forms if form.strip()]


class IfEval:
    """The mean of four accuracies: strict and loose, by prompt and by instruction."""

    name = "ifeval"
    higher_is_better = True

    def __init__(self, settings: MetricSettings) -> None:
        pass

    def signature(self, language: str) -> str:
        return f"metric:ifeval|units:{language}|{rules_part(self, language)}"

    def extremes(self, item: Item) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """Return the statistics of a reply that follows nothing, and of one that follows everything."""
        count = float(len(item.constraints))
        return (0.0, 0.0, 0.0, 0.0, 1.0, count), (1.0, count, 1.0, count, 1.0, count)

    def measure(self, item: Item, answer: Answer) -> Measurement:
        text = unicodedata.normalize("NFC", answer.text).replace("\r\n", "\n")
        checks = Checks(item.reply_language, has_audio=bool(item.audio), heard_only=answer.heard_only)
        try:
            return self._measure(item, text, checks)
        except NoRules as advice:
            return no_rules(self.name, item, str(advice))

    def _measure(self, item: Item, text: str, checks: Checks) -> Measurement:
        forms = _loose_forms(text)
        strict, loose = [], []
        for constraint, arguments in zip(item.constraints, check_constraints(item), strict=True):
            check = getattr(checks, constraint.type.partition(":")[2])
            strict.append(check(text, **arguments) and bool(forms))
            loose.append(strict[-1] or any(check(form, **arguments) for form in forms[1:]))
        types = [constraint.type for constraint in item.constraints]
        return Measurement(
            tuple(map(float, (all(strict), sum(strict), all(loose), sum(loose), 1, len(types)))),
            unparsed=not forms,
            detail={"instructions": types, "strict": strict, "loose": loose},
        )

    def aggregate(self, totals: Floats) -> Floats:
        followed, asked = (list(columns) for columns in zip(*_PARTS.values(), strict=True))
        mean: Floats = (100 * totals[..., followed] / totals[..., asked]).mean(axis=-1)
        return mean

    def parts(self, totals: Floats) -> dict[str, float]:
        """Return the four accuracies on 0-100, from statistics summed over items."""
        return {name: float(100 * totals[top] / totals[bottom]) for name, (top, bottom) in _PARTS.items()}
