"""Writes a release folder, so that a failure leaves an earlier release as it was."""

import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from kobench.core import storage
from kobench.core.builds import FLAGGED, Build, BuildManifest, SourceInfo
from kobench.core.errors import InputError, KobenchError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Item
from kobench.core.releases import MANIFEST, Release, ReleaseManifest, with_audio
from kobench.core.secrets import masked
from kobench.curation.quality.checking import check_items, located
from kobench.curation.quality.findings import Report
from kobench.curation.release.card import Card, Contents, licence_warnings
from kobench.curation.release.card_edits import CARD, with_authors_edits
from kobench.curation.release.privacy import Anonymizer
from kobench.curation.release.selection import Selection
from kobench.curation.release.shards import MOST_CONFIGS, ShardWriter, stem_of

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.ASCII)
_STAGING = ".kobench-staging"
_BROKEN_AUDIO = ("missing_audio", "unreadable_audio")


@dataclass(frozen=True)
class ReleaseOptions:
    out: Path
    # Without one: 1.0.0, or the next minor version where `out` holds a release with other content.
    version: str | None = None
    include_flagged: bool = False
    # For sources that state none.
    licence: str | None = None
    # For the card, as `kobench review status` words it.
    defect_rate: str = "not known"


@dataclass(frozen=True)
class Released:
    manifest: ReleaseManifest
    held_back: int
    warnings: list[str]


def write_release(
    build: Build, options: ReleaseOptions, on_progress: Callable[[int, int | None], None] = lambda *_: None
) -> Released:
    if options.version is not None and not _VERSION.fullmatch(options.version):
        raise InputError(f"{options.version!r} is not a version. Write three numbers, such as 1.0.0.")
    _check_target(options.out)
    with storage.locked(build.folder):
        selection = Selection.of(Build.open(build.folder), options.include_flagged)
        _check_same_dataset(selection, options.out)
        report = check_items(located(build, selection.items()), on_progress)
        if broken := [finding for finding in report.faults if finding.code in _BROKEN_AUDIO]:
            raise KobenchError(
                f"{broken[0].items[0]}: {broken[0].message} `kobench check` lists every such item."
            )
        with storage.locked(options.out):
            staging = options.out / _STAGING
            shutil.rmtree(staging, ignore_errors=True)
            try:
                manifest, warnings = _stage(selection, report, options, staging)
                _move_in(manifest, staging, options.out)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return Released(manifest, selection.reasons().total(), _warnings(selection, manifest, report) + warnings)


def _check_target(out: Path) -> None:
    if (
        out.is_dir()
        and not Release.is_at(out)
        and any(not path.name.startswith(".") for path in out.iterdir())
    ):
        raise InputError(f"{out} holds other files, which a release could overwrite. Choose an empty --out.")


def _check_same_dataset(selection: Selection, out: Path) -> None:
    """Refuse to replace a release of another dataset, which is known by its questions as well as its name."""
    if not Release.is_at(out):
        return
    earlier, built = Release(out).manifest(), selection.build.manifest()
    same_name = earlier.name == Anonymizer().text(built.name)
    try:
        old = set(map(_question_of, Release(out).items()))
    except InputError:
        # A release that was cut off cannot be read, and releasing again is how it is mended.
        is_same = same_name
    else:
        new = set(map(_question_of, selection.build.items()))
        shared = len(old & new)
        # Two sources may well have one name, such as test.jsonl, and one source may have been renamed.
        is_same = shared > 0 if same_name else 2 * shared > len(old)
    if not is_same or (earlier.kind, earlier.language) != (built.kind, built.language):
        raise InputError(
            f"{out} holds {earlier.name} {earlier.release} in {earlier.language}, which is another dataset. "
            "Choose another --out, or delete that folder to replace it."
        )


def _question_of(item: Item) -> str:
    # A clip is named by its bytes in a build and in a release.
    recording = PurePosixPath(item.audio).stem if item.audio and not item.question else ""
    return fingerprint(item.language, item.question, item.instruction, sorted(item.options), recording)


