"""A verdict follows its question through the author's edits, rebuilds and interrupted imports."""

import itertools
import random
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from kobench.annotations import builds
from kobench.annotations.ledger import SampleRequest
from kobench.core.builds import Build, Release, held_back, needs_review
from kobench.core.errors import InputError
from kobench.core.items import Event, Item
from kobench.curation.release.contents import ReleasedItems
from tests.annotations.support import counts, english, items_of, korean, make_build, pull, push, tone
from tests.annotations.test_sheets import export, fill, read_csv
from tests.support import ROOT, kobench, kobench_json, write_jsonl

STORED = Path(__file__).with_name("stored")
COUNTRIES = {
    "Japan": ("일본", "Tokyo", "도쿄"),
    "France": ("프랑스", "Paris", "파리"),
    "Peru": ("페루", "Lima", "리마"),
    "Kenya": ("케냐", "Nairobi", "나이로비"),
}


def test_inserting_a_row_and_renumbering_moves_no_verdict(tmp_path):
    def curate(*names):
        rows = [
            {"id": number, "question": f"What is the capital of {name}?", "answer": COUNTRIES[name][1]}
            | {"question_ko": f"{COUNTRIES[name][0]}의 수도는?", "answer_ko": COUNTRIES[name][2]}
            for number, name in enumerate(names, 1)
        ]
        source = write_jsonl(tmp_path / "capitals.jsonl", rows)
        kobench("curate", "--source", source, "--out", build.folder, "--tts", "espeak", "--asr", "none")

    build, edit = Build(tmp_path / "build"), "프랑스의 수도는 어디입니까?"
    curate("France", "Japan", "Peru")
    cells = {"1-ko": {"decision": "edit", "question": edit}, "2-ko": {"decision": "accept"}}
    sheet = fill(export(build, tmp_path / "r.csv"), cells | {"3-ko": {"decision": "reject"}})
    kobench("review", "import", build.folder, sheet)
    curate("Kenya", "France", "Japan", "Peru")
    korean_items = [item for item in build.items() if item.language == "ko"]
    assert [(item.id, item.question, item.review and item.review.status) for item in korean_items] == [
        ("1-ko", "케냐의 수도는?", None),
        ("2-ko", edit, "edited"),
        ("3-ko", "일본의 수도는?", "accepted"),
    ]
    assert not any(map(needs_review, build.items()))
    assert [drop.id for drop in build.dropped()] == ["4-en", "4-ko"]


def test_a_rebuild_mends_torn_drafts_and_keeps_every_verdict(build, tmp_path):
    pull(build, file=fill(export(build, tmp_path / "r.csv"), {"q3-ko": {"decision": "reject"}}))
    korean_items = [draft.item for draft in build.drafts() if draft.item.language == "ko"]
    before, drafts = items_of(build), build.folder / "drafts.jsonl"
    drafts.write_bytes(drafts.read_bytes()[:-20])
    assert items_of(make_build(build.folder, korean_items)) == before
    assert "q3-ko" in [drop.id for drop in build.dropped()]


def test_tasks_of_deleted_and_reworded_rows_leave_the_queue_and_their_edits_replace_nothing(build, studio):
    push(build, studio, overlap=2)
    studio.annotate("q2-ko", "edit", question="고친 질문입니까?")
    studio.annotate("q2-ko", "edit", by="two", question="고친 질문입니까?")
    studio.annotate("q3-ko", "accept")
    make_build(build.folder, [korean(0, question="새 질문"), korean(2, question="다른 새 질문")])
    (delivery,) = push(build, studio)
    # An answer that is not pulled yet keeps its task.
    assert (delivery.withdrawn, sorted(studio.item_ids())) == (2, ["q0-ko", "q2-ko", "q2-ko", "q3-ko"])
    assert "have left the build" in pull(build, studio).notes[0]
    assert items_of(build)["q2-ko"].question == "다른 새 질문"
    assert push(build, studio)[0].withdrawn == 1 and "q3-ko" not in studio.item_ids()


