"""Edits of a translated pair: what can be changed on either side, and how the two stay one question."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from kobench.annotations import edits
from kobench.core.items import Flag, Item, letter
from kobench.core.verdicts import PAIR_DISAGREES
from kobench.languages.yes_no import parse_yes_no

# The source item's fields have this before their names, in a form and in a sheet.
SOURCE = "source_"
SOURCE_FIELDS = ("question", "options", "answer", "arguments")
# A decision, and the change that it stands for: the two answers mean the same as they are.
SAME_ANSWER = "same_answer"

_KEYS_DIFFER = Flag(
    stage="review",
    code=PAIR_DISAGREES,
    message="The two sides have different keys or numbers of options. Make them alike.",
)
_SOURCE_MUST_FOLLOW = _KEYS_DIFFER.replace(
    message="The translation's answer was changed. Correct the source's too, or choose same_answer."
)
_TRANSLATION_MUST_FOLLOW = _KEYS_DIFFER.replace(
    message="The source's answer was changed. Correct the translation's too, or choose same_answer."
)


@dataclass(frozen=True)
class Pair:
    """What one task shows: an item, with its source if it is a translation."""

    item: Item
    source: Item | None
    translated: bool

    @property
    def disagreement(self) -> Flag | None:
        """The flag that holds the pair back while one side's answer has not followed the other's."""
        return next((flag for flag in self.item.flags if flag.code == PAIR_DISAGREES), None)

    def editable(self) -> dict[str, str]:
        """Return the texts that a reviewer can correct, by field."""
        texts = edits.editable(self.item, self.translated)
        if self.source:
            source_texts = edits.editable(self.source, translated=True)
            texts |= {SOURCE + name: source_texts[name] for name in SOURCE_FIELDS}
        return texts

    def changes_in(self, values: Mapping[str, str]) -> dict[str, str]:
        """Pick out of a filled-in form or row the texts that differ from what was shown."""
        changes = edits.changes_in(values, self.item, self.translated)
        if self.source:
            source_changes = edits.changes_in(_of_source(values), self.source, translated=True)
            changes |= {SOURCE + name: text for name, text in source_changes.items() if name in SOURCE_FIELDS}
        return changes

    def edited(self, changes: Mapping[str, str]) -> Self:
        """Apply a reviewer's changes to both sides. Raises `UnusableEdit` if they would break either.

        What the two sides share, such as a choice's key, is carried over to the side that was not edited.
        Where that cannot be done, the pair is flagged until a person has done it.
        """
        item = edits.apply_edit(self.item, changes, self.translated)
        source = self.source
        if source and (source_changes := _of_source(changes)):
            source = edits.apply_edit(source, source_changes, translated=True)
        if self.source is None or source is None or item.meaning_changed:
            return type(self)(item, source, self.translated)
        item, source = (
            _following(item, self.item, source, self.source),
            _following(source, self.source, item, self.item),
        )
        if not item.options:
            item = _with_source_aliases(item, self.source, source)
        edited = type(self)(item, source, self.translated)
        flag = None if SAME_ANSWER in changes and not item.options else _disagreement(self, edited)
        if flag:
            return type(self)(item.replace(flags=(*item.flags, flag)), source, self.translated)
        return edited


def _of_source(values: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(SOURCE): text for name, text in values.items() if name.startswith(SOURCE)}


def _following(side: Item, side_before: Item, other: Item, other_before: Item) -> Item:
    """Give one side the corrections that a reviewer made on the other side to what they share."""
    shared_a_key = side_before.answers == other_before.answers
    if shared_a_key and side.answers == side_before.answers and other.answers != other_before.answers:
        if other.key is not None and _has_options_in_place(side, side_before, other, other_before):
            side = side.replace(answers=(letter(other.key),))
        elif other.task == "yesno" and parse_yes_no(other.answers[0], side.language) is not None:
            side = side.replace(answers=other.answers)
    # A count that changed with its prompt is that side's own, as a word limit scaled to a language is.
    if other.question == other_before.question and side.constraints == side_before.constraints:
        side = _with_shared_counts(side, other, other_before)
    return side


def _has_options_in_place(side: Item, side_before: Item, other: Item, other_before: Item) -> bool:
    """Say whether a letter still means the same option on both sides."""
    if len(side.options) != len(other.options):
        return False
    return not any(
        option in before.options and before.options.index(option) != index
        for after, before in ((side, side_before), (other, other_before))
        for index, option in enumerate(after.options)
    )


def _with_shared_counts(side: Item, other: Item, other_before: Item) -> Item:
    """Carry over the counts and relations among IFEval's arguments. Words differ by language, and stay."""
    if [one.type for one in side.constraints] != [one.type for one in other.constraints]:
        return side
    constraints = []
    for constraint, new, old in zip(
        side.constraints, other.constraints, other_before.constraints, strict=True
    ):
        shared = {
            name: new.arguments[name]
            for name, value in constraint.arguments.items()
            if (isinstance(value, int | float) or name.endswith("relation"))
            and old.arguments.get(name) == value
        }
        constraints.append(constraint.replace(arguments=constraint.arguments | shared))
    return side.replace(constraints=tuple(constraints))


def _with_source_aliases(item: Item, source_before: Item, source: Item) -> Item:
    """Replace the source's old answers with its new ones, where the translation accepts them as aliases."""
    dropped = set(source_before.answers) - set(source.answers)
    dropped_groups = set(source_before.all_of) - set(source.all_of)
    item = item.replace(all_of=tuple(group for group in item.all_of if group not in dropped_groups))
    if not dropped.intersection(item.answers):
        return item
    kept = [answer for answer in item.answers if answer not in dropped]
    return item.replace(answers=tuple(dict.fromkeys((*kept, *source.answers))))


def _disagreement(before: Pair, after: Pair) -> Flag | None:
    """Return the flag for a pair that an edit leaves with two different answers, or None if they agree."""
    assert before.source and after.source
    item, source = after.item, after.source
    if item.options:
        was_touched = _choice_of(item) != _choice_of(before.item) or _choice_of(source) != _choice_of(
            before.source
        )
        differ = (item.key, len(item.options)) != (source.key, len(source.options))
        return _KEYS_DIFFER if differ and (was_touched or before.disagreement) else None
    if (
        not item.answers
        or before.item.is_untranslated
        or _folded(item.answers[:1]) <= _folded(source.answers)
    ):
        return None
    in_its_language = _folded(before.item.answers) - _folded(before.source.answers)
    item_changed = _folded(item.answers).isdisjoint(in_its_language or _folded(before.item.answers))
    source_changed = bool(source.answers) and _folded(source.answers).isdisjoint(
        _folded(before.source.answers)
    )
    if before.disagreement == _SOURCE_MUST_FOLLOW:
        item_changed = True
    elif before.disagreement == _TRANSLATION_MUST_FOLLOW:
        source_changed = True
    if item_changed == source_changed:
        return None
    return _SOURCE_MUST_FOLLOW if item_changed else _TRANSLATION_MUST_FOLLOW


def _choice_of(item: Item) -> tuple[int | None, int]:
    return item.key, len(item.options)


def _folded(answers: tuple[str, ...]) -> set[str]:
    """Reduce answers to what makes them the same answer: case, spacing and a final full stop do not."""
    return {
        "".join(unicodedata.normalize("NFKC", answer).casefold().split()).rstrip(".") for answer in answers
    }
