"""Read a table of `site,latitude,longitude,timezone`, and optionally `start,end,clock_shift`."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from milstudio.errors import InputError
from milstudio.files import comparable, read_table
from milstudio.project.labels.cells import cell, header_key
from milstudio.project.survey.records import Site

MOST_SITES = 100_000
_MOST_TITLE_ROWS = 20
_HEADERS = {
    "site": "site sitename siteid station locationname locationid deploymentid location camera name",
    "latitude": "latitude lat decimallatitude",
    "longitude": "longitude lon long lng decimallongitude",
    "timezone": "timezone tz zone utcoffset",
    "start": "start deploymentstart setupdate startdate",
    "end": "end deploymentend retrievaldate enddate",
    "clock_shift": "clockshift shift",
}
_MISSING = ("", "na", "nan", "n/a", "null", "none", "-")
_DEGREES = re.compile(
    r"([NSEW])?\s*([-+]?\d*\.?\d+(?:e[-+]?\d\d?)?)\s*°?\s*(?:([\d.]+)\s*['\u2032]\s*)?(?:([\d.]+)\s*(?:\"|\u2033|'')\s*)?([NSEW])?",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?:(\d+) ?d(?:ays?)?,? *)?(\d+):([0-5]\d)(?::([0-5]\d))?")
_AMOUNT = re.compile(
    r"(\d+(?:\.\d+)?) *(d|h|m|s)(?:ays?|ours?|rs?|in(?:ute)?s?|ec(?:ond)?s?)? *", re.IGNORECASE
)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def read_sites(path: Path, encoding: str | None = None) -> dict[str, dict[str, Any]]:
    """Read a table of sites, and return for each site's name the fields of `Site` that it fills."""
    rows = read_table(path, encoding, MOST_SITES).rows
    for header in itertools.islice(rows, _MOST_TITLE_ROWS):
        keys = [header_key(re.sub(r"\(.*?\)", "", title)) for title in header.cells]
        named = {
            field: next((key for key in known.split() if key in keys), None)
            for field, known in _HEADERS.items()
        }
        if named["site"] and sum(map(bool, named.values())) > 1:
            break
    else:
        raise InputError(f"{path.name} lists no sites: it needs the columns site,latitude,longitude,timezone")
    if twice := [key for key in named.values() if key and keys.count(key) > 1]:
        raise InputError(f"{path.name} has two columns called {twice[0]}")
    if "(" in (title := header.cells[keys.index(named["clock_shift"])] if named["clock_shift"] else ""):
        raise InputError(f"{path.name}: give the unit of {title} in each cell, as in +1h or -00:30:00")
    sites: dict[str, dict[str, Any]] = {}
    for row in (row for row in rows if row.cells != header.cells):
        texts = {field: cell(row, keys.index(key)) for field, key in named.items() if key}
        try:
            if any(row.cells[len(keys) :]):
                raise InputError("there are more cells than columns; put quotes around a cell with a comma")
            name, fields = " ".join(texts.pop("site").split()), site_fields(texts)
            fields = {field: value for field, value in fields.items() if texts[field].lower() not in _MISSING}
            if fields and not name:
                raise InputError("the site has no name")
            if name and sites.setdefault(name, fields) != fields:
                raise InputError(f"{name[:60]!r} comes twice, with different values")
            Site(**fields)
        except InputError as error:
            raise InputError(f"{path.name}, line {row.line}: {error}") from None
    return sites


def matched_sites(
    listed: Mapping[str, Mapping[str, Any]], names: Iterable[str], known: Mapping[str, Site]
) -> dict[str, Site]:
    """Return the sites among `names` that a table has `listed`, by whole name or by last folder.

    Each has the table's fields on top of what was `known` of it before.
    """
    fields, names = {_plain(name): given for name, given in listed.items()}, list(names)
    if len(fields) < len(listed):
        fields = {comparable(name): given for name, given in listed.items()}
    keys = {name: (comparable(name), _plain(name), _plain(name.rpartition("/")[2])) for name in names}
    found = {name: next((fields[key] for key in keys[name] if key in fields), None) for name in names}
    return {
        name: replace(known.get(name, Site()), **given) for name, given in found.items() if given is not None
    }


def site_fields(texts: Mapping[str, str]) -> dict[str, Any]:
    """Parse what a person has typed for fields of `Site`. An empty text gives the field's default."""
    readers: dict[str, Callable[[str], Any]] = {
        "latitude": lambda text: _degrees(text, "NS"),
        "longitude": lambda text: _degrees(text, "EW"),
        "timezone": _zone,
        "start": _time,
        "end": lambda text: _time(text, timedelta(hours=23, minutes=59, seconds=59)),
        "clock_shift": _shift,
    }
    cleaned = {field: text.strip().replace("\N{MINUS SIGN}", "-") for field, text in texts.items()}
    return {
        field: getattr(Site(), field) if text.lower() in _MISSING else readers[field](text)
        for field, text in cleaned.items()
    }


def shift_text(seconds: int) -> str:
    """Format a clock shift as `site_fields` reads it, such as "+1d 2:00:00". No shift is empty."""
    days, rest = divmod(abs(seconds), 86400)
    return f"{'-' if seconds < 0 else '+'}{f'{days}d ' * bool(days)}{timedelta(seconds=rest)}" * bool(seconds)


def _degrees(text: str, sides: str) -> float:
    found = _DEGREES.fullmatch(text.replace(",", "."))
    side = (found[1] or found[5] or sides[0]).upper() if found else "?"
    try:
        if found and side in sides and not (found[2].startswith("-") and side == sides[1]):
            size = abs(float(found[2])) + float(found[3] or 0) / 60 + float(found[4] or 0) / 3600
            return -size if found[2].startswith("-") or side == sides[1] else size
    except ValueError:
        pass
    raise InputError(f"{text[:40]!r} is not in degrees, such as 52.0907")


def _zone(text: str) -> str:
    """Tidy the text of a time zone, and restore the sign that a spreadsheet drops from +1."""
    return f"+{text}" if text[0].isdigit() else "UTC" if text.upper() in ("Z", "UTC", "GMT") else text


def _time(text: str, of_day: timedelta = timedelta()) -> str:
    """Parse a date or a time into ISO 8601. A date alone gets the time `of_day`."""
    try:
        time = datetime.fromisoformat(re.sub(r"^(\d{4})[/.](\d\d)[/.]", r"\1-\2-", text))
    except ValueError:
        raise InputError(
            f"{text[:40]!r} is not a time with the year first, such as 2024-05-01 06:30"
        ) from None
    return (time + of_day * (len(text) <= len("2024-05-01"))).isoformat()


def _shift(text: str) -> int:
    sign, size = -1 if text.startswith("-") else 1, text.lstrip("+- ").replace(",", ".")
    if len(size) < 40:
        if found := _CLOCK.fullmatch(size):
            return sign * sum(
                int(part or 0) * unit for part, unit in zip(found.groups(), _SECONDS.values(), strict=True)
            )
        if size and not _AMOUNT.sub("", size):
            return sign * round(sum(float(n) * _SECONDS[unit.lower()] for n, unit in _AMOUNT.findall(size)))
        if re.fullmatch(r"0+(\.0*)?", size):
            return 0
    raise InputError(f"the clock's shift {text[:40]!r} needs a unit, as in +1h, -90s or -01:30:00")


def _plain(name: str) -> str:
    """Make a site's name comparable, without leading zeros: a spreadsheet saves 007 as 7."""
    return comparable(name).lstrip("0")