def test_an_edit_stays_when_an_agent_translates_again_and_gives_way_when_the_source_changes(tmp_path, studio):
    def translated(text, **source):
        item = korean(1, question=text, history=(Event(stage="translate", detail={"model": "m"}),))
        return make_build(tmp_path / "build", [item], sources=[english(item, **source)])

    build = translated("첫 번역")
    push(build, studio)
    studio.annotate("q1-ko", "edit", question="고친 번역")
    pull(build, studio)
    assert items_of(translated("둘째 번역"))["q1-ko"].question == "고친 번역"
    item = items_of(translated("셋째 번역", question="Which big city is q1?"))["q1-ko"]
    assert (item.question, item.review.stale) == ("셋째 번역", True)


def test_a_release_applies_decisions_that_an_earlier_release_saved_and_did_not_apply(build, tmp_path):
    before = {name: (build.folder / name).read_bytes() for name in ("items.jsonl", "dropped.jsonl")}
    pull(build, file=fill(export(build, tmp_path / "r.csv"), {"q0-ko": {"decision": "reject"}}))
    (build.folder / "verdicts.jsonl").unlink()
    for name, content in before.items():
        (build.folder / name).write_bytes(content)
    kobench("release", build.folder, "--out", tmp_path / "release")
    assert {item.source_id for item in Release(tmp_path / "release").items()} == {"q1", "q2", "q3"}


def test_the_stored_review_of_the_second_release_opens_whole_and_follows_a_renumbering(tmp_path):
    """`stored/` holds what kobench 0.1 wrote at its second release. It never changes."""
    build = Build(Path(shutil.copytree(STORED, tmp_path / "build")))
    drafts = [draft.item for draft in build.drafts()]

    def reviews():
        return [
            (item.question, item.review and item.review.status, needs_review(item)) for item in build.items()
        ]

    stored = reviews()
    status = kobench_json("review", "status", shutil.copytree(STORED, tmp_path / "copy"))
    assert [status[name] for name in ("accepted", "edited", "rejected", "pending", "disputed")] == [
        3,
        3,
        1,
        2,
        1,
    ]
    assert status["reviewers"] == {"one": 10, "two": 8}
    build.publish()
    assert reviews() == stored

    moved = [item.replace(id=f"x{item.id}", source_id=f"x{item.source_id}") for item in drafts]
    make_build(build.folder, moved[1::2], sources=moved[::2])
    assert reviews() == stored
    builds.apply_saved(build)
    assert counts(builds.Pulled(builds.review_status(build), [], {})) == (3, 3, 1, 2)
    # That release corrected a key in one language only.
    items = items_of(build)
    assert (items["xq4-en"].answers, items["xq4-ko"].answers, items["xq4-ko"].meaning_changed) == (
        ("B",),
        ("B",),
        False,
    )
    assert held_back(build.items()).keys() == {"xq7"}


@pytest.mark.parametrize("command", ["review status", "check"])
def test_looking_at_a_review_of_0_1_carries_its_key_corrections_over(tmp_path, command):
    build = Build(Path(shutil.copytree(STORED, tmp_path / "build")))
    assert items_of(build)["q4-en"].answers == ("A",)
    kobench(*command.split(), build.folder, code=int(command == "check"))
    assert items_of(build)["q4-en"].answers == ("B",)
    assert held_back(build.items()).keys() == {"q7"}


def capitals(folder, numbers, first_id=0):
    """Curate a question for each number, with ids that count up."""
    items = [korean(id, question=f"{number}번 나라의 수도는?") for id, number in enumerate(numbers, first_id)]
    sources = [english(item, question=f"Capital {item.question[:2]}?", spoken=None) for item in items]
    return make_build(folder, items, sources=sources)


@pytest.mark.parametrize(("answer", "is_held"), [("Seoul", True), ("Lima", False)])
def test_a_row_rewritten_under_its_id_and_answer_keeps_its_rejection(build, studio, answer, is_held):
    push(build, studio)
    studio.annotate("q1-ko", "reject")
    pull(build, studio)
    item = korean(1, question="정부는 어느 곳에 있습니까?")
    source = english(item, question="Name the seat of government.", answers=(answer,))
    assert bool(held_back(make_build(build.folder, [item], sources=[source]).items())) == is_held


