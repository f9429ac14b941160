"""What a report holds, without a browser."""

import html
import json
import os
import re
import shutil
from urllib.parse import unquote

import pytest

from kobench.audio.degrade import KINDS
from kobench.core.runs import Run
from kobench.reports import ReportSettings
from kobench.reports.files import figure_names
from kobench.reports.html import PathShortener, write_report
from kobench.reports.labels import with_unit
from kobench.reports.plots import COLUMN, Label, Lines
from kobench.reports.tables import Number
from tests.fakes.openai_server import FakeOpenAI
from tests.reports.planted import Planted, right, write_retrieval
from tests.support import kobench, write_jsonl, write_tone


def test_only_audio_is_copied_and_old_clips_are_removed(tmp_path):
    (tmp_path / "notes.wav").write_text("not audio")
    paths = [tmp_path / "notes.wav", tmp_path / "gone.wav", write_tone(tmp_path / "tone.wav")]
    planted = Planted().add(
        "ko", [1] * 3, item=lambda n: {"audio": str(paths[n])}, reply={"audio": "../tone.wav"}
    )
    run = planted.write(tmp_path / "run")
    text = write_report([run], tmp_path / "out").read_text(encoding="utf-8")
    [clip] = (tmp_path / "out" / "clips").glob("clip-*")
    assert clip.read_bytes() == paths[2].read_bytes()
    assert "2 clips were moved or cannot be read" in text
    assert text.count(clip.name) == 1 and str(tmp_path) not in text
    write_report([run], tmp_path / "out", ReportSettings(no_audio=True))
    assert not clip.exists() and paths[2].exists()


@pytest.mark.parametrize(
    ("planted", "headline"),
    [
        (
            Planted().add("en", [1]).add("ko", [0]),
            "model shows no clear gap between English and Korean on quiz.",
        ),
        (Planted().add("en", ["error"]).add("ko", ["error"]), "These runs hold no score"),
        (
            Planted().add("ko", [1, 0], "text"),
            "model scores 50.0 by contains (string match) on quiz in Korean under text.",
        ),
        (Planted().add("en", [0] * 9, "text").add("ko", [1] * 9, "text"), "100.0 points higher in Korean"),
        (
            Planted(metric="cer").add("en", [(1, 10)] * 9).add("ko", [(30, 10)] * 9),
            "The character error rate of model is 290.0 points higher in Korean",
        ),
    ],
)
def test_the_headline_fits_what_the_runs_hold(tmp_path, planted, headline):
    assert headline in write_report([planted.write(tmp_path)], tmp_path).read_text(encoding="utf-8")


def test_an_altered_item_shows_the_answer_that_counts_under_silence(tmp_path):
    item = {"answers": ("Lyon",), "metadata": {"original_answers": ["Paris"]}}
    page = write_report([Planted().add("ko", [1], item=item).write(tmp_path / "run")], tmp_path / "report")
    assert "Paris (only under silence and original)" in page.read_text(encoding="utf-8")


def test_a_report_rebuilt_after_its_clips_were_moved_keeps_them(tmp_path):
    tone = write_tone(tmp_path / "data" / "tone.wav")
    Planted().add("ko", [1], item={"audio": str(tone)}).write(tmp_path / "run")
    kobench("report", "run", cwd=tmp_path)
    before = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    shutil.move(tmp_path / "run", tmp_path / "moved")
    shutil.rmtree(tmp_path / "data")
    kobench("report", "moved", cwd=tmp_path)
    [clip] = (tmp_path / "report" / "clips").glob("clip-*")
    after = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert clip.name in before and clip.name in after and "do not play" not in after


def told(tmp_path, planted=None):
    """The page, and what `gap` prints."""
    run = planted.write(tmp_path / "run") if planted else Run(tmp_path / "run")
    page = write_report([run], tmp_path / "report").read_text(encoding="utf-8")
    done = kobench("gap", run.folder)
    return html.unescape(re.sub("<wbr>", "", page)), done.stdout + done.stderr


@pytest.mark.parametrize(
    ("transcript", "words"),
    [(10, "on quiz, but the audio is to blame."), (38, "The cause is the model's own hearing")],
)
def test_page_and_terminal_name_the_same_cause_and_give_three_parts(tmp_path, transcript, words):
    planted = Planted().add("ko", right(10, 40)).add("ko", right(transcript, 40), "transcript")
    for mode in ("speech", "text", "transcript"):
        planted.add("en", right(38, 40), mode)
    for text in told(tmp_path, planted.add("ko", right(38, 40), "text")):
        assert words in text and "That split rests on" in text
        assert all(f"{part} part" in text for part in ("Language", "Audio", "Hearing"))


def test_failures_give_bounds_and_cut_off_replies_a_count(tmp_path):
    planted = Planted().add("en", [1] * 40).add("ko", [1] * 20 + ["error"] * 20, reply={"truncated": True})
    page, printed = told(tmp_path, planted)
    assert "Replies cut off at the token limit: 20 of model in Korean" in page and "50.0 to 100.0" in page
    for text in (page, printed):
        assert "but failed requests leave that open" in text and "0.0 to 50.0" in text and "Cut off" in text


