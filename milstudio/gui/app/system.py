"""Check for the system libraries that Qt needs on Linux. Without one, Qt aborts the process.

Run as a module, it prints the Debian packages that are missing.
"""

import ctypes
import os
import sys

from milstudio.errors import MilStudioError

_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing_packages(*, x11: bool) -> list[str]:
    """Return the Debian packages of the libraries that Qt needs and cannot load. Only Linux has any."""
    if sys.platform != "linux":
        return []
    return [package for name, package in (_ALWAYS | (_FOR_X11 if x11 else {})).items() if not _loads(name)]


def check_display() -> None:
    """Raise `MilStudioError` if no window can be opened, for lack of a system library or of a display."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    wayland = bool(os.environ.get("WAYLAND_DISPLAY"))
    if missing := missing_packages(x11=platform.startswith("xcb") or not (platform or wayland)):
        raise MilStudioError(
            f"Qt needs more system libraries; on Debian or Ubuntu: sudo apt-get install {' '.join(missing)}"
        )
    if sys.platform == "linux" and not (platform or wayland or os.environ.get("DISPLAY")):
        raise MilStudioError(
            "there is no display to open a window on; the commands in --help work without one"
        )


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(*missing_packages(x11="--offscreen" not in sys.argv))
