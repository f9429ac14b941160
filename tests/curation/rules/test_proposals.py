"""`rules propose` and `rules accept`, on builds that a scripted agent translated."""

import asyncio
from types import SimpleNamespace

import pytest

from kobench.core.builds import Build, needs_review
from kobench.core.errors import InputError
from kobench.core.items import Item, Review
from kobench.core.verdicts import Verdict
from kobench.curation.rules.cases import Case, evident_causes, learn_trigger
from kobench.curation.rules.proposals import propose_rules
from tests.annotations.support import korean, make_build
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, write_jsonl

PHONES = {
    "Who invented the cellphone?": "핸드폰을 발명한 사람은 누구인가요?",
    "Why is a cellphone warm?": "핸드폰이 왜 따뜻한가요?",
    "When did cellphones appear?": "핸드폰은 언제 나왔나요?",
    "How heavy is a cellphone?": "핸드폰은 얼마나 무거운가요?",
    "Can cellphones float?": "핸드폰이 물에 뜨나요?",
}
OTHERS = {
    "Why is the sky blue?": "하늘은 왜 파란가요?",
    "Who painted the ceiling?": "누가 천장을 칠했나요?",
    "How do bees find flowers?": "벌은 꽃을 어떻게 찾나요?",
    "Where do penguins live?": "펭귄은 어디에 사나요?",
}
IDIOMS = {
    "Is chess a piece of cake?": "체스는 케이크 한 조각인가요?",
    "Why do actors break a leg?": "배우는 왜 다리를 부러뜨리나요?",
    "Who spilled the beans?": "누가 콩을 쏟았나요?",
    "When should I hit the sack?": "언제 자루를 때려야 하나요?",
}
IDIOMS_MEANT = (
    "체스는 아주 쉬운가요?",
    "배우는 왜 행운을 비나요?",
    "누가 비밀을 말했나요?",
    "언제 자야 하나요?",
)


@pytest.fixture
def translated(curate):
    """Build from texts and their translations. Under a learned rule the agent writes the `better` ones."""
    state = SimpleNamespace(better={}, replies={})

    def translate(payload):
        is_learned = any(rule["id"].startswith(("term-", "learned-")) for rule in payload["rules"])
        question = payload["item"]["question"]
        return {"question": (is_learned and state.better.get(question)) or state.words[question]}

    def reply(call):
        return state.replies[call.schema](call.payload) if call.schema in state.replies else script(call)

    def build(words, first_id=0):
        state.words = words
        rows = [{"id": str(id), "question": text, "task": "open"} for id, text in enumerate(words, first_id)]
        return curate(rows, server)

    script = agents(Translation=translate)
    state.replies["Grouping"] = lambda _: {"causes": []}
    with FakeOpenAI(reply) as server:
        state.build, state.server = build, server
        yield state


def review(built, **decisions):
    """Save a verdict for each `rN`: a corrected question, or None to accept the row."""
    verdicts, questions = [], built.build.questions().by_id
    for name, text in decisions.items():
        item, edited = built.items[f"{name[1:]}-ko"], None
        if text:
            detail = {"edit": name, "before": {"question": item.question}, "after": {"question": text}}
            edited = item.evolve("edit", detail, question=text)
        status = Review(status="edited" if text else "accepted")
        mark = questions[item.id].mark
        verdicts.append(Verdict(id=item.id, basis=item.content_hash(), mark=mark, review=status, item=edited))
    built.build.save_verdicts(verdicts)
    return built.build.folder


def better_phones():
    particles = {"핸드폰을": "휴대전화를", "핸드폰이": "휴대전화가", "핸드폰은": "휴대전화는"}
    return {source: particles[text[:4]] + text[4:] for source, text in PHONES.items()}


def reviewed_phones(translated):
    first, second, *_ = better_phones().values()
    return review(
        translated.build(PHONES | OTHERS), r0=first, r1=second, r2=None, r5="하늘은 어째서 파란가요?"
    )


def questions_of(folder):
    return {item.source_id: item.question for item in Build.open(folder).items() if item.language == "ko"}


