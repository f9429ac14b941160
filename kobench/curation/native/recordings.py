"""From a corpus's rows to checked, single-file clips, with the words that can be asked about."""

import hashlib
import heapq
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from statistics import median_low

from kobench.audio.clip import Clip
from kobench.audio.files import UnreadableAudio, flac_bytes, read_audio
from kobench.audio.measure import clip_faults
from kobench.core.hashing import fingerprint
from kobench.core.items import Drop
from kobench.curation.native.recipe import Recipe, age_span, classify
from kobench.data.corpora import Utterance
from kobench.languages import get_language
from kobench.languages.ko.transcripts import clean_transcript, is_exact
from kobench.languages.phrases import MARKS

_SHORTEST_SPACED_WORD = 5


@dataclass(frozen=True)
class ContentWords:
    """A transcript, and each place where a content word stands on its own, in order."""

    # Its letters alone: a listener hears no spaces, and subtitles place them freely.
    letters: str
    standing: tuple[str, ...]
    # The dictionary sense of each, where the analyzer knows several.
    senses: tuple[int, ...]
    inflects: bool = False


def find_words(text: str, language: str, avoid: Collection[str]) -> ContentWords:
    """Find a transcript's content words: its nouns where the language has an analyzer, else long words."""
    if nouns := get_language(language).nouns:
        content = nouns(text)
    else:
        # Without its vowel signs, a part of a Thai or Hindi word would pass for a word.
        tokens = re.findall(rf"[\w{MARKS}]+(?:['’-]\w+)*", text.casefold())
        content = [(token, 0) for token in tokens if token.isalpha() and len(token) >= _SHORTEST_SPACED_WORD]
    content = [(word, sense) for word, sense in content if word not in avoid]
    return ContentWords(
        letters=re.sub(r"[\W_]", "", text.casefold()),
        standing=tuple(word for word, _ in content),
        senses=tuple(sense for _, sense in content),
        inflects=nouns is None,
    )


def certain_counts(parts: Sequence[ContentWords]) -> dict[str, int]:
    """Count how often each word is said in consecutive transcripts, in order of first appearance.

    A word is left out if its letters also occur in any other way: inside a compound (`학교`, `중학교`), as a
    verb's stem (`생각`, `생각하다`), across a space, or in another sense.
    """
    letters = "".join(part.letters for part in parts)
    counts = Counter(word for part in parts for word in part.standing)
    senses = Counter(
        word for word, _ in {pair for part in parts for pair in zip(part.standing, part.senses, strict=True)}
    )
    inflects = any(part.inflects for part in parts)
    return {
        word: count
        for word, count in counts.items()
        if senses[word] == 1 and letters.count(_stem(word) if inflects else word) == count
    }


def _stem(word: str) -> str:
    # Short enough that `story` meets `stories`, and `walked` meets `walk`.
    return word[: max(3, len(word) - 4)]


# Labelling tools round their times, so a segment may end a little after its file.
_END_SLACK = 0.25
# A clip with less than this share of the length that its label states has lost some of its words.
_LEAST_SHARE_OF_LABEL = 0.9
_LENGTH_COLUMN = re.compile(r"(?:audio_)?(?:duration|length|seconds)(?:[ _(]+[a-z]+\)?)?|num_samples|길이")
# The share of clips that must fit a column for length, before it is held against the others.
_MOST_AGREE = 2 / 3
# One person may be recorded over some years. Ages further apart than this are two people's.
_MOST_YEARS_APART = 10
_STANDARD = "standard"


@dataclass(frozen=True)
class Recording:
    """One checked clip of a corpus, with what the corpus says of it."""

    id: str
    path: Path = field(repr=False)
    # Of the samples, so that a copy under another name is the same recording.
    digest: str
    seconds: float
    language: str
    text: str = ""
    # Whether the text is every word that is said and nothing else.
    exact: bool = True
    # The recognizer that wrote the text, where the corpus had none.
    transcriber: str | None = None
    speaker: str | None = None
    # Speakers are known to differ only within one scope.
    scope: str = ""
    session: str = ""
    speakers: int | None = None
    labels: dict[str, str] = field(default_factory=dict)
    # The youngest and oldest age that its label allows.
    years: tuple[int, int] | None = None
    avoid_words: tuple[str, ...] = ()
    # The number in the corpus's column for length, whose unit is not known.
    stated_length: float | None = None

    @property
    def solo(self) -> bool:
        """Whether one person speaks, as far as the corpus says."""
        return self.speakers in (None, 1)

    @cached_property
    def words(self) -> ContentWords:
        """The transcript's content words."""
        return find_words(self.text, self.language, self.avoid_words)

    def dropped(self, stage: str, code: str, reason: str) -> Drop:
        """Make the drop that records why this recording was left out."""
        return _drop(self.id, self.language, stage, code, reason)


