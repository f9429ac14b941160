"""Writing a release folder, and uploading it to the Hugging Face Hub."""

import hashlib
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from kobench.core import storage
from kobench.core.builds import (
    FLAGGED,
    RELEASE_MANIFEST,
    Build,
    BuildManifest,
    Release,
    ReleaseManifest,
    SourceInfo,
    with_audio,
)
from kobench.core.errors import InputError, KobenchError
from kobench.core.hashing import file_digest, fingerprint
from kobench.core.items import Item
from kobench.core.secrets import masked, redact
from kobench.curation.packs import read_pack
from kobench.curation.quality.checking import check_items, located
from kobench.curation.quality.findings import CheckReport
from kobench.curation.release.card import CARD, Contents, DatasetCard, licence_warnings, with_authors_edits
from kobench.curation.release.contents import MOST_CONFIGS, Anonymizer, ReleasedItems, ShardWriter, stem_of
from kobench.data.hub import HUB_ID
from kobench.languages.packs import PACK_FILE, Pack, using_packs

_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.ASCII)
_STAGING = ".kobench-staging"
_BROKEN_AUDIO = ("missing_audio", "unreadable_audio")


@dataclass(frozen=True)
class ReleaseOptions:
    """Where a release goes, and what it holds."""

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
    """What a release command wrote, how many items it held back, and what its user should be told."""

    manifest: ReleaseManifest
    held_back: int
    warnings: list[str]


def write_release(
    build: Build, options: ReleaseOptions, on_progress: Callable[[int, int | None], None] = lambda *_: None
) -> Released:
    """Write a build's fit items to `options.out` as a versioned dataset, with a card and checksums.

    A failure leaves an earlier release there as it was, and a release of another dataset is never replaced.
    """
    if options.version is not None and not _VERSION.fullmatch(options.version):
        raise InputError(f"{options.version!r} is not a version. Write three numbers, such as 1.0.0.")
    _check_target(options.out)
    with storage.locked(build.folder):
        selection = ReleasedItems.of(Build.open(build.folder), options.include_flagged)
        renamed = _check_same_dataset(build, options.out)
        pack = read_pack(build.folder)
        with using_packs([pack] if pack else []):
            report = check_items(located(build, selection.items()), on_progress)
        if broken := [finding for finding in report.faults if finding.code in _BROKEN_AUDIO]:
            raise KobenchError(
                f"{broken[0].items[0]}: {broken[0].message} `kobench check` lists every such item."
            )
        with storage.locked(options.out):
            staging = options.out / _STAGING
            shutil.rmtree(staging, ignore_errors=True)
            try:
                manifest, warnings = _stage(selection, pack, report, options, staging)
                _move_in(manifest, staging, options.out)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    return Released(
        manifest, selection.reasons().total(), _warnings(selection, manifest, report) + renamed + warnings
    )


def _check_target(out: Path) -> None:
    if not out.is_dir() or Release.is_at(out):
        return
    if any(not path.name.startswith(".") for path in out.iterdir()):
        raise InputError(f"{out} holds other files, which a release could overwrite. Choose an empty --out.")


def _check_same_dataset(build: Build, out: Path) -> list[str]:
    """Refuse to replace a release of another dataset, and return a warning if the name alone has changed.

    A dataset is known by its questions, since two sources may well have one name, such as test.jsonl.
    """
    if not Release.is_at(out):
        return []
    earlier, built = Release(out).manifest(), build.manifest()
    same_name = earlier.name == Anonymizer().text(built.name)
    try:
        old = _questions_in(Release(out).items(), built)
    except InputError:
        # A release that was cut off cannot be read, and releasing again is how it is mended.
        is_same = same_name
    else:
        new = _questions_in(build.items(), built)
        shared = len(old & new)
        if same_name:
            # A set may have grown or shrunk a great deal, so the smaller version is the measure.
            is_same = shared > 0 and 2 * shared >= min(len(old), len(new))
        else:
            is_same = 2 * shared > max(len(old), len(new))
    if not is_same or (earlier.kind, earlier.language) != (built.kind, built.language):
        raise InputError(
            f"{out} holds {earlier.name} {earlier.release} in {earlier.language}, which is another dataset. "
            "Choose another --out, or delete that folder to replace it."
        )
    if same_name:
        return []
    return [f"This replaces {earlier.name} {earlier.release} in {out}, which had mostly the same questions."]


