"""The tables of one run's scores."""

from collections.abc import Iterable, Sequence

from kobench.core.runs import Result
from kobench.evaluation.metrics.registry import display_name
from kobench.reports.labels import about_score, condition_of
from kobench.reports.tables import BOUNDS, Number, Row, Table, about, decimals

_PROTOCOLS = {
    "authors": "as the authors do",
    "paraphrased": "in kobench's words",
    "unknown": "by kobench's prompts",
    "changed": "with other settings",
}
_EXCERPT_LENGTH = 70


def result_tables(results: Sequence[Result]) -> list[Table]:
    """Make the tables that `kobench eval` prints: scores, official scores, parts, subsets and usage."""
    scores = [
        {
            **about_result(result),
            **score_columns(result),
            "Best prompt": score_cell(result.metric, result.best),
            "Spread": score_cell(result.metric, result.spread),
        }
        for result in results
    ]
    subsets = [
        {
            **about_result(result),
            "Subset": name,
            "Score [95% interval]": score_cell(result.metric, subset.score, subset.ci95),
            "Bounds": subset.bounds,
            "n": subset.n,
        }
        for result in results
        if len(result.subsets) > 1
        for name, subset in result.subsets.items()
    ]
    parts = [
        {**about_result(result), **{name.replace("_", " "): score for name, score in result.parts.items()}}
        for result in results
        if result.parts
    ]
    notes = [BOUNDS] if any(result.bounds for result in results) else []
    return [
        Table.of("scores", "Scores", scores, notes, keys=4),
        official_table(("", result) for result in results),
        Table.of("parts", "Parts", parts, keys=4),
        Table.of("subsets", "Subsets", subsets, keys=5),
        usage_table(("", result) for result in results),
    ]


def official_table(results: Iterable[tuple[str, Result]]) -> Table:
    """Set kobench's score beside the authors' scorer's, from each result with its model."""
    rows, notes = [], []
    for model, result in results:
        if not result.protocol or (result.official_score is None and not result.official_reason):
            continue
        rows.append(
            {
                "Model": model,
                **about_result(result),
                "kobench's score": score_cell(result.metric, result.score),
                "Official score": decimals(result.official_score, 2),
                "Scale": result.official_scale or None,
                "Replies that differ": result.official_differs if result.official_score is not None else None,
                "Asked": _PROTOCOLS[result.protocol],
            }
        )
        if result.official_reason:
            notes.append(f"{result.benchmark}, {result.metric}: {result.official_reason.rstrip('.')}.")
    explained = "The official score is of the same replies, by the authors' scorer and on the paper's scale."
    return Table.of("official", "Under the authors' scorer", rows, [explained, *dict.fromkeys(notes)], keys=5)


def usage_table(results: Iterable[tuple[str, Result]]) -> Table:
    """Tabulate tokens, cost and time, from each result with its model. A condition's metrics share a row."""
    rows = {
        (model, result.benchmark, result.language, condition_of(result)): {
            "Model": model,
            **about_result(result),
            "Metric": None,
            "Input tokens": result.input_tokens,
            "Output tokens": result.output_tokens,
            "Cost": decimals(result.cost, 4),
            "Mean seconds": decimals(result.latency, 2),
        }
        for model, result in results
        if result.input_tokens or result.output_tokens
    }
    return Table.of("usage", "Usage", list(rows.values()), keys=5)


def about_result(result: Result) -> Row:
    """Give the columns that say which score a row is about."""
    return {**about_score(result), "Metric": display_name(result.metric, result.signature)}


def score_columns(result: Result) -> Row:
    """Give the columns that show a result: its score and bounds, and the counts of replies behind them."""
    return {
        "Score [95% interval]": score_cell(result.metric, result.score, result.ci95),
        "Bounds": result.bounds,
        "n": result.n,
        **about(result, "errors", "unparsed", "unscored"),
        "Blank": result.blank or None,
        "Judged": result.judged or None,
        "Cut off": result.truncated or None,
    }


def score_cell(metric: str, score: float | None, ci95: tuple[float, float] | None = None) -> Number | None:
    """Format a score. Error rates get two decimals, as published ones have."""
    return decimals(score, 2 if metric in ("cer", "wer") else 1, ci95)


def shortened(text: str) -> str:
    """Cut a long reply down to its two ends, since an answer often comes last."""
    text, half = " ".join(text.split()), _EXCERPT_LENGTH // 2
    return text if len(text) <= _EXCERPT_LENGTH else f"{text[:half]} … {text[-half:]}"
