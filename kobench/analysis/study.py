"""Reads a set of runs as one study: which are the same model, and what each scored."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import get_args

from kobench.analysis.corrections import Labelling, read_labellings
from kobench.analysis.sheets import Outcome, Selection, Sheet, SheetReader
from kobench.core.conditions import Condition, Mode
from kobench.core.items import SOURCE_LANGUAGE
from kobench.core.runs import BenchmarkInfo, Run, RunManifest

_MODES = get_args(Mode)


@dataclass(eq=False)
class Member:
    """A run, under the names that it has in the study."""

    run: Run
    manifest: RunManifest
    model: str
    # By their names in the run. One is renamed if another run has other data under its name.
    benchmarks: dict[str, BenchmarkInfo]
    sheets: list[Sheet] = field(default_factory=list)


@dataclass
class Study:
    """The same replies give the same study, however they were split into runs and ordered."""

    members: list[Member] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # By model.
    labellings: dict[str, list[Labelling]] = field(default_factory=lambda: defaultdict(list))
    _sheets: dict[tuple[str, str, str, str], Sheet] = field(default_factory=dict)

    @classmethod
    def of(cls, runs: "Sequence[Run] | Study", reader: SheetReader | None = None) -> "Study":
        if isinstance(runs, Study):
            return runs
        study = cls()
        ordered = [run for _, run in sorted({run.folder.resolve(): run for run in runs}.items())]
        labellings = [read_labellings(run) for run in ordered]
        reader = reader or SheetReader()
        reader.sampled = {question for own in labellings for each in own for question in each.questions}
        for run in ordered:
            manifest = run.manifest()
            member = Member(run, manifest, manifest.model, {info.name: info for info in manifest.benchmarks})
            member.sheets = _read(member, reader)
            study._admit(member)
        study._name_models()
        for member, own in zip(study.members, labellings, strict=True):
            study.labellings[member.model] += own
        study._match_error_rates()
        pad_statistics(study.sheets)
        for sheet in study.sheets:
            _sort(sheet.outcomes)
        return study

    @property
    def sheets(self) -> list[Sheet]:
        return [self._sheets[key] for key in sorted(self._sheets)]

    def _admit(self, member: Member) -> None:
        self._separate_benchmarks(member)
        namesakes = [other for other in self.members if other.manifest.model == member.manifest.model]
        # A model with the very same settings is the likelier match.
        namesakes.sort(key=lambda other: other.manifest.identity != member.manifest.identity)
        match = next((other for other in namesakes if self._fits(member, other)), None)
        if match:
            member.model = match.model
            if changed := _changed(member.manifest.identity, match.manifest.identity):
                self.warnings.append(
                    f"{match.run.folder} and {member.run.folder} are read as one model, "
                    f"{match.manifest.model}, but differ in {', '.join(changed)}."
                )
        elif namesakes:
            # Until `_name_models` has seen every run.
            member.model += f"\n{len(self.members)}"
            self.warnings.append(
                f"{member.run.folder} repeats trials of {namesakes[0].run.folder} with other settings or "
                "results, so the two are listed apart, by their folders' names."
            )
        self.members.append(member)
        for sheet in member.sheets:
            self._merge(member.model, sheet)

    def _name_models(self) -> None:
        firsts = {member.model: member for member in reversed(self.members)}
        stored, folders = (
            [each.manifest.model for each in firsts.values()],
            [each.run.folder for each in firsts.values()],
        )
        names = dict(zip(firsts, told_apart(stored, folders), strict=True))
        for member in self.members:
            member.model = names[member.model]
        for sheet in self._sheets.values():
            sheet.model = names[sheet.model]
        self._sheets = {sheet.key: sheet for sheet in self._sheets.values()}

    def _separate_benchmarks(self, member: Member) -> None:
        """Two files may share a name. If one model ran both in the same way, they are two benchmarks."""
        clashing = {
            sheet.benchmark.name
            for sheet in member.sheets
            if (old := self._sheets.get(_key(member.model, sheet)))
            and old.benchmark.revision != sheet.benchmark.revision
            and old.signatures.keys() & sheet.signatures.keys()
        }
        for name in sorted(clashing):
            label = _unused(name, member.run, {sheet.benchmark.name for sheet in self.sheets})
            member.benchmarks[name] = member.benchmarks[name].replace(name=label)
            self.warnings.append(f"{name} has other data in {member.run.folder}, and is listed as {label}.")
            for sheet in member.sheets:
                if sheet.benchmark.name == name:
                    sheet.benchmark = member.benchmarks[name]

    def _fits(self, member: Member, other: Member) -> bool:
        """Whether a run only adds to what is known of `other`'s model, and contradicts none of it."""
        same_settings = member.manifest.identity == other.manifest.identity
        for sheet in member.sheets:
            old = self._sheets.get(_key(other.model, sheet))
            known = _trials(old.outcomes if old else ())
            conditions = {condition for _, condition in known}
            for outcome in sheet.outcomes:
                if twin := known.get((outcome.item.id, outcome.condition)):
                    both_scored = twin.status == outcome.status == "scored"
                    if not same_settings or (both_scored and twin.statistics != outcome.statistics):
                        return False
                elif sheet.metric.name == "macro_f1" and outcome.condition in conditions:
                    # Each run numbers the classes in its own way, so their counts cannot be added.
                    return False
        return True

    def _merge(self, model: str, sheet: Sheet) -> None:
        empty = Sheet(model, sheet.benchmark, sheet.language, sheet.metric, rescored=sheet.rescored)
        merged = self._sheets.setdefault(_key(model, sheet), empty)
        merged.outcomes = _united(merged.outcomes, sheet.outcomes) if merged.outcomes else sheet.outcomes
        merged.recognizers |= sheet.recognizers
        for mode, signatures in sheet.signatures.items():
            merged.signatures[mode] |= signatures

    def _match_error_rates(self) -> None:
        """Words and characters are different units: where languages differ in that, both get a CER."""
        by_characters = defaultdict(set)
        for sheet in self.sheets:
            if sheet.metric.name == "cer":
                by_characters[sheet.model, sheet.lineage].add(sheet.language)
        given = set(self._sheets)
        for member in self.members:
            for sheet in member.sheets:
                others = by_characters[member.model, sheet.lineage] - {sheet.language}
                lacks_cer = (member.model, sheet.benchmark.name, sheet.language, "cer") not in given
                if (
                    sheet.metric.name == "wer"
                    and lacks_cer
                    and others
                    and SOURCE_LANGUAGE in {sheet.language, *others}
                ):
                    self._merge(member.model, _by_character(member, sheet))


