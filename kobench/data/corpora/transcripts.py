"""Transcripts beside their audio: lists of clips, a text file for each clip, subtitles and TextGrids."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from kobench.core.errors import InputError
from kobench.data.corpora.folders import (
    AUDIO_SUFFIXES,
    Folder,
    Utterance,
    first_and_rest,
    known,
    marking_overlaps,
    unreadable,
)
from kobench.data.tables.rows import as_text

_WORDS = re.compile(r"(?:(.*\S)\s*-\s*)?words?(?:\.ortho\.?)?", re.IGNORECASE)
_NOT_TRANSCRIPT = re.compile(
    r"phon|syll|segm|tone|pitch|pron|note|comment|noise|event|transl|gloss", re.IGNORECASE
)
_NO_SPEAKER = re.compile(
    r"(text|transcript(ion)?|sentences?|utt(erances?)?|ortho\w*|발화|문장|전사)\b.*|", re.IGNORECASE
)
_SILENCE = re.compile(r"<?(sil|sp|eps|pause|noise)>?|[-_#]*", re.IGNORECASE)
# The Seoul Corpus's marks: a word that is said through laughter or noise, a sound, and speech left out.
_THROUGH_NOISE = re.compile(r"<(?:LAUGH|(?:VOC)?NOISE)-([^<>]*)>", re.IGNORECASE)
_SOUND = re.compile(r"<(?:SIL|LAUGH|(?:VOC)?NOISE)>", re.IGNORECASE)
_LEFT_OUT = re.compile(r"<(?:IVER|UNKNOWN|PRIVATE.INFO)[^<>]*>", re.IGNORECASE)
_PAUSE_SECONDS = 0.5
# WebVTT's comments, the names of its cues, and the times of single words.
_NOT_SAID = re.compile(r"(?<=\n\n)(?:NOTE\b.*(?:\n.+)*|(?!.*-->).+\n(?=.*-->))|<[\d:.]+>")
# In both of Praat's text forms, only quoted texts and free-standing numbers are data. Scripts often leave
# a quote inside a text single, and that text ends with its line. The TextGrid libraries go by lines instead,
# and lose intervals without a word where a file is cut off or laid out otherwise.
_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"]|"")*+"(?=[ \t]*(?:[\n!]|\Z))|"[^\n]*")
    |(?<![^\s=])(?P<number>[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?)(?!\S)
    |![^\n]*""",
    re.VERBOSE,
)

Interval = tuple[float, float, str]


def read_librispeech(folder: Folder, paths: list[Path]) -> Iterator[Utterance]:
    """Read the `.trans.txt` files of LibriSpeech or Zeroth, with genders from the table of speakers."""
    genders: dict[str, str] = {}
    for table, column in (("SPEAKERS.TXT", 1), ("AUDIO_INFO", 2)):
        # The speaker table lies above the folder of a single split.
        places = (folder.root.resolve().parent / table, *folder.ending(table.lower()))
        for path in filter(Path.is_file, places):
            rows = (re.split(r"\s*\|\s*", line) for _, line in folder.lines(path) if not line.startswith(";"))
            genders |= {cells[0]: known(cells[column]) for cells in rows if len(cells) > column}
    for path in paths:
        for _, line in folder.lines(path):
            name, text = first_and_rest(line)
            speaker, *later = re.split(r"[-_]", name)
            # An id that is not SPEAKER-CHAPTER-NUMBER names no speaker.
            speaker = speaker if len(later) >= 2 else ""
            yield Utterance(
                name,
                folder.audio_for(path, name),
                text,
                speaker=speaker,
                session=folder.name_of(path),
                gender=genders.get(speaker, ""),
            )


def read_scripts(folder: Folder, scripts: list[Path]) -> Iterator[Utterance]:
    """Read KsponSpeech's `.trn` files."""
    for script in scripts:
        for place, line in folder.lines(script):
            name, separator, text = line.partition("::")
            if not separator or not name.strip():
                raise InputError(f"{place} should read `PATH.pcm :: TRANSCRIPT`. Correct or delete it.")
            name = name.strip().replace("\\", "/")
            yield Utterance(Path(name).stem, folder.audio_for(script.parent / name, name), text.strip())


