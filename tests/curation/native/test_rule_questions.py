import re
from collections import Counter, defaultdict

import pytest

from kobench.core.errors import InputError
from kobench.curation.native.recipe import OF_CONVERSATIONS, classify, distinguishable, load_recipe
from kobench.curation.native.recordings import certain_counts, find_words
from kobench.curation.quality.checking import check_path
from tests.curation.native.corpus import NOUNS, SENTENCES, corpus_rows, curate, speakers_heard, write_corpus
from tests.support import shared, write_jsonl, write_tone

RECIPE = load_recipe("kmmau", "ko")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="module")
def build(corpus, tmp_path_factory):
    return curate(corpus, tmp_path_factory.mktemp("native") / "build", "long_clips: false")


def of(build, capability):
    items = [item for item in build.items() if item.subset == capability]
    assert len(items) >= (3 if capability.startswith("word") else 8)
    return items


def heard(build, item):
    return speakers_heard(build.path_of(item.audio))


def test_label_keys_are_those_of_the_speaker_who_is_heard(build):
    expected = {
        "gender": lambda n: ("여성", "남성")[n % 2],
        "age": lambda n: ("20~30대", "40~50대", "60세 이상")[n // 2 % 3],
        "dialect": lambda n: ("경상도", "전라도")[n // 6],
    }
    for capability, answer in expected.items():
        for item in of(build, capability):
            (speaker,) = heard(build, item)
            assert item.answer_texts == (answer(int(speaker[1:])),)
            assert item.origins["answers"] == item.origins[capability] == "corpus"


def test_speaker_counts_are_true_and_the_number_of_clips_tells_nothing(build):
    for item in of(build, "number_of_speakers"):
        assert len(heard(build, item)) == 4
        assert item.answer_texts == (f"{len(set(heard(build, item)))}명",)


def test_same_speaker_pairs_are_not_given_away_by_gender_or_words(build):
    for item in of(build, "same_speaker"):
        first, second = heard(build, item)
        assert item.answer_texts == ("같은 사람" if first == second else "다른 사람",)
        assert int(first[1:]) % 2 == int(second[1:]) % 2
        assert len({name.partition("_")[2] for name in item.metadata["recordings"]}) == 2


def test_word_keys_follow_from_the_transcript(build):
    for item in of(build, "word_order"):
        assert set(item.options) <= NOUNS
        assert all(item.question.count(word) == 1 for word in item.options)
        end = min if "먼저" in item.instruction else max
        assert item.answer_texts == (end(item.options, key=item.question.index),)
    for item in of(build, "word_frequency_counting"):
        word = next(word for word in re.findall("‘(.+?)’", item.instruction) if word != "들")
        assert item.answer_texts == (f"{item.question.count(word)}번",)


def test_answers_and_positions_are_even_and_the_wording_varies(build):
    for capability in {item.subset for item in build.items()}:
        items = of(build, capability)
        positions = Counter(item.key for item in items)
        assert len(positions) == len(items[0].options)
        assert max(positions.values()) - min(positions.values()) <= 1
        assert len({item.instruction for item in items}) > 1
        if capability.startswith("word"):
            assert all(sum(text in item.question for item in items) <= 1 for text in SENTENCES)
        if capability != "word_order":
            assert len(set(Counter(item.answer_texts for item in items).values())) == 1
    report = check_path(build.folder)
    assert report.faults == []
    assert all(abs(row.first_option - row.chance) < 100 / row.n for row in report.guessing[:-1])


def test_only_an_estimated_key_is_flagged(build):
    flagged = {(item.subset, item.origins["answers"]) for item in build.items() if item.flags}
    assert flagged == {("honorific_level", "measured")}
    assert all(item.flags for item in of(build, "honorific_level"))


def test_the_seed_alone_decides_the_build(corpus, tmp_path):
    def built(name, seed):
        return (curate(corpus, tmp_path / name, seed=seed, limit=8).folder / "items.jsonl").read_bytes()

    first = built("a", 0)
    assert first == built("b", 0) == built("a", 0) != built("c", 1)
    assert len(first.splitlines()) == 8


def test_splits_share_no_speaker_and_each_has_every_stratum(corpus, tmp_path):
    recipe = "{splits: {train: 1, test: 1}, balance_splits_by: [age], per_speaker: 2, capabilities: %s}"
    build = curate(corpus, tmp_path / "build", recipe % "[age, number_of_speakers]")
    speakers, ages, uses = defaultdict(set), defaultdict(set), Counter()
    for item in build.items():
        speakers[item.metadata["split"]].update(heard(build, item))
        uses.update((item.subset, speaker) for speaker in set(heard(build, item)))
        if item.subset == "age":
            ages[item.metadata["split"]].add(item.answer_texts)
    assert len(speakers["train"]) == len(speakers["test"]) == 6
    assert not speakers["train"] & speakers["test"]
    assert len(ages["train"]) == len(ages["test"]) == 3
    assert max(uses.values()) == 2


def test_without_labels_their_capabilities_are_skipped_and_pitch_keys_nothing(tmp_path):
    corpus = write_corpus(tmp_path, 2, without=("speaker", "gender", "age", "dialect"))
    build = curate(corpus, tmp_path / "build")
    assert {item.subset for item in build.items()} == {
        "word_order",
        "word_frequency_counting",
        "honorific_level",
    }
    assert {item.origins.get("gender") for item in build.items()} - {None} == {"measured"}
    notes = "\n".join(build.manifest().notes)
    assert "Skipped gender: the corpus has no usable gender labels" in notes
    assert "Skipped topic_summary: it needs an LLM" in notes
    with pytest.raises(InputError, match="no single labelled speaker"):
        curate(corpus, tmp_path / "split", "splits: {a: 1, b: 1}")


def test_bad_recordings_are_dropped_with_their_reasons(tmp_path):
    rows = corpus_rows(tmp_path, 4)
    (tmp_path / "text.wav").write_text("not audio")
    write_tone(tmp_path / "silent.wav", 0, 1)
    write_tone(tmp_path / "blip.wav", 300, 0.2)
    write_tone(tmp_path / "other.wav", 900, 1)
    rows[0]["gender"] = "M"
    names = ("gone.wav", "text.wav", "silent.wav", "blip.wav", "s1_0.wav")
    rows += [{"id": f"bad{n}", "audio": name, "text": "말"} for n, name in enumerate(names)]
    rows.append({"id": "twin", "audio": "other.wav", "speaker": "S 1", "gender": "M"})
    build = curate(write_jsonl(tmp_path / "c.jsonl", rows), tmp_path / "build", "capabilities: [gender]")
    assert {drop.id: drop.code for drop in build.dropped()} == {
        "bad0": "unreadable_audio",
        "bad1": "unreadable_audio",
        "bad2": "silent_audio",
        "bad3": "too_short",
        "bad4": "duplicate_audio",
        **dict.fromkeys(["twin", *(f"s0_{n}" for n in range(6))], "conflicting_labels"),
    }


@pytest.mark.parametrize(("column", "unit"), [("duration", 1), ("length_ms", 1000)])
def test_no_key_comes_from_a_label_that_its_data_contradicts(tmp_path, column, unit):
    rows = [row | {column: unit * (0.6 + 0.02 * (n % 6))} for n, row in enumerate(corpus_rows(tmp_path, 4))]
    rows[0]["age"] = 63
    rows[6]["dialect"] = "제주"
    rows[12]["dialect"] = "표준어"
    rows[18][column] = 5 * unit
    build = curate(write_jsonl(tmp_path / "c.jsonl", rows), tmp_path / "build", "capabilities: [gender]")
    assert {drop.id: drop.code for drop in build.dropped()} == {
        **{f"s{speaker}_{n}": "conflicting_labels" for speaker in (0, 1) for n in range(6)},
        "s3_0": "cut_audio",
    }


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("United States English,England English", None),
        ("Irish English | Scottish English", None),
        ("['경상', '전라']", None),
        ("경상 및 전라", None),
        ("광주/전라/제주", None),
        ("부산/대구/울산", "gyeongsang"),
        ("서울/경기", "capital"),
        ("India and South Asia (India, Pakistan, Sri Lanka)",) * 2,
    ],
)
def test_a_cell_with_several_accents_gives_no_key(label, name):
    assert classify("dialect", label, load_recipe("kmmau", "ko")) == name


