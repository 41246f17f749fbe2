"""A survey: which photos come from which site, and what only the user can know of the sites."""

import json
import re
import zoneinfo
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta, timezone, tzinfo

from milstudio.errors import InputError
from milstudio.files import printable
from milstudio.project.records import LONGEST_NAME, Photo, is_text

USUAL_GAP = 30.0  # minutes
MOST_COUNT = 100_000
#: Camtrap DP's words for how the sites were chosen.
DESIGNS = ("opportunistic", "simpleRandom", "systematicRandom", "clusteredRandom", "experimental", "targeted")
_MOST_SHIFT = 100 * 366 * 86400  # seconds
_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    """One fixed camera. Its name is its key in `Survey.sites`."""

    clock_shift: int = 0  # seconds that are added to its capture times
    latitude: float | None = None
    longitude: float | None = None
    timezone: str = ""  # of its clock: a name such as Europe/Amsterdam, or an offset such as +01:00
    start: str = ""  # of its deployment, in ISO 8601. Empty stands for its first photo's time.
    end: str = ""

    def __post_init__(self) -> None:
        if not (isinstance(self.clock_shift, int) and abs(self.clock_shift) <= _MOST_SHIFT):
            raise InputError("a clock can be shifted by at most 100 years")
        for name, value, most in (("latitude", self.latitude, 90), ("longitude", self.longitude, 180)):
            if value is not None and not -most <= value <= most:
                raise InputError(f"a {name} lies between -{most} and {most} degrees, unlike {value}")
        if self.timezone:
            time_zone(self.timezone)
        start, end = (
            datetime.fromisoformat(time).replace(tzinfo=None) if time else None
            for time in (self.start, self.end)
        )
        if start and end and end < start:
            raise InputError(f"the end {self.end} is before the start {self.start}")

    @property
    def is_placed(self) -> bool:
        """Whether it has the coordinates and the time zone that an export to Camtrap DP needs."""
        return self.latitude is not None and self.longitude is not None and bool(self.timezone)


@dataclass(frozen=True)
class Survey:
    """What a project knows of its fixed cameras: their sites, and the animals counted in their visits.

    Its mappings are shared between states, so replace them and never change them in place.
    """

    fixed: bool = False  # the photos come from cameras that stand still, so what moves in them is sought
    level: int | None = None  # of the subfolders that name the sites. At 0, the whole folder is one.
    by_person: bool = False  # a person chose `fixed` and `level`, so no search changes them
    names: Mapping[str, str] = field(default_factory=dict)  # the sites' names, by folder at that level
    #: By photo: its site, where that is not the site of its folder.
    moved: Mapping[int, str] = field(default_factory=dict)
    sites: Mapping[str, Site] = field(default_factory=dict)  # by name, for those of which anything is known
    gap: float = USUAL_GAP  # the longest pause within a visit, in minutes
    #: By photo and class: what a person has counted in the visit that holds the photo.
    counts: Mapping[int, Mapping[int, int]] = field(default_factory=dict)
    # For Camtrap DP:
    title: str = ""
    contact: str = ""
    design: str = DESIGNS[0]
    taxa: Mapping[int, str] = field(default_factory=dict)  # scientific names, by class

    def __post_init__(self) -> None:
        if not (self.level is None or (type(self.level) is int and self.level >= 0)):
            raise InputError("the level of the sites counts subfolders from 1, or is 0 for a single site")
        if not (isinstance(self.gap, int | float) and 0 <= self.gap <= 1e6):
            raise InputError(f"the gap is a number of minutes from 0 to 1,000,000, not {self.gap!r}")
        texts = {
            *self.names.values(),
            *self.moved.values(),
            *self.sites,
            *self.taxa.values(),
            self.title,
            self.contact,
        }
        if (
            not all(is_text(text) and len(text) <= 5 * LONGEST_NAME for text in texts)
            or self.design not in DESIGNS
        ):
            raise InputError("a name in the survey is not valid")
        if not all(
            type(n) is int and 0 <= n <= MOST_COUNT for held in self.counts.values() for n in held.values()
        ):
            raise InputError(f"a count lies between 0 and {MOST_COUNT:,}")

    def site_of(self, photo: Photo) -> str | None:
        """Return the name of a photo's site, or None.

        A borrowed photo has one only to tell it from the other sites of the model that it came with.
        """
        if photo.id in self.moved or self.level is None or photo.borrowed:
            return self.moved.get(photo.id)
        folder = site_folder(photo.path, self.level)
        return self.names.get(folder) or printable(folder) or "."

    def time_of(self, photo: Photo) -> datetime | None:
        """Return a photo's capture time by its site's corrected clock, without a time zone, or None."""
        return time.replace(tzinfo=None) if (time := self.zoned_time(photo)) else None

    def zoned_time(self, photo: Photo) -> datetime | None:
        """Return a photo's corrected capture time with the UTC offset that its file gives, or None.

        A clock that needs a shift has no true offset, so its times come without one.
        """
        site = self.sites.get(self.site_of(photo) or "") if self.sites else None
        try:
            time = datetime.fromisoformat(photo.captured or "")
            return (
                time.replace(tzinfo=None) + timedelta(seconds=site.clock_shift)
                if site and site.clock_shift
                else time
            )
        except (ValueError, OverflowError):
            return None

    def time_text(self, photo: Photo) -> str:
        """Return `zoned_time` in ISO 8601, or an empty string if the time is not known."""
        return time.isoformat() if (time := self.zoned_time(photo)) else ""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Survey":
        saved = json.loads(text)
        saved["sites"] = {name: Site(**site) for name, site in saved["sites"].items()}
        saved["counts"] = {
            photo: {int(key): n for key, n in held.items()} for photo, held in saved["counts"].items()
        }
        numbered = {
            name: {int(key): value for key, value in saved[name].items()}
            for name in ("moved", "counts", "taxa")
        }
        return cls(**saved | numbered)


def site_folder(path: str, level: int) -> str:
    """The folder at `level` that holds a photo, or the photo's own if that lies higher."""
    return "/".join(path.split("/")[:-1][:level])


def time_zone(text: str) -> tzinfo:
    """Parse a name such as Europe/Amsterdam or an offset such as +01:00, or raise `InputError`."""
    try:
        if found := _OFFSET.fullmatch(text):
            return timezone(int(f"{found[1]}1") * timedelta(hours=int(found[2]), minutes=int(found[3] or 0)))
        return zoneinfo.ZoneInfo(text)
    except (ValueError, KeyError, OSError):
        raise InputError(f"{text[:60]!r} is no time zone such as Europe/Amsterdam or +01:00") from None
