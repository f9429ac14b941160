"""How often the audio check catches a clip that is cut off, or is another item's."""

from collections.abc import Sequence

from kobench.audio.clip import Clip
from kobench.audio.faults import clip_faults
from kobench.audio.files import flac_bytes
from kobench.core.hashing import seeded
from kobench.curation.measurement.findings import CLEAN, Findings
from kobench.curation.voicing.takes import Line, Studio


async def measure_audio(recordings: Sequence[tuple[Line, Clip]], studio: Studio, findings: Findings) -> None:
    """Faults go only into clips that pass when whole, or a check that fails everything would score best."""

    async def fails(line: Line, clip: Clip) -> bool:
        audio = studio.build.store_audio(flac_bytes(clip), ".flac")
        return not (await studio.listen(line, audio, clip_faults(clip, line.spoken, line.language))).passed

    for index, (line, clip) in enumerate(recordings):
        alarm = await fails(line, clip)
        findings.add(f"{CLEAN}: audio ({line.language})", alarm)
        if alarm:
            continue
        kept = round(len(clip.samples) * seeded("cut", line.written).uniform(0.4, 0.8))
        findings.add(
            f"cut-off audio ({line.language})", await fails(line, Clip(clip.samples[:kept], clip.rate))
        )
        other_line, other = recordings[index - 1]
        if other_line != line:
            findings.add(f"wrong audio ({line.language})", await fails(line, other))
