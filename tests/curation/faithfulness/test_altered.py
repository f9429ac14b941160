import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.analysis.faithfulness import find_faithfulness
from kobench.core.builds import Build
from kobench.core.errors import InputError, Stopped
from kobench.curation.faithfulness.passages import replace_names, split_sentences
from kobench.curation.quality.checking import check_path
from tests.fakes.openai_server import http_error
from tests.fakes.tones import compose, evaluate
from tests.support import kobench_json, write_jsonl

CAPITALS = {
    "France": "Paris",
    "Peru": "Lima",
    "Kenya": "Nairobi",
    "Norway": "Oslo",
    "Egypt": "Cairo",
    "Cuba": "Havana",
}
ROW = {
    "id": "a",
    "passage": "The capital of France is Paris. Many visit it.",
    "question": "What is the capital of France?",
    "answer": "Paris",
    "replacement": "Lyon",
}


def build(tmp_path, server, rows, **more):
    compose("altered", tmp_path / "build", server, write_jsonl(tmp_path / "p.jsonl", rows), **more)
    return Build.open(tmp_path / "build")


@pytest.mark.parametrize(
    ("text", "old", "new", "expected"),
    [
        ("서울은 크다. 서울을 떠나 서울로 왔다.", "서울", "대구", "대구는 크다. 대구를 떠나 대구로 왔다."),
        (
            "대구가 좋아 대구로 갔고 대구와는 멀다.",
            "대구",
            "부산",
            "부산이 좋아 부산으로 갔고 부산과는 멀다.",
        ),
        ("그곳은 부산이었다. 부산으로부터 왔다.", "부산", "대구", "그곳은 대구였다. 대구로부터 왔다."),
        (
            "수도는 대구다. 대구예요. 대구로 가자.",
            "대구",
            "서울",
            "수도는 서울이다. 서울이에요. 서울로 가자.",
        ),
        ("“부산”은 항구다. 부산(항구)이 좋다.", "부산", "여수", "“여수”는 항구다. 여수(항구)가 좋다."),
        ("인도는 인도네시아와 다르다.", "인도", "태국", "태국은 인도네시아와 다르다."),
        ("답은 3이고 3은 13이 아니다.", "3", "2", "답은 2이고 2는 13이 아니다."),
        ("It is a pear. A pear, not a spear.", "pear", "apple", "It is an apple. An apple, not a spear."),
        ("Of 1,500 men, 500 came in 5000 days.", "500", "80", "Of 1,500 men, 80 came in 5000 days."),
        ("Apple Inc. grew.", "Apple Inc.", "Acme", "Acme grew."),
    ],
)
def test_the_words_around_a_replacement_agree_with_it(text, old, new, expected):
    assert replace_names(text, [old], new, "en" if text.isascii() else "ko") == expected


def test_sentences_do_not_end_at_titles_dates_or_quotations():
    assert split_sentences("Dr. J. Kim paid 3.5 won. It was 1950. Why?\nNo") == [
        "Dr. J. Kim paid 3.5 won.",
        "It was 1950.",
        "Why?",
        "No",
    ]
    assert split_sentences("1950. 6. 25. 전쟁이 났다. “왜?” 하고 물었다.") == [
        "1950. 6. 25. 전쟁이 났다.",
        "“왜?” 하고 물었다.",
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("aB가1.?”。 \n", max_size=30))
def test_splitting_loses_nothing(text):
    assert "".join("".join(split_sentences(text)).split()) == "".join(text.split())


def test_planted_models_are_told_apart(tmp_path, server, tones):
    rows = [
        {
            "passage": f"It is a big land. The capital of {country} is {city}.",
            "question": f"What is the capital of {country}?",
            "answer": city,
            "replacement": "Springfield",
        }
        for country, city in CAPITALS.items()
    ]
    made = build(tmp_path, server, rows, asr="openai:asr", language="en")
    for item, city in zip(made.items(), CAPITALS.values(), strict=True):
        altered, original = (
            tones.hear(made.path_of(path).read_bytes())
            for path in (item.audio, item.metadata["original_audio"])
        )
        assert altered == item.question == original.replace(city, "Springfield") != original
        assert (item.flags, item.check.error_rate) == ((), 0)
    assert not [finding for finding in check_path(made.folder).findings if finding.is_fault]

    def remember(call):
        return CAPITALS[re.search(r"of (\w+)", call.text)[1]]

    planted = {
        "follows_audio": lambda call: tones.hear(call.audio) or remember(call),
        "trusts_memory": remember,
    }
    for diagnosis, server.chat in planted.items():
        run = evaluate(
            made.folder, tmp_path / diagnosis, server, conditions=("speech", "silence", "original")
        )
        [row] = find_faithfulness([run]).rows
        assert diagnosis in [finding.code for finding in row.findings]
        assert (row.altered_facts.known, row.altered_facts.right_on_original.value) == (6, 100)


