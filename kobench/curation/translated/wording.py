"""An item's words as the translator is shown them, and the item that its reply makes."""

import re
import unicodedata
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel

from kobench.core.errors import BadReply, InputError
from kobench.core.items import Constraint, Item, Turn
from kobench.curation.agents import prompt_part
from kobench.languages.detect import language_code, language_name
from kobench.languages.instructions import AT_LEAST, LESS_THAN
from kobench.languages.quantities import Bound, numbers_in

Text = Annotated[str, AfterValidator(lambda text: unicodedata.normalize("NFC", text).strip())]
# These arguments name a relation or a language for the scorer, and stay as they are.
FIXED_ARGUMENTS = ("relation", "let_relation", "capital_relation", "language")
# These are words that a reply must use or avoid, so they are in the reply's language.
_REPLY_WORDS = ("keywords", "keyword", "forbidden_words", "first_word", "end_phrase", "letter")
# "Explain in Spanish why", and not "in Spanish schools".
_IN_A_LANGUAGE = re.compile(
    r"\b(?:in|into|using) (?:only |the )?([A-Z][a-z]{3,})(?=[.,;:!?)]|$|\s(?:"
    r"a|an|the|about|and|as|but|for|how|in|language|on|only|please|so|that|to|what|which|why|with|without|using"
    r")\b)"
)


class Argument(BaseModel):
    """One argument of one of an item's IFEval constraints."""

    constraint: int
    name: str
    values: list[Text]


class Exchange(BaseModel):
    """An earlier turn of a dialogue."""

    question: Text
    reply: Text = ""
    answers: list[Text] = []


class Translation(BaseModel):
    """The translator's reply."""

    dialogue: list[Exchange] = []
    question: Text = ""
    instruction: Text = ""
    options: list[Text] = []
    answer: Text = ""
    aliases: list[Text] = []
    required_parts: list[list[Text]] = []
    arguments: list[Argument] = []
    outcome: Literal["same_meaning", "meaning_changed", "untranslatable"] = "same_meaning"
    note: str = ""


def addressed(prompt: str, source_language: str, language: str) -> tuple[str, dict[str, Any]]:
    """Name the files of the translator's or the critic's prompt, and start its payload with the languages."""
    payload: dict[str, Any] = {"language": language_name(language)}
    if source_language == "en":
        return f"{prompt}+material", payload
    return f"{prompt}+material+other-source", payload | {"source_language": language_name(source_language)}


def guidance_on(topic: str) -> str:
    """Read the part of the translator's instructions that only some items need, as one line."""
    return " ".join(prompt_part(f"translate/{topic}").split())


def words_of(item: Item) -> dict[str, Any]:
    """Give the item's text in the shape of a `Translation`, without the fields that it lacks.

    A yes-or-no key is left out: it is stored in English whatever the item's language.
    """
    answers = () if item.task == "yesno" else item.answer_texts
    fields = {
        "dialogue": [
            {"question": turn.question, "reply": turn.reply, "answers": turn.answers} for turn in item.turns
        ],
        "question": item.question,
        "instruction": item.instruction,
        "options": item.options,
        "answer": next(iter(answers), ""),
        "aliases": answers[1:],
        "required_parts": item.all_of,
    }
    return {name: value for name, value in fields.items() if value}


def unused_fields(words: dict[str, Any]) -> frozenset[str]:
    """Name the fields of a `Translation` that mean nothing for an item with these words."""
    used = {*words, "outcome", "note"}
    if "answer" in words and "options" not in words:
        used.add("aliases")
    return frozenset(Translation.model_fields.keys() - used)


def arguments_of(item: Item, *, with_counts: bool) -> list[dict[str, Any]]:
    """List the IFEval arguments that a translator may change.

    Counts are offered only where a rule redesigns the item, and then as the prompt words them.
    """
    arguments = []
    for index, constraint in enumerate(item.constraints):
        for name, value in constraint.arguments.items():
            if name in FIXED_ARGUMENTS or (name in _REPLY_WORDS and names_reply_language(item)):
                continue
            if not isinstance(value, int | float):
                values = as_list(value)
            elif with_counts:
                values = [int(value) - _count_offset(item, constraint, value)]
            else:
                continue
            arguments.append({"constraint": index, "name": name, "values": list(map(str, values))})
    return arguments


def verbatim_words(item: Item) -> list[str]:
    """List the words that a translation must leave alone, because the item fixes the reply's language."""
    if not names_reply_language(item):
        return []
    arguments = (pair for constraint in item.constraints for pair in constraint.arguments.items())
    return [word for name, value in arguments if name in _REPLY_WORDS for word in as_list(value)]


def forbidden_names(source: Item) -> list[str]:
    """List the forbidden words that the prompt writes as names, which a reply may spell in either script."""
    words = (
        word for constraint in source.constraints for word in constraint.arguments.get("forbidden_words", ())
    )
    return [word for word in words if re.search(rf"\w,? {re.escape(word.capitalize())}\b", source.question)]


def without_verbatim(item: Item) -> Item:
    """Remove the constraints whose words stay as they are, so that no rule fires for them."""
    if not item.constraints or not names_reply_language(item):
        return item
    others = [constraint for constraint in item.constraints if not constraint.arguments.keys() & _REPLY_WORDS]
    return item.replace(constraints=tuple(others))


