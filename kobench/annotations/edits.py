"""An item or a translated pair as text that people can edit, and the items that their edit makes."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest
from string import ascii_uppercase as LETTERS
from typing import Any, Self

from kobench.core.items import LABEL_ASKED, Constraint, Flag, Item, letter, lettered
from kobench.core.verdicts import PAIR_DISAGREES
from kobench.languages.choices import parse_yes_no
from kobench.languages.instructions import constraint_problem

FIELDS = ("question", "spoken", "said", "options", "answer", "arguments", "metadata")
# The form's control with one box for each option.
OPTION_LIST = "option_list"
# Changes that are not text: `take` or `voice`, and the path of a person's recording in the build.
RETAKE, RECORDING = "retake", "recording"
UNKNOWN = "unknown"
# What a listener can judge. The rest is measured, or is kobench's own.
_METADATA = ("gender", "age", "dialect", "honorific", "noise", "speaker")
_ORIGINAL = "original_answers"
# A yes-or-no key is stored in English, whatever the item's language.
_YES_OR_NO = {True: "yes", False: "no"}
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff\ufffe\uffff]")
# Only a sentence can show that a digit does not belong. An answer or an option may well end in one.
_SENTENCES = ("question", "spoken", "said", "source_question")
_DIGIT_AFTER_A_SENTENCE = re.compile(r"(?:[?!]\s?|\D\.)[1-9]\Z|[^\x00-\x7f]\.\s[1-9]\Z")
# What stands between the members of an argument that is a list, and for a line break in one.
_BETWEEN_VALUES, _LINE_BREAK = " | ", "\\n"
_LABEL = re.compile(r"\(?([A-Z])[.)](?:\s+|(?=[^\x00-\x7f])|$)")


class UnusableEdit(ValueError):
    """The edit would break the item. It stays on record, and a person is asked again."""


def tidy(text: str) -> str:
    """Undo what editors change unasked: invisible characters, extra spaces, blank lines and Unicode forms."""
    lines = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def is_synthesized(item: Item, translated: bool) -> bool:
    """Say whether an item's clip is a reading of its text, so that an edit needs a new clip."""
    about_a_recording = bool(item.instruction and item.audio)
    return item.spoken is not None or item.voice is not None or (translated and not about_a_recording)


def asked_field(item: Item, translated: bool) -> str:
    """Name the field that holds the question. For a recording, `question` holds its transcript."""
    spoken_question = translated and is_synthesized(item, translated)
    return "instruction" if item.instruction and not spoken_question else "question"


def editable(item: Item, translated: bool) -> dict[str, str]:
    """Return the texts of an item that a reviewer can correct, by field."""
    texts = {
        "question": getattr(item, asked_field(item, translated)),
        "options": lettered(tuple(map(_one_line, item.options))),
        "answer": "\n".join(map(_one_line, item.answers)),
        "arguments": "\n".join(line for _, _, line in _argument_lines(item)),
    }
    if translated:
        return {**texts, "spoken": item.spoken or ""}
    has_transcript = asked_field(item, translated) != "question" and not is_synthesized(item, translated)
    return {
        **texts,
        "said": item.question if has_transcript else "",
        "metadata": _listed(judged_labels(item)),
    }


def original_answers(item: Item) -> list[str]:
    """List the true answers where the recording alters a fact. With options, they are letters."""
    return list(item.facts.original_answers)


def changes_in(values: Mapping[str, str], item: Item, translated: bool) -> dict[str, str]:
    """Pick out of a filled-in form or row the texts that differ from the item's."""
    shown, values = editable(item, translated), {**values, **_from_lists(values, item)}
    typed = {name: tidy(values[name]) for name in shown if name in values}
    changes = {name: text for name, text in typed.items() if text != tidy(shown[name])}
    if values.get(RECORDING):
        changes[RECORDING] = values[RECORDING]
    return changes


