import json

import pytest
import sacrebleu

from kobench.analysis.gaps import find_gaps
from kobench.core.errors import InputError
from kobench.core.items import AudioCheck, Item
from kobench.evaluation.metrics.base import Answer
from kobench.evaluation.metrics.registry import get_metric
from tests.reports.planted import Planted, right

CONTRACT = ["benchmark", "metric", "language", "pairs", "source_score", "target_score", "gap"]
CONTRACT += ["ci95", "p_value", "language_gap", "speech_gap"]


@pytest.fixture
def found(tmp_path):
    def find(*planted, **options):
        runs = [each.write(tmp_path / f"run{number}") for number, each in enumerate(planted)]
        return json.loads(json.dumps(find_gaps(runs, **options).to_json(), allow_nan=False))

    return find


def both(english, korean, **about):
    return Planted(**about).add("en", english).add("ko", korean)


def only(result):
    [gap] = result["gaps"]
    return gap


def test_the_gap_splits_into_language_and_speech(found):
    run = (
        both(right(90, 100), right(60, 100))
        .add("en", right(92, 100), "text")
        .add("ko", right(80, 100), "text")
    )
    gap = only(result := found(run))
    assert [gap[key] for key in CONTRACT[:7]] == ["quiz", "contains", "ko", 100, 90, 60, 30]
    assert (gap["language_gap"], gap["speech_gap"]) == (12, 18)
    assert gap["ci95"] == pytest.approx([21, 39], abs=1.5)
    assert gap["speech_ci95"][0] < 18 < gap["speech_ci95"][1]
    assert 0 < gap["p_value"] < 0.001
    assert result["warnings"] == []


def test_without_text_the_parts_are_null_and_without_speech_the_gap_is(found):
    gap = only(found(both(right(9, 10), right(6, 10))))
    assert (gap["gap"], gap["language_gap"], gap["speech_gap"]) == (30, None, None)
    gap = only(found(Planted().add("en", right(9, 10), "text").add("ko", right(6, 10), "text")))
    assert (gap["gap"], gap["language_gap"], gap["speech_gap"], gap["pairs"]) == (None, 30, None, 10)


def test_pairs_that_cannot_be_compared_are_left_out_and_counted(found):
    run = Planted().add("en", [1, 1, "error", 1, 1, 1, 1])
    run.add("ko", [1, 0, 0, "error", "unscored", 0], item=lambda n: {"meaning_changed": n == 5})
    gap = only(found(run))
    assert (gap["pairs"], gap["gap"]) == (2, 50)
    assert gap["left_out"] == {"error": 2, "unscored": 1, "meaning_changed": 1, "unmatched": 1, "flagged": 0}
    assert [(each["errors"], each["unscored"]) for each in gap["replies"]] == [(1, 0), (1, 1)]
    assert only(found(run, include_changed=True))["pairs"] == 3


def test_the_parts_add_up_when_text_covers_fewer_questions(found):
    run = both([1] * 6, [0, 0, 1, 1, 1, 1]).add("en", [1] * 4, "text").add("ko", [0, 1, 1, "error"], "text")
    gap = only(result := found(run))
    assert gap["pairs"] == 3
    assert (gap["gap"], gap["language_gap"], gap["speech_gap"]) == pytest.approx((200 / 3, 100 / 3, 100 / 3))
    assert "3 of 6" in result["warnings"][0]


def test_text_in_one_language_leaves_the_speech_gap_whole(found):
    gap = only(result := found(both(right(9, 10), right(6, 10)).add("ko", [1] * 3, "text")))
    assert (gap["pairs"], gap["gap"], gap["language_gap"]) == (10, 30, None)
    assert "under text" in result["warnings"][0]


def test_copies_of_a_question_do_not_narrow_the_interval(found):
    once = only(found(both(right(30, 40), right(20, 40))))
    run = both(right(30, 40), right(20, 40))
    for voice in "abc":
        run.add("ko", right(20, 40), copy=voice).add("ko", right(20, 40), copy=voice, prompt=1)
    assert [only(found(run))[key] for key in CONTRACT] == [once[key] for key in CONTRACT]


