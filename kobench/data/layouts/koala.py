"""KoALa-Bench: manifests from its repository, and clips from its dataset on the Hub."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from kobench.core.errors import KobenchError
from kobench.core.items import Item, letter
from kobench.data import hub
from kobench.data.answer_keys import resolve_key
from kobench.data.audio_paths import MissingAudio, unpacked
from kobench.data.datasets import Dataset
from kobench.data.layouts.entries import Entry, Parsed, Unusable, each_row, segment_of, speaker_and_recording
from kobench.data.layouts.options import split_inline
from kobench.data.tables import Row

_CLIPS = "scailaboratory/KoALA"
_QUARTILES = {"front": 1, "front-middle": 2, "middle-late": 3, "late": 4}


def read_koala(dataset: Dataset) -> Parsed:
    """Read one of KoALa-Bench's manifests, by the task that its definition names."""
    definition, reader, rows = dataset.definition, _Manifest(dataset), dataset.rows()
    convert = reader.choice if definition.task == "choice" else reader.free_form
    if definition.layout == "koala-sca-qa":
        convert = reader.altered
    elif definition.layout == "koala-pa-qa":
        # The clean and the noisy manifest are published under each other's names, so the clip's name decides.
        noisy, convert = definition.metadata.get("noise") == "noisy", reader.positioned
        rows = (row for row in rows if ("nois" in Path(row.text("raw")).name.lower()) == noisy)
    return each_row(rows, dataset.language, convert, id_column="index")


@dataclass
class _Manifest:
    """Turns a manifest's rows into entries, with one method for each kind of task."""

    dataset: Dataset

    def free_form(self, row: Row, item: Item) -> Entry:
        task = self.dataset.definition.task or "open"
        said = "answer_en" if task == "translation" else "question_ko"
        reference = {"asr": "question_ko", "translation": "answer_ko"}.get(task)
        row.require_each("index", said, reference or said)
        if not row.text(reference or said):
            raise Unusable("no_answer", f"{reference or said!r} is blank.")
        item = item.replace(
            task=task,
            question=row.text(said),
            answers=tuple(filter(None, [row.text(reference or "answer_ko")])),
            answer_language="ko" if task == "translation" else None,
            metadata=speaker_and_recording(row, "raw"),
        )
        return Entry(item, segment_of(self._audio(row), row))

    def choice(self, row: Row, item: Item) -> Entry:
        row.require_each("index", "choices_ko", "answer_ko")
        options, answer = _options(row, "choices_ko"), row.text("answer_ko")
        key = resolve_key(answer, options)
        # CLIcK's options were reworded for speech, but some answers keep the wording of `choices`.
        if key is None and len(_options(row, "choices")) == len(options):
            key = resolve_key(answer, _options(row, "choices"))
        if key is None:
            raise Unusable("bad_key", f"{answer[:80]!r} is none of the options.")
        item = item.replace(question=row.text("question_ko"), instruction=row.text("prompt_ko", "prompt"))
        return Entry(item.replace(task="choice", options=options, answers=(letter(key),)), self._audio(row))

    def positioned(self, row: Row, item: Item) -> Entry:
        row.require_each("raw", "is_valid", "evidence_quartile_max")
        if row.text("is_valid").lower() != "true":
            raise Unusable("invalid", "its evidence is not marked is_valid.")
        # A model needs to hear the last of the evidence.
        quartile = _QUARTILES.get(row.text("evidence_quartile_max"))
        return self.choice(row, item.replace(metadata={"evidence_quartile": quartile} if quartile else {}))

    def altered(self, row: Row, item: Item) -> Entry:
        """Read a question whose audio alters a fact. The key follows the audio, not the true answer."""
        row.require_each("index", "question", "choices", "answer", "new_answer", "new_context")
        options, answer = row.texts("choices"), row.text("answer")
        altered, original = resolve_key(row.text("new_answer"), options), resolve_key(answer, options)
        # Some options have only the start of the answer: 백강 for 백강 전투.
        starts = [n for n, option in enumerate(options) if answer.startswith(option) and n != altered]
        if original is None and len(starts) == 1:
            original = starts[0]
        if altered is None or original is None or altered == original or len(options) > 26:
            raise Unusable("bad_key", "its options do not hold both the original answer and the altered one.")
        if options.count(options[altered]) > 1 or options.count(options[original]) > 1:
            raise Unusable("bad_key", "its options repeat the original answer or the altered one.")
        clip = unpacked(self._audio(row, "original_raw")) if row.filled("original_raw") else None
        item = item.replace(
            task="choice",
            question=row.text("new_context"),
            instruction=row.text("question"),
            options=options,
            answers=(letter(altered),),
            metadata={"original_answers": [letter(original)]} | ({"original_audio": clip} if clip else {}),
        )
        return Entry(item, self._audio(row))

    def _audio(self, row: Row, column: str = "raw") -> Path | bytes | None:
        """Find a row's clip in the user's copy, or else among the clips that the authors published."""
        row.require(column)
        path, is_original = row.text(column), column == "original_raw"
        # Some manifests keep their authors' absolute paths, and one that a user made has the user's.
        is_users = row.root is not None and Path(path).is_relative_to(row.root.resolve())
        if path.startswith("/") and "/audio" in path and not is_users:
            path = path[path.index("/audio") + 1 :]
        if path and not Path(path).suffix:
            path += ".wav"
        try:
            return replace(row, values={column: path}).audio(column)
        except MissingAudio:
            # An altered clip and its original have one name, and only their folders differ.
            clips = self._published[Path(path).stem, is_original]
            if len(clips) == 1:
                return clips[0]
            if is_original and self._published:
                return None
            raise

    @cached_property
    def _published(self) -> dict[tuple[str, bool], list[Path]]:
        """The subset's clips by name, from a copy of the Hub dataset within `--data` or else from the Hub."""
        index: dict[tuple[str, bool], list[Path]] = defaultdict(list)
        clips, copy = self.dataset.definition.clips, self.dataset.copy
        if not clips or copy is None:
            return index
        folder = next((base / clips for base in (copy, copy / "KoALA") if (base / clips).is_dir()), None)
        try:
            folder = folder or hub.download(_CLIPS, None, f"{clips}/*") / clips
        except KobenchError as error:
            raise MissingAudio(f"{copy} lacks the clips. Download {_CLIPS} into it. {error}") from None
        for path in folder.rglob("*"):
            if path.suffix.lower() in (".wav", ".flac", ".mp3"):
                index[path.stem, "original" in str(path.relative_to(folder)).lower()].append(path.absolute())
        return index


def _options(row: Row, column: str) -> tuple[str, ...]:
    split = split_inline(row.text(column))
    return split[1] if split and not split[0] else ()
