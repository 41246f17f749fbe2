"""Find the photo that a table's cell names, and tell this folder's rows from another folder's."""

import bisect
import filecmp
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from milstudio.files import comparable, natural_key, printable
from milstudio.media import UNSUPPORTED_SUFFIXES, VIDEO_SUFFIXES
from milstudio.work import cached_property

_NOT_READ = tuple(UNSUPPORTED_SUFFIXES)
_CLIPS = tuple(VIDEO_SUFFIXES)
_DEEPEST = 64  # folders in a path
_MOST_LOOKED_UP = 200  # folders that are sought on the disk
# Label Studio puts a hash before the name of an upload, and serves local files through a query.
_UPLOAD = re.compile(r"(?:.*/)?[0-9a-f]{8}-([^/]+)")
_SERVED = re.compile(r".*/local-files/?\?d=(.*)")


class Match(NamedTuple):
    """The paths of the photos that a table's cell may name: none, one or several."""

    photos: Sequence[str]
    above: str = ""  # what the table's path has in front of the photo's own


class Finder:
    """An index of the photos at `paths` under `root`, for looking them up as other tools name them."""

    def __init__(self, paths: Iterable[str], root: Path) -> None:
        self.root = root
        self._exact: dict[str, str] = {}
        self._parts: dict[str, list[str]] = {}
        self._whole: dict[str, list[str]] = defaultdict(list)
        self._endings: dict[str, list[str]] = defaultdict(list)
        self._stems: dict[str, list[str]] = defaultdict(list)
        clip_stems: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            parts = self._parts[path] = path_parts(printable(path))
            self._exact[printable(path)] = path
            self._whole["/".join(parts)].append(path)
            for start in range(len(parts)):
                self._endings["/".join(parts[start:])].append(path)
                if not path.lower().endswith(_NOT_READ):
                    stems = clip_stems if path.lower().endswith(_CLIPS) else self._stems
                    stems["/".join(parts[start:]).rpartition(".")[0]].append(path)
        self._stems = defaultdict(list, clip_stems | self._stems)  # a phone saves a clip beside each photo

    def find(self, given: str) -> Match:
        """Return the photos that `given` may name.

        It may be a whole path, a path's end with or without the suffix, a longer path, a URL, or the name of
        an upload to Label Studio.
        """
        if given in self._exact:
            return Match([self._exact[given]])
        if (match := self._find(given)).photos:
            return match
        if re.fullmatch(r"\d+\.0", given):  # as pandas writes a column of numbers that has a gap
            return self._find(given[:-2])
        served = _SERVED.fullmatch(given)
        plain = unquote(served[1] if served else given.partition("?")[0] if "://" in given else given)
        if plain != given and (match := self._find(plain)).photos:
            return match
        upload = _UPLOAD.fullmatch(plain)
        return Match(self._uploads.get(_as_uploaded(upload[1]), []) if upload else [])

    def between(self, first: str, last: str) -> list[str]:
        """Return the paths from `first` to `last` in name order, or none unless each names one photo."""
        ends = [self.find(given).photos for given in (first, last)]
        if any(len(photos) != 1 for photos in ends):
            return []
        start, end = sorted(
            bisect.bisect_left(self._by_name, natural_key(p), key=natural_key) for (p,) in ends
        )
        return [printable(path) for path in self._by_name[start : end + 1]]

    def folder_names(self) -> set[str]:
        """Return the names of `root` and of its subfolders with photos, made `comparable`."""
        return {comparable(self.root.name)}.union(*(path.split("/")[:-1] for path in self._whole))

    def within(self, photos: Sequence[str], folder: str) -> Sequence[str]:
        """Return those of the `photos` that are somewhere under a folder of this name."""
        name = comparable(folder)
        return photos if name == comparable(self.root.name) else [p for p in photos if name in self._parts[p]]

    def own_folders(self, claims: Mapping[str, set[str]], table: Path) -> set[str]:
        """Which of the folders that a table puts before photos' paths can be `root`.

        `claims` has the photos that each would label. A folder may have been moved or renamed since the
        table was made, so its name decides only between rivals.
        """
        likeness = {above: self.likeness(above) for above in claims}
        for above in sorted(claims, key=lambda above: -likeness[above])[:_MOST_LOOKED_UP]:
            if self._is_elsewhere(above, min(claims[above]), table):
                del likeness[above]
        most = max(likeness.values(), default=0)
        best = {above for above in likeness if likeness[above] == most}
        rivals = {tuple(path_parts(above)): claims[above] for above in best}.values()
        return best if sum(map(len, rivals)) == len(set().union(*rivals)) else set()

    def _find(self, given: str) -> Match:
        written = [part for part in re.split(r"[\\/]", given) if part.strip() not in ("", ".")][-_DEEPEST:]
        parts = [comparable(part) for part in written]
        # The table's path may be an ending of ours (a bare name), or end with ours (an absolute one).
        for known in (self._whole, self._endings, self._stems):
            if parts and (photos := known.get("/".join(parts))):
                return Match(photos)
        for start in range(1, len(parts)):
            if photos := self._whole.get("/".join(parts[start:])):
                return Match(photos, "/" * given.startswith("/") + "/".join(written[:start]))
        return Match([])

    @cached_property
    def _by_name(self) -> list[str]:
        return sorted(self._parts, key=natural_key)

    @cached_property
    def _uploads(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for shown, path in self._exact.items():
            names[_as_uploaded(shown.rpartition("/")[2])].append(path)
        return names

    def likeness(self, above: str) -> int:
        """Count how many folders at the end of the path `above` are named like those that end `root`."""
        pairs = zip(path_parts(above)[::-1], path_parts(printable(str(self.root)))[::-1], strict=False)
        return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))

    def _is_elsewhere(self, above: str, photo: str, table: Path) -> bool:
        """Whether the table's path leads to other pictures on this disk, and never to ours or a copy."""
        places = (base / above / photo for base in (table.absolute().parent, *self.root.parents))
        try:
            found = [place for place in places if os.path.isfile(place)]  # noqa: PTH113 - never raises
            return bool(found) and not any(filecmp.cmp(place, self.root / photo) for place in found)
        except OSError:
            return False


def path_parts(path: str) -> list[str]:
    """Split a path at either kind of slash into names that are made `comparable`."""
    return [part for part in re.split(r"[\\/]", comparable(path)) if part not in ("", ".")]


def _as_uploaded(name: str) -> str:
    """Return a file's name as an upload changes it: with underscores for spaces, and less punctuation."""
    return re.sub(r"[^-\w.]", "", comparable(name).replace(" ", "_"))
