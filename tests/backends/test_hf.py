import asyncio
import json
import math
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from kobench.audio.clip import Clip
from kobench.audio.files import wav_bytes
from kobench.audio.sound import Sound
from kobench.backends import hf
from kobench.backends.base import Message, ModelSettings, Request
from kobench.backends.espeak import synthesize
from kobench.backends.hf import HuggingFaceModel
from kobench.backends.local import HfCheckpoint
from kobench.backends.voices import open_voice, require_readable, voice_licence
from kobench.core.errors import CallFailed, InputError, MissingExtra
from tests.fakes.tiny_models import (
    FAMILIES,
    TEXT_CONFIG,
    WORDS,
    phi4_multimodal,
    qwen2_audio,
    qwen3_omni,
    save,
    tokenizer,
    vits,
)

pytestmark = [
    pytest.mark.model,
    pytest.mark.skipif(not find_spec("transformers"), reason="needs the [local] extra"),
]


def asked(text="", clip=None, **request):
    return Request((Message("user", text, Sound(wav_bytes(clip)) if clip else None),), **request)


def ask(model, text="", clip=None, **request):
    return asyncio.run(model.respond(asked(text, clip, **request)))


def at_once(model, requests):
    async def all_of_them():
        return await asyncio.gather(*map(model.respond, requests), return_exceptions=True)

    return asyncio.run(all_of_them())


def noise(seconds, seed=0):
    samples = np.random.default_rng(seed).normal(0, 0.1, round(seconds * 16_000))
    return Clip(samples.astype(np.float32), 16_000)


@pytest.fixture
def causal(tmp_path):
    from transformers import LlamaConfig, LlamaForCausalLM

    return save(
        tmp_path, LlamaForCausalLM, LlamaConfig(**TEXT_CONFIG, max_position_embeddings=12), tokenizer()
    )


def test_without_torch_the_error_names_the_extra(monkeypatch):
    monkeypatch.setattr(hf, "find_spec", lambda name: None)
    with pytest.raises(MissingExtra, match=r"\[local\]"):
        HuggingFaceModel("org/name", ModelSettings())


def test_label_logprobs_are_the_models_own(causal):
    import torch
    from transformers import LlamaForCausalLM

    reply = ask(HuggingFaceModel(causal), "C D", score_labels=("A", "B"))
    prompt = torch.tensor([[WORDS.index("C"), WORDS.index("D")]])
    expected = LlamaForCausalLM.from_pretrained(causal)(prompt).logits[0, -1].log_softmax(-1).tolist()
    assert reply.label_logprobs == pytest.approx({label: expected[WORDS.index(label)] for label in "AB"})


def test_a_text_model_refuses_what_it_cannot_take(causal):
    model = HuggingFaceModel(causal)
    assert model.kind == "text"
    assert ask(model, "A " * 11).truncated
    with pytest.raises(CallFailed, match=r"has 13 tokens, and .* takes 12"):
        ask(model, "A " * 13)
    with pytest.raises(CallFailed, match="not one token"):
        ask(model, "A", score_labels=("가",))
    with pytest.raises(InputError, match="cascade:"):
        ask(model, "A", noise(1))


def test_sampling_repeats_and_is_part_of_the_identity(causal):
    warm = HuggingFaceModel(causal, ModelSettings(temperature=1.0))
    assert ask(warm, "A").text == ask(warm, "A").text != ask(HuggingFaceModel(causal), "A").text
    assert len({ask(warm, "A", seed=seed).text for seed in (None, 1, 1, 2)}) == 3
    assert warm.identity != HuggingFaceModel(causal).identity


def test_a_seq2seq_model_refuses_a_prompt_over_its_limit(tmp_path):
    from transformers import T5Config, T5ForConditionalGeneration

    config = T5Config(vocab_size=len(WORDS), d_model=8, d_ff=8, num_layers=1, decoder_start_token_id=0)
    folder = save(tmp_path, T5ForConditionalGeneration, config, tokenizer(model_max_length=8))
    model = HuggingFaceModel(folder, ModelSettings(max_tokens=3))
    logprobs = ask(model, "A " * 8, score_labels=("A", "B")).label_logprobs
    assert 0 < sum(map(math.exp, logprobs.values())) < 1
    with pytest.raises(CallFailed, match="has 9 tokens"):
        ask(model, "A " * 9)


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda make: make.__name__)
def family(request, tmp_path_factory):
    folder = request.param(tmp_path_factory.mktemp("model"))
    return HuggingFaceModel(folder, ModelSettings(max_tokens=4))


def test_each_family_hears_the_audio(family):
    assert family.kind == "chat"
    clips = noise(1), Clip.silence(1), noise(2.5), None
    heard = [ask(family, "A", clip, score_labels=("A",)) for clip in clips]
    assert len({reply.label_logprobs["A"] for reply in heard}) == 4


def test_each_family_replies_in_a_batch_as_it_does_alone(family, monkeypatch):
    dialogue = (*asked("B", noise(0.7)).messages, Message("assistant", "C"), *asked("", noise(1.2)).messages)
    requests = [
        asked("A", noise(1)),
        asked("A B C D", noise(3.3, seed=1)),
        Request(dialogue),
        asked("B"),
        asked("C D E F G"),
    ]
    requests = [replace(each, score_labels=("A", "B")) for each in requests]
    alone = [asyncio.run(family.respond(each)) for each in requests]
    model, sizes = family._model.get()._model, []
    generate = model.generate
    monkeypatch.setattr(
        model, "generate", lambda **given: sizes.append(len(given["input_ids"])) or generate(**given)
    )
    together = at_once(family, requests)
    assert max(sizes) > 1
    for one, other in zip(alone, together, strict=True):
        assert other.label_logprobs == pytest.approx(one.label_logprobs, abs=1e-4)
        assert (other.text, other.input_tokens) == (one.text, one.input_tokens)


