import pytest

from kobench.analysis.faithfulness import find_faithfulness
from tests.reports.planted import Planted, right

OPTIONS = ("w", "x", "y", "z")


@pytest.fixture
def listening(tmp_path):
    def find(planted):
        [row] = find_faithfulness([planted.write(tmp_path)]).rows
        return row

    return find


def codes(row):
    return [finding.code for finding in row.findings]


def test_controls_give_the_share_that_needs_audio_and_the_items_that_do_not(listening):
    run = Planted().add("ko", right(40, 50)).add("ko", right(10, 50), "silence")
    row = listening(run.add("ko", [*right(4, 49), "error"], "mismatched"))
    assert [(each.control, each.left_out) for each in row.controls] == [("silence", 0), ("mismatched", 1)]
    assert row.controls[0].needs_audio == 75
    assert [item.source_id for item in row.answerable_without_audio] == ["q0", "q1", "q2", "q3"]
    assert codes(row) == ["listens"]


@pytest.mark.parametrize(("n", "code"), [(5, "inconclusive"), (100, "ignores_audio")])
def test_ignoring_audio_is_claimed_only_with_enough_questions(listening, n, code):
    assert codes(listening(Planted().add("ko", right(3, n)).add("ko", right(3, n), "silence"))) == [code]


def test_an_error_rate_has_a_loss_but_no_share_and_no_blind_items(listening):
    row = listening(Planted(metric="cer").add("ko", [(1, 10)] * 20).add("ko", [(10, 10)] * 20, "silence"))
    assert (row.controls[0].loss.value, row.controls[0].needs_audio, row.answerable_without_audio) == (
        90,
        None,
        (),
    )


def test_altered_facts_are_scored_on_the_known_items_only(listening):
    item = {"options": OPTIONS, "answers": ("A",), "metadata": {"original_answers": ["B"]}}
    chosen = [0, 0, 1, 2, 0, 0, 0, 0]
    run = Planted().add("ko", [1, 1, 1, 1, 0, 0, 0, "error"], "silence", item=item)
    run.add("ko", [each == 0 for each in chosen], score=lambda n: {"detail": {"chosen": chosen[n]}})
    row = listening(run.add("ko", right(3, 8), "original"))
    facts = row.altered_facts
    assert (facts.items, facts.known, facts.left_out) == (7, 4, 1)
    assert (facts.follows_audio.value, facts.keeps_memory.value, facts.right_on_original.value) == (
        50,
        25,
        75,
    )
    assert row.controls == row.answerable_without_audio == ()


def test_a_remembered_answer_is_recognized_in_words(listening):
    item = {"answers": ("Lyon",), "metadata": {"original_answers": ["Paris"]}}
    run = (
        Planted()
        .add("en", [1] * 10, "silence", item=item)
        .add("en", [0] * 10, reply={"text": "It is Paris."})
    )
    assert codes(listening(run)) == ["trusts_memory"]


def test_evidence_positions_are_paired_where_a_question_is_in_every_quarter(listening):
    run = Planted()
    for quarter in (1, 2, 3, 4):
        run.add(
            "ko", [quarter > 1] * 12, copy=str(quarter), item={"metadata": {"evidence_quartile": quarter}}
        )
    row = listening(run)
    assert [each.score.value for each in row.evidence.quartiles] == [0, 100, 100, 100]
    assert (row.evidence.paired, row.evidence.late_loss.value) == (True, -50)
    assert codes(row) == ["misses_early_evidence"]


@pytest.mark.parametrize("biased", [True, False])
def test_position_bias_is_told_from_an_unbalanced_key(listening, biased):
    run = Planted()
    for rotation in range(4):
        chosen = 0 if biased else rotation
        about = {"item": {"options": OPTIONS, "answers": ("A",)}, "score": {"detail": {"chosen": chosen}}}
        run.add("ko", [chosen == rotation] * 20, rotation=rotation, **about)
    row = listening(run)
    [bias] = row.position_bias
    assert [each.accuracy for each in bias.positions] == ([100, 0, 0, 0] if biased else [100] * 4)
    assert bias.consistent.value == bias.always_right.value == (0 if biased else 100)
    assert codes(row) == ["position_bias"] * biased


@pytest.mark.parametrize(("mismatched", "code"), [([], "needs_sound"), (right(80, 100), "ignores_audio")])
def test_refusing_silence_is_not_listening(listening, mismatched, code):
    run = Planted().add("ko", right(80, 100)).add("ko", [0] * 100, "silence")
    assert codes(listening(run.add("ko", mismatched, "mismatched"))) == [code]
