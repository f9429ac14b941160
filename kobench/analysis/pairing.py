"""Which trials are set against which, and the one way to compare two such selections.

Gaps, changes, controls, robustness curves and leaderboards all get their intervals and bounds from here.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from kobench.analysis.trials import (
    DOUBTS,
    MISSING,
    PLAIN_FILES,
    SLICED_METADATA,
    Doubt,
    Questions,
    ScoredTrial,
    ScoreTable,
    by_question,
    flatten,
)
from kobench.core.items import SOURCE_LANGUAGE, Mode
from kobench.core.runs import RunManifest
from kobench.languages.detect import language_name
from kobench.stats import Difference, Estimate, Floats, Integers, Range, as_matrix, difference, estimate

# How a model decodes is part of the model, not of the test.
OF_THE_MODEL = frozenset({"decode"})
# These say which of a benchmark's questions were asked.
OF_THE_SELECTION = frozenset({"sample", "flagged"})
# The conditions that a gap is measured under. The first that a run has is the main one.
MODES: tuple[Mode, ...] = ("speech", "text", "transcript")
RESCORE = "If only the scorer differs, as after an upgrade, run `kobench score RUN` on each."
# The parts of a signature that follow from the language, or that pairing the questions makes harmless.
_BY_LANGUAGE = frozenset({"lang", "norm", "tok", "units", "rules", "pack", "spaces", *OF_THE_SELECTION})
# The part that names the judge. Earlier releases called it `unparsed` where it stood behind rules.
_JUDGES = ("judge", "unparsed")

# The `source_id`s that are compared, in English and in the target language.
Ids = tuple[list[str], list[str]]
AUDIO_CHECK = "audio_check"
_DIMENSIONS = ("subset", "voice", *SLICED_METADATA)
# A measured age or noise level is put in bands of ten once it has more values than this.
_MOST_NUMBERS = 8
_MOST_VALUES = 60


@dataclass(frozen=True)
class Side:
    """Some questions of a table, in a fixed order. A failed or ungraded trial among them counts as wrong."""

    table: ScoreTable
    questions: Questions
    ids: Sequence[str]
    # Trials that are in doubt for one of these reasons count as right instead.
    right: tuple[Doubt, ...] = ()

    @cached_property
    def rows(self) -> Floats:
        """A row of statistics for each question. Its voices, prompts and samples are averaged."""
        sizes = np.array([len(self.questions[source_id]) for source_id in self.ids])
        rows = as_matrix([self._statistics(trial) for trial in flatten(self.questions, self.ids)])
        means: Floats = np.add.reduceat(rows, np.cumsum(sizes) - sizes) / sizes[:, None]
        return means

    @cached_property
    def speakers(self) -> Integers:
        """A number for each question, which is equal where the same speakers ask them."""
        speakers = ({trial.item.speaker for trial in self.questions[source_id]} for source_id in self.ids)
        return np.array([sum(numbers) % 2**63 for numbers in speakers])

    @property
    def score(self) -> float:
        return float(self.table.metric.aggregate(self.rows.sum(axis=0)))

    @property
    def oriented_score(self) -> float:
        return float(self.table.oriented_score(self.rows.sum(axis=0)))

    @property
    def question_scores(self) -> Floats:
        """Each question's own score, negated for an error rate so that more is always better."""
        with np.errstate(all="ignore"):
            return np.nan_to_num(self.table.oriented_score(self.rows))

    def estimate(self, seed: int) -> Estimate:
        """Give the score with its interval."""
        return estimate(self.table.metric, self.rows, seed=seed, speakers=self.speakers)

    def counting_right(self, doubts: tuple[Doubt, ...]) -> "Side":
        """Give the same questions, with the replies that are in doubt for these reasons counted right."""
        return replace(self, right=doubts)

    def _statistics(self, trial: ScoredTrial) -> tuple[float, ...]:
        if trial.wrong_and_right is None:
            return trial.statistics
        wrong, right = trial.wrong_and_right
        if trial.doubt in self.right:
            return right
        return trial.statistics if trial.status == "scored" else wrong


