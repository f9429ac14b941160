"""Lhotse manifests: cuts, or recordings with their supervisions, as JSON Lines that may be gzipped."""

import gzip
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kobench.core.errors import InputError
from kobench.core.tables.limits import ROW_CHARACTERS
from kobench.curation.corpora.kaldi import find_upwards
from kobench.curation.corpora.utterance import Utterance, known, marking_overlaps, seconds

_KINDS = ("cuts", "supervisions")


def is_lhotse(path: Path) -> bool:
    """By its first row, since other tables can have the same names."""
    if not path.name.endswith((".jsonl", ".jsonl.gz")):
        return False
    try:
        _, first = next(_rows(path), ("", {}))
    except InputError:
        return path.suffix == ".gz" and any(kind in path.name for kind in _KINDS)
    return "supervisions" in first or ({"recording_id", "start", "duration", "channel"} <= first.keys())


def read_lhotse(manifests: list[Path]) -> Iterator[Utterance]:
    # Cuts repeat what the supervisions beside them say.
    for path in [path for path in manifests if "cuts" in path.name] or manifests:
        recordings: dict[str, Any] = {}
        segments = defaultdict(list)
        for place, row in _rows(path):
            try:
                if "supervisions" in row:
                    yield from marking_overlaps(list(_of_cut(row, path, place)))
                    continue
                recordings = recordings or _recordings(path)
                recording = recordings.get(row["recording_id"])
                segments[row["recording_id"]].append(_utterance(row, recording, 0.0, path, place))
            except (LookupError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{place} is not a Lhotse cut or supervision ({error!r}). Export it again."
                ) from None
        for of_one_file in segments.values():
            yield from marking_overlaps(of_one_file)


def _recordings(supervisions: Path) -> dict[str, Any]:
    path = supervisions.with_name(supervisions.name.replace("supervisions", "recordings"))
    if path == supervisions or not path.is_file():
        raise InputError(f"{supervisions} needs its recordings manifest beside it, under a matching name.")
    return {row["id"]: row for _, row in _rows(path)}


def _of_cut(cut: dict[str, Any], path: Path, place: str) -> Iterator[Utterance]:
    for supervision in cut["supervisions"]:
        yield _utterance(supervision, cut.get("recording"), seconds(cut.get("start", 0), place), path, place)


def _utterance(row: dict[str, Any], recording: Any, offset: float, path: Path, place: str) -> Utterance:
    def label(name: str) -> str:
        return known(str(row.get(name) or (row.get("custom") or {}).get(name) or ""))

    channel = row.get("channel", 0)
    sources = [
        source["source"]
        for source in (recording or {}).get("sources", ())
        if source["type"] == "file" and (isinstance(channel, list) or channel in source.get("channels", [0]))
    ]
    # A recording that is to be sped up on loading has times that do not fit its file.
    audio = find_upwards(sources[0], path.parent) if sources and not recording.get("transforms") else None
    start = offset + seconds(row["start"], place)
    return Utterance(
        id=str(row["id"]),
        audio=audio,
        text=str(row.get("text") or ""),
        start=start,
        end=start + seconds(row["duration"], place),
        speaker=label("speaker"),
        session=str(row.get("recording_id", "")),
        gender=label("gender"),
        age=label("age"),
        dialect=label("dialect"),
        problem=None
        if audio
        else ("unreadable_audio", f"{place}: its recording is not a plain file that exists."),
    )


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    place = str(path)
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(ROW_CHARACTERS), ""), start=1):
                place = f"{path}, line {number}"
                if line.strip():
                    yield place, dict(json.loads(line))
    except (ValueError, TypeError, RecursionError, EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{place} is not a JSON object in UTF-8. Export the manifest again.") from None
