"""A limit takes a seeded sample that stands for the whole set."""

import random
import shutil
from collections import Counter
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kobench.core.builds import Build, BuildManifest
from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.data import ReadOptions
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.data.sampling import SampleUnit, sample_order
from kobench.data.sources import SourceSpec, open_source
from tests.fakes.datasets import PACKS, write_split
from tests.support import write_jsonl, write_tone


def load(*names, **options):
    return load_benchmarks(BenchmarkSpec(tuple(map(str, names)), **options))


def ids(benchmark):
    return {item.source_id for item in benchmark.items()}


def quiz(language="en", count=200):
    """Sorted as real sets are: three subsets of unequal size, and ten speakers of twenty rows each."""
    return [
        {
            "id": f"q{n}",
            "language": language,
            "question": f"{language} {n}?",
            "answer": "a",
            "subset": f"{language}-{'easy' if n < 100 else 'hard' if n < 180 else 'rare'}",
            "Speaker ID": f"{language}-{n // 20}",
        }
        for n in range(count)
    ]


def test_a_sample_holds_subsets_and_speakers_in_proportion(tmp_path):
    (sample,) = load(write_jsonl(tmp_path / "quiz.jsonl", quiz()), limit=50)
    assert Counter(item.subset for item in sample.items()) == {"en-easy": 25, "en-hard": 20, "en-rare": 5}
    assert set(Counter(item.facts.speaker for item in sample.items()).values()) == {5}
    assert sample.info.sample == "50@0"


def test_a_sample_is_in_every_larger_one_and_another_seed_draws_another(tmp_path):
    path = write_jsonl(tmp_path / "quiz.jsonl", quiz())
    small, medium, large = (ids(load(path, limit=limit)[0]) for limit in (7, 50, 199))
    assert small < medium < large
    assert ids(load(path, limit=50, seed=1)[0]) != medium
    assert load(path, limit=200)[0].info.sample == ""


def test_each_language_gets_the_same_questions(tmp_path):
    korean = random.Random(0).sample(quiz("ko"), 200)
    files = write_jsonl(tmp_path / "quiz_en.jsonl", quiz()), write_jsonl(tmp_path / "quiz_ko.jsonl", korean)
    assert ids(load(files[0], limit=30)[0]) == ids(load(files[1], limit=30)[0])
    # Here the Korean speakers read other rows than the English ones did.
    recast = [row | {"Speaker ID": number % 7} for number, row in enumerate(korean)]
    write_jsonl(files[1], recast)
    assert len({frozenset(ids(benchmark)) for benchmark in load(*files, limit=30)}) == 1
    both = write_jsonl(tmp_path / "both.jsonl", quiz() + recast)
    assert ids(load(both, limit=30, language="en")[0]) == ids(load(both, limit=30, language="ko")[0])


def test_only_the_sampled_rows_need_their_audio(tmp_path):
    path = write_jsonl(tmp_path / "quiz.jsonl", [row | {"audio": f"{row['id']}.wav"} for row in quiz()])
    for name in ids(load(path, limit=3, needs_audio=False)[0]):
        write_tone(tmp_path / f"{name}.wav")
    assert len(load(path, limit=3)[0]) == 3


def test_a_combined_benchmark_is_sampled_by_its_subsets_sizes_under_the_whole_sets_ids(tmp_path):
    for name, count in (("age", 30), ("gender", 10)):
        rows = [{"id": str(n), "question": "? (A) 가 (B) 나", "answer": "나"} for n in range(count)]
        write_split(tmp_path / name, "test", rows)
    sample, whole = (load("kmmau", limit=limit, reading=ReadOptions(data=tmp_path))[0] for limit in (8, None))
    assert Counter(item.subset for item in sample.items()) == {"age": 6, "gender": 2}
    assert all(item in list(whole.items()) for item in sample.items())


def test_every_question_is_about_as_likely_to_be_drawn():
    """The rare subset is 10% of the set and its lone speaker 5%, also in samples too small to hold either."""
    candidates = [SampleUnit(str(n), str(n < 4), str(n < 2)) for n in range(40)]
    draws = [int(name) for seed in range(600) for name in sample_order(candidates, seed)[:5]]
    assert fmean(n < 4 for n in draws) == pytest.approx(0.10, abs=0.015)
    assert fmean(n < 2 for n in draws) == pytest.approx(0.05, abs=0.015)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3))), st.randoms())
