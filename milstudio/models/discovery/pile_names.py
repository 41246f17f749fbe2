"""Suggest a name for a pile of like photos, from a list of common subjects. The features need words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from milstudio.models.dataset import Dataset
from milstudio.models.words.prompts import name_prompt
from milstudio.work import tracked

_JUDGED = 24  # photos of a pile, the most typical ones


def suggest_names(dataset: Dataset, piles: Sequence[Sequence[int]]) -> list[str]:
    """Return the name that fits each pile best, among the common subjects and the project's classes.

    The first call embeds the whole list, and the embeddings are cached.
    """
    assert dataset.words is not None
    listed = Path(__file__).with_name("subjects.txt").read_text("utf-8").replace("\n", ",").split(",")
    prompts = {name: name_prompt(name) for name in map(str.strip, listed) if name}
    prompts |= {dataset.state.classes[key].name: prompt for key, prompt in dataset.prompts.items()}
    texts = np.array([dataset.words.embed(prompt) for prompt in tracked(prompts.values())], np.float32)
    means = (
        dataset.frames.only(pile[:_JUDGED]).column("embedding").mean(axis=0, dtype=np.float32)
        for pile in piles
    )
    return [list(prompts)[(texts @ mean).argmax()] for mean in means]
