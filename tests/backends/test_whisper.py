import asyncio
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from kobench.audio.clip import Clip
from kobench.audio.files import read_audio, wav_bytes
from kobench.audio.sound import Sound
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.espeak import synthesize
from kobench.backends.hf import HuggingFaceModel
from kobench.backends.local import hub_file
from kobench.backends.specs import open_recognizer, open_system
from kobench.backends.whisper import Whisper, conversion, network
from kobench.backends.whisper.checkpoint import Checkpoint
from kobench.backends.whisper.engine import Hypothesis
from kobench.backends.whisper.weights import Weights
from kobench.core.builds import Build
from kobench.core.cache import Cache
from kobench.core.errors import CallFailed, InputError, Stopped
from kobench.core.scheduler import Scheduler
from kobench.curation.settings import BuildSettings
from kobench.curation.voicing.takes import Line, open_checker
from kobench.curation.voicing.voicer import Voicer
from tests.support import shared

QUESTION = "What is the capital of France?"
CLIP = synthesize(QUESTION, "en-us+f3")
ONE_THREAD = ModelSettings(arguments={"threads": "1"})
pytestmark = pytest.mark.model


def request(clip, **options):
    return Request((Message("user", audio=Sound(wav_bytes(clip))),), **options)


def hear(model, clip, **options):
    return asyncio.run(model.respond(request(clip, **options))).text


@pytest.fixture(scope="module")
def tiny():
    return Whisper("tiny", ModelSettings(arguments={"threads": "2", "decoding": "fast"}))


@pytest.fixture(scope="module")
def original():
    names = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
    paths = [hub_file("openai/whisper-tiny", name) for name in names]
    return paths[0].parent


def test_a_transcript_is_the_same_alone_and_beside_others(tiny):
    other = synthesize("대한민국의 수도는 어디입니까?", "ko+f3")

    async def together():
        return await asyncio.gather(
            *(tiny.respond(request(clip, language="en")) for clip in (CLIP, other, CLIP))
        )

    first, middle, last = (reply.text for reply in asyncio.run(together()))
    assert first == last == QUESTION
    assert middle == hear(tiny, other, language="en")


def spy_on_batches(model, monkeypatch):
    """The size of each batch that reaches the decoder."""
    sizes, loaded = [], model._engine.get()._network
    real = loaded._model

    def generate(states, prompts, **options):
        sizes.append(len(prompts))
        return real.generate(states, prompts, **options)

    monkeypatch.setattr(loaded, "_model", SimpleNamespace(generate=generate))
    return sizes


def hear_together(model, clips):
    async def together():
        return await asyncio.gather(*(model.respond(request(clip, language=code)) for clip, code in clips))

    return [reply.text for reply in asyncio.run(together())]


@pytest.mark.parametrize("decoding", ["standard", "fast"])
def test_real_clips_are_decoded_in_batches_and_written_as_they_are_alone(decoding, monkeypatch):
    clips = [
        (read_audio(path), language)
        for corpus, language in (("pansori-tedxkr", "ko"), ("librispeech-test-other", "en"))
        for path in sorted(shared(corpus).rglob("*.flac"))[:4]
    ]
    model = Whisper("tiny", ModelSettings(arguments={"threads": "1", "decoding": decoding}))
    alone = [hear(model, clip, language=language) for clip, language in clips]
    sizes = spy_on_batches(model, monkeypatch)
    assert hear_together(model, clips) == alone
    assert max(sizes) > 1


def test_a_quick_hearing_is_not_led_by_the_expected_text(tiny):
    assert hear(tiny, CLIP, language="en", expected_text="What is the capital of Spain?") == QUESTION
    assert hear(tiny, CLIP, language="en", expected_text="No") == ""


