import pytest

from kobench.core.items import Item
from kobench.curation.translated.translate import apply_provided
from kobench.data.sources import Provided


@pytest.mark.parametrize(
    ("english", "korean", "answers"),
    [
        ("8", "8개", ("8개", "8")),
        ("8", "여덟 개", ("여덟 개", "8")),
        ("1945", "1945년", ("1945년", "1945")),
        ("8", "8", ("8",)),
        ("8", "6개", ("6개",)),
        ("Paris", "파리", ("파리",)),
    ],
)
def test_a_bare_number_stays_right_where_the_translation_states_it(english, korean, answers):
    source = Item(id="a", source_id="a", language="en", question="How many?", answers=(english,))
    target, _ = apply_provided(source, Provided(question="몇 개인가요?", answers=(korean,)), "ko")
    assert target.answers == answers