def test_a_shared_term_becomes_a_tried_rule_and_accepting_it_redoes_only_unreviewed_rows(translated):
    translated.better = better_phones()
    folder = reviewed_phones(translated)
    result = kobench_json("rules", "propose", folder)
    (proposal,) = result["proposals"]
    assert proposal["guidance"] == 'Write "휴대전화", not "핸드폰".'
    assert (proposal["when"]["pattern"], proposal["when"]["ids"]) == (r"\bcellphones?\b", [])
    assert (proposal["rows"], result["unexplained"]) == (["3", "4"], ["5"])
    assert proposal["trial"] == {"held_back": 1, "matched": 1, "mended": 1, "failed": False}
    assert "3: 핸드폰은 얼마나 무거운가요?" in kobench("rules", "propose", folder).stdout
    before, calls = questions_of(folder), len(translated.server.calls)

    kobench("rules", "accept", folder, "--all")
    asked = [
        call.payload["item"]["question"]
        for call in translated.server.calls[calls:]
        if call.schema == "Translation"
    ]
    assert sorted(asked) == sorted(list(PHONES)[3:])
    assert questions_of(folder) == before | {
        "3": "휴대전화는 얼마나 무거운가요?",
        "4": "휴대전화가 물에 뜨나요?",
    }
    assert not any(map(needs_review, Build.open(folder).items()))
    assert kobench_json("rules", "propose", folder)["proposals"] == []

    # The rule reaches a new row, and the reviewed ones are still spared under other ids.
    translated.better["Is a cellphone safe?"] = "휴대전화는 안전한가요?"
    built = translated.build({"Is a cellphone safe?": "핸드폰은 안전한가요?"} | PHONES | OTHERS)
    assert built.items["0-ko"].question == "휴대전화는 안전한가요?"
    assert (built.items["3-ko"].question, built.items["3-ko"].review.status) == (before["2"], "accepted")


