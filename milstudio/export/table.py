"""The table of labels and predictions, as CSV. It is written line by line."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from milstudio.export.paths import check_target
from milstudio.export.rows import Results
from milstudio.export.tally import Tally
from milstudio.files import atomic_file, guard_cell, join_labels, printable
from milstudio.project import PhotoClass
from milstudio.work import tracked

_COLUMNS = ("path", "label", "confidence", "source", "unsure", "captured")


def export_table(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write a table with a row for each photo: its label or prediction, and its score for every class."""
    check_target(path, overwrite=overwrite)
    classes, joined = results.state.ordered_classes(), results.state.settings.multi_label
    write_lines(path, csv_lines(_cells(results, classes, joined=joined)), plain=is_plain(results))
    return Tally("row", len(results.rows))


def prediction_lines(results: Results) -> Iterator[str]:
    """Return the CSV lines of `milstudio predict`, for results that come from `Results.of_others`.

    A multi-label model adds the column `labels`, with all the likely classes.
    """
    taught = results.model.dataset
    classes = [taught.state.classes[key] for key in results.model.class_ids]
    return csv_lines(_cells(results, classes, every_label=taught.settings.multi_label))


def write_predictions(results: Results, path: Path) -> None:
    """Write the `prediction_lines` to a file."""
    write_lines(path, prediction_lines(results), plain=is_plain(results))


def write_table(path: Path, text: str) -> None:
    """Write finished CSV text to a file, with a byte order mark unless it is all ASCII."""
    write_lines(path, [text], plain=text.isascii())


def write_lines(path: Path, lines: Iterable[str], *, plain: bool) -> None:
    """Write lines atomically as UTF-8, with a byte order mark unless they are `plain` ASCII.

    Excel misreads accents without that mark.
    """
    with atomic_file(path) as file:
        file.writelines(map(str.encode, itertools.chain([] if plain else ["\ufeff"], lines)))


def is_plain(results: Results) -> bool:
    """Return whether all paths, class names and site names are ASCII, and so need no byte order mark."""
    names = (photo_class.name for photo_class in results.model.dataset.state.classes.values())
    sites = *results.state.survey.names.values(), *results.state.survey.moved.values()
    return all(map(str.isascii, itertools.chain(names, sites, (row.photo.path for row in results.every_row))))


def csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield each row as a line of CSV. A row with a semicolon or a tab has all its cells quoted."""
    for cells in rows:
        line = io.StringIO()
        divided = any(";" in cell or "\t" in cell for cell in map(str, cells))
        csv.writer(
            line, lineterminator="\n", quoting=csv.QUOTE_ALL if divided else csv.QUOTE_MINIMAL
        ).writerow(cells)
        yield line.getvalue()


def number(value: float | None) -> str:
    """Format a value with four decimals, and None as an empty cell."""
    return "" if value is None else f"{value:.4f}"


def _cells(
    results: Results, classes: Sequence[PhotoClass], *, joined: bool = False, every_label: bool = False
) -> Iterator[list[str]]:
    """Yield the header and then each photo's cells.

    `joined` lists several labels in the `label` cell, and `every_label` adds a column of all likely classes.
    The columns `moment` and `site` are there only for a folder that has clips, or sites.
    """
    survey, photos = results.state.survey, [row.photo for row in results.every_row]
    has_clips, has_sites = any(p.moment is not None for p in photos), any(map(survey.site_of, photos))
    last = ["labels"] * every_label + ["unusual"] + ["moment"] * has_clips + ["site"] * has_sites
    yield [*_COLUMNS, *(guard_cell(f"score:{photo_class.name}") for photo_class in classes), *last]
    for row in tracked(results.rows):
        names, prediction = [photo_class.name for photo_class in row.classes], row.prediction
        scores, likely = (prediction.scores, prediction.classes) if prediction else ({}, ())
        cells = [
            guard_cell(printable(row.photo.path)),
            guard_cell(join_labels(names) if joined else "".join(names)),
            number(row.confidence),
            row.source,
            "yes" if row.unsure else "no",
            survey.time_text(row.photo),
            *(number(scores.get(photo_class.id)) for photo_class in classes),
        ]
        if every_label:
            cells.append(guard_cell(join_labels(c.name for c in classes if c.id in likely)))
        cells.append(number(prediction.unusual if prediction else None))
        cells += ["" if row.photo.moment is None else f"{row.photo.moment:.3f}"] * has_clips
        yield cells + [guard_cell(survey.site_of(row.photo) or "")] * has_sites
