"""Benchmarks: shipped ones, a user's YAML or table, a build and a release all load the same way."""

import re
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from kobench.core import storage
from kobench.core.builds import FLAGGED, Build, Release, audio_paths, held_back, needs_review, with_audio
from kobench.core.content import cache_home
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE, Drop, Item
from kobench.core.runs import BenchmarkInfo, Run
from kobench.data import AS_FOUND, MissingData, ReadOptions, hub
from kobench.data.audio_paths import MissingAudio
from kobench.data.datasets import Dataset, NamedData, find, revision_of
from kobench.data.item_files import ItemFilter
from kobench.data.layouts.definitions import PLAIN, Definition, read_suite, with_authors_prompts
from kobench.data.layouts.published import has_only_letters
from kobench.data.loading import DatasetLoader
from kobench.data.sampling import Sample, SampleUnit, sample_order
from kobench.data.yaml_files import read_yaml
from kobench.languages.detect import language_code
from kobench.languages.packs import PACK_FILE, Pack

_LANGUAGE_MARK = re.compile(r"(?:^|[-_. ])(?:en|eng|english|ko|kor|kr|korean|ja|es|zh)(?=$|[-_. ])", re.I)
# The start of the revision of a plain file, which may pair with any other by its ids.
_PLAIN_FILE = "file:"
_TRAINING_SPLITS = ("train", "dev", "validation")
# Ids are taken to pair when this many keys agree in every window of rows. Translators correct a few keys,
# while ids that are off by one row agree a quarter or half of the time.
_LEAST_AGREEING = 26
_WINDOW = 30


@dataclass(frozen=True)
class BenchmarkSpec:
    """Which benchmarks to load, and how much of each."""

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
    """Keeps items in a nameless temporary file, so that memory stays flat and a kill leaves nothing."""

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
    """A loaded benchmark: its checked items, and how to prompt and score them."""

    info: BenchmarkInfo
    store: ItemStore = field(repr=False)
    # What the user should know, such as rows that were left out.
    notes: tuple[str, ...] = ()

    def items(self) -> Iterator[Item]:
        """Yield the items, with their languages set and their audio paths absolute."""
        return iter(self.store)

    def __len__(self) -> int:
        return len(self.store)


@dataclass(frozen=True)
class _BenchmarkRequest:
    """One benchmark to load. It has several parts where its definition combines its subsets."""

    name: str
    named: NamedData
    parts: list[Definition]
    # Named by itself, and not as one of a group or suite, so its absence is an error.
    required: bool


def load_benchmarks(spec: BenchmarkSpec) -> list[Benchmark]:
    """Read and check every wanted item, so that bad input stops before any model is called.

    A member of a suite or a group whose data cannot be had is left out, and a note names it.
    """
    spec = replace(spec, language=language_code(spec.language) if spec.language else None)
    requests = _requests(spec)
    is_one_dataset = _is_one_dataset(requests, spec.reading)
    loaded: list[Benchmark] = []
    paths: list[Path | None] = []
    missing: dict[str, InputError] = {}
    for request in requests:
        path = request.named.path
        if path:
            benchmarks = _load_path(request, path, spec, loaded)
        else:
            benchmarks = _load_defined(request, spec, loaded, missing, is_one_dataset)
        loaded += benchmarks
        paths += [path] * len(benchmarks)
    if not loaded:
        raise next(iter(missing.values()))
    loaded = _with_distinct_names(loaded, paths)
    to_verify = {request.name for request in requests if request.parts[0].pairing == "verify"}
    for index, benchmark in enumerate(loaded):
        if benchmark.info.name in to_verify:
            loaded[index] = _with_verified_pairing(benchmark, loaded)
    if missing:
        note = (
            f"Left out, since their data was not found: {', '.join(missing)}. {next(iter(missing.values()))}"
        )
        loaded[0] = replace(loaded[0], notes=(*loaded[0].notes, note))
    return loaded


