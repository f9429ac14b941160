"""What the runs show, in plain sentences for the terminal and the page."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from kobench.analysis.changes import Change, Comparison
from kobench.analysis.correction import labels_of
from kobench.analysis.decomposition import Gap
from kobench.analysis.leaderboard import Leaderboard
from kobench.analysis.trials import ScoredTrial, ScoreTable
from kobench.evaluation.metrics.registry import display_name
from kobench.languages.detect import language_name
from kobench.reports.gap_tables import RESCORED, left_out, prominence
from kobench.reports.labels import condition_in_words, condition_of
from kobench.reports.tables import Bounds, Number, number, rounded
from kobench.stats import Difference

_ERROR_RATES = {"cer": "character error rate", "wer": "word error rate"}
# Where the number may not be the model's doing, the headline itself says so. The keys are diagnoses.
_NOT_THE_MODEL = {
    "audio": "but the audio is to blame",
    "failures": "but failed requests leave that open",
    "ungraded": "but replies with no verdict leave that open",
    "blank": "but blank replies leave that open",
    "unparsed": "but unparsed replies leave that open",
    "flagged": "but flagged items leave that open",
    "voices": "but the voices differ in kind",
    "unlike": "but the scores were not measured alike",
    "cut_off": "because replies were cut off",
    "scorer": "but the scorer distorts that",
}
_NAMES_LISTED = 4


@dataclass(frozen=True)
class Headline:
    """The one thing that a reader should take from a command or a report."""

    finding: str
    explanation: str = ""
    # What the finding covers, and what it does not.
    scope: str = ""
    # Each figure's name, value and colour.
    figures: Sequence[tuple[str, Number, str]] = ()


# Gaps


def gap_headline(rows: Sequence[Gap], tables: Sequence[ScoreTable] = ()) -> Headline:
    """Describe the most prominent gap. `tables` tell how much of its benchmark that gap leaves out."""
    row = max(rows, key=prominence)
    gap, language = row.main.gap, language_name(row.language)
    covered = _questions_covered(row, [*tables, *(other.sides.target for other in rows)])
    where = covered + _under(row.condition)
    sentences = [row.diagnosis.message]
    if gap.significant:
        change = -gap.value if row.sides.target.metric.higher_is_better else gap.value
        finding = f"{_differs(row.model, row.metric, change)} in {language} than in English {where}"
    else:
        finding = f"{row.model} shows no clear gap between English and {language} {where}"
        sentences.append(_would_miss("gap", gap, _from_speakers(row)))
    if row.diagnosis.code in _NOT_THE_MODEL:
        finding += f", {_NOT_THE_MODEL[row.diagnosis.code]}"
    figures = [
        ("English", number(row.main.source), "source"),
        (language, number(row.main.target), "target"),
        ("Gap", number(gap), ""),
    ]
    if correction := row.main.corrected:
        figures.append(("Corrected gap", number(correction.gap), ""))
        if row.diagnosis.code == "scorer":
            # That diagnosis gives the corrected gap too.
            sentences.clear()
        sentences.append(
            f"Corrected by {labels_of(correction.by)} on {correction.labelled:,} questions, the gap is "
            f"{number(correction.gap)}."
        )
    return Headline(f"{finding}.", " ".join(sentences), _gap_scope(row, rows), figures)


def _questions_covered(row: Gap, tables: Sequence[ScoreTable]) -> str:
    of_benchmark = (table for table in tables if table.key[:3] == row.sides.target.key[:3])
    asked = len({trial.item.source_id for table in of_benchmark for trial in table.trials})
    compared, whole = len(row.questions[1]), asked + row.sides.target.benchmark.flagged_pairs
    if compared == whole:
        return f"on {row.benchmark}"
    return f"on {compared:,} of the {whole:,} questions of {row.benchmark}"


def _from_speakers(row: Gap) -> str:
    """Count the speakers, if they share the questions: more questions by the same few would not help."""
    speakers = len({trial.item.speaker for trial in row.sides.target.trials})
    return f" from {speakers} speakers or recordings" if 1 < speakers <= row.main.gap.n / 2 else ""


def _gap_scope(row: Gap, rows: Sequence[Gap]) -> str:
    compared = set(row.questions[1])
    subsets = {trial.item.subset for trial in row.sides.target.trials if trial.item.source_id in compared}
    sentences = [
        f"This covers {len(compared):,} {'paired' if row.sides.paired else 'unpaired'} questions"
        f"{_in_subsets(sorted(subsets))}, scored by {row.sides.target.metric_label} "
        f"under {condition_in_words(row.condition)}."
    ]
    if all(row.voices):
        english, other = (", ".join(names) for names in row.voices)
        if english == other:
            sentences.append(f"The voices: {english} in both languages.")
        else:
            sentences.append(f"The voices: {english} in English, {other} in {language_name(row.language)}.")
    if row.sides.source.rescored or row.sides.target.rescored:
        sentences.append(RESCORED)
    if reasons := left_out(row):
        sentences.append(f"Left out: {reasons}.")
    if len(rows) > 1:
        worse = sum(gap.main.gap.significant and gap.main.gap.value > 0 for gap in rows)
        sentences.append(
            f"It is one of {len(rows)} gaps here, not their average. "
            f"The loss outside English is significant in {worse} of them."
        )
    return " ".join(sentences)


# Changes


def by_concern(comparison: Comparison) -> list[Change]:
    """Order the changes: clear losses, then those in a subset or on the way, then clear gains, each by size.

    Controls such as silence come last.
    """

    def concern(row: Change) -> tuple[bool, bool, float, bool, bool, float]:
        verdict = _verdict(row, row.change)
        inner_losses = [row.loss(change.value) for _, change in _inner_changes(row)]
        size = abs(row.change.value) if row.change else -1.0
        worst_loss = size if verdict < 0 else max([0.0, *inner_losses])
        return row.gated, verdict < 0, worst_loss, verdict > 0, bool(inner_losses), size

    return sorted(comparison.changes, key=concern, reverse=True)


def change_headline(comparison: Comparison) -> Headline:
    """Describe the change of most concern. It is called clear exactly when the tables give it a star."""
    first, last = comparison.checkpoints[0], comparison.checkpoints[-1]
    rows = [row for row in by_concern(comparison) if row.change]
    if not rows:
        return Headline(f"{first} and {last} have no scored question in common.")
    row = rows[0]
    assert row.change and row.before and row.after
    where = f"in {language_name(row.language)} on {row.benchmark}{_under(condition_of(row))}"
    baseline = f"that of {first}" if row.metric in _ERROR_RATES else first
    inner = [text for text, _ in sorted(_inner_changes(row), key=lambda pair: -row.loss(pair[1].value))]
    sentences = [f"{len(row.worse):,} of its answers got worse, and {len(row.better):,} better."]
    if row.change.significant:
        finding = f"{_differs(last, row.metric, row.change.value)} than {baseline} {where}{_left_open(row)}."
        sentences += [f"{text[0].upper()}{text[1:]}." for text in inner[:1]]
    elif inner:
        finding = f"{last} is not clearly better or worse than {first} {where}, but {inner[0]}."
    elif any(other.missing for other in comparison.changes):
        finding = f"{last} shows no clear change from {first}, but missing replies leave that open."
    else:
        finding = f"{last} shows no clear change from {first}."
        sentences.append(_would_miss("change", row.change))
    scope = f"This covers {row.pairs:,} questions {where}, scored by {row.metric}."
    verdicts = [_verdict(other, other.change) for other in rows if other.gated]
    if len(verdicts) > 1:
        worse, better = verdicts.count(-1), verdicts.count(1)
        scope += f" Of {len(verdicts)} scores, {worse} got clearly worse and {better} clearly better."
    figures = [
        ("Before", number(row.before), ""),
        ("After", number(row.after), ""),
        ("Change", number(row.change), ""),
    ]
    return Headline(finding, " ".join(sentences), scope, figures)


def _left_open(row: Change) -> str:
    """Give the clause that a clear change needs, if it may not be the model's doing."""
    if row.unlike:
        return f", {_NOT_THE_MODEL['unlike']}"
    if row.missing and _verdict(row, row.change) > 0 and _verdict(row, row.worst) <= 0:
        return ", but missing replies leave that open"
    return ""


