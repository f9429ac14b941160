"""What the runs show, in plain sentences for the terminal and the page."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from kobench.analysis.changes import Change, Comparison
from kobench.analysis.decomposition import Gap
from kobench.analysis.diagnosis import labels_of
from kobench.analysis.leaderboard import Leaderboard
from kobench.analysis.sheets import Outcome, Sheet
from kobench.languages.detect import language_name
from kobench.reports.gap_tables import RESCORED, left_out
from kobench.reports.labels import condition_in_words, condition_of
from kobench.reports.tables import Number, number, rounded

_ERROR_RATES = {"cer": "character error rate", "wer": "word error rate"}
# Where the number is not the model's doing, the headline itself says so.
_NOT_THE_MODEL = {
    "audio": "but the audio is to blame",
    "failures": "but failed requests leave that open",
    "cut_off": "because replies were cut off",
    "scorer": "but the scorer distorts that",
}
_NAMES_LISTED = 4


@dataclass(frozen=True)
class Headline:
    finding: str
    explanation: str = ""
    # What the finding covers, and what it does not.
    scope: str = ""
    # Each figure's name, value and colour.
    figures: Sequence[tuple[str, Number, str]] = ()


def prominence(row: Gap) -> tuple[bool, bool, bool, float]:
    """Highest for the widest significant gap. Accuracies and error rates are never ranked together."""
    sheet = row.sides.target
    return not sheet.is_measure, row.main.gap.significant, sheet.is_accuracy, row.main.gap.value


def gap_headline(rows: Sequence[Gap], sheets: Sequence[Sheet] = ()) -> Headline:
    """Of the most prominent gap. `sheets` tell how much of its benchmark that gap leaves out."""
    row = max(rows, key=prominence)
    gap, language = row.main.gap, language_name(row.language)
    kin = [
        each
        for each in (*sheets, *(other.sides.target for other in rows))
        if each.key[:3] == row.sides.target.key[:3]
    ]
    whole = len({outcome.item.source_id for sheet in kin for outcome in sheet.outcomes})
    compared = len(row.questions[1])
    where = (
        f"on {row.benchmark}"
        if compared == whole
        else f"on {compared:,} of the {whole:,} questions of {row.benchmark}"
    )
    where += _under(row.condition)
    finding = (
        _differs(row.model, row.metric, -gap.value if row.sides.target.metric.higher_is_better else gap.value)
        + f" in {language} than in English {where}"
        if gap.significant
        else f"{row.model} shows no clear gap between English and {language} {where}"
    )
    explanation = row.diagnosis.message
    if not gap.significant:
        reach = f"a gap under {gap.detectable:.0f} points" if gap.detectable else "any gap"
        explanation += f" With {gap.n:,} questions, {reach} would often be missed."
    figures = [
        ("English", number(row.main.source), "source"),
        (language, number(row.main.target), "target"),
        ("Gap", number(gap), ""),
    ]
    if correction := row.main.corrected:
        figures.append(("Corrected gap", number(correction.gap), ""))
        explanation = ("" if row.diagnosis.code == "scorer" else f"{explanation} ") + (
            f"Corrected by {labels_of(correction.by)} on {correction.labelled:,} questions, the gap is "
            f"{number(correction.gap)}."
        )
    clause = _NOT_THE_MODEL.get(row.diagnosis.code)
    return Headline(
        f"{finding}, {clause}." if clause else f"{finding}.", explanation, _scope(row, rows), figures
    )


def by_concern(comparison: Comparison) -> list[Change]:
    """Clear losses first, the largest first, then clear gains. Controls such as silence come last."""

    def concern(each: Change) -> tuple[bool, bool, bool, float]:
        return each.gated, _clear(each) < 0, _clear(each) > 0, abs(each.change.value) if each.change else -1

    return sorted(comparison.changes, key=concern, reverse=True)


def change_headline(comparison: Comparison) -> Headline:
    first, last = comparison.checkpoints[0], comparison.checkpoints[-1]
    changes = [each for each in by_concern(comparison) if each.change]
    if not changes:
        return Headline(f"{first} and {last} have no scored question in common.")
    row = changes[0]
    assert row.change and row.before and row.after
    where = f"in {language_name(row.language)} on {row.benchmark}{_under(condition_of(row))}"
    before = f"that of {first}" if row.metric in _ERROR_RATES else first
    finding = (
        f"{_differs(last, row.metric, row.change.value)} than {before} {where}."
        if _clear(row)
        else f"{last} shows no clear change from {first}."
    )
    scope = f"This covers {row.pairs:,} questions {where}, scored by {row.metric}."
    if len(verdicts := [_clear(each) for each in changes if each.gated]) > 1:
        worse, better = verdicts.count(-1), verdicts.count(1)
        scope += f" Of {len(verdicts)} scores, {worse} got clearly worse and {better} clearly better."
    return Headline(
        finding,
        f"{len(row.worse):,} of its answers got worse, and {len(row.better):,} better.",
        scope,
        [
            ("Before", number(row.before), ""),
            ("After", number(row.after), ""),
            ("Change", number(row.change), ""),
        ],
    )


def score_headline(board: Leaderboard) -> Headline:
    """For runs that hold no gap."""
    scored = [entry for entry in board.entries if entry.result.score is not None]
    if not scored:
        for each in board.retrievals:
            return Headline(f"Speech-to-speech retrieval by {each.model} on {each.benchmark}.")
        return Headline("These runs hold no score under speech or text.")
    entry = min(scored, key=lambda entry: (condition_of(entry.result) != "speech", entry.rank != 1))
    result, metric = entry.result, _ERROR_RATES.get(entry.result.metric, entry.result.metric)
    score = Number(result.score or 0, result.ci95)
    others = f" It is one of {len(scored)} scores on this page, not their average." * (len(scored) > 1)
    return Headline(
        f"{entry.model} scores {score.text} by {metric} on {result.benchmark} in "
        f"{language_name(result.language)}{_under(condition_of(result))}.",
        "No gap is shown: that needs one model on one benchmark, in English and in another language.",
        f"This covers {result.n:,} items{_in_subsets(list(result.subsets))}; its 95% interval is "
        f"{score.interval or 'unknown'}.{others}",
    )


def reply_caveats(sheets: Sequence[Sheet]) -> Iterator[str]:
    """Failed and cut-off replies under any condition, each counted once however many metrics scored it."""

    def counted(marked: Callable[[Outcome], bool]) -> str:
        trials = {
            (sheet.model, sheet.language, sheet.benchmark.name, each.item.id, each.condition)
            for sheet in sheets
            for each in filter(marked, sheet.outcomes)
        }
        counts = sorted(Counter(trial[:2] for trial in trials).items())
        return "; ".join(f"{n:,} of {model} in {language_name(code)}" for (model, code), n in counts)

    if failed := counted(lambda outcome: outcome.status == "error"):
        yield f"Failed requests: {failed}. They are in no score; the tables give the bounds that they leave."
    if cut_off := counted(lambda outcome: outcome.reply.truncated):
        yield f"Replies cut off at the token limit: {cut_off}. They are scored as they are."


def _scope(row: Gap, rows: Sequence[Gap]) -> str:
    compared = set(row.questions[1])
    subsets = {each.item.subset for each in row.sides.target.outcomes if each.item.source_id in compared}
    sentences = [
        f"This covers {len(compared):,} {'paired' if row.sides.paired else 'unpaired'} questions"
        f"{_in_subsets(sorted(subsets))}, scored by {row.metric} under {condition_in_words(row.condition)}."
    ]
    if all(row.voices):
        english, other = (", ".join(names) for names in row.voices)
        sentences.append(f"The voices: {english} in English, {other} in {language_name(row.language)}.")
    if row.sides.source.rescored or row.sides.target.rescored:
        sentences.append(RESCORED)
    if reasons := left_out(row):
        sentences.append(f"Left out: {reasons}.")
    if len(rows) > 1:
        worse = sum(each.main.gap.significant and each.main.gap.value > 0 for each in rows)
        sentences.append(
            f"It is one of {len(rows)} gaps here, not their average. "
            f"The loss outside English is significant in {worse} of them."
        )
    return " ".join(sentences)


def _clear(row: Change) -> int:
    """1 for a gain and -1 for a loss whose interval excludes 0, which is also what the gate asks."""
    low, high = row.change.ci95 if row.change else (0, 0)
    return ((low > 0) - (high < 0)) * (1 if row.higher_is_better else -1)


def _differs(model: str, metric: str, change: float) -> str:
    amount = f"{rounded(abs(change))} points {'higher' if change > 0 else 'lower'}"
    rate = _ERROR_RATES.get(metric)
    return f"The {rate} of {model} is {amount}" if rate else f"{model} scores {amount}"


def _under(condition: str) -> str:
    return "" if condition == "speech" else f" under {condition_in_words(condition)}"


def _in_subsets(names: Sequence[str]) -> str:
    names = [name for name in names if name]
    if len(names) > _NAMES_LISTED:
        return f" in {len(names)} subsets"
    return f" ({', '.join(names)})" if names else ""
