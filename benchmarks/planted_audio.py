"""The audio check on real recordings with faults: python -m benchmarks.planted_audio [ASR] [endings]"""

import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.speech_data import CORPORA, recordings
from kobench.audio.clip import Clip
from kobench.audio.files import flac_bytes, read_audio
from kobench.audio.measure import FRAME_SECONDS, frame_levels, speech_frames
from kobench.core.builds import Build
from kobench.core.cache import Cache
from kobench.core.scheduler import Scheduler
from kobench.curation.measurement import Findings, measure_audio
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.takes import Line
from kobench.curation.voicing.voicer import Voicer
from kobench.languages.verbalize import verbalize

# About one English word, or two Korean syllables.
LOST_SECONDS = 0.4


def line_of(text: str, language: str) -> Line:
    return Line(text, verbalize(text, language).text, language)


def without_ending(clip: Clip) -> Clip:
    """Faded out and followed by silence, so that the waveform alone does not show the cut."""
    end = (np.flatnonzero(speech_frames(frame_levels(clip)))[-1] + 1) * FRAME_SECONDS
    kept = clip.samples[: round((end - LOST_SECONDS) * clip.rate)].copy()
    fade = clip.rate // 50
    kept[-fade:] *= np.linspace(1, 0, fade)
    return Clip(np.pad(kept, (0, clip.rate // 4)), clip.rate)


async def measure_endings(clips: list[tuple[Line, Clip]], maker) -> Counter[str]:
    """Of the clips under the error rate's limit: false alarms when whole, and catches when cut."""

    async def problems(line: Line, clip: Clip) -> tuple[str, ...]:
        return (await maker.listen(line, maker.build.store_audio(flac_bytes(clip), ".flac"))).problems

    counts: Counter[str] = Counter()
    for line, clip in clips:
        whole = await problems(line, clip)
        counts[f"whole: {', '.join(whole) or 'passed'}"] += 1
        if not whole:
            counts[f"cut: {', '.join(await problems(line, without_ending(clip))) or 'passed'}"] += 1
    return counts


async def main(asr: str = BuildSettings().asr, only: str = "") -> None:
    findings = Findings()
    with tempfile.TemporaryDirectory() as folder, Cache() as cache:
        maker = Voicer(
            Build(Path(folder)), Scheduler(cache), BuildSettings.of({"tts": "espeak", "asr": asr})
        ).clips
        for language in CORPORA:
            clips = [
                (line_of(row.text, language), read_audio(row.audio))
                for row in recordings()
                if row.language == language
            ]
            print(language, dict(await measure_endings(clips, maker)), flush=True)
            if only != "endings":
                await measure_audio(clips, maker, findings)
    for kind, count in findings.counts.items():
        print(f"{kind}: {count.by_checks} of {count.cases}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
