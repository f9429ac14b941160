"""Running every check over a set, and what can be scored on it without listening."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kobench.audio.files import UnreadableAudio, read_audio
from kobench.audio.measure import clip_faults
from kobench.core.builds import Build, Release, audio_paths, needs_review, with_audio
from kobench.core.content import cache_home
from kobench.core.errors import InputError, warn
from kobench.core.items import Item, letter
from kobench.curation.packs import read_pack
from kobench.curation.quality.findings import (
    CheckFinding,
    CheckReport,
    Duplicates,
    Guessing,
    PairedKeys,
    answer_findings,
    has_valid_key,
    is_about_recording,
    label_findings,
)
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.audio_paths import MissingAudio
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.data.item_files import items_or_faults
from kobench.languages import get_language
from kobench.languages.choices import parse_yes_no
from kobench.languages.detect import detect_language
from kobench.languages.packs import using_packs
from kobench.stats import luck

Progress = Callable[[int, int | None], None]


def check_path(
    path: Path, reading: ReadOptions = AS_FOUND, on_progress: Progress = lambda *_: None
) -> CheckReport:
    """Run every check over a build, a release, a benchmark file or its YAML."""
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        return check_items(_items_of_yaml(path, reading), on_progress)
    if path.is_file():
        return check_items(_items_of_file(path, reading), on_progress)
    pack = read_pack(path)
    with using_packs([pack] if pack else []):
        if Release.is_at(path):
            return check_items(Release(path).items(cache_home("releases")), on_progress)
        build = Build.open(path)
        return check_items(located(build, build.items()), on_progress)


def located(build: Build, items: Iterable[Item]) -> Iterator[Item | CheckFinding]:
    """Yield a build's items with absolute audio paths, or a finding where a path leads outside it."""
    for item in items:
        try:
            yield with_audio(item, lambda audio: str(build.path_of(audio)))
        except InputError as error:
            yield CheckFinding("missing_audio", (item.id,), str(error))


def _items_of_file(path: Path, reading: ReadOptions) -> Iterator[Item | CheckFinding]:
    for row in items_or_faults(path, reading):
        if isinstance(row, Item):
            yield row
        else:
            code = "missing_audio" if isinstance(row.error, MissingAudio) else "bad_row"
            yield CheckFinding(code, (row.id,), str(row.error))


def _items_of_yaml(path: Path, reading: ReadOptions) -> Iterator[Item]:
    parts = list(load_benchmarks(BenchmarkSpec((str(path),), reading=reading, include_flagged=True)))
    for part in parts:
        for remark in part.notes:
            warn(remark)
        # Ids are unique only within a subset.
        prefix = f"{part.info.name}/" if len(parts) > 1 else ""
        for item in part.items():
            yield item.replace(id=prefix + item.id, subset=item.subset or prefix.rstrip("/"))


def check_items(items: Iterable[Item | CheckFinding], on_progress: Progress = lambda *_: None) -> CheckReport:
    """Run every check over items with absolute audio paths. A finding among them is passed through."""
    report, duplicates, guesser, pairs = CheckReport(), Duplicates(), Guesser(), PairedKeys()
    seen: set[tuple[str, str]] = set()
    splits: dict[str, dict[str, str]] = defaultdict(dict)
    unreviewed = []
    for item in items:
        report.items += 1
        on_progress(report.items, None)
        if isinstance(item, CheckFinding):
            report.findings.append(item)
            continue
        if (item.language, item.id) in seen:
            report.findings.append(CheckFinding("duplicate_id", (item.id,), "Two items have this id."))
        seen.add((item.language, item.id))
        sound = _check_audio(item, report)
        spoken_in = item.replace(language=item.language or detect_language(item.question) or "")
        report.findings += answer_findings(spoken_in)
        if not item.options or has_valid_key(item):
            duplicates.add(spoken_in, sound)
            guesser.add(item)
            pairs.add(spoken_in)
            report.findings += label_findings(spoken_in)
        if needs_review(item):
            unreviewed.append(item.id)
        if (facts := item.facts).recordings:
            for speaker in filter(None, (facts.speaker, *facts.speakers)):
                splits[speaker].setdefault(facts.split, item.id)
    on_progress(report.items, report.items)
    report.findings += duplicates.findings()
    report.findings += pairs.findings()
    report.findings += [
        CheckFinding(
            "shared_speaker", tuple(firsts.values()), f"Speaker {speaker} is in {' and '.join(firsts)}."
        )
        for speaker, firsts in splits.items()
        if len(firsts) > 1
    ]
    guesser.report_to(report)
    if unreviewed:
        message = "They are flagged and await review, so a release leaves them out."
        report.findings.append(CheckFinding("unreviewed", tuple(unreviewed), message, is_fault=False))
    if not report.items:
        report.findings.append(CheckFinding("empty", (), "There are no items."))
    return report


