"""Whether a folder will fit into the cache."""

from milstudio.features import WORDS, FeatureSettings
from milstudio.memory import free_disk, gigabytes
from milstudio.store.cache import Cache


def shortage(cache: Cache, features: FeatureSettings, photos: int) -> str | None:
    """Return a message if the features of this many photos will not fit into the cache, else None."""
    need, (used, limit) = (
        photos * (features.feature_set.disk + 4 * WORDS.width * features.words),
        cache.usage(),
    )
    room = used + free_disk(cache.folder)
    if need <= min(limit, room):
        return None
    lack = f"its limit is {gigabytes(limit)}" if limit < room else f"its drive has {gigabytes(room)}"
    return (
        f"with {features.kind} features, {photos:,} photos need about {gigabytes(need)} in the cache, "
        f"and {lack}. The rest would be indexed at every opening"
    )
