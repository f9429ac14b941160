import os

import pytest


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    """A developer's own keys and servers must never be used by a test."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LABEL_STUDIO_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
