"""Drive one window with keys and the scroll bar, and print the worst of each time as JSON."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from milstudio.gui.app.launch import application
from milstudio.gui.app.window import MainWindow
from milstudio.learners import COMBINED, METHODS, Method
from milstudio.live.scheduler import Job
from milstudio.live.start_up import is_prepared
from milstudio.project import Origin, edits

LABELS = 3


class Driver:
    def __init__(self, root: Path, project: Path, launched: float) -> None:
        self.figures: dict[str, float] = {}
        self._launched, self._process = launched, psutil.Process()
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.window.open_folder(root, project_folder=project)
        self.wait(lambda: self.window.workspace is not None and bool(self.window.workspace.sort.grid.photos))
        assert self.window.workspace is not None
        self.workspace, self.session = self.window.workspace, self.window.workspace.session
        self.grid, self.trainer = self.workspace.sort.grid, self.session.trainer
        thumbnails = self.workspace.shared.thumbnails
        self.wait(lambda: all(thumbnails.get(self.session.state.photos[key]) for key in self.grid.visible()))
        self._beat, self._heart = 0.0, QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._stall = ""
        self._heart.timeout.connect(self._on_beat)

    def note(self, name: str, value: float) -> None:
        self.figures[name] = max(self.figures.get(name, 0.0), value)

    def since_launch(self, name: str) -> None:
        self.note(name, time.time() - self._launched)

    def wait(self, done: Callable[[], object]) -> None:
        loop, timer = QEventLoop(), QTimer(interval=4)
        timer.timeout.connect(lambda: done() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()

    def watch(self, phase: str = "") -> None:
        self._beat, self._stall = time.perf_counter(), f"Longest stall of the main thread{phase}"
        self._heart.start()

    def settle(self) -> None:
        self.wait(lambda: not self.session.busy)

    def choose(self, method: Method) -> None:
        self.session.do(
            edits.change_settings(self.session.state, self.session.state.settings.with_method(method))
        )

    def press_label(self) -> float:
        """Give the next photo its true class, and note when its badge is painted and saved."""
        state = self.session.state
        listed = self.grid.photos[self.grid.places[self.grid.visible()[0]] :]  # a pile starts with its labels
        photo = next(
            key for key in listed if all(one.origin is not Origin.PERSON for one in state.labels.get(key, ()))
        )
        name = state.photos[photo].path.split("/")[-2]
        key = next((one.key for one in state.classes.values() if one.name == name), "") or "1"
        self.grid.select([photo], photo)
        self.grid.scroll_to(photo)
        self.session.look_at(self.grid.visible())
        self.wait(lambda: True)
        started = time.perf_counter()
        QTest.keyClicks(self.grid, key)
        self.grid.viewport().repaint()
        assert state.labels[photo][0].origin is Origin.PERSON
        self.note("A label appears on its thumbnail", time.perf_counter() - started)
        self.wait(lambda: self.session.document.all_saved)
        self.note("It is on disk", time.perf_counter() - started)
        return started

    @contextlib.contextmanager
    def predicting_visible(self) -> Iterator[Callable[[], bool]]:
        """Gives a test of whether every photo now on screen has had a new prediction."""
        predictions, renewed = self.trainer.predictions, set()
        update = predictions.update
        predictions.update = lambda batch: (update(batch), renewed.update(batch.photos))
        yield lambda: renewed.issuperset(self.grid.visible())
        del predictions.update

    def label_and_learn(self, method: str) -> None:
        trainer, inspector, seen = self.trainer, self.workspace.sort.inspector, {}
        loader, before = inspector.loader, trainer.map_model

        def progressed() -> bool:
            drawn = not loader.busy and inspector.canvas.layers.explanation is loader.explanation
            mapped = drawn and trainer.map_model is not before
            reached = {
                "visible": renewed(),
                "map": mapped,
                "all": not self.session.scheduler.busy(Job.LEARN, Job.SETTLE, Job.PREDICT),
            }
            for key, done in reached.items():
                if done:
                    seen.setdefault(key, time.perf_counter())
            return len(seen) == 3

        with self.predicting_visible() as renewed:
            started = self.press_label()
            self.wait(progressed)
        for key, name in (
            ("visible", "visible predictions"),
            ("all", "all predictions"),
            ("map", "the open saliency map"),
        ):
            self.note(f"After a label, {method}: {name}", seen[key] - started)
        self.settle()

    def accept_the_rest(self) -> None:
        """Then go on labelling, in a project where nearly every photo has a label of some kind."""
        spared = set(self.grid.visible())
        self.watch(", accepting all in bulk")
        self.workspace.shared.accept([key for key in self.grid.photos if key not in spared])
        self.settle()
        self.watch()
        self.label_and_learn(COMBINED.title)

    def scroll(self, pixels: int, frames: int) -> None:
        bar = self.grid.verticalScrollBar()
        timer = QTimer(interval=16)
        timer.timeout.connect(lambda: bar.setValue(bar.value() + pixels))
        timer.start()
        end = time.perf_counter() + frames / 60
        self.wait(lambda: time.perf_counter() > end)
        timer.stop()

    def _on_beat(self) -> None:
        now = time.perf_counter()
        self.note(self._stall, now - self._beat)
        self.note("Peak memory", self._process.memory_info().rss)
        self._beat = now


def run(driver: Driver) -> None:
    driver.since_launch("Launch: first thumbnails")
    driver.watch(", while the libraries load")
    driver.wait(is_prepared)
    driver.watch()
    driver.settle()
    driver.since_launch("Launch: everything loaded, learned and predicted")
    for method in METHODS.values():
        driver.choose(method)
        driver.settle()
        for _ in range(LABELS):
            driver.label_and_learn(method.title)
            driver.scroll(60, 30)
    driver.choose(COMBINED)
    driver.scroll(300, 120)
    driver.settle()
    driver.accept_the_rest()


if __name__ == "__main__":
    application()
    main_driver = Driver(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
    run(main_driver)
    main_driver.window.close()
    print(json.dumps(main_driver.figures))
