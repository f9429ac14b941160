"""A pair differs in language alone, and the agents are told only what is true of their item."""

import json

import pytest

from kobench.core import storage
from kobench.core.cache import FILE_NAME
from kobench.core.items import Constraint, Item, Review
from kobench.core.verdicts import Verdict
from kobench.curation.costs import tokens_in
from kobench.curation.rules.rulebook import load_rulebook
from kobench.curation.translated.wording import names_reply_language
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI, http_error, text_of
from tests.support import kobench_json, write_tone

RECORDED = {"id": "q", "question": "Is it red?", "task": "open", "audio": "q.wav", "question_ko": "빨간가요?"}


def ifeval(question, kind, **arguments):
    return {"id": "i", "question": question, "instruction_id_list": [kind], "kwargs": [arguments]}


def calls_for(server, schema):
    return [call for call in server.calls if call.schema == schema]


def as_made_by_0_1(folder, *settings):
    """Take from a build what version 0.1 did not store, and the cache, whose keys had other prompts."""
    manifest = json.loads((folder / "build.json").read_text())
    for name in settings:
        del manifest["settings"][name]
    storage.write_json(folder / "build.json", manifest)
    drafts = (folder / "drafts.jsonl").read_text(encoding="utf-8")
    (folder / "drafts.jsonl").write_text(drafts.replace('"prompts":2,', ""), encoding="utf-8")
    for path in folder.glob(f"{FILE_NAME}*"):
        path.unlink()


@pytest.mark.parametrize(
    ("row", "flags", "recorded"),
    [
        (RECORDED, {}, []),
        (RECORDED, {"keep_recordings": True}, ["en"]),
        (RECORDED | {"audio_ko": "q.wav"}, {}, ["en", "ko"]),
        (
            {
                "id": "q",
                "instruction": "What is it?",
                "audio": "q.wav",
                "answer": "tone",
                "instruction_ko": "뭔가요?",
            },
            {},
            ["en", "ko"],
        ),
    ],
)
def test_both_sides_are_voiced_alike(curate, tmp_path, row, flags, recorded):
    write_tone(tmp_path / "q.wav")
    items = curate([row], **flags).items.values()
    assert all(item.audio for item in items)
    assert [item.language for item in items if item.voice is None] == recorded


def test_a_build_of_version_0_1_keeps_its_recordings(curate, tmp_path):
    write_tone(tmp_path / "q.wav")
    before = curate([RECORDED], keep_recordings=True).items
    as_made_by_0_1(tmp_path / "build", "keep_recordings")
    assert curate([RECORDED]).items == curate([RECORDED]).items == before


def test_a_build_of_version_0_1_keeps_its_translations_until_a_row_or_its_terms_change(curate, tmp_path):
    rows = [
        {"id": name, "question": f"What does a {name} eat?", "answer": "food"}
        for name in ("cat", "dog", "cow")
    ]
    with FakeOpenAI(agents()) as server:
        before = curate(rows, server).items
        as_made_by_0_1(tmp_path / "build")
        server.calls.clear()
        after = curate(rows, server).items
        assert not any(call.schema for call in server.calls)
        assert [item.content_hash() for item in after.values()] == [
            item.content_hash() for item in before.values()
        ]
        rows[0]["question"] = "What does a cat drink?"
        (tmp_path / "terms.yaml").write_text("dog: 개", encoding="utf-8")
        curate(rows, server, glossary=tmp_path / "terms.yaml")
    asked = {call.payload["item"]["question"] for call in calls_for(server, "Translation")}
    assert asked == {"What does a cat drink?", "What does a dog eat?"}


