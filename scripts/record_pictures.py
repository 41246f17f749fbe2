"""Take the screenshots and the animation of the docs from the real window. It needs a display."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageQt
from PySide6.QtCore import QEventLoop, QTimer

from milstudio.demo import DEMOS
from milstudio.gui.app.launch import application
from milstudio.gui.app.window import MainWindow
from milstudio.gui.app.workspace import Workspace
from milstudio.gui.common.theme import apply_theme
from milstudio.project import BurstMode, edits
from milstudio.project.records import Origin
from milstudio.review import Order
from scripts.guide_photos import compose_survey, draw_washers

IMAGES = Path("docs/images")
FRAME = 110  # milliseconds


def pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait(done: Callable[[], object]) -> None:
    while not done():
        pause(5)


def settle(workspace: Workspace) -> None:
    for _ in range(3):
        pause(300)
        wait(
            lambda: (
                not (workspace.session.busy or workspace.sort.home.holds_back or workspace.sort.grid.glide)
            )
        )


def picture(window: MainWindow) -> Image.Image:
    return ImageQt.fromqpixmap(window.grab()).convert("RGB")


def record_sort(window: MainWindow, workspace: Workspace) -> None:
    workspace.sort.grid.zoom(-1)  # so that more than one pile shows
    settle(workspace)
    picture(window).save(IMAGES / "sort.jpg", quality=90, subsampling=0)
    workspace.sort.grid.zoom(1)


def record_evaluate(window: MainWindow, workspace: Workspace) -> None:
    names = dict(list(edits.subfolder_names(workspace.session.state).items())[::2])
    workspace.session.do(edits.label_by_name(workspace.session.state, names, Origin.FOLDER, "label"))
    workspace.tabs.setCurrentIndex(1)
    settle(workspace)
    picture(window).quantize(128).save(IMAGES / "evaluate.png", optimize=True)


def record_online(window: MainWindow, workspace: Workspace) -> None:
    workspace.tabs.setCurrentIndex(2)
    settle(workspace)
    view, frames, durations = workspace.views[2], [picture(window)], [1200]
    for act in [view.step] * 5 + [view.shelf.buttons[1].click]:
        before = len(view.lecture.frames)
        act()
        wait(lambda before=before: len(view.lecture.frames) > before)
        started = time.monotonic()
        while time.monotonic() - started < 0.75:
            began = time.monotonic()
            pause(FRAME)
            frames.append(picture(window))
            durations.append(round(1000 * (time.monotonic() - began)))
        settle(workspace)  # its times are read
        frames.append(picture(window))
        durations.append(1500)
    small = [frame.resize((1024, 576), Image.Resampling.LANCZOS) for frame in frames]
    small[0].save(
        IMAGES / "online.webp", save_all=True, append_images=small[1:], duration=durations, loop=0, quality=62
    )


def record_counting(window: MainWindow) -> None:
    window.open_demo(DEMOS["seeds"])
    wait(lambda: window.workspace and window.workspace.session.counter.cost)
    workspace = window.workspace
    workspace.session.do(workspace.session.counter.agreement())
    settle(workspace)
    picture(window).save(IMAGES / "counting.jpg", quality=88, subsampling=0)


def open_labelled(window: MainWindow, folder: Path, labels: dict[str, str], background: str) -> Workspace:
    window.open_folder(folder)
    wait(lambda: window.workspace)
    workspace = window.workspace
    settle(workspace)
    session, state = workspace.session, workspace.session.state
    names = {photo.id: (labels[photo.path],) for photo in state.own_photos() if photo.path in labels}
    session.do(edits.label_by_name(state, names, Origin.PERSON, "label"))
    session.do(edits.set_background(state, edits.class_named(state.copy(), background).id))
    return workspace


def record_survey(window: MainWindow, folder: Path) -> None:
    labels = {
        path: kind
        for path, kind in compose_survey(folder).items()
        if not path.startswith("west") and path[-8:-4] <= "0016"
    }
    workspace = open_labelled(window, folder, labels, "empty")
    state = workspace.session.state
    workspace.session.do(edits.change_settings(state, replace(state.settings, bursts=BurstMode.SHARED)))
    settle(workspace)
    workspace.sort.browser.sort_by(Order.CLASS)
    settle(workspace)
    grid = workspace.sort.grid
    workspace.sort.browser.go_to(
        next(key for key in grid.photos if state.photos[key].path.startswith("west"))
    )
    settle(workspace)
    picture(window).save(IMAGES / "survey.jpg", quality=88, subsampling=0)


def record_defects(window: MainWindow, folder: Path) -> None:
    workspace = open_labelled(window, folder, dict.fromkeys(draw_washers(folder)[:5], "good"), "good")
    settle(workspace)
    workspace.sort.browser.sort_by(Order.UNLIKE)
    settle(workspace)
    picture(window).save(IMAGES / "defects.jpg", quality=88, subsampling=0)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MILSTUDIO_DATA_DIR"] = scratch
        application()
        apply_theme("Light")
        window = MainWindow()
        window.showNormal()
        window.setFixedSize(1280, 720)
        window.open_demo()
        wait(lambda: window.workspace)
        assert window.workspace is not None
        for record in (record_sort, record_evaluate, record_online):
            record(window, window.workspace)
        record_counting(window)
        record_survey(window, Path(scratch) / "survey")
        record_defects(window, Path(scratch) / "washers")
        window.close()


if __name__ == "__main__":
    main()
