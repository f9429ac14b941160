"""Where a run's replies come from, and asking a model one item under one condition."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from kobench.backends.base import Message, Model, Reply, Request
from kobench.backends.calls import ask, served_version
from kobench.backends.specs import Cascade
from kobench.core.errors import CallFailed, InputError, Stopped
from kobench.core.items import SOURCE_LANGUAGE, Condition, Item, letter
from kobench.core.runs import Prediction, Trial
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.core.storage import store_by_content
from kobench.core.usage import TOKEN_COUNTS
from kobench.evaluation.prompts import Prompter, awaits_reply, filled
from kobench.evaluation.settings import DEFAULT_METRIC
from kobench.evaluation.trials import Presentation, TrialPlan, protocol_of

_READ_CONDITIONS = {"text", "transcript"}
_TRANSCRIPT_METRICS = {"cer", "wer", DEFAULT_METRIC}


@dataclass
class Asking:
    """What a source needs to answer the trials of one run: their messages, the scheduler and the folder."""

    prompter: Prompter
    scheduler: Scheduler
    # Spoken replies are kept here.
    folder: Path
    # Hears the clips under `transcript`.
    recognizer: Model | None
    # Why no more requests are sent. From then on, a trial that is not cached is recorded as an error.
    stopped: Stopped | None = None


class ReplySource(Protocol):
    """Gives a run its replies: a model that is asked, or a file of replies that were made elsewhere."""

    @property
    def name(self) -> str:
        """The source's name in results, unless the user gives another."""

    @property
    def calls_model(self) -> bool:
        """Whether replies are asked for, and so need the clips, cost money and are cached."""

    @property
    def identity(self) -> dict[str, Any]:
        """Everything about the source that can change a reply."""

    @property
    def only_transcribes(self) -> bool:
        """Whether each question is to be scored as a transcription."""

    def adapt(self, presentation: Presentation) -> Presentation:
        """Give the presentation that holds for this source, or refuse one that it cannot follow."""

    async def check(self, plan: TrialPlan, prompter: Prompter) -> None:
        """Refuse a plan that this source cannot answer, and add to the plan's notes. It makes no call."""

    async def version(self, scheduler: Scheduler) -> str | None:
        """Find out what is served behind the source's name now. None where that cannot be told."""

    async def predict(self, asking: Asking, benchmark: str, item: Item, condition: Condition) -> Prediction:
        """Answer one trial. A request that fails gives a prediction with the status `error`."""

    async def close(self) -> None:
        """Free the source's connections and memory."""


