"""The table of labels and predictions, as CSV."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from milstudio.export.paths import check_target
from milstudio.export.rows import Results, Row
from milstudio.export.tally import Tally
from milstudio.files import guard_cell, join_labels, printable, write_atomically
from milstudio.project import PhotoClass

_COLUMNS = ("path", "label", "confidence", "source", "unsure", "captured")


def export_table(results: Results, path: Path, *, overwrite: bool) -> Tally:
    check_target(path, overwrite=overwrite)
    state = results.state
    write_table(path, _text(results.rows, state.ordered_classes(), joined=state.settings.multi_label))
    return Tally("row", len(results.rows))


def prediction_table(results: Results) -> str:
    """Of `Results.of_others`. A multi-label model adds a last column with all the likely classes."""
    taught = results.model.dataset
    classes = [taught.state.classes[key] for key in taught.class_ids]
    return _text(results.rows, classes, every_label=taught.settings.multi_label)


def write_table(path: Path, text: str) -> None:
    """Excel misreads accents without a byte order mark. Plain ASCII is spared it."""
    write_atomically(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _text(
    rows: Sequence[Row], classes: Sequence[PhotoClass], *, joined: bool = False, every_label: bool = False
) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    last = ["labels"] if every_label else []
    writer.writerow([*_COLUMNS, *(f"score:{photo_class.name}" for photo_class in classes), *last])
    for row in rows:
        names = [photo_class.name for photo_class in row.classes]
        scores, likely = (row.prediction.scores, row.prediction.classes) if row.prediction else ({}, ())
        cells = [
            guard_cell(printable(row.photo.path)),
            guard_cell(join_labels(names) if joined else "".join(names)),
            _number(row.confidence),
            row.source,
            "yes" if row.unsure else "no",
            guard_cell(row.photo.captured or ""),
            *(_number(scores.get(photo_class.id)) for photo_class in classes),
        ]
        if every_label:
            cells.append(guard_cell(join_labels(c.name for c in classes if c.id in likely)))
        writer.writerow(cells)
    return text.getvalue()


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}"