@dataclass(frozen=True)
class Pairing:
    """Two selections under one metric. Unless it is not `paired`, they hold the same questions in order."""

    first: Side
    second: Side
    paired: bool = True

    @classmethod
    def of(cls, table: ScoreTable, first: Questions, second: Questions, ids: Sequence[str]) -> "Pairing":
        """Pair the same questions of two selections that `table`'s metric scored."""
        return cls(Side(table, first, ids), Side(table, second, ids))

    @property
    def speakers(self) -> tuple[Integers, Integers]:
        return self.first.speakers, self.second.speakers

    def difference(self, seed: int) -> Difference:
        """Work out the first score minus the second."""
        score, rows = self.first.table.metric.aggregate, (self.first.rows, self.second.rows)
        return difference(score, *rows, paired=self.paired, speakers=self.speakers, seed=seed)

    def lead(self, seed: int) -> Difference:
        """Work out how much better the first side does. For an error rate, lower is better."""
        score, rows = self.first.table.oriented_score, (self.first.rows, self.second.rows)
        return difference(score, *rows, paired=self.paired, speakers=self.speakers, seed=seed)

    def lead_beyond(self, other: "Pairing", seed: int) -> Difference:
        """Work out how much larger this lead is than `other`'s, which has the same questions."""
        first = np.hstack([self.first.rows, other.first.rows])
        second = np.hstack([self.second.rows, other.second.rows])
        score, width = self.first.table.oriented_score, self.first.rows.shape[1]

        def change(totals: Floats) -> Floats:
            return score(totals[..., :width]) - score(totals[..., width:])

        return difference(change, first, second, paired=self.paired, speakers=self.speakers, seed=seed)

    def p_of_sure_lead(self, seed: int) -> float:
        """Test the first side's lead as if every reply that the second lacks had been right."""
        lead = replace(self, second=self.second.counting_right(MISSING)).lead(seed)
        return lead.p_value if lead.value > 0 else 1.0

    def lead_bounds(self) -> Range:
        """Give the least and the most that the lead could be, whatever the replies in doubt were."""
        first, second = (
            (side.oriented_score, side.counting_right(DOUBTS).oriented_score)
            for side in (self.first, self.second)
        )
        return min(first) - max(second), max(first) - min(second)


def scored_in_all(*selections: Questions, or_missing: bool = False) -> list[str]:
    """List the questions that have every trial scored in every selection, sorted by `source_id`.

    With `or_missing`, a failed or ungraded trial will do, if it is known what it could have scored.
    """

    def counts(trial: ScoredTrial) -> bool:
        return trial.status == "scored" or (or_missing and trial.wrong_and_right is not None)

    return sorted(
        source_id
        for source_id in selections[0]
        if all(source_id in questions and all(map(counts, questions[source_id])) for questions in selections)
    )


def count_doubts(trials: Iterable[ScoredTrial]) -> Counter[Doubt]:
    """Count the trials that are in doubt, by the reason."""
    return Counter(trial.doubt for trial in trials if trial.doubt)


# Signatures


def signature_parts(signature: str) -> dict[str, str]:
    """Split a signature such as `metric:cer|norm:none` into its names and values."""
    parts = (part.partition(":") for part in signature.split("|"))
    return {name: value for name, _, value in parts}


def signature_differences(signatures: Iterable[str], ignored: frozenset[str] = frozenset()) -> list[str]:
    """Describe each part that differs among the signatures, as `name (one value, another)`."""
    parsed = [signature_parts(signature) for signature in sorted(set(signatures))]
    names = dict.fromkeys(name for parts in parsed for name in parts if name not in ignored)
    values = {name: sorted({parts.get(name, "none") for parts in parsed}) for name in names}
    return [f"{name} ({', '.join(seen)})" for name, seen in values.items() if len(seen) > 1]


def how_measured(signatures: Iterable[str], ignored: frozenset[str]) -> frozenset[tuple[str, str]]:
    """Reduce signatures to a value that is equal exactly where scores were asked for and scored alike."""
    parts = (part for signature in signatures for part in signature_parts(signature).items())
    return frozenset((name, value) for name, value in parts if name not in ignored)


