import asyncio
import io
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.audio import sound as sound_module
from kobench.audio.clip import Clip
from kobench.audio.degrade import degrade, harsher_when_higher, noise_folders, parse_degradations
from kobench.audio.sound import Sound
from kobench.core.errors import InputError
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, read_jsonl, write_jsonl, write_tone

RATE = 16_000
NOISES = ("white", "babble", "one_speaker", "several_speakers", "scene", "reverberant_scene")
EVERY_KIND = parse_degradations(["televal,telephone"])


def speechlike(peak, rate=RATE, seconds=2.0):
    time = np.arange(round(seconds * rate)) / rate
    wave = sum(np.sin(2 * np.pi * 140 * k * time) / k for k in range(1, 9)) * np.sin(5 * time) ** 4
    return peak * wave / np.abs(wave).max()


def clip_of(samples, rate=RATE):
    return Clip(np.asarray(samples, dtype=np.float32), rate)


def sent(samples, degradation, rate=RATE, subtype="PCM_16", **fields):
    """The clean file and the WAV that a server receives, both decoded."""
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="WAV", subtype=subtype)
    wav = asyncio.run(Sound(file.getvalue(), degradation=degradation, **fields).wav())
    assert soundfile.info(io.BytesIO(wav)).subtype == "PCM_16"
    return (soundfile.read(io.BytesIO(data))[0] for data in (file.getvalue(), wav))


def snr(speech, noisy):
    return 10 * np.log10(np.mean(speech**2) / np.mean((noisy - speech) ** 2))


def share_above(samples, hertz, rate=RATE):
    power = np.abs(np.fft.rfft(samples)) ** 2
    return power[np.fft.rfftfreq(len(samples), 1 / rate) > hertz].sum() / power.sum()


@pytest.mark.parametrize(
    ("specs", "expected"),
    [
        ([], ("",)),
        (["white:10"], ("white:10",)),
        (["white:-5", "White: -5.0 dB", "white:-0"], ("white:-5", "white:0")),
        (["white:20,10,0"], ("white:20", "white:10", "white:0")),
        (
            ["clean,white:10, 5,telephone,low-pass:300Hz"],
            ("", "white:10", "white:5", "telephone", "low_pass:300"),
        ),
        (["distance,reverb:500ms"], (*(f"distance:{metres}" for metres in range(1, 6)), "reverb:500")),
    ],
)
def test_specs_have_one_canonical_form(specs, expected):
    assert parse_degradations(specs) == expected


def test_televal_is_eleven_conditions_at_their_harshest():
    others = ("clipping:0.6", "low_pass:100", "packet_loss:50", "reverb:3000", "distance:5")
    assert parse_degradations(["televal"]) == (*(f"{noise}:-5" for noise in NOISES), *others)
    rising = {kind for each in EVERY_KIND if harsher_when_higher(kind := each.partition(":")[0])}
    assert rising == {"clipping", "packet_loss", "reverb", "distance"}


@pytest.mark.parametrize(
    "spec",
    [
        *("", "pink:10", "white:", "white:loud", "white:nan", "white:999", "white:10,pink:5", "white:10hz"),
        *(
            "clean:1",
            "telephone:8000",
            "reverb:0.4",
            "packet_loss:0.3",
            "clipping:30",
            "noise",
            "noise:absent:5",
        ),
    ],
)
def test_bad_specs_are_refused(spec):
    with pytest.raises(InputError, match="--degrade"):
        parse_degradations([spec])


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from(["white", "clean", "reverb", "televal", ":", ",", "-", "5", "0", ".", " ", "é"]))
)
def test_parsing_is_refused_or_stable(pieces):
    try:
        parsed = parse_degradations(["".join(pieces)])
    except InputError:
        return
    assert parse_degradations([each or "clean" for each in parsed]) == parsed


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize(
    ("peak", "level", "rate"), [(0.15, -5, 16_000), (0.3, 20, 44_100), (0.0002, 20, 8_000)]
)
def test_the_snr_is_met_and_the_speech_keeps_its_scale(kind, peak, level, rate):
    speech, noisy = sent(speechlike(peak, rate), f"{kind}:{level}", rate)
    assert snr(speech, noisy) == pytest.approx(level, abs=0.1)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("level", [-5, 10])
