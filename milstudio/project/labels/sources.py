"""Tell whether a person or a machine gave the label in a table's row."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from milstudio.files import Row, comparable, split_labels, unguard_cell
from milstudio.project.labels.cells import cell, header_key, tick
from milstudio.project.records import Doubt, Origin

PREDICTED = "prediction"
SAME_FIGURE = 0.0006  # confidences are kept to three digits, and written to four
_SCORE = "score:"
#: The column and the cell by which Camtrap DP and Wildlife Insights mark a machine's rows.
_MACHINES = {"classificationmethod": "machine", "identifiedby": "computer vision"}
_SATURATED = 0.99  # above it, two figures may well be equal by chance


class Guess(NamedTuple):
    """A row that a machine made, and that nobody is known to have changed."""

    accepted: bool  # it was accepted in bulk; else it is a bare prediction
    doubt: Doubt = Doubt()
    verified: bool = False  # the row itself shows that its label is the machine's


def is_machines(key: str, text: str) -> bool:
    """Whether another tool's cell, under a header with this key, says that a machine made the row."""
    return _MACHINES.get(key) == text.lower()


class Sources:
    """A judge of whether each row of one table is a person's or a machine's.

    A machine's row whose label no longer fits its own scores was changed by a person.
    """

    def __init__(self, headers: Sequence[str], source: int | None) -> None:
        keys = {header_key(header): column for column, header in enumerate(headers)}
        self._source, self._tools = source, [(key, keys[key]) for key in _MACHINES if key in keys]
        self._confidence, self._unsure, self._predicted = map(keys.get, ("confidence", "unsure", "predicted"))
        self._checked = keys.get("checked") if any(title.startswith("count:") for title in headers) else None
        scored = {
            unguard_cell(h)[len(_SCORE) :]: at for at, h in enumerate(headers) if h.lower().startswith(_SCORE)
        }
        self._scores = {_key(name): column for name, column in scored.items()}
        self._spellings = {name.lstrip("0"): name for name in scored if name.isdigit()} | {
            n: n for n in scored
        }

    @property
    def is_ours(self) -> bool:
        """Whether nothing but the column `source` marks a machine's rows."""
        return self._source is not None and not self._tools

    def spelled(self, name: str) -> str:
        """Return a class name as the `score:` headers spell it: a spreadsheet leaves 007 alone there."""
        return self._spellings.get(name, name)

    def guess(self, row: Row, classes: Sequence[str]) -> Guess | None:
        """Return the machine's guess that a row with these `classes` holds, or None for a person's row."""
        if any(is_machines(key, cell(row, column)) for key, column in self._tools):
            return Guess(accepted=False)
        if self._checked is not None and tick(cell(row, self._checked)) is False:
            return Guess(accepted=False)
        source = cell(row, self._source).lower()
        if source not in (PREDICTED, Origin.ACCEPTED):
            return None
        doubt = Doubt(_figure(cell(row, self._confidence)), bool(tick(cell(row, self._unsure))))
        changed = self._is_changed(row, set(map(_key, classes)), doubt, source) if classes else None
        return None if changed else Guess(source == Origin.ACCEPTED, doubt, changed is False)

    def _is_changed(self, row: Row, names: set[str], doubt: Doubt, source: str) -> bool | None:
        """Return whether a person changed the labels of an exported row, or None if it cannot tell."""
        if said := cell(row, self._predicted):
            return names != set(map(_key, split_labels(said)))
        if not self._scores or doubt.confidence is None:
            return None
        if names - self._scores.keys():  # a project with one label a photo takes a bar for part of a name
            names = {_key(part) for name in names for part in split_labels(name)}
            if not names or names - self._scores.keys():
                return True
        figures = {name: _figure(cell(row, column)) for name, column in self._scores.items()}
        scores = {name: figure for name, figure in figures.items() if figure is not None}
        if not scores:
            return None
        least = min(scores.get(name, 0.0) for name in names)
        as_set = math.prod(score if name in names else 1 - score for name, score in scores.items())
        fits = [as_set, least] if len(names) == 1 else [as_set]
        if any(abs(figure - doubt.confidence) <= SAME_FIGURE for figure in fits):
            return False
        if source == PREDICTED:
            return True
        # An accepted row has the confidence of then, and the scores of now. Had the model come to doubt
        # its label, the row would be unsure.
        if self._unsure is not None and not doubt.unsure and least < 0.5 - SAME_FIGURE:
            return True
        of_another = abs(max(scores.values()) - doubt.confidence) <= SAME_FIGURE
        return True if of_another and doubt.confidence < _SATURATED else None


def _key(name: str) -> str:
    """Make a class's name comparable, without leading zeros: a spreadsheet saves 007 as 7."""
    return comparable(name).lstrip("0")


def _figure(text: str) -> float | None:
    """Parse a number from 0 to 1, or return None. It may have a decimal comma, or be a percentage."""
    try:
        value = float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
