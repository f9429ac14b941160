"""Corpora of records: a table with a row for each clip, or JSON labels as AI Hub and NIKL write them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile
from pathlib import Path, PurePosixPath
from typing import Any

from kobench.core.errors import InputError
from kobench.data.audio_paths import MissingAudio
from kobench.data.corpora.folders import (
    Folder,
    Utterance,
    described,
    known,
    labels_of,
    marking_overlaps,
    seconds,
    stated_seconds,
    unreadable,
)
from kobench.data.tables import Row
from kobench.data.tables.rows import AUDIO, ID, SPEAKER, TRANSCRIPT, as_text, id_columns
from kobench.data.tables.text import json_document, notice

# Each field, and the columns that are read as it.
COLUMNS = {
    "id": ID,
    "audio": (*AUDIO, "file"),
    "text": (*TRANSCRIPT, "raw_text", "normalized_text"),
    "speaker": SPEAKER,
    "gender": ("gender", "sex", "성별"),
    "age": ("age", "age_group", "나이", "연령", "연령대"),
    "dialect": ("dialect", "variant", "accent", "accents", "방언", "사투리"),
    "honorific": ("honorific", "honorific_level"),
    "session": ("session", "session_id", "talk", "chapter_id", "recording_id"),
    "speaker_count": ("speaker_count", "num_speakers", "number_of_speakers"),
    "start": ("start", "offset", "시작"),
    "end": ("end", "끝", "종료"),
    "channel": ("channel", "channel_selector", "채널"),
}
# These may number a script's lines, which every speaker then repeats.
_SCRIPT_ID = set(ID) - {"id", "utt_id", "utterance_id"}
# Where AI Hub's common corpora, and then NIKL's dialogue corpus, keep each field. A place of birth or
# residence is not a dialect, so none is assumed.
_USUAL_PATHS = {
    "text": (
        "발화정보.stt",
        "전사정보.LabelText",
        "utterance.dialect_form",
        "utterance.form",
        "document.utterance.form",
    ),
    "audio": ("발화정보.fileNm", "파일정보.FileName", "document.utterance.id"),
    "speaker": (
        "녹음자정보.recorderId",
        "화자정보.SpeakerName",
        "utterance.speaker_id",
        "document.utterance.speaker_id",
    ),
    "gender": ("녹음자정보.gender", "화자정보.Gender", "speaker.sex", "document.metadata.speaker.sex"),
    "age": ("녹음자정보.age", "화자정보.Age", "speaker.age", "document.metadata.speaker.age"),
    "start": ("utterance.start", "document.utterance.start"),
    "end": ("utterance.end", "document.utterance.end"),
}
# The fields in which AI Hub's labels give the audio's length in seconds.
_LENGTH_FIELDS = ("FileLength", "recrdTime")
# Where each row has a clip of its own, these say where in a recording it was cut from.
_TIMES = {
    "start": ("start_time", "begin", "begin_time", "시작시간", "시작시각"),
    "end": ("end_time", "종료시간", "종료시각", "끝시간"),
}
_SIDES = {"a": 0, "l": 0, "left": 0, "왼쪽": 0, "b": 1, "r": 1, "right": 1, "오른쪽": 1}


def read_rows(rows: Callable[[], Iterable[Row]], columns: Mapping[str, str]) -> Iterator[Utterance]:
    """Read a table of clips: kobench's corpus file, Common Voice, a NeMo manifest or a Hub dataset."""
    names = COLUMNS | {"id": id_columns(rows, _SCRIPT_ID)}
    names |= {field: (column,) if column else () for field, column in columns.items()}

    @cache
    def first_channel() -> int:
        used = {known(row.text(*names["channel"])) for row in rows()}
        if "0" in used:
            return 0
        first = 1 if "2" in used else 0
        notice(f"Channel {first} is read as a file's first. --column channel= mixes the channels instead.")
        return first

    for number, row in enumerate(rows(), start=1):
        if number == 1:
            row.require_each(*filter(None, columns.values()))
            row.require(*names["audio"] or ("audio",))
            if row.column(*_TIMES["start"]) and _shares_audio(islice(rows(), 1000), names["audio"]):
                names |= {
                    field: names[field] + more for field, more in _TIMES.items() if field not in columns
                }
        utterance, channel = _of_row(row, number, names), known(row.text(*names["channel"])).lower()
        names_channel = channel in _SIDES or (channel.isdecimal() and len(channel) < 3)
        if names_channel and _has_channels(utterance.audio):
            index = _SIDES[channel] if channel in _SIDES else int(channel) - first_channel()
            name = utterance.id if row.filled(*names["id"]) else f"{utterance.id}#{channel}"
            utterance = replace(utterance, id=name, channel=index)
        yield utterance


