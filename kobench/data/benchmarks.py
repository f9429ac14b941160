"""Benchmarks: shipped ones, a user's YAML or table, a build and a release all load the same way."""

import re
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from kobench.core import storage
from kobench.core.builds import Build, needs_review
from kobench.core.content import cache_home
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE, Drop, Item
from kobench.core.releases import Release, audio_paths, with_audio
from kobench.core.runs import BenchmarkInfo, Run
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.dataset_copies import NotInCopy
from kobench.data.datasets import Dataset, Named, find, revision_of
from kobench.data.item_files import OwnTable, Selection
from kobench.data.layouts.definitions import Definition, read_suite
from kobench.data.layouts.entries import Entry, Outcomes
from kobench.data.layouts.published import has_only_letters
from kobench.data.layouts.reading import PLAIN, read_entries, spread
from kobench.languages.detect import language_code

_LANGUAGE_MARK = re.compile(r"(?:^|[-_. ])(?:en|eng|english|ko|kor|kr|korean|ja|es|zh)(?=$|[-_. ])", re.I)
_WINDOW = 30
# Translators correct a few keys. Ids that are off by one row agree a quarter or half of the time.
_LEAST_AGREEING = 26


@dataclass(frozen=True)
class BenchmarkSpec:
    # Each is a shipped name (`voicebench`, `voicebench/bbh`), a YAML file, a table, a build or a release.
    names: tuple[str, ...] = ()
    suite: str | None = None
    language: str | None = None
    # How many questions to sample, and the seed of that sample.
    limit: int | None = None
    seed: int = field(default=0, kw_only=True)
    # Also load a build's flagged items that nobody has reviewed.
    include_flagged: bool = field(default=False, kw_only=True)
    # False where the model will hear none of the benchmark's audio, so that the text alone is enough.
    needs_audio: bool = True
    reading: ReadOptions = AS_FOUND


