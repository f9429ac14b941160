"""The sample logs of lm-evaluation-harness and lmms-eval, turned into rows of predictions."""

from collections.abc import Iterable, Iterator
from typing import Any

from kobench.core.items import letter
from kobench.data.tables import Row
from kobench.data.tables.columns import OPTIONS, QUESTION
from kobench.data.tables.text import notice

# What the harness's filter gives where its pattern found nothing in the reply.
_NOT_EXTRACTED = "[invalid]"


def without_harness_habits(rows: Iterable[Row]) -> Iterator[Row]:
    """Give a log's rows in the usual form, once for each sample. Rows of any other file pass unchanged."""
    first_filter = None
    for row in rows:
        if not (row.column("doc_id") and row.column("filtered_resps")):
            yield row
            continue
        # The log has every sample once for each of its task's filters.
        first_filter = first_filter or row.text("filter")
        if row.text("filter") == first_filter:
            yield _plain_row(row)
        else:
            notice(f"The log has several filters. Only the rows of the first, {first_filter!r}, are read.")


def _plain_row(row: Row) -> Row:
    if _first_value(row.get("filtered_resps")) == _NOT_EXTRACTED and row.column("resps"):
        row = row.with_values(filtered_resps=row.get("resps"))
    document = row.get("doc")
    if isinstance(document, dict) and not row.column(*QUESTION):
        question = next((document[name] for name in QUESTION if name in document), None)
        row = row.with_values(question=question if isinstance(question, str) else None)
    likelihoods, options = _likelihoods(row), _continuations(row)
    if len(likelihoods) == len(options) > 1:
        # The model wrote nothing: its answer is the continuation that it found likeliest.
        best = likelihoods.index(max(likelihoods))
        row = row.with_values(filtered_resps=f"({letter(best)})", resps=None, options=options)
        target = row.text("target")
        if target.isdecimal() and int(target) < len(options):
            row = row.with_values(target=f"({letter(int(target))}) {options[int(target)]}")
    elif isinstance(document, dict) and not row.column(*OPTIONS):
        options = next((document[name] for name in OPTIONS if name in document), [])
        if isinstance(options, list) and len(options) > 1 and all(isinstance(text, str) for text in options):
            row = row.with_values(options=options)
    return row


def _first_value(value: Any) -> Any:
    while isinstance(value, list) and value:
        value = value[0]
    return value


def _likelihoods(row: Row) -> list[float]:
    """Read a multiple-choice task's `[log-likelihood, is greedy]` for each option. Other tasks give none."""
    pairs = row.get("filtered_resps")
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        return []
    try:
        return [float(likelihood) for likelihood, _ in pairs]
    except (TypeError, ValueError):
        return []


def _continuations(row: Row) -> list[str]:
    """Read the text that each of a sample's requests appended to the prompt."""
    requests = row.get("arguments")
    if isinstance(requests, dict):
        requests = [list(request.values()) for request in requests.values() if isinstance(request, dict)]
    if not isinstance(requests, list) or len(requests) > 26:
        return []
    endings = [request[-1] for request in requests if isinstance(request, list) and request]
    return [ending.strip() for ending in endings if isinstance(ending, str)]
