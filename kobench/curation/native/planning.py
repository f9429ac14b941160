"""Which questions a native build holds, and the item with its joined clip that each becomes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kobench.audio.clip import MODEL_RATE, Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import normalize_loudness
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.hashing import seeded
from kobench.core.items import Drop, Item, Origin, letter
from kobench.curation.agents import Agents
from kobench.curation.native import agent_questions, conversations, voice_questions, word_questions
from kobench.curation.native.questions import Material, Question, Unsupported, item_id, key_positions
from kobench.curation.native.recipe import BY_AGENTS, OF_CONVERSATIONS, OF_WORDS, Recipe
from kobench.curation.native.recordings import Recording
from kobench.curation.settings import BuildSettings

_RULES: dict[str, Callable[[Material], list[Question]]] = {
    "honorific_level": voice_questions.honorific_level,
    "number_of_speakers": voice_questions.number_of_speakers,
    "same_speaker": voice_questions.same_speaker,
    "who_said": conversations.who_said,
    "speaker_counting": conversations.speaker_counting,
    "turn_counting": conversations.turn_counting,
    "speaker_order": conversations.speaker_order,
    "word_order": word_questions.word_order,
    "word_frequency_counting": word_questions.word_frequency_counting,
}


@dataclass
class Planned:
    """The questions of a native build, and what was left out."""

    # Each question with its key's position and its split.
    questions: list[tuple[Question, int, str]] = field(default_factory=list)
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
            written[capability, split] = await _write(capability, material, agents, plan)
        except Unsupported as reason:
            plan.notes.append(f"Skipped {capability}{f' in {split}' if len(splits) > 1 else ''}: {reason}.")
    sizes = _shares({group: len(questions) for group, questions in written.items()}, settings.limit)
    for (capability, split), questions in written.items():
        kept = questions[: sizes[capability, split]]
        generator = seeded(settings.seed, "positions", capability, split)
        placed = [(one, at, split) for one, at in zip(kept, key_positions(kept, generator), strict=True)]
        # The order of the rounds would tell the last answer of each.
        plan.questions += generator.sample(placed, len(placed))
    if any(one.capability == "same_speaker" and _one_session(one) for one, _, _ in plan.questions):
        plan.notes.append(
            "same_speaker: some pairs of one speaker are not known to come from different sessions, "
            "so the room and microphone may help a model."
        )
    return plan


async def _write(capability: str, material: Material, agents: Agents | None, plan: Planned) -> list[Question]:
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
    turns = sorted(
        ((n, group) for group, count in available.items() for n in range(count)), key=lambda t: t[0]
    )
    return Counter(group for _, group in turns[:limit])


def _one_session(question: Question) -> bool:
    return len({(one.speaker, one.session) for one in question.parts}) == 1


def split_by_speaker(
    recordings: Sequence[Recording], recipe: Recipe, seed: int
) -> dict[str, list[Recording]]:
    """Deal the speakers of each stratum, such as older women from Jeju, to the splits by their shares."""
    if len(recipe.splits) == 1:
        return {next(iter(recipe.splits)): list(recordings)}
    strata: dict[tuple[str, ...], list[str]] = defaultdict(list)
    groups = {_group(one): one for one in recordings}
    for group, one in sorted(groups.items()):
        strata[tuple(one.labels.get(name, "") for name in recipe.balance_splits_by)].append(group)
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
    return {name: [one for one in recordings if chosen[_group(one)] == name] for name in recipe.splits}


def _group(recording: Recording) -> str:
    # Where names hold only within a file, its speakers stay together.
    group = recording.scope or recording.speaker
    if not group:
        raise InputError(
            f"{recording.id} has no single labelled speaker, so splits could share one. "
            "Add a `speaker` column, or keep the recipe's one split."
        )
    return group


_PAUSE_SECONDS = 0.7


def make_item(question: Question, position: int, split: str, build: Build) -> Item:
    """Store a question's clip in the build, and make its item with the key at `position`."""
    parts = question.parts
    clip = _joined(parts)
    options = (*question.distractors[:position], question.answer, *question.distractors[position:])
    stated = _shared_labels(parts)
    transcriber = next((one.transcriber for one in parts if one.transcriber), None)
    origins: dict[str, Origin] = {**dict.fromkeys(stated, "corpus"), "answers": question.origin}
    transcribed = all(one.text for one in parts)
    if transcribed:
        origins["question"] = "model-labelled" if transcriber else "corpus"
    name = item_id(question.capability, parts)
    item = Item(
        id=name,
        source_id=name,
        language=parts[0].language,
        task="choice",
        subset=question.capability,
        question=" ".join(one.text for one in parts) if transcribed else "",
        instruction=question.text,
        audio=build.store_audio(flac_bytes(clip), ".flac"),
        options=options,
        answers=(letter(position),),
        metadata={**stated, "split": split, "recordings": [one.id for one in parts]},
        origins=origins,
        flags=question.flags,
    ).evolve("question", question.evidence | ({"asr": transcriber} if transcriber else {}))
    if transcriber and question.capability in OF_WORDS:
        message = f"The key rests on a transcript by {transcriber}. A reviewer must confirm it."
        item = item.replace(origins=origins | {"answers": "model-labelled"}, flags=())
        item = item.flagged("question", "estimated_key", message)
    return item


def _joined(parts: tuple[Recording, ...]) -> Clip:
    clips = [read_audio(one.path) for one in parts]
    if len(clips) == 1:
        return clips[0]
    # One bandwidth and one level, so that only the voices tell the parts apart.
    rate = min(MODEL_RATE, *(clip.rate for clip in clips))
    pause = Clip.silence(_PAUSE_SECONDS, rate).samples
    pieces = [piece for clip in clips for piece in (pause, normalize_loudness(clip.resampled(rate)).samples)]
    return Clip(np.concatenate(pieces[1:]), rate)


def _shared_labels(parts: tuple[Recording, ...]) -> dict[str, Any]:
    """What the corpus says that holds for every part."""
    first = parts[0]
    shared: dict[str, Any] = {
        name: value
        for name, value in first.labels.items()
        if all(one.labels.get(name) == value for one in parts)
    }
    speakers = list(dict.fromkeys(one.speaker for one in parts))
    if len(parts) == 1 and first.speakers:
        shared["speaker_count"] = first.speakers
    elif all(speakers):
        shared["speaker_count"] = len(speakers)
    elif len(parts) > 1:
        shared["speaker_count"] = None
    if all(speakers):
        shared |= {"speaker": speakers[0]} if len(speakers) == 1 else {"speakers": speakers}
    return shared