def _shares_audio(rows: Iterable[Row], columns: tuple[str, ...]) -> bool:
    """Say whether several rows name one audio file, and so are segments of it."""
    paths = list(takewhile(lambda path: isinstance(path, str), (row.get(*columns) for row in rows)))
    return len(set(paths)) < len(paths)


def _has_channels(audio: Path | bytes | None) -> bool:
    """Say whether a file may have several channels. Beside a mono one, `channel` means something else."""
    import soundfile

    with suppress(soundfile.SoundFileError):
        return not isinstance(audio, Path) or soundfile.info(audio).channels > 1
    return True


def _of_row(row: Row, number: int, names: Mapping[str, tuple[str, ...]]) -> Utterance:
    """Make an utterance of a table's row. `names` gives the columns that may hold each field."""

    def text(field: str) -> str:
        return row.text(*names[field])

    problem = audio = None
    try:
        audio = row.audio(*names["audio"])
    except MissingAudio as error:
        problem = ("unreadable_audio", str(error))
    start = seconds(text("start"), row.place) if text("start") else 0.0
    end = seconds(text("end"), row.place) if text("end") else None
    # NeMo gives every row a duration; only beside an offset does it mark a segment.
    if end is None and text("start") and row.text("duration"):
        end = start + seconds(row.text("duration"), row.place)
    count = known(text("speaker_count"))
    if count and not (count.isdecimal() and len(count) < 4 and int(count)):
        raise row.error(f"the number of speakers is {count[:40]!r}. Give a whole number from 1.")
    used = {row.filled(*columns) for columns in names.values()}
    # Only in NeMo's manifests is the unit of `duration` certain.
    states_length = row.column("audio_filepath") and not text("start")
    return Utterance(
        id=text("id") or _name(row.get(*names["audio"]), start) or f"row-{number}",
        audio=audio,
        text=text("text"),
        start=start,
        end=end,
        session=text("session") or (audio.stem if end is not None and isinstance(audio, Path) else ""),
        speakers=int(count) if count else None,
        labels=labels_of({name: value for name, value in row.values.items() if name not in used}),
        labelled_seconds=stated_seconds(row.get("duration")) if states_length else None,
        problem=problem,
        **described(text),
    )


def _name(audio: object, start: float) -> str:
    """Make an id of the audio's path. It goes into releases, so it names no folder of this machine."""
    written = audio.get("path") if isinstance(audio, dict) else audio
    if not isinstance(written, str):
        return ""
    path = PurePosixPath(written.strip().replace("\\", "/"))
    elsewhere = path.is_absolute() or ":" in written or ".." in path.parts
    return (path.stem if elsewhere else str(path.parent / path.stem)) + (f"@{start:g}" if start else "")


def read_labels(folder: Folder, paths: list[Path]) -> Iterator[Utterance]:
    """Read a JSON label for each recording. Its fields are named by paths such as `발화정보.stt`."""
    columns = folder.reading.columns
    unseen = {field for field, path in columns.items() if path} | {"text"}
    reasons, any_read = [], False
    for path in paths:
        try:
            label = json_document(path, folder.encoding(path))
            any_read = True
            fields = _fields(label, columns)
            unseen -= fields.keys()
            if "text" not in fields:
                raise InputError(f"{path} has no transcript field.")
            yield from _of_label(label, fields, folder, path)
        except InputError as error:
            reasons.append(str(error))
            yield unreadable(folder.name_of(path), None, error)
    if reasons and not any_read:
        raise InputError(reasons[0])
    if unseen:
        field = "text" if "text" in unseen else min(unseen)
        raise InputError(
            f"No JSON label in {folder.root} has {columns.get(field) or 'a known field'} for `{field}`. "
            f"Name the field by its path, such as --column {field}=SECTION.FIELD."
            + (f" {reasons[0]}" if reasons else "")
        )


def has_known_labels(folder: Folder, path: Path) -> bool:
    """Say whether a JSON file has its transcripts where AI Hub's or NIKL's labels do."""
    with suppress(InputError):
        steps = _fields(json_document(path, folder.encoding(path)), {}).get("text", [])
        return ".".join(steps) in _USUAL_PATHS["text"]
    return False


