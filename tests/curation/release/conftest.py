"""Keeps every request of the Hub's libraries on this machine, whichever default address they hold."""

import datasets
import httpx2
import huggingface_hub
import pytest
from huggingface_hub import constants
from huggingface_hub.utils._http import default_client_factory

from tests.fakes.hub_upload_server import FakeHubUploads


class OnlyTo(httpx2.HTTPTransport):
    """Refuses, before any name is looked up, a request to a server that the test has not allowed."""

    def __init__(self):
        super().__init__()
        self.allowed, self.refused = set(), []

    def handle_request(self, request):
        if f"{request.url.scheme}://{request.url.netloc.decode()}" not in self.allowed:
            self.refused.append(str(request.url))
            raise RuntimeError(f"A test tried to reach {request.url}")
        return super().handle_request(request)


@pytest.fixture(autouse=True)
def hub_transport(monkeypatch):
    """Both libraries send everything through one client. They swallow some errors, so refusals are listed."""
    transport = OnlyTo()
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    # Xet has a client of its own.
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=transport, trust_env=False))
    yield transport
    huggingface_hub.set_client_factory(default_client_factory)
    assert not transport.refused


@pytest.fixture
def hub(hub_transport, monkeypatch):
    with FakeHubUploads("hf_right") as server:
        hub_transport.allowed.add(server.url)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        # The library makes this from the endpoint once, when it is imported.
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", server.token)
        yield server
