"""The space in which fine instances are compared, and how much each looks like an object at all."""

import typing
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from milstudio.arrays import Floats, Ints, unit_length

_SCENE_SHARE = 0.6  # of a bag's mean is taken off its instances, so that light and ground match less
_AXES = 160  # more add noise, and fewer lose small defects
_WHITENING = 0.25  # half of full whitening, which would blow up noise
_VARIANCE_FLOOR = 0.05  # of the mean variance, for axes that few bags do not span
_COMMON_MATCHES = 5  # an instance is common if this many references match it, after the best
_RARITY_WEIGHT = 0.5  # ground matches ground more closely than an object matches its kind
_ATTENTION_WEIGHT = 0.03  # of its logarithm: decides between instances of like merit
_BATCH = 8  # bags in one matrix product


class FineBag(typing.Protocol):
    """Many instances, of which one or two may decide."""

    @property
    def features(self) -> Floats:
        """Shape (instances, d), at unit length."""

    @property
    def sizes(self) -> Ints:
        """How much of the bag each instance stands for."""

    @property
    def attention(self) -> Floats:
        """How much each draws the eye, whatever the class; 1 is usual."""


@dataclass(frozen=True, eq=False)
class Instances:
    """A fine bag in a `WhitenedSpace`."""

    vectors: Floats  # (instances, axes), at unit length
    prior: Floats  # (instances,): how much each looks like an object, in units of cosine similarity


@dataclass(frozen=True, eq=False)
class WhitenedSpace:
    """Partly whitened principal axes, and a few bags that say which instances are common."""

    mean: Floats
    projection: Floats
    references: Floats  # see `stacked`

    @classmethod
    def of(cls, bags: Sequence[FineBag], references: Sequence[FineBag]) -> "WhitenedSpace":
        rows = np.concatenate([_without_scene(bag) for bag in bags])
        mean = rows.mean(axis=0)
        rows -= mean
        variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(rows))
        variances, axes = np.maximum(variances[-_AXES:], 0), axes[:, -_AXES:]
        scales = (variances + _VARIANCE_FLOOR * variances.mean() + 1e-9) ** -_WHITENING
        space = cls(mean, (axes * scales).astype(np.float32), np.empty(0))
        return replace(space, references=stacked([space.project(bag) for bag in references]))

    def project(self, bag: FineBag) -> Floats:
        return self._projected(_without_scene(bag))

    def instances(self, bag: FineBag) -> Instances:
        return next(self.instances_of([bag]))

    def instances_of(self, bags: Sequence[FineBag]) -> Iterator[Instances]:
        """The best match says nothing of rarity: it may be the bag itself, or one of its group."""
        for first in range(0, len(bags), _BATCH):
            batch = bags[first : first + _BATCH]
            vectors = self._projected(np.concatenate([_without_scene(bag) for bag in batch]))
            common = np.sort(best_matches(vectors, self.references), axis=0)[-_COMMON_MATCHES - 1 : -1]
            rarity = 1 - common.sum(axis=0) / max(len(common), 1)
            attention = np.concatenate([bag.attention for bag in batch])
            prior = _RARITY_WEIGHT * rarity + _ATTENTION_WEIGHT * np.log(attention + 1e-6)
            ends = np.cumsum([len(bag.sizes) for bag in batch])[:-1]
            yield from map(Instances, np.split(vectors, ends), np.split(prior, ends))

    def _projected(self, rows: Floats) -> Floats:
        return unit_length((rows - self.mean) @ self.projection)


def stacked(bags: Sequence[Floats]) -> Floats:
    """Shape (bags, instances, axes). A smaller bag repeats its instances, which changes no best match."""
    most = max(map(len, bags))
    return np.array([np.resize(vectors, (most, vectors.shape[1])) for vectors in bags])


def best_matches(vectors: Floats, bags: Floats) -> Floats:
    """Eq. 4 with a maximum for the noisy-or: each vector's likeness in `stacked` bags, (bags, vectors)."""
    return (bags.reshape(-1, bags.shape[2]) @ vectors.T).reshape(*bags.shape[:2], len(vectors)).max(axis=1)


def top_mean(matches: Floats, count: int) -> Floats:
    """The mean of each column's largest values, of at least one; 0 if there are none."""
    top = np.sort(matches, axis=0)[-max(count, 1) :]
    return top.sum(axis=0) / max(len(top), 1)


def _without_scene(bag: FineBag) -> Floats:
    features = bag.features
    return features - _SCENE_SHARE * (bag.sizes / bag.sizes.sum()).astype(np.float32) @ features
