from collections import Counter

import pytest
import soundfile

from kobench.core.builds import Build, BuildManifest
from kobench.core.errors import InputError
from kobench.core.items import Item, Turn
from kobench.core.runs import BenchmarkInfo, Result
from kobench.data import ReadOptions
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.evaluation.results import overall_scores
from tests.fakes.datasets import choice_prompt, write_split, write_voicebench
from tests.support import shared, write_jsonl, write_tone


def load(*names, data=None, subsets=(), **options):
    reading = ReadOptions(data=data, subsets=subsets)
    return load_benchmarks(BenchmarkSpec(tuple(map(str, names)), reading=reading, **options))


def bilingual(folder):
    rows = [
        {"id": f"{n}-{code}", "source_id": n, "language": language, "question": "?", "answer": "a"}
        for code, language in (("en", "English"), ("ko", "ko-KR"))
        for n in range(3)
    ]
    return write_jsonl(folder / "quiz.jsonl", rows)


def test_a_limit_keeps_pairs_whole_and_language_filters(tmp_path):
    (both,) = load(bilingual(tmp_path), limit=2)
    assert sorted(Counter(item.source_id for item in both.items()).values()) == [2, 2]
    assert [a == b for a, b in zip(both.items(), both.items(), strict=True)] == [True] * 4
    assert {item.language for item in load(bilingual(tmp_path), language="Korean")[0].items()} == {"ko"}
    with pytest.raises(InputError, match="no items in ja, only in en, ko"):
        load(bilingual(tmp_path), language="ja")


def test_two_files_of_one_quiz_are_one_family(tmp_path):
    english = write_jsonl(
        tmp_path / "quiz_en.jsonl", [{"id": 1, "question": "What is the capital?", "answer": "a"}]
    )
    korean = write_jsonl(
        tmp_path / "quiz.ko.jsonl", [{"id": 1, "question": "수도는 어디인가요?", "answer": "a"}]
    )
    found = load(english, korean)
    assert [(each.info.family, next(each.items()).language) for each in found] == [
        ("quiz", "en"),
        ("quiz", "ko"),
    ]
    assert all(each.info.paired and each.info.revision.startswith("file:") for each in found)
    assert next(load(english, language="es")[0].items()).language == "es"


def test_rows_without_ids_are_not_paired_by_position(tmp_path):
    assert not load(write_jsonl(tmp_path / "a.jsonl", [{"question": "Why?", "answer": "a"}]))[0].info.paired


def test_missing_audio_matters_only_where_it_is_played(tmp_path):
    path = write_jsonl(
        tmp_path / "a.jsonl", [{"id": 1, "question": "Why?", "answer": "a", "audio": "gone.wav"}]
    )
    assert next(load(path, needs_audio=False)[0].items()).audio is None
    with pytest.raises(InputError, match=r"'gone\.wav' does not exist"):
        load(path)


def test_offset_and_duration_cut_the_clip(tmp_path):
    write_tone(tmp_path / "long.wav", seconds=2)
    path = write_jsonl(
        tmp_path / "a.jsonl", [{"audio": "long.wav", "text": "hi", "offset": 1, "duration": 0.25}]
    )
    assert soundfile.info(next(load(path)[0].items()).audio).duration == 0.25


def test_the_real_corpus_tables_load_as_they_are():
    found = load(shared("pansori-tedxkr", "metadata.tsv"), shared("librispeech-test-other", "metadata.tsv"))
    assert [
        (each.info.name, len(each), {(item.language, item.task) for item in each.items()}) for each in found
    ] == [
        ("pansori-tedxkr/metadata", 60, {("ko", "asr")}),
        ("librispeech-test-other/metadata", 24, {("en", "asr")}),
    ]


def test_a_build_has_absolute_audio_paths_throughout(tmp_path):
    build = Build(tmp_path / "build")
    audio = build.store_audio(write_tone(tmp_path / "a.wav").read_bytes(), ".wav")
    item = Item(id="a", source_id="a", language="ko", audio=audio, turns=(Turn(audio=audio),))
    with build.drafting(BuildManifest(name="mine", kind="native", language="ko")) as drafts:
        drafts.add(item.replace(metadata={"original_audio": audio}))
        drafts.add(item.replace(id="c", source_id="c").flagged("ask", "estimated_key", "?"))
        drafts.add(item.replace(id="b", source_id="b", metadata={"split": "train"}))
    (benchmark,) = load(build.folder)
    (loaded,) = benchmark.items()
    assert benchmark.notes == (
        "mine: 1 items are not scored until a reviewer confirms their estimated keys.",
        "mine: 1 items of the train and dev splits are not scored.",
    )
    assert {loaded.audio, loaded.turns[0].audio, loaded.metadata["original_audio"]} == {
        str(build.path_of(audio))
    }
    build.path_of(audio).unlink()
    with pytest.raises(InputError, match="audio of item a is missing"):
        load(build.folder)


