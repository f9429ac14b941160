"""What a reviewer sees: a project's form, and each task's texts, clips and choices."""

import base64
import gc
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, Literal, TypedDict
from xml.sax.saxutils import escape

import av
import numpy as np
from markdown_it import MarkdownIt

from kobench.annotations import edits
from kobench.annotations.edits import SAME_ANSWER, SOURCE
from kobench.annotations.rounds import RETAKES, ItemTask
from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.core.builds import Build
from kobench.core.content import content_path
from kobench.core.items import CLASSES, SOURCE_LANGUAGE, AudioCheck, Flag, Item, Record, letter
from kobench.data.yaml_files import read_yaml
from kobench.languages import get_language


class Phrasebook(Record):
    """kobench's phrases in the reviewers' language. Each is shown with its English, for the coordinator."""

    # By how the English line begins.
    phrases: dict[str, str] = {}
    # By a flag's code. `other` stands for any that is not listed.
    flags: dict[str, str] = {}

    @staticmethod
    @cache
    def of(language: str) -> "Phrasebook":
        path = content_path("annotations", f"words.{language}.yaml")
        return read_yaml(path, Phrasebook) if path.is_file() else Phrasebook()

    def __call__(self, line: str) -> str:
        """Put the translation of an English line in front of it, if there is one."""
        english = line.lstrip()
        starts = (start for start in self.phrases if re.match(f"{re.escape(start)}(?!\\w)", english))
        translated = self.phrases.get(max(starts, key=len, default=""))
        return line.replace(english, f"{translated} · {english}", 1) if translated else line

    def lines(self, text: str) -> str:
        return "\n".join(map(self, text.split("\n")))

    def flag(self, flag: Flag) -> str:
        """Word a flag's message for the reviewers."""
        translated = self.flags.get(flag.code, self.flags.get("other"))
        return f"{translated} · {flag.message}" if translated else flag.message


Layout = Literal["translation", "audio-question", "reply", "label"]

_TITLE_LENGTH = 50
_RATE = 24_000
_PAUSE_SECONDS = 0.7
# Clear enough for speech. Encoding is most of the work of a push, so this is a fast level.
_ENCODING = {"b": "40000", "compression_level": "7"}


@dataclass(frozen=True)
class Form:
    """The settings of one Label Studio project: its layout, its title and how many people see a task."""

    layout: Layout
    # The name of the build's folder. Raters of replies must not see a model's.
    subject: str
    language: str
    overlap: int = 1
    # Above 0, a round of adjudication.
    round: int = 0

    @property
    def name(self) -> str:
        if self.round == 0:
            return self.layout
        return "adjudication" if self.round == 1 else f"adjudication-{self.round}"

    def for_round(self, number: int) -> "Form":
        """Return the form of a round. One decision settles an adjudication."""
        return replace(self, overlap=1, round=number) if number else self

    def title(self, owner: str) -> str:
        """Make the project's title. The start of the review's id tells apart builds of one name."""
        rest = f" {self.language} #{owner[:4]} · {Phrasebook.of(self.language)(f'round {self.round + 1}')}"
        return self.subject[: _TITLE_LENGTH - len(rest)] + rest

    def config(self) -> str:
        """Return the project's labeling config, which is its layout's XML with kobench's style sheet."""
        form = content_path("annotations", self.layout, "config.xml").read_text(encoding="utf-8")
        style = escape(content_path("annotations", "form.css").read_text(encoding="utf-8"))
        opening, _, rest = form.partition('">\n')
        return f'{opening}">\n  <Style>{style}</Style>\n{rest}'

    def guidelines(self) -> str:
        """Render the instructions as HTML, in the reviewers' language if there are any, and in English."""
        names = dict.fromkeys((f"guidelines.{self.language}.md", "guidelines.en.md"))
        paths = (content_path("annotations", self.layout, name) for name in names)
        pages = (path.read_text(encoding="utf-8") for path in paths if path.is_file())
        return str(MarkdownIt().render("\n\n---\n\n".join(pages)))