def test_loud_clips_do_not_clip(kind, level):
    speech, noisy = sent(speechlike(1.0, seconds=6), f"{kind}:{level}")
    assert np.sum(np.abs(noisy) > 0.999) <= np.sum(np.abs(speech) > 0.999)
    assert snr(speech * (noisy @ speech) / (speech @ speech), noisy) == pytest.approx(level, abs=0.5)


def test_rare_peaks_of_white_noise_do_not_turn_the_speech_down():
    speech, noisy = sent(0.3 * np.sin(np.arange(2 * RATE) / 6), "white:0")
    assert snr(speech, noisy) == pytest.approx(0, abs=0.1)
    assert (noisy @ speech) / (speech @ speech) == pytest.approx(1, abs=0.02)
    assert share_above(noisy - speech, 4000) == pytest.approx(0.5, abs=0.02)


def test_a_float_clip_below_the_sixteenth_bit_is_turned_up():
    speech, noisy = sent(speechlike(1e-5), "white:20", subtype="FLOAT")
    assert snr(speech * (noisy @ speech) / (speech @ speech), noisy) == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("degradation", EVERY_KIND)
def test_every_kind_keeps_the_length_and_takes_any_clip(degradation):
    assert not degrade(Clip.silence(0.5), degradation).samples.any()
    for size, rate in [(0, RATE), (1, 48_000), (7, 1_000), (500, 22_050)]:
        done = degrade(clip_of(np.cos(np.arange(size)), rate), degradation)
        assert (len(done.samples), done.rate, done.samples.dtype) == (size, rate, np.float32)
        assert (np.abs(done.samples) <= 1).all()
    clip = clip_of(speechlike(0.3, seconds=0.5))
    first, again = (degrade(clip, degradation, "seed").samples for _ in range(2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, clip.samples, atol=0.01)


def test_a_seed_gives_the_same_noise_at_every_level():
    clip = clip_of(speechlike(0.2))
    mild, harsh, other = (
        degrade(clip, f"scene:{level}", seed).samples - clip.samples
        for level, seed in [(10, "a"), (0, "a"), (0, "b")]
    )
    assert np.corrcoef(mild, harsh)[0, 1] > 0.999
    assert abs(np.corrcoef(harsh, other)[0, 1]) < 0.2


def test_channels_do_what_their_levels_say():
    hiss = clip_of(np.random.default_rng(0).standard_normal(2 * RATE) * 0.1)
    clipped = np.abs(degrade(hiss, "clipping:0.3").samples)
    assert np.mean(clipped == clipped.max()) == pytest.approx(0.3, abs=0.01)
    assert (~degrade(hiss, "packet_loss:40").samples.reshape(-1, 320).any(axis=1)).mean() == 0.4
    tone = clip_of(0.5 * np.sin(2 * np.pi * 500 * np.arange(RATE) / RATE))
    assert degrade(tone, "low_pass:500").samples.std() / tone.samples.std() == pytest.approx(0.707, abs=0.01)
    line = degrade(hiss, "telephone").samples
    assert share_above(line, 4000) < 0.001
    assert share_above(line, 200) > 0.999


def test_the_telephone_leaves_only_the_codecs_levels():
    line = degrade(clip_of(speechlike(0.9, 8_000), 8_000), "telephone").samples
    assert 100 < len(np.unique(line)) <= 256


@pytest.mark.parametrize("milliseconds", [500, 3000])
def test_a_click_dies_away_in_the_stated_time(milliseconds):
    tail = degrade(clip_of(np.eye(1, 4 * RATE)[0]), f"reverb:{milliseconds}").samples[1:].astype(float)
    left = np.cumsum(tail[::-1] ** 2)[::-1]
    start, end = (np.argmax(left < left[0] * 10 ** (-drop / 10)) for drop in (5, 35))
    assert 2000 * (end - start) / RATE == pytest.approx(milliseconds, rel=0.1)


def test_distance_weakens_the_direct_sound_and_not_the_room():
    near, far = (degrade(clip_of(np.eye(1, RATE)[0]), f"distance:{metres}").samples for metres in (1, 4))
    assert near[0] / far[0] == pytest.approx(4, rel=0.01)
    assert np.allclose(near[1:], far[1:], atol=1e-6)


def test_the_key_follows_the_version_only_for_degraded_audio(monkeypatch):
    sounds = [Sound(b"a"), Sound(b"a", degradation="white:5")]
    before = [sound.key() for sound in sounds]
    monkeypatch.setattr(sound_module, "VERSION", -1)
    assert [sound.key() == key for sound, key in zip(sounds, before, strict=True)] == [True, False]


def test_a_noise_folder_is_named_by_its_content(tmp_path):
    folder = write_tone(tmp_path / "a" / "카페 1,2" / "deep" / "hum.flac", 3000, rate=44_100).parent.parent
    (folder / "._hum.wav").write_text("a Finder file")
    copy = shutil.copytree(folder, tmp_path / "b" / folder.name)
    _, first, second = parse_degradations([f"clean,noise:{folder}:10,0"])
    assert first.startswith("noise-카페_1_2-")
    assert parse_degradations([f"noise:{copy}:10"]) == (first,)
    assert noise_folders([f"noise:{folder}"]) == {first.partition(":")[0]: str(folder)}
    speech, noisy = sent(speechlike(0.3), second, noise_folder=folder)
    assert snr(speech, noisy) == pytest.approx(0, abs=0.1)
    assert share_above(noisy - speech, 2900) - share_above(noisy - speech, 3100) > 0.99
    write_tone(copy / "deep" / "hum.flac", 2000)
    assert parse_degradations([f"noise:{copy}:10"]) != (first,)


def test_unusable_noise_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="holds no audio"):
        parse_degradations([f"noise:{tmp_path}:5"])
    write_tone(tmp_path / "quiet.wav", hertz=0)
    with pytest.raises(InputError, match="silent"):
        parse_degradations([f"noise:{tmp_path}:5"])
    (tmp_path / "notes.wav").write_text("not audio")
    with pytest.raises(InputError, match=r"notes\.wav"):
        parse_degradations([f"noise:{tmp_path}:5"])


def test_eval_sends_each_condition_and_asks_again_only_for_changed_noise(tmp_path):
    speech, _ = soundfile.read(write_tone(tmp_path / "q.wav"))
    noise = write_tone(tmp_path / "street" / "n.wav", 1000).parent
    benchmark = write_jsonl(tmp_path / "b.jsonl", [{"id": "1", "audio": "q.wav", "answer": "Paris"}])
    with FakeOpenAI(chat=lambda call: "Paris") as server:
        command = ["eval", "--model", "openai:m", "--base-url", server.url, "--benchmark", benchmark]
        command += ["--language", "en", "--out", tmp_path / "run", "--degrade", f"white:10,noise:{noise}:3"]
        results = kobench_json(*command)["results"]
        assert [result["degradation"].partition("-")[0] for result in results] == ["", "white:10", "noise"]
        noisy = [call for call in server.calls if not np.allclose(call.samples[0], speech, atol=1e-4)]
        assert sorted(snr(speech, call.samples[0]) for call in noisy) == pytest.approx([3, 10], abs=0.1)
        assert str(tmp_path) not in str(read_jsonl(tmp_path / "run" / "predictions.jsonl"))
        write_tone(noise / "n.wav", 2000)
        kobench(*command)
        assert len(server.calls) == 4
