"""Reads a passage aloud in one voice, sentence by sentence, so that its versions share their clips."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from kobench.audio.clip import Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.core.builds import Build
from kobench.core.items import CALL_FAILED, AudioCheck, Flag, Item, Turn
from kobench.curation.driver import Builder
from kobench.curation.faithfulness.passages import Unusable
from kobench.curation.voicing import reading, voicer

# The seconds between two sentences.
PAUSE = 0.3


@dataclass(frozen=True)
class Narration:
    """The clips of a passage's sentences, which can be joined in any order."""

    build: Build
    # The voicer's item. Its turns are the sentences.
    voiced: Item
    said: dict[str, Turn]
    clips: dict[str, Clip]

    def spans(self, sentences: Sequence[str]) -> list[tuple[float, float]]:
        """List where each sentence starts and ends in the joined clip, in seconds."""
        lengths = [self.clips[sentence].seconds for sentence in sentences]
        starts = accumulate((length + PAUSE for length in lengths), initial=0.0)
        return [(start, start + length) for start, length in zip(starts, lengths, strict=False)]

    async def joined(self, sentences: Sequence[str]) -> str:
        """Store the sentences as one clip, and return its path in the build."""
        rate = self.clips[sentences[0]].rate
        pause = Clip.silence(PAUSE, rate).samples
        parts = [part for sentence in sentences for part in (pause, self.clips[sentence].samples)]
        whole = Clip(np.concatenate(parts[1:]), rate)
        return await asyncio.to_thread(lambda: self.build.store_audio(flac_bytes(whole), ".flac"))

    def check(self, sentences: Sequence[str]) -> AudioCheck:
        """Combine the sentences' checks, with the error rate weighted by their lengths."""
        checks = [check for sentence in sentences if (check := self.said[sentence].check)]
        rates = [check.error_rate for check in checks if check.error_rate is not None]
        mean = np.average(rates, weights=list(map(len, sentences))) if len(rates) == len(sentences) else None
        return AudioCheck(
            asr=checks[0].asr,
            transcript=" ".join(check.transcript for check in checks if check.transcript),
            error_rate=None if mean is None else round(float(mean), 2),
            problems=tuple(dict.fromkeys(problem for check in checks for problem in check.problems)),
        )

    async def speaking(self, item: Item, sentences: Sequence[str], also: Sequence[str] = ()) -> Item:
        """Give the item these sentences as its audio. A doubt about those in `also` is flagged on it too."""
        check = self.check(sentences)
        made = next(event for event in self.voiced.history if event.stage == "synthesize")
        item = item.evolve(
            made.stage,
            {"tts": made.detail["tts"], "voice": self.voiced.voice, "sentences": len(sentences)},
            question=" ".join(sentences),
            spoken=" ".join(self.said[sentence].spoken or "" for sentence in sentences),
            audio=await self.joined(sentences),
            voice=self.voiced.voice,
            metadata=item.metadata | self.voiced.metadata,
        )
        readings = (flag for flag in self.voiced.flags if flag.stage == reading.STAGE)
        flags = (*item.flags, *dict.fromkeys(readings), *self._failures((*sentences, *also)))
        return item.evolve(voicer.STAGE, check.model_dump(mode="json"), check=check, flags=flags)

    def _failures(self, sentences: Sequence[str]) -> list[Flag]:
        failed = {
            sentence: check
            for sentence in sentences
            if (check := self.said[sentence].check) and not check.passed
        }
        if not failed:
            return []
        sentence, check = next(iter(failed.items()))
        message = (
            f"{len(failed)} of {len(set(sentences))} sentences failed the check, such as {sentence!r}: "
            f"{', '.join(check.problems)}."
        )
        return [Flag(stage=voicer.STAGE, code=check.problems[0], message=message)]


async def narrate(builder: Builder, item: Item, sentences: Sequence[str]) -> Narration:
    """Voice each sentence once, in the item's voice. Raises `Unusable` if one has no sound."""
    *earlier, last = dict.fromkeys(sentences)
    # As one speaker's turns, the sentences keep one voice through their retakes.
    script = Item(
        id=item.id,
        source_id=item.source_id,
        language=item.language,
        question=last,
        turns=tuple(Turn(question=sentence) for sentence in earlier),
    )
    voiced = await builder.voicer.voice(script, builder.position(item))
    closing = Turn(question=last, spoken=voiced.spoken, audio=voiced.audio, check=voiced.check)
    said = {turn.question: turn for turn in (*voiced.turns, closing)}
    if lost := [flag for flag in voiced.flags if (flag.stage, flag.code) == (voicer.STAGE, CALL_FAILED)]:
        raise Unusable(CALL_FAILED, lost[0].message)
    if mute := [sentence for sentence, turn in said.items() if turn.audio is None]:
        raise Unusable("silent", f"The voice made no sound for {mute[0]!r}. Reword it, or use another --tts.")

    def read() -> dict[str, Clip]:
        clips = {text: read_audio(builder.build.path_of(turn.audio or "")) for text, turn in said.items()}
        return {text: clip.resampled(clips[last].rate) for text, clip in clips.items()}

    return Narration(builder.build, voiced, said, await asyncio.to_thread(read))
