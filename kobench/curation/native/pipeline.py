"""`kobench curate --corpus`: read the recordings, fill in transcripts, and write questions about them."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from kobench.audio.sound import Sound
from kobench.backends.base import Message, Request
from kobench.backends.calls import ask
from kobench.backends.specs import is_paid, model_name
from kobench.core.builds import SPOOL, Build
from kobench.core.concurrency import compute, for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import CALL_FAILED, Drop, Item
from kobench.curation import packs
from kobench.curation.costs import Estimate, confirm
from kobench.curation.driver import Builder, Plan, lost_calls
from kobench.curation.native import agent_questions
from kobench.curation.native.planning import make_item, plan_questions
from kobench.curation.native.questions import Question
from kobench.curation.native.recipe import BY_AGENTS, Recipe, english_wording, load_recipe, pack_wording
from kobench.curation.native.recordings import (
    Preparer,
    Recording,
    sample,
    without_conflicts,
    without_cut_clips,
)
from kobench.curation.settings import NO_RECOGNIZER
from kobench.data.corpora import Corpus, open_corpus
from kobench.data.tables.cells import column_name
from kobench.languages.detect import detect_language, language_name

_LANGUAGE_SAMPLE = 50

# A question, its key's position and its split.
Placed = tuple[Question, int, str]


def _made_with(build: Build, feature: str) -> bool:
    """Whether a build's questions have a feature that an earlier version lacked.

    A build from before the feature goes on without it, so that it keeps its questions and their reviews.
    """
    return not build.has_drafts() or bool(build.manifest().settings.get(feature))


def _recipe(builder: Builder) -> Recipe:
    """Read the build's recipe. Until a pack that is due has been written, English stands in for its words."""
    settings = builder.settings
    wording = english_wording() if builder.pack_due() else pack_wording(settings.out)
    long_clips = _made_with(builder.build, "long_clips")
    recipe = load_recipe(settings.recipe, settings.target, long_clips=long_clips, wording=wording)
    if settings.capability:
        recipe = recipe.replace(capabilities=tuple(map(column_name, settings.capability)))
    return recipe


def _open(builder: Builder) -> tuple[Recipe, Corpus]:
    settings, recipe = builder.settings, _recipe(builder)
    reading = replace(settings.reading(), columns={**recipe.corpus.columns, **settings.column})
    corpus = open_corpus(settings.corpus or "", reading)
    _check_columns(corpus, recipe, settings.target)
    if settings.language is None and not builder.build.has_drafts():
        _check_language(corpus, settings.target)
    return recipe, corpus


def estimate(builder: Builder) -> Estimate:
    """Count the calls that the build needs at most, without making any."""
    recipe, corpus = _open(builder)
    return _estimate(builder, recipe, [bool(utterance.text) for utterance in corpus.utterances()])


def _estimate(builder: Builder, recipe: Recipe, transcribed: list[bool]) -> Estimate:
    """An upper bound: a corpus may yield fewer questions, and calls that are cached are counted too."""
    settings = builder.settings
    used = min(len(transcribed), recipe.max_recordings)
    total = Estimate(rows=len(transcribed), asr_calls=min(used, transcribed.count(False)))
    count = min(used, recipe.per_capability, settings.limit or used) if settings.llm else 0
    for _ in range(count * len(set(recipe.capabilities) & set(BY_AGENTS))):
        agent_questions.add_calls(total)
    if language := builder.pack_due():
        packs.add_calls(total, language)
    return total.priced(settings.prices())


async def plan(builder: Builder) -> Plan[Placed]:
    """Read the corpus, fill in its transcripts and write the questions. The driver then makes their clips."""
    settings = builder.settings
    recipe, corpus = _open(builder)
    agents = builder.agents if set(recipe.capabilities) & set(BY_AGENTS) else None
    if agents:
        builder.expect_agents()
    labeller = builder.labeller and builder.labeller.identity
    stated = {"licence": recipe.corpus.licence, "citation": recipe.corpus.citation}
    manifest = builder.manifest(
        name=f"{corpus.info.name.rpartition('/')[2]}-{recipe.name}",
        kind="native",
        language=settings.target,
        sources=(corpus.info.replace(**{name: value for name, value in stated.items() if value}),),
    )
    features = {"long_clips": recipe.long_clips, "questions_0_2": _made_with(builder.build, "questions_0_2")}
    manifest = manifest.replace(settings=manifest.settings | features)
    if agents and (settings.price or is_paid(agents.model)):
        utterances = islice(corpus.utterances(), recipe.max_recordings)
        total = _estimate(builder, recipe, [bool(utterance.text) for utterance in utterances])
        confirm(total, total.llm_calls, settings)
    builder.claim(manifest)
    if await builder.write_pack():
        recipe = _recipe(builder)
    spool = settings.out / SPOOL
    spool.mkdir(exist_ok=True)
    builder.resources.callback(shutil.rmtree, spool)
    recordings, drops, notes = _read(builder, corpus, recipe, spool)
    # Questions about a column's labels alone may be about sounds that are not speech.
    of_speech = len(recipe.label_columns) < len(recipe.capabilities)
    if of_speech and settings.asr != NO_RECOGNIZER and not all(one.text for one in recordings):
        recordings = await _transcribed(builder, recordings, drops)
        notes.append(
            f"{sum(bool(one.transcriber) for one in recordings):,} transcripts were missing and are "
            "model-written. If the corpus has them, name their column with --column text=NAME."
        )
    planned = await plan_questions(
        recordings, recipe, settings, agents, as_in_0_1=not features["questions_0_2"]
    )
    drops, notes = drops + planned.drops, notes + planned.notes
    if not planned.questions:
        lost = [reason for drop in drops for reason in lost_calls(drop)]
        message = "\n".join([f"{settings.corpus} gave no question.", *lost[:1], *notes])
        raise (CallFailed if lost else InputError)(message)

    async def draft(placed: Placed) -> list[Item]:
        return [await compute(lambda: make_item(*placed, builder.build))]

    rows: list[Placed | Drop] = [*drops, *planned.questions]
    manifest, stages = manifest.replace(notes=tuple(notes)), (builder.enrich, builder.label)
    return Plan(
        manifest, rows, len(rows), draft, stages, settings.concurrency, lambda row: [repr(row), labeller]
    )