def test_a_clip_that_the_processor_would_cut_fails_alone(tmp_path):
    model = HuggingFaceModel(qwen2_audio(tmp_path), ModelSettings(max_tokens=2))
    whole, cut = at_once(model, [asked("A", noise(30)), asked("A", noise(30.5))])
    assert whole.truncated and isinstance(cut, CallFailed)
    assert "would not hear all of this 30.5 s clip" in str(cut)


def test_qwen_omni_stops_at_an_end_token_that_its_thinker_does_not_know(tmp_path):
    import torch

    model = HuggingFaceModel(qwen3_omni(tmp_path), ModelSettings(max_tokens=9))
    favoured = torch.eye(len(WORDS))[WORDS.index("<|im_end|>")] * 100
    model._model.get()._model.lm_head.register_forward_hook(lambda _, __, logits: logits + favoured)
    reply = ask(model, "A", noise(1))
    assert (reply.text, reply.truncated, reply.output_tokens) == ("", False, 1)


def test_phi_hears_through_its_speech_adapter_and_reads_without_it(tmp_path):
    import transformers

    peft = pytest.importorskip("peft", reason="needs the [local] extra")
    folder = phi4_multimodal(tmp_path)

    def chances():
        model = HuggingFaceModel(folder, ModelSettings(max_tokens=1))
        return [ask(model, "A", clip, score_labels=("A",)).label_logprobs for clip in (noise(1), None)]

    heard, read = chances()
    lora = peft.LoraConfig(r=2, target_modules=["qkv_proj"], init_lora_weights=False)
    base = transformers.AutoModelForCausalLM.from_pretrained(folder)
    peft.get_peft_model(base, lora).save_pretrained(tmp_path / "speech-lora")
    assert chances()[0] != pytest.approx(heard) and chances()[1] == pytest.approx(read)


def test_a_gpu_without_its_libraries_gets_a_message_and_the_cpu(causal, monkeypatch, capsys):
    import torch

    from kobench.backends.hf.inference import CheckpointLoader

    ones = torch.ones

    def broken(*shape, **options):
        if options.get("device") == "cuda":
            raise RuntimeError("libcudnn.so.9: cannot open shared object file")
        return ones(*shape, **options)

    monkeypatch.setattr(torch, "ones", broken)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert not CheckpointLoader(HfCheckpoint.find(causal), "auto", "auto")._gpu_works()
    assert "libcudnn.so.9" in capsys.readouterr().err
    with pytest.raises(InputError, match="leave out device=cuda"):
        ask(HuggingFaceModel(causal, ModelSettings(arguments={"device": "cuda"})), "A")


def test_a_voice_speaks_at_the_speed_asked_and_names_its_licence(tmp_path):
    folder = vits(tmp_path)
    (tmp_path / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    voice = open_voice(f"hf:{folder}", ModelSettings())
    usual, slow = (asyncio.run(voice.speak("abc abc", "en", "default", speed)) for speed in (1, 0.2))
    assert usual.rate == 16_000 and usual.samples.any() and slow.seconds > 2 * usual.seconds
    assert voice_licence(f"hf:{folder}", "default") == "cc-by-nc-4.0"


def test_a_voice_whose_tokenizer_drops_the_script_is_refused(tmp_path):
    voice = open_voice(f"hf:{vits(tmp_path)}", ModelSettings())
    require_readable(voice, "en", ["A cab, a cab."])
    with pytest.raises(InputError, match="cannot read this script"):
        require_readable(voice, "ko")


def test_with_gpus_the_weights_are_spread_over_all_of_them(causal, monkeypatch):
    import transformers

    from kobench.backends.hf.inference import CheckpointLoader

    load, options = transformers.AutoModelForCausalLM.from_pretrained, {}

    def recording(name, **given):
        options.update(given)
        return load(name, **given)

    monkeypatch.setattr(CheckpointLoader, "_gpu_works", lambda _: True)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", recording)
    assert ask(HuggingFaceModel(causal, ModelSettings(max_tokens=2)), "A").output_tokens
    assert options["device_map"] == "auto"


def test_phi_in_its_own_format_is_not_taken_for_a_text_model(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "phi4mm"}))
    with pytest.raises(InputError, match="refs/pr/70"):
        _ = HuggingFaceModel(str(tmp_path)).kind


def test_an_encoder_without_a_head_embeds_but_is_never_scored_on_random_weights(tmp_path):
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

    config = Wav2Vec2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, conv_dim=(8,) * 7
    )
    model = HuggingFaceModel(save(tmp_path, Wav2Vec2Model, config, Wav2Vec2FeatureExtractor()))
    assert model.frames(noise(1)).shape[1] == model.frames(noise(0.001)).shape[1] == 16
    assert not np.allclose(model.frames(noise(1)), model.frames(noise(1, seed=1)))
    with pytest.raises(InputError, match="no weights for lm_head"):
        ask(model, clip=noise(1))


def test_whisper_through_transformers():
    model = HuggingFaceModel("openai/whisper-tiny")
    clip = synthesize("What is the capital of France?", "en-us+m3")
    assert model.kind == "recognizer"
    assert ask(model, clip=clip, language="en").text == "What is the capital of France?"
    assert ask(model, clip=clip, task="identify_language").text == "en"


def test_a_folder_that_is_no_model_is_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps([]))
    with pytest.raises(InputError, match="not a transformers model"):
        _ = HuggingFaceModel(str(tmp_path)).kind
