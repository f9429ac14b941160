"""A real Label Studio from `kobench review serve`, and two people who review in it with Chromium."""

import os
import re
import shutil
import subprocess
import time
from functools import partial
from types import SimpleNamespace

import httpx2
import pytest

from kobench.annotations import replies, studio
from kobench.annotations.ledger import SampleRequest
from kobench.annotations.server import connect
from kobench.audio.files import read_audio
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.core.items import Constraint, Item
from tests.analysis.calibration.test_scorers import planted
from tests.annotations.support import (
    CHOICE,
    FLAG,
    counts,
    english,
    items_of,
    korean,
    make_build,
    make_run,
    pull,
    push,
)
from tests.annotations.test_sheets import export, fill
from tests.fakes.label_studio import result_of
from tests.support import COMMAND, kobench, kobench_json, unused_port, write_jsonl

pytestmark = [
    pytest.mark.server,
    pytest.mark.browser,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(
        os.environ.get("KOBENCH_TEST_LABEL_STUDIO") != "1",
        reason="installs and starts Label Studio (850 MB, minutes): set KOBENCH_TEST_LABEL_STUDIO=1",
    ),
]

SECOND = "two@example.org"
EDIT = "사과 3개는 무슨 색입니까?"
QUESTIONS = {
    "accept": ("What is the capital of Korea?", "Seoul", "한국의 수도는 어디입니까?", "서울"),
    "edit": ("What colour are three apples?", "red", "배 3개는 무슨 색입니까?", "빨간색"),
    "reject": ("Which season follows spring?", "summer", "봄 다음은 무슨 요일입니까?", "여름"),
    "skip": ("Is <b>$5</b> & tax a price?", "yes", "<b>$5</b> & 세금은 가격입니까?", "예"),
    "retake": ("Which season follows summer?", "autumn", "여름 다음은 무슨 계절입니까?", "가을"),
}
TEXT = '[data-testid="htx-textbox-content"]'
BOX = '[data-testid="htx-textbox-input"]'
SUBMIT = 'button[aria-label^="Submit current"], button[aria-label="submit"]'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home, port = str(tmp_path_factory.mktemp("studio")), unused_port()
    command, env = [*COMMAND, "review", "serve", "--port", str(port)], {**os.environ, "XDG_DATA_HOME": home}
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=env) as process:
        try:
            said = [process.stdout.readline() for _ in range(3)]
            assert said[0] == f"Label Studio is at http://127.0.0.1:{port}\n"
            url, email, password = (line.split()[-1] for line in said)
            yield SimpleNamespace(url=url, email=email, password=password, process=process, home=home)
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def known_server(server, no_own_server, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", server.home)


@pytest.fixture(scope="module")
def people(server, tmp_path_factory):
    """The server's first user, and one who signs up at the link from `review invite`."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "KOBENCH_TEST_LABEL_STUDIO=1 needs chromium on PATH"
    folder, env = tmp_path_factory.mktemp("invited"), {"XDG_DATA_HOME": server.home}
    make_build(folder, [korean(0)])
    kobench("review", "push", folder, env=env)
    invitation = kobench_json("review", "invite", folder, env=env)
    only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=only_loopback)
        pages = []
        for url, email in ((f"{server.url}/user/login", server.email), (invitation["sign_up"], SECOND)):
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.set_default_timeout(60_000)
            page.on("dialog", lambda dialog: dialog.accept())
            # The server would fetch these from GitHub.
            page.route("**/heidi-tips*", lambda route: route.abort())
            page.goto(url)
            page.fill("#email", email)
            page.fill("#password", server.password)
            page.keyboard.press("Enter")
            page.wait_for_url(lambda url: "/user/" not in url)
            pages.append(page)
        assert next_task(page, lambda: page.goto(invitation["projects"][0]["url"]))["item_id"] == "q0-ko"
        yield pages
        browser.close()


@pytest.fixture
def page(people):
    return people[1]


def start(page, project_url):
    return next_task(page, lambda: page.goto(f"{project_url}/data?labeling=1"))


def next_task(page, action):
    """Do what leads to the next task, and return its data once it is on screen."""
    with page.expect_response(re.compile("next_task")) as reply:
        action()
    if not reply.value.ok:
        return None
    task = reply.value.json()
    ready = (
        "id => window.Htx?.task?.id == id && Htx.annotationStore.selected?.names.get('audio')?._ws?.loaded"
    )
    page.wait_for_function(ready, arg=task["id"])
    page.wait_for_timeout(700)
    return task["data"]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_timeout(100)


def correct(page, name, text, index=0):
    page.locator(f'{TEXT}[name^="{name}:"]').nth(index).click()
    page.fill(BOX, text)


def heard(page):
    """The lengths of the clips that have begun to play."""
    playing = "[...document.querySelectorAll('audio')].filter(each => each.played.length)"
    page.wait_for_function(f"{playing}.length")
    return page.evaluate(f"{playing}.map(each => each.duration)")


def assert_fits(page):
    lowest = page.evaluate("document.querySelector('.kobench').getBoundingClientRect().bottom")
    assert lowest <= page.locator(SUBMIT).bounding_box()["y"] < 768


def test_a_translation_from_start_to_end(server, page, tmp_path):
    columns = ("question", "answer", "question_ko", "answer_ko")
    rows = [{"id": id, **dict(zip(columns, row, strict=True))} for id, row in QUESTIONS.items()]
    folder, source = tmp_path / "build", write_jsonl(tmp_path / "cities.jsonl", rows)
    kobench("curate", "--source", source, "--out", folder, "--tts", "espeak", "--asr", "none")
    build = Build.open(folder)
    before = items_of(build)
    project = kobench_json("review", "push", folder)["projects"][0]
    assert project["added"] == 5

    task = start(page, project["url"])
    clip = read_audio(build.path_of(before[task["item_id"]].audio))
    assert heard(page) == [pytest.approx(clip.seconds, abs=0.1)]
    keys = {"accept": [], "edit": [], "reject": ["3", "4"], "retake": ["9"]}
    for _ in QUESTIONS:
        wanted = task["item_id"].removesuffix("-ko")
        if wanted == "edit":
            correct(page, "question", EDIT)
        last = {"skip": "Control+Space", "edit": "Control+Enter"}.get(wanted, "Enter")
        task = next_task(page, partial(press, page, *keys.get(wanted, []), last))
    assert task is None

    assert kobench_json("review", "pull", folder) == {"accepted": 1, "edited": 2, "rejected": 1, "pending": 1}
    items = items_of(build)
    edited = items["edit-ko"]
    assert (edited.question, edited.spoken) == (EDIT, "사과 세 개는 무슨 색입니까?")
    assert edited.audio != before["edit-ko"].audio and build.path_of(edited.audio).is_file()
    assert items["retake-ko"].voice != before["retake-ko"].voice
    assert items["accept-ko"].review.reviewers == (SECOND,)
    assert items["skip-ko"] == before["skip-ko"]
    assert {drop.id: drop.reason for drop in build.dropped()}["reject-ko"] == "mistranslation"
    assert "reject-en" not in items


def test_where_the_browser_blocks_the_first_clip_enter_plays_it_before_it_accepts(server, page, tmp_path):
    build = make_build(tmp_path / "build", [korean(0)])
    fresh = page.context.browser.new_page(storage_state=page.context.storage_state())
    fresh.route("**/heidi-tips*", lambda route: route.abort())
    # Playwright's own calls count as a touch, so the browser's refusal is put in by hand.
    fresh.add_init_script("""
        const play = HTMLMediaElement.prototype.play;
        let touched = false;
        HTMLMediaElement.prototype.play = function () {
            return touched ? play.call(this) : Promise.reject(new DOMException("", "NotAllowedError"));
        };
        addEventListener("keydown", () => { touched = true }, true);
    """)
    start(fresh, push(build, server)[0].url)
    press(fresh, "Enter")
    assert heard(fresh) and counts(pull(build)) == (0, 0, 0, 1)
    next_task(fresh, lambda: press(fresh, "Enter"))
    assert counts(pull(build)) == (1, 0, 0, 0)
    fresh.close()


def open_from_the_list(page, server, project_url):
    """Open a project's first row as a click in the task list does."""
    listed = page.request.get(f"{server.url}/api/tasks?project={project_url.rpartition('/')[2]}")
    page.goto(f"{project_url}/data?task={listed.json()['tasks'][0]['id']}")
    page.locator(".form").wait_for()
    # The form is drawn again once the annotation is selected.
    page.wait_for_timeout(3000)


def save(page):
    with page.expect_response(lambda reply: reply.request.method != "GET" and "annotations" in reply.url):
        page.locator(SUBMIT).click()


def test_a_row_from_the_task_list_leaves_a_colleagues_verdict_alone(server, people, tmp_path):
    first, second = people
    build = make_build(tmp_path / "build", [korean(0)])
    url = push(build, server, overlap=2)[0].url
    start(second, url)
    next_task(second, lambda: press(second, "3", "4", "Enter"))

    open_from_the_list(first, server, url)
    assert first.locator('input[name="accept"]').is_checked()
    save(first)
    status = pull(build).status
    assert (status.disputed, status.reviewers) == (1, {SECOND: 1, server.email: 1})

    first.locator(".lsf-annotation-button", has_text=SECOND.partition("@")[0]).click()
    first.locator('input[name="reject"]:checked').wait_for()
    press(first, "1")
    first.locator(SUBMIT).click()
    first.get_by_role("alert").get_by_text("colleague").wait_for()
    assert pull(build).status.disputed == 1


def test_a_rejected_item_reopens_with_its_text(server, page, tmp_path):
    build = make_build(tmp_path / "build", [korean(0)])
    url = push(build, server)[0].url
    start(page, url)
    next_task(page, lambda: press(page, "3", "4", "Enter"))
    open_from_the_list(page, server, url)
    assert page.locator('input[name="reject"]').is_checked()
    press(page, "1")
    assert page.locator(f'{TEXT}[name^="question:"]').inner_text() == korean(0).question
    save(page)
    assert counts(pull(build)) == (1, 0, 0, 0)


def test_an_adjudicator_sees_the_dispute_at_once_and_its_parties_are_passed_over(server, people, tmp_path):
    first, second = people
    question = "다음 가운데 가장 알맞은 것을 고르세요. " * 6
    choice = CHOICE | {"options": ("서울", "부산", "대구", "광주")}
    build = make_build(tmp_path / "build", [korean(0, question=question, flags=(FLAG,), **choice)])
    start(second, push(build, server, overlap=2)[0].url)
    correct(second, "question", f"{question}어디입니까?")
    next_task(second, lambda: press(second, "Control+Enter"))
    pull(build)
    cells = {"q0-ko": {"decision": "reject", "reason": "정답이 둘입니다"}}
    pull(build, file=fill(export(build, tmp_path / "kim.csv"), cells), reviewer="kim")
    url = push(build, server)[1].url

    with second.expect_response(lambda reply: "next_task" in reply.url and not reply.ok):
        second.goto(f"{url}/data?labeling=1")
    start(first, url)
    votes = first.locator(".why .lsf-richtext__container")
    assert "Reviewer 1: edit" in votes.inner_text() and "Reviewer 2: reject" in votes.inner_text()
    assert votes.evaluate("box => box.scrollHeight <= box.clientHeight") and votes.bounding_box()["y"] > 0
    assert_fits(first)
    next_task(first, lambda: press(first, "Enter"))
    pulled = pull(build)
    assert (counts(pulled), pulled.status.left) == ((1, 0, 0, 0), [])


def test_no_key_submits_behind_the_instructions_or_takes_the_decision_away(server, page, tmp_path):
    build = make_build(tmp_path / "build", [korean(0)])
    start(page, push(build, server)[0].url)
    page.get_by_role("button", name="Instructions").first.click()
    instructions = page.get_by_text("Checking a translation and its audio")
    instructions.click()
    press(page, "Control+Enter", "Enter")
    page.wait_for_timeout(1000)
    assert counts(pull(build)) == (0, 0, 0, 1)
    press(page, "Escape")
    instructions.wait_for(state="hidden")
    page.locator(".why").click()
    press(page, "1")
    assert page.locator('input[name="accept"]').is_checked()
    correct(page, "answer", "겨울왕국2")
    correct(page, "source_answer", "Frozen 2")
    next_task(page, lambda: press(page, "Control+Enter"))
    assert counts(pull(build)) == (0, 1, 0, 0)
    assert [item.answers for item in build.items()] == [("Frozen 2",), ("겨울왕국2",)]


def test_the_form_corrects_a_shared_key_the_english_side_and_ifevals_arguments(server, page, tmp_path):
    def keyword(word):
        return {"constraints": (Constraint(type="keywords:existence", arguments={"keywords": [word]}),)}

    task = korean(1, task="ifeval", answers=(), **keyword("도시"))
    source = english(task, task="ifeval", answers=(), **keyword("city"))
    build = make_build(tmp_path / "build", [korean(0, flags=(FLAG,), **CHOICE), task], sources=[source])
    start(page, push(build, server)[0].url)
    correct(page, "source_question", "Which city is by the sea?")
    page.locator('input[name="B"]').click()
    next_task(page, lambda: press(page, "Control+Enter"))
    correct(page, "arguments", "keywords:existence keywords = 도시 | 어디")
    next_task(page, lambda: press(page, "Control+Enter"))
    assert counts(pull(build)) == (0, 2, 0, 0)
    items = items_of(build)
    assert items["q0-en"].answers == items["q0-ko"].answers == ("B",)
    assert items["q0-en"].question == "Which city is by the sea?"
    assert items["q1-ko"].constraints[0].arguments == {"keywords": ["도시", "어디"]}


def test_a_correction_outlives_a_reload_and_a_postponement(server, page, tmp_path):
    build = make_build(tmp_path / "build", [korean(0, flags=(FLAG,)), korean(1)])
    start(page, push(build, server)[0].url)
    with page.expect_response(re.compile("drafts")):
        correct(page, "question", EDIT)
    assert next_task(page, page.reload)["item_id"] == "q0-ko"
    correct(page, "answer", "부산")
    postpone = page.locator('button[data-testid="next-task"]').click
    assert next_task(page, postpone)["item_id"] == "q1-ko"
    assert next_task(page, lambda: press(page, "Enter"))["item_id"] == "q0-ko"
    next_task(page, lambda: press(page, "Enter"))
    pull(build)
    assert (items_of(build)["q0-ko"].question, items_of(build)["q0-ko"].answers) == (EDIT, ("부산",))


def test_the_form_stops_what_a_pull_would_refuse(server, page, tmp_path):
    long = korean(0, question="가장 알맞은 것을 고르세요. " * 12, flags=(FLAG,) * 5, **CHOICE)
    untranslated = korean(1, question="Which city?", spoken=None).flagged(
        "translate", "untranslated", "Not translated."
    )
    build = make_build(tmp_path / "build", [long, untranslated])
    start(page, push(build, server)[0].url)
    press(page, "3")
    assert_fits(page)
    press(page, "Enter")
    page.get_by_text("반려 사유를 고르세요").wait_for()
    page.get_by_role("button", name="OK").click()
    page.locator(".ant-modal").wait_for(state="hidden")
    page.locator('input[name="accept"]').click()
    correct(page, "question", "")
    for typed, told in ((f"{EDIT}2", "단축키"), ("?!", "글자가 없는")):
        page.fill(BOX, typed)
        press(page, "Control+Enter")
        page.get_by_role("alert").get_by_text(told).wait_for()
    page.fill(BOX, EDIT)
    correct(page, "option_list", "서울", 2)
    press(page, "Control+Enter")
    page.get_by_role("alert").get_by_text("같은 보기").wait_for()
    page.fill(BOX, "광주")
    page.locator('input[name="B"]').click()
    next_task(page, lambda: press(page, "Control+Enter"))

    assert page.locator('input[name="accept"]').count() == 0
    press(page, "Enter")
    page.get_by_role("alert").get_by_text("질문을 써 주세요").wait_for()
    page.fill("textarea[name=question]", "어느 도시입니까?")
    next_task(page, lambda: press(page, "Control+Enter"))
    assert counts(pull(build)) == (0, 2, 0, 0)
    item = items_of(build)["q0-ko"]
    assert (item.question, item.options, item.answers) == (EDIT, ("서울", "부산", "광주"), ("B",))


def test_the_native_form_asks_for_an_answer_before_it_shows_the_key(server, page, tmp_path):
    about = {
        "instruction": "성별은?",
        "question": "안녕하새요",
        "options": ("여성", "남성"),
        "answers": ("A",),
    }
    item = Item(id="a", source_id="a", language="ko", metadata={"gender": "male", "speaker": "s1"}, **about)
    native = make_build(tmp_path / "native", [item], kind="native")
    start(page, push(native, server)[0].url)
    hidden = (page.locator(".key"), page.get_by_text("안녕하새요"), page.get_by_text("남성 · male"))
    assert not any(each.first.is_visible() for each in hidden)
    press(page, "a")
    assert all(each.first.is_visible() for each in hidden)
    assert_fits(page)
    correct(page, "said", "안녕하세요")
    page.get_by_text("남성 · male").first.click()
    page.get_by_text("여성 · female").last.click()
    next_task(page, lambda: press(page, "Control+Enter"))
    pull(native)
    item = items_of(native)["a"]
    assert (item.question, item.metadata) == ("안녕하세요", {"gender": "female", "speaker": "s1"})


def test_a_server_without_the_script_takes_one_chord_and_keeps_a_correction(server, page, tmp_path):
    def plain(route):
        reply = route.fetch()
        route.fulfill(
            response=reply,
            body=re.sub(r"(?s)// What Label Studio Comm.*?</script>", "</script>", reply.text()),
        )

    build = make_build(tmp_path / "build", [korean(0, flags=(FLAG,)), korean(1)])
    page.route("**/data?*", plain)
    try:
        start(page, push(build, server)[0].url)
        question = page.locator(f'{TEXT}[name^="question:"]')
        question.hover()
        question.locator("..").get_by_label("Edit Region").click()
        page.fill(BOX, EDIT)
        with page.expect_response(re.compile("drafts")):
            press(page, "Shift+Enter")
        next_task(page, page.reload)
        next_task(page, lambda: press(page, "Control+Enter"))
        next_task(page, lambda: press(page, "Control+Enter"))
    finally:
        page.unroute("**/data?*")
    assert counts(pull(build)) == (1, 1, 0, 0)
    assert items_of(build)["q0-ko"].question == EDIT


def test_rating_a_reply(server, page, tmp_path):
    run = make_run(tmp_path / "run", "openai:m", {1: "서울"})
    start(page, replies.push([run], None, SampleRequest(), lambda *_: None)[0].url)
    next_task(page, lambda: press(page, "y", "4", "4", "4", "Control+Enter"))
    replies.pull([run], None, None)
    means = {each.aspect: each.mean for each in replies.ratings_of([run]).ratings}
    assert means == {"empathy": 3, "correct": 100}


def test_labelling_a_calibration_sample(server, page, tmp_path):
    run = planted(tmp_path / "run", modes=("speech",))
    sent = kobench_json("calibrate", run, "--sample", 2, "--push")
    with page.expect_response(re.compile("next_task")) as reply:
        page.goto(f"{sent['url']}/data?labeling=1")
    for _ in range(sent["tasks"]):
        task = reply.value.json()
        page.wait_for_function("id => window.Htx?.task?.id == id", arg=task["id"])
        page.wait_for_timeout(700)
        with page.expect_response(re.compile("next_task")) as reply:
            press(page, "y" if "right" in task["data"]["reply"] else "n", "Control+Enter")
    [gap] = kobench_json("calibrate", run, "--pull")["gaps"]
    assert (gap["corrected_by"], gap["corrected_labelled"]) == ("people", 2)


def test_a_team_with_a_personal_token_several_pages_and_an_export_file(server, people, tmp_path, monkeypatch):
    api = httpx2.Client(
        base_url=f"{server.url}/api", headers={"Authorization": f"Token {connect(None).token}"}, timeout=60
    )
    personal = api.post("/token/").json()["token"]
    build = make_build(tmp_path / "team", [korean(number) for number in range(7)])
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "not-the-token")
    with pytest.raises(InputError, match="refused the token"):
        push(build, server)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", personal)
    monkeypatch.setattr(studio, "PAGE", 3)
    project = int(push(build, server, overlap=2)[0].url.rpartition("/")[2])
    assert push(build, server)[0].added == 0

    tasks = api.get("/tasks/", params={"project": project}).json()["tasks"]
    assert {task["overlap"] for task in tasks} == {2}
    for task in tasks:
        for person in people:
            decision = "reject" if (task, person) == (tasks[0], people[1]) else "accept"
            answer = {"result": result_of({"decision": decision})}
            last = person.request.post(
                f"{server.url}/api/tasks/{task['id']}/annotations/", data=answer
            ).json()
    exported = tmp_path / "export.json"
    exported.write_bytes(api.get(f"/projects/{project}/export", params={"exportType": "JSON"}).content)
    assert counts(pull(build, file=exported)) == (6, 0, 0, 1)

    api.delete(f"/annotations/{last['id']}/")
    pulled = pull(build, server)
    assert counts(pulled) == (5, 0, 0, 2)
    assert pulled.status.reviewers[server.email] == 7
    assert [delivery.added for delivery in push(build, server)] == [0, 1]


def test_the_server_ends_with_the_command(server, tmp_path):
    """This test is the last, as it stops the server."""
    server.process.kill()
    wait_until_closed(server.url)
    stopped = kobench("review", "push", make_build(tmp_path / "build", [korean(0)]).folder, code=1).stderr
    assert re.fullmatch(r"error: .* does not answer .*`kobench review serve`.*\n", stopped)


def wait_until_closed(url):
    for _ in range(300):
        try:
            httpx2.get(f"{url}/health")
        except httpx2.TransportError:
            return
        time.sleep(0.1)
    pytest.fail("Label Studio outlived a killed `kobench review serve`")
