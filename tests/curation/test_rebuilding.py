"""A build keeps its settings, its inputs and its rows' ids."""

import asyncio
import random
import shutil
from functools import cache

import pytest

from kobench.audio.files import wav_bytes
from kobench.backends.espeak import synthesize
from kobench.core.builds import ROW_IDS, Build
from kobench.core.items import Review
from kobench.core.verdicts import Verdict
from kobench.curation.edits import rechecking
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI, http_error
from tests.support import kobench, kobench_json, write_jsonl, write_tone

OFFLINE = ("--tts", "espeak", "--asr", "none")


def row(number):
    return {"question": f"Say {number}.", "question_ko": f"{number} 해요.", "task": "open"}


def give_verdicts(build, statuses):
    """By question, to the items that have none yet."""
    verdicts = build.verdicts()
    for item in build.items():
        if item.review is None and (status := statuses.get(item.question)):
            edited = item.replace(instruction=f"edit of {item.question}") if status == "edited" else None
            review = Review(status=status, reason=item.question)
            verdicts.append(Verdict(id=item.id, basis=item.content_hash(), review=review, item=edited))
    build.save_verdicts(verdicts)


@pytest.mark.parametrize("seed", range(3))
def test_inserting_removing_and_reordering_rows_never_moves_a_verdict(curate, tmp_path, seed):
    draw, numbers, ids, statuses = random.Random(seed), [2, 3, 4], {}, {}
    for turn in range(6):
        built = curate([row(number) for number in numbers])
        korean = [item for item in built.items.values() if item.language == "ko"]
        korean += [drop.item for drop in built.build.dropped() if drop.language == "ko"]
        assert sorted(item.question for item in korean) == sorted(row(n)["question_ko"] for n in numbers)
        for item in korean:
            assert ids.setdefault(item.question, item.id) == item.id
            seen = item.review and (item.review.status, item.review.reason, item.review.stale)
            assert seen == (statuses.get(item.question) and (statuses[item.question], item.question, False))
            if item.review is None and (status := draw.choice([None, "accepted", "edited", "rejected"])):
                statuses[item.question] = status
        assert len(set(ids.values())) == len(ids)
        give_verdicts(built.build, statuses)
        if turn == 0 and seed:
            # As the first release left its builds.
            (tmp_path / "build" / ROW_IDS).unlink()
        numbers = draw.sample(range(2, 9), draw.randint(1, 5))


def test_a_corrected_row_keeps_its_id(curate):
    curate([row(2), row(3)])
    built = curate([row(9), row(3) | {"question": "Do say 3."}, row(2) | {"question_ko": "2 하세요."}])
    assert [item.id for item in built.items.values() if item.language == "ko"] == ["4-ko", "2-ko", "1-ko"]


def test_passages_without_ids_keep_theirs(tmp_path):
    def ids(*cities):
        rows = [{"passage": f"It is in {city}.", "question": "Where?", "answer": city} for city in cities]
        path = write_jsonl(tmp_path / "p.jsonl", [each | {"replacement": "Lima"} for each in rows])
        kobench("compose", "altered", path, "--language", "en", "--out", tmp_path / "b", *OFFLINE)
        return [item.id for item in Build(tmp_path / "b").items()]

    assert (ids("Rome", "Oslo"), ids("Bern", "Rome")) == (["1-en", "2-en"], ["3-en", "1-en"])