def test_a_build_of_version_0_1_keeps_the_agents_work_on_rows_that_left_it_for_a_while(
    curate, tmp_path, monkeypatch
):
    rows = [{"id": name, "question": f"What does a {name} eat?", "answer": "food"} for name in ("cat", "dog")]
    rows.append({"id": "cow", "question": "Who moos?", "answer": "cow", "question_ko": "누가 음매 하나요?"})
    monkeypatch.setenv("MY_KEY", "sk-test-0123456789")
    with FakeOpenAI(agents()) as server:
        before = curate(rows, server, check_provided=True).items
        as_made_by_0_1(tmp_path / "build")
        server.calls.clear()
        for part in (rows[:1], rows):
            after = curate(part, server, check_provided=True, llm_arg={"api_key_env": "MY_KEY"}).items
    assert not any(call.schema for call in server.calls)
    assert [(item.content_hash(), item.flags) for item in after.values()] == [
        (item.content_hash(), item.flags) for item in before.values()
    ]


def test_a_reviewed_row_of_version_0_1_is_kept_although_its_critics_call_was_lost(curate, tmp_path):
    rows = [{"id": "cat", "question": "What does a cat eat?", "answer": "food"}]
    with FakeOpenAI(agents(Critique=lambda _: http_error(400))) as server:
        built = curate(rows, server)
        assert built.codes("cat-ko") == ["call_failed"]
        basis = built.items["cat-ko"].content_hash()
        built.build.save_verdicts([Verdict(id="cat-ko", basis=basis, review=Review(status="accepted"))])
        as_made_by_0_1(tmp_path / "build")
        server.calls.clear()
        assert not curate(rows, server).summary.failures and not any(call.schema for call in server.calls)


def test_a_renumbered_row_of_version_0_1_keeps_its_translation(curate, tmp_path):
    def rows(*names):
        return [
            {"id": n, "question": f"What does a {name} eat?", "task": "open"} for n, name in enumerate(names)
        ]

    with FakeOpenAI(agents()) as server:
        curate(rows("cat", "dog"), server)
        as_made_by_0_1(tmp_path / "build")
        server.calls.clear()
        curate(rows("cow", "cat", "dog"), server)
    (call,) = calls_for(server, "Translation")
    assert "cow" in call.payload["item"]["question"]


def test_an_upgraded_build_is_not_estimated_as_if_it_were_new(curate, tmp_path):
    with FakeOpenAI(agents()) as server:
        curate([{"id": "cat", "question": "What does a cat eat?", "answer": "food"}], server)
    as_made_by_0_1(tmp_path / "build")
    total = kobench_json("curate", "--out", tmp_path / "build", "--dry-run")
    assert (total["finished"], total["llm_calls"], total["tts_calls"]) == (1, 0, 0)


def test_a_reviewed_clip_of_version_0_1_keeps_its_spoken_form(curate, tmp_path):
    rows = [{"id": n, "question": f"Say {n}.", "question_vi": f"Nói {n}.", "task": "open"} for n in (2, 3)]
    (tmp_path / "then.csv").write_text("written,spoken\n2,đôi\n3,tam\n", encoding="utf-8")
    built = curate(rows, language="vi", lexicon=tmp_path / "then.csv")
    reviewed = built.items["2-vi"]
    assert reviewed.spoken == "Nói đôi."
    accepted = Verdict(id="2-vi", basis=reviewed.content_hash(), review=Review(status="accepted"))
    built.build.save_verdicts([accepted])
    for stored in (["keep_recordings"], []):
        as_made_by_0_1(tmp_path / "build", *stored)
        items = curate(rows, language="vi").items
        assert not items["2-vi"].review.stale and items["3-vi"].spoken == "Nói ba."


def test_a_limit_is_a_sample_that_a_rebuild_keeps(curate):
    rows = [
        {"id": n, "question": f"Say {n}.", "question_ko": f"{n} 해요.", "task": "open"} for n in range(40)
    ]
    first = curate(rows[10:], limit=3).items.keys()
    assert first != {f"{n}-{language}" for n in (10, 11, 12) for language in ("en", "ko")}
    assert curate(rows, limit=3).items.keys() == first


def test_a_voice_follows_its_question_when_rows_are_renumbered(curate):
    def clips(*numbers):
        rows = [{"question": f"Say {n}.", "question_ko": f"{n} 해요.", "task": "open"} for n in numbers]
        items = curate([row | {"id": place} for place, row in enumerate(rows)]).items.values()
        return {item.question: item.audio for item in items}

    assert clips(2, 3, 4, 5).items() <= clips(9, 2, 3, 4, 5).items()


