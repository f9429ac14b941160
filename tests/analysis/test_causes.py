"""A cause is named only on evidence that rules the others out. Each run here has a planted truth."""

import json

import pytest

from kobench.analysis.gaps import find_gaps
from kobench.core.items import Flag
from kobench.reports.headline import gap_headline
from tests.reports.planted import Planted, right

SIZE = 60
ALL_RIGHT = [1] * SIZE
HALF_RIGHT = right(30, SIZE)
WEAK, STRONG = {"backend": "whisper", "model": "tiny"}, {"backend": "whisper", "model": "large"}


def planted(model="model", *, english=ALL_RIGHT, **korean):
    """`korean` gives each mode's outcomes, or those and more arguments of `Planted.add`."""
    run = Planted(model=model)
    for mode, given in korean.items():
        outcomes, more = given if isinstance(given, tuple) else (given, {})
        run.add("en", english, mode).add("ko", outcomes, mode, **more)
    return run


def written(run, folder, *, hears_with=None, reference=WEAK):
    if hears_with:
        run.identity = {"backend": "cascade", "parts": [hears_with, {"backend": "openai", "model": "llm"}]}
    stored = run.write(folder / run.model)
    manifest = stored.manifest()
    stored.save(manifest.replace(reference_asr=reference["model"], settings={"reference_asr": reference}))
    return stored


def first_gap(*runs):
    return json.loads(json.dumps(find_gaps(runs).to_json(), allow_nan=False))["gaps"][0]


def parts(gap):
    return [gap[f"{part}_gap"] for part in ("language", "speech", "audio", "hearing")]


@pytest.fixture
def loses_by_ear():
    return planted("a", speech=HALF_RIGHT, text=ALL_RIGHT, transcript=HALF_RIGHT)


def test_an_independent_recognizer_that_fails_too_blames_the_audio(tmp_path, loses_by_ear):
    gap = first_gap(written(loses_by_ear, tmp_path, hears_with=WEAK, reference=STRONG))
    assert (gap["diagnosis"]["code"], parts(gap)) == ("audio", [0, 50, 50, 0])


@pytest.mark.parametrize(("shift", "code"), [(5, "audio"), (15, "speech"), (30, "speech")])
def test_two_listeners_that_fail_on_different_clips_do_not_blame_the_audio(tmp_path, shift, code):
    run = planted(speech=HALF_RIGHT, text=ALL_RIGHT, transcript=HALF_RIGHT[shift:] + HALF_RIGHT[:shift])
    assert first_gap(written(run, tmp_path))["diagnosis"]["code"] == code


@pytest.mark.parametrize(
    ("listener", "reference", "code"),
    [
        ({"model": "asr.py:hear"}, {"model": "models/asr.py:hear"}, "speech"),
        ({"model": "whisper-small"}, {"model": "openai/Whisper-small", "checkpoint": "1"}, "speech"),
        ({"model": "asr.py:hear"}, {"model": "asr.py:check"}, "audio"),
        ({"model": "a/final", "checkpoint": "1"}, {"model": "b/final", "checkpoint": "2"}, "audio"),
    ],
)
def test_a_recognizer_is_known_under_another_spelling(tmp_path, loses_by_ear, listener, reference, code):
    run = written(loses_by_ear, tmp_path, hears_with=listener, reference=reference)
    assert first_gap(run)["diagnosis"]["code"] == code


