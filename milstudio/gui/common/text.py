"""Wording that panels share, and escapes that keep text from files and users plain."""

import html
import sys
from collections.abc import Iterable


def literal(text: str) -> str:
    """Escape a text for a button or a menu, where an ampersand would mark a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Turn plain text into escaped HTML for a tooltip, which would otherwise guess whether it is HTML."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def colour_key(entries: Iterable[tuple[str, str, str]]) -> str:
    """Make the HTML of a key from each entry's sign, colour and name. A line breaks only between entries."""
    return " &nbsp; ".join(
        f"<span style='color:{colour}'>{sign}</span>&nbsp;{html.escape(name).replace(' ', '&nbsp;')}"
        for sign, colour, name in entries
    )


def key_names(text: str) -> str:
    """Write "Cmd+" for "Ctrl+" on macOS, where Qt gives every shortcut with Ctrl to the Command key."""
    return text.replace("Ctrl+", "Cmd+") if sys.platform == "darwin" else text


def file_size(size: int) -> str:
    """Format a number of bytes in kB, MB or GB."""
    if size >= 1e8:
        return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def sentence(text: str) -> str:
    """End a message with a full stop, and start it with a capital unless it starts with a path."""
    if text.partition(" ")[0].isalpha():  # the first word is not a path or a file name
        text = text[0].upper() + text[1:]
    return text if text.endswith(".") else f"{text}."


def clock(seconds: float) -> str:
    """Format a position in a video clip as minutes and seconds, such as 1:05."""
    return "{}:{:02}".format(*divmod(int(seconds + 0.01), 60))


def duration(seconds: float) -> str:
    """Format a length of time roughly, in seconds, minutes or hours."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
