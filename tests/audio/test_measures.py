import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.audio.measure import (
    clip_faults,
    loudness,
    noise_level,
    normalize_loudness,
    pitch,
    speech_seconds,
    split_at_pauses,
)
from kobench.backends.espeak import Espeak, synthesize

TEXT = "세계에서 가장 높은 산의 이름은 무엇이고 어느 나라에 있습니까?"
SPEECH = synthesize(TEXT, "ko+f3")


def sine(hertz, amplitude=0.1, seconds=1.0, rate=16_000):
    wave = amplitude * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)
    return Clip(wave.astype(np.float32), rate)


def speech(samples):
    return Clip(samples.astype(np.float32), SPEECH.rate)


def noisy(snr):
    noise = np.random.default_rng(0).normal(0, SPEECH.samples.std() / 10 ** (snr / 20), len(SPEECH.samples))
    return speech(SPEECH.samples + noise)


@pytest.mark.parametrize(("seconds", "rate"), [(1, 48_000), (1, 8_000), (0.1, 22_050)])
def test_loudness_of_the_reference_tone(seconds, rate):
    assert loudness(sine(997, 0.1, seconds, rate)) == pytest.approx(-23.01, abs=0.3)


def test_normalizing_reaches_the_target_and_never_clips():
    assert loudness(normalize_loudness(speech(SPEECH.samples / 30))) == pytest.approx(-23, abs=0.1)
    spiked = speech(np.append(SPEECH.samples / 30, 0.5))
    assert normalize_loudness(spiked).samples.max() == pytest.approx(0.891, abs=0.001)


@pytest.mark.parametrize("seconds", [0, 0.001, 2])
def test_silence_has_no_measures(seconds):
    silence = Clip.silence(seconds)
    assert (loudness(silence), noise_level(silence), pitch(silence)) == (None, None, None)
    assert speech_seconds(silence) == 0
    assert not normalize_loudness(silence).samples.any()


@pytest.mark.parametrize("snr", [0, 10, 20])
def test_noise_level_follows_the_added_noise(snr):
    assert noise_level(noisy(snr)) == pytest.approx(snr, abs=2)
    assert noise_level(speech(np.pad(noisy(snr).samples, 50_000))) == pytest.approx(snr, abs=2)


@pytest.mark.parametrize("hertz", [70, 123, 240, 450])
def test_pitch_is_found_without_its_fundamental(hertz):
    harmonics = sum(sine(hertz * n, rate=44_100).samples for n in (2, 3, 4))
    assert pitch(Clip(harmonics, 44_100)) == pytest.approx(hertz, rel=0.01)


def test_noise_has_no_pitch():
    assert pitch(speech(np.random.default_rng(0).normal(0, 0.1, 30_000))) is None


def test_speech_seconds_leaves_out_pauses():
    bursts = np.tile(np.pad(sine(200).samples, 16_000), 3)
    assert speech_seconds(Clip(bursts, 16_000)) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("ko", "네."),
        ("ko", "1988년에 1,234,567원"),
        ("en", "A."),
        ("en", "Is 1997 + 25% > 2,400 in the USA?"),
        ("ja", "日本の首都はどこですか？"),
        ("es", "¿Cuál es la capital de España?"),
        ("hi", "भारत की राजधानी क्या है?"),
    ],
)
def test_sound_speech_raises_no_alarm(language, text):
    for voice, speed in zip(Espeak().voices(language), (1, 1, 0.85, 1.15), strict=True):
        assert clip_faults(normalize_loudness(synthesize(text, voice.name, speed)), text, language) == ()


def test_background_noise_is_not_a_cut():
    assert clip_faults(noisy(5), TEXT, "ko") == ()


@pytest.mark.parametrize(
    ("samples", "text", "code"),
    [
        (np.zeros(0), TEXT, "empty"),
        (np.zeros(30_000), TEXT, "silent"),
        (np.full(30_000, 0.3), TEXT, "silent"),
        (np.clip(SPEECH.samples * 12, -1, 1) / 5, TEXT, "clipped"),
        (SPEECH.samples[: 70_000 + np.abs(SPEECH.samples[70_000:]).argmax()], TEXT, "cut_off"),
        (SPEECH.samples, TEXT * 3, "too_short"),
        (SPEECH.samples, "서울", "too_long"),
        (np.pad(SPEECH.samples, (0, 4 * SPEECH.rate)), TEXT, "long_silence"),
    ],
)
def test_each_fault_is_named(samples, text, code):
    assert clip_faults(speech(samples), text, "ko") == (code,)


def test_splitting_loses_nothing_and_cuts_in_pauses():
    clip = Clip(np.tile(np.pad(sine(200, seconds=3).samples, (0, 6400)), 20), 16_000)
    pieces = list(split_at_pauses(clip, 30))
    assert np.array_equal(np.concatenate([piece.samples for piece in pieces]), clip.samples)
    assert all(5 <= piece.seconds <= 30 and not piece.samples[-800:].any() for piece in pieces)
