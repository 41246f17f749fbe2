"""Order photos by how well they fit a text."""

from collections.abc import Sequence

import numpy as np

from milstudio.models.dataset import Dataset
from milstudio.models.words.prompts import spaced
from milstudio.models.words.regression import embeddings_of


def by_words(dataset: Dataset, photos: Sequence[int], text: str) -> list[int]:
    """Return those of the photos that have an embedding, the best fit to the text first."""
    assert dataset.words is not None
    frames = dataset.frames.only(key for key in photos if key in dataset.frames)
    if not (indexed := list(frames)) or not frames.only(indexed[:1]).column("embedding").size:
        return []
    wanted = dataset.words.embed(spaced(text)).astype(np.float32)
    fits = np.concatenate([embeddings_of(block) @ wanted for block in frames.blocks()])
    return [indexed[row] for row in np.argsort(-fits, kind="stable").tolist()]
