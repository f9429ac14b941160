"""Checks on one item's key, options and wording."""

import re
from collections.abc import Iterator

from kobench.core.builds import needs_review
from kobench.core.items import Item, letter
from kobench.curation.quality.findings import Finding
from kobench.curation.quality.text import is_about_recording, option_form
from kobench.languages.matching import contains
from kobench.languages.yes_no import parse_yes_no

_NEEDS_NO_ANSWER = ("open", "refusal", "ifeval")
_MOST_OPTIONS = 26
# "Which is larger, the Sun or the Moon?" has to name its answer.
_ALTERNATIVES = re.compile(
    r"\b(?:or|vs|versus|among|between|o|ou|oder)\b|아니면|또는|혹은"
    r"|(?:[와과랑나,] ?\S+(?: \S+)? ?)(?:중|가운데)"
    r"|[가까요]\??,? .*[가까요]\?|どちら|それとも|还是",
    re.IGNORECASE,
)
# A longer prompt holds a passage, and a passage is meant to hold the answer.
_LONGEST_QUESTION = 200
_MOST_SENTENCES = 2
_EXAMPLES = re.compile(r"\([^(),]*[,/][^()]*\)")
_NUMBER = re.compile(r"\d+")
# In a reply, a word after one of these is being asked about and is no answer. In a question it is a leak.
_ASKING = re.compile(r"\b(?:무슨|어떤|어느) ")


def answer_findings(item: Item) -> Iterator[Finding]:
    problems = list(_problems(item))
    for code, message in problems:
        yield Finding(code, (item.id,), message)
    if not problems:
        yield from _leaks(item)


def has_valid_key(item: Item) -> bool:
    letters = map(letter, range(min(len(item.options), _MOST_OPTIONS)))
    return len(item.answers) == 1 and item.answers[0] in letters


def _problems(item: Item) -> Iterator[tuple[str, str]]:
    if item.is_untranslated:
        yield "untranslated", "It still holds its source's text. Run the same `kobench curate` command again."
    if item.options or item.task == "choice":
        yield from _option_problems(item)
    elif item.task == "ifeval" and not item.constraints:
        yield "answer_type", "An ifeval item needs instructions that can be checked."
    elif item.task == "yesno" and (not item.answers or parse_yes_no(item.answers[0], item.language) is None):
        yield "answer_type", f"A yes-or-no item has the answer {list(item.answers)}."
    elif item.task not in _NEEDS_NO_ANSWER and not (item.all_of or any(map(str.strip, item.answers))):
        yield "answer_type", f"A {item.task} item needs an answer."
    if item.origins.get("answers") == "measured" and item.review is None and not needs_review(item):
        yield "estimated_key", "Its key is an estimate that nobody reviewed."


def _option_problems(item: Item) -> Iterator[tuple[str, str]]:
    forms = [option_form(option) for option in item.options]
    if len(forms) < 2:
        yield "answer_type", f"A choice needs two options or more, and this has {len(forms)}."
    elif not has_valid_key(item):
        yield "bad_key", f"The key {list(item.answers)} is not the letter of one of its {len(forms)} options."
    if "" in forms:
        yield "blank_option", "An option is blank."
    elif repeated := [
        option for option, form in zip(item.options, forms, strict=True) if forms.count(form) > 1
    ]:
        yield "repeated_option", f"The option {repeated[0]!r} appears twice."


def _leaks(item: Item) -> Iterator[Finding]:
    if item.task not in ("qa", "choice") or not item.answers:
        return
    # What a recording says is meant to hold the answer.
    prompt = item.instruction if is_about_recording(item) else f"{item.question} {item.instruction}"
    prompt = _ASKING.sub("", prompt)
    named = [text for text in item.options or item.answers if contains(prompt, text, item.language)]
    if item.options and named != list(item.answer_texts):
        return
    if not named or _ALTERNATIVES.search(prompt) or parse_yes_no(named[0], item.language) is not None:
        return
    is_passage = (
        len(prompt) > _LONGEST_QUESTION or len(re.findall(r"[.?!。](?:\s|$)", prompt)) > _MOST_SENTENCES
    )
    # "What is 7 times 1?" names its answer by chance, and so may a list of examples or one alias of many.
    by_chance = (
        (_NUMBER.search(named[0]) and len(_NUMBER.findall(prompt)) > 1)
        or not contains(_EXAMPLES.sub(" ", prompt), item.answer_texts[0], item.language)
        or (len(named[0]) < 2 and named[0].isascii())
    )
    message = f"The question contains its answer {named[0]!r}."
    yield Finding("answer_leak", (item.id,), message, is_fault=not (is_passage or by_chance))
