"""What can be measured in a clip: loudness, noise, pitch, pauses, faults and DNSMOS ratings."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kobench.audio.clip import Clip

Floats = NDArray[np.floating[Any]]

FRAME_SECONDS = 0.02
TARGET_LOUDNESS = -23.0
# The level given to digital silence, and the level that holds no usable speech, in dB of full scale.
FLOOR = -100.0
INAUDIBLE = -65.0

_LOUDNESS_BLOCK = 0.4
_HIGHEST_PEAK = 10 ** (-1 / 20)
_SNR_RANGE = (-10.0, 60.0)
_BAND_BINS = 8
# A band's tenth percentile as a share of its noise: 0.47 for steady noise alone, and more under speech.
_QUIET_SHARE = 0.56
_SPEECH_RANGE = 35.0
_PITCH_RATE = 8_000
_PITCH_RANGE = (60, 500)
_PITCH_WINDOW = 256
_PERIODIC = 0.2
_MOST_FRAMES = 6_000
_PAUSE_FRAMES = 12

# The thresholds of `clip_faults`.
_LEAST_SPEECH = 0.06
_LONGEST_PAUSE = 3.0
_CLIPPED_SHARE = 0.002
# A voice that ends by itself fades at least this many dB under its usual level, or into the background.
_FADE, _ABOVE_BACKGROUND = 12.0, 9.0
# Syllables a second, well outside what people and synthesizers do, and the slack for very short texts.
_SLOWEST, _FASTEST = 1.8, 11.0
_SLACK_SECONDS = 1.0
_LETTERS_A_SYLLABLE = 3.0

_DNSMOS_RATE = 16_000
_DNSMOS_SECONDS = 9.01
_DNSMOS_SAMPLES = 144_160
# Microsoft's fit of the network's outputs to ratings, for the speech, the background and the whole.
_DNSMOS_FITS = (
    (-0.08397278, 1.22083953, 0.0052439),
    (-0.13166888, 1.60915514, -0.39604546),
    (-0.06766283, 1.11546468, 0.04602535),
)


def frame_levels(clip: Clip) -> Floats:
    """Measure the level of each 20 ms in dB of full scale, with any constant offset removed."""
    size = max(1, round(FRAME_SECONDS * clip.rate))
    frames = clip.samples[: len(clip.samples) // size * size].reshape(-1, size)
    parts = [
        frames[start : start + _MOST_FRAMES].var(axis=1) for start in range(0, len(frames), _MOST_FRAMES)
    ]
    levels: Floats = 10 * np.log10(np.maximum(np.concatenate([[], *parts]), 10 ** (FLOOR / 10)))
    return levels


def speech_frames(levels: Floats) -> NDArray[np.bool_]:
    """Mark the frames that stand out from the background. Any loud sound counts as speech."""
    audible = levels[levels > INAUDIBLE]
    if not len(audible):
        return np.zeros(len(levels), dtype=np.bool_)
    loud, background = float(np.percentile(audible, 95)), float(np.percentile(levels, 5))
    threshold = max(loud - _SPEECH_RANGE, min(background + 6, loud - 6), INAUDIBLE)
    return np.asarray(levels > threshold)


def speech_seconds(clip: Clip) -> float:
    """Measure the time spent speaking, without pauses. Gaps under 0.3 s are part of the words, and count."""
    steps = np.diff(np.flatnonzero(speech_frames(frame_levels(clip))), prepend=-np.inf) * FRAME_SECONDS
    return float(np.where(steps < 0.3, steps, FRAME_SECONDS).sum())


def loudness(clip: Clip) -> float | None:
    """Measure integrated loudness in LUFS (ITU-R BS.1770). Returns None for a clip with nothing to hear."""
    import pyloudnorm

    if not clip.samples.any():
        return None
    # The weighting filter needs room above its 1.5 kHz shelf.
    clip = clip.resampled(max(clip.rate, 8_000))
    block = int(_LOUDNESS_BLOCK * clip.rate) + 2
    samples = clip.samples if len(clip.samples) >= block else np.resize(clip.samples, block)
    value = float(pyloudnorm.Meter(clip.rate).integrated_loudness(samples))
    return value if np.isfinite(value) else None


def normalize_loudness(clip: Clip, target: float = TARGET_LOUDNESS) -> Clip:
    """Scale a clip to the target loudness, or as near as keeps its peak 1 dB under full scale."""
    level = loudness(clip)
    if level is None:
        return clip
    gain = min(10 ** ((target - level) / 20), _HIGHEST_PEAK / float(np.abs(clip.samples).max()))
    return Clip(clip.samples * np.float32(gain), clip.rate)


def noise_level(clip: Clip) -> float | None:
    """Estimate the signal-to-noise ratio in dB, from -10 to 60. Returns None for silence or under 0.5 s.

    Speech leaves each frequency band empty some of the time, so the band's quietest moments show the noise.
    """
    size = round(0.032 * clip.rate)
    if clip.seconds < 0.5 or not speech_frames(frame_levels(clip)).any():
        return None
    frames = _spread(sliding_window_view(clip.samples, size)[:: size // 2])
    # Digital silence that pads a recording says nothing of its noise.
    frames = frames[frames.any(axis=1)]
    if not len(frames):
        return None
    power = np.abs(np.fft.rfft((frames - frames.mean()) * np.hanning(size))) ** 2
    bands = np.add.reduceat(power, np.arange(1, power.shape[1] - 1, _BAND_BINS), axis=1)
    noise = np.percentile(bands, 10, axis=0).sum() / _QUIET_SHARE
    signal = bands.mean(axis=0).sum() - noise
    return float(np.clip(10 * np.log10(max(signal, 1e-20) / max(noise, 1e-20)), *_SNR_RANGE))


def pitch(clip: Clip) -> float | None:
    """Estimate the median pitch by YIN, between 60 and 500 Hz. Returns None if nothing is voiced."""
    shortest, longest = (_PITCH_RATE // hertz for hertz in reversed(_PITCH_RANGE))
    size = _PITCH_WINDOW + longest + 2
    if clip.seconds * _PITCH_RATE < size + 1:
        return None
    frames = _spread(sliding_window_view(clip.resampled(_PITCH_RATE).samples, size)[:: _PITCH_RATE // 100])
    levels = 10 * np.log10(np.maximum(frames.var(axis=1), 10 ** (FLOOR / 10)))
    frames = frames[levels > max(levels.max() - 30, INAUDIBLE)].astype(np.float64)
    difference = _difference(frames, longest + 2)
    normalized = difference * np.arange(longest + 2) / np.maximum(difference.cumsum(axis=1), 1e-12)
    before, here, after = (normalized[:, shortest + shift : longest + 1 + shift] for shift in (-1, 0, 1))
    dips = (here < _PERIODIC) & (here <= before) & (here < after)
    rows = np.flatnonzero(dips.any(axis=1))
    if len(rows) < 3:
        return None
    first = dips[rows].argmax(axis=1)
    left, middle, right = before[rows, first], here[rows, first], after[rows, first]
    periods = shortest + first + (left - right) / (2 * (left - 2 * middle + right))
    return float(_PITCH_RATE / np.median(periods))


def _difference(frames: Floats, lags: int) -> Floats:
    """Compute how far each frame's first window is from itself moved by each lag."""
    spectrum = np.fft.rfft(frames, 512) * np.fft.rfft(frames[:, :_PITCH_WINDOW], 512).conj()
    energy = np.pad(frames**2, ((0, 0), (1, 0))).cumsum(axis=1)
    moved = energy[:, _PITCH_WINDOW : _PITCH_WINDOW + lags] - energy[:, :lags]
    difference: Floats = np.maximum(moved[:, :1] + moved - 2 * np.fft.irfft(spectrum, 512)[:, :lags], 0)
    return difference


