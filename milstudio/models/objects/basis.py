"""From a tile's tokens to the features of each patch on which a detector is linear."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from milstudio.arrays import Array, Floats

_TOKEN_WEIGHTS = np.array([0.6, 1.0], np.float32)  # the last block knows things, and the middle one details
_AXES = 160
_WHITENING = 0.35  # the power of its variance that each axis is divided by
_NEIGHBOUR_AXES = 48  # of each of the four neighbours, so that an object's middle differs from its edge
_NEIGHBOUR_WEIGHT = 0.5
_SHARPNESS = 2.0  # of the Gaussian kernel, on one less the cosine
_LINEAR_WEIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Whitening:
    """A projection of patches' tokens onto their principal axes, which partly evens out the variances."""

    offset: Floats
    projection: Floats  # (both tokens' width, axes)

    @classmethod
    def fit(cls, codes: Sequence[Array]) -> Self:
        """Fit the projection to some patches' codes, each array of shape (patches, 2, width)."""
        tokens = _tokens(np.concatenate(codes))
        mean = tokens.mean(axis=0)
        tokens -= mean
        variances, axes = linalg.eigh(tokens.T @ tokens / len(tokens), driver="evd", check_finite=False)
        variances, axes = np.maximum(variances[: -_AXES - 1 : -1], 0), axes[:, : -_AXES - 1 : -1]
        floor = max(variances[-1], 1e-3 * variances[0], 1e-9)
        projection = np.ascontiguousarray(axes / (variances + floor) ** _WHITENING, np.float32)
        return cls(mean @ projection, projection)

    def describe(self, codes: Array) -> Floats:
        """Turn a tile's codes (rows, columns, 2, width) into a unit vector for each patch, row by row.

        A vector holds the patch's own axes, and then the leading axes of its four neighbours.
        """
        own = _unit(_tokens(codes) @ self.projection - self.offset).reshape(*codes.shape[:2], -1)
        around = np.pad(_NEIGHBOUR_WEIGHT * own[..., :_NEIGHBOUR_AXES], ((1, 1), (1, 1), (0, 0)), "edge")
        sides = around[1:-1, 2:], around[2:, 1:-1], around[1:-1, :-2], around[:-2, 1:-1]
        return _unit(np.concatenate([own, *sides], axis=2).reshape(-1, _AXES + 4 * _NEIGHBOUR_AXES))


def expand(patches: Floats, landmarks: Floats) -> Floats:
    """Return each described patch's Gaussian kernels with the landmarks, followed by the patch itself.

    The shapes (patches, d) and (landmarks, d) give (patches, landmarks + d).
    """
    expanded = np.empty((len(patches), len(landmarks) + patches.shape[1]), np.float32)
    kernels = patches @ (_SHARPNESS * landmarks.T)
    kernels -= _SHARPNESS
    np.exp(kernels, out=expanded[:, : len(landmarks)])
    np.multiply(patches, _LINEAR_WEIGHT, out=expanded[:, len(landmarks) :])
    return expanded


def _tokens(codes: Array) -> Floats:
    tokens = codes.reshape(-1, *codes.shape[-2:]).astype(np.float32)
    tokens *= (_TOKEN_WEIGHTS / np.sqrt(np.maximum(np.einsum("ntd,ntd->nt", tokens, tokens), 1)))[..., None]
    return tokens.reshape(len(tokens), -1)


def _unit(rows: Floats) -> Floats:
    rows /= np.sqrt(np.maximum(np.einsum("nd,nd->n", rows, rows), 1e-12))[:, None]
    return rows
