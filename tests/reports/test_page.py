"""The report in Chromium."""

import csv
import re
import shutil
import unicodedata
from urllib.parse import unquote

import pytest
import soundfile

from kobench.core.items import AudioCheck, Event, Flag
from kobench.reports import ReportSettings
from kobench.reports.html import write_report
from kobench.reports.labels import item_link
from tests.reports.planted import Planted, right, write_retrieval
from tests.support import kobench, kobench_json, write_jsonl, write_tone

pytestmark = pytest.mark.browser
PLAY = "async audio => { audio.muted = true; await audio.play(); return audio.duration; }"
MARKUP = "</script><!--<script><img src=x onerror=\"document.title='ran'\">"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright, from the dev extra")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A report with every section, moved away from runs and clips that are then deleted."""
    folder, moved = tmp_path_factory.mktemp("runs"), tmp_path_factory.mktemp("sent") / "보고서 #1"
    clips = {
        "en": write_tone(folder / "en.wav", seconds=0.5),
        "ko": write_tone(folder / "ko.aiff", seconds=1),
    }
    write_tone(folder / "a" / "reply.wav", seconds=1.5)

    def item(language):
        return lambda number: {
            "audio": str(clips[language]),
            "question": f"{'질문' if language == 'ko' else 'question'} {number}.",
            "subset": MARKUP if number % 2 else "plain",
            "metadata": {"evidence_quartile": number % 4 + 1},
            "history": (Event(stage="translate", detail={"rule": "units"}),),
        }

    first = Planted(model="alpha").add("en", right(38, 40), item=item("en"))
    first.add("ko", right(20, 40), item=item("ko"), reply={"text": MARKUP, "audio": "reply.wav"})
    first.add("en", right(38, 40), "text").add("ko", right(30, 40), "text").add("ko", right(2, 40), "silence")
    first.add("en", right(30, 40), degradation="white:0").add("ko", right(5, 40), degradation="white:0")
    second = Planted(model=MARKUP).add("en", right(28, 40)).add("ko", right(28, 40))
    runs = [first.write(folder / "a"), second.write(folder / "b"), write_retrieval(folder / "c")]
    write_report(runs, folder / "report")
    shutil.move(folder / "report", moved)
    shutil.rmtree(folder)
    return moved / "index.html"


