"""Find what is new in a frame, and have the network take a second look at it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from milstudio.arrays import Bools, Floats, Pixels, unit_length
from milstudio.features.analysis import margin_of, without_margin
from milstudio.features.cells import square_around
from milstudio.features.description import Embed
from milstudio.features.regions import NOVELTY_GRID, Analysis, Cells, Sighting, Spot
from milstudio.features.sets import FeatureSettings
from milstudio.features.sightings.motion import lower_median, motion, on_grid, relief

_PATCHES = 196  # of the second look. At 100 it names 7 points fewer species; 400 add one.
_BLOB_LEVEL = 0.3  # what is new ends this far up from the frame's median to its peak
_MOST_GAIN = 4  # the most by which a crop's contrast is multiplied
_STEEPNESS, _SUREST = 2.5, 6.0  # the factor from peak novelty to the presence logit, and its limit
_OWN_SHARE = 0.25  # of a frame's pooled look is its own, if it surely shows something


class _Cues(NamedTuple):
    """The weights of the network's cues, which are added to motion to give novelty, and its threshold."""

    change: float  # the weight of one minus the cosine between the frames' cells
    attention: float  # the weight of the logarithm of the network's attention
    even: float  # the peak at which something is as likely there as not


_IN_BURST = _Cues(1.5, 0.1, 2.3)
_AT_SITE = _Cues(4.0, 0.3, 4.1)  # hours apart, shadows have moved, and the network is misled less than pixels


class Frame(NamedTuple):
    """What one frame is compared with another by: its thumbnail and its cells."""

    thumbnail: Pixels
    cells: Cells


def sight(
    picture: Pixels,
    frame: Frame,
    companions: Sequence[Frame],
    settings: FeatureSettings,
    network: Embed,
    *,
    lone: bool = False,
) -> Sighting:
    """Find what is new in a frame, and describe a crop around it, the second look, with the network.

    The frame is compared with its `companions`: the rest of its burst or, if it is `lone`, other photos of
    its site. The crop is cut from `picture`, which is read at `SIGHTING_SIDE`.
    """
    margin, cues, cells = margin_of(frame.thumbnail, settings), _AT_SITE if lone else _IN_BURST, frame.cells
    moved = motion(
        relief(frame.thumbnail, margin), [relief(other.thumbnail, margin) for other in companions], margin
    )
    changed = lower_median([1 - _likeness(cells, other.cells) for other in companions])
    seen = cues.change * changed + cues.attention * np.log(cells.attention[cells.grid] + 1e-3)
    novelty = moved + on_grid(seen.astype(np.float32)) - cues.even
    crop = square_around(without_margin(picture, margin), _blob(novelty))
    tokens = network(_with_contrast(crop), _PATCHES)
    patches = unit_length(tokens.patches.reshape(tokens.attention.size, -1))
    look = unit_length(unit_length(np.array([tokens.whole, tokens.attention.ravel() ** 2 @ patches])).ravel())
    presence = np.clip(_STEEPNESS * novelty.max(), -_SUREST, _SUREST)
    return Sighting(*(np.array(part, np.float16) for part in ([presence, presence], look, look, novelty)))


def pool_sightings(burst: Sequence[Sighting]) -> list[Sighting]:
    """Return a burst's sightings, each with the burst's best presence and a look pooled over the burst.

    The frames that show most have most say.
    """
    presences = np.array([one.presence[0] for one in burst], np.float32)
    looks = np.array([one.look for one in burst], np.float32)
    shared, own = unit_length(np.exp(presences / 2) @ looks), _OWN_SHARE * expit(presences)[:, None]
    pooled = unit_length(own * looks + (1 - own) * shared).astype(np.float16)
    return [
        replace(one, presence=np.array([one.presence[0], presences.max()], np.float16), pooled=row)
        for one, row in zip(burst, pooled, strict=True)
    ]


def sighted_spot(analysis: Analysis) -> Spot | None:
    """Return the box around what has moved in a photo, or None if nothing has or it has no sighting."""
    if (sighting := analysis.regions.sighting) is None or sighting.presence[0] < 0:
        return None
    (blob,) = ndimage.find_objects(_blob(sighting.novelty.astype(np.float32)).astype(np.int8))
    (top, bottom), (left, right) = (
        np.interp([own.start, own.stop], [0, cells], [window.start, window.stop]) / side
        for own, cells, window, side in zip(
            blob, NOVELTY_GRID, analysis.parts.window, analysis.parts.map.shape, strict=True
        )
    )
    return Spot.between(left, top, right, bottom)


def _blob(novelty: Floats) -> Bools:
    """Mark the connected area around the peak of the novelty."""
    smooth = ndimage.gaussian_filter(novelty, 0.6)
    blobs, _ = ndimage.label(smooth >= smooth.max() - (1 - _BLOB_LEVEL) * (smooth.max() - np.median(smooth)))
    return blobs == blobs.flat[smooth.argmax()]


def _likeness(own: Cells, other: Cells) -> Floats:
    """Return, for each patch, the cosine of its cell with the cell at that place in the other frame."""
    places = (
        ((np.arange(a) + 0.5) * b / a).astype(int)
        for a, b in zip(own.grid.shape, other.grid.shape, strict=True)
    )
    return (own.features @ other.features.T)[own.grid, other.grid[np.ix_(*places)]]


def _with_contrast(crop: Pixels) -> Pixels:
    """Stretch a crop's contrast, since an animal in fog or at the end of the flash spans few grey levels."""
    low, high = np.percentile(crop[::2, ::2], [0.5, 99.5])
    gain = min(255 / max(high - low, 1), _MOST_GAIN)
    return np.clip((np.arange(256) - (low + high) / 2) * gain + 128, 0, 255).astype(np.uint8)[crop]
