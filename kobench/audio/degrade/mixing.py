"""Adding noise so that the signal-to-noise ratio is the requested one once written as 16 bits."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from kobench.audio.clip import Clip

Signal = NDArray[np.float64]

_STEP = 2.0**-15
_CEILING = 0.99
_TOLERANCE_DB = 0.02
_SEARCH_STEPS = 40
_MOST_FOLDED = 0.05


def power(signal: Signal) -> float:
    return float(np.mean(np.square(signal)))


def fitted(signal: Signal, rate: int) -> Clip:
    """Turned down only if it would clip."""
    peak = float(np.abs(signal).max())
    return Clip((signal * (_CEILING / peak if peak > 1 else 1)).astype(np.float32), rate)


def at_level_of(clip: Clip, signal: Signal) -> Signal:
    return signal * float(np.sqrt(power(clip.samples.astype(np.float64)) / (power(signal) or 1)))


def mix(clip: Clip, noise: Signal, snr: float, white: bool = False) -> Clip:
    """The speech keeps its scale unless the sum would clip, or rounding alone would be too much noise."""
    speech = clip.samples.astype(np.float64)
    if not noise.any():
        return clip
    ratio = 10 ** (snr / 10)
    noise = noise * np.sqrt(power(speech) / ratio / power(noise))
    if power(_rounded(speech) - speech) > power(noise) / 2:
        gain = _STEP / np.sqrt(power(noise))
        speech, noise = speech * gain, noise * gain
    peak = float(np.abs(speech + noise).max())
    if peak >= 1 - _STEP:
        room = np.maximum(_CEILING - np.abs(speech), 1e-9)
        if white and np.abs(speech).max() <= 1 and np.mean(np.abs(noise) > room) <= _MOST_FOLDED:
            # White noise stays white when its rare peaks are folded back, and the speech can stay as it is.
            mixed, exact = _calibrated(speech, ratio, lambda gain: _folded(gain * noise, room))
            if exact:
                return Clip(mixed.astype(np.float32), clip.rate)
        speech, noise = speech * _CEILING / peak, noise * _CEILING / peak
    return Clip(_calibrated(speech, ratio, lambda gain: gain * noise)[0].astype(np.float32), clip.rate)


def _calibrated(speech: Signal, ratio: float, noise_at: Callable[[float], Signal]) -> tuple[Signal, bool]:
    """Search for the gain at which the rounded sum differs from the speech by the wanted power."""
    wanted = power(speech) / ratio
    low, gain, high = 2.0**-6, 1.0, 2.0**6
    for _ in range(_SEARCH_STEPS):
        mixed = _rounded(speech + noise_at(gain))
        excess = 10 * np.log10(max(power(mixed - speech) / wanted, 1e-12))
        if abs(excess) <= _TOLERANCE_DB:
            return mixed, True
        low, high = (low, gain) if excess > 0 else (gain, high)
        guess = gain * 10 ** (-excess / 20)
        gain = guess if low < guess < high and abs(excess) < 1 else float(np.sqrt(low * high))
    return mixed, False


def _folded(noise: Signal, room: Signal) -> Signal:
    return np.asarray(np.abs((noise - room) % (4 * room) - 2 * room) - room)


def _rounded(signal: Signal) -> Signal:
    return np.asarray(np.clip(np.rint(signal / _STEP) * _STEP, -1, 1 - _STEP))
