"""The real `datasets` and `huggingface_hub` clients, against a Hub on loopback."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
import yaml

from tests.fakes.datasets import MMSU_SUBJECTS, PACKS, clip, write_split, write_voicebench
from tests.fakes.hub_server import COMMIT, FakeHub
from tests.support import write_jsonl, write_tone

# The clients read their address when they are imported, so they run in a process of their own.
CLIENT = """
import hashlib, json, pathlib
import soundfile
from huggingface_hub import constants
from huggingface_hub.utils._shared_blobs import publish_blob_to_shared_store
from kobench.core.errors import KobenchError
from kobench.data import ReadOptions
from kobench.data.sources import SourceSpec, open_source
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks

def source(name, limit=None, **options):
    opened = open_source(SourceSpec(name, limit, ReadOptions(**options)), "ko")
    opened.count()
    return opened.info.revision, [entry.with_audio().model_dump() for entry in opened.entries()]

def benchmark(name, **options):
    (loaded,) = load_benchmarks(BenchmarkSpec((name,), reading=ReadOptions(**options)))
    return loaded.info.revision, [item.model_dump() for item in loaded.items()]

def failure(call, *names, **options):
    try:
        call(*names, **options)
    except KobenchError as error:
        return error.exit_code, str(error)

def sample(*names, **options):
    loaded = load_benchmarks(BenchmarkSpec(names, **options))
    return [
        {"name": one.info.name, "sample": one.info.sample, "notes": one.notes, "items": [
            {**item.model_dump(), "first_sample": soundfile.read(item.audio, dtype="int16")[0][0].item()}
            for item in one.items()
        ]}
        for one in loaded
    ]

def from_the_shared_store(name):
    # What a download through Xet leaves: each repository's blob is a link into one store for the whole cache.
    benchmark(name)
    cache = pathlib.Path(constants.HF_HUB_CACHE)
    for blob in cache.glob("datasets--baichuan*/blobs/*"):
        digest = hashlib.sha256(blob.read_bytes()).hexdigest()
        publish_blob_to_shared_store(
            blob_path=str(blob), xet_hash=digest, cache_dir=cache, expected_size=blob.stat().st_size
        )
    return benchmark(name)

