"""Visits: a class's bursts at one site, with no pause longer than the survey's gap."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from milstudio.errors import PhotoError
from milstudio.export.paths import check_target
from milstudio.export.rows import Only, Results, Row
from milstudio.export.survey.bursts import burst_rows
from milstudio.export.table import csv_lines, is_plain, number, write_lines
from milstudio.export.tally import Tally
from milstudio.files import counted, guard_cell, natural_key, printable
from milstudio.models import Bursts, camera_folder, objects, stuck_photos
from milstudio.project import Photo, PhotoClass, edits
from milstudio.work import stage

#: The columns of camtrapR's record table, and then our own.
_COLUMNS = (
    "Station Species DateTimeOriginal Date Time delta.time.secs delta.time.mins delta.time.hours "
    "delta.time.days Directory FileName n_images count count_source end bursts source confidence unsure"
).split()
_LEAST_AREA = 0.5  # a map's find counts from this share of its class's largest object in the frame


@dataclass(frozen=True, eq=False)
class Visit:
    """The bursts of one class at one site, with no pause between them longer than the survey's gap."""

    site: str
    of: PhotoClass
    bursts: list[tuple[Row, list[Row]]]  # each with the row that speaks for it, in the order of their times
    start: datetime | None  # a burst without a time is a visit by itself
    end: datetime | None

    @property
    def photos(self) -> list[Photo]:
        return [row.photo for _, frames in self.bursts for row in frames]

    @property
    def verdict(self) -> Row:
        """The row that speaks for the visit's surest burst. A person's label is the surest."""
        verdicts = (verdict for verdict, _ in self.bursts)
        return max(verdicts, key=lambda row: (Only.LABELLED.takes(row), not row.unsure, row.confidence or 0))


class Count(NamedTuple):
    """The number of individuals in a visit, and where that number comes from."""

    number: int
    by_person: bool
    photo: int  # the id of the frame in which they were counted


def site_name(results: Results, photo: Photo) -> str:
    """Return the name of a photo's site.

    Without sites, each folder stands for one. Folders that are named after a class are left out of the name.
    """
    if site := results.state.survey.site_of(photo):
        return site
    folders = (
        name for name in camera_folder(photo.path).split("/") if not edits.find_class(results.state, name)
    )
    return printable("/".join(folders) or results.store.root.name)


def find_visits(results: Results, bursts: Bursts | None = None) -> list[Visit]:
    """Join the bursts of the chosen photos into visits, sorted by site, class and time."""
    survey, stuck = results.state.survey, {photo.id for photo in stuck_photos(results.state)}
    timed, visits = defaultdict(list), []
    for burst in burst_rows(results, Bursts.find(results.photos_dataset) if bursts is None else bursts):
        photos = [row.photo for row in burst[1]]
        spans = [(time, p.length or 0) for p in photos if p.id not in stuck and (time := survey.time_of(p))]
        for known in (known for known in burst[0].classes if known.has_objects):
            if spans:
                start, end = min(spans)[0], max(time + timedelta(seconds=round(n)) for time, n in spans)
                timed[site_name(results, photos[0]), known].append((start, end, burst))
            else:
                visits.append(Visit(site_name(results, photos[0]), known, [burst], None, None))
    for (site, known), entries in timed.items():
        entries.sort(key=lambda entry: entry[:2])
        (first, last, _), held = entries[0], list[tuple[Row, list[Row]]]()
        for start, end, burst in entries:
            if start - last > timedelta(minutes=survey.gap):
                visits.append(Visit(site, known, held, first, last))
                first, held = start, []
            last = max(last, end)
            held.append(burst)
        visits.append(Visit(site, known, held, first, last))
    return sorted(visits, key=lambda v: (natural_key(v.site), v.of.name, v.start or datetime.max))


def count_visits(results: Results, visits: Sequence[Visit]) -> list[Count | None]:
    """Count the individuals in each visit, or give None for one in which no frame can be read.

    A person's count comes first. Otherwise it is the most objects in one frame, and at least one.
    """
    photos, given = results.photos_dataset, results.state.survey.counts
    by_person = [
        max(
            (
                Count(n, True, p.id)
                for p in visit.photos
                if (n := given.get(p.id, {}).get(visit.of.id)) is not None
            ),
            default=None,
        )
        for visit in visits
    ]
    sought = defaultdict(list)
    for visit in (visit for visit, count in zip(visits, by_person, strict=True) if count is None):
        frames = photos.frames.only(photo.id for photo in visit.photos if photo.id in photos.frames)
        presence = frames.sightings("presence")[:, 0]
        for photo, shown in zip(frames, presence >= min(presence.max(initial=-9), 0), strict=True):
            if shown or photo in photos.state.objects:
                sought[photo].append(visit.of.id)
    with stage(0, 0):
        finder = objects.Finder.of(results.model.learn_maps() if sought else results.model)
    found = {
        photo: _counts(census, finder.dense)
        for photo, census in finder.find_all(photos, list(sought), sought.__getitem__)
        if not isinstance(census, PhotoError)
    }
    return [
        count
        or max(
            (Count(max(found[p.id][visit.of.id], 1), False, p.id) for p in visit.photos if p.id in found),
            default=None,
        )
        for visit, count in zip(visits, by_person, strict=True)
    ]


def _counts(census: "objects.Census", detected: Container[int]) -> Counter[int]:
    """Count one frame's objects by class id, without the specks among the finds of a saliency map.

    A map also lights specks beside an animal, such as its eyes' reflections. The `detected` classes come from
    the detector, and all their finds count.
    """
    largest: dict[int, float] = defaultdict(float)
    for one in census.objects:
        largest[one.class_id] = max(largest[one.class_id], one.area)
    plain = (
        one
        for one in census.found
        if one.class_id in detected or one.area >= _LEAST_AREA * largest[one.class_id]
    )
    return Counter(one.class_id for one in (*census.stored, *plain))


def export_visits(results: Results, path: Path, *, overwrite: bool) -> Tally:
    """Write a table with a row for each visit, which starts with the columns of camtrapR's record table."""
    check_target(path, overwrite=overwrite)
    visits = find_visits(results)
    counts, tally = count_visits(results, visits), Tally("visit", len(visits))
    if untimed := sum(visit.start is None for visit in visits):
        tally.remark = f"{counted(untimed, 'burst')} without a capture time, each as a visit"

    def cells() -> Iterator[Sequence[object]]:
        yield _COLUMNS
        before: dict[tuple[str, int], datetime] = {}
        for visit, count in zip(visits, counts, strict=True):
            key, verdict, start = (visit.site, visit.of.id), visit.verdict, visit.start
            folder, _, name = printable(visit.photos[0].path).rpartition("/")
            times = [""] * 7
            if start:
                pause, before[key] = round((start - before.get(key, start)).total_seconds()), start
                since = pause, round(pause / 60), round(pause / 3600, 1), round(pause / 86400, 1)
                times = [start.isoformat(" "), *start.isoformat(" ").split(), *map(str, since)]
            yield [
                *map(guard_cell, (visit.site, visit.of.name, *times, folder or ".", name)),
                len(visit.photos),
                *((count.number, "person" if count.by_person else "objects") if count else ("", "")),
                visit.end.isoformat(" ") if visit.end else "",
                len(visit.bursts),
                verdict.source,
                number(verdict.confidence),
                "yes" if verdict.unsure else "no",
            ]

    write_lines(path, csv_lines(cells()), plain=is_plain(results) and all(v.site.isascii() for v in visits))
    return tally
