"""A statistical room: the direct sound, then Gaussian reflections that die away (Polack's model)."""

import numpy as np
from numpy.random import Generator

from kobench.audio.clip import Clip
from kobench.audio.degrade.mixing import Signal, at_level_of, fitted, power

_CUBIC_METRES = 100
_DISTANCE_RT60 = 0.4
_FIRST_REFLECTION = 0.003


def reverberate(clip: Clip, rt60_ms: float, random: Generator) -> Clip:
    heard = heard_in_room(clip.samples.astype(np.float64), clip.rate, rt60_ms / 1000, 1.0, random)
    return fitted(at_level_of(clip, heard), clip.rate)


def move_away(clip: Clip, metres: float, random: Generator) -> Clip:
    """The clip's own level is the level at one metre."""
    heard = heard_in_room(clip.samples.astype(np.float64), clip.rate, _DISTANCE_RT60, metres, random)
    return fitted(heard / float(np.sqrt(1 + _reflected_energy(_DISTANCE_RT60))), clip.rate)


def heard_in_room(signal: Signal, rate: int, rt60: float, metres: float, random: Generator) -> Signal:
    from scipy.signal import oaconvolve

    seconds = np.arange(round(rt60 * rate)) / rate
    response = random.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
    response[seconds < _FIRST_REFLECTION] = 0
    response *= np.sqrt(_reflected_energy(rt60) / (power(response) * len(response)))
    response[0] = 1 / metres
    return np.asarray(oaconvolve(signal, response)[: len(signal)])


def _reflected_energy(rt60: float) -> float:
    """Against the direct sound at one metre. The two are equal at Sabine's critical distance."""
    return rt60 / (0.057**2 * _CUBIC_METRES)
