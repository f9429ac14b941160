"""What a reviewer sees: a project's form, and each task's text and audio."""

import base64
import gc
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypedDict
from xml.sax.saxutils import escape

import av
import numpy as np
from markdown_it import MarkdownIt

from kobench.annotations.words import Words
from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.core.content import content_path
from kobench.core.items import SOURCE_LANGUAGE

Layout = Literal["translation", "audio-question", "reply", "label"]

_TITLE_LENGTH = 50
_RATE = 24_000
_PAUSE_SECONDS = 0.7
# Clear enough for speech. Encoding is most of the work of a push, so this is a fast level.
_ENCODING = {"b": "40000", "compression_level": "7"}


@dataclass(frozen=True)
class Form:
    layout: Layout
    # The name of the build's folder. Raters of replies must not see a model's.
    subject: str
    language: str
    overlap: int = 1
    # Above 0, a round of adjudication.
    round: int = 0

    @property
    def name(self) -> str:
        return {0: self.layout, 1: "adjudication"}.get(self.round, f"adjudication-{self.round}")

    def for_round(self, number: int) -> "Form":
        """Return the form of a round. One decision settles an adjudication."""
        return replace(self, overlap=1, round=number) if number else self

    def title(self, owner: str) -> str:
        """The start of the review's id tells apart builds in folders of one name."""
        rest = f" {self.language} #{owner[:4]} · {Words.of(self.language)(f'round {self.round + 1}')}"
        return self.subject[: _TITLE_LENGTH - len(rest)] + rest

    def config(self) -> str:
        form = content_path("annotations", self.layout, "config.xml").read_text(encoding="utf-8")
        style = escape(content_path("annotations", "form.css").read_text(encoding="utf-8"))
        opening, _, rest = form.partition('">\n')
        return f'{opening}">\n  <Style>{style}</Style>\n{rest}'

    def guidelines(self) -> str:
        """As HTML: in English, after the reviewers' own language where a file for it exists."""
        names = dict.fromkeys((f"guidelines.{self.language}.md", "guidelines.en.md"))
        paths = (content_path("annotations", self.layout, name) for name in names)
        pages = (path.read_text(encoding="utf-8") for path in paths if path.is_file())
        return str(MarkdownIt().render("\n\n---\n\n".join(pages)))


class Choice(TypedDict, total=False):
    """As Label Studio reads one from a task. Where there is an `alias`, that is what it stores."""

    value: str
    alias: str
    html: str
    hotkey: str


@dataclass(frozen=True)
class Card:
    key: str
    texts: Mapping[str, str]
    # Each player's files, in order: a dialogue has one for each turn.
    clips: Mapping[str, tuple[Path, ...]]
    # What each list offers, what is chosen to begin with, and the text that each control's boxes start with.
    lists: Mapping[str, list[Choice]] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    boxes: Mapping[str, list[str]] = field(default_factory=dict)
    language: str = SOURCE_LANGUAGE
    # Those whose decision would not count. The form's script skips the task for them.
    not_for: Sequence[str] = ()

    def prefill(self) -> list[dict[str, Any]]:
        values = [(name, "choices", {"choices": [value]}) for name, value in self.chosen.items() if value]
        values += [(name, "textarea", {"text": texts}) for name, texts in self.boxes.items()]
        return [
            {"from_name": name, "to_name": "audio", "type": kind, "value": held}
            for name, kind, held in values
        ]

    def data(self) -> dict[str, Any]:
        """The audio travels inside the task, so it plays on any server with no storage to set up."""
        data: dict[str, Any] = {**self.texts, **self.lists, "not_for": "\n".join(self.not_for)}
        for name, paths in self.clips.items():
            try:
                data[name] = _data_uri(playable(paths)) if paths else _no_sound()
            except UnreadableAudio:
                data[name] = _no_sound()
                said = Words.of(self.language)(f"The {name.replace('_', ' ')} cannot be read.")
                data["why"] = f"{data['why']}\n{said}".strip()
        return data


def playable(paths: tuple[Path, ...]) -> bytes:
    """One MP3. It is always decoded first, so that only audio can ever leave the machine."""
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
    """Label Studio shows an error over a task whose player is empty."""
    return _data_uri(_mp3(Clip.silence(0.2, _RATE)))
