"""The dataset card: what made the items and how far they were checked, with the author's own edits."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import yaml

from kobench import __version__
from kobench.core.builds import (
    RELEASE_MANIFEST,
    Release,
    ReleaseManifest,
    SourceInfo,
    VoiceInfo,
    needs_review,
)
from kobench.core.errors import InputError
from kobench.core.escaping import markdown, markdown_table
from kobench.core.hashing import file_digest
from kobench.core.items import Item
from kobench.curation.quality.findings import CheckReport
from kobench.curation.release.contents import MOST_CONFIGS, config_name, has_corrected_key, stem_of
from kobench.data.yaml_files import parse_yaml
from kobench.languages.packs import PACK_FILE, Pack

_MODELS = {
    "llm": "Agents (their text is model-written)",
    "critic_llm": "Second opinions",
    "tts": "Speech synthesis",
    "english_tts": "Speech synthesis in English",
    "asr": "Speech recognition",
    "labeller": "Voice labels (model-labelled)",
}


@dataclass
class Contents:
    """Tallies of the released items."""

    language: str
    rows: Counter[str] = field(default_factory=Counter)
    subsets: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    voices: Counter[VoiceInfo] = field(default_factory=Counter)
    origins: Counter[tuple[str, str]] = field(default_factory=Counter)
    reviewed: int = 0
    flagged: int = 0
    key_corrected: int = 0
    meaning_changed: int = 0
    # Of every language: choices, by whether their clips speak the options; and items with IFEval's arguments.
    choices: Counter[bool] = field(default_factory=Counter)
    instructed: int = 0

    def add(self, item: Item, split: str) -> None:
        """Count one released item."""
        self.rows[item.language] += 1
        self.subsets[split, item.language, item.subset] += 1
        self.voices[VoiceInfo.of(item)] += 1
        if item.options:
            self.choices[item.options_spoken] += 1
        self.instructed += bool(item.constraints)
        if item.language == self.language:
            self.key_corrected += has_corrected_key(item)
            self.meaning_changed += item.meaning_changed
            self.origins.update(item.origins.items())
            self.reviewed += item.review is not None and not item.review.stale
            self.flagged += needs_review(item)


@dataclass(frozen=True)
class DatasetCard:
    """The dataset card of one release."""

    manifest: ReleaseManifest
    contents: Contents
    models: dict[str, str]
    # How many were left out, by stage and reason.
    funnel: Counter[tuple[str, str]]
    notes: Sequence[str]
    report: CheckReport
    defect_rate: str
    pack: Pack | None

    def text(self) -> str:
        """Write the card as Markdown, with the YAML header that the Hub reads."""
        manifest = self.manifest
        made = {
            "native": f"Questions about {'synthesized speech' if self.models.get('tts') else 'recordings'}",
            "translated": "Translated spoken questions, paired with their originals by `source_id`",
        }
        sections = {
            "Use": self._use(),
            "Contents": markdown_table(
                ("Split", "Language", "Subset", "Items"),
                ((*key, n) for key, n in self.contents.subsets.items()),
            ),
            "Changes from the source": self._changes(),
            "Sources and licences": self._sources(),
            "Funnel": self._funnel(),
            "Models and voices": self._models(),
            "Where values came from": self._origins(),
            "Review": self._review(),
            "Checks": self._checks(),
            "Notes": "\n".join(f"- {markdown(note)}" for note in self.notes),
        }
        head = (
            f"---\n{self._header()}---\n\n# {markdown(manifest.name)} {markdown(manifest.release)}\n\n"
            f"{made[manifest.kind]}. Built with kobench {__version__}. Checksums are in `{RELEASE_MANIFEST}`."
        )
        return (
            "\n\n".join([head, *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]) + "\n"
        )

    def _header(self) -> str:
        splits: dict[str, dict[str, None]] = {}
        for split, _, subset in self.contents.subsets:
            splits.setdefault(subset, {})[split] = None
        every = dict.fromkeys(split for names in splits.values() for split in names)
        configs = {"default": {split: f"data/{split}-*.parquet" for split in every}} | {
            config_name(subset): {split: f"data/{stem_of(split, subset)}-*.parquet" for split in names}
            for subset, names in splits.items()
            if subset and len(splits) <= MOST_CONFIGS
        }
        header = {
            "pretty_name": self.manifest.name,
            "language": sorted(self.manifest.rows),
            "license": hub_licences(self.manifest.sources) or ["unknown"],
            "tags": ["audio", "benchmark", "kobench"],
            "configs": [
                {
                    "config_name": name,
                    "data_files": [{"split": split, "path": path} for split, path in files.items()],
                }
                for name, files in configs.items()
            ],
        }
        return yaml.safe_dump(header, allow_unicode=True, sort_keys=False)

    def _use(self) -> str:
        choices, paragraphs = self.contents.choices, [_USE]
        if choices[True] and choices[False]:
            paragraphs.append(_OPTIONS_SOMETIMES_SPOKEN)
        elif choices:
            paragraphs.append(_OPTIONS_SPOKEN if choices[True] else _OPTIONS_WRITTEN)
        if self.contents.instructed:
            paragraphs.append(_INSTRUCTIONS)
        if self.pack:
            paragraphs.append(
                f"`{PACK_FILE}` holds the prompts in `{self.pack.language}`, and the words with which "
                f"`kobench eval` reads replies. It is {markdown(self.pack.written_by)}. "
                "A score's signature changes when those words do."
            )
        return "\n\n".join(paragraphs)

    def _changes(self) -> str:
        contents, language = self.contents, self.manifest.language
        lines = [
            f"- Corrected keys in `{language}`: {contents.key_corrected:,}. Where `key_corrected` is "
            "true, a model's audit or a reviewer replaced the answer that the item came with."
        ]
        if self.manifest.kind == "translated":
            lines.append(
                f"- Changed meanings in `{language}`: {contents.meaning_changed:,}. "
                "Where `meaning_changed` is true, the item asks something else than its original, "
                "so leave it out when you compare languages."
            )
        return "\n".join(lines)

    def _sources(self) -> str:
        sources = self.manifest.sources
        rows = (
            (source.name, source.revision, source.licence or "unknown", source.citation) for source in sources
        )
        warnings = [f"**{markdown(warning)}**" for warning in licence_warnings(sources, self.contents.voices)]
        table = markdown_table(("Source", "Revision", "Licence", "Citation"), rows)
        return "\n\n".join(["The release inherits these licences.", table, *warnings])

    def _funnel(self) -> str:
        rows = [(*key, count) for key, count in self.funnel.items()]
        rows.append(("released", "", self.contents.rows[self.manifest.language]))
        return f"What was left out in `{self.manifest.language}`, and why.\n\n" + markdown_table(
            ("Stage", "Reason", "Count"), rows
        )

    def _models(self) -> str:
        used = {
            name: self.models[name] for name in _MODELS if self.models.get(name) not in (None, "", "none")
        }
        models = markdown_table(("Role", "Model"), ((_MODELS[name], model) for name, model in used.items()))
        parts = [models or "No model wrote or spoke these items."]
        if "tts" in used and "asr" not in used:
            parts.append("No recognizer checked that the clips say their text.")
        voices = []
        for voice in sorted(self.contents.voices, key=lambda voice: voice.language):
            licence = voice.licence or ("unknown" if voice.name else "the source's")
            count = self.contents.voices[voice]
            voices.append((voice.language, voice.kind, voice.engine, voice.name, licence, count))
        parts.append(markdown_table(("Language", "Kind", "Engine", "Voice", "Licence", "Items"), voices))
        return "\n\n".join(parts)

    def _origins(self) -> str:
        rows = ((*key, count) for key, count in sorted(self.contents.origins.items()))
        return markdown_table(("Value", "Origin", "Items"), rows)

    def _review(self) -> str:
        total, reviewed = self.contents.rows[self.manifest.language], self.contents.reviewed
        text = f"Review coverage: {reviewed:,} of {total:,} items ({100 * reviewed / max(total, 1):.1f}%)."
        if self.contents.flagged:
            text += f" {self.contents.flagged:,} items carry a doubt that nobody has settled: see `flagged`."
        return f"{text}\n\nDefect rate before review: {self.defect_rate}."

    def _checks(self) -> str:
        faults = Counter(finding.code for finding in self.report.faults)
        summary = ", ".join(f"{count:,} `{code}`" for code, count in faults.items()) or "no faults"
        rows = [row.cells() for row in self.report.guessing]
        table = markdown_table([*rows[0]], ([*row.values()] for row in rows)) if rows else ""
        return f"`kobench check` found {summary}." + (
            f" What is scored without listening:\n\n{table}" if table else ""
        )


_USE = """```python
from datasets import load_dataset

dataset = load_dataset("PATH_OR_HUB_ID")  # or one subset: load_dataset("PATH_OR_HUB_ID", "SUBSET")
```

