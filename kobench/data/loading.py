"""The one loader from a dataset's rows to entries.

It runs the dataset's layout, makes ids unique, draws the sample, and keeps what came from the Hub.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from kobench import __version__
from kobench.core import storage
from kobench.core.builds import audio_paths
from kobench.core.content import cache_home
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Drop, Item, Record
from kobench.data import hub
from kobench.data.datasets import Dataset
from kobench.data.item_files import BenchmarkTable, SourceTable, is_blend, read_blend
from kobench.data.layouts import Entry, Parsed, Provided, published
from kobench.data.layouts.definitions import PLAIN
from kobench.data.sampling import Sample, SampleUnit, sample_order
from kobench.data.tables.rows import Position, Row

Layout = Callable[[Dataset], Parsed]

LAYOUTS: dict[str, Layout] = {
    "voicebench": published.read_voicebench,
    "voicebench-ja": published.read_voicebench_ja,
    "mtbench": published.read_mtbench,
    "openaudiobench": published.read_openaudiobench,
    "mmau": published.read_mmau,
    "televal": published.read_televal,
    "corpus": published.read_transcribed_clips,
    "fleurs": published.read_fleurs,
    "hike": published.read_hike,
    "kaldi": published.read_kaldi_transcripts,
    "ksponspeech": published.read_ksponspeech,
    "labels": published.read_labelled_clips,
    "koala": published.read_koala,
    "koala-sca-qa": published.read_koala,
    "koala-pa-qa": published.read_koala,
}
# In a streamed set that pairs with another language, this many consecutive ids count as one block.
_IDS_PER_BLOCK = 25


class _ReadingSummary(Record):
    """What a reading found out besides its entries."""

    is_sample: bool = False
    notes: tuple[str, ...] = ()


class _CachedRow(Record):
    """One line of the cache of a streamed set: an entry, a drop or, at the end, the summary."""

    dataset: int = 0
    item: Item | None = None
    provided: Provided | None = None
    keep_audio: bool = False
    id_is_position: bool = False
    drop: Drop | None = None
    summary: _ReadingSummary | None = None


@dataclass(frozen=True, slots=True)
class _SurveyedRow:
    """A row as the first pass saw it: where it is, and what decides whether the sample takes it."""

    dataset: int
    position: Position
    unit: SampleUnit
    is_usable: bool
    # Whether its text, and whether its id, is that of a question in `Sample.kept`. Such rows are taken first.
    likeness: tuple[bool, bool]


@dataclass
class DatasetLoader:
    """Reads one benchmark or source, which may be made of several datasets. It can be read many times."""

    datasets: list[Dataset]
    sample: Sample
    # For a benchmark, the only language to keep. For a source, the language that it is written in.
    language: str | None = None
    # Given for a source alone: the language that it will be translated into.
    target: str | None = None
    # Start every id with its subset's name, since a user's subsets may each count from one.
    prefix_ids: bool = False

    def __post_init__(self) -> None:
        # Both are known once the entries have been read to their end.
        self.is_sample = False
        self.notes: list[str] = []
        self._first_dataset_of_id: dict[tuple[str, str], int] = {}

    def __iter__(self) -> Iterator[tuple[Dataset, Entry | Drop]]:
        """Yield the wanted entries in their files' order, with a drop for each unusable row among them."""
        is_streamed = all(dataset.is_streamed for dataset in self.datasets)
        outcomes = self._read_cached() if is_streamed else self._read()
        for index, outcome in outcomes:
            yield self.datasets[index], outcome

    def _read(self) -> Iterator[tuple[int, Entry | Drop]]:
        """Read the datasets themselves, and yield each wanted entry or drop with its dataset's index."""
        for index, dataset in enumerate(self.datasets):
            if self.sample.limit is None:
                outcomes = (outcome for _, outcome in self._parse(index, dataset))
                yield from ((index, outcome) for outcome in outcomes if self._wants(outcome))
                continue
            chosen = self._chosen[index]
            rows = self._parse(index, replace(dataset, rows_in_full=chosen))
            taken = (outcome for row, outcome in rows if row.position in chosen)
            # Counting first stops the reading at the last row that was chosen.
            for _, outcome in zip(chosen, taken, strict=False):
                yield index, outcome

    def _wants(self, outcome: Entry | Drop) -> bool:
        language = outcome.item.language if isinstance(outcome, Entry) else outcome.language
        return self.target is not None or self.language in (None, language)

    @cached_property
    def _layouts(self) -> list[Layout]:
        return [self._layout_of(dataset) for dataset in self.datasets]

    def _layout_of(self, dataset: Dataset) -> Layout:
        """Choose the function that turns a dataset's rows into entries."""
        definition = dataset.definition
        if definition.layout == PLAIN and self.language and self.target:
            if is_blend(dataset):
                return partial(read_blend, source=self.language, target=self.target)
            return SourceTable(dataset, self.language, self.target).read
        if definition.layout == PLAIN:
            table = BenchmarkTable(dataset, self.language)
            self.notes += table.notes
            return table.read
        if definition.layout not in LAYOUTS:
            raise InputError(
                f"{definition.layout!r} is not a layout. Use one of: {PLAIN}, {', '.join(LAYOUTS)}."
            )
        if not dataset.language:
            raise InputError(f"{definition.name} has no 'language'. Add one to its YAML file.")
        return LAYOUTS[definition.layout]

    def _parse(self, index: int, dataset: Dataset) -> Parsed:
        """Run a dataset's layout, and give each item a unique id and the values that its definition sets."""
        definition = dataset.definition
        prefix = f"{definition.subset}-" if self.prefix_ids else ""
        uses: Counter[int] = Counter()
        for row, outcome in self._layouts[index](dataset):
            if isinstance(outcome, Drop):
                yield row, outcome.replace(source_id=prefix + outcome.source_id)
                continue
            item = outcome.item
            # Hashes take a tenth of the memory that the ids would.
            key = hash((item.language, item.id))
            uses[key] += 1
            # Published sets repeat ids, as FLEURS does for each reader of a sentence. The source id stays.
            repeat = f"#{uses[key]}" if uses[key] > 1 else ""
            item = item.replace(
                id=prefix + item.id + repeat,
                source_id=prefix + item.source_id,
                subset=item.subset or (definition.subset if definition.combined else ""),
                instruction=item.instruction or definition.instruction,
                metadata=definition.metadata | item.metadata,
            )
            yield row, replace(outcome, item=self._apart_from_other_subsets(item, index))

    def _apart_from_other_subsets(self, item: Item, index: int) -> Item:
        """Rename an item whose id an earlier subset of the same benchmark has used."""
        if len(self.datasets) == 1 or self.target is not None:
            return item
        if self._first_dataset_of_id.setdefault((item.language, item.id), index) == index:
            return item
        return item.replace(
            id=f"{item.subset}-{item.id}",
            source_id=f"{item.subset}-{item.source_id}",
            metadata=item.metadata | {"published_id": item.id},
        )

    @cached_property
    def _chosen(self) -> list[frozenset[Position]]:
        """Choose the sample's rows in each dataset, from one pass over the text that touches no audio."""
        units: list[SampleUnit] = []
        questions: dict[str, list[_SurveyedRow]] = {}
        for index in range(len(self.datasets)):
            for surveyed, is_wanted in self._survey(index):
                # Other languages shape the order too, so that each language alone gets the same questions.
                units.append(surveyed.unit)
                if is_wanted:
                    questions.setdefault(surveyed.unit.source_id, []).append(surveyed)
        order = sample_order(units, self.sample.seed, equal_subsets=self.sample.equal_subsets)
        ordered = [questions[source_id] for source_id in order if source_id in questions]
        ordered.sort(key=lambda rows: rows[0].likeness, reverse=True)
        chosen: list[set[Position]] = [set() for _ in self.datasets]
        taken = 0
        for rows in ordered:
            is_usable = any(row.is_usable for row in rows)
            if taken == self.sample.limit:
                self.is_sample |= is_usable
                continue
            if is_usable:
                taken += 1
            for row in rows:
                chosen[row.dataset].add(row.position)
        return [frozenset(positions) for positions in chosen]

    def _survey(self, index: int) -> Iterator[tuple[_SurveyedRow, bool]]:
        """Describe each row of a dataset for the sampler, and say whether it is in the wanted language."""
        dataset = self.datasets[index]
        kept_texts = set(self.sample.kept.values()) - {""}
        row_groups: dict[str, int] = {}
        usable = 0
        for row, outcome in self._parse(index, dataset.skimmed()):
            if row.block == hub.PAST_SURVEY and usable >= (self.sample.limit or 0):
                self.is_sample = True
                self.notes.append(
                    f"{dataset.definition.name} is too large to look through, so its sample is drawn from "
                    f"its first {usable:,} rows. A downloaded copy, given with --data, is sampled whole."
                )
                return
            is_usable, is_wanted = isinstance(outcome, Entry), self._wants(outcome)
            if is_usable and is_wanted:
                usable += 1
            unit = _sample_unit(dataset, row, outcome, row_groups)
            text = ""
            if isinstance(outcome, Entry):
                text = outcome.item.question or outcome.item.instruction
            # A question is known by its words before its id, since authors renumber their rows.
            likeness = (text in kept_texts, unit.source_id in self.sample.kept)
            yield _SurveyedRow(index, row.position, unit, is_usable, likeness), is_wanted

    def _read_cached(self) -> Iterator[tuple[int, Entry | Drop]]:
        """Read from the Hub once. The cache is kept by commit and by everything that decides the entries."""
        datasets = [
            (dataset.revision, dataset.definition.model_dump(mode="json"), dataset.needs_audio, dataset.only)
            for dataset in self.datasets
        ]
        key = fingerprint(__version__, datasets, asdict(self.sample), self.language, self.target)
        path = cache_home("datasets", f"{key}.jsonl")
        if not path.is_file() or not all(map(_has_its_audio, _cached_rows(path))):
            storage.write_records(path, self._rows_to_cache())
        for cached in _cached_rows(path):
            if cached.item:
                audio = Path(cached.item.audio) if cached.item.audio else None
                item = cached.item.replace(audio=None)
                entry = Entry(item, audio, cached.provided, cached.keep_audio, cached.id_is_position)
                yield cached.dataset, entry
            elif cached.drop:
                yield cached.dataset, cached.drop
            elif cached.summary:
                self.is_sample, self.notes = cached.summary.is_sample, list(cached.summary.notes)

    def _rows_to_cache(self) -> Iterator[_CachedRow]:
        """Read the entries in the form in which they are cached, with their clips unpacked."""
        for index, outcome in self._read():
            if isinstance(outcome, Drop):
                yield _CachedRow(dataset=index, drop=outcome)
                continue
            yield _CachedRow(
                dataset=index,
                item=outcome.with_audio(),
                provided=outcome.provided,
                keep_audio=outcome.keep_audio,
                id_is_position=outcome.id_is_position,
            )
        yield _CachedRow(summary=_ReadingSummary(is_sample=self.is_sample, notes=tuple(self.notes)))


