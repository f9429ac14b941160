"""The check of a clip, and what a reviewer can ask for."""

import asyncio

import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, wav_bytes
from kobench.backends.espeak import synthesize
from kobench.core.builds import Build
from kobench.core.cache import Cache
from kobench.core.items import Item, Turn
from kobench.core.scheduler import Scheduler
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.voicer import Voicer

KOREAN = "다음 중에서 세계에서 가장 높은 산이 있는 나라는 어디인가요?"
ENGLISH = "Which river runs through the capital city of France?"


def item(question=KOREAN, language="ko", **more):
    return Item(id="q", source_id="q", language=language, question=question, **more)


@pytest.fixture
def voicer(tmp_path):
    def make(heard=None, **settings):
        (tmp_path / "ear.py").write_text(f"def hear(request): return {heard!r}", encoding="utf-8")
        asr = "none" if heard is None else f"python:{tmp_path / 'ear.py'}:hear"
        settings = BuildSettings.of({"tts": "espeak", "asr": asr, "takes": 1, **settings})
        return Voicer(Build(tmp_path), Scheduler(cache), settings)

    with Cache() as cache:
        yield make


def codes(made):
    return [flag.code for flag in made.flags]


@pytest.mark.parametrize(
    ("text", "language", "heard", "passes"),
    [
        (ENGLISH, "en", "Which river runs through the capital city of", False),
        (ENGLISH, "en", "Which river runs through the capital city of Fra", False),
        (ENGLISH, "en", "Witch river runs through the capital city of...", False),
        (ENGLISH, "en", "Which river runs through the capital city of Frants", True),
        (ENGLISH, "en", "river runs through the capital city of France", True),
        (
            "How many days does a leap year have if a year has 365?",
            "en",
            "How many days does a leap year have if a year has 365",
            True,
        ),
        (KOREAN, "ko", "다음 중에서 세계에서 가장 높은 산이 있는 나라는 어디", False),
        ("그러면 내일 학교에 같이 가는거죠", "ko", "그러면 내일 학교에 같이 가는 거", False),
        (KOREAN, "ko", "다음 중에서 세계에서 가장 높은 산이 있는 나라는 어딘가요", True),
        (KOREAN, "ko", "다음 중에서 세계에서 가장 높은 산이 있는 나라는 어디인가여", True),
        (
            "世界でいちばん高い山があるくにはどこですか？",
            "ja",
            "世界でいちばん高い山があるくにはどこで",
            False,
        ),
    ],
)
def test_a_lost_last_word_fails_a_clip_whose_error_rate_passes(voicer, text, language, heard, passes):
    made = asyncio.run(voicer(heard).verify_kept(item(text, language, audio=stored(voicer(), ENGLISH))))
    assert made.check.error_rate <= 20 and ("ending_missing" not in made.check.problems) == passes


def stored(voicer, text):
    return voicer.clips.build.store_audio(wav_bytes(synthesize(text, "en-us")), ".wav")


def test_the_lexicon_reads_the_text_and_the_transcript(voicer, tmp_path):
    (tmp_path / "lexicon.csv").write_text("written,spoken\nKAIST,한국과학기술원\n", encoding="utf-8")
    voiced = voicer("KAIST는 어디에", lexicon=tmp_path / "lexicon.csv").voice(item("KAIST는 어디에?"), 0)
    made = asyncio.run(voiced)
    assert made.spoken.startswith("한국과학기술원") and made.check.error_rate == 0


def test_each_retake_is_a_new_clip_in_the_same_voice_even_from_a_synthesizer_that_repeats_itself(voicer):
    async def retakes(voicing):
        made = [await voicing.voice(item(), 0)]
        for _ in range(3):
            made.append(await voicing.retake(made[-1].flagged("verify", "misheard", "old"), 0))
        return made

    made = asyncio.run(retakes(voicer()))
    assert len({each.audio for each in made}) == 4 and len({each.voice for each in made}) == 1
    assert not any(map(codes, made))


def test_another_voice_is_one_not_yet_tried_and_speaks_the_whole_dialogue(voicer):
    async def recast(voicing):
        made = [await voicing.voice(item(turns=(Turn(question="안녕하세요.", reply="네."),)), 0)]
        for _ in range(3):
            made.append(await voicing.retake(made[-1], 0, other_voice=True))
        return made

    made = asyncio.run(recast(voicer()))
    assert len({each.voice for each in made}) == len({each.turns[0].audio for each in made}) == 4


def test_where_no_other_clip_can_be_had_the_item_keeps_its_own_and_says_so(voicer, tmp_path):
    code = "from kobench.backends.espeak import synthesize\ndef say(text): return synthesize(text, 'ko')"
    (tmp_path / "voice.py").write_text(code)

    async def retakes(voicing):
        first = await voicing.voice(item(), 0)
        return first, await voicing.retake(first, 0), await voicing.retake(first, 0, other_voice=True)

    first, again, other = asyncio.run(retakes(voicer(tts=f"python:{tmp_path / 'voice.py'}:say")))
    assert first.audio == again.audio == other.audio and first.metadata["voice_kind"] == "unknown"
    assert (codes(again), codes(other)) == (["no_other_take"], ["no_other_voice"])


def test_a_supplied_recording_replaces_the_clip_and_is_checked_like_one(voicer):
    speech = synthesize(KOREAN, "ko")
    loud = Clip(np.clip(speech.samples * 30, -1, 1), speech.rate)

    async def adopted(heard, clip):
        voicing = voicer(heard)
        return await voicing.adopt(
            await voicing.voice(item(), 0), clip if isinstance(clip, bytes) else wav_bytes(clip)
        )

    good = asyncio.run(adopted(KOREAN, speech))
    assert (good.voice, codes(good), good.metadata) == (None, [], {"voice_kind": "recording"})
    assert codes(asyncio.run(adopted("전혀 다른 말", speech))) == ["misheard"]
    assert codes(asyncio.run(adopted(KOREAN, loud))) == ["clipped"]
    assert codes(asyncio.run(adopted(None, Clip.silence(2)))) == ["silent"]
    with pytest.raises(UnreadableAudio):
        asyncio.run(adopted(KOREAN, b"not audio"))
