"""Take the steps of a lecture: update the models, test them on the held-out photos, and time them."""

import csv
import io
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from milstudio.demo.baselines import Softmax
from milstudio.demo.cast import Cast
from milstudio.demo.scenarios import Step, Taught
from milstudio.files import guard_cell
from milstudio.learners import HSR
from milstudio.models import PhotoModel, Prediction, Predictions

READINGS = 5  # how often each step is timed
_FEWEST_READINGS = 3
_COLUMNS = "step action learner classes examples accuracy accuracy_without_forgetting update_ms scratch_ms"


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's models and test results after one step.

    The accuracies are over the held-out photos of the taught classes.
    """

    model: PhotoModel
    remembering: PhotoModel  # a model of all that was ever taught, as if nothing were forgotten
    predictions: dict[int, Prediction]
    accuracy: float
    accuracy_unforgetting: float  # of `remembering`
    readings: list[tuple[float, float]] = field(default_factory=list)  # from `time_step`, added later

    @property
    def seconds(self) -> tuple[float, float]:
        """The median times of an update and of a fit from scratch, or NaN with too few readings."""
        enough = len(self.readings) >= _FEWEST_READINGS
        update, scratch = np.median(self.readings, axis=0).tolist() if enough else (np.nan, np.nan)
        return update, scratch


@dataclass(frozen=True, eq=False)
class Frame:
    """The state of a lecture after one step: each method's outcome, and the baselines' accuracies.

    It is a frame as in an animation, and has nothing to do with a burst's frames or with `store.Frames`.
    """

    step: Step
    cast: Cast
    ever: Taught  # all that has been taught up to this step, including what has been forgotten
    outcomes: Mapping[str, Outcome]  # by method; empty while nothing is taught
    sparse: (
        PhotoModel | None
    )  # HSR-MIL as published, whichever methods are on show, for its kernel and graphs
    stepped: Softmax = field(default_factory=Softmax)  # the baseline that learns only what each step adds
    whole_accuracy: float = np.nan  # of the baseline that is fitted anew at each step
    stepped_accuracy: float = np.nan


def take_step(cast: Cast, step: Step, before: Frame | None, methods: Sequence[str]) -> Frame:
    """Return the frame after `step`. Each method updates its model of the frame `before`, and is tested."""
    earlier, taught = before.ever if before else {}, step.taught
    ever = {key: tuple(sorted({*earlier.get(key, ()), *taught.get(key, ())})) for key in {*earlier, *taught}}
    if not taught:
        return Frame(step, cast, ever, {}, None)
    outcomes = {}
    for method in methods:
        last, dataset = before.outcomes.get(method) if before else None, cast.dataset(method, taught)
        if not dataset.known_ids:  # a published method cannot learn from a name
            continue
        model = remembering = PhotoModel(dataset).learn_sorting(last.model if last else None)
        predictions = remembered = _predict(model, cast)
        if ever != {key: tuple(sorted(photos)) for key, photos in taught.items()}:
            remembering = PhotoModel(cast.dataset(method, ever)).learn_sorting(
                last.remembering if last else None
            )
            remembered = _predict(remembering, cast)
        accuracies = (_accuracy(cast, found, taught) for found in (predictions, remembered))
        outcomes[method] = Outcome(model, remembering, predictions, next(accuracies), next(accuracies))
    if not any(taught.values()):
        return Frame(step, cast, ever, outcomes, None)
    sparse = outcomes[HSR.name].model if HSR.name in outcomes else PhotoModel(cast.dataset(HSR.name, taught))
    return Frame(
        step,
        cast,
        ever,
        outcomes,
        sparse.learn_sorting(before.sparse if before else None),
        *_baselines(cast, taught, before),
    )


def time_step(frame: Frame, before: Frame | None, method: str) -> tuple[float, float]:
    """Measure once the seconds that a method takes for a step, by an update and by a fit from scratch.

    Both times include predicting the held-out photos.
    """
    dataset, held_out = frame.outcomes[method].model.dataset, frame.cast.held_out
    last = before.outcomes[method].model if before and method in before.outcomes else None

    def seconds(earlier: PhotoModel | None) -> float:
        if earlier and held_out:
            earlier.sorter.predict(held_out, block=0)  # what it had at hand before the step
        started = time.perf_counter()
        sorter = PhotoModel(dataset).learn_sorting(earlier, quickly=True).sorter
        if held_out:
            sorter.predict(held_out, block=0)
        return time.perf_counter() - started

    return seconds(last), seconds(None)


def steps_table(frames: Sequence[Frame]) -> str:
    """Return CSV text with a row for each step and method. A figure that is not known is left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    for number, frame in enumerate(frames, 1):
        sizes = len(frame.step.taught), sum(map(len, frame.step.taught.values()))
        for method, outcome in frame.outcomes.items():
            values = outcome.accuracy, outcome.accuracy_unforgetting, *(1000 * s for s in outcome.seconds)
            figures = ("" if np.isnan(value) else round(value, 4) for value in values)
            writer.writerow([number, guard_cell(frame.step.title), method, *sizes, *figures])
    return text.getvalue()


def _predict(model: PhotoModel, cast: Cast) -> dict[int, Prediction]:
    """Predict the held-out photos. A model with only one class gives that class to every photo."""
    predictions, photos = Predictions(cast.state), cast.held_out
    if photos:
        predictions.update(model.sorter.predict(photos))
    decisions = predictions.decide(list(photos))
    return {key: made for row, key in enumerate(photos) if (made := decisions.prediction(row))}


def _accuracy(cast: Cast, predictions: Mapping[int, Prediction], taught: Taught) -> float:
    right = [predictions[photo].best == key for photo, key in cast.tests(taught).items()]
    return float(np.mean(right)) if right else np.nan


def _baselines(cast: Cast, taught: Taught, before: Frame | None) -> tuple[Softmax, float, float]:
    """Return the stepped baseline after this step, and the accuracies of the refitted and the stepped one.

    The refitted one learns all that is taught anew. The stepped one takes gradient steps only on what this
    step adds.
    """
    earlier = before.step.taught if before else {}
    added = {key: tuple(p for p in photos if p not in earlier.get(key, ())) for key, photos in taught.items()}
    stepped = (before.stepped if before else Softmax()).trained(cast, added, taught)
    return (
        stepped,
        Softmax().trained(cast, taught, taught).accuracy(cast, taught),
        stepped.accuracy(cast, taught),
    )
