"""Find out whether the cells of a table hold several labels each, and what divides them."""

from collections import Counter
from collections.abc import Collection

SEPARATORS = {";": "semicolons", ",": "commas", " ": "spaces", "|": "bars"}


def divided(cell: str, separator: str) -> list[str]:
    """Split a cell at `separator` into stripped names, leaving out empty ones."""
    return [name for part in cell.split(separator) if (name := part.strip())]


def likely_separator(cells: Collection[str]) -> str | None:
    """Return the separator that splits these distinct cells into few, repeated names, or None.

    Cells such as "red fox" and "red deer" stay whole.
    """
    for separator in ";, ":
        parts = Counter(name for cell in cells for name in set(divided(cell, separator)))
        alone = sum(parts[cell] > 1 for cell in cells)  # names that also stand by themselves
        if separator == " ":
            fits = 2 * len(parts) <= len(cells) or (len(parts) < len(cells) and alone > 1)
        else:
            fits = len(parts) < len(cells) or alone > (separator == ",")
        if fits and any(separator in cell for cell in cells):
            return separator
    return None


def separator_hint(cells: Collection[str], *, multi_label: bool) -> str | None:
    """Return advice for the user if cells that were left whole may hold several labels, else None."""
    marks = ";," + " " * multi_label
    separator = likely_separator(cells) or next(
        (mark for mark in marks if any(mark in cell for cell in cells)), None
    )
    if separator is None or not (multi_label or likely_separator(cells)):
        return None
    example = min(cell for cell in cells if separator in cell)
    way = "name the separator (--label-separator)" if multi_label else "allow several labels (--multi-label)"
    return f"{example!r} is one class; if {SEPARATORS[separator]} divide several, {way}"
