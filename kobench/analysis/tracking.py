"""Logging a run's scores and gaps to MLflow."""

import os
import re
import time
from collections.abc import Iterator

from kobench.analysis.gaps import find_gaps
from kobench.core.errors import InputError, KobenchError, MissingExtra
from kobench.core.runs import Run
from kobench.core.secrets import redact

_OF_A_RESULT: tuple[str, ...] = (
    "score",
    "n",
    "errors",
    "unparsed",
    "unscored",
    "blank",
    "official_score",
    "truncated",
    "input_tokens",
    "output_tokens",
    "latency",
    "cost",
)
_OF_A_GAP = ("gap", "language_gap", "speech_gap", "audio_gap", "hearing_gap", "p_value")


class Tracker:
    """A connection to an MLflow store, to which finished runs are logged."""

    def __init__(self, uri: str) -> None:
        """Reach the store now, so that a wrong address shows before any call is paid for."""
        # Unless told otherwise, MLflow's client reports its use to its makers.
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        try:
            from mlflow import MlflowClient
        except ImportError:
            raise MissingExtra("--mlflow", "mlflow") from None
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "kobench"
        try:
            self._client = MlflowClient(uri)
            known = self._client.get_experiment_by_name(name)
            self._experiment = known.experiment_id if known else self._client.create_experiment(name)
        except Exception as error:  # each kind of store has errors of its own
            raise InputError(redact(f"--mlflow {uri} cannot be used: {error}")) from None

    def log(self, run: Run) -> str:
        """Log a run's settings, scores and gaps, and return MLflow's id for it."""
        from mlflow.entities import Metric, Param

        manifest, now = run.manifest(), round(1000 * time.time())
        metrics = [Metric(re.sub(r"[^\w/-]+", "_", name), value, now, 0) for name, value in _figures(run)]
        settings = {"model": manifest.model, **manifest.settings["presentation"]}
        settings |= {f"model.{name}": value for name, value in manifest.identity.items()}
        tags = {"kobench.run": str(run.folder.resolve())}
        try:
            logged = self._client.create_run(self._experiment, tags=tags, run_name=manifest.model).info.run_id
            self._client.log_batch(
                logged, metrics, [Param(name, str(value)) for name, value in settings.items()]
            )
            self._client.set_terminated(logged)
        except Exception as error:
            raise KobenchError(
                redact(f"The run is in {run.folder}, but MLflow did not take it: {error}")
            ) from None
        return str(logged)


def _figures(run: Run) -> Iterator[tuple[str, float]]:
    rows = [(result.model_dump(), _OF_A_RESULT, "score") for result in run.manifest().results]
    rows += [(gap | {"condition": "gap"}, _OF_A_GAP, "gap") for gap in find_gaps([run]).to_json()["gaps"]]
    for row, names, main in rows:
        rotation = row.get("rotation") and f"rotate:{row['rotation']}"
        condition = "+".join(filter(None, (row["condition"], row.get("degradation"), rotation)))
        prefix = "/".join((row["benchmark"], row["language"], condition, row["metric"].replace("/", "_")))
        values = {name: row.get(name) for name in names}
        values |= zip((f"{main}_low", f"{main}_high"), row["ci95"] or (), strict=False)
        yield from ((f"{prefix}/{name}", value) for name, value in values.items() if value is not None)
