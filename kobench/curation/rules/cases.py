"""Translations that went wrong, the causes that they share, and the conditions that predict those causes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import pairwise

from kobench.core.builds import Build
from kobench.core.content import content_path
from kobench.core.items import CALL_FAILED, Item, Record
from kobench.core.verdicts import Standing, edits_of
from kobench.curation.rules.rulebook import RuleExample, Trigger, text_of
from kobench.curation.translated import checks, critic
from kobench.data.yaml_files import read_yaml
from kobench.languages import get_language
from kobench.languages.language import Language

# A cause needs this many cases, and a word this many rows, to be more than one row's accident.
FEWEST_CASES = 2
# A longer change is a rewrite. Where a script has no spaces, a term is measured in characters.
_LONGEST_TERM_IN_WORDS, _LONGEST_TERM_IN_CHARACTERS = 3, 10
# A condition must predict its cause with this F1 score, and may list this many phrases to do so.
_LEAST_F1, _MOST_PHRASES = 0.5, 3
_PUNCTUATION = ".,?!:;\"'“”‘’()¿¡。、？！"
_LAST_WORD_OF_A_SENTENCE = re.compile(r"\S+[.?!](?=\s|\Z)")


class _CheckAdvice(Record):
    guidance: str
    when: Trigger | None = None


class _Advice(Record):
    version: int
    edits: dict[str, str]
    checks: dict[str, _CheckAdvice]
    function_words: str


@cache
def _advice() -> _Advice:
    return read_yaml(content_path("curation", "rule-proposals.yaml"), _Advice)


@dataclass(frozen=True)
class TranslatedRow:
    """A source item with its drafted translation, and the verdict on the two if there is one."""

    source: Item
    draft: Item
    standing: Standing | None
    # False where the source file gave the translation. No rule changes one of those.
    by_agent: bool

    @property
    def is_reviewed(self) -> bool:
        return self.standing is not None and self.standing.keeps_edit


def translated_rows(build: Build) -> dict[str, TranslatedRow]:
    """Read a translated build's pairs, by `source_id`."""
    manifest, outcome = build.manifest(), build.review_outcome()
    questions = build.questions().by_id
    items = [draft.item for draft in build.drafts() if draft.item]
    sources = {item.source_id: item for item in items if manifest.is_source(item)}
    return {
        item.source_id: TranslatedRow(
            sources[item.source_id], item, outcome.standings.get(item.id), questions[item.id].mark.by_agent
        )
        for item in items
        if not manifest.is_source(item) and item.source_id in sources
    }


@dataclass(frozen=True)
class Case:
    """A translation that a reviewer corrected or rejected, or that failed a check."""

    source: Item
    wrong: str
    # The reviewer's correction, if there is one.
    corrected: str
    note: str
    failed_checks: tuple[str, ...]

    @property
    def example(self) -> RuleExample:
        return RuleExample(source=text_of(self.source), target=self.corrected, wrong=self.wrong)


def case_of(row: TranslatedRow) -> Case | None:
    """Describe what is wrong with a row's translation, or return None if nothing is known to be."""
    flags = [
        flag
        for flag in row.draft.flags
        if flag.stage in (checks.STAGE, critic.STAGE) and flag.code != CALL_FAILED
    ]
    codes = tuple(dict.fromkeys(flag.code for flag in flags))
    wrong = "" if row.draft.is_untranslated else text_of(row.draft)
    if row.standing is None or not row.is_reviewed:
        return Case(row.source, wrong, "", flags[0].message, codes) if flags else None
    verdict = row.standing.verdict
    reason = verdict.review.reason
    if verdict.review.status == "rejected":
        return None if reason == "bad_audio" else Case(row.source, wrong, "", reason, codes)
    # Where the source had to be corrected too, the translator was not at fault.
    if verdict.item is None or verdict.source is not None:
        return None
    before, after = _edited_texts(verdict.item)
    return Case(row.source, before, after, reason, codes) if before != after else None


def _edited_texts(edited: Item) -> tuple[str, str]:
    """Return the translated texts that reviewers changed, as they were at first and as they are now."""
    names = ("question", "options") if edited.options else ("question", "answer")
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    for edit in edits_of(edited):
        for name in names:
            if name in edit["after"]:
                before.setdefault(name, edit["before"].get(name, ""))
                after[name] = edit["after"][name]
    return "\n".join(before.values()), "\n".join(after.values())