def _check_columns(corpus: Corpus, recipe: Recipe, language: str) -> None:
    unknown = set(recipe.label_columns) - recipe.languages[language].questions.keys()
    if not unknown:
        return
    columns: set[str] = set()
    for utterance in corpus.utterances():
        columns |= utterance.labels.keys()
        if unknown <= columns:
            return
    raise InputError(
        f"{min(unknown - columns)!r} is neither one of kobench's capabilities nor a column of the corpus. "
        f"Its other columns are: {', '.join(sorted(columns)) or 'none'}."
    )


def _check_language(corpus: Corpus, default: str) -> None:
    """Refuse to build in the default language where no transcript is in it."""
    texts = (utterance.text for utterance in islice(corpus.utterances(), _LANGUAGE_SAMPLE))
    if other := _other_language(texts, default):
        raise InputError(
            f"The transcripts look like {language_name(other)}, and the default language is "
            f"{language_name(default)}. Name the corpus's language, as in --language {other}."
        )


def _other_language(texts: Iterable[str], language: str) -> str | None:
    """Find the commonest language of the texts, if none of them is in `language`."""
    detected = Counter(filter(None, map(detect_language, texts)))
    if not detected or detected[language]:
        return None
    return detected.most_common(1)[0][0]


def _read(
    builder: Builder, corpus: Corpus, recipe: Recipe, spool: Path
) -> tuple[list[Recording], list[Drop], list[str]]:
    settings = builder.settings
    utterances, count = sample(corpus.utterances(), recipe.max_recordings, settings.seed, spool)
    preparer = Preparer(recipe, settings.target, spool)
    prepared = []
    for utterance in utterances:
        prepared.append(preparer.prepare(utterance))
        builder.on_progress(len(prepared), len(utterances))
    recordings, drops = _divided(prepared)
    for check in (without_cut_clips, without_conflicts):
        recordings, contradicted = _divided(list(check(recordings)))
        drops += contradicted
    if not recordings:
        why = f" The first of {len(drops)}, {drops[0].id}: {drops[0].reason}" if drops else ""
        raise InputError(f"{settings.corpus} has no usable recording.{why}")
    notes = [f"Used {len(recordings):,} of the corpus's {count:,} recordings."]
    if count > len(utterances):
        notes[0] += f" The recipe's max_recordings is {recipe.max_recordings:,}."
    for attribute, labels in preparer.unclear.items():
        examples = ", ".join(repr(label) for label, _ in labels.most_common(4))
        notes.append(
            f"{labels.total():,} {attribute} labels fit no class, or several, and were not used, "
            f"such as {examples}. Say what they mean under corpus.values in a recipe."
        )
    texts = [one.text for one in recordings if one.text][:_LANGUAGE_SAMPLE]
    if other := _other_language(texts, settings.target):
        seen, wanted = language_name(other), language_name(settings.target)
        notes.append(f"The transcripts look like {seen}, not {wanted}. Check --language.")
    return recordings, drops, notes


def _divided(outcomes: list[Recording | Drop]) -> tuple[list[Recording], list[Drop]]:
    recordings = [outcome for outcome in outcomes if isinstance(outcome, Recording)]
    return recordings, [outcome for outcome in outcomes if isinstance(outcome, Drop)]


async def _transcribed(builder: Builder, recordings: list[Recording], drops: list[Drop]) -> list[Recording]:
    filled: list[Recording] = []

    async def fill(one: Recording) -> Recording | Drop:
        if one.text:
            return one
        request = Request((Message("user", audio=Sound(one.path)),), language=one.language)
        try:
            reply = await ask(builder.recognizer, request, builder.scheduler)
        except CallFailed as error:
            return one.dropped("transcribe", CALL_FAILED, str(error))
        return replace(one, text=reply.text.strip(), exact=True, transcriber=model_name(builder.settings.asr))

    def keep(outcome: Recording | Drop) -> None:
        if isinstance(outcome, Drop):
            drops.append(outcome)
        else:
            filled.append(outcome)
        builder.on_progress(len(filled), len(recordings))

    await for_each(recordings, fill, keep)
    return filled