class ItemStore:
    """Checked items in a nameless temporary file: memory stays flat, and a kill leaves nothing behind."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._count = 0
        for item in items:
            self._file.write(storage.json_line(item))
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Item]:
        position = 0
        for _ in range(self._count):
            # Each pass keeps its own place, so that several can be under way.
            self._file.seek(position)
            line = self._file.readline()
            position += len(line)
            yield Item.model_validate_json(line)


@dataclass(frozen=True)
class Benchmark:
    info: BenchmarkInfo
    store: ItemStore = field(repr=False)
    # What the user should know, such as rows that were left out.
    notes: tuple[str, ...] = ()

    def items(self) -> Iterator[Item]:
        """With their languages set and their audio paths absolute."""
        return iter(self.store)

    def __len__(self) -> int:
        return len(self.store)


@dataclass(frozen=True)
class _Wanted:
    name: str
    named: Named
    parts: list[Definition]
    # Named by itself, and not as one of a group or suite, so its absence is an error.
    required: bool


def load_benchmarks(spec: BenchmarkSpec) -> list[Benchmark]:
    """Reads and checks every item, so that bad input stops before any model is called."""
    reading = spec.reading
    spec = replace(spec, language=language_code(spec.language) if spec.language else None)
    wanted = _wanted(spec)
    defined = [part for each in wanted if not each.named.path for part in each.parts]
    alone = len({part.source for part in defined}) <= 1
    if reading.revision and not alone:
        raise InputError("--revision pins one dataset, and several were named. Evaluate them one at a time.")
    if reading.data and reading.data.is_file() and len(defined) > 1:
        raise InputError(
            f"{reading.data} is one table. Name its subset, such as --benchmark {defined[0].name}."
        )
    loaded: list[tuple[Benchmark, Path | None]] = []
    absent: dict[str, NotInCopy] = {}
    for each in wanted:
        if path := each.named.path:
            loaded += [(one, path) for one in _load_path(each, path, spec)]
            continue
        datasets = []
        for part in each.parts:
            try:
                dataset = each.named.dataset(part, needs_audio=spec.needs_audio, alone=alone)
                revision_of([dataset])
                datasets.append(dataset)
            except NotInCopy as error:
                absent[part.name] = error
        try:
            if not datasets:
                raise absent[each.parts[0].name]
            loaded.append((_Loader(spec).load(each.name, datasets), None))
        except NotInCopy as error:
            if each.required:
                raise
            absent.setdefault(each.parts[0].name, error)
    if not loaded:
        raise next(iter(absent.values()))
    to_verify = {each.name for each in wanted if each.parts[0].pairing == "verify"}
    first, *others = _with_verified_pairs(
        _with_distinct_names(loaded), to_verify, complete=spec.limit is None
    )
    left_out = f"Left out, because no downloaded copy was found with --data: {', '.join(absent)}."
    return [replace(first, notes=(*first.notes, left_out)) if absent else first, *others]


def _wanted(spec: BenchmarkSpec) -> list[_Wanted]:
    """The benchmarks that the names stand for, in the language asked for."""
    if not spec.names and not spec.suite:
        raise InputError(
            "Name a benchmark with --benchmark or a suite with --suite. `kobench list` shows them."
        )
    in_suite = read_suite(spec.suite).benchmarks if spec.suite else ()
    wanted: dict[object, _Wanted] = {}
    languages = Selection(spec.language)
    for name in dict.fromkeys((*map(str, spec.names), *in_suite)):
        named = find(name, spec.reading, any_folder=False)
        whole, all_parts = named.definition, named.parts
        parts = [part for part in all_parts if not part.language or languages.admits(part.language, "")]
        as_one = named.path or (whole.combined and not named.reading.subsets)
        for title, group in [(whole.name, parts)] if as_one else [(part.name, [part]) for part in parts]:
            required = name not in in_suite and bool(as_one or len(all_parts) == 1)
            if group:
                wanted.setdefault((named.path, named.folder, title), _Wanted(title, named, group, required))
    if not wanted:
        languages.check(spec.suite or spec.names[0])
        raise InputError(f"The suite {spec.suite} lists no benchmark.")
    return list(wanted.values())


def _load_path(wanted: _Wanted, path: Path, spec: BenchmarkSpec) -> Iterator[Benchmark]:
    if Build.is_at(path):
        build, revision = Build.open(path), ""
        for item in build.items():
            revision = fingerprint(revision, item.id, item.content_hash())
        items = (with_audio(item, lambda audio: str(build.path_of(audio))) for item in build.items())
        yield _of_items(path, build.manifest().name, revision, items, spec)
    elif Release.is_at(path):
        manifest = Release(path).manifest()
        yield _of_items(
            path, manifest.name, manifest.content, Release(path).items(cache_home("releases")), spec
        )
    elif Run.is_at(path):
        raise InputError(f"{path} is a run, not a benchmark. Name the build or file that it was made from.")
    else:
        for part in wanted.parts:
            # `quiz_en` and `quiz_ko` are one family.
            family = _LANGUAGE_MARK.sub("", part.name).strip("-_. ") or part.name
            dataset = wanted.named.dataset(part.replace(family=family), needs_audio=spec.needs_audio)
            try:
                # This revision marks a plain file, which may also pair by its ids.
                revision = dataset.revision.replace("files:", "file:")
            except InputError as error:
                hint = f" For a copy of a shipped benchmark, use --benchmark NAME --data {path}."
                raise InputError(f"{error}{hint if path.is_dir() else ''}") from None
            benchmark = _Loader(spec).load(part.name, [dataset])
            yield replace(benchmark, info=benchmark.info.replace(revision=revision))


def _of_items(
    folder: Path, name: str, revision: str, items: Iterator[Item], spec: BenchmarkSpec
) -> Benchmark:
    """A build or a release, with no conversion step."""
    counts: Counter[str] = Counter()
    wanted, split = Selection(spec.language, spec.reading.subsets, spec.limit), spec.reading.split

    def is_scored(item: Item) -> bool:
        if split and (item.facts.split or "test") != split:
            counts[f"items outside the {split} split are not scored"] += 1
        elif not split and item.facts.split in ("train", "dev", "validation"):
            counts["items of the train and dev splits are not scored"] += 1
        elif item.review and item.review.status == "rejected":
            counts["items were rejected before a rebuild changed them, and await a new review"] += 1
        elif needs_review(item) and any(flag.code == "estimated_key" for flag in item.flags):
            counts["items are not scored until a reviewer confirms their estimated keys"] += 1
        elif wanted.admits(item.language, item.subset, item.source_id):
            for path in audio_paths(item) if spec.needs_audio else ():
                if not Path(path).is_file():
                    raise InputError(
                        f"{folder}: the audio of item {item.id} is missing ({path}). "
                        "Run the same `kobench curate` command again."
                    )
            return True
        return False

    store = ItemStore(filter(is_scored, items))
    wanted.check(folder)
    if not store:
        why = "; ".join(f"{count} {what}" for what, count in counts.items()) or "`kobench status` shows why"
        raise InputError(f"{folder} has no test items: {why}.")
    notes = tuple(f"{name}: {count} {what}." for what, count in counts.items())
    return Benchmark(BenchmarkInfo(name=name, family=name, revision=revision[:12]), store, notes)


@dataclass
class _Loader:
    """Reads a benchmark's rows, and says how they differ from what was published."""

    spec: BenchmarkSpec
    notes: list[str] = field(default_factory=list)
    has_ids: bool = True
    first_drop: Drop | None = None

    def load(self, name: str, datasets: list[Dataset]) -> Benchmark:
        """There are several datasets where the definition combines its subsets."""
        definition, revision = datasets[0].definition, revision_of(datasets)
        self.notes += [f"{definition.name}: {note}" for note in definition.notes]
        items = (
            entry.with_audio()
            for _, subsets in groupby(datasets, key=lambda dataset: dataset.language)
            for entry in spread([self._entries(dataset) for dataset in subsets], self.spec.limit)
            if isinstance(entry, Entry)
        )
        store = ItemStore(_distinct(items) if len(datasets) > 1 else items)
        if self.first_drop and not store:
            raise InputError(f"{name} has no usable row. {self.first_drop.reason}")
        if not store:
            raise NotInCopy(
                f"{name} has no rows in {datasets[0].copy or definition.source}. Check the download."
            )
        info = BenchmarkInfo(
            name=name,
            family=definition.family or name,
            paired=definition.pairing == "ids" and self.has_ids,
            revision=revision,
            **definition.model_dump(include={"prompts", "metric", "overall"}),
        )
        return Benchmark(info, store, tuple(self.notes))

    def _entries(self, dataset: Dataset) -> Outcomes:
        definition, spec, name = dataset.definition, self.spec, dataset.definition.name
        is_plain = definition.layout == PLAIN
        # A file is read to its end, since the limit keeps a pair whole wherever its rows are.
        limit = None if is_plain and not dataset.is_streamed else spec.limit
        drops, rows, letters = [], 0, 0
        for outcome in read_entries(dataset, self._own_table, limit, spec.language):
            rows += 1
            if isinstance(outcome, Drop):
                drops.append(outcome.reason)
                self.first_drop = self.first_drop or outcome
                continue
            letters += has_only_letters(outcome.item)
            self.has_ids &= not (is_plain and outcome.id_is_position)
            yield outcome
        if drops:
            self.notes.append(f"{name}: {len(drops)} of {rows} rows are left out. The first: {drops[0]}")
        if letters:
            self.notes.append(
                f"{name}: the options of {letters} items could not be split from the question, "
                "so only a reply's letter counts there."
            )
        if definition.rows not in (None, rows) and spec.limit is None:
            self.notes.append(
                f"{name} has {rows:,} rows here and {definition.rows:,} as published, "
                "so its score is not comparable with published ones."
            )

    def _own_table(self, dataset: Dataset) -> Outcomes:
        return OwnTable(dataset).entries(self.spec.language, self.spec.limit, self.notes)


