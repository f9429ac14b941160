"""Models that give a clip a label, such as an emotion or a dialect."""

import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

from kobench.audio.clip import MODEL_RATE, Clip
from kobench.audio.measure import split_at_pauses
from kobench.audio.sound import Sound
from kobench.backends.hf import require_torch
from kobench.backends.local import HfCheckpoint, Offloaded
from kobench.backends.plugins import load_function, user_errors
from kobench.core.errors import CallFailed, InputError
from kobench.core.hashing import fingerprint
from kobench.core.scheduler import Lane, Scheduler
from kobench.core.secrets import redact

# One label, or every label with its score.
Labels = str | dict[str, float]

_LONGEST_SECONDS = 30


class Classifier:
    """A model on this machine that labels clips. It is loaded on first use."""

    def __init__(self, spec: str, version: str, load: Callable[[], Callable[[Clip], Any]]) -> None:
        self.version = version
        self.lane = Lane(spec, local_slots=1)
        self._model = Offloaded(load)

    async def classify(self, sound: Sound, scheduler: Scheduler) -> Labels:
        """Label a clip, from the cache if this version of the model has labelled it before."""

        def work(model: Callable[[Clip], Any], _abandoned: object) -> Labels:
            with user_errors(self.lane.name):
                return self._checked(model(sound.load().resampled(MODEL_RATE)))

        key = fingerprint("classify", self.lane.name, self.version, sound.key())
        labels: Labels = await scheduler.call(self.lane, key, lambda: self._model.run(work))
        return labels

    async def close(self) -> None:
        self._model.release()

    def _checked(self, labels: Any) -> Labels:
        if isinstance(labels, str) and labels.strip():
            return labels
        if isinstance(labels, Mapping) and labels and all(map(math.isfinite, labels.values())):
            return {str(label): float(score) for label, score in labels.items()}
        raise CallFailed(
            f"{self.lane.name} returned {labels!r:.80}, not a label or a dict of labels' scores."
        )


def open_classifier(spec: str) -> Classifier:
    """Open a classifier from its spec: `hf:ORG/NAME` or `python:FILE.py:FUNCTION`."""
    kind, _, name = spec.partition(":")
    if kind == "python" and name:
        function, code = load_function(name)
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise InputError(f"{spec} must be a plain function that takes a clip and returns a label.")
        return Classifier(spec, fingerprint(code), lambda: function)
    if kind != "hf" or not name:
        raise InputError(
            f"{redact(spec)!r} is not a classifier. Write hf:ORG/NAME or python:FILE.py:FUNCTION."
        )
    require_torch(spec)
    source = HfCheckpoint.find(name)
    if not any(head.endswith("Classification") for head in source.config.get("architectures") or ()):
        raise InputError(f"{spec} has no classification head. Name an audio-classification model.")
    return Classifier(spec, source.version, lambda: _load(source))


def _load(source: HfCheckpoint) -> Callable[[Clip], dict[str, float]]:
    import torch

    from kobench.backends.hf.inference import CheckpointLoader, on_device

    loader = CheckpointLoader(source, "auto", "float32")
    extractor, model = loader.part("AutoFeatureExtractor"), loader.model("AutoModelForAudioClassification")

    def classify(clip: Clip) -> dict[str, float]:
        """Give each label's share. A long clip is classified in pieces, weighted by their lengths."""
        clip = clip.resampled(extractor.sampling_rate)
        total = torch.zeros(model.config.num_labels)
        for piece in split_at_pauses(clip, _LONGEST_SECONDS):
            inputs = extractor(piece.samples, sampling_rate=piece.rate, return_tensors="pt")
            with torch.no_grad():
                logits = model(**on_device(inputs, model)).logits[0]
            total += logits.softmax(-1).cpu() * piece.seconds / clip.seconds
        return {model.config.id2label[index]: share for index, share in enumerate(total.tolist())}

    return classify
