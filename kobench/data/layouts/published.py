"""The layouts of published sets: questions as in VoiceBench or MMAU, KoALa-Bench, and speech corpora."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from kobench.core.errors import InputError, KobenchError
from kobench.core.items import Item, Turn, letter
from kobench.data import hub
from kobench.data.answer_keys import read_options, resolve_key, split_inline, split_question
from kobench.data.audio_paths import MissingAudio, unpacked
from kobench.data.datasets import Dataset
from kobench.data.layouts import (
    Entry,
    Parsed,
    UnusableRow,
    any_and_all,
    clip_of,
    code_switching_labels,
    convert_rows,
    metadata_of,
    read_constraints,
    segment_of,
    speaker_and_recording,
)
from kobench.data.layouts.definitions import ALL_SPLITS
from kobench.data.tables import Row
from kobench.data.tables.rows import ANSWER, AUDIO, OPTIONS, TRANSCRIPT, BadCell, loose_name

_YES_NO = dict.fromkeys(("yes", "예", "네"), "yes") | dict.fromkeys(("no", "아니요", "아니오"), "no")
_KEY = re.compile(r"\(?([A-J])[).]?")
_MMAU_LABELS = ("dataset", "category", "sub-category", "difficulty", "original_dataset", "original_sample_id")
_MOST_ROUNDS = 100
# What TELEVAL's judges are told about the audio, and the columns that have it.
_TELEVAL_LABELS = {
    "emotion": ("query_emo",),
    "reply_emotion": ("ref_answer_emo", "answer_emo"),
    "age": ("age",),
    "dialect": ("dialect",),
    "sound": ("para_name",),
}

_KOALA_CLIPS = "scailaboratory/KoALA"
_QUARTILES = {"front": 1, "front-middle": 2, "middle-late": 3, "late": 4}

# A Korean word's own spelling in another script: 로스비(Rossby). Brackets around Korean words are read out.
_GLOSS = re.compile(r" ?[(（][^\W\d가-힣][^()（）가-힣]*[)）]")


def read_voicebench(dataset: Dataset) -> Parsed:
    """Read VoiceBench or one of its Korean counterparts, in which the clip says the whole question."""
    definition, task = dataset.definition, dataset.definition.task

    def convert(row: Row, item: Item) -> Entry:
        row.require("prompt", "transcription")
        if dataset.needs_audio:
            row.require("audio")
        question = row.text("prompt", "transcription")
        if not question:
            raise UnusableRow("no_question", "the question is blank.")
        subject = {"subject": row.position[0]} if definition.split == ALL_SPLITS else {}
        item = item.replace(question=question, metadata=subject | metadata_of(row, "key", "capability"))
        if task == "ifeval" or (task is None and row.filled("instruction_id_list")):
            row.require_each("instruction_id_list", "kwargs")
            item = item.replace(task="ifeval", constraints=read_constraints(row))
        elif task in ("open", "refusal") or (task is None and row.column("reference", "answer") is None):
            item = item.replace(task=task or "open")
        else:
            row.require("reference", "answer")
            references = row.texts("reference", "answer")
            item = _answered(item, references, task)
            if references[0] != item.answers[0]:
                # The authors' scorers want the reference as they wrote it, such as `(A)` or `Yes`.
                item = item.replace(metadata=item.metadata | {"published_reference": references[0]})
        # Splitting the options off loses the sentence after them, which the recording does say.
        if item.question != question:
            item = item.replace(spoken=question)
        return Entry(item, row.audio("audio"))

    for split in dataset.splits():
        prefix = f"{definition.config or definition.group}-{split or 'test'}-"
        yield from convert_rows(dataset.rows(split), dataset.language, convert, prefix)


def read_voicebench_ja(dataset: Dataset) -> Parsed:
    """Read VoiceBench-JA, whose clips say the text in the column `text`."""
    task = dataset.definition.task or "open"

    def convert(row: Row, item: Item) -> Entry:
        row.require("text")
        text = row.text("text")
        if not text:
            raise UnusableRow("no_question", "the question is blank.")
        item = item.replace(task=task, question=text, metadata=metadata_of(row, "category", "eval_aspect"))
        if task == "choice":
            row.require("answer_choice")
            item = _answered(item, row.texts("answer_choice"), task).replace(spoken=text)
        else:
            item = item.replace(answers=row.texts("reference"))
        return Entry(item, clip_of(row, "audio"))

    return convert_rows(dataset.rows(), dataset.language, convert, f"{dataset.definition.subset}-")


def read_mtbench(dataset: Dataset) -> Parsed:
    """Read VoiceBench's two-turn dialogues. The model's own first reply is part of its second question."""

    def convert(row: Row, item: Item) -> Entry:
        row.require("turns")
        questions = row.texts("turns")
        if len(questions) != 2:
            raise UnusableRow("no_question", f"it has {len(questions)} turns, and not two.")
        first = Turn(question=questions[0], audio=unpacked(clip_of(row, "audio1")))
        metadata = metadata_of(row, "question_id", "category")
        item = item.replace(task="open", question=questions[1], turns=(first,), metadata=metadata)
        return Entry(item, clip_of(row, "audio2"))

    return convert_rows(dataset.rows(), dataset.language, convert, "mtbench-test-", id_column="")


def _answered(item: Item, answers: tuple[str, ...], task: str | None) -> Item:
    """Make an item a choice, yes/no or short-answer question. Any options are within what is said."""
    if not answers:
        raise UnusableRow("no_answer", "the answer is blank.")
    answer, named = answers[0], _KEY.fullmatch(answers[0])
    yes_or_no = _YES_NO.get(answer.lower().rstrip("."))
    if task in (None, "yesno") and yes_or_no:
        return item.replace(task="yesno", answers=(yes_or_no,))
    if task not in (None, "choice") and not (task == "yesno" and named):
        return item.replace(task=task, answers=answers if task == "qa" else (answer,))
    question, options = split_question(item.question) or (item.question, ())
    index = LETTERS.index(named[1]) if named else len(LETTERS)
    if named and not options:
        # The options are there, in words that cannot be told apart. A reply's letter can still be scored.
        options = tuple(LETTERS[: max(2 if task == "yesno" else 4, index + 1)])
    # These sets give letters, also where an option's text is a letter.
    key = index if index < len(options) else resolve_key(answer, options)
    if key is not None:
        choice = item.replace(task="choice", question=question, options=options, options_spoken=True)
        return choice.replace(answers=(letter(key),))
    if task == "choice" or named:
        raise UnusableRow("bad_key", f"{answer[:80]!r} is none of the options.")
    return item.replace(task="qa", answers=answers)


def has_only_letters(item: Item) -> bool:
    """Say whether an item's options are bare letters, because their words could not be split off."""
    return (
        item.options_spoken and bool(item.options) and "".join(item.options) == LETTERS[: len(item.options)]
    )


