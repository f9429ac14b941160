"""How well a judge agrees with people's labels, in each language."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kobench.backends.base import Model
from kobench.core.concurrency import for_each
from kobench.core.errors import CallFailed, InputError
from kobench.core.items import Item
from kobench.core.runs import Answer
from kobench.core.scheduler import Scheduler
from kobench.data import AS_FOUND, ReadOptions
from kobench.data.item_files import language_of
from kobench.data.tables import Row, read_table
from kobench.data.tables.columns import PREDICTION
from kobench.evaluation.metrics.judges import Judge
from kobench.evaluation.metrics.rubrics import Rubric, load_rubric, yes_or_no
from kobench.evaluation.metrics.settings import MetricSettings
from kobench.languages.detect import language_code
from kobench.stats import Floats, bootstrap_interval, share

_REFERENCE = ("reference", "ref", "answer")


@dataclass(frozen=True)
class _LabelledReply:
    item: Item
    answer: Answer
    label: float


@dataclass(frozen=True)
class LabelAndVerdict:
    """A person's label of one reply, and the judge's verdict on it."""

    # Rows with one id, such as two people's labels of one reply, are resampled together.
    id: str
    label: float
    verdict: float


@dataclass
class _LanguageTally:
    pairs: list[LabelAndVerdict] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


async def check_judge(
    path: Path,
    model: Model,
    settings: MetricSettings,
    scheduler: Scheduler,
    rubric_name: str | None = None,
    language: str | None = None,
    progress: Callable[[int, int | None], None] = lambda *_: None,
    reading: ReadOptions = AS_FOUND,
) -> dict[str, Any]:
    """Judge each labelled row and compare. Every row is checked before the first call."""
    rows = partial(read_table, path, reading)
    rubric_name = rubric_name or _fitting_rubric(rows())
    rubric = load_rubric(rubric_name)
    judge = Judge(replace(settings, judge=model), rubric_name)
    total = sum(1 for _ in _labelled(rows(), rubric, language))
    if not total:
        raise InputError(f"{path} has no row with a label. Put a person's verdict in a column named label.")
    tallies: dict[str, _LanguageTally] = defaultdict(_LanguageTally)
    reasons: Counter[str] = Counter()
    done = 0

    async def work(row: _LabelledReply) -> tuple[_LabelledReply, dict[str, Any]]:
        try:
            return row, (await judge.ask(row.item, row.answer, scheduler)).detail
        except CallFailed as error:
            return row, {"errors": str(error)}

    def consume(result: tuple[_LabelledReply, dict[str, Any]]) -> None:
        nonlocal done
        row, detail = result
        tally = tallies[row.item.language]
        if "verdict" in detail:
            tally.pairs.append(LabelAndVerdict(row.item.id, row.label, detail["verdict"]))
        else:
            kind = "errors" if "errors" in detail else "unscored"
            tally.left_out[kind] += 1
            reasons[detail[kind]] += 1
        done += 1
        progress(done, total)

    await for_each(_labelled(rows(), rubric, language), work, consume)
    return {
        "signature": judge.signature(language or ""),
        "unlabelled": sum(1 for _ in rows()) - total,
        "left_out": dict(reasons),
        "languages": [
            {
                "language": code,
                "n": len(tally.pairs),
                "unscored": tally.left_out["unscored"],
                "errors": tally.left_out["errors"],
                **measure_agreement(tally.pairs, rubric),
            }
            for code, tally in sorted(tallies.items())
        ],
    }


def measure_agreement(pairs: list[LabelAndVerdict], rubric: Rubric) -> dict[str, Any]:
    """Work out the agreement, kappa, Spearman's correlation and the bias, each with its interval.

    A figure is None where the labels leave it undefined.
    """
    figures: dict[str, Any] = {
        key: None for name in ("agreement", "kappa", "spearman", "bias") for key in (name, f"{name}_ci95")
    }
    if not pairs:
        return figures
    ids = [pair.id for pair in pairs]
    # A mean of several people's labels agrees with the level that is nearest to it.
    same = share((abs(pair.label - pair.verdict) <= 0.5 for pair in pairs), ids)
    figures |= {"agreement": same.value, "agreement_ci95": list(same.ci95)}

    cells, members = np.unique([(pair.label, pair.verdict) for pair in pairs], axis=0, return_inverse=True)
    counts = np.eye(len(cells))[members.ravel()]

    def figure(name: str, totals: Floats) -> Floats:
        return _from_counts(totals, cells, rubric)[name]

    for name, [value] in _from_counts(counts.sum(axis=0, keepdims=True), cells, rubric).items():
        if np.isfinite(value):
            ends = bootstrap_interval(partial(figure, name), counts, ids)
            figures |= {name: float(value), f"{name}_ci95": ends and list(ends)}
    return figures


def _from_counts(counts: Floats, cells: Floats, rubric: Rubric) -> dict[str, Floats]:
    """Figures for each row of `counts`, which says how often each (label, verdict) cell occurs."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    labels, verdicts = cells.T
    points = np.array([100 * (rubric.share(verdict) - rubric.share(label)) for label, verdict in cells])
    by_chance = ((shares @ (labels[:, None] - verdicts) ** 2) * shares).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        # With two levels, kappa with quadratic weights is Cohen's own.
        figures = {"kappa": 1 - shares @ (labels - verdicts) ** 2 / by_chance, "bias": shares @ points}
        if len(rubric.scale) > 2:
            # Mid-ranks around their mean, in whole numbers so that equal values give exactly zero.
            x, y = (counts @ np.sign(values - values[:, None]) for values in (labels, verdicts))
            spread = np.sqrt((shares * x**2).sum(axis=1) * (shares * y**2).sum(axis=1))
            figures["spearman"] = (shares * x * y).sum(axis=1) / spread
    return figures


