import io
from collections import Counter

import numpy as np
import pytest
import soundfile

from kobench.audio.clip import Clip
from kobench.audio.files import read_audio, wav_bytes
from kobench.audio.measure import loudness
from kobench.backends.espeak import synthesize
from kobench.backends.openai_api.speech import split_text
from tests.fakes.openai_server import FakeOpenAI
from tests.support import write_tone

ROW = {
    "id": "q",
    "question": "Are there 3 apples on the table?",
    "answer": "yes",
    "question_ko": "탁자 위에 사과가 3개 있나요?",
    "answer_ko": "네",
}
SERVED = {"tts": "openai:tts"}


def speak(call):
    return synthesize(call.text, "en-us" if call.text.isascii() else "ko", 1.0)


def rows(count, start=0):
    return [{**ROW, "id": f"q{number}"} for number in range(start, count)]


def test_written_and_spoken_text_are_kept_and_digits_heard_are_no_error(curate):
    heard = {"ko": "탁자 위에 사과가 3개 있나요", "en": "are there three apples on the table"}
    with FakeOpenAI(transcription=lambda call: heard[call.body["language"]]) as server:
        built = curate([ROW], server, {"asr": "openai:asr"})
    korean = built.items["q-ko"]
    assert (korean.question, korean.spoken) == (ROW["question_ko"], "탁자 위에 사과가 세 개 있나요?")
    assert (korean.check.transcript, korean.check.error_rate, korean.flags) == (heard["ko"], 0, ())
    assert built.items["q-en"].check.error_rate == 0


def test_a_misheard_clip_is_made_again_and_in_the_end_flagged(curate):
    with FakeOpenAI(transcription=lambda _: "전혀 다른 말입니다") as server:
        built = curate([ROW], server, {"asr": "openai:asr"})
    takes = next(event for event in built.items["q-ko"].history if event.stage == "verify").detail["takes"]
    assert len({(take["voice"], take["speed"]) for take in takes}) == 3
    assert (built.codes("q-ko"), built.summary.counts.flagged) == (["misheard"], 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda clip: Clip(clip.samples[: len(clip.samples) // 6], clip.rate),
        lambda clip: Clip(np.clip(clip.samples * 30, -1, 1), clip.rate),
        lambda clip: Clip.silence(2),
    ],
    ids=["cut off", "clipped", "silent"],
)
def test_a_faulty_take_is_replaced_by_a_good_one(curate, spoil):
    seen = Counter()

    def speech(call):
        seen[call.text] += 1
        return wav_bytes(spoil(speak(call)) if seen[call.text] == 1 else speak(call))

    with FakeOpenAI(speech=speech) as server:
        built = curate([ROW], server, SERVED)
    assert list(seen.values()) == [2, 2] and built.codes("q-ko") == []


def test_loudness_is_evened_out(curate):
    def speech(call):
        clip = speak(call)
        return wav_bytes(Clip(clip.samples * np.float32(0.05 if call.text.isascii() else 0.8), clip.rate))

    with FakeOpenAI(speech=speech) as server:
        built = curate([ROW], server, SERVED)
    english, korean = (loudness(read_audio(built.build.path_of(item.audio))) for item in built.items.values())
    assert english == pytest.approx(korean, abs=0.5)


def test_voices_are_balanced_shared_by_a_pair_and_survive_an_inserted_row(curate):
    first = curate(rows(11, start=1))
    genders = {name: item.metadata["voice_gender"] for name, item in first.items.items()}
    assert Counter(genders.values()) == {"female": 10, "male": 10}
    assert all(genders[f"q{number}-en"] == genders[f"q{number}-ko"] for number in range(1, 11))
    second = curate(rows(11))
    assert all(second.items[name].audio == item.audio for name, item in first.items.items())


def test_the_sources_audio_is_kept_and_a_file_that_is_not_audio_never_enters(curate, tmp_path):
    original = wav_bytes(synthesize(ROW["question"], "en-us", 1.0))
    (tmp_path / "q.wav").write_bytes(original)
    (tmp_path / "notes.wav").write_text("not sound")
    built = curate(
        [{**ROW, "audio": "q.wav"}, {**ROW, "id": "../../bad", "audio": "notes.wav"}], keep_recordings=True
    )
    kept = soundfile.read(built.build.path_of(built.items["q-en"].audio), dtype="int16")[0]
    assert np.array_equal(kept, soundfile.read(io.BytesIO(original), dtype="int16")[0])
    assert built.dropped["../../bad"].code == "unreadable_audio"


def test_markup_is_spoken_as_text_and_bare_punctuation_is_dropped(curate):
    markup = {**ROW, "question": "Is 3 < 5 & 5 > 3?", "question_ko": "3 < 5 & 5 > 3인가요?"}
    built = curate([markup, {**ROW, "id": "dots", "question": "...?!", "question_ko": "...?!"}])
    assert built.items["q-ko"].audio and "<" not in built.items["q-ko"].spoken
    assert built.dropped["dots"].code == "no_words"


def test_a_deleted_clip_is_made_again(curate):
    built = curate([ROW])
    path = built.build.path_of(built.items["q-ko"].audio)
    path.unlink()
    assert curate([ROW]).summary.redone == 1 and path.is_file()


@pytest.mark.parametrize(
    "text", ["One two. Three four five. Six", "가나다라마바사아자차카타파하" * 3, "short"]
)
def test_long_text_is_split_within_the_limit_and_nothing_is_lost(text):
    pieces = split_text(text, 12)
    assert "".join(pieces) == text and max(map(len, pieces)) <= 12


def test_a_dialogue_recorded_in_part_is_synthesized_whole(curate, tmp_path):
    (tmp_path / "last.wav").write_bytes(wav_bytes(synthesize(ROW["question"], "en-us", 1.0)))
    turns = {
        "turns": [{"question": "Hello.", "reply": "Hi."}],
        "turns_ko": [{"question": "안녕하세요.", "reply": "네."}],
    }
    english = curate([{**ROW, **turns, "audio": "last.wav"}], keep_recordings=True).items["q-en"]
    assert english.voice and english.turns[0].audio


def test_a_named_clip_is_kept_in_another_format_and_synthesized_where_absent(curate, tmp_path):
    write_tone(tmp_path / "audio" / "1.flac", seconds=1.5)
    row = {"question": "Who barks?", "answer": "dog", "question_ko": "누가 짖나요?", "answer_ko": "개"}
    items = curate(
        [row | {"id": name, "Wav Filename": f"{name}.wav"} for name in "12"], keep_recordings=True
    ).items
    assert (items["1-en"].voice, items["1-en"].metadata["seconds"]) == (None, 1.5)
    assert items["2-en"].voice
