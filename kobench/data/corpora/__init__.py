"""Speech corpora: recognizes a corpus's layout, and reads its utterances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from kobench.core.builds import SourceInfo
from kobench.core.errors import InputError
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.corpora.folders import AUDIO_SUFFIXES, Folder, Utterance, known, nfc, stated_licence
from kobench.data.corpora.manifests import is_lhotse, read_kaldi, read_lhotse
from kobench.data.corpora.tables import COLUMNS, has_known_labels, read_labels, read_rows
from kobench.data.corpora.transcripts import (
    audio_of,
    read_librispeech,
    read_list,
    read_scripts,
    read_sidecars,
    read_timed,
    separator_of,
)
from kobench.data.datasets import NamedData, find, revision_of
from kobench.data.item_files import ItemFilter
from kobench.data.layouts.definitions import NOT_STATED
from kobench.data.tables import TABLE_SUFFIXES, read_table

__all__ = ["Corpus", "Utterance", "known", "open_corpus"]

# Common Voice has many tables, of which `validated` holds the clips that listeners confirmed.
_TABLE_NAMES = ("metadata", "corpus", "manifest", "validated")
# More JSON files than this are a label for each clip, not a manifest for each split.
_MOST_MANIFESTS = 8
_SUBTITLES = (".srt", ".vtt")


@dataclass(frozen=True)
class Corpus:
    """An opened corpus. Each call of `utterances` reads it from the start."""

    info: SourceInfo
    utterances: Callable[[], Iterator[Utterance]]


def open_corpus(name: str, reading: ReadOptions = AS_FOUND) -> Corpus:
    """Open a corpus by its path, Hub id or shipped name. Its layout is recognized when it is first read."""
    unknown = sorted(reading.columns.keys() - COLUMNS.keys())
    if unknown:
        raise InputError(f"A corpus has no field {unknown[0]!r}. Its fields are: {', '.join(COLUMNS)}.")
    named = find(name, reading)
    path = named.path
    if path is None:
        revision = revision_of(map(named.dataset, named.parts))
        origin = named.definition.name if named.folder else named.definition.source
        licence = None if named.definition.licence == NOT_STATED else named.definition.licence
        return Corpus(
            SourceInfo(name=origin, revision=revision, licence=licence), lambda: _of_datasets(named)
        )
    folder = Folder(path if path.is_dir() else path.parent, reading)
    title = folder.root.resolve().name if path.is_dir() or path.stem in _TABLE_NAMES else path.stem
    info = SourceInfo(name=nfc(title) or "corpus", licence=stated_licence(folder.root))
    return Corpus(info, lambda: _of_folder(folder, named) if path.is_dir() else _of_file(folder, path))


def _of_datasets(named: NamedData) -> Iterator[Utterance]:
    """Read a corpus that is a dataset: on the Hub, or a downloaded copy of one."""
    parts = named.parts
    datasets = [named.dataset(part.replace(columns={})) for part in parts]
    columns = {field: column for field, column in parts[0].columns.items() if field in COLUMNS}
    utterances = read_rows(lambda: (row for dataset in datasets for row in dataset.rows()), columns)
    return _of_subsets(utterances, datasets[0].only, named.definition.name)


def _of_subsets(
    utterances: Iterator[Utterance], subsets: tuple[str, ...], name: object
) -> Iterator[Utterance]:
    wanted = ItemFilter(subsets=subsets)
    yield from (
        utterance for utterance in utterances if wanted.admits_subset(utterance.labels.get("subset", ""))
    )
    wanted.check(name)


def _of_file(folder: Folder, path: Path) -> Iterator[Utterance]:
    """Read a corpus from the one file that lists it, in the layout that its name or content shows."""
    suffix, reading = path.suffix.lower(), folder.reading
    if path.name.lower() == "wav.scp":
        utterances = read_kaldi(folder, path.parent)
    elif is_lhotse(folder, path):
        utterances = read_lhotse(folder, [path])
    elif suffix in (".textgrid", *_SUBTITLES):
        utterances = read_timed(folder, [path])
    elif suffix == ".trn":
        utterances = read_scripts(folder, [path])
    elif suffix in (".txt", ".csv", ".tsv", ".list") and separator_of(folder, path):
        utterances = read_list(folder, path)
    else:
        utterances = read_rows(lambda: read_table(path, replace(reading, columns={})), reading.columns)
    return _of_subsets(utterances, reading.subsets, path)


def _of_folder(folder: Folder, named: NamedData) -> Iterator[Utterance]:
    """Read a folder in the first layout that fits it. The more telling layouts are tried first."""
    chosen, split = folder.chosen, folder.reading.split
    manifests = chosen([path for path in folder.ending(".jsonl", ".jsonl.gz") if is_lhotse(folder, path)])
    if manifests:
        return read_lhotse(folder, manifests)

    tables = folder.ending(*TABLE_SUFFIXES)
    on_top = [path for path in tables if path.parent == folder.root]
    stems = (split,) if split and len(on_top) != 1 else (split, *_TABLE_NAMES)
    for stem in stems:
        usual_tables = [path for path in on_top if path.stem.lower() == stem]
        if usual_tables:
            return _of_file(folder, _only(usual_tables, folder))

    kaldi_lists = chosen([path for path in folder.files if path.name.lower() == "wav.scp"])
    if kaldi_lists:
        # Kaldi copies a data folder's lists into subfolders, one for each job.
        places = dict.fromkeys(path.parent for path in kaldi_lists)
        tops = [place for place in places if places.keys().isdisjoint(place.parents)]
        return chain.from_iterable(read_kaldi(folder, place) for place in tops)

    readers = {".trans.txt": read_librispeech, ".textgrid": read_timed, ".trn": read_scripts}
    for suffix, read in readers.items():
        transcripts = chosen(folder.ending(suffix))
        if transcripts:
            return read(folder, transcripts)
    if folder.ending(".parquet", ".arrow"):
        return _of_datasets(named)

    subtitles = [path for path in folder.ending(*_SUBTITLES) if audio_of(folder, path)]
    # Recognizers and downloaders write other files beside the subtitles, under the same name.
    if subtitles and all(audio_of(folder, path) for path in tables):
        return _of_subtitles(folder, chosen(subtitles))
    labels = folder.ending(".json")
    if _are_labels(folder, labels):
        return read_labels(folder, chosen(labels))
    if tables:
        # Among several tables a subset is a file's name, and within one it is a column's value.
        without_subsets = Folder(folder.root, replace(folder.reading, subsets=()))
        if len(tables) > 1:
            return _of_file(without_subsets, _only(folder.chosen(on_top or tables), folder))
        return _of_file(folder, _only(without_subsets.chosen(tables), folder))
    return _of_texts(folder)


def _are_labels(folder: Folder, paths: list[Path]) -> bool:
    """Say whether JSON files are a label for each recording, and not manifests."""
    if len(paths) > _MOST_MANIFESTS or "." in folder.reading.columns.get("text", ""):
        return True
    return any(folder.audio_for(path) or has_known_labels(folder, path) for path in paths)


def _of_texts(folder: Folder) -> Iterator[Utterance]:
    """Read a folder that has only plain text beside its clips: one list, or a transcript for each clip."""
    texts = folder.ending(".txt", ".list", ".lab")
    separators = {path: separator_of(folder, path) for path in texts if not folder.audio_for(path)}
    listings = [path for path, separator in separators.items() if separator == "|"]
    # Without bars a list could be of labels, so it gives way to a transcript beside each clip.
    if not listings and len(separators) == len(texts):
        listings = [path for path, separator in separators.items() if separator]
    if listings:
        return read_list(folder, _only(folder.chosen(listings), folder))
    clips = folder.chosen(folder.ending(*AUDIO_SUFFIXES))
    if clips:
        return read_sidecars(folder, clips)
    raise InputError(
        f"{folder.root} holds no audio and no table. Give a folder with a metadata.csv that has the columns "
        "`audio` and `text`, or one in a layout that docs/input-files.md lists."
    )


def _of_subtitles(folder: Folder, paths: list[Path]) -> Iterator[Utterance]:
    """Read subtitled recordings, and then the clips that have no subtitles."""
    by_audio: dict[Path | None, dict[str, Path]] = {}
    for path in paths:
        by_audio.setdefault(audio_of(folder, path), {}).setdefault(path.stem, path)
    for stems in by_audio.values():
        if len(stems) > 1:
            raise InputError(f"{' and '.join(stems)} subtitle one recording. Choose, as with --subset .ko")
    yield from read_timed(folder, [path for stems in by_audio.values() for path in stems.values()])
    if not (folder.reading.split or folder.reading.subsets):
        yield from read_sidecars(
            folder, [clip for clip in folder.ending(*AUDIO_SUFFIXES) if clip not in by_audio]
        )


def _only(tables: list[Path], folder: Folder) -> Path:
    if len(tables) > 1:
        names = ", ".join(str(path.relative_to(folder.root)) for path in tables[:6])
        raise InputError(f"{folder.root} holds several tables ({names}). Give the one to read as --corpus.")
    return tables[0]