def separator_of(folder: Folder, path: Path) -> str:
    """Find what follows the clip's name in a list with no header. Returns "" for any other file."""
    with path.open("rb") as file:
        head = file.read(1024)
    # Other text, such as a licence, is not decoded: that could fail, or need a guess.
    word = re.match(r"[^|:\s]*", head.decode(errors="ignore").replace("\0", "").lstrip("\ufeff \r\n"))
    if b"|" not in head and not (word and word[0] and folder.audio_for(path, word[0])):
        return ""
    line = next(folder.lines(path))[1]
    for separator in "|\t: ":
        name, _, text = line.partition(separator)
        is_clip = name and (folder.audio_for(path, name) or name.lower().endswith(AUDIO_SUFFIXES))
        if is_clip and (separator in line if separator == "|" else any(map(str.isalpha, text))):
            return separator
    return ""


def read_list(folder: Folder, path: Path) -> Iterator[Utterance]:
    """Read the `CLIP|TEXT|...` lines of KSS and LJSpeech, or of similar lists that put a speaker second."""
    separator = separator_of(folder, path)
    most = -1 if separator in "|\t" else 1
    head = [line.split(separator, most)[1:] for _, line in islice(folder.lines(path), 100)]
    lengths = [sum(len(cells[n]) for cells in head if n < len(cells)) for n in range(len(head[0]))]
    # The transcript is the first column that is not much shorter than the longest.
    column = next(n for n, length in enumerate(lengths) if length * 4 >= max(lengths))
    # However short beside its translation, a sentence is no speaker's name.
    if any(cells[0].endswith((".", "?", "!", "。")) for cells in head if cells):
        column = 0
    for place, line in folder.lines(path):
        name, *cells = (cell.strip() for cell in line.replace("\\", "/").split(separator, most))
        if len(cells) <= column or not name:
            raise InputError(
                f"{place} should read `CLIP{separator}TRANSCRIPT`, as the first does. Correct it."
            )
        audio, speaker = folder.audio_for(path.parent / name, name), known(cells[0]) if column else ""
        yield Utterance(folder.name_of(audio) if audio else name, audio, cells[column], speaker=speaker)


def read_sidecars(folder: Folder, clips: list[Path]) -> Iterator[Utterance]:
    """Read clips that each have their transcript in a text file of the same name, or have none."""
    texts = {folder.name_of(path): path for path in folder.ending(".txt", ".lab")}
    for audio in clips:
        name = folder.name_of(audio)
        try:
            yield Utterance(name, audio, as_text(folder.text(texts[name])) if name in texts else "")
        except InputError as error:
            yield unreadable(name, audio, error)


def read_timed(folder: Folder, paths: list[Path]) -> Iterator[Utterance]:
    """Read an utterance for each cue of subtitle files, or for each spoken interval of TextGrids."""
    for path in paths:
        name, audio = folder.name_of(path), audio_of(folder, path)
        try:
            if path.suffix.lower() == ".textgrid":
                tiers = _speech_tiers(path, folder.text(path), folder.reading.columns.get("text", ""))
            else:
                tiers = [("", _cues(path, folder.text(path)))]
        except InputError as error:
            yield unreadable(name, audio, error)
            continue
        yield from marking_overlaps(
            Utterance(f"{name}@{start:g}", audio, text, start, end, speaker, scope=name, session=name)
            for speaker, intervals in tiers
            for start, end, text in intervals
        )


def audio_of(folder: Folder, path: Path) -> Path | None:
    """Find the recording that a transcript goes with. Subtitles may add a language, as in `talk.ko.srt`."""
    return folder.audio_for(path) or folder.audio_for(path.with_suffix(""))


def _cues(path: Path, content: str) -> list[Interval]:
    """Read the times and words of SRT or WebVTT subtitles."""
    import pysubs2

    # pysubs2 takes all that lies between two cues for speech, and a last line of digits for a cue's number.
    kind = path.suffix.lower()[1:]
    bare = re.sub(r"\n\n(?=.*-->)", "\n\n0\n", _NOT_SAID.sub("", content)) if kind == "vtt" else content
    cues = pysubs2.SSAFile.from_string(f"{bare}\n\n0\n", format_=kind).events
    if not cues or len(cues) != content.count("-->"):
        raise InputError(f"{path} has no subtitles, or damaged times. Write 00:00:01,000 --> 00:00:04,500.")
    texts = (" ".join(as_text(html.unescape(cue.plaintext)).split()) for cue in cues)
    return [(cue.start / 1000, cue.end / 1000, text) for cue, text in zip(cues, texts, strict=True) if text]


