"""Exactly what a model is given for an item under a condition: to ask it, to export, and to show."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Self

from kobench.audio.files import audio_seconds
from kobench.audio.sound import Sound
from kobench.backends.base import Message
from kobench.core.content import content_path
from kobench.core.errors import CallFailed
from kobench.core.hashing import fingerprint, seeded
from kobench.core.items import SOURCE_LANGUAGE, Condition, Item, Record, letter
from kobench.core.runs import BenchmarkInfo, Prediction, Run, RunItem
from kobench.data.yaml_files import read_yaml
from kobench.evaluation.trials import (
    Presentation,
    TrialPlan,
    examples_for,
    presented,
    protocol_of,
    using_language_packs,
)
from kobench.languages import get_language
from kobench.languages.detect import language_name

# For these tasks an item's own instruction says all that the default prompt would.
_SELF_DESCRIBED = ("asr", "translation", "language_id")
# A prompt that places any of these is the whole text. Any other prompt follows them.
_ITEM_PARTS = ("question", "instruction", "options")
_PLACEHOLDER = re.compile(r"\{(\w+)\}")

# By task, and then by language.
_Prompts = dict[str, dict[str, str]]


class _PromptFile(Record):
    version: int
    tasks: _Prompts


@cache
def _shipped_prompts() -> _Prompts:
    return read_yaml(content_path("evaluate", "prompts.yaml"), _PromptFile).tasks


def _task_prompts(info: BenchmarkInfo) -> _Prompts:
    """Give the prompt of each task in each language, with those of the benchmark's language pack."""
    prompts = {task: dict(by_language) for task, by_language in _shipped_prompts().items()}
    if info.language_pack:
        language = info.language_pack["language"]
        with using_language_packs([info]):
            for task, text in get_language(language).prompts.items():
                prompts[task][language] = text
    return prompts


@dataclass(frozen=True)
class Given:
    """What a model was given for one stored reply."""

    # With the options in the order shown, and the answer that is right in that order.
    item: Item
    # The last one is the question. Its `audio.load()` is the clip as it was played.
    messages: tuple[Message, ...]


