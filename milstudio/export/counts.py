"""Tables of how many objects each photo holds, and of each class's total."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from milstudio.export.objects import annotate, object_classes
from milstudio.export.paths import check_target
from milstudio.export.rows import Results
from milstudio.export.table import csv_lines, is_plain, write_lines
from milstudio.export.tally import Tally
from milstudio.files import guard_cell, printable
from milstudio.models import objects
from milstudio.project import State


def export_counts(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write a table with a row for each photo, and the count and the area of each class's objects.

    Areas are in pixels of the upright photo. If a class is the host, such as "leaf", each other class's area
    is also given as a share of the host's.
    """
    check_target(path, overwrite=overwrite)
    tally, classes, host = Tally("row"), object_classes(results), results.model.dataset.state.host()
    parts = [known for known in classes if host not in (None, known.id)]

    def cells() -> Iterator[Sequence[object]]:
        groups = {"count": classes, "area": classes, "share": parts}
        named = [guard_cell(f"{kind}:{known.name}") for kind, group in groups.items() for known in group]
        yield ["path", "checked", "unsure", "width", "height", *named]
        for photo in annotate(results, results.rows, tally):
            census, (width, height) = photo.census, photo.size
            shares = (census.share(known.id, host) for known in parts)
            yield [
                guard_cell(printable(photo.row.photo.path)),
                *("yes" if flag else "no" for flag in (photo.checked, photo.unsure)),
                width,
                height,
                *(census.counts[known.id] for known in classes),
                *(round(census.areas.get(known.id, 0) * width * height) for known in classes),
                *("" if share is None else f"{share:.6f}" for share in shares),
            ]
            tally.written += 1

    write_lines(path, csv_lines(cells()), plain=is_plain(results))
    return tally


def totals_table(state: State, totals: Mapping[int, "objects.Total"]) -> str:
    """Return CSV text with each class's estimated total, its interval, and the sample that it rests on."""
    header = "class", "total", "low", "high", "seen", "machine", "photos", "plots", "plots_drawn"
    sample = state.sample.photos, state.sample.plots, len(state.sample.drawn)
    rows = [
        (guard_cell(state.classes[key].name), *total.rounded, total.checked, total.found, *sample)
        for key, total in totals.items()
    ]
    return "".join(csv_lines([header, *rows]))
