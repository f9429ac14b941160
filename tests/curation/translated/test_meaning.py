"""Bounds, glossaries and rules, for an author's translations and the agent's. The texts are model-written."""

from pathlib import Path

import pytest

from kobench.core.items import Constraint, Item
from kobench.curation.translated.checks import check_translation
from kobench.curation.translated.wording import bound_of
from kobench.languages.quantities import bounds_in
from tests.curation.translated.test_checks import codes
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, read_jsonl, shared, write_jsonl, write_tone

CASES = Path(__file__).parent / "cases"
RAIN = read_jsonl(CASES / "faulty.jsonl")[1]


def test_sound_translations_pass_and_faulty_ones_are_flagged(curate):
    built = curate(read_jsonl(CASES / "sound.jsonl") + read_jsonl(CASES / "faulty.jsonl"))
    found = {
        name: {flag.code for flag in item.flags if flag.stage in ("rules", "check")}
        for name, item in built.items.items()
    }
    assert len(found) == 20 and {name: each for name, each in found.items() if each} == {
        "capital-letters-ko": {"all-capitals"},
        "reversed-bound-ko": {"bound", "constraint_bound"},
    }


def test_a_check_that_does_not_know_the_language_says_so(curate):
    built = curate(read_jsonl(CASES / "vietnamese.jsonl"), language="vi")
    flags = [(name, flag) for name, item in built.items.items() for flag in item.flags]
    checked = {name: flag.code for name, flag in flags if flag.stage == "check"}
    assert checked == {"5-vi": "numbers", "6-vi": "leftover_english"}
    notes = "\n".join(built.summary.notes)
    assert "negation did not run" in notes and "numbers in words" not in notes
    check = next(event for event in built.items["4-vi"].history if event.stage == "check")
    assert check.detail["not_run"] == ["negation", "bounds"]
    assert codes("Name 3 rivers.", "Hãy kể tên 7 con sông.", language="vi") == {"numbers"}


@pytest.mark.parametrize(
    ("english", "korean"),
    [
        ("Answer in no more than 100 words.", "100단어를 넘지 않게 답하세요."),
        ("Use fewer than 5 sentences.", "4문장 이하로 쓰세요."),
        ("Do not use it more than twice.", "3번 이상 쓰지 마세요."),
        ("Write 300+ words and do not use commas.", "쉼표를 쓰지 말고 최소 300단어로 쓰세요."),
        ("Write at least 300 words and do not use commas.", "300단어 이상 쓰되 쉼표는 쓰지 마세요."),
        ("The trip takes two weeks. Plan it.", "여행은 14일 걸립니다. 계획을 세워 주세요."),
        ("The film lasts an hour and a half. When does it end?", "영화는 90분입니다. 언제 끝나나요?"),
        ("It takes 90 minutes. Is that long?", "1시간 30분 걸려요. 긴가요?"),
        ("What was music like in the '80s?", "1980년대 음악은 어땠나요?"),
        ("What was music like in the 1980s?", "80년대 음악은 어땠나요?"),
        ("What do high school seniors study?", "고3은 무엇을 공부하나요?"),
        ("Name the four seasons.", "사계절을 말해 보세요."),
        ("How did Covid change schools?", "코로나19는 학교를 어떻게 바꿨나요?"),
        ("Who wrote Gone with the Wind?", "Gone with the Wind는 누가 썼나요?"),
        ("Where did Homo sapiens arise?", "Homo sapiens는 어디에서 나타났나요?"),
        ("What does git reset hard do?", "git reset hard는 무엇을 하나요?"),
        ('What does "break the ice" mean?', "break the ice는 무슨 뜻인가요?"),
        ("What is H2O made of?", "물은 무엇으로 이루어져 있나요?"),
        ("What is two plus three?", "이 더하기 삼은 얼마인가요?"),
        ("Isn't Paris in France?", "파리는 프랑스에 있지요?"),
        ("Do not forget the title.", "제목을 꼭 넣으세요."),
        ("Is 10^5 m over 2 km?", "10⁵미터는 2킬로미터가 넘나요?"),
        ("What freezes at -5°C?", "영하 5도에서 무엇이 어나요?"),
        ("Which claim is false?", "잘못된 주장은 무엇인가요?"),
        ("Why is this soup bland?", "이 국은 왜 맛없나요?"),
        ("Keep it under 100 words.", "100단어가 되지 않게 써 주세요."),
        ("Write at least 200 and at most 300 words.", "200~300단어로 써 주세요."),
        ("Spread the payments over 12 months.", "12개월로 나눠 내세요."),
        ("Name the 3 largest companies.", "최대 기업 3곳을 말해 보세요."),
        ("Who ruled Spain in the 1500s?", "16세기에 스페인을 다스린 사람은 누구인가요?"),
        ("The train leaves at a quarter to five.", "기차는 4시 45분에 떠나요."),
        ("Who was Louis XVIII?", "루이 18세는 누구였나요?"),
        ("What do tenth graders study?", "고등학교 1학년은 무엇을 배우나요?"),
        ("What does kubectl get pods show?", "kubectl get pods는 무엇을 보여 주나요?"),
        ("Why do I wake at 1 a.m.?", "왜 밤 1시에 깰까요?"),
    ],
)
def test_a_restatement_is_no_fault(english, korean):
    assert codes(english, korean) == set()


