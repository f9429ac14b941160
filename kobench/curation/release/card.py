"""The dataset card: where the items came from, what made them and how far they were checked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import yaml

from kobench import __version__
from kobench.core.builds import SourceInfo, VoiceInfo, needs_review
from kobench.core.escaping import markdown, markdown_table
from kobench.core.items import Item
from kobench.core.releases import MANIFEST, ReleaseManifest
from kobench.curation.quality.findings import Report
from kobench.curation.release.shards import MOST_CONFIGS, config_name, has_corrected_key, stem_of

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
class Card:
    manifest: ReleaseManifest
    contents: Contents
    models: dict[str, str]
    # How many were left out, by stage and reason.
    funnel: Counter[tuple[str, str]]
    notes: Sequence[str]
    report: Report
    defect_rate: str

    def text(self) -> str:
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
            f"{made[manifest.kind]}. Built with kobench {__version__}. Checksums are in `{MANIFEST}`."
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
        rows = ((one.name, one.revision, one.licence or "unknown", one.citation) for one in sources)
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
        voices = [
            (
                one.language,
                one.kind,
                one.engine,
                one.name,
                one.licence or ("unknown" if one.name else "the source's"),
                n,
            )
            for one, n in sorted(self.contents.voices.items(), key=lambda each: each[0].language)
        ]
        parts = (
            markdown_table(("Role", "Model"), ((_MODELS[name], model) for name, model in used.items()))
            or "No model wrote or spoke these items.",
            "No recognizer checked that the clips say their text." * ("tts" in used and "asr" not in used),
            markdown_table(("Language", "Kind", "Engine", "Voice", "Licence", "Items"), voices),
        )
        return "\n\n".join(filter(None, parts))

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
        found = ", ".join(f"{count:,} `{code}`" for code, count in faults.items()) or "no faults"
        rows = [row.cells() for row in self.report.guessing]
        table = markdown_table([*rows[0]], ([*row.values()] for row in rows)) if rows else ""
        return f"`kobench check` found {found}." + (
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
    warnings = [
        f"The licence of {source.name} is not known. Check it before sharing this release."
        for source in sources
        if not source.licence
    ]
    licences = {one.name: one.licence for one in sources} | {f"the voice {v.name}": v.licence for v in voices}
    return warnings + [
        f"The licence of {name} ({licence}) {meaning}."
        for name, licence in licences.items()
        for pattern, meaning in _TERMS
        if re.search(pattern, licence or "", re.IGNORECASE)
    ]


def hub_licences(sources: Sequence[SourceInfo]) -> list[str]:
    """As the Hub's card metadata spells them."""
    names = (re.sub(r"\s+", "-", (source.licence or "").strip().lower()) for source in sources)
    return list(
        dict.fromkeys(name if _HUB_IDS.fullmatch(name) else "other" if name else "unknown" for name in names)
    )
