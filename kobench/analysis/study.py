"""Reads a set of runs as one study: which of them are one model, and what each scored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import get_args

from kobench.analysis.correction import Labelling, read_labellings
from kobench.analysis.pairing import model_differences
from kobench.analysis.trials import ScoredTrial, ScoreTable, TableReader
from kobench.core.items import SOURCE_LANGUAGE, Condition, Item, Mode
from kobench.core.runs import BenchmarkInfo, Prediction, Run, RunManifest


@dataclass(eq=False)
class Member:
    """A run, under the names that it has in the study."""

    run: Run
    manifest: RunManifest
    model: str
    # By their names in the run. One is renamed if another run has other data under its name.
    benchmarks: dict[str, BenchmarkInfo]
    tables: list[ScoreTable] = field(default_factory=list)


@dataclass
class Study:
    """The score tables of several runs, joined by model.

    The same replies give the same study, however they were split into runs and ordered.
    """

    members: list[Member] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # By model.
    labellings: dict[str, list[Labelling]] = field(default_factory=lambda: defaultdict(list))
    _tables: dict[tuple[str, str, str, str], ScoreTable] = field(default_factory=dict)

    @classmethod
    def of(cls, runs: "Sequence[Run] | Study", reader: TableReader | None = None) -> "Study":
        """Read the runs, each once. A study that has been read already is returned as it is."""
        if isinstance(runs, Study):
            return runs
        study = cls()
        ordered = [run for _, run in sorted({run.folder.resolve(): run for run in runs}.items())]
        labellings = {run.folder: read_labellings(run) for run in ordered}
        reader = reader or TableReader()
        for stored in labellings.values():
            reader.sampled.update(question for labelling in stored for question in labelling.questions)
        for run in ordered:
            manifest = run.manifest()
            member = Member(run, manifest, manifest.model, {info.name: info for info in manifest.benchmarks})
            member.tables = _read(member, reader)
            study._admit(member)
        study._name_models()
        for member in study.members:
            study.labellings[member.model] += labellings[member.run.folder]
        study._match_error_rates()
        pad_statistics(study.tables)
        for table in study.tables:
            _sort(table.trials)
        return study

    @property
    def tables(self) -> list[ScoreTable]:
        return [self._tables[key] for key in sorted(self._tables)]

    def models_of(self, runs: Sequence[Run]) -> list[str]:
        """Name the models that have scores in these runs, in the order of the runs."""
        scored = (member for member in self.members if member.manifest.results)
        names = {member.run.folder.resolve(): member.model for member in scored}
        return list(
            dict.fromkeys(names[run.folder.resolve()] for run in runs if run.folder.resolve() in names)
        )

    def _admit(self, member: Member) -> None:
        """Add a run to the study, as more of a model that it has or else as a new one."""
        self._separate_benchmarks(member)
        namesakes = [other for other in self.members if other.manifest.model == member.manifest.model]
        # A model with the very same settings is the likelier match.
        namesakes.sort(key=lambda other: other.manifest.identity != member.manifest.identity)
        match = next((other for other in namesakes if self._fits(member, other)), None)
        if match:
            member.model = match.model
            if changed := model_differences([match.manifest, member.manifest]):
                self.warnings.append(
                    f"{match.run.folder} and {member.run.folder} are read as one model, "
                    f"{match.manifest.model}, but differ in {', '.join(changed)}."
                )
        elif namesakes:
            # This keeps them apart until `_name_models` has seen every run.
            member.model += f"\n{len(self.members)}"
            self.warnings.append(
                f"{member.run.folder} repeats trials of {namesakes[0].run.folder} with other settings or "
                "results, so the two are listed apart, by their folders' names."
            )
        self.members.append(member)
        for table in member.tables:
            self._merge(member.model, table)

    def _name_models(self) -> None:
        """Give each model its final name, with its folder's where two share a name."""
        firsts = {member.model: member for member in reversed(self.members)}
        stored = [member.manifest.model for member in firsts.values()]
        folders = [member.run.folder for member in firsts.values()]
        names = dict(zip(firsts, distinct_names(stored, folders), strict=True))
        for member in self.members:
            member.model = names[member.model]
        for table in self._tables.values():
            table.model = names[table.model]
        self._tables = {table.key: table for table in self._tables.values()}

    def _separate_benchmarks(self, member: Member) -> None:
        """Rename a run's benchmark if its model was run in the same way on other data of that name."""
        clashing = set()
        for table in member.tables:
            known = self._tables.get(_key(member.model, table))
            has_other_data = known and known.benchmark.revision != table.benchmark.revision
            if known and has_other_data and known.signatures.keys() & table.signatures.keys():
                clashing.add(table.benchmark.name)
        for name in sorted(clashing):
            folder = member.run.folder.resolve()
            is_taken = any(table.benchmark.name == f"{name} ({folder.name})" for table in self.tables)
            label = f"{name} ({folder if is_taken else folder.name})"
            member.benchmarks[name] = member.benchmarks[name].replace(name=label)
            self.warnings.append(f"{name} has other data in {member.run.folder}, and is listed as {label}.")
            for table in member.tables:
                if table.benchmark.name == name:
                    table.benchmark = member.benchmarks[name]

    def _fits(self, member: Member, other: Member) -> bool:
        """Whether a run only adds to what is known of `other`'s model, and contradicts none of it."""
        same_settings = member.manifest.identity == other.manifest.identity
        for table in member.tables:
            known_table = self._tables.get(_key(other.model, table))
            if known_table is None:
                continue
            known = _by_trial(known_table.trials)
            conditions = {condition for _, condition in known}
            for trial in table.trials:
                if twin := known.get((trial.item.id, trial.condition)):
                    both_scored = twin.status == trial.status == "scored"
                    if not same_settings or (both_scored and twin.statistics != trial.statistics):
                        return False
                elif table.metric.name == "macro_f1" and trial.condition in conditions:
                    # Each run numbers the classes in its own way, so their counts cannot be added.
                    return False
        return True

    def _merge(self, model: str, table: ScoreTable) -> None:
        empty = ScoreTable(model, table.benchmark, table.language, table.metric, rescored=table.rescored)
        merged = self._tables.setdefault(_key(model, table), empty)
        merged.trials = _united(merged.trials, table.trials) if merged.trials else table.trials
        merged.manifests += table.manifests
        merged.recognizers |= table.recognizers
        merged.shares_recognizer |= table.shares_recognizer
        for mode, signatures in table.signatures.items():
            merged.signatures[mode] |= signatures

    def _match_error_rates(self) -> None:
        """Add a character error rate beside a word error rate whose other language is scored by character."""
        by_characters = defaultdict(set)
        for table in self.tables:
            if table.metric.name == "cer":
                by_characters[table.model, table.lineage].add(table.language)
        stored = set(self._tables)
        for member in self.members:
            for table in member.tables:
                others = by_characters[member.model, table.lineage] - {table.language}
                has_gap = others and SOURCE_LANGUAGE in {table.language, *others}
                has_cer = (member.model, table.benchmark.name, table.language, "cer") in stored
                if table.metric.name == "wer" and has_gap and not has_cer:
                    self._merge(member.model, _by_character(member, table))


