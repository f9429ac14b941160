"""Turns a clip into Whisper's text: its features, its window, and what to do when the model loops.

Every method blocks, and may be called from several threads.
"""

import math
import re
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tokenizers import Tokenizer

from kobench.audio.clip import MODEL_RATE, Clip, Samples
from kobench.audio.measure import quietest_point, speech_seconds, split_at_pauses
from kobench.backends.whisper import Decoding
from kobench.backends.whisper.network import STATES_A_SECOND, Network
from kobench.core.errors import CallFailed, InputError
from kobench.languages import get_language

_WINDOW_SECONDS = 30
# The encoder's time goes with its window. Under 10 s, or with less silence at the end, errors rise.
_SHORTEST_WINDOW, _LONGEST_SHORT_WINDOW, _SILENCE_AFTER = 10, 20, 10 / 3
# Only windows of one length can be decoded in a batch, so short ones come in steps of this many seconds.
_WINDOW_STEP = 5
# The same for a quick pass, in seconds. With less silence, the model often says the sentence twice.
_QUICK_SILENCE, _QUICK_STEP = 1, 2
# A transcript with this many times the tokens of the expected text cannot be that text.
_QUICK_TOKEN_RATIO = 1.5
# The mean log-probability of a token, under which the full window is tried too.
_SURE = -0.5
# Speech takes about 15 bytes of UTF-8 a second in most scripts. Far fewer means that the model stopped early.
_FEWEST_BYTES_A_SECOND = 9
_FRAMES_A_SECOND = 100
_HOP, _FFT = 160, 400
_HANN = np.hanning(_FFT + 1)[:-1].astype(np.float32)
_MOST_TOKENS = 224
# Far more than anyone says in scripts that take a token or two a syllable. Other scripts take up to nine.
_TOKENS_A_SECOND, _SPARE_TOKENS = 15, 24
_SHORTEST_HALF = 3.0
# One step of 16-bit audio.
_SILENT_PEAK = 1.5 / 32768
_LOOP = re.compile(r"(.{1,150}?)\1{2,}.{0,150}$", re.DOTALL)
_REPEAT = re.compile(r"(.{5,})\1|(.{2,4})\2\2")
_ENGLISH_ONLY = "This Whisper model knows only English. Use a model without .en in its name."
_WHISPER_CODES = {"jv": "jw", "nb": "no", "fil": "tl", "cmn": "zh"}


class Hypothesis(NamedTuple):
    """What one pass of the decoder wrote."""

    text: str
    # False if it ran out of tokens.
    finished: bool
    mean_logprob: float = 0.0


