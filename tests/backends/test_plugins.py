import asyncio
import runpy
import sys
from functools import partial

import numpy as np
import pytest

import kobench
from kobench import curate
from kobench.audio.clip import Clip
from kobench.audio.files import wav_bytes
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.plugins import callable_model, function_model
from kobench.backends.voices import open_voice
from kobench.core.builds import Build
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import fingerprint
from tests.support import kobench_json, write_jsonl

QUIZ = [{"id": at, "question": f"q{at}", "answer": "yes", "language": "en"} for at in range(10)]


def written(folder, code):
    (folder / "mine.py").write_text(code)
    return f"{folder / 'mine.py'}:f"


def evaluate(tmp_path, code, *flags, **options):
    quiz = write_jsonl(tmp_path / "quiz.jsonl", QUIZ)
    command = [
        "eval",
        "--model",
        f"python:{written(tmp_path, code)}",
        "--benchmark",
        quiz,
        "--conditions",
        "text",
    ]
    return kobench_json(*command, "--out", tmp_path / "run", *flags, **options)["results"][0]


def test_a_function_that_names_settings_gets_them_and_no_reply_made_under_others(tmp_path):
    code = "def f(request, settings): return settings.arguments['say'] if settings.max_tokens == 7 else 'no'"
    assert evaluate(tmp_path, code, "--model-arg", "say=yes", "--max-tokens", 7)["score"] == 100
    assert evaluate(tmp_path, code, "--model-arg", "say=yes", "--max-tokens", 8)["score"] == 0


def test_a_function_of_one_request_keeps_its_released_cache_key(tmp_path):
    code = "def f(request): return ''"
    name = written(tmp_path, code)
    identity = function_model(name, ModelSettings(temperature=1, arguments={"a": "b"})).identity
    version = fingerprint(code.encode().hex(), {"a": "b"})
    assert identity == {"backend": "python", "model": name, "version": version}


def test_batches_keep_their_order_and_size_and_an_item_fails_alone():
    sizes = []

    def double(requests):
        sizes.append(len(requests))
        return [str(2 * int(each.messages[0].text)) for each in requests]

    async def all_at_once(texts):
        model = callable_model(double, ModelSettings(arguments={"batch_size": "4"}))
        asked = (model.respond(Request((Message("user", text),))) for text in texts)
        return await asyncio.gather(*asked, return_exceptions=True)

    replies = asyncio.run(all_at_once("12x456"))
    assert isinstance(replies.pop(2), CallFailed)
    assert [reply.text for reply in replies] == ["2", "4", "8", "10", "12"] and max(sizes) == 4


def test_an_evaluation_fills_batches_and_refuses_a_short_list(tmp_path):
    code = "def f(requests): return ['yes' if len(requests) > 1 else 'no'] * len(requests)"
    assert evaluate(tmp_path, code, "--model-arg", "batch_size=5")["score"] >= 50
    with pytest.raises(InputError, match="as many replies"):
        asyncio.run(callable_model(lambda requests: [], ModelSettings()).respond(Request(())))


class Says:
    def __init__(self, word):
        self.word = word

    def __call__(self, request):
        return self.word

    async def later(self, request):
        return self.word


def closure(word):
    return lambda request: word


def table(word):
    answers = {"any": [word]}
    return lambda request: answers["any"][0]


@pytest.mark.filterwarnings("ignore:.*held a run")
@pytest.mark.parametrize(
    "make",
    [
        closure,
        table,
        Says,
        lambda word: Says(word).later,
        lambda word: partial(lambda request, word: word, word=word),
        lambda word: eval(f"lambda request: {word!r}"),
        lambda word: eval("lambda request: word", {"word": word}),
    ],
)
def test_two_callables_in_one_folder_never_share_replies(tmp_path, make):
    quiz = write_jsonl(tmp_path / "quiz.jsonl", QUIZ[:1])
    runs = (
        kobench.evaluate(make(word), quiz, out=tmp_path / "run", conditions="text") for word in ("yes", "no")
    )
    assert [run.results[0].score for run in runs] == [100, 0]