def test_a_corpus_in_another_language_is_not_built_as_korean_by_default(tmp_path):
    rows = [row | {"text": "This is what she said to him."} for row in corpus_rows(tmp_path, 2)]
    corpus = write_jsonl(tmp_path / "c.jsonl", rows)
    with pytest.raises(InputError, match="--language en"):
        curate(corpus, tmp_path / "build", "capabilities: [gender]")
    assert not (tmp_path / "build").exists()
    assert curate(corpus, tmp_path / "build", "capabilities: [gender]", language="ko").manifest().counts.items


def test_codes_are_used_only_once_the_recipe_explains_them(tmp_path):
    rows = [row | {"gender": 1 + (row["gender"] == "F")} for row in corpus_rows(tmp_path, 2)]
    corpus = write_jsonl(tmp_path / "c.jsonl", rows)
    with pytest.raises(InputError, match="12 gender labels fit no class"):
        curate(corpus, tmp_path / "build", "capabilities: [gender]")
    recipe = "{capabilities: [gender], corpus: {values: {gender: {1: male, 2: female}}}}"
    build = curate(corpus, tmp_path / "build", recipe)
    assert {(item.metadata["speaker"], *item.answer_texts) for item in build.items()} == {
        ("s0", "여성"),
        ("s1", "남성"),
    }


