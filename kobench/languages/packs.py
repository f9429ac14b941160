"""A language pack: the words of a language that has no folder here, in a file that a model can write."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from string import ascii_uppercase
from typing import Annotated, Any, Literal

import yaml
from pydantic import AfterValidator, Field, field_validator

from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Record
from kobench.languages.choices import parse_choice, parse_yes_no
from kobench.languages.detect import language_code
from kobench.languages.language import (
    PACKED,
    QUOTES_OR_SPACE,
    AnswerCues,
    InstructionRules,
    Language,
    Negation,
    OptionName,
    built_in,
    with_cldr,
)
from kobench.languages.phrases import MARKS
from kobench.languages.quantities import is_negated
from kobench.languages.wording import OTHER_STOPS

PACK_FILE = "language.yaml"
_HEADER = """\
# The words with which kobench instructs a model in this language and reads its replies.
# A model wrote them. You may correct them: the examples at the end must still pass.
"""
_LETTER = rf"[^\W\d_]|[{MARKS}]"


def _words(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not re.search(r"[^\W\d_]", text):
        raise ValueError("must have at least one letter")
    return text


Words = Annotated[str, Field(max_length=200), AfterValidator(_words)]


class TaskPrompts(Record):
    """What the model is told after the question, by task."""

    choice: str = Field(description='A translation of "Answer with the letter of the correct option."')
    yesno: str = Field(description='A translation of "Answer yes or no.", using a yes word and a no word.')
    asr: str = Field(
        description='A translation of "Write down exactly what is said in the audio, and nothing else."'
    )


class FixedPhrases(Record):
    """IFEval's fixed phrases."""

    fixed_answers: tuple[Words, ...] = Field(
        min_length=3,
        max_length=3,
        description='Translations of "My answer is yes.", "My answer is no." and "My answer is maybe."',
    )
    postscripts: tuple[Words, ...] = Field((), description='The usual markers for "P.S.".')
    second_postscripts: tuple[Words, ...] = Field((), description='The usual markers for "P.P.S".')
    sections: tuple[Words, ...] = Field((), description='The words for "Section" in a numbered heading.')
    paragraphs: tuple[Words, ...] = Field((), description='The words for "Paragraph" in a numbered heading.')


class PackExample(Record):
    """A text, and what the pack's words must make of it."""

    task: Literal["choice", "yesno", "negation", "fixed_answer"]
    text: str = Field(description="A natural reply in the language or, for negation, a question.")
    expected: Literal["A", "B", "C", "D", "yes", "no", "none"] = Field(
        description="For choice, the letter that the reply picks. For yesno, what it says. For both, none if "
        "it gives no answer. For negation and fixed_answer, yes if the text has one, and otherwise no."
    )


class PackWords(Record):
    """The part of a pack that an agent fills in. All words are plain text, and their case is ignored."""

    prompts: TaskPrompts
    yes_words: tuple[Words, ...] = Field(
        min_length=1, description='Each word or short phrase that answers yes by itself, with "true".'
    )
    no_words: tuple[Words, ...] = Field(
        min_length=1, description='Each word or short phrase that answers no by itself, with "false".'
    )
    polite_endings: tuple[Words, ...] = Field(
        (), description="Particles that may follow a yes, a no or an option's letter, and add no meaning."
    )
    option_labels: tuple[Words, ...] = Field(
        (),
        max_length=26,
        description="The names of the letters A, B, C, D and E, in order, in the language's own script. "
        "Empty if the language is written in Latin letters.",
    )
    option_words: tuple[Words, ...] = Field((), description='The nouns before a letter, like "option".')
    letter_words: tuple[Words, ...] = Field(
        (), description='Words of one Latin letter, like English "a". Empty if there are none.'
    )
    before_answer: tuple[Words, ...] = Field(
        (), description='Phrases that stand right before an answer, like "the correct answer is".'
    )
    after_answer: tuple[Words, ...] = Field(
        (), description='Phrases that stand right after an answer, like "is correct" or "is the answer".'
    )
    wrong_after: tuple[Words, ...] = Field(
        (), description='Phrases that stand right after a rejected option, like "is wrong".'
    )
    or_words: tuple[Words, ...] = Field((), description='The words for "or".')
    negations: tuple[Words, ...] = Field(
        (),
        description='The words for "not", "no", "never" and "nothing". Where negation is an affix, * stands '
        'for the rest of the word, as in "*n\'t". Empty if no list could tell a negation reliably.',
    )
    not_negations: tuple[Words, ...] = Field(
        (),
        description='Phrases that have one of those words and negate nothing, like "not only", or a question '
        "particle together with its question mark.",
    )
    negative_words: tuple[Words, ...] = Field(
        (), description='Common words that can replace a negation, like "without", "lacks" and "incorrect".'
    )
    percent: str = Field(
        "",
        pattern=r"^$|\{number\}",
        description='How a percentage is said, with {number} for the number, like "{number} per cent".',
    )
    ifeval: FixedPhrases
    examples: tuple[PackExample, ...] = Field(
        description="About sixteen varied examples, with every task, and both a yes and a no for yesno."
    )


