"""What a microphone or a line does to speech."""

from typing import Any

import numpy as np
from numpy.random import Generator

from kobench.audio.clip import Clip
from kobench.audio.degrade.mixing import Signal, at_level_of, fitted

_PACKET_SECONDS = 0.02
_FILTER_ORDER = 4
_LINE_RATE = 8_000
_LINE_BAND = (300, 3400)


def clip_peaks(clip: Clip, share: float, _random: Generator) -> Clip:
    """Flatten the loudest share of the samples. Digital silence is not counted, and the level is restored."""
    samples = clip.samples.astype(np.float64)
    limit = np.quantile(np.abs(samples[samples != 0]), 1 - share)
    return fitted(at_level_of(clip, np.clip(samples, -limit, limit)), clip.rate)


def low_pass(clip: Clip, hertz: float, _random: Generator) -> Clip:
    return clip if hertz >= clip.rate / 2 else fitted(_filtered(clip, hertz, "lowpass"), clip.rate)


def lose_packets(clip: Clip, percent: float, random: Generator) -> Clip:
    size = round(_PACKET_SECONDS * clip.rate)
    packets = -(-len(clip.samples) // size)
    kept = random.permutation(packets) >= round(packets * percent / 100)
    return Clip(clip.samples * np.repeat(kept, size)[: len(clip.samples)], clip.rate)


def telephone(clip: Clip, _level: float, _random: Generator) -> Clip:
    """The telephone band at 8 kHz, through FFmpeg's G.711 µ-law encoder and decoder."""
    line = clip.resampled(_LINE_RATE)
    if not len(line.samples):
        return clip
    banded = fitted(_filtered(line, _LINE_BAND, "bandpass"), _LINE_RATE).samples
    decoded = _through_codec(np.rint(banded * 32767).astype(np.int16), "pcm_mulaw")
    back = Clip(decoded.astype(np.float32) / np.float32(32768), _LINE_RATE).resampled(clip.rate).samples
    size = len(clip.samples)
    return fitted(np.pad(back, (0, max(0, size - len(back))))[:size].astype(np.float64), clip.rate)


def _filtered(clip: Clip, hertz: float | tuple[int, int], shape: str) -> Signal:
    from scipy.signal import butter, sosfilt

    return np.asarray(sosfilt(butter(_FILTER_ORDER, hertz, shape, fs=clip.rate, output="sos"), clip.samples))


def _through_codec(pcm: Any, codec: str) -> Any:
    import av

    encoder: Any = av.CodecContext.create(codec, "w")
    decoder: Any = av.CodecContext.create(codec, "r")
    for context in (encoder, decoder):
        context.sample_rate, context.layout, context.format = _LINE_RATE, "mono", "s16"
    frame = av.AudioFrame.from_ndarray(pcm[np.newaxis], format="s16", layout="mono")
    frame.sample_rate = _LINE_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    return np.concatenate([part.to_ndarray()[0] for packet in packets for part in decoder.decode(packet)])
