"""Estimates of loudness, noise, pitch and time spent speaking. docs/measurements.md gives their accuracy."""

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
