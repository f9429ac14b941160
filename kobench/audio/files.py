"""Reading and writing audio files, with no system ffmpeg."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import soundfile

from kobench.audio import wav
from kobench.audio.clip import Clip, Samples
from kobench.core.errors import CallFailed

LONGEST_HOURS = 3
RATES = range(1_000, 384_001)
# Two gigabytes once decoded. Above 48 kHz this is reached before the longest duration.
_MOST_SAMPLES = LONGEST_HOURS * 3600 * 48_000
_RAW_RATE = 16_000
_BLOCK = 1 << 16
_MOST_BAD_PACKETS = 8
_MOST_MENDED_BYTES = 1 << 30
# A float file that peaks above this was saved on another scale, and would be clipped flat on the way out.
_OVER_SCALE = 2.0
# Channels cancel where their mix has under this share of the power that unrelated channels would give.
_CANCELLED = 0.25

# libsndfile reads MP3 too, but guesses the length of a variable-rate file and stops there.
_SOUNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"NIST", b".snd", b"caff")
# Only containers that hold their own audio: FFmpeg's playlist formats would open other files and URLs.
_FFMPEG_OPTIONS = {
    "format_whitelist": "wav,flac,mp3,mov,ogg,matroska,aac,amr,asf,aiff,caf,nistsphere",
    "protocol_whitelist": "none",
}
_FORMATS = "Use WAV, FLAC, MP3, M4A, OGG, WebM or 16 kHz 16-bit .pcm"
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\xff]")


class UnreadableAudio(CallFailed):
    """A file is missing, is not audio, or is over the limits."""


class _BadAudio(Exception):
    """Says what is wrong with a file, in words that follow its name."""


@dataclass(frozen=True)
class _Stream:
    """An opened audio file, to be decoded block by block."""

    rate: int
    # Known before decoding, or 0. A compressed file may decode to a few hundredths of a second less.
    frames: int
    # Each of shape (frames, channels).
    blocks: Callable[[], Iterator[Samples]]


def read_audio(source: Path | bytes, channel: int | None = None) -> Clip:
    """Decode one channel, counted from 0, or else the mix, at the file's own rate."""
    # Grown in place, so that memory is neither doubled nor taken on a header's word.
    decoded = bytearray()
    energies: dict[int, float] = {}
    mixed = unrelated = 0.0
    with _opened(source) as stream:
        for block in _checked_blocks(stream):
            count = block.shape[1]
            if channel is not None and not 0 <= channel < count:
                raise _BadAudio(f"has no channel {channel}: it has {count}, counted from 0. Name one of them")
            if channel is None and count > 1:
                mono, powers = block.mean(axis=1), block.var(axis=0, dtype=np.float64)
                for index, power in enumerate(powers):
                    energies[index] = energies.get(index, 0) + power
                mixed += float(mono.var(dtype=np.float64))
                unrelated += powers.sum() / count**2
            else:
                mono = block[:, channel or 0]
            decoded += mono.tobytes()
    if mixed < _CANCELLED * unrelated:
        # Channels in opposite phase cancel when they are mixed, so the loudest is taken alone.
        del decoded
        return read_audio(source, max(energies, key=energies.__getitem__))
    samples = np.frombuffer(decoded, dtype=np.float32)
    peak = max(samples.max(initial=0), -samples.min(initial=0))
    if peak > _OVER_SCALE:
        samples /= peak
    return Clip(samples, stream.rate)


def audio_seconds(source: Path | bytes) -> float:
    """Measure a clip's length without decoding it, which does not prove that its samples are intact."""
    with _opened(source) as stream:
        frames = stream.frames or sum(map(len, _checked_blocks(stream)))
    return frames / stream.rate


