"""Pictures from a webcam, or from a video file in its place."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import cast

import numpy as np

from milstudio.arrays import Pixels
from milstudio.errors import InputError
from milstudio.live.scheduler import Job, Scheduler
from milstudio.work import checkpoint

_SIDE = 640
_USUAL_RATE = 25  # frames a second, for a file that does not say
_ASKING_SECONDS = 20
_PERMISSIONS = {
    "darwin": " Allow your terminal under System Settings > Privacy & Security > Camera, and try again.",
    "win32": " Allow desktop apps under Settings > Privacy & security > Camera, and try again.",
}


def watch(source: int | Path, scheduler: Scheduler, show: Callable[[Pixels], object]) -> None:
    """Pass the frames of a camera, by its number, or of a video file to `show` on the main thread.

    It goes on until `Job.CAMERA` is cancelled. A frame is dropped if the one before has not been shown yet.
    """
    shown = threading.Event()

    def take(frame: Pixels) -> None:
        show(frame)
        shown.set()

    def work() -> None:
        shown.set()
        for frame in _frames(source):
            if shown.is_set():
                shown.clear()
                scheduler.deliver(take, frame)

    scheduler.submit(Job.CAMERA, work, interrupt=True)


def _frames(source: int | Path) -> Iterator[Pixels]:
    """Yield RGB frames of at most `_SIDE` pixels a side. A file is played at its own speed, in a loop."""
    import cv2  # slow to import, and the window needs this package at launch

    is_file = isinstance(source, Path)
    capture = (
        cv2.VideoCapture(str(source.resolve())) if isinstance(source, Path) else cv2.VideoCapture(source)
    )
    try:
        # macOS asks the user at the first opening, which fails meanwhile.
        for _ in range(_ASKING_SECONDS if sys.platform == "darwin" and not is_file else 0):
            if capture.isOpened():
                break
            checkpoint()
            time.sleep(1)
            capture.open(cast("int", source))
        rate, read = capture.get(cv2.CAP_PROP_FPS), 0
        while True:
            checkpoint()
            found, frame = capture.read()
            if not found and is_file and read:
                capture.set(cv2.CAP_PROP_POS_FRAMES, 0)
                found, frame = capture.read()
            if not found:
                camera = (
                    "The camera has stopped."
                    if read
                    else "No camera was found, or it is in use or not allowed."
                    + _PERMISSIONS.get(sys.platform, "")
                )
                raise InputError(f"{source} is no video that can be played" if is_file else camera)
            read, scale = read + 1, min(1, _SIDE / max(frame.shape))
            small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            yield np.ascontiguousarray(small[..., ::-1], np.uint8)
            if is_file:
                time.sleep(1 / (rate if 1 <= rate <= 120 else _USUAL_RATE))
    finally:
        capture.release()