class Prompter:
    """Builds the messages of each trial of a run."""

    def __init__(
        self,
        presentation: Presentation,
        infos: Iterable[BenchmarkInfo],
        items: Iterable[RunItem],
        examples: Iterable[RunItem],
    ) -> None:
        self.presentation = presentation
        self.infos = {info.name: info for info in infos}
        self._task_prompts = {name: _task_prompts(info) for name, info in self.infos.items()}
        self.examples = list(examples)
        self._examples: dict[tuple[str, str, str], list[Item]] = defaultdict(list)
        for example in self.examples:
            self._examples[example.benchmark, example.item.language, example.item.task].append(example.item)
        self._clips = _distinct_clips(items) if "mismatched" in presentation.conditions else {}

    @classmethod
    def of(cls, run: Run) -> Self:
        """Make the prompter of a stored run."""
        manifest = run.manifest()
        return cls(Presentation.of(manifest), manifest.benchmarks, run.items(), run.examples())

    @classmethod
    def for_plan(cls, plan: TrialPlan, examples: Iterable[RunItem]) -> Self:
        """Make the prompter of a checked plan."""
        return cls(plan.presentation, plan.infos.values(), plan.items(), examples)

    def given(self, item: Item, prediction: Prediction) -> Given:
        """Rebuild what a stored prediction answered. Raises `CallFailed` if the item could not be asked."""
        messages = list(self.messages(prediction.benchmark, item, prediction.condition))
        texts = dict(prediction.earlier)
        if prediction.condition.mode == "transcript" and prediction.transcript is not None:
            texts[len(messages) - 1] = prediction.transcript
        for position, text in texts.items():
            messages[position] = filled(messages[position], text)
        return Given(presented(item, prediction.condition), tuple(messages))

    def messages(self, benchmark: str, item: Item, condition: Condition) -> tuple[Message, ...]:
        """Build a trial's messages: the system prompt, solved examples, earlier turns and the question.

        An assistant's empty message awaits the model's own reply. Under `transcript`, each clip awaits its
        transcript.
        """
        info, item = self.infos[benchmark], presented(item, condition)
        messages = []
        if self.presentation.system_prompt:
            messages.append(Message("system", self.presentation.system_prompt))
        drawn = self._examples[benchmark, item.language, item.task]
        for example in examples_for(item, drawn)[: self.presentation.shots]:
            messages += self._solved_example(info, example, condition)
        for index, turn in enumerate(item.turns):
            if condition.mode != "text":
                messages.append(Message("user", audio=self._sound(info, item, turn.audio, condition, index)))
            elif turn.question:
                messages.append(Message("user", turn.question))
            else:
                raise CallFailed(f"Turn {index + 1} has no written text.")
            is_awaited = self.presentation.uses_own_history(info)
            messages.append(Message("assistant", "" if is_awaited else turn.reply))
        audio = None
        if condition.mode != "text":
            path = item.facts.original_audio if condition.mode == "original" else item.audio
            audio = self._sound(info, item, path, condition, len(item.turns))
        return (*messages, Message("user", self._text(info, item, condition), audio))

    def text(self, benchmark: str, item: Item, condition: Condition) -> str:
        """Give the text of a trial's last message, which needs no clip."""
        return self._text(self.infos[benchmark], presented(item, condition), condition)

    def _solved_example(self, info: BenchmarkInfo, example: Item, condition: Condition) -> list[Message]:
        audio = None
        if condition.mode == "text":
            if not example.question:
                raise CallFailed(f"The example {example.id} has no text.")
        elif example.audio:
            audio = self._sound(info, example, example.audio, Condition(), 0)
        else:
            raise CallFailed(f"The example {example.id} has no audio.")
        answer = example.answers[0]
        if example.key is not None:
            answer = _option(protocol_of(info).answer_format, example.key, example.options[example.key])
        return [Message("user", self._text(info, example, condition), audio), Message("assistant", answer)]

    def _text(self, info: BenchmarkInfo, item: Item, condition: Condition) -> str:
        """Write the text of a question's message. Under `text` it includes what the audio would have said."""
        protocol, is_written = protocol_of(info), condition.mode == "text"
        parts = {"question": "", "instruction": item.instruction, "options": ""}
        if is_written:
            parts["question"] = item.question
        if is_written or not item.options_spoken:
            options = (_option(protocol.option_format, *option) for option in enumerate(item.options))
            parts["options"] = protocol.option_separator.join(options)
        is_as_published = is_written and info.protocol and not self.presentation.rotate
        if is_as_published and item.options_spoken and item.spoken:
            # A published question that holds its options is given as published, and not put together again.
            parts |= {"question": item.spoken, "options": ""}

        template = self._template(info, item, condition)
        prompt = _fill(template, parts | {"language": language_name(item.reply_language)})
        if any(f"{{{name}}}" in template for name in _ITEM_PARTS):
            return prompt.lstrip()
        return "\n".join(part for part in (*parts.values(), prompt) if part)

    def _template(self, info: BenchmarkInfo, item: Item, condition: Condition) -> str:
        """Choose the prompt: the benchmark's for this condition, or the task's in the item's language."""
        prompts = protocol_of(info).prompts_under.get(condition.mode) or info.prompts
        if prompts:
            return prompts[condition.prompt % len(prompts)]
        if item.instruction and item.task in _SELF_DESCRIBED:
            return ""
        by_language = self._task_prompts[info.name].get(item.task, {})
        return by_language.get(item.language) or by_language.get(SOURCE_LANGUAGE, "")

    def _sound(
        self, info: BenchmarkInfo, item: Item, path: str | None, condition: Condition, turn: int
    ) -> Sound:
        if path is None:
            raise CallFailed("The item has no audio.")
        if condition.mode == "mismatched":
            path = self._other_clip(info, item, path, turn)
        # Seeded by `source_id`, so that both languages of a pair get the same noise.
        seed = f"{self.presentation.seed}/{item.source_id}/{turn}" if condition.degradation else ""
        noise = self.presentation.noise_folders.get(condition.degradation.partition(":")[0])
        return Sound(
            Path(path),
            silenced=condition.mode == "silence",
            degradation=condition.degradation,
            seed=seed,
            cut_at=self._cut_point(Path(path)),
            noise_folder=Path(noise) if noise else None,
        )

    def _other_clip(self, info: BenchmarkInfo, item: Item, clip_of_item: str, turn: int) -> str:
        clips = self._clips.get((info.name, item.language), [])
        draw = seeded("mismatched", self.presentation.seed, item.source_id, turn)
        start = draw.randrange(max(1, len(clips)))
        for step in range(len(clips)):
            clip, source_id = clips[(start + step) % len(clips)]
            if clip != clip_of_item and source_id != item.source_id:
                return clip
        raise CallFailed("The benchmark has no other question's clip to play in this one's place.")

    def _cut_point(self, path: Path) -> float | None:
        longest = self.presentation.max_audio_seconds
        if longest is None or audio_seconds(path) <= longest:
            return None
        if self.presentation.long_audio == "error":
            raise CallFailed(
                f"The audio lasts {audio_seconds(path):.0f} s, over --max-audio-seconds {longest:g}. "
                "Pass --long-audio cut to send its beginning."
            )
        return longest


