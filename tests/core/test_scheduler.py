import asyncio

import pytest

from kobench.core.cache import Cache
from kobench.core.concurrency import Limiter, for_each, run_sync
from kobench.core.errors import CallFailed, RateLimited, Stopped, TryAgain, Unreachable
from kobench.core.scheduler import Lane, Limits, Scheduler
from kobench.core.secrets import redact

LANE = Lane("model")


@pytest.fixture
def scheduler():
    with Cache() as cache:
        yield Scheduler(cache, Limits(concurrency=4, first_wait=0.0001, longest_wait=0.001, timeout=0.05))


def scripted(*outcomes):
    remaining = list(outcomes)

    async def attempt():
        outcome = remaining.pop(0) if len(remaining) > 1 else remaining[0]
        if outcome == "hang":
            await asyncio.Event().wait()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return attempt


def test_passing_faults_are_retried_and_the_answer_is_cached(scheduler):
    attempt = scripted(TryAgain("500"), "hang", RateLimited("429", 0), "answer", "another")
    assert [asyncio.run(scheduler.call(LANE, "key", attempt)) for _ in range(2)] == ["answer", "answer"]
    assert scheduler.requests == 4


def test_a_failure_is_not_cached_and_a_final_one_is_not_retried(scheduler):
    attempt = scripted(CallFailed("400"), "answer")
    with pytest.raises(CallFailed):
        asyncio.run(scheduler.call(LANE, "key", attempt))
    assert scheduler.requests == 1
    assert asyncio.run(scheduler.call(LANE, "key", attempt)) == "answer"


def test_equal_calls_in_flight_are_paid_once(scheduler):
    async def slow():
        await asyncio.sleep(0)
        return "answer"

    async def many():
        return await asyncio.gather(*(scheduler.call(LANE, "key", slow) for _ in range(5)))

    assert asyncio.run(many()) == ["answer"] * 5 and scheduler.requests == 1


@pytest.mark.parametrize("error", [Unreachable("refused"), TryAgain("500"), RateLimited("429", 3600)])
def test_a_dead_server_stops_the_work_long_before_every_item_has_failed(scheduler, error):
    async def work(number):
        try:
            return await scheduler.call(LANE, str(number), scripted(error))
        except CallFailed:
            return None

    with pytest.raises(Stopped):
        asyncio.run(for_each(range(2000), work, lambda _: None))
    assert scheduler.requests < 500


@pytest.mark.parametrize(("megabytes", "together"), [(1, 4), (150, 2), (1000, 1)])
def test_the_audio_in_flight_is_bounded_and_one_clip_over_the_bound_still_goes(
    scheduler, megabytes, together
):
    running, most = set(), []

    async def work(number):
        async def attempt():
            running.add(number)
            for _ in range(50):
                await asyncio.sleep(0)
            most.append(len(running))
            running.remove(number)
            return "answer"

        return await scheduler.call(Lane("local", 4), str(number), attempt, audio=lambda: megabytes * 2**20)

    asyncio.run(for_each(range(12), work, lambda _: None))
    assert (len(most), max(most)) == (12, together)


def test_concurrency_shrinks_once_for_one_overload_and_recovers():
    limiter = Limiter(10)
    for _ in range(10):
        limiter.back_off(0, pause=0)
    assert limiter.limit == 7
    for _ in range(30):
        limiter.recover()
    assert limiter.limit == 10


def test_a_server_that_asks_for_a_pause_is_not_sent_every_other_call_meanwhile(scheduler):
    refused, reopened = set(), []

    async def work(number):
        async def attempt():
            if number in refused or reopened:
                reopened.append(number)
                return "answer"
            refused.add(number)
            raise RateLimited("429", 0.3)

        return await scheduler.call(LANE, str(number), attempt)

    asyncio.run(for_each(range(300), work, lambda _: None))
    assert len(reopened) == 300 and 3 <= len(refused) <= 12


@pytest.mark.parametrize("turns_a_call", [1, 100])
def test_no_call_starts_after_a_failure_that_ends_the_work(scheduler, turns_a_call):
    events = []

    async def work(number):
        async def attempt():
            events.append("start")
            for _ in range(turns_a_call):
                await asyncio.sleep(0)
            if number == 9:
                events.append("failure")
                raise OSError("The disk is full")
            return "answer"

        return await scheduler.call(LANE, str(number), attempt)

    with pytest.raises(OSError, match="full"):
        asyncio.run(for_each(range(200), work, lambda _: None))
    assert events[-1] == "failure"


def test_results_come_in_order_from_a_bounded_window():
    running, most, results = set(), [0], []

    async def work(number):
        running.add(number)
        most[0] = max(most[0], len(running))
        for _ in range(number % 5):
            await asyncio.sleep(0)
        running.remove(number)
        return number

    asyncio.run(for_each(range(100), work, results.append, window=8))
    assert results == list(range(100)) and 1 < most[0] <= 8


def test_it_runs_inside_a_notebooks_event_loop():
    async def notebook():
        return run_sync(asyncio.sleep(0, "done"))

    assert asyncio.run(notebook()) == "done"


def test_keys_are_removed_from_messages(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-very-secret")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "disabled")
    message = "sk-very-secret at http://me:pw@host/v1?api-key=abc&v=1 is disabled"
    assert redact(message) == "*** at http://host/v1?api-key=***&v=1 is disabled"


def test_calls_that_always_fail_do_not_keep_a_rerun_from_the_rest(scheduler):
    def run(numbers):
        again, results = Scheduler(scheduler.cache, scheduler.limits), []

        async def work(number):
            try:
                return await again.call(LANE, str(number), scripted("ok" if number % 10 else TryAgain("500")))
            except CallFailed:
                return "lost"

        asyncio.run(for_each(numbers, work, results.append))
        return results

    run(range(600))
    results = run(range(1000))
    assert (results.count("ok"), results.count("lost")) == (900, 100)
