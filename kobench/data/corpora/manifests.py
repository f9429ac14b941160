"""The manifests of speech toolkits: Kaldi data folders, and Lhotse cuts or supervisions.

The commands in a `wav.scp` are understood where they only decode, and are never run.
"""

import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kobench.core.errors import InputError
from kobench.data.corpora.folders import (
    AUDIO_SUFFIXES,
    Folder,
    Utterance,
    beside,
    described,
    find_upwards,
    first_and_rest,
    known,
    labels_of,
    marking_overlaps,
    seconds,
    stated_seconds,
)
from kobench.data.tables import Row, limits
from kobench.data.tables.text import encoding_of, json_rows, read_json

# A word of a command, which may be quoted. Backslashes stay, since they may be a Windows path's.
_WORD = re.compile(r"""\||(?:"[^"]*"|'[^']*'|[^\s|])+""")
_SOX_FORMAT = (
    r"(?:-[tbcrev] ?\S+|--(?:type|bits|channels|rate|encoding|endian)[ =]\S+"
    r"|-[qRDGLsu12]|-V\d?|--(?:ignore-length|no-dither|no-show-progress|guard|norm(?:=\S+)?))"
)
_FFMPEG_FORMAT = (
    r"(?:-(?:f|ar|ac|ab|b:a|acodec|c:a|codec:a|sample_fmt|loglevel|v|threads) \S+"
    r"|-(?:y|vn|nostdin|nostats|hide_banner|bitexact)|-map 0:a(?::0)?|-(?:af|filter:a) aresample=[\w=:]+)"
)
# For each program, the arguments with which it changes nothing but the format, the rate or the channels.
# FILE stands for the input. Anything else, such as `trim` or `speed`, makes another sound than the file's.
_PLAIN_DECODING = {
    "cat": r"FILE ",
    "flac": r"(?:-[cdsf]+ |--(?:decode|stdout|silent|totally-silent|force) |-o - |FILE )+",
    "sph2pipe": r"(?:-f \w+ |-p |-c (?P<from_one>[12]) |FILE )+",
    "mpg123": r"(?:-q |-m |-r \d+ |-w - |FILE )+",
    "lame": r"(?:--decode |--quiet |--silent |-S |- |FILE )+",
    "oggdec": r"(?:-Q |--quiet |-o - |FILE )+",
    "opusdec": r"(?:--quiet |--force-wav |--rate \d+ |- |FILE )+",
    "sox": (
        rf"(?:{_SOX_FORMAT} )*(?:FILE|-) (?:{_SOX_FORMAT} )*(?:-|/dev/stdout) "
        r"(?:rate (?:-\w )*[\d.]+k? |channels 1 |dither |remix (?:-|1[,-]2|(?P<from_one>\d)) )*"
    ),
    "ffmpeg": (
        rf"(?:{_FFMPEG_FORMAT} )*-i (?:FILE|-|pipe:0?) "
        rf"(?:{_FFMPEG_FORMAT} |-map_channel 0\.0\.(?P<from_zero>\d) |(?:-|pipe:1?|/dev/stdout) )+"
    ),
}
# Containers that are read only where a command names them, since in a folder they may be videos of anything.
_OTHER_SUFFIXES = (".mp4", ".mov", ".mkv", ".wma", ".amr", ".aiff")
_SILENCING = re.compile(r"(?:2>|<) ?/dev/null ")
# An input rate that is not the 16 kHz at which kobench reads headerless samples.
_OTHER_RAW_RATE = re.compile(r"(?:-r ?|-ar |--rate[ =])(?!16000 |16k )\d.*FILE")

_KINDS = ("cuts", "supervisions")
_SUPERVISION = ("recording_id", "start", "duration", "channel")


@dataclass(frozen=True)
class _ScpEntry:
    """The file and channel that a line of `wav.scp` stands for. With no file, the line cannot be read."""

    audio: Path | None = None
    channel: int | None = None


