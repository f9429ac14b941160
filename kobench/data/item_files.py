"""Whole tables in kobench's own columns: a benchmark, a source to translate, or a lexicon of readings."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Item
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.datasets import Dataset
from kobench.data.layouts import (
    Entry,
    Parsed,
    Provided,
    UnusableRow,
    convert_rows,
    dropped,
    speaker_and_recording,
)
from kobench.data.layouts.plain import PlainLayout
from kobench.data.tables import Row, read_table
from kobench.data.tables.rows import ANSWER, AUDIO, AUDIO_NAME, ID, LANGUAGE, QUESTION, TRANSCRIPT, loose_name
from kobench.languages.detect import detect_language, language_code, language_name

# Of a dataset that is streamed from the Hub, only this many rows are looked at to learn its habits.
_STREAMED_PREVIEW = 100
_DETECTION_CHARACTERS = 20_000
# Below this share, rows that seem to be in another language are more likely names and loanwords.
_MIXED_SHARE = 0.1
# The columns that hold what is said, and all that a source may give in two languages.
_SAID = ("question", "instruction", "turns", "audio")
_TRANSLATED = (*_SAID, "answer", "answers", "aliases", "options", "kwargs", "instruction_id_list")
_CONVERTED_SUFFIXES = (".flac", ".wav", ".mp3", ".ogg", ".m4a")


@dataclass(frozen=True)
class BadRow:
    """A row that gives no item, and the error that says why."""

    id: str
    error: InputError


def items_or_faults(path: Path, reading: ReadOptions = AS_FOUND) -> Iterator[Item | BadRow]:
    """Read a benchmark file to its end, going on after each bad row, so that one check names them all."""
    layout = PlainLayout(lambda: read_table(path, reading))
    positions: Counter[str] = Counter()
    for number, row in enumerate(read_table(path, reading), start=1):
        try:
            language = language_of(row)
            positions[language] += 1
            yield layout.entry(row, language, layout.ids(row, positions[language])).with_audio()
        except InputError as error:
            yield BadRow(row.text(*ID) or str(number), error)


def language_of(
    row: Row, to_code: Callable[[str], str] = language_code, columns: Iterable[str] = LANGUAGE
) -> str:
    """Read the code of the language that a row names, or return "" if it names none."""
    named = row.text(*columns)
    if not named:
        return ""
    try:
        return to_code(unicodedata.normalize("NFKC", named).rstrip("."))
    except InputError as error:
        raise row.error(str(error)) from None


@dataclass
class UniqueIds:
    """Refuses a second item with the same id and language, which would overwrite the first one's results."""

    # Hashes take a tenth of the memory that the ids would.
    _seen: set[int] = field(default_factory=set)

    def add(self, item: Item, place: str) -> None:
        """Remember an item's id, and refuse it if an earlier item had it. `place` names its row."""
        key = hash((item.language, item.id))
        if key in self._seen:
            raise InputError(
                f"{place}: duplicate id {item.id[:80]!r}. Give each row of a language its own id."
            )
        self._seen.add(key)


@dataclass
class ItemFilter:
    """Says which languages and subsets the user asked for, and notices one that the data does not have."""

    language: str | None = None
    subsets: Collection[str] = ()
    _languages_seen: set[str] = field(default_factory=set)
    _subsets_seen: set[str] = field(default_factory=set)

    def admits_language(self, language: str) -> bool:
        """Say whether items in this language are wanted, and remember that the data has it."""
        self._languages_seen.add(language)
        return self.language in (None, language)

    def admits_subset(self, subset: str) -> bool:
        """Say whether items of this subset are wanted, and remember that the data has it."""
        self._subsets_seen.add(subset)
        return not self.subsets or loose_name(subset) in map(loose_name, self.subsets)

    def check(self, name: object) -> None:
        """Refuse a language or subset that no item had. Call it once every item has been offered."""
        for subset in self.subsets:
            if loose_name(subset) not in map(loose_name, self._subsets_seen):
                named = ", ".join(sorted(filter(None, self._subsets_seen)))[:300]
                fix = f"Choose from: {named}." if named else "Leave --subset out."
                raise InputError(f"{name} has no subset {subset!r}. {fix}")
        if self.language and self._languages_seen and self.language not in self._languages_seen:
            raise InputError(
                f"{name} has no items in {self.language}, only in {', '.join(sorted(self._languages_seen))}. "
                "Change --language or leave it out."
            )