@pytest.fixture
def visit(browser):
    """Opens a page offline. The test fails on a script error or a request for anything but a file."""
    problems, contexts = [], []

    def visit(path, address="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or problems.append(sent.url))
        page.goto(path.as_uri() + address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []


def test_the_page_tells_the_finding_and_keeps_replies_as_text(visit, report):
    page = visit(report)
    assert page.inner_text("h1") == "alpha scores 45.0 points lower in Korean than in English on quiz."
    assert "language 20.0 points, speech 25.0 points." in page.inner_text(".lede")
    sections = page.eval_on_selector_all("section", "all => all.map(section => section.id).join(' ')")
    assert sections == "gap causes slices ranks listening degraded languages leaderboard items models"
    assert page.locator(".side.target .reply").first.inner_text() == MARKUP
    assert page.locator("img").count() == 0 and page.title() != "ran"

    figure = page.locator("#figure-the-gap .wide")
    tick, dot = (
        each.bounding_box() for each in (figure.get_by_text("40", exact=True), figure.get_by_text("50.0"))
    )
    step = figure.get_by_text("60", exact=True).bounding_box()["x"] - tick["x"]
    assert dot["x"] + dot["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2 + step / 2, abs=1)


def test_the_explorer_filters_searches_and_plays_every_clip(visit, report):
    page = visit(report)
    assert page.locator("#filter option:checked").inner_text() == "Right in English, wrong in Korean (18)"
    page.click("#next")
    assert page.inner_text("#count") == "6–10 of 18"
    page.select_option("#filter", label="Lost only when Korean is spoken (10)")
    assert page.locator("article h3").all_inner_texts() == [f"q{number}" for number in range(20, 25)]
    page.fill("#search", "질문 23.")
    assert page.locator("article h3").all_inner_texts() == ["q23"]
    page.locator("article summary", has_text="History").last.click()
    assert "translate rule: units" in page.inner_text("article")
    assert [audio.evaluate(PLAY) for audio in page.locator("article audio").all()] == [0.5, 0.5, 1, 1.5, 1]


def test_the_leaderboard_sorts_by_number_with_empty_cells_last(visit, report):
    page = visit(report)
    models, headings = (
        page.locator("#table-standings-ko td:first-child"),
        page.locator("#table-standings-ko th"),
    )
    orders = []
    for column in (1, 1, 2, 2):
        headings.nth(column).click()
        orders.append(models.first.inner_text())
    assert orders == ["alpha", MARKUP, "alpha", "alpha"]
    assert "metric:contains|lang:ko" in page.text_content("#table-leaderboard")


def test_a_phone_in_dark_mode_needs_no_sideways_scrolling(visit, report):
    page = visit(report, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.eval_on_selector_all("details", "all => all.forEach(each => { each.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 25)"


def test_ten_thousand_items_put_only_one_page_in_the_document(visit, tmp_path):
    run = Planted().add("en", right(4500, 5000)).add("ko", right(3000, 5000)).write(tmp_path / "run")
    page = visit(write_report([run], tmp_path / "large.html"))
    assert page.inner_text("#count") == "1–5 of 1,500"
    assert page.locator("*").count() < 2000


def evaluate(folder, model, out, outcomes, *flags):
    """A real run on forty questions. `outcomes` says which are right, by language and condition."""
    write_tone(folder / "tone.wav")
    questions = [
        {
            "id": f"q{n}-{language}",
            "source_id": f"q{n}",
            "language": language,
            "subset": ["역사", "law"][n >= 20],
        }
        for language in ("en", "ko")
        for n in range(40)
    ]
    asked = {"question": "Why?", "audio": "tone.wav", "answer": "reply"}
    write_jsonl(folder / "quiz.jsonl", [{**question, **asked} for question in questions])
    replies = [
        {
            "id": f"q{n}-{language}",
            "condition": mode,
            "prediction": f"{'reply' if good else 'slip'} {n} of {model}.",
        }
        for (language, mode), own in outcomes.items()
        for n, good in enumerate(own)
    ]
    write_jsonl(folder / f"{model}.jsonl", replies)
    how = ("--benchmark", "quiz.jsonl", "--metric", "contains", "--out", out, "--json", *flags)
    kobench("eval", "--model", f"replies:{model}.jsonl", "--name", model, *how, cwd=folder)
    return out


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    """The last of three loses questions 22 to 35 in Korean, and gains 38."""
    folder = tmp_path_factory.mktemp("checkpoints")
    for step, korean in ((500, right(36, 40)), (1000, right(34, 40)), (2000, [*right(22, 38), 1, 0])):
        evaluate(folder, f"step-{step}", step, {("en", "speech"): right(38, 40), ("ko", "speech"): korean})
    kobench("report", "2000", "500", "1000", cwd=folder)
    return folder


def shown(page):
    return page.locator("article h3").all_inner_texts()


def expect(page, count):
    """The page follows its address a moment after that changes."""
    page.locator("#count").get_by_text(count, exact=True).wait_for()


def chosen(page, select):
    return page.locator(f"#{select} option:checked").inner_text()


def test_the_headline_says_what_it_covers_and_carries_the_terminals_caveats(visit, tmp_path):
    planted = Planted()
    for language, outcomes in (("en", [1] * 20), ("ko", [*right(4, 19), "error"])):
        planted.add(language, outcomes, item={"subset": "maths"}, score={"metric": "choice"})
        planted.add(language, [1] * 60, start=20, item={"subset": "trivia"})
    run = planted.write(tmp_path / "run")
    page = visit(write_report([run], tmp_path / "report"))
    assert page.inner_text("h1").endswith(
        "lower in Korean than in English on 19 of the 80 questions of quiz."
    )
    assert "(maths), scored by choice" in page.inner_text(".scope") and "one of 2 gaps" in page.inner_text(
        ".scope"
    )
    warnings = kobench_json("gap", run.folder)["warnings"]
    assert warnings and all(
        warning.replace("`", "") in page.inner_text("main > header") for warning in warnings
    )


def test_the_same_replies_give_the_same_page_however_they_were_split(visit, tmp_path):
    scores = {"alpha": (38, 20, 38, 30), "beta": (30, 29, 31, 30)}
    cells = [(language, mode) for mode in ("speech", "text") for language in ("en", "ko")]

    def run(out, model, conditions, *flags):
        outcomes = {
            (language, mode): right(score, 40)
            for (language, mode), score in zip(cells, scores[model], strict=True)
            if mode in conditions and (not flags or language in flags)
        }
        return evaluate(tmp_path, model, out, outcomes, "--conditions", conditions, *flags)

    kobench("report", *(run(model, model, "speech,text") for model in scores), "--out", "whole", cwd=tmp_path)
    parts = [
        run("1", "beta", "text"),
        run("2", "alpha", "text,speech", "--language", "ko"),
        run("3", "beta", "speech"),
        run("4", "alpha", "text,speech", "--language", "en"),
    ]
    kobench("report", *parts, "--out", "split", cwd=tmp_path)
    whole, split = (tmp_path / name / "index.html" for name in ("whole", "split"))
    assert split.read_text(encoding="utf-8") == whole.read_text(encoding="utf-8")
    assert "rank 1 → 2*" in visit(split).text_content("#ranks")


def test_subsets_stand_against_models(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    table = page.locator("#table-subsets-1")
    assert table.locator("th").all_inner_texts() == ["Subset", "step-500", "step-1000", "step-2000"]
    assert table.locator("tr", has_text="law").locator(".value").all_inner_texts() == ["80.0", "70.0", "15.0"]


def test_two_checkpoints_show_the_items_that_compare_lists(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    assert page.inner_text("#changes h2") == "From step-500 to step-2000"
    page.click("text=14 got worse, 1 better")
    expect(page, "1–5 of 14")
    [change] = [
        row for row in kobench_json("compare", "500", "2000", cwd=checkpoints)["changes"] if row["worse"]
    ]
    assert shown(page) == [flip["source_id"] for flip in change["worse"][:5]]
    first = page.locator("article").first
    assert first.locator(".reply").all_inner_texts() == ["reply 22 of step-500.", "slip 22 of step-2000."]
    page.select_option("#filter", label="Turned right (1)")
    assert shown(page) == ["q38"]
    page.select_option("#against", label="step-1000 · Korean · speech")
    assert chosen(page, "filter") == "Turned wrong (12)"


def test_checkpoints_keep_their_order_and_lead_the_page(visit, checkpoints, tmp_path):
    kobench("report", "2000", "500", "--checkpoints", "--out", tmp_path, cwd=checkpoints)
    page = visit(tmp_path / "index.html")
    assert page.inner_text("h1") == "step-500 scores 32.5 points higher than step-2000 in Korean on quiz."


def test_a_link_opens_one_item(visit, checkpoints, tmp_path):
    kobench("compare", "500", "2000", "--out", tmp_path / "t.csv", cwd=checkpoints)
    with (tmp_path / "t-flips.csv").open(encoding="utf-8-sig") as file:
        link = list(csv.DictReader(file))[9]["Link"]
    report = checkpoints / "report" / "index.html"
    page = visit(report, link)
    assert page.locator(".reply").all_inner_texts() == ["reply 31 of step-500.", "slip 31 of step-2000."]
    assert 0 < page.locator("article").bounding_box()["y"] < page.viewport_size["height"]
    page = visit(report, item_link("q7-ko", model="step-1000"))
    assert page.locator(".reply").all_inner_texts() == ["reply 7 of step-1000."] * 2
    assert shown(visit(report, page.get_attribute("article h3 a", "href"))) == ["q7"]
    page = visit(report, item_link("q7", model="step-3000"))
    assert shown(page) == [] and "does not hold" in page.inner_text("#count")


def test_back_and_reload_show_the_view_that_is_named(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    page.select_option("#view", label="step-500 · quiz · Korean · contains")
    page.select_option("#filter", label="All (40)")
    page.click("#next")
    page.click("nav >> text=Gap")
    page.select_option("#view", label="step-1000 · quiz · Korean · contains")
    page.goto((checkpoints / "report" / "figures" / "the-gap.svg").as_uri())
    for move, step, count in (
        (page.go_back, 1000, "1–4 of 4"),
        (page.go_back, 500, "6–10 of 40"),
        (page.reload, 500, "6–10 of 40"),
    ):
        move()
        expect(page, count)
        assert chosen(page, "view").startswith(f"step-{step} ")
        assert all(text.endswith(f"step-{step}.") for text in page.locator(".reply").all_inner_texts())


def test_search_covers_every_model_and_filter(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    assert chosen(page, "view").startswith("step-2000")
    page.fill("#search", "REPLY 3 of step-500")
    assert shown(page) == ["q3"] and page.inner_text("article small").startswith("step-500 ")
    page.fill("#search", unicodedata.normalize("NFD", "역사"))
    page.reload()
    expect(page, "1–5 of 60, in all results")


def test_an_item_shows_what_the_model_was_given(visit, tmp_path):
    write_tone(tmp_path / "tone.wav")
    row = {
        "id": "q",
        "language": "ko",
        "question": "수도는?",
        "audio": "tone.wav",
        "options": ["서울", "부산"],
    }
    write_jsonl(tmp_path / "quiz.jsonl", [{**row, "answer": "A"}])
    (tmp_path / "model.py").write_text(
        "def reply(request):\n"
        "    asked = request.messages[-1]\n"
        "    return f'{asked.text} {abs(asked.audio.load().samples).sum():.0f}'\n"
    )
    how = ("--benchmark", "quiz.jsonl", "--rotate", "--degrade", "white:5", "--out", "run")
    kobench("eval", "--model", "python:model.py:reply", *how, cwd=tmp_path)
    kobench("report", "run", cwd=tmp_path)
    page = visit(tmp_path / "report" / "index.html")
    page.eval_on_selector_all("details", "all => all.forEach(each => { each.open = true; })")
    trial = page.locator(".trial", has_text="white 5 dB SNR · options rotated by 1")
    assert (
        "white 5 dB SNR" in trial.inner_text() and "A. 부산\nB. 서울\n\nAnswer here B" in trial.inner_text()
    )
    asked, _, loudness = trial.locator(".reply").inner_text().rpartition(" ")
    assert trial.locator("details p").first.text_content() == f"Sent as text {asked}"
    samples, _ = soundfile.read(tmp_path / "report" / trial.locator("audio").get_attribute("src"))
    assert abs(samples).sum() == pytest.approx(float(loudness), abs=1)
    assert trial.locator("audio").evaluate(PLAY) == 0.5


def test_no_star_stands_beside_an_interval_that_holds_zero(visit, tmp_path):
    sizes = [6, 7, 8, 9, 12, 20]
    names = [f"s{size}" for size in sizes for _ in range(size)]
    korean = [number >= (6 if size < 12 else size) for size in sizes for number in range(size)]
    planted = Planted().add("en", [1] * len(names)).add("ko", korean, item=lambda n: {"subset": names[n]})
    page = visit(write_report([planted.write(tmp_path / "run")], tmp_path / "report"))
    found = re.findall(r"\d(\*?) \[(\S+), (\S+)\]", page.text_content("#slices figure"))
    assert {(star, float(low) > 0) for star, low, _ in found} == {("*", True), ("", True)}
    assert "may exclude 0 and have no star" in page.text_content("#slices")


def test_every_figure_has_its_files_and_stays_inside_its_card(visit, report):
    overflowing = """all => all.flatMap(figure => [...figure.querySelectorAll('text')].filter(text => {
        const own = text.getBoundingClientRect(), card = figure.getBoundingClientRect();
        return own.width && (own.left < card.left || own.right > card.right);
    }).map(text => text.textContent))"""
    for width in (360, 1280):
        page = visit(report, viewport={"width": width, "height": 700})
        page.eval_on_selector_all("details", "all => all.forEach(each => { each.open = true; })")
        assert page.eval_on_selector_all("figure", overflowing) == []
    links = [unquote(link.get_attribute("href")) for link in page.locator("figure a").all()]
    assert len(set(links)) == 2 * page.locator("figure").count() >= 14
    for link in links:
        assert (report.parent / link).read_bytes()[:4] == {"svg": b"<svg", "pdf": b"%PDF"}[link[-3:]]


def report_of(tmp_path, *planted, **settings):
    runs = [run.write(tmp_path / f"run{number}") for number, run in enumerate(planted)]
    return write_report(runs, tmp_path / "report", ReportSettings(**settings))


def cells(page, table):
    return [row.locator("th, td").all_inner_texts() for row in page.locator(f"#table-{table} tr").all()]


def test_a_transcript_shows_its_edits_and_the_page_adds_them_up(visit, tmp_path):
    said = "the cat sat on the mat"
    written = ["The bat sat on the mat.", "the bat sat on mat", "the cat sat down on the mat", said]
    write_tone(tmp_path / "tone.wav")
    rows = [{"id": n, "task": "asr", "language": "en", "audio": "tone.wav", "answer": said} for n in range(4)]
    write_jsonl(tmp_path / "speech.jsonl", rows)
    write_jsonl(tmp_path / "out.jsonl", [{"id": n, "prediction": text} for n, text in enumerate(written)])
    how = ("--benchmark", "speech.jsonl", "--metric", "wer", "--out", "run")
    [result] = kobench_json("eval", "--model", "replies:out.jsonl", *how, cwd=tmp_path)["results"]
    kobench("report", "run", cwd=tmp_path)
    page = visit(tmp_path / "report" / "index.html")
    assert cells(page, "edits")[1] == ["4", "2", "1", "1", "cat→bat (2), the→∅ (1), ∅→down (1)"]
    assert result["score"] == pytest.approx(100 * (2 + 1 + 1) / 24)
    worst = page.locator("article .alignment").first
    assert worst.locator("small").inner_text() == "Edits: 1 substituted, 1 deleted, 0 inserted"
    assert [worst.locator(tag).all_inner_texts() for tag in ("del", "ins")] == [["cat", "the"], ["bat"]]


def test_what_the_audio_check_heard_is_aligned_too(visit, tmp_path):
    check = AudioCheck(asr="whisper:small", transcript="서울의 배", error_rate=25, problems=("misheard",))
    item = {"question": "서울의 비", "spoken": "서울의 비", "check": check}
    models = [Planted(model=name).add("ko", [0, 1], item=item) for name in ("a", "b")]
    page = visit(report_of(tmp_path, *models))
    assert cells(page, "check-edits")[1] == ["2", "2", "0", "0", "비→배 (2)"]
    assert page.locator("article .alignment .substitute").inner_text() == "비배"


def test_an_english_check_is_aligned_by_words_and_its_problem_is_said_once(visit, tmp_path):
    check = AudioCheck(
        asr="whisper:small", transcript="Which king made a bet?", error_rate=9, problems=("misheard",)
    )
    flag = Flag(stage="voice", code="misheard", message="The clip failed the check: misheard.")
    item = {"spoken": "Which king made the bet?", "check": check, "flags": (flag,)}
    page = visit(report_of(tmp_path, Planted().add("en", [0], item=item)))
    assert cells(page, "check-edits")[1] == ["1", "1", "0", "0", "the→a (1)"]
    assert page.inner_text("article").count("misheard") == 1


def test_items_whose_ids_are_paths_stay_apart_when_those_are_shortened(visit, tmp_path):
    ids = ["/home/me/corpus/ann/1.wav", "/home/me/corpus/bob/1.wav"]
    planted = Planted().add("ko", [0, 0], item=lambda n: {"id": ids[n], "source_id": ids[n]})
    page = visit(report_of(tmp_path, planted))
    assert shown(page) == ["…/ann/1.wav", "…/bob/1.wav"] and page.locator(".reply").count() == 2
    assert "/home/me" not in page.content()


def test_losses_stand_in_an_open_table_that_can_be_downloaded(visit, tmp_path):
    def item(number):
        return {"subset": ["law", "역사"][number // 20]}

    models = [
        Planted(model=name).add("en", [1] * 40, item=item).add("ko", right(score, 40), item=item)
        for name, score in (("alpha", 20), ("beta", 36))
    ]
    page = visit(report_of(tmp_path, *models))
    assert page.locator("#table-losses").is_visible() and page.locator("#changes").count() == 0
    assert cells(page, "losses")[0] == ["Subset", "beta", "alpha"]
    saved = {}
    for link in page.locator(".titled", has_text="Points lost in Korean").locator("a").all():
        with page.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = download.value.path().read_text(encoding="utf-8-sig")
    rows = {row["Subset"]: float(row["alpha"]) for row in csv.DictReader(saved["losses.csv"].splitlines())}
    assert rows == {"all": 50, "law": 0, "역사": 100} and "\\begin{tabular}" in saved["losses.tex"]


def test_items_are_filtered_by_subset_and_leaving_one_keeps_the_filter_and_the_place(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    page.select_option("#filter", label="All (40)")
    page.select_option("#subset", label="law (20)")
    page.click("#next")
    assert shown(page) == [f"q{n}" for n in range(25, 30)] and chosen(page, "filter") == "All (20)"
    assert page.locator("article .subset").all_inner_texts() == ["law"] * 5
    page.click("article >> text=q28")
    page.click("text=Show the list")
    expect(page, "6–10 of 20")
    assert (chosen(page, "filter"), chosen(page, "subset")) == ("All (20)", "law (20)")
    assert page.evaluate("document.activeElement.querySelector('h3').textContent") == "q28"


def test_a_count_of_questions_answered_without_audio_opens_as_many(visit, tmp_path):
    planted = Planted().add("en", [1] * 40).add("ko", [1] * 40).add("en", right(30, 40), "silence")
    page = visit(report_of(tmp_path, planted.add("ko", right(7, 40), "silence")))
    for number in (7, 30):
        page.click(f"text=without their audio: {number}.")
        expect(page, f"1–5 of {number}")


def test_a_card_never_folds_away_the_reply_that_put_it_in_the_list(visit, tmp_path):
    planted = Planted().add("ko", [1]).add("ko", [1], "text").add("ko", [1], "transcript")
    planted.add("ko", [1], "silence", reply={"text": "a needle"})
    planted.add("ko", [1], degradation="white:5", reply={"text": "half a", "truncated": True})
    page = visit(report_of(tmp_path, planted.add("ko", ["error"], degradation="white:0")))
    for label, reply in [("An error or no score", "500"), ("A reply that was cut off", "half a")]:
        page.select_option("#filter", label=f"{label} (1)")
        assert page.locator(".reply:visible").first.inner_text() == reply
    page.fill("#search", "needle")
    assert page.locator("mark:visible").all_inner_texts() == ["needle"]


def test_few_shot_examples_can_be_read_and_played(visit, tmp_path):
    write_tone(tmp_path / "tone.wav")
    asked = {"language": "en", "audio": "tone.wav"}
    write_jsonl(tmp_path / "quiz.jsonl", [{"id": "q", "question": "Why?", "answer": "So.", **asked}])
    write_jsonl(tmp_path / "solved.jsonl", [{"id": "e", "question": "How many?", "answer": "Seven", **asked}])
    (tmp_path / "model.py").write_text("def reply(request): return 'No.'")
    how = (
        "--benchmark",
        "quiz.jsonl",
        "--shots",
        1,
        "--examples",
        "solved.jsonl",
        "--conditions",
        "speech,text",
    )
    kobench("eval", "--model", "python:model.py:reply", *how, "--out", "run", cwd=tmp_path)
    kobench("report", "run", cwd=tmp_path)
    spoken, written = visit(tmp_path / "report" / "index.html").locator(".trial details").all()
    assert re.search("Example How many.*Its answer Seven", written.text_content(), re.DOTALL)
    assert spoken.locator("audio").evaluate(PLAY) == 0.5


def test_checkpoints_open_on_the_flips_in_every_language(visit, tmp_path):
    models = [
        Planted(model=name)
        .add("en", right(english, 9))
        .add("ko", right(korean, 9))
        .add("ja", right(japanese, 9))
        for name, english, korean, japanese in (("base", 9, 9, 5), ("tuned", 8, 7, 6))
    ]
    page = visit(report_of(tmp_path, *models, checkpoints=True))
    assert (chosen(page, "view"), chosen(page, "filter")) == (
        "base → tuned · every language",
        "Flipped either way (4)",
    )
    languages = [text.split(" · ")[1] for text in page.locator("article header small").all_inner_texts()]
    assert sorted(languages) == ["English", "Japanese", "Korean", "Korean"] and languages[-1] == "Japanese"
    page.locator("article h3 a").last.click()
    expect(page, "One item. Show the list")
    page.click("text=Show the list")
    expect(page, "1–4 of 4")


def test_search_puts_an_exact_id_first_and_ignores_quote_style_and_line_breaks(visit, tmp_path):
    replies = {0: "Like q12 but no.", 3: "He said “don’t\nstop” twice."}
    planted = Planted().add("ko", [1] * 13, reply=lambda number: {"text": replies.get(number, "Yes")})
    page = visit(report_of(tmp_path, planted))
    page.fill("#search", "Q12")
    assert shown(page) == ["q12", "q0"]
    page.fill("#search", """said "don't stop\"""")
    assert shown(page) == ["q3"] and page.inner_text("mark") == "said “don’t\nstop”"


def test_a_section_link_moves_the_keyboard_focus_after_items_has_been_used(visit, checkpoints):
    page = visit(checkpoints / "report" / "index.html")
    page.click("#next")
    page.focus("nav >> text=Scores")
    page.keyboard.press("Enter")
    page.locator("#leaderboard:focus").wait_for()
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('section').id") == "leaderboard"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_right_and_wrong_marks_have_enough_contrast(visit, report, scheme):
    def luminance(colour):
        channels = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    page = visit(report, color_scheme=scheme)
    colours = (
        "mark => [getComputedStyle(mark).color, getComputedStyle(mark.closest('.trial')).backgroundColor]"
    )
    for mark in (".trial .right", ".trial .wrong"):
        darker, lighter = sorted(map(luminance, page.locator(mark).first.evaluate(colours)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_long_names_can_be_told_apart_in_a_menu_and_a_pages_end_leads_to_the_next(visit, tmp_path):
    runs = [
        Planted(model=f"lab/qwen3-omni-30b-korean-sft-step-{step}")
        .add("en", right(12, 12))
        .add("ko", right(korean, 12))
        .write(tmp_path / str(step))
        for step, korean in [(500, 4), (5000, 6)]
    ]
    page = visit(write_report(runs, tmp_path / "report"))
    assert page.locator("#view option:checked").inner_text() == "…step-500 · quiz · Korean · contains"
    page.click("#more")
    page.wait_for_selector("article:focus")
    assert page.inner_text("#count") == "6–8 of 8" and page.locator("#more").is_hidden()
