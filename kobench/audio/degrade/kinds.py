"""Every kind of degradation, with its levels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from kobench.audio.clip import Clip
from kobench.audio.degrade import channels, noises, rooms
from kobench.audio.degrade.folders import recorded_noise
from kobench.audio.degrade.mixing import mix
from kobench.core.errors import InputError
from kobench.core.hashing import seeded

# Raise this when any sample would change, so that cached replies to the old audio are not reused.
VERSION = 1

Effect = Callable[[Clip, float, Generator], Clip]


@dataclass(frozen=True)
class Kind:
    effect: Effect
    unit: str = ""
    # From the mildest to the harshest. Empty where the kind takes no level.
    levels: tuple[float, ...] = ()
    allowed: tuple[float, float] = (0, 0)


def _added(noise: noises.Noise, white: bool = False) -> Kind:
    def effect(clip: Clip, snr: float, random: Generator) -> Clip:
        return mix(clip, noise(len(clip.samples), clip.rate, random), snr, white)

    return Kind(effect, "an SNR in dB", (20, 15, 10, 5, 0, -5), (-40, 60))


TELEVAL = {
    "white": _added(noises.white, white=True),
    "babble": _added(partial(noises.talkers, 16)),
    "one_speaker": _added(partial(noises.talkers, 1)),
    "several_speakers": _added(partial(noises.talkers, 3)),
    "scene": _added(noises.scene),
    "reverberant_scene": _added(noises.reverberant_scene),
    "clipping": Kind(
        channels.clip_peaks, "a share of samples", (0.1, 0.2, 0.3, 0.4, 0.5, 0.6), (0.001, 0.99)
    ),
    "low_pass": Kind(channels.low_pass, "a cut-off in Hz", tuple(range(800, 0, -100)), (50, 24_000)),
    "packet_loss": Kind(channels.lose_packets, "a percentage", (10, 20, 30, 40, 50), (1, 100)),
    "reverb": Kind(rooms.reverberate, "an RT60 in milliseconds", (100, 500, 1000, 2000, 3000), (50, 10_000)),
    "distance": Kind(rooms.move_away, "a distance in metres", (1, 2, 3, 4, 5), (0.1, 20)),
}
KINDS = TELEVAL | {"telephone": Kind(channels.telephone)}


def harsher_when_higher(kind: str) -> bool:
    levels = KINDS[kind].levels if kind in KINDS else ()
    return bool(levels) and levels[-1] > levels[0]


def degrade(clip: Clip, degradation: str, seed: str = "", noise_folder: Path | None = None) -> Clip:
    """The length and rate are kept. A seed gives the same noise at every level, so curves are smooth."""
    name, _, level = degradation.partition(":")
    kind = _added(partial(recorded_noise, noise_folder, name)) if noise_folder else KINDS.get(name)
    if kind is None or bool(level) != bool(kind.levels):
        raise InputError(f"{degradation!r} is not one degradation at one level, such as white:10.")
    if not clip.samples.any():
        return clip
    random = np.random.default_rng(seeded("degrade", name, seed).getrandbits(128))
    return kind.effect(clip, float(level or 0), random)
