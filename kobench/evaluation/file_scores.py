"""Scores for predictions that are in a file or in memory, and not in a run."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kobench.core.cache import FILE_NAME, Cache
from kobench.core.concurrency import for_each, run_sync
from kobench.core.content import cache_home
from kobench.core.errors import InputError
from kobench.core.items import Item
from kobench.core.scheduler import Scheduler
from kobench.data.predictions import PredictionRow, Predictions, read_predictions
from kobench.evaluation.graders import Grader, Graders, OfficialGrader
from kobench.evaluation.metrics.registry import METRICS, is_judge
from kobench.evaluation.results import Grade, Tally
from kobench.evaluation.settings import ScoreSettings
from kobench.stats import speaker_of

if TYPE_CHECKING:
    from pandas import DataFrame

    from kobench.evaluation.estimates import RunEstimate

# A predictions file, or rows with its columns.
PredictionSource = Path | Sequence[Mapping[str, Any]]
_NO_PREDICTION = "the prediction is null"
_IDS_SHOWN = 5
_FIGURES = ("score", "ci95", "n", "unparsed", "blank", "judged", "errors", "unscored", "bounds", "parts")


@dataclass(frozen=True)
class FileScore:
    """One metric's score of a file. The counts and `bounds` mean what they do in a run's `Result`."""

    metric: str
    score: float | None
    ci95: tuple[float, float] | None
    n: int
    unparsed: int
    blank: int
    judged: int
    errors: int
    unscored: int
    bounds: tuple[float, float] | None
    signature: str
    # Under the official profile, the score on the paper's own scale.
    official_score: float | None
    # The figures that the score is made of, such as IFEval's four accuracies.
    parts: dict[str, float]
    # Where the rows are in several languages: `score`, `ci95` and `n` of each.
    languages: dict[str, dict[str, Any]]
    # `id` and `score` in the order given, and where they apply `unparsed`, `blank`, `error` and `unscored`.
    items: list[dict[str, Any]]
    notes: tuple[str, ...]
    # Each item's question, reference and prediction. Only the Python API keeps them.
    texts: list[dict[str, Any]] = field(default_factory=list, repr=False)

    def to_json(self) -> dict[str, Any]:
        """Give what `kobench score --json` prints."""
        return {name: value for name, value in vars(self).items() if name not in ("notes", "texts")}

    def describe(self, kind: str) -> str:
        """Say how many items are `unparsed`, `blank`, `unscored` or an `error`, with some ids and reasons."""
        entries = [entry for entry in self.items if kind in entry]
        ids = ", ".join(repr(entry["id"]) for entry in entries[:_IDS_SHOWN])
        if len(entries) > _IDS_SHOWN:
            ids += ", ..."
        reasons = list(dict.fromkeys(entry[kind] for entry in entries if isinstance(entry[kind], str)))
        return f"{len(entries):,} of {len(self.items):,} ({'; '.join([f'id {ids}', *reasons[:_IDS_SHOWN]])})"

    def to_pandas(self, *, items: bool = False) -> "DataFrame":
        """Give a table of the items' scores, and with `items`, their questions, references and replies."""
        import pandas

        table = pandas.DataFrame(self.items)
        return table.join(pandas.DataFrame(self.texts)) if items else table


@dataclass
class _ScoredRows:
    """Collects the grades of a file's rows under one metric."""

    graders: Graders
    metric: str
    entries: list[dict[str, Any]] = field(default_factory=list)
    texts: list[dict[str, Any]] = field(default_factory=list)
    _scored: list[dict[str, Any]] = field(default_factory=list)
    _by_language: dict[str, Grader] = field(default_factory=dict)
    _tally: Tally | None = None

    def grader(self, language: str) -> Grader:
        if language not in self._by_language:
            self._by_language[language] = self.graders.get(self.metric, language)
        return self._by_language[language]

    def add(self, graded: tuple[Item, Grade]) -> None:
        item, grade = graded
        self._tally = self._tally or Tally(self.grader(item.language).metric)
        self._tally.add_grade(grade, item.id, item.source_id, subset=item.language, speaker=speaker_of(item))
        entry: dict[str, Any] = {"id": item.id, "score": None, "language": item.language}
        self.entries.append(entry)
        if grade.status == "scored":
            self._scored.append(entry)
        elif grade.status == "error":
            entry["error"] = grade.detail["error"]
        else:
            entry["unscored"] = grade.why_unscored
        if grade.unparsed:
            entry["unparsed"] = True
        if grade.blank:
            entry["blank"] = True

    def summary(self, seed: int, notes: Iterable[str]) -> FileScore:
        assert self._tally is not None
        figures, grader = self._tally.figures(seed), next(iter(self._by_language.values()))
        if self._scored:
            # All rows at once, which is far quicker than scoring each as it comes.
            scores = grader.metric.aggregate(self._tally.statistics()).round(10).tolist()
            for entry, score in zip(self._scored, scores, strict=True):
                entry["score"] = score
        if len(self._by_language) == 1:
            for entry in self.entries:
                del entry["language"]
        official_score, notes = None, sorted(notes)
        if isinstance(grader, OfficialGrader):
            official_score = grader.on_papers_scale(figures["score"])
            if grader.scorer.caveat:
                notes.append(f"In this official score, {grader.scorer.caveat}.")
        signatures = (self.grader(language).signature(language) for language in self._by_language)
        return FileScore(
            metric=grader.metric.name,
            signature=" ".join(dict.fromkeys(signatures)),
            official_score=official_score,
            languages={language: result.model_dump() for language, result in figures["subsets"].items()},
            items=self.entries,
            notes=tuple(notes),
            texts=self.texts,
            **{name: figures[name] for name in _FIGURES},
        )