print(json.dumps({
    "zeroth": sample("zeroth", limit=50),
    "zeroth again": sample("zeroth", limit=50),
    "small": sample("librispeech/clean", limit=10),
    "larger": sample("librispeech/clean", limit=30),
    "english alone": sample("voicebench/bbh", limit=20),
    "korean alone": sample("kvoicebench/bbh", limit=20),
    "pair": sample("voicebench/bbh", "kvoicebench/bbh", limit=30),
    "translation": sample("fleurs-translation/ko-en", limit=2),
    "suite": sample(suite="suite.yaml", limit=1),
    "linked clips": sample("team/linked", limit=2),
    "archive": sample("mmar", limit=1),
    "packs": [load_benchmarks(BenchmarkSpec((name,), limit=2))[0].info.language_pack.get("language")
              for name in ("team/release", "team/linked")],
    "no configuration": failure(benchmark, "common-voice/ko"),
    "limited": source("voicebench", subsets=("openbookqa",), limit=1),
    "mapped": source("team/quiz", columns={"question": "stem", "answer": "gold"}),
    "subjects": benchmark("voicebench/mmsu"),
    "files": from_the_shared_store("openaudiobench/llama_questions"),
    "koala": benchmark("koala-instruct/alpaca", data=pathlib.Path()),
    "no dataset": failure(source, "team/nothing"),
    "no revision": failure(benchmark, "voicebench/bbh", revision="v9"),
    "no split": failure(source, "voicebench", subsets=("sd-qa",), split="irl"),
    "local path": failure(source, "team/prying"),
}))
"""


def write_card(folder, *configs):
    listed = [
        {"config_name": name, "data_files": [{"split": "test", "path": f"{name}/test-*"}]} for name in configs
    ]
    (folder / "README.md").write_text(f"---\n{yaml.safe_dump({'configs': listed})}---\n")


def write_groups(folder, rows, size=100):
    """A shard as the Hub has them: in row groups, and with audio that takes nearly all of its bytes."""
    return write_split(folder, "test", rows, row_group_size=size, compression="none")


def yes_or_no(numbers, question):
    return [{"id": f"bbh_navigate_{n}", question: f"Step {n}?", "reference": "Yes"} for n in numbers]


def write_streamed_sets(folder):
    spoken = [{"id": f"u{n}", "text": f"line {n}", "speaker_id": n // 20} for n in range(2000)]
    write_groups(folder / "zeroth" / "data", spoken)
    write_groups(folder / "librispeech" / "clean", spoken[:600], size=50)
    write_card(folder / "librispeech", "clean")
    korean = yes_or_no((n for n in range(400) if n % 10), "transcription")
    write_groups(folder / "kvoicebench" / "bbh-test", korean, size=70)
    write_card(folder / "kvoicebench", "bbh-test")
    write_groups(folder / "fleurs" / "ko_kr", [{"id": n, "raw_transcription": "안녕"} for n in range(3)])
    write_groups(folder / "fleurs" / "en_us", [{"id": n, "raw_transcription": f"Hi {n}"} for n in range(900)])
    write_card(folder / "fleurs", "ko_kr", "en_us")
    write_groups(folder / "voices" / "en", [{"sentence": "Hi"}])
    write_card(folder / "voices", "en")
    (folder / "manifests" / "suite.yaml").write_text("benchmarks: [common-voice/ko, common-voice/en, meld]")
    (folder / "linked" / "test").mkdir(parents=True)
    for n in range(20):
        (folder / "linked" / "test" / f"{n}.wav").write_bytes(clip(n)["bytes"])
    linked = [{"file_name": f"{n}.wav", "question": f"What is {n}?", "answer": str(n)} for n in range(20)]
    write_jsonl(folder / "linked" / "test" / "metadata.jsonl", linked)
    row = {"id": "a", "audio_path": "./audio/a.wav", "question": "?", "choices": ["x", "y"], "answer": "y"}
    write_jsonl(folder / "mmar" / "MMAR-meta.json", [row | {"modality": "music"}])
    with tarfile.open(folder / "mmar" / "mmar-audio.tar.gz", "w:gz") as archive:
        archive.add(folder / "linked" / "test" / "7.wav", "audio/a.wav")
    write_split(
        folder / "release" / "data", "test", [{"question": "Đâu?", "answer": "Huế", "language": "vi"}]
    )
    shutil.copy(PACKS / "vi.yaml", folder / "release" / "language.yaml")
    return {
        "team/release": folder / "release",
        "kresnik/zeroth_korean": folder / "zeroth",
        "openslr/librispeech_asr": folder / "librispeech",
        "KRAFTON/KVoiceBench": folder / "kvoicebench",
        "google/fleurs": folder / "fleurs",
        "fixie-ai/common_voice_17_0": folder / "voices",
        "team/linked": folder / "linked",
        "BoJack/MMAR": folder / "mmar",
    }


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hub")
    voicebench = write_voicebench(folder / "voicebench")
    write_groups(voicebench / "bbh", yes_or_no(range(400), "prompt"))
    splits = {"bbh": ["test"], "openbookqa": ["test"], "mmsu": MMSU_SUBJECTS, "sd-qa": ["aus", "usa"]}
    configs = [
        {
            "config_name": name,
            "data_files": [{"split": split, "path": f"{name}/{split}-*"} for split in names],
        }
        for name, names in splits.items()
    ]
    columns = [
        {"name": "audio", "dtype": "audio"},
        *({"name": name, "dtype": "string"} for name in ("prompt", "reference")),
    ]
    card = {
        "configs": configs,
        "dataset_info": [{"config_name": name, "features": columns} for name in splits],
    }
    (voicebench / "README.md").write_text(f"---\n{yaml.safe_dump(card)}---\n")
    write_split(folder / "quiz" / "data", "test", [{"stem": "Where?", "gold": "Seoul"}])
    outside = {"bytes": None, "path": str(write_tone(folder / "private.wav"))}
    write_split(folder / "prying" / "data", "test", [{"question": "Why?", "answer": "a", "audio": outside}])
    llama = folder / "files" / "eval_datas" / "llama_questions"
    write_tone(llama / "audios" / "1.wav")
    write_tone(llama.with_name("trivia_qa") / "audios" / "1.wav")
    (llama / "llama_questions.csv").write_text("Questions,Answer,audio_filename\nWho?,Kim,1.wav\n")
    write_jsonl(
        folder / "manifests/Instruct/alpaca_clean.jsonl",
        [{"index": 3, "raw": "audio/alpaca/3.wav", "question_ko": "안녕"}],
    )
    for noise in ("clean", "noise"):
        write_tone(folder / "koala" / "SIF" / noise / "alpaca" / "3.wav")
    repositories = write_streamed_sets(folder) | {
        "scailaboratory/KoALA": folder / "koala",
        "hlt-lab/voicebench": voicebench,
        "team/quiz": folder / "quiz",
        "team/prying": folder / "prying",
        "baichuan-inc/OpenAudioBench": folder / "files",
    }
    with FakeHub(repositories) as hub:
        environment = {
            **os.environ,
            **hub.environment(folder / "home"),
            "KOBENCH_CACHE": str(folder / "cache"),
        }
        done = subprocess.run(
            [sys.executable, "-c", CLIENT],
            env=environment,
            cwd=folder / "manifests",
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), hub.fetched, hub


def test_voicebench_is_streamed_at_a_recorded_commit(served):
    revision, (item,) = served[0]["limited"]
    assert revision == COMMIT
    assert item["answers"] == {"openbookqa-test-00000": ["A"], "openbookqa-test-00001": ["D"]}[item["id"]]
    assert item["audio"].endswith(".wav")
    assert [item["metadata"]["subject"] for item in served[0]["subjects"][1]] == list(MMSU_SUBJECTS)


def test_a_release_on_the_hub_brings_its_language_pack(served):
    assert served[0]["packs"] == ["vi", None]


def test_any_dataset_with_a_column_mapping(served):
    assert [(item["question"], item["answers"]) for item in served[0]["mapped"][1]] == [("Where?", ["Seoul"])]


def test_only_the_wanted_subset_of_a_file_tree_is_downloaded(served):
    revision, (item,) = served[0]["files"]
    assert (revision, item["answers"]) == (COMMIT, ["Kim"])
    assert not [name for name in served[1] if "trivia_qa" in name]


def test_clips_are_found_in_the_shared_store_of_a_default_cache(served):
    clip_path = Path(served[0]["files"][1][0]["audio"]).resolve()
    assert (clip_path.parents[1] / ".huggingface-shared-blobs").is_file()


def ids(loaded):
    return {item["source_id"] for item in loaded["items"]}


def share_downloaded(hub, dataset, part):
    return hub.sent[dataset] / next((hub.repositories[dataset] / part).iterdir()).stat().st_size


def test_a_streamed_sample_spreads_over_the_set_and_stays_a_small_download(served):
    results, _, hub = served
    (zeroth,) = results["zeroth"]
    numbers = [int(item["id"][1:]) for item in zeroth["items"]]
    assert (len(numbers), zeroth["sample"]) == (50, "50@0/streamed")
    assert [item["first_sample"] for item in zeroth["items"]] == numbers
    assert 15 <= sum(number < 1000 for number in numbers) <= 35
    assert len({item["metadata"]["speaker"] for item in zeroth["items"]}) >= 20
    # That covers both readings: the second came from the cache.
    assert share_downloaded(hub, "kresnik/zeroth_korean", "data") < 0.3
    assert results["zeroth again"] == results["zeroth"]


def test_a_streamed_sample_is_contained_in_a_larger_one(served):
    assert ids(served[0]["small"][0]) < ids(served[0]["larger"][0])


def test_streamed_languages_get_the_same_questions_whatever_their_row_groups(served):
    results = served[0]
    assert len(ids(results["english alone"][0]) & ids(results["korean alone"][0])) >= 16
    english, korean = map(ids, results["pair"])
    assert len(korean) == 30 and {name for name in english if not name.endswith("0")} <= korean


def test_a_translation_downloads_only_the_text_of_the_other_language(served):
    results, _, hub = served
    assert all(item["answers"] == [f"Hi {item['id']}"] for item in results["translation"][0]["items"])
    assert share_downloaded(hub, "google/fleurs", "en_us") < 0.1


def test_a_missing_configuration_or_dataset_does_not_stop_a_suite(served):
    (loaded,) = served[0]["suite"]
    assert loaded["name"] == "common-voice/en"
    assert "not found: common-voice/ko, meld" in loaded["notes"][-1]


def test_only_the_sampled_clips_of_a_folder_of_files_are_fetched(served):
    items = served[0]["linked clips"][0]["items"]
    assert [str(item["first_sample"]) for item in items] == [item["answers"][0] for item in items]
    assert len([name for name in served[1] if name.startswith("test/") and name.endswith(".wav")]) == 2


def test_clips_are_unpacked_from_a_datasets_archive(served):
    (item,) = served[0]["archive"][0]["items"]
    assert (item["first_sample"], item["subset"], item["answers"]) == (7, "music", ["B"])


def test_koalas_clips_are_fetched_for_its_subset_alone(served):
    assert served[0]["koala"][1][0]["audio"].endswith("SIF/clean/alpaca/3.wav")
    assert not [name for name in served[1] if "SIF/noise" in name]


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("no dataset", "team/nothing cannot be opened"),
        ("no revision", "Check its name and revision"),
        ("no configuration", "common_voice_17_0 ko cannot be opened"),
        ("no split", "Choose one of: aus, usa"),
        ("local path", "leads outside the dataset's folder"),
    ],
)
def test_what_cannot_be_read_is_bad_input(served, case, cause):
    code, message = served[0][case]
    assert code == 2 and cause in message
