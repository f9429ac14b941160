"""The HTML report: one page that works offline, with its audio and its figures in folders beside it."""

import base64
import hashlib
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from kobench import __version__
from kobench.analysis.changes import Comparison, compare_models
from kobench.analysis.diagnosis import REMARKS
from kobench.analysis.faithfulness import find_faithfulness
from kobench.analysis.gaps import Gaps, find_gaps
from kobench.analysis.leaderboard import find_leaderboard
from kobench.analysis.study import Study
from kobench.core import storage
from kobench.core.errors import InputError
from kobench.core.runs import Run
from kobench.evaluation.results import remarks_on
from kobench.languages.detect import language_name
from kobench.reports import change_tables, charts, explorer, gap_tables, headline, leaderboard_tables, tables
from kobench.reports.clips import MOST_ALTERED, Clips
from kobench.reports.faithfulness_tables import faithfulness_tables
from kobench.reports.files import figure_names, write_figures
from kobench.reports.labels import by_name, condition_in_words, condition_of, view_link
from kobench.reports.plots import COLUMN, WIDE, Figure, Rows

_PAGE = Path(__file__).with_name("page")
_GENERATOR = b'<meta name="generator" content="kobench'
_FLIP_LINKS = 4


@dataclass(frozen=True)
class ReportSettings:
    audio: bool = True
    degraded_clips: int = MOST_ALTERED
    # The runs are checkpoints of one model, earliest first.
    checkpoints: bool = False
    include_changed: bool = False
    seed: int = 0