def test_the_check_hears_a_sound_clip_once_and_fails_a_clip_only_after_a_careful_hearing(
    tmp_path, monkeypatch
):
    windows, encode = [], network.Network.encode

    def spy(self, features):
        windows.append(features.shape[-1] // 100)
        return encode(self, features)

    monkeypatch.setattr(network.Network, "encode", spy)
    build, settings = Build(tmp_path), BuildSettings.of({"tts": "espeak", "asr": "whisper:tiny"})
    audio = build.store_audio(wav_bytes(CLIP), ".wav")

    async def listen(*texts):
        with Cache() as cache:
            clips = Voicer(build, Scheduler(cache), settings).clips
            return [(await clips.listen(Line(text, text, "en"), audio)).problems for text in texts]

    # The third needs no hearing at all: the careful transcript is stored by then.
    texts = (QUESTION, "Who painted the Mona Lisa?", "Who wrote Hamlet, and when?")
    assert asyncio.run(listen(*texts)) == [(), ("misheard",), ("misheard",)]
    assert windows == [4, 4, 10]


def test_full_windows_of_fast_decoding_go_in_small_batches(monkeypatch):
    """Eight at a time would double the memory of a build whose clips fail their check."""
    model = Whisper("tiny", ModelSettings(arguments={"threads": "1", "decoding": "fast"}))
    sizes = spy_on_batches(model, monkeypatch)
    too_long_for_a_short_window = Clip(np.pad(CLIP.samples, (0, 20 * CLIP.rate)), CLIP.rate)
    hear_together(model, [(too_long_for_a_short_window, "en")] * 6)
    assert max(sizes) == 2


def test_a_beam_search_is_never_batched(monkeypatch):
    model = Whisper("tiny", ModelSettings(arguments={"threads": "1", "decoding": "fast", "beam_size": "2"}))
    sizes = spy_on_batches(model, monkeypatch)
    assert hear_together(model, [(CLIP, "en")] * 3) == [QUESTION] * 3
    assert set(sizes) == {1}


def test_the_layout_for_a_gpu_gives_the_same_states_as_the_one_for_a_cpu():
    """CTranslate2 runs that layout's encoder, on whatever device there is."""
    whole = Whisper(str(Checkpoint.named("tiny").prepared("float32", "cuda")), ONE_THREAD)
    assert np.allclose(whole.frames(CLIP), Whisper("tiny", ONE_THREAD).frames(CLIP), atol=1e-3)
    assert hear(whole, CLIP, language="en") == QUESTION


def test_int8_states_stay_near_those_of_float32(tiny):
    """Products that overflow, as ONNX Runtime's fastest do on AVX2, are nearly twice as far."""
    exact = Whisper("tiny", ONE_THREAD).frames(CLIP)
    assert np.linalg.norm(tiny.frames(CLIP) - exact) / np.linalg.norm(exact) < 0.11


def test_language_identification_and_translation(tiny):
    spanish = synthesize("Buenos días. ¿Cuál es la capital de España?", "es+m3")
    assert hear(tiny, spanish, task="identify_language") == "es"
    assert hear(tiny, spanish, language="es").startswith("Buenos días")
    translation = hear(tiny, spanish, language="es", task="translate")
    # Which English `tiny` makes of a robot's Spanish depends on the processor's rounding.
    assert translation.isascii() and len(translation.split()) > 2 and "Buenos" not in translation
    assert hear(tiny, CLIP) == QUESTION


def test_a_long_clip_is_heard_to_its_end(tiny):
    ending = synthesize("Thank you very much for your help.", "en-us+m3")
    samples = np.concatenate([CLIP.samples, np.zeros(70 * CLIP.rate, np.float32), ending.samples])
    text = hear(tiny, Clip(samples, CLIP.rate), language="en")
    assert text.startswith(QUESTION) and "your help" in text


@pytest.mark.parametrize("seconds", [0, 3, 45])
def test_digital_silence_gives_no_text(tiny, seconds):
    assert hear(tiny, Clip.silence(seconds), language="ko") == ""
    assert hear(tiny, Clip.silence(seconds), task="identify_language") == ""


def test_loops_are_bounded_and_speech_past_the_token_limit_is_kept(tiny, monkeypatch):
    engine, running = tiny._engine.get(), threading.Event()
    monkeypatch.setattr(engine, "_encode", lambda piece, seconds=30: piece.seconds)
    monkeypatch.setattr(engine, "_generate", lambda *_: Hypothesis("오늘은 " + "기술이 " * 40 + "기", False))
    assert engine.write_down(CLIP, "ko", "transcribe", running) == "오늘은 기술이"
    monkeypatch.setattr(engine, "_generate", lambda seconds, *_: Hypothesis(f"{seconds:f}", seconds < 12))
    long = Clip(np.tile(CLIP.samples, 10), CLIP.rate)
    heard = engine.write_down(long, "ko", "translate", running)
    assert sum(map(float, heard.split())) == pytest.approx(long.seconds, abs=0.01)


@pytest.mark.parametrize(
    ("short", "expected"),
    [
        (Hypothesis(QUESTION, True, -0.1), QUESTION),
        (Hypothesis(QUESTION, True, -0.6), QUESTION),
        (Hypothesis(QUESTION, True, -0.9), "full"),
        (Hypothesis(QUESTION, False), "full"),
        (Hypothesis(QUESTION + QUESTION.lower(), True), "full"),
        (Hypothesis("What is", True), "full"),
    ],
)
def test_a_doubtful_short_window_gives_way_to_a_surer_full_one(tiny, monkeypatch, short, expected):
    engine = tiny._engine.get()
    monkeypatch.setattr(engine, "_encode", lambda piece, seconds=30: seconds)
    monkeypatch.setattr(
        engine, "_generate", lambda seconds, *_: Hypothesis("full", True, -0.7) if seconds == 30 else short
    )
    assert hear(tiny, CLIP, language="en") == expected


def reference_features(**settings):
    return pytest.importorskip("faster_whisper.feature_extractor").FeatureExtractor(**settings)


@pytest.mark.parametrize("seconds", [0.5, 30])
def test_features_equal_the_reference(tiny, seconds):
    samples = np.random.default_rng(0).normal(0, 0.1, round(seconds * 16_000)).astype(np.float32)
    expected = reference_features()(np.pad(samples, (0, 480_000 - len(samples))), padding=0)
    assert np.allclose(tiny._engine.get()._log_mel(samples, 3000), expected, atol=1e-3)


def test_embeddings_are_nearer_for_the_same_words(tiny):
    clips = CLIP, synthesize(QUESTION, "en-us+f3", 0.9), synthesize("바다에 사는 큰 동물", "ko+m3")
    means = (tiny.frames(clip).mean(axis=0) for clip in clips)
    first, same, other = (vector / np.linalg.norm(vector) for vector in means)
    assert first.shape == (384,) and first @ same > first @ other


def test_identity_loads_nothing_and_holds_what_changes_transcripts(tmp_path, monkeypatch):
    monkeypatch.setattr(Checkpoint, "prepared", lambda *_: pytest.fail("loaded"))
    changes = [{}, {"window": "short"}, {"compute_type": "int8"}, {"beam_size": "5"}, {"decoding": "fast"}]
    decodes = {Whisper("large-v3", ModelSettings(arguments=change)).identity["decode"] for change in changes}
    assert len(decodes) == len(changes)
    assert Whisper("tiny", ONE_THREAD).identity == Whisper("openai/whisper-tiny").identity
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "model.safetensors").write_text("before")
    before = Whisper(str(tmp_path)).identity
    (tmp_path / "model.safetensors").write_text("trained")
    assert Whisper(str(tmp_path)).identity != before