def _questions_in(items: Iterable[Item], built: BuildManifest) -> set[str]:
    """Identify a set's questions. A translated one is known by its source, as it may be translated again."""
    return {_question_of(item) for item in items if built.kind == "native" or built.is_source(item)}


def _question_of(item: Item) -> str:
    # A clip is named by its bytes in a build and in a release.
    recording = PurePosixPath(item.audio).stem if item.audio and not item.question else ""
    return fingerprint(item.language, item.question, item.instruction, sorted(item.options), recording)


def _stage(
    selection: ReleasedItems, pack: Pack | None, report: CheckReport, options: ReleaseOptions, staging: Path
) -> tuple[ReleaseManifest, list[str]]:
    built, anonymizer = selection.build.manifest(), Anonymizer()
    contents, content = _write_data(selection, built, anonymizer, staging / "data")
    if pack:
        # Written afresh, since the build's file may name a model by its path, or hold its author's remarks.
        pack = pack.replace(written_by=anonymizer.text(pack.written_by))
        storage.write_bytes(staging / PACK_FILE, pack.to_yaml().encode())
        # Other words give other scores, so they make another version.
        content = fingerprint(content, pack.to_yaml())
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
    card = DatasetCard(manifest, contents, models, funnel, notes, report, options.defect_rate, pack)
    written = card.text()
    text, warnings = with_authors_edits(written, options.out)
    storage.write_bytes(staging / CARD, text.encode())
    paths = sorted(path for path in staging.rglob("*") if path.is_file())
    files = {path.relative_to(staging).as_posix(): file_digest(path) for path in paths}
    return manifest.replace(files=files, card=written), warnings


