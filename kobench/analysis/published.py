"""Runs beside the papers: the published scores that they can be set against, and where two scorers differ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kobench.analysis.study import Study
from kobench.analysis.trials import with_scores
from kobench.core.runs import BenchmarkInfo, Result
from kobench.data.layouts.definitions import published_scores


@dataclass(frozen=True)
class PublishedRow:
    """A score that somebody else published, on their scale. kobench did not measure it."""

    benchmark: str
    language: str
    condition: str
    model: str
    score: float
    scale: str
    source: str
    note: str


@dataclass(frozen=True)
class Disagreement:
    """A reply that kobench's scorer and the authors' score differently. Both scores are on 0-100."""

    model: str
    benchmark: str
    language: str
    condition: str
    metric: str
    id: str
    score: float | None
    official_score: float | None
    reference: str
    reply: str


def is_comparable(info: BenchmarkInfo, result: Result) -> bool:
    """Whether a result's `official_score` is of the whole set, asked and scored as its authors do."""
    is_whole = not (info.sample or info.flagged_pairs or result.errors or result.unscored)
    is_as_published = result.protocol == "authors" and not result.degradation and not result.rotation
    return is_whole and is_as_published and result.official_score is not None


def find_published(results: Iterable[tuple[BenchmarkInfo, Result]]) -> tuple[PublishedRow, ...]:
    """List the published scores of each benchmark and condition that has a comparable result."""
    rows = (
        PublishedRow(
            info.name, result.language, one.condition, one.model, one.score, one.scale, one.source, one.note
        )
        for info, result in results
        if is_comparable(info, result)
        for one in published_scores(info.name)
        if (one.condition, one.scale) == (result.condition, result.official_scale)
    )
    return tuple(dict.fromkeys(rows))


def find_disagreements(study: Study) -> Iterator[Disagreement]:
    """Yield each reply on which the two scorers differ. Runs that have any are read again, for its text."""
    for member in study.members:
        if not any(result.official_differs for result in member.manifest.results):
            continue
        for item, prediction, scores in with_scores(member.run, member.run.scores()):
            for score in scores:
                if score.scorers_differ:
                    yield Disagreement(
                        member.model,
                        member.benchmarks[score.benchmark].name,
                        score.language,
                        str(score.condition),
                        score.metric,
                        item.id,
                        score.score,
                        score.official_score,
                        reference=" / ".join(item.answer_texts),
                        reply=prediction.text or "",
                    )
