"""Review in a spreadsheet, for people without a server."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from kobench.annotations import edits
from kobench.annotations.edits import SAME_ANSWER, SOURCE, SOURCE_FIELDS
from kobench.annotations.forms import Phrasebook, TaskCard, playable
from kobench.annotations.ledger import Collected, Decision, modified
from kobench.annotations.rounds import DECISIONS, ItemTask
from kobench.audio.files import UnreadableAudio, flac_bytes, read_audio
from kobench.core import storage
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE
from kobench.data.tables import Row, read_table

_WIDTHS = {
    "id": 14,
    "why": 28,
    "source_context": 20,
    "source_question": 40,
    "source_options": 24,
    "source_answer": 16,
    "source_arguments": 24,
    "source_audio": 12,
    "audio": 12,
    "transcript": 30,
    "context": 20,
    "question": 40,
    "spoken": 30,
    "said": 30,
    "options": 24,
    "answer": 16,
    "arguments": 24,
    "metadata": 20,
    "decision": 10,
    "reason": 24,
    "recording": 14,
    "reviewer": 14,
    "task": 24,
}
_FILLED_IN = ("decision", "reason", "recording", "reviewer")
_WORDS = {
    "accept": ("accept", "accepted", "approve", "approved", "ok", "승인", "수락", "통과"),
    "edit": ("edit", "edited", "수정"),
    "reject": ("reject", "rejected", "반려", "거부", "거절"),
    "retake": ("retake", "다시 녹음", "다시녹음", "재녹음"),
    "other_voice": ("other_voice", "other voice", "another voice", "다른 목소리", "다른목소리"),
    SAME_ANSWER: ("same_answer", "same answer", "같은 정답", "같은정답"),
    "skip": ("skip", "skipped", "보류"),
    "": ("", "pending"),
}
_CELL_LENGTH, _LAST_ROW = 32_000, 1_048_576
# What a spreadsheet would run as a formula, or turn into a number, a date or a truth value.
_FORMULA = r"\s*[=+\-@'＝＋－＠]|[\t\r]"
_DATE_WORD = r"[년월일시분초]|오전|오후|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+"
_NUMBER_OR_DATE = rf"(?=\D*\d)(?:[\d\s.,:/%()$₩€£¥+\-]|(?<=\d)e|{_DATE_WORD})++\Z"
_NOT_TEXT = re.compile(rf"{_FORMULA}|{_NUMBER_OR_DATE}|(?:true|false)\Z", re.IGNORECASE)


class _BadRow(ValueError):
    """A fault in a sheet's row. It is reported in the reviewers' language, with the row's place."""


@dataclass(frozen=True)
class Columns:
    """The layout of a sheet: its columns' widths, and which of them people fill in."""

    widths: Mapping[str, int]
    editable: tuple[str, ...]
    # The column with a list to choose from.
    chosen: str
    choices: Sequence[str]
    links: tuple[str, ...] = ()
    # Each header's note is in this language.
    language: str = SOURCE_LANGUAGE


