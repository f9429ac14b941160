import csv
import unicodedata

import jiwer
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st
from whisper_normalizer.english import EnglishTextNormalizer

from kobench.evaluation.file_scores import score_file
from kobench.evaluation.metrics.registry import get_metric
from kobench.languages.transcripts import normalize_transcript
from tests.support import shared

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
WHISPER = EnglishTextNormalizer()


def score(pairs, metric, language, **options):
    rows = [{"reference": reference, "prediction": prediction} for reference, prediction in pairs]
    return score_file(rows, metric, language, **options).score


def sentences(words, least=0):
    return st.lists(st.sampled_from(words.split()), min_size=least, max_size=9).map(" ".join)


def corpora(words, least=0):
    return st.lists(st.tuples(sentences(words, least), sentences(words)), min_size=1, max_size=5)


@quick
@given(corpora("the The cat, sat 서울 서울은 3개 세 개."))
def test_raw_error_rates_equal_jiwer(pairs):
    references, predictions = map(list, zip(*pairs, strict=True))
    assert score(pairs, "wer", "ko", normalize=False) == pytest.approx(
        100 * jiwer.wer(references, predictions)
    )
    assert score(pairs, "cer", "en", normalize=False) == pytest.approx(
        100 * jiwer.cer(references, predictions)
    )


@quick
@given(corpora("나는 너는 학교에 집에 간다 갔다 값"))
def test_korean_cer_is_jiwer_on_syllables_without_spaces(pairs):
    references, predictions = ([text.replace(" ", "") for text in side] for side in zip(*pairs, strict=True))
    decomposed = [(said, unicodedata.normalize("NFD", f"{heard}!")) for said, heard in pairs]
    assert score(decomposed, "cer", "ko") == pytest.approx(100 * jiwer.cer(references, predictions))


@settings(quick, max_examples=15)
@given(corpora("the cat sat on mat. 고양이가 매트에 앉았다 我们 猫 です", least=1))
@pytest.mark.parametrize(
    ("language", "tokenizer"), [("en", "13a"), ("ko", "ko-mecab"), ("zh", "zh"), ("ja", "ja-mecab")]
)
def test_bleu_and_chrf_equal_sacrebleu(language, tokenizer, pairs):
    references, predictions = map(list, zip(*pairs, strict=True))
    bleu = sacrebleu.corpus_bleu(predictions, [references], tokenize=tokenizer)
    assert score(pairs, "bleu", language) == pytest.approx(bleu.score)
    assert score(pairs, "chrf", language) == pytest.approx(
        sacrebleu.corpus_chrf(predictions, [references]).score
    )


def test_bleu_takes_several_references():
    references, reply = ["the cat sat on the mat", "a cat was on the red mat"], "a cat sat on the red mat"
    expected = sacrebleu.corpus_bleu([reply], [[one] for one in references]).score
    assert score([(references, reply)], "bleu", "en") == pytest.approx(expected)


WORDS = """cat dog, "Colour" grey. and a half one two twenty hundred point five minus dollars cents per cent
    oh double 1 1,000 3.5 $5 50% st 2 nd Mr. um
    it's been he'd gone won't 's 'tis cause (aside) [noise] ( ] well-known café ... -"""


@settings(quick, max_examples=300)
@given(sentences(WORDS))
def test_english_equals_whispers_normalizer(text):
    assert normalize_transcript(text, "en").split() == WHISPER(f"x {text} x").split()[1:-1]


@quick
@given(st.text(max_size=20), st.sampled_from(["ko", "zh", "es", "en"]))
def test_a_text_has_no_errors_against_itself(text, language):
    assert score([(f"a{text}", f"a{text} ")], "cer", language) == 0


@pytest.mark.parametrize(
    ("metric", "language", "reference", "prediction", "expected"),
    [
        ("cer", "ko", "안녕하세요", "안녕 하세요!", 0),
        ("cer", "ko", "안녕하세요", "안녕하세용", 20),
        ("cer", "ko", "사과 세 개", "사과 3개", 0),
        ("cer", "ko", "사과 3개", "사과 세 개", 0),
        ("cer", "ko", "사과 세 개", "사과 4개", 25),
        ("cer", "ko", "3.5도", "35도", 25),
        ("cer", "ko", "AI 기술", "기술", 50),
        ("cer", "ko", "네", "<think>음</think>네<|endoftext|>", 0),
        ("wer", "ko", "사랑은 좋다", "“사랑”은 좋다.", 0),
        ("wer", "en", "mister smith paid twenty dollars", "Mr. Smith paid $20.", 0),
        ("wer", "en", "i don't know", "I don’t know...", 0),
        ("cer", "zh", "这是二零二四年的一百零五个", "這是2024年的105個。", 0),
        ("wer", "zh", "我爱北京", "我爱南京", 25),
        ("wer", "es", "el año", "¡El ano!", 50),
        ("cer", "hi", "कि", "का", 50),
        ("wer", "en", "", "", 0),
        ("wer", "en", "", "thank you", 200),
        ("cer", "ko", "가나", "", 100),
        ("wer", "en", ["gray cat", "the big dog"], "the big dog", 0),
    ],
)
def test_normalized_error_rates(metric, language, reference, prediction, expected):
    assert score([(reference, prediction)], metric, language) == pytest.approx(expected)


def test_error_rates_are_corpus_level_and_count_insertions_into_silence():
    assert score([("cat dog cow owl", "cat dog cow owl"), ("hen", "pen"), ("", "bye")], "wer", "en") == 40


@pytest.mark.parametrize(("system", "errors"), [("rnnt_baseline", 3409), ("rnnt_nnlm", 2588)])
def test_librispeech_outputs(system, errors):
    path = shared("librispeech-asr-outputs", "test-other.tsv")
    result = score_file(path, "wer", "en", normalize=False, column={"prediction": system})
    assert result.score == pytest.approx(100 * errors / 35047)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            assert normalize_transcript(row[system], "en") == WHISPER(row[system]).strip()


@quick
@given(
    corpora("the cat, Mr. 20 twenty 서울 3개 세 개 said:"),
    st.sampled_from(["wer", "cer", "mer"]),
    st.sampled_from(["en", "ko"]),
)
def test_the_alignment_has_the_edits_that_were_counted(pairs, name, language):
    metric = get_metric(name)
    for reference, reply in pairs:
        spans = metric.align([reference], reply, language)
        edits = sum(max(len(said), len(heard)) for kind, said, heard in spans if kind != "equal")
        assert edits == metric.count([reference], reply, language)[0]
        assert all((said == heard) == (kind == "equal") for kind, said, heard in spans)


def test_a_translations_preamble_is_dropped_unless_the_reference_has_one():
    sentence = "the train leaves the station at noon"
    assert score([(sentence, f'In English, that is:\n\n"{sentence}"')], "chrf", "en") == 100
    assert score([(f"He said:\n{sentence}", f"He said:\n{sentence}")], "chrf", "en") == 100
