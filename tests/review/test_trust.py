import numpy as np
import pytest

from milstudio.learners import Report
from milstudio.models import Batch, Bursts, Dataset, Evaluation, Predictions
from milstudio.project import Label, Origin, Photo, State, edits
from milstudio.review import SpotCheck, Trust

EMPTY, FOX = 1, 2
TESTED, OPEN = 60, 400


def world(seed, bursts=()):
    """A learner that is equally sure of both classes, and right on 65% of "empty" and 97% of "fox"."""
    random, count = np.random.default_rng(seed), TESTED + OPEN
    state = State(photos={key: Photo(key, f"{key}.jpg", 1, 1) for key in range(1, count + 1)})
    for name in ("empty", "fox"):
        state.apply(edits.add_class(state, name))
    guess = np.arange(count) % 2
    truth = np.where(random.random(count) < np.array([0.65, 0.97])[guess], guess, 1 - guess)
    table, ids = np.where(guess[:, None] == [0, 1], 0.92, 0.08), list(state.photos)
    state.labels = {key: (Label(int(truth[key - 1]) + 1),) for key in ids[:TESTED]}
    rows = np.arange(TESTED)
    report = Report(np.array([1, 2]), rows, 0 * rows, truth[rows, None] == [0, 1], table[rows], False, TESTED)
    predictions = Predictions(state)
    predictions.update(Batch(ids, (EMPTY, FOX), table, np.zeros(count)))
    dataset = Dataset(state, dict.fromkeys(ids), None)
    trust = Trust(dataset, Evaluation(tuple(ids[:TESTED]), report), predictions, Bursts(bursts))
    return trust, dict(zip(ids, truth + 1, strict=True))


def test_each_class_has_its_own_promise_and_keeps_it():
    kept = []
    for trust, truth in map(world, range(40)):
        for key in (EMPTY, FOX):
            accepted, promise = trust.accepted({key: 0.9}), trust.promise(key, 0.9)
            assert promise.photos == len(accepted) == OPEN // 2
            kept.append(
                (promise.least <= np.mean([truth[photo] == key for photo in accepted]), promise.right)
            )
    assert np.mean(kept, axis=0)[0] >= 0.92
    assert np.reshape(kept, (-1, 2, 2))[..., 1].mean(axis=0) == pytest.approx([0.68, 0.96], abs=0.04)


def test_a_class_that_misses_the_aim_gets_no_threshold_and_says_what_it_would_swallow():
    trust, _ = world(0)
    assert (trust.suggest(EMPTY), trust.suggest(FOX)) == (None, 0.5)
    assert trust.accepted({EMPTY: None, FOX: 0.95}) == []
    expected, most = trust.promise(EMPTY, 0.5).wrong
    assert 40 < expected < most < OPEN // 2


def test_the_frames_of_a_burst_are_one_test():
    (alone, _), (together, _) = (
        world(0),
        world(0, [tuple(range(first, first + 20, 2)) for first in (2, 22, 42)]),
    )
    assert (alone.promise(FOX, 0.5).tested, together.promise(FOX, 0.5).tested) == pytest.approx((30, 3))
    assert together.promise(FOX, 0.5).least < alone.promise(FOX, 0.5).least


def test_a_spot_check_counts_what_was_corrected_among_what_was_checked():
    state = State(labels={key: (Label(FOX, Origin.ACCEPTED),) for key in range(1, 101)})
    check = SpotCheck(state, range(1, 101))
    assert (check.total, len(set(check.sample))) == (100, 30)
    for place, photo in enumerate(check.sample[:20]):
        state.labels[photo] = (Label(EMPTY if place < 2 else FOX),)
    found = check.measure(state)
    assert (found.checked, found.wrong) == (20, 2)
    assert found.interval == pytest.approx((0.028, 0.301), abs=0.001)