def why_ranked_apart(label: str, differences: Sequence[str]) -> str:
    """Write the warning for models whose signatures have these differences, or else whose items differ."""
    rule = "Only those that took the same test are ranked against each other."
    if not differences:
        return f"{label}: the models' items are not the same. {rule}"
    return f"{label}: the models' signatures differ in {'; '.join(differences)}. {rule} {RESCORE}"


def model_differences(manifests: Sequence[RunManifest]) -> list[str]:
    """Name what was not the same about the model in all these runs: its settings, or else what was served."""
    # A cascade has two parts, and any other model has one.
    models = [manifest.identity.get("parts", [manifest.identity]) for manifest in manifests]
    # The same model may well be served from two addresses.
    names = {name for parts in models for part in parts for name in part} - {"server"}
    changed = []
    for name in sorted(names):
        values = [[part.get(name) for part in parts] for parts in models]
        if any(value != values[0] for value in values):
            changed.append(name)
    versions = {manifest.served_version for manifest in manifests} - {None}
    served_names = {name for manifest in manifests for name in manifest.served_models}
    if not changed and (len(versions) > 1 or len(served_names) > 1):
        return ["the model that was served"]
    return changed


# English against a target language


@dataclass(frozen=True)
class LanguagePair:
    """The two sides of a gap: English, and the target language."""

    source: ScoreTable
    target: ScoreTable
    # Whether equal `source_id`s are the same question.
    paired: bool
    degradation: str = ""

    @property
    def label(self) -> str:
        about = filter(None, (self.target.language, self.degradation, self.target.model))
        return f"{self.target.benchmark.name} ({', '.join(about)})"

    def under(self, mode: Mode) -> tuple[Questions, Questions]:
        """Select both languages' trials of one condition."""
        degradation = self.degradation if mode in ("speech", "transcript") else ""
        return self.source.under(mode, degradation), self.target.under(mode, degradation)

    def pairing(self, selections: Sequence[Questions], ids: Ids) -> Pairing:
        """Set the named English questions against the named ones of the target language."""
        source, target = Side(self.source, selections[0], ids[0]), Side(self.target, selections[1], ids[1])
        return Pairing(source, target, self.paired)

    def unlike(self) -> list[str]:
        """Describe how the languages, or their speech and text, were not asked or scored alike."""
        source, target = self.source, self.target
        ignored = _BY_LANGUAGE
        if any(parts.get("norm") == "none" for table in (source, target) for parts in _signatures(table)):
            # Each language has its own normalizer, but having none is a choice.
            ignored -= {"norm"}
        if source.rescored or target.rescored:
            # That side's signatures are those of its word error rates, and still say how it was asked.
            ignored |= {"metric", "v"}
        if target.lineage == PLAIN_FILES:
            ignored |= {"data"}
        elif source.benchmark.name != target.benchmark.name:
            # Each language has its own dataset, which words its own prompts.
            ignored |= {"data", "prompt"}
        differences = []
        for mode in MODES:
            if mode in source.signatures and mode in target.signatures:
                signatures = source.signatures[mode] | target.signatures[mode]
                differences += signature_differences(signatures, ignored)
        for table in (source, target):
            heard_or_read = table.signatures.get("speech", set()) | table.signatures.get("text", set())
            differences += signature_differences(heard_or_read, OF_THE_SELECTION)
        return list(dict.fromkeys(differences))


def find_language_pairs(tables: Sequence[ScoreTable], warnings: list[str]) -> list[LanguagePair]:
    """Pair each table that is not in English with the same model's English table, where it has one."""
    pairs = []
    for target in tables:
        if target.language == SOURCE_LANGUAGE or not target.has_direction:
            continue
        for source in _english_tables(target, tables, warnings):
            if source.rescored and target.rescored:
                continue
            paired = source.benchmark.paired and target.benchmark.paired
            if paired and not _share_ids(source, target):
                paired = False
                warnings.append(
                    f"{target.benchmark.name}: no {language_name(target.language)} item shares a source_id "
                    "with an English one, so the gap is unpaired. Give translations their source's source_id."
                )
            for degradation in _degradations(source, target):
                pair = LanguagePair(source, target, paired, degradation)
                if reason := _why_the_scorers_differ(pair):
                    warnings.append(f"{pair.label}: no gap is given, because {reason}")
                else:
                    pairs.append(pair)
    return pairs


