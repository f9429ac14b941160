import asyncio
from functools import partial

import pytest

from kobench.core.builds import Build
from kobench.core.scheduler import Limits
from kobench.curation.building import run_build
from kobench.curation.settings import BuildSettings
from tests.support import write_jsonl


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("kobench.core.scheduler.Limits", partial(Limits, first_wait=0.001))


class Built:
    def __init__(self, folder, summary):
        self.build, self.summary = Build.open(folder), summary
        self.items = {item.id: item for item in self.build.items()}
        self.dropped = {drop.source_id: drop for drop in self.build.dropped()}

    def codes(self, item_id):
        return [flag.code for flag in self.items[item_id].flags]


@pytest.fixture
def curate(tmp_path):
    """Build from rows in this process, with espeak and no recognizer unless the test says otherwise."""

    def run(rows, server=None, voicing=None, **more):
        flags = {
            "source": write_jsonl(tmp_path / "source.jsonl", rows),
            "out": tmp_path / "build",
            "llm": "openai:m" if server and server.chat else None,
            "base_url": server and server.url,
            "tts": "espeak",
            "asr": "none",
        }
        settings = BuildSettings.given(flags | (voicing or {}) | more)
        return Built(settings.out, asyncio.run(run_build(settings)))

    return run