def test_a_gap_that_two_speakers_leave_open_says_that_they_are_few(tmp_path):
    speakers = {"item": lambda n: {"metadata": {"speaker": n // 30}}}
    rows = find_gaps([written(planted(speech=(HALF_RIGHT, speakers)), tmp_path)]).rows
    assert "from 2 speakers or recordings, any gap would often be missed" in gap_headline(rows).explanation


def test_a_language_pack_does_not_make_the_languages_unlike(tmp_path):
    with_pack = HALF_RIGHT, {"score": {"signature": "metric:contains|lang:ko|pack:12ab34cd"}}
    gap = first_gap(written(planted(speech=with_pack, text=with_pack), tmp_path))
    assert gap["diagnosis"]["code"] == "language"


@pytest.mark.parametrize("recognizer", [WEAK, WEAK | {"decode": "beam"}])
def test_a_cascades_own_recognizer_clears_nobody(tmp_path, loses_by_ear, recognizer):
    gap = first_gap(written(loses_by_ear, tmp_path, hears_with=recognizer))
    assert (gap["diagnosis"]["code"], parts(gap)) == ("speech", [0, 50, None, None])
    assert "the model's own recognizer" in gap["diagnosis"]["message"]


def test_another_model_that_hears_the_clips_clears_them(tmp_path, loses_by_ear):
    gap = first_gap(written(loses_by_ear, tmp_path), written(planted("b", speech=ALL_RIGHT), tmp_path))
    assert (gap["diagnosis"]["code"], parts(gap)) == ("speech", [0, 50, None, None])
    assert "b hears the Korean clips clearly better than tiny" in gap["diagnosis"]["message"]


def test_a_model_that_outhears_the_recognizer_has_one_speech_part(tmp_path):
    run = planted(speech=right(45, SIZE), text=ALL_RIGHT, transcript=right(20, SIZE))
    assert parts(first_gap(written(run, tmp_path))) == [0, 25, None, None]


def test_a_model_that_only_knows_more_does_not_clear_the_clips(tmp_path):
    heard = [0] * 30 + right(20, 30)
    knows_less = planted("a", speech=heard, text=right(50, SIZE), transcript=heard)
    knows_all = planted("b", speech=[0] * 30 + [1] * 30)
    gap = first_gap(written(knows_less, tmp_path), written(knows_all, tmp_path))
    assert gap["diagnosis"]["code"] == "audio"


def test_a_model_that_heard_other_clips_does_not_clear_these(tmp_path, loses_by_ear):
    other = planted("b", speech=ALL_RIGHT)
    other.revision = "file:2"
    assert (
        first_gap(written(loses_by_ear, tmp_path), written(other, tmp_path))["diagnosis"]["code"] == "audio"
    )


BLANK = HALF_RIGHT, {"reply": lambda n: {"text": "42" if n < 30 else " \n"}}
UNPARSED = HALF_RIGHT, {"score": lambda n: {"unparsed": n >= 30}}


@pytest.mark.parametrize(
    ("korean", "code", "count"),
    [
        (BLANK, "blank", "blank"),
        (UNPARSED, "unparsed", "unparsed"),
        ([1] * 30 + ["unscored"] * 30, "ungraded", "unscored"),
        ([1] * 30 + ["error"] * 30, "failures", "errors"),
    ],
)
def test_replies_in_doubt_are_counted_and_bound_the_gap(tmp_path, korean, code, count):
    run = written(planted(speech=korean, text=korean), tmp_path)
    gap = first_gap(run)
    assert (gap["diagnosis"]["code"], gap["bounds"], gap["language_bounds"]) == (code, [0, 50], [0, 50])
    assert [counts[count] for counts in gap["replies"]] == [0, 30, 0, 30]
    assert gap_headline(find_gaps([run]).rows).finding.endswith("leave that open.")


def test_blank_replies_under_one_mode_leave_the_cause_open(tmp_path):
    gap = first_gap(written(planted(speech=HALF_RIGHT, text=BLANK), tmp_path))
    assert (gap["bounds"], gap["diagnosis"]["code"]) == ([50, 50], "blank")


@pytest.mark.parametrize(
    "doubt",
    [{"score": lambda n: {"unparsed": n > 55}}, {"reply": lambda n: {"text": "" if n > 55 else "42"}}],
)
def test_a_few_replies_in_doubt_do_not_hide_a_real_cause(tmp_path, doubt):
    gap = first_gap(written(planted(speech=(HALF_RIGHT, doubt), text=(HALF_RIGHT, doubt)), tmp_path))
    assert gap["diagnosis"]["code"] == "language"
    assert gap["bounds"] == pytest.approx([50 - 400 / SIZE, 50])


def test_a_measure_that_does_not_apply_is_not_in_doubt(tmp_path):
    run = Planted(metric="honorific").add("en", [1] * 4).add("ko", [1, 0, "unscored", "unscored"])
    assert first_gap(run.write(tmp_path))["bounds"] == [50, 50]


def test_flagged_items_that_were_kept_are_not_put_down_to_language(tmp_path):
    flag = Flag(stage="check", code="answer", message="The answer changed.")
    korean = HALF_RIGHT, {"item": lambda n: {"flags": (flag,) if n >= 30 else ()}}
    assert first_gap(written(planted(speech=korean, text=korean), tmp_path))["diagnosis"]["code"] == "flagged"


def test_different_questions_are_not_put_down_to_language(tmp_path):
    run = planted(speech=HALF_RIGHT, text=HALF_RIGHT)
    run.paired = False
    assert first_gap(written(run, tmp_path))["diagnosis"]["code"] == "unpaired"


def test_languages_that_were_asked_differently_get_no_cause(tmp_path):
    korean = HALF_RIGHT, {"score": {"signature": "metric:contains|shots:3"}}
    assert first_gap(written(planted(speech=korean, text=korean), tmp_path))["diagnosis"]["code"] == "unlike"


@pytest.mark.parametrize(("setting", "code"), [("temperature", "unlike"), ("server", "language")])
def test_a_model_with_other_settings_in_each_language_gets_no_cause(tmp_path, setting, code):
    runs = []
    for language, outcomes in (("en", ALL_RIGHT), ("ko", HALF_RIGHT)):
        run = Planted(identity={setting: language}).add(language, outcomes).add(language, outcomes, "text")
        runs.append(run.write(tmp_path / language))
    assert first_gap(*runs)["diagnosis"]["code"] == code


@pytest.mark.parametrize(
    ("english", "korean", "code"),
    [
        ({"served_version": "a"}, {"served_version": "b"}, "unlike"),
        ({"served_models": ("m-2025",)}, {"served_models": ("m-2026",)}, "unlike"),
        ({"served_version": "a", "served_models": ("m",)}, {}, "language"),
    ],
)
def test_new_weights_between_the_languages_get_no_cause(tmp_path, english, korean, code):
    runs = []
    for language, outcomes, served in (("en", ALL_RIGHT, english), ("ko", HALF_RIGHT, korean)):
        run = Planted().add(language, outcomes).add(language, outcomes, "text").write(tmp_path / language)
        run.save(run.manifest().replace(**served))
        runs.append(run)
    assert first_gap(*runs)["diagnosis"]["code"] == code


@pytest.mark.parametrize(("english_voice", "code"), [(None, "voices"), ("edge", "hearing")])
def test_hearing_is_not_blamed_where_people_are_set_against_a_synthesizer(tmp_path, english_voice, code):
    run = Planted()
    for language, voice, heard in (("en", english_voice, ALL_RIGHT), ("ko", "edge", HALF_RIGHT)):
        run.add(language, heard, item={"audio": "a.wav", "metadata": {"voice_engine": voice}})
        run.add(language, ALL_RIGHT, "text").add(language, ALL_RIGHT, "transcript")
    assert first_gap(written(run, tmp_path))["diagnosis"]["code"] == code


def test_an_english_error_rate_that_counted_spaces_gives_no_gap(tmp_path):
    run = Planted(metric="cer")
    for language in ("en", "ko"):
        run.add(language, [(1, 10)] * 5, score={"signature": f"metric:cer|norm:{language}|v:1"})
    gaps = find_gaps([run.write(tmp_path)])
    assert not gaps.rows and "kobench score RUN --metric cer" in gaps.warnings[0]


@pytest.mark.parametrize(
    "shared",
    [
        lambda n: {"metadata": {"speaker": n // 20}},
        lambda n: {"metadata": {"recordings": [f"r{n // 20}"]}},
        lambda n: {"audio": f"{n // 20}.wav"},
    ],
)
def test_two_bad_speakers_of_ten_are_no_clear_gap(tmp_path, shared):
    def gap(item):
        return first_gap(Planted().add("en", [1] * 200).add("ko", right(160, 200), item=item).write(tmp_path))

    assert gap(None)["p_value"] < 0.001
    clustered = gap(shared)
    assert clustered["ci95"][0] < 0 < 0.05 < clustered["p_value"]


@pytest.mark.parametrize("speaker", [lambda n: n, lambda n: "one", lambda n: n % 10])
def test_speakers_that_explain_nothing_leave_the_interval_as_it_was(tmp_path, speaker):
    def interval(item):
        run = Planted().add("en", [1] * 200, item=item).add("ko", right(160, 200), item=item)
        return first_gap(run.write(tmp_path))["ci95"]

    assert interval(lambda n: {"metadata": {"speaker": speaker(n)}}) == interval(None)
