"""Tell from some thumbnails whether a folder is from fixed cameras, and which subfolders are sites."""

import contextlib
import functools
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from milstudio import features
from milstudio.arrays import Bools, Floats, Pixels
from milstudio.errors import PhotoError
from milstudio.files import comparable, natural_key, printable
from milstudio.models.bursts.cameras import camera_folder, is_card_folder
from milstudio.project import Photo, State, Survey, site_folder
from milstudio.work import cached_property, checkpoint

_PROBES = 48  # photos that are compared with their neighbours
_FIRST_PROBES = 12  # if none of these stands still, the rest are spared
_STILL = 0.5  # of the probes show the very scene of a neighbour, in a folder from fixed cameras
_SAME_LAYOUT = 0.8  # the cosine of two sketches of one site, on different days
_RUNS, _RUN = 8, 8  # of neighbouring folders that are sampled, since siblings are likeliest to share a scene
_SAMPLE = 192  # photos
_MOST_SHARED = 0.04  # of the sample may have their scene in another site too
_LEAST_OWN = 0.75  # of the sample must be most like a photo of their own site, if only layouts compare


def find_survey(state: State, thumbnail: Callable[[int], Pixels], title: str) -> Survey:
    """Return the project's survey, with whether its cameras are fixed and which folders are their sites.

    What a person has chosen stands. `title` names the site of a folder without subfolders.
    """
    scenes, survey = _Scenes(state, thumbnail), state.survey
    if not survey.by_person:
        still, steady = scenes.probe()
        level = scenes.site_level(by_texture=still >= _STILL) if max(still, steady) >= _STILL else None
        fixed = still >= _STILL or (level is not None and still >= _STILL / 2)
        survey = replace(survey, fixed=fixed, level=level if fixed or level else None, names={})
    if survey.level is None:
        return survey
    folders = {site_folder(paths[0].path, survey.level) for paths in scenes.folders.values()}
    if not (new := folders - survey.names.keys()):
        return survey
    # A station's folder may come again under each year, and so may "camera 1" under each station.
    twice = {name for name, count in Counter(map(_last, folders)).items() if count > 1}
    joined = bool(twice) and scenes.same_names_share(survey.level)
    names = {f: printable(f if _last(f) in twice and not joined else _last(f)) or title for f in sorted(new)}
    return replace(survey, names={**survey.names, **names})


