"""Running a build and saying how it went, for `curate` and `demo`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from kobench.cli.output import fail_with_reasons, note, print_json, progress
from kobench.core.builds import Build, Counts
from kobench.core.concurrency import run_sync
from kobench.core.errors import KobenchError
from kobench.core.items import CALL_FAILED

if TYPE_CHECKING:
    from kobench.curation.faithfulness.building import ComposeOptions
    from kobench.curation.native.options import CorpusOptions
    from kobench.curation.translated.options import SourceOptions


def translate_and_print(options: "SourceOptions", *, as_json: bool) -> None:
    from kobench.curation.translated.pipeline import curate_source

    build = Build(options.out)
    before = build.manifest().name if Build.is_at(options.out) else None
    with progress("Curating") as on_progress:
        summary = run_sync(curate_source(options, on_progress))
    if before not in (None, build.manifest().name):
        note(f"{options.out} held items from {before}. They are replaced; their calls and reviews are kept.")
    note(f"{summary.redone} of {summary.rows} rows were made anew; the rest were unchanged or dropped.")
    _finish(options.out, summary.counts, summary.failures, {"redone": summary.redone}, as_json=as_json)


def derive_and_print(options: "CorpusOptions", *, as_json: bool) -> None:
    from kobench.curation.native.pipeline import curate_corpus

    with progress("Curating") as on_progress:
        counts = curate_corpus(options, on_progress)
    lost = Counter(drop.reason for drop in Build(options.out).dropped() if drop.code == CALL_FAILED)
    _finish(options.out, counts, lost, {}, as_json=as_json)


def compose_and_print(kind: str, options: "ComposeOptions", *, as_json: bool) -> None:
    from kobench.curation.faithfulness.altered import compose_altered
    from kobench.curation.faithfulness.memory import compose_memory
    from kobench.curation.faithfulness.position import compose_position

    compose = {"altered": compose_altered, "position": compose_position, "memory": compose_memory}[kind]
    with progress("Composing") as on_progress:
        counts = run_sync(compose(options, on_progress))
    build = Build(options.out)
    lost = {drop.id: drop.reason for drop in build.dropped() if drop.code == CALL_FAILED}
    lost |= {item.id: f.message for item in build.items() for f in item.flags if f.code == CALL_FAILED}
    _finish(options.out, counts, Counter(lost.values()), {}, as_json=as_json)
    if not counts.items:
        first = next(build.dropped())
        raise KobenchError(f"Every row was dropped, such as {first.source_id}: {first.reason}")


def _finish(
    out: Path, counts: Counts, failures: Counter[str], more: dict[str, int], *, as_json: bool
) -> None:
    for remark in Build(out).manifest().notes:
        note(remark)
    if as_json:
        print_json({"build": str(out), **counts.model_dump(), **more})
    else:
        print(f"{out}: {counts.items} items, {counts.flagged} of them flagged; {counts.dropped} dropped.")
        if counts.flagged or counts.dropped:
            note(f"`kobench status {out}` shows why.")
    fail_with_reasons(failures, "Items that lost a model call")


def print_estimate(options: "SourceOptions", *, as_json: bool) -> None:
    from kobench.curation.translated.estimate import estimate

    total = run_sync(estimate(options))
    if as_json:
        print_json(asdict(total))
        return
    print(
        f"{total.rows:,} rows: {total.finished:,} finished, {total.dropped:,} dropped before any call.\n"
        f"LLM: {total.llm_calls:,} calls (up to {total.most_llm_calls:,} with every repair), "
        f"about {total.input_tokens:,} tokens in and {total.output_tokens:,} out.\n"
        f"TTS: {total.tts_calls:,} clips (up to {total.most_tts_calls:,} with every retake), "
        f"about {total.tts_characters:,} characters.\n"
        f"ASR: {total.asr_calls:,} clips{', and one for each retake' if total.asr_calls else ''}.\n"
        "Nothing was called. Tokens are a rule of thumb, and leave out retries and hidden reasoning."
    )
