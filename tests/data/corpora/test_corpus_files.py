"""Corpora as people, Windows and scripts save them."""

import datetime
import gzip
import json
import os
import unicodedata

import openpyxl
import pytest

from kobench.core.errors import InputError
from kobench.data.corpora import open_corpus
from tests.data.corpora.test_corpora import textgrid, write
from tests.support import write_jsonl, write_tone

# One syllable would be too little to tell its code page by.
SENTENCE = "오늘은 날씨가 좋습니다"
KALDI = {"wav.scp": "r wav/a b.wav\n", "segments": "u r 1 2\n", "text": "u 말\n", "utt2spk": "u kim\n"}
RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "wav/a b.wav"}]}
SAID = {
    "id": "s",
    "recording_id": "r",
    "start": 1,
    "duration": 1,
    "channel": 0,
    "text": SENTENCE,
    "speaker": 7,
}
SHORT_GRID = (
    '"ooTextFile"\n"TextGrid"\n0\n6\n<exists>\n1\n"IntervalTier"\n"A"\n0\n6\n2\n0\n1\n"가"\n1\n2\n"나"\n'
)


@pytest.fixture
def clip(tmp_path):
    return write_tone(tmp_path / "wav" / "a b.wav", seconds=0.01)


def read(folder, *fields):
    utterances = open_corpus(str(folder)).utterances()
    return [tuple(getattr(one, field) for field in fields) for one in utterances]


def write_kaldi(folder, changes):
    for name, text in (KALDI | changes).items():
        if text is not None:
            write(folder / name, text)


@pytest.mark.parametrize(
    "changes",
    [
        {"wav.scp": None, "wav.SCP": KALDI["wav.scp"]},
        {"text": None, "segments": None, "text.txt": "u 말\n", "Segments": "u r 1 2\n"},
        {"wav.scp": 'r "wav\\a b.wav"\n'},
        {"wav.scp": "r sox 'wav/a b.wav' -t wav - |\n"},
    ],
)
def test_kaldi_lists_from_windows(tmp_path, clip, changes):
    write_kaldi(tmp_path, changes)
    assert read(tmp_path, "audio", "text", "start", "end", "speaker") == [(clip, "말", 1, 2, "kim")]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": ""}, "text is empty"),
        ({"segments": "\n"}, "segments is empty"),
        ({"text": "u,말\n"}, "text starts with 'u,말', and has none of the folder's ids"),
        ({"spk2gender": "lee f\n"}, "spk2gender starts with 'lee'"),
        ({"segments": "u r 1 2\nu r 3 4\n"}, "line 2: u is listed twice"),
        ({"segments": "u r 1,200 1,300\n"}, "line 1: the time '1,200' could be 1.200 or 1200"),
    ],
)
def test_a_kaldi_list_that_would_be_lost_or_misread_is_refused(tmp_path, changes, message):
    write_kaldi(tmp_path, changes)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("supervisions.JSONL", json.dumps(SAID).encode()),
        ("supervisions.jsonl", json.dumps(SAID | {"channel": "0", "speaker": 7.0}).encode()),
        ("supervisions.jsonl", json.dumps(SAID | {"text": unicodedata.normalize("NFD", SENTENCE)}).encode()),
        ("supervisions.jsonl", json.dumps(SAID, ensure_ascii=False).encode("cp949")),
        ("supervisions.jsonl", json.dumps([SAID], indent=1).encode("utf-16")),
        ("supervisions.jsonl.gz", gzip.compress(json.dumps(SAID).encode(), mtime=0)),
    ],
    ids=["capitals", "numbers", "decomposed", "cp949", "list", "one gzipped"],
)
def test_lhotse_manifests(tmp_path, clip, name, content):
    write_jsonl(tmp_path / "recordings.jsonl", [RECORDING])
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path, "audio", "text", "start", "end", "speaker") == [(clip, SENTENCE, 1, 2, "7")]


