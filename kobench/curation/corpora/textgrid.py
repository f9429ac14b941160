"""Praat TextGrids beside their audio: a tier for each speaker, or an aligner's tier of words."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from praatio.utilities import errors, textgrid_io

from kobench.core.errors import InputError
from kobench.curation.corpora.folders import Folder, read_text
from kobench.curation.corpora.utterance import Utterance, marking_overlaps

_WORDS = re.compile(r"(?:(.*\S)\s*-\s*)?words?(?:\.ortho\.?)?", re.IGNORECASE)
_NOT_TRANSCRIPT = re.compile(
    r"phon|syll|segm|tone|pitch|pron|note|comment|noise|event|transl|gloss", re.IGNORECASE
)
_NO_SPEAKER = re.compile(
    r"(text|transcript(ion)?|sentences?|utt(erances?)?|ortho\w*|발화|문장|전사)\b.*|", re.IGNORECASE
)
_SILENCE = re.compile(r"<?(sil|sp|eps|pause|noise)>?|[-_#]*", re.IGNORECASE)
_PAUSE_SECONDS = 0.5


def read_textgrids(folder: Folder, paths: list[Path], tier_name: str = "") -> Iterator[Utterance]:
    for path in paths:
        name, audio = folder.name_of(path), folder.audio_for(path)
        try:
            tiers = _tiers(path, tier_name)
        except InputError as error:
            yield Utterance(name, audio, problem=("unreadable_transcript", str(error)))
            continue
        segments = [
            Utterance(f"{name}@{start:g}", audio, text, start, end, speaker, scope=name, session=name)
            for speaker, intervals in tiers
            for start, end, text in intervals
        ]
        yield from marking_overlaps(segments)


def _tiers(path: Path, tier_name: str) -> list[tuple[str, list[tuple[float, float, str]]]]:
    """Each speaker's name, or "", and what they say."""
    try:
        parsed: Any = textgrid_io.parseTextgridStr(read_text(path), False)
        tiers = {
            tier["name"].strip(): [
                (float(start), float(end), text.strip())
                for start, end, text in tier["entries"]
                if not _SILENCE.fullmatch(text.strip())
            ]
            for tier in parsed["tiers"]
            if tier["class"] == "IntervalTier"
        }
    except (errors.PraatioException, ValueError, LookupError, TypeError, AttributeError):
        raise InputError(f"{path} is not a TextGrid. Save it from Praat as a text file.") from None
    usable = [
        name for name in tiers if (name == tier_name if tier_name else not _NOT_TRANSCRIPT.search(name))
    ]
    if not usable:
        raise InputError(
            f"{path} has no tier of speech among {list(tiers)}. Name one with --column text=TIER."
        )
    if general := [name for name in usable if _NO_SPEAKER.fullmatch(name)]:
        return [("", tiers[general[0]])]
    if aligned := [(found[1] or "", name) for name in usable if (found := _WORDS.fullmatch(name))]:
        return [(speaker, _phrases(tiers[name])) for speaker, name in aligned]
    # A lone tier's name, such as Praat's default `Mary`, is no evidence of who speaks.
    return [(name if len(usable) > 1 else "", tiers[name]) for name in usable]


def _phrases(words: list[tuple[float, float, str]]) -> list[tuple[float, float, str]]:
    phrases: list[tuple[float, float, str]] = []
    for start, end, word in words:
        if phrases and start - phrases[-1][1] < _PAUSE_SECONDS:
            phrases[-1] = (phrases[-1][0], end, f"{phrases[-1][2]} {word}")
        else:
            phrases.append((start, end, word))
    return phrases
