"""What conditions and benchmarks are called in tables and figures, and items in links to the page."""

import re
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from kobench.analysis.changes import Change
from kobench.analysis.decomposition import Gap
from kobench.analysis.trials import ScoreTable
from kobench.core.runs import Result
from kobench.languages.detect import language_name
from kobench.reports.tables import Row, about

# Every other degradation's level is a signal-to-noise ratio.
_UNITS = {
    "clipping": "of the samples",
    "low_pass": "Hz cut-off",
    "packet_loss": "% of packets",
    "reverb": "ms RT60",
    "distance": "m",
}
_CONTROLS = {"mismatched": "another item's audio", "original": "unaltered audio"}


def unit_of(kind: str) -> str:
    """Give the unit of a kind of degradation's levels."""
    return _UNITS.get(kind, "dB SNR")


def with_unit(kind: str, level: str) -> str:
    """Write a level with its unit, such as `10 dB SNR`. One that is no number stays as it is."""
    return f"{level} {unit_of(kind)}".replace(" %", "%") if re.fullmatch(r"-?[\d.]+", level) else level


def condition_in_words(condition: str) -> str:
    """Put a condition in words: `speech+white:10` is `speech · white 10 dB SNR`."""

    def words(part: str) -> str:
        kind, _, level = part.rpartition(":")
        if kind == "rotate":
            return f"options rotated by {level}"
        return f"{kind.replace('_', ' ')} {with_unit(kind, level)}" if kind else _CONTROLS.get(part, part)

    return " · ".join(map(words, condition.split("+")))


def target_name(rows: Sequence[Gap]) -> str:
    """Name the language that these gaps set against English, or say "Target" if they have several."""
    languages = {row.language for row in rows}
    return language_name(languages.pop()) if len(languages) == 1 else "Target"


def benchmark_label(row: Gap) -> str:
    """Name a gap's benchmark, with its English side and its degradation where it has them."""
    source = row.sides.source.benchmark.name
    name = row.benchmark if source == row.benchmark else f"{source} → {row.benchmark}"
    return f"{name} ({condition_in_words(row.sides.degradation)})" if row.sides.degradation else name


def table_label(table: ScoreTable) -> str:
    """Name a table of scores by its model, benchmark, language and metric."""
    return " · ".join((table.model, table.benchmark.name, language_name(table.language), table.metric.name))


def condition_of(record: Result | Change) -> str:
    """Write a result's whole condition, such as `speech+white:10`."""
    rotation = f"rotate:{record.rotation}" if isinstance(record, Result) and record.rotation else ""
    return "+".join(filter(None, (record.condition, record.degradation, rotation)))


def about_score(record: Result | Change) -> Row:
    """Make the columns that say which score a row is about."""
    keys = about(record, "benchmark", "language", "condition", "metric")
    return {**keys, "Condition": condition_of(record)}


def by_name(name: str) -> str:
    """Give a key that sorts `step-500` before `step-1000`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def view_link(**view: str) -> str:
    """Make the part of a link that follows the page's path, and that the page's script reads.

    `model`, `benchmark`, `language` and `metric` choose a list of items, and `show` and `subset` filter it.
    `against` names another model to show beside `model`, compared under `condition`.
    """
    return "#" + urlencode(view, quote_via=quote)


def item_link(item: str, **view: str) -> str:
    """Link to an item by its `id` or `source_id`, in the first list that fits `view` and holds it."""
    return view_link(**view, item=item)
