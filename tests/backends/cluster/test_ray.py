"""`--ray` on a real two-node cluster on loopback."""

import json
import os
import secrets
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from importlib.util import find_spec

import pytest
from huggingface_hub.constants import HF_HOME

from kobench.backends.cluster import worker_shapes
from kobench.cli.options import with_ray_address
from kobench.core.content import cache_home
from tests.fakes.openai_server import FakeOpenAI, Hang
from tests.support import COMMAND, ROOT, kobench, unused_port, write_jsonl, write_tone

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason='needs the extra: pip install ".[ray]"')
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
LOOPBACK_ONLY |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}

# Prints the address, then a line of its live actors for each line that it reads.
CLUSTER = """
import json, sys, ray
answers, sys.stdout = sys.stdout, sys.stderr
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "object_store_memory": 100 * 2**20}
cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
cluster.add_node(**node)
cluster.wait_for_nodes()
ray.init(cluster.address, log_to_driver=False)
print(cluster.address, file=answers, flush=True)
for _ in sys.stdin:
    actors = [each for each in ray._private.state.actors().values() if each["State"] == "ALIVE"]
    print(json.dumps({each["Address"]["NodeID"]: each["Pid"] for each in actors}), file=answers, flush=True)
ray.shutdown()
cluster.shutdown()
"""


class TwoNodes:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        assert self.address, "the cluster did not start"

    def workers(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # Without this file, Ray's head would ask cloud metadata services where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    env = (
        os.environ
        | LOOPBACK_ONLY
        | {"HOME": str(home), "HF_HOME": HF_HOME, "KOBENCH_CACHE": str(cache_home())}
    )
    # Ray's workers would otherwise give way to the tests that run beside this one.
    env["RAY_worker_niceness"] = "0"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=env, cwd=home, **pipes) as process:
        yield TwoNodes(process)
        process.stdin.close()


def cached_calls(build):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{build}/cache.sqlite?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM calls WHERE value LIKE '%latency%'").fetchone()[0]
    return 0


@pytest.mark.server
@needs_ray
def test_a_build_equals_a_local_one_though_a_worker_is_killed_midway(cluster, tmp_path):
    command = ["curate", "--source", ROOT / "curation/demo/demo.jsonl", "--limit", 8, "--tts", "espeak"]
    command += ["--asr", "whisper:tiny", "--takes", 1, "--json"]
    kobench(*command, "--out", tmp_path / "local")
    remote = [*COMMAND, *map(str, command), "--out", tmp_path / "ray", "--ray", cluster.address]
    with subprocess.Popen(remote, stdout=subprocess.PIPE, env=os.environ | LOOPBACK_ONLY) as process:
        while not (cached_calls(tmp_path / "ray") and len(workers := cluster.workers()) == 2):
            assert process.poll() is None, "the build ended before both nodes had a worker"
            time.sleep(0.02)
        os.kill(next(iter(workers.values())), signal.SIGKILL)
        assert cached_calls(tmp_path / "ray") < 16
        assert json.loads(process.communicate()[0])["items"] == 8 and process.returncode == 0
    assert (tmp_path / "ray/items.jsonl").read_bytes() == (tmp_path / "local/items.jsonl").read_bytes()


@pytest.mark.server
@needs_ray
def test_degraded_audio_for_a_hosted_model_equals_a_local_runs(cluster, tmp_path):
    rows = [
        {"id": hertz, "audio": write_tone(tmp_path / f"{hertz}.wav", hertz).name, "answer": "x"}
        for hertz in (200, 300)
    ]
    command = [
        "eval",
        "--model",
        "openai:m",
        "--benchmark",
        write_jsonl(tmp_path / "tones.jsonl", rows),
        "--language",
        "en",
    ]
    heard = []
    for where in ([], ["--ray", cluster.address]):
        with FakeOpenAI(lambda _: "x") as server:
            more = [
                "--degrade",
                "white:5",
                "--base-url",
                server.url,
                "--out",
                tmp_path / f"run{len(where)}",
                *where,
            ]
            # Ray ends a process whose cluster has gone, so this one must not join it.
            kobench(*command, *more, env=LOOPBACK_ONLY, own_process=True)
        heard.append({call.audio for call in server.calls})
    assert heard[0] == heard[1] and len(heard[0]) == 4


@pytest.mark.server
@needs_ray
def test_no_cluster_at_the_address_is_one_clear_line(tmp_path):
    command = ["curate", "--source", ROOT / "curation/demo/demo.jsonl", "--tts", "espeak", "--out", tmp_path]
    done = kobench(*command, "--ray", f"127.0.0.1:{unused_port()}", code=1, env=LOOPBACK_ONLY)
    assert "No Ray cluster" in done.stderr


@needs_ray
def test_a_cluster_that_only_a_config_names_is_not_joined(tmp_path):
    address = f"127.0.0.1:{unused_port()}"
    (tmp_path / "theirs.yaml").write_text(f"ray: '{address}'\ntts: espeak\nasr: none\n")
    command = ["curate", "--source", ROOT / "curation/demo/demo.jsonl", "--out", tmp_path / "build"]
    done = kobench(*command, "--config", tmp_path / "theirs.yaml", code=1, env=LOOPBACK_ONLY)
    assert f"pass --ray {address}" in done.stderr


def test_gpus_are_requested_as_resources():
    assert worker_shapes([{"CPU": 16, "GPU": 2}, {"CPU": 8}]) == [{"num_cpus": 8, "num_gpus": 1}] * 2
    assert [shape["num_cpus"] for shape in worker_shapes([{"CPU": 8}, {"CPU": 2}, {}])] == [4, 4, 2]


def test_the_address_may_be_left_out(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    assert with_ray_address(["--ray", "--json", "--ray"]) == ["--ray=local", "--json", "--ray=local"]
    assert with_ray_address(["--ray", "head:6379"]) == ["--ray", "head:6379"]


@pytest.mark.server
@needs_ray
def test_ctrl_c_ends_the_processes_of_a_cluster_that_kobench_started(tmp_path):
    psutil = pytest.importorskip("psutil", reason="needs the [local] extra")
    rows = [{"audio": write_tone(tmp_path / "tone.wav").name, "answer": "x", "language": "en"}]
    command = [*COMMAND, "eval", "--benchmark", write_jsonl(tmp_path / "tone.jsonl", rows), "--ray"]
    command += ["--degrade", "white:5", "--out", tmp_path / "run"]
    with (
        FakeOpenAI(lambda _: Hang()) as server,
        subprocess.Popen([*command, "--model", f"openai:m@{server.url}"]) as process,
    ):
        # The second clip is the degraded one, which a worker made.
        while len({call.audio for call in server.calls}) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        started = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    psutil.wait_procs(started, timeout=10)
    left = [child for child in started if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    names = [" ".join(child.cmdline())[:200] for child in left]
    for child in left:
        child.kill()
    assert len(started) > 2 and names == []
