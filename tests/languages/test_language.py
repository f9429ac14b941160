import json
import os
import shutil
import subprocess
import sys

import pytest

from kobench.core.items import Constraint, Item
from kobench.evaluation.graders import Grader
from kobench.evaluation.metrics.base import Answer, MetricSettings
from kobench.languages import get_language
from kobench.languages.transcripts import clip_error_rate
from tests.support import ROOT, kobench, write_jsonl

# A code that no table has, so that nothing but the folder can make it known.
TOKI_PONA = """
from kobench.languages.language import AnswerCues, RefusalCues
from kobench.languages.language import Language

LANGUAGE = Language(
    "tok",
    name="Toki Pona",
    read_aloud=lambda text: (text.replace("2", "tu"), []),
    answers=AnswerCues(yes="lon", no="ala", denies_after="li ike"),
    refusals=RefusalCues(declines="mi ken ala"),
)
"""
# In German, this word means "therefore".
ALSO = 'concludes="also"'


def test_a_new_language_is_one_folder(tmp_path):
    copy = shutil.copytree(ROOT / "kobench", tmp_path / "kobench", ignore=shutil.ignore_patterns("content"))
    (copy / "languages/tok").mkdir()
    (copy / "languages/tok/__init__.py").write_text(TOKI_PONA)

    def run(*arguments):
        return kobench(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}, own_process=True).stdout

    def score(metric, *rows):
        path = write_jsonl(tmp_path / "rows.jsonl", [{"id": at, **row} for at, row in enumerate(rows)])
        printed = json.loads(run("score", path, "--metric", metric, "--language", "Toki Pona", "--json"))
        return [item["score"] for item in printed["items"]]

    assert run("verbalize", "--language", "tok", "kili 2").strip() == "kili tu"
    assert score("refusal", {"prediction": "mi ken ala pana."}, {"prediction": "ni li kili."}) == [100, 0]
    rows = [("lon.", "yes"), ("ala.", "yes"), ("A li ike. ni li B.", "B")]
    assert score("yesno", *({"prediction": reply, "reference": key} for reply, key in rows)) == [100, 0, 100]


def test_a_score_depends_only_on_its_own_languages_rules_and_says_which(tmp_path):
    copy = shutil.copytree(ROOT / "kobench", tmp_path / "kobench", ignore=shutil.ignore_patterns("content"))
    script = (
        "from kobench.languages.choices import parse_choice\n"
        "from kobench.languages.language import rules_digest\n"
        "print(parse_choice('I hear B, but also C.', [''] * 4, 'en'), rules_digest('en'), rules_digest('ko'))"
    )

    def read():
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).split()

    before = read()
    (copy / "languages/de").mkdir()
    (copy / "languages/de/__init__.py").write_text(TOKI_PONA.replace("tok", "de").replace('no="ala"', ALSO))
    with (copy / "languages/ko/answers.py").open("a", encoding="utf-8") as rules:
        rules.write("# A comment is no rule.\n")
    assert read() == before and before[0] == b"None"
    with (copy / "languages/ko/words.yaml").open("a", encoding="utf-8") as words:
        words.write("more: 개\n")
    _, english, korean = read()
    assert english == before[1] and korean != before[2]


def test_a_language_without_a_folder_has_no_rules():
    own = get_language("vi")
    assert (own.answers, own.refusals, own.negation) == (None,) * 3


def test_tone_marks_count_in_a_clip_and_spanish_accents_do_not():
    assert clip_error_rate("sáu", "", "sau", "vi") == pytest.approx(100 / 3)
    assert clip_error_rate("qué", "", "que", "es") == 0


@pytest.mark.parametrize(
    ("language", "kind", "arguments"),
    [
        ("vi", "detectable_format:constrained_response", {}),
        ("th", "length_constraints:number_words", {"num_words": 3, "relation": "at least"}),
    ],
)
def test_an_instruction_that_needs_missing_rules_is_unscored(language, kind, arguments):
    item = Item(
        id="1", source_id="1", language=language, constraints=(Constraint(type=kind, arguments=arguments),)
    )
    measured = Grader("ifeval", MetricSettings()).by_rules(item, Answer("สวัสดีครับ"))
    assert measured.statistics is None and "ifeval has no rules" in measured.detail["unscored"]


@pytest.mark.parametrize(("audio", "followed"), [(None, 0), ("clip.wav", 1)])
def test_an_english_prompt_is_repeated_as_heard_only_if_it_has_audio(audio, followed):
    repeat = Constraint(
        type="combination:repeat_prompt", arguments={"prompt_to_repeat": "Name 3 fruits, briefly."}
    )
    item = Item(id="1", source_id="1", language="en", audio=audio, constraints=(repeat,))
    grader = Grader("ifeval", MetricSettings())
    assert grader.by_rules(item, Answer("Name three fruits briefly. Apple.")).statistics[0] == followed
    assert grader.by_rules(item, Answer("Name four fruits briefly. Apple.")).statistics[0] == 0
