"""Published scores stand apart from measured ones, and only beside a full run under the same protocol."""

import pytest

from tests.support import kobench, kobench_json, write_jsonl, write_tone

# The size of KoALa-Bench's Zeroth set, and one row of its leaderboard.
ROWS, MODEL, SCORE = 457, "Qwen3-Omni-30B-A3B-Instruct", 3.33
SENTENCE = "오늘은 날씨가 맑습니다"


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Evaluate replies to a copy of the set. The first adds a Latin word, which KoALa's scorer drops."""
    monkeypatch.chdir(tmp_path)

    def run(*flags, rows=ROWS, replies=ROWS, has_prompts=True):
        row = {"raw": "audio/1.wav", "question_ko": SENTENCE}
        manifest = tmp_path / "copy/ASR/zeroth_korean_test_clean.jsonl"
        write_jsonl(manifest, [row | {"index": f"z{number}"} for number in range(rows)])
        write_tone(tmp_path / "copy/audio/1.wav")
        if has_prompts:
            (tmp_path / "copy/prompts.yaml").write_text("asr: [{prompt: Write it down.}]")
        said = [f"{SENTENCE} zzzzzzzzzz", *[SENTENCE] * (min(rows, replies) - 1)]
        write_jsonl(
            tmp_path / "r.jsonl", [{"id": f"z{n}", "prediction": text} for n, text in enumerate(said)]
        )
        asked = ("--benchmark", "koala-asr/zeroth", "--data", "copy", *flags)
        model = ("--model", "replies:r.jsonl", "--name", "mine")
        return kobench("eval", *model, *asked, "--out", "run", code=int(replies < rows)).stdout

    return run


def test_a_full_run_has_the_published_rows_beside_it_and_never_among_its_ranks(tmp_path, evaluate):
    assert "Official score" in evaluate()
    board = kobench_json("leaderboard", "run")
    [entry] = board["leaderboard"]
    assert (entry["model"], entry["rank"], entry["official_score"]) == ("mine", 1, 0) and entry["score"] > 0
    [row] = (row for row in board["published"] if row["model"] == MODEL)
    assert row["score"] == SCORE and "KoALa-Bench" in row["source"]
    [differing] = board["scorers_differ"]
    assert (differing["id"], differing["official_score"]) == ("z0", 0) and differing["score"] > 0

    kobench("report", "run", "--no-audio")
    for text in (kobench("leaderboard", "run").stdout, (tmp_path / "report/index.html").read_text("utf-8")):
        measured, _, published = text.partition("Published scores")
        assert "Official score" in measured and MODEL not in measured
        assert MODEL in published and row["source"] in published and "two scorers differ" in published


@pytest.mark.parametrize(
    ("flags", "copy"),
    [
        (["--limit", 456], {}),
        (["--system-prompt", "Be brief."], {}),
        ([], {"rows": 40}),
        ([], {"replies": 456}),
        ([], {"has_prompts": False}),
    ],
    ids=["a sample", "another prompt", "a partial copy", "a missing reply", "kobench's wording"],
)
def test_any_other_run_has_no_published_row(evaluate, flags, copy):
    evaluate(*flags, **copy)
    board = kobench_json("leaderboard", "run")
    assert board["leaderboard"][0]["official_score"] is not None and board["published"] == []