def _fields(label: Any, columns: Mapping[str, str]) -> dict[str, list[str]]:
    """Find the path to each field that this label has."""
    paths = {}
    for field, names in COLUMNS.items():
        tried = (columns[field],) if field in columns else (*_USUAL_PATHS.get(field, ()), *names)
        for steps in (path.split(".") for path in tried):
            if any(
                isinstance(owner.get(steps[-1]), str | int | float) for owner in _objects(label, steps[:-1])
            ):
                paths[field] = steps
                break
    return paths


def _objects(value: Any, steps: list[str]) -> list[dict[str, Any]]:
    """Find the objects at a path. A list on the way gives one for each of its members."""
    if isinstance(value, list):
        return [inner for member in value for inner in _objects(member, steps)]
    if not isinstance(value, dict):
        return []
    return _objects(value.get(steps[0]), steps[1:]) if steps else [value]


def _of_label(label: Any, fields: dict[str, list[str]], folder: Folder, path: Path) -> list[Utterance]:
    """Read one label file: a single utterance, or a dialogue's turns."""
    name, turns = folder.name_of(path), _objects(label, fields["text"][:-1])
    sections = [
        part for top in _objects(label, [])[:1] for part in (top, *top.values()) if isinstance(part, dict)
    ]
    shared = {key: value for section in sections for key, value in section.items()}
    length = shared.get(next((key for key in _LENGTH_FIELDS if key in shared), ""))
    is_dialogue = len(turns) > 1
    utterances, clip_names = [], []
    for turn in turns:
        speaker = _value(label, fields, "speaker", turn, "")
        values = {field: _value(label, fields, field, turn, speaker) for field in COLUMNS}
        values["speaker"] = speaker
        start = seconds(values["start"] or 0, str(path))
        utterance = Utterance(
            id=name,
            audio=folder.audio_for(path, values["audio"]),
            text=values["text"],
            start=start,
            end=seconds(values["end"], str(path)) if values["end"] else None,
            session=values["session"],
            labels=labels_of(shared | turn),
            labelled_seconds=stated_seconds(length),
            **described(values.__getitem__),
        )
        if is_dialogue:
            # A dialogue may number its speakers from 1, so their names hold only within it.
            utterance = replace(utterance, id=f"{name}@{start:g}", scope=name, session=name)
        utterances.append(utterance)
        clip_names.append(values["audio"])

    is_timed = all(utterance.end is not None for utterance in utterances) and "start" in fields
    names_clip_per_turn = len(fields.get("audio", [])) > 1 and fields["audio"][:-1] == fields["text"][:-1]
    if names_clip_per_turn and len(set(clip_names)) == len(turns) and (is_dialogue or is_timed):
        if any(utterance.audio for utterance in utterances):
            return _with_own_clips(utterances, is_timed)
        utterances = [replace(utterance, audio=folder.audio_for(path)) for utterance in utterances]
    if is_dialogue and not is_timed:
        raise InputError(f"{path} has several utterances. Name their times with --column start= and end=.")
    return list(marking_overlaps(utterances))


def _with_own_clips(turns: list[Utterance], is_timed: bool) -> list[Utterance]:
    """Adjust turns that each have a clip. Their times then say where in the dialogue it was cut from."""
    if len(turns) > 1:
        turns = [replace(turn, id=f"{turn.session}#{number}") for number, turn in enumerate(turns, start=1)]
    if not is_timed:
        return turns
    return [
        replace(turn, start=0.0, end=None, labelled_seconds=stated_seconds((turn.end or 0) - turn.start))
        for turn in marking_overlaps(turns)
    ]


def _value(label: Any, fields: dict[str, list[str]], field: str, turn: dict[str, Any], speaker: str) -> str:
    """Read one field for one turn: from the turn itself, from its speaker's entry, or from the label."""
    if field not in fields:
        return ""
    *steps, last = fields[field]
    owners = [turn] if steps == fields["text"][:-1] else _objects(label, steps)
    if len(owners) > 1:
        # A list of speakers: this turn's is the one that bears its id.
        owners = [
            owner
            for owner in owners
            if speaker and speaker in (_text(owner, "id"), _text(owner, "speaker_id"))
        ]
    return _text(owners[0], last) if len(owners) == 1 else ""


def _text(owner: dict[str, Any], key: str) -> str:
    value = owner.get(key)
    return "" if isinstance(value, list | dict) else as_text(value)
