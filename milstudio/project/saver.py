"""Write a project's changes on a thread of their own, so that a slow drive cannot freeze the window."""

import contextlib
import threading
import time
from collections.abc import Callable

from milstudio.errors import StorageError
from milstudio.project.project import Project
from milstudio.project.state import Change

_RETRY_AFTER = 1.0
_BACKUP_EVERY = 600.0


class Saver:
    """A thread that commits changes in order, and backs the project up now and then.

    After a failure it keeps the changes and tries again.
    """

    def __init__(self, project: Project, report: Callable[[int, StorageError | None], None]) -> None:
        """Start the thread.

        After each attempt it calls `report`, on that thread, with the number of changes saved so far and the
        error that stops the rest, if any.
        """
        self._project, self._report = project, report
        self._waiting: list[Change] = []
        self._signal = threading.Condition()
        self._closing = False
        self.saved = 0
        self._backed_up = time.monotonic()
        self._edited = False
        self._thread = threading.Thread(target=self._run, name="milstudio saver", daemon=True)
        self._thread.start()

    def add(self, change: Change) -> None:
        with self._signal:
            self._waiting.append(change)
            self._signal.notify_all()

    def flush(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds for every change to be saved, and return whether all are."""
        with self._signal:
            self._signal.notify_all()
            return self._signal.wait_for(lambda: not self._waiting, timeout)

    def close(self, timeout: float = 30.0) -> None:
        """Have the thread save what is left and close the project, and wait up to `timeout` seconds."""
        with self._signal:
            self._closing = True
            self._signal.notify_all()
        self._thread.join(timeout)

    def _run(self) -> None:
        with contextlib.closing(self._project):
            while True:
                with self._signal:
                    self._signal.wait_for(lambda: self._waiting or self._closing)
                    batch, closing = list(self._waiting), self._closing
                saved = not batch or self._save(batch)
                if saved and self._edited and (closing or time.monotonic() - self._backed_up > _BACKUP_EVERY):
                    self._back_up()
                if closing:
                    return
                if not saved:
                    with self._signal:
                        self._signal.wait_for(lambda: self._closing, _RETRY_AFTER)

    def _save(self, batch: list[Change]) -> bool:
        try:
            self._project.write(batch)
        except Exception as error:  # if this thread died, no later label would be saved or reported
            fault = error if isinstance(error, StorageError) else StorageError(f"cannot save: {error!r}")
            self._report(self.saved, fault)
            return False
        self._edited = self._edited or any(change.title for change in batch)
        with self._signal:
            del self._waiting[: len(batch)]
            self.saved += len(batch)
            self._signal.notify_all()
        self._report(self.saved, None)
        return True

    def _back_up(self) -> None:
        self._backed_up, self._edited = time.monotonic(), False
        with contextlib.suppress(StorageError):  # a full drive shows itself at the next save
            self._project.back_up()
