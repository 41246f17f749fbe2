"""Tell whether a JPEG is another one saved again, or a separate exposure of the same scene."""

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
_ROUNDING = 0.7  # the steps that saving explains: half, and more for encoders that round towards zero
_SLACK = 2  # allowed on top, for rounding the pixels and converting their colours
_MOST_STRAYS = 0.25  # the share of blocks that may change more, as they do where a colour is clipped
_FARTHEST_STRAY = 48  # a change this far beyond its step is something that only one picture shows


class Storage(NamedTuple):
    """The format and the stored size of a file's picture. They are the same for all frames of one camera."""

    kind: str
    size: tuple[int, int]


def storage(path: Path) -> Storage:
    """Read a picture's format and stored size from its file's header."""
    with _opened(path) as image:
        jpeg = isinstance(image, JpegImagePlugin.JpegImageFile)
        return Storage("JPEG" if jpeg else getattr(image, "format", None) or path.suffix.lower(), image.size)


def is_saved_again(first: Path, second: Path) -> bool:
    """Return whether two JPEGs of the same `Storage` differ by no more than their compression explains.

    Saving rounds each DCT coefficient of a block to the nearest step of the file's quantisation table. The
    noise of another exposure moves coefficients by whole steps, all over the picture.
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
    """Cut rows of pixels (height, width) into JPEG's blocks, shape (blocks, 8, 8)."""
    blocks = rows.reshape(len(rows) // _BLOCK, _BLOCK, -1, _BLOCK).swapaxes(1, 2)
    return blocks.reshape(-1, _BLOCK, _BLOCK).astype(np.float32)


def _brightness(path: Path) -> tuple[Pixels, Floats]:
    """Return a JPEG's stored brightness (height, width), cut to whole blocks, and its DCT steps (8, 8)."""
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
