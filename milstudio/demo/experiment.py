"""Take the steps of an online-learning demonstration, test them, and time them."""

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

READINGS = 5  # of each step's time
_FEWEST_READINGS = 3
_COLUMNS = "step action learner classes examples accuracy accuracy_without_forgetting update_ms scratch_ms"


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one method made of one step. Accuracy counts the held-out photos of taught classes."""

    model: PhotoModel
    remembering: PhotoModel  # it has kept all that it was ever taught
    predictions: dict[int, Prediction]
    accuracy: float
    accuracy_unforgetting: float
    readings: list[tuple[float, float]] = field(default_factory=list)  # of `time_step`, added later

    @property
    def seconds(self) -> tuple[float, float]:
        """The medians of an update and of a fit from scratch, or NaN while there are too few readings."""
        enough = len(self.readings) >= _FEWEST_READINGS
        update, scratch = np.median(self.readings, axis=0).tolist() if enough else (np.nan, np.nan)
        return update, scratch


@dataclass(frozen=True, eq=False)
class Frame:
    step: Step
    cast: Cast
    ever: Taught
    outcomes: Mapping[str, Outcome]  # by method; empty while nothing is taught
    sparse: (
        PhotoModel | None
    )  # HSR-MIL as published, whichever methods are on show, for its kernel and graphs
    stepped: Softmax = field(default_factory=Softmax)
    whole_accuracy: float = np.nan  # of the two baselines
    stepped_accuracy: float = np.nan


def take_step(cast: Cast, step: Step, before: Frame | None, methods: Sequence[str]) -> Frame:
    """Bring each method from the frame `before` to the step by its own online updates, and test it."""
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
    """One reading of the seconds to learn and to predict the held-out photos: updating, and from nothing."""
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
    """A figure that is not known is left empty."""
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
    """Also with one class, which then takes every photo."""
    predictions, photos = Predictions(cast.state), cast.held_out
    if photos:
        predictions.update(model.sorter.predict(photos))
    decisions = predictions.decide(list(photos))
    return {key: made for row, key in enumerate(photos) if (made := decisions.prediction(row))}


def _accuracy(cast: Cast, predictions: Mapping[int, Prediction], taught: Taught) -> float:
    right = [predictions[photo].best == key for photo, key in cast.tests(taught).items()]
    return float(np.mean(right)) if right else np.nan


def _baselines(cast: Cast, taught: Taught, before: Frame | None) -> tuple[Softmax, float, float]:
    """One is fitted anew to all that is taught. The other takes gradient steps on what this step adds."""
    earlier = before.step.taught if before else {}
    added = {key: tuple(p for p in photos if p not in earlier.get(key, ())) for key, photos in taught.items()}
    stepped = (before.stepped if before else Softmax()).trained(cast, added, taught)
    return (
        stepped,
        Softmax().trained(cast, taught, taught).accuracy(cast, taught),
        stepped.accuracy(cast, taught),
    )
