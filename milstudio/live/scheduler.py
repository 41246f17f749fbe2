"""A worker thread that always goes on to the newest request."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from milstudio.errors import Cancelled
from milstudio.events import Event, Post
from milstudio.live import process as runtime
from milstudio.work import watched

Result = TypeVar("Result")
_REPORT_EVERY = 0.1
_LINGER = 20.0  # seconds that an idle thread stays, since starting one makes the main thread wait


class Lane:
    """Runs one job at a time. A burst of requests makes one job, and none starves: a newer request
    replaces the one that waits and lets the running one finish, unless it is told to interrupt.

    Only `deliver` and `overtaken` are for the job itself; the rest is for the main thread.
    """

    def __init__(self, name: str, post: Post, *, heavy: bool = True) -> None:
        self.changed: Event[[]] = Event()  # `busy` or `progress`
        self.failed: Event[[Exception]] = Event()
        self.progress: float | None = None
        self._name, self._post, self._heavy = name, post, heavy
        self._signal = threading.Condition()
        self._thread: threading.Thread | None = None
        self._threads: list[threading.Thread] = []
        self._waiting: tuple[int, Callable[[], None]] | None = None
        self._requested = self._running = self._finished = self._cancelled = 0
        self._closed = False
        self._reported = 0.0

    @property
    def busy(self) -> bool:
        return max(self._finished, self._cancelled) < self._requested

    @property
    def overtaken(self) -> bool:
        return self._waiting is not None

    def submit(self, job: Callable[[], None], *, interrupt: bool = False) -> None:
        if self._closed:
            return
        with self._signal:
            if interrupt:
                self._cancelled = self._requested
            self._requested += 1
            self._waiting = (self._requested, job)
            self._signal.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name=f"milstudio {self._name}", daemon=True)
                self._threads = [*(t for t in self._threads if t.is_alive()), self._thread]
                self._thread.start()
        self.changed.emit()

    def compute(
        self, job: Callable[[], Result], then: Callable[[Result], object], *, interrupt: bool = True
    ) -> None:
        """Run `job`, and hand its result to `then` on the main thread."""
        self.submit(lambda: self.deliver(then, job()), interrupt=interrupt)

    def deliver(self, receiver: Callable[[Result], object], result: Result) -> None:
        """Call `receiver` on the main thread, unless this job has been cancelled by then."""
        number = self._running

        def call() -> None:
            if number > self._cancelled:
                receiver(result)

        self._post(call)

    def cancel(self) -> None:
        with self._signal:
            self._cancelled, self._waiting = self._requested, None
            self._signal.notify()
        self.progress = None
        if not self._closed:
            self.changed.emit()

    def stop(self) -> None:
        """Cancel, and take no more jobs. `join` then waits for the thread."""
        self._closed = True
        self.cancel()

    def join(self, deadline: float) -> None:
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _run(self) -> None:
        runtime.give_way(1)
        while True:
            with self._signal:
                self._signal.wait_for(lambda: self._waiting or self._closed, _LINGER)
                if self._waiting is None:
                    self._thread = None
                    return
                (self._running, job), self._waiting = self._waiting, None
            try:
                with watched(self._watch):
                    if self._heavy:
                        runtime.prepare()
                    job()
            except Cancelled:
                pass
            except Exception as error:
                self.deliver(self.failed.emit, error)
            self.deliver(self._finish, self._running)
            del job  # and with it its snapshot

    def _watch(self, fraction: float | None) -> None:
        if self._running <= self._cancelled:
            raise Cancelled
        if fraction is not None and time.monotonic() - self._reported > _REPORT_EVERY:
            self._reported = time.monotonic()
            self.deliver(self._advance, fraction)

    def _advance(self, fraction: float) -> None:
        self.progress = fraction
        self.changed.emit()

    def _finish(self, number: int) -> None:
        self._finished, self.progress = number, None
        self.changed.emit()
