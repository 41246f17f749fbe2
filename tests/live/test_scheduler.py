import queue
import threading
import time

import pytest

from milstudio.live import scheduler as scheduling
from milstudio.live.scheduler import Job, Scheduler
from milstudio.work import checkpoint


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(scheduling, "is_prepared", lambda: True)
    monkeypatch.setattr(scheduling, "cores", lambda: 2)
    calls = queue.SimpleQueue()
    scheduler = Scheduler(calls.put)

    def settle():
        while scheduler.busy():
            calls.get(timeout=60)()

    yield scheduler, settle
    scheduler.stop()
    scheduler.join(time.monotonic() + 60)


def test_a_burst_of_requests_runs_the_first_and_the_last(world):
    (scheduler, settle), started, go, results = world, threading.Event(), threading.Event(), []
    scheduler.compute(Job.RANK, lambda: started.set() or go.wait(60), results.append)
    started.wait(60)
    for number in range(10):
        scheduler.compute(Job.RANK, lambda number=number: number, results.append, interrupt=False)
    go.set()
    settle()
    assert results == [True, 9]


def test_an_interrupted_job_delivers_nothing_and_other_kinds_go_on(world):
    (scheduler, settle), results = world, []
    scheduler.compute(Job.RANK, lambda: "old", results.append)
    scheduler.compute(Job.FOLLOW, lambda: "other", results.append)
    scheduler.compute(Job.RANK, lambda: "new", results.append)
    settle()
    assert sorted(results) == ["new", "other"]


def test_what_is_on_screen_goes_before_the_rest_and_holds_up_no_thumbnail(world):
    (scheduler, settle), shown, order = world, threading.Event(), []

    def note(name):
        return lambda: checkpoint() or order.append(name)

    scheduler.submit(Job.LEARN, lambda: shown.wait(60) and order.append("visible"), alone=True)
    scheduler.submit(Job.PREDICT, note("rest"))
    scheduler.submit(Job.THUMBNAILS, lambda: note("thumbnail")() or shown.set())
    settle()
    assert order == ["thumbnail", "visible", "rest"]


def test_a_paused_job_can_be_cancelled(world):
    (scheduler, settle), started, pause, ended = (
        world,
        threading.Event(),
        threading.Event(),
        threading.Event(),
    )

    def background():
        try:
            started.set()
            pause.wait(60)
            checkpoint()
        finally:
            ended.set()

    scheduler.submit(Job.INDEX, background)
    started.wait(60)
    results = []
    scheduler.submit(Job.LEARN, lambda: results.append(ended.wait(60)), alone=True)
    pause.set()
    scheduler.cancel(Job.INDEX)
    settle()
    assert results == [True]
