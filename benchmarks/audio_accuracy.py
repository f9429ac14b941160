"""The accuracy of the audio estimators and fault checks: python -m benchmarks.audio_accuracy"""

import json
from collections import Counter

import numpy as np

from benchmarks.speech_data import recordings
from kobench.audio import measure
from kobench.audio.clip import Clip
from kobench.audio.files import read_audio
from kobench.audio.measure import clip_faults
from kobench.backends.espeak import Espeak, synthesize


def with_noise(clip: Clip, snr: float, slope: float, random: np.random.Generator) -> Clip:
    spectrum = np.fft.rfft(random.normal(size=len(clip.samples)))
    hertz = np.fft.rfftfreq(len(clip.samples), 1 / clip.rate)
    noise = np.fft.irfft(spectrum / np.maximum(hertz, 50) ** slope, len(clip.samples))
    noise *= clip.samples.std() / noise.std() / 10 ** (snr / 20)
    return Clip((clip.samples + noise).astype(np.float32), clip.rate)


def planted(clip: Clip, text: str, random: np.random.Generator) -> dict[str, tuple[Clip, str]]:
    samples, rate = clip.samples, clip.rate
    middle = len(samples) // 2
    return {
        "clean": (clip, text),
        "12 dB over full scale": (Clip(np.clip(4 * samples / np.abs(samples).max(), -1, 1), rate), text),
        "cut at 30-80%": (Clip(samples[: int(len(samples) * random.uniform(0.3, 0.8))], rate), text),
        "text 3 times as long": (clip, text * 3),
        "speech 5 times as long": (Clip(np.tile(samples, 5), rate), text),
        "4 s gap": (Clip(np.insert(samples, middle, np.zeros(4 * rate)), rate), text),
    }


def fault_rates(spoken: list[tuple[Clip, str, str]], random: np.random.Generator) -> dict[str, object]:
    found: dict[str, Counter[str]] = {}
    for clip, text, language in spoken:
        for name, (broken, words) in planted(clip, text, random).items():
            codes = clip_faults(broken, words, language)
            found.setdefault(name, Counter()).update([*codes, "any"] if codes else [])
    return {"clips": len(spoken), **found}


def spread(errors: list[float]) -> dict[str, float]:
    return {
        "mean": round(float(np.mean(errors)), 2),
        "p95": round(float(np.percentile(np.abs(errors), 95)), 2),
    }


def run() -> dict[str, object]:
    random = np.random.default_rng(0)
    rows = recordings()
    real = [(read_audio(row.audio), row.text, row.language) for row in rows]
    voiced = [
        (synthesize(row.text, Espeak().voices(row.language)[at % 4].name), row.text, row.language)
        for at, row in enumerate(rows)
    ]
    snr_errors = {
        f"{name}, {snr} dB": spread(
            [
                measure.noise_level(with_noise(clip, snr, slope, random)) - snr
                for clip, _, _ in spoken
                for slope in (0, 0.5)
            ]
        )
        for name, spoken, levels in (("real", real, (0, 10, 20)), ("espeak", voiced, (0, 10, 20, 30)))
        for snr in levels
    }
    time = np.arange(16_000) / 16_000
    pitch_errors = []
    for hertz in range(65, 480, 5):
        buzz = sum(np.sin(2 * np.pi * hertz * n * time) / n for n in range(1, 12)) / 10
        pitch_errors.append(100 * (measure.pitch(with_noise(Clip(buzz, 16_000), 10, 0, random)) / hertz - 1))
    pitches = [measure.pitch(clip) for clip, _, _ in real]
    sine = np.sin(2 * np.pi * 997 * time).astype(np.float32)
    return {
        "loudness error, LU": spread(
            [
                measure.loudness(Clip(sine * 10 ** (gain / 20), 16_000)) + 3.01 - gain
                for gain in range(-60, 0, 3)
            ]
        ),
        "snr error, dB": snr_errors,
        "pitch error, %": spread(pitch_errors),
        "real clips with no pitch": pitches.count(None),
        "pitch by gender, Hz (5th, 50th, 95th)": {
            gender: np.percentile(
                [hertz for hertz, row in zip(pitches, rows, strict=True) if hertz and row.gender == gender],
                (5, 50, 95),
            )
            .round()
            .tolist()
            for gender in "FM"
        },
        "faults, real": fault_rates(real, random),
        "faults, espeak": fault_rates(voiced, random),
    }


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