def _requests(spec: BenchmarkSpec) -> list[_BenchmarkRequest]:
    """List the benchmarks that the names and the suite stand for, in the language asked for."""
    if not spec.names and not spec.suite:
        raise InputError(
            "Name a benchmark with --benchmark or a suite with --suite. `kobench list` shows them."
        )
    in_suite = read_suite(spec.suite).benchmarks if spec.suite else ()
    requests: dict[object, _BenchmarkRequest] = {}
    wanted = ItemFilter(spec.language)
    for name in dict.fromkeys((*map(str, spec.names), *in_suite)):
        named = find(name, spec.reading, any_folder=False)
        whole, all_parts = named.definition, named.parts
        parts = [part for part in all_parts if not part.language or wanted.admits_language(part.language)]
        is_one_benchmark = bool(named.path or (whole.combined and not named.reading.subsets))
        groups = {whole.name: parts} if is_one_benchmark else {part.name: [part] for part in parts}
        required = name not in in_suite and (is_one_benchmark or len(all_parts) == 1)
        for title, group in groups.items():
            if group:
                requests.setdefault(
                    (named.path, named.folder, title), _BenchmarkRequest(title, named, group, required)
                )
    if not requests:
        wanted.check(spec.suite or spec.names[0])
        raise InputError(f"The suite {spec.suite} lists no benchmark.")
    return list(requests.values())


def _is_one_dataset(requests: list[_BenchmarkRequest], reading: ReadOptions) -> bool:
    """Say whether the definitions all read one dataset, and refuse options that suit only one."""
    parts = [part for request in requests if not request.named.path for part in request.parts]
    is_one = len({part.source for part in parts}) <= 1
    if reading.revision and not is_one:
        raise InputError("--revision pins one dataset, and several were named. Evaluate them one at a time.")
    if reading.data and reading.data.is_file() and len(parts) > 1:
        raise InputError(
            f"{reading.data} is one table. Name its subset, such as --benchmark {parts[0].name}."
        )
    return is_one


def _load_defined(
    request: _BenchmarkRequest,
    spec: BenchmarkSpec,
    earlier: list[Benchmark],
    missing: dict[str, InputError],
    is_one_dataset: bool,
) -> list[Benchmark]:
    """Load a benchmark that a YAML file or a Hub id defines. What cannot be found is added to `missing`."""
    datasets = []
    for part in request.parts:
        try:
            dataset = request.named.dataset(part, needs_audio=spec.needs_audio, alone=is_one_dataset)
            # Asking for its revision shows whether it is there.
            revision_of([dataset])
            datasets.append(dataset)
        except MissingData as error:
            missing[part.name] = error
    try:
        if not datasets:
            raise missing[request.parts[0].name]
        pair = _sampled_relative(datasets[0].definition.family or request.name, earlier)
        return [_load_datasets(request.name, datasets, spec, pair)]
    except (MissingData, MissingAudio) as error:
        is_users_fault = isinstance(error, MissingAudio) and request.named.folder is not None
        if request.required or is_users_fault:
            raise
        if datasets:
            missing[request.name] = error
        return []


def _load_path(
    request: _BenchmarkRequest, path: Path, spec: BenchmarkSpec, earlier: list[Benchmark]
) -> list[Benchmark]:
    """Load a build, a release, a table, or a folder of tables."""
    if Build.is_at(path) or Release.is_at(path):
        return [_load_stored(path, spec)]
    if Run.is_at(path):
        raise InputError(f"{path} is a run, not a benchmark. Name the build or file that it was made from.")
    benchmarks = []
    for part in request.parts:
        # `quiz_en` and `quiz_ko` are one family.
        family = _LANGUAGE_MARK.sub("", part.name).strip("-_. ") or part.name
        dataset = request.named.dataset(part.replace(family=family), needs_audio=spec.needs_audio)
        try:
            revision = dataset.revision.replace("files:", _PLAIN_FILE)
        except InputError as error:
            hint = f" For a copy of a shipped benchmark, use --benchmark NAME --data {path}."
            raise InputError(f"{error}{hint if path.is_dir() else ''}") from None
        pair = _sampled_relative(family, earlier)
        benchmark = _load_datasets(part.name, [dataset], spec, pair)
        if pair is None and (pair := _sampled_file_in_other_language(benchmark, earlier)):
            # A table's languages are known only once it has been read.
            benchmark = _load_datasets(part.name, [dataset], spec, pair)
        benchmarks.append(replace(benchmark, info=benchmark.info.replace(revision=revision)))
    return benchmarks


