from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.errors import InputError
from kobench.core.items import Constraint, Item
from kobench.core.runs import Answer
from kobench.data.yaml_files import read_yaml
from kobench.evaluation.metrics.registry import get_metric
from kobench.languages import get_language
from kobench.languages.choices import parse_choice, parse_yes_no
from kobench.languages.language import rules_digest
from kobench.languages.matching import contains
from kobench.languages.packs import Pack, failed_examples, needs_pack, using_packs
from kobench.languages.quantities import is_negated
from kobench.languages.verbalize import speak_options, verbalize
from tests.support import read_jsonl

PACKS = {code: read_yaml(Path(__file__).parent / f"packs/{code}.yaml", Pack) for code in ("vi", "th")}
VIETNAMESE = PACKS["vi"]


@pytest.fixture
def packs():
    with using_packs(PACKS.values()):
        yield


@pytest.mark.parametrize("code", PACKS)
def test_a_pack_passes_its_examples_and_survives_its_file(code, tmp_path):
    assert failed_examples(PACKS[code]) == []
    (tmp_path / "language.yaml").write_text(PACKS[code].to_yaml(), "utf-8")
    assert read_yaml(tmp_path / "language.yaml", Pack) == PACKS[code]


def test_a_wrong_pack_fails_its_examples():
    swapped = VIETNAMESE.replace(yes_words=VIETNAMESE.no_words, no_words=VIETNAMESE.yes_words)
    assert "The yesno example 'Vâng ạ.' is read as no, not yes." in failed_examples(swapped)
    both = VIETNAMESE.replace(yes_words=(*VIETNAMESE.yes_words, "không"))
    assert failed_examples(both) == ["The yesno example 'không' is read as no, not yes."]
    assert "It needs a choice example that expects a letter." in failed_examples(both.replace(examples=()))


@pytest.mark.parametrize(
    ("language", "reply", "chosen"),
    [
        ("vi", "Đáp án là B.", 1),
        ("vi", "The answer is B.", 1),
        ("vi", "Xoài là trái cây.", 1),
        ("vi", "A sai, B là đáp án đúng.", 1),
        ("vi", "Không phải A. Tôi chọn B.", 1),
        ("vi", "Không phải là B.", None),
        ("vi", "B không đúng.", None),
        ("vi", "Cả hai đều có thể.", None),
        ("vi", "Gạo hay xoài?", None),
        ("th", "คำตอบคือบีครับ", 1),
        ("th", "ไม่ใช่ข้อ B", None),
        ("th", "เป็นคำถามที่ดี", None),
    ],
)
def test_a_pack_reads_choices(packs, language, reply, chosen):
    assert parse_choice(reply, ["gạo", "xoài", "cá", "muối"], language) == chosen


@pytest.mark.parametrize(
    ("language", "reply", "meaning"),
    [
        ("vi", "Có, đúng vậy.", True),
        ("vi", "Câu trả lời của tôi là có.", True),
        ("vi", "Mặt trời có phải là ngôi sao không? Có.", True),
        ("vi", "Không phải.", False),
        ("vi", "No.", False),
        ("vi", "Có thể.", None),
        ("vi", "Không khí rất lạnh.", None),
        ("th", "ไม่ใช่ค่ะ", False),
        ("th", "คำตอบคือใช่", True),
        ("th", "ไม่ทราบครับ", None),
    ],
)
def test_a_pack_reads_yes_and_no(packs, language, reply, meaning):
    assert parse_yes_no(reply, language) is meaning


def test_five_right_vietnamese_replies_all_score(packs):
    fixed_answer = Constraint(type="detectable_format:constrained_response", arguments={})
    questions = {
        "yn-vi": ("yesno", {"answers": ["yes"]}),
        "mc-vi": ("choice", {"options": ["gạo", "xoài"], "answers": ["B"]}),
        "num-vi": ("contains", {"answers": ["7"]}),
        "neg-vi": ("contains", {"answers": ["Sao Thủy"]}),
        "cr-vi": ("ifeval", {"constraints": [fixed_answer]}),
    }
    scores = []
    for reply in read_jsonl(Path(__file__).parent / "packs/vi-replies.jsonl"):
        metric, fields = questions[reply["id"]]
        item = Item(id=reply["id"], source_id="1", language="vi", **fields)
        scores.append(get_metric(metric).measure(item, Answer(reply["prediction"])).statistics[0])
    assert scores == [1] * 5


def test_a_pack_serves_speaking_and_checking(packs):
    assert verbalize("15%", "vi").text == "mười lăm phần trăm"
    assert contains("Khoảng mười lăm phần trăm.", "15%", "vi")
    assert speak_options("กี่ตัว?", ["2", "3"], "th").text == "กี่ตัว? เอ, สอง. บี, สาม."
    assert is_negated("Hành tinh nào có mặt trăng?", "vi") is False


def test_the_digest_follows_the_words_that_read_replies():
    def digests(pack):
        with using_packs([pack]):
            return rules_digest("vi"), rules_digest("en")

    vietnamese, english = digests(VIETNAMESE)
    assert vietnamese != rules_digest("vi") and english == rules_digest("en")
    assert digests(VIETNAMESE.replace(yes_words=("có",)))[0] != vietnamese
    assert digests(VIETNAMESE.replace(examples=(), rulebook={"style": "x"}))[0] == vietnamese


def test_a_pack_holds_only_inside_its_block():
    with using_packs([VIETNAMESE, VIETNAMESE]):
        assert get_language("vi").answers and needs_pack("vi") and not needs_pack("ko")
    assert get_language("vi").answers is None
    other = VIETNAMESE.replace(yes_words=("ừ",))
    with pytest.raises(InputError, match="different language packs"), using_packs([VIETNAMESE, other]):
        pass


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(st.text("aô(*)[\\|.?{}\n ½ß", max_size=8).map("x{}".format))
def test_the_words_of_a_pack_are_never_a_pattern(word):
    fields = VIETNAMESE.model_dump()
    fields |= dict.fromkeys(("no_words", "before_answer", "negations", "option_labels", "or_words"), (word,))
    with using_packs([Pack.model_validate(fields)]):
        assert parse_yes_no("Có.", "vi") is True
        assert parse_choice("Tôi nghĩ B", ["", ""], "vi") == 1
