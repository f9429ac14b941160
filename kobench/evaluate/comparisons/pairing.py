"""Which English scores belong beside which target-language scores."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kobench.core.items import SOURCE_LANGUAGE
from kobench.evaluate.comparisons.sheets import Sheet
from kobench.languages.detect import language_name

# Plain files declare no family, so their names and ids are all there is to go by.
PLAIN_FILES = "file"
# Parts of a signature that follow from the language.
_BY_LANGUAGE = frozenset({"lang", "norm", "tok"})


@dataclass(frozen=True)
class Couple:
    source: Sheet
    target: Sheet
    # Whether equal `source_id`s are the same question.
    paired: bool

    @property
    def label(self) -> str:
        return f"{self.target.benchmark.name} ({self.target.language}, {self.target.model})"


def find_couples(sheets: Sequence[Sheet], warnings: list[str]) -> list[Couple]:
    couples = []
    for target in sheets:
        if target.language == SOURCE_LANGUAGE:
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
            couples.append(Couple(source, target, paired))
    return couples


def signature_differences(signatures: Iterable[str], ignored: frozenset[str] = frozenset()) -> list[str]:
    """Each part that differs among the signatures, as `name (one value, another)`."""
    parsed = [dict(part.partition(":")[::2] for part in each.split("|")) for each in sorted(set(signatures))]
    names = dict.fromkeys(name for parts in parsed for name in parts if name not in ignored)
    values = {name: sorted({parts.get(name, "none") for parts in parsed}) for name in names}
    return [f"{name} ({', '.join(seen)})" for name, seen in values.items() if len(seen) > 1]


def signature_warnings(couple: Couple) -> list[str]:
    source, target = couple.source, couple.target
    ignored = _BY_LANGUAGE
    if source.benchmark.name != target.benchmark.name:
        # Each language has its own dataset, and a declared one words its own prompts.
        ignored |= {"data"} if target.benchmark.family == PLAIN_FILES else {"data", "prompt"}
    differences = []
    for mode in ("speech", "text"):
        if mode in source.signatures and mode in target.signatures:
            differences += signature_differences(source.signatures[mode] | target.signatures[mode], ignored)
    for sheet in (source, target):
        modes = [sheet.signatures[mode] for mode in ("speech", "text") if mode in sheet.signatures]
        differences += signature_differences(set().union(*modes))
    if not differences:
        return []
    return [f"{couple.label}: the scores' signatures differ in {'; '.join(dict.fromkeys(differences))}."]


def _sources(target: Sheet, sheets: Sequence[Sheet], warnings: list[str]) -> list[Sheet]:
    relatives = [
        sheet
        for sheet in sheets
        if (sheet.model, sheet.benchmark.family) == (target.model, target.benchmark.family)
    ]
    english = [sheet for sheet in relatives if sheet.language == SOURCE_LANGUAGE]
    alike = [sheet for sheet in english if sheet.metric.name == target.metric.name]
    if any(sheet.benchmark.name == target.benchmark.name for sheet in english):
        return [sheet for sheet in alike if sheet.benchmark.name == target.benchmark.name]
    # An English benchmark that has its own items in this language is spoken for.
    peers = [sheet for sheet in relatives if sheet.language == target.language]
    alike = [sheet for sheet in alike if all(sheet.benchmark.name != peer.benchmark.name for peer in peers)]
    if target.benchmark.family != PLAIN_FILES:
        return alike
    if named := [sheet for sheet in alike if _stem(sheet) == _stem(target)]:
        return named
    alike = [sheet for sheet in alike if all(_stem(sheet) != _stem(peer) for peer in peers)]
    alike = [sheet for sheet in alike if _share_ids(sheet, target)]
    rivals = {
        peer.benchmark.name
        for peer in peers
        if all(_stem(sheet) != _stem(peer) for sheet in english)
        and any(_share_ids(sheet, peer) for sheet in alike)
    }
    names = " or ".join(sorted({sheet.benchmark.name for sheet in alike}))
    if len(alike) == 1 and len(rivals) == 1:
        warnings.append(
            f"{target.benchmark.name} is paired with {names} only because their ids match. "
            "Check that equal ids are the same question."
        )
        return alike
    if alike:
        warnings.append(
            f"{target.benchmark.name} shares ids with {names}, but so do other files, so it is not compared. "
            "Name the files alike, as in quiz_en and quiz_ko, or pass only those two runs."
        )
    return []


def _stem(sheet: Sheet) -> list[str]:
    """The words of a file's name, without those that name its language."""
    name = language_name(sheet.language).casefold()
    marks = {sheet.language, name, name[:3], *({"kr", "한국어"} if sheet.language == "ko" else ())}
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", sheet.benchmark.name).casefold())
    return [word for word in words if word not in marks]


def _share_ids(first: Sheet, second: Sheet) -> bool:
    ids = {outcome.item.source_id for outcome in first.outcomes}
    return any(outcome.item.source_id in ids for outcome in second.outcomes)
