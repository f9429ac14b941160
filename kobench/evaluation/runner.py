"""One evaluation: plan it, predict, score, and only then replace what the folder held."""

import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Any, Self

from kobench.backends.base import Model
from kobench.backends.calls import preflight
from kobench.backends.specs import Cascade, model_name, open_agent_model, open_system
from kobench.core import runs, storage
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import WINDOW, for_each
from kobench.core.configs import CONFIG, write_config
from kobench.core.errors import InputError, Stopped
from kobench.core.hashing import fingerprint
from kobench.core.runs import Prediction, Result, Run, RunItem, RunManifest, Score
from kobench.core.scheduler import Limits, Scheduler
from kobench.core.secrets import masked, redact
from kobench.core.usage import Prices
from kobench.data.benchmarks import Benchmark
from kobench.evaluation import run_folders
from kobench.evaluation.graders import Graders
from kobench.evaluation.metrics.registry import is_judge
from kobench.evaluation.predicting import Asking, ModelSource, ReplySource
from kobench.evaluation.prompts import Prompter
from kobench.evaluation.reply_files import ReplyFile
from kobench.evaluation.scoring import RunScorer
from kobench.evaluation.settings import DEFAULT_ASR, EvalSettings, ScoringSettings
from kobench.evaluation.trials import PlannedTrial, Presentation, TrialPlan, using_language_packs

# Called with the number done, and the total if it is known.
Progress = Callable[[int, int | None], None]
OnNote = Callable[[str], None]


@dataclass(frozen=True)
class Evaluation:
    """A model and the benchmarks that it will be asked, opened from their settings."""

    settings: EvalSettings
    # The model's name in results.
    name: str
    source: ReplySource
    # Hears the clips under `transcript`. None without that condition, or for transcripts made elsewhere.
    recognizer: Model | None
    presentation: Presentation
    benchmarks: Sequence[Benchmark]
    # Where few-shot examples come from, if not from the benchmarks themselves.
    examples: Sequence[Benchmark]
    out: Path
    limits: Limits
    cache: Path

    @classmethod
    def open(
        cls,
        settings: EvalSettings,
        *,
        model: Model | Cascade | None = None,
        benchmarks: Sequence[Benchmark] | None = None,
        cache: Path | None = None,
    ) -> Self:
        """Open the model and read the benchmarks that the settings name. It makes no call.

        A caller that has them already passes `benchmarks`, or `model` with a `name` in the settings.
        `cache` is another folder's, such as that of the build which checked the same clips.
        """
        if model is None and settings.model in (None, ""):
            raise InputError(
                "Name the model with --model, such as openai:NAME, whisper:small or replies:FILE."
            )
        if benchmarks is None:
            settings = settings.with_default_benchmark()
        presentation = Presentation.from_settings(settings)
        source = _open_source(settings, model)
        presentation = source.adapt(presentation)
        name = redact(settings.name or source.name)
        # A file's transcripts were made elsewhere, and are credited only to a recognizer that is named.
        has_recognizer = "transcript" in presentation.conditions and (source.calls_model or settings.asr)
        recognizer = settings.open_recognizer() if has_recognizer else None

        needs_audio = presentation.needs_audio and source.calls_model
        if benchmarks is None:
            benchmarks = settings.load_benchmarks(needs_audio=needs_audio)
        out = settings.out or _default_folder(name, settings)
        return cls(
            settings=settings,
            name=name,
            source=source,
            recognizer=recognizer,
            presentation=presentation,
            benchmarks=benchmarks,
            examples=settings.load_examples(needs_audio=needs_audio),
            out=out,
            limits=settings.limits(),
            cache=cache or out / FILE_NAME,
        )

    @asynccontextmanager
    async def planned(self) -> AsyncIterator[tuple[TrialPlan, Prompter, Graders]]:
        """List the trials to run, checking every item before any model is called."""
        try:
            async with Graders(self.settings, self.recognizer) as graders:
                with using_language_packs(benchmark.info for benchmark in self.benchmarks):
                    source, max_tokens = self.source, self.settings.max_tokens
                    plan = TrialPlan(self.benchmarks, self.presentation, source.only_transcribes, max_tokens)
                    plan.check(RunScorer(graders, self.out).check, plays_audio=source.calls_model)
                    prompter = Prompter.for_plan(plan, plan.draw_examples(self.examples))
                    await source.check(plan, prompter)
                    plan.advice += self._advice()
                    yield plan, prompter, graders
        finally:
            await self.source.close()
            if self.recognizer:
                await self.recognizer.close()

    def _advice(self) -> Iterator[str]:
        settings = self.settings
        judge = settings.judge if isinstance(settings.judge, str) else ""
        names_server = "base_url" in settings.judge_arg or "@http" in judge
        shares_server = judge.startswith("openai:") and settings.base_url and not names_server
        if shares_server and self.source.calls_model:
            yield "The judge is asked at --base-url too. For another server, pass --judge-arg base_url=URL."
        if self.recognizer and not settings.asr:
            yield f"The `transcript` condition rests on {DEFAULT_ASR}. Name another recognizer with --asr."


