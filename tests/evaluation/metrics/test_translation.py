"""BLEU's tokenizers."""

import pytest

from kobench.core.errors import MissingExtra
from kobench.evaluation.metrics import translation
from kobench.evaluation.metrics.settings import MetricSettings


def test_a_missing_mecab_names_the_extra(monkeypatch):
    monkeypatch.setattr(translation, "find_spec", lambda module: None)
    with pytest.raises(MissingExtra, match=r"BLEU in Korean .*\[offline\]"):
        translation.Bleu(MetricSettings()).signature("ko")