def test_failures_under_any_condition_are_on_the_page(tmp_path):
    planted = Planted().add("en", [1] * 9).add("ko", [1] * 9).add("ko", ["error"] * 9, "silence")
    assert "Failed requests: 9 of model in Korean" in told(tmp_path, planted)[0]


def test_unparsed_replies_that_could_explain_the_gap_come_with_the_command(tmp_path):
    planted = Planted(metric="choice").add("en", [1] * 40)
    planted.add("ko", right(20, 40), score=lambda number: {"unparsed": number >= 20})
    for text in told(tmp_path, planted):
        assert "Unparsed replies" in text and "kobench calibrate RUN --judge" in text


def test_the_corrected_gap_stands_beside_the_raw_one_and_names_its_labels(tmp_path):
    about = {"item": {"question": "Why?", "answers": ("42",)}, "reply": lambda number: {"text": f"{number}"}}
    Planted().add("en", [1] * 40, **about).add("ko", right(20, 40), **about).write(tmp_path / "run")
    with FakeOpenAI(chat=lambda _: {"reason": "", "verdict": 1}) as server:
        judge = ("--judge", "openai:judge", "--judge-arg", f"base_url={server.url}")
        kobench("calibrate", tmp_path / "run", *judge, "--sample", 30)
    for text in told(tmp_path):
        assert "+50.0*" in text and "Corrected gap" in text and "but the scorer distorts that" in text
        assert re.search(r"the labels of openai:judge on 30 questions, the gap is 0\.0 \[-\d", text)


def test_both_sides_voices_are_named(tmp_path):
    voiced = {"audio": "ko.wav", "metadata": {"voice_engine": "espeak"}}
    planted = Planted().add("en", [1] * 9, item={"audio": "en.wav"}).add("ko", [0] * 9, item=voiced)
    for text in told(tmp_path, planted):
        assert re.search(r">recorded<.*>espeak<|recorded +espeak", text, re.DOTALL)
        assert "The voices differ in kind" in text


def test_runs_that_scored_the_same_replies_share_one_trial(tmp_path):
    runs = [
        Planted(metric=metric).add("ko", [outcome]).write(tmp_path / name)
        for name, metric, outcome in (("a", "contains", "error"), ("b", "contains", 1), ("c", "exact", 0))
    ]
    page = write_report(runs, tmp_path / "report").read_text(encoding="utf-8")
    assert '"scores":{"contains":100.0,"exact":0.0}' in page and '"error":"500"' not in page


def test_a_run_of_retrieval_alone_has_a_page(tmp_path):
    page = write_report([write_retrieval(tmp_path / "run")], tmp_path / "report").read_text(encoding="utf-8")
    assert "Speech-to-speech retrieval by encoder on quiz." in page and ">62.5</text>" in page


def test_only_so_many_degraded_clips_are_made(tmp_path):
    item = {"audio": str(write_tone(tmp_path / "tone.wav"))}
    run = Planted().add("ko", [1] * 3, item=item, degradation="white:0").write(tmp_path / "run")
    done = kobench("report", run.folder, "--out", tmp_path / "report", "--degraded-clips", 2)
    assert "Only 2 of the 3 degraded clips" in done.stderr
    assert len(list((tmp_path / "report" / "clips").glob("*.flac"))) == 2


def test_every_kind_of_degradation_has_its_unit():
    units = {
        "dB": "dB SNR",
        "Hz": "Hz",
        "milliseconds": "ms",
        "metres": "m",
        "percentage": "%",
        "samples": "samples",
    }
    for name, kind in KINDS.items():
        if kind.levels:
            assert units[kind.unit.split()[-1]] in with_unit(name, "5")


def played(report):
    """The bytes of each clip that the page links to."""
    names = re.findall(r'"(clips/clip-[^"]+)"', (report / "index.html").read_text(encoding="utf-8"))
    return [(report / name).read_bytes() for name in names]


@pytest.fixture
def heard(tmp_path):
    """A real run on one clip, and that clip."""
    clip = write_tone(tmp_path / "clip.wav", 200)
    write_jsonl(tmp_path / "quiz.jsonl", [{"id": "q", "language": "ko", "audio": "clip.wav", "answer": "네"}])
    with FakeOpenAI(lambda _: "네") as server:
        model = f"openai:m@{server.url}"
        kobench("eval", "--model", model, "--benchmark", "quiz.jsonl", "--out", "run", cwd=tmp_path)
    return clip


def test_a_clip_that_is_recorded_again_never_plays_beside_the_old_reply(tmp_path, heard):
    original = heard.read_bytes()
    kobench("report", "run", cwd=tmp_path)
    heard.write_bytes(write_tone(tmp_path / "new.wav", 300).read_bytes())
    assert played(tmp_path / "report") == [original]
    kobench("report", "run", cwd=tmp_path)
    assert played(tmp_path / "report") == [original]
    said = kobench("report", "run", "--out", "fresh", cwd=tmp_path).stderr
    assert played(tmp_path / "fresh") == [] and "1 clips have changed since the model heard them" in said


