"""A loopback voice that says each text as a tone of its own, and an ear that reads such audio back."""

import asyncio
import io

import numpy as np
import soundfile

from kobench.curation.building import run_build
from kobench.curation.settings import BuildSettings
from kobench.evaluation.runner import Evaluation, run_evaluation
from kobench.evaluation.settings import EvalSettings

RATE, LOWEST, STEP = 16_000, 703, 20


class Tones:
    def __init__(self):
        self.texts, self.voices = [], {}

    def speak(self, call):
        if call.text not in self.texts:
            self.texts.append(call.text)
        self.voices[call.text] = call.body["voice"]
        seconds = 0.2 + len(call.text) * (0.035 if call.text.isascii() else 0.09)
        hertz = LOWEST + STEP * self.texts.index(call.text)
        tone = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)
        buffer = io.BytesIO()
        soundfile.write(buffer, np.pad(tone, (0, RATE // 20)), RATE, format="WAV")
        return buffer.getvalue()

    def timed(self, audio):
        """Each text in the audio, with its start and its end as shares of the whole."""
        samples, rate = soundfile.read(io.BytesIO(audio))
        loud = np.flatnonzero(np.abs(samples) > 0.01)
        heard = []
        for run in np.split(loud, np.flatnonzero(np.diff(loud) > rate // 10) + 1) if len(loud) else ():
            hertz = np.abs(np.fft.rfft(samples[run[0] : run[0] + rate // 5], rate)).argmax()
            text = self.texts[round((hertz - LOWEST) / STEP)]
            heard.append((text, run[0] / len(samples), run[-1] / len(samples)))
        return heard

    def hear(self, audio):
        return " ".join(text for text, _, _ in self.timed(audio))


def compose(kind, out, server, source=None, **more):
    flags = {"compose": kind, "out": out, "source": source, "base_url": server.url}
    return asyncio.run(
        run_build(BuildSettings.of({"tts": "openai:tts", "asr": "none", **flags, **more}))
    ).counts


def evaluate(benchmark, out, server, model="openai:m", **more):
    settings = EvalSettings.given(
        {"model": model, "benchmark": benchmark, "out": out, "base_url": server.url, **more}
    )
    return asyncio.run(run_evaluation(Evaluation.open(settings))).run