def read_openaudiobench(dataset: Dataset) -> Parsed:
    """Read OpenAudioBench, which has a CSV file and a folder of clips for each subset."""
    task = dataset.definition.task or "qa"
    questions = ("question", "questions", "instruction", "prompt")
    whole = ("answer", "answer_normalized_value", "参考答案")
    # WebQuestions separates its answers with semicolons, and TriviaQA its unpunctuated aliases with commas.
    joined = {"answers": ";", "answer_normalized_aliases": "[,;]"}

    def convert(row: Row, item: Item) -> Entry:
        row.require(*questions)
        row.require("audio_filename")
        if task == "qa":
            row.require(*whole, *joined)
            answers = list(row.texts(*whole))
            for name, separator in joined.items():
                for text in row.texts(name):
                    answers += map(str.strip, re.split(separator, text))
            item = item.replace(answers=tuple(dict.fromkeys(filter(None, answers))))
            if not item.answers:
                raise UnusableRow("no_answer", "the answer is blank.")
        return Entry(item.replace(task=task, question=row.text(*questions)), row.audio("audio_filename"))

    prefix = dataset.definition.subset.replace("_", "-") + "-"
    return convert_rows(dataset.rows(), dataset.language, convert, prefix, id_column="")


def read_mmau(dataset: Dataset) -> Parsed:
    """Read choice questions about a recording: MMAU as JSON or as on the Hub, KMMAU and MMAR."""

    def flat(row: Row) -> Row:
        attributes = row.structured("other_attributes")
        if not isinstance(attributes, dict):
            return row
        about = row.nested("other_attributes", attributes)
        return row.with_values(**{name: about.get(name) for name in ("id", "task", *_MMAU_LABELS)})

    def convert(row: Row, item: Item) -> Entry:
        clips = ("audio", "context", "audio_id", "audio_path")
        for columns in (("question", "instruction"), clips, ("answer",)):
            row.require(*columns)
        question, answer = row.text("question", "instruction"), row.text("answer")
        try:
            options = read_options(row)
        except InputError:
            raise UnusableRow("bad_options", "an option is blank or missing.") from None
        if not options:
            question, options = split_question(question) or (question, ())
        # MMAU's answers are the options' texts, and some of its options are the letters of musical notes.
        is_text = row.filled(*OPTIONS) and answer in options
        key = options.index(answer) if is_text else resolve_key(answer, options)
        if key is None:
            reason = f"{answer[:80]!r} is none of the options." if options else "no options were found."
            raise UnusableRow("bad_key", reason)
        item = item.replace(task="choice", instruction=question, options=options, answers=(letter(key),))
        metadata = metadata_of(row, *_MMAU_LABELS) | speaker_and_recording(row)
        item = item.replace(subset=row.text("task", "modality"), metadata=metadata)
        return Entry(item, row.audio(*clips), keep_audio=True)

    prefix = dataset.definition.name.replace("/", "-") + "-"
    return convert_rows(map(flat, dataset.rows()), dataset.language, convert, prefix)