def _from_lists(values: Mapping[str, str], item: Item) -> dict[str, str]:
    """Turn the form's lists and choices into the texts that a sheet would have."""
    texts = {"answer": values["key"]} if "key" in values else {}
    if OPTION_LIST in values:
        typed = zip_longest(values[OPTION_LIST].split("\n"), item.options, fillvalue="")
        texts["options"] = lettered(tuple(new or _one_line(old) for new, old in typed))
    if chosen := {name: values[name] for name in _METADATA if name in values}:
        old = judged_labels(item)
        kept = {name: (old | chosen).get(name, UNKNOWN) for name in _METADATA}
        texts["metadata"] = _listed(
            {name: label for name, label in kept.items() if label != UNKNOWN or old.get(name) == UNKNOWN}
        )
    return texts


def has_stray_key(changes: Mapping[str, str], shown: Mapping[str, str]) -> bool:
    """Say whether a sentence ends in a digit that looks like a hotkey, pressed while its box was open."""
    for name in changes.keys() & _SENTENCES:
        old_lines = tidy(shown[name]).splitlines()
        for line in set(changes[name].splitlines()) - set(old_lines):
            ended_so_before = any(old.endswith(line[-2:]) for old in old_lines)
            if _DIGIT_AFTER_A_SENTENCE.search(line) and not ended_so_before:
                return True
    return False


def apply_edit(item: Item, changes: Mapping[str, str], translated: bool) -> Item:
    """Return the item with a reviewer's changes, or raise `UnusableEdit` if they would break it.

    Where its sound must change it comes back without audio, so that an old clip never carries new text.
    """
    edited = item.replace(flags=(), review=None)
    if item.is_untranslated and "question" not in changes:
        raise UnusableEdit("the question is still in English")
    if changes.get("spoken") and not any(map(str.isalnum, changes["spoken"])):
        raise UnusableEdit("the spoken form has no words")
    if "question" in changes:
        if not any(map(str.isalnum, changes["question"])):
            raise UnusableEdit("the question has no words")
        edited = edited.replace(**{asked_field(item, translated): changes["question"]})
    if "said" in changes:
        if asked_field(item, translated) == "question" or is_synthesized(item, translated):
            raise UnusableEdit("this item has no transcript to correct")
        edited = edited.replace(question=changes["said"], origins=edited.origins | {"question": "reviewed"})
    if RETAKE in changes and not is_synthesized(item, translated):
        raise UnusableEdit("the audio is a recording, so it cannot be voiced again")
    if "options" in changes or "answer" in changes:
        edited = _with_answers(edited, changes)
    if "metadata" in changes:
        edited = _with_metadata(edited, changes["metadata"])
    if "arguments" in changes:
        edited = _with_arguments(edited, changes["arguments"])
    return _with_doubts(item, _without_old_audio(item, edited, changes, translated))


def _with_answers(item: Item, changes: Mapping[str, str]) -> Item:
    options = _options(changes["options"]) if "options" in changes else item.options
    answers = tuple(dict.fromkeys(changes["answer"].splitlines())) if "answer" in changes else item.answers
    if bool(options) != bool(item.options):
        raise UnusableEdit("options cannot be added to an open question, or all removed")
    if item.answers and not answers:
        raise UnusableEdit("the answer is empty")
    if options and answers:
        answers = (_key(answers, options),)
    elif (truth := _truth_of(item.replace(answers=answers))) is not None:
        answers = (_YES_OR_NO[truth],)
    origins = item.origins | {"answers": "reviewed"} if "answers" in item.origins else item.origins
    # An answer that replaces every old one replaces the old all-of groups too.
    all_of = () if answers and not set(answers) & set(item.answers) else item.all_of
    edited = item.replace(options=options, answers=answers, all_of=all_of, origins=origins)
    return _with_original(item, edited) if original_answers(item) else edited


def _truth_of(item: Item) -> bool | None:
    """Read the key of a yes-or-no item, in whichever words it is written. Any other item has none."""
    if item.task != "yesno" or not item.answers:
        return None
    return parse_yes_no(item.answers[0], item.language)


def _with_original(before: Item, item: Item) -> Item:
    """Move the true answer of an altered fact along with its option, and refuse it as the key."""
    original = original_answers(before)
    if item.options != before.options:
        old, new = _options_by_letter(before), _options_by_letter(item)
        places = {text: key for key, text in new.items()}
        # Where no option moved, one that is gone was reworded in its place.
        in_place = len(old) == len(new) and all(places.get(text, at) == at for at, text in old.items())
        if not in_place:
            if any(old.get(key) not in places for key in original):
                raise UnusableEdit("the option with the true fact must stay, or be reworded in its place")
            original = [places[old[key]] for key in original]
    if {answer.casefold() for answer in item.answers} & {answer.casefold() for answer in original}:
        raise UnusableEdit("the answer is the true fact, but the recording alters that on purpose")
    return item.replace(metadata=item.metadata | {_ORIGINAL: original})