Or score a model on a downloaded copy: `kobench eval --model MODEL --benchmark FOLDER --out RUN`,
with `--subset NAME` for one subset.

`audio` holds an audio file's bytes, and `question` what it says. Give a model the audio, with
`instruction` as text if there is one. `answer` lists the accepted answers; with options, it is the right
one's letter. `item` is the whole record as JSON, and `extra_audio` holds the other clips that it names,
such as a dialogue's earlier turns."""
_OPTIONS_SPOKEN = "The clips speak the options, so do not also give `options` as text."
_OPTIONS_WRITTEN = "The clips do not speak the options, so give `options` as text."
_OPTIONS_SOMETIMES_SPOKEN = (
    "Where `options_spoken` is true, the clip speaks the options. "
    "Give `options` as text only where it is false."
)
_INSTRUCTIONS = (
    "`instruction_id_list` names the IFEval instructions that a reply must follow, and `kwargs` is a "
    "JSON list of their arguments in the item's language."
)


_HUB_IDS = re.compile(r"cc-by(-nc)?(-sa|-nd)?-[234]\.[05]|cc0-1\.0|apache-2\.0|mit")
_TERMS = (
    (r"\bNC\b|non-?commercial|research (use )?only|비영리", "is non-commercial, and so is this release"),
    (r"\bND\b|no-?deriv|변경 ?금지", "forbids sharing altered copies, which cut or joined clips may be"),
    (r"\bSA\b|share-?alike", "requires that this release be shared under the same licence"),
)