def read_televal(dataset: Dataset) -> Parsed:
    """Read TELEVAL's questions, and its dialogues, of which the last turn is scored."""
    task = dataset.definition.task or "qa"

    def convert(row: Row, item: Item) -> Entry:
        text = row.text("nrounds") or "0"
        if not re.fullmatch("[0-9]{1,3}", text) or int(text) > _MOST_ROUNDS:
            raise row.error(f"'nrounds' is {text[:80]!r}. It should count turns, up to {_MOST_ROUNDS}.")
        rounds = int(text)
        question, audio = (f"user_text{rounds}", f"user_audio{rounds}") if rounds else ("query", "audio")
        row.require_each("key", question)
        if task != "open":
            row.require("answer", f"bot_text{rounds}")
        try:
            answers, all_of = any_and_all(row.structured("answer_age", "answer", f"bot_text{rounds}"))
        except BadCell as problem:
            raise UnusableRow("bad_key", f"the answer {problem}.") from None
        if not (answers or all_of) and task != "open":
            raise UnusableRow("no_answer", "the answer is blank.")
        turns = tuple(
            Turn(
                question=row.text(f"user_text{n}"),
                audio=unpacked(row.audio(f"user_audio{n}")),
                reply=row.text(f"bot_text{n}"),
            )
            for n in range(1, rounds)
        )
        labels = {name: ", ".join(row.texts(*at)) for name, at in _TELEVAL_LABELS.items() if row.filled(*at)}
        item = item.replace(task=task, question=row.text(question), turns=turns, metadata=labels)
        item = item.replace(answers=answers, all_of=all_of)
        return Entry(_answered(item, answers, task) if task == "choice" else item, clip_of(row, audio))

    return convert_rows(dataset.rows(), dataset.language, convert, id_column="key")


def read_koala(dataset: Dataset) -> Parsed:
    """Read one of KoALa-Bench's manifests, by the task that its definition names."""
    definition, reader, rows = dataset.definition, _KoalaManifest(dataset), dataset.rows()
    convert = reader.choice if definition.task == "choice" else reader.free_form
    if definition.layout == "koala-sca-qa":
        convert = reader.altered
    elif definition.layout == "koala-pa-qa":
        # The clean and the noisy manifest are published under each other's names, so the clip's name decides.
        noisy, convert = definition.metadata.get("noise") == "noisy", reader.positioned
        rows = (row for row in rows if ("nois" in Path(row.text("raw")).name.lower()) == noisy)
    return convert_rows(rows, dataset.language, convert, id_column="index")