def test_only_plain_conditions_enter_the_gap(found):
    run = (
        both([1] * 10, right(8, 10))
        .add("ko", [0] * 10, degradation="white:0")
        .add("ko", [0] * 10, rotation=1)
    )
    assert only(found(run.add("ko", [0] * 10, "silence")))["gap"] == 20


def test_runs_with_no_clean_audio_get_a_labelled_gap_for_each_degradation(found):
    run = Planted()
    for level, korean in (("white:10", 8), ("white:0", 3)):
        run.add("en", [1] * 10, degradation=level).add("ko", right(korean, 10), degradation=level)
    assert {gap["degradation"]: gap["gap"] for gap in found(run)["gaps"]} == {"white:10": 20, "white:0": 70}


def test_an_error_rate_is_corpus_level_and_positive_means_worse(found):
    gap = only(found(both([(1, 10), (1, 90)], [(10, 10), (2, 90)], metric="cer")))
    assert (gap["source_score"], gap["target_score"], gap["gap"]) == (2, 12, 10)


def test_word_and_character_error_rates_are_compared_by_character(found):
    def transcribed(language, metric, reference, reply):
        about = {"item": {"task": "asr", "answers": (reference,)}, "reply": {"text": reply}}
        return Planted(benchmark=language, metric=metric).add(language, [(1, 2)] * 3, **about)

    result = found(
        transcribed("en", "wer", "hello world", "hello worlt"), transcribed("ko", "cer", "안녕", "안녀")
    )
    assert (only(result)["metric"], only(result)["target_score"]) == ("cer", 50)
    assert only(result)["source_score"] == pytest.approx(10, abs=1)
    assert result["warnings"] == []


def test_bleu_is_resampled_through_its_statistics(found):
    references = [f"the cat number {n} sat on the old mat all day" for n in range(12)]
    replies = [text if n % 3 else "the cat sat" for n, text in enumerate(references)]
    item = Item(id="", source_id="", language="en")

    def measured(texts):
        pairs = zip(references, texts, strict=True)
        return [
            get_metric("bleu").measure(item.replace(answers=(a,)), Answer(b)).statistics for a, b in pairs
        ]

    gap = only(found(both(measured(references), measured(replies), metric="bleu")))
    assert gap["target_score"] == pytest.approx(sacrebleu.corpus_bleu(replies, [references]).score)
    assert gap["ci95"][0] < gap["gap"] < gap["ci95"][1]


def test_unpaired_benchmarks_are_labelled_and_wider(found):
    paired = only(found(both(right(70, 100), right(60, 100))))
    english = Planted(benchmark="mmau", family="mmau", revision="a").add("en", right(70, 100))
    korean = Planted(benchmark="kmmau", family="mmau", revision="b", paired=False).add("ko", right(48, 80))
    gap = only(found(english, korean))
    assert [gap[key] for key in ("paired", "pairs", "source_n", "target_n", "gap")] == [False, 0, 100, 80, 10]
    assert gap["ci95"][0] < 0 < paired["ci95"][0]


def test_each_language_gets_a_row_and_holm_corrects_across_them(found):
    run = both([1] * 20, right(14, 20)).add("ja", right(14, 20)).add("es", right(19, 20))
    rows = {gap["language"]: (gap["p_value"], gap["p_holm"]) for gap in found(run)["gaps"]}
    assert rows == {"ko": (2 / 64, 6 / 64), "ja": (2 / 64, 6 / 64), "es": (1, 1)}


def test_other_explanations_are_counted_for_each_language(found):
    english = "The capital of France is the city of Paris."
    run = Planted().add("en", [1] * 4, reply={"text": english})
    run.add(
        "ko",
        [0, 0, 1, 1],
        reply=lambda n: {"text": [english, "잘 모르겠습니다", "B", "DNA"][n], "truncated": n == 3},
        score=lambda n: {"unparsed": n < 2},
    )
    counts = [(r["wrong_language"], r["unparsed"], r["truncated"]) for r in only(found(run))["replies"]]
    assert counts == [(0, 0, 0), (1, 2, 1)]