def _load_stored(folder: Path, spec: BenchmarkSpec) -> Benchmark:
    """Load a build or a release, which already holds items."""
    items: Iterator[Item]
    if Build.is_at(folder):
        build = Build.open(folder)
        name, revision = build.manifest().name, ""
        for item in build.items():
            revision = fingerprint(revision, item.id, item.content_hash())
        selection = _StoredSelection(folder, spec, held_back(build.items(), spec.include_flagged))
        selection.choose(build.items())
        items = (with_audio(item, lambda audio: str(build.path_of(audio))) for item in build.items())
    else:
        release = Release(folder)
        name, revision = release.manifest().name, release.manifest().content
        # Whoever made the release has already chosen whether it holds flagged items.
        selection = _StoredSelection(folder, spec, held_back(release.items(), include_flagged=True))
        selection.choose(release.items())
        items = release.items(cache_home("releases"))
    store = ItemStore(filter(selection.takes, items))
    info = BenchmarkInfo(
        name=name,
        family=name,
        revision=revision[:12],
        left_out_flagged=dict(selection.flagged_items),
        flagged_pairs=len(selection.flagged_questions),
        sample=f"{spec.limit}@{spec.seed}" if selection.is_sample else "",
        language_pack=_language_pack(folder / PACK_FILE),
    )
    return Benchmark(
        info, store, tuple(f"{name}: {count} {why}." for why, count in selection.left_out.items())
    )


def _language_pack(path: Path | None) -> dict[str, Any]:
    """Read the words with which a build or release is prompted and scored, if it brings such a file."""
    if path is None or not path.is_file():
        return {}
    return read_yaml(path, Pack).model_dump(mode="json", exclude={"questions", "rulebook"})


class _StoredSelection:
    """Decides which items of a build or release are scored, and counts the others."""

    def __init__(self, folder: Path, spec: BenchmarkSpec, held: dict[str, str]) -> None:
        self._folder, self._spec, self._held = folder, spec, held
        self._wanted = ItemFilter(spec.language, spec.reading.subsets)
        self._chosen: set[str] = set()
        self.is_sample = False
        # By language, the items that are flagged or paired with a flagged one, and their source ids.
        self.flagged_items: Counter[str] = Counter()
        self.flagged_questions: set[str] = set()
        # Items that are left out for other reasons, counted by the end of a sentence that gives the reason.
        self.left_out: Counter[str] = Counter()

    def choose(self, items: Iterable[Item]) -> None:
        """Look through all the items, and choose the questions to score."""
        units = []
        for item in items:
            if not self._wanted.admits_subset(item.subset):
                continue
            # Unfit items stay in the order, so that reviewing one does not change the rest of the sample.
            if self._spec.limit is not None:
                units.append(SampleUnit.of(item))
            if not self._wanted.admits_language(item.language):
                continue
            reason = self._reason_to_leave_out(item)
            if reason == FLAGGED:
                self.flagged_items[item.language] += 1
                self.flagged_questions.add(item.source_id)
            elif reason:
                self.left_out[reason] += 1
            else:
                self._chosen.add(item.source_id)
        self._wanted.check(self._folder)
        if not self._chosen:
            raise InputError(f"{self._folder} has no test items: {self._why_none()}")
        if self._spec.limit is not None and self._spec.limit < len(self._chosen):
            order = [name for name in sample_order(units, self._spec.seed) if name in self._chosen]
            self._chosen, self.is_sample = set(order[: self._spec.limit]), True

    def takes(self, item: Item) -> bool:
        """Say whether an item is scored. One that is, and lacks its audio, is an error."""
        is_wanted = self._wanted.admits_subset(item.subset) and self._wanted.admits_language(item.language)
        if not is_wanted or item.source_id not in self._chosen or self._reason_to_leave_out(item):
            return False
        for path in audio_paths(item):
            if self._spec.needs_audio and not Path(path).is_file():
                raise InputError(
                    f"{self._folder}: the audio of item {item.id} is missing ({path}). "
                    "Run the same `kobench curate` command again."
                )
        return True

    def _reason_to_leave_out(self, item: Item) -> str | None:
        """Give `FLAGGED`, or the end of a sentence on why such items are not scored, or None."""
        split, held = self._spec.reading.split, self._held.get(item.source_id)
        if split and (item.facts.split or "test") != split:
            return f"items outside the {split} split are not scored"
        if not split and item.facts.split in _TRAINING_SPLITS:
            return "items of the train and dev splits are not scored"
        if needs_review(item) and any(flag.code == "estimated_key" for flag in item.flags):
            return "items are not scored until a reviewer confirms their estimated keys"
        if held in (None, FLAGGED):
            return held
        return f"items are not scored, because they or their pairs are held back: {held}"

    def _why_none(self) -> str:
        """Explain why no item is left to score, and what to do."""
        reasons = [f"{count} {why}" for why, count in self.left_out.items()]
        if not self.flagged_items:
            return ("; ".join(reasons) or "`kobench status` shows why") + "."
        reasons.insert(
            0, f"{self.flagged_items.total()} items are {FLAGGED}, or are paired with such an item"
        )
        return (
            f"{'; '.join(reasons)}. Review them with `kobench review push {self._folder}`, "
            "or score them as they are with --include-flagged."
        )