class FormChoice(TypedDict, total=False):
    """One entry of a list in the form. Where it has an `alias`, Label Studio stores that."""

    value: str
    alias: str
    html: str
    hotkey: str


@dataclass(frozen=True)
class TaskCard:
    """What one task shows a reviewer: its texts, its clips and its controls."""

    key: str
    texts: Mapping[str, str]
    # Each player's files, in order: a dialogue has one for each turn.
    clips: Mapping[str, tuple[Path, ...]]
    # What each list offers, what is chosen to begin with, and the text that each control's boxes start with.
    lists: Mapping[str, list[FormChoice]] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    boxes: Mapping[str, list[str]] = field(default_factory=dict)
    language: str = SOURCE_LANGUAGE
    # Those whose decision would not count. The form's script skips the task for them.
    not_for: Sequence[str] = ()

    def prefill(self) -> list[dict[str, Any]]:
        """Return what the controls hold to begin with, in the shape of a Label Studio prediction."""
        values = [(name, "choices", {"choices": [value]}) for name, value in self.chosen.items() if value]
        values += [(name, "textarea", {"text": texts}) for name, texts in self.boxes.items()]
        return [
            {"from_name": name, "to_name": "audio", "type": kind, "value": held}
            for name, kind, held in values
        ]

    def data(self) -> dict[str, Any]:
        """Return the task's data for Label Studio. The audio is inside it, so no storage must be set up."""
        data: dict[str, Any] = {**self.texts, **self.lists, "not_for": "\n".join(self.not_for)}
        for name, paths in self.clips.items():
            try:
                data[name] = _data_uri(playable(paths)) if paths else _no_sound()
            except UnreadableAudio:
                data[name] = _no_sound()
                said = Phrasebook.of(self.language)(f"The {name.replace('_', ' ')} cannot be read.")
                data["why"] = f"{data['why']}\n{said}".strip()
        return data


def playable(paths: tuple[Path, ...]) -> bytes:
    """Join clips into one MP3. Each is decoded first, so that only audio can ever leave the machine."""
    pause = Clip.silence(_PAUSE_SECONDS, _RATE).samples
    parts = [part for path in paths for part in (pause, read_audio(path).resampled(_RATE).samples)]
    samples = np.concatenate(parts[1:], dtype=np.float32)
    encoded = _mp3(Clip(samples if len(samples) else pause, _RATE))
    # Each PyAV encoder holds a megabyte in a reference cycle, which would wait long for a collection.
    gc.collect(1)
    return encoded


def _mp3(clip: Clip) -> bytes:
    frame = av.AudioFrame.from_ndarray(np.clip(clip.samples, -1, 1)[None], format="fltp", layout="mono")
    frame.sample_rate = clip.rate
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp3") as container:
        stream = container.add_stream("libmp3lame", rate=clip.rate, layout="mono", options=_ENCODING)
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return buffer.getvalue()


def _data_uri(mp3: bytes) -> str:
    return "data:audio/mpeg;base64," + base64.b64encode(mp3).decode()


@cache
def _no_sound() -> str:
    """Return a short silence, because Label Studio shows an error over a player that is empty."""
    return _data_uri(_mp3(Clip.silence(0.2, _RATE)))


# Label Studio gives a free key to any choice that has none, and a slip would then change the item.
_NO_HOTKEY = "ctrl+alt+shift+f12"
_HOTKEYS = {"accept": "1", "edit": "1", "retake": "2", "reject": "3", "other_voice": "9", SAME_ANSWER: "0"}
_BOXES = ("question", "said", "answer", "arguments", "spoken")


