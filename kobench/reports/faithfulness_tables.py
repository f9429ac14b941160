"""The tables of `kobench faithfulness`."""

from collections.abc import Sequence

from kobench.analysis.faithfulness import Listening
from kobench.core.items import letter
from kobench.reports.tables import STAR, Table, about

_ITEMS_PRINTED = 10


def faithfulness_tables(rows: Sequence[Listening], *, every_item: bool = True) -> list[Table]:
    """Make every table of `kobench faithfulness`. Without `every_item`, long lists are cut short."""
    return [
        controls_table(rows),
        altered_facts_table(rows),
        evidence_table(rows),
        positions_table(rows),
        rotations_table(rows),
        blind_items_table(rows, None if every_item else _ITEMS_PRINTED),
        _findings_table(rows),
    ]


def controls_table(rows: Sequence[Listening]) -> Table:
    """Tabulate the score with the right audio against that with silence or another item's."""
    cells = [
        {
            **about(row),
            "Control": control.control,
            "With audio": control.speech.value,
            "Control score": control.without.value,
            "Chance": control.chance,
            "Worse by": control.loss,
            "Needs audio, %": control.needs_audio,
            "n": control.loss.n,
            "Left out": control.left_out or None,
        }
        for row in rows
        for control in row.controls
    ]
    return Table.of("controls", "Without the right audio", cells, [STAR], keys=5)


def altered_facts_table(rows: Sequence[Listening]) -> Table:
    """Tabulate how often the model follows audio that contradicts what it knows."""
    cells = [
        {
            **about(row),
            "Items": facts.items,
            "Known": facts.known,
            "Follows audio, %": facts.follows_audio,
            "Keeps memory, %": facts.keeps_memory,
            "Right on original, %": facts.right_on_original,
            "Left out": facts.left_out or None,
        }
        for row in rows
        if (facts := row.altered_facts)
    ]
    note = "Known: answered rightly under silence. The shares are of those items."
    return Table.of("altered-facts", "Altered facts (SCA-QA)", cells, [note], keys=4)


def evidence_table(rows: Sequence[Listening]) -> Table:
    """Tabulate the score by the quarter of the clip that holds the answer."""
    cells = []
    for row in rows:
        if evidence := row.evidence:
            scores = {quarter.quartile: quarter.score for quarter in evidence.quartiles}
            cells.append(
                {
                    **about(row),
                    **{f"Quarter {index}": scores.get(index) for index in (1, 2, 3, 4)},
                    "Second half worse by": evidence.late_loss,
                    "n": " / ".join(str(scores[index].n if index in scores else 0) for index in (1, 2, 3, 4)),
                    "Left out": evidence.left_out or None,
                }
            )
    return Table.of("evidence", "Score by where the evidence is (PA-QA)", cells, keys=4)


def positions_table(rows: Sequence[Listening]) -> Table:
    """Tabulate how often each option's position was chosen."""
    cells = [
        {
            **about(row),
            "Condition": bias.condition,
            "Option": letter(position.position - 1),
            "Chosen, %": position.chosen,
            "Keys, %": position.keyed,
            "Excess": position.excess,
            "Accuracy with the key there": position.accuracy,
        }
        for row in rows
        for bias in row.position_bias
        for position in bias.positions
    ]
    return Table.of("positions", "Position bias", cells, keys=6)


def rotations_table(rows: Sequence[Listening]) -> Table:
    """Tabulate how often the choice stays the same when the options are rotated."""
    cells = [
        {
            **about(row),
            "Condition": bias.condition,
            "Same option, %": bias.consistent,
            "Always right, %": bias.always_right,
            "n": bias.consistent.n,
        }
        for row in rows
        for bias in row.position_bias
    ]
    return Table.of("rotations", "Across every rotation of the options", cells, keys=5)


def blind_items_table(rows: Sequence[Listening], most: int | None) -> Table:
    """List the items that were answered rightly without their audio, up to `most` for each model."""
    cells = [
        {**about(row), "Item": item.id, "Trials": item.trials, "Lucky guess, %": item.chance}
        for row in rows
        for item in row.answerable_without_audio[:most]
    ]
    notes = ["Right in every trial without its audio. One trial can be luck: add a control, prompt or model."]
    if (total := sum(len(row.answerable_without_audio) for row in rows)) > len(cells):
        notes.append(
            f"Showing {len(cells)} of {total}. `kobench faithfulness --out FILE.csv` writes them all."
        )
    return Table.of("answerable", "Answerable without listening", cells, notes, keys=4)


def _findings_table(rows: Sequence[Listening]) -> Table:
    cells = [{**about(row), "Finding": finding.message} for row in rows for finding in row.findings]
    return Table.of("findings", "Findings", cells, keys=4)
