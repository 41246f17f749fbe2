"""How well a project's labels can be learned, and which settings learn them best."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from milstudio import learners
from milstudio.arrays import Array, Floats, Ints
from milstudio.errors import InputError
from milstudio.models.dataset import Dataset
from milstudio.models.photo_model import PhotoModel
from milstudio.models.sorting.bags import sorting_bags, sorting_learner, unpacked
from milstudio.project import Settings

_SHARPNESSES = (1.0, 0.5, 2.0)
_SPARSITIES = (1.0, 0.25, 4.0)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The results of testing models on labelled photos that they have not seen."""

    photos: tuple[int, ...]  # the photo behind each of the report's bags
    report: learners.Report  # its classes are class ids
    name_only: tuple[int, ...] = ()  # classes that could take photos, but have none to be tested on
    new_site: Evaluation | None = None  # see `evaluate_new_sites`


def can_evaluate(dataset: Dataset) -> bool:
    return len(dataset.class_ids) >= 2 and len(dataset.examples) >= 4


def evaluate_photos(dataset: Dataset, protocol: learners.Protocol, *, tuned: bool = False) -> Evaluation:
    """Test models on labelled photos that they have not seen.

    A burst or a set of duplicates stays on one side of each split. If `tuned`, each model's settings are
    first tuned on its own training photos.
    """
    return _evaluate(dataset, protocol, dataset.burst_groups, tuned)


def evaluate_new_sites(dataset: Dataset, protocol: learners.Protocol) -> Evaluation | None:
    """Test models on whole sites that they have not seen.

    Return None unless some class has examples at two sites, and the sites can be split for a test.
    """
    groups = dataset.site_groups
    if len(set(dataset.sites.values())) < 2 or not dataset.grouped(groups).supported.any():
        return None
    with contextlib.suppress(InputError):  # each site may hold a class that no other has
        return _evaluate(dataset, replace(protocol, shots=None), groups, tuned=False)
    return None


def _evaluate(
    dataset: Dataset, protocol: learners.Protocol, groups: Mapping[int, int], tuned: bool
) -> Evaluation:
    photos, labels = tuple(dataset.examples), list(dataset.examples.values())
    _require_examples(dataset)
    if protocol.shots:  # the detector has learned from more photos than these
        dataset = replace(dataset, evidence=None)
    known, labelled, tables = np.array(dataset.known_ids), np.isin(dataset.known_ids, dataset.class_ids), []

    def trial(train: Ints, test: Ints) -> tuple[Array, Floats]:
        taught = dataset.with_labels({photos[row]: labels[row] for row in train})
        if tuned and can_evaluate(taught):
            best = tuned_settings(taught)
            taught = taught.with_settings(sharpness=best.sharpness, sparsity=best.sparsity, blend=best.blend)
        batch = PhotoModel(taught).sorter.predict(dataset.frames.only(photos[row] for row in test))
        tables.append(np.zeros((len(test), len(known))))
        tables[-1][:, np.isin(known, batch.class_ids)] = batch.probabilities
        return known[labelled], tables[-1][:, labelled]

    report = learners.cross_validate(dataset.grouped(groups), protocol, trial)
    truth = np.zeros((len(report.truth), len(known)), bool)
    truth[:, labelled] = report.truth
    report = replace(report, classes=known, truth=truth, probabilities=np.concatenate(tables))
    return Evaluation(
        photos,
        replace(report, solitary=np.isin(report.classes, list(dataset.state.solitary_classes()))),
        dataset.name_only,
    )


def tuned_settings(dataset: Dataset) -> Settings:
    """Return the settings with the kernel and the sparsity that do best on held-out examples.

    The kernel is given by one sharpness, which is a factor on gamma, or by a blend of several.
    """
    _require_examples(dataset)
    settings = dataset.settings
    usual = sorting_learner(replace(settings, sharpness=1.0, sparsity=1.0, blend=()))
    factors = {"gamma": _SHARPNESSES} | ({"sparsity": _SPARSITIES} if settings.method.learner.sparse else {})
    base = usual.get_params()
    grid = {name: [base[name] * factor for factor in tried] for name, tried in factors.items()}
    y = [ids if settings.multi_label else ids[0] for ids in dataset.examples.values()]
    bags = unpacked(sorting_bags(dataset, dataset.frames.only(dataset.examples)), dataset.groups.values())
    best = learners.combine_kernels(usual, bags, y, grid=grid).get_params()
    chosen = {name: round(best[name] / base[name], 2) for name in factors}
    kernels = best.get("kernels", ())
    blend = sorted((round(k["gamma"] / base["gamma"], 2), round(k["weight"], 2)) for k in kernels)
    sparsity = chosen.get("sparsity", settings.sparsity)
    return replace(settings, sharpness=chosen["gamma"], sparsity=sparsity, blend=tuple(blend))


def _require_examples(dataset: Dataset) -> None:
    if not can_evaluate(dataset):
        names = " A name cannot be tested without labels." if dataset.name_only else ""
        raise InputError(f"This needs at least two classes and four labelled photos.{names}")