@pytest.mark.parametrize(("language", "returned", "stored"), [("ko", [], 51), ("ja", ["100"], 101)])
def test_a_count_is_kept_by_code_and_a_word_limit_leaves_the_gap(
    curate, tmp_path, language, returned, stored
):
    row = ifeval("Write a slogan in at most 50 words.", "length_constraints:number_words", num_words=51)
    row["kwargs"][0]["relation"] = "less than"
    question = {"ko": "구호를 50단어 이하로 써 주세요.", "ja": "スローガンを100文字以内で書いてください。"}[
        language
    ]
    reply = {
        "question": question,
        "arguments": [{"constraint": 0, "name": "num_words", "values": returned or ["50"]}],
    }
    with FakeOpenAI(
        agents(Translation=lambda _: reply), speech=lambda _: write_tone(tmp_path / "t.wav").read_bytes()
    ) as server:
        item = curate([row], server, language=language, tts="openai:t").items[f"i-{language}"]
    assert not any("51" in call.text for call in server.calls)
    assert (item.constraints[0].arguments["num_words"], item.meaning_changed) == (stored, True)
    assert not [flag for flag in item.flags if flag.stage in ("check", "critic")]


def test_a_word_that_a_reply_in_spanish_must_avoid_stays_spanish(curate):
    question = 'Explain in Spanish why breakfast matters, without using the word "comida".'

    def translate(payload):
        word = "comida" if "problems" in payload else "음식"
        argument = {"constraint": 0, "name": "forbidden_words", "values": [word]}
        return {
            "question": f'"{word}"라는 단어 없이 아침이 왜 중요한지 스페인어로 설명하세요.',
            "arguments": [argument],
        }

    with FakeOpenAI(agents(Translation=translate)) as server:
        built = curate([ifeval(question, "keywords:forbidden_words", forbidden_words=["comida"])], server)
    item = built.items["i-ko"]
    assert calls_for(server, "Translation")[0].payload["item"]["verbatim"] == ["comida"]
    assert item.constraints[0].arguments == {"forbidden_words": ["comida"]} and "comida" in item.question


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Write a poem in French.", True),
        ("Reply in Hindi only, please.", True),
        ("Write in Spanish a note for a friend.", True),
        ("Describe life in French schools.", False),
        ("Describe a day in Paris.", False),
    ],
)
def test_a_language_counts_as_the_replys_only_where_it_is(question, named):
    assert names_reply_language(Item(id="q", source_id="q", language="en", question=question)) == named


def test_a_letter_is_not_redesigned_where_the_reply_is_in_italian(tmp_path):
    letter = Constraint(type="keywords:letter_frequency", arguments={"letter": "n", "let_frequency": 4})
    item = Item(
        id="q", source_id="q", language="en", task="ifeval", question="Write a haiku.", constraints=(letter,)
    )
    rulebook = load_rulebook("ko", None, tmp_path)
    assert [rule.action for rule in rulebook.firing(item)] == ["redesign"]
    assert rulebook.firing(item.replace(question="Write a haiku in Italian.")) == ()


def test_a_yes_or_no_key_is_shown_to_neither_translator_nor_critic(curate):
    with FakeOpenAI(agents()) as server:
        built = curate(
            [{"id": "q", "question": "Is the sun a star?", "task": "yesno", "answer": "yes"}], server
        )
    assert built.items["q-ko"].answers == ("yes",) and built.codes("q-ko") == []
    assert not any(
        "yes" in json.dumps(call.payload)
        for call in server.calls
        if call.schema in ("Translation", "Critique")
    )


@pytest.mark.parametrize(
    ("korean", "changed"), [("수동태는 언제 쓰나요?", True), ("영어 수동태는 언제 쓰나요?", False)]
)
def test_a_question_about_english_that_no_longer_is_one_is_marked(curate, korean, changed):
    with FakeOpenAI(agents(Translation=lambda _: {"question": korean})) as server:
        built = curate([{"id": "q", "question": "When is the passive voice used?", "task": "open"}], server)
    assert built.items["q-ko"].meaning_changed == changed


