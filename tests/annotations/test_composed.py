"""Sets from `kobench compose`, whose languages are not translations that one form shows together."""

import csv

from kobench.annotations import builds
from kobench.annotations.ledger import SampleRequest
from kobench.core.builds import needs_review
from tests.annotations.support import FLAG, counts, english, items_of, korean, make_build, pull


def exported(build, path, sample):
    builds.export(build, path, SampleRequest(sample))
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def accept(build, path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"decision": "accept"} for row in rows)
    return pull(build, file=path, reviewer="kim")


def test_an_english_doubt_is_settled_only_by_someone_who_was_shown_it(tmp_path):
    item = korean(1, instruction="어디인가요?", flags=(FLAG,))
    build = make_build(
        tmp_path / "build", [item, english(item, instruction="Where?", flags=(FLAG,))], "native"
    )
    rows = {row["id"]: row for row in exported(build, tmp_path / "sheet.csv", 0)}
    assert rows.keys() == {"q1-ko", "q1-en"}
    assert counts(accept(build, tmp_path / "ko.csv", [rows["q1-ko"]])) == (1, 0, 0, 1)
    assert needs_review(items_of(build)["q1-en"])
    assert counts(accept(build, tmp_path / "en.csv", [rows["q1-en"]])) == (2, 0, 0, 0)
    assert not any(map(needs_review, build.items()))


def test_a_reviewer_is_told_that_a_fact_is_false_on_purpose(tmp_path):
    item = korean(1, instruction="수도는?", answers=("대구",), metadata={"original_answers": ["서울"]})
    [row] = exported(make_build(tmp_path / "build", [item], "native"), tmp_path / "sheet.csv", "all")
    assert "false on purpose" in row["context"] and "서울" in row["context"]
