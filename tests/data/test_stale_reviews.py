from kobench.core.items import Review
from kobench.core.verdicts import Verdict
from kobench.data.benchmarks import BenchmarkSpec, load_benchmarks
from tests.annotations.support import korean, make_build


def test_after_a_rebuild_a_changed_item_is_scored_only_on_request_and_never_if_it_was_rejected(tmp_path):
    build = make_build(tmp_path, [korean(1), korean(2), korean(3)])
    rejected, edited, untouched = (item for item in build.items() if item.language == "ko")
    build.save_verdicts(
        [
            Verdict(id=rejected.id, basis=rejected.content_hash(), review=Review(status="rejected")),
            Verdict(id=edited.id, basis=edited.content_hash(), review=Review(status="edited"), item=edited),
        ]
    )
    make_build(
        tmp_path, [korean(1, question="바뀐 질문 하나"), korean(2, question="바뀐 질문 둘"), korean(3)]
    )

    def scored(**options):
        (benchmark,) = load_benchmarks(BenchmarkSpec((str(tmp_path),), language="ko", **options))
        return [(item.question, item.meaning_changed) for item in benchmark.items()]

    assert scored() == [(untouched.question, False)]
    assert scored(include_flagged=True) == [("바뀐 질문 둘", False), (untouched.question, False)]
