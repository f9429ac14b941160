"""Writing into a folder that may hold a run already, so that nothing finished is lost or misnamed."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kobench.core import runs, storage
from kobench.core.cache import Cache
from kobench.core.configs import CONFIG
from kobench.core.errors import InputError, KobenchError, Stopped
from kobench.core.hashing import fingerprint
from kobench.core.runs import Run, RunManifest
from kobench.evaluation.trials import TrialPlan

PENDING = ".pending"
EARLIER_SCORES = "earlier-scores"
EARLIER_RUNS = "earlier-runs"
_FILES_OF_A_RUN = (runs.MANIFEST, runs.ITEMS, runs.PREDICTIONS, runs.SCORES, runs.EXAMPLES, CONFIG)


def stored_manifest(run: Run) -> RunManifest | None:
    """Read the manifest of what a folder holds now, if it holds a run."""
    return run.manifest() if storage.has_format(run.folder / runs.MANIFEST, "kobench-run") else None


def holds_fuller_run(run: Run, plan: TrialPlan) -> bool:
    """Say whether a folder's finished run has more items than a plan, or all of a set that it samples."""
    manifest = stored_manifest(run)
    if manifest is None or not manifest.complete or not _reply_count(manifest):
        return False
    # A run before version 3 does not say whether it is of the whole set.
    whole = {info.name for info in manifest.benchmarks if not info.sample and manifest.version >= 3}
    if any(info.sample and name in whole for name, info in plan.infos.items()):
        return True
    with (run.folder / runs.ITEMS).open("rb") as items:
        return sum(1 for _ in items) > plan.item_count


@contextmanager
def pending_files(run: Run) -> Iterator[Run]:
    """Lock a folder and give the place where new files wait, so that a stop or a kill leaves it as it was."""
    pending = Run(run.folder / PENDING)
    with storage.locked(run.folder):
        shutil.rmtree(pending.folder, ignore_errors=True)
        try:
            yield pending
        finally:
            shutil.rmtree(pending.folder, ignore_errors=True)


def commit(run: Run, pending: Run, manifest: RunManifest) -> None:
    """Put the pending files in place. The folder reads as unfinished until the last, the manifest, moves."""
    # Written first: once a file has been replaced, a full disk must not stop the rest.
    pending.save(manifest.replace(complete=True))
    run.save(manifest.replace(complete=False))
    for path in sorted(pending.folder.iterdir(), key=lambda path: path.name == runs.MANIFEST):
        path.replace(run.folder / path.name)


def check_name(
    cache: Cache, earlier: RunManifest | None, new: RunManifest, *, is_named: bool, same_model: bool
) -> None:
    """Stop where a new `--name` would be given to replies that the cache holds from under another name.

    A new name usually means new weights. Where the server shows no change, kobench cannot tell which it is.
    """
    key = f"names:{fingerprint(new.identity, new.served_version)}"
    names: list[str] = cache.get(key) or []
    if not names and earlier and earlier.identity == new.identity:
        could_be_same = None in (earlier.served_version, new.served_version)
        names = [earlier.model] if could_be_same else []
    if names and new.model not in names:
        if not is_named:
            return
        if not same_model:
            raise InputError(
                f"This folder holds replies that were made as {names[0]}, and nothing shows that "
                f"{new.model} is another model, so it would get their score. If it is another, choose "
                "another --out, or pass --model-arg version=NAME. If it is the same, pass --same-model."
            )
    cache.put(key, list(dict.fromkeys([*names, new.model])))


def refuse_broken_run(
    run: Run, earlier: RunManifest | None, pending: Run, new: RunManifest, stopped: Stopped | None
) -> None:
    """Raise where a run that broke down would replace a finished one that has more replies."""
    replies = _reply_count(new)
    if earlier is None or not earlier.complete or replies >= _reply_count(earlier):
        return
    if stopped:
        raise Stopped(f"{stopped} {run.folder} keeps its earlier run.")
    if not replies and any(result.errors for result in new.results):
        commonest = failure_reasons(pending).most_common(1)[0][0]
        raise KobenchError(f"Every request failed: {commonest} {run.folder} keeps its earlier run.")


def keep_replaced_run(run: Run, earlier: RunManifest | None, pending: Run, new: RunManifest) -> Path | None:
    """Copy a finished run aside unless the new one has all its replies and scores. Returns where it is."""
    if earlier is None or not earlier.complete or not _reply_count(earlier):
        return None
    has_all_scores = _score_count(earlier) <= _score_count(new)
    if _is_same_model(earlier, new) and has_all_scores and _has_all_replies(pending, of=run):
        return None
    run.claim(EARLIER_RUNS)
    kept = _copy_aside(run, EARLIER_RUNS, _FILES_OF_A_RUN)
    if (run.folder / "audio").is_dir():
        # Spoken replies are named by their content and never deleted, so the copy can share them.
        (kept / "audio").symlink_to(Path("..", "..", "audio"), target_is_directory=True)
    return kept


def keep_replaced_scores(run: Run) -> Path:
    """Copy a run's scores and results aside, ahead of a rescoring that changes them."""
    return _copy_aside(run, EARLIER_SCORES, (runs.MANIFEST, runs.SCORES))


def failure_reasons(run: Run) -> Counter[str]:
    """Count a run's failed requests by their reason. One that several metrics lack counts once."""
    failed = {
        (score.key, str(score.detail.get("error"))) for score in run.scores() if score.status == "error"
    }
    return Counter(sorted(reason for _, reason in failed))


def _is_same_model(earlier: RunManifest, new: RunManifest) -> bool:
    return (
        (earlier.model, earlier.identity) == (new.model, new.identity)
        and earlier.served_version in (None, new.served_version)
        and set(earlier.served_models) <= set(new.served_models)
    )


def _score_count(manifest: RunManifest) -> int:
    return sum(result.n for result in manifest.results)


def _reply_count(manifest: RunManifest) -> int:
    """Count a run's replies under each metric, with those that still await a judge."""
    return sum(result.n + result.unscored for result in manifest.results)


def _has_all_replies(new: Run, *, of: Run) -> bool:
    """Say whether a new run has every reply of an earlier one."""
    try:
        return bool(np.isin(_reply_hashes(of), _reply_hashes(new)).all())
    except InputError:
        # The earlier predictions are damaged, and the same command is how they are restored.
        return True


def _reply_hashes(run: Run) -> NDArray[np.int64]:
    """Hash each reply with its trial, so that two runs can be compared in little memory."""
    replies = (prediction for prediction in run.predictions() if prediction.status == "ok")
    return np.fromiter((hash((reply.key, reply.text)) for reply in replies), dtype=np.int64)


def _copy_aside(run: Run, kind: str, names: tuple[str, ...]) -> Path:
    numbered = (run.folder / kind / str(number) for number in count(1))
    folder = next(path for path in numbered if not path.exists())
    folder.mkdir(parents=True)
    for name in names:
        if (run.folder / name).is_file():
            shutil.copyfile(run.folder / name, folder / name)
    return folder
