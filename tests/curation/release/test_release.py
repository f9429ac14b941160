import hashlib
import json
from pathlib import Path

import datasets
import numpy as np
import pyarrow.parquet
import pytest
from huggingface_hub import HfApi

from kobench.core.builds import Build, Release, audio_paths
from kobench.core.errors import InputError, KobenchError
from kobench.core.items import UNTRANSLATED, Constraint, Event, Review, Turn
from kobench.core.verdicts import Verdict
from kobench.curation.packs import read_pack
from kobench.curation.quality.checking import check_path
from kobench.curation.release.differences import compare
from kobench.curation.release.writing import ReleaseOptions, push_release, write_release
from tests.curation.native.corpus import curate, question, store_tone, write_build, write_corpus
from tests.fakes.hub_upload_server import FakeHubUploads
from tests.fakes.openai_server import FakeOpenAI
from tests.support import ROOT, kobench, kobench_json


def pair(name, flag=None, **fields):
    korean = question(name, f"{name} 질문은?", **fields)
    english = question(name, f"Question {name}?", "en", ("Seoul",))
    return [english, korean.flagged("verify", flag, "A doubt.") if flag else korean]


def decide(build, reviewer="a", **statuses):
    items = {item.source_id: item for item in build.items() if item.language == "ko"}
    verdicts = [
        Verdict(
            id=items[name].id,
            basis=items[name].content_hash(),
            review=Review(status=status, reviewers=(reviewer,)),
        )
        for name, status in statuses.items()
    ]
    build.save_verdicts(verdicts)


def released(build, out, **options):
    write_release(build, ReleaseOptions(out, **options))
    return {item.id for item in Release(out).items()}


def both(*names):
    return {f"{name}-{language}" for name in names for language in ("en", "ko")}


def test_what_is_held_back_takes_its_english_pair_along(tmp_path):
    flags = {
        "sound": None,
        "doubt": "cer",
        "settled": "cer",
        "bad": None,
        "raw": UNTRANSLATED,
        "guess": "estimated_key",
    }
    build = write_build(
        tmp_path / "build", [item for name, flag in flags.items() for item in pair(name, flag)]
    )
    decide(build, settled="accepted", bad="rejected")
    assert released(build, tmp_path / "a") == both("sound", "settled")
    assert released(build, tmp_path / "b", include_flagged=True) == both("sound", "settled", "doubt")


def test_a_rejected_item_that_has_since_changed_stays_out(tmp_path):
    decide(write_build(tmp_path / "build", pair("a") + pair("b")), b="rejected")
    build = write_build(tmp_path / "build", pair("a") + pair("b", answers=("한양",)))
    assert released(build, tmp_path / "out", include_flagged=True) == both("a")