@dataclass(frozen=True)
class ModelSource:
    """A model or cascade as the source of a run's replies."""

    model: Model | Cascade
    name: str
    # The metrics that the user named, which decide what a request asks for.
    metrics: tuple[str, ...]
    temperature: float
    calls_model = True

    @property
    def identity(self) -> dict[str, Any]:
        return self.model.identity

    @property
    def only_transcribes(self) -> bool:
        return self.model.kind == "recognizer" and set(self.metrics) <= _TRANSCRIPT_METRICS

    def adapt(self, presentation: Presentation) -> Presentation:
        conditions = set(presentation.conditions)
        if self.model.kind == "text" and conditions - _READ_CONDITIONS:
            raise InputError(
                f"{self.name} takes no audio. Pass --conditions text, or use "
                f"cascade:whisper:small+{self.name}."
            )
        if self.model.kind == "recognizer" and (conditions & _READ_CONDITIONS or presentation.shots):
            raise InputError(
                f"{self.name} takes no text. Leave out --shots and the conditions `text` and `transcript`, "
                f"or use cascade:{self.name}+LLM."
            )
        return presentation

    async def check(self, plan: TrialPlan, prompter: Prompter) -> None:
        if plan.presentation.samples > 1 and not self.temperature:
            plan.advice.append(
                "At temperature 0 an item's samples are likely to be equal. See --temperature."
            )

    async def version(self, scheduler: Scheduler) -> str | None:
        return await served_version(self.model, scheduler)

    async def close(self) -> None:
        await self.model.close()

    async def predict(self, asking: Asking, benchmark: str, item: Item, condition: Condition) -> Prediction:
        trial = Trial.fields_of(benchmark, item, condition)
        presentation, info = asking.prompter.presentation, asking.prompter.infos[benchmark]
        # What every request of this trial has in common.
        request = Request(
            (),
            item.language,
            seed=presentation.seed_for(condition, self.temperature),
            benchmark_max_tokens=protocol_of(info).max_tokens,
        )
        try:
            messages = list(asking.prompter.messages(benchmark, item, condition))
            replies, texts = await self._fill_in(messages, request, item, condition, asking)
            wants_logprobs = "choice_logprob" in (*self.metrics, info.metric)
            request = self._for_task(replace(request, messages=tuple(messages)), item, wants_logprobs)
            reply = await self._ask(request, item, asking.scheduler)
        except CallFailed as error:
            return Prediction(**trial, status="error", error=redact(str(error)))
        except Stopped as error:
            asking.stopped = asking.stopped or error
            return Prediction(**trial, status="error", error="The run stopped before this item was answered.")
        # Earlier turns that are scored have predictions, and so tokens, of their own.
        paid = [reply] if presentation.scores_each_turn(info) else [*replies, reply]
        tokens = {
            name: sum(getattr(paid_reply, name) or 0 for paid_reply in paid)
            for name in TOKEN_COUNTS
            if getattr(reply, name) is not None
        }
        transcript = texts.pop(len(messages) - 1, reply.transcript)
        return Prediction(
            **trial,
            **tokens,
            status="ok",
            text=reply.text,
            truncated=reply.truncated,
            transcript=transcript,
            earlier=texts,
            option_logprobs=reply.label_logprobs,
            audio=store_by_content(asking.folder, reply.audio, ".wav") if reply.audio else None,
            latency=reply.latency,
            first_audio_latency=reply.first_audio_latency,
            served_model=reply.served_model,
        )

    async def _fill_in(
        self, messages: list[Message], request: Request, item: Item, condition: Condition, asking: Asking
    ) -> tuple[list[Reply], dict[int, str]]:
        """Put into `messages` the transcripts and the model's earlier replies that they await.

        Returns those replies, and each text that was put in, by its message's position.
        """
        replies: list[Reply] = []
        texts: dict[int, str] = {}
        recognizer, scheduler = asking.recognizer, asking.scheduler
        for position, message in enumerate(messages):
            if awaits_reply(message):
                so_far = replace(request, messages=tuple(messages[:position]))
                replies.append(await self._ask(so_far, item, scheduler))
                texts[position] = replies[-1].text
            elif message.audio and recognizer and condition.mode == "transcript":
                texts[position] = await transcribe(recognizer, message, item.language, scheduler)
            else:
                continue
            messages[position] = filled(message, texts[position])
        return replies, texts

    def _for_task(self, request: Request, item: Item, wants_logprobs: bool) -> Request:
        """Tell a recognizer what to do with the clip, or ask a model for the options' probabilities."""
        if item.task == "language_id":
            return replace(request, language=None, task="identify_language")
        if item.task == "translation" and self.model.kind == "recognizer":
            if item.reply_language != SOURCE_LANGUAGE:
                raise CallFailed("A recognizer translates only into English. Use cascade:ASR+LLM.")
            return replace(request, task="translate")
        if wants_logprobs:
            return replace(request, score_labels=tuple(map(letter, range(len(item.options)))))
        return request

    async def _ask(self, request: Request, item: Item, scheduler: Scheduler) -> Reply:
        # The turns of one dialogue share their calls. Two items never do, even where they ask the same.
        salt = item.facts.turn_of or item.id
        if isinstance(self.model, Cascade):
            return await self.model.ask(request, scheduler, salt)
        if self.model.kind == "recognizer":
            # It reads no prompt, so one transcript serves them all.
            request = replace(request, messages=(Message("user", audio=request.messages[-1].audio),))
        return await ask(self.model, request, scheduler, salt)


async def transcribe(recognizer: Model, message: Message, language: str, scheduler: Scheduler) -> str:
    """Write down a message's clip, with the request that a cascade makes, so that both share one call."""
    request = Request((Message("user", audio=message.audio),), language)
    return (await ask(recognizer, request, scheduler)).text