def _options_by_letter(item: Item) -> dict[str, str]:
    return {letter(index): tidy(_one_line(text)) for index, text in enumerate(item.options)}


def _options(text: str) -> tuple[str, ...]:
    lines = text.splitlines()
    labels = [_LABEL.match(line) for line in lines]
    if any(labels):
        # Relabelling for them would change which option the key's letter means.
        if [label and label[1] for label in labels] != list(LETTERS[: len(lines)]):
            raise UnusableEdit("the options must be one a line, lettered A, B, C in order")
        lines = [line[label.end() :] for line, label in zip(lines, labels, strict=True) if label]
    if lines and not (2 <= len(lines) <= len(LETTERS) and all(lines)):
        raise UnusableEdit("there must be 2 to 26 options, none empty")
    if len(set(lines)) < len(lines):
        raise UnusableEdit("two options are the same")
    return tuple(lines)


def _key(answers: tuple[str, ...], options: tuple[str, ...]) -> str:
    letters = LETTERS[: len(options)]
    answer = answers[0] if len(answers) == 1 else ""
    if answer.strip("().").upper() in tuple(letters):
        return answer.strip("().").upper()
    for key, option in zip(letters, options, strict=True):
        if answer in (tidy(option), f"{key}. {tidy(option)}"):
            return key
    raise UnusableEdit(f"the answer {' / '.join(answers)!r} is not one of the options A to {letters[-1]}")


def _argument_lines(item: Item) -> list[tuple[int, str, str]]:
    """List an item's IFEval arguments: the constraint's index, the argument's name, and its line of text."""
    lines = []
    for index, constraint in enumerate(item.constraints):
        for name, value in constraint.arguments.items():
            if value is not None:
                text = _BETWEEN_VALUES.join(map(str, _members(value))).replace("\n", _LINE_BREAK)
                lines.append((index, name, tidy(f"{constraint.type} {name} = {_one_line(text)}")))
    return lines


def _members(argument: Any) -> list[Any]:
    return list(argument) if isinstance(argument, list | tuple) else [argument]


def _with_arguments(item: Item, text: str) -> Item:
    shown, typed = _argument_lines(item), text.splitlines()
    shown_names = [line.partition("=")[0].split() for _, _, line in shown]
    typed_names = [line.partition("=")[0].split() for line in typed]
    if typed_names != shown_names:
        raise UnusableEdit("the arguments must keep their lines, and change only after the = sign")
    arguments = [dict(constraint.arguments) for constraint in item.constraints]
    for (index, name, old_line), line in zip(shown, typed, strict=True):
        if line != old_line:
            arguments[index][name] = _argument_value(line.partition("=")[2].strip(), arguments[index][name])
    constraints = tuple(
        Constraint(type=old.type, arguments=new) for old, new in zip(item.constraints, arguments, strict=True)
    )
    for old, new in zip(item.constraints, constraints, strict=True):
        if new != old and (problem := constraint_problem(new)):
            raise UnusableEdit(f"an argument cannot be scored ({problem.rstrip('.')})")
    return item.replace(constraints=constraints)


def _argument_value(text: str, old: Any) -> Any:
    """Read a typed value as the kind of value that it replaces."""
    if not text:
        raise UnusableEdit("an argument is empty")
    if isinstance(old, int | float):
        if not text.isdecimal():
            raise UnusableEdit(f"an argument must be a whole number, not {text!r}")
        return int(text)
    text = text.replace(_LINE_BREAK, "\n")
    if isinstance(old, str):
        return text
    return [member.strip() for member in re.split(r"[|,]", text) if member.strip()]


