"""Wording that panels share, and escapes that keep text from files and users plain."""

import html
import sys


def literal(text: str) -> str:
    """For buttons and menus, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Tooltips guess whether their text is HTML, so it is given as escaped HTML."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def key_names(text: str) -> str:
    """Qt gives every shortcut with Ctrl to the Command key on macOS."""
    return text.replace("Ctrl+", "Cmd+") if sys.platform == "darwin" else text


def file_size(size: int) -> str:
    if size >= 1e8:
        return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def sentence(text: str) -> str:
    if text.partition(" ")[0].isalpha():  # and no path or file name
        text = text[0].upper() + text[1:]
    return text if text.endswith(".") else f"{text}."


def clock(seconds: float) -> str:
    """A place in a clip, such as 1:05."""
    return "{}:{:02}".format(*divmod(int(seconds + 0.01), 60))


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
