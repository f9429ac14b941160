"""Agents, the recognizer and the labeller, through the real clients."""

from collections import Counter

import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.core.errors import Stopped
from kobench.core.items import Item
from kobench.curation.enrichment import enrich
from tests.curation.native.corpus import NOUNS, SENTENCES, corpus_rows, curate, speakers_heard, write_corpus
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.support import write_jsonl

AGENTS = "{capabilities: [fact_extraction], passage_seconds: 0, passage_characters: 5}"


def through(server, **options):
    return {"base_url": server.url, **options}


def agents(call):
    """Each of the corpus's sentences meets another fate."""
    if call.schema is None:
        return "OK"
    payload = call.payload
    if call.schema == "Written":
        number = SENTENCES.index(payload["transcript"])
        answer = min(noun for noun in NOUNS if noun in payload["transcript"])
        return {
            "suitable": number != 1,
            "question": f"{number}: 화자가 말한 것은 무엇입니까?",
            "answer": answer,
            "distractors": ["연필", "구름", "모래"],
            "evidence": "없는 말" if number == 2 else payload["transcript"][:9].replace(" ", ""),
        }
    number = int(payload["question"][0])
    right = next(letter for letter, text in payload["options"].items() if text in NOUNS)
    wrong = next(letter for letter in "AB" if letter != right)
    if "transcript" in payload:
        return {"choice": "none" if number == 3 else right}
    return {"choice": right if number == 4 else wrong}


