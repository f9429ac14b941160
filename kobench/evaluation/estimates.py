"""`--dry-run`: what a run would send and cost, and how many replies would go to the judge, with no call."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from kobench.audio.files import audio_seconds
from kobench.backends.base import Message
from kobench.core.cache import Cache
from kobench.core.errors import CallFailed
from kobench.core.items import Condition
from kobench.core.runs import Prediction, Run
from kobench.core.scheduler import Scheduler
from kobench.core.usage import AUDIO_NOT_PRICED, TOKEN_COUNTS, Prices, Usage
from kobench.evaluation.graders import Graders
from kobench.evaluation.predicting import Asking
from kobench.evaluation.prompts import as_answered, awaits_reply
from kobench.evaluation.runner import Evaluation
from kobench.evaluation.scoring import RunScorer
from kobench.evaluation.settings import ScoringSettings
from kobench.evaluation.trials import Presentation, presented, using_language_packs

# Rough rates, for a folder that has no counted replies yet. The one for audio is OpenAI's.
_BYTES_A_TOKEN = 4
_TOKENS_A_SECOND = 10
_TOKENS_A_REPLY = 150
_VERDICTS_ARE_CACHED = "A verdict that was paid for already is counted here, and is not asked for again."

_audio_seconds = lru_cache(maxsize=1024)(audio_seconds)


@dataclass(frozen=True)
class RunEstimate:
    """What a dry run found."""

    # For each language: `requests` still to send, trials `answered` already, `audio_minutes`, the token
    # counts and `cost`. `judged` counts the replies that would go to a judge, and `judge_calls` their calls.
    languages: list[dict[str, Any]]
    notes: list[str]


@dataclass
class JudgeCount:
    """Counts the replies that would go to a judge, and the calls that they would take."""

    judged: int = 0
    judge_calls: int = 0

    def add(self, calls: int) -> None:
        """Count one reply, which takes this many calls to a judge."""
        self.judged += calls > 0
        self.judge_calls += calls


@dataclass
class _Workload:
    """The trials of one benchmark, language and mode, whose requests are taken to be of one size."""

    answered: int = 0
    unanswered: int = 0
    requests: int = 0
    seconds: float = 0.0
    # The tokens of the unanswered trials by the rough rates.
    guessed: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TOKEN_COUNTS, 0.0))
    # The tokens that the server reported, and the number of replies that they are of.
    reported: Usage = field(default_factory=Usage)
    reports: int = 0

    def add_reply(self, prediction: Prediction) -> None:
        self.answered += 1
        if prediction.input_tokens is not None:
            self.reported.add(prediction)
            self.reports += 1

    def add_request(self, messages: tuple[Message, ...], condition: Condition) -> None:
        seconds = sum(map(_seconds_played, messages))
        self.unanswered += 1
        self.requests += 1 + sum(map(awaits_reply, messages))
        self.seconds += seconds
        text_bytes = sum(len(message.text.encode()) for message in messages)
        self.guessed["input_tokens"] += text_bytes / _BYTES_A_TOKEN + seconds * _TOKENS_A_SECOND
        self.guessed["output_tokens"] += _TOKENS_A_REPLY
        # Under `transcript` the speech reaches the model as text.
        if condition.mode != "transcript":
            self.guessed["input_audio_tokens"] += seconds * _TOKENS_A_SECOND

    def tokens_left(self, kind: str) -> float:
        """Estimate the unanswered trials' tokens of one kind, from the server's counts where it gave any."""
        if self.reports:
            return float(getattr(self.reported, kind) / self.reports * self.unanswered)
        return self.guessed[kind]


async def estimate_run(evaluation: Evaluation) -> RunEstimate:
    """Work out what an evaluation has still to ask, and what that would take."""
    prices = Prices.parse(evaluation.settings.price)
    # By language, and then by benchmark and mode.
    groups: dict[str, dict[tuple[str, str], _Workload]] = defaultdict(lambda: defaultdict(_Workload))
    judging: dict[str, JudgeCount] = defaultdict(JudgeCount)
    async with evaluation.planned() as (plan, prompter, graders):
        scorer = RunScorer(graders, evaluation.out)
        has_cache = evaluation.cache.is_file()
        # Looking a reply up reads its clips, which a first dry run need not wait for.
        may_have_replies = has_cache or not evaluation.source.calls_model
        with Cache(evaluation.cache if has_cache else None) as cache:
            scheduler = Scheduler(cache, on_note=plan.advice.append, cache_only=True)
            asking = Asking(prompter, scheduler, evaluation.out, evaluation.recognizer)
            for benchmark, item, condition in plan.trials():
                group, info = groups[item.language][benchmark, condition.mode], plan.infos[benchmark]
                prediction = None
                if may_have_replies:
                    prediction = await evaluation.source.predict(asking, benchmark, item, condition)
                if prediction and prediction.status == "ok":
                    group.add_reply(prediction)
                    shown = as_answered(item, prediction, plan.presentation)
                    answer = prediction.answer(evaluation.out)
                    judging[item.language].add(scorer.judge_calls(info, shown, answer))
                elif evaluation.source.calls_model:
                    # An item whose messages cannot be built fails without a request.
                    with suppress(CallFailed):
                        group.add_request(prompter.messages(benchmark, item, condition), condition)
                        judging[item.language].add(scorer.judge_calls(info, presented(item, condition), None))

    rows = [
        {"language": language, **_totals(list(of_language.values()), prices), **vars(judging[language])}
        for language, of_language in groups.items()
    ]
    notes = [*plan.notes, *plan.advice, *_notes_on_judging(rows, evaluation.settings)]
    if prices and any(row["cost"] is None for row in rows):
        notes.append(AUDIO_NOT_PRICED)
    every_group = (group for of_language in groups.values() for group in of_language.values())
    guessed = sum(group.unanswered for group in every_group if not group.reports)
    if guessed:
        notes.append(
            f"Tokens are a guess for {guessed:,} requests: {_BYTES_A_TOKEN} bytes of text a token, "
            f"{_TOKENS_A_SECOND} a second of audio and {_TOKENS_A_REPLY} a reply. Run with --limit 20 and "
            "the same --out first, and the server's own counts are used."
        )
    return RunEstimate(rows, notes)


async def estimate_rescoring(run: Run, settings: ScoringSettings) -> RunEstimate:
    """Count the replies of a stored run that would go to a judge."""
    manifest = run.manifest()
    infos, presentation = {info.name: info for info in manifest.benchmarks}, Presentation.of(manifest)
    counts: dict[str, JudgeCount] = defaultdict(JudgeCount)
    async with Graders(settings) as graders:
        scorer = RunScorer(graders, run.folder)
        with using_language_packs(manifest.benchmarks):
            for item, prediction in run.answered():
                if prediction.status == "ok":
                    item, answer = as_answered(item, prediction, presentation), prediction.answer(run.folder)
                    counts[item.language].add(scorer.judge_calls(infos[prediction.benchmark], item, answer))
    return judging_estimate(counts)


def judging_estimate(counts: dict[str, JudgeCount]) -> RunEstimate:
    """Give each language's count of judged replies as the estimate of a `score` command."""
    rows = [{"language": language, **vars(count)} for language, count in counts.items()]
    return RunEstimate(rows, [_VERDICTS_ARE_CACHED])


def _totals(groups: list[_Workload], prices: Prices | None) -> dict[str, Any]:
    tokens = {kind: round(sum(group.tokens_left(kind) for group in groups)) for kind in TOKEN_COUNTS}
    return {
        "requests": sum(group.requests for group in groups),
        "answered": sum(group.answered for group in groups),
        **tokens,
        "audio_minutes": sum(group.seconds for group in groups) / 60,
        "cost": prices.cost(Usage([], **tokens)) if prices else None,
    }


def _seconds_played(message: Message) -> float:
    if message.audio is None:
        return 0.0
    return message.audio.cut_at or _audio_seconds(Path(str(message.audio.source)))


def _notes_on_judging(rows: list[dict[str, Any]], settings: ScoringSettings) -> Iterator[str]:
    yield "The tokens and cost are the evaluated model's, without those of judges and recognizers."
    judged = sum(row["judged"] for row in rows)
    if not judged:
        return
    would = "go to the judge" if settings.judge is not None else "would go to a judge, if --judge named one"
    if any(row["requests"] for row in rows):
        yield f"Up to {judged:,} replies {would}: any that is still to be asked is counted."
    else:
        yield f"{judged:,} replies {would}. {_VERDICTS_ARE_CACHED}"