def _check_audio(item: Item, report: CheckReport) -> str | None:
    """Report on each of the item's clips, and return what identifies the sound of its own."""
    sound = None
    if not item.audio or not all(turn.audio for turn in item.turns):
        whose = "An earlier turn" if item.audio else "It"
        report.findings.append(CheckFinding("missing_audio", (item.id,), f"{whose} has no audio."))
    for path in audio_paths(item):
        try:
            clip = read_audio(Path(path))
        except UnreadableAudio as error:
            code = "unreadable_audio" if Path(path).exists() else "missing_audio"
            report.findings.append(CheckFinding(code, (item.id,), str(error)))
            continue
        if {"empty", "silent"} & set(clip_faults(clip, "", item.language)):
            report.findings.append(
                CheckFinding("silent_audio", (item.id,), f"There is nothing to hear in {path}.")
            )
        if path == item.audio:
            sound = hashlib.sha256(clip.samples.tobytes()).hexdigest()
    return sound


# A guesser must beat chance by this share of the items, and by more than luck would, to be a fault.
_FAULT_MARGIN, _FAULT_P, _FEWEST_FOR_FAULT = 0.2, 0.001, 20
_WARNING_MARGIN, _WARNING_P = 0.1, 0.05
ALL_SUBSETS = "(all)"
_QUOTED = re.compile(r"[‘“'\"](\w[\w -]*)[’”'\"]")
_ASKS_FOR_THE_LAST = re.compile(r"\b(?:last|after)\b|마지막|나중|늦게", re.IGNORECASE)
_NUMBERS_SPEAKERS = re.compile("speaker|화자")


@dataclass(frozen=True, slots=True)
class _GuessedItem:
    id: str
    options: tuple[str, ...]
    key: int
    # Whether the options are shown in this order. A yes-or-no item has none.
    listed: bool
    # What its transcript alone would score. None where the recording is the question, read aloud.
    read: float | None = None


@dataclass
class Guesser:
    """Takes a set's items one at a time, and then scores strategies that never listen."""

    _groups: dict[tuple[str, str], list[_GuessedItem]] = field(default_factory=lambda: defaultdict(list))

    def add(self, item: Item) -> None:
        """Remember an item, if it is a choice or a yes-or-no question."""
        if item.key is not None:
            self._groups[item.language, item.subset].append(
                _GuessedItem(item.id, item.options, item.key, True, _score_from_transcript(item, item.key))
            )
        elif item.task == "yesno" and item.answers:
            key = int(not parse_yes_no(item.answers[0], item.language))
            self._groups[item.language, item.subset].append(_GuessedItem(item.id, ("yes", "no"), key, False))

    def report_to(self, report: CheckReport) -> None:
        """Add each subset's blind scores to a report, and a finding for each strategy that beats chance."""
        for language in dict.fromkeys(language for language, _ in self._groups):
            subsets = {subset: group for (of, subset), group in self._groups.items() if of == language}
            if len(subsets) > 1:
                subsets[ALL_SUBSETS] = [choice for group in subsets.values() for choice in group]
            for subset, choices in subsets.items():
                _report_blind_scores(report, language, subset, choices)