def test_a_large_corpus_is_sampled_throughout(corpus, tmp_path):
    build = curate(corpus, tmp_path / "build", "{capabilities: [dialect], max_recordings: 20}")
    assert "Used 20 of the corpus's 72" in build.manifest().notes[0]
    assert len({item.metadata["speaker"] for item in build.items()}) > 5


@pytest.mark.parametrize(
    ("text", "word", "count"),
    [
        ("학교가 좋아서 학교를 다닌다", "학교", 2),
        ("학생들이 학생과 놀았다", "학생", 2),
        ("여기는 학교입니다", "학교", 1),
        ("학교가 좋아서 중학교를 다닌다", "학교", None),
        ("학교가 좋아서 학교생활이 즐겁다", "학교", None),
        ("생각을 하고 또 생각했다", "생각", None),
        ("사과를 먹고 사과를 했다", "사과", None),
        ("가방을 든 아버지가 방에 계신다", "가방", None),
    ],
)
def test_a_word_is_counted_only_where_nobody_could_count_otherwise(text, word, count):
    assert certain_counts([find_words(text, "ko", RECIPE.languages["ko"].avoid_words)]).get(word) == count


def test_no_option_is_a_word_of_the_question(tmp_path):
    rows = [row | {"text": f"마지막에 음성과 단어와 {row['text']}"} for row in corpus_rows(tmp_path, 1)]
    build = curate(
        write_jsonl(tmp_path / "c.jsonl", rows),
        tmp_path / "build",
        "{capabilities: [word_order], long_clips: false}",
    )
    assert {option for item in of(build, "word_order") for option in item.options} <= NOUNS


def test_english_inflections_make_a_count_uncertain():
    counts = certain_counts([find_words("The river story is one of many stories of the river.", "en", ())])
    assert counts == {"river": 2}


@pytest.mark.parametrize(
    ("label", "group"),
    [
        *(
            (label, "20_to_39")
            for label in ("34", "34.0", "만 34세", "30대", "30대 초반", "thirties", "20-29", "20~30대")
        ),
        ("teens", "under_20"),
        ("60대 이상", "over_59"),
        ("노인", "senior"),
        *((label, None) for label in ("30-49", "50+", "1985", "unknown", "A", "-1")),
    ],
)
def test_an_age_is_used_only_if_it_lies_in_one_group(label, group):
    assert classify("age", label, RECIPE) == group


def test_classes_that_overlap_are_never_options_together():
    assert distinguishable(["capital", "capital", "standard", "jeju"], RECIPE) == {"capital", "jeju"}
    assert distinguishable(["20_to_39", "over_59", "adult"], RECIPE) == {"20_to_39", "over_59"}


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("per_speker: 3", "per_speker"),
        ("capabilities: [height]", "capabilities"),
        ("age_groups: {a: [0, 30], b: [30, 60]}", "share an age"),
        ("splits: {../up: 1}", "letters and digits"),
        ("languages: {ko: {questions: {word_frequency_counting: [몇 번]}}}", "needs {word}"),
        ("- a list", "recipe.yaml"),
    ],
)
def test_a_bad_recipe_is_named_before_anything_is_written(corpus, tmp_path, recipe, message):
    with pytest.raises(InputError, match=message):
        curate(corpus, tmp_path / "build", recipe)
    assert not (tmp_path / "build").exists()


def test_real_korean_recordings_make_a_sound_benchmark(tmp_path):
    build = curate(shared("pansori-tedxkr"), tmp_path / "build", limit=20)
    assert len({item.subset for item in build.items()}) == 10
    assert min(item.metadata["seconds"] for item in build.items() if item.subset in OF_CONVERSATIONS) > 30
    assert build.manifest().sources[0].licence == "CC BY-NC-ND 4.0"
    assert check_path(build.folder).faults == []


def test_a_part_of_a_word_that_has_vowel_signs_is_no_word():
    assert find_words("ประเทศของเรามีภูเขา London", "th", ()).standing == ("london",)