def test_the_folder_alone_rebuilds(tmp_path):
    work, moved = tmp_path / "work", tmp_path / "moved"
    write_tone(work / "q.wav")
    write_jsonl(
        work / "rows.jsonl", [{"question": "Is a cell big?", "task": "open", "audio": "q.wav"}, row(3)]
    )
    (work / "terms.csv").write_text("term,translation\ncell,세포\n", encoding="utf-8")
    (work / "readings.csv").write_text("written,spoken\n세포,쎄포\n", encoding="utf-8")
    with FakeOpenAI(agents({"Is a cell big?": "세포는 큰가요?"})) as server:
        (work / "build.yaml").write_text(
            "source: rows.jsonl\nout: build\nllm: openai:m\nglossary: terms.csv\nlexicon: readings.csv\n"
            f"directory: .\ntts: espeak\nasr: none\nseed: 7\nllm_arg: {{base_url: '{server.url}'}}\n"
        )
        kobench("curate", "--config", "work/build.yaml", cwd=tmp_path)
    before = list(Build(work / "build").items())
    assert before[1].spoken.startswith("쎄포")
    shutil.move(work / "build", moved)
    shutil.rmtree(work)
    for _ in range(2):
        assert kobench_json("curate", "--out", moved, "--max-calls", 0)["redone"] == 0
        assert list(Build(moved).items()) == before
    kobench("curate", "--out", moved, "--takes", 2)
    assert {"takes": 2, "seed": 7}.items() <= Build(moved).manifest().settings.items()
    assert "--source" in kobench("curate", "--out", tmp_path / "nothing", code=2).stderr


@cache
def speech(text):
    return wav_bytes(synthesize(text, "ko", 1.0))


@pytest.mark.parametrize("wrong", ["llm", "critic_llm", "labeller", "tts", "asr", None])
def test_each_role_has_its_own_server_and_key_and_a_wrong_one_shows_first(tmp_path, wrong):
    roles = ("llm", "critic_llm", "labeller", "tts", "asr")

    def guarded(role, reply):
        def handle(call):
            allowed = call.headers["Authorization"] == f"Bearer key-of-{role}"
            return reply(call) if allowed else http_error(401, "Incorrect API key")

        return handle

    rows = [{"question": f"What follows {number}?", "task": "open"} for number in range(2, 5)]
    command = [
        "curate",
        "--source",
        write_jsonl(tmp_path / "s.jsonl", rows),
        "--out",
        tmp_path / "b",
        "--takes",
        1,
    ]
    env = {f"{role.upper()}_KEY": "mistyped" if role == wrong else f"key-of-{role}" for role in roles}
    with (
        FakeOpenAI(guarded("llm", agents())) as llm,
        FakeOpenAI(guarded("critic_llm", agents())) as critic,
        FakeOpenAI(guarded("labeller", lambda _: '{"age": "over_59"}')) as labeller,
        FakeOpenAI(speech=guarded("tts", lambda call: speech(call.text))) as tts,
        FakeOpenAI(transcription=guarded("asr", lambda _: "words")) as asr,
    ):
        servers = dict(zip(roles, (llm, critic, labeller, tts, asr), strict=True))
        for role, server in servers.items():
            flag = f"--{role.replace('_', '-')}"
            command += [flag, f"openai:{role}", f"{flag}-arg", f"base_url={server.url}"]
            command += [f"{flag}-arg", f"api_key_env={role.upper()}_KEY"]
        said = kobench(*command, env=env, code=1 if wrong else 0).stderr
    counts = {role: len(server.calls) for role, server in servers.items()}
    if wrong:
        assert f"{wrong.upper()}_KEY" in said and counts.pop(wrong) <= len(rows)
        assert max(counts.values()) == 1
    else:
        manifest = Build(tmp_path / "b").manifest()
        assert min(counts.values()) >= len(rows)
        assert any(usage["served_models"] for usage in manifest.usage.values())
        assert "key-of" not in manifest.model_dump_json()


def test_an_edit_gets_the_checks_speech_and_audio_check_of_any_text(curate):
    source = {"id": "q", "question": "Buy 3 apples.", "question_ko": "사과 3개를 사세요.", "task": "open"}

    async def recheck(item):
        async with rechecking(built.build) as check:
            return await check(item)

    with FakeOpenAI(transcription=lambda _: "사과 세 개를 사세요") as server:
        built = curate([source], server, {"asr": "openai:asr", "max_error_rate": 10})
        item = built.items["q-ko"]
        server.calls.clear()
        assert asyncio.run(recheck(item)).flags == () and server.calls == []
        edited = asyncio.run(recheck(item.replace(question="사과 7개를 사세요.", spoken=None, audio=None)))
    assert [flag.code for flag in edited.flags] == ["numbers", "misheard"]
    assert "일곱 개" in edited.spoken and edited.audio not in (None, item.audio)
