"""Score photos by their embeddings: class names as a prior, and a ridge regression on what they get wrong.

Scores are SigLIP's logits, less those of a photo that does not show the class.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import scipy

from milstudio.arrays import Bools, Floats
from milstudio.features import WORDS
from milstudio.models.dataset import Dataset
from milstudio.store import Frames

_SCALE = 117.3  # SigLIP's own, from a cosine to a logit
_USUAL_LEVEL = 1.5  # a name's usual logit on a photo that does not show it
_FEW_PHOTOS = 10  # with this many, a collection says as much about a level as what was assumed
_CENTRING = 0.65  # of a name's own level that is removed. The rest keeps a name from elsewhere down.
_LEAD = 9.0  # a good name's score on its own photos, and so the target of a label
_TRUSTED_LEAD = 2.5  # over the class that it fits next best, for a name to be trusted in full
_RIDGE, _INTERCEPT = 0.1, 0.1
_USUAL_VARIANCE = 0.3  # of a collection's embeddings, assumed for one more photo
_RIVAL, _MOST_SHIFT = 6.5, 0.5  # what labelled classes should set against a name, however few their labels
_EDGE = 0.5  # the head start of a class with labels over one without, name against name
_SCARCITY, _MOST_HANDICAP = 1.5, 2.5
_NOTHING = 3.0  # the score at which a photo is as likely to show none of the names
_SLOPE = 0.8
_PRESENT = 5.0  # with several labels: the score at which a class is as likely there as not
_ROUNDS = 15


@dataclass(frozen=True, eq=False)
class Names:
    """The embedded names of a dataset's known classes, with what each usually scores in its collection.

    They take nothing from the labels.
    """

    texts: Floats  # (width, classes), scaled; zero for a class without a name
    levels: Floats  # (classes,): each name's logit on the photos that do not show it
    sample: Floats  # (photos, width)
    background: Bools  # marks the background's column

    @classmethod
    def of(cls, dataset: Dataset) -> Names:
        named = np.isin(dataset.known_ids, list(dataset.prompts))
        texts, levels = np.zeros((WORDS.width, len(named)), np.float32), np.zeros(len(named), np.float32)
        sample = dataset.sample_embeddings.astype(np.float32)
        if named.any():
            texts[:, named] = _SCALE * np.array(list(dataset.texts.values()), np.float32).T
            levels[named] = _levels(sample @ texts[:, named])
        return cls(texts, levels, sample, np.isin(dataset.known_ids, dataset.state.background() or 0))

    def scores(self, embeddings: Floats) -> Floats:
        """Score embeddings (photos, width) by the names alone, giving (photos, known classes)."""
        return embeddings @ self.texts - self.levels


@dataclass(frozen=True, eq=False)
class NameRegression:
    """A linear scorer of embeddings, which starts from the class names and is corrected by the labels.

    It never changes. Its scores have a column for each known class.
    """

    names: Names
    labelled: Bools  # the classes with examples; the others are known by name only
    multi_label: bool
    trust: Floats  # how far each name is trusted, from 0 to 1
    weights: Floats  # (width, classes)
    offsets: Floats
    # These are zero for the classes with examples.
    standing: Floats  # how well a name agrees with the labels of the other classes
    handicaps: Floats  # subtracted from the scores of a name that wins few photos

    @classmethod
    def of(cls, dataset: Dataset) -> NameRegression:
        return cls.fit(Names.of(dataset), *taught_embeddings(dataset), dataset.settings.multi_label)

    @classmethod
    def fit(cls, names: Names, embeddings: Floats, members: Bools, multi_label: bool) -> NameRegression:
        """Fit to the examples' `embeddings` (examples, width).

        `members` (examples, known classes) marks the classes of each.
        """
        labelled: Bools = members.sum(axis=0) > 0
        by_name = names.scores(embeddings)
        trust = np.where(labelled, _trust(by_name, members), 1).astype(np.float32) * names.texts.any(axis=0)
        errors = (_LEAD * members - trust * by_name).astype(np.float32)
        if multi_label:  # nobody has looked for a class without labels, so its absence says nothing
            errors[:, ~labelled] = 0
        weights, offsets = _regress(embeddings, errors, names.sample)
        weights, offsets, zero = weights + trust * names.texts, offsets - trust * names.levels, 0 * trust
        fitted = cls(names, labelled, multi_label, trust, weights, offsets, zero, zero)
        if labelled.all() or multi_label:
            return fitted
        if labelled.any():
            shift = ~labelled * np.float32(_shift(fitted.scores(names.sample), labelled))
            fitted = replace(
                fitted, offsets=offsets + shift, standing=~labelled * _standing(by_name, members, trust)
            )
        return replace(fitted, handicaps=~labelled * _handicaps(fitted.scores(names.sample), labelled))

    @property
    def nothing(self) -> Bools:
        """A mask of the column of a background without labels.

        Whatever its name, such a class stands for the lack of the others.
        """
        return self.names.background & ~self.labelled

    def scores(self, embeddings: Floats) -> Floats:
        """Score embeddings (photos, width), giving (photos, known classes).

        The regression also cancels much of an unlabelled class's name if that is close to the labelled
        classes. So where a photo's best labelled class has a trusted name, the unlabelled class may instead
        be scored by how far its name leads theirs, to the extent of its `standing`.
        """
        scores = embeddings @ self.weights + self.offsets
        if self.standing.any():
            by_name, learned = self.names.scores(embeddings), np.where(self.labelled, scores, -np.inf)
            rival = np.where(self.labelled & (self.trust > 0.5), by_name, 0).max(axis=1, keepdims=True)
            direct = learned.max(axis=1, keepdims=True) + by_name - rival - _EDGE
            fair = np.maximum(2 * self.trust[learned.argmax(axis=1)] - 1, 0)[:, None]
            scores = scores + self.standing * fair * np.maximum(direct - scores, 0)
        return np.subtract(scores, self.handicaps)

    def logits(self, scores: Floats) -> Floats:
        """Turn scores into logits. They differ only if a photo may have several labels.

        A photo that fits one name very well also lifts the names close to it, so all are then lowered.
        """
        if not self.multi_label:
            return scores
        return scores - _PRESENT - np.clip(scores.max(axis=1, keepdims=True) - _LEAD, 0, _LEAD) / 2

    def probabilities(self, scores: Floats) -> Floats:
        """Turn scores into probabilities, with shape (photos, known classes).

        With one label a photo, the chance that it shows none of the names is spread evenly over the classes,
        but the class that `nothing` marks gets half of it first.
        """
        logits = _SLOPE * self.logits(scores).astype(float)
        if self.multi_label:
            return scipy.special.expit(logits)
        doubt = scipy.special.expit(_NOTHING - scores.max(axis=1, keepdims=True))
        takers = 1 + scores.shape[1] * self.nothing
        return (1 - doubt) * scipy.special.softmax(logits, axis=1) + doubt * takers / takers.sum()


def embeddings_of(frames: Frames) -> Floats:
    """Return the frames' embeddings for words, with shape (photos, width)."""
    return frames.column("embedding").astype(np.float32) if frames else np.empty((0, WORDS.width), np.float32)


