"""Camtrap DP keeps files in `media.csv` and what they show in `observations.csv`. This joins the two."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from milstudio.errors import InputError
from milstudio.files import Row, read_table, split_labels
from milstudio.project.labels.cells import cell, header_key
from milstudio.project.labels.path_matching import Finder
from milstudio.project.labels.sources import is_machines
from milstudio.project.records import Origin

_NO_LABEL = ("unknown", "unclassified")
_OURS = ("source", "confidence", "unsure")  # as in our table of photos
_EVENT_KEYS = ("eventid", "sequenceid")  # the second is from before version 1


class _Seen(NamedTuple):
    """One observation: its cells, its rank among rivals (the lowest wins), and the events it belongs to."""

    cells: list[str]
    rank: tuple[bool, bool, bool]  # it has no label, is a machine's, or says no more than "animal"
    events: list[tuple[str, str]]


def package_of(table: Path, header: Row) -> tuple[Path, Path] | None:
    """Return the paths of the media and observations tables if `table` is one of the two, else None."""
    keys = set(map(header_key, header.cells))
    if {"observationid", "observationtype"} <= keys and not keys & {"filepath", "filename"}:
        pair = _beside(table, "observations", "media"), table
    elif {"mediaid", "deploymentid", "filepath"} <= keys and not keys & {
        "scientificname",
        "label",
        "species",
    }:
        pair = table, _beside(table, "media", "observations")
    else:
        return None
    for part in pair:
        if not part.is_file():
            raise InputError(f"{table} is one table of a Camtrap DP package; {part.name} must be beside it")
    return pair


def joined_rows(
    media: Path, observations: Path, finder: Finder, encoding: str | None, most_lines: int
) -> Iterator[Row]:
    """Yield a header, then a row for each observation of each file, with its line number in `media`.

    People's observations override a machine's, and a file's own override those of its event. Where no species
    is named, the type of the observation, such as `blank`, stands in the column `scientificName`.
    """
    header, files = _read(media, encoding, most_lines)
    titles, seen = _read(observations, encoding, most_lines)
    if "scientificname" not in titles or "filepath" not in header:
        raise InputError(f"{media.name} needs the column filePath, and {observations.name} scientificName")
    names = {key: title for key, (_, title) in titles.items()} | {key: key for key in _OURS}
    kept = [key for key in names if key not in ("deploymentid", "filepath")]
    linked: dict[tuple[str, str], list[_Seen]] = defaultdict(list)
    events: dict[str, list[tuple[datetime, datetime, _Seen]]] = defaultdict(list)
    for row in seen:
        said = {key: cell(row, column) for key, (column, _) in titles.items()}
        kind, species = said.get("observationtype", ""), said["scientificname"]
        said["scientificname"] = species or ("" if kind in _NO_LABEL else kind)
        said |= _our_tags(said.get("observationtags", ""), species or kind)
        said["confidence"] = said.get("classificationprobability", "")
        machine = any(is_machines(key, text) for key, text in said.items())
        rank = not said["scientificname"], machine, said["scientificname"] == "animal"
        one = _Seen([said.get(key, "") for key in kept], rank, _links(said, _EVENT_KEYS))
        links = _links(said, ["mediaid"] if "mediaid" in header else []) or one.events
        for link in links:
            linked[link].append(one)
        if said.get("eventstart") and not any(key in header for key, _ in links):
            start, end = (
                _time(said.get(k) or said["eventstart"], observations, row)
                for k in ("eventstart", "eventend")
            )
            events[said.get("deploymentid", "")].append((start, end, one))
    timelines = {deployment: _Timeline(found) for deployment, found in events.items()}
    yield Row(1, ["filePath", "deploymentID", *(names[key] for key in kept)])
    for row in files:
        file = {key: cell(row, column) for key, (column, _) in header.items()}
        path, deployment = file["filepath"], file.get("deploymentid", "")
        if file.get("filename") and ("://" in path or not path) and not finder.find(path).photos:
            path = file["filename"]
        own = linked.get(("mediaid", file.get("mediaid", "")), [])
        links = [*dict.fromkeys([*_links(file, _EVENT_KEYS), *(link for one in own for link in one.events)])]
        shared = [one for link in links for one in linked.get(link, ())]
        if not shared and deployment in timelines and file.get("timestamp"):
            shared = timelines[deployment].at(_time(file["timestamp"], media, row))
        for cells in _best(own, shared) or [[]]:
            yield Row(row.line, [path, deployment, *cells])


def _our_tags(text: str, taxon: str) -> dict[str, str]:
    """Return the cells that our own export's tags restore, unless the row has another species by now."""
    tags = {key: value for key, _, value in (tag.partition(":") for tag in split_labels(text))}
    if not tags.get("class") or tags.get("exportedAs") != taxon:
        return {}
    if tags.get("source") != Origin.ACCEPTED:
        return {"scientificname": tags["class"]}
    doubt = {"source": Origin.ACCEPTED.value, "unsure": "yes" if "unsure" in tags else "no"}
    return {"scientificname": tags["class"], "classificationmethod": ""} | doubt


def _links(said: Mapping[str, str], keys: Iterable[str]) -> list[tuple[str, str]]:
    return [(key, said[key]) for key in keys if said.get(key)]


def _best(own: list[_Seen], shared: list[_Seen]) -> list[list[str]]:
    ranked = [((one.rank, level), one.cells) for level, found in enumerate((own, shared)) for one in found]
    best = min((rank for rank, _ in ranked), default=None)
    return [cells for rank, cells in ranked if rank == best]


class _Timeline:
    """The observations of one deployment, for finding those whose event spans a given time."""

    def __init__(self, events: list[tuple[datetime, datetime, _Seen]]) -> None:
        self._events = sorted(events, key=lambda event: event[0])
        self._starts = [start for start, _, _ in self._events]
        self._longest = max(end - start for start, end, _ in events)

    def at(self, time: datetime) -> list[_Seen]:
        first = bisect.bisect_left(self._starts, -self._longest, key=lambda start: start - time)
        return [row for _, end, row in self._events[first : bisect.bisect(self._starts, time)] if time <= end]


def _beside(table: Path, own: str, other: str) -> Path:
    named = table.with_name(table.name.replace(own, other))
    return named if named != table and named.is_file() else table.with_name(f"{other}.csv")


def _read(
    table: Path, encoding: str | None, most_lines: int
) -> tuple[dict[str, tuple[int, str]], Iterator[Row]]:
    """Return each column's index and title by its `header_key`, and the rows.

    Cells such as NA are emptied, since the standard counts them as missing values.
    """
    rows = read_table(table, encoding, most_lines).rows
    header = next(rows, Row(0, []))
    return (
        {header_key(title): (column, title) for column, title in enumerate(header.cells)},
        (Row(row.line, ["" if text in ("NA", "NaN", "nan") else text for text in row.cells]) for row in rows),
    )


def _time(text: str, table: Path, row: Row) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(
            f"{table}, line {row.line}: {text[:40]!r} is not a time such as 2024-05-01T06:30:00Z"
        ) from error
    return time if time.tzinfo else time.replace(tzinfo=UTC)