@dataclass(frozen=True)
class FinishedEvaluation:
    """The run that an evaluation wrote."""

    run: Run
    # Why the run ended early, if it did. What was answered until then is scored.
    stopped: Stopped | None


async def run_evaluation(
    evaluation: Evaluation, on_progress: Progress = lambda *_: None, on_note: OnNote = lambda _: None
) -> FinishedEvaluation:
    """Ask the model whatever is not cached, score every reply, and write the run."""
    async with evaluation.planned() as (plan, prompter, graders):
        run = _destination(evaluation, plan, on_note)
        manifest = _manifest(evaluation, plan, prompter.examples, run)
        config = evaluation.settings.as_config()
        run.claim(run_folders.PENDING)
        with run_folders.pending_files(run) as pending, Cache(evaluation.cache) as cache:
            if prompter.examples:
                run.claim(runs.EXAMPLES)
                storage.write_records(pending.folder / runs.EXAMPLES, prompter.examples)
            if config:
                run.claim(CONFIG)
                write_config(pending.folder / CONFIG, config | {"out": evaluation.out})
            earlier = run_folders.stored_manifest(run)
            scheduler = Scheduler(cache, evaluation.limits, on_note)
            manifest = await _with_served_version(evaluation, manifest, earlier, scheduler)
            for note in (*plan.notes, *plan.advice):
                on_note(note)
            pending.save(manifest.replace(made_in=None))
            if earlier is None:
                run.save(manifest)

            graders.preflight(scheduler)
            if evaluation.source.calls_model:
                preflight(scheduler, evaluation.recognizer)
            asking = Asking(prompter, scheduler, run.folder, evaluation.recognizer)
            served_models = await _predict(evaluation, plan, asking, pending, on_progress)
            with storage.replacing(pending.folder / runs.SCORES) as file:
                manifest = await RunScorer(graders, run.folder).score(
                    pending,
                    manifest,
                    scheduler,
                    lambda scores: file.writelines(map(storage.json_line, scores)),
                )

            stopped = asking.stopped or graders.stopped
            run_folders.refuse_broken_run(run, earlier, pending, manifest, stopped)
            manifest = manifest.replace(
                served_models=served_models,
                usage={lane: asdict(usage) for lane, usage in scheduler.usage.items()},
                notes=(*manifest.notes, *scheduler.notes),
            )
            kept = run_folders.keep_replaced_run(run, earlier, pending, manifest)
            if kept:
                on_note(f"{run.folder} held a run that this one does not repeat. It is kept in {kept}.")
            run_folders.commit(run, pending, manifest)
            return FinishedEvaluation(run, stopped)


async def rescore_run(
    run: Run, settings: ScoringSettings, on_note: OnNote = lambda _: None
) -> tuple[Result, ...]:
    """Score a run's replies again, and return the new results.

    The results of other metrics stay in the run. Any that the new ones replace are kept aside.
    """
    earlier = run.manifest()
    async with Graders(settings) as graders:
        with using_language_packs(earlier.benchmarks):
            scorer = RunScorer(graders, run.folder)
            infos = {info.name: info for info in earlier.benchmarks}
            for asked in run.items():
                list(scorer.check(infos[asked.benchmark], asked.item))
            run.claim(run_folders.PENDING, run_folders.EARLIER_SCORES)
            with run_folders.pending_files(run) as pending, Cache(run.folder / FILE_NAME) as cache:
                scheduler = Scheduler(cache, settings.limits(), on_note)
                manifest = await _score_again(run, pending, scorer, scheduler)
                if graders.stopped:
                    raise graders.stopped
                new = {result.key: result for result in manifest.results}
                replaced = [result for result in earlier.results if new.get(result.key, result) != result]
                if settings.judge is None:
                    _refuse_lost_verdicts(replaced, new)
                if replaced:
                    kept = run_folders.keep_replaced_scores(run)
                    on_note(f"The scores that these replace are kept in {kept}.")
                others = (result for result in earlier.results if result.key not in new)
                run_folders.commit(run, pending, manifest.replace(results=(*manifest.results, *others)))
                return manifest.results


def _refuse_lost_verdicts(replaced: list[Result], new: Mapping[Any, Result]) -> None:
    """Stop a rescoring that has no judge from emptying a score which a judge gave."""
    for result in replaced:
        if is_judge(result.metric) and new[result.key].n < result.n:
            raise InputError(
                f"A judge scored {result.benchmark}, and without one that score would be lost. Name it again "
                "with --judge SPEC, which reuses its verdicts, or name only other metrics with --metric."
            )


async def _score_again(run: Run, pending: Run, scorer: RunScorer, scheduler: Scheduler) -> RunManifest:
    """Write each reply's new scores, followed by those that it has under other metrics."""
    earlier_by_trial = (list(scores) for _, scores in groupby(run.scores(), lambda score: score.key))

    def save(scores: list[Score]) -> None:
        metrics = {score.metric for score in scores}
        others = [score for score in next(earlier_by_trial, []) if score.metric not in metrics]
        file.writelines(map(storage.json_line, (*scores, *others)))

    with storage.replacing(pending.folder / runs.SCORES) as file:
        return await scorer.score(run, run.manifest(), scheduler, save)


