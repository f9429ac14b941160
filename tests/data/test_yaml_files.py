import unicodedata

import pytest

from kobench.core.errors import InputError
from kobench.curation.native.recipe import load_recipe
from kobench.curation.rules.rulebook import load_rulebook
from kobench.data.datasets import copy_files
from kobench.data.layouts.definitions import read_definition
from tests.support import write_jsonl

TEXT = "source: a.jsonl\ncolumns:\n  question: 질문 내용\nprompts: 짧게 답하세요.\n"
RULE = "version: 1\nlanguage: ko\nrules:\n  - id: one\n    action: delete\n"


def saved(folder, content):
    (folder / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "mine.yaml"


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("cp949"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.encode("utf-8-sig"),
        unicodedata.normalize("NFD", TEXT),
        TEXT.replace(" ", "\u00a0"),
        f"```yaml\n{TEXT}```\n",
    ],
    ids=["cp949", "utf-16", "marked", "decomposed", "no-break spaces", "fenced"],
)
def test_every_way_of_saving_reads_the_same(tmp_path, content):
    read = read_definition(saved(tmp_path, content))
    assert (read.columns, read.prompts) == ({"question": "질문 내용"}, ("짧게 답하세요.",))


def test_text_stays_as_it_was_typed(tmp_path):
    typed = ("yes", "No", "010", "1:30", "1.10", "1_000", "0x1F", "2020-13-45", "+82", "7", "2.5", "=")
    text = f"source: a.jsonl\nrevision: 0123456\noptions: [{', '.join(typed)}]\n"
    read = read_definition(saved(tmp_path, text))
    assert (read.options, read.revision) == (typed, "0123456")
    path = saved(tmp_path, RULE + "    guidance: Drop it.\n    when: {ids: [007, 010, 1.10]}\n")
    assert load_rulebook("ko", path, tmp_path).rules[0].when.ids == ("007", "010", "1.10")


def test_numbers_and_truth_values_are_read_where_they_are_wanted(tmp_path):
    read = read_definition(saved(tmp_path, "source: a.jsonl\nrows: 010\ncombined: yes\n"))
    assert (read.rows, read.combined) == (10, True)
    text = "per_capability: 1_000\nsplits: {train: 0.80, test: .2}\ncorpus: {values: {gender: {01: male}}}\n"
    recipe = load_recipe(str(saved(tmp_path, text)), "ko")
    assert (recipe.per_capability, recipe.splits) == (1000, {"train": 0.8, "test": 0.2})
    assert recipe.corpus.values == {"gender": {"01": "male"}}


def test_a_merged_key_may_be_overridden(tmp_path):
    text = "source: a.jsonl\nsubsets:\n  a: &a {metric: f1, task: qa}\n  b: {<<: *a, metric: exact}\n"
    assert read_definition(saved(tmp_path, text)).subsets["b"] == {"metric": "exact", "task": "qa"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULE + "    guidance: a\nrules: []\n", "line 7: the key 'rules' appears twice"),
        (RULE, "line 4: rules.0.guidance: Field required. Add it"),
        (RULE + "    guidance:\n", "line 6: rules.0.guidance.* Fill it in"),
        (RULE + "    guidance: true\n", "line 6: .* Put it in quotes"),
        (RULE + "    guidance: a\n    wen: {}\n", "line 7: rules.0.wen.* spelling"),
        (RULE + "\tguidance: a\n", "line 6 is not valid YAML.* Indent with spaces"),
        (RULE + "    guidance: Note: a\n", "line 6 is not valid YAML.*quotes"),
        (RULE + "    guidance: \x1b[0m\n", "line 6 has a control character"),
        (RULE + "    guidance: !!int a\n", "Delete the tag"),
        ("rules: &a [*a]\n", "nested deeper"),
        ("# Later.\n", "is empty"),
        ("- a\n", "holds no settings"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"mine\.yaml.*{message}"):
        load_rulebook("ko", saved(tmp_path, text), tmp_path)


def test_a_dataset_card_may_name_a_subset_no(tmp_path):
    wanted, _ = (write_jsonl(tmp_path / name, [{"id": 1}]) for name in ("norsk.jsonl", "dansk.jsonl"))
    card = "---\nconfigs:\n- config_name: no\n  data_files: [{split: test, path: norsk.jsonl}]\n---\n"
    (tmp_path / "README.md").write_text(card)
    assert copy_files(tmp_path, "no", "test") == [wanted]