class Engine:
    """Transcribes, translates and identifies the language of clips of any length."""

    def __init__(self, network: Network, decoding: Decoding) -> None:
        self._network = network
        self._decoding = decoding
        self._tokenizer = Tokenizer.from_file(str(network.folder / "tokenizer.json"))
        self._end_of_text: int = self._tokenizer.get_vocab()["<|endoftext|>"]
        self._filters = _mel_filters(network.mel_bins)

    def write_down(self, clip: Clip, language: str | None, task: str, abandoned: threading.Event) -> str:
        """Transcribe or translate a clip, piece by piece. Without a language, the first piece decides it."""
        texts = []
        for piece in _audible_pieces(clip):
            if abandoned.is_set():
                raise CallFailed("Stopped before the end of the clip.")
            encoded = short = None
            if not language:
                encoded = self._encode(piece)
                language = self._detect(encoded)
            prompt = self._prompt(language, task)
            if encoded is None and task == "transcribe" and self._decoding.window == "short":
                short = self._decode_short(piece, prompt)
            if short and short.mean_logprob >= _SURE:
                texts.append(short.text)
            else:
                texts.append(self._decode(piece, prompt, encoded, short))
        unspaced = task == "transcribe" and language and get_language(language).spacing == "none"
        return ("" if unspaced else " ").join(filter(None, texts))

    def write_down_quickly(self, clip: Clip, language: str, expected: str, abandoned: threading.Event) -> str:
        """Transcribe a clip whose text is known in one pass, from a window that is hardly longer than it.

        The expected text only limits the transcript's length, which ends a loop early. The model never sees
        it, and so cannot be led to hear it. A transcript that reaches the limit comes back empty.
        """
        seconds = _QUICK_STEP * math.ceil((clip.seconds + _QUICK_SILENCE) / _QUICK_STEP)
        if seconds > _WINDOW_SECONDS or not _is_audible(clip):
            return self.write_down(clip, language, "transcribe", abandoned)
        expected_tokens = len(self._tokenizer.encode(expected).ids)
        budget = min(_MOST_TOKENS, math.ceil(expected_tokens * _QUICK_TOKEN_RATIO))
        encoded = self._encode(clip.resampled(MODEL_RATE), seconds)
        hypothesis = self._generate(encoded, self._prompt(language, "transcribe"), budget)
        return hypothesis.text if hypothesis.finished else ""

    def identify_language(self, clip: Clip) -> str:
        """Name the language of the first 30 s that hold sound, or nothing for silence."""
        if not self._network.is_multilingual:
            raise InputError(_ENGLISH_ONLY)
        piece = next(_audible_pieces(clip), None)
        return "" if piece is None else self._detect(self._encode(piece))

    def frames(self, clip: Clip) -> Samples:
        """Return the encoder states that hold audio, without those of the padding."""
        frames = []
        for piece in split_at_pauses(clip.resampled(MODEL_RATE), _WINDOW_SECONDS):
            count = max(1, math.ceil(len(piece.samples) * STATES_A_SECOND / MODEL_RATE))
            frames.append(self._encode(piece)[:count])
        return np.concatenate(frames)

    def _encode(self, piece: Clip, seconds: int = _WINDOW_SECONDS) -> Samples:
        return self._network.encode(self._log_mel(piece.samples, seconds * _FRAMES_A_SECOND))

    def _log_mel(self, samples: Samples, frames: int) -> Samples:
        """Whisper's features for the samples followed by silence, with no work spent on the silence."""
        padded = np.pad(np.pad(samples, (0, _FFT))[: frames * _HOP], _FFT // 2, "reflect")
        power = np.abs(np.fft.rfft(sliding_window_view(padded, _FFT)[::_HOP][:frames] * _HANN)) ** 2
        # Not a matrix product, which would wake BLAS threads that then spin against the model's own.
        mel = np.einsum("mf,tf->mt", self._filters, power)
        features = np.full((len(mel), frames), -10, np.float32)
        features[:, : len(power)] = np.log10(np.maximum(mel, 1e-10))
        scaled: Samples = (np.maximum(features, features.max() - 8) + 4) / 4
        return scaled

    def _detect(self, encoded: Samples) -> str:
        if not self._network.is_multilingual:
            return "en"
        code = self._network.detect_language(encoded)
        return "jv" if code == "jw" else code

    def _prompt(self, language: str, task: str) -> list[int]:
        code = _WHISPER_CODES.get(language, language)
        names = ["startoftranscript", code, task, "notimestamps"]
        if not self._network.is_multilingual:
            if code != "en":
                raise InputError(_ENGLISH_ONLY)
            del names[1:3]
        tokens = [self._tokenizer.token_to_id(f"<|{name}|>") for name in names]
        prompt = [token for token in tokens if token is not None]
        if len(prompt) < len(names):
            raise InputError(
                f"This Whisper model does not know the language '{language}'. Use another model."
            )
        return prompt

    def _decode_short(self, piece: Clip, prompt: list[int]) -> Hypothesis | None:
        """Decode from less than the 30 s that Whisper was trained on. None if that loops or stops early."""
        steps = math.ceil((piece.seconds + _SILENCE_AFTER) / _WINDOW_STEP)
        seconds = max(_SHORTEST_WINDOW, steps * _WINDOW_STEP)
        if seconds > _LONGEST_SHORT_WINDOW:
            return None
        hypothesis = self._generate(self._encode(piece, seconds), prompt, _token_budget(piece))
        if not hypothesis.text or not hypothesis.finished:
            return None
        repeats = _REPEAT.search(re.sub(r"\W", "", hypothesis.text.lower()))
        stopped_early = len(hypothesis.text.encode()) < _FEWEST_BYTES_A_SECOND * speech_seconds(piece)
        return None if repeats or stopped_early else hypothesis

    def _decode(
        self, piece: Clip, prompt: list[int], encoded: Samples | None = None, rival: Hypothesis | None = None
    ) -> str:
        """Decode from the full window, and keep the `rival` instead if the model was surer of that."""
        encoded = self._encode(piece) if encoded is None else encoded
        budget = _token_budget(piece)
        text, finished, mean_logprob = self._generate(encoded, prompt, budget)
        if rival and (not finished or rival.mean_logprob > mean_logprob):
            return rival.text
        if not finished and budget < _MOST_TOKENS and not _LOOP.search(text):
            text, finished, _ = self._generate(encoded, prompt, _MOST_TOKENS)
        if finished:
            return text
        if piece.seconds < 2 * _SHORTEST_HALF:
            return _LOOP.sub(r"\1", text).strip()
        # The model is going round in circles, or has run out of tokens with speech still to come.
        cut = quietest_point(piece, len(piece.samples) // 3, len(piece.samples) * 2 // 3)
        halves = [Clip(samples, piece.rate) for samples in (piece.samples[:cut], piece.samples[cut:])]
        texts = [self._decode(half, prompt) for half in halves if _is_audible(half)]
        return " ".join(filter(None, texts))

    def _generate(self, encoded: Samples, prompt: list[int], budget: int) -> Hypothesis:
        tokens, mean_logprob = self._network.decode(encoded, prompt, budget)
        text: str = self._tokenizer.decode([token for token in tokens if token < self._end_of_text])
        return Hypothesis(text.strip(), len(tokens) < budget, mean_logprob)


def _mel_filters(count: int) -> Samples:
    """Triangles of equal area on Slaney's mel scale, linear to 1 kHz (15 mels) and then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(MODEL_RATE / 2 / 1000) / step, count + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_FFT, 1 / MODEL_RATE)
    filters = [
        np.interp(hertz, (low, peak, high), (0, 2 / (high - low), 0))
        for low, peak, high in sliding_window_view(edges, 3)
    ]
    return np.array(filters, np.float32)


def _token_budget(piece: Clip) -> int:
    return min(_MOST_TOKENS, round(piece.seconds * _TOKENS_A_SECOND) + _SPARE_TOKENS)


def _audible_pieces(clip: Clip) -> Iterator[Clip]:
    """Split a clip into windows, leaving out digital silence, for which Whisper makes up words."""
    return filter(_is_audible, split_at_pauses(clip.resampled(MODEL_RATE), _WINDOW_SECONDS))


def _is_audible(clip: Clip) -> bool:
    return bool(len(clip.samples) and np.ptp(clip.samples) > 2 * _SILENT_PEAK)
