"""`kobench curate --corpus`: read the recordings, choose the questions to ask, and make an item of each."""

import math
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kobench.audio.clip import MODEL_RATE, Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import normalize_loudness
from kobench.audio.sound import Sound
from kobench.backends.base import Message, Request
from kobench.backends.calls import ask
from kobench.backends.specs import is_paid, model_name
from kobench.core.builds import SPOOL, Build
from kobench.core.concurrency import compute, for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import seeded
from kobench.core.items import CALL_FAILED, Drop, Item, Origin, letter
from kobench.curation import packs
from kobench.curation.agents import Agents
from kobench.curation.costs import BuildEstimate, confirm
from kobench.curation.driver import Builder, Plan, lost_calls
from kobench.curation.native import agent_questions, voice_questions, word_questions
from kobench.curation.native.questions import Material, Question, Unsupported, item_id, key_positions
from kobench.curation.native.recipe import (
    BY_AGENTS,
    OF_CONVERSATIONS,
    OF_WORDS,
    Recipe,
    english_wording,
    load_recipe,
    pack_wording,
)
from kobench.curation.native.recordings import (
    Preparer,
    Recording,
    sample,
    without_conflicts,
    without_cut_clips,
)
from kobench.curation.settings import NO_RECOGNIZER, BuildSettings
from kobench.data.corpora import Corpus, open_corpus
from kobench.data.tables.rows import column_name
from kobench.languages.detect import detect_language, language_name

_LANGUAGE_SAMPLE = 50

# A question, its key's position and its split.
Placed = tuple[Question, int, str]
_PAUSE_SECONDS = 0.7
_RULES: dict[str, Callable[[Material], list[Question]]] = {
    "honorific_level": voice_questions.honorific_level,
    "number_of_speakers": voice_questions.number_of_speakers,
    "same_speaker": voice_questions.same_speaker,
    "who_said": voice_questions.who_said,
    "speaker_counting": voice_questions.speaker_counting,
    "turn_counting": voice_questions.turn_counting,
    "speaker_order": voice_questions.speaker_order,
    "word_order": word_questions.word_order,
    "word_frequency_counting": word_questions.word_frequency_counting,
}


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


def estimate(builder: Builder) -> BuildEstimate:
    """Count the calls that the build needs at most, without making any."""
    recipe, corpus = _open(builder)
    return _estimate(builder, recipe, [bool(utterance.text) for utterance in corpus.utterances()])


