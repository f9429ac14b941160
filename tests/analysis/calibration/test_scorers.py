"""`kobench calibrate RUN`, on a scorer that misses every fifth right Korean answer."""

import csv
import json

import openpyxl
import pytest

from tests.fakes.label_studio import TOKEN, FakeStudio
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.reports.planted import Planted
from tests.support import kobench, kobench_json

QUESTIONS = 100
KEYS = ("corrected_gap", "corrected_ci95", "corrected_language_gap", "corrected_language_ci95")


def planted(folder, languages=("en", "ko"), *, modes=("speech", "text"), word="right", misses=True, **about):
    """The model is right on nine in ten, in both languages: there is no true gap."""
    run = Planted(**about)
    for language in languages:
        missed = [misses and language == "ko" and n % 5 == 1 for n in range(QUESTIONS)]
        for mode in modes:
            run.add(
                language,
                [n % 10 > 0 and not missed[n] for n in range(QUESTIONS)],
                mode,
                item=lambda n: {"question": f"question {n}", "answers": ("42",)},
                reply=lambda n: {"text": f"={word} {n}" if n % 10 else "wrong"},
                score=lambda n, missed=missed: {"unparsed": missed[n], "signature": f"misses:{misses}"},
            )
    return run.write(folder).folder


def verdict(call):
    return {"reason": "", "verdict": int("right" in call.text)} if '"reply"' in call.text else "OK"


@pytest.fixture
def judged():
    """Returns what was printed, and the calls that were made."""

    def calibrate(*runs, chat=verdict, sample=60, code=0, flags=("--json",)):
        server.chat, server.calls = chat, []
        judge = ("--judge", "openai:judge", "--judge-arg", f"base_url={server.url}")
        done = kobench("calibrate", *runs, *judge, "--sample", sample, *flags, code=code)
        return done.stdout, [call for call in server.calls if '"reply"' in call.text]

    with FakeOpenAI() as server:
        yield calibrate


def gap_of(*runs):
    [gap] = kobench_json("gap", *runs)["gaps"]
    return gap, [each["code"] for each in gap["caveats"]]


@pytest.fixture
def run(tmp_path):
    return planted(tmp_path / "run")


def test_a_judges_labels_take_the_scorers_gap_out(judged, run):
    gap, caveats = gap_of(run)
    assert (gap["gap"], caveats, [gap[key] for key in KEYS]) == (20, ["unparsed"], [None] * 4)
    assert "kobench calibrate RUN --judge" in gap["caveats"][0]["message"]

    printed, calls = judged(run)
    # A reply that is the same under speech and text is asked about once.
    assert len(calls) == 120
    english, korean = json.loads(printed)["languages"]
    assert (english["misses"], english["false_passes"], korean["false_passes"], korean["n"]) == (0, 0, 0, 120)
    assert korean["miss_rate_ci95"][0] < 100 * 2 / 9 < korean["miss_rate_ci95"][1]
    assert {int(each["reply"].split()[1]) % 5 for each in korean["examples"]} == {1}
    gap, caveats = gap_of(run)
    assert (gap["gap"], gap["corrected_by"], gap["corrected_labelled"]) == (20, "openai:judge", 60)
    assert gap["corrected_ci95"][0] < 0 < gap["corrected_ci95"][1] < 12
    assert gap["corrected_language_gap"] == pytest.approx(0, abs=1)
    assert (gap["diagnosis"]["code"], caveats) == ("scorer", [])

    printed, calls = judged(run, sample=70, flags=())
    assert len(calls) == 20
    assert "the labels of openai:judge" in printed and "=right" in printed


def test_labels_go_stale_with_the_replies(judged, run):
    judged(run, sample=10)
    gap, caveats = gap_of(planted(run, word="right!"))
    assert "stale_labels" in caveats and [gap[key] for key in KEYS] == [None] * 4
    assert judged(run, sample=10)[1]
    assert gap_of(run)[0]["corrected_gap"] is not None


def test_labels_are_set_against_a_new_scorers_verdicts(judged, run):
    judged(run)
    gap, caveats = gap_of(planted(run, misses=False))
    assert (gap["gap"], gap["corrected_gap"], gap["corrected_labelled"], caveats) == (0, 0, 60, [])


