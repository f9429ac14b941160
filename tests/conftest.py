import os

import pytest


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    """A developer's own keys and servers must never be used by a test."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LABEL_STUDIO_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that neither worker is left alone with one at the end."""
    longest = ("test_real_server.py", "test_faults.py", "test_review_kills.py", "test_ray.py")
    items.sort(key=lambda item: item.path.name not in longest)