@pytest.mark.parametrize(
    ("english", "korean", "code"),
    [
        ("List at least 7 fruits.", "과일 일곱 가지를 나열하세요.", "bound"),
        ("Write 50 words about rain.", "비에 대해 50단어 이상 써 주세요.", "bound"),
        ("The bus leaves at 7 pm.", "버스는 오전 일곱 시에 떠나요.", "numbers"),
        ("The bus leaves at 6am.", "버스는 18시에 떠나요.", "numbers"),
        ("Name at least 3 rivers.", "강을 3개 이하로 말해 보세요.", "bound"),
        ("Which cities have under 500 people?", "인구가 500명이 넘는 도시는 어디인가요?", "bound"),
        ("What can I cook in half an hour?", "40분 안에 만들 수 있는 요리는 무엇인가요?", "numbers"),
        ("Which band led in the sixties?", "1970년대에는 어느 밴드가 앞섰나요?", "numbers"),
        ("What is taught in second grade?", "5학년에는 무엇을 배우나요?", "numbers"),
        ("Who can lift 70 kg?", "누가 70그램을 들 수 있나요?", "numbers"),
        ("Is 8 miles far?", "8km는 먼가요?", "numbers"),
        ("What is 9 plus 2?", "9 - 2는 얼마인가요?", "numbers"),
        ("What freezes at -5°C?", "5도에서 무엇이 어나요?", "numbers"),
        ("Which claim is false?", "옳은 주장은 무엇인가요?", "negation"),
        ("Who painted this picture?", "这幅画是谁画的呢?", "wrong_language"),
        ("Is CO2 a gas?", "CO3는 기체인가요?", "numbers"),
        ("What grew in the last decade?", "지난 11년 동안 무엇이 성장했나요?", "numbers"),
        ("Name some fruits.", "과일을 5개 말해 보세요.", "numbers"),
        ("The trip takes two weeks. Plan it.", "여행은 10일 걸립니다. 계획을 세워 주세요.", "numbers"),
        ("Which is the longest river?", "the longest river는 어느 것인가요?", "leftover_english"),
    ],
)
def test_a_near_miss_is_still_caught(english, korean, code):
    assert code in codes(english, korean)


@pytest.mark.parametrize(
    ("korean", "flagged"),
    [("50단어 이하로", False), ("51단어 미만으로", False), ("50단어 미만으로", True), ("50단어로", True)],
)
def test_the_prompt_must_ask_for_the_very_bound_that_is_scored(korean, flagged):
    words = Constraint(type=RAIN["instruction_id_list"][0], arguments=RAIN["kwargs"][0])
    source = Item(id="a", source_id="a", language="en", question=RAIN["question"], constraints=(words,))
    target = source.replace(language="ko", question=f"비를 {korean} 묘사해 주세요.")
    assert ("constraint_bound" in [flag.code for flag in check_translation(source, target)]) == flagged


