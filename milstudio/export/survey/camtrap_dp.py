"""A Camtrap DP 1.0.2 package: a deployment for each site, and observations of each file.

The observations are all at the level of media, because readers count those of events on top. A visit is
their `eventID`. The photos are not copied: `filePath` is their path in the photo folder.
"""

import json
import mimetypes
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from milstudio import __version__
from milstudio.errors import InputError
from milstudio.export.delivery import delivery
from milstudio.export.ledger import Ledger
from milstudio.export.paths import prepare_folder
from milstudio.export.rows import Only, Results, Row
from milstudio.export.survey.visits import count_visits, find_visits, site_name
from milstudio.export.table import csv_lines, number
from milstudio.export.tally import Tally
from milstudio.files import comparable, counted, guard_cell, join_labels, printable
from milstudio.models import stuck_photos
from milstudio.project import Photo, PhotoClass, Site, Survey, time_zone

_STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
_DESCRIPTION = "datapackage.json"
#: Validators refuse a table that lacks even an optional column.
_COLUMNS = {
    "deployments": "deploymentID locationID locationName latitude longitude coordinateUncertainty "
    "deploymentStart deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth "
    "cameraTilt cameraHeading detectionDistance timestampIssues baitUse featureType habitat "
    "deploymentGroups deploymentTags deploymentComments",
    "media": "mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype "
    "exifData favorite mediaComments",
    "observations": "observationID deploymentID mediaID eventID eventStart eventEnd observationLevel "
    "observationType cameraSetupType scientificName count lifeStage sex behavior individualID "
    "individualPositionRadius individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight "
    "classificationMethod classifiedBy classificationTimestamp classificationProbability observationTags "
    "observationComments",
}
_KINDS = {
    "human": re.compile(r"humans?|persons?|people|homo sapiens|mensch|mens|humain|persona|pessoa"),
    "vehicle": re.compile(r"vehicles?|cars?|trucks?|bicycles?|fahrzeug|voertuig|v[ée]hicule|veh[ií]culo"),
    "unknown": re.compile(r"unknown|unidentified|unid|unsure"),
}
_FILE_TIME = "It has no capture time, so this is the time of the file."
Record = Mapping[str, object]


def observation_type(known: PhotoClass, survey: Survey) -> str:
    """Return a class's `observationType`: blank, unknown, human, vehicle or animal.

    Unless the class is blank or stands for "none of these", its name or its taxon decides.
    """
    names = [comparable(known.name), comparable(survey.taxa.get(known.id, ""))]
    named = (kind for kind, pattern in _KINDS.items() if any(map(pattern.fullmatch, names)))
    return "blank" if known.is_blank else "unknown" if known.none else next(named, "animal")


def _unplaced_sites(results: Results) -> list[str]:
    """Return the names of the chosen photos' sites that lack coordinates or a time zone."""
    names = dict.fromkeys(site_name(results, row.photo) for row in results.rows)
    return [name for name in names if not results.state.survey.sites.get(name, Site()).is_placed]


def export_camtrap_dp(results: Results, target: Path, *, overwrite: bool) -> Tally:
    """Write a Camtrap DP package into a folder. Every site needs its coordinates and its time zone."""
    if lacking := _unplaced_sites(results):
        listed = ", ".join(lacking[:8]) + ", …" * (len(lacking) > 8)
        raise InputError(
            f"Camtrap DP needs the latitude, longitude and time zone of {listed}; "
            "give them with --sites, or in the window under Edit > Sites"
        )
    if not results.rows:
        raise InputError("no photo is left to export, and a Camtrap DP package cannot be empty")
    prepare_folder(target, results.store.root, results.state)
    ledger, package = Ledger(target, "camtrap_dp"), _Package(results)
    for name in (_DESCRIPTION, *(f"{table}.csv" for table in _COLUMNS)):
        if (target / name).exists() and name not in ledger.intact:
            raise InputError(f"{target / name} is not as MIL Studio wrote it; choose a new folder")
    if ledger.intact and not overwrite:
        raise InputError(f"{target} holds a package; choose a new folder or allow overwriting (--overwrite)")
    tables = {
        "deployments": package.deployments(),
        "media": package.media(),
        "observations": package.observations(),
    }
    tally = Tally("file", len(results.rows), remark=f"at {counted(len(package.by_site), 'site')}")
    if package.untimed:
        tally.remark += f"; {len(package.untimed):,} without a capture time have that of their file"
    with delivery(target, ledger, ledger.intact, tally) as files:
        for table, records in tables.items():
            with files.file(f"{table}.csv") as file:
                file.writelines(map(str.encode, csv_lines(_cells(_COLUMNS[table].split(), records))))
        files.put(_DESCRIPTION, json.dumps(package.description(), ensure_ascii=False, indent=2).encode())
    return tally


