"""The HTML report: one page that works offline, with its audio and its figures in folders beside it.

It is made to be sent to others, so no folder of the author's machine is named in it.
"""

import base64
import hashlib
import json
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from kobench import __version__
from kobench.analysis.changes import Comparison, compare_checkpoints
from kobench.analysis.diagnosis import REMARKS
from kobench.analysis.faithfulness import find_faithfulness
from kobench.analysis.gaps import Gaps, find_gaps
from kobench.analysis.leaderboard import Leaderboard, find_leaderboard
from kobench.analysis.study import Study
from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.runs import Run
from kobench.evaluation.results import remarks_on
from kobench.languages.detect import language_name
from kobench.reports import (
    ReportSettings,
    change_tables,
    charts,
    gap_tables,
    headline,
    leaderboard_tables,
    tables,
)
from kobench.reports.cards import Cards
from kobench.reports.clips import Clips
from kobench.reports.faithfulness_tables import faithfulness_tables
from kobench.reports.files import figure_names, to_csv, to_latex, write_figures
from kobench.reports.item_lists import flipped_items, item_lists, unpaired_tables
from kobench.reports.labels import by_name, condition_in_words, condition_of, view_link
from kobench.reports.plots import COLUMN, WIDE, Figure, ForestPlot

_PAGE = Path(__file__).with_name("page")
_GENERATOR = b'<meta name="generator" content="kobench'
_FLIP_LINKS = 4
_NAME = r"""[^\s"'`:|,()\[\]\\/]"""
# A folder's name may have a few words, as in `/Users/Min Kim/`, unless the first looks like a file's.
_FOLDER = rf"(?:{_NAME}+|[\w-]+(?: {_NAME}+){{1,3}})[\\/]+"
# It stops at a colon, as in `python:/home/me/model.py:reply`, and does not start inside a web address.
_ABSOLUTE_PATH = re.compile(
    rf"""(?:(?<![^\s"'`(\[=:+,@|])|(?<=file://))(?:/|[A-Za-z]:[\\/]+)(?:{_FOLDER})+{_NAME}*"""
)
# What a benchmark or a model wrote stays as it is, even where it holds a path.
_VERBATIM = {"question", "instruction", "spoken", "options", "answers", "reply", "sent", "heard", "text"}
_VERBATIM |= {"earlier", "transcript", "spans"}


class PathShortener:
    """Shortens the absolute paths in texts: `/home/me/runs/model.py` becomes `…/model.py`."""

    def __init__(self, names: Iterable[str]) -> None:
        """Note the paths in `names`, such as two checkpoints', which keep enough folders to differ."""
        self._named = {_parts(path) for name in set(names) for path in _ABSOLUTE_PATH.findall(name)}
        self._endings = Counter(parts[start:] for parts in self._named for start in range(len(parts)))

    @staticmethod
    def finds_any(text: str) -> bool:
        """Say whether a text holds an absolute path."""
        return bool(_ABSOLUTE_PATH.search(text))

    def __call__(self, value: Any) -> Any:
        """Copy a text, or a table, figure or JSON value that holds texts, with every path shortened."""
        if type(value) is str:
            return _ABSOLUTE_PATH.sub(self._shortened, value)
        if isinstance(value, dict):
            return {self(name): inner if name in _VERBATIM else self(inner) for name, inner in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{field.name: self(getattr(value, field.name)) for field in fields(value)})
        return value

    def _shortened(self, path: re.Match[str]) -> str:
        parts, kept = _parts(path[0]), 1
        itself = 1 if parts in self._named else 0
        while kept < len(parts) and self._endings[parts[-kept:]] > itself:
            kept += 1
        return "/".join(["…", *parts[-kept:]])


def _parts(path: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\\/]+", path))


