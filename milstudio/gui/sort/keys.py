"""Name the keys that are pressed without Ctrl or Alt, so that they work in any keyboard layout."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

_LINES = ("1234567890", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM,./")
_KNOWN = frozenset("".join(_LINES))
# The PC's scan code of each line's first key. X11 and Wayland add 8.
_SCAN_CODES = {
    first + at: key
    for first, line in zip((2, 16, 30, 44), _LINES, strict=True)
    for at, key in enumerate(line)
}
# The virtual key codes of macOS, from 0 up, which also name a key by its position.
_MAC_CODES = dict(enumerate("ASDFHGZXCV BQWERYT123465 97 80 OU IP LJ K  ,/NM."))
_SIGNS = {Qt.Key.Key_Plus: "+", Qt.Key.Key_Equal: "+", Qt.Key.Key_Minus: "-"}
_NAMED = {
    Qt.Key.Key_Return: "Enter",
    Qt.Key.Key_Enter: "Enter",
    Qt.Key.Key_Delete: "Delete",
    Qt.Key.Key_Backspace: "Delete",
    Qt.Key.Key_Space: "Space",
    Qt.Key.Key_Escape: "Esc",
    Qt.Key.Key_F11: "F11",
    Qt.Key.Key_Left: "Left",
    Qt.Key.Key_Right: "Right",
    Qt.Key.Key_Up: "Up",
    Qt.Key.Key_Down: "Down",
}


def key_name(event: QKeyEvent) -> str:
    """Return the name of a pressed key, such as "A", "1" or "Enter", or "" for a key that has none.

    A key is named by its own sign if that is a known one, and otherwise by what a US keyboard has in its
    place. French and Czech keyboards have other signs for the digits, and Russian and Greek ones for the
    letters.
    """
    if named := _NAMED.get(Qt.Key(event.key())):
        return named
    if 0 <= event.key() < 128 and chr(event.key()) in _KNOWN:
        return chr(event.key())
    placed = ""
    if event.text().strip() and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
        codes, code = _SCAN_CODES, event.nativeScanCode() - (0 if sys.platform == "win32" else 8)
        placed = (
            _MAC_CODES.get(event.nativeVirtualKey(), "") if sys.platform == "darwin" else codes.get(code, "")
        ).strip()
    return placed if placed.isdigit() else _SIGNS.get(Qt.Key(event.key()), placed)
