"""Sort photos by a stack of named scorers."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from milstudio import learners
from milstudio.arrays import Bools, Floats
from milstudio.models.dataset import Dataset
from milstudio.models.predictions.decision import UNLIKE_ABOVE, hedged
from milstudio.models.predictions.table import FEWEST_CLASSES, Batch
from milstudio.models.sorting.familiarity import Familiarity
from milstudio.models.sorting.moving import MovingScorer
from milstudio.models.sorting.names import NameScorer
from milstudio.models.sorting.objects import ObjectScorer
from milstudio.models.sorting.ordinary import Ordinary
from milstudio.models.sorting.part import PartScorer
from milstudio.models.sorting.reasons import Reasons, Vote
from milstudio.models.sorting.scorer import Scorer
from milstudio.models.sorting.whole import WholeScorer
from milstudio.store import Frames
from milstudio.work import cached_property

#: To add a scorer, write it and list it here.
SCORERS: dict[str, type[Scorer]] = {
    "whole": WholeScorer,
    "part": PartScorer,
    "moving": MovingScorer,
    "objects": ObjectScorer,
    "names": NameScorer,
}

_MOST_HELD_OUT = 256  # examples whose held-out scores set the scorers' weights
_FEW_QUIET = 0.05  # motion is expected if less than this share of the examples' bursts are still
_FEWEST_TESTS = 6  # the number of tested bursts that the usual slopes count as
_FEW = 40  # examples. So few are fitted in full as quickly as a screen of photos is scored.


class Weighing(NamedTuple):
    """The fitted combinations of the scorers for one kind of photo: with a sighting, or without."""

    stack: learners.Stack
    familiar: (
        learners.Stack
    )  # without the names. It says how usual a photo is where there is no `Familiarity`.


@dataclass(frozen=True, eq=False)
class Sorter:
    """The scorers of one dataset, and the stack that weighs them. It never changes."""

    dataset: Dataset
    scorers: Mapping[str, Scorer]
    #: For photos without a sighting and, if any example has one, for those with. Empty while names alone can
    #: choose.
    weighings: Mapping[bool, Weighing]
    settled: bool  # it equals a fresh fit
    familiarity: Familiarity | None = None
    ordinary: Ordinary | None = None  # replaces the scorers if the background is the only class

    @classmethod
    def fit(cls, dataset: Dataset, before: Sorter | None = None, *, quickly: bool = False) -> Sorter:
        """Fit the scorers and their stack to a dataset, updating `before` where that is possible.

        A quick fit keeps the stack, and the scorers that `can_wait`. If the classes have changed, it leaves
        those scorers out and fits the stack anew. Updating its result without `quickly` settles it.
        """
        before = before if before and before.dataset.settings.sorts_like(dataset.settings) else None
        same_rows = before and before.dataset.frames.table is dataset.frames.table
        if (
            before
            and same_rows
            and before.dataset.revision == dataset.revision
            and (quickly or before.settled)
        ):
            return before
        if dataset.only_background:
            return cls(dataset, {}, {}, settled=True, ordinary=Ordinary.fit(dataset))
        known: dict[str, Any] = dict(before.scorers) if before else {}
        quickly = quickly and bool(same_rows) and len(dataset.examples) > _FEW
        close = before and quickly and _classes(before.dataset) == _classes(dataset)
        close = close and ("objects" in known) == bool(ObjectScorer.fit(dataset, None))
        close = close and before and before.dataset.learns_sightings == dataset.learns_sightings
        scorers: dict[str, Scorer] = {}
        for name, kind in SCORERS.items():
            if quickly and kind.can_wait:
                scorer = known.get(name) if close else None
            else:
                scorer = kind.fit(dataset, known.get(name))
            scorers |= {name: scorer} if scorer else {}
        if before and close:
            return cls(dataset, scorers, before.weighings, settled=False, familiarity=before.familiarity)
        return cls(dataset, scorers, _weighings(dataset, scorers), not quickly, Familiarity.fit(dataset))

    @property
    def names(self) -> NameScorer | None:
        """The scorer by class names, if the method has one."""
        return found if isinstance(found := self.scorers.get("names"), NameScorer) else None

    def predict(self, frames: Frames, block: int | None = None) -> Batch:
        """Predict some photos.

        Number a `block` that later models will predict again, so that work on it can be kept.
        """
        scores = {name: scorer.scores(frames, block) for name, scorer in self._stacked.items()}
        return self._batch(frames, scores, held_out=False)

    def held_out(self, photos: Sequence[int]) -> Batch:
        """Predict some examples, each without the help of its group: its burst or its site."""
        return self._batch(self.dataset.frames.only(photos), self._held_out_scores(photos), held_out=True)

    def explain(self, frames: Frames) -> Reasons:
        """Explain one photo. A learner agrees with what it was taught, so an example is held out."""
        (photo,), dataset = frames, self.dataset
        taught = photo in dataset.examples
        held_out = taught and bool(dataset.can_hold_out([photo])[0])
        if held_out:
            scores = self._held_out_scores([photo])
        else:
            scores = {name: scorer.scores(frames) for name, scorer in self._stacked.items()}
        (row,) = self._batch(frames, scores, held_out=held_out).probabilities
        shares = self.weighings[bool(self._sighted(frames)[0])].stack.shares if self.weighings else {}
        reasons = Reasons(
            dict(zip(dataset.known_ids, row.tolist(), strict=True)),
            held_out,
            alone=taught and not held_out,
            votes=tuple(
                Vote(self.scorers[name].title, share, dataset.class_ids[scores[name].argmax()])
                for name, share in shares.items()
            ),
            by_name=dataset.known_ids[row.argmax()] in dataset.name_only,
        )
        for name, scorer in self.scorers.items():
            if name in shares or not shares:
                reasons = scorer.explain(reasons, frames, shares.get(name, 1.0))
        return reasons

    @property
    def _stacked(self) -> Mapping[str, Scorer]:
        return self.scorers if self.weighings else {}

    def _sighted(self, frames: Frames) -> Bools:
        return frames.sighted() if True in self.weighings else np.zeros(len(frames), bool)

    def _quietness(self, frames: Frames) -> Floats:
        """Return a floor on each photo's strangeness, which is high for a burst in which nothing moved.

        It applies only until a blank class has a label, and if something moves in nearly all the examples.
        """
        dataset = self.dataset
        if not (self._expects_motion and dataset.blank is None):
            return np.full(len(frames), -np.inf)
        return UNLIKE_ABOVE - frames.sightings("presence")[:, 1]

    @cached_property
    def _expects_motion(self) -> bool:
        frames = self.dataset.frames.only(self.dataset.examples)
        return True in self.weighings and bool(np.mean(frames.sightings("presence")[:, 1] < 0) < _FEW_QUIET)

    def _held_out_scores(self, photos: Sequence[int]) -> dict[str, Floats]:
        """Return each scorer's held-out scores for some examples.

        A scorer that is waiting for an update has not seen the newest examples, so it scores those plainly.
        """
        tables: dict[str, Floats] = {}
        for name, scorer in self._stacked.items():
            seen = np.array([photo in scorer.dataset.examples for photo in photos], bool)
            tables[name] = np.empty((len(photos), len(self.dataset.class_ids)))
            if seen.any():
                tables[name][seen] = scorer.held_out(list(itertools.compress(photos, seen)))
            if not seen.all():
                tables[name][~seen] = scorer.scores(
                    self.dataset.frames.only(itertools.compress(photos, ~seen))
                )
        return tables

    def _batch(self, frames: Frames, scores: Mapping[str, Floats], *, held_out: bool) -> Batch:
        if self.ordinary:
            return self.ordinary.predict(frames, held_out=held_out)
        dataset, found = self.dataset, None
        if self.weighings:
            sighted, (plain, *others) = self._sighted(frames), self.weighings.values()
            found = plain.stack.probabilities(scores), plain.familiar.strangeness(scores)
            for stack, familiar in others:
                found[0][sighted] = stack.probabilities(scores)[sighted]
                found[1][sighted] = familiar.strangeness(scores)[sighted]
            if self.familiarity:
                found = found[0], self.familiarity.strangeness(frames, held_out=held_out)
            found[1][sighted] = np.maximum(found[1], self._quietness(frames))[sighted]
        if self.names:
            found = self.names.complete(frames, found, held_out)
        assert found is not None
        table, background = found[0], np.equal(dataset.known_ids, dataset.state.background() or 0)
        table = hedged(table, found[1], multi_label=dataset.settings.multi_label)
        if dataset.settings.multi_label and background.any():  # it is the chance that no other class is there
            table[:, background] = (1 - table[:, ~background]).prod(axis=1, keepdims=True)
        return Batch(list(frames), dataset.known_ids, table, found[1])


def _weighings(dataset: Dataset, scorers: Mapping[str, Scorer]) -> dict[bool, Weighing]:
    """Fit the stacks to held-out scores: under False for photos without a sighting, under True with."""
    if "names" in scorers and len(dataset.class_ids) < FEWEST_CLASSES:
        return {}
    examples = list(dataset.examples)
    rows = [row for row in dataset.fair_rows if dataset.training.supported[row]][:_MOST_HELD_OUT]
    photos, members = [examples[row] for row in rows], dataset.training.members[rows]
    held_out = {name: scorer.held_out(photos) for name, scorer in scorers.items()}
    plain = {name: scorer for name, scorer in scorers.items() if name != "moving"}
    weighings = {False: _weigh(dataset, plain, {name: held_out[name] for name in plain}, members)}
    if "moving" in scorers:
        # A burst's frames share their look, so each further one would only repeat the first one's test.
        firsts = np.unique([dataset.burst_groups[photo] for photo in photos], return_index=True)[1]
        sighted = firsts[dataset.frames.only(photos).sighted()[firsts]]
        tables = {name: table[sighted] for name, table in held_out.items()}
        stack, familiar = _weigh(dataset, scorers, tables, members[sighted])
        # A few bursts do not show how a new camera can go wrong. This is Laplace's rule of succession.
        weighings[True] = Weighing(stack.doubting(1 / (max(len(sighted), _FEWEST_TESTS) + 2)), familiar)
    return weighings


def _weigh(
    dataset: Dataset, scorers: Mapping[str, Scorer], held_out: dict[str, Floats], members: Bools
) -> Weighing:
    expected = {
        name: scorer.slope * math.prod(1 - other.overlap for other in scorers.values() if other is not scorer)
        for name, scorer in scorers.items()
    }
    stack = learners.Stack.fit(held_out, members, expected, exclusive=not dataset.settings.multi_label)
    return Weighing(stack, stack if held_out.pop("names", None) is None else stack.only(held_out, members))


def _classes(dataset: Dataset) -> tuple[object, ...]:
    return dataset.class_ids, dataset.background
