"""`kobench measure`: the share of planted faults that a build's checks and agents catch."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from kobench.audio.clip import Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import clip_faults
from kobench.core.concurrency import for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import seeded
from kobench.core.items import Item, letter
from kobench.curation.driver import Builder, Progress, lost_calls
from kobench.curation.rules.rulebook import rulebook_of
from kobench.curation.settings import BuildSettings
from kobench.curation.translated import audit, checks, critic
from kobench.curation.translated.translate import Translator, apply_provided
from kobench.curation.voicing.takes import ClipMaker, Line
from kobench.data.layouts import Entry
from kobench.data.sources import OpenedSource, open_source
from kobench.languages.verbalize import verbalize

_OPTIONS = 4


@dataclass(frozen=True)
class TranslationPair:
    """A source item and its translation."""

    source: Item
    target: Item
    # The right option as the translator words it.
    stated_answer: str = ""

    def with_target(self, **changes: object) -> "TranslationPair":
        """Copy the pair with changes to its translation."""
        return TranslationPair(self.source, self.target.replace(**changes), self.stated_answer)


def as_choice(pair: TranslationPair, others: list[TranslationPair], draw: Random) -> TranslationPair | None:
    """Make a pair multiple-choice. One with no options gets other questions' answers as its wrong ones."""
    if pair.source.options:
        return pair
    chosen = [pair]
    for other in draw.sample(others, min(len(others), 8 * _OPTIONS)):
        if len(chosen) < _OPTIONS and all(_answers_differ(other, taken) for taken in chosen):
            chosen.append(other)
    if len(chosen) < _OPTIONS:
        return None
    draw.shuffle(chosen)
    key = {"task": "choice", "answers": (letter(chosen.index(pair)),)}
    source = pair.source.replace(options=tuple(one.source.answer_texts[0] for one in chosen), **key)
    target = pair.target.replace(options=tuple(one.target.answer_texts[0] for one in chosen), **key)
    return TranslationPair(source, target, pair.target.answers[0])