def _inner_changes(row: Change) -> Iterator[tuple[str, Difference]]:
    """Describe the changes that the score's interval hides: on the way, in a subset, or in the flips."""
    if row.change and row.lopsided and not row.change.significant:
        yield "far more of its answers got worse than better", row.change
    for step in row.curve[1:-1]:
        if step.change and step.change.significant:
            yield f"on the way, at {step.checkpoint}, it is {_amount(step.change.value)}", step.change
    for part in row.subsets:
        if part.change.significant:
            yield f"in the subset {part.subset} it is {_amount(part.change.value)}", part.change
        elif part.lopsided:
            yield (
                f"{part.worse} of {part.change.n} answers got worse in the subset {part.subset}",
                part.change,
            )


def _verdict(row: Change, change: Difference | None) -> int:
    """1 for a significant gain, -1 for a significant loss, and otherwise 0."""
    if not change or not change.significant:
        return 0
    return -1 if row.loss(change.value) > 0 else 1


# Scores


def score_headline(board: Leaderboard) -> Headline:
    """Describe the leading score, for runs that hold no gap."""
    scored = [entry for entry in board.entries if entry.result.score is not None]
    if not scored and board.retrievals:
        retrieval = board.retrievals[0]
        return Headline(f"Speech-to-speech retrieval by {retrieval.model} on {retrieval.benchmark}.")
    if not scored:
        return Headline("These runs hold no score under speech or text.")
    entry = min(scored, key=lambda entry: (condition_of(entry.result) != "speech", entry.rank != 1))
    result = entry.result
    metric = _ERROR_RATES.get(result.metric) or display_name(result.metric, result.signature)
    score = Number(result.score or 0, result.ci95)
    finding = (
        f"{entry.model} scores {score.text} by {metric} on {result.benchmark} in "
        f"{language_name(result.language)}{_under(condition_of(result))}"
    )
    if result.bounds and (result.errors or result.unscored):
        finding += f", or {Bounds(*result.bounds)} with the replies that have no score"
    scope = (
        f"This covers {result.n:,} items{_in_subsets(list(result.subsets))}; its 95% interval is "
        f"{score.interval or 'unknown'}."
    )
    if len(scored) > 1:
        scope += f" It is one of {len(scored)} scores on this page, not their average."
    no_gap = "No gap is shown: that needs one model on one benchmark, in English and in another language."
    return Headline(f"{finding}.", no_gap, scope)


