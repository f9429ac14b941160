"""`--dry-run`: what a run would send and cost, and how many replies would go to the judge, with no call."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from kobench.audio.files import audio_seconds
from kobench.backends.base import Message
from kobench.core.cache import Cache
from kobench.core.errors import CallFailed
from kobench.core.items import Condition, Item
from kobench.core.runs import Prediction, Run
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import masked
from kobench.core.usage import AUDIO_NOT_PRICED, TOKEN_COUNTS, Prices, Usage
from kobench.evaluation.graders import Graders
from kobench.evaluation.predicting import Asking
from kobench.evaluation.prompts import Prompter, as_answered, awaits_reply
from kobench.evaluation.run_folders import stored_manifest
from kobench.evaluation.runner import Evaluation
from kobench.evaluation.scoring import RunScorer
from kobench.evaluation.settings import ScoringSettings
from kobench.evaluation.trials import Presentation, TrialPlan, presented, using_language_packs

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
class _LanguageTotal:
    requests: int = 0
    answered: int = 0
    seconds: float = 0.0
    tokens: dict[str, float] = field(default_factory=lambda: dict.fromkeys(TOKEN_COUNTS, 0.0))
    judging: JudgeCount = field(default_factory=JudgeCount)

    def row(self, language: str, prices: Prices | None) -> dict[str, Any]:
        tokens = {name: round(count) for name, count in self.tokens.items()}
        return {
            "language": language,
            "requests": self.requests,
            "answered": self.answered,
            **tokens,
            "audio_minutes": self.seconds / 60,
            "cost": prices.cost(Usage([], **tokens)) if prices else None,
            **vars(self.judging),
        }


@dataclass
class _EarlierRun:
    """What the same model has answered in the folder already."""

    # By each trial's hash, the calls to a judge that its reply takes.
    judge_calls: dict[int, int] = field(default_factory=dict)
    # By benchmark, language and mode: the server's token counts, and under `replies` how many they are of.
    tokens: dict[tuple[str, str, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


async def estimate_run(evaluation: Evaluation) -> RunEstimate:
    """Work out what an evaluation has still to ask, and what that would take."""
    prices = Prices.parse(evaluation.settings.price)
    async with evaluation.planned() as (plan, prompter, graders):
        scorer = RunScorer(graders, evaluation.out)
        earlier = await _replies_at_hand(evaluation, plan, prompter, scorer)
        totals: dict[str, _LanguageTotal] = defaultdict(_LanguageTotal)
        guessed = 0
        for benchmark, item, condition in plan.trials():
            total = totals[item.language]
            judge_calls = earlier.judge_calls.get(_trial_hash(benchmark, item, condition))
            if judge_calls is not None:
                total.answered += 1
                total.judging.add(judge_calls)
                continue
            if not evaluation.source.calls_model:
                continue
            try:
                messages = prompter.messages(benchmark, item, condition)
                seconds = sum(_seconds_played(message) for message in messages)
            except CallFailed:
                continue
            total.requests += 1 + sum(map(awaits_reply, messages))
            total.seconds += seconds
            total.judging.add(scorer.judge_calls(plan.infos[benchmark], presented(item, condition), None))
            counted = earlier.tokens.get((benchmark, item.language, condition.mode))
            if counted:
                tokens = {name: counted[name] / counted["replies"] for name in TOKEN_COUNTS}
            else:
                guessed += 1
                tokens = _guessed_tokens(messages, seconds, condition)
            for name, count in tokens.items():
                total.tokens[name] += count

    rows = [total.row(language, prices) for language, total in totals.items()]
    notes = [*plan.notes, *plan.advice, *_notes_on_judging(rows, evaluation.settings)]
    if prices and any(row["cost"] is None for row in rows):
        notes.append(AUDIO_NOT_PRICED)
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


async def _replies_at_hand(
    evaluation: Evaluation, plan: TrialPlan, prompter: Prompter, scorer: RunScorer
) -> _EarlierRun:
    """Read the replies that need no request: those in a file of replies, or in the folder's finished run."""
    earlier = _EarlierRun()

    def count(item: Item, prediction: Prediction) -> None:
        if prediction.status == "ok" and prediction.benchmark in plan.infos:
            shown = as_answered(item, prediction, plan.presentation)
            answer = prediction.answer(evaluation.out)
            calls = scorer.judge_calls(plan.infos[prediction.benchmark], shown, answer)
            earlier.judge_calls[_trial_hash(prediction.benchmark, item, prediction.condition)] = calls

    if not evaluation.source.calls_model:
        with Cache() as cache:
            predict = evaluation.source.start(Asking(prompter, Scheduler(cache), evaluation.out))
            for benchmark, item, condition in plan.trials():
                count(item, await predict(benchmark, item, condition))
        return earlier

    run = Run(evaluation.out)
    manifest = stored_manifest(run)
    if not (manifest and manifest.complete and manifest.identity == masked(evaluation.source.identity)):
        return earlier
    stored = Prompter.of(run)
    # More conditions repeat no request. Any other change in how items are put may repeat them all.
    conditions: dict[str, Any] = {"conditions": (), "degradations": (), "noise_folders": {}}
    is_put_alike = stored.presentation.replace(**conditions) == plan.presentation.replace(**conditions)
    for item, prediction in run.answered():
        trial = (prediction.benchmark, item, prediction.condition)
        is_still_asked = is_put_alike and prediction.benchmark in plan.infos
        if is_still_asked and stored.text(*trial) == prompter.text(*trial):
            count(item, prediction)
        if prediction.input_tokens is not None:
            tokens = {name: getattr(prediction, name) or 0 for name in TOKEN_COUNTS}
            earlier.tokens[prediction.benchmark, item.language, prediction.condition.mode].update(
                tokens, replies=1
            )
    return earlier


def _trial_hash(benchmark: str, item: Item, condition: Condition) -> int:
    return hash((benchmark, item.language, item.id, item.question, item.audio, condition))


def _seconds_played(message: Message) -> float:
    if message.audio is None:
        return 0.0
    return message.audio.cut_at or _audio_seconds(Path(str(message.audio.source)))


def _guessed_tokens(messages: tuple[Message, ...], seconds: float, condition: Condition) -> dict[str, float]:
    text = sum(len(message.text.encode()) for message in messages) / _BYTES_A_TOKEN
    speech = seconds * _TOKENS_A_SECOND
    # Under `transcript` the speech reaches the model as text.
    audio = 0.0 if condition.mode == "transcript" else speech
    return {"input_tokens": text + speech, "input_audio_tokens": audio, "output_tokens": _TOKENS_A_REPLY}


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
