"""Runs Whisper's encoder and decoder. Every method blocks, and may be called from several threads."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from kobench.audio.clip import Samples
from kobench.backends.local import no_gpu
from kobench.backends.whisper import Decoding
from kobench.backends.whisper.checkpoint import Checkpoint

ENCODER = "encoder.onnx"
STATES_A_SECOND = 50


@dataclass(eq=False)
class _Decode:
    """One clip that waits for the decoder."""

    states: Samples
    prompt: list[int]
    budget: int
    outcome: Future[tuple[list[int], float]] = field(default_factory=Future)


class Network:
    """The loaded model. All its work goes through the queue of `workers`, first come first served.

    A clip that has been encoded joins the end of that queue again, behind the other clips' encoding. So by
    its turn several wait for the decoder, and go as one batch: a step then reads the weights once for all.
    """

    def __init__(self, checkpoint: Checkpoint, decoding: Decoding, workers: ThreadPoolExecutor) -> None:
        self._decoding = decoding
        self._workers = workers
        self._waiting: list[_Decode] = []
        self._waiting_lock = threading.Lock()
        self.folder, self._model = _on_gpu(checkpoint, decoding) or _load(checkpoint, decoding, "cpu")
        self._encoder = _open_encoder(self.folder / ENCODER, decoding)
        self.mel_bins: int = self._model.n_mels
        self.is_multilingual: bool = self._model.is_multilingual

    def encode(self, features: Samples) -> Samples:
        """Turn log-mel features (bins, frames) into encoder states (frames / 2, width)."""
        return self._workers.submit(self._encode, features[np.newaxis]).result()

    def detect_language(self, states: Samples) -> str:
        """Return Whisper's code for the likeliest language."""
        view = ctranslate2.StorageView.from_array(states[np.newaxis])
        ranking = self._workers.submit(self._model.detect_language, view).result()[0]
        token: str = ranking[0][0]
        return token.strip("<|>")

    def decode(self, states: Samples, prompt: list[int], budget: int) -> tuple[list[int], float]:
        """Write at most `budget` tokens after the prompt. Return them and their mean log-probability."""
        clip = _Decode(states, prompt, budget)
        with self._waiting_lock:
            self._waiting.append(clip)
        self._workers.submit(self._decode_batch, clip).result()
        return clip.outcome.result()

    def _encode(self, features: Samples) -> Samples:
        if self._encoder:
            (states,) = self._encoder.run(None, {"features": features})
        else:
            view = self._model.encode(ctranslate2.StorageView.from_array(features), to_cpu=True)
            states = view.to(ctranslate2.DataType.float32)
        return np.array(states, np.float32).squeeze(0)

    def _decode_batch(self, first: _Decode) -> None:
        """Decode a clip and others of its window's length, unless an earlier batch has taken it."""
        with self._waiting_lock:
            if first not in self._waiting:
                return
            others = [clip for clip in self._waiting if clip is not first]
            batch = [first, *(clip for clip in others if clip.states.shape == first.states.shape)]
            batch = batch[: self._decoding.batch_size_for(len(first.states) / STATES_A_SECOND)]
            self._waiting = [clip for clip in self._waiting if clip not in batch]
        try:
            results = self._model.generate(
                ctranslate2.StorageView.from_array(np.stack([clip.states for clip in batch])),
                [clip.prompt for clip in batch],
                beam_size=self._decoding.beam_size,
                # CTranslate2 writes at most half of max_length.
                max_length=2 * max(clip.budget for clip in batch),
                return_scores=True,
            )
        except Exception as error:
            for clip in batch:
                clip.outcome.set_exception(error)
            return
        for clip, result in zip(batch, results, strict=True):
            # Greedy tokens do not depend on the limit, so these are the ones that the clip gets alone.
            clip.outcome.set_result((result.sequences_ids[0][: clip.budget], result.scores[0]))


def _on_gpu(checkpoint: Checkpoint, decoding: Decoding) -> tuple[Path, Any] | None:
    """Load the model on a GPU, or return None where there is none that works."""
    if decoding.device == "cpu" or (decoding.device == "auto" and not ctranslate2.get_cuda_device_count()):
        return None
    try:
        folder, model = _load(checkpoint, decoding, "cuda")
        # CUDA's libraries are looked for only on first use.
        model.encode(ctranslate2.StorageView.from_array(np.zeros((1, model.n_mels, 100), np.float32)))
    except (RuntimeError, ValueError) as error:
        no_gpu("Whisper", error, asked_for=decoding.device == "cuda")
        return None
    return folder, model


def _load(checkpoint: Checkpoint, decoding: Decoding, device: str) -> tuple[Path, Any]:
    folder = checkpoint.prepared(decoding.compute_type, device)
    model = ctranslate2.models.Whisper(
        str(folder),
        device=device,
        compute_type=decoding.compute_type,
        inter_threads=min(decoding.workers, 2) if device == "cuda" else decoding.workers,
        intra_threads=decoding.threads // decoding.workers,
    )
    return folder, model


def _open_encoder(path: Path, decoding: Decoding) -> Any:
    """Load the ONNX encoder. A model for a GPU has none, nor one that came in CTranslate2's layout."""
    if not path.is_file():
        return None
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The workers share one pool of further threads, and each works beside it.
    options.intra_op_num_threads = 1 + decoding.threads - decoding.workers
    # Idle threads would otherwise spin, and slow the decoder.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # On x86 without VNNI, the fastest int8 products overflow, which changes words.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