def test_slices_find_the_voice_and_the_clips_behind_a_gap(found):
    def item(voice):
        return lambda n: {
            "voice": voice,
            "metadata": {"age": 20 + n},
            "check": AudioCheck(
                asr="a", transcript="", error_rate=0, problems=("misheard",) * (voice == "bad")
            ),
        }

    run = Planted().add("en", [1] * 20).add("ko", [1] * 20, item=item("good"))
    gap = only(found(run.add("ko", [0] * 20, copy="b", item=item("bad"))))
    assert {(each["dimension"], each["value"]): (each["gap"], each["n"]) for each in gap["slices"]} == {
        ("audio_check", "passed"): (0, 20),
        ("audio_check", "did not pass"): (100, 20),
        ("voice", "bad"): (100, 20),
        ("voice", "good"): (0, 20),
        ("age", "20 to <30"): (50, 10),
        ("age", "30 to <40"): (50, 10),
    }


def test_a_clip_that_no_recognizer_heard_has_neither_passed_nor_failed(found):
    def slices(checks):
        run = Planted().add("en", [1] * 4).add("ko", [1] * 4, item=lambda n: {"check": checks[n]})
        return {each["value"]: each["n"] for each in only(found(run))["slices"]}

    unheard = AudioCheck(asr="none", transcript="", error_rate=None)
    assert slices([unheard] * 4) == {}
    mixed = [unheard, None, unheard.replace(problems=("cut_off",)), unheard.replace(error_rate=0)]
    assert slices(mixed) == {"not transcribed": 2, "did not pass": 1, "passed": 1}


