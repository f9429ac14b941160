"""Run folders with planted outcomes, written without a model."""

from collections import defaultdict
from dataclasses import dataclass, field

from kobench.core import runs, storage
from kobench.core.items import Condition, Item
from kobench.core.runs import BenchmarkInfo, Prediction, Result, Run, RunItem, RunManifest, Score
from kobench.evaluation.metrics.registry import get_aggregate
from kobench.stats import interval, total_score


@dataclass
class Planted:
    """Collects trials. An outcome is right (1), wrong (0), "error", "unscored" or a tuple of statistics."""

    model: str = "model"
    benchmark: str = "quiz"
    family: str = "quiz"
    metric: str = "contains"
    paired: bool = True
    revision: str = "file:1"
    identity: dict = field(default_factory=dict)
    items: dict = field(default_factory=dict)
    signatures: dict = field(default_factory=dict)
    trials: dict = field(default_factory=lambda: defaultdict(list))

    def add(
        self, language, outcomes, mode="speech", *, start=0, copy="", item=None, score=None, reply=None, **how
    ):
        """`item`, `score` and `reply` are more fields for each record, or functions of the number."""
        for number, outcome in enumerate(outcomes, start):
            more = [extra(number) if callable(extra) else extra or {} for extra in (item, score, reply)]
            name = f"q{number}-{language}{copy}"
            fields = {"id": name, "source_id": f"q{number}", "language": language, **more[0]}
            own = self.items.setdefault((language, name), Item(**fields))
            trial = {
                "benchmark": self.benchmark,
                "id": own.id,
                "source_id": own.source_id,
                "language": language,
                "condition": Condition(mode=mode, **how),
            }
            self.trials[language, name].append(self._records(trial, outcome, more[1], more[2]))
        return self

    def _records(self, trial, outcome, score, reply):
        score = {"metric": self.metric, **score}
        signature = score.pop("signature", f"metric:{self.metric}|lang:{trial['language']}")
        self.signatures[trial["language"], trial["condition"].mode, score["metric"]] = signature
        if outcome == "error":
            return Prediction(**trial, status="error", error="500"), Score(**trial, status="error", **score)
        prediction = Prediction(**trial, status="ok", **{"text": "42", **reply})
        if outcome == "unscored":
            return prediction, Score(**trial, status="unscored", **score)
        statistics = outcome if isinstance(outcome, tuple) else (float(outcome), 1)
        own = total_score(get_aggregate(score["metric"]), [statistics])
        return prediction, Score(**trial, status="scored", statistics=statistics, score=own, **score)

    def write(self, folder):
        trials = [trial for key in self.items for trial in self.trials[key]]
        items = (RunItem(benchmark=self.benchmark, item=item) for item in self.items.values())
        storage.write_records(folder / runs.ITEMS, items)
        storage.write_records(folder / runs.PREDICTIONS, (prediction for prediction, _ in trials))
        storage.write_records(folder / runs.SCORES, (score for _, score in trials))
        info = BenchmarkInfo(
            name=self.benchmark, family=self.family, paired=self.paired, revision=self.revision
        )
        results = _results([score for _, score in trials], self.signatures)
        run = Run(folder)
        run.save(
            RunManifest(
                model=self.model, identity=self.identity, benchmarks=(info,), results=results, complete=True
            )
        )
        return run


def _results(scores, signatures):
    groups = defaultdict(list)
    for score in scores:
        groups[score.language, score.condition.replace(prompt=0), score.metric].append(score)
    results = []
    for (language, condition, name), group in groups.items():
        rows, metric = [score.statistics for score in group if score.status == "scored"], get_aggregate(name)
        results.append(
            Result(
                benchmark=group[0].benchmark,
                language=language,
                condition=condition.mode,
                degradation=condition.degradation,
                rotation=condition.rotation,
                metric=name,
                score=total_score(metric, rows) if rows else None,
                ci95=interval(metric, rows) if rows else None,
                n=len(rows),
                errors=sum(score.status == "error" for score in group),
                signature=signatures[language, condition.mode, name],
            )
        )
    return tuple(results)


def right(count, of):
    """The first `count` of `of` questions are answered rightly."""
    return [1] * count + [0] * (of - count)


def write_retrieval(folder):
    pair = {"query_language": "en", "target_language": "ko", "n": 24, "top1": 62.5, "top5": 87.5}
    pair |= {"top1_ci95": [43, 79], "chance_top1": 4.2, "chance_top5": 20.8}
    about = {"format": "kobench-retrieval", "version": 1, "model": "encoder", "benchmark": "quiz"}
    storage.write_json(folder / "retrieval.json", {**about, "pairs": [pair]})
    run = Run(folder)
    run.save(RunManifest(model="encoder", complete=True))
    return run
