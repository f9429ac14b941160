"""How rows become items: what a layout makes of a row, and the readers of cells that layouts share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path, PureWindowsPath
from typing import Any

from kobench.core.items import Constraint, Drop, Item, Turn
from kobench.data.audio_paths import unpacked
from kobench.data.tables import Row
from kobench.data.tables.rows import RECORDING, SPEAKER, BadCell, as_text, as_texts, structured

TASKS = ("qa", "choice", "yesno", "asr", "translation", "ifeval", "refusal", "open", "speaker", "language_id")

Groups = tuple[tuple[str, ...], ...]

_MOST_COMBINATIONS = 1000
_TURNS_SHAPE = """'turns' should be a list such as [{"question": "...", "audio": "1.wav", "reply": "..."}]."""


@dataclass(frozen=True)
class Provided:
    """A translation that came with the source, as written. What it lacks is empty."""

    question: str = ""
    instruction: str = ""
    options: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    turns: tuple[Turn, ...] = ()
    # IFEval's instructions, with their arguments in the target language.
    constraints: tuple[Constraint, ...] = ()
    # The author's own recording of the question, as an absolute path.
    audio: str | None = None


@dataclass(frozen=True)
class Entry:
    """An item whose audio is not stored yet. The audio of its earlier turns is an absolute path."""

    item: Item
    audio: Path | bytes | None = None
    provided: Provided | None = None
    # The recording is what the question is about, so it is not translated.
    keep_audio: bool = False
    # The source gave no id, so the row's position stands for one and changes when rows are inserted.
    id_is_position: bool = False

    def with_audio(self) -> Item:
        """Give the item with the path of its clip, which is unpacked into the cache if it was embedded."""
        return self.item.replace(audio=unpacked(self.audio))


# What a layout yields: each row, with its entry or the reason why it has none.
Parsed = Iterator[tuple[Row, Entry | Drop]]


class UnusableRow(Exception):
    """Leaves a published row out, with a drop's code and reason, since the user cannot correct it."""


def convert_rows(
    rows: Iterable[Row],
    language: str,
    convert: Callable[[Row, Item], Entry],
    prefix: str = "",
    id_column: str = "id",
) -> Parsed:
    """Make an entry of each row with `convert`, which fills in an item that has only its id and language.

    A row with no id is named by `prefix` and its position.
    """
    for position, row in enumerate(rows):
        given = row.text(id_column) if id_column else ""
        name = given or f"{prefix}{position:05}"
        item = Item(id=name, source_id=name, language=language)
        try:
            yield row, replace(convert(row, item), id_is_position=not given)
        except UnusableRow as problem:
            yield row, dropped(row, item, *problem.args)


def dropped(row: Row, item: Item, code: str, reason: str) -> Drop:
    """Record that a row gave no item, and why."""
    return Drop.of(item, "source", code, f"{row.place}: {reason}").replace(item=None)


def clip_of(row: Row, *columns: str) -> Path | bytes | None:
    """Read the clip of a row that is unusable without one."""
    audio = row.audio(*columns)
    if audio is None and row.needs_audio:
        row.require(*columns)
        raise UnusableRow("no_audio", "it has no audio.")
    return audio


def segment_of(audio: Path | bytes | None, row: Row) -> Path | bytes | None:
    """Cut the part of a long recording that a row's `offset` and `duration` select, in seconds."""
    if row.is_skimmed or not isinstance(audio, Path) or not _is_segment(row):
        return audio
    from kobench.audio.files import UnreadableAudio, flac_segment

    try:
        return flac_segment(audio, float(row.text("offset")), float(row.text("duration")))
    except (ValueError, OverflowError, UnreadableAudio) as error:
        reason = str(error).rstrip(".")
        raise row.error(f"'offset' and 'duration' cannot be cut from {audio.name}: {reason}.") from None


def _is_segment(row: Row) -> bool:
    return bool(row.filled("offset") and row.filled("duration"))


def speaker_and_recording(row: Row, *audio_columns: str) -> dict[str, Any]:
    """Read who speaks and which longer recording the clip is part of, as an item's metadata.

    Clips of one speaker or recording are alike, so samples spread over them and intervals allow for it.
    """
    speaker, recording = row.get(*SPEAKER), row.get(*RECORDING)
    if recording is None and _is_segment(row) and isinstance(row.get(*audio_columns), str):
        # The file's name alone, since its path would tell of the user's folders.
        recording = PureWindowsPath(row.text(*audio_columns)).name
    metadata: dict[str, Any] = {}
    if isinstance(speaker, str | int | float):
        metadata["speaker"] = as_text(speaker)
    if isinstance(recording, str | int | float):
        metadata["recordings"] = [as_text(recording)]
    return metadata


def metadata_of(row: Row, *names: str) -> dict[str, Any]:
    """Read those of these columns that hold a plain value, and not audio."""
    values = {name: row.get(name) for name in names}
    return {name: value for name, value in values.items() if value is not None and _is_plain(value)}


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict):
        return "sampling_rate" not in value and all(map(_is_plain, value.values()))
    if isinstance(value, list):
        return all(map(_is_plain, value))
    return not isinstance(value, bytes)


