"""What a release promised: the names that its user docs show, and what it stored. Fixtures never change."""

import json
import shutil
from pathlib import Path

import pytest

from kobench.core.builds import Build
from tests.compatibility.surface import surface
from tests.support import kobench, kobench_json, write_jsonl

HERE = Path(__file__).parent


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(HERE / "v1", tmp_path / "v1")


def offline(stored):
    """The server that the fixture's calls were made to, and a budget that lets no request leave."""
    (url,) = json.loads((stored / "build" / "build.json").read_bytes())["settings"]["base_urls"]
    return ["--base-url", url, "--max-calls", 0]


def korean_items(stored):
    items = (item for item in Build.open(stored / "build").items() if item.language == "ko")
    return [(item.id, item.question, item.review and item.review.status) for item in items]


REVIEWED = [
    ("cat-ko", "누가 야옹 하나요?", "accepted"),
    ("dog-ko", "누가 멍멍 하나요?", "edited"),
    ("bee-ko", "누가 윙윙대나요?", None),
]


def test_the_released_commands_flags_and_api_are_still_there():
    pinned, current = set((HERE / "surface.txt").read_text().splitlines()), set(surface())
    assert pinned - current == set(), "a released name is gone"


def test_a_stored_build_and_its_review_open_whole(stored):
    assert korean_items(stored) == REVIEWED
    assert {drop.id: drop.code for drop in Build.open(stored / "build").dropped()} == {
        "cow-en": "pair_rejected",
        "cow-ko": "rejected",
        "dots-ko": "no_words",
    }
    status = kobench_json("review", "status", stored / "build")
    assert [status[name] for name in ("accepted", "edited", "rejected", "pending")] == [1, 1, 1, 1]


def test_a_stored_build_is_rebuilt_with_no_call_and_keeps_its_reviews(stored):
    command = [
        "curate",
        "--source",
        "source.jsonl",
        "--out",
        "build",
        "--tts",
        "openai:voice",
        "--asr",
        "none",
    ]
    result = kobench_json(*command, "--takes", 1, *offline(stored), cwd=stored)
    assert {"build": "build", "items": 3, "dropped": 2, "flagged": 0}.items() <= result.items()
    assert korean_items(stored) == REVIEWED


@pytest.mark.parametrize("benchmark", ["build", "release"])
def test_a_stored_runs_replies_are_reused(stored, benchmark):
    command = ["eval", "--model", "openai:model", "--benchmark", benchmark, "--out", "run"]
    printed = kobench_json(*command, "--conditions", "speech,text", *offline(stored), cwd=stored)
    keys = ("benchmark", "language", "condition", "metric", "n", "errors")
    first, *_, last = printed["results"]
    assert printed["run"] == "run" and len(first["ci95"]) == 2
    assert [first[key] for key in keys] == ["source", "en", "speech", "contains", 3, 0]
    assert (first["score"], round(last["score"])) == (100, 33)


def test_a_stored_run_is_compared_and_reported(stored):
    (gap,) = kobench_json("gap", stored / "run")["gaps"]
    scores = ("source_score", "target_score", "gap", "language_gap", "speech_gap")
    assert [round(gap[name]) for name in scores] == [100, 33, 67, 67, 0]
    assert [gap[name] for name in ("benchmark", "metric", "language", "pairs")] == [
        "source",
        "contains",
        "ko",
        3,
    ]
    assert gap["ci95"][0] < gap["gap"] and 0 < gap["p_value"] <= 1
    kobench("report", stored / "run", "--out", stored / "report")
    assert "source" in (stored / "report" / "index.html").read_text(encoding="utf-8")


def test_the_keys_of_score(tmp_path):
    path = write_jsonl(
        tmp_path / "replies.jsonl", [{"id": "a", "prediction": "서울입니다", "reference": "서울"}]
    )
    printed = kobench_json("score", path, "--metric", "contains", "--language", "ko")
    assert {"metric", "score", "ci95", "n", "unparsed", "signature", "items"} <= printed.keys()
    assert {"id": "a", "score": 100}.items() <= printed["items"][0].items()


def test_doctor_names_keys_without_showing_them():
    done = kobench("doctor", "--json", env={"OPENAI_API_KEY": "sk-test-0123456789"})
    assert json.loads(done.stdout)["set"]["OPENAI_API_KEY"] is True and "sk-test" not in done.stdout
