"""A kernel ridge regression from patches to the objects of the classes that share one zoom."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from milstudio.arrays import Array, Bools, Floats, Ints
from milstudio.models.objects.basis import Whitening, expand
from milstudio.models.objects.lesson import FOLDS, Sheet, Targets
from milstudio.work import checkpoint

_WHITENED = (2500, 1500)  # patches that set the axes: any, and those of objects
_LANDMARKS = (500, 300)  # patches of objects, and others
_ROWS = 6000  # training patches of objects at most, and as many others
_PROBES = 64  # patches of objects by which look-alikes are sought
_RIDGE = 2.0
_OBJECT_WEIGHT = 4.0  # the extra weight of an object's middle, over that of other patches
_GROUND = 0.05  # a target below which any negative response is right
_HINGE_ROUNDS = 3
_UNSURE_SHARE = 0.2  # while nothing is checked, the patches most like the objects are not taken for ground
_CORRECTION_WEIGHT = 30.0  # so that the photo on screen heeds a correction at once


class _Rows(NamedTuple):
    """Training patches from many sheets, with a row for each patch."""

    patches: Array
    values: Array  # these are as in `Targets` and `Sheet`
    sizes: Array
    folds: Array
    rejected: Array

    def take(self, rows: Array) -> "_Rows":
        return _Rows(*(column[rows] for column in self))

    @property
    def bumps(self) -> Floats:
        return self.values[:, : self.values.shape[1] // 2]


@dataclass(frozen=True, eq=False)
class Head:
    """The part of a dense detector that finds the classes of one zoom level.

    It is a kernel ridge regression on a patch's likeness to some chosen patches, the landmarks. Its response
    has the planes of `Targets.values`, and then those of `Targets.sizes`.
    """

    level: int
    class_ids: tuple[int, ...]
    whitening: Whitening
    landmarks: Floats  # (landmarks, d): described patches
    weights: Floats  # (features, planes)
    usual_size: Floats  # added to the last two planes
    held_out: Floats  # (folds, features, planes): the weights without each fold
    factor: Floats  # the Cholesky factor of the normal equations

    @classmethod
    def fit(cls, level: int, class_ids: Sequence[int], sheets: Sequence[Sheet]) -> Self | None:
        """Fit a head to the sheets' targets, or return None if they hold no object."""
        rng, count = np.random.default_rng(0), len(class_ids)
        inside = [sheet.targets.values[..., :count].max(axis=2) > _GROUND for sheet in sheets]
        inside = [(s.targets.checked | s.targets.near) & own for s, own in zip(sheets, inside, strict=True)]
        if not any(own.any() for own in inside):
            return None
        everywhere = [np.ones_like(own) for own in inside]
        whitening = Whitening.fit(
            [
                sheet.codes[chosen]
                for masks, most in zip((everywhere, inside), _WHITENED, strict=True)
                for sheet, chosen in zip(sheets, _thinned(masks, most, rng), strict=True)
            ]
        )
        rows, ground = _gather(sheets, inside, whitening, rng)
        chosen = _landmarks(rows, ground, rng)
        landmarks = rows.patches[chosen]
        scale = np.sqrt(1 + _OBJECT_WEIGHT * np.maximum(rows.bumps.max(axis=1), rows.rejected))[:, None]
        design = expand(rows.patches, landmarks)
        design *= scale
        folds = [np.flatnonzero(rows.folds == fold) for fold in range(FOLDS)]
        grams = [(part := design[fold]).T @ part for fold in folds]
        gram = sum(grams) + _RIDGE * np.eye(design.shape[1], dtype=np.float32)
        factor, wanted = _cholesky(gram), rows.values * scale
        for _ in range(_HINGE_ROUNDS):
            response = design @ _solve(factor, design.T @ wanted)
            wanted = np.where(rows.values < _GROUND, np.minimum(response, wanted), wanted)
        moments, (usual, sizing) = design.T @ wanted, _fit_sizes(rows, len(landmarks))
        held_out = np.zeros((FOLDS, *moments.shape), np.float32)
        for number, fold in enumerate(folds if any(s.targets.checked.any() for s in sheets) else ()):
            checkpoint()
            kept = np.ones(len(gram), bool)
            kept[: len(chosen)] = rows.folds[chosen] != number
            rest = _cholesky((gram - grams[number])[kept][:, kept])
            held_out[number, kept] = _solve(rest, (moments - design[fold].T @ wanted[fold])[kept])
        weights = np.hstack([_solve(factor, moments), sizing])
        held_out = np.concatenate([held_out, np.broadcast_to(sizing, (FOLDS, *sizing.shape))], axis=2)
        return cls(level, tuple(class_ids), whitening, landmarks, weights, usual, held_out, factor)

    def respond(self, codes: Array, folds: Ints | int | None = None) -> Floats:
        """Return the response to a tile's codes, with shape (rows, columns, planes).

        `folds` gives one fold for the tile, or one for each patch. A patch is then judged by the weights that
        were fitted without its fold.
        """
        design = expand(self.whitening.describe(codes), self.landmarks)
        if folds is None:
            response = design @ self.weights
        else:
            own = np.broadcast_to(folds, codes.shape[:2]).ravel()
            response = np.sum(
                [(design @ self.held_out[f]) * (own == f)[:, None] for f in np.unique(own)], axis=0
            )
        response[:, -2:] += self.usual_size
        return response.reshape(*codes.shape[:2], -1)

    def corrected(self, tiles: Sequence[tuple[Array, Targets, Bools]]) -> Self:
        """Return a head that has learned some more patches, in a few milliseconds.

        Each entry of `tiles` holds a tile's codes, its targets and a mask of the patches to learn. By
        Woodbury's identity, this is the regression with those rows added and the landmarks kept.
        """
        described = [self.whitening.describe(codes)[chosen.ravel()] for codes, _, chosen in tiles]
        design = expand(np.concatenate(described)[-_LANDMARKS[0] :], self.landmarks)
        wanted = np.concatenate([known.values[chosen] for _, known, chosen in tiles])[-_LANDMARKS[0] :]
        response = design @ self.weights[:, :-2]
        errors = np.where(wanted < _GROUND, np.minimum(wanted - response, 0), wanted - response)
        gain = _solve(self.factor, design.T)
        weights = self.weights.copy()
        weights[:, :-2] += gain @ np.linalg.solve(
            design @ gain + np.eye(len(design)) / _CORRECTION_WEIGHT, errors
        )
        return replace(self, weights=weights)