def _speech_tiers(path: Path, content: str, wanted: str) -> list[tuple[str, list[Interval]]]:
    """Pick a TextGrid's tiers of speech, and give each one's speaker, or "", with its utterances."""
    named_tiers = list(_interval_tiers(path, content))
    names, tiers = [name for name, _ in named_tiers], dict(named_tiers)
    if wanted:
        usable = [name for name in tiers if name == wanted]
    else:
        usable = [name for name in tiers if not _NOT_TRANSCRIPT.search(name)]
    if not usable:
        raise InputError(f"{path} has no tier of speech among {names}. Name one with --column text=TIER.")
    usable = [name for name in usable if _NO_SPEAKER.fullmatch(name)][:1] or usable
    # An aligner writes a tier of single words for each speaker, named like `kim - words`.
    word_tiers = [match for match in map(_WORDS.fullmatch, usable) if match]
    if word_tiers:
        speakers = {match[0]: match[1] or "" for match in word_tiers}
    elif len(usable) == 1:
        # A lone tier's name, such as Praat's default `Mary`, is no evidence of who speaks.
        speakers = {usable[0]: ""}
    else:
        speakers = {name: name for name in usable}
    speech = []
    for name, speaker in speakers.items():
        if names.count(name) > 1:
            raise InputError(f"{path} has {names.count(name)} tiers named {name!r}. Rename them in Praat.")
        intervals = list(_words(tiers[name]))
        speech.append((speaker, _phrases(intervals) if word_tiers else intervals))
    return speech


def _words(intervals: list[Interval]) -> Iterator[Interval]:
    """Keep the intervals in which something is said, without the marks for other sounds."""
    for start, end, marked in intervals:
        text = _SOUND.sub(" ", _THROUGH_NOISE.sub(r"\1", marked)).strip()
        if not _SILENCE.fullmatch(_LEFT_OUT.sub("", text).strip()):
            # KsponSpeech's tag for speech that nobody caught, so that the text does not pass for whole.
            yield start, end, re.sub("  +", " ", _LEFT_OUT.sub(" u/ ", text)).strip()


def _interval_tiers(path: Path, content: str) -> Iterator[tuple[str, list[Interval]]]:
    """Parse a TextGrid's interval tiers, checking its counts so that a cut-off file is refused."""
    if not re.match(r'\s*(?:File type ?= ?)?"ooTextFile', content):
        raise InputError(f"{path} is not a TextGrid. Save it from Praat as a text file.")
    tokens = (token for token in _TOKEN.finditer(content) if token.lastgroup)

    def damaged(token: re.Match[str] | None) -> InputError:
        line = content.count("\n", 0, token.start() if token else len(content.rstrip())) + 1
        return InputError(
            f"{path}, line {line}: the TextGrid is cut off or damaged. Save it from Praat again."
        )

    def take(kind: str) -> str:
        token = next(tokens, None)
        if token is None or token.lastgroup != kind or (kind == "number" and abs(float(token[0])) > 1e9):
            raise damaged(token)
        return token[0]

    def text() -> str:
        return take("text")[1:-1].replace('""', '"').strip()

    def number() -> float:
        return float(take("number"))

    def header() -> tuple[str, str, int]:
        """Read how the file or a tier starts: two texts, the time span, and how many parts follow."""
        kind, name, _, _, size = text(), text(), number(), number(), number()
        return kind, name, int(size)

    for _ in range(header()[2]):
        kind, name, size = header()
        if kind == "IntervalTier":
            yield name, [(number(), number(), text()) for _ in range(size)]
        else:
            for _ in range(size):
                number(), text()
    extra = next(tokens, None)
    if extra:
        raise damaged(extra)


def _phrases(words: Iterable[Interval]) -> list[Interval]:
    """Join single words into the phrases between pauses."""
    phrases: list[Interval] = []
    for start, end, word in words:
        if phrases and start - phrases[-1][1] < _PAUSE_SECONDS:
            phrases[-1] = (phrases[-1][0], end, f"{phrases[-1][2]} {word}")
        else:
            phrases.append((start, end, word))
    return phrases