def plant(
    pair: TranslationPair, others: list[TranslationPair], draw: Random
) -> Iterator[tuple[str, TranslationPair]]:
    """Yield a faulty copy of the pair for each kind of fault that fits it."""
    source, target = pair.source, pair.target

    yield "untranslated question", pair.with_target(question=source.question)
    translated, original = target.question.split(), source.question.split()
    if len(translated) > 1:
        half = " ".join([*translated[: len(translated) // 2], *original[len(original) // 2 :]])
        yield "half-translated question", pair.with_target(question=half)
    if changed := _with_another_number(target.question, draw):
        yield "changed number", pair.with_target(question=changed)
    if not source.answers or source.task not in ("qa", "choice"):
        return
    if not source.options:
        if changed := _with_another_number(target.answers[0], draw):
            yield "changed number", pair.with_target(answers=(changed,))
        if unlike := [other for other in others if _answers_differ(other, pair)]:
            yield "wrong short answer", pair.with_target(answers=draw.choice(unlike).target.answer_texts)
    if (choice := as_choice(pair, others, draw)) and (key := choice.target.key) is not None:
        options = choice.target.options
        wrong = draw.sample([index for index in range(len(options)) if index != key], len(options) - 1)
        yield "wrong key", TranslationPair(choice.source, choice.target, options[wrong[0]])
        yield "right option moved", choice.with_target(options=_swapped(options, key, wrong[0]))
        if len(wrong) > 1:
            yield "two wrong options swapped", choice.with_target(options=_swapped(options, *wrong[:2]))


def with_wrong_source_answer(
    pair: TranslationPair, others: list[TranslationPair], draw: Random
) -> Item | None:
    """Give the source item a wrong answer, which only the audit can find."""
    item = pair.source
    if item.key is not None:
        return item.replace(
            answers=(letter((item.key + draw.randrange(1, len(item.options))) % len(item.options)),)
        )
    unlike = [other for other in others if _answers_differ(other, pair)]
    if not unlike or item.task != "qa":
        return None
    return item.replace(answers=draw.choice(unlike).source.answer_texts)


def _answers_differ(one: TranslationPair, other: TranslationPair) -> bool:
    sides = ((one.source, other.source), (one.target, other.target))
    return all(a.answers and b.answers and not set(a.answer_texts) & set(b.answer_texts) for a, b in sides)


def _with_another_number(text: str, draw: Random) -> str | None:
    if not (numbers := list(re.finditer(r"\d+", text))):
        return None
    number = draw.choice(numbers)
    return f"{text[: number.start()]}{int(number[0]) + draw.randint(1, 5)}{text[number.end() :]}"


def _swapped(options: tuple[str, ...], one: int, other: int) -> tuple[str, ...]:
    swapped = list(options)
    swapped[one], swapped[other] = options[other], options[one]
    return tuple(swapped)


CLEAN = "nothing planted"


@dataclass
class Count:
    """How many cases of one kind of fault were planted, and how many were caught."""

    cases: int = 0
    by_checks: int = 0
    # By the checks or an agent. None where no agent was asked.
    with_agents: int | None = None


@dataclass
class Findings:
    """The counts of planted and caught faults, and how near the translator came to people."""

    # By the kind of fault. For the kinds that start with `CLEAN`, each catch is a false alarm.
    counts: dict[str, Count] = field(default_factory=lambda: defaultdict(Count))
    # The translator's questions against the source's own translations.
    chrf: float | None = None
    translated: int = 0
    lost_calls: int = 0

    def add(self, kind: str, by_checks: bool, by_agent: bool | None = None) -> None:
        """Count one case of a kind of fault, with whether the checks or an agent caught it."""
        count = self.counts[kind]
        count.cases += 1
        count.by_checks += by_checks
        if by_agent is not None:
            count.with_agents = (count.with_agents or 0) + (by_checks or by_agent)


async def measure(settings: BuildSettings, clips: int, on_progress: Progress) -> Findings:
    """Plant faults in a source's own translations and in `clips` clips a language, and count the catches.

    `settings.out` keeps the calls, so that a second measurement is free.
    """
    pairs = _pairs(open_source(settings.source_spec(), settings.target), settings.target)
    findings = Findings()
    translations: list[tuple[str, str]] = []
    async with Builder(settings) as builder:
        builder.claim()
        await builder.write_pack()
        rulebook = rulebook_of(settings, required=bool(settings.llm))

        async def work(index: int) -> int:
            await _measure_checks(pairs[index], pairs, builder, findings)
            if builder.agents:
                await _measure_audit(pairs[index], pairs, builder, findings)
                made = await Translator(rulebook, builder.agents, builder.critic).translate(
                    pairs[index].source
                )
                if isinstance(made, Item) and not _lost_a_call(made, findings) and not made.meaning_changed:
                    translations.append((made.question, pairs[index].target.question))
            return index + 1

        await for_each(range(len(pairs)), work, lambda done: on_progress(done, len(pairs)))
        if clips:
            await _measure_voices([pair.source for pair in pairs[:clips]], builder, findings)
            await _measure_voices([pair.target for pair in pairs[:clips]], builder, findings)
    if translations:
        from sacrebleu import corpus_chrf

        hypotheses, references = zip(*translations, strict=True)
        findings.chrf, findings.translated = corpus_chrf(hypotheses, [references]).score, len(translations)
    return findings


def _pairs(source: OpenedSource, language: str) -> list[TranslationPair]:
    pairs = []
    for entry in source.entries():
        if isinstance(entry, Entry) and entry.provided and entry.item.question:
            target, _ = apply_provided(entry.item, entry.provided, language)
            pairs.append(
                TranslationPair(entry.item, target, target.answer_texts[0] if target.key is not None else "")
            )
    if not pairs:
        raise InputError(
            f"{source.name} has no question_{language}. Measuring needs translations made by people."
        )
    return pairs


async def _measure_checks(
    pair: TranslationPair, pairs: list[TranslationPair], builder: Builder, findings: Findings
) -> None:
    draw = seeded("plant", builder.settings.seed, pair.source.source_id)
    for kind, case in ((f"{CLEAN}: translation", pair), *plant(pair, pairs, draw)):
        caught = bool(checks.check_translation(case.source, case.target, case.stated_answer))
        # As in a build, the critic is asked only about what the checks let through.
        objected = False if builder.critic else None
        if builder.critic and not caught:
            try:
                _, objections = await critic.criticize(case.source, case.target, (), builder.critic)
            except CallFailed:
                findings.lost_calls += 1
                continue
            objected = bool(objections)
        findings.add(kind, caught, objected)


async def _measure_audit(
    pair: TranslationPair, pairs: list[TranslationPair], builder: Builder, findings: Findings
) -> None:
    assert builder.agents and builder.critic
    if not audit.is_auditable(pair.source):
        return
    spoiled = with_wrong_source_answer(
        pair, pairs, seeded("audit", builder.settings.seed, pair.source.source_id)
    )
    for kind, item in ((f"{CLEAN}: source answer", pair.source), ("wrong source answer", spoiled)):
        if item is None:
            continue
        audited = await audit.audit(item, builder.agents, builder.critic)
        if not _lost_a_call(audited, findings):
            findings.add(kind, False, bool(audited.flags))


async def _measure_voices(items: list[Item], builder: Builder, findings: Findings) -> None:
    clips, recordings = builder.voicer.clips, []
    for index, item in enumerate(items):
        line = Line(item.question, verbalize(item.question, item.language).text, item.language)
        voices = builder.voicer.voices(item.language)
        if audio := (await clips.take(line, voices[index % len(voices)], 1.0, 0)).audio:
            recordings.append((line, read_audio(clips.build.path_of(audio))))
    await measure_audio(recordings, clips, findings)


def _lost_a_call(item: Item, findings: Findings) -> bool:
    lost = bool(lost_calls(item))
    findings.lost_calls += lost
    return lost


async def measure_audio(
    recordings: Sequence[tuple[Line, Clip]], clips: ClipMaker, findings: Findings
) -> None:
    """Cut clips short and swap them, and count what the audio check catches.

    Faults go only into clips that pass when whole, or a check that fails everything would score best.
    """

    async def fails(line: Line, clip: Clip) -> bool:
        audio = clips.build.store_audio(flac_bytes(clip), ".flac")
        return not (await clips.listen(line, audio, clip_faults(clip, line.spoken, line.language))).passed

    async def spoil(index: int) -> dict[str, bool]:
        (line, clip), (other_line, other) = recordings[index], recordings[index - 1]
        caught = {f"{CLEAN}: audio": await fails(line, clip)}
        if not any(caught.values()):
            kept = round(len(clip.samples) * seeded("cut", line.written).uniform(0.4, 0.8))
            caught["cut-off audio"] = await fails(line, Clip(clip.samples[:kept], clip.rate))
            if other_line != line:
                caught["wrong audio"] = await fails(line, other)
        return {f"{kind} ({line.language})": value for kind, value in caught.items()}

    def count(caught: dict[str, bool]) -> None:
        for kind, value in caught.items():
            findings.add(kind, value)

    await for_each(range(len(recordings)), spoil, count)