def test_bad_input_is_named(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path / "cache"))
    with pytest.raises(InputError, match="whisper:smal is not a model"):
        Whisper("smal")
    with pytest.raises(InputError, match="beam_size"):
        Whisper("tiny", ModelSettings(arguments={"beam_size": "0"}))
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="not a Whisper model"):
        hear(Whisper(str(tmp_path)), CLIP)
    monkeypatch.delenv("KOBENCH_CACHE")
    with pytest.raises(InputError, match="language 'xx'"):
        hear(tiny, CLIP, language="xx")
    with pytest.raises(CallFailed, match="no audio"):
        asyncio.run(tiny.respond(Request((Message("user", "hello"),))))


def test_conversion_happens_once_survives_a_failure_and_then_works_offline(original, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no network")

    def write(source, target, *_):
        conversions.append(target)
        (target / "model.bin").write_text("weights")
        if len(conversions) == 1:
            raise OSError("disk full")

    conversions, checkpoint = [], Checkpoint.named("tiny")
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path))
    monkeypatch.setattr(conversion, "convert", write)
    with pytest.raises(OSError, match="disk full"):
        checkpoint.prepared("int8", "cpu")
    assert not list(tmp_path.rglob("model.bin"))
    with ThreadPoolExecutor(4) as threads:
        (folder,) = set(threads.map(checkpoint.prepared, ["int8"] * 4, ["cpu"] * 4))
    assert len(conversions) == 2
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: None)
    assert checkpoint.prepared("int8", "cpu") == folder
    with pytest.raises(Stopped, match="could not be downloaded"):
        Checkpoint.named("base").prepared("int8", "cpu")


