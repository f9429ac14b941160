import pytest
import yaml

from kobench.analysis.gaps import find_gaps
from kobench.core.builds import Build
from kobench.core.content import content_path
from kobench.core.errors import InputError
from kobench.curation.faithfulness.memory import MemoryRecipe, dialogues
from kobench.curation.quality.checking import check_path
from kobench.data.yaml_files import read_yaml
from kobench.languages.matching import contains
from tests.fakes.openai_server import audio_of, text_of
from tests.fakes.tones import compose, evaluate
from tests.support import write_jsonl

RECIPE = content_path("curation", "recipes", "context-memory.yaml")
DIALOGUE = {
    "id": "d",
    "turns": [
        {"question": "I am Mina. Who am I?", "reply": "You are Mina.", "answer": "Mina", "speaker": "mina"},
        {"question": "It is cold.", "reply": "Dress well.", "speaker": "mina"},
    ],
    "question": "Say my name again.",
    "answer": "Mina",
    "turns_ko": [
        {
            "question": "저는 미나예요. 제가 누구죠?",
            "reply": "미나 씨예요.",
            "answer": "미나",
            "speaker": "mina",
        },
        {"question": "날이 추워요.", "reply": "따뜻하게 입으세요.", "speaker": "mina"},
    ],
    "question_ko": "제 이름을 다시 말해 주세요.",
    "answer_ko": "미나",
}


def written(seed):
    return list(dialogues(RECIPE, read_yaml(RECIPE, MemoryRecipe), ("en", "ko"), seed))


def said(tones, messages):
    return " ".join(tones.hear(audio_of(each)) if audio_of(each) else text_of(each) for each in messages)


def scores(run):
    return {
        (result.language, result.condition): (result.score, result.n) for result in run.manifest().results
    }


def curated(tmp_path, server, row):
    compose(None, tmp_path / "build", server, write_jsonl(tmp_path / "d.jsonl", [row]))
    return Build.open(tmp_path / "build")


def test_the_fact_is_said_only_in_the_first_user_turn():
    pairs = written(0)
    assert len({english.source_id for english, _ in pairs}) == 48
    for english, korean in pairs:
        assert (english.source_id, len(english.turns)) == (korean.source_id, len(korean.turns))
        for item in (english, korean):
            told, *talk = item.turns
            rest = "\n".join(
                [told.reply, *(f"{turn.question}\n{turn.reply}" for turn in talk), item.question]
            )
            assert talk and contains(told.question, item.answers[0], item.language)
            assert not any(contains(rest, name, item.language) for name in item.answers)
    first_turns = " ".join(item.turns[0].question for pair in pairs for item in pair)
    assert all(
        each in first_turns for each in ("캐나다로", "베트남으로", "브라질로", "새우를", "an architect")
    )
    assert pairs == written(0) != written(1)


def test_a_model_that_forgets_scores_lower_than_one_that_remembers(tmp_path, server, tones):
    compose("memory", tmp_path / "build", server, limit=8)
    assert not [finding for finding in check_path(tmp_path / "build").findings if finding.is_fault]

    def run(name, kept, **presentation):
        server.chat = lambda call: said(tones, call.messages[-kept(call) :])
        return evaluate(tmp_path / "build", tmp_path / name, server, **presentation)

    assert set(scores(run("remembers", lambda call: 99)).values()) == {(100, 8)}
    assert set(scores(run("forgets", lambda call: 1)).values()) == {(0, 8)}
    recent = run("recent", lambda call: 5).manifest().results[0].subsets
    assert {name: each.score for name, each in recent.items()} == {
        "distance-1": 100,
        "distance-2": 0,
        "distance-4": 0,
    }
    unequal = run("unequal", lambda call: 99 if said(tones, call.messages[-1:]).isascii() else 1)
    [gap] = find_gaps([unequal]).to_json()["gaps"]
    assert (gap["gap"], gap["pairs"]) == (100, 8)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"reply": "Canada is nice."}, "repeats 'Canada'"), ({"user": "I travel."}, "must be in `user` once")],
)
def test_a_recipe_that_gives_the_fact_away_is_refused(tmp_path, server, change, message):
    recipe = yaml.safe_load(RECIPE.read_bytes())
    recipe["facts"]["trip"]["wording"]["en"] |= change
    (tmp_path / "r.yaml").write_text(yaml.safe_dump(recipe))
    with pytest.raises(InputError, match=message):
        compose("memory", tmp_path / "build", server, tmp_path / "r.yaml")
    with pytest.raises(InputError, match="has no `ja`"):
        compose("memory", tmp_path / "build", server, language="ja")


def test_a_speaker_keeps_one_voice(tmp_path, server, tones):
    for item in curated(tmp_path, server, DIALOGUE).items():
        assert {tones.voices[each.spoken] for each in (*item.turns, item)} == {item.voice}
    turns = [DIALOGUE["turns"][0], DIALOGUE["turns"][1] | {"speaker": "joon"}]
    english = next(curated(tmp_path, server, DIALOGUE | {"turns": turns, "speaker": "mina"}).items())
    mina, joon = (tones.voices[turn.spoken] for turn in english.turns)
    assert mina == english.voice != joon


def test_history_and_scored_turns(tmp_path, server, tones):
    folder = curated(tmp_path, server, DIALOGUE).folder

    def run(**presentation):
        server.calls.clear()
        return scores(evaluate(folder, tmp_path / "-".join(presentation) / "run", server, **presentation))

    # It repeats its first reply, so it is right only where that reply was written for it.
    server.chat = lambda call: text_of(call.messages[1]) if len(call.messages) > 1 else "Hello."
    assert set(run(conditions=("speech", "text")).values()) == {(100, 1)}
    assert [len(call.messages) for call in server.calls] == [5] * 4
    assert set(run(history="own").values()) == {(0, 1)}
    assert set(run(score_turns="each").values()) == {(50, 2)}
    assert set(run(history="own", score_turns="each").values()) == {(0, 2)}
    # The reply that is scored at a turn is the one that the history then holds.
    assert sorted(len(call.messages) for call in server.calls) == [1, 1, 3, 3, 5, 5]


def test_a_cascade_hears_every_turn(tmp_path, server):
    folder = curated(tmp_path, server, DIALOGUE).folder
    server.chat = lambda call: text_of(call.messages[0])
    run = evaluate(folder, tmp_path / "run", server, "cascade:openai:asr+openai:m")
    assert set(scores(run).values()) == {(100, 1)}