def aliases(row: Row, *names: str) -> tuple[str, ...]:
    """Read a list of equally right answers, which a cell may also write as `Seoul | 서울`."""
    value = row.structured(*names)
    parts = [part.strip() for part in value.split("|")] if isinstance(value, str) else []
    if parts and all(parts):
        if value.lstrip().startswith(('["', "['")):
            raise row.error(f'the list {value[:80]!r} is not valid. Write it like ["Seoul", "서울"].')
        # The bar of P(A|B) separates nothing.
        if len(parts) > 1 and all(part.count("(") == part.count(")") for part in parts):
            return tuple(parts)
    return row.texts(*names)


def read_all_of(row: Row) -> Groups:
    """Read the groups of answers of which a right reply must hold every member."""
    value = row.structured("all_of")
    if value is None:
        return ()
    is_nested = isinstance(value, list) and all(isinstance(group, list) for group in value)
    try:
        return tuple(group for group in map(as_texts, value if is_nested else [value]) if group)
    except BadCell:
        raise row.error("'all_of' should be a list of texts, or a list of such lists.") from None


def any_and_all(answer: Any) -> tuple[tuple[str, ...], Groups]:
    """Split TELEVAL's answer into `answers` and `all_of`. Raises `BadCell` on another shape."""
    groups = _groups(answer)
    return tuple(group[0] for group in groups if len(group) == 1), tuple(g for g in groups if len(g) > 1)


def _groups(answer: Any) -> list[tuple[str, ...]]:
    """Expand an answer into groups that are right when said whole. A list means any, a `__tuple__` all."""
    answer = structured(answer)
    if isinstance(answer, list):
        return list(dict.fromkeys(group for member in answer for group in _groups(member)))
    if isinstance(answer, dict) and answer.get("__tuple__") and isinstance(answer.get("items"), list):
        needed = [groups for member in answer["items"] if (groups := _groups(member))]
        if prod(map(len, needed)) > _MOST_COMBINATIONS:
            raise BadCell(f"has more than {_MOST_COMBINATIONS} combinations")
        return [sum(choice, ()) for choice in product(*needed) if choice]
    text = as_text(answer)
    return [(text,)] if text else []


def code_switching_labels(row: Row) -> dict[str, Any]:
    """Read HiKE's tagged points of interest, and its loanwords as `[korean, english]`, as item metadata."""
    loanwords = row.structured("loanwords") or []
    if not isinstance(loanwords, list) or not all(isinstance(word, dict) for word in loanwords):
        raise row.error("""'loanwords' should be a list such as [{"Korean": "버스", "English": "bus"}].""")
    words = [row.nested("loanwords", word) for word in loanwords]
    labels: dict[str, Any] = {"loanwords": [[word.text("korean"), word.text("english")] for word in words]}
    if row.filled("text_pier_labeled"):
        labels["pier_reference"] = row.text("text_pier_labeled")
    return labels


def read_constraints(row: Row, suffix: str = "") -> tuple[Constraint, ...]:
    """Read IFEval's `instruction_id_list` and `kwargs`, without the nulls that Parquet pads them with."""
    types = row.texts(f"instruction_id_list{suffix}", "instruction_id_list")
    arguments = row.structured(f"kwargs{suffix}") or [{} for _ in types]
    if isinstance(arguments, dict) and all(isinstance(column, list) for column in arguments.values()):
        # Older versions of `datasets` turn a list of objects into an object of lists.
        arguments = [
            dict(zip(arguments, cells, strict=False)) for cells in zip(*arguments.values(), strict=False)
        ]
    fits = isinstance(arguments, list) and all(isinstance(given, dict | None) for given in arguments)
    if not fits or len(arguments) != len(types):
        raise row.error(
            f"'kwargs{suffix}' should be a list of {len(types)} objects, one for each instruction id."
        )
    return tuple(
        Constraint(
            type=kind,
            arguments={name: _whole(value) for name, value in (given or {}).items() if value is not None},
        )
        for kind, given in zip(types, arguments, strict=True)
    )


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def read_turns(row: Row, column: str = "turns") -> tuple[Turn, ...]:
    """Read a dialogue's turns. Each is an object, a bare question, or a chat message with a `role`."""
    listed = row.structured(column) or []
    if not isinstance(listed, list) or not all(isinstance(turn, str | dict) for turn in listed):
        raise row.error(_TURNS_SHAPE)
    turns: list[Turn] = []
    for number, fields in enumerate(listed, start=1):
        turn = row.nested(f"turn {number}", {"question": fields} if isinstance(fields, str) else fields)
        said = turn.text("question", "user", "text", "content")
        if turn.text("role").lower() == "assistant" and turns:
            turns[-1] = turns[-1].replace(reply=said)
            continue
        audio = unpacked(turn.audio("audio"))
        if turn.text("role").lower() not in ("", "user") or not (said or audio):
            raise turn.error(f"a turn needs the user's question or audio. {_TURNS_SHAPE}")
        answers = turn.texts("answer", "answers")
        reply = turn.text("reply", "assistant", "response") or next(iter(answers), "")
        speaker = turn.text("speaker") or None
        turns.append(Turn(question=said, audio=audio, speaker=speaker, reply=reply, answers=answers))
    return tuple(turns)
