"""Lay a collection out on a plane, with like photos side by side."""

import importlib
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from milstudio.arrays import Floats, Ints
from milstudio.models.discovery.atlas import Atlas, nearest
from milstudio.models.predictions.table import Predictions
from milstudio.work import checkpoint

_SAMPLE = 1200  # photos. The others are put between their neighbours among these.
_CLASS_SHARE = 0.6  # the weight of a photo's predictions, where its vector has 1
_NEIGHBOURS = 3
_FEWEST = 8


@dataclass(frozen=True, eq=False)
class Layout:
    """A place on the plane for each photo."""

    photos: Ints
    places: Floats  # (photos, 2), within -1 to 1


def lay_out(atlas: Atlas, predictions: Predictions, before: Layout | None = None) -> Layout:
    """Lay the photos out by t-SNE, drawing together those that are predicted alike.

    They start from where they were `before`, if the sample of photos is still the same.
    """
    photos, vectors = atlas.photos, atlas.vectors
    if len(photos) < _FEWEST:
        turns = 2 * np.pi * np.arange(len(photos)) / max(len(photos), 1)
        return Layout(photos, np.column_stack([np.cos(turns), np.sin(turns)]))
    sample = vectors[:_SAMPLE]
    taught = np.hstack(
        [sample, _CLASS_SHARE * np.sqrt(predictions.decide(photos[:_SAMPLE].tolist()).probabilities)]
    )
    resumes = before is not None and np.array_equal(before.photos[:_SAMPLE], photos[:_SAMPLE])
    checkpoint()
    method = importlib.import_module("sklearn.manifold").TSNE(
        perplexity=min(30, len(sample) / 5),
        init=20 * before.places[:_SAMPLE] if before and resumes else "pca",
        early_exaggeration=2 if resumes else 12,
        max_iter=300 if resumes else 450,
        angle=0.7,
        random_state=0,
    )
    with threadpool_limits(1, "openmp"):  # on busy cores, its threads would mostly wait for each other
        places = method.fit_transform(taught)
    checkpoint()
    near = nearest(vectors[_SAMPLE:], sample, _NEIGHBOURS)
    alike = np.stack([np.einsum("ij,ij->i", vectors[_SAMPLE:], sample[column]) for column in near.T], axis=1)
    weights = np.exp(20 * (alike - alike.max(axis=1, keepdims=True)))
    between = (places[near] * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    between += np.random.default_rng(0).normal(0, 0.015 * places.std(), between.shape)
    places = np.vstack([places, between]) - (places.max(axis=0) + places.min(axis=0)) / 2
    return Layout(photos, places / max(np.abs(places).max(), 1e-9))