def _write_data(
    selection: ReleasedItems, built: BuildManifest, anonymizer: Anonymizer, folder: Path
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
    """Mark an estimated key as reviewed, once a reviewer has confirmed it."""
    if (
        item.review
        and not item.review.stale
        and item.origins.get("answers") in ("measured", "model-labelled")
    ):
        return item.replace(origins=item.origins | {"answers": "reviewed"})
    return item


def _version(options: ReleaseOptions, content: str) -> str:
    """Choose the release's version: the one given, or the next minor one if the content has changed."""
    if not Release.is_at(options.out):
        return options.version or "1.0.0"
    earlier = Release(options.out).manifest()
    if earlier.content == content:
        return options.version or earlier.release
    if options.version == earlier.release:
        raise InputError(
            f"{options.out} holds version {earlier.release} with other items. Give a new --version."
        )
    if options.version:
        return options.version
    numbers = _VERSION.fullmatch(earlier.release)
    return f"{numbers[1]}.{int(numbers[2]) + 1}.0" if numbers else "1.0.0"


def _move_in(manifest: ReleaseManifest, staging: Path, out: Path) -> None:
    earlier = Release(out).manifest().files if Release.is_at(out) else {}
    if theirs := [name for name in manifest.files.keys() - earlier.keys() if (out / name).exists()]:
        raise InputError(
            f"{out / min(theirs)} is not of the earlier release, and would be replaced. Move it."
        )
    # `datasets` would load a shard that an earlier release left behind, and `eval` would use its pack.
    for path in (*(out / "data").glob("*.parquet"), out / PACK_FILE):
        if path.relative_to(out).as_posix() in earlier.keys() - manifest.files.keys():
            path.unlink(missing_ok=True)
    # The manifest goes before the files: if this is cut off, its checksums refuse the mixture.
    storage.write_json(out / RELEASE_MANIFEST, manifest.model_dump(mode="json"))
    (out / "data").mkdir(exist_ok=True)
    for name in manifest.files:
        (staging / name).replace(out / name)


def _warnings(selection: ReleasedItems, manifest: ReleaseManifest, report: CheckReport) -> list[str]:
    warnings = licence_warnings(manifest.sources, selection.build.manifest().voices)
    if selection.held_back:
        held_back = f"Held back: {selection.summary()}."
        if FLAGGED in selection.held_back.values():
            held_back += " Add --include-flagged to release flagged items."
        warnings.append(held_back)
    if report.faults:
        warnings.append(f"The release has {len(report.faults):,} faults. `kobench check` names them.")
    return warnings


def check_repository(repository: str) -> None:
    """Refuse a malformed Hub id or a missing token, before any work is done."""
    from huggingface_hub import get_token

    if not HUB_ID.fullmatch(repository):
        raise InputError(f"{repository!r} is not a Hub dataset id. Write --push ORG/NAME.")
    if not get_token():
        raise InputError(
            "--push needs a Hugging Face token that can write. Set HF_TOKEN, or run `hf auth login`."
        )


def push_release(release: Release, repository: str) -> str:
    """Upload a release in one commit, tagged with its version, and return its address.

    A new repository is private.
    """
    try:
        return _push(release, repository)
    except KobenchError:
        raise
    except Exception as error:  # The client passes on the errors of its HTTP and storage libraries.
        reason = redact(" ".join(str(error).split()))[:300].rstrip(".")
        raise KobenchError(
            f"The release is in {release.folder}, but uploading it to {repository} failed: {reason}. "
            "Check the connection and that HF_TOKEN can write there, then run the same command again."
        ) from None


def _check_same_dataset_on_hub(manifest: ReleaseManifest, repository: str) -> None:
    from huggingface_hub import HfApi

    with tempfile.TemporaryDirectory() as folder:
        HfApi().hf_hub_download(repository, RELEASE_MANIFEST, repo_type="dataset", local_dir=folder)
        earlier = Release(Path(folder)).manifest()
    if (earlier.name, earlier.kind, earlier.language) != (manifest.name, manifest.kind, manifest.language):
        raise InputError(
            f"{repository} holds {earlier.name} in {earlier.language}, which is another dataset. "
            "Push to another name."
        )


def _push(release: Release, repository: str) -> str:
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    manifest, api = release.manifest(), HfApi()
    tag = f"v{manifest.release}"
    url = str(api.create_repo(repository, repo_type="dataset", private=True, exist_ok=True))
    tags = {ref.name for ref in api.list_repo_refs(repository, repo_type="dataset").tags}
    if tag in tags:
        # Git's name for the manifest's bytes, which hold every other file's checksum.
        content = (release.folder / RELEASE_MANIFEST).read_bytes()
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
        tagged = api.get_paths_info(repository, RELEASE_MANIFEST, revision=tag, repo_type="dataset")
        if [getattr(file, "blob_id", None) for file in tagged] == [blob]:
            return url
        raise InputError(f"{repository} has another {manifest.release}. Give a new --version.")
    present = api.list_repo_files(repository, repo_type="dataset")
    data = [name for name in present if name.startswith("data/") and name.endswith(".parquet")]
    if data and RELEASE_MANIFEST not in present:
        raise InputError(f"{repository} holds a dataset that is not a kobench release. Push to another name.")
    if RELEASE_MANIFEST in present:
        _check_same_dataset_on_hub(manifest, repository)
    replaced = [name for name in present if name in data or name == PACK_FILE]
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        *(CommitOperationAdd(name, release.folder / name) for name in (RELEASE_MANIFEST, *manifest.files)),
        *(CommitOperationDelete(name) for name in replaced if name not in manifest.files),
    ]
    commit = api.create_commit(
        repository, operations, commit_message=f"Release {manifest.release}", repo_type="dataset"
    )
    api.create_tag(repository, tag=tag, revision=commit.oid, repo_type="dataset")
    return url
