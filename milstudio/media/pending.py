"""Pictures that a library other than Pillow decodes, and the notes that decoders leave on an image."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image

# Keys of an image's `info`.
REMARK = "milstudio remark"  # a note on what the image leaves out of its file
FULL_SIZE = "milstudio full size"  # the stored size of the full picture that a reduced image stands for


@dataclass(frozen=True)
class Pending:
    """A picture that is not decoded yet. Its size is known, so limits apply before any memory is taken."""

    size: tuple[int, int]
    memory: int  # bytes, while it is decoded
    decode: Callable[[], Image.Image]
