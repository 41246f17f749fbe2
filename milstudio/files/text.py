"""Paths, names and numbers as people read them."""

import re
import unicodedata

_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_NUMBERS = re.compile("([0-9]+)")


def natural_key(text: str) -> tuple[str, str]:
    """Return a sort key that puts `img2` before `img10`, whatever the letter case."""
    parts = _NUMBERS.split(text.casefold())
    parts[1::2] = [digits.zfill(12) for digits in parts[1::2]]
    return "".join(parts), text


def printable(path: str) -> str:
    """A path as text that any widget or UTF-8 file can hold, even if its name is not UTF-8."""
    return path.encode("utf-8", "backslashreplace").decode()


def legible(name: str) -> str:
    """Replace each control character, which YAML, XML and tables cannot hold, with a visible symbol."""
    return _CONTROL.sub(lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "\ufffd", name)


def comparable(text: str) -> str:
    """Return a form of `text` that is equal for spellings that look the same.

    It has composed accents, plain letters, single spaces, no invisible characters and no letter case.
    """
    return " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold().split())


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, such as "1 photo" or "1,200 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def confidence_text(probability: float) -> str:
    """Format a probability in percent, but never as 100%, which would promise more than any learner can."""
    return f"{min(probability, 0.99):.0%}"
