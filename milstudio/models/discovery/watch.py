"""Watch a collection for groups that fit no class, and for a class that has two looks."""

import importlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from milstudio.arrays import Ints
from milstudio.models.bursts.stored import Bursts
from milstudio.models.dataset import Dataset
from milstudio.models.discovery.atlas import Atlas, nearest
from milstudio.models.discovery.piles import find_piles, ward_tree
from milstudio.models.predictions.table import Predictions
from milstudio.work import tracked

_DRAWN, _STRANGEST, _LABELLED = 1500, 300, 500  # photos that are clustered
_USUAL = 1.0  # the strangeness above which a photo speaks for a new class
_ENOUGH = 2.0  # the summed excess over `_USUAL` that a group needs, in units of the photos per label
_PLAINLY, _PLAIN_PHOTOS = (
    3.4,
    8,
)  # so many photos of this mean strangeness are offered in a folder of any size
_FEWEST_BURSTS = 4
_TWO_GROUPS, _TWO_CLASSES = 0.33, 0.4  # the silhouettes from which an offer and a class count as two
_LEAST_LOOK, _JUDGED = 8, 300  # photos: the fewest in one look, and the most that are judged


@dataclass(frozen=True)
class Discoveries:
    """The groups of photos that may be new classes, and the classes that may each be two."""

    new: tuple[tuple[int, ...], ...] = ()  # groups that fit no class, the plainest first
    two_looks: tuple[int, ...] = ()  # classes whose photos fall into two unlike groups


def discover(dataset: Dataset, predictions: Predictions, bursts: Bursts) -> Discoveries:
    """Search the predicted photos for groups that fit no class, and for classes that have two looks."""
    atlas = Atlas.of(dataset).only(predictions.photos)
    if len(atlas.photos) < 2 * _FEWEST_BURSTS:
        return Discoveries()
    return Discoveries(
        _new_groups(dataset, predictions, bursts, atlas), _two_looks(dataset, predictions, atlas)
    )


def _new_groups(
    dataset: Dataset, predictions: Predictions, bursts: Bursts, atlas: Atlas
) -> tuple[tuple[int, ...], ...]:
    """Return the groups of photos that may be new classes.

    They are branches of the photos' cluster tree that are strange, and hold no example although they are so
    large that they should.
    """
    photos, labels = atlas.photos.tolist(), dataset.state.labels
    strangeness = predictions.strangeness(photos)
    taught, is_open = np.isin(photos, list(dataset.labelled)), ~np.isin(photos, list(labels))
    extra = (
        np.argsort(-np.where(is_open, strangeness, -np.inf))[:_STRANGEST],
        np.flatnonzero(taught)[:_LABELLED],
    )
    rows = np.union1d(np.arange(min(len(photos), _DRAWN)), np.concatenate(extra))
    worth = (
        np.where(rows < _DRAWN, max(len(photos) / _DRAWN, 1), 1)
        * len(bursts.among(dataset.examples))
        / len(bursts.among(photos))
    )
    excess = is_open[rows] * (strangeness[rows] - _USUAL)
    branches, offers = [np.array([row]) for row in range(len(rows))], []
    for left, right in ward_tree(atlas.vectors[rows], 1)[:, :2].astype(int).tolist():
        branches.append(branch := np.append(branches[left], branches[right]))
        if taught[rows[branch]].any() or len(own := rows[branch][is_open[rows[branch]]]) <= _FEWEST_BURSTS:
            continue
        score = float(worth[branch] @ excess[branch])
        plain = len(own) >= _PLAIN_PHOTOS and strangeness[own].mean() > _PLAINLY
        if (score > _ENOUGH or plain) and len(bursts.among(atlas.photos[own].tolist())) >= _FEWEST_BURSTS:
            offers.append((score, branch))
    group_of = np.full(len(rows), -1)
    for number, (_, branch) in enumerate(sorted(offers, key=lambda offer: -offer[0])):
        if (group_of[branch] < 0).all():
            group_of[branch] = number
    if not offers:
        return ()
    numbers: Ints = np.where(is_open, group_of[nearest(atlas.vectors, atlas.vectors[rows])[:, 0]], -1)
    groups = (atlas.only(atlas.photos[numbers == number]) for number in np.unique(numbers[numbers >= 0]))
    return tuple(tuple(pile) for group in groups for pile in _by_look(group))


def _by_look(group: Atlas) -> list[list[int]]:
    """Halve a group until each pile has one look, since one branch may hold several new classes."""
    if not _has_two_looks(group, _TWO_GROUPS):
        return find_piles(group, 1)
    return [pile for half in find_piles(group, 2) for pile in _by_look(group.only(half))]


def _has_two_looks(group: Atlas, silhouette: float) -> bool:
    return _silhouette(group.only(group.photos[:_JUDGED])) > silhouette


def _silhouette(group: Atlas) -> float:
    """Return the silhouette score of the group's split into two piles, or 0 if one of them is small."""
    halves = find_piles(group, 2)
    if len(halves) < 2 or len(halves[1]) < max(_LEAST_LOOK, len(group.photos) / 5):
        return 0
    return importlib.import_module("sklearn.metrics").silhouette_score(
        group.vectors, np.isin(group.photos, halves[0]), metric="cosine"
    )


def _two_looks(dataset: Dataset, predictions: Predictions, atlas: Atlas) -> tuple[int, ...]:
    state, members, found = dataset.state, defaultdict(list), []
    judged = atlas.photos[: 10 * _JUDGED].tolist()
    decisions = predictions.decide(judged)
    for photo, predicted, unsure in zip(judged, decisions.classes(), decisions.unsure, strict=True):
        for key in [label.class_id for label in state.labels.get(photo, ())] or predicted * (not unsure):
            members[key].append(photo)
    for key, own in tracked(members.items()):
        if state.classes[key].has_objects and _has_two_looks(atlas.only(own), _TWO_CLASSES):
            found.append(key)
    return tuple(found)
