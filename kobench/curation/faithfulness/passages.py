"""A user's table of passages: reading it, planning a build of it, and editing a passage's text."""

import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kobench.core.builds import Build, SourceInfo
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import CALL_FAILED, SOURCE_LANGUAGE, Drop, Item, letter
from kobench.curation.driver import Builder, Outcome, Plan
from kobench.curation.row_ids import Marks, Positions, RowIds
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.voicer import has_words
from kobench.data import ReadOptions
from kobench.data.answer_keys import AnswerKeys, counts_from_one, read_options
from kobench.data.item_files import UniqueIds, language_of
from kobench.data.layouts import aliases
from kobench.data.sampling import SampleUnit, sample_order
from kobench.data.tables import Row, read_table
from kobench.data.tables.rows import ANSWER, ID, QUESTION
from kobench.languages import get_language
from kobench.languages.detect import detect_language, language_name
from kobench.languages.phrases import Span, Text

STAGE = "compose"
# Each row may hold minutes of audio in memory.
WINDOW = 32
_PASSAGE = ("passage", "context", "text", "지문")
_DETECTION_CHARACTERS = 20_000


class Unusable(Exception):
    """A passage cannot be made into items. The arguments are its drop's code and reason."""


@dataclass(frozen=True)
class Passage:
    """A row of the table: a passage, a question about it, and its answer."""

    # `question` holds the passage, which is what the audio will say, and `instruction` the question.
    item: Item
    # The answer in words, then its other names.
    answers: tuple[str, ...]
    row: Row


def read_passages(settings: BuildSettings) -> list[Passage]:
    """Read the table of passages, checking every row before a call is paid for."""
    path = _path(settings)
    rows = list(_rows(path, settings.reading()))
    if not rows:
        raise InputError(f"{path} has no rows. Each needs a passage, a question and an answer.")
    keys, ids = AnswerKeys(), UniqueIds()
    for row in rows:
        if choices := read_options(row):
            keys.observe(row.texts(*ANSWER)[0], choices, counts_from_one(row))
    named = [language_of(row) for row in rows]
    unnamed = [row for row, language in zip(rows, named, strict=True) if not language]
    default = _default_language(path, unnamed, settings.language) if unnamed else ""
    passages = []
    for number, (row, language) in enumerate(zip(rows, named, strict=True), start=1):
        passage = _passage(row, number, language or default, keys)
        ids.add(passage.item, row.place)
        passages.append(passage)
    return _sampled(passages, settings) if settings.limit else passages


def _sampled(passages: list[Passage], settings: BuildSettings) -> list[Passage]:
    """Draw `--limit` passages by seed, in their order. Those that the build already has are drawn first."""
    built = {item.instruction for item in _drafted_items(Build(settings.out))}
    candidates = (SampleUnit(passage.item.source_id, passage.item.subset) for passage in passages)
    ranks = {source_id: rank for rank, source_id in enumerate(sample_order(candidates, settings.seed))}
    items = sorted(
        (passage.item for passage in passages),
        key=lambda item: (item.instruction not in built, ranks[item.source_id]),
    )
    drawn = {item.id for item in items[: settings.limit]}
    return [passage for passage in passages if passage.item.id in drawn]


def _drafted_items(build: Build) -> Iterator[Item]:
    """Every item that a build has drafted, dropped ones included."""
    for draft in build.earlier_drafts():
        item = draft.drop.item if draft.drop else draft.item
        if item:
            yield item


def _with_lasting_ids(builder: Builder, passages: list[Passage]) -> tuple[list[Passage], RowIds | None]:
    if any(passage.row.filled("source_id", *ID) for passage in passages):
        return passages, None

    def from_drafts(build: Build) -> dict[str, Marks]:
        # A draft's passage is altered or reordered, so only its question can be compared.
        return {item.source_id: (None, None, item.instruction) for item in _drafted_items(build)}

    def marks(item: Item) -> Marks:
        words = item.question, item.instruction
        return fingerprint(words, item.options, item.answers), fingerprint(words), item.instruction

    ids = RowIds.of(builder.build, from_drafts)
    names = ids.assign([(passage.item.source_id, marks(passage.item)) for passage in passages])
    renamed = []
    for passage, name in zip(passages, names, strict=True):
        # Many passages may share a question, so it is no mark once the better ones are stored.
        ids.rows[name] = ids.rows[name][:2]
        item = passage.item.replace(id=f"{name}-{passage.item.language}", source_id=name)
        renamed.append(replace(passage, item=item))
    return renamed, ids


def plan_for(
    builder: Builder,
    note: str,
    passages: list[Passage],
    make_items: Callable[[Builder, Passage, list[Passage]], Awaitable[list[Item]]],
) -> Plan[Passage]:
    """Claim the folder for a set of passages. `make_items` is given each passage, and all of them."""
    settings, path = builder.settings, _path(builder.settings)
    languages = list(dict.fromkeys(passage.item.language for passage in passages))
    if settings.language and settings.language not in languages:
        raise InputError(f"{path} has no rows in {settings.language}. Change --language or leave it out.")
    for language in languages:
        builder.voicer.require(language)
    manifest = builder.manifest(
        name=f"{path.stem}-{settings.compose}",
        # As with native speech, the question is text about a recording, and is reviewed as such.
        kind="native",
        language=settings.language or min(languages, key=lambda language: language == SOURCE_LANGUAGE),
        sources=(SourceInfo(name=path.stem, revision=f"file:{file_digest(path)[:12]}"),),
        notes=(note,),
    )
    passages, ids = _with_lasting_ids(builder, passages)
    builder.claim(manifest)
    if ids:
        ids.save(builder.build)
    builder.positions.assign(
        [(passage.item.source_id, Positions.text_of(passage.item)) for passage in passages]
    )

    async def draft(passage: Passage) -> Sequence[Outcome]:
        try:
            return await make_items(builder, passage, passages)
        except Unusable as problem:
            return [Drop.of(passage.item, STAGE, *problem.args)]
        except CallFailed as error:
            return [Drop.of(passage.item, STAGE, CALL_FAILED, str(error))]

    window = max(WINDOW, settings.concurrency)
    return Plan(manifest, passages, len(passages), draft, (builder.enrich,), window)