def licence_warnings(sources: Sequence[SourceInfo], voices: Iterable[VoiceInfo]) -> list[str]:
    """Warn of each source or voice whose licence is unknown or restricts the release."""
    warnings = [
        f"The licence of {source.name} is not known. Check it before sharing this release."
        for source in sources
        if not source.licence
    ]
    licences = {source.name: source.licence for source in sources}
    licences |= {f"the voice {voice.name}": voice.licence for voice in voices}
    return warnings + [
        f"The licence of {name} ({licence}) {meaning}."
        for name, licence in licences.items()
        for pattern, meaning in _TERMS
        if re.search(pattern, licence or "", re.IGNORECASE)
    ]


def hub_licences(sources: Sequence[SourceInfo]) -> list[str]:
    """List the sources' licences as the Hub's card metadata spells them."""
    return list(dict.fromkeys(_hub_licence(source.licence or "") for source in sources))


def _hub_licence(licence: str) -> str:
    name = "-".join(licence.lower().split())
    if not name:
        return "unknown"
    return name if _HUB_IDS.fullmatch(name) else "other"


CARD = "README.md"
_HEADER = re.compile(r"(?:---\n(.*?\n)---\n)?(.*)", re.DOTALL)


def with_authors_edits(written: str, out: Path) -> tuple[str, list[str]]:
    """Carry the author's edits of the card in `out` over to a new card. Also returns warnings."""
    path = out / CARD
    if not Release.is_at(out) or not path.is_file():
        return written, []
    earlier = Release(out).manifest()
    if not earlier.card and earlier.files.get(CARD) == file_digest(path):
        return written, []
    try:
        edited = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8, which the Hub needs. Save it as UTF-8.") from None
    # Version 0.1 did not store its card, so every difference counts as the author's.
    (old, old_text), (authored, authored_text), (new, new_text) = (
        _parts(card, path) for card in (earlier.card or written, edited, written)
    )
    header = {name: value for name, value in new.items() if name in authored or name not in old}
    header |= {name: value for name, value in authored.items() if value != old.get(name)}
    # The files' list is no matter of taste.
    header["configs"] = new["configs"]
    lines, stale = _merged(old_text, authored_text, new_text)
    text = (
        f"---\n{yaml.safe_dump(header, allow_unicode=True, sort_keys=False)}---\n" + "\n".join(lines) + "\n"
    )
    if not earlier.card:
        return text, [f"{path} is kept as you edited it. Its figures are those of the earlier release."]
    return text, [f"{path} keeps your edit where it would now say: {line}" for line in stale]


def _parts(card: str, path: Path) -> tuple[dict[str, Any], list[str]]:
    """Split a card into its YAML header and the lines of its text."""
    match = _HEADER.fullmatch(card)
    assert match
    header = parse_yaml(match[1], path).value if match[1] else {}
    return dict(header) if isinstance(header, dict) else {}, match[2].splitlines()


def _merged(old: list[str], authored: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Merge the author's changes to a card's lines with kobench's.

    Where both changed a line the author's stands, and kobench's is returned in the second list.
    """
    theirs, ours = _changed_slots(old, authored), _changed_slots(old, new)
    lines, stale = list[str](), list[str]()
    for slot in range(2 * len(old) + 1):
        if slot % 2 == 0:
            added = ours.get(slot, [])
            lines += added
            if theirs.get(slot) != added:
                lines += theirs.get(slot, [])
            continue
        lines += theirs.get(slot, ours.get(slot, [old[slot // 2]]))
        if theirs.get(slot) and ours.get(slot, theirs[slot]) != theirs[slot]:
            stale += ours[slot]
    return lines, stale


def _changed_slots(old: list[str], new: list[str]) -> dict[int, list[str]]:
    """Give the new lines of each changed slot. Line n is slot 2n + 1, and the gap before it is slot 2n."""
    slots: dict[int, list[str]] = {}
    for kind, start, end, first, last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            lines = new[first:last]
            slots |= {2 * (start + n) + 1: lines[n : n + 1] for n in range(end - start)}
            slots[2 * end] = lines[end - start :]
    return slots