def test_a_users_yaml(tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [{"id": 1, "q": "어디?", "gold": "서울"}])
    text = (
        "source: rows.jsonl\nlanguage: Korean\ncolumns: {question: q, answer: gold}\nmetric: exact\nrows: 5\n"
    )
    (tmp_path / "mine.yaml").write_text(text + "prompts: 짧게 답하세요.", encoding="utf-8")
    (benchmark,) = load(tmp_path / "mine.yaml")
    assert (benchmark.info.name, benchmark.info.metric, benchmark.info.prompts) == (
        "mine",
        "exact",
        ("짧게 답하세요.",),
    )
    assert [(item.language, item.answers) for item in benchmark.items()] == [("ko", ("서울",))]
    assert "has 1 rows here and 5 as published" in benchmark.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source: a.jsonl\nmetrik: f1", "metrik"),
        ("metric: f1", "has no 'source'"),
        ("source: gone.csv", "does not exist"),
        ("source: a.jsonl\nlayout: fancy", "not a layout"),
        ("source: a.jsonl\nsubsets: {x: {task: poem}}", "in a subset, task"),
        ("source: .\nfiles: ../*.jsonl", "leads outside"),
    ],
)
def test_a_bad_yaml_is_explained(tmp_path, text, cause):
    write_jsonl(tmp_path / "a.jsonl", [{"question": "Why?", "answer": "a"}])
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("voicebnch", "Did you mean voicebench"), ("voicebench/x", "no subset 'x'"), ("aishell-2", "--data")],
)
def test_a_wrong_name_says_what_to_do(name, cause):
    with pytest.raises(InputError, match=cause):
        load(name)


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_downloaded_dataset_cannot_name_a_file_outside_itself(tmp_path, way):
    private, copy = write_tone(tmp_path / "private.wav"), tmp_path / "copy"
    path = {"relative": "../private.wav", "absolute": str(private), "link": "link.wav"}[way]
    write_split(copy, "test", [{"text": "안녕", "audio": {"bytes": None, "path": path}}])
    (copy / "link.wav").symlink_to(private)
    with pytest.raises(InputError, match="leads outside the dataset's folder"):
        load("zeroth", data=copy)


def test_a_snapshot_in_the_hubs_cache_may_link_to_its_blobs(tmp_path):
    blob, snapshot = write_tone(tmp_path / "blobs" / "1f.wav"), tmp_path / "snapshots" / "abc"
    write_jsonl(snapshot / "test.jsonl", [{"text": "안녕", "audio": "a.wav"}])
    (snapshot / "a.wav").symlink_to(blob)
    assert next(load("zeroth", data=snapshot)[0].items()).audio == str(snapshot / "a.wav")


KEYS = "ABDCCADBBCADACBDDBCAABCDCDABBADCACDBDCBAABDC"


def korean_openbookqa(folder, kept, renumbered):
    english = [{"prompt": choice_prompt(number), "reference": key} for number, key in enumerate(KEYS)]
    write_split(folder / "voicebench" / "openbookqa", "test", english)
    korean = [
        {
            "id": f"openbookqa-test-{new if renumbered else old:05}",
            "transcription": "?\nA. 가\nB. 나\nC. 다\nD. 라",
            "answer": KEYS[old],
        }
        for new, old in enumerate(kept)
    ]
    write_split(folder / "KVoiceBench" / "openbookqa-test", "test", korean)
    return load(suite="voicebench", data=folder)[1]


@pytest.mark.parametrize(
    ("dropped", "renumbered", "paired"), [(5, False, True), (5, True, False), (42, True, False)]
)
def test_positional_ids_pair_only_where_the_keys_show_it(tmp_path, dropped, renumbered, paired):
    korean = korean_openbookqa(tmp_path, [n for n in range(len(KEYS)) if n != dropped], renumbered)
    assert (korean.info.family, korean.info.paired) == ("voicebench/openbookqa", paired)
    assert any("unpaired" in note for note in korean.notes) != paired


def test_korean_ifeval_is_judged_and_never_gets_english_arguments(tmp_path):
    write_voicebench(tmp_path / "voicebench")
    row = {"id": "ifeval-test-00000", "transcription": "쉼표 없이 쓰세요.", "answer": ""}
    write_split(tmp_path / "kvoicebench" / "ifeval-test", "test", [row])
    _, korean = load("voicebench/ifeval", "kvoicebench/ifeval", data=tmp_path)
    assert (korean.info.metric, korean.info.paired, next(korean.items()).constraints) == (
        "judge:ifeval",
        False,
        (),
    )
    assert "a judge scores them" in korean.notes[0]


def result(info, score):
    margin = (score - 3, score + 3)
    return Result(
        benchmark=info.name,
        language="en",
        condition="speech",
        metric=info.metric,
        score=score,
        ci95=margin,
        n=1,
        errors=0,
    )


def test_voicebenchs_overall_score_needs_all_nine(tmp_path):
    infos = [benchmark.info for benchmark in load("voicebench", data=write_voicebench(tmp_path))]
    published = [4.78 * 20, 4.49 * 20, 4.58 * 20, 75.50, 80.25, 89.23, 84.10, 76.02, 98.65]
    results = list(map(result, infos, published))
    extra = result(BenchmarkInfo(name=infos[3].name, family="", metric="f1"), 10)
    noisy = results[0].replace(score=0, degradation="white:0")
    (overall,) = overall_scores(infos, [noisy, extra, *results])
    assert overall["score"] == pytest.approx(86.75, abs=0.005)
    assert overall["ci95"] == pytest.approx([85.75, 87.75], abs=0.005)
    assert overall_scores(infos[1:], results[1:]) == []
    assert overall_scores(infos, [results[0].replace(score=None), *results[1:]]) == []


def test_a_subset_of_a_build_or_a_group(tmp_path):
    build = Build(tmp_path / "build")
    with build.drafting(BuildManifest(name="mine", kind="native", language="ko")) as drafts:
        for name in ("word_order", "topic"):
            drafts.add(Item(id=name, source_id=name, language="ko", subset=name))
    assert [item.id for item in load(build.folder, subsets=("word-order",), limit=1)[0].items()] == [
        "word_order"
    ]
    with pytest.raises(InputError, match=r"no subset 'age'. Choose from: topic, word_order"):
        load(build.folder, subsets=("age",))
    found = load("voicebench", data=write_voicebench(tmp_path / "copy"), subsets=("bbh", "mmsu"))
    assert [each.info.name for each in found] == ["voicebench/bbh", "voicebench/mmsu"]