def _with_metadata(item: Item, text: str) -> Item:
    old, new = judged_labels(item), {}
    for line in text.splitlines():
        name, _, value = (part.strip() for part in line.partition(":"))
        if name.lower() not in _METADATA:
            raise UnusableEdit(f"metadata lines are `name: value`, with a name from {', '.join(_METADATA)}")
        if value:
            new[name.lower()] = value
    changed = {name: value for name, value in new.items() if value != tidy(old.get(name, ""))}
    kept = _without(item, old.keys() - new.keys())
    return kept.replace(
        metadata=kept.metadata | changed, origins=kept.origins | dict.fromkeys(changed, "reviewed")
    )


def _without_old_audio(before: Item, item: Item, changes: Mapping[str, str], translated: bool) -> Item:
    options_differ = item.options_spoken and item.options != before.options
    if not is_synthesized(before, translated):
        if options_differ or "spoken" in changes:
            raise UnusableEdit("the audio is a recording, so what it says cannot be edited")
        return item
    if not (options_differ or item.question != before.question or "spoken" in changes):
        return item
    measured = {name for name, origin in item.origins.items() if origin == "measured"}
    return _without(item, measured).replace(spoken=changes.get("spoken") or None, audio=None, check=None)


def _with_doubts(before: Item, item: Item) -> Item:
    """Flag the changes that may be meant or may be slips, so that they get a second look."""
    if _key_moved(before, item):
        was, now = before.answer_texts[0], item.answer_texts[0]
        message = f"The options were reordered but the key was not: it was {was!r}, now {now!r}."
        item = item.flagged("review", "key_moved", message)
    label = LABEL_ASKED.get(item.subset, "")
    if label in judged_labels(before) and before.key is not None and "answers" in before.origins:
        label_changed = judged_labels(item).get(label, UNKNOWN) not in (judged_labels(before)[label], UNKNOWN)
        key_changed = item.answers != before.answers and item.answer_texts != before.answer_texts
        was_at_odds = any(flag.code == "label_differs" for flag in before.flags)
        changes_one = label_changed != key_changed
        # Where the two were at odds already, changing one of them is what mends it.
        if changes_one != was_at_odds:
            message = (
                f"The question asks about the {label}, and only one of its key and its label was changed."
            )
            item = item.flagged("review", "label_differs", message)
    for constraint in item.constraints:
        for value in constraint.arguments.values():
            for word in _members(value):
                if isinstance(word, str) and word in before.question and word not in item.question:
                    message = f"The edit removed {word!r}, which {constraint.type} still checks for."
                    item = item.flagged("review", "constraint_lost", message)
    return item


def _key_moved(before: Item, item: Item) -> bool:
    """Say whether options were reordered under an unchanged letter, so that it names another option."""
    if before.key is None or item.answers != before.answers:
        return False
    return before.answer_texts[0] in item.options and before.answer_texts != item.answer_texts


def _without(item: Item, names: set[str]) -> Item:
    return item.replace(
        metadata={name: value for name, value in item.metadata.items() if name not in names},
        origins={name: origin for name, origin in item.origins.items() if name not in names},
    )


def judged_labels(item: Item) -> dict[str, str]:
    """Return the labels of an item's voice that a listener can judge, such as gender."""
    present = (name for name in _METADATA if item.metadata.get(name) is not None)
    return {name: _one_line(str(item.metadata[name])) for name in present}


def _listed(metadata: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in metadata.items())


def _one_line(text: str) -> str:
    return " ".join(text.split())


# The source item's fields have this before their names, in a form and in a sheet.
SOURCE = "source_"
SOURCE_FIELDS = ("question", "options", "answer", "arguments")
# A decision, and the change that it stands for: the two answers mean the same as they are.
SAME_ANSWER = "same_answer"

KEYS_DIFFER = Flag(
    stage="review",
    code=PAIR_DISAGREES,
    message="The two sides have different keys or numbers of options. Make them alike.",
)
_SOURCE_MUST_FOLLOW = KEYS_DIFFER.replace(
    message="The translation's answer was changed. Correct the source's too, or choose same_answer."
)
_TRANSLATION_MUST_FOLLOW = KEYS_DIFFER.replace(
    message="The source's answer was changed. Correct the translation's too, or choose same_answer."
)


