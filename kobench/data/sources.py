"""The benchmarks that `curate` translates: a user's table or YAML file, a published set, or BLEnD."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from kobench.core.builds import SourceInfo
from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Drop, Item
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.dataset_copies import NotInCopy, table_files
from kobench.data.datasets import Dataset, Named, find, revision_of
from kobench.data.item_files import OwnTable, Selection, UniqueIds
from kobench.data.layouts.definitions import Definition, shipped
from kobench.data.layouts.entries import Entry, Outcomes, Provided, Unusable, dropped, each_row
from kobench.data.layouts.published import has_only_letters
from kobench.data.layouts.reading import PLAIN, read_entries, spread
from kobench.data.tables import Row, read_table
from kobench.data.tables.columns import AUDIO, AUDIO_NAME
from kobench.languages.detect import detect_language, language_name

__all__ = ["Entry", "Provided", "Source", "SourceSpec", "open_source"]

_RECOGNIZED = ("voicebench", "openaudiobench", "mmau")
_SAID = ("question", "instruction", "turns", "audio")
_TRANSLATED = (*_SAID, "answer", "answers", "aliases", "options", "kwargs", "instruction_id_list")
_CONVERTED_SUFFIXES = (".flac", ".wav", ".mp3", ".ogg", ".m4a")


@dataclass(frozen=True)
class SourceSpec:
    source: str
    limit: int | None = None
    reading: ReadOptions = AS_FOUND
    # The language that is translated from.
    source_language: str = SOURCE_LANGUAGE
    # The seed of the sample that `limit` draws.
    seed: int = 0
    # The source questions of a stored build, by source id. The sample takes these rows before any other.
    kept: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    name: str
    info: SourceInfo
    language: str
    notes: tuple[str, ...]
    _spec: SourceSpec
    _datasets: list[Dataset]
    # A user's subsets may each count their ids from one.
    _prefixed: bool

    def count(self) -> int:
        """How many entries and drops there will be. It reads them all, so bad input stops before any call."""
        reasons = [one.reason if isinstance(one, Drop) else "" for one in self.entries()]
        if all(reasons):
            raise InputError(f"{self.name} has no usable row. {next(iter(reasons), 'It is empty.')}")
        return len(reasons)

    def entries(self) -> Outcomes:
        """Items in the source's language. A drop stands for the item that the target language will lack."""
        return spread([self._of_subset(dataset) for dataset in self._datasets], self._spec.limit)

    def _of_subset(self, dataset: Dataset) -> Outcomes:
        spec, subset = self._spec, dataset.definition.subset
        prefix = f"{subset}-" if self._prefixed else ""
        for one in read_entries(dataset, self._own_table, spec.limit, self.language, spec.source_language):
            if isinstance(one, Entry):
                item = one.item.replace(subset=subset or one.item.subset)
                if dataset.definition.layout == PLAIN or not has_only_letters(item):
                    name, keep = prefix + item.id, one.keep_audio or not item.question
                    spoken = item.options_spoken or (bool(item.options) and one.audio is None and not keep)
                    item = item.replace(id=name, source_id=name, options_spoken=spoken)
                    yield replace(one, item=item, keep_audio=keep)
                    continue
                one = Drop.of(
                    item, "source", "no_options", "The options cannot be told apart from the question."
                )
            name = prefix + one.source_id
            yield one.replace(id=f"{name}-{self.language}", source_id=name, language=self.language)

    def _own_table(self, dataset: Dataset) -> Iterator[Entry | Drop]:
        source, target = self._spec.source_language, self.language
        if (
            dataset.trusted
            and (row := next(dataset.rows())).column("en_question")
            and row.column("annotations")
        ):
            yield from _read_blend(dataset, source, target)
            return
        table, ids = OwnTable(dataset, lambda row: _in_language(row, source)), UniqueIds()
        for row, written_in, (_, name) in table.rows(source, Selection(subsets=dataset.only)):
            if written_in != source:
                reason = f"the row is in {language_name(written_in)}, and not in {language_name(source)}."
                other = f"{name}-{written_in}"
                yield dropped(
                    row, Item(id=other, source_id=other, language=written_in), "not_english", reason
                )
                continue
            # A column of bare file names says what the clips would be called, not that they were downloaded.
            is_named = row.filled(*AUDIO) and row.filled(*AUDIO) == row.filled(*AUDIO_NAME)
            entry = table.layout.entry(replace(row, needs_audio=not is_named), source, (name, name))
            item, audio = entry.item, entry.audio or _converted_clip(replace(row, needs_audio=False))
            ids.add(item, row.place)
            if not (item.question or item.instruction or dataset.definition.instruction):
                raise row.error("the question is blank, so there is nothing to translate. Fill it in.")
            if not item.question and audio is None:
                raise row.error("there is an instruction, but no question to speak and no audio. Add one.")
            translations = {row.column(f"{column}_{target}") for column in _TRANSLATED}
            metadata = {key: value for key, value in item.metadata.items() if key not in translations}
            provided = table.layout.provided(row, item, target)
            yield replace(entry, item=item.replace(metadata=metadata), audio=audio, provided=provided)


