"""The photo reader: any supported file in, upright sRGB pixels out."""

from milstudio.imaging.formats import PHOTO_SUFFIXES, RAW_SUFFIXES, VIDEO_SUFFIXES, is_video, looks_like_photo
from milstudio.imaging.orientation import reorient
from milstudio.imaging.reader import (
    KEPT_SIDE,
    THUMBNAIL_SIDE,
    decode_jpeg,
    decode_photo,
    encode_jpeg,
    failure_reason,
    read_photo,
    tune_pillow,
)

__all__ = [
    "KEPT_SIDE",
    "PHOTO_SUFFIXES",
    "RAW_SUFFIXES",
    "THUMBNAIL_SIDE",
    "VIDEO_SUFFIXES",
    "decode_jpeg",
    "decode_photo",
    "encode_jpeg",
    "failure_reason",
    "is_video",
    "looks_like_photo",
    "read_photo",
    "reorient",
    "tune_pillow",
]