def test_the_order_holds_each_question_once_and_ignores_the_rows_order(labels, shuffler):
    candidates = [
        SampleUnit(str(n), str(subset), str(speaker), ("", block))
        for n, (subset, speaker, block) in enumerate(labels)
    ]
    order = sample_order(candidates)
    shuffler.shuffle(candidates)
    assert order == sample_order(candidates) and sorted(order) == sorted(one.source_id for one in candidates)


def source_questions(path, limit, **options):
    entries = open_source(SourceSpec(str(path), limit, **options), "ko").entries()
    return {entry.item.source_id: entry.item.question for entry in entries}


def test_a_source_is_sampled_and_a_stored_build_keeps_its_rows(tmp_path):
    rows = [{"question": f"Why {n}?", "answer": "a"} for n in range(100)]
    path = write_jsonl(tmp_path / "source.jsonl", rows)
    assert max(map(int, source_questions(path, 10))) > 50
    first_rows = {str(n + 1): f"Why {n}?" for n in range(10)}
    assert source_questions(path, 10, kept=first_rows) == first_rows
    write_jsonl(path, [{"question": "New?", "answer": "a"}, *rows])
    assert set(source_questions(path, 10, kept=first_rows).values()) == set(first_rows.values())
    assert set(source_questions(path, 20, kept=first_rows).values()) > set(first_rows.values())


def write_build(folder, flagged):
    build = Build(folder)
    with build.drafting(BuildManifest(name="mine", kind="translated", language="ko")) as drafts:
        for n in range(10):
            drafts.add(Item(id=f"{n}-en", source_id=str(n), language="en"))
            item = Item(id=f"{n}-ko", source_id=str(n), language="ko")
            drafts.add(item.flagged("check", "numbers", "A number differs.") if n in flagged else item)
    return folder


def test_a_builds_flagged_items_are_left_out_with_their_pairs(tmp_path):
    folder = write_build(tmp_path, flagged=range(4))
    (loaded,) = load(folder)
    assert (ids(loaded), len(loaded)) == (set("456789"), 12)
    assert (loaded.info.left_out_flagged, loaded.info.flagged_pairs) == ({"en": 4, "ko": 4}, 4)
    assert ids(load(folder, language="en")[0]) == set("456789")
    (sample,) = load(folder, limit=3)
    assert len(sample) == 6 and ids(sample) < ids(loaded) and sample.info.sample == "3@0"
    (everything,) = load(folder, include_flagged=True)
    assert (len(everything), everything.info.flagged_pairs) == (20, 0)


def test_a_build_with_only_flagged_items_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match=r"20 items are flagged.*review push.*--include-flagged"):
        load(write_build(tmp_path, flagged=range(10)))


def test_a_builds_language_pack_is_read_each_time_that_it_is_opened(tmp_path):
    folder = write_build(tmp_path, flagged=())
    assert load(folder)[0].info.language_pack == {}
    for language in ("vi", "th"):
        shutil.copy(PACKS / f"{language}.yaml", folder / "language.yaml")
        assert load(folder)[0].info.language_pack["language"] == language


@pytest.mark.parametrize("language", [None, "en"])
def test_a_question_that_one_language_lacks_is_sampled_in_neither(tmp_path, language):
    korean = [row for number, row in enumerate(quiz("ko")) if number % 3]
    path = write_jsonl(tmp_path / "both.jsonl", quiz() + korean)
    english = [item for item in load(path, limit=50, language=language)[0].items() if item.language == "en"]
    assert {item.source_id for item in english} == ids(load(path, limit=50, language="ko")[0])
    assert Counter(item.subset for item in english) == {"en-easy": 25, "en-hard": 20, "en-rare": 5}


def test_a_subset_that_only_one_language_has_keeps_its_share(tmp_path):
    path = write_jsonl(tmp_path / "both.jsonl", quiz() + quiz("ko", 100))
    subsets = Counter(item.subset for item in load(path, limit=50)[0].items())
    assert subsets == {"en-easy": 25, "ko-easy": 25, "en-hard": 20, "en-rare": 5}


def test_tables_of_any_name_get_the_same_questions_only_if_their_languages_differ(tmp_path):
    english = write_jsonl(tmp_path / "first.jsonl", quiz())
    for language in ("ko", "en"):
        recast = [row | {"Speaker ID": number % 7} for number, row in enumerate(quiz(language))]
        other = write_jsonl(tmp_path / "second.jsonl", recast)
        first, second = map(ids, load(english, other, limit=30))
        assert second == (first if language == "ko" else ids(load(other, limit=30)[0]))
