import asyncio
import contextlib
import hashlib
import io
import struct

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.audio import files
from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, as_wav, audio_seconds, flac_bytes, read_audio, wav_bytes
from kobench.audio.sound import Sound
from kobench.core.hashing import fingerprint
from tests.support import write_tone


def tone(rate=16_000, seconds=1.0):
    return (0.4 * np.sin(2 * np.pi * 440 * np.arange(round(rate * seconds)) / rate)).astype(np.float32)


def encode(path, codec, rate, layout, seconds=1.0, **options):
    channels = len(av.AudioLayout(layout).channels)
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.tile(tone(rate, seconds), (channels, 1)), "fltp", layout)
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate", "layout"),
    [
        ("a.wav", "pcm_s24le", 96_000, "5.1"),
        ("a.wav", "pcm_mulaw", 8_000, "mono"),
        ("a.flac", "flac", 44_100, "stereo"),
        ("소리 1.mp3", "libmp3lame", 22_050, "stereo"),
        ("a.m4a", "aac", 44_100, "stereo"),
        ("a.ogg", "libopus", 48_000, "mono"),
        ("a.webm", "libopus", 48_000, "stereo"),
    ],
)
def test_every_format_decodes_by_its_content(tmp_path, name, codec, rate, layout):
    path = encode(tmp_path / name, codec, rate, layout)
    misnamed = tmp_path / "misnamed.wav"
    misnamed.write_bytes(path.read_bytes())
    for source in (path, path.read_bytes(), misnamed):
        clip = read_audio(source)
        assert (clip.rate, clip.samples.ndim, clip.samples.dtype) == (rate, 1, np.float32)
        assert clip.seconds == pytest.approx(1, abs=0.05)
        assert audio_seconds(source) == pytest.approx(1, abs=0.08)
        assert np.abs(np.fft.rfft(clip.samples, rate)).argmax() == 440
        assert clip.samples.std() == pytest.approx(0.4 / 2**0.5, rel=0.1)


def test_mp3_files_joined_end_to_end_are_read_whole(tmp_path):
    parts = [encode(tmp_path / f"{rate}.mp3", "libmp3lame", rate, "mono") for rate in (24_000, 16_000)]
    assert read_audio(b"".join(part.read_bytes() for part in parts)).seconds == pytest.approx(2, abs=0.25)


def test_raw_pcm_with_a_stray_byte(tmp_path):
    pcm = (tone() * 32768).astype("<i2")
    path = tmp_path / "a.PCM"
    path.write_bytes(pcm.tobytes() + b"\0")
    assert np.array_equal(read_audio(path).samples * 32768, pcm)
    assert (read_audio(path).rate, audio_seconds(path)) == (16_000, 1)