def _why_the_scorers_differ(pair: LanguagePair) -> str | None:
    """Say how the two languages' scorers differ and how to score them alike, or return None.

    Their difference would be printed as the model's, and scoring again costs the model no call.
    """
    judges = [part for part in pair.unlike() if part.partition(" ")[0] in _JUDGES]
    if judges:
        return (
            f"the scores' signatures differ in {'; '.join(judges)}. "
            "Score the runs with one judge: `kobench score RUN --judge SPEC`."
        )
    counts_spaces = any(
        parts.get("metric") == "cer" and parts.get("norm", "none") != "none" and "spaces" not in parts
        for parts in _signatures(pair.source)
    )
    if counts_spaces:
        return (
            "an earlier release counted spaces in the English character error rate. "
            "Score the runs again: `kobench score RUN --metric cer`."
        )
    return None


def _signatures(table: ScoreTable) -> list[dict[str, str]]:
    return [signature_parts(signature) for stored in table.signatures.values() for signature in stored]


def _english_tables(
    target: ScoreTable, tables: Sequence[ScoreTable], warnings: list[str]
) -> list[ScoreTable]:
    """Find the English tables of the target's own benchmark; else of its family; else the one likely file."""
    related = [table for table in tables if (table.model, table.lineage) == (target.model, target.lineage)]
    english = [table for table in related if table.language == SOURCE_LANGUAGE]
    peers = [table for table in related if table.language == target.language]
    candidates = [table for table in english if table.metric.name == target.metric.name]
    for name_of in (attrgetter("benchmark.name"), attrgetter("benchmark.family")):
        if any(name_of(table) == name_of(target) for table in english):
            return [table for table in candidates if name_of(table) == name_of(target)]
        # Those with a counterpart of their own are spoken for.
        candidates = [table for table in candidates if name_of(table) not in map(name_of, peers)]
        peers = [peer for peer in peers if name_of(peer) not in map(name_of, english)]
    candidates = [
        table
        for table in candidates
        if table.benchmark.paired and target.benchmark.paired and _share_ids(table, target)
    ]
    rivals = {peer.benchmark.name for peer in peers if any(_share_ids(table, peer) for table in candidates)}
    names = " or ".join(sorted(table.benchmark.name for table in candidates))
    if len(candidates) == len(rivals) == 1:
        warnings.append(
            f"{target.benchmark.name} is compared with {names} only because their ids match. "
            "Check that equal ids are the same question."
        )
        return candidates
    if candidates:
        warnings.append(
            f"{target.benchmark.name} shares ids with {names}, but so do other files, so it is not compared. "
            "Name the files alike, as in quiz_en and quiz_ko, or pass only the two runs."
        )
    return []


def _degradations(source: ScoreTable, target: ScoreTable) -> list[str]:
    """Choose clean audio alone, unless the runs hold only degraded speech."""
    first, second = (
        {trial.condition.degradation for trial in table.trials if trial.condition.mode == "speech"}
        for table in (source, target)
    )
    shared = first & second
    return sorted(shared) if shared and "" not in shared else [""]


def _share_ids(first: ScoreTable, second: ScoreTable) -> bool:
    ids = {trial.item.source_id for trial in first.trials}
    return any(trial.item.source_id in ids for trial in second.trials)


# Slices: by subset, voice, speaker, noise, honorific and audio check


@dataclass(frozen=True)
class GapSlice:
    """The gap on the questions that have one value, such as `female`, of one dimension, such as `gender`."""

    dimension: str
    value: str
    source_score: float
    target_score: float
    gap: Difference