def names_reply_language(item: Item) -> bool:
    """Whether the item asks for a reply in a language other than its own."""
    named = [constraint.arguments.get("language") for constraint in item.constraints]
    named += _IN_A_LANGUAGE.findall(f"{item.question} {item.instruction}".strip())
    for name in filter(None, named):
        try:
            if language_code(name) != item.language:
                return True
        except InputError:
            continue
    return False


def _count_offset(item: Item, constraint: Constraint, count: float) -> int:
    """Give 1 where the argument is one above the prompt's number ("at most 150" is 151), or else 0."""
    asked = numbers_in(f"{item.question}\n{item.instruction}", item.language)
    return int(bound_of(constraint) is not None and count not in asked and count - 1 in asked)


def bound_of(constraint: Constraint) -> Bound | None:
    """Find the bound that a reply is scored against, where the instruction has one."""
    relations = [value for value in constraint.arguments.values() if value in (AT_LEAST, LESS_THAN)]
    counts = [value for value in constraint.arguments.values() if isinstance(value, int | float)]
    if not relations or not counts:
        return None
    count = Decimal(int(counts[0]))
    if relations[0] == AT_LEAST:
        return Bound(count, is_floor=True, edge=count)
    return Bound(count, is_floor=False, edge=count - 1)


def reworded(source: Item, draft: Item, translation: Translation, offered: list[dict[str, Any]]) -> Item:
    """Put a translation's words into the draft of the translated item.

    The key stays where it was, and only the `offered` arguments change, whatever the translator says.
    """
    if len(translation.dialogue) != len(source.turns) and source.turns:
        raise BadReply(f"The dialogue must have {len(source.turns)} exchanges.")
    if source.all_of and list(map(len, translation.required_parts)) != list(map(len, source.all_of)):
        raise BadReply("`required_parts` must have one translation for each part.")
    exchanges = zip(draft.turns, translation.dialogue, strict=False)
    return draft.replace(
        question=translation.question if source.question else "",
        instruction=translation.instruction if source.instruction else "",
        options=tuple(translation.options) if source.options else (),
        answers=_answers(source, translation),
        all_of=(*map(tuple, translation.required_parts), *source.all_of) if source.all_of else (),
        constraints=_constraints(source, translation, offered),
        turns=tuple(_turn(turn, exchange) for turn, exchange in exchanges),
    )


def has_other_script(text: str) -> bool:
    """Whether the text has a letter that is neither Latin nor, as in a formula, Greek."""
    names = (unicodedata.name(char, "") for char in set(text) if char.isalpha())
    return any("LATIN" not in name and "GREEK" not in name for name in names)


def as_list(value: Any) -> list[Any]:
    """List an argument's values, whether it has one or several."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _answers(source: Item, translation: Translation) -> tuple[str, ...]:
    if source.options or source.task == "yesno" or not source.answers:
        return source.answers
    aliases = translation.aliases
    if not any(_is_part(short, whole) for short in source.answers for whole in source.answers):
        # "Dickens" is wrong for the key "Charles Dickens", so it must not be right in the other language.
        aliases = [alias for alias in aliases if not _is_part(alias, translation.answer)]
    answers = [translation.answer, *aliases]
    if source.task == "qa" and translation.outcome == "same_meaning" and translation.answer:
        # A reply may well give a name in its English spelling, so the source's answers stay right.
        answers += source.answers
    return _distinct(*answers)


def _is_part(short: str, whole: str) -> bool:
    """Whether one answer has only some of another's words."""
    short_words, whole_words = (set(re.split(r"[\s·・]+", answer.casefold())) for answer in (short, whole))
    return short_words < whole_words


def _turn(turn: Turn, exchange: Exchange) -> Turn:
    answers = _distinct(*exchange.answers, *turn.answers) if turn.answers else ()
    reply = exchange.reply if turn.reply else ""
    return turn.replace(question=exchange.question, reply=reply, answers=answers)


def _distinct(*answers: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, answers)))


def _constraints(
    source: Item, translation: Translation, offered: list[dict[str, Any]]
) -> tuple[Constraint, ...]:
    changeable = {(argument["constraint"], argument["name"]) for argument in offered}
    constraints = list(source.constraints)
    for argument in translation.arguments:
        if (argument.constraint, argument.name) not in changeable or not argument.values:
            continue
        constraint = constraints[argument.constraint]
        old = source.constraints[argument.constraint].arguments[argument.name]
        new: object = argument.values
        if isinstance(old, str):
            new = argument.values[0]
        elif isinstance(old, int | float):
            if not argument.values[0].isdecimal():
                raise BadReply(f"The argument {argument.name} must be a whole number.")
            new = int(argument.values[0]) + _count_offset(source, constraint, old)
        elif argument.name == "forbidden_words" and has_other_script(translation.question):
            new = list(_distinct(*argument.values, *forbidden_names(source)))
        arguments = constraint.arguments | {argument.name: new}
        constraints[argument.constraint] = constraint.replace(arguments=arguments)
    return tuple(constraints)