def test_redesigned_items_are_shown_different_examples(tmp_path):
    rulebook, shown = load_rulebook("ko", None, tmp_path), set()
    for number in range(30):
        question = f"Which sentence has the correct adjective order: {number} old red cars"
        (rule,) = rulebook.firing(
            Item(id="q", source_id="q", language="en", task="choice", question=question)
        )
        (example,) = rule.examples
        shown.add(example.source)
    assert len(shown) >= 7


def test_a_row_is_three_calls_with_the_fixed_text_first(curate):
    rows = [{"id": name, "question": f"What does a {name} eat?", "answer": "food"} for name in ("cat", "dog")]
    with FakeOpenAI(agents()) as server:
        curate(rows, server)
    calls = [call for call in server.calls if call.schema]
    sent = [[call.body["response_format"], *map(text_of, call.messages)] for call in calls]
    assert len(calls) == 6 and sum(map(tokens_in, sent)) / len(rows) < 1200
    cat, dog = ("".join(map(text_of, call.messages)) for call in calls_for(server, "Translation"))
    assert cat.partition('"item"')[0] == dog.partition('"item"')[0]


def test_requests_about_unlike_rows_share_all_of_their_fixed_text(curate):
    rows = [
        {"id": "open", "question": "Describe a tense meeting.", "task": "open"},
        {
            "id": "mc",
            "question": "Which has the correct adjective order?",
            "options": ["a", "b"],
            "answer": "A",
        },
        ifeval("Use the word river.", "keywords:existence", keywords=["river"]),
    ]
    with FakeOpenAI(agents()) as server:
        assert not curate(rows, server).items["open-ko"].meaning_changed
    style = calls_for(server, "Translation")[0].payload["style"]
    for schema, last_fixed in (("Translation", style), ("Critique", "Korean")):
        requests = ["".join(map(text_of, call.messages)) for call in calls_for(server, schema)]
        assert len(requests) > 1 and last_fixed in requests[0]
        assert len({request.partition(last_fixed)[0] for request in requests}) == 1


@pytest.mark.parametrize(
    ("keys", "kept"), [(["Charles Dickens"], False), (["Charles Dickens", "Dickens"], True)]
)
def test_a_surname_is_a_key_in_both_languages_or_in_neither(curate, keys, kept):
    reply = {"question": "누가 썼나요?", "answer": "찰스 디킨스", "aliases": ["디킨스", "찰스 디킨즈"]}
    with FakeOpenAI(agents(Translation=lambda _: reply)) as server:
        item = curate([{"id": "q", "question": "Who wrote it?", "answer": keys}], server).items["q-ko"]
    assert "찰스 디킨즈" in item.answers and ("디킨스" in item.answers) == kept


def test_a_forbidden_name_is_forbidden_in_both_scripts(curate):
    question = "Describe a song by Taylor, without the words Taylor and love."
    argument = {"constraint": 0, "name": "forbidden_words", "values": ["테일러", "사랑"]}
    reply = {"question": "테일러와 사랑이라는 단어 없이 테일러의 노래를 설명하세요.", "arguments": [argument]}
    row = ifeval(question, "keywords:forbidden_words", forbidden_words=["taylor", "love"])
    with FakeOpenAI(agents(Translation=lambda _: reply)) as server:
        item = curate([row], server).items["i-ko"]
    assert item.constraints[0].arguments["forbidden_words"] == ["테일러", "사랑", "taylor"] and not item.flags


@pytest.mark.parametrize(
    ("question", "unpaired"),
    [("Write a story of under 100 words.", True), ("Write a 50-word bio.", True), ("Name 3 words.", False)],
)
def test_a_word_limit_in_an_open_question_leaves_the_gap_too(curate, question, unpaired):
    built = curate([{"id": "q", "question": question, "question_ko": "써 주세요.", "task": "open"}])
    assert built.items["q-ko"].meaning_changed == unpaired
