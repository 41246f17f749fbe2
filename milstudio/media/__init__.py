"""The photo reader: any supported file in, upright sRGB pixels out."""

from milstudio.media.embedded import Embedded, read_embedded
from milstudio.media.formats import (
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    VIDEO_SUFFIXES,
    looks_like_photo,
    refusal_by_name,
)
from milstudio.media.orientation import reorient
from milstudio.media.reader import (
    KEPT_SIDE,
    MOST_KEPT_PIXELS,
    THUMBNAIL_SIDE,
    decode_jpeg,
    decode_photo,
    encode_jpeg,
    failure_reason,
    fingerprint_parts,
    original_size,
    read_photo,
    tune_pillow,
)
from milstudio.media.recompression import is_saved_again, storage

__all__ = [
    "KEPT_SIDE",
    "MOST_KEPT_PIXELS",
    "PHOTO_SUFFIXES",
    "RAW_SUFFIXES",
    "THUMBNAIL_SIDE",
    "UNSUPPORTED_SUFFIXES",
    "VIDEO_SUFFIXES",
    "Embedded",
    "decode_jpeg",
    "decode_photo",
    "encode_jpeg",
    "failure_reason",
    "fingerprint_parts",
    "is_saved_again",
    "looks_like_photo",
    "original_size",
    "read_embedded",
    "read_photo",
    "refusal_by_name",
    "reorient",
    "storage",
    "tune_pillow",
]