def distinct_names(models: Sequence[str], folders: Sequence[Path]) -> list[str]:
    """Tell models of one name apart by their folders' names, or by their paths where those are equal too."""
    paths = [folder.resolve() for folder in folders]
    with_folders = [f"{model} ({path.name})" for model, path in zip(models, paths, strict=True)]
    names = []
    for model, with_folder, path in zip(models, with_folders, paths, strict=True):
        if models.count(model) == 1:
            names.append(model)
        elif with_folders.count(with_folder) == 1:
            names.append(with_folder)
        else:
            names.append(f"{model} ({path})")
    return names


def pad_statistics(tables: list[ScoreTable]) -> None:
    """Give each metric's statistics one width, since `macro_f1` rows grow as it meets more classes."""
    widths: dict[str, set[int]] = defaultdict(set)
    for table in tables:
        rows = (row for trial in table.trials for row in (trial.statistics, *(trial.wrong_and_right or ())))
        widths[table.metric.name] |= set(map(len, rows)) - {0}
    for table in tables:
        seen = widths[table.metric.name]
        if len(seen) > 1:
            table.trials = [_padded(trial, max(seen)) for trial in table.trials]


def _padded(trial: ScoredTrial, width: int) -> ScoredTrial:
    def pad(row: tuple[float, ...]) -> tuple[float, ...]:
        return row + (0.0,) * (width - len(row))

    ends = trial.wrong_and_right
    return replace(
        trial, statistics=pad(trial.statistics), wrong_and_right=ends and (pad(ends[0]), pad(ends[1]))
    )


