"""Audio that a model will hear, described so that it has a cache key before it is decoded."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from kobench.audio.clip import Clip
from kobench.audio.degrade import VERSION, degrade
from kobench.audio.files import UnreadableAudio, as_wav, counts_only_first_chunk, read_audio, wav_bytes
from kobench.core.concurrency import compute
from kobench.core.hashing import file_digest, fingerprint


@dataclass(frozen=True)
class Sound:
    """An audio file together with what is done to it before a model hears it."""

    # An audio file, or its bytes.
    source: Path | bytes
    # Only the length is kept.
    silenced: bool = False
    degradation: str = ""
    seed: str = ""
    # Only this many seconds from the start are kept.
    cut_at: float | None = None
    # Where the degradation is a folder's noise. Its name already holds a digest of the recordings.
    noise_folder: Path | None = None

    def key(self) -> str:
        """Give the cache key of what will be heard. It covers the file's content, and not its path."""
        if isinstance(self.source, bytes):
            digest = hashlib.sha256(self.source).hexdigest()
        else:
            try:
                digest = file_digest(self.source)
            except OSError as error:
                raise UnreadableAudio(f"{self.source} cannot be read: {error.strerror}.") from None
        if counts_only_first_chunk(self.source):
            # Version 0.1 played only that chunk, so the replies that it cached are to another sound.
            digest += "/whole"
        degradation = self.degradation and f"{self.degradation}/v{VERSION}"
        return fingerprint(digest, self.silenced, degradation, self.seed, self.cut_at)

    def load(self) -> Clip:
        """Decode the file, and cut, silence or degrade it."""
        clip = read_audio(self.source)
        if self.cut_at is not None:
            clip = Clip(clip.samples[: round(self.cut_at * clip.rate)], clip.rate)
        if self.silenced:
            return Clip.silence(clip.seconds, clip.rate)
        return degrade(clip, self.degradation, self.seed, self.noise_folder) if self.degradation else clip

    async def wav(self) -> bytes:
        """Encode the sound as 16-bit mono WAV, which every server takes. Unchecked bytes are never sent."""
        untouched = not self.silenced and not self.degradation and self.cut_at is None
        ready = as_wav(self.source) if untouched else None
        return ready or await compute(lambda: wav_bytes(self.load()))