def _distinct(items: Iterator[Item]) -> Iterator[Item]:
    """Subsets that are combined may each count their ids from one."""
    seen: set[tuple[str, str]] = set()
    for item in items:
        if (item.language, item.id) in seen:
            item = item.replace(metadata=item.metadata | {"published_id": item.id})
            item = item.replace(id=f"{item.subset}-{item.id}", source_id=f"{item.subset}-{item.source_id}")
        seen.add((item.language, item.id))
        yield item


def _with_distinct_names(loaded: list[tuple[Benchmark, Path | None]]) -> list[Benchmark]:
    """Results are filed by name, and two folders may each hold a `metadata.tsv`."""
    counts = Counter(benchmark.info.name for benchmark, _ in loaded)
    named: dict[str, Benchmark] = {}
    for benchmark, path in loaded:
        info = benchmark.info
        name = f"{path.resolve().parent.name}/{info.name}" if counts[info.name] > 1 and path else info.name
        if name in named:
            name = f"{name}-{fingerprint(info.revision, len(named))[:6]}"
        family = info.family if name == info.name else name
        named[name] = replace(benchmark, info=info.replace(name=name, family=family))
    return list(named.values())


def _with_verified_pairs(benchmarks: list[Benchmark], names: set[str], *, complete: bool) -> list[Benchmark]:
    """Settle `paired` for the named benchmarks. `complete` says that no limit cut them short."""
    return [_verified(each, benchmarks, complete) if each.info.name in names else each for each in benchmarks]


def _verified(target: Benchmark, benchmarks: list[Benchmark], complete: bool) -> Benchmark:
    family = [each for each in benchmarks if each.info.family == target.info.family and each is not target]
    source = next((each for each in family if next(each.items()).language == SOURCE_LANGUAGE), None)
    doubt = _doubt(source, target, complete) if source else "its English source is not in this run"
    if doubt is None:
        return replace(target, info=target.info.replace(paired=True))
    return replace(target, notes=(*target.notes, f"{target.info.name}: the gap is unpaired, since {doubt}."))


def _doubt(source: Benchmark, target: Benchmark, complete: bool) -> str | None:
    keys = {item.source_id: item.answers for item in source.items() if item.task in ("choice", "yesno")}
    agreed = [keys[item.source_id] == item.answers for item in target.items() if item.source_id in keys]
    if len(agreed) < _WINDOW or (complete and len(agreed) < len(target)):
        return "too few of its ids can be checked against the English answer keys"
    if any(
        sum(agreed[start : start + _WINDOW]) < _LEAST_AGREEING for start in range(len(agreed) - _WINDOW + 1)
    ):
        return "equal ids have different answer keys"
    numbers = [int(digits[0]) for item in target.items() if (digits := re.search(r"\d+$", item.source_id))]
    if len(target) < len(source) and numbers == list(range(len(target))):
        return "it has fewer rows than its source and no holes in its ids, so they were numbered afresh"
    return None