def test_renumbering_keeps_the_spot_check_that_was_reviewed(tmp_path, studio):
    build = capitals(tmp_path / "build", range(10, 50))
    push(build, studio, sample=6)
    for number, id in enumerate(studio.item_ids()):
        studio.annotate(id, "accept" if number else "reject")
    before = pull(build, studio).status.defects
    assert (before.reviewed, before.sampled) == (6, 6)
    for first_id in (1, 100, 0):
        status = builds.review_status(capitals(build.folder, range(10, 50), first_id))
        assert (status.defects, status.left) == (before, [])


@pytest.mark.parametrize("last", ["q0-ko", "q1-ko"])
def test_deleting_a_rejected_duplicate_leaves_the_accepted_row_accepted(tmp_path, studio, last):
    build = capitals(tmp_path / "build", [10, 10, 11])
    push(build, studio)
    for id in sorted(["q0-ko", "q1-ko"], key=last.__eq__):
        studio.annotate(id, "accept" if id == "q0-ko" else "reject")
    pull(build, studio)
    assert items_of(capitals(build.folder, [10]))["q0-ko"].review.status == "accepted"


def test_the_stored_review_of_the_first_release_follows_a_renumbering(tmp_path):
    build = Build(Path(shutil.copytree(ROOT / "tests/compatibility/v1/build", tmp_path / "build")))
    drafts = [draft.item for draft in build.drafts() if draft.item]

    def reviews():
        items = [*build.items(), *(drop.item for drop in build.dropped() if drop.stage == "review")]
        return [
            (item.question, item.review and item.review.status) for item in items if item.language == "ko"
        ]

    stored = reviews()
    assert {status for _, status in stored} == {"accepted", "edited", "rejected", None}
    # Each row takes the id of its neighbour.
    ids = list(dict.fromkeys(item.source_id for item in drafts))
    new_ids = dict(zip(ids, [*ids[1:], ids[0]], strict=True))
    moved = [
        item.replace(id=f"{new_ids[item.source_id]}-{item.language}", source_id=new_ids[item.source_id])
        for item in drafts
    ]
    make_build(build.folder, moved[1::2], sources=moved[::2])
    assert reviews() == stored
    builds.apply_saved(build)
    assert reviews() == stored


@dataclass
class Row:
    """One question of the author's source, known to the test by its `token`, which is also its answer."""

    token: str
    id: int
    rewordings: int = 0

    @property
    def text(self):
        return f"{self.token} 도시는 어디입니까{'요' * self.rewordings}?"

    def pair(self, folder, voice_by_id):
        names = {"source_id": str(self.id), "answers": (self.token,), "voice": "v"}
        question = f"Where is the city of {self.token}{' then' * self.rewordings}?"
        return [
            Item(id=f"{self.id}-{language}", language=language, question=text, spoken=text, **names).replace(
                audio=Build(folder).store_audio(tone([text, voice_by_id and self.id % 2]), ".flac")
            )
            for language, text in (("en", question), ("ko", self.text))
        ]


class Killed(BaseException):
    pass


