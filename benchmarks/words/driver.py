"""Name classes and search in one window, and print the worst of each time as JSON."""

import json
import sys
import time
from pathlib import Path

import psutil

from benchmarks.speed.driver import Driver
from milstudio.features import WORDS
from milstudio.gui.app.launch import application
from milstudio.live.start_up import is_prepared
from milstudio.project import edits


def run(driver: Driver) -> None:
    shared, trainer, browser = driver.workspace.shared, driver.trainer, driver.workspace.sort.browser
    unseen = f" {time.time_ns() % 10**6}"  # so that the cache knows none of the texts
    driver.wait(is_prepared)
    WORDS.load()  # as if the photos had just been indexed
    driver.watch(", while photos and the text tower load")
    driver.workspace.learning.networks.set_words(True)
    for name in ("boat", "tree"):
        shared.edit(edits.add_class, name + unseen)
    driver.settle()
    driver.watch()
    for name in ("elephant", "bus", "beach"):
        with driver.predicting_visible() as renewed:
            started = time.perf_counter()
            shared.edit(edits.add_class, name + unseen)
            driver.wait(lambda: renewed() and set(trainer.predictions.class_ids) == trainer.known)
        driver.note("A new name reaches the visible photos", time.perf_counter() - started)
        driver.wait(lambda: trainer.revision is not None)
        driver.note("It reaches all photos", time.perf_counter() - started)
        driver.settle()
    for text in ("snow", "two animals", "a red bus"):
        started = time.perf_counter()
        browser.words.setText(text + unseen)
        browser.refresh()
        driver.wait(lambda text=text: text in driver.session.browsing.title)
        driver.note("A search fills the grid", time.perf_counter() - started)
        driver.settle()
    driver.note("Peak memory", psutil.Process().memory_info().rss)


if __name__ == "__main__":
    application()
    main_driver = Driver(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
    run(main_driver)
    main_driver.window.close()
    print(json.dumps(main_driver.figures))
