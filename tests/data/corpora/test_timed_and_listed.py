"""Timed transcripts, headerless lists, channels, labels, and the flags that choose among files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from kobench.core.errors import InputError
from kobench.data import ReadOptions
from kobench.data.corpora import open_corpus
from kobench.languages.ko.transcripts import clean_transcript, is_exact
from tests.data.corpora.test_corpora import textgrid, write
from tests.fakes.datasets import write_split
from tests.support import write_jsonl, write_tone

CASES = Path(__file__).parent.parent / "cases"
SENTENCES = [
    "어제 친구와 시장에서 사과와 생선을 샀습니다",
    "주말에 가족과 공원에서 자전거와 배를 탔어요",
    "아침에 도서관에서 신문과 잡지를 읽었습니다",
    "저녁에 부엌에서 국수와 만두를 끓였어요",
]
CUE = "1\n00:00:01,000 --> 00:00:02,500\n{}\n\n"


def read(path, field="text", **options):
    return [getattr(one, field) for one in open_corpus(str(path), ReadOptions(**options)).utterances()]


def clips(folder, *names):
    return [write_tone(folder / name, seconds=0.01) for name in names]


@pytest.mark.parametrize(
    ("name", "audio", "starts"),
    [
        ("s99f20m1.TextGrid", ["s99f20m1.flac"] * 4, [1, 5.703, 13.41, 18.244]),
        ("talk.srt", ["talk.flac"] * 4, [1, 5.703, 10.367, 15.201]),
        ("transcript.v.1.4.txt", [f"kss/1/1_000{n}.wav" for n in range(1, 5)], [0] * 4),
    ],
)
def test_the_same_four_sentences(tmp_path, name, audio, starts):
    shutil.copy(CASES / name, tmp_path)
    assert clips(tmp_path, *audio) == read(tmp_path, "audio")
    assert read(tmp_path) == read(tmp_path / name) == SENTENCES
    assert read(tmp_path, "start") == starts


def test_speech_that_a_textgrid_leaves_out_makes_its_text_inexact(tmp_path):
    write(tmp_path / "a.TextGrid", textgrid(utt=[(0, 1, "저는 <PRIVATE.INFO> 입니다"), (1, 2, "<UNKNOWN>")]))
    (text,) = read(tmp_path)
    assert (clean_transcript(text), is_exact(text)) == ("저는 입니다", False)


@pytest.mark.parametrize(
    ("marked", "clean"),
    [
        ("b/n/ 그래", "그래"),
        ("(3시)(세 시)에", "3시에"),
        ("(SK)/(에스케이)* 가 (3)/(삼)+ 삼", "SK 가 3 삼"),
        ("아./ 그래", "아. 그래"),
        ("(가)(나) 남/여 일+일", "(가)(나) 남/여 일+일"),
    ],
)
def test_ksponspeechs_marks(marked, clean):
    assert clean_transcript(marked) == clean


def test_subtitles_as_downloaders_and_recognizers_leave_them(tmp_path):
    clips(tmp_path, "a.wav", "b.wav", "c.wav")
    write(tmp_path / "a.ko.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<i>너</i> &amp;\n나\n")
    write(tmp_path / "b.srt", CUE.format("한국의 수도는 서울"), "cp949")
    write(tmp_path / "b.json", "{}")
    write(tmp_path / "c.txt", "통째로")
    assert read(tmp_path) == ["너 & 나", "한국의 수도는 서울", "통째로"]
    write(tmp_path / "a.en.srt", CUE.format("you"))
    with pytest.raises(InputError, match=r"a\.en and a\.ko subtitle one recording"):
        read(tmp_path)
    assert read(tmp_path, subsets=(".ko",)) == ["너 & 나"]


def test_a_damaged_cue_does_not_join_the_one_before(tmp_path):
    write(tmp_path / "a.srt", CUE.format("가") + "2\n00:00:03 --> 4\n나\n")
    assert read(tmp_path / "a.srt", "problem")[0][0] == "unreadable_transcript"


@pytest.mark.parametrize(
    ("name", "line", "speaker"),
    [
        ("metadata.csv", "a|첫 문장입니다|첫 문장입니다", ""),
        ("train.txt", "wavs\\a.wav|7|첫 문장입니다", "7"),
        ("line_index.tsv", "a\t7\t첫 문장입니다", "7"),
        ("list.txt", "a.wav\t첫 문장입니다", ""),
        ("transcript_utf8.txt", "a:첫 문장입니다", ""),
        ("transcript/all.txt", "a 첫 문장입니다", ""),
    ],
)
def test_lists_made_after_ljspeech(tmp_path, name, line, speaker):
    expected = clips(tmp_path, "wavs/a.wav")
    write(tmp_path / name, line)
    assert [read(tmp_path, field) for field in ("audio", "text", "speaker")] == [
        expected,
        ["첫 문장입니다"],
        [speaker],
    ]


def test_a_transcript_in_a_file_of_its_own_is_trimmed_as_a_cell_is(tmp_path):
    write(clips(tmp_path, "a.wav")[0].with_suffix(".txt"), "오늘은\u00a0맑음 \n\n")
    assert read(tmp_path) == ["오늘은 맑음"]


def test_a_code_page_is_named_once_for_all_of_a_corpuss_transcripts(tmp_path, capsys):
    texts = ["한국의 수도는 서울입니다", *SENTENCES]
    for number, text in enumerate(texts):
        write(clips(tmp_path, f"{number}.wav")[0].with_suffix(".txt"), text, "cp949")
    assert read(tmp_path) == texts
    assert capsys.readouterr().err.count("read as cp949") == 1


@pytest.fixture
def stereo(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((160, 2)), 16_000)
    return tmp_path


@pytest.mark.parametrize("named", [(0, 1), (1, 2), ("A", "B"), ("left", "right")])
def test_a_tables_channel(stereo, named):
    clips(stereo, "mono.wav")
    rows = [{"audio": name, "channel": one} for name in ("a.wav", "mono.wav") for one in named]
    write_jsonl(stereo / "metadata.jsonl", rows)
    assert read(stereo, "channel") == [0, 1, None, None]
    assert len(set(read(stereo, "id")[:2])) == 2
    assert read(stereo, "channel", columns={"channel": ""}) == [None] * 4


def test_lhotses_channels_do_not_overlap_each_other(stereo):
    write_jsonl(
        stereo / "recordings.jsonl",
        [{"id": "r", "sources": [{"type": "file", "channels": [4, 5], "source": "a.wav"}]}],
    )
    said = {"recording_id": "r", "start": 0, "duration": 1}
    write_jsonl(stereo / "supervisions.jsonl", [said | {"id": n, "speaker": n, "channel": n} for n in (5, 4)])
    assert (read(stereo, "channel"), read(stereo, "problem")) == ([1, 0], [None, None])


def test_kaldis_channels(stereo):
    write(stereo / "wav.scp", "a sph2pipe -f wav -p -c 2 a.wav |\nb sox a.wav -t wav - remix 1 |\nc a.wav\n")
    assert read(stereo, "channel") == [1, 0, None]
    write(stereo / "segments", "u c 0 1 1\n")
    assert read(stereo, "channel") == [1]


def test_other_columns_are_kept_as_labels(tmp_path):
    clips(tmp_path, "a.wav")
    write(tmp_path / "a.csv", "audio,text,Emotion,event,noise\na.wav,말,joy,door,unknown\n")
    assert read(tmp_path, "labels") == [{"emotion": "joy", "event": "door"}]


def test_subset_and_split_choose_among_folders_and_rows(tmp_path):
    for name in ("read/test/a.wav", "read/train/b.wav", "talk/test/c.wav"):
        write(clips(tmp_path, name)[0].with_suffix(".txt"), name[-5])
    assert read(tmp_path, split="test") == ["a", "c"]
    assert read(tmp_path, split="test", subsets=("talk",)) == ["c"]
    table = write(tmp_path / "list.csv", "audio,text,subset\nread/test/a.wav,하나,x\nread/train/b.wav,둘,y\n")
    assert read(table, subsets=("y",)) == read(tmp_path, subsets=("y",)) == ["둘"]
    for path in (table, tmp_path / "read"):
        with pytest.raises(InputError, match=r"has no .*'z'"):
            read(path, subsets=("z",))


def test_a_shipped_name_or_a_yaml_file_is_a_corpus(tmp_path):
    write_split(
        tmp_path / "ko_kr", "test", [{"id": 1, "raw_transcription": "문장!", "transcription": "문장"}]
    )
    assert read("fleurs/ko", data=tmp_path) == ["문장!"]
    assert read(write(tmp_path / "mine.yaml", "source: ko_kr\ncolumns: {text: transcription}")) == ["문장"]


def test_only_what_a_cue_says_is_speech(tmp_path):
    clips(tmp_path, "a.wav", "b.wav")
    first = "one\n00:01.000 --> 00:02.000\n<v 철수>올해<00:00:01.500><c>는</c>\n2024"
    cues = f"WEBVTT\n\n{first}\n\nNOTE 메모\n둘째 줄\n\ntwo\n00:03.000 --> 00:04.000\n네\n"
    (tmp_path / "a.vtt").write_text(cues, "utf-8")
    (tmp_path / "b.srt").write_text(CUE.format("내년은\n2025").strip(), "utf-8")
    assert read(tmp_path) == ["올해는 2024", "네", "내년은 2025"]


def test_a_short_sentence_beside_a_long_translation_is_no_speaker(tmp_path):
    clips(tmp_path, "a.wav")
    (tmp_path / "list.txt").write_text("a.wav|네.|네.|1.0|Yes, of course I will.\n", "utf-8")
    assert read(tmp_path) == ["네."]


@pytest.mark.parametrize(("second", "starts"), [("a.wav", [1, 3]), ("b.wav", [0, 0])])
def test_start_time_cuts_only_a_recording_that_rows_share(tmp_path, second, starts):
    clips(tmp_path, "a.wav", "b.wav")
    rows = [{"audio": name, "start_time": at, "end_time": at + 1} for name, at in (("a.wav", 1), (second, 3))]
    assert read(write_jsonl(tmp_path / "list.jsonl", rows), "start") == starts


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("ffmpeg -i a.wav -f wav -ar 16000 -ac 1 - |", None),
        ("/usr/bin/ffmpeg -nostdin -v 8 -i 'a.wav' -acodec pcm_s16le -f wav pipe:1 2>/dev/null |", None),
        ("ffmpeg -i a.wav -map_channel 0.0.1 -f wav - |", 1),
        ("sox a.wav -t wav - rate 16k |", None),
        ("sox a.wav -r 16000 -b 16 -c 1 -t wav - remix 2 rate -v 8000 dither|", 1),
        ("cat a.wav | sox -t wav - -t wav -r 16k - |", None),
        ("sox --norm a.wav --no-dither -t wav /dev/stdout remix 1,2 2> /dev/null |", None),
        ("ffmpeg -i a.wav -map 0:a -f wav - < /dev/null |", None),
        ("lame --decode a.wav - |", None),
    ],
)
def test_a_command_that_only_decodes_or_resamples_stands_for_its_file(tmp_path, command, channel):
    (clip,) = clips(tmp_path, "a.wav")
    write(tmp_path / "wav.scp", f"u {command}\n")
    assert (read(tmp_path, "audio"), read(tmp_path, "channel")) == ([clip], [channel])


@pytest.mark.parametrize(
    "command",
    [
        "sox a.wav -t wav - speed 0.9 |",
        "sox a.wav -t wav - rate 16k trim 0 1 |",
        "cat a.wav | sox -t wav - -t wav - tempo 1.1 |",
        "ffmpeg -ss 3 -i a.wav -f wav - |",
        "ffmpeg -i a.wav -af atempo=2 -f wav - |",
        "flac -cd --until=100 a.wav |",
        "sox -t raw -r 8000 b.pcm -t wav - |",
        "sox -m a.wav b.pcm -t wav - |",
        "wav-reverberate a.wav - |",
    ],
)
def test_a_command_that_makes_another_sound_gives_no_audio(tmp_path, command):
    clips(tmp_path, "a.wav")
    (tmp_path / "b.pcm").write_bytes(bytes(320))
    write(tmp_path / "wav.scp", f"u {command}\n")
    assert read(tmp_path, "audio") == [None]


def write_nikl_dialogue(folder):
    speakers = [{"id": "SD1", "age": "20대", "sex": "여성"}, {"id": "SD2", "age": "50대", "sex": "남성"}]
    turns = [
        {"id": f"SDRW1.1.1.{n}", "form": text, "speaker_id": f"SD{n}", "start": 3 * n, "end": 3 * n + 2.5}
        for n, text in enumerate(SENTENCES[:2], start=1)
    ]
    document = {"id": "SDRW1.1", "metadata": {"speaker": speakers}, "utterance": turns}
    write_jsonl(folder / "json" / "SDRW1.json", [{"id": "SDRW1", "document": [document]}])


def test_nikls_dialogues_have_a_clip_for_each_turn(tmp_path):
    write_nikl_dialogue(tmp_path)
    expected = clips(tmp_path / "pcm" / "SDRW1", "SDRW1.1.1.1.wav", "SDRW1.1.1.2.wav")
    paths = {"text": "document.utterance.form", "audio": "document.utterance.id"}
    assert read(tmp_path, "audio") == read(tmp_path, "audio", columns=paths) == expected
    assert (read(tmp_path, "gender"), read(tmp_path, "age")) == (["여성", "남성"], ["20대", "50대"])
    assert (read(tmp_path, "start"), read(tmp_path, "labelled_seconds")) == ([0, 0], [2.5, 2.5])


def test_nikls_times_cut_a_whole_recording_where_the_turns_have_no_clips(tmp_path):
    write_nikl_dialogue(tmp_path)
    recording = clips(tmp_path, "SDRW1.wav")
    assert (read(tmp_path, "audio"), read(tmp_path, "start")) == (recording * 2, [3, 6])


def test_ai_hubs_labels_may_misspell_the_suffix_and_state_the_length(tmp_path):
    said = {"stt": SENTENCES[0], "fileNm": "a.wavp", "recrdTime": "2.500"}
    write_jsonl(tmp_path / "labels" / "a.json", [{"발화정보": said}])
    expected = clips(tmp_path / "sounds", "a.wav")
    assert (read(tmp_path, "audio"), read(tmp_path, "labelled_seconds")) == (expected, [2.5])


def test_transcripts_of_one_word_in_a_code_page_are_guessed_together(tmp_path):
    texts = ["네", "어", "음", "응", "예", "아", "왜", "뭐", "그", "한국의 수도는 서울입니다", "Größe"]
    for number, text in enumerate(texts):
        path = clips(tmp_path, f"{number:02}.wav")[0].with_suffix(".txt")
        write(path, text, "utf-8" if text == "Größe" else "cp949")
    assert read(tmp_path) == texts