def _estimate(builder: Builder, recipe: Recipe, transcribed: list[bool]) -> BuildEstimate:
    """Count and price the most calls that a build could need, before its corpus or cache saves any."""
    settings = builder.settings
    used = min(len(transcribed), recipe.max_recordings)
    total = BuildEstimate(rows=len(transcribed), asr_calls=min(used, transcribed.count(False)))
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
    if of_speech and settings.asr != NO_RECOGNIZER and not all(recording.text for recording in recordings):
        recordings = await _transcribed(builder, recordings, drops)
        transcribed = sum(bool(recording.transcriber) for recording in recordings)
        notes.append(
            f"{transcribed:,} transcripts were missing and are model-written. "
            "If the corpus has them, name their column with --column text=NAME."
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
    texts = [recording.text for recording in recordings if recording.text][:_LANGUAGE_SAMPLE]
    if other := _other_language(texts, settings.target):
        seen, wanted = language_name(other), language_name(settings.target)
        notes.append(f"The transcripts look like {seen}, not {wanted}. Check --language.")
    return recordings, drops, notes


def _divided(outcomes: list[Recording | Drop]) -> tuple[list[Recording], list[Drop]]:
    recordings = [outcome for outcome in outcomes if isinstance(outcome, Recording)]
    return recordings, [outcome for outcome in outcomes if isinstance(outcome, Drop)]


async def _transcribed(builder: Builder, recordings: list[Recording], drops: list[Drop]) -> list[Recording]:
    filled: list[Recording] = []

    async def fill(recording: Recording) -> Recording | Drop:
        if recording.text:
            return recording
        request = Request((Message("user", audio=Sound(recording.path)),), language=recording.language)
        try:
            reply = await ask(builder.recognizer, request, builder.scheduler)
        except CallFailed as error:
            return recording.dropped("transcribe", CALL_FAILED, str(error))
        return replace(
            recording, text=reply.text.strip(), exact=True, transcriber=model_name(builder.settings.asr)
        )

    def keep(outcome: Recording | Drop) -> None:
        if isinstance(outcome, Drop):
            drops.append(outcome)
        else:
            filled.append(outcome)
        builder.on_progress(len(filled), len(recordings))

    await for_each(recordings, fill, keep)
    return filled


@dataclass
class Planned:
    """The questions of a native build, and what was left out."""

    questions: list[Placed] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


async def plan_questions(
    recordings: list[Recording],
    recipe: Recipe,
    settings: BuildSettings,
    agents: Agents | None,
    *,
    as_in_0_1: bool = False,
) -> Planned:
    """Write every capability's questions in every split, and keep an even share of each under a limit."""
    plan = Planned()
    splits = split_by_speaker(recordings, recipe, settings.seed)
    # Rules are free, so they go first, and agents are asked only for their share of a limit.
    named = (name for name in recipe.capabilities if recipe.long_clips or name not in OF_CONVERSATIONS)
    capabilities = sorted(dict.fromkeys(named), key=lambda name: name in BY_AGENTS)
    wanted = [(capability, split) for capability in capabilities for split in splits]
    written: dict[tuple[str, str], list[Question]] = {}
    for done, (capability, split) in enumerate(wanted):
        most = math.ceil(recipe.per_capability * recipe.splits[split] / sum(recipe.splits.values()))
        if settings.limit and capability in BY_AGENTS:
            most = min(most, math.ceil(settings.limit / (len(written) + len(wanted) - done)))
        material = Material(
            splits[split], recipe, settings.target, most, seeded(settings.seed, capability, split), as_in_0_1
        )
        try:
            written[capability, split] = await _questions_of(capability, material, agents, plan)
        except Unsupported as reason:
            plan.notes.append(f"Skipped {capability}{f' in {split}' if len(splits) > 1 else ''}: {reason}.")
    sizes = _shares({group: len(questions) for group, questions in written.items()}, settings.limit)
    for (capability, split), questions in written.items():
        kept = questions[: sizes[capability, split]]
        generator = seeded(settings.seed, "positions", capability, split)
        placed = [
            (question, at, split) for question, at in zip(kept, key_positions(kept, generator), strict=True)
        ]
        # The order of the rounds would tell the last answer of each.
        plan.questions += generator.sample(placed, len(placed))
    if any(
        question.capability == "same_speaker" and _one_session(question) for question, _, _ in plan.questions
    ):
        plan.notes.append(
            "same_speaker: some pairs of one speaker are not known to come from different sessions, "
            "so the room and microphone may help a model."
        )
    return plan


async def _questions_of(
    capability: str, material: Material, agents: Agents | None, plan: Planned
) -> list[Question]:
    if capability not in BY_AGENTS:
        if questions := _RULES.get(capability, partial(voice_questions.by_label, capability))(material):
            return questions
        raise Unsupported("there are too few clips or speakers to balance its answers")
    if agents is None:
        raise Unsupported("it needs an LLM (--llm)")
    outcomes = await agent_questions.by_agent(capability, material, agents)
    plan.drops += [outcome for outcome in outcomes if isinstance(outcome, Drop)]
    if questions := [outcome for outcome in outcomes if isinstance(outcome, Question)]:
        if len(questions) < min(material.most, len(outcomes)):
            plan.notes.append(
                f"{capability}: {len(questions):,} of the {material.most:,} questions asked for were kept, "
                f"from {len(outcomes):,} passages."
            )
        return questions
    raise Unsupported("no question passed the agents' checks (see dropped.jsonl)")


def _shares(available: dict[tuple[str, str], int], limit: int | None) -> dict[tuple[str, str], int]:
    """Spread a limit evenly over the groups."""
    turns = [(turn, group) for group, count in available.items() for turn in range(count)]
    turns.sort(key=lambda entry: entry[0])
    return Counter(group for _, group in turns[:limit])


def _one_session(question: Question) -> bool:
    return len({(recording.speaker, recording.session) for recording in question.parts}) == 1


def split_by_speaker(
    recordings: Sequence[Recording], recipe: Recipe, seed: int
) -> dict[str, list[Recording]]:
    """Deal the speakers of each stratum, such as older women from Jeju, to the splits by their shares."""
    if len(recipe.splits) == 1:
        return {next(iter(recipe.splits)): list(recordings)}
    strata: dict[tuple[str, ...], list[str]] = defaultdict(list)
    groups = {_group(recording): recording for recording in recordings}
    for group, recording in sorted(groups.items()):
        strata[tuple(recording.labels.get(name, "") for name in recipe.balance_splits_by)].append(group)
    if len(groups) < len(recipe.splits):
        raise InputError(
            f"{len(groups)} speakers cannot fill {len(recipe.splits)} splits. Ask for fewer splits."
        )
    total = sum(recipe.splits.values())
    # Carried from one stratum to the next, so that many small strata do not all round the same way.
    owed: Counter[str] = Counter()
    chosen = {}
    for stratum, members in sorted(strata.items()):
        seeded(seed, "split", stratum).shuffle(members)
        for group in members:
            owed.update({name: round(1e6 * share / total) for name, share in recipe.splits.items()})
            chosen[group] = max(recipe.splits, key=owed.__getitem__)
            owed[chosen[group]] -= 1_000_000
    return {
        name: [recording for recording in recordings if chosen[_group(recording)] == name]
        for name in recipe.splits
    }


def _group(recording: Recording) -> str:
    # Where names hold only within a file, its speakers stay together.
    group = recording.scope or recording.speaker
    if not group:
        raise InputError(
            f"{recording.id} has no single labelled speaker, so splits could share one. "
            "Add a `speaker` column, or keep the recipe's one split."
        )
    return group


def make_item(question: Question, position: int, split: str, build: Build) -> Item:
    """Store a question's clip in the build, and make its item with the key at `position`."""
    parts = question.parts
    clip = _joined(parts)
    options = (*question.distractors[:position], question.answer, *question.distractors[position:])
    stated = _shared_labels(parts)
    transcriber = next((recording.transcriber for recording in parts if recording.transcriber), None)
    origins: dict[str, Origin] = {**dict.fromkeys(stated, "corpus"), "answers": question.origin}
    transcribed = all(recording.text for recording in parts)
    if transcribed:
        origins["question"] = "model-labelled" if transcriber else "corpus"
    name = item_id(question.capability, parts)
    item = Item(
        id=name,
        source_id=name,
        language=parts[0].language,
        task="choice",
        subset=question.capability,
        question=" ".join(recording.text for recording in parts) if transcribed else "",
        instruction=question.text,
        audio=build.store_audio(flac_bytes(clip), ".flac"),
        options=options,
        answers=(letter(position),),
        metadata={**stated, "split": split, "recordings": [recording.id for recording in parts]},
        origins=origins,
        flags=question.flags,
    ).evolve("question", question.evidence | ({"asr": transcriber} if transcriber else {}))
    if transcriber and question.capability in OF_WORDS:
        message = f"The key rests on a transcript by {transcriber}. A reviewer must confirm it."
        item = item.replace(origins=origins | {"answers": "model-labelled"}, flags=())
        item = item.flagged("question", "estimated_key", message)
    return item


def _joined(parts: tuple[Recording, ...]) -> Clip:
    clips = [read_audio(recording.path) for recording in parts]
    if len(clips) == 1:
        return clips[0]
    # One bandwidth and one level, so that only the voices tell the parts apart.
    rate = min(MODEL_RATE, *(clip.rate for clip in clips))
    pause = Clip.silence(_PAUSE_SECONDS, rate).samples
    pieces = [piece for clip in clips for piece in (pause, normalize_loudness(clip.resampled(rate)).samples)]
    return Clip(np.concatenate(pieces[1:]), rate)


def _shared_labels(parts: tuple[Recording, ...]) -> dict[str, Any]:
    """Collect the corpus's labels that hold for every one of the recordings."""
    first = parts[0]
    shared: dict[str, Any] = {
        name: value
        for name, value in first.labels.items()
        if all(recording.labels.get(name) == value for recording in parts)
    }
    speakers = list(dict.fromkeys(recording.speaker for recording in parts))
    if len(parts) == 1 and first.speakers:
        shared["speaker_count"] = first.speakers
    elif all(speakers):
        shared["speaker_count"] = len(speakers)
    elif len(parts) > 1:
        shared["speaker_count"] = None
    if all(speakers):
        shared |= {"speaker": speakers[0]} if len(speakers) == 1 else {"speakers": speakers}
    return shared