def _fitting_rubric(table: Iterable[Row]) -> str:
    """Right-or-wrong labels are compared with `reference`, and ratings with `open`."""
    rows = (row for row in table if row.filled("label"))
    all_have_references = True
    for row in rows:
        if _label(row) > 1:
            return "open"
        all_have_references = all_have_references and bool(row.filled(*_REFERENCE))
    return "reference" if all_have_references else "correct"


def _label(row: Row) -> float:
    text = row.text("label")
    word = yes_or_no(text)
    try:
        return float(text.replace(",", ".") if word is None else word)
    except ValueError:
        raise row.error(f"the label {text!r} is not a number, correct or incorrect. Correct it.") from None


def _labelled(table: Iterable[Row], rubric: Rubric, language: str | None) -> Iterator[_LabelledReply]:
    for row in table:
        if not row.filled("label"):
            continue
        label, low, high = _label(row), rubric.scale[0], rubric.scale[-1]
        if not low <= label <= high or (high > 1 and yes_or_no(row.text("label")) is not None):
            raise row.error(
                f"the label {row.text('label')!r} is not on the scale of the rubric {rubric.name}, "
                f"{low} to {high}. Correct it, or choose another with --rubric."
            )
        row.require(*PREDICTION)
        audio = row.audio("reply_audio") if "audio" in rubric.needs else None
        answer = Answer(row.text(*PREDICTION), audio=audio if isinstance(audio, Path) else None)
        yield _LabelledReply(_item(row, rubric, language), answer, label)


def _item(row: Row, rubric: Rubric, language: str | None) -> Item:
    code = language_of(row) or (language and language_code(language))
    if not code:
        raise row.error("there is no language. Add a language column, or pass --language.")
    question, answers = row.text("question", "prompt"), row.texts(*_REFERENCE)
    if "reference" in rubric.needs and not answers:
        raise row.error(f"there is no reference, which the rubric {rubric.name} needs. Add one.")
    if not (question or answers or "audio" in rubric.needs):
        raise row.error("there is no question. The judge needs it, in a column named question.")
    name = row.text("id", "key") or row.place
    facts = {key: row.text(key) for key in rubric.facts}
    return Item(id=name, source_id=name, language=code, question=question, answers=answers, metadata=facts)