class _ItemTable:
    """What benchmark and source tables share. Making one looks through the rows to learn their habits."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._named_languages: set[str] = set()
        self._layout = PlainLayout(self._preview, dataset.definition.task)

    def _rows(self, dataset: Dataset) -> Iterator[Row]:
        options = list(dataset.definition.options)
        for row in dataset.rows():
            yield replace(row, values={"options": options} | row.values) if options else row

    def _preview(self) -> Iterator[Row]:
        """Yield the rows without their audio, and remember which languages they name."""
        most = _STREAMED_PREVIEW if self._dataset.is_streamed else None
        for row in islice(self._rows(self._dataset.skimmed()), most):
            self._named_languages.add(language_of(row))
            yield row

    def _named_rows(
        self, dataset: Dataset, default_language: str, wanted: ItemFilter
    ) -> Iterator[tuple[Row, str, tuple[str, str]]]:
        """Yield each row of the wanted subsets, with its language, and its id and source id."""
        positions: Counter[str] = Counter()
        for row in self._rows(dataset):
            language = language_of(row) or default_language
            if not language:
                raise row.error("the language is blank, though other rows have one. Fill it in.")
            positions[language] += 1
            is_wanted = not wanted.subsets or wanted.admits_subset(row.text("subset", "task"))
            # Once a sample is chosen, the rows outside it are only counted.
            if is_wanted and not (row.is_skimmed and dataset.rows_in_full):
                yield row, language, self._layout.ids(row, positions[language])
        wanted.check(dataset.definition.source)

    def _outline(self, row: Row, language: str, ids: tuple[str, str]) -> Entry:
        """Read only what decides whether a row is in a sample, which is much quicker than reading it all."""
        item = Item(
            id=ids[0],
            source_id=ids[1],
            language=language,
            subset=row.text("subset", "task"),
            question=row.text(*QUESTION, *TRANSCRIPT),
            instruction=row.text("instruction"),
            metadata=speaker_and_recording(row, *AUDIO),
        )
        return Entry(item)


class BenchmarkTable(_ItemTable):
    """A table to evaluate on. `language` picks the rows of one language, or is that of a table with none."""

    def __init__(self, dataset: Dataset, language: str | None) -> None:
        super().__init__(dataset)
        self._wanted_language = language
        self.notes: list[str] = []
        self._default_language = self._language_of_unmarked_rows()

    def read(self, dataset: Dataset) -> Parsed:
        """Yield each row's entry. It is only an outline for a row that is skimmed or in another language."""
        unique, wanted = UniqueIds(), ItemFilter(self._wanted_language, dataset.only)
        for row, language, ids in self._named_rows(dataset, self._default_language, wanted):
            if not wanted.admits_language(language):
                yield row, self._outline(row, language, ids)
                continue
            if row.is_skimmed:
                entry = self._outline(row, language, ids)
            else:
                entry = self._with_answer_language(self._layout.entry(row, language, ids), row)
            unique.add(entry.item, row.place)
            yield row, entry

    def _language_of_unmarked_rows(self) -> str:
        named = self._named_languages - {""}
        if named:
            return named.pop() if len(named) == 1 else ""
        return self._dataset.language or self._wanted_language or self._detected_language()

    def _detected_language(self) -> str:
        """Detect the language of a table that names none. A clear mix of languages is an error."""
        name, text = self._dataset.definition.source, ""
        row_languages: Counter[str | None] = Counter()
        for row in self._preview():
            row_languages[detect_language(row.text(*QUESTION, *TRANSCRIPT)[:500])] += 1
            if len(text) < _DETECTION_CHARACTERS:
                said = row.text(*QUESTION, *TRANSCRIPT, "instruction") or row.get(*ANSWER, "turns")
                text += f"{said or ''}"[:500] + "\n"
        language = detect_language(text)
        if not language and all(character.isascii() or not character.isalpha() for character in text):
            language = SOURCE_LANGUAGE
        if not language:
            raise InputError(
                f"{name} does not say its language. Give --language, or add a 'language' column."
            )
        self.notes.append(
            f"{name} names no language and was read as {language_name(language)}. --language sets it."
        )
        others = [(code, count) for code, count in row_languages.most_common() if code and code != language]
        if others:
            code, count = others[0]
            if count >= max(2, _MIXED_SHARE * row_languages.total()):
                raise InputError(
                    f"{name} mixes languages: {count} of its {row_languages.total()} rows seem to be in "
                    f"{language_name(code)}, and not in {language_name(language)}. Add a 'language' column "
                    "to score each apart, or give --language to score all the rows as one language."
                )
            self.notes.append(
                f"{count} of {row_languages.total()} rows of {name} seem to be in {language_name(code)}, "
                f"yet count toward the {language_name(language)} score. "
                "Add a 'language' column to score each language apart."
            )
        return language

    def _with_answer_language(self, entry: Entry, row: Row) -> Entry:
        """Set the language of an item's reply: the row's, the definition's, or that of its reference."""
        item, shared = entry.item, self._dataset.definition.answer_language
        if not (item.answer_language or shared or item.task == "translation"):
            return entry
        language = language_of(row, columns=["answer_language"]) or (shared and language_code(shared))
        if item.task == "translation" and not language:
            language = detect_language(" ".join(item.answers))
            if language in (None, item.language):
                raise row.error("a translation needs 'answer_language', such as en. Add that column.")
        return replace(entry, item=item.replace(answer_language=language))