@pytest.mark.parametrize(
    ("recordings", "supervisions", "message"),
    [
        ([{"sources": []}], [SAID], r"recordings.jsonl, row 1: there is no 'id'"),
        ([RECORDING, {"id": "r"}], [SAID], r"recordings.jsonl, row 2: r is listed twice"),
        ([], [SAID], "recordings.jsonl is empty"),
        ([RECORDING], [], "supervisions.jsonl is empty"),
        ([RECORDING], [SAID, SAID | {"start": None}], "supervisions.jsonl, row 2: there is no 'start'"),
    ],
)
def test_the_lhotse_manifest_at_fault_is_named(tmp_path, recordings, supervisions, message):
    write_jsonl(tmp_path / "recordings.jsonl", recordings)
    write_jsonl(tmp_path / "supervisions.jsonl", supervisions)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SHORT_GRID.rstrip(), [(0, "가"), (1, "나")]),
        (SHORT_GRID.replace("\n2\n0\n", "\n2 ! 2 intervals\n0\n"), [(0, "가"), (1, "나")]),
        (textgrid(A=[(5e-05, 1, "item [2]: 3")]), [(5e-05, "item [2]: 3")]),
        (textgrid(A=[(0, 1, '""가""\n나'), (1, 2, '다 "라"')]), [(0, '"가"\n나'), (1, '다 "라"')]),
        (SHORT_GRID.replace(">\n1\n", '>\n2\n"TextTier"\n"B"\n0\n6\n1\n3\n"H"\n'), [(0, "가"), (1, "나")]),
    ],
    ids=["no last line end", "comment", "exponent", "quotes", "points"],
)
def test_textgrids(tmp_path, content, expected):
    write(tmp_path / "a.TextGrid", content)
    assert read(tmp_path, "start", "text") == expected


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (SHORT_GRID.removesuffix('1\n2\n"나"\n'), "line 14: the TextGrid is cut off"),
        (SHORT_GRID + '2\n3\n"다"\n', "line 18: the TextGrid is cut off or damaged"),
        (textgrid(A=[(0, 1, "가")], B=[(2, 3, "나")]).replace('"B"', '"A"'), "2 tiers named 'A'"),
    ],
    ids=["cut off", "miscounted", "one name"],
)
def test_a_textgrid_is_never_read_in_part(tmp_path, content, reason):
    write(tmp_path / "a.TextGrid", content)
    ((problem,),) = read(tmp_path, "problem")
    assert problem[0] == "unreadable_transcript" and reason in problem[1]


def test_a_transcript_over_the_limit_is_dropped_unread(tmp_path, clip):
    os.truncate(write(clip.with_suffix(".txt"), "words " * 1000), 1 << 31)
    ((problem,),) = read(tmp_path, "problem")
    assert "b.txt is longer than the limit" in problem[1]


def test_a_script_with_backslashes(tmp_path):
    _, wanted = (write(tmp_path / name / "1.pcm", "\0\1") for name in "ab")
    write(tmp_path / "eval.trn", "b\\1.pcm :: 말\n")
    assert read(tmp_path, "id", "audio") == [("1", wanted)]


def test_an_ai_hub_label_that_a_script_rewrote(tmp_path, clip):
    turns = [{"speaker_id": 1.0, "start": n, "end": n + 1, "form": "\u1106\u1161\u11af"} for n in (0, 1)]
    label = {"speaker": [{"id": 1, "sex": "여", "age": 34.0}, {"id": 2, "sex": "남"}], "utterance": turns}
    write(clip.with_suffix(".json"), "// checked\n" + json.dumps(label))
    assert read(tmp_path, "text", "speaker", "gender", "age") == [("말", "1", "여", "34")] * 2
    write(clip.with_suffix(".json"), '{"text": "가",\n}')
    with pytest.raises(InputError, match=r"^\S+ b\.json, line 1: this is not valid JSON .* on line 2"):
        read(tmp_path)


def test_codes_and_counts_that_pandas_wrote(tmp_path, clip):
    write(tmp_path / "a.csv", "audio,gender,speaker_count\nwav/a b.wav,1.0,2.0\n")
    assert read(tmp_path, "gender", "speakers") == [("1", 2)]


def test_a_workbooks_time_on_a_whole_minute_keeps_its_unit(tmp_path, clip):
    book = openpyxl.Workbook()
    book.active.append(["audio", "start", "end"])
    book.active.append(["wav/a b.wav", datetime.time(0, 2), datetime.time(0, 2, 5)])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path, "start", "end") == [(120, 125)]


def test_a_link_named_pcm_does_not_make_another_file_audio(tmp_path):
    private, real = write(tmp_path / "private.db", "\0\1"), write(tmp_path / "real.pcm", "\0\1")
    (folder := tmp_path / "corpus").mkdir()
    (folder / "a.pcm").symlink_to(private)
    (folder / "b.pcm").symlink_to(real)
    assert read(folder, "audio") == [(folder / "b.pcm",)]
    write(folder / "wav.scp", "a a.pcm\nb b.pcm\n")
    assert read(folder, "audio") == [(None,), (folder / "b.pcm",)]
