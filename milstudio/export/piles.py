"""A table of each photo's pile: a group of photos that show the same. It needs no labels."""

from pathlib import Path

from milstudio.export.paths import check_target
from milstudio.export.rows import Results
from milstudio.export.table import csv_lines, is_plain, write_lines
from milstudio.export.tally import Tally
from milstudio.files import counted, guard_cell, printable
from milstudio.models import Atlas, find_piles, suggest_names


def export_piles(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write a table of each photo's pile, with a suggested name for the pile if words are on.

    Piles are numbered from the largest, and `rank` counts from a pile's most typical photo.
    """
    check_target(path, overwrite=overwrite)
    dataset = results.photos_dataset
    piles = find_piles(Atlas.of(dataset).only(row.photo.id for row in results.rows))
    names = suggest_names(dataset, piles) if dataset.settings.features.words else [""] * len(piles)
    places = {
        photo: (pile + 1, rank, guard_cell(names[pile]))
        for pile, own in enumerate(piles)
        for rank, photo in enumerate(own, 1)
    }
    rows = [
        (guard_cell(printable(row.photo.path)), *places[row.photo.id])
        for row in results.rows
        if row.photo.id in places
    ]
    write_lines(path, csv_lines([("path", "pile", "rank", "suggested"), *rows]), plain=is_plain(results))
    return Tally("row", len(rows), remark=f"in {counted(len(piles), 'pile')}")
