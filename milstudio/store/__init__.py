"""Each photo's thumbnail and features: the cache, the instance table, and the indexing loop."""

from milstudio.store.cache import Cache
from milstudio.store.clips import SampledClip
from milstudio.store.loop import PhotoQueue, Progress, analyse, recall
from milstudio.store.photos import PhotoStore, analysis_entries, borrowed_digest, read_file
from milstudio.store.room import shortage
from milstudio.store.sightings import Comparison, sight_all, split_done
from milstudio.store.table import BLOCK, Frames, InstanceTable
from milstudio.store.tiles import Cost, Original, TileStore

__all__ = [
    "BLOCK",
    "Cache",
    "Comparison",
    "Cost",
    "Frames",
    "InstanceTable",
    "Original",
    "PhotoQueue",
    "PhotoStore",
    "Progress",
    "SampledClip",
    "TileStore",
    "analyse",
    "analysis_entries",
    "borrowed_digest",
    "read_file",
    "recall",
    "shortage",
    "sight_all",
    "split_done",
]
