"""Each shipped benchmark on a small copy in its published schema."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
import soundfile

from kobench.core.errors import InputError
from kobench.data import ReadOptions
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.data.layouts.definitions import published_scores, read_suite, shipped, shipped_names, suite_names
from kobench.data.loading import LAYOUTS
from kobench.evaluation.metrics.registry import get_aggregate
from tests.fakes.datasets import clip, write_parquet, write_split, write_voicebench
from tests.support import kobench, kobench_json, read_jsonl, shared, write_jsonl, write_tone


def items(name, data, **options):
    (benchmark,) = load_benchmarks(BenchmarkSpec((name,), reading=ReadOptions(data=data), **options))
    return list(benchmark.items())


FLEURS = {"id": 9, "transcription": "a", "raw_transcription": "A!", "gender": 1}
# The benchmark, its folder and split, one row, and the item's language and answer.
HUB_SETS = [
    ("librispeech/other", "other/test", "0000", {"id": "1-2-3", "text": "HI", "speaker_id": 1}, "en", "HI"),
    ("fleurs/ko", "ko_kr", "test", FLEURS, "ko", "A!"),
    ("fleurs-language-id/ja", "ja_jp", "test", FLEURS, "ja", "ja"),
    ("zeroth", "data", "test", {"id": "1_2", "text": "안녕"}, "ko", "안녕"),
    ("common-voice/zh", "zh-CN", "test", {"path": "a.mp3", "sentence": "你好"}, "zh", "你好"),
    ("aishell-1", "data", "test", {"text": "你好"}, "zh", "你好"),
    ("wenetspeech/net", "data", "test_net", {"text": "你好"}, "zh", "你好"),
    ("mls/de", "german", "test", {"id": "1", "transcript": "hallo"}, "de", "hallo"),
    ("voxpopuli/en", "en", "test", {"audio_id": "1", "raw_text": "Hi.", "normalized_text": "hi"}, "en", "hi"),
    ("covost2/zh-en", "zh-CN_en", "test", {"id": "1", "sentence": "你好", "translation": "Hi"}, "zh", "Hi"),
    (
        "clotho-aqa",
        "clotho_aqa",
        "clotho_aqa_test_filtered",
        {"question": "Rain?", "answer": "yes"},
        "en",
        "yes",
    ),
    ("vocalsound", "data", "test", {"answer": "throatclearing", "spk_id": "f1"}, "en", "Throat clearing"),
    ("meld", "data", "test", {"Utterance": "Oh!", "Emotion": "joy"}, "en", "joy"),
    (
        "kmmau/age",
        "age",
        "test",
        {"id": "age-0", "question": "몇 살?\nA. 10대\nB. 20대", "answer": "B"},
        "ko",
        "20대",
    ),
    (
        "kvoicebench/bbh",
        "bbh-test",
        "test",
        {"id": "b", "transcription": "맞나요?", "answer": "아니요"},
        "ko",
        "no",
    ),
    (
        "kopenaudiobench/trivia_qa",
        "trivia_qa",
        "test",
        {"id": "t", "transcription": "누구?", "answer": "김"},
        "ko",
        "김",
    ),
    (
        "hike",
        "data",
        "test",
        {
            "sample_id": "s",
            "text_normalized": "bug가 있다",
            "text_pier_labeled": "<tag bug> <tag 가> 있다",
            "loanwords": '[{"Korean": "버그", "English": "bug"}]',
            "cs_level": "word",
        },
        "ko",
        "bug가 있다",
    ),
    ("mmau", "data", "test", {"question": "Note?", "choices": ["C", "A"], "answer": "A"}, "en", "A"),
    (
        "televal/ceval",
        "ceval-zh",
        "test",
        {"key": "k", "query": "哪个？A. 甲 B. 乙", "answer": "B"},
        "zh",
        "乙",
    ),
    (
        "televal-robustness/white",
        "noise-zh/white_-5dB-zh",
        "a",
        {"key": "k", "query": "谁", "answer": '["甲"]'},
        "zh",
        "甲",
    ),
]


@pytest.mark.parametrize(
    ("name", "folder", "split", "row", "language", "answer"), HUB_SETS, ids=lambda x: str(x)[:20]
)
def test_a_hub_set(tmp_path, name, folder, split, row, language, answer):
    write_split(tmp_path / folder, split, [row])
    if not name.startswith("televal"):
        write_split(tmp_path / folder.removesuffix("/test"), "train", [row, row])
    (item,) = items(name, tmp_path)
    assert (item.language, item.answer_texts) == (language, (answer,))
    assert soundfile.info(item.audio).frames == 1600
    write_split(tmp_path / folder, split, [{"other": "x"}])
    with pytest.raises(InputError, match=r"there is no .* column\. The columns are: audio, other"):
        items(name, tmp_path)


# The benchmark, its text files, its clip, and the item's answer.
FILE_SETS = [
    (
        "ksponspeech/clean",
        {"KsponSpeech_scripts/eval_clean.trn": "KsponSpeech_eval/eval_clean/1.wav :: b/ 아/ (3개)/(세 개)"},
        "eval_clean/1.wav",
        "아 3개",
    ),
    (
        "aishell-2",
        {"iOS/test/trans.txt": "I1\t你 好", "iOS/test/wav.scp": "I1\twav/T/I1.wav"},
        "iOS/test/wav/T/I1.wav",
        "你 好",
    ),
    ("nonspeech7k", {"metadata of test set.csv": "Filename,Classname\n1.wav,cough"}, "test/1.wav", "cough"),
    ("nonspeech7k", {"metadata of test set.csv": "Filename,Classname\n1.wav,yawm"}, "test/1.wav", "yawn"),
    (
        "common-voice/ko",
        {"ko/test.tsv": 'client_id\tpath\tsentence\nc\t1.wav\t"네" 했다', "ko/train.tsv": "path\n2.wav"},
        "ko/clips/1.wav",
        '"네" 했다',
    ),
    (
        "mmar",
        {
            "MMAR-meta.json": json.dumps(
                [
                    {
                        "id": "a",
                        "audio_path": "./audio/a.wav",
                        "question": "?",
                        "choices": ["x", "y"],
                        "answer": "y",
                    }
                ]
            )
        },
        "audio/a.wav",
        "y",
    ),
    (
        "koala-asr/common-voice",
        {
            "ASR/output/commonvoice_test.jsonl": json.dumps(
                {"index": "0", "raw": "commonvoice_wav/1.wav", "question_ko": "네"}
            )
        },
        "ASR/output/commonvoice_wav/1.wav",
        "네",
    ),
    ("tut2017", {"meta.txt": "audio/1.wav\tcity_center\tb01"}, "audio/1.wav", "city center"),
    ("cochlscene", {}, "Test/SubwayStation/1.wav", "subway station"),
    ("speaker-id", {"clips.csv": "audio,answer\n1.wav,Mina"}, "1.wav", "Mina"),
    (
        "openaudiobench/llama_questions",
        {"eval_datas/llama_questions/llama_questions.csv": "Questions,Answer,audio_filename\nWho?,Kim,1.wav"},
        "eval_datas/llama_questions/audios/1.wav",
        "Kim",
    ),
    (
        "koala-asr/zeroth",
        {
            "ASR/zeroth_korean_test_clean.jsonl": json.dumps(
                {"index": "0", "raw": "/data/me/audio/z/1.wav", "question_ko": "네"}
            )
        },
        "audio/z/1.wav",
        "네",
    ),
]


@pytest.mark.parametrize(("name", "files", "audio", "answer"), FILE_SETS, ids=[each[0] for each in FILE_SETS])
def test_a_set_that_is_a_tree_of_files(tmp_path, name, files, audio, answer):
    write_tone(tmp_path / audio)
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    (item,) = items(name, tmp_path)
    assert (item.audio, item.answer_texts) == (str(tmp_path / audio), (answer,))


def test_mtbench_is_a_dialogue_that_is_run_only_by_name(tmp_path):
    row = {"question_id": 81, "turns": ["Write a poem.", "Shorten it."], "audio1": clip(1), "audio2": clip(2)}
    write_parquet(write_voicebench(tmp_path) / "mtbench" / "test-00000-of-00001.parquet", [row])
    (item,) = items("voicebench/mtbench", tmp_path)
    assert [(turn.question, turn.reply) for turn in item.turns] == [("Write a poem.", "")]
    assert item.question == "Shorten it." and item.turns[0].audio not in (None, item.audio)
    assert len(load_benchmarks(BenchmarkSpec(("voicebench",), reading=ReadOptions(data=tmp_path)))) == 9


def test_voicebench_ja_stands_unpaired_beside_voicebench(tmp_path):
    question = "首都はどこですか。\nA. 大阪\nB. 東京\nC. 京都\nD. 奈良"
    write_split(tmp_path / "jamc-qa", "test", [{"text": question, "answer_choice": "B", "category": "x"}])
    write_split(tmp_path / "elyza", "test", [{"text": "挨拶して", "reference": "こんにちは"}])
    elyza, jamc = load_benchmarks(BenchmarkSpec(("voicebench-ja",), reading=ReadOptions(data=tmp_path)))
    assert [item.answer_texts for item in (*elyza.items(), *jamc.items())] == [("こんにちは",), ("東京",)]
    assert (jamc.info.family, jamc.info.paired, jamc.info.prompts) == ("voicebench/mmsu", False, ("",))


def test_koalas_prompts_come_from_the_users_copy_for_each_condition(tmp_path):
    row = {"index": 0, "question": "?", "choices": ["가", "나"], "answer": "가", "new_answer": "나"}
    manifest = write_jsonl(
        tmp_path / "SCA-QA" / "kpop_clean.jsonl", [row | {"new_context": "나", "raw": "1.wav"}]
    )
    write_tone(tmp_path / "SCA-QA" / "1.wav")

    def info(data):
        return load_benchmarks(BenchmarkSpec(("koala-sca-qa/kpop",), reading=ReadOptions(data=data)))[0].info

    assert info(tmp_path).protocol.wording == "paraphrased"
    (tmp_path / "prompts.yaml").write_text(
        "kdisentqa: [{prompt_speech: Listen, prompt_text_only: Recall, answer_suffix: '>'}]"
    )
    for data in (tmp_path, manifest.parent, manifest):
        assert info(data).protocol.wording == "authors"
        assert info(data).prompts == ("{question}\n\nListen\n\n질문: {instruction}\n\n{options}>",)
        assert info(data).protocol.prompts_under["silence"][0].startswith("Recall\n")
    flat = tmp_path / "flat"
    shutil.copytree(manifest.parent, flat)
    shutil.copy(tmp_path / "prompts.yaml", flat)
    assert info(flat).protocol.wording == "authors"
    (tmp_path / "prompts.yaml").write_text("asr: [{prompt: Write}]")
    assert info(tmp_path).protocol.wording == "paraphrased"
    (tmp_path / "prompts.yaml").write_text("kdisentqa: [{prompt_speech: Listen}]")
    with pytest.raises(InputError, match="no text for 'prompt_text_only'"):
        info(tmp_path)


def test_koalas_protocol_is_called_the_authors_only_where_it_is_followed(tmp_path):
    row = {"index": 0, "raw": "audio/1.wav", "question_ko": "시를 써 줘", "answer_ko": "(A)"}
    write_jsonl(tmp_path / "Instruct" / "alpaca_clean.jsonl", [row])
    write_jsonl(tmp_path / "SQA" / "kobest_boolq_clean.jsonl", [row | {"choices_ko": "(A) 예 (B) 아니요"}])
    write_tone(tmp_path / "audio" / "1.wav")
    (tmp_path / "prompts.yaml").write_text(
        "{instruct: [{prompt_prefix: Do}], sqa: [{prompt_prefix: Pick, answer_suffix: '>'}]}"
    )

    def asked(name, **columns):
        (loaded,) = load_benchmarks(BenchmarkSpec((name,), reading=ReadOptions(columns, data=tmp_path)))
        (item,) = loaded.items()
        return loaded.info.protocol.wording, item.question, item.instruction

    assert asked("koala-instruct/alpaca") == ("authors", "시를 써 줘", "시를 써 줘")
    assert asked("koala-instruct/alpaca", instruction="") == ("changed", "시를 써 줘", "")
    assert asked("koala-sqa/boolq")[0] == "changed"


def test_a_suite_goes_on_without_the_sets_whose_clips_users_must_fetch(tmp_path):
    row = {"index": "0", "raw": "audio/1.wav", "question_ko": "네", "answer_en": "Hi", "answer_ko": "안녕"}
    write_jsonl(tmp_path / "Translation" / "etri_tst-HE_clean.jsonl", [row | {"raw": "audio/talk.wav"}])
    write_jsonl(tmp_path / "ASR" / "zeroth_korean_test_clean.jsonl", [row])
    write_tone(tmp_path / "audio" / "1.wav")
    (loaded,) = load_benchmarks(BenchmarkSpec(suite="koala", reading=ReadOptions(data=tmp_path)))
    assert loaded.info.name == "koala-asr/zeroth" and "koala-translation/he" in loaded.notes[-1]
    with pytest.raises(InputError, match=r"talk\.wav' does not exist"):
        items("koala-translation/he", tmp_path)


def test_koalas_published_scores_are_those_of_its_leaderboard():
    board = json.loads((shared("koala-bench") / "leaderboard-data.json").read_text(encoding="utf-8"))
    rates = {entry["model"].rpartition("/")[2]: entry["tasks"]["ASR"] for entry in board["entries"]}
    theirs = {
        "zeroth": "zeroth_korean_test",
        "zeroth-noisy": "zeroth_korean_test_noisy",
        "ksponspeech-clean": "ksponspeech_eval_clean",
        "ksponspeech-other": "ksponspeech_eval_other",
    }
    for subset, column in theirs.items():
        rows = published_scores(f"koala-asr/{subset}")
        assert rows and all(row.score == float(rates[row.model][column]["display"]) for row in rows)


def test_voicebenchs_published_scores_add_up_to_its_overall_ones():
    scores = Counter()
    for part in shipped("voicebench").parts():
        for row in published_scores(part.name):
            scores[row.model] += row.score * (20 if row.scale == "1-5" else 1) / 9
    assert [round(score, 2) for score in scores.values()] == [86.75, 87.80, 76.91, 74.86]


def test_fleurs_translation_joins_languages_by_sentence(tmp_path):
    write_split(
        tmp_path / "ko_kr", "test", [{"id": n, "raw_transcription": f"문장 {n}"} for n in (2, 1, 1, 3)]
    )
    write_split(tmp_path / "en_us", "test", [{"id": n, "raw_transcription": f"Line {n}"} for n in (1, 2)])
    into_english = [
        (item.id, item.source_id, item.answers[0]) for item in items("fleurs-translation/ko-en", tmp_path)
    ]
    assert into_english == [("2", "2", "Line 2"), ("1", "1", "Line 1"), ("1#2", "1", "Line 1")]
    first = items("fleurs-translation/en-ko", tmp_path)[0]
    assert (first.language, first.reply_language, first.answers) == ("en", "ko", ("문장 1",))
    assert Counter(item.language for item in items("fleurs-language-id", tmp_path, limit=2)) == {
        "en": 2,
        "ko": 2,
    }


def test_kmmau_is_one_benchmark_with_a_subset_for_each_capability(tmp_path):
    for name in ("age", "gender"):
        write_split(tmp_path / name, "test", [{"id": "0", "question": "? (A) 가 (B) 나", "answer": "나"}])
    assert [(item.subset, item.id) for item in items("kmmau", tmp_path)] == [
        ("age", "0"),
        ("gender", "gender-0"),
    ]
    assert items("kmmau", tmp_path)[1].metadata["published_id"] == "0"


def test_fleurs_korean_references_lose_the_glosses_that_nobody_says(tmp_path):
    text = "로스비(Rossby) 수와 기(氣), 약 3마일(5 km)과 강(한강)"
    write_split(tmp_path / "ko_kr", "test", [{"id": 1, "raw_transcription": text}])
    assert items("fleurs/ko", tmp_path)[0].answers == ("로스비 수와 기, 약 3마일(5 km)과 강(한강)",)


@pytest.mark.parametrize("column", ["ref_answer_emo", "answer_emo"])
def test_televals_reply_emotion(tmp_path, column):
    part = next(part for part in shipped("televal").parts() if "emotion" in part.metric)
    write_split(
        tmp_path / Path(part.files[0]).parent, "test", [{"key": "k", "query": "唉", column: ["sad", "calm"]}]
    )
    assert items(part.name, tmp_path)[0].metadata["reply_emotion"] == "sad, calm"


@pytest.mark.parametrize("closing", ["정답은 무엇인가요? 하나를 고르세요.", "알맞은 답을 고르시오.", ""])
def test_kvoicebenchs_closing_sentence_is_no_part_of_an_option_whatever_its_words(tmp_path, closing):
    row = {"id": "a", "transcription": f"과일은? A. 쌀. B. 물. C. 소금. D. 배. {closing}", "answer": "D"}
    write_split(tmp_path / "openbookqa-test", "test", [row])
    assert items("kvoicebench/openbookqa", tmp_path)[0].options == ("쌀.", "물.", "소금.", "배.")


def test_koalas_clips_in_a_copy_of_its_hub_dataset(tmp_path):
    row = {"index": 0, "question": "?", "choices": ["가", "나"], "answer": "가", "new_answer": "나"}
    row |= {"new_context": "나", "raw": "audio/final/1.wav", "original_raw": "audio/original/1.wav"}
    write_jsonl(tmp_path / "SCA-QA" / "kpop_clean.jsonl", [row])
    altered = write_tone(tmp_path / "KoALA" / "SCA-QA" / "clean" / "kpop" / "1.wav")
    (item,) = items("koala-sca-qa/kpop", tmp_path)
    assert (item.audio, item.facts.original_audio) == (str(altered), None)
    original = write_tone(altered.parent / "original" / "1.wav")
    assert items("koala-sca-qa/kpop", tmp_path)[0].facts.original_audio == str(original)


def test_televals_answers_and_dialogues(tmp_path):
    both = {"__tuple__": True, "items": ["甲", ["乙", "丙"]]}
    write_split(
        tmp_path / "chinese_quiz-zh",
        "test",
        [{"key": "k", "query": "谁", "answer": json.dumps(["丁", both])}],
    )
    (quiz,) = items("televal/quiz", tmp_path)
    assert (quiz.answers, quiz.all_of) == (("丁",), (("甲", "乙"), ("甲", "丙")))
    row = {"key": "m", "nrounds": 2, "answer": '["小明"]', "bot_text1": "你好", "user_text3": None}
    row |= {"user_text1": "我是小明", "user_audio1": clip(1), "user_text2": "我是谁", "user_audio2": clip(2)}
    write_parquet(tmp_path / "multiturn_memory-zh" / "a.parquet", [row])
    (dialogue,) = items("televal/memory", tmp_path)
    assert (dialogue.question, dialogue.answers) == ("我是谁", ("小明",))
    assert [(turn.question, turn.reply) for turn in dialogue.turns] == [("我是小明", "你好")]
    assert dialogue.turns[0].audio not in (None, dialogue.audio)


def test_koalas_translation_cuts_its_segment_from_the_talk(tmp_path):
    write_tone(tmp_path / "audio" / "talk.wav", seconds=2)
    row = {
        "index": "0",
        "raw": "audio/talk.wav",
        "offset": 0.5,
        "duration": 1,
        "answer_en": "Hi",
        "answer_ko": "안녕",
    }
    write_jsonl(tmp_path / "Translation" / "etri_tst-HE_clean.jsonl", [row])
    (item,) = items("koala-translation/he", tmp_path)
    assert (item.language, item.reply_language, soundfile.info(item.audio).duration) == ("en", "ko", 1)


def test_koalas_real_manifests():
    data = shared("koala-bench")
    found = {
        each.info.name: each
        for each in load_benchmarks(
            BenchmarkSpec(suite="koala", reading=ReadOptions(data=data), needs_audio=False)
        )
    }
    assert {name.partition("/")[2]: len(each) for name, each in found.items()} == {
        **{"zeroth": 305, "click": 100, "boolq": 60, "kcsat": 20, "alpaca": 46, "vicuna": 20},
        **{"early-history": 30, "mctest-noisy": 14},
    }
    assert all(len(set(each.info.prompts)) == 4 for each in found.values())
    boolq = read_jsonl(data / "SQA" / "kobest_boolq_clean.jsonl")
    assert [item.instruction for item in found["koala-sqa/boolq"].items()] == [
        row["prompt"].strip() for row in boolq
    ]
    assert all(len(item.options) == 5 for item in found["koala-sqa/kcsat"].items())
    altered = read_jsonl(data / "SCA-QA" / "history_before_chosun_clean.jsonl")
    for item, row in zip(found["koala-sca-qa/early-history"].items(), altered, strict=True):
        assert item.key == row["correct_index"]
        assert row["answer"].startswith(item.options["ABCD".index(item.metadata["original_answers"][0])])
    assert {item.metadata["evidence_quartile"] for item in found["koala-pa-qa/mctest-noisy"].items()} == {
        1,
        2,
        3,
        4,
    }


def test_mmaus_real_rows():
    data = shared("mmau-test-mini")
    published = json.loads((data / "mmau-test-mini.json").read_text(encoding="utf-8"))
    assert [item.answer_texts[0] for item in items("mmau", data, needs_audio=False)] == [
        row["answer"].strip() for row in published
    ]


def test_every_definition_and_suite_names_things_that_exist():
    parts = [part for name in shipped_names() for part in shipped(name).parts()]
    for part in parts:
        assert part.title and part.layout in (*LAYOUTS, "plain")
        assert part.group == "speaker-id" or (part.protocol and part.checked.data != "nothing")
        assert get_aggregate(part.metric).name == part.metric
    names = {part.name for part in parts} | set(shipped_names())
    assert all(set(read_suite(suite).benchmarks) <= names for suite in suite_names())


def test_the_list_command():
    listed = kobench_json("list")
    assert [entry["name"] for entry in listed["benchmarks"]] == shipped_names()
    assert "korean" in [suite["name"] for suite in listed["suites"]]
    shown = kobench("list", "kvoicebench").stdout
    assert "Apache-2.0" in shown and "judge:ifeval" in shown and "Run on real data: no" in shown
    assert "Data checked against: a copy of its dataset card" in shown
    table = kobench("list").stdout.partition("What was checked against what")[2].splitlines()
    assert ["zeroth", "prompt,", "scorer", "nothing"] in [line.split() for line in table]
    assert all(set(entry["checked"]) == {"prompt", "scorer", "data"} for entry in listed["benchmarks"])


def test_koalas_zeroth_clips_are_known_by_their_speakers():
    spec = BenchmarkSpec(
        ("koala-asr/zeroth",), needs_audio=False, reading=ReadOptions(data=shared("koala-bench"))
    )
    speakers = Counter(item.facts.speaker for item in load_benchmarks(spec)[0].items())
    assert 5 < len(speakers) <= 10 and speakers["104"] > 20
