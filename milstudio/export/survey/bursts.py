"""A table with one row for each burst."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from milstudio.export.paths import check_target
from milstudio.export.rows import Only, Results, Row
from milstudio.export.table import csv_lines, is_plain, number, write_lines
from milstudio.export.tally import Tally
from milstudio.files import guard_cell, join_labels, printable
from milstudio.models import Bursts
from milstudio.project import PREDICTED, Origin
from milstudio.work import tracked

_COLUMNS = "folder start end frames class confidence source unsure first last files predicted site".split()


def export_bursts(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write a table with a row for each burst: its times, its class and its files."""
    check_target(path, overwrite=overwrite)
    tally, survey = Tally("burst"), results.state.survey

    def cells() -> Iterator[Sequence[object]]:
        yield _COLUMNS
        for verdict, frames in burst_rows(results, Bursts.find(results.model.dataset)):
            first, last, names = frames[0].photo, frames[-1].photo, [known.name for known in verdict.classes]
            folder, label = first.path.rpartition("/")[0], join_labels(names)
            files = [_name_within(folder, row.photo.path) for row in frames]
            place = (folder, *map(survey.time_text, (first, last)), str(len(frames)), label)
            standing = number(verdict.confidence), verdict.source, "yes" if verdict.unsure else "no"
            predicted = "" if Only.LABELLED.takes(verdict) else label
            texts = (
                *place,
                *standing,
                files[0],
                files[-1],
                join_labels(files),
                predicted,
                survey.site_of(first) or "",
            )
            yield [guard_cell(printable(text)) for text in texts]
            tally.written += 1

    write_lines(path, csv_lines(cells()), plain=is_plain(results))
    return tally


def burst_rows(results: Results, bursts: Bursts) -> Iterator[tuple[Row, list[Row]]]:
    """Yield each burst that holds a chosen photo: a row that speaks for it, and the rows of all its frames.

    A burst is left out if `results.only` does not take the row that speaks for it.
    """
    rows = {row.photo.id: row for row in results.every_row}
    for burst in tracked(bursts.among(key for key, row in rows.items() if results.is_chosen(row.photo))):
        frames = [rows[photo] for photo in burst if photo in rows]
        if results.only.takes(verdict := _verdict(results, frames)):
            yield verdict, frames


def _name_within(folder: str, path: str) -> str:
    """Return a frame's file name if it lies in `folder`, and otherwise its whole path.

    A camera may start a new folder in the middle of a burst.
    """
    above, _, name = path.rpartition("/")
    return name if above == folder else path


def _verdict(results: Results, frames: list[Row]) -> Row:
    """Return the row that speaks for a whole burst.

    One frame with the animal decides, so a label "empty" on some frames leaves the others open. Labels come
    first, then accepted predictions, and then one joint prediction for the open frames.
    """
    if len(frames) == 1:
        return frames[0]
    labelled = [row for row in frames if Only.LABELLED.takes(row)]
    accepted = [row for row in frames if row.source == Origin.ACCEPTED]
    for given in (labelled, accepted):
        if shown := [row for row in given if any(known.has_objects for known in row.classes)]:
            classes = dict.fromkeys(known for row in shown for known in row.classes)
            surest = max(shown, key=lambda row: (not row.unsure, row.confidence or 0))
            sure = {known for row in shown if not row.unsure for known in row.classes}
            return replace(surest, classes=tuple(classes), unsure=not sure.issuperset(classes))
    open_ = [row for row in frames if row.source == PREDICTED]
    if open_ and (found := results.predictions.decide_together([[r.photo.id for r in open_]]).prediction(0)):
        predicted = tuple(results.state.classes[key] for key in found.classes)
        return replace(open_[0], classes=predicted, confidence=found.confidence, unsure=found.unsure)
    return min(frames, key=lambda row: (not row.unsure, row.confidence or 0))