def _sample_unit(dataset: Dataset, row: Row, outcome: Entry | Drop, row_groups: dict[str, int]) -> SampleUnit:
    """Describe one row for the sampler. `row_groups` numbers a streamed set's row groups as they appear."""
    definition = dataset.definition
    if isinstance(outcome, Drop):
        unit = SampleUnit(outcome.source_id, definition.subset, language=outcome.language)
    elif definition.layout != PLAIN and outcome.item.id != outcome.item.source_id:
        return SampleUnit(outcome.item.id, is_reserve=True)
    else:
        unit = SampleUnit.of(outcome.item, definition.subset)
    if not row.block:
        return unit
    if row.block == hub.PAST_SURVEY:
        return replace(unit, is_reserve=True)
    numbered = re.fullmatch(r"(.*?)(\d{1,9})", unit.source_id)
    if numbered and definition.family and definition.pairing != "none":
        # The other language's row groups begin at other questions, but its ids are the same.
        return replace(unit, block=(numbered[1], int(numbered[2]) // _IDS_PER_BLOCK))
    return replace(unit, block=("", row_groups.setdefault(row.block, len(row_groups))))


def _cached_rows(path: Path) -> Iterator[_CachedRow]:
    return storage.read_records(path, _CachedRow, "Delete it: it is only a cache.")


def _has_its_audio(cached: _CachedRow) -> bool:
    return cached.item is None or all(Path(path).is_file() for path in audio_paths(cached.item))