@dataclass(frozen=True)
class Cause:
    """One reason for which several translations went wrong."""

    # The kind of cause first, and then what tells it from others of its kind, such as a term.
    name: tuple[str, ...]
    description: str
    cases: tuple[Case, ...]
    # Says whether a translation has the fault. None where only a model or a person can tell.
    shows_in: Callable[[Item], bool] | None = None
    # The rows that can have the fault, where that is known beforehand.
    usual_trigger: Trigger | None = None


def evident_causes(cases: Sequence[Case], language_code: str) -> list[Cause]:
    """Group cases by the causes that need no model: a failed check, a replaced word or a speech level."""
    language = get_language(language_code)
    grouped: dict[tuple[str, ...], dict[str, Case]] = defaultdict(dict)
    replaced: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for case in cases:
        for code in case.failed_checks:
            if code in _advice().checks:
                grouped[code,][case.source.source_id] = case
        for name, old in _changes(case, language):
            grouped[name][case.source.source_id] = case
            replaced[name].add(old)
    return [
        _cause(name, tuple(members.values()), sorted(replaced[name]), language)
        for name, members in grouped.items()
        if len(members) >= FEWEST_CASES
    ]


def _cause(name: tuple[str, ...], cases: tuple[Case, ...], old: list[str], language: Language) -> Cause:
    kind, new = name[0], name[-1]
    if check := _advice().checks.get(kind):
        return Cause(name, check.guidance, cases, partial(_fails, kind), check.when)
    if kind == "speech_level":
        guidance = _advice().edits[kind].format(new=new, old=" or ".join(old))
        return Cause(name, guidance, cases, partial(_is_at_a_level, old, language))
    guidance = _advice().edits[kind].format(new=new, old=" or ".join(f'"{term}"' for term in old))
    return Cause(name, guidance, cases, partial(_uses_a_term, old, new if kind == "term" else "", language))


def _fails(code: str, translation: Item) -> bool:
    return any(flag.code == code for flag in translation.flags)


def _is_at_a_level(levels: list[str], language: Language, translation: Item) -> bool:
    return language.speech_level is not None and language.speech_level(translation.question) in levels


def _uses_a_term(terms: list[str], better_term: str, language: Language, translation: Item) -> bool:
    text = "\n".join([text_of(translation), *translation.answer_texts[:1]])
    # The better term may contain the worse one, as 휴대 전화 contains 전화.
    if any(term in better_term for term in terms):
        text = text.replace(better_term, " ")
    start = "" if language.spacing == "none" else r"(?<!\w)"
    end = "" if language.spacing == "none" or language.without_particles else r"(?!\w)"
    return any(re.search(start + re.escape(term) + end, text, re.IGNORECASE) for term in terms)


