"""A language with no folder: an agent writes its pack on first use, and the build goes by that pack."""

import pytest

from kobench.core.errors import InputError, KobenchError
from kobench.core.items import Constraint, Item
from kobench.curation.packs import read_pack
from kobench.curation.rules.rulebook import load_rulebook
from kobench.languages import get_language
from tests.curation.native import corpus
from tests.fakes.agents import agents, pack_words
from tests.fakes.openai_server import FakeOpenAI, http_error, text_of
from tests.support import kobench_json, write_jsonl, write_tone

ROW = {"id": "q", "question": "Which animal cannot fly?", "task": "open"}
VIETNAMESE = {"Which animal cannot fly?": "Con vật nào không biết bay?"}
PACK_CALLS = ["FirstRules", "PackWords", "QuestionTexts"]


def schemas(server):
    return sorted(call.schema for call in server.calls if call.schema)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def misreading(text="Dạ.", expected="yes"):
    words = pack_words("Vietnamese")
    return words | {"examples": [*words["examples"], {"task": "yesno", "text": text, "expected": expected}]}


def filled_in(schema, definitions):
    """The least that fits a JSON schema, as from a model that understands nothing."""
    schema = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if "enum" in schema:
        return schema["enum"][0]
    if schema["type"] == "object":
        return {name: filled_in(field, definitions) for name, field in schema["properties"].items()}
    return [filled_in(schema["items"], definitions)] if schema["type"] == "array" else "chữ"


def test_the_pack_is_written_once_and_an_edit_to_it_is_used(curate, tmp_path):
    path = tmp_path / "build" / "language.yaml"
    with FakeOpenAI(agents(VIETNAMESE)) as server:
        built = curate([ROW], server, language="vi")
        assert schemas(server) == sorted([*PACK_CALLS, "Critique", "Translation"])
        assert built.codes("q-vi") == [] and read_pack(path.parent).written_by == "model-written (openai:m)"
        assert not any("negation" in note for note in built.build.manifest().notes)
        server.calls.clear()
        assert curate([ROW], server, language="vi").items == built.items and schemas(server) == []
        edit(path, "Polite spoken", "Casual spoken")
        curate([ROW], server, language="vi")
    (call,) = (call for call in server.calls if call.schema)
    assert call.payload["style"].startswith("Casual spoken Vietnamese.")
    assert get_language("vi").answers is None


def test_the_packs_negation_checks_the_translation(curate):
    row = ROW | {"question_vi": "Con vật nào biết bay?"}
    unpacked = curate([row], language="vi")
    assert unpacked.codes("q-vi") == [] and "no language pack" in unpacked.summary.notes[-1]
    with FakeOpenAI(agents()) as server:
        assert curate([row], server, language="vi").codes("q-vi") == ["negation"]
    assert schemas(server) == PACK_CALLS
    assert curate([row], language="vi").codes("q-vi") == ["negation"]


def test_words_that_fail_their_examples_are_sent_back(curate, tmp_path):
    def words(payload):
        if "problems" not in payload:
            return misreading()
        assert "'Dạ.'" in payload["problems"][0]
        return payload["previous"] | {"yes_words": [*payload["previous"]["yes_words"], "dạ"]}

    with FakeOpenAI(agents(VIETNAMESE, PackWords=words)) as server:
        curate([ROW], server, language="vi")
    assert "dạ" in read_pack(tmp_path / "build").yes_words


def test_words_that_keep_misreading_are_left_out_and_the_rest_is_used(curate, tmp_path, capsys):
    with FakeOpenAI(agents(VIETNAMESE, PackWords=lambda _: misreading("Không.", "yes"))) as server:
        assert curate([ROW], server, language="vi").codes("q-vi") == []
    pack, words = read_pack(tmp_path / "build"), pack_words("Vietnamese")
    assert schemas(server).count("PackWords") == 3 and "left out: yes_words" in capsys.readouterr().err
    assert (pack.yes_words, pack.no_words) == (("yes",), ("no",)) and "yes_words" in pack.written_by
    assert pack.prompts.model_dump() == words["prompts"] and list(pack.negations) == words["negations"]


