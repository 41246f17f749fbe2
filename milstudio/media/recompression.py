"""Tell a JPEG that was saved again from another exposure of the same scene."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy
from PIL import Image, JpegImagePlugin

from milstudio.arrays import Floats, Pixels
from milstudio.errors import PhotoError
from milstudio.media.formats import open_image
from milstudio.media.pending import Pending
from milstudio.media.reader import failure_reason

_BLOCK = 8
_BAND = 32 * _BLOCK  # rows that are transformed at once
_ROUNDING = 0.7  # of a step: half, and a little for encoders that round towards zero
_SLACK = 2  # for rounding the pixels and converting their colours
_MOST_STRAYS = 0.25  # of the blocks: where a colour is clipped, saving changes more
_FARTHEST_STRAY = 48  # beyond its step; more is something that only one picture shows


class Storage(NamedTuple):
    """How a file holds its picture. It is the same for all frames of one camera."""

    kind: str
    size: tuple[int, int]


def storage(path: Path) -> Storage:
    """Read it from the file's header."""
    with _opened(path) as image:
        jpeg = isinstance(image, JpegImagePlugin.JpegImageFile)
        return Storage("JPEG" if jpeg else getattr(image, "format", None) or path.suffix.lower(), image.size)


def is_saved_again(first: Path, second: Path) -> bool:
    """Whether two JPEGs of one `Storage` differ by no more than their compression explains.

    Saving rounds each coefficient of a block to the nearest step of the file's table. The noise of
    another exposure moves coefficients by whole steps, all over the picture.
    """
    (ours, our_steps), (theirs, their_steps) = _brightness(first), _brightness(second)
    if ours.shape != theirs.shape or not ours.size:
        return False
    steps, strays, exposed = np.maximum(our_steps, their_steps), 0, 0
    for top in range(0, len(ours), _BAND):
        blocks = _blocks(ours[top : top + _BAND])
        changes = np.abs(
            scipy.fft.dctn(blocks - _blocks(theirs[top : top + _BAND]), axes=(1, 2), norm="ortho")
        )
        if (changes > steps + _FARTHEST_STRAY).any():
            return False
        strays += (changes > _ROUNDING * steps + _SLACK).any(axis=(1, 2)).sum()
        exposed += (blocks % 255).any(axis=(1, 2)).sum()  # pure black and white have no noise
    return bool(strays < _MOST_STRAYS * exposed)


def _blocks(rows: Pixels) -> Floats:
    blocks = rows.reshape(len(rows) // _BLOCK, _BLOCK, -1, _BLOCK).swapaxes(1, 2)
    return blocks.reshape(-1, _BLOCK, _BLOCK).astype(np.float32)


def _brightness(path: Path) -> tuple[Pixels, Floats]:
    """A JPEG's whole blocks as they are stored, and the step of each of their coefficients."""
    with _opened(path) as image:
        if not isinstance(image, JpegImagePlugin.JpegImageFile):
            raise PhotoError(str(path), "it is no longer a JPEG")
        image.draft("L", image.size)
        width, height = (side - side % _BLOCK for side in image.size)
        steps = np.array(image.quantization[min(image.quantization)], np.float32).reshape(_BLOCK, _BLOCK)
        return np.asarray(image.convert("L"))[:height, :width], steps


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Image.Image | Pending]:
    try:
        with path.open("rb") as file:
            yield open_image(file, path)
    except PhotoError:
        raise
    except Exception as error:  # decoders raise nearly any type on damaged input
        raise PhotoError(str(path), failure_reason(error)) from error