def read_kaldi(folder: Folder, place: Path) -> Iterator[Utterance]:
    """Read `wav.scp`, and any of text, segments, utt2spk, utt2dur, spk2gender, spk2age and spk2dialect."""

    def lines(name: str, ids: Collection[str] = ()) -> dict[str, tuple[str, str]]:
        # Notepad adds .txt to a name, and Windows hides it.
        path = beside(place, name, f"{name}.txt")
        return _by_id(folder, path, ids) if path else {}

    def values(name: str, ids: Collection[str] = ()) -> dict[str, str]:
        return {key: value for key, (value, _) in lines(name, ids).items()}

    sources, segments = values("wav.scp"), lines("segments")
    texts, speakers = values("text", segments or sources), values("utt2spk", segments or sources)
    durations = values("reco2dur") or ({} if segments else values("utt2dur"))
    traits = {name: values(f"spk2{name}", speakers.values()) for name in ("gender", "age", "dialect")}

    def utterance(name: str, recording_id: str) -> Utterance:
        """Make an utterance of a whole recording, with its speaker's traits."""
        speaker, recording = speakers.get(name, ""), _scp_entry(sources.get(recording_id, ""), place)
        fields = described(lambda label: traits.get(label, {}).get(speaker, ""))
        # Kaldi's way of saying that speakers are unknown is to name each after its utterance or file.
        fields["speaker"] = "" if speaker in (name, recording_id) else known(speaker)
        if recording.audio is None:
            fields["problem"] = (
                "unreadable_audio",
                f"wav.scp gives no file that exists for {recording_id}. Commands in it are never run, "
                "and are understood only where they do no more than decode or resample one file.",
            )
        fields["labelled_seconds"] = stated_seconds(durations.get(recording_id))
        return Utterance(name, recording.audio, texts.get(name, ""), channel=recording.channel, **fields)

    def segment(name: str, line: str, where: str) -> Utterance:
        cells = re.fullmatch(r"(\S+)\s+(\S+)\s+(\S+)(?:\s+(\d))?", line)
        if not cells:
            raise InputError(f"{where} should read `UTTERANCE RECORDING START END`. Correct or delete it.")
        whole, start, end = utterance(name, cells[1]), seconds(cells[2], where), seconds(cells[3], where)
        channel = int(cells[4]) if cells[4] else whole.channel
        return replace(whole, start=start, end=None if end < 0 else end, session=cells[1], channel=channel)

    if segments:
        return marking_overlaps(segment(name, *line) for name, line in segments.items())
    return (utterance(name, name) for name in sources)


def _by_id(folder: Folder, path: Path, ids: Collection[str]) -> dict[str, tuple[str, str]]:
    """Read each id's value and place. A list that has none of `ids` was written in another form."""
    mapping: dict[str, tuple[str, str]] = {}
    for place, line in folder.lines(path):
        name, value = first_and_rest(line)
        if mapping.setdefault(name, (value, place))[0].split() != value.split():
            raise InputError(f"{place}: {name} is listed twice. Keep one line.")
    if ids and mapping.keys().isdisjoint(ids):
        raise InputError(
            f"{path} starts with {next(iter(mapping))[:80]!r}, and has none of the folder's ids, such as "
            f"{next(iter(ids))[:80]!r}. Start each line with an id and a space."
        )
    return mapping


def _scp_entry(entry: str, folder: Path) -> _ScpEntry:
    """Find the file and channel that a line of `wav.scp` stands for: a path, or commands that decode one."""
    if not entry.endswith("|"):
        return _ScpEntry(find_upwards(entry, folder))
    words = [word.strip("'\"") for word in _WORD.findall(entry)]
    files = [word for word in words if word.lower().endswith(AUDIO_SUFFIXES + _OTHER_SUFFIXES)]
    if len(files) != 1 or len(words) > 60:
        return _ScpEntry()
    commands = " ".join("FILE" if word == files[0] else word for word in words)
    if files[0].lower().endswith(".pcm") and _OTHER_RAW_RATE.search(commands):
        return _ScpEntry()
    channel = None
    for command in commands.split("|")[:-1]:
        program, _, arguments = command.lstrip().partition(" ")
        pattern = _PLAIN_DECODING.get(Path(program).name)
        match = pattern and re.fullmatch(pattern, _SILENCING.sub("", arguments))
        if not match:
            return _ScpEntry()
        if match.groupdict().get("from_one"):
            channel = int(match["from_one"]) - 1
        elif match.groupdict().get("from_zero"):
            channel = int(match["from_zero"])
    return _ScpEntry(find_upwards(files[0], folder), channel)


def is_lhotse(folder: Folder, path: Path) -> bool:
    """Say whether a file is a Lhotse manifest: by its first row, or by its name if that cannot be read."""
    name = path.name.lower()
    if not name.endswith((".jsonl", ".jsonl.gz")):
        return False
    try:
        first = next(_rows(folder, path))
    except InputError:
        return any(kind in name for kind in _KINDS)
    return "supervisions" in first.values or all(key in first.values for key in _SUPERVISION)


def read_lhotse(folder: Folder, manifests: list[Path]) -> Iterator[Utterance]:
    """Read an utterance for each supervision in Lhotse's manifests of cuts or of supervisions."""
    # Cuts repeat what the supervisions beside them say.
    for path in [path for path in manifests if "cuts" in path.name.lower()] or manifests:
        recordings: dict[str, Row] = {}
        segments = []
        for row in _rows(folder, path):
            if "supervisions" in row.values:
                yield from marking_overlaps(_of_cut(row))
                continue
            row.require("recording_id")
            recordings, name = recordings or _lhotse_recordings(folder, path), row.text("recording_id")
            segments.append(_of_supervision(row, recordings.get(name), 0.0))
        yield from marking_overlaps(segments)


