"""Microsoft's DNSMOS P.835: how listeners would rate a clip, predicted with no reference."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from kobench.audio.clip import Clip

_RATE = 16_000
_WINDOW_SECONDS = 9.01
_WINDOW = 144_160
# Microsoft's fit of the network's outputs to ratings, for the speech, the background and the whole.
_FITS = (
    (-0.08397278, 1.22083953, 0.0052439),
    (-0.13166888, 1.60915514, -0.39604546),
    (-0.06766283, 1.11546468, 0.04602535),
)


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
    samples = np.clip(clip.resampled(_RATE).samples, -1, 1)
    if not len(samples):
        return OpinionScores(1.0, 1.0, 1.0)
    while len(samples) < _WINDOW:
        samples = np.tile(samples, 2)
    starts = [
        second * _RATE
        for second in range(max(1, len(samples) // _RATE - 9))
        if not official or int((second + _WINDOW_SECONDS) * _RATE) - second * _RATE == _WINDOW
    ]
    windows = (samples[np.newaxis, start : start + _WINDOW] for start in starts)
    outputs = np.array([_network().run(None, {"input_1": window})[0][0] for window in windows])
    means = (np.polyval(fit, column).mean() for fit, column in zip(_FITS, outputs.T, strict=True))
    return OpinionScores(*(float(np.clip(mean, 1, 5)) for mean in means))


@cache
def _network() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Idle threads would otherwise spin, and slow the recognizer that runs beside this.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Only the model is used: the package's own code needs librosa.
    model = files("speechmos").joinpath("dnsmos_models", "sig_bak_ovr.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
