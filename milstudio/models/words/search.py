"""Order photos by how well they fit a text."""

from collections.abc import Sequence

import numpy as np

from milstudio.models.dataset import Dataset
from milstudio.models.words.prompts import spaced
from milstudio.models.words.regression import embedding_blocks


def by_words(dataset: Dataset, photos: Sequence[int], text: str) -> list[int]:
    """Those of the photos that have an embedding, the best first."""
    assert dataset.words is not None
    regions = dataset.regions
    if not (indexed := [key for key in photos if key in regions and regions[key].embedding is not None]):
        return []
    wanted = dataset.words.embed(spaced(text)).astype(np.float32)
    fits = np.concatenate([block @ wanted for block in embedding_blocks([regions[key] for key in indexed])])
    return [indexed[row] for row in np.argsort(-fits, kind="stable").tolist()]
