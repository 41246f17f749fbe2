"""The one scheduler of background work. What is on screen goes first."""

import contextlib
import enum
import functools
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from milstudio.errors import Cancelled, explained
from milstudio.events import Event, Post
from milstudio.live.start_up import is_prepared, prepare
from milstudio.parallel import cores, give_way
from milstudio.work import checkpoint, watched

Result = TypeVar("Result")
_REPORT_EVERY = 0.1  # seconds


class Job(enum.IntEnum):
    """Every kind of background work, the most urgent first. One of each kind runs at a time."""

    # These are quick or wait for the disk. They start at once, and hold nothing up.
    OPEN = enum.auto()
    START_UP = enum.auto()
    ORDER = enum.auto()
    THUMBNAILS = enum.auto()
    MORE_THUMBNAILS = enum.auto()
    PICTURE = enum.auto()
    AHEAD = enum.auto()  # the pictures next to the open one
    CAMERA = enum.auto()
    SCAN = enum.auto()
    CACHE = enum.auto()
    LEFT_OUT = enum.auto()
    SITE_TABLE = enum.auto()
    PLAY = enum.auto()  # the next frame of the open clip
    FOLLOW = enum.auto()  # bring the grid's list up to date with the folder
    # These need the slow libraries and a core.
    LEARN = enum.auto()  # learn to sort, and predict the photos on screen
    FIND_HERE = enum.auto()  # the objects of the open photo
    EXPLAIN = enum.auto()
    DRAW = enum.auto()
    DRAW_MOMENT = enum.auto()
    REASONS = enum.auto()
    TOTALS = enum.auto()
    GALLERY = enum.auto()
    CROPS = enum.auto()  # the gallery's pictures of objects
    LEARN_OBJECTS = enum.auto()
    PLAN_SIGHTINGS = enum.auto()
    SETTLE = enum.auto()  # finish what LEARN left out to be quick
    LEARN_MAPS = enum.auto()
    CLOSE_UPS = enum.auto()
    MOMENTS = enum.auto()  # analyse the open clip's sampled moments
    VISIT = enum.auto()  # find the open photo's visit
    FIND_SITES = enum.auto()
    LOAD_VIEW = enum.auto()
    BURST = enum.auto()
    RANK = enum.auto()
    PILE = enum.auto()  # sort a newly opened folder into piles
    LASSO = enum.auto()
    MAP = enum.auto()  # lay out the Map view
    PREVIEW = enum.auto()  # the rows that an export would write
    TRUST = enum.auto()
    EVALUATE = enum.auto()
    CAST = enum.auto()  # choose a lecture's photos; this and the next five are for Online learning
    ADD = enum.auto()  # read the pictures of a class that is made on the spot
    INSPECT = enum.auto()
    BAGS = enum.auto()
    WATCH = enum.auto()  # classify the camera's picture
    EXPERIMENT = enum.auto()
    TASK = enum.auto()  # one that the user has asked for, such as an export
    # These are for the photos off screen. They use what the others leave, and hold nothing up.
    INDEX = enum.auto()
    SIGHT = enum.auto()  # what has moved in the frames of fixed cameras
    PREDICT = enum.auto()
    FIND_BURSTS = enum.auto()
    COUNT_OBJECTS = enum.auto()
    FIND_OBJECTS = enum.auto()
    COUNT = enum.auto()  # each class's predictions
    ADVISE = enum.auto()  # see whether finer features would help
    DISCOVER = enum.auto()  # groups that fit no class


@dataclass(eq=False)
class _Request:
    """One piece of work that has been submitted, from its waiting to its end."""

    job: Job
    work: Callable[[], None]
    cores: int  # how many cores the less urgent jobs must leave to it
    hurried: bool = False  # whether it goes on at its checkpoints without pausing
    cancelled: bool = False
    progress: float | None = None
    reported: float = 0.0


_current: ContextVar[_Request] = ContextVar("request")