def test_a_clip_that_was_only_touched_still_plays(tmp_path, heard):
    os.utime(heard, (2**31, 2**31))
    kobench("report", "run", cwd=tmp_path)
    assert played(tmp_path / "report") == [heard.read_bytes()]


def test_a_run_with_no_digests_does_not_play_a_clip_written_after_it(tmp_path):
    clip = write_tone(tmp_path / "clip.wav")
    run = Planted().add("ko", [1], item={"audio": str(clip)}).write(tmp_path / "run")
    write_report([run], tmp_path / "linked")
    # As the first release left it.
    [copy] = (tmp_path / "linked" / "clips").glob("clip-*")
    copy.unlink()
    copy.hardlink_to(clip)
    os.utime(clip, (2**31, 2**31))
    for name in ("linked", "fresh"):
        write_report([run], tmp_path / name)
        assert played(tmp_path / name) == []


def test_degraded_clips_are_shared_among_languages_and_go_to_lost_questions(tmp_path):
    planted = Planted()
    for language, outcomes in (("en", [1] * 10), ("ko", right(8, 10))):
        item = {"audio": str(write_tone(tmp_path / f"{language}.wav"))}
        planted.add(language, outcomes, item=item).add(language, outcomes, degradation="white:0")
    page = write_report([planted.write(tmp_path / "run")], tmp_path / "out", ReportSettings(degraded_clips=4))
    lines = [line for line in page.read_text(encoding="utf-8").splitlines() if '"played":"clips/' in line]
    assert [json.loads(line)[1:3] for line in lines] == [
        ["en", "q8"],
        ["en", "q9"],
        ["ko", "q8"],
        ["ko", "q9"],
    ]


def test_no_folder_of_the_authors_is_in_a_report(tmp_path):
    write_tone(tmp_path / "clip.wav")
    asked = {"question": "What is in /etc/hosts?", "audio": str(tmp_path / "clip.wav"), "answer": "names"}
    rows = [{"id": f"q{n}", "language": language, **asked} for n in range(3) for language in ("en", "ko")]
    write_jsonl(tmp_path / "quiz.jsonl", rows)
    code = "def reply(request):\n    return open(__file__ + '.gone').read() if request.language == 'ko' and "
    code += "request.messages[-1].audio else 'See /usr/share/names'\ndef metric(reply, item): return 1"
    for name in ("step-1", "step-2"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "m.py").write_text(code)
        flags = (
            "--benchmark",
            tmp_path / "quiz.jsonl",
            "--conditions",
            "speech,text",
            "--out",
            tmp_path / name / "run",
        )
        metrics = ("--metric", "contains", "--metric", f"python:{tmp_path}/step-1/m.py:metric")
        kobench("eval", "--model", f"python:{tmp_path}/{name}/m.py:reply", *flags, *metrics, code=1)
    kobench("report", *tmp_path.glob("step-*/run"), "--out", tmp_path / "report")
    for path in filter(lambda path: path.is_file(), (tmp_path / "report").rglob("*")):
        text = unquote(re.sub("<wbr>|</text>\\s*<text[^>]*>", "", path.read_text("utf-8", "replace")))
        assert tmp_path.name not in text and "no-folder-of" not in path.name
    page = (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("python:…/step-2/m.py:reply", "/etc/hosts", "See /usr/share/names"))


@pytest.mark.parametrize(
    ("steps", "ticks"),
    [
        (
            [f"hf:my-lab/qwen3-omni-30b-korean-sft-step-{n}-merged" for n in (500, 1000, 10000)],
            ["500", "1000", "10000"],
        ),
        (
            ["the base model, untouched", "after supervised tuning", "after preference tuning"],
            ["1", "2", "3"],
        ),
    ],
)
def test_long_run_names_are_never_broken_on_an_axis_or_cut_in_a_files_name(steps, ticks):
    figures = [
        Lines(f"Slices · {step} · kvoicebench/bbh · Korean", "", "", steps, {"a": {step: Number(1)}})
        for step in steps
    ]
    labels = [shape for shape in figures[0].draw(COLUMN).shapes if isinstance(shape, Label)]
    assert [label.text for label in labels if label.anchor == "middle"][:3] == ticks
    assert all(name.endswith("kvoicebench-bbh-korean") for name in figure_names(figures))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("python:/Users/Min Kim/my models/m.py:reply", "python:…/m.py:reply"),
        (r"Not found: C:\Users\Min Kim\clips\a.wav", "Not found: …/a.wav"),
        ("/data/a.wav is open for read/write", "…/a.wav is open for read/write"),
        ("From /data/in to /data/out", "From …/in to …/out"),
    ],
)
def test_a_path_is_shortened_whole_where_its_folders_have_spaces(text, shown):
    assert PathShortener([])(text) == shown
