"""Runs every check over a build, a release or a benchmark file."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from kobench.audio.faults import clip_faults
from kobench.audio.files import UnreadableAudio, read_audio
from kobench.core.builds import Build, needs_review
from kobench.core.content import cache_home
from kobench.core.errors import InputError, warn
from kobench.core.items import Item
from kobench.core.releases import Release, audio_paths, with_audio
from kobench.curation.quality.answers import answer_findings, has_valid_key
from kobench.curation.quality.duplicates import Duplicates
from kobench.curation.quality.findings import Finding, Report
from kobench.curation.quality.guessing import Guesser
from kobench.curation.quality.keys import PairedKeys, label_findings
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.audio_paths import MissingAudio
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.data.item_files import items_or_faults
from kobench.languages.detect import detect_language

Progress = Callable[[int, int | None], None]


def check_path(
    path: Path, reading: ReadOptions = AS_FOUND, on_progress: Progress = lambda *_: None
) -> Report:
    if Release.is_at(path):
        return check_items(Release(path).items(cache_home("releases")), on_progress)
    if path.is_file():
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        return check_items((_defined if is_yaml else _of_file)(path, reading), on_progress)
    build = Build.open(path)
    return check_items(located(build, build.items()), on_progress)


def located(build: Build, items: Iterable[Item]) -> Iterator[Item | Finding]:
    """A build's items with absolute audio paths."""
    for item in items:
        try:
            yield with_audio(item, lambda audio: str(build.path_of(audio)))
        except InputError as error:
            yield Finding("missing_audio", (item.id,), str(error))


def _of_file(path: Path, reading: ReadOptions) -> Iterator[Item | Finding]:
    for row in items_or_faults(path, reading):
        if isinstance(row, Item):
            yield row
        else:
            code = "missing_audio" if isinstance(row.error, MissingAudio) else "bad_row"
            yield Finding(code, (row.id,), str(row.error))


def _defined(path: Path, reading: ReadOptions) -> Iterator[Item]:
    parts = list(load_benchmarks(BenchmarkSpec((str(path),), reading=reading, include_flagged=True)))
    for part in parts:
        for remark in part.notes:
            warn(remark)
        # Ids are unique only within a subset.
        prefix = f"{part.info.name}/" if len(parts) > 1 else ""
        for item in part.items():
            yield item.replace(id=prefix + item.id, subset=item.subset or prefix.rstrip("/"))


def check_items(items: Iterable[Item | Finding], on_progress: Progress = lambda *_: None) -> Report:
    report, duplicates, guesser, pairs = Report(), Duplicates(), Guesser(), PairedKeys()
    seen: set[tuple[str, str]] = set()
    splits: dict[str, dict[str, str]] = defaultdict(dict)
    unreviewed = []
    for item in items:
        report.items += 1
        on_progress(report.items, None)
        if isinstance(item, Finding):
            report.findings.append(item)
            continue
        if (item.language, item.id) in seen:
            report.findings.append(Finding("duplicate_id", (item.id,), "Two items have this id."))
        seen.add((item.language, item.id))
        sound = _check_audio(item, report)
        spoken_in = item.replace(language=item.language or detect_language(item.question) or "")
        report.findings += answer_findings(spoken_in)
        if not item.options or has_valid_key(item):
            duplicates.add(spoken_in, sound)
            guesser.add(item)
            pairs.add(spoken_in)
            report.findings += label_findings(spoken_in)
        if needs_review(item):
            unreviewed.append(item.id)
        if (facts := item.facts).recordings:
            for speaker in filter(None, (facts.speaker, *facts.speakers)):
                splits[speaker].setdefault(facts.split, item.id)
    on_progress(report.items, report.items)
    report.findings += duplicates.findings()
    report.findings += pairs.findings()
    report.findings += [
        Finding("shared_speaker", tuple(firsts.values()), f"Speaker {speaker} is in {' and '.join(firsts)}.")
        for speaker, firsts in splits.items()
        if len(firsts) > 1
    ]
    for result in guesser.results():
        if isinstance(result, Finding):
            report.findings.append(result)
        else:
            report.guessing.append(result)
    if unreviewed:
        message = "They are flagged and await review, so a release leaves them out."
        report.findings.append(Finding("unreviewed", tuple(unreviewed), message, is_fault=False))
    if not report.items:
        report.findings.append(Finding("empty", (), "There are no items."))
    return report


def _check_audio(item: Item, report: Report) -> str | None:
    """Report on each of the item's clips, and return what identifies the sound of its own."""
    sound = None
    if not item.audio or not all(turn.audio for turn in item.turns):
        whose = "An earlier turn" if item.audio else "It"
        report.findings.append(Finding("missing_audio", (item.id,), f"{whose} has no audio."))
    for path in audio_paths(item):
        try:
            clip = read_audio(Path(path))
        except UnreadableAudio as error:
            code = "unreadable_audio" if Path(path).exists() else "missing_audio"
            report.findings.append(Finding(code, (item.id,), str(error)))
            continue
        if {"empty", "silent"} & set(clip_faults(clip, "", item.language)):
            report.findings.append(
                Finding("silent_audio", (item.id,), f"There is nothing to hear in {path}.")
            )
        if path == item.audio:
            sound = hashlib.sha256(clip.samples.tobytes()).hexdigest()
    return sound