def _load_datasets(
    name: str, datasets: list[Dataset], spec: BenchmarkSpec, pair: Benchmark | None
) -> Benchmark:
    """Read a benchmark's rows as items, and note how they differ from what was published.

    A sample takes the questions of `pair`, which is the same set in another language, before any other.
    """
    definition = datasets[0].definition
    if definition.prompt_file and definition.files:
        definition = with_authors_prompts(definition, datasets[0].files()[0])
    if definition.protocol and "" in spec.reading.columns.values():
        # Hiding a column changes what the model is sent.
        definition = definition.replace(protocol=definition.protocol.replace(wording="changed"))
    kept = {item.source_id: "" for item in pair.items()} if pair and definition.pairing != "none" else {}
    sample = Sample(spec.limit, spec.seed, kept)
    # A limit holds for each language.
    languages = groupby(datasets, key=lambda dataset: dataset.language)
    loaders = [DatasetLoader(list(group), sample, spec.language) for _, group in languages]
    counts = {dataset.definition.name: _RowCount(dataset.definition) for dataset in datasets}

    def items() -> Iterator[Item]:
        for loader in loaders:
            for dataset, outcome in loader:
                count = counts[dataset.definition.name]
                count.rows += 1
                if isinstance(outcome, Drop):
                    count.drop_reasons.append(outcome.reason)
                    continue
                count.with_only_letters += has_only_letters(outcome.item)
                count.lacks_ids |= outcome.id_is_position and dataset.definition.layout == PLAIN
                yield outcome.with_audio()

    store = ItemStore(items())
    if not store:
        reasons = [reason for count in counts.values() for reason in count.drop_reasons]
        if reasons:
            raise InputError(f"{name} has no usable row. {reasons[0]}")
        raise MissingData(
            f"{name} has no rows in {datasets[0].copy or definition.source}. Check the download."
        )
    is_sample = any(loader.is_sample for loader in loaders)
    # A streamed set is sampled from a few row groups, so its sample is not that of a downloaded copy.
    route = "/streamed" if datasets[0].is_streamed else ""
    info = BenchmarkInfo(
        name=name,
        family=definition.family or name,
        paired=definition.pairing == "ids" and not any(count.lacks_ids for count in counts.values()),
        revision=revision_of(datasets),
        prompts=definition.prompts,
        protocol=definition.protocol,
        metric=definition.metric,
        overall=definition.overall,
        sample=f"{spec.limit}@{spec.seed}{route}" if is_sample else "",
        language_pack=_language_pack(_pack_on_hub(datasets[0])),
    )
    notes = [f"{definition.name}: {note}" for note in definition.notes]
    notes += [note for loader in loaders for note in loader.notes]
    notes += [note for count in counts.values() for note in count.notes(is_sample)]
    return Benchmark(info, store, tuple(notes))


def _pack_on_hub(dataset: Dataset) -> Path | None:
    """Fetch the language pack of a release that was pushed to the Hub. Other datasets have none."""
    if not dataset.is_streamed or dataset.definition.layout != PLAIN:
        return None
    return hub.file_if_present(dataset.definition.source, dataset.revision, PACK_FILE)