class Pack(PackWords):
    """A whole pack file."""

    language: str
    written_by: str = "model-written"
    # Building reads and checks these two: the wording of native questions, and a first rulebook.
    questions: dict[str, Any] = {}
    rulebook: dict[str, Any] = {}

    _code = field_validator("language")(language_code)

    def to_yaml(self) -> str:
        """Write the pack as the text of its file."""
        fields = self.model_dump(mode="json")
        examples = fields.pop("examples")
        ordered = {"language": self.language, "written_by": self.written_by, **fields, "examples": examples}
        return _HEADER + yaml.safe_dump(ordered, allow_unicode=True, sort_keys=False, width=110)


def needs_pack(language: str) -> bool:
    """Tell whether kobench has no built-in words to read replies in the language."""
    return built_in(language).answers is None


@contextmanager
def using_packs(packs: Iterable[Pack]) -> Iterator[None]:
    """Make `get_language` give each pack's language with the pack's words, in the whole process."""
    chosen: dict[str, Pack] = {}
    for pack in packs:
        first = chosen.setdefault(pack.language, pack)
        if (_digest(first), first.prompts) != (_digest(pack), pack.prompts):
            raise InputError(
                f"Two benchmarks have different language packs for {pack.language}. Evaluate them in "
                f"separate runs, or copy one {PACK_FILE} over the other."
            )
    outer = dict(PACKED)
    PACKED.update({code: _language(pack) for code, pack in chosen.items()})
    try:
        yield
    finally:
        PACKED.clear()
        PACKED.update(outer)


def failed_examples(pack: Pack) -> list[str]:
    """Test the pack on its own examples and words, and describe each failure in a sentence."""
    covered = {(example.task, example.expected) for example in pack.examples}
    needed = [("yesno", "yes"), ("yesno", "no"), ("fixed_answer", "yes")]
    if pack.negations:
        needed += [("negation", "yes"), ("negation", "no")]
    failures = [
        f"It needs a {task} example that expects {expected}."
        for task, expected in needed
        if (task, expected) not in covered
    ]
    if not any(task == "choice" and expected in ascii_uppercase for task, expected in covered):
        failures.append("It needs a choice example that expects a letter.")
    words = [PackExample(task="yesno", text=word, expected="yes") for word in pack.yes_words]
    words += [PackExample(task="yesno", text=word, expected="no") for word in pack.no_words]
    with using_packs([pack]):
        for example in (*words, *pack.examples):
            reading = _read(example, PACKED[pack.language])
            # The check of a translation does nothing where it cannot tell, so that is no failure.
            is_excused = example.task == "negation" and reading == "none"
            is_excused = is_excused and (example.expected == "no" or not pack.negations)
            if reading != example.expected and not is_excused:
                failures.append(
                    f"The {example.task} example {example.text!r} is read as {reading}, "
                    f"not {example.expected}."
                )
    return failures


def _read(example: PackExample, language: Language) -> str:
    """Read an example's text with a pack's language, and give the result in the form of `expected`."""
    truth: bool | None
    if example.task == "choice":
        index = parse_choice(example.text, [""] * 4, language.code)
        return "none" if index is None else ascii_uppercase[index]
    if example.task == "yesno":
        truth = parse_yes_no(example.text, language.code)
    elif example.task == "negation":
        truth = is_negated(example.text, language.code)
    else:
        assert language.instructions and language.instructions.fixed_answer
        truth = bool(re.search(language.instructions.fixed_answer, example.text.lower()))
    return {True: "yes", False: "no", None: "none"}[truth]


def _digest(pack: Pack) -> str:
    """Hash the pack's words that read replies."""
    reading = set(PackWords.model_fields) - {"prompts", "examples"}
    return fingerprint(pack.model_dump(mode="json", include=reading))


def _language(pack: Pack) -> Language:
    """Make the `Language` record that has the pack's words."""
    base = built_in(pack.language)
    spaced = base.spacing != "none"
    negation = Negation(
        plain=_any_of(pack.negations, spaced),
        set_phrases=_any_of(pack.not_negations, spaced) or "(?!)",
        negative_words=_any_of(pack.negative_words, spaced) or "(?!)",
    )
    record = replace(
        base,
        pack_digest=_digest(pack),
        prompts={**pack.prompts.model_dump(), "speaker": pack.prompts.choice},
        option_labels=pack.option_labels,
        percent=pack.percent or base.percent,
        answers=_answer_cues(pack, spaced),
        instructions=_instruction_rules(pack, spaced),
        negation=negation if pack.negations else None,
    )
    return with_cldr(record)