def _lhotse_recordings(folder: Folder, supervisions: Path) -> dict[str, Row]:
    """Read the manifest of recordings that goes with one of supervisions, by the recordings' ids."""
    name = re.sub(r"\.gz$", "", supervisions.name.lower()).replace("supervisions", "recordings")
    path = beside(supervisions.parent, name, f"{name}.gz")
    if path is None or path == supervisions:
        raise InputError(f"{supervisions} needs its recordings manifest beside it, under a matching name.")
    recordings: dict[str, Row] = {}
    for row in _rows(folder, path):
        row.require("id")
        if recordings.setdefault(row.text("id"), row).values != row.values:
            raise row.error(f"{row.text('id')} is listed twice. Keep one row.")
    return recordings


def _of_cut(cut: Row) -> Iterator[Utterance]:
    recording = next(_parts(cut, "recording"), None)
    for supervision in _parts(cut, "supervisions"):
        yield _of_supervision(supervision, recording, seconds(cut.text("start") or 0, cut.place))


def _parts(row: Row, name: str) -> Iterator[Row]:
    """Yield the object under a key, or each object of a list there, as a row."""
    value = row.get(name) or []
    if not isinstance(value, list):
        value = [value]
    for part in value:
        if not isinstance(part, dict):
            raise row.error(f"{name!r} is not as Lhotse writes it. Export the manifest again.")
        yield row.nested(name, part)


def _of_supervision(row: Row, recording: Row | None, offset: float) -> Utterance:
    """Make an utterance of a supervision, whose times count from `offset` seconds into its recording."""
    custom = next(_parts(row, "custom"), row)
    for name in ("id", "start", "duration"):
        if not row.filled(name):
            raise row.error(f"there is no {name!r}. Add it, or export the manifest again.")
    audio, channel = _supervised_audio(recording, row)
    start = offset + seconds(row.text("start"), row.place)
    reason = f"{row.place}: its recording is not a plain file that exists."
    return Utterance(
        id=row.text("id"),
        audio=audio,
        text=row.text("text"),
        start=start,
        end=start + seconds(row.text("duration"), row.place),
        session=row.text("recording_id"),
        labels={} if custom is row else labels_of(custom.values),
        channel=channel,
        problem=None if audio else ("unreadable_audio", reason),
        **described(lambda name: row.text(name) or custom.text(name)),
    )


def _supervised_audio(recording: Row | None, supervision: Row) -> tuple[Path | None, int | None]:
    """Find the file that holds a supervision's speech, and its channel if it has only one of several."""
    channels = supervision.texts("channel") or ("0",)
    # A recording that is to be sped up on loading has times that do not fit its file.
    if recording is None or recording.get("transforms"):
        return None, None
    for source in _parts(recording, "sources"):
        source.require("type")
        held = source.texts("channels") or ("0",)
        if source.text("type").lower() == "file" and {*channels} & {*held}:
            is_one = len(held) > 1 and len(channels) == 1 and supervision.filled("channel")
            channel = held.index(channels[0]) if is_one else None
            return find_upwards(source.text("source"), source.folder), channel
    return None, None


def _rows(folder: Folder, path: Path) -> Iterator[Row]:
    """Read a Lhotse manifest, which may be gzipped. One with no rows is an error."""
    if path.suffix.lower() == ".gz":
        rows = _unpacked_rows(path)
    else:
        rows = read_json(path, encoding_of(path, folder.reading.encoding))
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path} is empty. Export the manifest again, or delete it.")
    yield first
    yield from rows


def _unpacked_rows(path: Path) -> Iterator[Row]:
    try:
        with io.TextIOWrapper(_BoundedGzip(path), encoding="utf-8-sig") as file:
            yield from json_rows(file, path)
    except (UnicodeError, EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is cut off, or is not gzipped UTF-8. Export the manifest again.") from None


class _BoundedGzip(gzip.GzipFile):
    """A gzipped file that stops with an error once it has expanded far more than real text does."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._stored, self._expanded = path.stat().st_size, 0

    def read1(self, size: int = -1) -> bytes:
        content = super().read1(size)
        self._expanded += len(content)
        if limits.expands_too_far(self._expanded, self._stored):
            raise InputError(
                f"{self.name} expands to more than the limit of {limits.EXPANSION_RATIO} times its size. "
                "Unpack it first."
            )
        return content