@pytest.mark.parametrize("stated", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_streamed_wav_with_no_length_is_read_whole(stated):
    wav = wav_bytes(Clip(tone(), 16_000))
    streamed = wav[:40] + struct.pack("<I", stated) + wav[44:]
    assert read_audio(streamed).seconds == audio_seconds(streamed) == 1
    assert as_wav(streamed) is None


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        ("비밀=1\n".encode() * 99, "is text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (wav_bytes(Clip(tone(), 16_000))[:9000], "cut short"),
    ],
    ids=["empty", "text", "pointer", "cut"],
)
@pytest.mark.parametrize("name", ["a.wav", "a.pcm"])
def test_what_is_not_audio_is_refused_by_name(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    for read in (read_audio, audio_seconds):
        with pytest.raises(UnreadableAudio, match=f"{name} .*{reason}"):
            read(tmp_path / name)
    assert as_wav(tmp_path / name) is None


def test_a_missing_file_a_folder_and_a_damaged_file(tmp_path):
    with pytest.raises(UnreadableAudio, match=r"none\.wav does not exist"):
        read_audio(tmp_path / "none.wav")
    with pytest.raises(UnreadableAudio, match="is not a file"):
        as_wav(tmp_path)
    with pytest.raises(UnreadableAudio, match="damaged"):
        read_audio(flac_bytes(Clip(tone(seconds=3), 16_000))[:9000])
    with pytest.raises(UnreadableAudio, match="not audio"):
        read_audio(b"SQLite format 3\0" + bytes(5000))


@pytest.mark.parametrize("ending", [b"", b"#\x01\n"])
def test_a_playlist_never_pulls_in_another_file(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.mp3", "libmp3lame", 16_000, "mono")
    playlists = {
        "a.m3u8": b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.mp3\n#EXT-X-ENDLIST\n",
        "a.mp3": b"ffconcat version 1.0\nfile other.mp3\n",
    }
    for name, content in playlists.items():
        (tmp_path / name).write_bytes(content + ending)
        with pytest.raises(UnreadableAudio):
            read_audio(tmp_path / name)


def test_float_files_with_bad_values(tmp_path):
    soundfile.write(tmp_path / "loud.wav", tone() * 32768, 16_000, "FLOAT")
    assert np.allclose(read_audio(tmp_path / "loud.wav").samples, tone() / 0.4, atol=1e-4)
    soundfile.write(tmp_path / "nan.wav", np.append(tone(), np.nan), 16_000, "FLOAT")
    with pytest.raises(UnreadableAudio, match=r"nan\.wav .*NaN"):
        read_audio(tmp_path / "nan.wav")


def test_long_clips_are_read_and_longer_ones_refused_before_decoding(tmp_path, monkeypatch):
    assert read_audio(flac_bytes(Clip.silence(4000, 1000))).seconds == 4000
    too_long = Clip.silence(3 * 3600 + 1, 1000)
    monkeypatch.setattr(files, "_checked_blocks", lambda _: pytest.fail("decoded"))
    for read, content in ((read_audio, flac_bytes(too_long)), (as_wav, wav_bytes(too_long))):
        with pytest.raises(UnreadableAudio, match="limit of 3 hours"):
            read(content)
    monkeypatch.setattr(files, "LONGEST_HOURS", 1 / 3600)
    with pytest.raises(UnreadableAudio, match="over the limit"):
        read_audio(encode(tmp_path / "a.mp3", "libmp3lame", 8000, "mono", 2, write_xing="0"))


def test_the_fast_path_equals_decoding_and_leaves_tags_behind(tmp_path):
    plain = write_tone(tmp_path / "a.wav")
    expected = wav_bytes(read_audio(plain))
    tag = b"LIST" + struct.pack("<I", 7) + b"private\0"
    tagged = expected[:36] + tag + expected[36:] + tag
    assert as_wav(plain) == as_wav(tagged) == expected
    assert soundfile.info(io.BytesIO(expected)).frames == 8000
    assert as_wav(encode(tmp_path / "b.wav", "pcm_s16le", 16_000, "stereo")) is None
    assert as_wav(flac_bytes(read_audio(plain))) is None


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from([wav_bytes, flac_bytes]), st.integers(0, 60), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_is_refused_or_read_the_same_by_both_paths(write, at, damage):
    good = write(Clip(tone(seconds=0.05), 16_000))
    damaged = good[:at] + damage + good[at + len(damage) :]
    with contextlib.suppress(UnreadableAudio):
        clip = read_audio(damaged)
        assert np.isfinite(clip.samples).all()
        assert as_wav(damaged) in (None, wav_bytes(clip))


@pytest.mark.parametrize("form", ["WAV", "MP3"])
def test_channels_that_cancel_are_not_mixed_to_silence(form):
    def level(left, right, channel=None):
        file = io.BytesIO()
        soundfile.write(file, np.stack([left, right], axis=1), 16_000, format=form)
        return read_audio(file.getvalue(), channel).samples.std() / tone().std()

    assert level(tone(), -tone()) == pytest.approx(1, abs=0.1)
    assert level(0.7 * tone() + 0.2, -tone() + 0.2) == pytest.approx(1, abs=0.1)
    assert level(tone(), 0 * tone()) == pytest.approx(0.5, abs=0.05)
    assert [level(tone(), 0 * tone(), channel) for channel in (0, 1)] == pytest.approx([1, 0], abs=0.1)
    with pytest.raises(UnreadableAudio, match="has no channel 2: it has 2"):
        level(tone(), tone(), 2)


def with_stated_length(content, length):
    return (
        content[:4]
        + struct.pack("<I", min(length + 36, 2**32 - 1))
        + content[8:40]
        + struct.pack("<I", length)
        + content[44:]
    )


@pytest.mark.parametrize(
    "length", [0, 4096, 6400, 10**9, 2 * 10**9, 2 * 10**9 - 36, 2**30 - 1, 2**31 - 1, 2**32 - 1]
)
def test_a_streamed_wav_is_read_whole_whatever_length_its_header_states(length):
    whole = wav_bytes(Clip(tone(), 16_000))
    streamed = with_stated_length(whole, length)
    assert wav_bytes(read_audio(streamed)) == asyncio.run(Sound(streamed).wav()) == whole
    assert audio_seconds(streamed) == 1


def test_a_stream_whose_chunks_each_have_a_header_is_joined():
    chunks = [wav_bytes(Clip(part, 16_000)) for part in np.split(tone(), 4)]
    assert wav_bytes(read_audio(b"".join(chunks))) == wav_bytes(Clip(tone(), 16_000))
    with pytest.raises(UnreadableAudio, match="different formats"):
        read_audio(chunks[0] + wav_bytes(Clip(tone(), 8_000)))


@pytest.mark.parametrize(
    "tag", [b"LIST\xe8\x03\0\0", b"\0bext\xe8\x03\0\0", b"ID3\x04\0\0\0\0", b"_PMX\xe8\x03\0\0"]
)
def test_a_tag_after_the_samples_is_not_sound(tag):
    whole = wav_bytes(Clip(tone(), 16_000))
    assert as_wav(whole + tag + b"x" * 1000) == wav_bytes(read_audio(whole + tag + b"x" * 1000)) == whole


def test_a_large_file_that_was_cut_short_is_not_taken_for_a_stream():
    with pytest.raises(UnreadableAudio, match="cut short"):
        read_audio(with_stated_length(wav_bytes(Clip(tone(), 16_000)), 317_520_044))


def test_replies_to_the_first_chunk_alone_are_not_reused():
    whole = wav_bytes(Clip(tone(), 16_000))
    for content, is_reused in ((whole, True), (with_stated_length(whole, 6400), False)):
        first_release_key = fingerprint(hashlib.sha256(content).hexdigest(), False, "", "", None)
        assert (Sound(content).key() == first_release_key) == is_reused
