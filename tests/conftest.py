import os
import socket

import pytest

from kobench.core import trust

HOSTED_SERVICES = (
    "openai.com",
    "anthropic.com",
    "googleapis.com",
    "openrouter.ai",
    "aliyuncs.com",
    "bing.com",
)


@pytest.fixture(autouse=True, scope="session")
def own_settings_are_trusted(tmp_path_factory):
    """Tests write their own settings. The record of code already run is kept out of the developer's home."""
    with pytest.MonkeyPatch.context() as patch, trust.everything():
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    """A developer's own keys and servers must never be used by a test."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "LABEL_STUDIO_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_hosted_services(monkeypatch):
    """A test that loses its loopback address must fail, and not fall back to the service's own."""
    resolve = socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if any(domain in str(host) for domain in HOSTED_SERVICES):
            pytest.fail(f"This test tried to reach {host}.")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that neither worker is left alone with one at the end."""
    longest = ("test_real_server.py", "test_faults.py", "test_review_kills.py", "test_ray.py")
    items.sort(key=lambda item: item.path.name not in longest)