@pytest.mark.parametrize(
    ("english", "german", "flagged"),
    [
        ("Write an ad that sells.", "Schreibe eine Werbung, die verkauft.", True),
        ("Write an ad that sells.", "Schreibe eine gut verkaufende Werbung.", True),
        ("Write an ad that sells.", "Schreibe eine gutgemachte Werbung.", False),
        ("Write an ad, please.", "Schreibe eine Werbung, bitte.", False),
    ],
)
def test_a_translation_may_not_make_one_instruction_break_another(english, german, flagged):
    def item(language, request, word):
        constraints = (
            Constraint(type="combination:repeat_prompt", arguments={"prompt_to_repeat": request}),
            Constraint(type="punctuation:no_comma"),
            Constraint(type="keywords:forbidden_words", arguments={"forbidden_words": [word]}),
        )
        return Item(id="a", source_id="a", language=language, question=request, constraints=constraints)

    flags = check_translation(item("en", english, "good"), item("de", german, "gut"))
    assert ("constraint_conflict" in [flag.code for flag in flags]) == flagged


def test_bounds_are_read_as_ifevals_authors_scored_them():
    agree = [
        any(each.is_floor == bound.is_floor and abs(each.edge - bound.edge) <= 1 for each in near)
        for row in read_jsonl(shared("ifeval-gpt4", "input_data.jsonl"))
        for arguments in row["kwargs"]
        if (bound := bound_of(Constraint(type="", arguments=arguments)))
        if (near := [each for each in bounds_in(row["prompt"], "en") if abs(each.number - bound.number) <= 1])
    ]
    assert len(agree) > 100 and sum(agree) / len(agree) >= 0.97


def test_the_agent_is_told_of_a_flipped_bound_and_mends_it(curate):
    def translate(payload):
        return {"question": f"비를 50단어 {'이하로' if 'problems' in payload else '이상으로'} 묘사해 주세요."}

    with FakeOpenAI(agents(Translation=translate)) as server:
        built = curate([{name: value for name, value in RAIN.items() if name != "question_ko"}], server)
    repair = [call for call in server.calls if call.schema == "Translation"][1]
    assert "at most 50" in repair.payload["problems"][0]
    assert "이하" in built.items["reversed-bound-ko"].question and built.codes("reversed-bound-ko") == []


def test_an_author_edits_the_arguments(curate):
    word = {"instruction_id_list": ["keywords:existence"], "kwargs": [{"keywords": ["river"]}]}
    word |= {"question": "Use the word river.", "question_ko": "강이라는 단어를 쓰세요."}
    flipped = RAIN | {"kwargs_ko": [{"num_words": 50, "relation": "at least"}]}
    built = curate([word | {"id": "a"}, word | {"id": "b", "kwargs_ko": [{"keywords": ["강"]}]}, flipped])
    assert (built.codes("a-ko"), built.codes("b-ko")) == (["constraint_argument"], [])
    assert not built.items["b-ko"].meaning_changed and built.items["reversed-bound-ko"].meaning_changed