def test_an_agent_question_needs_a_real_span_a_confirmation_and_a_failed_guess(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", 1)
    with FakeOpenAI(chat=agents) as server:
        with pytest.raises(Stopped, match="max-calls"):
            curate(corpus, tmp_path / "build", AGENTS, **through(server, llm="openai:m", max_calls=2))
        build = curate(corpus, tmp_path / "build", AGENTS, **through(server, llm="openai:m"))
    assert sorted(drop.code for drop in build.dropped()) == [
        "bad_reply",
        "guessable",
        "not_confirmed",
        "unsuitable",
    ]
    items = sorted(build.items(), key=lambda item: item.instruction)
    assert [item.answer_texts for item in items] == [("버스",), ("가방",)]
    assert [item.history[0].detail["evidence"] for item in items] == ["학교가 멀어서 버", "동생은 우산과 가"]
    assert {item.origins["answers"] for item in items} == {"model-labelled"}
    written = Counter(call.payload["transcript"] for call in server.calls if call.schema == "Written")
    assert written.pop(SENTENCES[2]) >= 3
    assert list(written.values()) == [1] * 5


def test_a_lucky_blind_guess_drops_nothing_and_the_writer_is_told_of_a_splice(tmp_path):
    def guesses_a(call):
        if call.schema == "Written":
            first_clip = call.payload["transcript"].splitlines()[0]
            written = {"suitable": True, "question": "화자가 말한 것은?", "evidence": first_clip}
            answer = min(noun for noun in NOUNS if noun in first_clip)
            return written | {"answer": answer, "distractors": ["연필", "구름", "모래"]}
        if call.schema and "transcript" in call.payload:
            return {"choice": next(key for key, text in call.payload["options"].items() if text in NOUNS)}
        return {"choice": "A"}

    corpus = write_corpus(tmp_path / "corpus", 12)
    with FakeOpenAI(chat=guesses_a) as server:
        build = curate(
            corpus, tmp_path / "b", "capabilities: [fact_extraction]", **through(server, llm="openai:m")
        )
    assert build.manifest().counts.items and not list(build.dropped())
    writing = [call for call in server.calls if call.schema == "Written"]
    spliced = [len(call.payload["transcript"].splitlines()) > 1 for call in writing]
    assert any(spliced) and spliced == ["separate clips" in str(call.messages[0]) for call in writing]


def test_one_name_with_ages_decades_apart_keys_nothing(tmp_path):
    rows = corpus_rows(tmp_path, 4)
    for row in rows[12:18]:
        row["speaker"] = "s0"
    build = curate(write_jsonl(tmp_path / "c.jsonl", rows), tmp_path / "b", capability="number_of_speakers")
    for item in build.items():
        assert item.answer_texts == (f"{len(set(speakers_heard(build.path_of(item.audio))))}명",)


def test_a_lost_call_is_a_drop_that_the_next_run_makes_good(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", 1)
    with FakeOpenAI(chat=lambda call: http_error(500) if "동생은" in call.text else agents(call)) as server:
        build = curate(corpus, tmp_path / "build", AGENTS, **through(server, llm="openai:m"))
        assert "call_failed" in [drop.code for drop in build.dropped()]
        assert build.manifest().counts.items == 1
        server.chat = agents
        assert (
            curate(corpus, build.folder, AGENTS, **through(server, llm="openai:m")).manifest().counts.items
            == 2
        )


def test_a_filled_transcript_is_marked_and_its_keys_await_review(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", 2, without=("text",))
    with FakeOpenAI(transcription=lambda call: SENTENCES[1]) as server:
        options = through(server, asr="openai:whisper-1")
        build = curate(corpus, tmp_path / "build", "capabilities: [gender, word_order]", **options)
    assert {(item.question, item.origins["question"]) for item in build.items()} == {
        (SENTENCES[1], "model-labelled")
    }
    assert {(item.subset, *(flag.code for flag in item.flags)) for item in build.items()} == {
        ("gender",),
        ("word_order", "estimated_key"),
    }


def test_a_labeller_fills_gaps_but_overrides_and_keys_nothing(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", 2, without=("age", "dialect"))
    with FakeOpenAI(
        chat=lambda call: '```json\n{"gender": "male", "age": "over_59", "dialect": "mars"}```'
    ) as server:
        options = through(server, labeller="openai:ears")
        build = curate(corpus, tmp_path / "build", "capabilities: [gender, age]", **options)
    assert all(call.audio for call in server.calls)
    assert {item.metadata["gender"] for item in build.items()} == {"female", "male"}
    assert {
        (item.subset, item.metadata["age"], item.origins["age"], "dialect" in item.metadata)
        for item in build.items()
    } == {("gender", "over_59", "model-labelled", False)}


def voice(hertz):
    """Two seconds of sound between two of silence."""
    tone = 0.1 * np.sin(2 * np.pi * hertz * np.arange(32_000) / 16_000)
    return Clip(np.pad(tone, 16_000).astype(np.float32), 16_000)


def test_enrichment_measures_known_values():
    item = enrich(Item(id="a", source_id="a", language="ko", question="사과 3개를 샀습니다."), voice(120))
    assert item.metadata["seconds"] == 4
    assert item.metadata["pitch_hz"] == pytest.approx(120, abs=1)
    assert item.metadata["speaking_rate"] == pytest.approx(9 / 2, abs=0.1)
    assert (item.metadata["gender"], item.metadata["honorific"]) == ("male", "합쇼체")
    assert item.origins == dict.fromkeys(item.metadata, "measured")
    assert not {"age", "dialect"} & item.metadata.keys()


@pytest.mark.parametrize(
    ("hertz", "fields", "gender"),
    [
        (220, {}, "female"),
        (170, {}, None),
        (220, {"question": ""}, None),
        (220, {"metadata": {"speaker_count": 2}}, None),
        (220, {"metadata": {"gender": "male"}}, "male"),
        (220, {"voice": "v", "metadata": {"voice_gender": "male"}}, "male"),
    ],
)
def test_gender_is_estimated_only_for_one_unlabelled_human_voice(hertz, fields, gender):
    item = Item(**{"id": "a", "source_id": "a", "language": "en", "question": "hello"} | fields)
    assert enrich(item, voice(hertz)).metadata.get("gender") == gender


def test_only_a_recording_has_a_noise_class():
    item = Item(id="a", source_id="a", language="en", question="hello")
    assert "noise" in enrich(item, voice(120)).metadata
    assert "noise" not in enrich(item.replace(voice="v"), voice(120)).metadata


def test_silence_gets_no_invented_values():
    item = Item(id="a", source_id="a", language="en", question="hello")
    assert enrich(item, Clip.silence(1)).metadata == {"seconds": 1}
