"""The learners' kernels and updates against their baselines."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import lars_path_gram

from benchmarks.common import PhotoSet, photo_set
from benchmarks.speed.timing import seconds, shown
from milstudio.arrays import Floats
from milstudio.demo.cast import Cast
from milstudio.demo.experiment import take_step, time_step
from milstudio.demo.scenarios import Scenario, script
from milstudio.features.regions import Analysis
from milstudio.files.places import shipped
from milstudio.kernels.feature_sign import sparse_codes
from milstudio.kernels.gaussian import bag_kernel
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.models.predictions.table import Predictions
from milstudio.models.sorting.bags import region_bags
from milstudio.parallel import parallel_map
from milstudio.project.listing import scan
from milstudio.project.records import Label, Photo
from milstudio.project.state import State
from milstudio.store import Frames
from milstudio.store.cache import Cache
from milstudio.store.photos import PhotoStore

Row = tuple[str, str, str, str]


def rows(data: Path, collection: Path) -> Iterator[Row]:
    with photo_set(data / "corel1k", "deep") as photos:
        yield from _codes_and_kernel(photos)
        yield _conmil(photos)
    yield from _updates(collection)
    yield _online_step()


def _codes_and_kernel(photos: PhotoSet) -> Iterator[Row]:
    train, _ = photos.split(None, 0)
    learner = PhotoModel(photos.dataset(train, published=True)).sorter.scorers["whole"].fitted.learner
    every = learner.embed_packed(region_bags(photos.whole.frames.only(photos.ids.tolist())))
    others = every.take(np.setdiff1d(np.arange(len(every)), train)[::5])
    gram = learner.gram_
    targets = learner.kernel(others, learner.graphs_)
    penalty = learner.sparsity
    double = gram.astype(np.float64)

    def lars() -> Floats:
        settings = {"n_samples": 1, "alpha_min": penalty / 2, "method": "lasso", "return_path": False}
        return np.array(
            [lars_path_gram(target, double, **settings)[2] for target in targets.astype(np.float64)]
        )

    def objective(codes: Floats) -> Floats:
        return ((codes @ double - 2 * targets) * codes + penalty * np.abs(codes)).sum(axis=1)

    gap = np.abs(objective(sparse_codes(gram, targets, penalty)) - objective(lars())).max()
    ours, peer = (
        seconds(call) / len(targets) for call in (lambda: sparse_codes(gram, targets, penalty), lars)
    )
    yield (
        f"One sparse code, {len(gram)} labelled (objectives within {gap:.0e})",
        shown(ours),
        f"`lars_path_gram` {shown(peer)}",
        f"{peer / ours:.1f} times faster",
    )

    twin = every.take(np.arange(len(every)))  # another object, so that symmetry is not used
    product = np.empty((len(every.instances),) * 2, np.float32)
    ours = seconds(lambda: bag_kernel(every, twin, learner.gamma_))
    peer = seconds(lambda: np.matmul(every.instances, twin.instances.T, out=product))
    yield (
        "Bag kernel, 1,000 x 1,000 deep bags",
        shown(ours),
        f"one float32 product {shown(peer)}",
        f"{ours / peer:.2f} times its time",
    )


def _conmil(photos: PhotoSet) -> Row:
    train, _ = photos.split(None, 0)
    fourth, first = (
        seconds(
            lambda order=order: PhotoModel(
                photos.dataset(train, learner="conmil", published=True, order=order)
            ).learn_sorting()
        )
        for order in (4, 1)
    )
    return (
        "ConMIL order 4, 500 bags, 10 classes",
        shown(fourth),
        f"order 1 {shown(first)}",
        f"{fourth / first:.2f} times its time",
    )


def _updates(collection: Path) -> Iterator[Row]:
    state, regions, rng = State(), {}, np.random.default_rng(0)
    with contextlib.closing(Cache(collection / "cache")) as stored:
        store = PhotoStore(collection / "all", stored)
        for key, file in enumerate(scan(store.root).files[:5000], 1):
            found = store.index(Photo(key, file.path, 0, 0), state.settings.features)
            state.photos[key], regions[key] = found.photo, found.regions
    names = sorted({photo.path.split("/")[1] for photo in state.photos.values()})
    truth = {
        key: (Label(1 + names.index(state.photos[key].path.split("/")[1])),)
        for key in rng.permutation(list(regions)).tolist()
    }
    keys, frames, table, models = list(truth), Frames.of(regions), Predictions(state), [None]

    def analysis(key: int) -> Analysis:
        return store.analysis(state.photos[key], state.settings.features)

    def dataset(first: int, last: int) -> Dataset:
        return Dataset(replace(state, labels={key: truth[key] for key in keys[first:last]}), frames, analysis)

    def update(taught: Dataset) -> float:
        started = time.perf_counter()
        models[0] = PhotoModel(taught).learn_sorting(models[0])
        blocks, sorter = list(enumerate(frames.blocks())), models[0].sorter
        for batch in parallel_map(lambda block: sorter.predict(block[1], block[0]), blocks):
            table.update(batch)
        return time.perf_counter() - started

    update(dataset(0, 1000))
    added = np.mean([update(dataset(0, 1000 + step)) for step in range(1, 9)])
    forgotten = np.mean([update(dataset(step, 1008)) for step in range(1, 9)])
    fresh: list[Predictions] = []
    scratch = seconds(lambda: fresh.append(PhotoModel(dataset(8, 1008)).predict()), 1)
    same = sum(
        a == b for a, b in zip(table.decide(keys).classes(), fresh[0].decide(keys).classes(), strict=True)
    )
    for verb, ours in (("added", added), ("forgotten", forgotten)):
        yield (
            f"One label {verb}, 1,000 labelled, 5,000 predicted ({same:,} the same)",
            shown(ours),
            f"from scratch {shown(scratch)}",
            f"{scratch / ours:.1f} times faster",
        )


def _online_step() -> Row:
    with photo_set(shipped("sample_images"), "deep") as photos:
        cast, slowest = Cast.of(photos.whole, photos.store, 0), []
        for scenario in Scenario:
            frame = None
            for step in script(scenario, cast.roles) if scenario is not Scenario.NAMES_FIRST else ():
                before, frame = frame, take_step(cast, step, frame, ["hsr"])
                slowest.append(np.median([time_step(frame, before, "hsr") for _ in range(3)], axis=0))
    own, scratch = np.max(slowest, axis=0)
    work = "Slowest step of HSR-MIL as published, in the online view's three experiments"
    return work, shown(own), f"from scratch {shown(scratch)}", f"{scratch / own:.1f} times faster"
