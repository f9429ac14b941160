import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.languages.ko.morphemes import gloss
from kobench.languages.replies import strip_wrappers, transcripts_within


@pytest.mark.parametrize(
    "reply",
    [
        "<|channel>thought\n부산?<channel|>서울",
        "<|channel|>analysis<|message|>부산?<|end|><|channel|>final<|message|>서울<|return|>",
        "<seed:think>부산?</seed:think>서울",
        "language Korean<asr_text>서울",
        "<|ko|><|NEUTRAL|><|Speech|><|woitn|>서울",
        "<answer>서울</answer>",
        "The original content of this audio is: '서울'",
        "**Transcription:** 서울",
        "这段音频的原始内容是：“서울”。",
        '오디오의 내용은 "서울"입니다.',
    ],
)
def test_wrappers(reply):
    assert strip_wrappers(reply) == "서울"


@pytest.mark.parametrize(
    "reply",
    ["In his speech he said: 'no'", "language is hard", "The audio is loud: turn it down", "답: '서울'"],
)
def test_other_openings_stay(reply):
    assert strip_wrappers(reply) == reply


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("ab 서울.:'\n", max_size=20))
def test_thinking_in_front_changes_nothing(reply):
    assert strip_wrappers(f"<think>B</think>{reply}") == strip_wrappers(reply) == reply.strip()


@pytest.mark.parametrize(
    "piece",
    [
        "Human: Hello.\nRobot: Hi.\nHuman: Bye.",
        "User: Hello.\nAssistant: Hi.",
        "A short play.\n\nUser: Hello.\nAssistant: Hi.",
        "Three words:\nmodel\nuser\nsystem\nand that is all",
        "1\n00:00:01,000 --> 00:00:02,000\nHello.",
    ],
)
def test_a_written_piece_may_be_a_dialogue_or_subtitles(piece):
    assert strip_wrappers(piece, is_writing=True) == piece


def test_an_invented_turn_after_a_written_piece_goes():
    assert strip_wrappers("Roses are red.\nHuman: Another!", is_writing=True) == "Roses are red."


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text("ab 서울.:'\"\n1", max_size=30))
def test_a_transcript_within_a_reply_adds_no_words(reply):
    for transcript in transcripts_within(reply):
        assert transcript != reply and set(transcript) <= set(reply)


@pytest.mark.parametrize(
    "sentence", ["도와드릴 수 없습니다", "도와드릴수가없어요", "못 도와드려요", "도와드리기는 어렵네요"]
)
def test_every_way_to_negate_has_one_gloss(sentence):
    assert gloss(sentence) == "돕 HUMBLY CANNOT END "