def taught_embeddings(dataset: Dataset) -> tuple[Floats, Bools]:
    """Return the examples' embeddings (examples, width) and a mask (examples, known classes) of labels."""
    columns = {key: column for column, key in enumerate(dataset.known_ids)}
    members = np.zeros((len(dataset.examples), len(columns)), bool)
    for row, ids in enumerate(dataset.examples.values()):
        members[row, [columns[key] for key in ids]] = True
    return embeddings_of(dataset.frames.only(dataset.examples)), members


def _levels(logits: Floats) -> Floats:
    """Return what each name scores on the photos that show another, from logits (photos, names).

    Leaving out a name's own photos ensures that a frequent class is not held down.
    """
    own = np.zeros(logits.shape[1])
    for _ in range(_ROUNDS):
        absent = 1 - scipy.special.softmax(logits - own, axis=1)
        common = ((absent * logits).sum() + _FEW_PHOTOS * _USUAL_LEVEL) / (absent.sum() + _FEW_PHOTOS)
        own = _CENTRING * (absent * (logits - common)).sum(axis=0) / (absent.sum(axis=0) + _FEW_PHOTOS)
    return common + own


def _trust(by_name: Floats, members: Bools) -> Floats:
    """Return the trust in each name, from 0 to 1.

    It grows with how far the name scores its own examples above those of the class that it fits next best.
    """
    inside, counts = members.astype(np.float32), members.sum(axis=0)
    own = (inside * by_name).sum(axis=0) / np.maximum(counts, 1)
    outside = (1 - inside) * by_name
    others = outside.sum(axis=0) / np.maximum(len(members) - counts, 1)
    rivals = (inside.T @ outside + others) / (inside.T @ (1 - inside) + 1)  # (class, name)
    return np.clip((counts * (own - rivals.max(axis=0)) / _TRUSTED_LEAD + 0.25) / (counts + 0.5), 0, 1)