@dataclass(frozen=True)
class ScoreSlice:
    """The score on the questions that have one value of one dimension."""

    dimension: str
    value: str
    score: Estimate


def gap_slices(whole: Pairing, seed: int) -> Iterator[GapSlice]:
    """Measure the gap within each group of the questions that the whole gap compares."""
    source, target = (
        {source_id: side.questions[source_id] for source_id in side.ids}
        for side in (whole.first, whole.second)
    )
    table = whole.second.table
    for dimension, value, first, second in _slices_of_both(source, target, whole.paired):
        if whole.paired:
            pairing = Pairing.of(table, first, second, sorted(first.keys() & second.keys()))
        else:
            pairing = Pairing(Side(table, first, sorted(first)), Side(table, second, sorted(second)), False)
        yield GapSlice(dimension, value, pairing.first.score, pairing.second.score, pairing.lead(seed))


def score_slices(table: ScoreTable, seed: int = 0) -> list[ScoreSlice]:
    """Give the score under speech within each group, for a benchmark that has no English side."""
    speech = table.under("speech")
    scored = {source_id: speech[source_id] for source_id in scored_in_all(speech)}
    return [
        ScoreSlice(dimension, value, Side(table, group, sorted(group)).estimate(seed))
        for dimension in _DIMENSIONS
        for value, group in _groups(scored, dimension).items()
    ]


def _slices_of_both(
    source: Questions, target: Questions, paired: bool
) -> Iterator[tuple[str, str, Questions, Questions]]:
    """Yield each slice's dimension and value, with its English and its target-language questions.

    A pair goes where its target-language item belongs. Unpaired sides are each sliced by themselves.
    """
    if paired and any(trial.condition.mode == "speech" for trial in flatten(target)):
        yield from ((AUDIO_CHECK, value, source, group) for value, group in _by_audio_check(source, target))
    for dimension in _DIMENSIONS:
        sources, targets = _groups(source, dimension), _groups(target, dimension)
        if not paired:
            yield from (
                (dimension, name, sources[name], targets[name]) for name in targets if name in sources
            )
        elif targets:
            yield from ((dimension, value, source, group) for value, group in targets.items())
        elif dimension == "subset":
            yield from ((dimension, value, group, target) for value, group in sources.items())


def _by_audio_check(source: Questions, target: Questions) -> Iterator[tuple[str, Questions]]:
    def passed(trial: ScoredTrial) -> bool | None:
        if any(english.item.audio_passed is False for english in source[trial.item.source_id]):
            return False
        return trial.item.audio_passed

    trials = flatten(target)
    if all(passed(trial) is None for trial in trials):
        return
    for value, wanted in (("passed", True), ("did not pass", False), ("not transcribed", None)):
        if group := by_question(trial for trial in trials if passed(trial) is wanted):
            yield value, group


def _groups(questions: Questions, dimension: str) -> dict[str, Questions]:
    """Group the questions by a dimension. There are no groups unless it tells some from others."""
    trials = flatten(questions)
    traits = (dict(trial.item.traits) for trial in trials)
    # A synthetic voice's gender is the item's too, and a repeated test would weaken Holm's correction.
    if dimension == "voice_gender" and all(named.get("gender") == named.get(dimension) for named in traits):
        return {}
    valued = [(value, trial) for trial in trials for name, value in trial.item.traits if name == dimension]
    numbers = {value for value, _ in valued if not isinstance(value, str)}
    banded = dimension in ("age", "noise") and len(numbers) > _MOST_NUMBERS
    groups: dict[tuple[float, str], list[ScoredTrial]] = defaultdict(list)
    for value, trial in valued:
        if isinstance(value, str):
            groups[math.inf, value].append(trial)
        elif banded:
            start = math.floor(value / 10) * 10
            groups[start, f"{start} to <{start + 10}"].append(trial)
        else:
            groups[value, f"{value:g}"].append(trial)
    if len(groups) < 2:
        return {}
    largest = sorted(groups, key=lambda key: (-len(groups[key]), key))[:_MOST_VALUES]
    return {name: by_question(groups[place, name]) for place, name in sorted(largest)}