def test_an_example_that_is_only_unread_costs_the_pack_no_words(curate, tmp_path):
    with FakeOpenAI(agents(VIETNAMESE, PackWords=lambda _: misreading())) as server:
        curate([ROW], server, language="vi")
        assert list(read_pack(tmp_path / "build").yes_words) == pack_words("Vietnamese")["yes_words"]
        edit(tmp_path / "build" / "language.yaml", "expected: 'yes'", "expected: 'no'")
        with pytest.raises(InputError, match=r"language\.yaml fails its own examples"):
            curate([ROW], server, language="vi")


def test_a_model_that_only_fills_in_schemas_gives_a_build_and_no_words_to_misread_with(curate, tmp_path):
    def fill(call):
        schema = call.schema and call.body["response_format"]["json_schema"]["schema"]
        return filled_in(schema, schema.get("$defs")) if schema else "OK"

    with FakeOpenAI(fill) as server:
        built = curate([ROW], server, language="vi")
        server.calls.clear()
        again = curate([ROW], server, language="vi")
    pack = read_pack(tmp_path / "build")
    assert "q-vi" in built.items and server.calls == [] and (pack.yes_words, pack.questions) == (("yes",), {})
    assert "has no Vietnamese prompts" in again.summary.notes[-1]


def test_a_lost_call_leaves_no_half_written_pack(curate, tmp_path):
    with (
        FakeOpenAI(agents(QuestionTexts=lambda _: http_error(400))) as server,
        pytest.raises(KobenchError, match="A call for the Vietnamese language pack failed"),
    ):
        curate([ROW], server, language="vi")
    assert set(schemas(server)) == set(PACK_CALLS) and read_pack(tmp_path / "build") is None


def test_a_server_that_only_enforces_the_schema_still_shows_the_model_what_each_field_is(curate):
    with FakeOpenAI(agents(VIETNAMESE)) as server:
        curate([ROW], server, language="vi")
    (words,) = (call for call in server.calls if call.schema == "PackWords")
    assert "answers yes by itself" in text_of(words.messages[0])


def test_a_pack_can_be_copied_into_a_new_build_of_its_language_only(curate, tmp_path):
    with FakeOpenAI(agents(VIETNAMESE)) as server:
        curate([ROW], server, language="vi")
        for name in ("vi", "de"):
            (tmp_path / name).mkdir()
            (tmp_path / name / "language.yaml").write_bytes((tmp_path / "build/language.yaml").read_bytes())
        server.calls.clear()
        curate([ROW], server, language="vi", out=tmp_path / "vi")
        assert schemas(server) == ["Critique", "Translation"]
        with pytest.raises(InputError, match=r"language\.yaml is a \w+ for vi"):
            curate([ROW], server, language="de", out=tmp_path / "de")


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [("action: adapt", "action: adopt", "rulebook.rules"), ("yes_words:", "yes_word:", "yes_word")],
)
def test_a_mistake_in_an_edited_pack_is_named(curate, tmp_path, old, new, place):
    with FakeOpenAI(agents(VIETNAMESE)) as server:
        curate([ROW], server, language="vi")
        edit(tmp_path / "build" / "language.yaml", old, new)
        with pytest.raises(InputError, match=rf"language\.yaml.*{place}"):
            curate([ROW], server, language="vi")


