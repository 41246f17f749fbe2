"""Whether a folder will fit into the cache and into memory."""

import shutil

from milstudio.features import WORDS, FeatureSettings
from milstudio.memory import free_memory, gigabytes
from milstudio.store.cache import Cache


def shortage(cache: Cache, features: FeatureSettings, photos: int, unloaded: int) -> str | None:
    """What a folder of this many photos lacks, if anything. Some are still `unloaded`."""
    costs, words = features.feature_set.costs, 2 * WORDS.width * features.words
    disk, memory = photos * (costs.disk + words), unloaded * (costs.memory + words)
    (used, limit), needs = cache.usage(), f"with {features.kind} features, {photos:,} photos need about"
    room = used + shutil.disk_usage(cache.folder).free if cache.folder.is_dir() else limit
    if memory > (free := free_memory()):
        return (
            f"{needs} {gigabytes(memory)} of memory, and {gigabytes(free)} is free. Open a part of the folder"
        )
    if disk > min(limit, room):
        lack = f"its limit is {gigabytes(limit)}" if limit < room else f"its drive has {gigabytes(room)}"
        return (
            f"{needs} {gigabytes(disk)} in the cache, and {lack}. The rest would be indexed at every opening"
        )
    return None