def test_a_paid_model_is_called_only_when_the_user_says_so(translated, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", translated.server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    translated.better = better_phones()
    folder, calls = reviewed_phones(translated), translated.server.calls
    calls.clear()
    done = kobench("rules", "propose", folder)
    assert "--llm openai:m" in done.stderr and "휴대전화" in done.stdout
    assert "2 row(s) are not redone yet" in kobench("rules", "accept", folder, "--all").stderr
    assert not calls
    kobench("rules", "accept", folder, "--all", "--max-calls", 20)
    assert questions_of(folder)["4"] == "휴대전화가 물에 뜨나요?"


def test_accepting_a_rule_does_not_translate_rows_that_were_added_since(translated, tmp_path):
    translated.better = better_phones()
    folder, calls = reviewed_phones(translated), translated.server.calls
    kobench("rules", "propose", folder)
    texts = [*PHONES, *OTHERS, *IDIOMS]
    rows = [{"id": str(id), "question": text, "task": "open"} for id, text in enumerate(texts)]
    write_jsonl(tmp_path / "source.jsonl", rows)
    calls.clear()
    assert "have changed since the build" in kobench("rules", "accept", folder, "--all").stderr
    assert not calls


def test_the_translator_of_a_trial_is_not_shown_the_held_back_edit(translated):
    folder, calls = reviewed_phones(translated), translated.server.calls
    calls.clear()
    kobench("rules", "propose", folder)
    (trial,) = [call for call in calls if call.schema == "Translation"]
    assert better_phones()[trial.payload["item"]["question"]] not in trial.text
    assert trial.payload["rules"][-1]["examples"]


def test_a_rule_that_mends_nothing_is_accepted_only_by_name(translated):
    folder = reviewed_phones(translated)
    (proposal,) = kobench_json("rules", "propose", folder)["proposals"]
    assert (proposal["trial"]["mended"], proposal["trial"]["failed"]) == (0, True)
    assert "failed its trial" in kobench("rules", "accept", folder, "--all", code=2).stderr
    assert proposal["id"] in kobench("rules", "accept", folder, proposal["id"]).stdout


def test_a_pronoun_can_be_a_rules_condition(translated):
    words = {
        "How do you boil an egg?": "당신은 달걀을 어떻게 삶나요?",
        "Where can you see stars?": "당신은 어디에서 별을 보나요?",
        "When do you plant rice?": "당신은 벼를 언제 심나요?",
    }
    first, second, _ = (text.removeprefix("당신은 ") for text in words.values())
    folder = review(translated.build(words | OTHERS), r0=first, r1=second)
    (proposal,) = kobench_json("rules", "propose", folder)["proposals"]
    assert (proposal["rows"], proposal["trial"]["matched"]) == (["2"], 1)


def test_unrelated_edits_make_no_rule(translated):
    edits = (
        "하늘은 어째서 파란가요?",
        "누가 천장화를 그렸나요?",
        "꿀벌은 꽃을 어떻게 찾나요?",
        "펭귄의 서식지는 어디인가요?",
    )
    folder = review(translated.build(OTHERS | PHONES), **{f"r{n}": text for n, text in enumerate(edits)})
    result = kobench_json("rules", "propose", folder)
    assert (result["proposals"], result["unexplained"]) == ([], ["0", "1", "2", "3"])
    assert "nothing to suggest" in kobench("rules", "accept", folder, "--all", code=2).stderr


@pytest.mark.parametrize("generalizes", [True, False])
def test_an_agent_finds_a_cause_that_no_word_shows_and_its_rule_is_tried(translated, generalizes):
    def write(payload):
        seen.extend(case["source"] for case in payload["cases"])
        general = "piece of cake|break a leg|spill(ed)? the beans|hit the sack"
        return {"guidance": "Say what an idiom means.", "pattern": general if generalizes else "|".join(seen)}

    seen = []
    translated.better = dict(zip(IDIOMS, IDIOMS_MEANT, strict=True))
    translated.replies |= {
        "Grouping": lambda _: {"causes": [{"fault": "An idiom is literal.", "cases": [1, 2, 3, 3, 99]}]},
        "Guidance": write,
        "FaultCheck": lambda payload: {"has_fault": payload["translation"] != payload["target"]},
    }
    edits = {f"r{number}": text for number, text in enumerate(IDIOMS_MEANT[:3])}
    folder = review(translated.build(IDIOMS | OTHERS), **edits, r4="하늘은 어째서 파란가요?")
    (proposal,) = kobench_json("rules", "propose", folder)["proposals"]
    assert (proposal["cases"], len(seen)) == (3, 2)
    assert (proposal["trial"]["mended"], proposal["rows"]) == ((1, ["3"]) if generalizes else (0, []))


def test_a_check_that_fails_again_and_again_gets_its_usual_condition(translated):
    words = {f"Name {count} {thing}.": "이름을 9개 대세요." for count, thing in ((3, "birds"), (4, "fish"))}
    folder = translated.build(words | {"Name 5 trees.": "나무 5개를 대세요."} | OTHERS).build.folder
    (proposal,) = kobench_json("rules", "propose", folder)["proposals"]
    assert proposal["id"].startswith("numbers-") and proposal["rows"] == ["0", "1", "2"]


def test_without_its_model_a_build_still_gets_the_evident_rules(translated):
    folder = reviewed_phones(translated)
    translated.replies["Translation"] = lambda _: "no JSON"
    done = kobench("rules", "propose", folder)
    assert "could not be asked" in done.stderr and "matches 1 of 1" in done.stdout
    kobench("rules", "propose", folder, "--llm", "openai:m", "--base-url", translated.server.url, code=1)


@pytest.mark.parametrize(
    ("language", "edits", "guidance"),
    [
        (
            "ko",
            {"셀폰이 왜 뜨거운가요?": "휴대전화가 왜 뜨거운가요?", "핸드폰을 샀나요?": "휴대전화를 샀나요?"},
            'Write "휴대전화", not "셀폰" or "핸드폰".',
        ),
        (
            "ko",
            {"당신의 이름은 뭔가요?": "이름은 뭔가요?", "당신은 어디에 사나요?": "어디에 사나요?"},
            'Leave out "당신" where',
        ),
        (
            "ko",
            {"수도가 어디야?": "수도가 어디예요?", "학교는 어디야?": "학교는 어디예요?"},
            "Use the speech level",
        ),
        (
            "ja",
            {"ケータイは重い？": "携帯電話は重い？", "なぜケータイは熱い？": "なぜ携帯電話は熱い？"},
            'Write "携帯電話"',
        ),
        (
            "es",
            {"¿Pesa el celular?": "¿Pesa el móvil?", "Mi celular suena.": "Mi móvil suena."},
            'Write "móvil"',
        ),
    ],
)
def test_evident_causes(language, edits, guidance):
    cases = [Case(korean(number), old, new, "", ()) for number, (old, new) in enumerate(edits.items())]
    (cause,) = evident_causes(cases, language)
    assert cause.description.startswith(guidance)
    for old, new in edits.items():
        assert cause.shows_in(korean(0, question=old)) and not cause.shows_in(korean(0, question=new))


@pytest.mark.parametrize(
    ("faulty", "condition"),
    [
        ("0 1 2 3", {"pattern": r"\bcellphones?\b"}),
        ("5 6 7", {"subsets": ("other",)}),
        ("0 1 2 3 4 5 6 7 8", {}),
        ("0", None),
    ],
)
def test_a_condition_is_general_or_there_is_none(faulty, condition):
    sources = [
        Item(id=str(id), source_id=str(id), language="en", question=text, subset="other" * (text in OTHERS))
        for id, text in enumerate(PHONES | OTHERS)
    ]
    trigger = learn_trigger(sources, set(faulty.split()))
    assert (trigger and trigger.model_dump(exclude_defaults=True)) == condition


def test_a_composed_set_gets_no_rules_since_none_would_be_read(tmp_path):
    build = make_build(tmp_path / "memory", [korean(1)], settings={"compose": "memory"})
    with pytest.raises(InputError, match="no rulebook"):
        asyncio.run(propose_rules(build))
