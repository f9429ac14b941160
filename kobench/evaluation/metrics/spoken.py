"""Metrics for how a reply is said: its fidelity to its text, sound, pace, emotion, dialect and politeness."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from statistics import median

import numpy as np

from kobench.audio.files import UnreadableAudio, read_audio
from kobench.audio.measure import FRAME_SECONDS, dnsmos, frame_levels, speech_frames
from kobench.audio.sound import Sound
from kobench.backends.base import Message, Request
from kobench.backends.calls import ask
from kobench.core.errors import InputError
from kobench.core.hashing import fingerprint
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.core.scheduler import Lane, Scheduler
from kobench.evaluation.metrics.base import (
    Measurement,
    MetricSettings,
    RuleMetric,
    rules_part,
    unscored,
    verdict,
)
from kobench.evaluation.metrics.error_rates import Cer
from kobench.evaluation.metrics.judges import Judge
from kobench.languages import get_language
from kobench.languages.detect import detect_language
from kobench.languages.verbalize import count_syllables
from kobench.stats import Floats, MeanOfItems

NO_AUDIO = "the reply has no audio"

# Transcript normalizers take what is in brackets for a remark and delete it, but a voice reads it out.
_BRACKETS = re.compile(r"[()\[\]<>]")
_DNSMOS_LANE = Lane("dnsmos", local_slots=1)

_SHORTEST_SECONDS = 0.2
_LEAST_CHANGE = 0.15
_FEWEST_USUAL_REPLIES = 3
_DIRECTIONS = {"slow": -1, "slower": -1, "fast": 1, "faster": 1, "normal": 0}
_NO_SPEECH = "the audio holds no speech"

# Emotion corpora, and so the models trained on them, spell the same classes differently.
_SPELLINGS = {
    "angry": "ang anger",
    "disgusted": "dis disgust",
    "fearful": "fea fear",
    "happy": "hap happiness joy",
    "neutral": "neu",
    "sad": "sadness",
    "surprised": "sur surprise",
}
_SAME = {other: label for label, others in _SPELLINGS.items() for other in others.split()}

_SPEECH_LEVELS = {
    "polite": ("합쇼체", "해요체"),
    "존댓말": ("합쇼체", "해요체"),
    "formal": ("합쇼체",),
    "합쇼체": ("합쇼체",),
    "해요체": ("해요체",),
    "casual": ("반말",),
    "반말": ("반말",),
}


def _spoken_language(item: Item, answer: Answer) -> str:
    """Return the language of the reply, which need not be the one that was asked for."""
    return detect_language(answer.text) or item.reply_language


class Consistency:
    """100 minus the CER of a spoken reply against its text.

    Statistics are `(edits, characters of the text)`.
    """

    name = "consistency"
    higher_is_better = True

    def __init__(self, settings: MetricSettings) -> None:
        self._recognizer = settings.asr
        self._cer = Cer(MetricSettings())

    def signature(self, language: str) -> str:
        recognizer = self._recognizer.lane.name if self._recognizer else "none"
        return self._cer.signature(language).replace("metric:cer", f"metric:consistency|asr:{recognizer}")

    def aggregate(self, totals: Floats) -> Floats:
        return np.maximum(0, 100 - self._cer.aggregate(totals))

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        if answer.audio is None or self._recognizer is None:
            return unscored(NO_AUDIO if answer.audio is None else "no recognizer was given")
        text, language = answer.text, _spoken_language(item, answer)
        if not any(map(str.isalnum, text)):
            return unscored("the reply has no text")
        request = Request((Message("user", audio=Sound(answer.audio)),), language)
        heard = (await ask(self._recognizer, request, scheduler)).text
        counts = self._cer.count((_BRACKETS.sub(" ", text),), _BRACKETS.sub(" ", heard), language)
        return Measurement(counts, detail={"transcript": heard, "language": language})


class Dnsmos(MeanOfItems):
    """Sound quality: 25 × (the DNSMOS P.835 rating − 1).

    Statistics are `(that on 0-1, 1, speech rating, background rating)`.
    """

    name = "dnsmos"

    def __init__(self, settings: MetricSettings, official: bool = False) -> None:
        self._official = official

    def signature(self, language: str) -> str:
        windows = "official" if self._official else "all"
        return f"metric:dnsmos|model:p835|windows:{windows}|v:1"

    def parts(self, totals: Floats) -> dict[str, float]:
        """Return the mean ratings on their own scale of 1 to 5."""
        share, _, speech, background = map(float, totals / totals[1])
        return {"overall_mos": 1 + 4 * share, "speech_mos": speech, "background_mos": background}

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        if answer.audio is None:
            return unscored(NO_AUDIO)
        sound = Sound(answer.audio)

        def rate() -> dict[str, float]:
            ratings = asdict(dnsmos(sound.load(), self._official))
            return {f"{name}_mos": round(value, 4) for name, value in ratings.items()}

        key = fingerprint(self.signature(""), sound.key())
        mos = await scheduler.call(_DNSMOS_LANE, key, lambda: asyncio.to_thread(rate))
        statistics = ((mos["overall_mos"] - 1) / 4, 1.0, mos["speech_mos"], mos["background_mos"])
        return Measurement(statistics, detail=mos)


def _timed(item: Item, answer: Answer) -> tuple[float, float] | str:
    """Count the syllables and the seconds from the first sound to the last, or say why there are none."""
    if answer.audio is None:
        return NO_AUDIO
    speaking = np.flatnonzero(speech_frames(frame_levels(read_audio(answer.audio))))
    if len(speaking) * FRAME_SECONDS < _SHORTEST_SECONDS:
        return _NO_SPEECH
    syllables = count_syllables(answer.text, _spoken_language(item, answer))
    if not syllables:
        return "the text has no syllables that can be counted"
    return syllables, float(speaking[-1] + 1 - speaking[0]) * FRAME_SECONDS


class SpeakingRate:
    """Syllables a second. Neither more nor less is better.

    Statistics are `(syllables, seconds)`.
    """

    name = "speaking_rate"
    higher_is_better = True

    def __init__(self, settings: MetricSettings) -> None:
        pass

    def signature(self, language: str) -> str:
        return f"metric:speaking_rate|{rules_part(self, language)}"

    def aggregate(self, totals: Floats) -> Floats:
        return totals[..., 0] / totals[..., 1]

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        timed = _timed(item, answer)
        return unscored(timed) if isinstance(timed, str) else Measurement(timed)


class Pace(MeanOfItems):
    """The share of replies that slow down or speed up when told to.

    A reply is compared with the model's own usual rate, so a voice that is always slow earns nothing.
    """

    name = "pace"

    def __init__(self, settings: MetricSettings) -> None:
        self._rates: dict[str, list[float]] = defaultdict(list)
        self._usual: dict[str, float] = {}

    def signature(self, language: str) -> str:
        return f"metric:pace|change:{_LEAST_CHANGE:g}|{rules_part(self, language)}"

    def check(self, item: Item) -> Iterator[str]:
        if not _direction(item):
            yield "have no `reply_pace` of slow or fast: they set the usual rate, and stay unscored by pace"

    def observe(self, item: Item, answer: Answer) -> None:
        """Note the rate of a reply that was asked for no pace. All replies come here before any is scored."""
        with suppress(UnreadableAudio):
            if _direction(item):
                return
            timed = _timed(item, answer)
            if not isinstance(timed, str):
                self._rates[_spoken_language(item, answer)].append(timed[0] / timed[1])

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        direction = _direction(item)
        if not direction:
            return unscored("the item asks for no pace")
        timed, language = _timed(item, answer), _spoken_language(item, answer)
        if isinstance(timed, str):
            return verdict(False, unparsed=True) if timed == _NO_SPEECH else unscored(timed)
        if len(self._rates[language]) < _FEWEST_USUAL_REPLIES:
            return unscored(f"fewer than {_FEWEST_USUAL_REPLIES} replies in {language} show the usual rate")
        if language not in self._usual:
            self._usual[language] = median(self._rates[language])
        rate, usual = timed[0] / timed[1], self._usual[language]
        followed = direction * (rate / usual - 1) >= _LEAST_CHANGE
        return verdict(followed, rate=round(rate, 2), usual_rate=round(usual, 2))


def _direction(item: Item) -> int:
    pace = item.facts.reply_pace.strip().lower() or "normal"
    if pace not in _DIRECTIONS:
        raise InputError(f"Item {item.id} has the reply_pace {pace!r}. Use slow, fast or normal.")
    return _DIRECTIONS[pace]


class _Labelled(MeanOfItems):
    """The base of metrics in which a classifier, or else a judge that hears, labels the reply's audio."""

    name: str
    # The first of these metadata keys that an item has gives the right labels.
    keys: tuple[str, ...]

    def __init__(self, settings: MetricSettings) -> None:
        self._classifier = settings.classifiers.get(self.name)
        by_judge = settings.judge is not None and self._classifier is None
        self._judge = Judge(settings, f"televal-{self.name}-audio") if by_judge else None

    def signature(self, language: str) -> str:
        if self._judge:
            return self._judge.signature(language).replace("metric:judge", f"metric:{self.name}")
        model = f"{self._classifier.lane.name}@{self._classifier.version[:8]}" if self._classifier else "none"
        return f"metric:{self.name}|classifier:{model}|v:1"

    def check(self, item: Item) -> Iterator[str]:
        if not self._judge and not self._classifier:
            yield f"stay unscored by {self.name}: pass --classifier {self.name}=SPEC or an audio --judge"
        elif self._classifier and not self._wanted(item):
            yield f"have no `{self.keys[0]}` and stay unscored by {self.name}"

    async def ask(self, item: Item, answer: Answer, scheduler: Scheduler) -> Measurement:
        if answer.audio is None:
            return unscored(NO_AUDIO)
        if self._judge:
            return await self._judge.ask(item, answer, scheduler)
        if self._classifier is None:
            return unscored("no classifier or judge was given")
        wanted = self._wanted(item)
        if not wanted:
            return unscored(f"the item has no {self.keys[0]}")
        labels = await self._classifier.classify(Sound(answer.audio), scheduler)
        if isinstance(labels, str):
            return verdict(bool(wanted & _names(labels)), heard=labels)
        # Such a reply could never be right, and a score of 0 would blame the model for it.
        if not any(wanted & _names(label) for label in labels):
            return unscored(f"the classifier knows {', '.join(labels)}, and not {', '.join(sorted(wanted))}")
        heard = max(labels, key=labels.__getitem__)
        return verdict(bool(wanted & _names(heard)), heard=heard, confidence=round(labels[heard], 4))

    def _wanted(self, item: Item) -> set[str]:
        value = next(filter(None, map(item.metadata.get, self.keys)), "")
        return _names(",".join(map(str, value)) if isinstance(value, list) else str(value))