def test_a_prompt_that_was_only_heard_can_be_repeated(curate, tmp_path):
    asked, korean = "Name 3 uses of CO2.", "CO2의 용도 3개를 말해 주세요."
    row = {"id": "r", "instruction_id_list": ["combination:repeat_prompt"]}
    row |= {"question": f"{asked} First repeat the request.", "kwargs": [{"prompt_to_repeat": asked}]}
    row |= {"question_ko": f"{korean} 먼저 요청을 반복하세요.", "kwargs_ko": [{"prompt_to_repeat": korean}]}
    built = curate([row])
    replies = write_jsonl(tmp_path / "r.jsonl", [{"id": "r-ko", "prediction": built.items["r-ko"].spoken}])
    command = ["eval", "--model", f"replies:{replies}", "--benchmark", built.build.folder, "--language", "ko"]
    assert kobench_json(*command, "--out", tmp_path / "run")["results"][0]["score"] == 100


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.csv", "English,Korean\ncell,세포\ncell wall,세포벽\nUS,미국 | 미합중국\n"),
        ("g.yaml", "cell: 세포\ncell wall: 세포벽\nUS: [미국, 미합중국]\n"),
        ("g.yml", "cell: 세포\ncell wall: 세포벽\nUS: 미국 | 미합중국\n"),
    ],
)
def test_a_glossary_is_sent_and_checked(curate, tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    rows = [
        {"id": "own", "question": "Do cells divide?", "question_ko": "셀은 분열하나요?"},
        {"id": "alias", "question": "Tell us about the US.", "question_ko": "미합중국에 대해 말해 주세요."},
        {"id": "agent", "question": "What is a Cell wall?"},
    ]

    def translate(payload):
        return {"question": "세포벽이란 무엇인가요?" if "problems" in payload else "세포막이란 무엇인가요?"}

    with FakeOpenAI(agents(Translation=translate)) as server:
        built = curate([row | {"task": "open"} for row in rows], server, glossary=tmp_path / name)
    first, second = (call.payload for call in server.calls if call.schema == "Translation")
    assert first["rules"][0]["examples"] == [{"source": "cell wall", "target": "세포벽"}]
    assert "세포벽" in second["problems"][0]
    assert [built.codes(f"{row['id']}-ko") for row in rows] == [["glossary"], [], []]


def test_a_korean_set_gets_its_english_control(tmp_path):
    rows = [
        {"id": "a", "question": "한국의 수도는 어디인가요?", "answer": "서울"},
        {"id": "b", "question": "강 3개를 말해 보세요.", "task": "open", "question_en": "Name 7 rivers."},
        {"id": "c", "question": "김치는 맵나요?", "task": "open", "question_en": "Is 김치 spicy?"},
    ]
    words = {rows[0]["question"]: "What is the capital of Korea?", "서울": "Seoul"}
    out = tmp_path / "build"
    with FakeOpenAI(agents(words)) as server:
        command = ["curate", "--source", write_jsonl(tmp_path / "ko.jsonl", rows), "--language", "en"]
        command += ["--llm", "openai:m", "--tts", "espeak", "--asr", "none", "--base-url", server.url]
        assert kobench_json(*command, "--out", out)["items"] == 3
        asked = next(call for call in server.calls if call.schema == "Translation")
        assert (asked.payload["source_language"], asked.payload["language"]) == ("Korean", "English")
        server.chat = lambda call: "Seoul" if call.text.isascii() else "부산"
        command = ["eval", "--model", "openai:m", "--base-url", server.url, "--conditions", "speech,text"]
        kobench(*command, "--benchmark", out, "--out", tmp_path / "run", "--metric", "contains", "--limit", 1)
    flags = {
        item["id"]: [f["code"] for f in item.get("flags", ())] for item in read_jsonl(out / "items.jsonl")
    }
    assert (flags["a-en"], flags["b-en"], flags["c-en"]) == ([], ["numbers"], ["leftover_source"])
    (gap,) = kobench_json("gap", tmp_path / "run")["gaps"]
    assert (gap["language"], gap["source_score"], gap["language_gap"]) == ("ko", 100, 100)


def test_english_tts_replaces_the_sources_recording_and_an_authors_own_is_kept(curate, tmp_path):
    row = {"id": "q", "question": "Why?", "task": "open", "question_ko": "왜요?"}
    row |= {
        "audio": str(write_tone(tmp_path / "en.wav")),
        "audio_ko": str(write_tone(tmp_path / "ko.wav", 300)),
    }

    def kinds(built):
        return {voice.language: voice.kind for voice in built.build.manifest().voices}

    assert kinds(curate([row])) == {"en": "recording", "ko": "recording"}
    built = curate([row], english_tts="espeak")
    assert kinds(built) == {"en": "formant", "ko": "recording"} and built.items["q-ko"].check is not None
    kobench("release", built.build.folder, "--out", tmp_path / "release", "--include-flagged")
    card = (tmp_path / "release" / "README.md").read_text(encoding="utf-8")
    assert f"| {built.items['q-en'].facts.voice_licence[:3]}" in card and "| ko | recording |" in card
