"""A version-3 run of the build in `v2`, with a version-2 config. Both have been moved."""

import shutil
from pathlib import Path

import yaml

from tests.support import kobench_json

HERE = Path(__file__).parent


def test_the_run_gives_its_gap_and_its_config_repeats_it_with_no_call(tmp_path):
    run = shutil.copytree(HERE / "v3/run", tmp_path / "run")
    shutil.copytree(HERE / "v2/build", tmp_path / "build")
    (gap,) = kobench_json("gap", run)["gaps"]
    assert (gap["gap"], round(gap["language_gap"])) == (0, 33)

    config = yaml.safe_load((run / "config.yaml").read_bytes()) | {"directory": "."}
    (tmp_path / "moved.yaml").write_text(yaml.safe_dump(config))
    results = kobench_json("eval", "--config", tmp_path / "moved.yaml", "--max-calls", 0)["results"]
    assert [round(each["score"]) for each in results] == [33, 67, 33, 33]