def as_wav(source: Path | bytes) -> bytes | None:
    """Give the source as `wav_bytes` would write it, with no tags. Returns None if that takes decoding."""
    with _binary(source) as (file, size):
        header = wav.parse_header(file.read(wav.HEAD_BYTES))
        if header is None or header.description != wav.mono_16_bit(header.rate):
            return None
        is_whole = header.length and header.length % 2 == 0 and header.start + header.length <= size
        if not is_whole or wav.has_uncounted_samples(file, header, size):
            return None
        _check_limits(header.rate, header.length // 2)
        file.seek(header.start)
        return wav.wav_of_pcm(file.read(header.length), header.rate)


def counts_only_first_chunk(source: Path | bytes) -> bool:
    """Say whether the source is a streamed WAV file whose header counts some of its samples, but not all."""
    with _binary(source) as (file, size):
        header = wav.parse_header(file.read(wav.HEAD_BYTES))
        return header is not None and header.length > 0 and wav.has_uncounted_samples(file, header, size)


def wav_bytes(clip: Clip) -> bytes:
    """Encode a clip as a 16-bit WAV file."""
    return wav.wav_of_pcm(_pcm(clip).tobytes(), clip.rate)


def flac_bytes(clip: Clip) -> bytes:
    """Encode a clip as a 16-bit FLAC file."""
    buffer = io.BytesIO()
    soundfile.write(buffer, _pcm(clip), clip.rate, format="FLAC", subtype="PCM_16")
    return buffer.getvalue()


def flac_segment(source: Path, offset: float, duration: float) -> bytes:
    """Cut `duration` seconds from a recording as a FLAC file, without decoding what lies before `offset`."""
    buffer = io.BytesIO()
    with _binary(source) as (file, size):
        try:
            with soundfile.SoundFile(_with_all_samples(file, file.read(wav.HEAD_BYTES), size)) as sound:
                if duration <= 0 or not 0 <= offset < sound.frames / sound.samplerate:
                    raise ValueError("the segment is not inside the recording")
                sound.seek(round(offset * sound.samplerate))
                samples = sound.read(round(duration * sound.samplerate), dtype="float32")
                soundfile.write(buffer, samples, sound.samplerate, format="FLAC")
        except soundfile.SoundFileError:
            raise _BadAudio("is damaged, or cannot be read from the middle. Save it as WAV or FLAC") from None
    return buffer.getvalue()


def _pcm(clip: Clip) -> np.ndarray[Any, np.dtype[np.int16]]:
    scaled = clip.samples * np.float32(32768)
    return np.clip(np.rint(scaled, out=scaled), -32768, 32767, out=scaled).astype("<i2")


@contextmanager
def _binary(source: Path | bytes) -> Iterator[tuple[IO[bytes], int]]:
    """Open a source's bytes and give their number. Any fault becomes an error that names the file."""
    name = "The audio data" if isinstance(source, bytes) else source
    try:
        if isinstance(source, bytes):
            yield io.BytesIO(source), len(source)
        elif source.is_file():
            with source.open("rb") as file:
                yield file, source.stat().st_size
        else:
            raise _BadAudio(f"{'is not a file' if source.exists() else 'does not exist'}. Check the path")
    except _BadAudio as problem:
        raise UnreadableAudio(f"{name} {problem}.") from None
    except OSError as error:
        raise UnreadableAudio(f"{name} cannot be read: {error.strerror}.") from None


@contextmanager
def _opened(source: Path | bytes) -> Iterator[_Stream]:
    """Open a source with the decoder that suits its content."""
    with _binary(source) as (file, size):
        head = file.read(wav.HEAD_BYTES)
        _check_head(head, size)
        file = _with_all_samples(file, head, size)
        sound = _try_soundfile(file) if head.startswith(_SOUNDFILE_MAGIC) else None
        if sound:
            reader = _soundfile_stream(sound)
        elif isinstance(source, Path) and source.suffix.lower() == ".pcm":
            reader = _raw_stream(file, size)
        else:
            reader = _ffmpeg_stream(file)
        with reader as stream:
            _check_limits(stream.rate, stream.frames)
            yield stream


def _with_all_samples(file: IO[bytes], head: bytes, size: int) -> IO[bytes]:
    """Give the file at its start, or a mended copy if it is a WAV file that understates its length."""
    header = wav.parse_header(head)
    if header is None or not wav.has_uncounted_samples(file, header, size):
        file.seek(0)
        return file
    if size > _MOST_MENDED_BYTES:
        raise _BadAudio("holds far more than its header says. Export it again")
    try:
        return wav.mended(file, header, size)
    except ValueError as error:
        raise _BadAudio(f"{error}. Export it again") from None


def _check_head(head: bytes, size: int) -> None:
    """Refuse a file whose first bytes show that it is empty, is not audio or is cut short."""
    if not head:
        raise _BadAudio("is empty (0 bytes). Copy or download it again")
    if head.startswith(b"version https://git-lfs"):
        raise _BadAudio("is a Git LFS pointer, not audio. Run git lfs pull")
    if not _BINARY_BYTE.search(head) and not head.startswith((b"ID3", b"NIST")):
        raise _BadAudio(f"is text, not audio. {_FORMATS}")
    header = wav.parse_header(head)
    if header and not header.length_is_placeholder:
        stated = header.start + header.length
        # Some writers count their own header in the length.
        if size + wav.HEAD_BYTES < stated:
            raise _BadAudio(f"is cut short ({size:,} of {stated:,} bytes). Copy or download it again")


def _check_limits(rate: int, frames: int) -> None:
    if rate not in RATES:
        raise _BadAudio(f"has a sample rate of {rate} Hz, outside {RATES[0]:,} to {RATES[-1]:,}. Resample it")
    most = min(LONGEST_HOURS * 3600 * rate, _MOST_SAMPLES)
    if frames > most:
        raise _BadAudio(f"is over the limit of {most / rate / 3600:.2g} hours. Split it into shorter files")


def _checked_blocks(stream: _Stream) -> Iterator[Samples]:
    frames = 0
    for block in stream.blocks():
        frames += len(block)
        _check_limits(stream.rate, frames)
        if not np.isfinite(block).all():
            raise _BadAudio("holds samples that are not numbers (NaN or infinity). Export it again")
        yield block


def _try_soundfile(file: IO[bytes]) -> Any:
    """Open a file with libsndfile. Returns None for another codec or a missing length, which FFmpeg reads."""
    try:
        sound = soundfile.SoundFile(file)
    except soundfile.SoundFileError:
        return None
    if 0 < sound.frames < 2**62:
        return sound
    sound.close()
    return None


@contextmanager
def _soundfile_stream(sound: Any) -> Iterator[_Stream]:
    """Decode a file that libsndfile has opened, and close it afterwards."""

    def blocks() -> Iterator[Samples]:
        while len(block := sound.read(_BLOCK, dtype="float32", always_2d=True)):
            yield block

    try:
        with sound:
            yield _Stream(sound.samplerate, sound.frames, blocks)
    except soundfile.SoundFileError as error:
        raise _BadAudio(f"is damaged ({str(error).strip(' .')}). Copy or download it again") from None


@contextmanager
def _raw_stream(file: IO[bytes], size: int) -> Iterator[_Stream]:
    """Decode 16-bit samples that have no header."""

    def blocks() -> Iterator[Samples]:
        file.seek(0)
        # KsponSpeech's evaluation files end in a stray byte.
        while len(data := file.read(2 * _BLOCK)) > 1:
            yield np.frombuffer(data, "<i2", len(data) // 2)[:, None].astype(np.float32) / np.float32(32768)

    yield _Stream(_RAW_RATE, size // 2, blocks)


@contextmanager
def _ffmpeg_stream(file: IO[bytes]) -> Iterator[_Stream]:
    """Open a compressed file, such as MP3 or M4A, with the FFmpeg that PyAV bundles."""
    import av

    def blocks() -> Iterator[Samples]:
        resampler, form = None, None
        for frame in _decoded_frames(container, track):
            # Files joined end to end may change their rate or channels midway.
            if resampler is None or form != (frame.sample_rate, frame.layout.name, frame.format.name):
                form = (frame.sample_rate, frame.layout.name, frame.format.name)
                resampler = av.AudioResampler("flt", rate=rate)
            for part in resampler.resample(frame):
                yield part.to_ndarray().reshape(part.samples, -1).astype(np.float32, copy=False)

    try:
        file.seek(0)
        with av.open(file, "r", container_options=_FFMPEG_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise _BadAudio(f"has no audio track that can be decoded. {_FORMATS}")
            track = container.streams.audio[0]
            rate = track.codec_context.sample_rate
            if not rate:
                raise _BadAudio(f"is not audio, or is damaged. {_FORMATS}")
            # These headers give a length that is often a guess from the bit rate, so the packets are counted.
            frames = round(_packet_seconds(container, track) * rate)
        file.seek(0)
        with av.open(file, "r", container_options=_FFMPEG_OPTIONS, metadata_errors="ignore") as container:
            track = container.streams.audio[0]
            yield _Stream(rate, frames, blocks)
    except av.FFmpegError:
        raise _BadAudio(f"is not audio, or is damaged. {_FORMATS}") from None


def _decoded_frames(container: Any, track: Any) -> Iterator[Any]:
    """Decode a track, passing over a few bad packets: many intact MP3 files have a tag among their frames."""
    import av

    good = bad = 0
    for packet in container.demux(track):
        try:
            yield from packet.decode()
            good += 1
        except av.InvalidDataError:
            bad += 1
            if bad > min(_MOST_BAD_PACKETS, good // 10 + 1):
                raise
    if bad and bad >= good - 1:
        raise _BadAudio(f"holds no audio that can be decoded. {_FORMATS}")


def _packet_seconds(container: Any, track: Any) -> float:
    """Add up the packets' durations without decoding them, and only as far as the limit."""
    ticks, most = 0, LONGEST_HOURS * 3600 / float(track.time_base)
    for packet in container.demux(track):
        ticks += packet.duration or 0
        if ticks > most:
            break
    return float(ticks * track.time_base)
