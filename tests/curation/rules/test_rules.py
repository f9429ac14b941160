import json

import pytest

from kobench.core.errors import InputError
from kobench.core.items import Constraint, Item
from kobench.curation.rules.rulebook import load_rulebook, start_rulebook
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import shared, write_tone


def fired(language, tmp_path, **fields):
    item = Item(id="q", source_id="q", language="en", **{"task": "open", **fields})
    return {rule.id: rule.action for rule in load_rulebook(language, None, tmp_path).firing(item)}


@pytest.mark.parametrize("language", ["ko", "ja", "es"])
def test_every_ifeval_type_has_one_rule(language, tmp_path):
    lines = shared("ifeval-gpt4", "input_data.jsonl").read_bytes().splitlines()
    types = {name for line in lines for name in json.loads(line)["instruction_id_list"]}
    assert len(types) == 25
    assert all(len(fired(language, tmp_path, constraints=(Constraint(type=name),))) == 1 for name in types)


@pytest.mark.parametrize(
    ("question", "deleted"),
    [
        ("Answer in capitals: what is a cat?", True),
        ("Write a poem using only lowercase letters.", True),
        ("What is the capital of France?", False),
        ("Write about life in capitals of Europe.", False),
    ],
)
def test_letter_case_is_deleted_only_where_the_language_has_none(question, deleted, tmp_path):
    assert ("delete" in fired("ko", tmp_path, question=question).values()) == deleted
    assert "delete" not in fired("es", tmp_path, question=question).values()


def test_a_deleted_item_costs_nothing_and_a_redesigned_one_is_marked(curate):
    order = {"id": "order", "question": "Which sentence has the correct adjective order:", "answer": "A"}
    order["options"] = ["small red car", "red small car"]
    redesign = {
        "question": "조사가 올바른 문장은 무엇인가요?",
        "options": ["차를 샀어요", "차을 샀어요"],
        "answer": "차를 샀어요",
    }
    with FakeOpenAI(agents(Translation=lambda _: redesign)) as server:
        built = curate([{"id": "case", "question": "Reply in all caps.", "task": "open"}, order], server)
    assert (built.dropped["case"].stage, built.dropped["case"].code) == ("rules", "letter-case")
    assert not any("caps" in call.text for call in server.calls)
    korean = built.items["order-ko"]
    assert (korean.meaning_changed, korean.metadata["rules"], korean.flags) == (True, ["adjective-order"], ())


@pytest.mark.parametrize(
    ("language", "question", "answer"),
    [
        ("ja", "フランスのしゅとはどこですか？", "パリ"),
        ("es", "¿Cuál es la capital de Francia?", "París"),
        ("zh", "法国的首都是哪里？", "巴黎"),
    ],
)
def test_other_shipped_languages_build(curate, tmp_path, language, question, answer):
    clip = write_tone(tmp_path / "t.wav").read_bytes()
    chat = agents(Translation=lambda _: {"question": question, "answer": answer})
    row = {"id": "q", "question": "What is the capital of France?", "answer": "Paris"}
    with FakeOpenAI(chat, speech=lambda _: clip) as server:
        item = curate([row], server, language=language, tts="openai:t").items[f"q-{language}"]
    assert item.question == question and item.audio
    assert not [flag for flag in item.flags if flag.stage != "verify"]
    assert not (tmp_path / "build" / "language.yaml").exists()


def test_a_users_rulebook_comes_before_the_packs(curate, tmp_path):
    start_rulebook("vi", tmp_path / "vi.yaml")
    with FakeOpenAI(agents(Translation=lambda _: {"question": "Xin chào!"})) as server:
        curate([{"question": "Hello!", "task": "open"}], server, language="vi", rules=tmp_path / "vi.yaml")
    (call,) = (call for call in server.calls if call.schema == "Translation")
    assert call.payload["style"].startswith("Write Vietnamese")


def test_a_language_with_a_folder_and_no_rulebook_gets_the_template_fitted_to_its_writing(tmp_path):
    def action(kind):
        (action,) = fired("zh", tmp_path, constraints=(Constraint(type=kind),)).values()
        return action

    assert action("change_case:english_capital") == action("length_constraints:number_words") == "delete"
    assert (action("keywords:letter_frequency"), action("punctuation:no_comma")) == ("redesign", "adapt")


@pytest.mark.parametrize("written", ["KO", "Korean", "ko-KR"])
def test_a_rulebook_may_name_its_language_in_any_usual_way(tmp_path, written):
    (tmp_path / "rules.yaml").write_text(f"version: 1\nlanguage: {written}\n")
    assert load_rulebook("ko", tmp_path / "rules.yaml", tmp_path / "build").language == "ko"


def test_a_broken_rulebook_names_the_place(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(
        "version: 1\nlanguage: ko\nrules:\n- {id: a, action: adapt, guidance: g, when: {pattern: '('}}"
    )
    with pytest.raises(InputError, match=r"rules\.0\.when\.pattern: not a regular expression"):
        load_rulebook("ko", path, tmp_path / "build")