@dataclass
class _KoalaManifest:
    """Turns a manifest's rows into entries, with one method for each kind of task."""

    dataset: Dataset

    def free_form(self, row: Row, item: Item) -> Entry:
        """Read a row whose reply is free text: a transcript, a translation or an open answer."""
        task = self.dataset.definition.task or "open"
        said = "answer_en" if task == "translation" else "question_ko"
        reference = {"asr": "question_ko", "translation": "answer_ko"}.get(task)
        row.require_each("index", said, reference or said)
        if not row.text(reference or said):
            raise UnusableRow("no_answer", f"{reference or said!r} is blank.")
        if self.dataset.definition.named_by_speaker:
            row = row.with_values(speaker=Path(row.text("raw")).name.partition("_")[0])
        item = item.replace(
            task=task,
            question=row.text(said),
            instruction=row.text("instruction"),
            answers=tuple(filter(None, [row.text(reference or "answer_ko")])),
            answer_language="ko" if task == "translation" else None,
            metadata=speaker_and_recording(row, "raw"),
        )
        return Entry(item, segment_of(self._audio(row), row))

    def choice(self, row: Row, item: Item) -> Entry:
        """Read a choice question whose options share one cell."""
        row.require_each("index", "choices_ko", "answer_ko")
        options, answer = _koala_options(row, "choices_ko"), row.text("answer_ko")
        key = resolve_key(answer, options)
        # CLIcK's options were reworded for speech, but some answers keep the wording of `choices`.
        if key is None and len(_koala_options(row, "choices")) == len(options):
            key = resolve_key(answer, _koala_options(row, "choices"))
        if key is None:
            raise UnusableRow("bad_key", f"{answer[:80]!r} is none of the options.")
        item = item.replace(question=row.text("question_ko"), instruction=row.text("prompt_ko", "prompt"))
        return Entry(item.replace(task="choice", options=options, answers=(letter(key),)), self._audio(row))

    def positioned(self, row: Row, item: Item) -> Entry:
        """Read a question about a long passage, with the quarter in which its evidence ends."""
        row.require_each("raw", "is_valid", "evidence_quartile_max")
        if row.text("is_valid").lower() != "true":
            raise UnusableRow("invalid", "its evidence is not marked is_valid.")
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
            raise UnusableRow(
                "bad_key", "its options do not hold both the original answer and the altered one."
            )
        if options.count(options[altered]) > 1 or options.count(options[original]) > 1:
            raise UnusableRow("bad_key", "its options repeat the original answer or the altered one.")
        clip = unpacked(self._audio(row, "original_raw")) if row.filled("original_raw") else None
        metadata: dict[str, Any] = {"original_answers": [letter(original)]}
        if clip:
            metadata["original_audio"] = clip
        item = item.replace(
            task="choice",
            question=row.text("new_context"),
            instruction=row.text("question"),
            options=options,
            answers=(letter(altered),),
            metadata=metadata,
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
            folder = folder or hub.download(_KOALA_CLIPS, None, f"{clips}/*") / clips
        except KobenchError as error:
            raise MissingAudio(f"{copy} lacks the clips. Download {_KOALA_CLIPS} into it. {error}") from None
        for path in folder.rglob("*"):
            if path.suffix.lower() in (".wav", ".flac", ".mp3"):
                index[path.stem, "original" in str(path.relative_to(folder)).lower()].append(path.absolute())
        return index


def _koala_options(row: Row, column: str) -> tuple[str, ...]:
    split = split_inline(row.text(column))
    return split[1] if split and not split[0] else ()


def read_transcribed_clips(dataset: Dataset, rows: Iterable[Row] | None = None) -> Parsed:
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

    return convert_rows(rows or dataset.rows(), dataset.language, convert)


def read_fleurs(dataset: Dataset) -> Parsed:
    """Read FLEURS, without the glosses in Korean sentences, which their readers do not say."""
    if dataset.language != "ko":
        return read_transcribed_clips(dataset)
    spoken = (row.with_values(text=_GLOSS.sub("", row.text(*TRANSCRIPT))) for row in dataset.rows())
    return read_transcribed_clips(dataset, spoken)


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

    return convert_rows(dataset.rows(), dataset.language, convert, id_column="sample_id")


def read_kaldi_transcripts(dataset: Dataset) -> Parsed:
    """Read transcripts by id, with the clips' paths in the `wav.scp` beside them."""
    listing = dataset.files()[0].with_name("wav.scp")
    listed = dataset.rows_of(listing, ("id", "audio")) if listing.is_file() else ()
    clips = {row.text("id"): row.text("audio") for row in listed}
    rows = (row.with_values(audio=clips.get(row.text("id"))) for row in dataset.rows())
    return read_transcribed_clips(dataset, rows if clips else None)


def read_ksponspeech(dataset: Dataset) -> Parsed:
    """Read KsponSpeech. The reference is the spelled form of each dual transcription, without marks."""
    from kobench.languages.ko.transcripts import clean_transcript

    def cleaned(row: Row) -> Row:
        row.require(*TRANSCRIPT)
        # The lists begin each path with a folder that the audio archive does not have.
        audio = row.get(*AUDIO)
        if isinstance(audio, str) and row.root and not (row.root / "KsponSpeech_eval").is_dir():
            audio = audio.strip().removeprefix("KsponSpeech_eval/")
        return replace(row, values={"audio": audio, "text": clean_transcript(row.text(*TRANSCRIPT))})

    return read_transcribed_clips(dataset, map(cleaned, dataset.rows()))


def _speaker(row: Row) -> dict[str, Any]:
    # A number in these columns indexes a list of labels that the rows do not carry.
    traits = {name: row.text(name) for name in ("gender", "age") if isinstance(row.get(name), str)}
    return traits | speaker_and_recording(row)


def read_labelled_clips(dataset: Dataset) -> Parsed:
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

    return convert_rows(dataset.rows(), dataset.language, convert, id_column="")


def _label(text: str) -> str:
    return loose_name(text.replace("/", " "))