def check_target(path: Path, flag: str = "--out") -> None:
    """Refuse a path that is not a new .xlsx or .csv file. `flag` is what the user named it with."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path}: name a .xlsx or a .csv file.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's review. Choose another {flag}.")


def write_sheet(path: Path, cards: Iterable[TaskCard], language: str) -> None:
    """Write tasks to a spreadsheet, and their clips to a folder beside it."""
    editable = (*edits.FIELDS, *(SOURCE + name for name in SOURCE_FIELDS), *_FILLED_IN)
    columns = Columns(_WIDTHS, editable, "decision", DECISIONS, ("audio", "source_audio"), language)
    write_rows(path, (_row(card, path) for card in cards), columns)


def _row(card: TaskCard, sheet: Path) -> dict[str, str]:
    cells = {**card.texts, **dict.fromkeys(_FILLED_IN, ""), "id": card.texts["item_id"], "task": card.key}
    if "source_audio" in card.clips:
        # Every row has the first row's columns, also one whose source item is missing.
        cells = {SOURCE + name: "" for name in SOURCE_FIELDS} | cells
    cells |= {name: _copy_clip(paths, sheet, f"{card.key}-{name}.mp3") for name, paths in card.clips.items()}
    return {name: cells[name] for name in _WIDTHS if name in cells}


def write_rows(path: Path, rows: Iterable[dict[str, str]], columns: Columns) -> None:
    """Write rows to a .xlsx or .csv file, one at a time. There must be at least one."""
    remaining = iter(rows)
    first = next(remaining)
    with storage.replacing(path) as file:
        if path.suffix.lower() == ".xlsx":
            _write_xlsx(file, list(first), chain([first], remaining), columns)
        else:
            _write_csv(file, list(first), chain([first], remaining))


def _copy_clip(paths: tuple[Path, ...], sheet: Path, name: str) -> str:
    if not paths:
        return ""
    relative = f"{sheet.stem}-audio/{name}"
    try:
        storage.write_bytes(sheet.parent / relative, playable(paths), sync=False)
    except UnreadableAudio:
        return ""
    return relative


def _cell(text: str) -> str:
    return str(ILLEGAL_CHARACTERS_RE.sub("", text))[:_CELL_LENGTH]


def _write_csv(file: IO[bytes], header: list[str], rows: Iterable[dict[str, str]]) -> None:
    # Excel takes a file without the byte order mark for the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow(header)
    for row in rows:
        cells = map(_cell, row.values())
        writer.writerow(f"'{cell}" if _NOT_TEXT.match(cell) else cell for cell in cells)


def _write_xlsx(file: IO[bytes], header: list[str], rows: Iterable[dict[str, str]], columns: Columns) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("review")
    sheet.freeze_panes = "B2"
    titles = [WriteOnlyCell(sheet, name) for name in header]
    for number, title in enumerate(titles, start=1):
        letter, title.font = get_column_letter(number), Font(bold=True)
        sheet.column_dimensions[letter].width = columns.widths[title.value]
        if meaning := Phrasebook.of(columns.language).phrases.get(title.value):
            title.comment = Comment(meaning, "kobench")
        if title.value in columns.editable:
            title.fill = PatternFill("solid", start_color="FFF2CC")
        if title.value == columns.chosen:
            # Without `showErrorMessage`, so that the reviewers' own words can be typed too.
            choices = DataValidation(type="list", formula1=f'"{",".join(columns.choices)}"', allow_blank=True)
            choices.add(f"{letter}2:{letter}{_LAST_ROW}")
            sheet.data_validations.append(choices)
    sheet.append(titles)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, start=2):
        cells = [
            Cell(sheet, number, column, _cell(text)) for column, text in enumerate(row.values(), start=1)
        ]
        for cell, (name, text) in zip(cells, row.items(), strict=True):
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
            if text and name in columns.links:
                cell.hyperlink = text
        sheet.append(cells)
    book.save(file)


def read_sheet(path: Path, build: Build, tasks: Mapping[str, ItemTask], reviewer: str | None) -> Collected:
    """Read a filled-in sheet's decisions, checking all rows before any is used.

    A blank decision says nothing, and takes nothing back.
    """
    rows, words = list(read_table(path)), Phrasebook.of(build.manifest().language)
    require_columns(path, rows, ("task", "decision"), "kobench review export")
    reviewer = reviewer or sole_reviewer(rows)
    decisions: dict[str, Decision] = {}
    collected = Collected()
    for row in rows:
        key = row.text("task").removeprefix("'").lower()
        task, name = tasks.get(key), row.text("reviewer") or reviewer
        try:
            choice, changes = _choice(row), _changes(row, task) if task else {}
            if choice == "skip" and task:
                skip = decision_in(path, key, name, {})
                decisions[f"skip {key}"] = skip.replace(
                    id=fingerprint(skip.id), state="withdrawn", skipped=True
                )
            if choice in ("", "skip"):
                if changes or row.text("recording"):
                    collected.notes.append(f"{row.place}: {words('It has changed text but no decision.')}")
                continue
            _check(row, key, task, choice, changes)
            if not name and task and (task.overlap > 1 or task.parties):
                raise _BadRow("Several people review this item. Fill in `reviewer`, or pass --reviewer.")
            values = {"decision": choice, **changes, **_recording(row, path, build)}
            if row.text("reason"):
                values["comment"] = row.text("reason")
            decision = decision_in(path, key, name, values)
            if decisions.setdefault(decision.id, decision) != decision:
                raise _BadRow("An earlier row decides the same task otherwise. Delete one of them.")
        except _BadRow as problem:
            raise row.error(words(str(problem))) from None
    collected.decisions = list(decisions.values())
    return collected


def decision_in(sheet: Path, key: str, reviewer: str | None, values: dict[str, str]) -> Decision:
    """Make the decision of a sheet's row. Without a reviewer, it goes by the sheet's name."""
    name = reviewer or sheet.name
    return Decision(
        id=fingerprint("sheet", key, name.casefold()),
        task=key,
        reviewer=name,
        values=values,
        at=modified(sheet),
        origin=sheet.name,
        place=fingerprint(str(sheet.resolve())),
    )


def _recording(row: Row, sheet: Path, build: Build) -> dict[str, str]:
    if not row.text("recording"):
        return {}
    path = sheet.parent / row.text("recording").replace("\\", "/")
    # A sheet comes from someone else, and must not pull this machine's other files into a build.
    if not path.resolve().is_relative_to(sheet.parent.resolve()):
        raise _BadRow("Its recording cannot be used: put the file in the sheet's folder.")
    try:
        return {edits.RECORDING: stored_recording(build, path)}
    except InputError as error:
        raise _BadRow(f"Its recording cannot be used: {error}") from None


def stored_recording(build: Build, path: Path) -> str:
    """Copy a person's recording into the build, and return its path there."""
    try:
        return build.store_audio(flac_bytes(read_audio(path)), ".flac")
    except UnreadableAudio as error:
        raise InputError(str(error)) from None