def reply_caveats(tables: Sequence[ScoreTable]) -> Iterator[str]:
    """Count the failed, blank and cut-off replies, each once however many metrics scored it."""

    def counted(marked: Callable[[ScoredTrial], bool]) -> str:
        replies = {
            (table.model, table.language, table.benchmark.name, trial.item.id, trial.condition)
            for table in tables
            for trial in filter(marked, table.trials)
        }
        counts = sorted(Counter(reply[:2] for reply in replies).items())
        return "; ".join(f"{n:,} of {model} in {language_name(code)}" for (model, code), n in counts)

    if failed := counted(lambda trial: trial.doubt == "failed"):
        yield f"Failed requests: {failed}. They are in no score; the tables give the bounds that they leave."
    if blank := counted(lambda trial: trial.doubt == "blank"):
        yield f"Blank replies: {blank}. They count as wrong; the tables give the bounds that they leave."
    if cut_off := counted(lambda trial: trial.reply.truncated):
        yield f"Replies cut off at the token limit: {cut_off}. They are scored as they are."


# Wording


def _would_miss(noun: str, figure: Difference, source: str = "") -> str:
    """Say how large a gap or change could have gone unseen."""
    size = f"any {noun}"
    if figure.detectable and figure.detectable < 100:
        size = f"a {noun} under {figure.detectable:.0f} points"
    return f"With {figure.n:,} questions{source}, {size} would often be missed."


def _amount(change: float) -> str:
    return f"{rounded(abs(change))} points {'higher' if change > 0 else 'lower'}"


def _differs(model: str, metric: str, change: float) -> str:
    if metric in _ERROR_RATES:
        return f"The {_ERROR_RATES[metric]} of {model} is {_amount(change)}"
    return f"{model} scores {_amount(change)}"


def _under(condition: str) -> str:
    return "" if condition == "speech" else f" under {condition_in_words(condition)}"


def _in_subsets(names: Sequence[str]) -> str:
    names = [name for name in names if name]
    if len(names) > _NAMES_LISTED:
        return f" in {len(names)} subsets"
    return f" ({', '.join(names)})" if names else ""
