"""Telling whether a row of replies answers an item as it is now, from what the row says that it was asked."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from kobench.backends.base import Message
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Condition, letter
from kobench.core.storage import name_by_content
from kobench.data.answer_keys import read_options
from kobench.data.tables import Row
from kobench.evaluation.prompts import Prompter, awaits_reply
from kobench.evaluation.trials import PlannedTrial, presented

_TRANSLATED_QUESTION = re.compile(r"question_(?!id)[a-z]{2,3}")
_TRANSLATED_OPTIONS = re.compile(r"(?:options|choices)(_[a-z]{2,3})")


@dataclass(frozen=True, slots=True)
class RecordedRequest:
    """What a row of replies says that it was asked. Any part may be empty."""

    # Of a row that kobench exported: each message's text and clip.
    messages: tuple[tuple[str | None, str | None], ...]
    question: str
    # The whole text that a script sent, which may have the options in it.
    prompt: str
    # One list for each language that the row has options in.
    options: tuple[tuple[str, ...], ...]
    # The words of the clip, which find a row's item where it has no id. They may be a recognizer's.
    transcription: str

    @classmethod
    def of(cls, row: Row) -> Self:
        """Read the request from whichever of these columns a row has."""
        messages = _messages_in(row)
        is_exported = all(isinstance(message.get("text", 0), str | None) for message in messages)
        prompt = _text_in(row, "prompt") or single_spaced(_last_chat_text(messages))
        question = _text_in(row, "question") or prompt
        # Beside `question_ko`, a plain `question` is the source's and not what was asked.
        is_bilingual = any(_TRANSLATED_QUESTION.fullmatch(column) for column in row.values)
        return cls(
            messages=tuple((message["text"], message.get("audio")) for message in messages if is_exported),
            question="" if is_bilingual else question,
            prompt=prompt,
            options=tuple(_options_in(row)),
            transcription=_text_in(row, "transcription"),
        )

    async def is_current(self, trial: PlannedTrial, prompter: Prompter, shared_texts: set[str]) -> bool:
        """Say whether a trial still asks this. `shared_texts` are instructions that identify no item."""
        if self.messages:
            return await self._has_same_messages(trial, prompter)
        _, item, condition = trial
        options = tuple(map(single_spaced, presented(item, condition).options))
        if self._have_options_moved(options):
            return False
        if not self.question or self.question in shared_texts:
            return True
        # Under `speech`, the text that was sent may be little more than the options.
        if options and condition.mode != "text" and all(option in self.question for option in options):
            return True
        # Each toolkit wraps the question in its own way, so only one that shares no wording is another.
        wordings = [single_spaced(text) for text in (item.question, item.spoken, item.instruction) if text]
        if not wordings or self.question == single_spaced(prompter.text(*trial)):
            return True
        return any(text in self.question or self.question in text for text in wordings)

    def _have_options_moved(self, options: tuple[str, ...]) -> bool:
        """Say whether the row has an item's options at other letters, in a column or inside its text."""
        if options not in self.options and any(set(carried) & set(options) for carried in self.options):
            return True
        text = self.prompt or self.question
        if not options or not text:
            return False
        longest_first = "|".join(map(re.escape, sorted(options, key=len, reverse=True)))
        lettered = set(re.findall(rf"\b([A-Z])[.):] ?({longest_first})(?!\w)", text))
        letters = {label for label, _ in lettered}
        # A letter may also stand beside other words, as in a solved example or "Say A or B. No reasons."
        now = {(letter(index), option) for index, option in enumerate(options)}
        return any(label in letters for label, _ in now - lettered)

    async def _has_same_messages(self, trial: PlannedTrial, prompter: Prompter) -> bool:
        """Compare an exported row's messages and clips with those of its trial now."""
        condition = trial[2]
        try:
            messages = [message for message in prompter.messages(*trial) if message.role != "system"]
            if len(self.messages) < len(messages):
                return False
            # A script may have appended the reply as one more message.
            for (text, clip), message in zip(self.messages, messages, strict=False):
                if not await _is_same_message(text or "", clip, message, condition):
                    return False
        except CallFailed:
            # The clips are not on this machine, so the messages cannot be built. The text still can.
            now = single_spaced(prompter.text(*trial))
            return any(single_spaced(text or "").endswith(now) for text, _ in self.messages[-2:])
        return True


async def _is_same_message(text: str, clip: str | None, message: Message, condition: Condition) -> bool:
    if awaits_reply(message):
        return True
    if message.audio and condition.mode == "transcript":
        return single_spaced(text).endswith(single_spaced(message.text))
    if single_spaced(text) != single_spaced(message.text):
        return False
    # An exported clip is named by its content. Noise is not checked, as its last bit varies by machine.
    if not (clip and message.audio) or condition.degradation:
        return True
    name = Path(name_by_content(await message.audio.wav(), ".wav")).name
    is_renamed = len(Path(clip).name) != len(name)
    return is_renamed or Path(clip).name == name


def _options_in(row: Row) -> Iterator[tuple[str, ...]]:
    """Read a row's options, and those of each translation such as `options_ko`."""
    suffixes = [match[1] for match in map(_TRANSLATED_OPTIONS.fullmatch, row.values) if match]
    for suffix in ("", *suffixes):
        # Scoring uses the benchmark's options, so a column that cannot be read is only not checked.
        with suppress(InputError):
            if options := read_options(row, suffix):
                yield tuple(map(single_spaced, options))


def _messages_in(row: Row) -> list[dict[str, Any]]:
    """Read a row's messages without the system prompt, which a script may add and which moves no option."""
    messages = row.structured("messages")
    if not isinstance(messages, list):
        return []
    return [message for message in messages if isinstance(message, dict) and message.get("role") != "system"]


def _last_chat_text(messages: list[dict[str, Any]]) -> str:
    """Give the text of the last user's message, of messages in OpenAI's format."""
    contents = [message.get("content") for message in messages if message.get("role") == "user"]
    content = contents[-1] if contents else None
    if isinstance(content, list):
        return " ".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _text_in(row: Row, column: str) -> str:
    value = row.get(column)
    return single_spaced(value) if isinstance(value, str) else ""


def single_spaced(text: str) -> str:
    """Reduce a text's white space, which saving a file often changes."""
    return " ".join(text.split())