def test_when_all_is_held_back_the_message_names_the_flag(tmp_path):
    with pytest.raises(KobenchError, match=r"Every item is held back.*--include-flagged"):
        released(write_build(tmp_path / "build", pair("a", "cer")), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_every_clip_and_field_survives(tmp_path):
    build = Build(tmp_path / "build")
    turns = (Turn(question="안녕", audio=store_tone(build, 300), reply="네"),)
    metadata = {"original_audio": store_tone(build, 500), "original_answers": ["부산"]}
    write_build(build.folder, pair("a", turns=turns, metadata=metadata, all_of=(("가", "나"),)))
    released(build, tmp_path / "out")
    for before, after in zip(build.items(), Release(tmp_path / "out").items(tmp_path / "clips"), strict=True):
        clips = [Path(path).read_bytes() for path in audio_paths(after)]
        assert clips == [build.path_of(path).read_bytes() for path in audio_paths(before)]
    assert len(clips) == 3
    assert vars(compare(build.folder, tmp_path / "out")) == {
        "added": [],
        "removed": [],
        "changed": [],
        "unchanged": 2,
    }


def test_no_address_folder_or_server_is_published(tmp_path):
    english, korean = pair("a", metadata={"file": "/home/private/x.wav", "unit": "km/h"})
    korean = korean.evolve(
        "source", {"place": r"C:\Users\private\q.csv, row 2", "llm": "openai:m@http://private:1/v1"}
    )
    build = write_build(
        tmp_path / "build", [english, korean], settings={"asr": "whisper:/home/private/model"}
    )
    decide(build, reviewer="private@example.org", a="accepted")
    released(build, tmp_path / "out")
    item = list(Release(tmp_path / "out").items())[1]
    assert "private" not in item.model_dump_json() + (tmp_path / "out" / "README.md").read_text(
        encoding="utf-8"
    )
    assert (item.review.reviewers, item.metadata["unit"]) == (("person-1",), "km/h")


def test_a_reviewer_of_an_earlier_round_is_not_named(tmp_path):
    first_round = Event(stage="review", detail={"status": "edited", "reviewers": ["Kim Minsu"]})
    items = pair("a", history=(first_round,))
    released(write_build(tmp_path / "build", items), tmp_path / "out")
    events = [event for item in Release(tmp_path / "out").items() for event in item.history]
    assert [event.detail["reviewers"] for event in events] == [["person-1"]]


@pytest.mark.parametrize(
    "path",
    [
        "/home/private/x.wav",
        "/private/My own long private folder name/x.wav",
        "file:///home/private/x.wav",
        r"\\private\share\x.wav",
        "D:/private/x.wav",
        "piper:/home/private/x.wav",
    ],
)
def test_no_absolute_path_reaches_a_release_from_any_field(tmp_path, path):
    name = "/home/private/a"
    items = pair("a", voice=path, subset="/home/private/set", metadata={"file": path, path: 1})
    items = [item.replace(id=f"{name}-{item.language}", source_id=name) for item in items]
    build = write_build(tmp_path / "build", items, licence=path, settings={"tts": path})
    assert len(released(build, tmp_path / "out")) == 2
    texts = [item.model_dump_json() for item in Release(tmp_path / "out").items()]
    texts += [(tmp_path / "out" / file).read_text("utf-8") for file in ("README.md", "kobench-release.json")]
    texts += [file.name for file in (tmp_path / "out" / "data").iterdir()]
    assert "private" not in "".join(texts) and "x.wav" in "".join(texts)


def test_another_datasets_release_is_never_replaced_even_under_the_same_name(tmp_path):
    first = released(write_build(tmp_path / "first", pair("a") + pair("b")), tmp_path / "out")
    with pytest.raises(InputError, match="another dataset"):
        released(write_build(tmp_path / "second", pair("c")), tmp_path / "out", version="2.0.0")
    assert {item.id for item in Release(tmp_path / "out").items()} == first


@pytest.mark.parametrize(
    ("spoken", "told"),
    [
        ((True,), "do not also give"),
        ((False,), "so give `options`"),
        ((True, False), "only where it is false"),
    ],
)
def test_the_card_says_whether_the_clips_speak_the_options(tmp_path, spoken, told):
    choices = [
        question(
            f"q{is_spoken}",
            f"질문 {is_spoken}?",
            answers=("A",),
            options=("가", "나"),
            options_spoken=is_spoken,
        )
        for is_spoken in spoken
    ]
    released(write_build(tmp_path / "build", choices), tmp_path / "out")
    assert told in (tmp_path / "out" / "README.md").read_text(encoding="utf-8")


def test_a_set_that_shares_a_name_and_one_question_is_another_dataset(tmp_path):
    def release(folder, names):
        build = write_build(tmp_path / folder, [item for name in names for item in pair(name)])
        return write_release(build, ReleaseOptions(tmp_path / "out"))

    release("first", "abc")
    with pytest.raises(InputError, match="another dataset"):
        release("second", "cde")
    assert release("first", "abcdefghi").manifest.release == "1.1.0"
    manifest = Release(tmp_path / "out").manifest().replace(name="old name")
    (tmp_path / "out" / "kobench-release.json").write_text(manifest.model_dump_json(), encoding="utf-8")
    assert "This replaces old name 1.1.0" in release("first", "abcdefghi").warnings[0]


def test_a_language_pack_is_shipped_checked_with_and_versioned(tmp_path, hub):
    build, out = write_build(tmp_path / "build", pair("a")), tmp_path / "out"
    items = [*pair("a"), question("b", "Trời có xanh không?", "vi", ("chuẩn",), task="yesno")]
    assert check_path(write_build(build.folder, items).folder).faults
    pack = (ROOT / "tests/languages/packs/vi.yaml").read_text(encoding="utf-8")
    pack = pack.replace("[có, vâng,", "[có, vâng, chuẩn,")
    pack += "written_by: model-written (python:/home/private/agent.py:chat)\n"
    (build.folder / "language.yaml").write_text(pack, encoding="utf-8")

    def release():
        return kobench_json("release", build.folder, "--out", out, "--push", "team/quiz")["version"]

    assert release() == "1.0.0" and not check_path(build.folder).faults and not check_path(out).faults
    assert read_pack(out).yes_words == read_pack(build.folder).yes_words
    card = hub.files["README.md"].decode()
    assert "`language.yaml`" in card and "model-written" in card and "no faults" in card
    assert "private" not in card + hub.files["language.yaml"].decode()

    (build.folder / "language.yaml").write_text(pack.replace("[có, vâng,", "[có, ừ, vâng,"), encoding="utf-8")
    assert release() == "1.1.0" and "ừ" in read_pack(out).yes_words
    (build.folder / "language.yaml").unlink()
    assert release() == "1.2.0" and read_pack(out) is None and "language.yaml" not in hub.files


def test_corrected_keys_changed_meanings_and_ifevals_arguments_have_columns(tmp_path):
    constraint = Constraint(type="keywords:existence", arguments={"keywords": ["도시"]})
    items = [
        question("a", "첫째?").evolve("audit", {"decision": "accepted"}),
        question("b", "둘째?").evolve("edit", {"before": {"answer": "부산"}, "after": {"answer": "서울"}}),
        question("c", "셋째?").evolve(
            "edit", {"before": {"answer": "서울"}, "after": {"answer": "서울\n한양"}}
        ),
        question("d", "넷째?", meaning_changed=True, constraints=(constraint,)),
    ]
    released(write_build(tmp_path / "build", items), tmp_path / "out")
    columns = pyarrow.parquet.read_table(tmp_path / "out/data/test-00000.parquet").to_pydict()
    assert columns["key_corrected"] == [True, True, False, False]
    assert columns["meaning_changed"] == [False, False, False, True]
    assert columns["instruction_id_list"][3] == [constraint.type]
    assert json.loads(columns["kwargs"][3]) == [constraint.arguments]
    card = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    assert "Corrected keys in `ko`: 2." in card and "Changed meanings in `ko`: 1." in card


def test_the_card_states_licence_funnel_voices_models_and_review(tmp_path):
    items = pair("a", voice="ko-<b>|voice") + pair("b") + pair("c") + pair("d", "cer")
    build = write_build(tmp_path / "build", items, "CC BY-NC-SA 4.0", {"tts": "espeak", "llm": "openai:m"})
    decide(build, a="accepted", c="rejected")
    result = write_release(build, ReleaseOptions(tmp_path / "out", defect_rate="25.0%"))
    card = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    for text in (
        "- cc-by-nc-sa-4.0",
        "is non-commercial",
        "| review | rejected | 1 |",
        "| held back | flagged and not reviewed | 1 |",
        "| released |  | 2 |",
        r"| ko-\<b\>\|voice | unknown | 1 |",
        "| Speech synthesis | espeak |",
        "1 of 2 items (50.0%)",
        "Defect rate before review: 25.0%",
    ):
        assert text in card
    assert "non-commercial" in result.warnings[0]


def test_the_card_counts_items_held_back_and_says_when_no_recognizer_listened(tmp_path):
    versions = [
        item.replace(id=f"{item.id}-{n}") for n in (1, 2) for item in pair("b", "cer" if n == 1 else None)
    ]
    build = write_build(tmp_path / "build", pair("a") + versions, "MIT", {"tts": "espeak", "asr": "none"})
    assert write_release(build, ReleaseOptions(tmp_path / "out")).held_back == 2
    card = (tmp_path / "out" / "README.md").read_text(encoding="utf-8")
    assert "| held back | flagged and not reviewed | 2 |" in card
    assert "No recognizer checked" in card and "Speech recognition" not in card


def test_versions_move_with_the_content_and_diff_says_how(tmp_path):
    def release(items, out="out", **options):
        build = write_build(tmp_path / "build", items)
        return write_release(build, ReleaseOptions(tmp_path / out, **options)).manifest.release

    first, second = pair("a") + pair("b"), pair("a", answers=("한양",)) + pair("c")
    assert release(first, "old") == release(first) == release(first) == "1.0.0"
    with pytest.raises(InputError, match="new --version"):
        release(second, version="1.0.0")
    assert compare(tmp_path / "old", tmp_path / "out").unchanged == 4
    assert release(second) == "1.1.0"
    assert kobench("diff", tmp_path / "old", tmp_path / "out").stdout.splitlines() == [
        *("- b-en (en)", "- b-ko (ko)", "+ c-en (en)", "+ c-ko (ko)", "~ a-ko (ko)"),
        '    answers: ["서울"] -> ["한양"]',
        "2 added, 2 removed, 1 changed, 1 unchanged.",
    ]


def test_a_changed_file_and_a_foreign_folder_are_refused(tmp_path):
    build = write_build(tmp_path / "build", pair("a"))
    with pytest.raises(InputError, match="holds other files"):
        released(build, build.folder)
    released(build, tmp_path / "out")
    for name, digest in Release(tmp_path / "out").manifest().files.items():
        assert hashlib.sha256((tmp_path / "out" / name).read_bytes()).hexdigest() == digest
    with (tmp_path / "out/data/test-00000.parquet").open("ab") as shard:
        shard.write(b"x")
    with pytest.raises(InputError, match="does not match its checksum"):
        list(Release(tmp_path / "out").items())


def test_datasets_opens_a_release_and_eval_scores_its_test_split(tmp_path):
    recipe = (
        "{capabilities: [gender], splits: {dev: 1, test: 1}, balance_splits_by: [gender], per_speaker: 2}"
    )
    build = curate(write_corpus(tmp_path / "corpus", 4), tmp_path / "build", recipe)
    released(build, tmp_path / "out")
    dataset = datasets.load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")
    assert dataset.num_rows == {"dev": 4, "test": 4}
    assert isinstance(dataset["test"].features["audio"], datasets.Audio)
    items = {item.id: item for item in build.items()}
    for row in dataset["test"]:
        item = items[row["id"]]
        assert row["audio"]["bytes"] == build.path_of(item.audio).read_bytes()
        assert (row["options"], row["answer"], row["gender"]) == (
            [*item.options],
            [*item.answers],
            item.metadata["gender"],
        )

    def listen(call):
        samples, rate = call.samples
        hertz = np.abs(np.fft.rfft(samples, rate)).argmax()
        return ("여성", "남성")[round(hertz / 50) % 2]

    with FakeOpenAI(chat=listen) as server:
        arguments = ("--model", "openai:m", "--base-url", server.url, "--out", tmp_path / "run")
        env = {"KOBENCH_CACHE": str(tmp_path / "cache")}
        result = kobench_json("eval", *arguments, "--benchmark", tmp_path / "out", env=env)["results"][0]
    assert (result["score"], result["n"]) == (100, 4)


def test_these_tests_reach_no_server_but_their_own_fake(hub, hub_transport):
    with FakeHubUploads(hub.token) as other, pytest.raises(RuntimeError, match="tried to reach"):
        HfApi(endpoint=other.url).create_repo("team/quiz", repo_type="dataset")
    assert hub_transport.refused.pop().startswith(other.url) and not other.created


def test_push_uploads_a_private_tagged_dataset_once(tmp_path, hub):
    build, out = write_build(tmp_path / "build", pair("a")), tmp_path / "out"
    released(build, out)
    earlier = (out / "kobench-release.json").read_bytes()
    hub.files = {"kobench-release.json": earlier, "data/test-00007.parquet": b"old", "LICENSE": b"kept"}
    result = kobench_json("release", build.folder, "--out", out, "--push", "team/quiz")
    assert result["url"] == push_release(Release(out), "team/quiz") == f"{hub.url}/datasets/team/quiz"
    names = ("kobench-release.json", "README.md", "data/test-00000.parquet")
    assert hub.tags == {"v1.0.0": {name: (out / name).read_bytes() for name in names} | {"LICENSE": b"kept"}}
    assert hub.commits == 1
    assert hub.created[0].get("private") or hub.created[0]["visibility"] == "private"


def test_push_overwrites_no_published_version_and_no_other_dataset(tmp_path, hub, monkeypatch):
    released(write_build(tmp_path / "build", pair("a")), tmp_path / "out")
    release = Release(tmp_path / "out")
    hub.files = {"data/train-00000.parquet": b"theirs"}
    with pytest.raises(InputError, match="not a kobench release"):
        push_release(release, "team/quiz")
    other = release.manifest().replace(name="another quiz")
    hub.files = {"kobench-release.json": other.model_dump_json().encode()}
    with pytest.raises(InputError, match="another dataset"):
        push_release(release, "team/quiz")
    hub.tags = {"v1.0.0": {"kobench-release.json": b"{}"}}
    with pytest.raises(InputError, match="new --version"):
        push_release(release, "team/quiz")
    monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    with pytest.raises(KobenchError, match="HF_TOKEN can write") as refused:
        push_release(release, "team/quiz")
    assert "hf_wrong" not in str(refused.value)
    assert hub.commits == 0


def test_each_subset_is_a_configuration(tmp_path):
    subsets = {"a": "science", "b": "과학/기초", "c": "science", "d": "default"}
    items = [item.replace(subset=subsets[name]) for name in subsets for item in pair(name)]
    out = tmp_path / "out"
    assert released(write_build(tmp_path / "build", items), out) == both(*subsets)
    names = datasets.get_dataset_config_names(str(out))
    rows = [datasets.load_dataset(str(out), name, split="test", cache_dir=tmp_path / "c") for name in names]
    assert names[:2] == ["default", "science"]
    assert [set(each["id"]) for each in rows] == [both(*subsets), both("a", "c"), both("b"), both("d")]
    with FakeOpenAI(lambda _: "서울") as server:
        command = ["eval", "--model", "openai:m", "--base-url", server.url, "--benchmark", out]
        results = kobench_json(*command, "--subset", "science", "--out", tmp_path / "run")["results"]
    assert [each["n"] for each in results] == [2, 2]


def test_releasing_again_keeps_the_authors_edits_and_files(tmp_path):
    out, card = tmp_path / "out", tmp_path / "out" / "README.md"
    released(write_build(tmp_path / "build", pair("a")), out)
    text = card.read_text(encoding="utf-8").replace("pretty_name: quiz", "pretty_name: My quiz\nsize: small")
    text = text.replace("## Contents\n", "## Contents\n\nWritten by us.\n").replace("Review coverage", "Seen")
    card.write_text(text + "\n## Citation\n\nCite us.\n", encoding="utf-8", newline="\r\n")
    (out / "data" / "mine-00001.parquet").write_text("mine")
    for names in ("ab", "abc"):
        build = write_build(tmp_path / "build", [item for name in names for item in pair(name)])
        (warning,) = write_release(build, ReleaseOptions(out)).warnings
        text = card.read_text(encoding="utf-8")
        assert all(
            text.count(own) == 1 for own in ("name: My quiz", "size: small", "Written by us.", "Cite us.")
        )
        assert f"| test | ko |  | {len(names)} |" in text and f"# quiz 1.{len(names) - 1}.0" in text
        assert "Seen: 0 of 1" in text and f"0 of {len(names)} items" in warning
    assert (out / "data" / "mine-00001.parquet").read_text() == "mine"