@dataclass(frozen=True)
class ReviewedPair:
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
        texts = editable(self.item, self.translated)
        if self.source:
            source_texts = editable(self.source, translated=True)
            texts |= {SOURCE + name: source_texts[name] for name in SOURCE_FIELDS}
        return texts

    def changes_in(self, values: Mapping[str, str]) -> dict[str, str]:
        """Pick out of a filled-in form or row the texts that differ from what was shown."""
        changes = changes_in(values, self.item, self.translated)
        if self.source:
            source_changes = changes_in(_of_source(values), self.source, translated=True)
            changes |= {SOURCE + name: text for name, text in source_changes.items() if name in SOURCE_FIELDS}
        return changes

    def edited(self, changes: Mapping[str, str]) -> Self:
        """Apply a reviewer's changes to both sides. Raises `UnusableEdit` if they would break either.

        What the two sides share, such as a choice's key, is carried over to the side that was not edited.
        Where that cannot be done, the pair is flagged until a person has done it.
        """
        item = apply_edit(self.item, changes, self.translated)
        source = self.source
        if source and (source_changes := _of_source(changes)):
            source = apply_edit(source, source_changes, translated=True)
        if self.source is None or source is None or item.meaning_changed:
            return replace(self, item=item, source=source)
        item, source = (
            _following(item, self.item, source, self.source),
            _following(source, self.source, item, self.item),
        )
        if not item.options:
            item = _with_source_aliases(item, self.source, source)
        edited = replace(self, item=item, source=source)
        flag = _disagreement(self, edited)
        if flag is None or (SAME_ANSWER in changes and flag != KEYS_DIFFER):
            return edited
        return replace(edited, item=item.replace(flags=(*item.flags, flag)))


def _of_source(values: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(SOURCE): text for name, text in values.items() if name.startswith(SOURCE)}


def _following(side: Item, side_before: Item, other: Item, other_before: Item) -> Item:
    """Give one side the corrections that a reviewer made on the other side to what they share."""
    if side.answers == side_before.answers and other.answers != other_before.answers:
        shared_a_letter = other.key is not None and side_before.answers == other_before.answers
        shares_the_letter = shared_a_letter and _has_options_in_place(side, side_before, other, other_before)
        says_the_opposite = _truth_of(other) not in (None, _truth_of(side))
        if shares_the_letter or says_the_opposite:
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
    if _instruction_types(side) != _instruction_types(other):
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


def _instruction_types(item: Item) -> list[str]:
    return [constraint.type for constraint in item.constraints]


def _with_source_aliases(item: Item, source_before: Item, source: Item) -> Item:
    """Replace the source's old answers with its new ones, where the translation accepts them as aliases."""
    dropped = set(source_before.answers) - set(source.answers)
    dropped_groups = set(source_before.all_of) - set(source.all_of)
    item = item.replace(all_of=tuple(group for group in item.all_of if group not in dropped_groups))
    if not dropped.intersection(item.answers):
        return item
    kept = [answer for answer in item.answers if answer not in dropped]
    return item.replace(answers=tuple(dict.fromkeys((*kept, *source.answers))))


def _disagreement(before: ReviewedPair, after: ReviewedPair) -> Flag | None:
    """Return the flag for a pair that an edit leaves with two different answers, or None if they agree."""
    assert before.source and after.source
    item, source = after.item, after.source
    if item.options:
        keys = _choice_of(item), _choice_of(source)
        if keys[0] != keys[1]:
            was_touched = keys != (_choice_of(before.item), _choice_of(before.source))
            return KEYS_DIFFER if was_touched or before.disagreement else None
        item_changed, source_changed = _key_moved(before.item, item), _key_moved(before.source, source)
    else:
        if not item.answers or before.item.is_untranslated:
            return None
        old_answers, old_source_answers = _folded(before.item.answers), _folded(before.source.answers)
        is_same_truth = _truth_of(item) is not None and _truth_of(item) == _truth_of(source)
        if is_same_truth or _folded(item.answers[:1]) <= _folded(source.answers):
            return None
        # A translation may also accept the source's answers, and keeping those does not keep its own.
        item_changed = _folded(item.answers).isdisjoint(old_answers - old_source_answers or old_answers)
        source_changed = bool(source.answers) and _folded(source.answers).isdisjoint(old_source_answers)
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