def test_a_callable_that_logs_its_calls_is_not_asked_twice(tmp_path):
    quiz, calls = write_jsonl(tmp_path / "quiz.jsonl", QUIZ), []

    def model(request):
        calls.append(request.messages[-1].text)
        return "yes"

    for _ in range(2):
        kobench.evaluate(model, quiz, out=tmp_path / "run", conditions="text")
    assert len(calls) == len(QUIZ)


@pytest.mark.parametrize("code", ["f = 3", "def f(): pass", "def f(request, other): pass"])
def test_what_cannot_be_called_with_a_request_is_refused_at_once(tmp_path, code):
    with pytest.raises(InputError, match="function of one argument"):
        function_model(written(tmp_path, code), ModelSettings())


@pytest.mark.parametrize(
    "returned",
    ["[0.5] * 800, 8000", "numpy.full((1, 800), 16384, 'int16'), 8000", "PATH", "open(PATH, 'rb').read()"],
)
def test_a_voice_may_return_samples_or_a_file(tmp_path, returned):
    (tmp_path / "a.wav").write_bytes(wav_bytes(Clip(np.full(800, 0.5, np.float32), 8000)))
    code = f"import numpy\nPATH = {str(tmp_path / 'a.wav')!r}\n"
    code += f"def f(text, speed):\n assert speed == 0.9\n return {returned}"
    voice = open_voice(f"python:{written(tmp_path, code)}", ModelSettings())
    clip = asyncio.run(voice.speak("hello", "en", "default", 0.9))
    assert (clip.seconds, set(clip.samples)) == (0.1, {0.5})


@pytest.mark.parametrize(
    "returned", ["None", "[0.5] * 800", "8000, [0.5] * 800", "[[0.5] * 8] * 2, 8000", "'a', 8000"]
)
def test_a_voice_that_returns_no_sound_is_told_what_to_return(tmp_path, returned):
    voice = open_voice(f"python:{written(tmp_path, f'def f(text): return {returned}')}", ModelSettings())
    with pytest.raises(CallFailed, match="must return"):
        asyncio.run(voice.speak("hello", "en", "default"))


def test_a_file_may_import_its_neighbour(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    (tmp_path / "my_weights.py").write_text("REPLY = 'near'")
    (tmp_path / "mine.py").write_text("import my_weights\ndef reply(request): return my_weights.REPLY")
    model = function_model(f"{tmp_path}/mine.py:reply", ModelSettings())
    assert asyncio.run(model.respond(Request(()))).text == "near"


AGENT = """
from types import SimpleNamespace
import json
from tests.fakes.agents import agents

def agent(request):
    if not request.schema:
        return "OK"
    assert json.dumps(request.schema) in request.messages[0].text
    asked = SimpleNamespace(schema=request.schema["title"], payload=json.loads(request.messages[1].text))
    return agents({"What is the capital of France?": "프랑스의 수도는 어디입니까?", "Paris": "파리"})(asked)
"""


@pytest.mark.parametrize("in_memory", [False, True])
def test_a_function_can_be_the_agents_of_a_build(tmp_path, in_memory):
    (tmp_path / "mine.py").write_text(AGENT, encoding="utf-8")
    llm = f"python:{tmp_path / 'mine.py'}:agent"
    if in_memory:
        llm = runpy.run_path(str(tmp_path / "mine.py"))["agent"]
    source = write_jsonl(
        tmp_path / "s.jsonl", [{"question": "What is the capital of France?", "answer": "Paris"}]
    )
    curate(tmp_path / "build", source=source, llm=llm, tts="espeak", asr="none")
    [korean] = [item for item in Build.open(tmp_path / "build").items() if item.language == "ko"]
    assert (korean.question, korean.answers[0]) == ("프랑스의 수도는 어디입니까?", "파리")
