"""Runs docs/publishing-a-set.md as a reader would."""

from kobench.core.builds import Release
from tests.docs.pages import follow
from tests.support import kobench


def test_the_how_to_builds_and_releases_its_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in follow("publishing-a-set.md", tmp_path):
        kobench(*command)
    items = {item.id: item for item in Release(tmp_path / "release").items()}
    assert len(items) == 10 and {item.subset for item in items.values()} == {"science", "instructions"}
    assert "영하" in items["ice-ko"].spoken and "glossary" in items["wall-ko"].facts.rules
    assert items["word-ko"].constraints[0].arguments == {"keywords": ["광합성"]}