def _report_blind_scores(
    report: CheckReport, language: str, subset: str, choices: list[_GuessedItem]
) -> None:
    listed = all(choice.listed for choice in choices)
    majority = Counter(choice.options[choice.key] for choice in choices).most_common(1)[0][0]
    position = Counter(choice.key for choice in choices).most_common(1)[0][0]
    strategies = {
        f"the answer {majority!r}": (
            "unbalanced_answers",
            [_score_of_answer(choice, majority) for choice in choices],
        )
    }
    if listed:
        at_position = [float(choice.key == position) for choice in choices]
        strategies[f"option {letter(position)}"] = ("unbalanced_positions", at_position)
        strategies["the longest option"] = (
            "longest_option",
            [_score_of_longest(choice) for choice in choices],
        )
    n = len(choices)
    chance = sum(1 / len(choice.options) for choice in choices) / n
    shares = {code: round(100 * sum(scores) / n, 1) for code, scores in strategies.values()}
    first = round(100 * sum(choice.key == 0 for choice in choices) / n, 1) if listed else None
    read = [choice.read for choice in choices if choice.read is not None]
    guessing = Guessing(
        language,
        subset,
        n,
        chance=round(100 * chance, 1),
        first_option=first,
        longest_option=shares.get("longest_option"),
        majority_class=shares["unbalanced_answers"],
        transcript=round(100 * sum(read) / n, 1) if len(read) == n else None,
    )
    report.guessing.append(guessing)
    for name, (code, scores) in strategies.items():
        right = sum(scores)
        margin, p = right / n - chance, luck(right, n, chance)
        if margin >= _WARNING_MARGIN and p < _WARNING_P:
            where = " ".join(filter(None, (language, subset))) or "the benchmark"
            finding = CheckFinding(
                code,
                tuple(choice.id for choice, score in zip(choices, scores, strict=True) if score == 1),
                f"In {where}, always choosing {name} scores {shares[code]:g}. Chance is {100 * chance:.1f}.",
                is_fault=n >= _FEWEST_FOR_FAULT and margin >= _FAULT_MARGIN and p < _FAULT_P,
            )
            report.findings.append(finding)


def _score_of_answer(choice: _GuessedItem, answer: str) -> float:
    """Give the expected score of choosing this answer wherever it is offered, and at random elsewhere."""
    return (
        float(choice.options[choice.key] == answer) if answer in choice.options else 1 / len(choice.options)
    )


def _score_from_transcript(item: Item, key: int) -> float | None:
    """Give the expected score of matching strings in the transcript, or an agent's if one has tried."""
    if not is_about_recording(item):
        return None
    for event in item.history:
        if event.stage == "question" and "llm" in event.detail:
            return float(event.detail.get("solved_from_transcript", True))
    text, options = item.question.casefold(), [option.casefold() for option in item.options]
    quoted = max(_QUOTED.findall(item.instruction), key=len, default="")
    level_of = get_language(item.language).speech_level
    said = [option for option in options if option in text]
    if quoted and not _NUMBERS_SPEAKERS.search(options[0]):
        count = str(text.count(quoted.casefold()))
        chosen = [option for option in options if re.findall(r"\d+", option) == [count]]
    elif said and _ASKS_FOR_THE_LAST.search(item.instruction):
        chosen = [max(said, key=text.index)]
    elif said:
        chosen = [min(said, key=text.index)]
    else:
        chosen = [option for option in options if text and level_of and option == level_of(item.question)]
    guesses = chosen or options
    return 1 / len(guesses) if options[key] in guesses else 0.0


def _score_of_longest(choice: _GuessedItem) -> float:
    lengths = [len(option) for option in choice.options]
    return 1 / lengths.count(max(lengths)) if lengths[choice.key] == max(lengths) else 0.0