def write_report(
    runs: Sequence[Run],
    out: Path,
    settings: ReportSettings | None = None,
    on_caveats: Callable[[list[str]], None] = lambda _: None,
) -> Path:
    """Write the report as `out/index.html`, or as `out` itself if that ends in `.html`. Returns the page."""
    settings = settings or ReportSettings()
    page, prefix = out / "index.html", ""
    if out.suffix.lower() in (".html", ".htm"):
        page, prefix = out, f"{out.stem}-"
    clips_folder, figures_folder = page.with_name(f"{prefix}clips"), page.with_name(f"{prefix}figures")
    _check_destination(page, clips_folder, figures_folder)

    study = Study.of(runs)
    shorten = PathShortener(_names_in(study))
    gaps = find_gaps(study, include_changed=settings.include_changed, seed=settings.seed)
    comparison = compare_checkpoints(study, runs, declared=settings.checkpoints, seed=settings.seed)
    content = _content(study, gaps, comparison, settings)
    content["figures"], warnings = _write_figures(shorten(content["figures"]), figures_folder)
    content["caveats"] += warnings

    clips = Clips(clips_folder, wanted=not settings.no_audio, most_degraded=settings.degraded_clips)
    script = (_PAGE / "report.js").read_text(encoding="utf-8")
    # The items wait on disk, since the top of the page must say which of their clips are missing.
    with (
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n") as data,
        closing(Cards(study, clips)) as cards,
    ):
        for item_list in item_lists(study, gaps.rows):
            cards.prefer(item_list)
            data.write(_json_line(item_list, shorten))
        if comparison:
            data.write(_json_line(flipped_items(comparison, opens_first=settings.checkpoints), shorten))
        data.writelines(_json_line(record, shorten) for record in cards.records())
        data.seek(0)
        content["caveats"] += clips.caveats()
        chunks = _template(shorten).generate(
            **content,
            reply_edits=cards.reply_edits,
            check_edits=cards.check_edits,
            data=map(Markup, data),
            style=Markup((_PAGE / "report.css").read_text(encoding="utf-8")),
            script=Markup(script),
            script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        )
        with storage.replacing(page) as file:
            file.writelines(chunk.encode(errors="replace") for chunk in chunks)
    clips.finish()
    on_caveats(content["caveats"])
    return page


def _names_in(study: Study) -> Iterator[str]:
    """Yield the names that the page must keep apart: of models, benchmarks, metrics, items and subsets."""
    for table in study.tables:
        yield from table.key
        for trial in table.trials:
            yield from (trial.item.id, trial.item.source_id, trial.item.subset or "")


def _check_destination(page: Path, *folders: Path) -> None:
    if page.is_dir() or page.parent.is_file():
        raise InputError(f"{page} cannot be written. Name a folder, or a file that ends in .html.")
    for folder in filter(Path.is_file, folders):
        raise InputError(f"{folder} is a file, where the report needs a folder. Choose another --out.")
    if page.is_file():
        with page.open("rb") as file:
            head = file.read(1024)
        if head and _GENERATOR not in head:
            raise InputError(f"{page} exists and is not a kobench report. Choose another --out.")


def _content(
    study: Study, gaps: Gaps, comparison: Comparison | None, settings: ReportSettings
) -> dict[str, Any]:
    """Gather what the page's template is given, apart from the items."""
    board = find_leaderboard(study, seed=settings.seed)
    listening = find_faithfulness(study, seed=settings.seed)
    leading_change = comparison if settings.checkpoints else None
    gaps_first = sorted(gaps.rows, key=gap_tables.prominence, reverse=True)
    figures = {
        "gap": chain(charts.gap_figures(gaps.rows), charts.correction_figures(gaps.rows)),
        "parts": charts.parts_figures(gaps.rows),
        "changes": charts.change_figures(comparison) if comparison else (),
        "slices": charts.slice_figures(gaps_first, unpaired_tables(study, gaps.rows), settings.seed),
        "ranks": charts.rank_figures(gaps.rankings),
        "listening": chain.from_iterable(map(charts.listening_figures, listening.rows)),
        "degraded": charts.degradation_figures(gaps.curves),
        "languages": charts.language_figures(board),
    }
    return {
        "headline": _headline(study, gaps, leading_change, board),
        "caveats": _caveats(study, gaps, leading_change, board, listening.warnings),
        "figures": {section: list(drawn) for section, drawn in figures.items()},
        "gaps": gaps,
        "comparison": comparison,
        "checkpoints": settings.checkpoints,
        "flips": _flip_links(comparison) if comparison else (),
        "board": board,
        "subsets": leaderboard_tables.subset_tables(board),
        "listening": listening.rows,
        "has_items": bool(study.tables),
        "models": _about_models(study),
    }


def _headline(study: Study, gaps: Gaps, changes: Comparison | None, board: Leaderboard) -> headline.Headline:
    if changes:
        return headline.change_headline(changes)
    if gaps.rows:
        return headline.gap_headline(gaps.rows, study.tables)
    return headline.score_headline(board)


def _caveats(
    study: Study, gaps: Gaps, changes: Comparison | None, board: Leaderboard, others: Sequence[str]
) -> list[str]:
    """Every warning about the figures, with those about the headline's own figure first."""
    leading = [max(gaps.rows, key=gap_tables.prominence)] if gaps.rows else []
    warnings, labels = list(gaps.warnings), [gap.sides.label for gap in leading]
    if changes:
        warnings = [*changes.warnings, *warnings]
        labels = [change.label for change in headline.by_concern(changes)[:1]]
    caveats = [
        *(text for text in warnings if text.startswith(tuple(labels))),
        *(caveat.message for gap in leading for caveat in gap.caveats if caveat.code in REMARKS),
        *headline.reply_caveats(study.tables),
        *warnings,
        *(f"{entry.model}: {text}" for entry in board.entries for text in remarks_on([entry.result], 0)),
        *others,
        *board.warnings,
        *sorted(note for member in study.members for note in member.manifest.notes),
    ]
    return list(dict.fromkeys(caveats))


