"""How often the audio check catches a clip that is cut off, or is another item's."""

from collections.abc import Sequence

from kobench.audio.clip import Clip
from kobench.audio.faults import clip_faults
from kobench.audio.files import flac_bytes
from kobench.core.concurrency import for_each
from kobench.core.hashing import seeded
from kobench.curation.measurement.findings import CLEAN, Findings
from kobench.curation.voicing.takes import Line, Studio


async def measure_audio(recordings: Sequence[tuple[Line, Clip]], studio: Studio, findings: Findings) -> None:
    """Faults go only into clips that pass when whole, or a check that fails everything would score best."""

    async def fails(line: Line, clip: Clip) -> bool:
        audio = studio.build.store_audio(flac_bytes(clip), ".flac")
        return not (await studio.listen(line, audio, clip_faults(clip, line.spoken, line.language))).passed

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
