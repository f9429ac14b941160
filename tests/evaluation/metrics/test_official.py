"""The benchmarks' own scorers, and HiKE's error rates."""

import json

import jiwer
import pytest
import sacrebleu

from kobench.core.errors import InputError, MissingExtra
from kobench.core.items import Constraint, Item, letter
from kobench.core.runs import Answer
from kobench.evaluation.metrics import translation
from kobench.evaluation.metrics.base import MetricSettings
from kobench.evaluation.metrics.official import NoOfficialScorer, official_scorer
from kobench.evaluation.metrics.registry import get_metric
from kobench.stats import total_score
from tests.support import read_jsonl, shared


def item(language="ko", **fields):
    return Item(id="1", source_id="1", language=language, **fields)


def score(metric, *answered):
    return total_score(metric, [metric.measure(one, Answer(reply)).statistics for one, reply in answered])


def official(scorer, metric, language="ko"):
    return official_scorer(scorer, metric, language, MetricSettings()).metric


def test_a_missing_mecab_names_the_extra(monkeypatch):
    monkeypatch.setattr(translation, "find_spec", lambda module: None)
    with pytest.raises(MissingExtra, match=r"BLEU in Korean .*\[offline\]"):
        get_metric("bleu").signature("ko")


ANIMALS = {"options": ("a big dog", "a cat", "a big dog"), "answers": ("C",)}


@pytest.mark.parametrize(
    ("scorer", "metric", "language", "fields", "reply", "expected"),
    [
        ("mmau", "choice", "en", ANIMALS, "It is a big dog.", 100),
        ("mmar", "choice", "en", ANIMALS, "C", 0),
        ("mmau", "choice", "en", ANIMALS, "a big dog, not a cat", 0),
        ("koala", "choice", "ko", ANIMALS, "(C)", 100),
        ("koala", "choice", "ko", ANIMALS, "C, not A", 0),
        ("koala-kcsat", "choice", "ko", ANIMALS, "답: (3)", 100),
        ("koala-kcsat", "choice", "ko", ANIMALS, "3번", 0),
        ("koala", "cer", "ko", {"answers": ("AI 기술 세 개",)}, "기술 3개", 25),
        ("kimi-audio", "wer", "en", {"answers": ("it is 2.5",)}, "<|en|>It's 2.6", 25),
        ("televal", "contains", "ko", {"answers": ("서울",)}, "서울입니다", 0),
        ("televal", "contains", "zh", {"answers": ("北京",)}, "是北京。", 100),
        ("televal", "contains", "zh", {"all_of": (("北京", "上海"),)}, "是北京。", 0),
    ],
)
def test_each_scorer_has_its_authors_faults(scorer, metric, language, fields, reply, expected):
    assert score(official(scorer, metric, language), (item(language, **fields), reply)) == expected


def test_a_reply_in_the_options_words_is_right_on_every_real_mmau_item():
    metrics = (
        get_metric("choice", MetricSettings(arguments={"answer_format": "{text}"})),
        official("mmau", "choice"),
    )
    for row in json.loads(shared("mmau-test-mini", "mmau-test-mini.json").read_bytes()):
        if row["answer"] in row["choices"]:
            key = letter(row["choices"].index(row["answer"]))
            asked = item("en", options=tuple(row["choices"]), answers=(key,))
            assert [score(metric, (asked, row["answer"])) for metric in metrics] == [100, 100], row["id"]


def test_koalas_bleu_is_over_characters_without_punctuation():
    pairs = [("오늘 날씨가 정말 좋습니다.", "오늘날씨가, 매우 좋습니다!"), ("AI는 3개입니다", "ai는 3개예요")]
    spaced = [[" ".join(filter(str.isalnum, text)) for text in side] for side in zip(*pairs, strict=True)]
    expected = sacrebleu.corpus_bleu(spaced[1], [spaced[0]], tokenize="none").score
    answered = [(item(answers=(reference,)), reply) for reference, reply in pairs]
    assert 20 < expected == pytest.approx(score(official("koala", "bleu"), *answered))


@pytest.mark.parametrize(
    ("scorer", "metric", "language", "reason"),
    [
        ("voicebench", "choice", "en", "at random"),
        ("voicebench", "judge", "en", "template"),
        ("koala", "judge:open", "ko", "none was given"),
        ("koala", "chrf", "ko", "does not reproduce"),
        ("kimi-audio", "wer", "zh", "not written for Chinese"),
        ("", "choice", "en", "official:mmau"),
        ("", "f1", "en", "none is reproduced"),
    ],
)
def test_a_scorer_that_is_not_reproduced_gives_its_reason(scorer, metric, language, reason):
    with pytest.raises(NoOfficialScorer, match=reason):
        official(scorer, metric, language)