def _flip_links(comparison: Comparison) -> list[tuple[str, dict[str, str]]]:
    """List the changes of most concern, each as a label and the view of Items that shows it."""
    links = []
    for change in headline.by_concern(comparison):
        if change.gated and (change.worse or change.better):
            where = (
                change.benchmark,
                language_name(change.language),
                condition_in_words(condition_of(change)),
            )
            counts = f"{len(change.worse):,} got worse, {len(change.better):,} better"
            label = f"{' · '.join(where)} · {change.metric}: {counts}"
            links.append((label, change_tables.change_view(comparison, change)))
    return links[:_FLIP_LINKS]


def _about_models(study: Study) -> dict[str, list[str]]:
    """List what the Models section says of each model. It names no run, since a model may have many."""
    facts: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for member in study.members:
        manifest = member.manifest
        for name, values in {
            "Benchmarks": [info.name for info in member.benchmarks.values()],
            "Served as": manifest.served_models,
            "System prompt": [manifest.settings.get("presentation", {}).get("system_prompt")],
        }.items():
            facts[member.model][name].update(filter(None, values))
    return {
        model: [f"{name}: {', '.join(sorted(values))}" for name, values in facts[model].items() if values]
        for model in sorted(facts, key=by_name)
    }


def _write_figures(sections: dict[str, list[Figure]], folder: Path) -> tuple[dict[str, Any], list[str]]:
    """Write each figure's files. Returns the figures as the page shows them, by section, and any warning."""
    names = iter(figure_names([figure for section in sections.values() for figure in section]))
    files: dict[Path, Figure] = {}
    drawn: dict[str, Any] = {section: [] for section in sections}
    for section, figures in sections.items():
        for figure in figures:
            name = next(names)
            files |= {folder / f"{name}.svg": figure, folder / f"{name}.pdf": figure}
            drawn[section].append(
                {
                    "title": figure.title,
                    "name": name,
                    "address": quote(f"{folder.name}/{name}"),
                    "narrow": Markup(figure.draw(COLUMN).svg(themed=True)),
                    "wide": isinstance(figure, ForestPlot) and Markup(figure.draw(WIDE).svg(themed=True)),
                }
            )
    # An earlier report's other figures stay, since a paper may include them.
    return drawn, write_figures(files)


def _downloads(table: tables.Table) -> Iterator[tuple[str, str, str]]:
    """Yield each format of a table, with its file's name and an address that holds the file itself.

    A browser would only open a file that lies beside a page on disk, and not save it.
    """
    # The byte order mark is how Excel knows that the Hangul is UTF-8.
    formats = [
        ("CSV", "csv", "text/csv", "\ufeff" + to_csv(table)),
        ("LaTeX", "tex", "application/x-tex", to_latex([table.condensed(without="Link")])),
    ]
    for label, suffix, media_type, text in formats:
        yield (
            label,
            f"{table.name}.{suffix}",
            f"data:{media_type};charset=utf-8,{quote(text, '', errors='replace')}",
        )


def _json_line(record: Any, shorten: PathShortener) -> str:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    if shorten.finds_any(text.replace(r"\n", " ")):
        text = json.dumps(shorten(record), ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # With no `<` in it, nothing that a model wrote can end the script element.
    return text.replace("<", r"\u003c") + "\n"


def _breakable(name: str) -> Markup:
    """Let a model's long name wrap between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[:+/])(?=\S)", name))


def _with_code(text: str) -> Markup:
    """Set in code type the commands that a message puts in backticks."""
    parts = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)


def _template(shorten: PathShortener) -> jinja2.Template:
    """Load the page's template. Every text that it writes has its paths shortened."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=shorten,
    )
    environment.filters.update(
        breakable=lambda name: _breakable(shorten(name)), with_code=lambda text: _with_code(shorten(text))
    )
    environment.globals.update(
        change_tables=change_tables,
        faithfulness_tables=faithfulness_tables,
        gap_tables=gap_tables,
        leaderboard_tables=leaderboard_tables,
        language_name=language_name,
        shown=tables.shown,
        star=tables.STAR,
        version=__version__,
        view_link=lambda **view: view_link(**shorten(view)),
        shorten=shorten,
        downloads=_downloads,
    )
    return environment.get_template("report.html")