class _Package:
    """The content of a package: the records of its three tables, and its description."""

    def __init__(self, results: Results) -> None:
        self._results, self._survey = results, results.state.survey
        self.by_site: dict[str, list[Photo]] = defaultdict(list)
        self.untimed: set[int] = set()
        self._times: dict[int, datetime] = {}
        for photo in (row.photo for row in results.rows):
            self.by_site[name := site_name(results, photo)].append(photo)
            zone = time_zone(self._survey.sites[name].timezone)
            if time := self._survey.zoned_time(photo):
                self._times[photo.id] = time.replace(tzinfo=time.tzinfo or zone, microsecond=0)
            else:
                self.untimed.add(photo.id)
                self._times[photo.id] = datetime.fromtimestamp(self._file_time(photo), zone)

    def deployments(self) -> Iterator[Record]:
        """Yield a record for each site."""
        doubted = self.untimed | {photo.id for photo in stuck_photos(self._results.state)}
        for name, photos in self.by_site.items():
            site, (start, end) = self._survey.sites[name], self._span(name)
            yield dict.fromkeys(("deploymentID", "locationID", "locationName"), _identifier(name)) | {
                "latitude": site.latitude,
                "longitude": site.longitude,
                "deploymentStart": start,
                "deploymentEnd": end,
                "timestampIssues": any(
                    photo.id in doubted or not start <= self._times[photo.id] <= end for photo in photos
                ),
                "deploymentComments": f"Its clock was shifted by {site.clock_shift} s."
                * bool(site.clock_shift),
            }

    def media(self) -> Iterator[Record]:
        """Yield a record for each photo or clip."""
        for photo in (row.photo for row in self._results.rows):
            kind, path = "image" if photo.length is None else "video", printable(photo.path)
            guessed = mimetypes.guess_type(f"a{Path(path).suffix}")[0] or ""
            yield self._keys(photo) | {
                "timestamp": self._times[photo.id],
                "filePath": re.sub(r"^[~=+@-]|(?<=\.)\.", lambda found: f"%{ord(found[0]):02X}", path),
                "filePublic": False,
                "fileName": path.rpartition("/")[2],
                "fileMediatype": guessed if guessed.startswith(kind) else f"{kind}/x-unknown",
                "mediaComments": _FILE_TIME * (photo.id in self.untimed),
            }

    def observations(self) -> Iterator[Record]:
        """Yield a record for each class of each file, or "unclassified". A visit's count is on one file."""
        visits, events, counts = find_visits(self._results), dict[tuple[int, int], str](), {}
        for place, (visit, count) in enumerate(
            zip(visits, count_visits(self._results, visits), strict=True), 1
        ):
            events |= {(photo.id, visit.of.id): f"v{place}" for photo in visit.photos}
            shown = [row.photo.id for _, frames in visit.bursts for row in frames if visit.of in row.classes]
            if count and count.number and shown:
                counts[count.photo if count.photo in shown else shown[0], visit.of.id] = count.number
        for row in self._results.rows:
            time = self._times[row.photo.id]
            common = self._keys(row.photo) | {
                "eventStart": time,
                "eventEnd": time,
                "observationLevel": "media",
            }
            if not row.classes:
                yield common | {"observationID": f"o{row.photo.id}", "observationType": "unclassified"}
            for known in row.classes:
                key = row.photo.id, known.id
                named = {
                    "observationID": "o{}-{}".format(*key),
                    "eventID": events.get(key),
                    "count": counts.get(key),
                }
                yield common | named | self._classification(row, known)

    def description(self) -> Record:
        """Return the content of `datapackage.json`."""
        survey, spans = self._survey, [time for name in self.by_site for time in self._span(name)]
        across, down = zip(
            *((survey.sites[n].longitude or 0, survey.sites[n].latitude or 0) for n in self.by_site),
            strict=True,
        )
        west, south, east, north = box = [min(across), min(down), max(across), max(down)]
        seen = dict.fromkeys(known for row in self._results.rows for known in row.classes)
        taxa = {taxon: known.name for known in seen if (taxon := self._taxon(known))}
        table = {
            "profile": "tabular-data-resource",
            "format": "csv",
            "mediatype": "text/csv",
            "encoding": "utf-8",
        }
        return {
            "profile": f"{_STANDARD}/camtrap-dp-profile.json",
            "resources": [
                {"name": n, "path": f"{n}.csv", "schema": f"{_STANDARD}/{n}-table-schema.json"} | table
                for n in _COLUMNS
            ],
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "contributors": [{"title": survey.contact or "Not given", "role": "contact"}],
            "sources": [{"title": "MIL Studio", "version": __version__}],
            "project": {
                "title": survey.title or printable(self._results.store.root.name),
                "samplingDesign": survey.design,
                "captureMethod": ["activityDetection"],
                "individualAnimals": False,
                "observationLevel": ["media"],
            },
            "spatial": {
                "type": "Polygon",
                "bbox": box,
                "coordinates": [[[west, south], [east, south], [east, north], [west, north], [west, south]]],
            },
            "temporal": {"start": min(spans).date().isoformat(), "end": max(spans).date().isoformat()},
            "taxonomic": [
                {"scientificName": guard_cell(taxon), "vernacularNames": {"eng": name}}
                for taxon, name in taxa.items()
            ],
        }

    def _classification(self, row: Row, known: PhotoClass) -> dict[str, object]:
        """Return the fields of an observation that say what was seen, and who classified it.

        The tags let our own import restore the class's name, and a label that was accepted in bulk.
        """
        kind, taxon, by_person = (
            observation_type(known, self._survey),
            self._taxon(known),
            Only.LABELLED.takes(row),
        )
        tags = [
            f"class:{known.name}",
            f"exportedAs:{taxon or kind}",
            f"source:{row.source}",
            *["unsure"] * row.unsure,
        ]
        return {
            "observationType": kind,
            "scientificName": taxon,
            "classificationMethod": "human" if by_person else "machine",
            "classifiedBy": "" if by_person else f"MIL Studio {__version__}",
            "classificationProbability": "" if by_person else number(row.confidence),
            "observationTags": join_labels(tags),
        }

    def _taxon(self, known: PhotoClass) -> str:
        """Return a class's scientific name, which is empty unless it is an animal or a human."""
        usual = {"animal": known.name, "human": "Homo sapiens"}.get(observation_type(known, self._survey))
        return self._survey.taxa.get(known.id, usual) if usual else ""

    def _keys(self, photo: Photo) -> dict[str, object]:
        return {"mediaID": f"m{photo.id}", "deploymentID": _identifier(site_name(self._results, photo))}

    def _span(self, name: str) -> tuple[datetime, datetime]:
        """Return a site's start and end: as given, or else the times of its first and last photo."""
        site, times = self._survey.sites[name], [self._times[photo.id] for photo in self.by_site[name]]
        start, end = (
            (time if time.tzinfo else time.replace(tzinfo=time_zone(site.timezone))) if given else usual
            for given, usual in ((site.start, min(times)), (site.end, max(times)))
            for time in [datetime.fromisoformat(given) if given else usual]
        )
        return min(start, end), max(start, end)

    def _file_time(self, photo: Photo) -> int:
        try:
            return max(int((self._results.store.root / photo.path).stat().st_mtime), 0)
        except OSError:
            return max(photo.modified // 10**9, 0)


def _identifier(name: str) -> str:
    """Return a site's name as an id, with "_" added if the standard would read it as a missing value."""
    return f"{name}_" if name in ("NA", "NaN", "nan") else name


def _cells(columns: Sequence[str], records: Iterable[Record]) -> Iterator[Sequence[object]]:
    def text(value: object) -> str:
        if isinstance(value, datetime):
            return value.isoformat(timespec="seconds")
        return guard_cell(value) if isinstance(value, str) else "" if value is None else json.dumps(value)

    yield columns
    yield from ([text(record.get(column)) for column in columns] for record in records)
