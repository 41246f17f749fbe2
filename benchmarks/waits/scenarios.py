"""Drive one window through a scenario, and print its figures as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QTimer

from benchmarks.speed.driver import Driver
from milstudio.gui.app.launch import application
from milstudio.gui.app.window import MainWindow
from milstudio.project import edits

_LABELS = 3


def demo(launched: float) -> dict[str, float]:
    window, loop, timer = MainWindow(), QEventLoop(), QTimer(interval=20)
    window.show()
    window.open_demo()
    timer.timeout.connect(
        lambda: window.workspace and window.workspace.session.trainer.predictions and loop.quit()
    )
    timer.start()
    loop.exec()
    figures = {"first": time.time() - launched}
    window.close()
    return figures


def settle(driver: Driver) -> None:
    """Also leaves the project as a user who comes back to it would find it."""
    driver.watch()
    _until_all_predicted(driver)


def reopen(driver: Driver) -> None:
    driver.wait(lambda: len(driver.trainer.predictions))
    driver.press_label()
    _until_all_predicted(driver)


def unchanged(driver: Driver) -> None:
    """The last predictions are on show at once. This waits until they are known to be current."""
    driver.wait(lambda: driver.trainer.revision is not None)
    driver.since_launch("current")


def new_class(driver: Driver) -> None:
    """Its first label is sure to change the detectors."""
    settle(driver)
    before, started = driver.trainer.revision, time.perf_counter()
    driver.session.do(edits.label_with_new_class(driver.session.state, driver.grid.visible()[:1], "new"))
    driver.wait(lambda: driver.trainer.revision not in (None, before))
    driver.note("reached", time.perf_counter() - started)


def label(driver: Driver) -> None:
    """The later labels come while the earlier ones are still on their way to the photos off screen."""
    settle(driver)
    taken = []
    for _ in range(_LABELS):
        with driver.predicting_visible() as renewed:
            started = driver.press_label()
            driver.wait(renewed)
        taken.append(time.perf_counter() - started)
        driver.scroll(0, 180)
    driver.note("visible", statistics.median(taken))


def views(driver: Driver) -> None:
    driver.settle()
    for tab, name in ((1, "Evaluate"), (2, "Online learning")):
        driver.watch(f", {name}")
        driver.workspace.tabs.setCurrentIndex(tab)
        driver.wait(lambda tab=tab: tab in driver.workspace.views)
        driver.scroll(0, 120)


def evaluate(driver: Driver) -> None:
    settle(driver)
    taken = []
    for _ in range(_LABELS):
        driver.label_and_learn("Combined")
        taken.append(driver.figures.pop("After a label, Combined: the open saliency map"))
    driver.note("map", statistics.median(taken))
    started = time.perf_counter()
    driver.watch(", Evaluate")
    driver.workspace.tabs.setCurrentIndex(1)
    driver.wait(lambda: 1 in driver.workspace.views and driver.workspace.views[1].results)
    driver.note("evaluated", time.perf_counter() - started)


def piles(driver: Driver) -> None:
    """On a folder without labels, from when its features have been read from the cache."""
    session, sort = driver.session, driver.workspace.sort
    driver.wait(lambda: len(session.frames) == len(session.state.photos))
    driver.watch(", piles")
    started = time.perf_counter()
    driver.wait(lambda: len(getattr(session.browsing.listed.atlas, "photos", ())) == len(session.frames))
    driver.note("piled", time.perf_counter() - started)
    driver.settle()
    driver.watch(", map")
    started = time.perf_counter()
    driver.workspace.tabs.setCurrentIndex(3)
    driver.wait(lambda: 3 in driver.workspace.views and driver.workspace.views[3].area.pictured)
    driver.note("mapped", time.perf_counter() - started)
    driver.scroll(0, 60)
    driver.workspace.tabs.setCurrentIndex(0)
    driver.watch(", work on a pile")
    for command in (sort.piling.split, sort.piling.grow, sort.piling.drop, lambda: sort.piling.name("one")):
        command()
        driver.settle()


def _until_all_predicted(driver: Driver) -> None:
    """Notes the last prediction before the window comes to rest, and the first map."""
    predictions, canvas = driver.trainer.predictions, driver.workspace.sort.inspector.canvas
    update = predictions.update
    predictions.update = lambda batch: (update(batch), driver.since_launch("predicted"))

    def at_rest() -> bool:
        if canvas.layers.saliency is not None and "ready" not in driver.figures:
            driver.since_launch("ready")
        return "ready" in driver.figures and not driver.session.busy

    driver.wait(at_rest)
    del predictions.update
    driver.note("ready", driver.figures["predicted"])
    driver.note("Peak memory", psutil.Process().memory_info().rss)


SCENARIOS: dict[str, Callable[[Driver], None]] = {
    scenario.__name__: scenario
    for scenario in (settle, reopen, unchanged, new_class, label, views, evaluate, piles)
}

if __name__ == "__main__":
    application()
    if sys.argv[2] == "demo":
        print(json.dumps(demo(float(sys.argv[1]))))
    else:
        main_driver = Driver(Path(sys.argv[3]), Path(sys.argv[4]), float(sys.argv[1]))
        SCENARIOS[sys.argv[2]](main_driver)
        main_driver.window.close()
        print(json.dumps(main_driver.figures))