def require_columns(path: Path, rows: Sequence[Row], columns: Sequence[str], command: str) -> None:
    """Refuse a sheet that lacks one of these columns, naming the command that writes one."""
    for column in columns:
        if not any(row.column(column) for row in rows):
            raise InputError(f"{path} has no `{column}` column. Use a sheet from `{command}`.")


def sole_reviewer(rows: Sequence[Row]) -> str | None:
    """Return the sheet's reviewer if it names just one, as people write their name only once."""
    names = {row.text("reviewer") for row in rows} - {""}
    return names.pop() if len(names) == 1 else None


def _choice(row: Row) -> str:
    written = row.text("decision")
    for choice, words in _WORDS.items():
        if unicodedata.normalize("NFKC", written).casefold().strip(" .") in words:
            return choice
    raise _BadRow(
        f"The decision {written!r} is not accept, edit or reject, nor retake, other_voice or same_answer."
    )


def _check(row: Row, key: str, task: ItemTask | None, choice: str, changes: dict[str, str]) -> None:
    if not key:
        raise _BadRow("The `task` cell is empty. Copy it back from the exported sheet.")
    if task is None:
        return
    if row.text("id") and all(_typed(row.text("id"), id) != edits.tidy(id) for id in task.ids):
        raise _BadRow(f"Its `task` belongs to {task.ids[-1]}. Were only some of the columns sorted?")
    # Spreadsheets change cells on their own, so here, unlike in the form, a change alone is no edit.
    if choice == "accept" and changes:
        raise _BadRow(f"It says accept, but `{next(iter(changes))}` changed. Write edit, or undo the change.")


def _changes(row: Row, task: ItemTask) -> dict[str, str]:
    changes = {}
    for name, shown in task.pair.editable().items():
        if row.column(name) and (typed := _typed(row.text(name), shown)) != edits.tidy(_cell(shown)):
            if len(shown) > _CELL_LENGTH:
                raise _BadRow(
                    f"This text is too long for a cell, and was cut: `{name}`. Edit it in Label Studio."
                )
            changes[name] = typed
    return changes


def _typed(cell: str, shown: str) -> str:
    """Return a cell's text, without the apostrophe that kept it text."""
    text, shown = edits.tidy(cell), _cell(shown)
    if text == edits.tidy(shown) or not text.startswith("'"):
        return text
    rest = edits.tidy(text[1:])
    # An apostrophe that is never closed is no quotation mark.
    guard = text.count("'") % 2 == 1 or text.startswith("''") or rest == edits.tidy(shown)
    return rest if guard else text