def awaits_reply(message: Message) -> bool:
    """Say whether a message is the place of an earlier reply that the model has yet to give."""
    return message.role == "assistant" and not message.text


def filled(message: Message, text: str) -> Message:
    """Give a message with its clip's transcript in place of the clip, or an awaited reply with its text."""
    return replace(message, text="\n".join(filter(None, (text, message.text))), audio=None)


def as_answered(item: Item, prediction: Prediction, presentation: Presentation) -> Item:
    """Give the item as the model met it, for scoring: its options in order, and its own earlier replies."""
    item = presented(item, prediction.condition)
    if not (item.turns and prediction.earlier):
        return item
    # The system prompt and a pair of messages for each example come ahead of the dialogue.
    first_reply = (1 if presentation.system_prompt else 0) + 2 * presentation.shots + 1
    turns = (
        turn.replace(reply=prediction.earlier.get(first_reply + 2 * index, turn.reply))
        for index, turn in enumerate(item.turns)
    )
    return item.replace(turns=tuple(turns))


def prompt_signature(info: BenchmarkInfo, tasks: set[str], system_prompt: str) -> str:
    """Hash all the wording with which a benchmark's items of these tasks are asked."""
    by_task = _task_prompts(info)
    templates = info.prompts or [by_task[task] for task in sorted(tasks) if task in by_task]
    layout = {"prompts_under", "option_format", "option_separator", "max_tokens"}
    more = protocol_of(info).model_dump(include=layout, exclude_defaults=True)
    if more:
        return fingerprint(templates, system_prompt, more)[:8]
    if any(templates) or system_prompt:
        return fingerprint(templates, system_prompt)[:8]
    return "none"


def _option(template: str, index: int, text: str) -> str:
    return _fill(template, {"letter": letter(index), "number": str(index + 1), "text": text})


def _fill(template: str, values: dict[str, str]) -> str:
    """Replace the placeholders in one pass, so that braces in an item's own text stay text."""
    return _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), template)


def _distinct_clips(items: Iterable[RunItem]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """List each benchmark's clips by language, with their source ids, to draw mismatched audio from."""
    clips: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for asked in items:
        if asked.item.audio:
            clips[asked.benchmark, asked.item.language][asked.item.audio] = asked.item.source_id
    return {group: list(sources.items()) for group, sources in clips.items()}
