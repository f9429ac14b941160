import asyncio
from contextlib import nullcontext

import pytest

from kobench.analysis.leaderboard import find_leaderboard
from kobench.core.errors import InputError
from kobench.core.runs import Run
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.evaluation import probing
from kobench.evaluation.probing import run_probe, split_items
from kobench.evaluation.settings import ProbeSettings
from tests.support import write_jsonl, write_tone

WORDS = ["apple", "river", "stone", "cloud"]


def corpus(tmp_path, speakers="abcde", text=lambda speaker, word: f"{word} {speaker}"):
    rows = [
        {
            "audio": str(write_tone(tmp_path / f"{n}{word}.wav", 300 * 2**pitch + n, 0.3)),
            "text": text("vwxyz"[n], word),
            "speaker": speaker,
        }
        for n, speaker in enumerate(speakers)
        for pitch, word in enumerate(WORDS)
    ]
    path = write_jsonl(tmp_path / "corpus.jsonl", rows)
    return load_benchmarks(BenchmarkSpec(names=(str(path),), language="en"))


def test_the_split_is_seeded_and_shares_no_speaker(tmp_path):
    [benchmark] = corpus(tmp_path)
    held = set()
    for seed in range(8):
        split = split_items(benchmark.items(), 0.2, seed)
        [speaker] = {item.metadata["speaker"] for item in split.held_out}
        assert speaker not in {item.metadata["speaker"] for item in split.train}
        assert (len(split.train), len(split.held_out), split.notes) == (16, 4, [])
        assert split == split_items(benchmark.items(), 0.2, seed)
        held.add(speaker)
    assert len(held) > 1


def test_a_held_out_sentence_is_never_trained_on(tmp_path):
    [benchmark] = corpus(
        tmp_path, text=lambda speaker, word: word if word == "apple" else f"{word} {speaker}"
    )
    split = split_items(benchmark.items(), 0.2, 0)
    assert len(split.train) == 12 and "apple" not in [item.answers[0] for item in split.train]
    with pytest.raises(InputError, match="cannot be split"):
        split_items(corpus(tmp_path, text=lambda speaker, word: word)[0].items(), 0.2, 0)


def test_one_speaker_is_split_by_clip_and_says_so(tmp_path):
    split = split_items(corpus(tmp_path, "aaaaa")[0].items(), 0.2, 0)
    assert len(split.held_out) == 4 and "one speaker" in split.notes[0]


def tiny_models(tmp_path):
    """A real Whisper encoder and a real Llama, a few numbers wide, with random weights."""
    torch = pytest.importorskip("torch", reason="the probe needs the extra [local]")
    transformers = pytest.importorskip("transformers", reason="the probe needs the extra [local]")
    import tokenizers

    torch.manual_seed(0)
    # The letter that tells the speakers' sentences apart is unknown to it, so one token for them all.
    vocabulary = {word: number for number, word in enumerate(["?", "</s>", *WORDS])}
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>")
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    llama = transformers.LlamaConfig(vocab_size=len(vocabulary), initializer_range=0.2, **sizes)
    sizes = {f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in _WHISPER.items()}
    whisper = transformers.WhisperConfig(d_model=16, max_source_positions=50, init_std=0.3, **sizes)
    for part in (tokenizer, transformers.LlamaForCausalLM(llama)):
        part.save_pretrained(tmp_path / "llm")
    for part in (transformers.WhisperFeatureExtractor(chunk_length=1), transformers.WhisperModel(whisper)):
        part.save_pretrained(tmp_path / "encoder")
    return f"hf:{tmp_path / 'encoder'}", f"hf:{tmp_path / 'llm'}"


_WHISPER = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}


@pytest.mark.model
def test_the_connector_learns_resumes_and_reaches_the_reports(tmp_path, monkeypatch):
    models, benchmarks = tiny_models(tmp_path), corpus(tmp_path)
    settings = ProbeSettings(encoder=models[0], llm=models[1], steps=30, batch_size=4)

    def probe(folder, on_step=lambda done, total: None):
        def stage(label):
            return nullcontext(on_step if label == "Training" else lambda *_: None)

        return asyncio.run(run_probe(settings, benchmarks, tmp_path / folder, stage))

    whole = probe("whole")
    assert whole.trained.train_loss < whole.untrained.train_loss
    assert whole.trained.held_out_loss < min(whole.untrained.held_out_loss, whole.trained.mismatched_loss)
    board = find_leaderboard([Run.open(tmp_path / "whole"), Run.open(tmp_path / "whole" / "untrained")])
    assert {entry.model: entry.result.score for entry in board.entries} == {
        whole.model: whole.trained.results[0].score,
        f"{whole.model} (untrained)": whole.untrained.results[0].score,
    }

    def stop(done, total):
        if done == 2:
            raise TimeoutError

    monkeypatch.setattr(probing, "_SECONDS_BETWEEN_SAVES", -1)
    with pytest.raises(TimeoutError):
        probe("broken", stop)
    monkeypatch.undo()
    steps = []
    resumed = probe("broken", lambda done, total: steps.append(done))
    assert steps == list(range(3, 31))
    assert resumed.step_losses == pytest.approx(whole.step_losses)
