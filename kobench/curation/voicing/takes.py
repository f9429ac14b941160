"""Synthesizing one take of a line, and checking one clip. Both are cached."""

import re
from dataclasses import dataclass, replace
from typing import Any

from kobench.audio.clip import Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import clip_faults, normalize_loudness
from kobench.audio.sound import Sound
from kobench.backends.base import Message, Model, ModelSettings, Request, Synthesizer, Voice
from kobench.backends.calls import ask
from kobench.backends.specs import model_name, open_recognizer
from kobench.backends.whisper import fast_by_default, has_quick_pass
from kobench.core.builds import Build
from kobench.core.concurrency import compute
from kobench.core.hashing import fingerprint
from kobench.core.items import SOURCE_LANGUAGE, AudioCheck
from kobench.core.scheduler import Scheduler
from kobench.curation.settings import BuildSettings
from kobench.languages.transcripts import clip_error_rate
from kobench.languages.verbalize import verbalize

_NOTHING_TO_HEAR = {"empty", "silent"}
# Kana, Chinese characters, Thai and Lao. Two of these stand for the last word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff"
_LAST_WORD = re.compile(rf"(?:[{_UNSPACED}]{{1,2}}|[^\s{_UNSPACED}]*?\w)(?=\W*$)")


@dataclass(frozen=True)
class Line:
    """Something to say: as written, and as it is given to the synthesizer."""

    written: str
    spoken: str
    language: str


@dataclass(frozen=True)
class Take:
    """One reading of a line by one voice, and what the check found in it."""

    voice: Voice
    speed: float
    # None where the synthesizer gave no sound.
    audio: str | None
    check: AudioCheck

    def summary(self) -> dict[str, Any]:
        """The take as an item's history records it."""
        return {
            "voice": self.voice.name,
            "speed": self.speed,
            **self.check.model_dump(exclude={"asr"}, mode="json"),
        }


@dataclass
class ClipMaker:
    """Synthesizes clips into a build, and checks them with a recognizer."""

    build: Build
    scheduler: Scheduler
    synthesizer: Synthesizer
    english_synthesizer: Synthesizer
    recognizer: Model | None
    settings: BuildSettings
    # The author's own readings in the target language: how each written form is spoken.
    lexicon: dict[str, str]
    # Sent to a synthesizer in this run.
    characters_spoken: int = 0

    def lexicon_for(self, language: str) -> dict[str, str]:
        return {} if language == SOURCE_LANGUAGE else self.lexicon

    def synthesizer_for(self, language: str) -> Synthesizer:
        return self.english_synthesizer if language == SOURCE_LANGUAGE else self.synthesizer

    async def take(self, line: Line, voice: Voice, speed: float, number: int) -> Take:
        """Synthesize and check a line. `number` tells a second try with the same voice from the first."""
        synthesizer = self.synthesizer_for(line.language)

        def finish(clip: Clip) -> dict[str, Any]:
            faults = clip_faults(clip, line.spoken, line.language)
            if _NOTHING_TO_HEAR.intersection(faults):
                return {"audio": None, "faults": faults}
            return {
                "audio": self.build.store_audio(flac_bytes(normalize_loudness(clip)), ".flac"),
                "faults": faults,
            }

        async def attempt() -> dict[str, Any]:
            # This takes seconds to import. After the reply, a kill meanwhile would lose a paid clip.
            import pyloudnorm  # noqa: F401

            clip = await synthesizer.speak(line.spoken, line.language, voice.name, speed)
            self.characters_spoken += len(line.spoken)
            return await compute(lambda: finish(clip))

        def still_there(made: dict[str, Any]) -> bool:
            return made["audio"] is None or self.build.path_of(made["audio"]).is_file()

        key = fingerprint("take", synthesizer.identity, line.spoken, line.language, voice.name, speed, number)
        made = await self.scheduler.call(synthesizer.lane, key, attempt, still_there)
        return Take(
            voice, speed, made["audio"], await self.listen(line, made["audio"], tuple(made["faults"]))
        )

    async def faults(self, line: Line, audio: str) -> tuple[str, ...]:
        """What the waveform alone shows to be wrong with a clip."""
        path = self.build.path_of(audio)
        return await compute(lambda: clip_faults(read_audio(path), line.spoken, line.language))

    async def listen(self, line: Line, audio: str | None, faults: tuple[str, ...] = ()) -> AudioCheck:
        """Have the recognizer write the clip down, and compare that with the line."""
        name = model_name(self.settings.asr)
        if audio is None:
            return AudioCheck(asr=name, transcript="", error_rate=100.0, problems=faults)
        if self.recognizer is None:
            return AudioCheck(asr=name, transcript="", error_rate=None, problems=faults)
        request = Request((Message("user", audio=Sound(self.build.path_of(audio))),), line.language)
        # Most clips pass at a quick hearing. Only a careful one may fail a clip.
        if has_quick_pass(self.recognizer):
            quick = replace(request, expected_text=line.spoken)
            reply = await ask(self.recognizer, quick, self.scheduler)
            check = self._compare(line, reply.text, faults)
            if check.problems == faults:
                return check
        reply = await ask(self.recognizer, request, self.scheduler)
        return self._compare(line, reply.text, faults)

    def _compare(self, line: Line, transcript: str, faults: tuple[str, ...]) -> AudioCheck:
        """Measure how far a transcript is from the line, and add what is wrong to the waveform's faults."""
        spellings = [transcript]
        if lexicon := self.lexicon_for(line.language):
            spellings.append(verbalize(transcript, line.language, lexicon).text)
        rate, heard = min(
            (clip_error_rate(line.written, line.spoken, text, line.language), text) for text in spellings
        )
        problems = faults
        if rate > self.settings.max_error_rate:
            problems += ("misheard",)
        elif rate and _lacks_ending(line, heard, rate):
            problems += ("ending_missing",)
        name = model_name(self.settings.asr)
        return AudioCheck(asr=name, transcript=transcript, error_rate=round(rate, 2), problems=problems)


def open_checker(spec: str, settings: ModelSettings) -> Model:
    """Open a recognizer with the settings that suit checking clips."""
    return open_recognizer(spec, fast_by_default(spec, settings))


def _lacks_ending(line: Line, transcript: str, rate: float) -> bool:
    """Whether the transcript fits the text better without its last word, or without that word's end.

    In a long sentence a lost word is a small error rate, yet it is often the very thing that is asked.
    """

    def cut(text: str, share: float) -> str:
        word = _LAST_WORD.search(text, max(0, len(text) - 100))
        return text[: word.start() + round(len(word[0]) * share)] if word else text

    return any(
        clip_error_rate(cut(line.written, share), cut(line.spoken, share), transcript, line.language) < rate
        for share in (0, 0.5, 0.75)
    )
