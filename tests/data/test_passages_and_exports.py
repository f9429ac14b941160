import json

from kobench.annotations.ledger import read_export
from kobench.curation.faithfulness.passages import read_passages
from kobench.curation.settings import BuildSettings


def test_a_bar_separates_the_names_of_a_passages_answer(tmp_path):
    path = tmp_path / "passages.csv"
    path.write_text("passage,question,answer,aliases\n서울에 산다.,어디?,서울 | 한양,Seoul|경성\n", "utf-8")
    (passage,) = read_passages(BuildSettings(out=tmp_path, source=path))
    assert passage.answers == ("서울", "한양", "Seoul", "경성")


def test_a_reviewers_id_saved_as_text_is_the_same_reviewer(tmp_path):
    annotations = [{"completed_by": user} for user in (7, "7", {"id": 7}, "lee@example.org")]
    path = tmp_path / "export.json"
    path.write_text(json.dumps([{"project": 1, "data": {}, "annotations": annotations}]))
    haul = read_export(path, {"7 of project 1": "kim"})
    assert [each.reviewer for each in haul.decisions] == ["kim", "kim", "kim", "lee@example.org"]
