"""Files for other programs: the prompts and clips to answer, and a run's replies for an official scorer."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from kobench.backends.base import Message, Model
from kobench.core import storage
from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import for_each
from kobench.core.configs import CONFIG, write_config
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Condition, Item
from kobench.core.runs import PaperProtocol, Prediction, Run
from kobench.core.scheduler import Scheduler
from kobench.core.secrets import redact
from kobench.evaluation.predicting import transcribe
from kobench.evaluation.prompts import Prompter, awaits_reply, filled
from kobench.evaluation.runner import OnNote, Progress
from kobench.evaluation.settings import DEFAULT_ASR, ExportSettings
from kobench.evaluation.trials import (
    PlannedTrial,
    Presentation,
    TrialPlan,
    protocol_of,
    shipped_part,
    stored_or_shipped_protocol,
)

PROMPTS = "prompts.jsonl"
# Each message holds its clips until it is written.
_WINDOW = 64


@dataclass
class ExportedPrompts:
    """What `export_prompts` wrote."""

    path: Path
    rows: int = 0
    # Why some trials have no row, with the number for each reason.
    failures: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class _PromptWriter:
    """Turns a trial into its exported row, keeping its clips in the folder."""

    out: Path
    prompter: Prompter
    scheduler: Scheduler
    recognizer: Model | None

    async def row(self, trial: PlannedTrial) -> dict[str, Any] | CallFailed:
        benchmark, item, condition = trial
        try:
            messages = [await self._message(one, item, condition) for one in self.prompter.messages(*trial)]
        except CallFailed as error:
            return error
        row = {
            "version": 1,
            "id": item.id,
            "benchmark": benchmark,
            "language": item.language,
            "condition": str(condition),
            "prompt_index": condition.prompt,
            "sample": condition.sample,
            "seed": self.prompter.presentation.seed_for(condition, temperature=1),
            "messages": messages,
        }
        max_tokens = protocol_of(self.prompter.infos[benchmark]).max_tokens
        return {**row, "max_tokens": max_tokens} if max_tokens else row

    async def _message(self, message: Message, item: Item, condition: Condition) -> dict[str, str | None]:
        if message.audio and self.recognizer and condition.mode == "transcript":
            transcript = await transcribe(self.recognizer, message, item.language, self.scheduler)
            message = filled(message, transcript)
        audio = None
        if message.audio:
            audio = storage.store_by_content(self.out, await message.audio.wav(), ".wav")
        return {"role": message.role, "text": None if awaits_reply(message) else message.text, "audio": audio}


async def export_prompts(settings: ExportSettings, on_progress: Progress, on_note: OnNote) -> ExportedPrompts:
    """Write a row for each request that `eval` would send, and a config that takes the replies back."""
    out = settings.out
    if out is None:
        raise InputError("Name the folder to write to with --out.")
    settings = settings.with_default_benchmark()
    presentation = Presentation.from_settings(settings)
    plan = TrialPlan(settings.load_benchmarks(needs_audio=presentation.needs_audio), presentation)
    plan.check()
    for note in plan.notes:
        on_note(note)
    examples = settings.load_examples(needs_audio=presentation.needs_audio)
    prompter = Prompter.for_plan(plan, plan.draw_examples(examples))
    if Run.is_at(out):
        raise InputError(f"{out} holds a run. Choose another --out.")
    config = settings.as_config() | {"out": None}
    recognizer, cache_file = None, None
    if "transcript" in presentation.conditions:
        recognizer, cache_file = settings.open_recognizer(), out / FILE_NAME
        config["asr"] = settings.asr or DEFAULT_ASR
        storage.claim(out, [FILE_NAME])
    storage.claim(out, [PROMPTS, CONFIG])
    exported = ExportedPrompts(out / PROMPTS)

    def save(row: dict[str, Any] | CallFailed, file: IO[bytes]) -> None:
        if isinstance(row, CallFailed):
            exported.failures[redact(str(row))] += 1
        else:
            exported.rows += 1
            file.write(_line(row))
        on_progress(exported.rows + exported.failures.total(), plan.trial_count)

    try:
        with storage.locked(out), Cache(cache_file) as cache, storage.replacing(exported.path) as file:
            writer = _PromptWriter(out, prompter, Scheduler(cache, settings.limits(), on_note), recognizer)
            await for_each(plan.trials(), writer.row, lambda row: save(row, file), _WINDOW)
    finally:
        if recognizer:
            await recognizer.close()
    write_config(out / CONFIG, config)
    return exported


def export_replies(run: Run, out: Path) -> tuple[dict[Path, int], int]:
    """Write a run's replies under clean speech, a file for each subset, as the authors' scorer reads them.

    Returns the number of rows in each file, and that of the failed requests, which are left out.
    """
    infos = run.manifest().benchmarks
    protocols = {info.name: stored_or_shipped_protocol(info) or PaperProtocol() for info in infos}
    parts = {info.name: shipped_part(info.name) for info in infos}
    files: dict[str, list[bytes]] = defaultdict(list)
    failed = 0
    for item, prediction in run.answered():
        if prediction.condition != Condition():
            continue
        if prediction.status == "error":
            failed += 1
            continue
        group, _, subset = prediction.benchmark.partition("/")
        part, protocol = parts[prediction.benchmark], protocols[prediction.benchmark]
        if subset and part:
            subset = part.config or subset
        name_parts = (group, item.language, subset or item.subset or "all")
        name = ".".join(re.sub(r"[^\w-]+", "-", words)[:60] for words in name_parts)
        if not item.facts.turn_of or protocol.score_turns == "each":
            files[f"{name}.jsonl"].append(_line(_reply_row(item, prediction, protocol)))
    if not files:
        raise InputError(
            f"{run.folder} has no reply under clean `speech`, which is what official scorers take."
        )
    storage.claim(out, files)
    for name, lines in files.items():
        storage.write_bytes(out / name, b"".join(lines))
    return {out / name: len(lines) for name, lines in files.items()}, failed


def _reply_row(item: Item, prediction: Prediction, protocol: PaperProtocol) -> dict[str, Any]:
    """Fill the columns that a protocol names. One that the item has nothing for is left out."""
    fields: dict[str, Any] = {
        **item.metadata,
        "id": item.metadata.get("published_id", item.id),
        "prediction": prediction.text,
        "question": item.spoken or item.question,
        "reference": item.metadata.get("published_reference", next(iter(item.answers), None)),
    }
    if item.constraints:
        fields["instruction_id_list"] = [constraint.type for constraint in item.constraints]
        fields["kwargs"] = [constraint.arguments for constraint in item.constraints]
    row = {column: fields.get(name) for column, name in protocol.reply_columns.items()}
    return {column: value for column, value in row.items() if value is not None}


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, ensure_ascii=False).encode() + b"\n"