def _sampled_relative(family: str, earlier: list[Benchmark]) -> Benchmark | None:
    """Find a benchmark of this family from which a sample has already been drawn."""
    return next((other for other in earlier if other.info.family == family and other.info.sample), None)


def _sampled_file_in_other_language(table: Benchmark, earlier: list[Benchmark]) -> Benchmark | None:
    """Find the sampled table that a gap would pair with this one by ids, whatever the two are called."""
    if not (table.info.sample and table.info.paired):
        return None
    languages = {item.language for item in table.items()}
    for other in reversed(earlier):
        can_pair = other.info.revision.startswith(_PLAIN_FILE) and other.info.sample and other.info.paired
        if can_pair and languages.isdisjoint(item.language for item in other.items()):
            return other
    return None


@dataclass
class _RowCount:
    """What became of one subset's rows."""

    definition: Definition
    rows: int = 0
    drop_reasons: list[str] = field(default_factory=list)
    with_only_letters: int = 0
    lacks_ids: bool = False

    def notes(self, is_sample: bool) -> Iterator[str]:
        """Tell the user how this subset differs from the published one."""
        name, published = self.definition.name, self.definition.rows
        if self.drop_reasons:
            yield (
                f"{name}: {len(self.drop_reasons)} of {self.rows} rows are left out. "
                f"The first: {self.drop_reasons[0]}"
            )
        if self.with_only_letters:
            yield (
                f"{name}: the options of {self.with_only_letters} items could not be split from the "
                "question, so only a reply's letter counts there."
            )
        if published not in (None, self.rows) and not is_sample:
            yield (
                f"{name} has {self.rows:,} rows here and {published:,} as published, "
                "so its score is not comparable with published ones."
            )


def _with_distinct_names(benchmarks: list[Benchmark], paths: list[Path | None]) -> list[Benchmark]:
    """Rename benchmarks that share a name, as two folders' `metadata.tsv` do. Results are filed by name."""
    counts = Counter(benchmark.info.name for benchmark in benchmarks)
    renamed: dict[str, Benchmark] = {}
    for benchmark, path in zip(benchmarks, paths, strict=True):
        info, name = benchmark.info, benchmark.info.name
        if counts[name] > 1 and path:
            name = f"{path.resolve().parent.name}/{name}"
        if name in renamed:
            name = f"{name}-{fingerprint(info.revision, len(renamed))[:6]}"
        family = info.family if name == info.name else name
        renamed[name] = replace(benchmark, info=info.replace(name=name, family=family))
    return list(renamed.values())


def _with_verified_pairing(target: Benchmark, benchmarks: list[Benchmark]) -> Benchmark:
    """Mark a benchmark as paired if its answer keys show that its ids are those of its English source."""
    doubt: str | None = "its English source is not in this run"
    for source in benchmarks:
        is_relative = source is not target and source.info.family == target.info.family
        if is_relative and next(source.items()).language == SOURCE_LANGUAGE:
            doubt = _doubt_about_ids(source, target)
            break
    if doubt is None:
        return replace(target, info=target.info.replace(paired=True))
    return replace(target, notes=(*target.notes, f"{target.info.name}: the gap is unpaired, since {doubt}."))


def _doubt_about_ids(source: Benchmark, target: Benchmark) -> str | None:
    """Give a reason not to pair two benchmarks by their ids, or None if their keys bear the ids out."""
    keys = {item.source_id: item.answers for item in source.items() if item.task in ("choice", "yesno")}
    agreed = [keys[item.source_id] == item.answers for item in target.items() if item.source_id in keys]
    is_whole = not (source.info.sample or target.info.sample)
    if len(agreed) < _WINDOW or (is_whole and len(agreed) < len(target)):
        return "too few of its ids can be checked against the English answer keys"
    windows = (agreed[start : start + _WINDOW] for start in range(len(agreed) - _WINDOW + 1))
    if any(sum(window) < _LEAST_AGREEING for window in windows):
        return "equal ids have different answer keys"
    numbers = [int(digits) for item in target.items() for digits in re.findall(r"\d+$", item.source_id)]
    if len(target) < len(source) and numbers == list(range(len(target))):
        return "it has fewer rows than its source and no holes in its ids, so they were numbered afresh"
    return None
