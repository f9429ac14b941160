"""The benchmarks that `curate` translates: a user's table or YAML file, a published set, or BLEnD."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from kobench.core.builds import SourceInfo
from kobench.core.errors import InputError
from kobench.core.items import SOURCE_LANGUAGE, Drop
from kobench.data import AS_FOUND, MissingData, ReadOptions
from kobench.data.datasets import NamedData, find, revision_of, table_files
from kobench.data.layouts import Entry, Provided
from kobench.data.layouts.definitions import NOT_STATED, PLAIN, Definition, shipped
from kobench.data.layouts.published import has_only_letters
from kobench.data.loading import DatasetLoader
from kobench.data.sampling import Sample
from kobench.data.tables import read_table
from kobench.languages.detect import language_name

__all__ = ["Entry", "OpenedSource", "Provided", "SourceSpec", "open_source"]

# The shipped benchmarks that are known by their Hub id or their columns, without being named.
_RECOGNIZED = ("voicebench", "openaudiobench", "mmau")
# In these layouts a missing clip is an error. In others the question is spoken, so it can be synthesized.
_AUDIO_IS_THE_SUBJECT = (PLAIN, "mmau", "labels")


@dataclass(frozen=True)
class SourceSpec:
    """What to read as the source of a build."""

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
class OpenedSource:
    """An opened source. `language` is the one that it will be translated into."""

    name: str
    info: SourceInfo
    language: str
    notes: tuple[str, ...]
    _loader: DatasetLoader

    def count(self) -> int:
        """Count the entries and drops. This reads them all, so that bad input stops before any call."""
        reasons = [outcome.reason if isinstance(outcome, Drop) else "" for outcome in self.entries()]
        if all(reasons):
            raise InputError(f"{self.name} has no usable row. {next(iter(reasons), 'It is empty.')}")
        return len(reasons)

    def entries(self) -> Iterator[Entry | Drop]:
        """Yield the source's items, and a drop for each item that the target language will lack."""
        for dataset, outcome in self._loader:
            if isinstance(outcome, Drop):
                yield self._in_target_language(outcome)
            elif dataset.definition.layout != PLAIN and has_only_letters(outcome.item):
                reason = "The options cannot be told apart from the question."
                yield self._in_target_language(Drop.of(outcome.item, "source", "no_options", reason))
            else:
                yield _to_translate(outcome, dataset.definition.subset)

    def _in_target_language(self, drop: Drop) -> Drop:
        return drop.replace(id=f"{drop.source_id}-{self.language}", language=self.language)


def _to_translate(entry: Entry, subset: str) -> Entry:
    """Settle what a build does with an entry's audio: keep it, or speak the question and its options."""
    item = entry.item
    keep_audio = entry.keep_audio or not item.question
    will_be_spoken = entry.audio is None and not keep_audio
    item = item.replace(
        source_id=item.id,
        subset=subset or item.subset,
        # The published key is of no use in a build, where an audit may correct it.
        metadata={name: value for name, value in item.metadata.items() if name != "published_reference"},
        options_spoken=item.options_spoken or (bool(item.options) and will_be_spoken),
    )
    return replace(entry, item=item, keep_audio=keep_audio)


def open_source(spec: SourceSpec, language: str) -> OpenedSource:
    """Find a source's data. `language` is the target, which picks the columns that hold a translation."""
    named = find(spec.source, spec.reading)
    recognized = _recognized(named) if named.is_bare else None
    if recognized:
        reading = replace(spec.reading, data=named.path or spec.reading.data)
        named = find(recognized, reading, any_folder=False)
    definition, data = named.definition, named.reading.data
    parts = _parts_to_translate(named, spec.source_language)
    notes: tuple[str, ...] = ()
    if data and not named.path and definition.subsets and not named.reading.subsets:
        parts, notes = _in_copy(named, parts, data)
    elif len(parts) > 1 and data and data.is_file():
        raise InputError(f"{data} is one table. Name one subset, or give the dataset's folder.")
    datasets = [named.dataset(part, needs_audio=part.layout in _AUDIO_IS_THE_SUBJECT) for part in parts]
    is_users = named.is_bare or named.folder is not None
    info = SourceInfo(
        name=definition.name if is_users and datasets[0].copy else definition.source,
        revision=revision_of(datasets),
        licence=None if definition.licence == NOT_STATED else definition.licence,
        citation=None if definition.citation == NOT_STATED else definition.citation,
    )
    # Each of a benchmark's subsets is scored apart, so a small build needs as much of one as of another.
    sample = Sample(spec.limit, spec.seed, spec.kept, equal_subsets=len(parts) > 1)
    loader = DatasetLoader(
        datasets, sample, spec.source_language, language, prefix_ids=is_users and len(parts) > 1
    )
    return OpenedSource(definition.name, info, language, notes, loader)


def _parts_to_translate(named: NamedData, source_language: str) -> list[Definition]:
    """List the subsets that are in the source language. Naming one that is not is an error."""
    parts = [part for part in named.parts if part.language in (None, source_language)]
    if not parts or (named.reading.subsets and len(parts) < len(named.parts)):
        foreign = next(part for part in named.parts if part not in parts)
        raise InputError(
            f"{foreign.name} is not in {language_name(source_language)}, so it cannot be the source. "
            "Choose another, or say which language to translate from."
        )
    return parts


def _recognized(named: NamedData) -> str | None:
    """Name the published benchmark that a Hub id stands for, or that a file or folder is a copy of."""
    path = named.path
    if path is None:
        source = named.definition.source.lower()
        return next((name for name in _RECOGNIZED if shipped(name).source.lower() == source), None)
    if named.reading.columns:
        return None
    if (path / "eval_datas").is_dir() or "eval_datas" in path.resolve().parts[-3:]:
        return "openaudiobench"
    row = next(read_table(path if path.is_file() else table_files(path)[0], named.reading))
    if row.column("other_attributes") or (row.column("audio_id") and row.column("choices")):
        return "mmau"
    has_plain_columns = row.column("question", "answer", "options", "task", "question_ko")
    if row.column("prompt") and isinstance(row.get("audio"), dict) and not has_plain_columns:
        return "voicebench"
    return None


def _in_copy(
    named: NamedData, parts: list[Definition], copy: Path
) -> tuple[list[Definition], tuple[str, ...]]:
    """Keep the subsets that a downloaded copy holds, with a note that names the others."""
    whole = named.definition
    published_splits = {part.name: part.split for part in whole.parts()}

    def is_there(part: Definition) -> bool:
        if copy.is_file():
            names = {copy.stem, copy.parent.name, copy.stem.removesuffix("-test")}
            return part.subset in names or part.config in names
        try:
            return bool(named.dataset(part.replace(split=published_splits[part.name])).files())
        except MissingData:
            return False

    present = list(filter(is_there, parts))
    if not present and whole.layout == "voicebench":
        # Nothing names the subset, so each row's own columns decide its task.
        return replace(named, definition=whole.replace(subsets={}, config=None, split=None)).parts, ()
    if not present:
        raise MissingData(f"{copy} holds none of the subsets of {whole.name}. Check the path.")
    absent = ", ".join(part.subset for part in parts if part not in present)
    if not absent:
        return present, ()
    return present, (f"{copy} lacks these subsets of {whole.name}: {absent}.",)
