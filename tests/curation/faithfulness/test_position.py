import pytest

from kobench.analysis.faithfulness import find_faithfulness
from kobench.core.builds import Build
from kobench.core.errors import InputError
from kobench.curation.quality.checking import check_path
from tests.fakes.tones import compose, evaluate
from tests.support import write_jsonl

# Long sentences first, so that a quarter of the sentences is not a quarter of the time.
FILLER = [
    "The morning was long and everyone had far too much to do.",
    "Nobody in the village could remember a colder week.",
    *(
        f"It {verb}."
        for verb in ("rained", "snowed", "froze", "thawed", "hailed", "cleared", "blew", "shone")
    ),
]
NAMES = ["Mina", "Joon", "Hana", "Sora", "Dami", "Yuna", "Bora", "Nari"]


def row(name, filler=FILLER, **more):
    passage = " ".join([*filler[:1], f"{name} won.", *filler[1:]])
    return {"id": name, "passage": passage, "question": "Who won?", "answer": name, **more}


def build(tmp_path, server, rows, **more):
    source = write_jsonl(tmp_path / "p.jsonl", rows)
    compose("position", tmp_path / "build", server, source, language="en", **more)
    return Build.open(tmp_path / "build")


def assert_placed(made, tones):
    for item in made.items():
        heard = tones.timed(made.path_of(item.audio).read_bytes())
        [(start, end)] = [(start, end) for text, start, end in heard if item.answers[0] in text]
        quarter = item.metadata["evidence_quartile"]
        assert (quarter - 1) / 4 <= start < end <= quarter / 4
        assert start * item.metadata["seconds"] == pytest.approx(
            item.metadata["evidence_seconds"][0], abs=0.02
        )
        assert " ".join(text for text, _, _ in heard) == item.question


def test_a_model_that_hears_half_is_found_out(tmp_path, server, tones):
    made = build(tmp_path, server, list(map(row, NAMES)))
    items = list(made.items())
    assert [(item.source_id, item.metadata["evidence_quartile"]) for item in items] == [
        (name, quarter) for name in NAMES for quarter in (1, 2, 3, 4)
    ]
    assert len({(item.source_id, item.voice, item.metadata["seconds"]) for item in items}) == len(NAMES)
    assert_placed(made, tones)
    assert not [finding for finding in check_path(made.folder).findings if finding.is_fault]
    for share, scores, diagnosis in (
        (0.5, [100, 100, 0, 0], "misses_late_evidence"),
        (1.0, [100, 100, 100, 100], "no_position_effect"),
    ):
        server.chat = lambda call, share=share: " ".join(
            t for t, _, end in tones.timed(call.audio) if end <= share
        )
        [found] = find_faithfulness([evaluate(made.folder, tmp_path / diagnosis, server)]).rows
        assert [each.score.value for each in found.evidence.quartiles] == scores
        assert found.evidence.paired and [finding.code for finding in found.findings] == [diagnosis]


def test_evidence_with_no_one_place_drops_all_four_versions(tmp_path, server):
    rows = [
        row("Mina", FILLER[:1]),
        row("Joon", [*FILLER, "Joon smiled."]),
        row("Hana", [*FILLER, "Hana smiled."], evidence="Hana won"),
        row("Sora", answer="the girl"),
        row("Dami", answer="the girl", evidence="dami  won"),
    ]
    made = build(tmp_path, server, rows)
    codes = ["too_short", "evidence_repeated", "evidence_repeated", "no_evidence"]
    assert [drop.code for drop in made.dropped()] == codes
    assert [item.source_id for item in made.items()] == ["Dami"] * 4
    with pytest.raises(InputError, match="not in the passage"):
        build(tmp_path, server, [row("Mina", evidence="Mina lost.")])


def test_padding_lengthens_a_passage_and_never_names_its_answer(tmp_path, server, tones):
    story = {"id": "s", "passage": " ".join([*FILLER, "Mina slept.", "A fox ran."]), "question": "What ran?"}
    made = build(tmp_path, server, [row("Mina", []), story | {"answer": "fox"}], pad_to=10)
    assert [item.source_id for item in made.items()] == ["Mina"] * 4 + ["s"] * 4
    assert all(item.metadata["seconds"] >= 10 for item in made.items())
    assert_placed(made, tones)
