"""Gives an item its audio, making a clip again until it passes the check or the takes run out."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import normalize_loudness
from kobench.backends.base import Backend, ModelSettings, Placement, Voice
from kobench.backends.specs import model_name, open_synthesizer
from kobench.backends.voices import RECORDING, require_readable, voice_kind, voice_licence
from kobench.core.builds import Build
from kobench.core.concurrency import compute
from kobench.core.errors import CallFailed
from kobench.core.hashing import seeded
from kobench.core.items import CALL_FAILED, SOURCE_LANGUAGE, AudioCheck, Item, Turn
from kobench.core.scheduler import Scheduler
from kobench.curation.agents import Agents
from kobench.curation.settings import NO_RECOGNIZER, BuildSettings
from kobench.curation.voicing import reading
from kobench.curation.voicing.takes import ClipMaker, Line, Take, open_checker
from kobench.data.item_files import read_lexicon

STAGE = "verify"
_SYNTHESIZE, _RETAKE = "synthesize", "retake"
_VOICE = re.compile(r"(?:(?P<language>[a-z]{2,3})=)?(?P<name>.*?)(?::(?P<gender>female|male))?", re.DOTALL)
_SPEEDS = (1.0, 0.9, 0.8)
_SPEEDS_AFTER_REVIEW = (*_SPEEDS, 0.95, 0.85, 1.05, 1.1)
_OF_A_SYNTHESIZER = ("voice_engine", "voice_licence", "voice_gender")


def has_words(text: str) -> bool:
    """Whether the text has anything to read aloud."""
    return any(character.isalnum() for character in text)


def named_voices(specs: Sequence[str], language: str, *, with_unmarked: bool) -> tuple[Voice, ...]:
    """Read the values of `--voice`, each `[LANGUAGE=]NAME[:female|:male]`, that are for one language."""
    voices = []
    for spec in specs:
        parts = _VOICE.fullmatch(spec)
        if parts and (parts["language"] == language or (with_unmarked and parts["language"] is None)):
            voices.append(Voice(parts["name"], parts["gender"]))  # type: ignore[arg-type]
    return tuple(voices)


def cast(voices: tuple[Voice, ...], seed: int, position: int) -> list[Voice]:
    """Put the voices in the order that a row tries them, with those of its own gender first.

    Each two neighbouring positions get one gender each, so even a small build is balanced, and the two
    languages of a pair get the same gender.
    """
    gender = ("female", "male")[(position + seeded("gender", seed, position // 2).randrange(2)) % 2]
    shuffled = seeded("voice", seed, position).sample(voices, len(voices))
    return sorted(shuffled, key=lambda voice: voice.gender not in (gender, None))


class Voicer:
    """Voices items: it writes out what is to be said, and keeps the best of a few checked takes."""

    def __init__(
        self,
        build: Build,
        scheduler: Scheduler,
        settings: BuildSettings,
        agents: Agents | None = None,
        cluster: Placement | None = None,
    ) -> None:
        self.settings = settings
        self._agents = agents
        self._descriptions: dict[tuple[str, str], dict[str, str]] = {}
        # The agents' temperature and token cap are not for these roles.
        shared = ModelSettings(settings.base_url, arguments=dict(settings.model_arg), cluster=cluster)
        of_tts = shared.for_role("tts", dict(settings.tts_arg))
        synthesizer = english = open_synthesizer(settings.tts, of_tts)
        if settings.english_tts:
            # One engine for both sides is reached in one way.
            inherited = of_tts if settings.english_tts == settings.tts else shared
            of_english = inherited.for_role("english-tts", dict(settings.english_tts_arg))
            english = open_synthesizer(settings.english_tts, of_english)
        recognizer = None
        self.backends: list[Backend] = [synthesizer, english]
        if settings.asr != NO_RECOGNIZER:
            recognizer = open_checker(settings.asr, shared.for_role("asr", dict(settings.asr_arg)))
            self.backends.append(recognizer)
        lexicon = read_lexicon(settings.lexicon, settings.target) if settings.lexicon else {}
        self.clips = ClipMaker(build, scheduler, synthesizer, english, recognizer, settings, lexicon)

    @property
    def identity(self) -> list[Any]:
        """Everything that can change a voiced item, apart from the item."""
        names = ("tts", "english_tts", "asr", "voice", "seed", "max_error_rate", "takes")
        choices = [getattr(self.settings, name) for name in names]
        return [[backend.identity for backend in self.backends], choices, self.clips.lexicon]

    def require(self, language: str, texts: Sequence[str] = ()) -> None:
        """Refuse a language that has no voice, or whose script (or these `texts`) its voice cannot read."""
        require_readable(self.clips.synthesizer_for(language), language, texts, self._named_voices(language))

    def voices(self, language: str) -> tuple[Voice, ...]:
        """The voices that `--voice` names for a language, or else the synthesizer's own."""
        return self._named_voices(language) or self.clips.synthesizer_for(language).voices(language)

    def _named_voices(self, language: str) -> tuple[Voice, ...]:
        # A name with no language is one of `--tts`.
        with_unmarked = self._spec_for(language) == self.settings.tts
        return named_voices(self.settings.voice, language, with_unmarked=with_unmarked)

    def _spec_for(self, language: str) -> str:
        if language == SOURCE_LANGUAGE and self.settings.english_tts:
            return self.settings.english_tts
        return self.settings.tts

    def describe(self, language: str, voice: str) -> dict[str, str]:
        """What an item's metadata says of its voice, for the report and the release's card."""
        spec = self._spec_for(language)
        if (spec, voice) not in self._descriptions:
            self._descriptions[spec, voice] = {
                "voice_engine": model_name(spec),
                "voice_kind": voice_kind(spec),
                "voice_licence": voice_licence(spec, voice),
            }
        return self._descriptions[spec, voice]

    async def voice(self, item: Item, position: int) -> Item:
        """Give the item, and each turn that has none, a clip. A lost call or a failed check is a flag."""
        return await self._voiced(item, cast(self.voices(item.language), self.settings.seed, position))

    async def retake(self, item: Item, position: int, *, other_voice: bool = False) -> Item:
        """Voice the item again, never with a clip that was turned down. If none can be had, flag it."""
        voices = cast(self.voices(item.language), self.settings.seed, position)
        item = _without_verdict(item)
        if other_voice:
            tried = [event.detail.get("voice") for event in item.history if event.stage == _SYNTHESIZE]
            voices = [voice for voice in voices if voice.name != item.voice]
            voices.sort(key=lambda voice: tried.count(voice.name))
            if not voices:
                return item.flagged(STAGE, "no_other_voice", "The build has one voice. Supply a recording.")
        elif not item.turns:
            voices = [voice for voice in voices if voice.name == item.voice] or voices
        clips = [audio for audio in (item.audio, *(turn.audio for turn in item.turns)) if audio]
        unvoiced = item.evolve(
            _RETAKE,
            {"turned_down": clips},
            audio=None,
            turns=tuple(turn.replace(audio=None) for turn in item.turns),
        )
        made = await self._voiced(unvoiced, voices)
        if made.audio is None:
            return item.replace(flags=made.flags)
        if made.audio in _turned_down(made):
            return item.flagged(STAGE, "no_other_take", "The voice says this the same way every time.")
        return made

    async def adopt(self, item: Item, recording: Path | bytes) -> Item:
        """Put a person's recording in place of the item's clip, and check it. Raises `UnreadableAudio`."""
        content = await compute(lambda: flac_bytes(normalize_loudness(read_audio(recording))))
        audio = self.clips.build.store_audio(content, ".flac")
        item = _without_verdict(item).replace(audio=audio, voice=None, spoken=None)
        return await self.verify_kept(item, by_author=True)

    async def verify_kept(self, item: Item, *, by_author: bool = False) -> Item:
        """Check a recording. It is never replaced, only flagged.

        An author's recording is held to all that a take is. The source's English is not, since it may
        be cut from running talk.
        """
        by_author = by_author or item.language != SOURCE_LANGUAGE
        options = item.options if item.options_spoken and not item.spoken else ()
        script = await reading.write_script(
            item.spoken or item.question, options, item.language, self.clips.lexicon_for(item.language)
        )
        line = Line(item.transcript, script.text, item.language)
        metadata = {name: value for name, value in item.metadata.items() if name not in _OF_A_SYNTHESIZER}
        item = item.replace(metadata=metadata | {"voice_kind": RECORDING})
        try:
            faults = await self.clips.faults(line, item.audio) if by_author and item.audio else ()
            check = await self.clips.listen(line, item.audio, faults)
        except CallFailed as error:
            return item.flagged(STAGE, CALL_FAILED, f"The audio could not be checked: {error}")
        detail = {"audio": "kept from the source", **check.model_dump(mode="json")}
        item = item.evolve(STAGE, detail, check=check)
        return _flag_if_failed(item, check, "The recording" if by_author else "The source's clip")

    async def _voiced(self, item: Item, voices: list[Voice]) -> Item:
        if not has_words(item.spoken or item.question):
            return item.flagged(STAGE, "nothing_to_say", "The question has no words to read aloud.")
        try:
            item = await self._verbalized(item)
            return await self._synthesized(item, voices)
        except CallFailed as error:
            return item.flagged(STAGE, CALL_FAILED, f"The audio could not be made or checked: {error}")

    async def _verbalized(self, item: Item) -> Item:
        lexicon = self.clips.lexicon_for(item.language)
        if item.spoken is None:
            options = item.options if item.options_spoken else ()
            script = await reading.write_script(item.question, options, item.language, lexicon, self._agents)
            detail: dict[str, Any] = {"spoken": script.text}
            if script.settled_by_agent:
                detail["agent"] = script.settled_by_agent
            flags = (*item.flags, *script.flags)
            item = item.evolve(reading.STAGE, detail, spoken=script.text, flags=flags)
        turns = []
        for turn in item.turns:
            if turn.spoken is None and turn.audio is None:
                script = await reading.write_script(turn.question, (), item.language, lexicon, self._agents)
                item = item.replace(flags=(*item.flags, *script.flags))
                turn = turn.replace(spoken=script.text)
            turns.append(turn)
        return item.replace(turns=tuple(turns))

    async def _synthesized(self, item: Item, voices: list[Voice]) -> Item:
        named = list(dict.fromkeys(turn.speaker for turn in item.turns))
        # A last question with no speaker of its own is asked by the one person who spoke before it.
        asker = item.facts.speaker or (named[0] if len(named) == 1 else None)
        speakers = list(dict.fromkeys([asker, *named]))

        def voice_of(speaker: str | None) -> list[Voice]:
            # In a dialogue a speaker keeps one voice, so only the speed changes between takes.
            if not item.turns:
                return voices
            number = speakers.index(speaker) if speaker else 0
            return [voices[number % len(voices)]]

        async def voiced(turn: Turn) -> Turn:
            if turn.audio is not None or turn.spoken is None:
                return turn
            line = Line(turn.question, turn.spoken, item.language)
            best = _best(await self._takes(line, voice_of(turn.speaker), _turned_down(item)))
            return turn.replace(audio=best.audio, check=best.check)

        assert item.spoken is not None
        line = Line(item.transcript, item.spoken, item.language)
        takes = await self._takes(line, voice_of(speakers[0]), _turned_down(item))
        turns = tuple([await voiced(turn) for turn in item.turns])
        best = _best(takes)
        described = self.describe(item.language, best.voice.name)
        gender = {"voice_gender": best.voice.gender} if best.voice.gender else {}
        item = item.evolve(
            _SYNTHESIZE,
            {"tts": described["voice_engine"], "voice": best.voice.name, "speed": best.speed},
            audio=best.audio,
            voice=best.voice.name,
            turns=turns,
            metadata=item.metadata | described | gender,
        )
        item = item.evolve(STAGE, {"takes": [take.summary() for take in takes]}, check=best.check)
        for number, turn in enumerate(turns, start=1):
            item = _flag_if_failed(item, turn.check, f"The clip of turn {number}")
        which = f"The best of {len(takes)} takes" if len(takes) > 1 else "The clip"
        return _flag_if_failed(item, best.check, which)

    async def _takes(self, line: Line, voices: list[Voice], turned_down: set[str]) -> list[Take]:
        # Retakes stay within the gender, or failures would upset the balance.
        alike = [voice for voice in voices if voice.gender == voices[0].gender]
        takes: list[Take] = []
        # After a reviewer's refusal, takes have new numbers, so that none comes from the cache.
        first = len(turned_down) * self.settings.takes
        speeds = _SPEEDS_AFTER_REVIEW if turned_down else _SPEEDS
        for number in range(self.settings.takes + len(turned_down)):
            voice, speed = alike[number % len(alike)], speeds[min(number // len(alike), len(speeds) - 1)]
            take = await self.clips.take(line, voice, speed, first + number)
            if take.audio not in turned_down:
                takes.append(take)
                if take.check.passed:
                    break
        return takes or [take]

    async def close(self) -> None:
        """Close the synthesizers and the recognizer."""
        await asyncio.gather(*(backend.close() for backend in self.backends))


def _turned_down(item: Item) -> set[str]:
    return {clip for event in item.history if event.stage == _RETAKE for clip in event.detail["turned_down"]}


def _without_verdict(item: Item) -> Item:
    return item.replace(flags=tuple(flag for flag in item.flags if flag.stage != STAGE))


def _best(takes: list[Take]) -> Take:
    return min(
        takes, key=lambda take: (take.audio is None, len(take.check.problems), take.check.error_rate or 0)
    )


def _flag_if_failed(item: Item, check: AudioCheck | None, what: str) -> Item:
    if check is None or check.passed:
        return item
    rate = "" if check.error_rate is None else f" (error rate {check.error_rate:.0f}%)"
    return item.flagged(
        STAGE, check.problems[0], f"{what} failed the check: {', '.join(check.problems)}{rate}."
    )
