"""Each photo's thumbnail and features: the cache, the work on one photo, and the indexing loop."""

from milstudio.store.cache import Cache
from milstudio.store.loop import PhotoQueue, index_photos, recall
from milstudio.store.overflow import Overflow
from milstudio.store.photos import Indexed, Outcome, PhotoStore, analysis_entries, borrowed_digest, read_file
from milstudio.store.room import shortage

__all__ = [
    "Cache",
    "Indexed",
    "Outcome",
    "Overflow",
    "PhotoQueue",
    "PhotoStore",
    "analysis_entries",
    "borrowed_digest",
    "index_photos",
    "read_file",
    "recall",
    "shortage",
]
