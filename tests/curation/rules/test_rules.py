import asyncio
import json

import pytest

from kobench.core.errors import InputError
from kobench.core.items import Constraint, Item, Review
from kobench.core.verdicts import Verdict
from kobench.curation.rules.proposals import accept_rules, propose_rules
from kobench.curation.rules.rulebook import load_rulebook, start_rulebook
from kobench.curation.settings import BuildSettings
from tests.annotations.support import korean, make_build
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import shared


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
    [("ja", "フランスのしゅとはどこですか？", "パリ"), ("es", "¿Cuál es la capital de Francia?", "París")],
)
def test_other_shipped_languages_build(curate, language, question, answer):
    with FakeOpenAI(agents(Translation=lambda _: {"question": question, "answer": answer})) as server:
        built = curate(
            [{"id": "q", "question": "What is the capital of France?", "answer": "Paris"}],
            server,
            language=language,
            voice=f"{language}={language}",
        )
    item = built.items[f"q-{language}"]
    assert item.question == question and item.audio
    assert not [flag for flag in item.flags if flag.stage != "verify"]


def test_a_new_language_needs_only_a_rulebook(curate, tmp_path):
    row = {"id": "q", "question": "What is the capital of France?", "answer": "Paris"}
    with FakeOpenAI(
        agents(Translation=lambda _: {"question": "Hva er hovedstaden i Frankrike?", "answer": "Paris"})
    ) as server:
        with pytest.raises(InputError, match="kobench rules new no"):
            curate([row], server, language="no")
        start_rulebook("no", tmp_path / "no.yaml")
        built = curate([row], server, {"voices": ("no=nb",)}, language="no", rules=tmp_path / "no.yaml")
    assert built.items["q-no"].audio and "Norwegian" in server.calls[1].payload["style"]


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


def test_edits_become_a_rule_that_redoes_only_its_items_and_overwrites_no_edit(curate):
    words = {
        "Who invented the cellphone?": "핸드폰을 발명한 사람은 누구인가요?",
        "Why is a cellphone warm?": "핸드폰이 왜 따뜻한가요?",
        "How heavy is a cellphone?": "핸드폰은 얼마나 무거운가요?",
        "Why is the sky blue?": "하늘은 왜 파란가요?",
    }
    rows = [
        {"id": str(number), "question": question, "task": "open"} for number, question in enumerate(words)
    ]
    edits = {"0-ko": "휴대전화를 발명한 사람은 누구인가요?", "1-ko": "휴대전화가 왜 따뜻한가요?"}
    with FakeOpenAI(agents(words)) as server:
        built = curate(rows, server)
        verdicts = {}
        for name, text in edits.items():
            item = built.items[name]
            edited = item.evolve(
                "edit", {"before": {"question": item.question}, "after": {"question": text}}, question=text
            )
            verdicts[name] = Verdict(
                id=name, basis=item.content_hash(), review=Review(status="edited"), item=edited
            )
        built.build.save_verdicts(list(verdicts.values()))

        (proposal,) = asyncio.run(propose_rules(BuildSettings(out=built.build.folder)))
        assert proposal.rule.guidance.startswith('Write "휴대전화", not "핸드폰".')
        assert (proposal.rule.when.pattern, proposal.affected) == (r"\bcellphone\b", 3)
        assert curate(rows, server).summary.redone == 0

        accept_rules(built.build, (proposal.rule.id,))
        rebuilt = curate(rows, server)
    assert rebuilt.summary.redone == 3
    assert rebuilt.items["2-ko"].metadata["rules"] == [proposal.rule.id]
    assert {name: rebuilt.items[name].question for name in edits} == edits
    assert asyncio.run(propose_rules(BuildSettings(out=built.build.folder))) == []
    with pytest.raises(InputError, match="nothing to suggest"):
        accept_rules(built.build, None)


def test_a_composed_set_gets_no_rules_since_none_would_be_read(tmp_path):
    build = make_build(tmp_path / "memory", [korean(1)], settings={"compose": "memory"})
    with pytest.raises(InputError, match="no rulebook"):
        asyncio.run(propose_rules(BuildSettings(out=build.folder)))
