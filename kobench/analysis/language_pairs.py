"""Which English scores belong beside which target-language scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from kobench.analysis.pairing import OF_THE_SELECTION, Pairing, Side, signature_differences, signature_parts
from kobench.analysis.trials import PLAIN_FILES, Questions, ScoreTable
from kobench.core.conditions import Mode
from kobench.core.items import SOURCE_LANGUAGE
from kobench.languages.detect import language_name

# The conditions that a gap is measured under. The first that a run has is the main one.
MODES: tuple[Mode, ...] = ("speech", "text", "transcript")
# The parts of a signature that follow from the language, or that pairing the questions makes harmless.
_BY_LANGUAGE = frozenset({"lang", "norm", "tok", "units", "rules", "spaces", *OF_THE_SELECTION})
# The part that names the judge. Earlier releases called it `unparsed` where it stood behind rules.
_JUDGES = ("judge", "unparsed")

# The `source_id`s that are compared, in English and in the target language.
Ids = tuple[list[str], list[str]]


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

    def changed_settings(self) -> list[str]:
        """Name the model's settings that were not the same in all the runs behind these two tables."""
        names = Counter(name for name, _ in self.source.model_settings | self.target.model_settings)
        on_one_side = {name for name, _ in self.source.model_settings ^ self.target.model_settings}
        return sorted(name for name, values in names.items() if values > 1 or name in on_one_side)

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
    """Two scorers' difference would be printed as the model's, and scoring again costs it no call."""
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