def _stage(
    selection: Selection, report: Report, options: ReleaseOptions, staging: Path
) -> tuple[ReleaseManifest, list[str]]:
    built, anonymizer = selection.build.manifest(), Anonymizer()
    contents, content = _write_data(selection, built, anonymizer, staging / "data")
    sources = [
        SourceInfo(
            **anonymizer.value(dict(source) | {"licence": source.licence or options.licence}, keep_links=True)
        )
        for source in built.sources
    ]
    manifest = ReleaseManifest(
        name=anonymizer.text(built.name),
        release=_version(options, content),
        kind=built.kind,
        language=built.language,
        sources=tuple(sources),
        rows=contents.rows,
        content=content,
        files={},
    )
    funnel = Counter(
        (drop.stage, drop.code) for drop in selection.build.dropped() if drop.language == built.language
    )
    funnel.update(("held back", reason) for reason in selection.reasons().elements())
    models, notes = anonymizer.value(masked(built.settings)), anonymizer.value(built.notes)
    if "tts" not in models and ("question", "model-labelled") not in contents.origins:
        models.pop("asr", None)  # The corpus had every transcript.
    card = Card(manifest, contents, models, funnel, notes, report, options.defect_rate)
    written = card.text()
    text, warnings = with_authors_edits(written, options.out)
    storage.write_bytes(staging / CARD, text.encode())
    paths = sorted(path for path in staging.rglob("*") if path.is_file())
    files = {path.relative_to(staging).as_posix(): file_digest(path) for path in paths}
    return manifest.replace(files=files, card=written), warnings


def _write_data(
    selection: Selection, built: BuildManifest, anonymizer: Anonymizer, folder: Path
) -> tuple[Contents, str]:
    folder.mkdir(parents=True)
    contents, content = Contents(built.language), hashlib.sha256()
    writers: dict[str, ShardWriter] = {}
    by_subset = len({item.subset for item in selection.items()}) <= MOST_CONFIGS
    with ExitStack() as stack:
        for stored in selection.items():
            item, clips = _with_clips(stored, selection.build)
            item = anonymizer.item(_settled(item))
            # In a translated build, `split` is the source's own name for a part of it.
            split = item.facts.split if built.kind == "native" else ""
            split = split if re.fullmatch(r"\w+", split, re.ASCII) else "test"
            stem = stem_of(split, item.subset if by_subset else "")
            if stem not in writers:
                writers[stem] = stack.enter_context(ShardWriter(folder, stem))
            writers[stem].add(item, clips)
            contents.add(item, split)
            content.update(storage.json_line(item))
    return contents, content.hexdigest()


def _with_clips(item: Item, build: Build) -> tuple[Item, dict[str, bytes]]:
    clips = {}

    def named(audio: str) -> str:
        path = build.path_of(audio)
        content = path.read_bytes()
        name = hashlib.sha256(content).hexdigest()[:24] + path.suffix
        clips[name] = content
        return name

    return with_audio(item, named), clips


def _settled(item: Item) -> Item:
    """A key that a reviewer confirmed is no longer an estimate."""
    if (
        item.review
        and not item.review.stale
        and item.origins.get("answers") in ("measured", "model-labelled")
    ):
        return item.replace(origins=item.origins | {"answers": "reviewed"})
    return item


def _version(options: ReleaseOptions, content: str) -> str:
    if not Release.is_at(options.out):
        return options.version or "1.0.0"
    earlier = Release(options.out).manifest()
    if earlier.content == content:
        return options.version or earlier.release
    if options.version == earlier.release:
        raise InputError(
            f"{options.out} holds version {earlier.release} with other items. Give a new --version."
        )
    numbers = _VERSION.fullmatch(earlier.release)
    return options.version or (f"{numbers[1]}.{int(numbers[2]) + 1}.0" if numbers else "1.0.0")


def _move_in(manifest: ReleaseManifest, staging: Path, out: Path) -> None:
    earlier = Release(out).manifest().files if Release.is_at(out) else {}
    if theirs := [name for name in manifest.files.keys() - earlier.keys() if (out / name).exists()]:
        raise InputError(
            f"{out / min(theirs)} is not of the earlier release, and would be replaced. Move it."
        )
    # `datasets` would load a shard that an earlier, larger release left behind.
    for path in (out / "data").glob("*.parquet"):
        if f"data/{path.name}" in earlier.keys() - manifest.files.keys():
            path.unlink()
    # The manifest goes before the files: if this is cut off, its checksums refuse the mixture.
    storage.write_json(out / MANIFEST, manifest.model_dump(mode="json"))
    (out / "data").mkdir(exist_ok=True)
    for name in manifest.files:
        (staging / name).replace(out / name)


def _warnings(selection: Selection, manifest: ReleaseManifest, report: Report) -> list[str]:
    warnings = licence_warnings(manifest.sources, selection.build.manifest().voices)
    if selection.held_back:
        flag = (
            " Add --include-flagged to release flagged items."
            if FLAGGED in selection.held_back.values()
            else ""
        )
        warnings.append(f"Held back: {selection.summary()}.{flag}")
    if report.faults:
        warnings.append(f"The release has {len(report.faults):,} faults. `kobench check` names them.")
    return warnings
