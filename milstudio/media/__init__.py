"""The reader of photos and clips: any supported file in, upright sRGB pixels out."""

from milstudio.media.clips.container import recording_time
from milstudio.media.clips.reader import Clip, Decoding, Moment, read_clip, read_moment
from milstudio.media.embedded import Embedded, read_embedded
from milstudio.media.formats import (
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    VIDEO_SUFFIXES,
    is_clip,
    looks_like_media,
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
    shrink,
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
    "Clip",
    "Decoding",
    "Embedded",
    "Moment",
    "decode_jpeg",
    "decode_photo",
    "encode_jpeg",
    "failure_reason",
    "fingerprint_parts",
    "is_clip",
    "is_saved_again",
    "looks_like_media",
    "original_size",
    "read_clip",
    "read_embedded",
    "read_moment",
    "read_photo",
    "recording_time",
    "refusal_by_name",
    "reorient",
    "shrink",
    "storage",
    "tune_pillow",
]