class _Unusable(Exception):
    """A recording cannot be used. The arguments are its drop's code and reason."""


def sample(utterances: Iterable[Utterance], most: int, seed: int, spool: Path) -> tuple[list[Utterance], int]:
    """Draw up to `most` utterances by seed, in their order, and count all. Embedded audio goes to `spool`."""
    kept: list[tuple[int, int, Utterance]] = []
    count = 0
    for count, utterance in enumerate(utterances, start=1):
        rank = int(fingerprint(seed, utterance.id), 16)
        if len(kept) == most:
            if rank <= kept[0][0]:
                continue
            (spool / str(heapq.heappop(kept)[1])).unlink(missing_ok=True)
        if isinstance(utterance.audio, bytes):
            (spool / str(count)).write_bytes(utterance.audio)
            utterance = replace(utterance, audio=spool / str(count))
        heapq.heappush(kept, (rank, count, utterance))
    return [utterance for _, _, utterance in sorted(kept, key=lambda entry: entry[1])], count


@dataclass
class Preparer:
    """Turns a corpus's utterances into recordings, and counts the labels that fit no class."""

    recipe: Recipe
    language: str
    # Where segments cut from longer files are kept until the build is written.
    spool: Path

    def __post_init__(self) -> None:
        self.unclear: dict[str, Counter[str]] = defaultdict(Counter)
        self._first_with: dict[str, str] = {}
        # A long file's segments come one after another.
        self._read = lru_cache(maxsize=1)(read_audio)

    def prepare(self, utterance: Utterance) -> Recording | Drop:
        """Decode and check one utterance."""
        try:
            return self._recording(utterance)
        except _Unusable as problem:
            return _drop(utterance.id, self.language, "corpus", *problem.args)

    def _recording(self, utterance: Utterance) -> Recording:
        clip = self._clip(utterance)
        digest = hashlib.sha256(clip.samples.tobytes()).hexdigest()[:24]
        if digest in self._first_with:
            raise _Unusable("duplicate_audio", f"It is the same sound as {self._first_with[digest]}.")
        self._first_with[digest] = utterance.id
        path = utterance.audio
        if (
            not isinstance(path, Path)
            or utterance.start
            or (utterance.end, utterance.channel) != (None, None)
        ):
            path = self.spool / f"{digest}.flac"
            path.write_bytes(flac_bytes(clip))
        solo = utterance.speakers in (None, 1)
        speaker = utterance.speaker if solo else ""
        if speaker and utterance.scope:
            speaker = f"{utterance.scope}/{speaker}"
        return Recording(
            id=utterance.id,
            path=path,
            digest=digest,
            seconds=clip.seconds,
            language=self.language,
            text=clean_transcript(utterance.text, self.recipe.corpus.dual_form),
            exact=is_exact(utterance.text),
            speaker=speaker or None,
            scope=utterance.scope,
            session=utterance.session,
            speakers=utterance.speakers,
            labels=dict(self._labels(utterance)) if solo else {},
            years=self._years(utterance),
            avoid_words=self.recipe.languages[self.language].avoid_words,
            stated_length=_stated_length(utterance),
        )

    def _clip(self, utterance: Utterance) -> Clip:
        if utterance.problem:
            raise _Unusable(*utterance.problem)
        if utterance.audio is None:
            raise _Unusable("unreadable_audio", "The corpus names no audio for it.")
        try:
            clip = self._read(utterance.audio, channel=utterance.channel)
        except UnreadableAudio as error:
            raise _Unusable("unreadable_audio", str(error)) from None
        stated = utterance.labelled_seconds
        if stated and _is_cut(clip.seconds, stated):
            raise _Unusable("cut_audio", f"It lasts {clip.seconds:.2f} s, and its label says {stated:g} s.")
        start, end = utterance.start, clip.seconds if utterance.end is None else utterance.end
        if not 0 <= start <= end <= clip.seconds + _END_SLACK:
            raise _Unusable("bad_segment", f"It runs from {start:g} to {end:g} s of {clip.seconds:.2f} s.")
        clip = Clip(clip.samples[round(start * clip.rate) : round(end * clip.rate)], clip.rate)
        if {"empty", "silent"} & set(clip_faults(clip, "", self.language)):
            raise _Unusable("silent_audio", "There is nothing to hear.")
        if clip.seconds < self.recipe.min_seconds:
            raise _Unusable("too_short", f"It lasts {clip.seconds:.2f} s, under the recipe's min_seconds.")
        if clip.seconds > self.recipe.max_seconds:
            raise _Unusable("too_long", f"It lasts {clip.seconds:.0f} s, over the recipe's max_seconds.")
        return clip

    def _years(self, utterance: Utterance) -> tuple[int, int] | None:
        label = self.recipe.corpus.values.get("age", {}).get(utterance.age, utterance.age)
        return age_span(label.casefold()) if label else None

    def _labels(self, utterance: Utterance) -> Iterator[tuple[str, str]]:
        named = {name: getattr(utterance, name) for name in ("gender", "age", "dialect", "honorific")}
        for attribute in dict.fromkeys((*named, *self.recipe.label_columns)):
            if label := named.get(attribute) or utterance.labels.get(attribute):
                if name := classify(attribute, label, self.recipe):
                    yield attribute, name
                else:
                    self.unclear[attribute][label] += 1


