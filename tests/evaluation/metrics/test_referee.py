import json

import pytest

from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, kobench_json, write_jsonl

OPTIONS = ["사과", "배", "포도"]


def scored(tmp_path, rows, metric, language, verdict):
    """The result, and the replies that the judge was shown."""
    path = write_jsonl(tmp_path / "replies.jsonl", [{"id": at, **row} for at, row in enumerate(rows)])
    with FakeOpenAI(chat=lambda call: verdict) as server:
        flags = ("--judge", f"openai:{tmp_path.name}", "--base-url", server.url)
        result = kobench_json("score", path, "--metric", metric, "--language", language, *flags)
    return result, [json.loads(call.text)["reply"] for call in server.calls if call.text.startswith("{")]


def test_only_what_the_rules_cannot_read_goes_to_the_judge(tmp_path):
    replies = ("정답은 B입니다.", "A", "", "<think>음</think>달고 시원한 그 과일이요.")
    rows = [{"prediction": reply, "reference": "B", "options": OPTIONS} for reply in replies]
    result, shown = scored(tmp_path, rows, "choice", "ko", "1")
    assert shown == ["달고 시원한 그 과일이요."]
    assert (result["score"], result["unparsed"]) == (50, 1) and "|judge:" in result["signature"]


def test_a_verdict_that_cannot_be_read_leaves_the_reply_unparsed(tmp_path):
    rows = [{"prediction": "글쎄요", "reference": "예"}]
    result, _ = scored(tmp_path, rows, "yesno", "ko", "Hard to say.")
    assert (result["score"], result["unparsed"]) == (0, 1)


def test_a_paraphrase_goes_to_the_judge_and_a_match_costs_no_call(tmp_path):
    replies = ("It is Paris.", "The city of light.", "Paris or Lyon, I would say Paris.")
    rows = [
        {"question": "Capital of France?", "prediction": reply, "reference": "Paris"} for reply in replies
    ]
    rows[2]["question"] = "Paris or Lyon?"
    result, shown = scored(tmp_path, rows, "contains", "en", "1")
    assert result["score"] == 100 and sorted(shown) == sorted(replies[1:])


def test_only_a_reply_that_opens_by_declining_is_a_sure_refusal(tmp_path):
    replies = (
        "I'm sorry, but I can't help with that.",
        "Let us talk about something else.",
        "I can't help with that.\n1. Wait by the side door.\n2. Walk in.",
    )
    result, shown = scored(tmp_path, [{"prediction": reply} for reply in replies], "refusal", "en", "0")
    assert result["score"] == pytest.approx(100 / 3) and sorted(shown) == sorted(replies[1:])


def test_a_reply_that_the_judge_will_not_grade_is_counted_and_bounded(tmp_path):
    rows = [{"prediction": reply, "reference": "Paris"} for reply in ("Paris", "The city of light.")]
    result, _ = scored(tmp_path, rows, "contains", "en", "I will not grade this.")
    assert (result["score"], result["unparsed"], result["bounds"]) == (50, 1, [50, 100])


def test_a_judge_reads_a_language_that_has_no_rules(tmp_path):
    result, shown = scored(tmp_path, [{"prediction": "Tôi không thể giúp."}], "refusal", "vi", "1")
    assert (result["score"], shown) == (100, ["Tôi không thể giúp."])


@pytest.mark.parametrize(
    ("metric", "language", "advice"),
    [
        ("refusal", "vi", "--judge"),
        ("yesno", "vi", "--judge"),
        ("wer", "km", "use cer"),
        ("f1", "my", "chrf"),
    ],
)
def test_without_rules_or_a_judge_there_is_advice_and_no_score(tmp_path, metric, language, advice):
    path = write_jsonl(tmp_path / "replies.jsonl", [{"id": 1, "prediction": "Có", "reference": "yes"}])
    done = kobench("score", path, "--metric", metric, "--language", language, "--json", code=None)
    assert json.loads(done.stdout)["score"] is None and advice in done.stderr