def _as_read(word: str) -> str:
    """Write a word in the form that replies are brought into before they are read."""
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'")


def _any_of(words: Iterable[str], spaced: bool) -> str:
    """Make a pattern for any of the words, the longest first. If `spaced`, only whole words match."""
    patterns = []
    for word in sorted(map(_as_read, words), key=len, reverse=True):
        # A * at each end and one inside are all that an affix needs, and more could make a search slow.
        pattern = re.escape(word).replace(r"\*", f"(?:{_LETTER}){{0,20}}", 3)
        if spaced:
            ending = f"(?!{_LETTER})" if re.match(f"{_LETTER}|[*]", word[-1]) else ""
            pattern = rf"(?<![^\W\d_])(?<![{MARKS}]){pattern}{ending}"
        patterns.append(pattern)
    return f"(?:{'|'.join(patterns)})" if patterns else ""


def _answer_cues(pack: Pack, spaced: bool) -> AnswerCues:
    def pattern(words: Iterable[str], frame: str = "{}") -> str:
        listed = _any_of(words, spaced)
        return frame.replace("{}", listed) if listed else ""

    labels = [_as_read(label) for label in pack.option_labels]
    polite = pattern(pack.polite_endings)
    label = re.compile(rf"(?:{pattern(labels) or '(?!)'})(?= ?(?:[^\w\s]|$|{polite or '$'}))", re.IGNORECASE)

    def option_names(text: str, options: Sequence[str]) -> Iterator[OptionName]:
        for match in label.finditer(text):
            if match[0].lower() in labels and match[0] not in options:
                yield OptionName(*match.span(), labels.index(match[0].lower()), only_if_offered=True)

    # A yes or a no counts where it opens a sentence or is announced. Elsewhere it is often another word.
    announcements = [re.escape(_as_read(phrase)) for phrase in pack.before_answer]
    openings = ["^", rf"[.!?:\n\"“«({OTHER_STOPS}]", *announcements]
    # Without spaces between words, a space ends the clause.
    endings = [f"[{OTHER_STOPS}]", polite, "" if spaced else "(?<= )"]
    # "not X", "not be X" and "X is not"
    one_word = r"(?: [^\W\d_]+)?" if spaced else r"[^\s.,]{0,6}"
    return AnswerCues(
        option_words=pattern(pack.option_words),
        announces=pattern(pack.before_answer),
        frames=pattern(pack.before_answer),
        denies_before=pattern(pack.negations, "{}" + one_word * 2),
        corrects_before=pattern(pack.negations, "{}" + one_word),
        is_answer=pattern(pack.after_answer),
        is_it=polite,
        denies_after=pattern([*pack.wrong_after, *pack.negations], r"(?:[^\W\d_]+ ){0,2}{}"),
        corrects_after=pattern(pack.wrong_after),
        either=pattern(pack.or_words, ",? ?{}"),
        letter_words=pattern(pack.letter_words),
        after_a_label=pattern([*pack.after_answer, *pack.wrong_after, *pack.or_words]),
        option_names=option_names,
        yes=pattern(pack.yes_words),
        no=pattern(pack.no_words),
        verdict_opens=f"(?:{'|'.join(f'(?<={opening})|(?<={opening} )' for opening in openings)})",
        verdict_ends="|".join(filter(None, endings)),
    )


def _instruction_rules(pack: Pack, spaced: bool) -> InstructionRules:
    def phrases(texts: Iterable[str]) -> str | None:
        return "|".join(re.escape(text.lower()) for text in texts) or None

    fixed = [
        QUOTES_OR_SPACE.join(map(re.escape, answer.lower().rstrip(".。।").split()))
        for answer in pack.ifeval.fixed_answers
    ]
    sample = pack.prompts.choice
    return InstructionRules(
        # The answer must end there: "My answer is no doubt" is not it.
        fixed_answer=f"(?:{'|'.join(fixed)})" + (rf"(?! ?(?:{_LETTER}))" if spaced else ""),
        postscript=phrases(pack.ifeval.postscripts),
        second_postscript=phrases(pack.ifeval.second_postscripts),
        sections={"section": pack.ifeval.sections, "paragraph": pack.ifeval.paragraphs},
        commas="，、،",
        quotes=("“”", "«»", "„“", "「」"),
        has_case=2 * sum(character.islower() for character in sample) > sum(map(str.isalpha, sample)),
        free_spacing=not spaced,
    )