def score_file(source: PredictionSource, metric: str, language: str | None, **settings: Any) -> FileScore:
    """Score a predictions file or its rows under one metric. `settings` are fields of `ScoreSettings`."""
    keywords = {"metric": [metric], "language": language, **settings}
    return score_with_metrics(source, ScoreSettings.given(keywords))[0]


def score_with_metrics(
    source: PredictionSource, settings: ScoreSettings, *, keep_texts: bool = False
) -> list[FileScore]:
    """Score a predictions file, or rows with its columns, under each metric that the settings name."""
    return run_sync(_score_with_metrics(source, settings, keep_texts))


def estimate_judging(source: PredictionSource, settings: ScoreSettings) -> "RunEstimate":
    """Count the rows of a predictions file that would go to a judge."""
    from kobench.evaluation.estimates import JudgeCount, judging_estimate

    graders = Graders(settings)
    counts: dict[str, JudgeCount] = defaultdict(JudgeCount)
    for metric in _metrics(settings):
        predictions = _read(source, metric, settings)
        for row in predictions:
            if row.text is not None:
                grader = graders.get(metric, row.language)
                counts[row.language].add(grader.judge_calls(predictions.item(row), row.answer()))
    return judging_estimate(counts)


async def _score_with_metrics(
    source: PredictionSource, settings: ScoreSettings, keep_texts: bool
) -> list[FileScore]:
    async with Graders(settings) as graders:
        metrics = _metrics(settings)
        for metric in metrics:
            if is_judge(metric) and settings.judge is None:
                raise InputError(f"The metric {metric} needs a judge. Add --judge SPEC, such as openai:NAME.")
            if graders.default(metric).needs_model and not is_judge(metric):
                raise InputError(
                    f"{metric} listens to spoken replies, which only a run has. Give a run's folder."
                )
        # Every row passes the rules of every metric first, so that a bad one shows before a call is paid for.
        read = [_read(source, metric, settings) for metric in metrics]
        by_rules = [_grade_by_rules(*pair, graders, keep_texts) for pair in zip(read, metrics, strict=True)]
        if not by_rules[0].entries:
            where = source if isinstance(source, Path) else "The input"
            raise InputError(f"{where} has no rows. Give one for each item: id, prediction and reference.")
        scores = []
        for predictions, rows in zip(read, by_rules, strict=True):
            grader = rows.grader(rows.entries[0]["language"])
            if grader.needs_model or grader.referee:
                rows = await _grade_with_judge(predictions, rows, settings)
            scores.append(rows.summary(settings.seed, predictions.notes))
        return scores


def texts_of(item: Item, reply: str | None) -> dict[str, Any]:
    """Give an item's question and reference with a reply, as columns of a table."""
    answers = item.answers
    return {
        "question": item.question,
        "options": list(item.options),
        "reference": answers[0] if len(answers) == 1 else list(answers) or None,
        "prediction": reply,
    }


def _metrics(settings: ScoreSettings) -> list[str]:
    if not settings.metric:
        raise InputError("Say how to score a file with --metric NAME, such as cer, and give its --language.")
    return list(dict.fromkeys(settings.metric))


def _read(source: PredictionSource, metric: str, settings: ScoreSettings) -> Predictions:
    # A user's own metric gets all that a judge would: the question, the options and any reference.
    read_as = metric if metric in METRICS else "judge"
    return read_predictions(source, read_as, settings.language, settings.reading())


def _grade_by_rules(predictions: Predictions, metric: str, graders: Graders, keep_texts: bool) -> _ScoredRows:
    rows = _ScoredRows(graders, metric)
    for row in predictions:
        item, answer, grader = predictions.item(row), row.answer(), rows.grader(row.language)
        if keep_texts:
            rows.texts.append(texts_of(item, row.text))
        try:
            if row.text is None or grader.needs_model:
                rows.add((item, grader.failed(item, _NO_PREDICTION)))
            else:
                rows.add((item, grader.grade_by_rules(item, answer)))
        except InputError as error:
            raise row.row.error(str(error)) from None
    return rows


async def _grade_with_judge(
    predictions: Predictions, by_rules: _ScoredRows, settings: ScoreSettings
) -> _ScoredRows:
    graders = by_rules.graders
    rows = _ScoredRows(graders, by_rules.metric, texts=by_rules.texts)

    async def grade(row: PredictionRow) -> tuple[Item, Grade]:
        item, grader = predictions.item(row), rows.grader(row.language)
        if row.text is None:
            return item, grader.failed(item, _NO_PREDICTION)
        return item, await graders.grade(grader, item, row.answer(), scheduler)

    with Cache(cache_home("verdicts", FILE_NAME)) as cache:
        scheduler = Scheduler(cache, settings.limits())
        await for_each(predictions, grade, rows.add)
    if graders.stopped:
        raise graders.stopped
    return rows