def _gather(
    sheets: Sequence[Sheet], inside: Sequence[Bools], whitening: Whitening, rng: np.random.Generator
) -> tuple[_Rows, Floats]:
    """Choose the training patches: objects, rejections, the ground most like objects, and other ground.

    Ground is what holds no object. The second result is each patch's likeness to the objects, which is NaN
    for the patches of objects themselves.
    """
    middles = [own & (s.targets.values.max(axis=2) > 0.5) for s, own in zip(sheets, inside, strict=True)]
    probes = [
        whitening.describe(sheet.codes)[chosen.ravel()]
        for sheet, chosen in zip(sheets, _thinned(middles, _PROBES, rng), strict=True)
        if chosen.any()
    ]
    unsure, gathered, likenesses = not any(sheet.targets.checked.any() for sheet in sheets), [], []
    for sheet, own, objects in zip(sheets, inside, _thinned(inside, _ROWS, rng), strict=True):
        checkpoint()
        known, patches = sheet.targets, whitening.describe(sheet.codes)
        likeness = (patches @ np.concatenate(probes or [patches[:1]]).T).max(axis=1)
        free = likeness <= np.quantile(likeness, 1 - _UNSURE_SHARE) if unsure else known.checked.ravel()
        ground = np.flatnonzero(free & ~(own | known.near).ravel())
        share = max(_ROWS // len(sheets), 60) // 3
        alike = ground[np.argsort(-likeness[ground])[:share]]
        chosen = (objects | (known.near & ~own)).ravel()
        chosen[np.concatenate([alike, rng.permutation(ground)[: 2 * share]])] = True
        planes = (
            plane.reshape(len(patches), *plane.shape[2:])
            for plane in (*known[:2], sheet.folds, known.rejected)
        )
        gathered.append(_Rows(patches, *planes).take(chosen))
        likenesses.append(np.where(own.ravel(), np.nan, likeness + known.rejected.ravel())[chosen])
    return _Rows(*map(np.concatenate, zip(*gathered, strict=True))), np.concatenate(likenesses)


def _landmarks(rows: _Rows, likeness: Floats, rng: np.random.Generator) -> Ints:
    """Choose the rows that serve as landmarks.

    Each class gets about as many, mostly from its objects' middles. Of the landmarks from the ground, half
    are patches that look like objects.
    """
    objects, ground = np.flatnonzero(np.isnan(likeness)), np.flatnonzero(~np.isnan(likeness))
    weights = rows.bumps[objects].astype(float) ** 2
    weights = (weights / np.maximum(weights.sum(axis=0), 1e-9)).sum(axis=1)
    alike, half = ground[np.argsort(-likeness[ground])[: 4 * _LANDMARKS[1]]], _LANDMARKS[1] // 2
    own = rng.choice(objects, min(len(objects), _LANDMARKS[0]), replace=False, p=weights / weights.sum())
    return np.unique(np.concatenate([own, rng.permutation(alike)[:half], rng.permutation(ground)[:half]]))


def _fit_sizes(rows: _Rows, landmarks: int) -> tuple[Floats, Floats]:
    """Fit a linear regression of the objects' log sizes on the patches near their middles.

    Return the mean, with shape (2,), and weights (features, 2) in which the landmarks' rows are zero.
    """
    strength = rows.bumps.max(axis=1)
    middles = rows.take(strength >= 0.3 * strength.max())
    usual, design = middles.sizes.mean(axis=0), expand(middles.patches, middles.patches[:0])
    factor = _cholesky(design.T @ design + 2 * _RIDGE * np.eye(design.shape[1], dtype=np.float32))
    return usual, np.pad(_solve(factor, design.T @ (middles.sizes - usual)), ((landmarks, 0), (0, 0)))


def _thinned(masks: Sequence[Bools], most: int, rng: np.random.Generator) -> list[Bools]:
    """Thin the masks at random, so that about `most` true elements are left in all."""
    share = most / max(sum(int(mask.sum()) for mask in masks), 1)
    return [mask & (rng.random(mask.shape) < share) for mask in masks]


def _cholesky(gram: Floats) -> Floats:
    """Return the upper Cholesky factor, in double precision, since like landmarks' kernels barely differ."""
    return np.asarray(linalg.cholesky(gram.astype(float), check_finite=False))


def _solve(factor: Floats, right: Floats) -> Floats:
    return np.asarray(linalg.cho_solve((factor, False), right, check_finite=False), np.float32)
