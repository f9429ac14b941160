"""Long clips with several speakers, labelled columns, and topping up."""

import json
from collections import Counter
from itertools import groupby

import pytest

from kobench.core.errors import InputError
from kobench.curation.native import voice_questions
from kobench.curation.quality.checking import check_path
from tests.curation.native.corpus import NOUNS, corpus_rows, curate, speakers_heard
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench_json, write_jsonl

# Model-written.
THINGS = """사자 토끼 거북 사슴 여우 늑대 기린 하마 낙타 염소 돼지 오리 상어 고래 문어 새우
수박 포도 딸기 참외 호박 당근 배추 마늘 연필 공책 책상 의자 침대
거울 수건 비누 장갑 양말 치마 바지""".split()  # noqa: SIM905
KINDS = "who_said,speaker_counting,turn_counting,speaker_order,word_order"


def rows_in(folder):
    rows = corpus_rows(folder, 6)
    return [row | {"text": f"어제 {thing}도 봤어요"} for row, thing in zip(rows, THINGS, strict=True)]


def check_keys(build, rows):
    """Against the voices that are heard."""
    said_by = {thing: row["speaker"] for thing in THINGS for row in rows if thing in row["text"]}
    for item in build.items():
        turns = [speaker for speaker, _ in groupby(speakers_heard(build.path_of(item.audio)))]
        number = {speaker: n for n, speaker in enumerate(dict.fromkeys(turns), start=1)}
        asked = next((thing for thing in THINGS if f"‘{thing}’" in item.instruction), None)
        own = [w for w in item.options if w in said_by and f"{number[said_by[w]]}번" in item.instruction]
        expected = {
            "word_order": own and (min if "먼저" in item.instruction else max)(own, key=item.question.index),
            "who_said": asked and f"{number[said_by[asked]]}번 화자",
            "speaker_counting": f"{len(number)}명",
            "turn_counting": f"{turns.count(turns[0])}번",
            "speaker_order": "-".join(str(number[speaker]) for speaker in turns),
        }
        assert item.subset != "word_order" or len(own) >= 2
        assert len(turns) == 6 and item.answer_texts == (expected[item.subset],)


def test_keys_follow_from_the_voices_and_not_from_the_transcript(tmp_path):
    rows = rows_in(tmp_path)
    corpus = write_jsonl(tmp_path / "c.jsonl", rows)
    build = curate(corpus, tmp_path / "build", "conversation_seconds: 3", capability=KINDS)
    check_keys(build, rows)
    report = check_path(build.folder)
    scores = {row.subset: row.transcript - row.chance for row in report.guessing[:-1]}
    assert report.faults == [] and abs(scores.pop("word_order")) < 15
    assert scores == dict.fromkeys(KINDS.split(",")[:4], 0)


def test_a_voice_is_judged_from_several_of_its_clips(tmp_path, monkeypatch):
    monkeypatch.setattr(voice_questions, "_ENOUGH_SECONDS", 1.5)
    build = curate(write_jsonl(tmp_path / "c.jsonl", rows_in(tmp_path)), tmp_path / "b", capability="gender")
    for item in build.items():
        speaker, *same = speakers_heard(build.path_of(item.audio))
        assert set(same) == {speaker} and item.answer_texts == (("여성", "남성")[int(speaker[1:]) % 2],)


def test_a_recorded_conversation_keeps_its_order(tmp_path):
    by_speaker = rows_in(tmp_path)
    order = [0, 1, 0, 2, 1, 2, 2, 0, 1, 2, 1, 0]
    rows = [by_speaker[6 * who + order[:at].count(who)] | {"session": "call"} for at, who in enumerate(order)]
    rows.insert(6, by_speaker[18] | {"session": "call"})
    corpus = write_jsonl(tmp_path / "c.jsonl", rows)
    build = curate(corpus, tmp_path / "build", "conversation_seconds: 3", capability="speaker_order")
    check_keys(build, rows)
    assert " ".join(row["text"] for row in rows[:6]) in [item.question for item in build.items()]


def test_any_labelled_column_is_a_capability(tmp_path):
    labels = [
        {"Room Type": ("Hall", "hall ", "car")[n % 3], "emotion": ("joy", "Sad")[n % 2]} for n in range(12)
    ]
    rows = [
        {"audio": row["audio"]} | more for row, more in zip(corpus_rows(tmp_path, 2), labels, strict=True)
    ]
    corpus = write_jsonl(tmp_path / "c.jsonl", rows)
    build = curate(corpus, tmp_path / "build", capability="Room Type,emotion", asr="openai:never-asked")
    assert Counter(item.answer_texts[0] for item in build.items()) == {
        "hall": 4,
        "car": 4,
        "기쁨": 6,
        "슬픔": 6,
    }
    assert "room type" in next(build.items()).instruction
    with pytest.raises(InputError, match=r"'emoton' is neither.*emotion"):
        curate(corpus, tmp_path / "other", capability="emoton")


def test_dropped_questions_are_topped_up(tmp_path):
    def agents(call):
        if call.schema == "Written":
            suitable = sum(each.schema == "Written" for each in server.calls) > 2
            written = {"question": "무엇입니까?", "answer": "버스", "distractors": ["연필", "구름", "모래"]}
            return {"suitable": suitable, "evidence": "봤어요", **written}
        if call.schema is None:
            return "OK"
        right = "Speaker 2" in call.payload.get("transcript", "")
        return {
            "choice": next(key for key, text in call.payload["options"].items() if (text in NOUNS) == right)
        }

    corpus = write_jsonl(tmp_path / "c.jsonl", rows_in(tmp_path))
    with FakeOpenAI(agents) as server:
        options = {"capability": "speaker_topic", "llm": "openai:m", "base_url": server.url, "concurrency": 1}
        build = curate(corpus, tmp_path / "build", "conversation_seconds: 3", limit=3, **options)
    assert (build.manifest().counts.items, [drop.code for drop in build.dropped()]) == (3, ["unsuitable"] * 2)
    assert check_path(build.folder).guessing[0].transcript == 0


def test_a_dry_run_bounds_the_agents_calls(tmp_path):
    corpus = write_jsonl(tmp_path / "c.jsonl", rows_in(tmp_path))
    command = ["curate", "--corpus", corpus, "--out", tmp_path / "b", "--llm", "openai:m", "--limit", 4]
    total = kobench_json(*command, "--capability", "topic_summary", "--dry-run")
    assert (total["rows"], total["llm_calls"], (tmp_path / "b").exists()) == (36, 12, False)


def test_a_build_of_the_first_release_keeps_its_questions(tmp_path):
    corpus, options = write_jsonl(tmp_path / "c.jsonl", rows_in(tmp_path)), {"capability": KINDS, "limit": 4}
    old = curate(corpus, tmp_path / "build", "long_clips: false", **options)
    before, manifest = list(old.items()), old.manifest().model_dump(mode="json")
    manifest["settings"] = {"recipe": "kmmau", "seed": 0}
    (old.folder / "build.json").write_text(json.dumps(manifest))
    assert list(curate(corpus, old.folder, **options).items()) == before