def _regress(embeddings: Floats, targets: Floats, sample: Floats) -> tuple[Floats, Floats]:
    """Fit a ridge regression, and return its weights (width, classes) and offsets (classes,).

    The embeddings are centred and scaled by those of the collection's `sample`.
    """
    mean = sample.mean(axis=0)
    spread = float(np.square(sample - mean).sum() + _USUAL_VARIANCE) ** 0.5 / len(sample) ** 0.5
    x = np.hstack([(embeddings - mean) / spread, np.full((len(embeddings), 1), _INTERCEPT**0.5, np.float32)])
    ridge = _RIDGE * np.eye(min(x.shape), dtype=np.float32)
    if len(x) <= x.shape[1]:
        solution = x.T @ np.linalg.solve(x @ x.T + ridge, targets)
    else:
        solution = np.linalg.solve(x.T @ x + ridge, x.T @ targets)
    weights = solution[:-1] / spread
    return weights, solution[-1] * _INTERCEPT**0.5 - mean @ weights


def _shift(scores: Floats, labelled: Bools) -> float:
    """Return what to add to the scores of the classes that are known by name only.

    With few labels, a class scores even its own photos low, so the names that compete with it are lowered
    too.
    """
    won = scores.max(axis=1)[labelled[scores.argmax(axis=1)]]
    return min(float(np.median(won)) - _RIVAL, _MOST_SHIFT) * len(won) / (len(won) + 1) if len(won) else 0.0


def _standing(by_name: Floats, members: Bools, trust: Floats) -> Floats:
    """Return how well each name agrees with the labels, from 0 to 1.

    It is 1 for a name that beats no example's own trusted name, and falls with each that it beats.
    """
    own = members.argmax(axis=1)
    beaten = trust[own] @ (by_name > by_name[np.arange(len(own)), own][:, None] + 1)
    return 1 / (1 + (beaten / 2) ** 2)


def _handicaps(scores: Floats, labelled: Bools) -> Floats:
    """Return what to subtract from each name's scores: more if it wins few of the collection's photos.

    That leaves such a name only the plain photos. The limit lets a rare class still find its photos.
    """
    (count, classes), handicaps = scores.shape, np.zeros(scores.shape[1])
    for _ in range(_ROUNDS):
        wins = scipy.special.softmax(scores - ~labelled * handicaps, axis=1).sum(axis=0)
        share = (wins + 0.5) / (count / classes + 0.5)
        handicaps = np.clip(-_SCARCITY * np.log(2 * share), 0, _MOST_HANDICAP)
    return handicaps.astype(np.float32)