def _read(member: Member, reader: TableReader) -> list[ScoreTable]:
    """Read a run's score tables, and add what its manifest says of how they were measured."""
    manifest = member.manifest
    if not manifest.results:
        return []
    tables = reader.read(member.run, member.run.scores(), member.benchmarks)
    for table in tables:
        table.manifests = [manifest]
        for result in manifest.results:
            if (result.benchmark, result.language, result.metric) != table.key[1:]:
                continue
            table.signatures[result.condition].add(result.signature)
            if result.condition == "transcript" and manifest.reference_asr:
                table.recognizers.add(manifest.reference_asr)
                table.shares_recognizer = _hears_with_the_reference(manifest)
    return tables


def _hears_with_the_reference(manifest: RunManifest) -> bool:
    """Whether the model is the reference recognizer, or a cascade that starts with it.

    The same weights make the same mistakes, however they are decoded and wherever they are served.
    """
    listener = manifest.identity.get("parts", [manifest.identity])[0]
    reference = manifest.settings.get("reference_asr") or {}
    if not listener.get("model") or not reference.get("model"):
        return False
    if listener.get("checkpoint") and reference.get("checkpoint"):
        return any(listener[name] == reference[name] for name in ("model", "checkpoint"))
    # A file has many paths, and a server often leaves the owner out of a Hub id.
    return Path(listener["model"]).name.casefold() == Path(reference["model"]).name.casefold()


@dataclass(frozen=True)
class _PartOfRun(Run):
    """A run that yields only some of its items, which are named by benchmark, language and id."""

    wanted: frozenset[tuple[str, str, str]]

    def answered(self) -> Iterator[tuple[Item, Prediction]]:
        for item, prediction in super().answered():
            if (prediction.benchmark, prediction.language, prediction.id) in self.wanted:
                yield item, prediction


def _by_character(member: Member, by_word: ScoreTable) -> ScoreTable:
    """Count by character the errors of the stored replies that the run counted by word."""
    from kobench.evaluation.scoring import measure_run

    benchmark = next(name for name, info in member.benchmarks.items() if info == by_word.benchmark)
    wanted = frozenset((benchmark, by_word.language, trial.item.id) for trial in by_word.trials)
    run = _PartOfRun(member.run.folder, wanted)
    [table] = TableReader().read(run, measure_run(run, "cer"), member.benchmarks)
    return replace(table, signatures=by_word.signatures, manifests=by_word.manifests, rescored=True)


def _key(model: str, table: ScoreTable) -> tuple[str, str, str, str]:
    """Give the key that a table would have if it were this model's."""
    return model, *table.key[1:]


def _sort(trials: list[ScoredTrial]) -> None:
    """Sort trials by question, with q2 before q10, and then by item and condition.

    It sorts by one key at a time, because tuples of keys would take much memory.
    """

    def order(condition: Condition) -> tuple[int, str, int, int, int]:
        mode = get_args(Mode).index(condition.mode)
        return mode, condition.degradation, condition.rotation, condition.prompt, condition.sample

    conditions = sorted({trial.condition for trial in trials}, key=order)
    places = {condition: place for place, condition in enumerate(conditions)}
    trials.sort(key=lambda trial: places[trial.condition])
    trials.sort(key=attrgetter("item.id"))
    trials.sort(key=attrgetter("item.source_id"))
    trials.sort(key=lambda trial: len(trial.item.source_id))


def _by_trial(trials: Iterable[ScoredTrial]) -> dict[tuple[str, Condition], ScoredTrial]:
    return {(trial.item.id, trial.condition): trial for trial in trials}


def _united(old: list[ScoredTrial], new: list[ScoredTrial]) -> list[ScoredTrial]:
    """Join two runs' trials. Where both hold one, a scored trial replaces a failed one."""
    known = _by_trial(old)
    for key, trial in _by_trial(new).items():
        if key not in known or known[key].status != "scored":
            known[key] = trial
    return list(known.values())