def _path(settings: BuildSettings) -> Path:
    if settings.source is None:
        raise InputError("Name a table of passages, with the columns passage, question and answer.")
    return Path(settings.source)


def _rows(path: Path, reading: ReadOptions) -> Iterator[Row]:
    for row in read_table(path, reading):
        for names in (_PASSAGE, QUESTION, ANSWER):
            if not row.filled(*names):
                row.require(*names)
            if not (row.texts(*names) if names is ANSWER else has_words(row.text(*names))):
                raise row.error(f"the {names[0]} is blank. Fill it in, or delete the row.")
        yield row


def _default_language(path: Path, rows: list[Row], given: str | None) -> str:
    detected = detect_language(" ".join(row.text(*_PASSAGE)[:500] for row in rows)[:_DETECTION_CHARACTERS])
    if given == "ko" and detected not in (None, given):
        raise InputError(
            f"{path} is in {language_name(detected or '')}, and is not translated. Fix --language."
        )
    if not (language := given or detected):
        raise InputError(f"{path} does not say its language. Give --language, or add a 'language' column.")
    return language


def _passage(row: Row, number: int, language: str, keys: AnswerKeys) -> Passage:
    choices = read_options(row)
    answers = row.texts(*ANSWER) if choices else aliases(row, *ANSWER)
    names = tuple(dict.fromkeys((*answers, *aliases(row, "aliases"))))
    key = keys.resolve(answers[0], choices) if choices else None
    if choices and key is None:
        raise row.error(keys.problem(answers[0], choices))
    source_id = row.text("source_id") or row.text(*ID) or str(number)
    item = Item(
        id=f"{source_id}-{language}",
        source_id=source_id,
        language=language,
        task="choice" if choices else "qa",
        subset=row.text("subset"),
        question=row.text(*_PASSAGE),
        instruction=row.text(*QUESTION),
        options=choices,
        answers=names if key is None else (letter(key),),
    )
    return Passage(item.evolve("source"), names if key is None else (choices[key], *names[1:]), row)


_CLOSERS = "\"'”’)\\]」』"
_BREAK = re.compile(f"[.!?…]+[{_CLOSERS}]*\\s+|[。！？]+[{_CLOSERS}]*\\s*|\\s*\\n\\s*")
_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:[A-Z]|Mrs?|Ms|Drs?|Prof|Sra?|Jr|St|Mt|Gen|Lt|Capt|No|vs|e\.g|i\.e)\Z"
)
# A quotation's sentence goes on after it: “어디야?” 하고 물었다.
_GOES_ON = re.compile(r"[a-zà-ÿ]|(?:이?라고|이?라며|이?라는|하고|하며|하는|고) |と")
_LONGEST_ABBREVIATION = 6


def split_sentences(text: str) -> list[str]:
    """Cut a text into sentences. Every word is in exactly one of them, in order."""
    sentences, start = [], 0
    for match in _BREAK.finditer(text):
        piece, rest = text[start : match.end()], text[match.end() :]
        if _ends_sentence(text, match) and has_words(piece) and has_words(rest):
            sentences.append(piece)
            start = match.end()
    return [" ".join(sentence.split()) for sentence in (*sentences, text[start:]) if sentence.strip()]


def _ends_sentence(text: str, match: re.Match[str]) -> bool:
    before = text[max(0, match.start() - _LONGEST_ABBREVIATION) : match.start()]
    after = text[match.end() : match.end() + 1]
    if match[0].count("\n") > 1:
        return True
    if match[0].strip() == ".":
        # 1950. 6. 25. is one date.
        in_date = before[-1:].isdigit() and (after.isdigit() or not after.isascii())
        return not (_ABBREVIATION.search(before) or in_date or after.islower())
    return not _GOES_ON.match(text, match.end())


_IN_THOUSANDS = re.compile(r"\d,\d{3}")


def find_names(text: str, names: Sequence[str]) -> list[Span]:
    """Find where the names stand as whole words, in order. Of two that overlap, the longer is kept."""
    whole = Text(text)
    kept: list[Span] = []
    spans = [span for name in names for span in whole.find(Text(name))]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        # 500 is not in 1,500.
        in_number = (start >= 2 and _IN_THOUSANDS.match(text, start - 2)) or _IN_THOUSANDS.match(
            text, end - 1
        )
        if not in_number and all(end <= low or high <= start for low, high in kept):
            kept.append((start, end))
    return sorted(kept)


def replace_names(text: str, names: Sequence[str], new: str, language: str) -> str:
    """Put `new` wherever the text has one of the names."""
    for start, end in reversed(find_names(text, names)):
        # A name's own final mark is no part of what was matched: Apple Inc., 세종(世宗).
        end = max([end, *(start + len(name) for name in names if text.startswith(name, start))])
        text = spliced(text[:start], new, text[end:], language)
    return text


def spliced(before: str, name: str, after: str, language: str) -> str:
    """Put a name between two texts, and make the particle or article beside it agree."""
    splice = get_language(language).splice
    return splice(before, name, after) if splice else before + name + after
