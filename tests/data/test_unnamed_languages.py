import pytest

from kobench.core.errors import InputError
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from tests.support import write_jsonl

ENGLISH = {"id": "e", "question": "What is the capital of Korea?", "answer": "Seoul"}
KOREAN = {"id": "k", "question": "한국의 수도는 어디인지 한 단어로 말해 주세요.", "answer": "서울"}


def test_a_file_of_two_unnamed_languages_says_that_they_share_a_score(tmp_path):
    def notes(*rows):
        path = write_jsonl(tmp_path / "quiz.jsonl", rows)
        (benchmark,) = load_benchmarks(BenchmarkSpec(names=(str(path),), needs_audio=False))
        return " ".join(benchmark.notes)

    mixed = notes(ENGLISH, KOREAN)
    assert "1 of 2 rows" in mixed
    assert "seem to be in English, yet count toward the Korean score" in mixed
    assert "seem to be" not in notes(KOREAN)
    assert "seem to be" not in notes({**ENGLISH, "language": "en"}, {**KOREAN, "language": "ko"})


def test_a_file_that_clearly_mixes_unnamed_languages_gets_no_score_unasked(tmp_path):
    rows = [row | {"id": number} for number, row in enumerate([ENGLISH] * 2 + [KOREAN] * 18)]
    names = (str(write_jsonl(tmp_path / "quiz.jsonl", rows)),)
    with pytest.raises(InputError, match="2 of its 20 rows seem to be in English"):
        load_benchmarks(BenchmarkSpec(names=names, needs_audio=False))
    (benchmark,) = load_benchmarks(BenchmarkSpec(names=names, language="ko", needs_audio=False))
    assert [item.language for item in benchmark.items()] == ["ko"] * 20
