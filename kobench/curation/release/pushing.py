"""Uploads a release to the Hugging Face Hub."""

import hashlib
import tempfile
from pathlib import Path

from kobench.core.errors import InputError, KobenchError, redact
from kobench.core.releases import MANIFEST, Release, ReleaseManifest
from kobench.data.hub import HUB_ID


def check_repository(repository: str) -> None:
    """Before any work is done."""
    from huggingface_hub import get_token

    if not HUB_ID.fullmatch(repository):
        raise InputError(f"{repository!r} is not a Hub dataset id. Write --push ORG/NAME.")
    if not get_token():
        raise InputError(
            "--push needs a Hugging Face token that can write. Set HF_TOKEN, or run `hf auth login`."
        )


def push_release(release: Release, repository: str) -> str:
    """One commit, tagged with the version. A new repository is private. Returns its address."""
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


def _check_same_dataset(manifest: ReleaseManifest, repository: str) -> None:
    from huggingface_hub import HfApi

    with tempfile.TemporaryDirectory() as folder:
        HfApi().hf_hub_download(repository, MANIFEST, repo_type="dataset", local_dir=folder)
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
        content = (release.folder / MANIFEST).read_bytes()
        blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
        tagged = api.get_paths_info(repository, MANIFEST, revision=tag, repo_type="dataset")
        if [getattr(file, "blob_id", None) for file in tagged] == [blob]:
            return url
        raise InputError(f"{repository} has another {manifest.release}. Give a new --version.")
    present = api.list_repo_files(repository, repo_type="dataset")
    data = [name for name in present if name.startswith("data/") and name.endswith(".parquet")]
    if data and MANIFEST not in present:
        raise InputError(f"{repository} holds a dataset that is not a kobench release. Push to another name.")
    if MANIFEST in present:
        _check_same_dataset(manifest, repository)
    operations: list[CommitOperationAdd | CommitOperationDelete] = [
        *(CommitOperationAdd(name, release.folder / name) for name in (MANIFEST, *manifest.files)),
        *(CommitOperationDelete(name) for name in data if name not in manifest.files),
    ]
    commit = api.create_commit(
        repository, operations, commit_message=f"Release {manifest.release}", repo_type="dataset"
    )
    api.create_tag(repository, tag=tag, revision=commit.oid, repo_type="dataset")
    return url