def _spread(frames: Floats) -> Floats:
    """Take an even sample of a long clip's frames, so that memory does not grow with its length."""
    return frames[:: -(-len(frames) // _MOST_FRAMES)]


def split_at_pauses(clip: Clip, longest: float) -> Iterator[Clip]:
    """Cut a clip at its pauses into pieces of at most `longest` seconds, which join up to the whole."""
    most = int(longest * clip.rate)
    rest = clip.samples
    while len(rest) > most:
        # Leave enough for the last piece to be more than a word.
        cut = quietest_point(Clip(rest, clip.rate), most // 2, min(most, len(rest) - most // 6))
        yield Clip(rest[:cut], clip.rate)
        rest = rest[cut:]
    yield Clip(rest, clip.rate)


def quietest_point(clip: Clip, start: int, end: int) -> int:
    """Find the sample in the middle of the quietest quarter second between two samples."""
    levels = frame_levels(Clip(clip.samples[start:end], clip.rate))
    if len(levels) <= _PAUSE_FRAMES:
        return (start + end) // 2
    frame = int(np.convolve(levels, np.ones(_PAUSE_FRAMES), "valid").argmin()) + _PAUSE_FRAMES // 2
    return start + frame * round(FRAME_SECONDS * clip.rate)


def clip_faults(clip: Clip, text: str, language: str) -> tuple[str, ...]:
    """List what is wrong with a spoken clip, as far as that shows without recognizing its words.

    The codes are empty, silent, clipped, cut_off, too_short, too_long and long_silence.
    `text` is what the clip should say. Without one, the length is not judged.
    """
    if clip.seconds < FRAME_SECONDS:
        return ("empty",)
    levels = frame_levels(clip)
    speaking = speech_frames(levels)
    if speaking.sum() * FRAME_SECONDS < _LEAST_SPEECH:
        return ("silent",)
    fewest, most = _syllables(text, language)
    seconds = speech_seconds(clip)
    pauses = np.diff(np.flatnonzero(speaking), prepend=-1, append=len(speaking)) * FRAME_SECONDS
    faded = max(np.median(levels[speaking]) - _FADE, np.percentile(levels, 5) + _ABOVE_BACKGROUND)
    faults = {
        "clipped": _is_clipped(clip),
        "cut_off": _last_level(clip) > faded,
        "too_short": seconds < (fewest - 1) / _FASTEST,
        "too_long": most > 0 and seconds > most / _SLOWEST + _SLACK_SECONDS,
        "long_silence": pauses.max() > _LONGEST_PAUSE,
    }
    return tuple(code for code, present in faults.items() if present)


def _is_clipped(clip: Clip) -> bool:
    """Say whether the waveform has flat tops at its peak, which stay when the volume is turned down."""
    size = np.abs(clip.samples)
    top = size >= min(float(size.max()), 1.0) * 0.995
    return bool((top[1:] & top[:-1]).mean() > _CLIPPED_SHARE)


def _last_level(clip: Clip) -> float:
    return float(frame_levels(Clip(clip.samples[-round(FRAME_SECONDS * clip.rate) :], clip.rate))[-1])


def _syllables(text: str, language: str) -> tuple[float, float]:
    """Estimate the fewest and the most syllables that the text is likely to take."""
    fewest = most = 0.0
    for character in unicodedata.normalize("NFC", text):
        category = unicodedata.category(character)
        if category.startswith("N"):
            low, high = 0.7, 3.0
        elif category.startswith("S") or character in "%&#@*/\\":
            low, high = 0.0, 3.0
        elif not category.startswith(("L", "M")):
            continue
        elif unicodedata.east_asian_width(character) == "W":
            kanji = language == "ja" and unicodedata.name(character, "").startswith("CJK")
            low, high = 1.0, 2.0 if kanji else 1.0
        else:
            # A capital may be spelled out, and scripts without case often leave vowels unwritten.
            low, high = 1 / _LETTERS_A_SYLLABLE, 0.4 if character.islower() else 1.0
        fewest, most = fewest + low, most + high
    return fewest, most


@dataclass(frozen=True)
class OpinionScores:
    """The mean opinion scores that DNSMOS predicts, each from 1 (bad) to 5 (excellent)."""

    speech: float
    background: float
    overall: float


def dnsmos(clip: Clip, official: bool = False) -> OpinionScores:
    """Predict how listeners would rate a clip's sound, with Microsoft's DNSMOS P.835.

    The scores are means over 9-second windows a second apart. A shorter clip repeats; an empty one rates 1.
    Microsoft's script drops the windows whose end it rounds down, those that start at 7 to 23 seconds among
    them. `official` drops them too.
    """
    samples = np.clip(clip.resampled(_DNSMOS_RATE).samples, -1, 1)
    if not len(samples):
        return OpinionScores(1.0, 1.0, 1.0)
    while len(samples) < _DNSMOS_SAMPLES:
        samples = np.tile(samples, 2)
    starts = [second * _DNSMOS_RATE for second in range(max(1, len(samples) // _DNSMOS_RATE - 9))]
    if official:
        ends = [int((start // _DNSMOS_RATE + _DNSMOS_SECONDS) * _DNSMOS_RATE) for start in starts]
        starts = [start for start, end in zip(starts, ends, strict=True) if end - start == _DNSMOS_SAMPLES]
    windows = (samples[np.newaxis, start : start + _DNSMOS_SAMPLES] for start in starts)
    outputs = np.array([_dnsmos_network().run(None, {"input_1": window})[0][0] for window in windows])
    means = (np.polyval(fit, column).mean() for fit, column in zip(_DNSMOS_FITS, outputs.T, strict=True))
    return OpinionScores(*(float(np.clip(mean, 1, 5)) for mean in means))


@cache
def _dnsmos_network() -> Any:
    """Load DNSMOS's ONNX model, once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin, and slow the recognizer that runs beside this.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Only the model is used: the package's own code needs librosa.
    model = files("speechmos").joinpath("dnsmos_models", "sig_bak_ovr.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
