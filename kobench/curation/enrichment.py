"""What can be said about an item's recording, each value with its origin: measured, or heard by a model."""

import json
import re
from typing import Any

from kobench.audio import measure
from kobench.audio.clip import Clip
from kobench.audio.sound import Sound
from kobench.backends.base import Message, Model, Reply, Request
from kobench.backends.calls import ask
from kobench.core.errors import BadReply, CallFailed
from kobench.core.items import Item, Origin
from kobench.core.scheduler import Scheduler
from kobench.core.usage import Usage
from kobench.curation.agents import prompt_part
from kobench.languages import get_language
from kobench.languages.verbalize import has_verbalizer, verbalize

# Recorded with each item. Raise it when a value would change.
VERSION = 1

# Adult voices overlap between these pitches in Hz, and above the last a child is as likely as a woman.
_MALE_BELOW, _FEMALE_ABOVE, _CHILD_ABOVE = 155, 185, 280
# The lowest signal-to-noise ratio of each class, in dB.
_NOISE_CLASSES = ((25, "quiet"), (10, "moderate"))
_SHORTEST_SPEECH = 0.3
_CLASSES = {"gender": ("female", "male"), "age": ("under_20", "20_to_39", "40_to_59", "over_59")}
_ENOUGH_SECONDS = 30


def enrich(item: Item, clip: Clip) -> Item:
    """Add measurements of the clip to the item's metadata. A corpus's or a reviewer's value stays."""
    snr, pitch = measure.noise_level(clip), measure.pitch(clip)
    values: dict[str, Any] = {
        "seconds": round(clip.seconds, 2),
        "loudness_lufs": _rounded(measure.loudness(clip)),
        "snr_db": _rounded(snr),
        "pitch_hz": _rounded(pitch),
    }
    # Without a transcript, a clip may be music or a dog.
    if item.question:
        values["speaking_rate"] = _rounded(_speaking_rate(item, clip))
        # A synthetic voice has no background. What the estimate finds there is the voice itself.
        values["noise"] = None if snr is None or item.voice else noise_class(snr)
        level_of = get_language(item.language).speech_level
        values["honorific"] = level_of and level_of(item.question)
        if item.voice is None and item.facts.speaker_count == 1:
            values["gender"] = gender_from_pitch(pitch)
    stated = with_values(item, {"gender": item.facts.voice_gender}, "corpus")
    return with_values(stated, values, "measured").evolve("enrich", {"version": VERSION})


def with_values(item: Item, values: dict[str, Any], origin: Origin) -> Item:
    """Add the values that the item lacks, or that were only measured."""
    new = {
        name: value
        for name, value in values.items()
        if value is not None and (name not in item.metadata or item.origins.get(name) == "measured")
    }
    return item.replace(metadata=item.metadata | new, origins=item.origins | dict.fromkeys(new, origin))


def gender_from_pitch(hertz: float | None) -> str | None:
    """Guess an adult speaker's gender. None for a pitch at which the two overlap."""
    if hertz is not None and hertz < _MALE_BELOW:
        return "male"
    return "female" if hertz is not None and _FEMALE_ABOVE < hertz < _CHILD_ABOVE else None


def noise_class(snr: float) -> str:
    """Call a signal-to-noise ratio in dB quiet, moderate or noisy."""
    return next((name for lowest, name in _NOISE_CLASSES if snr >= lowest), "noisy")


def _speaking_rate(item: Item, clip: Clip) -> float | None:
    """Letters a second, pauses aside. In Korean, a letter is a syllable."""
    text = item.spoken or item.question
    if item.spoken is None and has_verbalizer(item.language):
        text = verbalize(text, item.language).text
    seconds = measure.speech_seconds(clip)
    return len(re.sub(r"[\W_]", "", text)) / seconds if seconds >= _SHORTEST_SPEECH else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 1)


async def label_voice(item: Item, sound: Sound, model: Model, scheduler: Scheduler, spent: Usage) -> Item:
    """Have an audio model give the labels that the corpus lacks, and add its tokens to `spent`.

    A lost call leaves the item as it was, and says so in its history.
    """
    wanted = {
        name: classes
        for name, classes in {**_CLASSES, "dialect": get_language(item.language).dialects}.items()
        if classes and (name not in item.metadata or item.origins.get(name) == "measured")
    }
    if not wanted or item.facts.speaker_count != 1:
        return item
    prompt = prompt_part("native-voice-labels")
    audio = Sound(sound.source, cut_at=_ENOUGH_SECONDS)
    request = Request((Message("user", f"{prompt}\n{json.dumps(wanted)}", audio),))

    def check(reply: Reply) -> None:
        spent.add(reply)
        _parse(reply)

    try:
        heard = _parse(await ask(model, request, scheduler, check=check))
    except CallFailed as error:
        return item.evolve("label", {"error": str(error)})
    values = {name: heard[name] for name, classes in wanted.items() if heard.get(name) in classes}
    return with_values(item, values, "model-labelled").evolve("label", values)


def _parse(reply: Reply) -> dict[str, object]:
    try:
        return dict(json.loads(re.findall(r"\{[^{}]*\}", reply.text)[-1]))
    except (IndexError, ValueError):
        raise BadReply("The labeller's reply held no JSON object.") from None
