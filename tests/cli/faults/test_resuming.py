"""A command that is run again on its folder reuses a result only if nothing behind it has changed."""

import json
import os
import zlib

from kobench.audio.files import wav_bytes
from kobench.backends.espeak import synthesize
from tests.fakes.agents import agents
from tests.fakes.openai_server import FakeOpenAI
from tests.support import kobench, read_jsonl, write_jsonl, write_tone


def echo(call):
    """A reply that no other request gets."""
    return f"reply {zlib.crc32(json.dumps(call.body, sort_keys=True).encode())}"


def write_quiz(folder, count):
    clips = [write_tone(folder / f"{number}.wav", 100 + number, 0.1) for number in range(count)]
    rows = [{"id": clip.stem, "audio": clip.name, "answer": "yes", "language": "en"} for clip in clips]
    return write_jsonl(folder / "quiz.jsonl", rows)


def flags(options):
    return [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]


def test_eval_asks_again_after_each_change(tmp_path):
    write_quiz(tmp_path, 2)
    definition = tmp_path / "mine.yaml"
    definition.write_text("source: quiz.jsonl\nprompts: Answer.\n")
    with FakeOpenAI(echo) as server, FakeOpenAI(echo) as other:
        options = {"model": "openai:m", "base_url": server.url}

        def run(**changes):
            """Changes add up, so each run differs from the last in one thing. Returns the calls' replies."""
            options.update(changes)
            server.calls.clear()
            kobench("eval", "--benchmark", definition, "--out", tmp_path / "run", *flags(options))
            return set(map(echo, server.calls))

        def stored():
            return [each["text"] for each in read_jsonl(tmp_path / "run" / "predictions.jsonl")]

        def all_are_new(replies):
            return len(replies) == 2 and replies == set(stored())

        assert all_are_new(run())
        assert not run(concurrency=1)
        for change in ({"model": "openai:n"}, {"temperature": 0.5}):
            assert all_are_new(run(**change)), change
        clean, noisy = set(stored()), run(degrade="white:10")
        assert len(noisy) == 2 and set(stored()) == clean | noisy
        assert len(run(seed=1) - clean - noisy) == 4
        del options["degrade"]
        definition.write_text("source: quiz.jsonl\nprompts: Reply.\n")
        assert all_are_new(run())

        # Only its content tells this clip from the old one: the name, size and time are the same.
        (kept, old), status = stored(), (tmp_path / "1.wav").stat()
        os.utime(write_tone(tmp_path / "1.wav", 700, 0.1), ns=(status.st_atime_ns, status.st_mtime_ns))
        (new,) = run()
        assert stored() == [kept, new] and new != old

        assert not run(base_url=other.url) and len(other.calls) == 2


def test_curate_redoes_what_each_change_touches_and_no_more(tmp_path):
    source = write_jsonl(
        tmp_path / "source.jsonl", [{"id": "q", "question": "What is it?", "answer": "rain"}]
    )
    rules = tmp_path / "rules.yaml"
    rules.write_text("version: 1\nlanguage: ko\nstyle: Be polite.\n")
    options = {"llm": "openai:m", "tts": "openai:t", "asr": "none", "rules": rules, "takes": 1}

    def speech(call):
        return wav_bytes(synthesize(call.text, "ko", 1.0 if call.body["model"] == "t" else 1.2))

    with FakeOpenAI(speech=speech) as server:

        def run(translated, **changes):
            """The Korean item, and how many translations and clips were asked for."""
            options.update(changes)
            server.calls.clear()
            server.chat = agents({"What is it?": translated})
            out = tmp_path / "build"
            kobench("curate", "--source", source, "--out", out, "--base-url", server.url, *flags(options))
            item = read_jsonl(out / "items.jsonl")[-1]
            translations = sum(call.schema == "Translation" for call in server.calls if call.messages)
            # The word that tries out the voice's server is no clip.
            clips = sum(call.route == "audio/speech" and call.text != "Hello." for call in server.calls)
            return item["question"], item["audio"], (translations, clips)

        question, first, calls = run("이것은 무엇인가요?")
        assert (question, calls) == ("이것은 무엇인가요?", (1, 2))
        question, second, calls = run("그것은 무엇인가요?", llm="openai:n")
        assert (question, calls) == ("그것은 무엇인가요?", (1, 1))
        rules.write_text("version: 1\nlanguage: ko\nstyle: Be formal.\n")
        # The English clip is made again too, though its text is the same.
        question, third, calls = run("그것은 무엇입니까?", tts="openai:u")
        assert (question, calls) == ("그것은 무엇입니까?", (1, 2))
    assert len({first, second, third}) == 3


def test_several_base_urls_share_the_load(tmp_path):
    quiz = write_quiz(tmp_path, 12)
    with FakeOpenAI(echo) as one, FakeOpenAI(echo) as two, FakeOpenAI(echo) as three:
        servers = (one, two, three)
        urls = [part for server in servers for part in ("--base-url", server.url)]
        kobench("eval", "--model", "openai:m", "--benchmark", quiz, "--out", tmp_path / "run", *urls)
    assert [len(server.calls) for server in servers] == [4, 4, 4]
    asked = {echo(call) for server in servers for call in server.calls}
    assert asked == {each["text"] for each in read_jsonl(tmp_path / "run" / "predictions.jsonl")}
    assert len(asked) == 12