@dataclass
class World:
    """An author, a reviewer and a machine that dies, with what a careful observer would have written down."""

    folder: Path
    draw: random.Random
    monkeypatch: pytest.MonkeyPatch
    # Whether renumbering a row gives it another clip, as it does in a build that cast its voices by id.
    voice_by_id: bool
    rows: list[Row] = field(default_factory=list)
    # What the build's drafts say, and the sheets that are out, each with the rows as it shows them.
    built: dict[str, Row] = field(default_factory=dict)
    sheets: list[tuple[Path, dict[str, Row]]] = field(default_factory=list)
    # The saved decisions, oldest first: token, how often the row had been reworded, decision and edited text.
    saved: list[tuple[str, int, str, str]] = field(default_factory=list)
    decided_tasks: set[str] = field(default_factory=set)
    counter: itertools.count = field(default_factory=lambda: itertools.count(1))

    @property
    def build(self):
        return Build(self.folder / "build")

    def insert(self):
        token = "".join(self.draw.choices("abcdefghijklmnop", k=6))
        free_id = min(set(range(1, 99)) - {row.id for row in self.rows})
        self.rows.insert(self.draw.randint(0, len(self.rows)), Row(token, free_id))

    def delete(self):
        if len(self.rows) > 2:
            self.rows.remove(self.draw.choice(self.rows))

    def reword(self):
        self.draw.choice(self.rows).rewordings += 1

    def renumber(self):
        for number, row in enumerate(self.rows, 1):
            row.id = number

    def rebuild(self):
        def curate():
            pairs = [row.pair(self.build.folder, self.voice_by_id) for row in self.rows]
            make_build(self.build.folder, [ko for _, ko in pairs], sources=[en for en, _ in pairs])

        if self.built and self.draw.random() < 0.3:
            self.cut_off(curate)
        curate()
        self.built = {row.token: Row(**vars(row)) for row in self.rows}

    def send(self):
        path = self.folder / f"sheet{next(self.counter)}.csv"
        if builds.export(builds.open_build(self.build.folder), path, SampleRequest("all")):
            self.sheets.append((path, self.built))

    def review(self):
        if not self.sheets:
            return
        path, shown = self.sheets.pop(self.draw.randrange(len(self.sheets)))
        cells, decisions = {}, []
        for row in read_csv(path):
            choice = self.draw.choice(["", "accept", "edit", "reject"])
            if choice and row["task"] not in self.decided_tasks:
                text = (
                    f"{row['answer']} 수정 {next(self.counter)}번입니까?"
                    if choice == "edit"
                    else row["question"]
                )
                cells[row["id"]] = {"decision": choice, "question": text}
                decisions.append(
                    (row["task"], (row["answer"], shown[row["answer"]].rewordings, choice, text))
                )

        def import_sheet():
            pull(builds.open_build(self.build.folder), file=path, reviewer="kim")

        fill(path, cells)
        if self.draw.random() < 0.5:
            self.cut_off(import_sheet)
        else:
            import_sheet()
        on_record = (self.build.folder / "review-decisions.jsonl").read_text(encoding="utf-8")
        self.saved += [decision for task, decision in decisions if task in on_record]
        self.decided_tasks |= {task for task, _ in decisions if task in on_record}

    def cut_off(self, work):
        """Run something, and die just before a randomly chosen one of its writes."""
        writes, rename = iter(range(self.draw.randrange(12))), Path.replace

        def dying(path, target):
            if next(writes, None) is None:
                raise Killed
            return rename(path, target)

        with self.monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(Path, "replace", dying)
            work()

    def check(self):
        # Whatever opens the build without applying saved decisions must get them, or be refused.
        with suppress(InputError):
            self.check_items(Build.open(self.build.folder))
        self.check_items(builds.open_build(self.build.folder))

    def check_items(self, build):
        outcomes = [*build.items(), *(drop.item for drop in build.dropped())]
        items = {item.answers[0]: item for item in outcomes if item.language == "ko"}
        released = [item.answers[0] for item in ReleasedItems(build, held_back(build.items())).items()]
        assert items.keys() == self.built.keys()
        for token, row in self.built.items():
            item, history = items[token], [decision for decision in self.saved if decision[0] == token]
            assert item.id == f"{row.id}-ko" and item.question.startswith(token) and not item.meaning_changed
            assert (item.review is not None) == bool(history), "a verdict was lost or misplaced"
            on_this_text = [decision for decision in history if decision[1] == row.rewordings]
            if not on_this_text:
                assert item.question == row.text and (token in released) == (not history)
                continue
            if self.voice_by_id:
                # Sheets that showed other clips may come back in any order, so only safety is certain.
                _, _, choice, text = on_this_text[-1]
                assert item.question in [decision[3] for decision in on_this_text]
                assert not (token in released and choice == "reject")
                continue
            _, _, choice, text = on_this_text[-1]
            assert item.question == text and not item.review.stale
            assert (item.review.status == "rejected") == (choice == "reject")
            assert released.count(token) == (0 if choice == "reject" or item.flags else 2)


@pytest.mark.parametrize("seed", range(12))
def test_no_verdict_is_ever_lost_misplaced_or_released_against(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("kobench.annotations.sheets.playable", lambda paths: b"")
    world = World(tmp_path, random.Random(seed), monkeypatch, voice_by_id=seed % 3 == 0)
    for _ in range(6):
        world.insert()
    world.rebuild()
    steps = [world.insert, world.delete, world.reword, world.renumber]
    steps += [world.rebuild, world.send, world.review] * 2
    for _ in range(60):
        step = world.draw.choice(steps)
        step()
        if step in (world.rebuild, world.review):
            world.check()
    assert world.saved
