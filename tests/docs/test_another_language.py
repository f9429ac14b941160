"""Runs docs/another-language.md as a reader would, with scripted agents and a scripted model."""

from kobench.core.builds import Build
from kobench.core.runs import Run
from kobench.curation.packs import read_pack
from tests.docs.pages import follow
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI, text_of
from tests.support import kobench, kobench_json, write_jsonl

_FIXED = [f"Câu trả lời của tôi là {word}." for word in ("có", "không", "có thể")]
# Model-written.
VIETNAMESE = {
    "Is the sun a star?": "Mặt trời có phải là một ngôi sao không?",
    "Which is a fruit?": "Thứ nào là trái cây?",
    "rice": "gạo",
    "mango": "xoài",
    "How many days are in 2 weeks?": "2 tuần có bao nhiêu ngày?",
    "Which planet has no moon and is closest to the sun?": (
        "Hành tinh nào không có mặt trăng và gần mặt trời nhất?"
    ),
    "Mercury": "Sao Thủy",
    'Is tea healthy? Answer with one of: "My answer is yes.", "My answer is no.", "My answer is maybe."': (
        f"Trà có tốt cho sức khỏe không? Hãy trả lời bằng một trong các câu: {' '.join(_FIXED)}"
    ),
}
RIGHT_REPLIES = {
    "sun-vi": "Có, đúng vậy.",
    "fruit-vi": "Đáp án là B.",
    "weeks-vi": "Hai tuần có mười bốn ngày.",
    "planet-vi": "Sao Thủy.",
    "tea-vi": _FIXED[0],
}


def test_the_how_to_builds_evaluates_and_releases_a_set_in_a_language_with_no_folder(tmp_path):
    build, translate = Build(tmp_path / "builds/questions-vi"), agents(VIETNAMESE)

    def chat(call):
        if call.body["model"] == "gpt-audio-1.5":
            return "Tôi nghĩ mặt trời đúng là như thế."
        return translate(call) if call.schema else '{"reason": "scripted", "score": 1}'

    with FakeOpenAI(chat) as server:
        env = {"OPENAI_API_KEY": "sk-test-0123456789", "OPENAI_BASE_URL": server.url}
        for command in follow("another-language.md", tmp_path):
            kobench(*command, cwd=tmp_path, env=env)
    items, pack = {item.id: item for item in build.items()}, read_pack(tmp_path / "release")
    assert len(items) == 10 and not any(item.flags for item in items.values())
    assert items["weeks-vi"].spoken == "hai tuần có bao nhiêu ngày?"
    assert pack == read_pack(build.folder) and pack.written_by.startswith("model-written")

    sent = {call.body["model"]: "" for call in server.calls}
    for call in server.calls:
        sent[call.body["model"]] += "\n".join(map(text_of, call.messages))
    assert pack.prompts.yesno in sent["gpt-audio-1.5"] and pack.prompts.choice in sent["gpt-audio-1.5"]
    judged = [call.text for call in server.calls if "Tôi nghĩ" in call.text]
    assert any("ngôi sao không" in text for text in judged)

    replies = [{"id": name, "prediction": reply} for name, reply in RIGHT_REPLIES.items()]
    model = f"replies:{write_jsonl(tmp_path / 'replies.jsonl', replies)}"

    def scored(out):
        flags = ["--benchmark", tmp_path / "release", "--language", "vi", "--out", tmp_path / out]
        results = kobench_json("eval", "--model", model, *flags)["results"]
        return results, {result.signature for result in Run(tmp_path / out).manifest().results}

    results, signatures = scored("right")
    assert {result["score"] for result in results} == {100} and sum(result["n"] for result in results) == 5
    path = tmp_path / "release" / "language.yaml"
    path.write_text(path.read_text("utf-8").replace("yes_words:\n", "yes_words:\n- dạ\n"), "utf-8")
    assert scored("edited")[1] != signatures
