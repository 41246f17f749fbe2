"""A picture that another library than Pillow decodes."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

# Keys of an image's `info`.
REMARK = "milstudio remark"  # what of its file it leaves out
FULL_SIZE = "milstudio full size"  # of the picture that it stands for, as stored


@dataclass(frozen=True)
class Pending:
    """Its size is known, so that limits apply before any memory is taken."""

    size: tuple[int, int]
    memory: int  # bytes, while it is decoded
    decode: Callable[[], Image.Image]
