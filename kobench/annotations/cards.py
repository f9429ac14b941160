"""What a reviewer is shown of one item, and what they can decide about it."""

from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

from kobench.annotations import edits
from kobench.annotations.forms import Card, Choice
from kobench.annotations.pairs import SAME_ANSWER, SOURCE
from kobench.annotations.rounds import RETAKES, ItemTask
from kobench.annotations.words import Words
from kobench.core.builds import Build
from kobench.core.items import AudioCheck, Item, letter
from kobench.core.labels import CLASSES
from kobench.languages import get_language

# Label Studio gives a free key to any choice that has none, and a slip would then change the item.
_NO_HOTKEY = "ctrl+alt+shift+f12"
_HOTKEYS = {"accept": "1", "edit": "1", "retake": "2", "reject": "3", "other_voice": "9", SAME_ANSWER: "0"}
_BOXES = ("question", "said", "answer", "arguments", "spoken")


def card_of(task: ItemTask, build: Build, not_for: Sequence[str] = ()) -> Card:
    """Lay out a task for a form or a sheet. `not_for` names those whose decision on it would not count."""
    item, source, words = task.item, task.source, Words.of(task.item.language)
    editable, decisions = task.pair.editable(), _decisions(task)
    texts = {
        "item_id": task.ids[-1],
        "subset": item.subset,
        "why": words.lines(task.why),
        **editable,
        "transcript": _heard(item.check),
        "context": words.lines(_context(item, task.translated)),
        # These two are for the form's script.
        "round": str(task.round),
        "true_answers": "\n".join(edits.original_answers(item)),
    }
    clips = {"audio": _clips(item, build)}
    lists = {
        "decisions": [Choice(value=name, html=words(name), hotkey=_HOTKEYS[name]) for name in decisions],
        "keys": _keys(item),
    }
    chosen = {"decision": decisions[0], "key": _key(item)}
    boxes = _boxes(item, task.translated)
    if task.translated:
        texts |= dict.fromkeys(("source_text", "source_context"), "")
        clips["source_audio"], lists["source_keys"] = (), []
    else:
        texts["asked"] = "\n".join(filter(None, (editable["question"], editable["options"])))
        lists |= {"own_answers": _own_answers(item, words), **_metadata_lists(item, words)}
        chosen |= {name: value for name, value in edits.judged(item).items() if f"{name}_list" in lists}
    if source:
        # A project of an earlier release shows the source as one text that cannot be edited.
        texts["source_text"] = words.lines(_whole(source))
        texts["source_context"] = words.lines(_context(source, translated=True))
        clips["source_audio"] = _clips(source, build)
        boxes |= {SOURCE + name: box for name, box in _boxes(source, True).items() if name != "spoken"}
        # One key serves both sides, unless they differ.
        if _key(source) != _key(item) or item.meaning_changed:
            lists["source_keys"], chosen["source_key"] = _keys(source), _key(source)
    return Card(task.key, texts, clips, lists, chosen, boxes, item.language, not_for)


def _decisions(task: ItemTask) -> list[str]:
    """List the decisions that a pull could carry out for this task. The first is chosen to begin with."""
    item = task.item
    if item.is_untranslated:
        return ["edit", "reject"]
    if task.pair.disagreement:
        return ["edit", "reject"] if item.options else ["edit", SAME_ANSWER, "reject"]
    decisions = []
    if item.audio is not None or not item.flags:
        decisions.append("accept")
    if edits.is_synthesized(item, task.translated):
        decisions += RETAKES
    return [*decisions, "reject"]


def _key(item: Item) -> str:
    return "" if item.key is None else letter(item.key)


def _keys(item: Item) -> list[Choice]:
    """List the letters that can be the key. The true answer to an altered fact cannot."""
    if item.key is None:
        return []
    letters = [letter(index) for index in range(len(item.options))]
    return [
        Choice(value=key, hotkey=_NO_HOTKEY) for key in letters if key not in edits.original_answers(item)
    ]


def _boxes(item: Item, translated: bool) -> dict[str, list[str]]:
    """Fill the boxes of the texts that can be corrected. A box that is not filled here is not in the form."""
    texts = edits.editable(item, translated)
    if item.is_untranslated:
        del texts["question"]
    if item.options:
        del texts["answer"]
    boxes = {name: [texts[name]] for name in _BOXES if texts.get(name)}
    is_recorded = item.options_spoken and not edits.is_synthesized(item, translated)
    if item.options and not is_recorded:
        boxes[edits.OPTION_LIST] = list(item.options)
    return boxes


def _own_answers(item: Item, words: Words) -> list[Choice]:
    answers = [*map(letter, range(len(item.options)))] or ["written"]
    hotkeys = chain("asdfghjkl", repeat(_NO_HOTKEY))
    choices = [Choice(value=each, html=words(each), hotkey=next(hotkeys)) for each in answers]
    return [*choices, Choice(value="cannot_tell", html=words("cannot_tell"), hotkey="x")]


def _metadata_lists(item: Item, words: Words) -> dict[str, list[Choice]]:
    language, given = get_language(item.language), edits.judged(item)
    known = {**CLASSES, "dialect": language.dialects, "honorific": language.speech_levels}
    return {
        f"{name}_list": [
            Choice(value=words(each), alias=each, hotkey=_NO_HOTKEY)
            for each in dict.fromkeys((*values, given.get(name, edits.UNKNOWN), edits.UNKNOWN))
        ]
        for name, values in known.items()
    }


def _heard(check: AudioCheck | None) -> str:
    if check is None or check.error_rate is None:
        return ""
    return f"{check.transcript} (CER {check.error_rate:.0f})"


def _clips(item: Item, build: Build) -> tuple[Path, ...]:
    names = [*(turn.audio for turn in item.turns), item.audio]
    return tuple(build.path_of(name) for name in names if name)


def _context(item: Item, translated: bool) -> str:
    """What matters to the decision but is not edited here."""
    lines = [f"Earlier turn: {turn.question}\n  Reply: {turn.reply}" for turn in item.turns]
    if edits.asked_field(item, translated) == "instruction":
        shown = item.question and not edits.editable(item, translated).get("said")
        lines += [f"The recording says: {item.question}"] if shown else []
    elif item.instruction:
        lines.append(f"Sent as text: {item.instruction}")
    if original := edits.original_answers(item):
        truth = " / ".join(original)
        lines.append(f"A fact is false on purpose. The key follows the recording, not the truth ({truth}).")
    lines += [f"Also right: {' + '.join(group)}" for group in item.all_of]
    lines += [f"Checked: {constraint.type}" for constraint in item.constraints if not constraint.arguments]
    return "\n".join(lines)


def _whole(source: Item) -> str:
    answer = f"Answer: {' / '.join(source.answers)}" if source.answers else ""
    texts = edits.editable(source, translated=True)
    lines = (
        _context(source, translated=True),
        texts["question"],
        texts["options"],
        answer,
        texts["arguments"],
    )
    return "\n".join(filter(None, lines))
