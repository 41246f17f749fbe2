from dataclasses import replace

import numpy as np
import pytest

from milstudio.features.patches import selected_pixels
from milstudio.learners.table import PHOTO_LEARNERS
from milstudio.learners.witness import detectors as witnesses
from milstudio.models.maps.part_size import SMALL_PART, deciding_share
from milstudio.models.photo_model import PhotoModel
from milstudio.project import edits, object_edits
from milstudio.project.objects.records import Object
from milstudio.store import Frames
from tests.support.specks import speck, specks


def accuracy(model):
    photos = [key for key in model.dataset.frames if key not in model.dataset.state.labels]
    return np.mean(np.ravel(model.predict().decide(photos).classes()) == np.array(photos) // 100 + 1)


def table(model):
    return model.predict().decide(list(model.dataset.frames)).probabilities


def edited(dataset, edit, *arguments):
    state = dataset.state.copy()
    state.apply(edit(state, *arguments))
    return replace(dataset, state=state)


def test_a_rare_patch_keeps_a_cell_of_its_own():
    analysis, spot = speck(1, 0)
    cells = analysis.regions.cells
    assert cells.sizes[cells.grid[spot.middle(cells.grid.shape)]] <= 2
    selected = selected_pixels(spot, analysis)
    assert selected[spot.middle(selected.shape)]
    assert selected.mean() < 0.03


@pytest.mark.parametrize("learner", PHOTO_LEARNERS)
def test_two_patches_decide_where_the_scene_says_nothing(learner):
    dataset = specks([1, 2, 3], 5, learner=learner)
    assert accuracy(PhotoModel(dataset)) > 0.9
    whole = (
        PhotoModel(dataset)
        .sorter.scorers["whole"]
        .scores(dataset.frames.only(100 * kind + n for kind in (1, 2, 3) for n in range(6, 14)))
    )
    assert np.mean(whole.argmax(axis=1) == np.repeat([0, 1, 2], 8)) < 0.7


def test_a_map_peaks_on_the_object_and_is_dark_around_it_and_for_other_classes():
    model = PhotoModel(specks([1, 2, 3], 5))
    for seed in range(6, 12):
        analysis, spot = speck(1, seed)
        maps = model.maps(analysis)
        values = maps.values(2)
        peak = np.array(np.unravel_index(values.argmax(), values.shape))
        assert np.abs(peak - spot.middle(values.shape)).max() <= 12
        assert values.max() > 0.5 > maps.values(3).max()
        assert np.median(values) < values.max() / 3


def test_the_background_has_no_map_and_yields_to_anything_that_is_found():
    model = PhotoModel(edited(specks([0, 1, 2], 5), edits.set_background, 1))
    assert accuracy(model) > 0.9
    maps = model.maps(speck(0, 7)[0])
    assert 1 not in maps
    assert not maps.values(1).any()
    several = PhotoModel(model.dataset.with_settings(multi_label=True))
    assert all(
        1 not in ids or ids == (1,) for ids in several.predict().decide(list(model.dataset.frames)).classes()
    )


@pytest.mark.parametrize("present", [True, False])
def test_marks_teach_the_sorting_which_of_two_small_things_is_meant(present):
    """Every example of one class also shows a decoy, which later photos show without the class."""
    plain = dataset = specks([1, 2], 5, decoy=5)
    for n in range(1, 6):
        x, y, *_ = speck(1, n, 5)[1] if present else (0.125, 0.09)
        size = (0, 0) if present else (0.14, 0.07)
        dataset = edited(
            dataset, object_edits.set_objects, 100 + n, [Object(2, x, y, present, *size)], "mark"
        )

    def lead(model):
        """Of the object over the decoy, as a sign of the class."""
        scores = model.sorter.scorers["part"].scores(
            Frames.of({100 * kind + n: speck(kind, n)[0].regions for kind in (1, 5) for n in range(20, 26)})
        )
        return np.subtract(*(scores[:, 0] - scores[:, 1]).reshape(2, -1).mean(axis=1))

    assert lead(PhotoModel(dataset)) > lead(PhotoModel(plain)) + 0.05


@pytest.mark.parametrize("learner", PHOTO_LEARNERS)
def test_a_quick_update_knows_its_classes_at_once_and_settles_to_a_fresh_fit(learner, monkeypatch):
    monkeypatch.setattr("milstudio.models.sorting.sorter._FEW", 4)
    dataset = edited(specks([0, 1, 2, 3], 5, learner=learner), edits.clear_labels, range(301, 306))
    model, waited = PhotoModel(dataset).learn_sorting(), 0
    steps = [(edits.label, [key], key // 100 + 1) for key in (106, 107, 206, 207, 301, 302)]
    steps += [(edits.set_background, 1), (edits.forget_class, 2), (edits.set_background, None)]
    for step in steps:
        dataset, part = edited(dataset, *step), model.sorter.scorers["part"]
        quick = PhotoModel(dataset).learn_sorting(model, quickly=True)
        waited += quick.sorter.scorers.get("part") is part
        for photo in (108, *dataset.examples):
            assert tuple(quick.explain(photo, dataset.frames[photo]).scores) == dataset.class_ids
        model = PhotoModel(dataset).learn_sorting(quick)
        kept = model.sorter.predict(dataset.frames, block=0).probabilities
        assert kept == pytest.approx(table(PhotoModel(dataset)), abs=2e-3)
    assert waited == 5


def test_labels_do_not_change_the_space():
    dataset = specks([1, 2], 5)
    fewer = replace(edited(dataset, edits.clear_labels, [101, 202]), frames=Frames.of(dataset.frames))
    assert fewer.space.key == dataset.space.key


def test_the_reasons_include_the_examples_that_share_the_small_part():
    model = PhotoModel(specks([1, 2, 3], 5))
    reasons = model.explain(108, model.dataset.frames[108])
    assert reasons.scores == pytest.approx(model.predict().of(108).scores, abs=1e-4)
    assert reasons.evidence.most_common(1)[0][0] // 100 == 1


def test_a_speck_is_measured_as_a_small_part():
    assert 0 < deciding_share(PhotoModel(specks([1, 2], 6))) < SMALL_PART


@pytest.mark.parametrize("learner", PHOTO_LEARNERS)
@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize("kinds", [[0], [1], [0, 1]])
def test_the_fewest_labels_give_finite_scores_and_maps(kinds, multi_label, learner):
    model = PhotoModel(
        edited(specks(kinds, 1, learner=learner, multi_label=multi_label), edits.set_background, 1)
    )
    assert np.isfinite(table(model)).all()
    assert np.isfinite(model.maps(speck(1, 5)[0]).values(2)).all()


def test_a_label_searches_only_its_own_class_again_and_finds_what_a_fresh_search_does(monkeypatch):
    monkeypatch.setattr(witnesses, "_MOST_RIVALS", 3)
    dataset = specks([1, 2, 3], 4)
    fresh = PhotoModel(dataset).sorter.scorers["part"].fitted
    taught = fresh.learner.training_
    last = fresh.photos[witnesses.Search(fresh.learner.bags_, taught.labels, taught.groups, ()).order[-1]]
    before = PhotoModel(dataset.with_labels({k: ids for k, ids in dataset.examples.items() if k != last}))
    known = before.sorter.scorers["part"].fitted.learner.detectors_
    found = PhotoModel(dataset).learn_sorting(before).sorter.scorers["part"].fitted.learner.detectors_
    assert [label for label in found if found[label] is not known[label]] == [last // 100 + 1]
    for label, detector in fresh.learner.detectors_.items():
        assert np.array_equal(found[label].vector, detector.vector)