class SourceTable(_ItemTable):
    """A table to translate from `source` into `target`. It may bring its translation with it."""

    def __init__(self, dataset: Dataset, source: str, target: str) -> None:
        self._source, self._target = source, target
        super().__init__(dataset)

    def _rows(self, dataset: Dataset) -> Iterator[Row]:
        return (_in_language(row, self._source) for row in super()._rows(dataset))

    def read(self, dataset: Dataset) -> Parsed:
        """Yield each row's entry, or a drop for a row in another language."""
        unique, wanted = UniqueIds(), ItemFilter(subsets=dataset.only)
        for row, language, (_, name) in self._named_rows(dataset, self._source, wanted):
            if language != self._source:
                reason = f"the row is in {language_name(language)}, and not in {language_name(self._source)}."
                item = Item(id=f"{name}-{language}", source_id=f"{name}-{language}", language=language)
                yield row, dropped(row, item, "not_english", reason)
                continue
            entry = self._outline(row, language, (name, name)) if row.is_skimmed else self._entry(row, name)
            unique.add(entry.item, row.place)
            yield row, entry

    def _entry(self, row: Row, name: str) -> Entry:
        """Read one row of a source, with any translation that it brings."""
        # A column of bare file names says what the clips would be called, not that they were downloaded.
        only_names_clip = row.filled(*AUDIO) and row.filled(*AUDIO) == row.filled(*AUDIO_NAME)
        entry = self._layout.entry(replace(row, needs_audio=not only_names_clip), self._source, (name, name))
        item, audio = entry.item, entry.audio or _converted_clip(row)
        if not (item.question or item.instruction or self._dataset.definition.instruction):
            raise row.error("the question is blank, so there is nothing to translate. Fill it in.")
        if not item.question and audio is None:
            raise row.error("there is an instruction, but no question to speak and no audio. Add one.")
        translations = {row.column(f"{column}_{self._target}") for column in _TRANSLATED}
        metadata = {key: value for key, value in item.metadata.items() if key not in translations}
        provided = self._layout.provided(row, item, self._target)
        return replace(entry, item=item.replace(metadata=metadata), audio=audio, provided=provided)


