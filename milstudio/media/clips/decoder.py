"""A script that decodes clips with OpenCV, and answers pickled requests on standard input.

It runs as a child process, because a damaged clip can crash or hang the decoder, and so can intact clips of
some cameras. A request is the name of a method of `Decoder` and its arguments. The answer is the method's
result, or the text of a fault.
"""

import contextlib
import os
import pickle
import sys
from typing import Any

MOST_SECONDS = 600
MOST_FRAMES = 36_000
MOST_PIXELS = 36_000_000  # of a frame: 8K
SAMPLES = (5, 48)  # the fewest and the most frames to sample. Between these, it is one a second.
_WALK = 3.0  # seconds; a frame that is further ahead is reached by seeking
_SLACK = 1e-3  # seconds
#: Left alone, FFmpeg would follow a playlist that is named like a clip to other files and to the network.
_OPTIONS = "protocol_whitelist;file|format_whitelist;mov,avi,asf,matroska,mpegts,mpeg"
_TOO_LONG = f"it is longer than the limit of {MOST_SECONDS // 60} minutes or {MOST_FRAMES:,} frames"


class Decoder:
    """A video decoder that holds one clip open, at the frame that was last grabbed."""

    def __init__(self) -> None:
        self._path, self._second = "", -1.0
        self._capture: Any = None
        self._held = contextlib.ExitStack()

    def sample(self, path: str, side: int) -> tuple[tuple[int, int], float, list[tuple[float, Any]]]:
        """Return a clip's upright size, its length in seconds, and frames that are spread evenly over it.

        Each frame is its time and its RGB pixels (height, width, 3), with no side longer than `side`.
        """
        self._open(path)
        count, rate = self._capture.get(cv2.CAP_PROP_FRAME_COUNT), self._capture.get(cv2.CAP_PROP_FPS)
        step = 1 / rate if 0 < rate < 1000 else 1 / 30
        claimed = count * step if count > 0 else MOST_SECONDS
        if claimed > MOST_SECONDS + 1 or count > MOST_FRAMES:
            raise ValueError(_TOO_LONG)
        try:
            frames = self._spread(claimed, side)
            if self._reach(claimed - _WALK / 3):
                while self._grab():
                    if self._second > MOST_SECONDS + 1:
                        raise ValueError(_TOO_LONG)
            length = self._second + step
            if not 0.8 < length / claimed < 1.2:  # it is cut short, or its header is wrong
                self._open(path)
                frames = self._spread(length, side)
            return self._size, length, frames
        finally:
            self.close()

    def frame(self, path: str, second: float, side: int | None, keep: bool) -> tuple[float, Any]:
        """Return the time and the pixels of the first frame from `second` on. `keep` leaves the clip open."""
        if path != self._path:
            self._open(path)
        try:
            if not self._reach(second):
                raise ValueError("it ends before that moment")
            return self._second, self._picture(side)
        finally:
            if not keep:
                self.close()

    def close(self) -> None:
        self._held.close()
        self._path = ""

    def _open(self, path: str) -> None:
        self.close()
        file = self._held.enter_context(open(path, "rb"))  # noqa: PTH123, SIM115
        name = path if sys.platform == "win32" else f"/dev/fd/{file.fileno()}"  # OpenCV takes only UTF-8
        self._capture = capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        self._held.callback(capture.release)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        self._size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if self._size[0] * self._size[1] > MOST_PIXELS:
            raise ValueError(f"its frames are larger than the limit of {MOST_PIXELS // 10**6} megapixels")
        if not capture.grab():
            raise ValueError("the clip is damaged, cut short before its index, or of an unknown codec")
        self._path, self._start, self._second, self._before = path, self._now(), 0.0, -1.0
        self._has_frame = True

    def _now(self) -> float:
        return float(self._capture.get(cv2.CAP_PROP_POS_MSEC)) / 1000

    def _grab(self) -> bool:
        """Move on to the next frame, and return whether there is one."""
        self._has_frame = bool(self._capture.grab())
        if self._has_frame:  # the last frames of some files have no time
            self._before, self._second = (
                self._second,
                max(self._now() - self._start, self._second + 2 * _SLACK),
            )
        return self._has_frame

    def _reach(self, second: float) -> bool:
        """Grab the first frame from `second` on, and return whether there is one.

        At a variable frame rate a jump may land anywhere, so its result is checked.
        """
        second -= _SLACK
        if second <= self._before or second > self._second + _WALK or not self._has_frame:
            for lead in (0.1, _WALK, 10 * _WALK):
                if second > lead and self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * (second - lead)):
                    self._second = -1.0
                    if self._grab() and self._second < second:
                        self._before = self._second
                        break
            else:
                self._open(self._path)
        while self._has_frame and self._second < second:
            self._grab()
        return self._has_frame

    def _spread(self, length: float, side: int) -> list[tuple[float, Any]]:
        count, frames = min(max(round(length), SAMPLES[0]), SAMPLES[1]), list[tuple[float, Any]]()
        for second in (length * place / count for place in range(count)):
            if not frames or second - _SLACK > self._second:
                if not self._reach(second):
                    break
                frames.append((self._second, self._picture(side)))
        return frames

    def _picture(self, side: int | None) -> Any:
        found, picture = self._capture.retrieve()
        if not found:
            raise ValueError("the clip is damaged")
        self._size = picture.shape[1::-1]
        if side and (scale := side / max(self._size)) < 1:
            size = [max(1, round(length * scale)) for length in self._size]
            picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)


if __name__ == "__main__":
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # OpenCV prints to both
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = _OPTIONS
    import cv2

    cv2.setNumThreads(1)
    decoder = Decoder()
    with contextlib.suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            method, *arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = getattr(decoder, method)(*arguments)
            except (ValueError, OSError, cv2.error) as error:
                decoder.close()
                answer = getattr(error, "strerror", None) or str(error).strip()
            pickle.dump(answer, answers)
            answers.flush()