def open_source(spec: SourceSpec, language: str) -> Source:
    """`language` is the target: it picks the columns that hold a translation."""
    named, reading = find(spec.source, spec.reading), spec.reading
    if named.is_bare and (known := _recognized(named)):
        named = find(known, replace(reading, data=named.path or reading.data), any_folder=False)
    definition, data = named.definition, named.reading.data
    parts = [part for part in named.parts if part.language in (None, spec.source_language)]
    if not parts or (named.reading.subsets and len(parts) < len(named.parts)):
        foreign = next(part for part in named.parts if part not in parts)
        raise InputError(
            f"{foreign.name} is not in {language_name(spec.source_language)}, so it cannot be the source. "
            "Choose another, or say which language to translate from."
        )
    notes: tuple[str, ...] = ()
    if data and not named.path and definition.subsets and not named.reading.subsets:
        parts, notes = _in_copy(named, parts, data)
    elif len(parts) > 1 and data and data.is_file():
        raise InputError(f"{data} is one table. Name one subset, or give the dataset's folder.")
    # Audio that a copy lacks is synthesized, unless the questions are about it.
    datasets = [named.dataset(part, needs_audio=part.layout in (PLAIN, "mmau", "labels")) for part in parts]
    is_own = named.is_bare or named.folder is not None
    stated = {
        key: text for key in ("licence", "citation") if (text := getattr(definition, key)) != "not stated"
    }
    origin = definition.name if is_own and datasets[0].copy else definition.source
    info = SourceInfo(name=origin, revision=revision_of(datasets), **stated)
    return Source(definition.name, info, language, notes, spec, datasets, is_own and len(parts) > 1)


def _recognized(named: Named) -> str | None:
    """The published benchmark that a Hub id names, or that a file or folder is a copy of."""
    if (path := named.path) is None:
        source = named.definition.source.lower()
        return next((name for name in _RECOGNIZED if shipped(name).source.lower() == source), None)
    if named.reading.columns:
        return None
    if (path / "eval_datas").is_dir() or "eval_datas" in path.resolve().parts[-3:]:
        return "openaudiobench"
    row = next(read_table(path if path.is_file() else table_files(path)[0], named.reading))
    if row.column("other_attributes") or (row.column("audio_id") and row.column("choices")):
        return "mmau"
    own_columns = row.column("question", "answer", "options", "task", "question_ko")
    return (
        "voicebench"
        if row.column("prompt") and isinstance(row.get("audio"), dict) and not own_columns
        else None
    )


def _in_copy(named: Named, parts: list[Definition], copy: Path) -> tuple[list[Definition], tuple[str, ...]]:
    def is_there(part: Definition) -> bool:
        if copy.is_file():
            return bool(
                {part.subset, part.config} & {copy.stem, copy.parent.name, copy.stem.removesuffix("-test")}
            )
        try:
            return bool(named.dataset(part.replace(split=splits[part.name])).files())
        except NotInCopy:
            return False

    whole = named.definition
    splits = {part.name: part.split for part in whole.parts()}
    present = list(filter(is_there, parts))
    if not present and whole.layout == "voicebench":
        # Nothing names the subset, so each row's own columns decide its task.
        return replace(named, definition=whole.replace(subsets={}, config=None, split=None)).parts, ()
    if not present:
        raise NotInCopy(f"{copy} holds none of the subsets of {whole.name}. Check the path.")
    absent = ", ".join(part.subset for part in parts if part not in present)
    return present, (f"{copy} lacks these subsets of {whole.name}: {absent}.",) if absent else ()


def _in_language(row: Row, source: str) -> Row:
    """Parallel files say `question_en` beside `question_ko`. Beside `question_ko`, `question` is English."""
    own = {name: f"{name}_{source}" for name in _TRANSLATED if row.column(f"{name}_{source}")}
    if source != SOURCE_LANGUAGE and "question" in own and row.column("question"):
        english = {f"{name}_{SOURCE_LANGUAGE}": row.get(name) for name in _TRANSLATED if row.column(name)}
        row, own = replace(row, values=english | row.values), dict.fromkeys(_SAID, "") | own
    return row.renamed(own)


def _converted_clip(row: Row) -> Path | bytes | None:
    """A copy of a dataset may hold `1.flac` where its table still says `1.wav`."""
    stem = row.text(*AUDIO_NAME).rpartition(".")[0]
    names = (stem + suffix for suffix in _CONVERTED_SUFFIXES if stem)
    return next(filter(None, (replace(row, values={"audio": name}).audio("audio") for name in names)), None)


def _read_blend(dataset: Dataset, source: str, target: str) -> Outcomes:
    """Each of BLEnD's files has English beside one country's language, so neither needs translating."""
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
                raise Unusable("no_answer", "the annotators gave no answer.")
            sides[language] = Provided(row.text(question), answers=tuple(dict.fromkeys(answers)))
        item = item.replace(question=sides[source].question, answers=sides[source].answers)
        return Entry(item, provided=sides.get(target))

    rows = (row.with_values(id=row.text("id") or n) for n, row in enumerate(dataset.rows(), start=1))
    return each_row(rows, source, convert)
