"""Published speech corpora and labelled clips: recognition, translation and classification."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kobench.core.items import Item, letter
from kobench.data.datasets import Dataset
from kobench.data.layouts.entries import (
    Entry,
    Parsed,
    UnusableRow,
    clip_of,
    code_switching_labels,
    each_row,
    metadata_of,
    speaker_and_recording,
)
from kobench.data.tables import Row
from kobench.data.tables.cells import loose_name
from kobench.data.tables.columns import ANSWER, AUDIO, TRANSCRIPT

# A Korean word's own spelling in another script: 로스비(Rossby). Brackets around Korean words are read out.
_GLOSS = re.compile(r" ?[(（][^\W\d가-힣][^()（）가-힣]*[)）]")


def read_corpus(dataset: Dataset, rows: Iterable[Row] | None = None) -> Parsed:
    """Read clips with transcripts, to be recognized, translated or named by language."""
    definition = dataset.definition
    task, translations = definition.task or "asr", None
    if definition.answer_config:
        # FLEURS has the same sentences in every language, under the same ids.
        other = replace(dataset, definition=definition.replace(config=definition.answer_config)).skimmed()
        translations = {row.text("id"): row.text(*TRANSCRIPT) for row in other.rows()}

    def convert(row: Row, item: Item) -> Entry:
        row.require(*TRANSCRIPT)
        if task == "translation" and translations is None:
            row.require(*ANSWER)
        text = row.text(*TRANSCRIPT)
        translation = row.text(*ANSWER) if translations is None else translations.get(item.id)
        reference = {"asr": text, "language_id": item.language, "translation": translation}.get(task)
        if not reference:
            raise UnusableRow("no_answer", "it has no reference.")
        item = item.replace(task=task, question=text, answers=(reference,), metadata=_speaker(row))
        return Entry(item.replace(answer_language=definition.answer_language), clip_of(row, *AUDIO))

    return each_row(rows or dataset.rows(), dataset.language, convert)


def read_fleurs(dataset: Dataset) -> Parsed:
    """Read FLEURS, without the glosses in Korean sentences, which their readers do not say."""
    if dataset.language != "ko":
        return read_corpus(dataset)
    spoken = (row.with_values(text=_GLOSS.sub("", row.text(*TRANSCRIPT))) for row in dataset.rows())
    return read_corpus(dataset, spoken)


def read_hike(dataset: Dataset) -> Parsed:
    """Read HiKE, whose scorers need each sentence's loanwords and its tagged points of interest."""

    def convert(row: Row, item: Item) -> Entry:
        row.require_each("text_normalized", "text_pier_labeled", "loanwords", "cs_level")
        text = row.text("text_normalized")
        if not text:
            raise UnusableRow("no_answer", "it has no reference.")
        metadata = code_switching_labels(row) | metadata_of(row, "category") | _speaker(row)
        item = item.replace(task="asr", subset=row.text("cs_level"), question=text, answers=(text,))
        return Entry(item.replace(metadata=metadata), clip_of(row, "audio"))

    return each_row(dataset.rows(), dataset.language, convert, id_column="sample_id")


def read_kaldi(dataset: Dataset) -> Parsed:
    """Read transcripts by id, with the clips' paths in the `wav.scp` beside them."""
    listing = dataset.files()[0].with_name("wav.scp")
    listed = dataset.rows_of(listing, ("id", "audio")) if listing.is_file() else ()
    clips = {row.text("id"): row.text("audio") for row in listed}
    rows = (row.with_values(audio=clips.get(row.text("id"))) for row in dataset.rows())
    return read_corpus(dataset, rows if clips else None)


def read_ksponspeech(dataset: Dataset) -> Parsed:
    """Read KsponSpeech. The reference is the spelled form of each dual transcription, without marks."""
    from kobench.languages.ko.kspon import clean_transcript

    def cleaned(row: Row) -> Row:
        row.require(*TRANSCRIPT)
        # The lists begin each path with a folder that the audio archive does not have.
        audio = row.get(*AUDIO)
        if isinstance(audio, str) and row.root and not (row.root / "KsponSpeech_eval").is_dir():
            audio = audio.strip().removeprefix("KsponSpeech_eval/")
        return replace(row, values={"audio": audio, "text": clean_transcript(row.text(*TRANSCRIPT))})

    return read_corpus(dataset, map(cleaned, dataset.rows()))


def _speaker(row: Row) -> dict[str, Any]:
    # A number in these columns indexes a list of labels that the rows do not carry.
    traits = {name: row.text(name) for name in ("gender", "age") if isinstance(row.get(name), str)}
    return traits | speaker_and_recording(row)


def read_labels(dataset: Dataset) -> Parsed:
    """Read clips with a label: one of the definition's options, or the answer to the row's own question."""
    options, columns = dataset.definition.options, (*ANSWER, "classname", "emotion", "label")
    keys = {_label(option): letter(index) for index, option in enumerate(options)}
    keys |= {
        _label(wrong): keys[_label(right)]
        for wrong, right in dataset.definition.misspellings.items()
        if _label(right) in keys
    }

    def convert(row: Row, item: Item) -> Entry:
        row.require(*columns)
        answer = row.text(*columns)
        key = keys.get(_label(answer)) if keys else answer
        if not key:
            raise UnusableRow("bad_key", f"{answer[:80]!r} is not one of its labels.")
        if not keys:
            row.require("question")
        item = item.replace(
            task=dataset.definition.task or ("choice" if keys else "qa"),
            question=row.text("utterance"),
            instruction="" if keys else row.text("question"),
            options=options,
            answers=(key,),
            metadata=_speaker(row),
        )
        return Entry(item, clip_of(row, *AUDIO, "filename"), keep_audio=True)

    return each_row(dataset.rows(), dataset.language, convert, id_column="")


def _label(text: str) -> str:
    return loose_name(text.replace("/", " "))
