"""Spoiling good translations in known ways."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from kobench.core.items import Item, letter

_OPTIONS = 4


@dataclass(frozen=True)
class Pair:
    source: Item
    target: Item
    # The right option as the translator words it.
    stated_answer: str = ""


def as_choice(pair: Pair, others: list[Pair], draw: Random) -> Pair | None:
    """The pair with options: its own, or else its answer among other questions' answers."""
    if pair.source.options:
        return pair
    chosen = [pair]
    for other in draw.sample(others, min(len(others), 8 * _OPTIONS)):
        if len(chosen) < _OPTIONS and all(_answers_differ(other, each) for each in chosen):
            chosen.append(other)
    if len(chosen) < _OPTIONS:
        return None
    draw.shuffle(chosen)
    key = {"task": "choice", "answers": (letter(chosen.index(pair)),)}
    source = pair.source.replace(options=tuple(each.source.answer_texts[0] for each in chosen), **key)
    target = pair.target.replace(options=tuple(each.target.answer_texts[0] for each in chosen), **key)
    return Pair(source, target, pair.target.answers[0])


def plant(pair: Pair, others: list[Pair], draw: Random) -> Iterator[tuple[str, Pair]]:
    """Every kind of fault that fits this pair, one at a time."""
    source, target = pair.source, pair.target

    def with_target(base: Pair, **changes: object) -> Pair:
        return Pair(base.source, base.target.replace(**changes), base.stated_answer)

    yield "untranslated question", with_target(pair, question=source.question)
    ours, theirs = target.question.split(), source.question.split()
    if len(ours) > 1:
        half = " ".join([*ours[: len(ours) // 2], *theirs[len(theirs) // 2 :]])
        yield "half-translated question", with_target(pair, question=half)
    if changed := _with_another_number(target.question, draw):
        yield "changed number", with_target(pair, question=changed)
    if not source.answers or source.task not in ("qa", "choice"):
        return
    if not source.options:
        if changed := _with_another_number(target.answers[0], draw):
            yield "changed number", with_target(pair, answers=(changed,))
        if unlike := [other for other in others if _answers_differ(other, pair)]:
            yield "wrong short answer", with_target(pair, answers=draw.choice(unlike).target.answer_texts)
    if (choice := as_choice(pair, others, draw)) and (key := choice.target.key) is not None:
        options = choice.target.options
        wrong = draw.sample([index for index in range(len(options)) if index != key], len(options) - 1)
        yield "wrong key", Pair(choice.source, choice.target, options[wrong[0]])
        yield "right option moved", with_target(choice, options=_swapped(options, key, wrong[0]))
        if len(wrong) > 1:
            yield "two wrong options swapped", with_target(choice, options=_swapped(options, *wrong[:2]))


def with_wrong_source_answer(pair: Pair, others: list[Pair], draw: Random) -> Item | None:
    """Only the audit can find this one."""
    item = pair.source
    if item.key is not None:
        return item.replace(
            answers=(letter((item.key + draw.randrange(1, len(item.options))) % len(item.options)),)
        )
    unlike = [other for other in others if _answers_differ(other, pair)]
    return (
        item.replace(answers=draw.choice(unlike).source.answer_texts)
        if unlike and item.task == "qa"
        else None
    )


def _answers_differ(one: Pair, other: Pair) -> bool:
    sides = ((one.source, other.source), (one.target, other.target))
    return all(a.answers and b.answers and not set(a.answer_texts) & set(b.answer_texts) for a, b in sides)


def _with_another_number(text: str, draw: Random) -> str | None:
    if not (numbers := list(re.finditer(r"\d+", text))):
        return None
    number = draw.choice(numbers)
    return f"{text[: number.start()]}{int(number[0]) + draw.randint(1, 5)}{text[number.end() :]}"


def _swapped(options: tuple[str, ...], one: int, other: int) -> tuple[str, ...]:
    return tuple(options[{one: other, other: one}.get(index, index)] for index in range(len(options)))