class _Scenes:
    """Compares the scenes of a project's photos, within its subfolders and between them."""

    def __init__(self, state: State, thumbnail: Callable[[int], Pixels]) -> None:
        from milstudio.models.bursts.texture import Textures  # OpenCV is slow to import, and the window waits

        self._thumbnail = functools.lru_cache(2 * _SAMPLE)(thumbnail)
        self._textures, self._classes = (
            Textures(self._thumbnail),
            {comparable(c.name) for c in state.classes.values()},
        )
        self.folders: dict[str, list[Photo]] = defaultdict(list)
        for photo in state.own_photos():
            self.folders[photo.path.rpartition("/")[0]].append(photo)
        self._sorted = functools.cache(
            lambda folder: sorted(self.folders[folder], key=lambda p: natural_key(p.path))
        )

    def probe(self) -> tuple[float, float]:
        """Compare some photos with their neighbours by file name, and return two shares of those photos.

        The first is of those whose texture is unmoved in a neighbour. The second is of those that have a
        neighbour's coarse layout and a strip that a camera has printed.
        """
        photos = (photo for held in self.folders.values() if len(held) > 1 for photo in held)
        found: list[tuple[bool, bool]] = []
        for photo in sorted(photos, key=lambda photo: zlib.crc32(ascii(photo.path).encode()))[:_PROBES]:
            if len(found) == _FIRST_PROBES and not np.any(found):
                break
            place = (row := self._sorted(photo.path.rpartition("/")[0])).index(photo)
            near = [*row[place + 1 : place + 2], *row[max(place - 1, 0) : place]]
            alike = (self._sketch(photo) @ self._sketch(other) > _SAME_LAYOUT for other in near)
            found.append(
                (
                    any(self._textures.is_unmoved(photo, other) for other in near),
                    any(alike) and self._is_stamped(photo),
                )
            )
        still, steady = np.mean(found or [(False, False)], axis=0).tolist()
        return still, steady

    def site_level(self, *, by_texture: bool) -> int | None:
        """Return the deepest level of folders that share no scenes, and are not named like the classes.

        Without such a level, return 0 if all photos are in one camera's folder, and else None.
        """
        depth = max(folder.count("/") + bool(folder) for folder in self.folders)
        for level in range(depth, 0, -1):
            folders = {site_folder(held[0].path, level) for held in self.folders.values()}
            if len(folders) == 1:
                break
            if all(is_card_folder(_last(folder)) for folder in folders):
                continue
            if 2 * sum(comparable(_last(folder)) in self._classes for folder in folders) >= len(folders):
                continue
            names = [_last(site_folder(photo.path, level)) for photo in self._sample]
            if len(set(names)) > 1 and self._keep_apart(names, by_texture):
                return level
        # Folders that share their scenes are those of one camera's card, or classes that any camera has
        # filled.
        return 0 if len({camera_folder(held[0].path) for held in self.folders.values()}) == 1 else None

    def same_names_share(self, level: int) -> bool:
        """Return whether different folders of the same name at this level show one scene."""
        folders = np.array([site_folder(photo.path, level) for photo in self._sample])
        names = np.array([*map(_last, folders)])
        return self._shared((folders[:, None] != folders) & (names[:, None] == names)) > 0

    def _keep_apart(self, sites: Sequence[str], by_texture: bool) -> bool:
        apart = np.not_equal.outer(*[np.unique(sites, return_inverse=True)[1]] * 2)
        if by_texture:
            return self._shared(apart) <= _MOST_SHARED
        nearest = (self._alike - 2 * np.eye(len(sites))).argmax(axis=1)
        return bool(np.mean(~apart[np.arange(len(sites)), nearest]) >= _LEAST_OWN)

    def _shared(self, allowed: Bools) -> float:
        """Return the share of the sample whose scene is in one of its two nearest `allowed` photos."""
        best, sample = (
            np.argsort(-np.where(allowed, self._alike, -2), axis=1, kind="stable")[:, :2],
            self._sample,
        )
        return float(
            np.mean(
                [
                    any(
                        allowed[row, other] and self._textures.is_unmoved(sample[row], sample[other])
                        for other in others
                    )
                    for row, others in enumerate(best.tolist())
                ]
            )
        )

    @cached_property
    def _sample(self) -> list[Photo]:
        folders = sorted(self.folders, key=natural_key)
        chosen = dict.fromkeys(
            f for start in _spread(len(folders), _RUNS) for f in folders[start : start + _RUN]
        )
        chosen = dict.fromkeys(folders) if len(folders) <= _RUNS * _RUN else chosen
        rows = map(self._sorted, chosen)
        return [row[place] for row in rows for place in _spread(len(row), _SAMPLE // len(chosen))]

    @cached_property
    def _alike(self) -> Floats:
        sketches = np.array([self._sketch(photo) for photo in self._sample])
        return sketches @ sketches.T

    def _sketch(self, photo: Photo) -> Floats:
        """Return a tiny copy of a photo without the printed strips, which cameras of one make share."""
        checkpoint()
        with contextlib.suppress(PhotoError):
            return features.sketch_of(features.without_margin(self._thumbnail(photo.id), (12, 12, 0, 0)))
        return np.zeros(3 * features.SKETCH_SIDE**2, np.float32)

    def _is_stamped(self, photo: Photo) -> bool:
        return not features.is_uncut(self._thumbnail(photo.id), features.FeatureSettings())


def _spread(length: int, count: int) -> Iterable[int]:
    return np.unique(np.linspace(0, length - 1, count).astype(int)).tolist()


def _last(folder: str) -> str:
    return folder.rpartition("/")[2]