def card_of(task: ItemTask, build: Build, not_for: Sequence[str] = ()) -> TaskCard:
    """Lay out a task for a form or a sheet. `not_for` names those whose decision on it would not count."""
    item, source, words = task.item, task.source, Phrasebook.of(task.item.language)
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
        "decisions": [FormChoice(value=name, html=words(name), hotkey=_HOTKEYS[name]) for name in decisions],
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
        chosen |= {
            name: value for name, value in edits.judged_labels(item).items() if f"{name}_list" in lists
        }
    if source:
        # A project of an earlier release shows the source as one text that cannot be edited.
        texts["source_text"] = words.lines(_whole(source))
        texts["source_context"] = words.lines(_context(source, translated=True))
        clips["source_audio"] = _clips(source, build)
        boxes |= {SOURCE + name: box for name, box in _boxes(source, True).items() if name != "spoken"}
        # One key serves both sides, unless they differ.
        if _key(source) != _key(item) or item.meaning_changed:
            lists["source_keys"], chosen["source_key"] = _keys(source), _key(source)
    return TaskCard(task.key, texts, clips, lists, chosen, boxes, item.language, not_for)


def _decisions(task: ItemTask) -> list[str]:
    """List the decisions that a pull could carry out for this task. The first is chosen to begin with."""
    item = task.item
    if item.is_untranslated or task.pair.disagreement == edits.KEYS_DIFFER:
        return ["edit", "reject"]
    if task.pair.disagreement:
        return ["edit", SAME_ANSWER, "reject"]
    decisions = []
    if item.audio is not None or not item.flags:
        decisions.append("accept")
    if edits.is_synthesized(item, task.translated):
        decisions += RETAKES
    return [*decisions, "reject"]


def _key(item: Item) -> str:
    return "" if item.key is None else letter(item.key)


def _keys(item: Item) -> list[FormChoice]:
    """List the letters that can be the key. The true answer to an altered fact cannot."""
    if item.key is None:
        return []
    letters = [letter(index) for index in range(len(item.options))]
    return [
        FormChoice(value=key, hotkey=_NO_HOTKEY) for key in letters if key not in edits.original_answers(item)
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


def _own_answers(item: Item, words: Phrasebook) -> list[FormChoice]:
    answers = [*map(letter, range(len(item.options)))] or ["written"]
    hotkeys = chain("asdfghjkl", repeat(_NO_HOTKEY))
    choices = [FormChoice(value=answer, html=words(answer), hotkey=next(hotkeys)) for answer in answers]
    return [*choices, FormChoice(value="cannot_tell", html=words("cannot_tell"), hotkey="x")]


def _metadata_lists(item: Item, words: Phrasebook) -> dict[str, list[FormChoice]]:
    language, given = get_language(item.language), edits.judged_labels(item)
    known = {**CLASSES, "dialect": language.dialects, "honorific": language.speech_levels}
    return {
        f"{name}_list": [
            FormChoice(value=words(label), alias=label, hotkey=_NO_HOTKEY)
            for label in dict.fromkeys((*values, given.get(name, edits.UNKNOWN), edits.UNKNOWN))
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
    """List what matters to the decision and is not edited in the form, such as earlier turns."""
    lines = [f"Earlier turn: {turn.question}\n  Reply: {turn.reply}" for turn in item.turns]
    if edits.asked_field(item, translated) == "instruction":
        if item.question and not edits.editable(item, translated).get("said"):
            lines.append(f"The recording says: {item.question}")
    elif item.instruction:
        lines.append(f"Sent as text: {item.instruction}")
    if original := edits.original_answers(item):
        truth = " / ".join(original)
        lines.append(f"A fact is false on purpose. The key follows the recording, not the truth ({truth}).")
    lines += [f"Also right: {' + '.join(group)}" for group in item.all_of]
    lines += [f"Checked: {constraint.type}" for constraint in item.constraints if not constraint.arguments]
    return "\n".join(lines)


def _whole(source: Item) -> str:
    """Write out a source item as one text, for the form of an earlier release."""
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