def _stated_length(utterance: Utterance) -> float | None:
    if utterance.start or utterance.end is not None:
        return None
    for column, value in utterance.labels.items():
        if _LENGTH_COLUMN.fullmatch(column) and re.fullmatch(r"\d{1,12}(?:\.\d+)?", value):
            return float(value) or None
    return None


def _is_cut(seconds: float, stated_seconds: float) -> bool:
    return seconds < min(_LEAST_SHARE_OF_LABEL * stated_seconds, stated_seconds - _END_SLACK)


def without_cut_clips(recordings: list[Recording]) -> Iterator[Recording | Drop]:
    """Leave out clips that are far shorter than the corpus's column for length says.

    The column may count seconds, milliseconds or samples. Its unit is the one on which most clips agree, and
    a column on which they do not agree is about something else.
    """
    rates = [clip.stated_length / clip.seconds for clip in recordings if clip.stated_length]
    usual = median_low(rates) if rates else 0
    agreeing = sum(_LEAST_SHARE_OF_LABEL < rate / usual < 1 / _LEAST_SHARE_OF_LABEL for rate in rates)
    for clip in recordings:
        if clip.stated_length and agreeing > _MOST_AGREE * len(rates):
            stated = clip.stated_length / usual
            if _is_cut(clip.seconds, stated):
                reason = f"It lasts {clip.seconds:.2f} s, and its label says about {stated:.1f} s."
                yield clip.dropped("corpus", "cut_audio", reason)
                continue
        yield clip


def without_conflicts(recordings: list[Recording]) -> Iterator[Recording | Drop]:
    """Leave out speakers who may be two people under one name, or one person under two."""
    genders: dict[str | None, set[str]] = defaultdict(set)
    dialects: dict[str | None, set[str]] = defaultdict(set)
    ages: dict[str | None, set[tuple[int, int]]] = defaultdict(set)
    for recording in recordings:
        if recording.speaker and "gender" in recording.labels:
            genders[recording.speaker].add(recording.labels["gender"])
        # One person may well speak both a dialect and the standard language.
        if recording.speaker and recording.labels.get("dialect", _STANDARD) != _STANDARD:
            dialects[recording.speaker].add(recording.labels["dialect"])
        if recording.speaker and recording.years:
            ages[recording.speaker].add(recording.years)
    counts = Counter(recording.speaker for recording in recordings if recording.speaker)
    usual = {_folded(name): name for name, _ in reversed(counts.most_common())}
    for recording in recordings:
        if len(genders[recording.speaker]) > 1:
            reason = f"The corpus calls speaker {recording.speaker} both female and male."
        elif len(dialects[recording.speaker]) > 1:
            reason = f"The corpus gives speaker {recording.speaker} more than one dialect."
        elif _years_apart(ages[recording.speaker]) > _MOST_YEARS_APART:
            reason = f"The corpus gives speaker {recording.speaker} ages that are far apart."
        elif recording.speaker and usual[_folded(recording.speaker)] != recording.speaker:
            other = usual[_folded(recording.speaker)]
            reason = f"Speakers {recording.speaker} and {other} may be the same person."
        else:
            yield recording
            continue
        yield recording.dropped("corpus", "conflicting_labels", reason)


def _years_apart(spans: set[tuple[int, int]]) -> int:
    """The fewest years between two ages that these labels allow."""
    if not spans:
        return 0
    return max(youngest for youngest, _ in spans) - min(oldest for _, oldest in spans)


def _folded(speaker: str) -> str:
    """Reduce a speaker's name so that `S1` equals `s 1`, and `007` equals `7` and `7.0`."""
    name = "".join(unicodedata.normalize("NFKC", speaker).casefold().split())
    return re.sub(r"^0*(\d+?)(\.0+)?$", r"\1", name)


def _drop(name: str, language: str, stage: str, code: str, reason: str) -> Drop:
    return Drop(id=name, source_id=name, language=language, stage=stage, code=code, reason=reason)