def told_apart(models: Sequence[str], folders: Sequence[Path]) -> list[str]:
    """Models of one name get their folders' names too, or their paths where those are equal."""
    paths = [folder.resolve() for folder in folders]
    named = [f"{model} ({path.name})" for model, path in zip(models, paths, strict=True)]
    return [
        model if models.count(model) == 1 else name if named.count(name) == 1 else f"{model} ({path})"
        for model, name, path in zip(models, named, paths, strict=True)
    ]


def _read(member: Member, reader: SheetReader) -> list[Sheet]:
    if not member.manifest.results:
        return []
    sheets = reader.read(member.run, member.run.scores(), member.benchmarks)
    named = {(sheet.benchmark.name, sheet.language, sheet.metric.name): sheet for sheet in sheets}
    for result in member.manifest.results:
        if sheet := named.get((result.benchmark, result.language, result.metric)):
            sheet.signatures[result.condition].add(result.signature)
            if result.condition == "transcript" and member.manifest.reference_asr:
                sheet.recognizers.add(member.manifest.reference_asr)
    return sheets


def _by_character(member: Member, words: Sheet) -> Sheet:
    """A sheet of word error rates, scored again. Its prompts, data and decoding stay as they were."""
    from kobench.evaluation.scoring import measure_run

    stored = next(name for name, info in member.benchmarks.items() if info == words.benchmark)
    wanted = frozenset((stored, words.language, outcome.item.id) for outcome in words.outcomes)
    run = Selection(member.run.folder, wanted)
    [sheet] = SheetReader().read(run, measure_run(run, "cer"), member.benchmarks)
    for mode, signatures in words.signatures.items():
        sheet.signatures[mode] = {each.replace("metric:wer", "metric:cer") for each in signatures}
    return replace(sheet, rescored=True)


def pad_statistics(sheets: list[Sheet]) -> None:
    """`macro_f1` rows grow wider as it meets more classes, and comparing needs one width."""
    widths: dict[str, set[int]] = defaultdict(set)
    for sheet in sheets:
        rows = (row for each in sheet.outcomes for row in each.extremes or (each.statistics,))
        widths[sheet.metric.name] |= set(map(len, rows)) - {0}
    for sheet in sheets:
        if len(seen := widths[sheet.metric.name]) > 1:
            sheet.outcomes = [_padded(outcome, max(seen)) for outcome in sheet.outcomes]


def _padded(outcome: Outcome, width: int) -> Outcome:
    own, *ends = (
        (*row, *[0.0] * (width - len(row))) for row in (outcome.statistics, *(outcome.extremes or ()))
    )
    return replace(outcome, statistics=own, extremes=(ends[0], ends[1]) if ends else None)


def _key(model: str, sheet: Sheet) -> tuple[str, str, str, str]:
    return model, *sheet.key[1:]


def _sort(outcomes: list[Outcome]) -> None:
    """Shorter ids first, so that q2 comes before q10. One key at a time, as tuples would take much memory."""
    conditions = sorted(
        {outcome.condition for outcome in outcomes},
        key=lambda each: (_MODES.index(each.mode), each.degradation, each.rotation, each.prompt, each.sample),
    )
    places = {condition: place for place, condition in enumerate(conditions)}
    outcomes.sort(key=lambda outcome: places[outcome.condition])
    outcomes.sort(key=attrgetter("item.id"))
    outcomes.sort(key=attrgetter("item.source_id"))
    outcomes.sort(key=lambda outcome: len(outcome.item.source_id))


def _trials(outcomes: Iterable[Outcome]) -> dict[tuple[str, Condition], Outcome]:
    return {(outcome.item.id, outcome.condition): outcome for outcome in outcomes}


def _united(old: list[Outcome], new: list[Outcome]) -> list[Outcome]:
    known = _trials(old)
    for trial, outcome in _trials(new).items():
        if trial not in known or known[trial].status != "scored":
            known[trial] = outcome
    return list(known.values())


def _changed(first: dict[str, object], second: dict[str, object]) -> list[str]:
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


def _unused(name: str, run: Run, taken: set[str]) -> str:
    label = f"{name} ({run.folder.resolve().name})"
    return f"{name} ({run.folder.resolve()})" if label in taken else label