def write_report(
    runs: Sequence[Run],
    out: Path,
    settings: ReportSettings | None = None,
    on_caveats: Callable[[list[str]], None] = lambda _: None,
) -> Path:
    """Write `out/index.html`, or `out` itself if it ends in `.html`."""
    settings = settings or ReportSettings()
    page, prefix = (
        (out, f"{out.stem}-") if out.suffix.lower() in (".html", ".htm") else (out / "index.html", "")
    )
    clips_folder, figures_folder = (page.with_name(prefix + name) for name in ("clips", "figures"))
    _check_destination(page, clips_folder, figures_folder)
    study = Study.of(runs)
    gaps = find_gaps(study, include_changed=settings.include_changed, seed=settings.seed)
    content = _content(study, gaps, _comparison(study, runs, settings), settings)
    figures = [figure for section in content["figures"].values() for figure in section]
    names = figure_names(figures)
    named = zip(names, figures, strict=True)
    # An earlier report's other figures stay, since a paper may include them.
    files = {figures_folder / f"{name}.{kind}": figure for name, figure in named for kind in ("svg", "pdf")}
    content["caveats"] += write_figures(files)
    content["figures"] = _drawn(content["figures"], iter(names), figures_folder)
    clips = Clips(clips_folder, wanted=settings.audio, most_altered=settings.degraded_clips)
    script = (_PAGE / "report.js").read_text(encoding="utf-8")
    # The items wait on disk, since the top of the page must say which of their clips are missing.
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="\n") as data:
        data.writelines(
            map(_json_line, chain(explorer.views(study, gaps.rows), explorer.entries(study, clips)))
        )
        data.seek(0)
        content["caveats"] += clips.caveats()
        chunks = _template().generate(
            **content,
            data=map(Markup, data),
            style=Markup((_PAGE / "report.css").read_text(encoding="utf-8")),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        with storage.replacing(page) as file:
            file.writelines(chunk.encode(errors="replace") for chunk in chunks)
    clips.finish()
    on_caveats(content["caveats"])
    return page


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


def _comparison(study: Study, runs: Sequence[Run], settings: ReportSettings) -> Comparison | None:
    """Without --checkpoints, only two models, or names that differ in numbers alone, are compared."""
    names = {member.run.folder.resolve(): member.model for member in study.members if member.manifest.results}
    models = list(dict.fromkeys(filter(None, (names.get(run.folder.resolve()) for run in runs))))
    if settings.checkpoints:
        if len(models) < 2:
            raise InputError("--checkpoints needs the runs of at least two checkpoints, earliest first.")
        return compare_models(study, models, seed=settings.seed)
    if len(models) < 2 or (len(models) > 2 and len({re.sub(r"\d+", "", name) for name in models}) > 1):
        return None
    models.sort(key=by_name)
    comparison = compare_models(study, models, seed=settings.seed)
    return comparison if any(each.change for each in comparison.changes) else None


def _content(
    study: Study, gaps: Gaps, comparison: Comparison | None, settings: ReportSettings
) -> dict[str, Any]:
    board, listening = (
        find_leaderboard(study, seed=settings.seed),
        find_faithfulness(study, seed=settings.seed),
    )
    changes = comparison if settings.checkpoints else None
    leading = [max(gaps.rows, key=headline.prominence)] if gaps.rows else []
    warnings = [*(changes.warnings if changes else ()), *gaps.warnings]
    # Those about the headline's own figure come first.
    subjects = headline.by_concern(changes)[:1] if changes else [row.sides for row in leading]
    labels = tuple(each.label for each in subjects)
    caveats = [
        *(text for text in warnings if text.startswith(labels)),
        *(each.message for row in leading for each in row.caveats if each.code in REMARKS),
        *headline.reply_caveats(study.sheets),
        *warnings,
        *(f"{entry.model}: {text}" for entry in board.entries for text in remarks_on([entry.result], 0)),
        *listening.warnings,
        *board.warnings,
        *sorted(note for member in study.members for note in member.manifest.notes),
    ]
    gaps_first = sorted(gaps.rows, key=headline.prominence, reverse=True)
    figures = {
        "gap": chain(charts.gap_figures(gaps.rows), charts.correction_figures(gaps.rows)),
        "parts": charts.parts_figures(gaps.rows),
        "changes": charts.change_figures(comparison) if comparison else (),
        "slices": charts.slice_figures(gaps_first, explorer.unpaired_sheets(study, gaps.rows), settings.seed),
        "ranks": charts.rank_figures(gaps.rankings),
        "listening": chain.from_iterable(map(charts.listening_figures, listening.rows)),
        "degraded": charts.degradation_figures(gaps.curves),
        "languages": charts.language_figures(board),
    }
    return {
        "headline": headline.change_headline(changes)
        if changes
        else headline.gap_headline(gaps.rows, study.sheets)
        if gaps.rows
        else headline.score_headline(board),
        "caveats": list(dict.fromkeys(caveats)),
        "figures": {section: list(own) for section, own in figures.items()},
        "gaps": gaps,
        "comparison": comparison,
        "checkpoints": settings.checkpoints,
        "flips": _flip_links(comparison) if comparison else (),
        "board": board,
        "subsets": leaderboard_tables.subset_tables(board),
        "listening": listening.rows,
        "has_items": bool(study.sheets),
        "models": _about_models(study),
    }


def _flip_links(comparison: Comparison) -> list[tuple[str, str]]:
    flipped = [each for each in headline.by_concern(comparison) if each.gated and (each.worse or each.better)]
    return [
        (
            f"{each.benchmark} · {language_name(each.language)} · "
            f"{condition_in_words(condition_of(each))} · "
            f"{each.metric}: {len(each.worse):,} got worse, {len(each.better):,} better",
            view_link(**change_tables.change_view(comparison, each)),
        )
        for each in flipped[:_FLIP_LINKS]
    ]


def _about_models(study: Study) -> dict[str, list[str]]:
    """No run is named, so that the page does not depend on how the replies were split into runs."""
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


def _drawn(sections: dict[str, list[Figure]], names: Iterator[str], folder: Path) -> dict[str, Any]:
    def drawn(figure: Figure, name: str) -> dict[str, Any]:
        return {
            "title": figure.title,
            "name": name,
            "address": quote(f"{folder.name}/{name}"),
            "narrow": Markup(figure.draw(COLUMN).svg(themed=True)),
            "wide": isinstance(figure, Rows) and Markup(figure.draw(WIDE).svg(themed=True)),
        }

    return {section: [drawn(figure, next(names)) for figure in own] for section, own in sections.items()}


def _json_line(record: Iterable[Any]) -> str:
    text = json.dumps(record, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    # With no `<` in it, nothing that a model wrote can end the script element.
    return text.replace("<", r"\u003c") + "\n"


def _breakable(name: str) -> Markup:
    """Lets a model's long name wrap between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[:+/])(?=\S)", name))


def _with_code(text: str) -> Markup:
    """Messages put a command in backticks."""
    parts = enumerate(re.split(r"`([^`]+)`", text))
    return Markup().join(Markup("<code>{}</code>").format(part) if n % 2 else part for n, part in parts)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGE),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(breakable=_breakable, with_code=_with_code)
    environment.globals.update(
        change_tables=change_tables,
        faithfulness_tables=faithfulness_tables,
        gap_tables=gap_tables,
        leaderboard_tables=leaderboard_tables,
        language_name=language_name,
        shown=tables.shown,
        star=tables.STAR,
        version=__version__,
        view_link=view_link,
    )
    return environment.get_template("report.html")