def test_a_misspelt_scorer_is_an_error_and_not_a_reason():
    with pytest.raises(InputError, match="Did you mean koala") as raised:
        official("kaola", "cer")
    assert not isinstance(raised.value, NoOfficialScorer)


@pytest.mark.parametrize(
    ("kind", "arguments", "reply", "ours", "theirs"),
    [
        ("keywords:forbidden_words", {"forbidden_words": ["인도"]}, "인도네시아에 갔어요", True, False),
        ("keywords:forbidden_words", {"forbidden_words": ["사과"]}, "사과를 먹어요", False, False),
        ("keywords:existence", {"keywords": ["먹다"]}, "사과를 먹었어요", True, False),
        (
            "length_constraints:nth_paragraph_first_word",
            {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "회사"},
            "안녕하세요.\n\n회사는 큽니다.",
            True,
            True,
        ),
        (
            "length_constraints:number_words",
            {"num_words": 3, "relation": "at least"},
            "- 사과 배",
            False,
            True,
        ),
        (
            "length_constraints:number_sentences",
            {"num_sentences": 3, "relation": "less than"},
            "1. 값은 2.5입니다.\n2. 좋습니다 정말 좋습니다",
            False,
            True,
        ),
    ],
)
def test_korean_ifeval_follows_hanifeval(kind, arguments, reply, ours, theirs):
    asked = item(constraints=(Constraint(type=kind, arguments=arguments),))
    assert get_metric("ifeval").measure(asked, Answer(reply)).detail["strict"] == [ours]
    assert official("ifeval", "ifeval").measure(asked, Answer(reply)).detail["strict"] == [theirs]


def test_english_ifeval_asks_langdetect_even_of_a_short_reply():
    rows = read_jsonl(shared("ifeval-gpt4", "input_data.jsonl"))
    replies = read_jsonl(shared("ifeval-gpt4", "input_response_data_gpt4_20231107_145030.jsonl"))
    metrics, differing = (get_metric("ifeval"), official("", "ifeval", "en")), []
    for row, reply in zip(rows, replies, strict=True):
        kinds = [kind for kind in row["instruction_id_list"] if kind.startswith("change_case:english")]
        if kinds and len(reply["response"]) < 200:
            asked = item("en", constraints=(Constraint(type=kinds[0]),))
            ours, theirs = (score(metric, (asked, reply["response"])) for metric in metrics)
            differing += [(ours, theirs)] * (ours != theirs)
    assert set(differing) == {(100, 0)}


def code_switched(text, tagged="", loanwords=()):
    return item(task="asr", answers=(text,), metadata={"pier_reference": tagged, "loanwords": loanwords})


BUG = code_switched(
    "이 bug 는 버그 tracker 에 있어", "이 <tag bug> <tag 는> 버그 <tag tracker> 에 있어", [["버그", "bug"]]
)


@pytest.mark.parametrize(
    ("reply", "mixed_edits", "switch_edits"),
    [
        ("이 Bug는 버그 tracker에 있어.", 0, 0),
        ("이 버그는 bug tracker에 있어", 0, 0),
        ("이 bug는 버그 트래커에 있어", 3, 1),
        ("그 bug는 버그 tracker에 있어 정말", 3, 0),
        ("이 bug는 버그 issue tracker에 있어", 1, 1),
        ("", 8, 3),
    ],
)
def test_hike_counts_syllables_words_and_loanwords(reply, mixed_edits, switch_edits):
    for name, expected in (("mer", 100 * mixed_edits / 8), ("pier", 100 * switch_edits / 3)):
        assert score(get_metric(name), (BUG, reply)) == pytest.approx(expected)
        assert score(official("hike", name), (BUG, reply)) == pytest.approx(expected)


def test_hike_averages_utterances_where_kobench_pools_them():
    answered = [(code_switched("ok"), "okay"), (code_switched("좋은 idea"), "좋은 idea")]
    assert score(official("hike", "mer"), *answered) == 50
    assert score(get_metric("mer"), *answered) == 100 * jiwer.wer(
        ["ok", "좋 은 idea"], ["okay", "좋 은 idea"]
    )