class Scheduler:
    """Runs jobs on background threads, and delivers their results on the main thread.

    A job pauses at its checkpoints for as long as more urgent ones take all the cores, so it must hold no
    lock at a checkpoint. Many requests of one kind in quick succession make one job, and none starves: a
    newer request replaces the one that waits and lets the running one finish, unless it is told to interrupt.

    Jobs call `deliver`, `alone` and `await_libraries`. All the other methods are for the main thread.
    """

    def __init__(self, post: Post) -> None:
        self.changed: Event[[Job]] = Event()  # that job's `busy` or `progress` has changed
        self.failed: Event[[Exception]] = Event()
        self._post, self._cores = post, cores()
        self._open: dict[Job, list[_Request]] = defaultdict(list)  # not yet over, as the main thread knows
        self._threads: list[threading.Thread] = []
        self._signal = threading.Condition()  # guards what follows
        self._waiting: dict[Job, _Request] = {}
        self._running: dict[Job, _Request] = {}
        self._prepared = self._can_sort = is_prepared()
        self._stopped = False

    def busy(self, *jobs: Job) -> bool:
        """Return whether any of these jobs has yet to deliver. Without arguments, all kinds count."""
        return any(self._open[job] for job in jobs or Job)

    def progress(self, job: Job) -> float | None:
        """Return the share of a job that is done, or None if it is not under way or has not reported any."""
        return self._open[job][0].progress if self._open[job] else None

    def start_up(self) -> None:
        """Load the slow libraries. Most jobs wait for this, so that the first screen has the GIL."""

        def announce(*, prepared: bool = False) -> None:
            with self._signal:
                self._can_sort, self._prepared = True, prepared
                self._signal.notify_all()

        def work() -> None:
            try:
                prepare(announce)
            finally:  # after a failure, the jobs that wait fail in their turn
                announce(prepared=True)

        if not (self._prepared or self.busy(Job.START_UP)):
            self.submit(Job.START_UP, work)

    def submit(
        self, job: Job, work: Callable[[], None], *, interrupt: bool = False, alone: bool = False
    ) -> None:
        """Queue `work` as a job of this kind, in place of any that is still waiting.

        With `interrupt`, the running one is cancelled too. With `alone`, all less urgent jobs pause
        meanwhile.
        """
        if self._stopped:
            return
        request = _Request(job, work, self._cores if alone else int(Job.LEARN <= job < Job.INDEX))
        with self._signal:
            if interrupt:
                self._drop(job)
            elif job in self._waiting:
                self._open[job].remove(self._waiting[job])
            self._open[job].append(request)
            self._waiting[job] = request
            # Threads stay, since starting one makes the main thread wait.
            if len(self._waiting.keys() | self._running.keys()) > len(self._threads):
                self._threads.append(threading.Thread(target=self._serve, name="milstudio job", daemon=True))
                self._threads[-1].start()
            self._signal.notify_all()
        self.changed.emit(job)

    def compute(
        self,
        job: Job,
        work: Callable[[], Result],
        then: Callable[[Result], object],
        *,
        interrupt: bool = True,
    ) -> None:
        """Run `work`, and hand its result to `then` on the main thread."""
        self.submit(job, lambda: self.deliver(then, work()), interrupt=interrupt)

    def cancel(self, *jobs: Job) -> None:
        """Cancel the jobs of these kinds. A running one stops at a checkpoint, and delivers nothing."""
        for job in filter(self.busy, jobs):
            with self._signal:
                self._drop(job)
                self._signal.notify_all()
            self.changed.emit(job)

    def stop(self) -> None:
        """Cancel everything, and take no more jobs. `join` then waits for the threads."""
        with self._signal:
            self._stopped = True
            for job in Job:
                self._drop(job)
            self._signal.notify_all()

    def join(self, deadline: float) -> None:
        """Wait for the threads to end, at most until `deadline`, which is a value of `time.monotonic`."""
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def deliver(self, receiver: Callable[[Result], object], result: Result) -> None:
        """Call `receiver` on the main thread, unless the calling job has been cancelled by then."""
        request = _current.get()

        def call() -> None:
            if not request.cancelled:
                receiver(result)

        self._post(call)

    def await_libraries(self, *, to_sort: bool = False) -> None:
        """Block the calling job until the slow libraries are loaded and the kernels compiled.

        With `to_sort`, wait only for what HSR-MIL needs, which on the first launch is ready sooner.
        """
        request = _current.get()
        with self._signal:
            self._signal.wait_for(lambda: self._prepared or (to_sort and self._can_sort) or request.cancelled)
        checkpoint()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Pause all less urgent jobs for a short block of the calling job, which itself does not pause in it.

        Without this, loading the cache would stop after every few photos while those are learned.
        """
        request = _current.get()
        usual, request.cores, request.hurried = request.cores, self._cores, True
        try:
            yield
        finally:
            with self._signal:
                request.cores, request.hurried = usual, False
                self._signal.notify_all()

    def _drop(self, job: Job) -> None:
        self._waiting.pop(job, None)
        for request in self._open.pop(job, ()):
            request.cancelled = True

    def _serve(self) -> None:
        """Run the most urgent waiting job, over and over, until stopped. Each thread does this."""
        give_way(1)
        while True:
            with self._signal:
                self._signal.wait_for(lambda: self._stopped or self._waiting.keys() - self._running.keys())
                if self._stopped:
                    return
                job = min(self._waiting.keys() - self._running.keys())
                self._running[job] = self._waiting.pop(job)
            self._run(self._running[job])
            with self._signal:
                del self._running[job]
                self._signal.notify_all()

    def _run(self, request: _Request) -> None:
        token = _current.set(request)
        try:
            with watched(functools.partial(self._watch, request)):
                if request.job >= Job.LEARN and request.job is not Job.INDEX:  # that one may have no need
                    self.await_libraries(to_sort=request.job in (Job.LEARN, Job.SETTLE, Job.PREDICT))
                request.work()
        except Cancelled:
            pass
        except Exception as error:
            self.deliver(self.failed.emit, explained(error))
        self.deliver(self._finish, request)
        _current.reset(token)  # and with it the job's snapshot

    def _watch(self, request: _Request, fraction: float | None) -> None:
        """Handle a job's checkpoint: wait for its turn, stop it if cancelled, and report its progress."""
        if request.job > Job.LEARN and not request.hurried:
            with self._signal:
                self._signal.wait_for(lambda: request.cancelled or self._has_turn(request.job))
        if request.cancelled:
            raise Cancelled
        if fraction is not None and time.monotonic() - request.reported > _REPORT_EVERY:
            request.progress, request.reported = fraction, time.monotonic()
            self.deliver(self.changed.emit, request.job)

    def _has_turn(self, job: Job) -> bool:
        """Return whether the more urgent jobs leave a core for this one. During start-up, all may run."""
        ahead = (self._running | self._waiting).values()
        taken = sum(other.cores for other in ahead if other.job < job and not other.cancelled)
        return taken < self._cores or not self._prepared

    def _finish(self, request: _Request) -> None:
        self._open[request.job].remove(request)
        self.changed.emit(request.job)