@pytest.mark.parametrize(
    ("language", "capitals", "letter", "words"),
    [("vi", "adapt", "adapt", "adapt"), ("th", "delete", "redesign", "delete")],
)
def test_the_first_rulebook_fits_the_languages_writing(curate, tmp_path, language, capitals, letter, words):
    clip = write_tone(tmp_path / "t.wav").read_bytes()
    with FakeOpenAI(agents(), speech=lambda _: clip) as server:
        curate([ROW | {f"question_{language}": "x"}], server, language=language, tts="openai:t")
    rulebook = load_rulebook(language, None, tmp_path / "build")

    def rule(question="Write.", kind=None):
        constraints = (Constraint(type=kind),) if kind else ()
        item = Item(id="q", source_id="q", language="en", task="open", question=question)
        (fired,) = rulebook.firing(item.replace(constraints=constraints))
        return fired

    kinds = ("change_case:english_capital", "keywords:letter_frequency", "length_constraints:number_words")
    assert [rule(kind=kind).action for kind in kinds] == [capitals, letter, words]
    fixed_answer = read_pack(tmp_path / "build").ifeval.fixed_answers[0]
    assert fixed_answer in rule(kind="detectable_format:constrained_response").guidance
    assert rule("Who are her brothers?").id == "kinship-words"
    assert len({rule(f"Adjective order {n}").examples for n in range(20)}) > 4


def test_fixed_replies_that_the_scorer_would_not_know_are_flagged(curate):
    def row(name, offered):
        constraint = {"instruction_id_list": ["detectable_format:constrained_response"], "kwargs": [{}]}
        question = 'Is tea good? Say "My answer is yes."'
        return {"id": name, "question": question, "question_vi": f'Trà ngon? Nói "{offered}"', **constraint}

    with FakeOpenAI(agents()) as server:
        rows = [row("known", "Câu trả lời của tôi là có."), row("other", "Tôi xin đáp rằng có.")]
        built = curate(rows, server, language="vi")
    assert (built.codes("known-vi"), built.codes("other-vi")) == ([], ["constraint_argument"])


def test_the_estimate_counts_the_pack_and_writes_nothing(tmp_path):
    source = write_jsonl(tmp_path / "s.jsonl", [ROW])
    with FakeOpenAI(agents()) as server:
        flags = ["--llm", "openai:m", "--base-url", server.url, "--tts", "espeak", "--asr", "none"]
        total = kobench_json(
            "curate", "--source", source, "--language", "vi", "--dry-run", *flags, cwd=tmp_path
        )
    assert total["llm_calls"] == 2 + len(PACK_CALLS) and not server.calls
    assert not (tmp_path / "builds").exists()


def test_native_questions_are_worded_by_the_pack(tmp_path):
    recordings = corpus.write_corpus(tmp_path / "corpus", 2, without=("text",))
    with pytest.raises(InputError, match="Pass --llm"):
        corpus.curate(recordings, tmp_path / "build", "capabilities: [gender]", language="vi")
    with FakeOpenAI(agents()) as server:
        flags = {"language": "vi", "llm": "openai:m", "base_url": server.url}
        build = corpus.curate(recordings, tmp_path / "build", "capabilities: [gender]", **flags)
    assert {(item.instruction, *sorted(item.options)) for item in build.items()} == {
        ("vi What is the speaker's gender?", "vi female", "vi male")
    }


@pytest.mark.parametrize(("language", "female"), [("ja", "女性"), ("zh", "女性"), ("es", "mujer")])
def test_a_language_with_a_folder_has_native_questions_with_no_model(tmp_path, language, female):
    recordings = corpus.write_corpus(tmp_path / "corpus", 2, without=("text",))
    build = corpus.curate(recordings, tmp_path / "build", "capabilities: [gender]", language=language)
    assert {female in item.options for item in build.items()} == {True}
    recipe = f"{{capabilities: [gender], languages: {{{language}: {{questions: {{gender: [Mine]}}}}}}}}"
    build = corpus.curate(recordings, tmp_path / "mine", recipe, language=language)
    assert {(item.instruction, *sorted(item.options)) for item in build.items()} == {
        ("Mine", "female", "male")
    }


@pytest.mark.parametrize("flags", [{"language": "ja"}, {"language": "ja", "voice": "ja=ja"}])
def test_a_voice_that_cannot_read_the_script_is_refused_before_any_call(curate, flags):
    with FakeOpenAI(agents()) as server, pytest.raises(InputError, match="cannot read this script"):
        curate([ROW], server, **flags)
    assert not server.calls
