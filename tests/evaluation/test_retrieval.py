import asyncio
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kobench.core.errors import InputError
from kobench.core.runs import Run, RunManifest
from kobench.core.scheduler import Lane
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from kobench.evaluation.encoders import hits, run_retrieval
from tests.support import kobench, kobench_json, write_jsonl, write_tone


class Pitches:
    """An encoder that knows a tone by its pitch, in hundreds of hertz. A deaf one hears them all alike."""

    lane = Lane("pitches", local_slots=1)

    def __init__(self, deaf=False):
        self.identity, self.calls = {"deaf": deaf}, 0

    def frames(self, clip):
        self.calls += 1
        hundreds = round(np.abs(np.fft.rfft(clip.samples, clip.rate)).argmax() / 100)
        return np.eye(40, dtype=np.float32)[[0 if self.identity["deaf"] else hundreds]]

    async def close(self):
        pass


def rows(tmp_path, language, pitches, **more):
    seconds = {"en": 0.2, "ko": 0.3, "ja": 0.4}[language]
    return [
        {
            "id": f"{number}",
            "language": language,
            "question": f"{language} {pitch}",
            "answer": "x",
            "audio": str(write_tone(tmp_path / f"{language}{pitch}.wav", 100 * pitch, seconds)),
            **more,
        }
        for number, pitch in enumerate(pitches)
    ]


def retrieve(tmp_path, table, encoder):
    benchmarks = load_benchmarks(BenchmarkSpec(names=(str(write_jsonl(tmp_path / "b.jsonl", table)),)))
    found = asyncio.run(run_retrieval("pitches", encoder, benchmarks, tmp_path / "run"))
    return {(pair.query_language, pair.target_language): pair for pair in found.pairs}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=5), st.integers(1, 6))
def test_a_tie_earns_its_mean_over_every_order(candidates, top):
    right = [index for index, (_, is_right) in enumerate(candidates) if is_right or index == 0]
    orders = [sorted(order, key=lambda i: candidates[i][0]) for order in permutations(range(len(candidates)))]
    expected = np.mean([bool({*order[:top]} & {*right}) for order in orders])
    targets = [(1, distance) for distance, _ in candidates]
    assert hits([(1, 0)], targets, [right], [top])[0, 0] == pytest.approx(expected)


def test_every_ordered_pair_is_scored_cached_and_reported(tmp_path):
    pitches = list(range(3, 13))
    swapped = [4, 3, *pitches[2:]]
    table = [*rows(tmp_path, "en", pitches), *rows(tmp_path, "ko", pitches), *rows(tmp_path, "ja", swapped)]
    encoder = Pitches()
    pairs = retrieve(tmp_path, table, encoder)
    assert {key: pair.top1 for key, pair in pairs.items()} == {
        key: 80 if "ja" in key else 100 for key in permutations(("en", "ko", "ja"), 2)
    }
    pair = pairs["en", "ja"]
    assert (pair.n, pair.chance_top1, pair.chance_top5) == pytest.approx((10, 10, 50))
    assert pair.top1_ci95[0] < 80 < pair.top1_ci95[1]
    assert retrieve(tmp_path, table, encoder) == pairs and encoder.calls == 30
    assert len(kobench_json("leaderboard", tmp_path / "run")["retrieval"][0]["pairs"]) == 6
    kobench("report", tmp_path / "run", "--out", tmp_path / "r.html")
    assert "Retrieval, top-1" in (tmp_path / "r.html").read_text(encoding="utf-8")
    for pair in retrieve(tmp_path, table, Pitches(deaf=True)).values():
        assert (pair.top1, pair.top5) == pytest.approx((pair.chance_top1, pair.chance_top5))


def test_repeated_clips_count_once_and_changed_items_not_at_all(tmp_path):
    english, korean = rows(tmp_path, "en", [3, 3, 4, 5, 6]), rows(tmp_path, "ko", [3, 3, 4, 5, 9])
    korean[-1]["meaning_changed"] = True
    pair = retrieve(tmp_path, english + korean, Pitches())["ko", "en"]
    assert (pair.n, pair.top1, pair.chance_top1, pair.chance_top5) == pytest.approx((3, 100, 100 / 3, 100))
    assert "2 clips repeat another clip" in " ".join(Run(tmp_path / "run").manifest().notes)


def test_audio_that_both_languages_share_is_no_parallel_audio(tmp_path):
    english = rows(tmp_path, "en", [3, 4, 5])
    with pytest.raises(InputError, match="very same audio"):
        retrieve(tmp_path, english + [row | {"language": "ko"} for row in english], Pitches())


def test_another_run_is_never_overwritten(tmp_path):
    Run(tmp_path / "run").save(RunManifest(model="paid"))
    with pytest.raises(InputError, match="another command"):
        retrieve(tmp_path, rows(tmp_path, "en", [3, 4]) + rows(tmp_path, "ko", [3, 4]), Pitches())