def test_a_sharded_half_precision_checkpoint_with_128_mel_bins(original, tmp_path, monkeypatch):
    """Laid out as large-v3 is, from tiny's weights."""
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path / "cache"))
    weights = load_file(original / "model.safetensors")
    old, new = (reference_features(feature_size=size).mel_filters for size in (80, 128))
    overlap = old @ new.T
    first = "model.encoder.conv1.weight"
    weights[first] = np.einsum("omk,mn->onk", weights[first], overlap / overlap.sum(axis=1, keepdims=True))
    shards = {name: f"model-{at % 2}.safetensors" for at, name in enumerate(weights)}
    for shard in set(shards.values()):
        part = {
            name: value.astype(np.float16, "C") for name, value in weights.items() if shards[name] == shard
        }
        save_file(part, tmp_path / shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for name in ("config.json", "generation_config.json", "tokenizer.json"):
        shutil.copyfile(original / name, tmp_path / name)
    assert hear(Whisper(str(tmp_path), ONE_THREAD), CLIP, language="en") == QUESTION


def test_bfloat16_weights_are_read(tmp_path):
    header = json.dumps({"model.w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}).encode()
    content = len(header).to_bytes(8, "little") + header + bytes.fromhex("803f20c0")
    (tmp_path / "model.safetensors").write_bytes(content)
    assert Weights(tmp_path)["w"].tolist() == [1.0, -2.5]


def test_evaluation_decodes_as_published_and_checking_keeps_the_released_cache_key():
    released = {"backend": "whisper", "model": "openai/whisper-base", "checkpoint": "openai/whisper-base"}
    released |= {"decode": "int8,greedy,short-window", "engine": 3}
    assert open_checker("whisper:base", ModelSettings()).identity == released
    standard = released | {"decode": "float32,greedy,full-window"}
    assert open_recognizer("whisper:base", ModelSettings()).identity == standard
    assert open_system("cascade:whisper:base+openai:m", ModelSettings()).identity["parts"][0] == standard


def test_standard_decoding_writes_what_transformers_does():
    pytest.importorskip("transformers", reason="needs the [local] extra")
    ours, theirs = Whisper("tiny"), HuggingFaceModel("openai/whisper-tiny")
    for corpus, language in (("pansori-tedxkr", "ko"), ("librispeech-test-other", "en")):
        for path in sorted(shared(corpus).rglob("*.flac"))[:2]:
            clip = read_audio(path)
            assert hear(ours, clip, language=language) == hear(theirs, clip, language=language)


def test_a_gpu_without_its_libraries_gets_a_message_and_the_cpu(monkeypatch, capsys):
    class WithoutCublas:
        n_mels = 80

        def encode(self, features):
            raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def load(checkpoint, decoding, device):
        return (None, WithoutCublas()) if device == "cuda" else real_load(checkpoint, decoding, device)

    real_load = network._load
    monkeypatch.setattr(network.ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(network, "_load", load)
    assert hear(Whisper("tiny"), CLIP, language="en") == QUESTION
    assert "libcublas.so.12" in capsys.readouterr().err
    with pytest.raises(InputError, match="leave out device=cuda"):
        hear(Whisper("tiny", ModelSettings(arguments={"device": "cuda"})), CLIP)
