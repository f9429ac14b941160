import gzip
import io
import json
import unicodedata

import av
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.errors import InputError
from kobench.curation.native.recipe import load_recipe
from kobench.curation.native.recordings import Preparer, sample
from kobench.data import ReadOptions
from kobench.data.corpora import open_corpus
from kobench.languages.ko.transcripts import clean_transcript, is_exact
from tests.support import write_jsonl, write_tone

RECIPE = load_recipe("kmmau", "ko")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding)
    return path


def long_file(path):
    """Six seconds in which no two stretches are equal."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.3 * np.sin(np.cumsum(np.linspace(0.1, 0.9, 48_000))), 8_000)


@pytest.fixture
def read(tmp_path):
    """Each recording as (text, speaker, labels, seconds), and each drop as its code."""

    def run(path, columns=None, **options):
        utterances, _ = sample(
            open_corpus(str(path), ReadOptions(columns or {}, **options)).utterances(), 99, 0, tmp_path
        )
        outcomes = map(Preparer(RECIPE, "ko", tmp_path).prepare, utterances)
        return [
            getattr(one, "code", None) or (one.text, one.speaker, one.labels, round(one.seconds, 1))
            for one in outcomes
        ]

    return run


def test_a_korean_spreadsheet_with_decomposed_file_names(folder, read):
    write_tone(folder / unicodedata.normalize("NFD", "녹음/가.wav"), seconds=1)
    write(folder / "목록.csv", "파일명;전사;화자;성별;나이\n녹음\\가.wav;안녕;김;여;34\n", "cp949")
    assert read(folder) == [("안녕", "김", {"gender": "female", "age": "20_to_39"}, 1.0)]


def test_every_audio_format_rate_and_channel_count(folder, read):
    tone = np.sin(np.arange(44_100) / 9).astype(np.float32) * 0.3
    for number, suffix in enumerate(("wav", "flac", "mp3", "ogg"), start=1):
        soundfile.write(folder / f"a.{suffix}", np.stack([tone, tone / number], axis=1), 44_100)
    with av.open(str(folder / "a.m4a"), "w") as container:
        stream = container.add_stream("aac", rate=44_100, layout="mono")
        frame = av.AudioFrame.from_ndarray(tone[None], format="fltp", layout="mono")
        frame.sample_rate = 44_100
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert [seconds for *_, seconds in read(folder)] == pytest.approx([1.0] * 5, abs=0.11)


def test_common_voice(folder, read):
    write_tone(folder / "clips" / "a.mp3", seconds=1)
    header = "client_id\tpath\tsentence\tup_votes\tage\tgender\taccents\n"
    write(folder / "validated.tsv", header + "c1\ta.mp3\t맞는 말\t2\tfourties\tmale_masculine\t\n")
    write(folder / "test.tsv", header + "c1\ta.mp3\t시험\t2\t\tother\t\n")
    write(folder / "invalidated.tsv", header + "c1\ta.mp3\t틀린 말\t0\t\t\t\n")
    assert [one[:3] for one in read(folder)] == [("맞는 말", "c1", {"gender": "male", "age": "40_to_59"})]
    assert [one[:3] for one in read(folder, split="test")] == [("시험", "c1", {})]


def test_zeroth_and_librispeech(folder, read):
    write_tone(folder / "test_data_01/003/104/104_003_0001.flac", seconds=1)
    write(folder / "test_data_01/003/104/104_003.trans.txt", "104_003_0001 첫 문장\n104_003_0002 없는 소리\n")
    write(folder / "AUDIO_INFO", "SPEAKERID|NAME|SEX|SCRIPTID|DATASET\n104|someone|f|003|test_data_01\n")
    expected = [("첫 문장", "104", {"gender": "female"}, 1.0), "unreadable_audio"]
    assert read(folder) == read(folder / "test_data_01") == expected
    write_tone(folder / "libri/test/19/7/19-7-0.flac", seconds=1)
    write(folder / "libri/test/19/7/19-7.trans.txt", "19-7-0 A LINE\n")
    write(folder / "libri/SPEAKERS.TXT", ";ID |SEX| SUBSET\n19   | M | test | 25.19 | someone\n")
    assert read(folder / "libri") == [("A LINE", "19", {"gender": "male"}, 1.0)]


def test_ksponspeech(folder, read):
    pcm = (8000 * np.sin(np.arange(16_000) / 7)).astype("<i2").tobytes()
    (folder / "K_01").mkdir()
    (folder / "K_01" / "K_1.pcm").write_bytes(pcm + b"\0")
    line = "b/ 아/ 그+ 그 (3시)/(세 시)에 만나자. n/"
    write(folder / "K_01" / "K_1.txt", line, "cp949")
    assert read(folder) == [("아 그 그 3시에 만나자.", None, {}, 1.0)]
    write(folder / "eval.trn", "K_01/K_1.pcm :: l/ 그래\n")
    assert read(folder) == [("그래", None, {}, 1.0)]
    assert clean_transcript(line, "pronunciation") == "아 그 그 세 시에 만나자."


@pytest.mark.parametrize("text", ["u/ 학교", "학교* 가자", "학교 (박수)", "&name1& 학교", "o/ 학교"])
def test_a_transcript_with_missing_or_unsaid_words_is_not_exact(text):
    assert not is_exact(text)
    assert is_exact("b/ (3시)/(세 시) 학교")


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(["학교", "C++", "1/2", "km/h", "and/or", "a/b", "3*4", "갔다."]), min_size=1))
def test_cleaning_removes_tags_and_nothing_else(words):
    assert clean_transcript(" b/ ".join(words) + " n/") == " ".join(words)


def test_ai_hub_labels_in_a_twin_tree(folder, read):
    write_tone(folder / "원천데이터/a/1.wav", seconds=1)
    write_tone(folder / "원천데이터/b/1.wav", 300, seconds=2)
    label = {"발화정보": {"stt": "첫째"}, "녹음자정보": {"gender": "남", "age": 67, "recorderId": "r1"}}
    write(
        folder / "라벨링데이터/b/1.json",
        json.dumps(label | {"기타": {"지역": "제주"}}, ensure_ascii=False),
        "cp949",
    )
    write(folder / "라벨링데이터/b/2.json", "{broken")
    labels = {"gender": "male", "age": "over_59"}
    assert read(folder) == [("첫째", "r1", labels, 2.0), "unreadable_transcript"]
    assert read(folder, {"dialect": "기타.지역"})[0][2] == labels | {"dialect": "jeju"}
    with pytest.raises(InputError, match="없음 for `dialect`"):
        read(folder, {"dialect": "기타.없음"})


def test_an_ai_hub_dialogue_joins_turns_to_their_speakers(folder, read):
    long_file(folder / "d.wav")
    turns = [("1", 0, 1), ("2", 1, 3), ("1", 3.5, 5), ("2", 4.5, 6)]
    label = {
        "speaker": [{"id": "1", "sex": "여성"}, {"id": "2", "sex": "남성"}],
        "utterance": [{"speaker_id": who, "start": a, "end": b, "form": f"말{who}"} for who, a, b in turns],
    }
    write(folder / "d.json", json.dumps(label))
    assert read(folder) == [
        ("말1", "d/1", {"gender": "female"}, 1.0),
        ("말2", "d/2", {"gender": "male"}, 2.0),
        *["overlapping_speech"] * 2,
    ]


def test_kaldi_reads_segments_and_runs_no_command(folder, read):
    long_file(folder / "wav" / "r1.flac")
    data = folder / "data" / "test"
    write(data / "wav.scp", f"r1 flac -c -d -s wav/r1.flac |\nr2 touch {folder / 'ran'} |\n")
    write(data / "segments", "u1 r1 0.5 2.0\nu2 r1 2 3\nu3 r1 5 9\nu4 r2 0 1\n")
    write(data / "text", "u1 하나\nu2 둘\n")
    write(data / "utt2spk", "u1 kim\nu2 u2\n")
    write(data / "spk2gender", "kim f\n")
    kim, unknown = ("하나", "kim", {"gender": "female"}, 1.5), ("둘", None, {}, 1.0)
    assert read(folder) == read(data / "wav.scp") == [kim, unknown, "bad_segment", "unreadable_audio"]
    assert not (folder / "ran").exists()


def test_lhotse_supervisions_and_cuts(folder, read):
    long_file(folder / "r.wav")
    recording = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "r.wav"}]}
    said = {
        "id": "s",
        "recording_id": "r",
        "start": 1,
        "duration": 2,
        "channel": 0,
        "text": "말",
        "speaker": "a",
    }
    for kind, row in (("recordings", recording), ("supervisions", said | {"gender": "m"})):
        (folder / f"x_{kind}_test.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    assert read(folder) == [("말", "a", {"gender": "male"}, 2.0)]
    cuts = write_jsonl(
        folder / "cuts.jsonl", [{"start": 2.5, "supervisions": [said], "recording": recording}]
    )
    (utterance,) = open_corpus(str(cuts)).utterances()
    assert (utterance.start, utterance.end) == (3.5, 5.5)


def test_nemo_cuts_only_where_there_is_an_offset(folder, read):
    long_file(folder / "r.wav")
    rows = [{"audio_filepath": "r.wav", "duration": 2, "text": "말"} | extra for extra in ({"offset": 1}, {})]
    write_jsonl(folder / "train_manifest.json", rows)
    assert read(folder) == [("말", None, {}, 2.0), ("말", None, {}, 6.0)]


def textgrid(**tiers):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 6"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), start=1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"', "xmin = 0", "xmax = 6"]
        lines.append(f"intervals: size = {len(intervals)}")
        for index, (start, end, text) in enumerate(intervals, start=1):
            lines += [f"intervals [{index}]:", f"xmin = {start}", f"xmax = {end}", f'text = "{text}"']
    return "\n".join(lines) + "\n"


def test_textgrid_tiers_of_speakers_and_of_words(folder, read):
    long_file(folder / "t.wav")
    write(folder / "t.TextGrid", textgrid(A=[(0, 2, "안녕"), (2, 6, "")], B=[(3, 4, "그래")]), "utf-16")
    assert read(folder) == [("안녕", "t/A", {}, 2.0), ("그래", "t/B", {}, 1.0)]
    words = [(0, 0.5, "학교"), (0.5, 1, "가자"), (1, 3, "sil"), (3, 4, "응")]
    write(folder / "t.TextGrid", textgrid(words=words, phones=[(0, 1, "h")]))
    assert read(folder) == [("학교 가자", None, {}, 1.0), ("응", None, {}, 1.0)]


def test_two_transcript_tiers_over_the_same_time_are_not_two_speakers(folder, read):
    long_file(folder / "t.wav")
    write(folder / "t.TextGrid", textgrid(표준=[(0, 2, "안녕")], 방언=[(0, 2, "안녕하우꽈")]))
    assert read(folder) == ["overlapping_speech"] * 2
    assert read(folder, {"text": "방언"}) == [("안녕하우꽈", None, {}, 2.0)]


def test_a_hub_dataset_with_embedded_audio(folder, read):
    buffer = io.BytesIO()
    soundfile.write(buffer, 0.3 * np.sin(np.arange(8_000) / 5), 8_000, format="FLAC")
    row = {"audio": {"bytes": buffer.getvalue(), "path": "a.flac"}, "script": "말", "speaker_id": 104}
    (folder / "data").mkdir()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), folder / "data/test-00000-of-00001.parquet")
    expected = [("말", "104", {}, 1.0)]
    assert read(folder, {"text": "script"}) == read("org/name", {"text": "script"}, data=folder) == expected


def test_what_is_no_corpus_is_refused_with_the_fix(folder, read):
    with pytest.raises(InputError, match="does not exist"):
        read(folder / "absent")
    with pytest.raises(InputError, match="holds no audio and no table"):
        read(folder)
    write(folder / "a.csv", "text,speaker\n말,a\n")
    with pytest.raises(InputError, match="no 'audio' column"):
        read(folder)
    with pytest.raises(InputError, match="no field 'height'"):
        read(folder, {"height": "x"})
    write(folder / "b.csv", "audio,text\nx.wav,말\n")
    with pytest.raises(InputError, match=r"several tables \(a.csv, b.csv\)"):
        read(folder)
