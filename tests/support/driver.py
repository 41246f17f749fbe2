"""Drive a session as the window does, with a queue in place of the event loop."""

import contextlib
import queue
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from milstudio.export.rows import Results, Row
from milstudio.live.opening import open_folder
from milstudio.live.session import Session
from milstudio.models.photo_model import PhotoModel
from milstudio.project import edits
from milstudio.project.records import Origin
from milstudio.project.state import State

_PATIENCE = 240  # seconds: the first run compiles the kernels


class Driver(Session):
    def __init__(self, root: Path, *, live: bool = True) -> None:
        self.calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self.failures: list[Exception] = []
        super().__init__(open_folder(root, features="classic"), self.calls.put)
        self.failed.connect(self.failures.append)
        self.trainer.live = live
        self.start()

    def until(self, reached: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not reached():
            assert time.monotonic() < deadline, "the session hangs"
            with contextlib.suppress(queue.Empty):
                self.calls.get(timeout=0.05)()

    def settle(self) -> None:
        self.until(lambda: not self.busy and self.calls.empty())
        if self.failures:
            raise self.failures[0]

    def look_again(self) -> None:
        self.rescan()
        self.settle()

    def photo(self, path: str) -> int:
        return next(photo.id for photo in self.state.own_photos() if photo.path == path)

    def class_id(self, name: str) -> int:
        """Adds the class if it is new."""
        if edits.find_class(self.state, name) is None:
            self.do(edits.add_class(self.state, name))
        return edits.find_class(self.state, name).id

    def label(self, name: str, *paths: str) -> None:
        class_id = self.class_id(name)
        self.do(edits.label(self.state, [self.photo(path) for path in paths], class_id))

    def teach(self, each: int = 3) -> None:
        """Label the first photos of every subfolder of a `collection`, and wait for predictions."""
        first = [photo for photo in self.state.own_photos() if int(Path(photo.path).stem) < each]
        names = {photo.id: photo.path.partition("/")[0].split("+") for photo in first}
        self.do(edits.label_by_name(self.state, names, Origin.PERSON, "label"))
        self.settle()

    def results(self) -> Results:
        return Results.of(PhotoModel(self.dataset()), self.store, self.faults, self.trainer.predictions)

    def rows(self) -> list[Row]:
        return self.results().rows

    def verdicts(self) -> dict[str, str]:
        """Each photo's label or else its prediction."""
        return {row.photo.path: "+".join(sorted(one.name for one in row.classes)) for row in self.rows()}


@contextlib.contextmanager
def opened(root: Path, *, live: bool = True) -> Iterator[Driver]:
    with contextlib.closing(Driver(root, live=live)) as session:
        session.settle()
        yield session


def labels_of(state: State) -> dict[str, str]:
    """The class names of the labelled photos that are in the folder."""
    return {
        photo.path: "+".join(sorted(state.classes[one.class_id].name for one in state.labels[photo.id]))
        for photo in state.own_photos()
        if photo.id in state.labels
    }