class Emotion(_Labelled):
    """The share of spoken replies with the wanted emotion."""

    name = "emotion"
    # The user's own `emotion` will not do: anger is no answer to anger.
    keys = ("reply_emotion",)


class Dialect(_Labelled):
    """The share of spoken replies in the wanted dialect."""

    name = "dialect"
    keys = ("reply_dialect", "dialect")


def _names(text: str) -> set[str]:
    """Split a cell into labels, each in its usual spelling. emotion2vec writes two languages: 开心/happy."""
    names = (" ".join(re.findall(r"[^\W_]+", part)) for part in re.split("[,;/|]", text.casefold()))
    return {_SAME.get(name, name) for name in names if name}


class Honorific(RuleMetric):
    """The share of Korean replies at the proper speech level."""

    name = "honorific"

    def check(self, item: Item) -> Iterator[str]:
        _wanted_levels(item)
        if get_language(item.reply_language).speech_level is None:
            yield "want no Korean reply and stay unscored by honorific"

    def measure(self, item: Item, answer: Answer) -> Measurement:
        speech_level = get_language(item.reply_language).speech_level
        if speech_level is None:
            return unscored("the item wants no Korean reply")
        wanted, level = _wanted_levels(item), speech_level(answer.text)
        if level is None:
            return unscored("no sentence ending shows a speech level")
        return verdict(level in wanted, level=level)


def _wanted_levels(item: Item) -> tuple[str, ...]:
    name = item.facts.reply_honorific.strip().lower() or "polite"
    if name not in _SPEECH_LEVELS:
        known = ", ".join(_SPEECH_LEVELS)
        raise InputError(f"Item {item.id} has the reply_honorific {name!r}. Use one of {known}.")
    return _SPEECH_LEVELS[name]
