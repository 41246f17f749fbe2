"""Process-wide settings for when the process runs the window."""

import contextlib
import ctypes
import os
import sys

from milstudio import features
from milstudio.errors import MilStudioError
from milstudio.media import tune_pillow

_M_ARENA_MAX = -8  # from malloc.h


def tune_process() -> None:
    """Tune the interpreter and the libraries for a responsive window. Call it before the window opens."""
    # The window waits this long for the GIL each time that it needs it back from a worker. With
    # much less, it would itself be interrupted too often.
    sys.setswitchinterval(0.002)
    tune_pillow()
    # glibc would give each thread a pool of its own, and each pool keeps up to 64 MB that is free.
    with contextlib.suppress(OSError, AttributeError):
        if sys.platform == "linux":
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 4)
    # Else OpenCV takes minutes to open some cameras on Windows. It reads this when it is imported.
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")
    with contextlib.suppress(MilStudioError):  # the job that needs it says why, in a window
        _ = features.onnxruntime  # its import holds the GIL for 60 ms, best spent before the window