def _changes(case: Case, language: Language) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the name of each cause that a correction shows, with the term or level that it replaced."""
    wrong, corrected = case.wrong, case.corrected
    if not corrected:
        return
    if language.speech_level:
        old_level, new_level = language.speech_level(wrong), language.speech_level(corrected)
        if old_level and new_level and old_level != new_level:
            yield ("speech_level", new_level), old_level
            # The level is in the last word of a sentence, so a change there is no change of term.
            wrong, corrected = (_LAST_WORD_OF_A_SENTENCE.sub("", text) for text in (wrong, corrected))
    for old, new in _replaced_terms(wrong, corrected, language):
        yield (("term", new) if new else ("needless_word", old)), old


def _replaced_terms(before: str, after: str, language: Language) -> Iterator[tuple[str, str]]:
    """Yield each short stretch of a text that was replaced or removed, and what stands in its place."""
    is_spaced = language.spacing != "none"
    separator, longest = (" ", _LONGEST_TERM_IN_WORDS) if is_spaced else ("", _LONGEST_TERM_IN_CHARACTERS)
    old, new = (_stems(text, language) if is_spaced else list(text) for text in (before, after))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        removed, added = old[start:end], new[new_start:new_end]
        if kind not in ("replace", "delete") or max(len(removed), len(added)) > longest:
            continue
        changes = [(separator.join(removed), separator.join(added))]
        if is_spaced and len(removed) == len(added):
            changes = list(zip(removed, added, strict=True))
        # A word that has only moved was not replaced.
        yield from (change for change in changes if change[0].strip(_PUNCTUATION) and change[0] not in new)


def _stems(text: str, language: Language) -> list[str]:
    """Split a text into words without their particles, so that 핸드폰을 and 핸드폰이 are one word."""
    stem_of = language.without_particles or str
    return [stem_of(word.strip(_PUNCTUATION)) for word in text.split()]


def learn_trigger(sources: Sequence[Item], faulty: Set[str]) -> Trigger | None:
    """Find the condition on a source item that best predicts a fault, or None if none predicts it well.

    `faulty` holds the `source_id` of each of the sources whose translation has the fault. A condition names
    words, a task, a subset or an instruction, and never an id, so that it holds for new rows too.
    """
    by_trigger: dict[Trigger, set[str]] = defaultdict(set)
    by_phrase: dict[str, set[str]] = defaultdict(set)
    for source in sources:
        for trigger in _kinds_of(source):
            by_trigger[trigger].add(source.source_id)
        for phrase in _phrases_of(source):
            by_phrase[phrase].add(source.source_id)
    phrases, covered = _best_phrases(by_phrase, faulty)
    if phrases:
        by_trigger[Trigger(pattern="|".join(map(_pattern_of, phrases)))] = covered
    supported = [trigger for trigger, rows in by_trigger.items() if len(rows & faulty) >= FEWEST_CASES]
    best = max(supported, key=lambda trigger: _f1(by_trigger[trigger], faulty), default=None)
    return best if best is not None and _f1(by_trigger[best], faulty) >= _LEAST_F1 else None


def _kinds_of(source: Item) -> list[Trigger]:
    """List the triggers without a pattern that hold for an item, the most general first."""
    kinds = [Trigger(), Trigger(tasks=(source.task,))]
    if source.subset:
        kinds.append(Trigger(subsets=(source.subset,)))
    return kinds + [Trigger(constraints=(constraint.type,)) for constraint in source.constraints]


def _phrases_of(source: Item) -> set[str]:
    """List an item's words and pairs of words, in the singular."""
    function_words = _advice().function_words.split()
    stem_of = get_language(source.language).without_particles or _singular
    words = re.findall(r"[^\W\d_]+", text_of(source).lower())
    stems = ["" if word in function_words else stem_of(word) for word in words]
    pairs = {f"{first} {second}" for first, second in pairwise(stems) if first and second}
    return {stem for stem in stems if len(stem) > 1} | pairs


def _singular(word: str) -> str:
    return re.sub(r"(?<=\w\w[^isu])s\Z", "", word)


def _pattern_of(phrase: str) -> str:
    if phrase.isascii():
        return r"\b" + r"s?\W+".join(phrase.split()) + r"s?\b"
    return r"\b" + r"\w*\W+".join(phrase.split())


def _best_phrases(by_phrase: dict[str, set[str]], faulty: Set[str]) -> tuple[list[str], set[str]]:
    """Choose phrases one at a time while they improve the prediction. Returns them and their rows."""
    # Of phrases that predict equally well, a single long word is the likeliest to be the term itself.
    candidates = sorted(
        (phrase for phrase, rows in by_phrase.items() if rows & faulty),
        key=lambda phrase: (" " in phrase, -len(phrase), phrase),
    )
    chosen: list[str] = []
    covered: set[str] = set()
    while len(chosen) < _MOST_PHRASES:
        scores = {
            phrase: _f1(covered | by_phrase[phrase], faulty)
            for phrase in candidates
            if len((by_phrase[phrase] - covered) & faulty) >= FEWEST_CASES
        }
        if not scores or max(scores.values()) <= _f1(covered, faulty):
            break
        chosen.append(max(scores, key=scores.__getitem__))
        covered |= by_phrase[chosen[-1]]
    return chosen, covered


def _f1(predicted: Set[str], faulty: Set[str]) -> float:
    return 2 * len(predicted & faulty) / (len(predicted) + len(faulty))
