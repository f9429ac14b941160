import pytest

from tests.docs.pages import follow
from tests.support import kobench, kobench_json


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the second language's page repeats none of the first one's model calls."""
    return tmp_path_factory.mktemp("tutorial")


@pytest.mark.model
@pytest.mark.parametrize("page", ["tutorial.md", "tutorial.ko.md"])
def test_the_tutorial_ends_in_the_report_that_it_explains(folder, page):
    (folder / "report" / "index.html").unlink(missing_ok=True)
    for command in follow(page, folder):
        kobench(*command, cwd=folder)
    (gap,) = kobench_json("gap", folder / "run")["gaps"]
    assert (gap["pairs"], gap["language_gap"], gap["hearing_gap"]) == (8, 25, None)
    # A doubtful word may be heard otherwise on another processor.
    assert gap["speech_gap"] == pytest.approx(50, abs=12.5)
    assert "Items" in (folder / "report" / "index.html").read_text(encoding="utf-8")