def _in_language(row: Row, source: str) -> Row:
    """Give the source language's columns their plain names, so that `question_en` becomes `question`."""
    marked = {name: f"{name}_{source}" for name in _TRANSLATED if row.column(f"{name}_{source}")}
    if source != SOURCE_LANGUAGE and "question" in marked and row.column("question"):
        # Beside `question_ko`, a plain `question` is English.
        english = {f"{name}_{SOURCE_LANGUAGE}": row.get(name) for name in _TRANSLATED if row.column(name)}
        row = replace(row, values=english | row.values)
        marked = dict.fromkeys(_SAID, "") | marked
    return row.renamed(marked)


def _converted_clip(row: Row) -> Path | bytes | None:
    """Look for a row's clip in another format: a copy may hold `1.flac` where its table says `1.wav`."""
    stem = row.text(*AUDIO_NAME).rpartition(".")[0]
    if not stem:
        return None
    for suffix in _CONVERTED_SUFFIXES:
        clip = replace(row, values={"audio": stem + suffix}, needs_audio=False).audio("audio")
        if clip:
            return clip
    return None


def is_blend(dataset: Dataset) -> bool:
    """Say whether a user's file is one of BLEnD's, which have English beside one country's language."""
    if not dataset.trusted:
        return False
    row = next(dataset.rows())
    return bool(row.column("en_question") and row.column("annotations"))


def read_blend(dataset: Dataset, source: str, target: str) -> Parsed:
    """Read one of BLEnD's files as a source. It has both languages, so nothing needs translating."""
    native = detect_language(" ".join(row.text("question") for row in islice(dataset.rows(), 50)))
    columns = {native: ("question", "answers"), SOURCE_LANGUAGE: ("en_question", "en_answers")}
    if source not in columns:
        raise InputError(
            f"{dataset.copy} has no questions in {language_name(source)}. Give that country's file."
        )

    def convert(row: Row, item: Item) -> Entry:
        votes = row.structured("annotations") or []
        if not isinstance(votes, list) or not all(isinstance(vote, dict) for vote in votes):
            raise row.error("'annotations' should be a list of objects, as in BLEnD's own files.")
        sides = {}
        for language in columns.keys() & {source, target}:
            question, answer = columns[language]
            answers = [text for vote in votes for text in row.nested("annotations", vote).texts(answer)]
            if not answers:
                raise UnusableRow("no_answer", "the annotators gave no answer.")
            sides[language] = Provided(row.text(question), answers=tuple(dict.fromkeys(answers)))
        item = item.replace(question=sides[source].question, answers=sides[source].answers)
        return Entry(item, provided=sides.get(target))

    numbered = enumerate(dataset.rows(), start=1)
    return convert_rows(
        (row.with_values(id=row.text("id") or number) for number, row in numbered), source, convert
    )


_WRITTEN, _SPOKEN = ("written", "표기"), ("spoken", "reading", "읽기", "발음")


def read_lexicon(path: Path, language: str, reading: ReadOptions = AS_FOUND) -> dict[str, str]:
    """Read the spoken forms of one language, by their written forms. A row with no language is for all."""
    readings: dict[str, str] = {}
    for row in read_table(path, reading):
        written, spoken = row.text(*_WRITTEN), row.text(*_SPOKEN)
        if not written or not spoken:
            raise row.error("A lexicon's row needs `written` and `spoken`. Fill both in, or delete the row.")
        if row.text("language") and language_code(row.text("language")) != language_code(language):
            continue
        if readings.setdefault(written, spoken) != spoken:
            raise row.error(
                f"{written!r} is read {readings[written]!r} in an earlier row. "
                "Delete one, or add a neighbouring word to tell them apart."
            )
    return readings
