import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KOBENCH_CACHE", str(tmp_path / "kobench-cache"))