def test_languages_in_separate_runs_get_the_same_correction(judged, run, tmp_path):
    parts = [planted(tmp_path / language, [language]) for language in ("ko", "en")]
    judged(run, sample=20), judged(*parts, sample=20)
    assert gap_of(*parts) == gap_of(run)


def test_one_language_has_errors_but_no_gap(judged, tmp_path):
    found = json.loads(judged(planted(tmp_path, ["ko"]), sample=20)[0])
    assert (found["languages"][0]["misses"] > 0, found["gaps"]) == (True, [])


def test_a_failed_call_is_no_label(judged, run):
    def failing(call):
        return http_error(400) if "wrong" in call.text and '"reply"' in call.text else verdict(call)

    assert json.loads(judged(run, chat=failing, sample=40, code=1)[0])["unlabelled"] > 0
    assert "partial_labels" in gap_of(run)[1]
    judged(run, sample=40)
    assert gap_of(run)[1] == []


def test_people_label_the_judges_sample_in_a_workbook_and_outrank_it(judged, run, tmp_path):
    judged(run, sample=20)
    by_judge, sheet = gap_of(run)[0], tmp_path / "sample.xlsx"
    kobench("calibrate", run, "--sample", 20, "--export", sheet)
    kobench("calibrate", run, "--export", sheet, code=2)
    book = openpyxl.load_workbook(sheet)
    header, *rows = book.active.rows
    reply, label = ([cell.value for cell in header].index(name) for name in ("reply", "label"))
    assert len(rows) == 40 and {row[reply].data_type for row in rows} == {"s"}
    for done, labeller in ((rows[:20], "openai:judge"), (rows, "people")):
        for row in done:
            row[label].value = "예" if "right" in row[reply].value else 0
        book.save(sheet)
        kobench("calibrate", run, "--import", sheet)
        assert gap_of(run)[0]["corrected_by"] == labeller
    assert [gap_of(run)[0][key] for key in KEYS] == [by_judge[key] for key in KEYS]

    # Their work outlasts a change of scorer.
    planted(run, misses=False)
    assert kobench_json("calibrate", run)["gaps"][0]["corrected_by"] == "people"
    assert kobench_json("calibrate", run, "--sample", 25, "--export", tmp_path / "more.csv")["tasks"] == 10


@pytest.mark.parametrize(
    ("column", "value", "said"),
    [("label", "maybe", "not yes or no"), ("id", "r000000", "columns sorted"), ("task", "", "is empty")],
)
def test_a_bad_sheet_names_its_row_and_records_nothing(run, tmp_path, column, value, said):
    sheet = tmp_path / "sample.csv"
    kobench("calibrate", run, "--sample", 3, "--export", sheet)
    rows = [{**row, "label": "yes"} for row in csv.DictReader(sheet.read_text("utf-8-sig").splitlines())]
    rows[2][column] = value
    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    error = kobench("calibrate", run, "--import", sheet, code=2).stderr
    assert said in error and "4" in error
    assert kobench_json("calibrate", run, code=1)["labelled"] == 0


def test_people_label_in_label_studio(run, tmp_path):
    env = {"LABEL_STUDIO_API_KEY": TOKEN, "XDG_DATA_HOME": str(tmp_path)}
    with FakeStudio() as studio:
        for added in (40, 0):
            sent = kobench_json("calibrate", run, "--sample", 20, "--push", "--url", studio.url, env=env)
            assert sent["added"] == added
        for task in studio.tasks:
            studio.annotate(task, label="yes" if "right" in task["data"]["reply"] else "no")
        [gap] = kobench_json("calibrate", run, "--pull", env=env)["gaps"]
    assert (gap["corrected_by"], gap["corrected_labelled"], gap["corrected_gap"]) == ("people", 20, 0)


@pytest.mark.parametrize(
    ("flags", "said"),
    [((), "--judge SPEC"), (("--push", "--pull"), "Choose one"), (("--rubric", "open"), "file of labels")],
)
def test_unclear_requests(run, flags, said):
    assert said in kobench("calibrate", run, *flags, code=2).stderr


def test_a_metric_without_right_and_wrong_is_refused(tmp_path):
    run = planted(tmp_path, metric="cer")
    assert "the run has cer" in kobench("calibrate", run, "--judge", "openai:judge", code=2).stderr