def test_a_voices_gender_is_a_slice_only_where_it_is_not_the_items(found):
    def dimensions(step):
        def item(n):
            return {"metadata": {"gender": "fm"[n % 2], "voice_gender": "fm"[n // step % 2]}}

        run = Planted().add("en", [1] * 4).add("ko", [1] * 4, item=item)
        return {each["dimension"] for each in only(found(run))["slices"]}

    assert dimensions(1) == {"gender"}
    assert dimensions(2) == {"gender", "voice_gender"}


def test_the_audio_check_does_not_slice_a_gap_under_text(found):
    check = AudioCheck(asr="a", transcript="", error_rate=0)
    run = Planted().add("en", [1] * 4, "text").add("ko", [1] * 4, "text", item={"check": check})
    assert only(found(run))["slices"] == []


@pytest.mark.parametrize(("second", "warned"), [("data:1|decode:b", False), ("data:2|decode:a", True)])
def test_ranking_models_on_different_versions_of_a_benchmark_warns(found, second, warned):
    def run(model, signature):
        score = {"signature": signature}
        return Planted(model=model).add("en", [1, 1], score=score).add("ko", [1, 0], score=score)

    warnings = found(run("a", "data:1|decode:a"), run("b", second))["warnings"]
    assert any("the models' signatures differ in data (1, 2)" in each for each in warnings) == warned
    assert bool(warnings) == warned
    assert bool(found(run("a", "data:1|decode:a"), run("b", second))["rankings"]) != warned


def test_a_rank_change_is_significant_only_if_both_leads_are(found):
    scores = {"a": (90, 50), "b": (70, 69), "c": (69, 70)}
    [ranking] = found(*(both(right(en, 100), right(ko, 100), model=m) for m, (en, ko) in scores.items()))[
        "rankings"
    ]
    assert [(p["model"], p["source_rank"], p["target_rank"]) for p in ranking["places"]] == [
        ("c", 3, 1),
        ("b", 2, 2),
        ("a", 1, 3),
    ]
    assert ranking["kendall_tau"] == -1
    changes = {r["ahead_in_source"] + r["ahead_in_target"]: r["significant"] for r in ranking["reversals"]}
    assert changes == {"ab": True, "ac": True, "bc": False}


def test_curves_run_from_clean_to_harshest_and_show_what_widens_the_gap(found):
    run = both(right(45, 50), right(40, 50))
    levels = {"white:-5": (35, 10), "white:10": (44, 39), "reverb:3000": (25, 20), "reverb:100": (45, 40)}
    for level, (english, korean) in levels.items():
        run.add("en", right(english, 50), degradation=level).add("ko", right(korean, 50), degradation=level)
    result = found(run)
    curves = {curve["kind"]: curve["points"] for curve in result["curves"] if curve["language"] == "ko"}
    assert [(p["level"], p["score"]["value"]) for p in curves["white"]] == [
        ("clean", 80),
        ("10", 78),
        ("-5", 20),
    ]
    assert [p["level"] for p in curves["reverb"]] == ["clean", "100", "3000"]
    noise, echo = curves["white"][-1]["widening"], curves["reverb"][-1]["widening"]
    assert (noise["value"], noise["p_holm"] < 0.05, echo["value"]) == (40, True, 0)
    assert {mean["language"]: mean["score"] for mean in result["robustness"]} == {"en": 60, "ko": 30}


def file(name, language, outcomes, **about):
    family = name.removesuffix(f"_{language}")
    return Planted(benchmark=name, family=family, revision=f"file:{name}", **about).add(language, outcomes)


def test_two_plain_files_pair_by_their_ids_with_a_warning(found):
    result = found(file("source", "en", [1, 1]), file("번역", "ko", [1, 0]))
    assert (only(result)["pairs"], only(result)["gap"]) == (2, 50)
    assert len(result["warnings"]) == 1 and "only because their ids match" in result["warnings"][0]


def test_files_named_alike_pair_with_each_other_only(found):
    runs = [
        ("math_en", "en", [1, 1]),
        ("art_en", "en", [0, 0]),
        ("art_ko", "ko", [0, 0]),
        ("math_ko", "ko", [0, 0]),
    ]
    result = found(*(file(*each) for each in runs), file("law", "ko", [1, 1]))
    assert {gap["benchmark"]: gap["gap"] for gap in result["gaps"]} == {"art_ko": 0, "math_ko": 100}
    assert result["warnings"] == []


@pytest.mark.parametrize(
    "runs",
    [
        [file("quiz_en", "en", [1], model="a"), file("quiz_ko", "ko", [0], model="b")],
        [file("one", "en", [1]), file("two", "en", [1]), file("three", "ko", [0])],
        [file("one", "en", [1]), file("two", "ko", [1]), file("three", "ko", [0])],
        [Planted(benchmark="bbh", family="bbh", revision="1").add("en", [1]), file("other", "ko", [0])],
        [
            Planted(family=family, benchmark=family, revision="1").add(family[:2], [1])
            for family in ("en1", "ko2")
        ],
    ],
)
def test_other_models_and_unrelated_benchmarks_never_pair(found, runs):
    assert found(*runs)["gaps"] == []


def test_a_language_and_a_condition_may_each_have_their_own_run(found):
    cells = [("en", "speech", 9), ("ko", "speech", 5), ("en", "text", 10), ("ko", "text", 9)]
    gap = only(found(*(Planted().add(language, right(count, 10), mode) for language, mode, count in cells)))
    assert (gap["gap"], gap["language_gap"], gap["speech_gap"]) == (40, 10, 30)


def test_a_run_given_twice_or_copied_counts_once(tmp_path):
    planted = both(right(9, 10), right(5, 10))
    run, copy = planted.write(tmp_path / "a"), planted.write(tmp_path / "b")
    assert find_gaps([run, run, copy]).to_json() == find_gaps([run]).to_json()


def test_runs_that_disagree_are_listed_apart(found):
    result = found(both([1, 1], [1, 0]), both([1, 1], [0, 0]))
    assert {gap["model"]: gap["gap"] for gap in result["gaps"]} == {"model (run0)": 50, "model (run1)": 100}
    result = found(both([1, 1], [1, 0]), both([1, 1], [0, 0], revision="file:2"))
    assert {gap["benchmark"]: gap["gap"] for gap in result["gaps"]} == {"quiz": 50, "quiz (run1)": 100}


def test_runs_find_the_partner_with_their_own_settings(found):
    cells = [("en", 0, 1), ("en", 1, 0), ("ko", 1, 0), ("ko", 0, 0)]
    result = found(*(Planted(identity={"heat": heat}).add(code, [score]) for code, heat, score in cells))
    assert {gap["model"]: gap["gap"] for gap in result["gaps"]} == {"model (run0)": 100, "model (run1)": 0}


def test_signatures_warn_unless_only_the_language_differs(found):
    def run(korean):
        english = Planted().add("en", [1], score={"signature": "lang:en|norm:whisper|judge:a"})
        return english.add("ko", [1], score={"signature": korean})

    assert found(run("lang:ko|norm:syllables|judge:a"))["warnings"] == []
    other_judge = found(run("lang:ko|norm:syllables|judge:b"))
    assert other_judge["gaps"] == [] and "judge (a, b)" in other_judge["warnings"][0]


def test_only_transcripts_are_scored_again_by_character(found):
    def item(number):
        return {"task": "asr", "answers": ("42",)} if number else {"task": "open"}

    run = Planted()
    for language, rate in (("en", "wer"), ("ko", "cer")):
        run.add(language, [1], item=item, score={"metric": "judge"})
        run.add(language, [(0, 2)], start=1, item=item, score={"metric": rate})
    assert {gap["metric"]: gap["pairs"] for gap in found(run)["gaps"]} == {"judge": 1, "cer": 1}


def test_a_run_that_lost_scores_is_refused(tmp_path):
    run = both([1, 1], [1, 0]).write(tmp_path)
    scores = tmp_path / "scores.jsonl"
    scores.write_bytes(b"".join(scores.read_bytes().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="disagree about the item q1-ko"):
        find_gaps([run])


def test_three_parts_add_up_on_the_same_pairs(found):
    run = both([1] * 100, right(40, 100))
    for mode, korean in (("text", right(90, 100)), ("transcript", [*right(60, 99), "error"])):
        run.add("en", [1] * 100, mode).add("ko", korean, mode)
    gap = only(found(run))
    parts = [gap[f"{part}_gap"] for part in ("language", "audio", "hearing")]
    assert parts == pytest.approx([900 / 99, 3000 / 99, 2000 / 99])
    assert (gap["pairs"], gap["gap"], gap["speech_gap"]) == pytest.approx((99, sum(parts), sum(parts[1:])))
    assert gap["audio_ci95"][0] < parts[1] < gap["audio_ci95"][1]
    assert gap["diagnosis"]["code"] == "mixed"


def test_bounds_count_failures_right_and_wrong_on_either_side(found):
    run = both([1] * 8 + ["error", 1], [1] * 6 + [0, "error", 0, "error"])
    gap = only(found(run.add("en", [1] * 10, "text").add("ko", [1] * 10, "text")))
    assert (gap["bounds"], gap["language_bounds"]) == ([10, 40], [0, 0])
    assert only(found(both([1], [0])))["language_bounds"] is None


def test_failures_under_text_cannot_hide_a_gap_under_speech(found):
    run = (
        both([1] * 40, right(20, 40)).add("en", [1] * 40, "text").add("ko", [1] * 20 + ["error"] * 20, "text")
    )
    gap = only(found(run))
    assert (gap["gap"], gap["bounds"], gap["language_bounds"]) == (0, [50, 50], [0, 50])
    assert gap["diagnosis"]["code"] == "failures"


def test_an_error_rates_bounds_weigh_each_failed_clip_by_its_length(found):
    failed = {"if_wrong": (30, 30), "if_right": (0, 30)}
    run = Planted(metric="cer").add("en", [(0, 10)] * 2)
    assert only(found(run.add("ko", [(2, 10), "error"], score=lambda n: failed if n else {})))["bounds"] == [
        5,
        80,
    ]


@pytest.mark.parametrize(
    ("english", "korean", "warned"),
    [(None, "edge", True), ("piper:a", "espeak", True), ("piper:a", "edge", False), (None, None, False)],
)
def test_voices_of_different_kinds_are_warned_of(found, english, korean, warned):
    run = Planted()
    for language, engine in (("en", english), ("ko", korean)):
        run.add(language, [1], item={"audio": "a.wav", "metadata": {"voice_engine": engine}})
    gap = only(result := found(run))
    assert (gap["source_voices"], gap["target_voices"]) == ([english or "recorded"], [korean or "recorded"])
    assert any("--english-tts" in warning for warning in result["warnings"]) == warned


@pytest.mark.parametrize(("english", "korean", "said"), [(0, 15, True), (15, 15, False), (0, 2, False)])
def test_unparsed_replies_are_a_caveat_where_they_could_explain_the_gap(found, english, korean, said):
    run = Planted().add("en", right(80, 100), score=lambda n: {"unparsed": n >= 100 - english})
    run.add("ko", right(60, 100), score=lambda n: {"unparsed": n >= 100 - korean})
    assert any("kobench calibrate" in warning for warning in found(run)["warnings"]) == said
