"""Read a clip's frames. A child process decodes them, so a bad clip cannot crash or hang the app."""

import atexit
import contextlib
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from milstudio.arrays import Pixels
from milstudio.errors import PhotoError

_PATIENCE = 300  # seconds for one request
_idle: list["Decoding"] = []


class Moment(NamedTuple):
    """One frame of a clip, upright."""

    second: float
    pixels: Pixels


@dataclass(frozen=True, eq=False)
class Clip:
    """A video clip, reduced to frames that are spread evenly over its length."""

    size: tuple[int, int]  # width and height, upright
    length: float  # seconds
    moments: list[Moment]  # one for each second, within the limits that `decoder.py` sets


class Decoding:
    """A child process that decodes clips, for one thread at a time.

    It starts when it is needed, and anew after a crash.
    """

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def sample(self, path: Path, side: int) -> Clip:
        """Read frames from all over a clip, with no side longer than `side`."""
        size, length, frames = self._ask(path, "sample", side)
        return Clip(size, length, [Moment(*frame) for frame in frames])

    def moment(self, path: Path, second: float, side: int | None, *, keep: bool = False) -> Moment:
        """Read the first frame from `second` on. `keep` leaves the clip open, which suits playing it."""
        return Moment(*self._ask(path, "frame", second, side, keep))

    def close(self) -> None:
        """Kill the child process. Any thread may call this."""
        if child := self._child:
            self._child = None
            with contextlib.suppress(OSError), child:
                child.kill()

    def _ask(self, path: Path, method: str, *arguments: object) -> Any:
        """Call a method of the child's `Decoder`. A fault, a crash or a hang raises `PhotoError`."""
        if self._child is None or self._child.poll() is not None:
            self.close()
            self._child = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("decoder.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        child = self._child
        assert child.stdin and child.stdout
        watchdog = threading.Timer(_PATIENCE, child.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            pickle.dump((method, str(path.absolute()), *arguments), child.stdin)
            child.stdin.flush()
            answer = pickle.load(child.stdout)
        except BaseException as error:
            self.close()  # else its answer would be taken for that of the next request
            if not isinstance(error, EOFError | OSError | ValueError | pickle.UnpicklingError):
                raise
            answer = "the video decoder crashed or hung on it"
        finally:
            watchdog.cancel()
        if isinstance(answer, str):
            raise PhotoError(str(path), answer)
        return answer


def read_clip(path: Path, side: int) -> Clip:
    """Read frames from all over a clip, with no side longer than `side`. A bad clip raises `PhotoError`."""
    with _decoding() as decoding:
        return decoding.sample(path, side)


def read_moment(path: Path, second: float, side: int | None) -> Pixels:
    """Read a clip's first frame from `second` on, shape (height, width, 3), no side longer than `side`."""
    with _decoding() as decoding:
        return decoding.moment(path, second, side).pixels


@contextlib.contextmanager
def _decoding() -> Iterator[Decoding]:
    """Lend the block an idle decoder, or a new one if all are busy."""
    try:
        decoding = _idle.pop()
    except IndexError:
        decoding = Decoding()
    try:
        yield decoding
    finally:
        _idle.append(decoding)


@atexit.register
def _close_idle() -> None:
    while _idle:
        _idle.pop().close()