def _open_source(settings: EvalSettings, model: Model | Cascade | None) -> ReplySource:
    """Open the file of replies or the model that the settings name, unless the caller gives a `model`."""
    spec = settings.model
    if isinstance(spec, str) and spec.startswith(ReplyFile.PREFIX):
        return ReplyFile(spec, settings.model_arg)
    model_settings = settings.model_settings()
    if model is not None:
        name = settings.name or spec
    elif isinstance(spec, str):
        model, name = open_system(spec, model_settings), spec
    else:
        model = open_agent_model(spec, model_settings)
        name = model.lane.name
    return ModelSource(model, redact(name), settings.metric, model_settings.temperature)


def _default_folder(model: str, settings: EvalSettings) -> Path:
    """Name a folder under `runs/` after the model, the benchmarks and the language."""
    about = filter(None, (settings.suite, *settings.benchmark, settings.language))
    name = "--".join([model_name(model), *("-".join(Path(part).parts[-2:]) for part in about)])
    return Path("runs") / re.sub(r"[^\w.-]+", "-", name[:200])


def _destination(evaluation: Evaluation, plan: TrialPlan, on_note: OnNote) -> Run:
    """Choose where the run goes: the folder that was named, unless a sample would replace a fuller run."""
    run, limit = Run(evaluation.out), evaluation.settings.limit
    if limit is None or not run_folders.holds_fuller_run(run, plan):
        return run
    inside = f"limit-{limit}"
    run.claim(inside)
    on_note(
        f"{run.folder} keeps its fuller run. This one goes to {run.folder / inside}, and shares its replies."
    )
    return Run(run.folder / inside)


def _manifest(evaluation: Evaluation, plan: TrialPlan, examples: list[RunItem], run: Run) -> RunManifest:
    settings: dict[str, Any] = {"presentation": plan.presentation.model_dump(mode="json")}
    prices = Prices.parse(evaluation.settings.price)
    if prices:
        settings["prices"] = prices.model_dump(exclude_defaults=True)
    if examples:
        revisions = [benchmark.info.revision for benchmark in evaluation.examples]
        settings["examples"] = {}
        for name in plan.infos:
            drawn = {example.item.source_id for example in examples if example.benchmark == name}
            settings["examples"][name] = fingerprint(sorted(drawn), revisions)[:8]
    reference_asr = None
    if evaluation.recognizer:
        reference_asr = redact(evaluation.settings.asr or DEFAULT_ASR)
        settings["reference_asr"] = masked(evaluation.recognizer.identity)
    elif "transcript" in plan.presentation.conditions:
        reference_asr = "an unnamed recognizer"
        settings["reference_asr"] = {}
    return RunManifest(
        model=evaluation.name,
        identity=masked(evaluation.source.identity),
        settings=settings,
        reference_asr=reference_asr,
        made_in=str(run.folder.resolve()),
        benchmarks=tuple(plan.infos.values()),
        notes=tuple(plan.notes),
    )


async def _with_served_version(
    evaluation: Evaluation, manifest: RunManifest, earlier: RunManifest | None, scheduler: Scheduler
) -> RunManifest:
    """Record what is served now, and stop if its cached replies were made under another name."""
    if not evaluation.source.calls_model:
        return manifest
    settings = evaluation.settings
    manifest = manifest.replace(served_version=await evaluation.source.version(scheduler))
    run_folders.check_name(
        scheduler.cache, earlier, manifest, is_named=bool(settings.name), same_model=settings.same_model
    )
    return manifest


async def _predict(
    evaluation: Evaluation, plan: TrialPlan, asking: Asking, pending: Run, on_progress: Progress
) -> tuple[str, ...]:
    """Write the items and their predictions. Returns the names that the server gave for the model."""
    done = count(1)
    plays_audio = evaluation.source.calls_model and plan.presentation.needs_audio
    served_models: list[str] = []

    def items_as_written() -> Iterator[RunItem]:
        for asked in plan.items():
            if plays_audio:
                asked = asked.with_clip_digests()
            items.write(storage.json_line(asked))
            yield asked

    async def answer(trial: PlannedTrial) -> Prediction:
        prediction = await evaluation.source.predict(asking, *trial)
        if not asking.stopped:
            on_progress(next(done), plan.trial_count)
        return prediction

    def save(prediction: Prediction) -> None:
        if prediction.served_model and prediction.served_model not in served_models:
            served_models.append(prediction.served_model)
        predictions.write(storage.json_line(prediction))

    with (
        storage.replacing(pending.folder / runs.ITEMS) as items,
        storage.replacing(pending.folder / runs.PREDICTIONS) as predictions,
    ):
        window = max(WINDOW, 4 * evaluation.limits.concurrency)
        await for_each(plan.trials(items_as_written()), answer, save, window)
    return tuple(served_models)
