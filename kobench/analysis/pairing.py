"""Which English scores belong beside which target-language scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from kobench.analysis.sheets import PLAIN_FILES, Questions, Sheet
from kobench.core.conditions import Mode
from kobench.core.items import SOURCE_LANGUAGE
from kobench.languages.detect import language_name

# The conditions that a gap is measured under. The first that a run has is the main one.
MODES: tuple[Mode, ...] = ("speech", "text", "transcript")
# Parts of a signature that follow from the language.
_BY_LANGUAGE = frozenset({"lang", "norm", "tok", "units"})
# How a model decodes is part of the model, not of the test.
OF_THE_MODEL = frozenset({"decode"})


@dataclass(frozen=True)
class LanguagePair:
    """The two sides of a gap: English, and the target language."""

    source: Sheet
    target: Sheet
    # Whether equal `source_id`s are the same question.
    paired: bool
    degradation: str = ""

    @property
    def label(self) -> str:
        about = filter(None, (self.target.language, self.degradation, self.target.model))
        return f"{self.target.benchmark.name} ({', '.join(about)})"

    def under(self, mode: Mode) -> tuple[Questions, Questions]:
        degradation = self.degradation if mode in ("speech", "transcript") else ""
        return self.source.under(mode, degradation), self.target.under(mode, degradation)


def find_language_pairs(sheets: Sequence[Sheet], warnings: list[str]) -> list[LanguagePair]:
    found = []
    for target in sheets:
        if target.language == SOURCE_LANGUAGE or not target.has_direction:
            continue
        for source in _sources(target, sheets, warnings):
            if source.rescored and target.rescored:
                continue
            paired = source.benchmark.paired and target.benchmark.paired
            if paired and not _share_ids(source, target):
                paired = False
                warnings.append(
                    f"{target.benchmark.name}: no {language_name(target.language)} item shares a source_id "
                    "with an English one, so the gap is unpaired. Give translations their source's source_id."
                )
            found += [LanguagePair(source, target, paired, each) for each in _degradations(source, target)]
    return found


def signature_differences(signatures: Iterable[str], ignored: frozenset[str] = frozenset()) -> list[str]:
    """Each part that differs among the signatures, as `name (one value, another)`."""
    parsed = [dict(part.partition(":")[::2] for part in each.split("|")) for each in sorted(set(signatures))]
    names = dict.fromkeys(name for parts in parsed for name in parts if name not in ignored)
    values = {name: sorted({parts.get(name, "none") for parts in parsed}) for name in names}
    return [f"{name} ({', '.join(seen)})" for name, seen in values.items() if len(seen) > 1]


def signature_warnings(pair: LanguagePair) -> list[str]:
    source, target = pair.source, pair.target
    ignored = _BY_LANGUAGE
    if any(
        "norm:none" in each for sheet in (source, target) for own in sheet.signatures.values() for each in own
    ):
        # Each language has its own normalizer, but having none is a choice.
        ignored -= {"norm"}
    if target.lineage == PLAIN_FILES:
        ignored |= {"data"}
    elif source.benchmark.name != target.benchmark.name:
        # Each language has its own dataset, which words its own prompts.
        ignored |= {"data", "prompt"}
    differences = []
    for mode in MODES:
        if mode in source.signatures and mode in target.signatures:
            differences += signature_differences(source.signatures[mode] | target.signatures[mode], ignored)
    for sheet in (source, target):
        modes = [sheet.signatures[mode] for mode in ("speech", "text") if mode in sheet.signatures]
        differences += signature_differences(set().union(*modes))
    if not differences:
        return []
    return [f"{pair.label}: the scores' signatures differ in {'; '.join(dict.fromkeys(differences))}."]


def _sources(target: Sheet, sheets: Sequence[Sheet], warnings: list[str]) -> list[Sheet]:
    """The English sheets of the target's own benchmark; else of its family; else the one likely file."""
    own = [sheet for sheet in sheets if (sheet.model, sheet.lineage) == (target.model, target.lineage)]
    english = [sheet for sheet in own if sheet.language == SOURCE_LANGUAGE]
    peers = [sheet for sheet in own if sheet.language == target.language]
    free = [sheet for sheet in english if sheet.metric.name == target.metric.name]
    for kinship in (attrgetter("benchmark.name"), attrgetter("benchmark.family")):
        if any(kinship(sheet) == kinship(target) for sheet in english):
            return [sheet for sheet in free if kinship(sheet) == kinship(target)]
        # Those with a counterpart of their own are spoken for.
        free = [sheet for sheet in free if kinship(sheet) not in map(kinship, peers)]
        peers = [peer for peer in peers if kinship(peer) not in map(kinship, english)]
    free = [
        sheet
        for sheet in free
        if sheet.benchmark.paired and target.benchmark.paired and _share_ids(sheet, target)
    ]
    rivals = {peer.benchmark.name for peer in peers if any(_share_ids(sheet, peer) for sheet in free)}
    names = " or ".join(sorted(sheet.benchmark.name for sheet in free))
    if len(free) == len(rivals) == 1:
        warnings.append(
            f"{target.benchmark.name} is compared with {names} only because their ids match. "
            "Check that equal ids are the same question."
        )
        return free
    if free:
        warnings.append(
            f"{target.benchmark.name} shares ids with {names}, but so do other files, so it is not compared. "
            "Name the files alike, as in quiz_en and quiz_ko, or pass only the two runs."
        )
    return []


def _degradations(source: Sheet, target: Sheet) -> list[str]:
    """Clean audio alone, unless the runs hold only degraded speech."""
    first, second = (
        {outcome.condition.degradation for outcome in sheet.outcomes if outcome.condition.mode == "speech"}
        for sheet in (source, target)
    )
    return [""] if "" in first & second else sorted(first & second) or [""]


def _share_ids(first: Sheet, second: Sheet) -> bool:
    ids = {outcome.item.source_id for outcome in first.outcomes}
    return any(outcome.item.source_id in ids for outcome in second.outcomes)