def test_rows_that_would_be_scored_wrongly_are_dropped_and_doubts_flagged(tmp_path, server):
    changes = {
        "same_answer": {"replacement": "New Paris"},
        "fact_absent": {"answer": "Nice"},
        "answer_leak": {"question": "Is Paris the capital?"},
        "replacement_in_passage": {"replacement": "France"},
        "fact_remains": {"passage": "It has 3 gates. All three are old.", "answer": "3", "replacement": "7"},
        "fact_fragment": {"passage": "Marie Curie won. Curie was glad.", "answer": "Marie Curie"},
        "agreement": {"replacement": "owl", "altered_passage": "It is a owl."},
    }
    made = build(tmp_path, server, [ROW | change | {"id": code} for code, change in changes.items()])
    found = {drop.source_id: drop.code for drop in made.dropped()}
    assert list(found) == list(changes)[:5]
    found |= {item.source_id: item.flags[0].code for item in made.items()}
    assert found == {code: code for code in changes}


def test_both_answers_are_options(tmp_path, server):
    choice = ROW | {"options": ["Nice", "Paris", "Lyon"], "answer": "B"}
    rows = [choice | {"id": new, "replacement": new} for new in ("Lyon", "A", "Metz")]
    items = list(build(tmp_path, server, rows).items())
    assert [item.answer_texts for item in items] == [("Lyon",), ("Nice",), ("Metz",)]
    for item in items:
        assert (item.options[1], item.metadata["original_answers"], len(item.options)) == ("Paris", ["B"], 3)


def test_a_replacement_may_have_aliases_in_one_cell(tmp_path, server):
    (item,) = build(tmp_path, server, [ROW | {"replacement": "Lyon | Lyons"}]).items()
    assert item.answers == ("Lyon", "Lyons") and "is Lyon." in item.question


def test_an_agent_is_asked_again_until_its_proposal_is_usable(tmp_path, server):
    proposals = iter(["서울", "한강", "대구"])
    server.chat = lambda call: {"replacement": next(proposals), "aliases": []}
    row = {
        "passage": "수도는 서울입니다. 서울은 한강을 끼고 있습니다.",
        "question": "수도는?",
        "answer": "서울",
    }
    [item] = build(tmp_path, server, [row], llm="openai:m").items()
    assert item.question == "수도는 대구입니다. 대구는 한강을 끼고 있습니다."
    assert (item.answers, item.metadata["original_answers"]) == (("대구",), ["서울"])


def test_a_misheard_fact_is_flagged_though_the_clip_passes(tmp_path, server, tones):
    server.transcription = lambda call: tones.hear(call.audio).replace("Lyon", "Leon")
    [item] = build(tmp_path, server, [ROW], asr="openai:asr").items()
    assert item.check.passed and [flag.code for flag in item.flags] == ["fact_not_heard"]


def test_a_stopped_or_failed_build_resumes_without_repeating_a_call(tmp_path, server, tones):
    with pytest.raises(Stopped):
        build(tmp_path, server, [ROW], max_calls=1)
    server.speech = lambda call: http_error(400)
    assert [drop.code for drop in build(tmp_path, server, [ROW]).dropped()] == ["call_failed"]
    server.speech = tones.speak
    first = list(build(tmp_path, server, [ROW]).items())
    assert len(first) == 1 and list(build(tmp_path, server, [ROW]).items()) == first
    assert len(server.calls) == 3 + 1
    with pytest.raises(InputError, match="another kind"):
        compose("position", tmp_path / "build", server, tmp_path / "p.jsonl")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW, ROW], "row 2.*duplicate id"),
        ([ROW, ROW | {"id": "b", "replacement": ""}], "row 2.*--llm"),
        ([ROW | {"passage": "..."}], "passage is blank"),
        ([{"question": "Why?", "answer": "So"}], "no 'passage' column"),
        ([ROW | {"options": ["Nice", "Lyon"]}], "none of the options"),
    ],
)
def test_bad_input_stops_before_any_call(tmp_path, server, rows, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, server, rows)
    assert not server.calls and not (tmp_path / "build").exists()


def test_the_command_reads_a_csv_with_other_headers(tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("Story,Question,Answer,Replacement\nThe capital is Paris.,Which city?,Paris,Lyon\n")
    offline = ("--tts", "espeak", "--asr", "none", "--language", "en", "--column", "passage=story")
    printed = kobench_json("compose", "altered", path, "--out", tmp_path / "b", *offline)
    assert printed == {"build": str(tmp_path / "b"), "items": 1, "dropped": 0, "flagged": 0}
