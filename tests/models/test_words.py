"""Names as a prior that labels overrule, on the samples."""

from dataclasses import replace

import numpy as np
import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.features import FeatureSettings
from milstudio.files.places import shipped
from milstudio.learners import Protocol
from milstudio.models import PhotoModel, by_words, evaluate_photos
from milstudio.models.words.guesses import GUESSES, guesses
from milstudio.models.words.regression import NameRegression, _regress
from milstudio.project import edits
from milstudio.store import Frames
from tests.support.words import NAMES, Towers


@pytest.fixture(scope="module")
def whole():
    """Every sample, with its folder's name as its label."""
    with pytest.MonkeyPatch.context() as patch:
        Towers(patch)
        yield Collection(shipped("sample_images"), project=False).examples_with(FeatureSettings(words=True))


def photos_of(whole, name):
    key = edits.find_class(whole.state, name).id
    return [photo for photo, ids in whole.labelled.items() if ids == (key,)]


def taught(whole, each=0, *, labelled=NAMES, called=None, added=(), **settings):
    """`called` gives some classes another name."""
    labels = {photo: whole.labelled[photo] for name in labelled for photo in photos_of(whole, name)[:each]}
    dataset = whole.with_labels(labels).with_settings(**settings)
    state = dataset.state.copy()
    state.classes = {
        key: replace(c, name=(called or {}).get(c.name, c.name)) for key, c in state.classes.items()
    }
    for name in added:
        state.apply(edits.add_class(state, name))
    return replace(dataset, state=state)


def edited(dataset, edit, name, *arguments):
    state = dataset.state.copy()
    state.apply(edit(state, edits.find_class(state, name).id, *arguments))
    return replace(dataset, state=state)


def decided(dataset, photos=None):
    photos = photos or [photo for photo in dataset.frames if photo not in dataset.labelled]
    decisions = PhotoModel(dataset).predict().decide(photos)
    return photos, np.take(decisions.class_ids, decisions.probabilities.argmax(axis=1)), decisions


def accuracy(whole, dataset, photos=None):
    photos, best, _ = decided(dataset, photos)
    return np.mean(best == [whole.labelled[photo][0] for photo in photos])


def test_names_alone_sort_and_are_no_surer_than_right(whole):
    dataset = taught(whole)
    assert dataset.name_only == dataset.known_ids and not dataset.class_ids
    decisions = decided(dataset)[2]
    assert 0.9 < decisions.confidence.mean() < 0.98 <= accuracy(whole, dataset)
    assert decisions.probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(("score", "unsure"), [(4.2, True), (7, False)])
def test_a_name_that_fits_faintly_is_unsure_even_without_a_rival(whole, score, unsure):
    dataset, photo = taught(whole), next(iter(whole.frames))
    view, wanted = NameRegression.of(dataset), np.array([score, -3, -3, -3, -3, -3])
    embedding = np.linalg.pinv(view.weights.T) @ (wanted - view.offsets + view.handicaps)
    regions = replace(whole.frames[photo], embedding=embedding.astype(np.float16))
    decisions = PhotoModel(dataset).predict(Frames.of({photo: regions})).decide([photo])
    assert decisions.confidence[0] > 0.6
    assert decisions.unsure[0] == unsure


def test_meaningless_names_leave_most_photos_unsure(whole):
    names = dict(zip(NAMES, ["007", "Reh", "type B", "x", "y", "z"], strict=True))
    assert decided(taught(whole, called=names))[2].unsure.mean() > 0.7


@pytest.mark.parametrize("each", [0, 4])
def test_names_that_no_photo_shows_attract_none(whole, each):
    _, best, _ = decided(taught(whole, each, added=["insect", "piano"]))
    assert np.mean(best > len(NAMES)) <= 0.02


def test_a_folder_of_one_class_is_not_split_among_the_names(whole):
    dataset, fish = taught(whole), photos_of(whole, "fish")
    state = replace(dataset.state, photos={key: dataset.state.photos[key] for key in fish})
    assert accuracy(whole, replace(dataset, state=state, frames=whole.frames.only(fish))) == 1


@pytest.mark.parametrize("learner", ["hsr", "conmil"])
def test_labels_overrule_misleading_names(whole, learner):
    misled = taught(
        whole, 4, called=dict(zip(NAMES, np.roll(NAMES, 1).tolist(), strict=True)), learner=learner
    )
    assert accuracy(whole, misled) >= accuracy(
        whole, misled.with_settings(features=misled.settings.features.without_words)
    )
    assert max(PhotoModel(misled).name_trust.values()) < 0.1


def test_each_name_is_trusted_on_its_own(whole):
    dataset = taught(whole, 4, called={"fish": "007"})
    trust = {dataset.state.classes[key].name: value for key, value in PhotoModel(dataset).name_trust.items()}
    assert trust.pop("007") < 0.3 and min(trust.values()) > 0.6
    assert accuracy(whole, dataset) >= 0.98


@pytest.mark.parametrize("labelled", [NAMES[:5], NAMES[:1]])
def test_a_name_finds_its_photos_among_labelled_classes(whole, labelled):
    dataset = taught(whole, 4, labelled=labelled)
    assert accuracy(whole, dataset, photos_of(whole, "windmill")) >= 0.9
    assert accuracy(whole, dataset) >= 0.95


def test_a_name_without_labels_loses_the_photos_that_labels_give_another_class(whole):
    hammer, tools = len(NAMES) + 1, photos_of(whole, "tool")
    claimed = np.array(tools)[decided(taught(whole, added=["hammer"]), tools)[1] == hammer].tolist()
    labels = taught(whole, 4).labelled | {photo: whole.labelled[photo] for photo in claimed[::2]}
    assert len(claimed) >= 4
    assert hammer not in decided(taught(whole, added=["hammer"]).with_labels(labels), claimed[1::2])[1]


def test_a_description_stands_in_for_the_name(whole):
    dataset, mills = taught(whole, called={"windmill": "007"}), photos_of(whole, "windmill")
    described = edited(dataset, edits.describe_class, "007", "a tower with sails")
    assert described.revision != dataset.revision
    assert accuracy(whole, dataset, mills) < 0.3 < 0.7 < accuracy(whole, described, mills)


def test_with_several_labels_each_name_answers_alone(whole):
    photos, _, decisions = decided(taught(whole, 2, labelled=NAMES[:3], multi_label=True))
    assert (
        np.mean([found == whole.labelled[p] for p, found in zip(photos, decisions.classes(), strict=True)])
        > 0.8
    )
    assert not np.allclose(decisions.probabilities.sum(axis=1), 1)


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_background_without_labels_takes_what_no_name_fits(whole, multi_label):
    dataset = taught(whole, called={"tool": "type B"}, multi_label=multi_label)
    dataset, tools = edited(dataset, edits.set_background, "type B"), photos_of(whole, "tool")
    assert accuracy(whole, dataset, tools) > 0.8
    assert decided(dataset, tools)[2].unsure.mean() > 0.8  # they may hold what the network has missed


def test_an_update_equals_a_fresh_fit_and_a_new_name_refits_no_learner(whole):
    first = PhotoModel(taught(whole, 2)).learn_sorting()
    second = PhotoModel(taught(whole, 3)).learn_sorting(first)
    named = PhotoModel(taught(whole, 3, added=["piano"])).learn_sorting(second, quickly=True)
    kernels = (model.sorter.scorers["whole"].fitted.learner.gram_ for model in (named, second))
    assert next(kernels) is next(kernels)
    updated, fresh = (model.sorter.predict(whole.frames) for model in (named, PhotoModel(named.dataset)))
    assert updated.probabilities == pytest.approx(fresh.probabilities, abs=1e-3)


def test_a_wrong_label_is_held_out_of_the_word_view_too(whole):
    dataset, fish = taught(whole, 4), photos_of(whole, "fish")[-1]
    model = PhotoModel(
        dataset.with_labels(dataset.labelled | {fish: whole.labelled[photos_of(whole, "tool")[0]]})
    )
    (table,) = model.held_out([fish]).decide([fish]).probabilities
    assert (model.class_ids[table.argmax()],) == whole.labelled[fish]
    assert list(model.explain(fish, whole.frames[fish]).scores.values()) == pytest.approx(table, abs=1e-4)


def test_a_name_gets_its_map_from_guesses_that_are_no_labels(whole):
    dataset = taught(whole, added=["piano"])
    model, found, fish = PhotoModel(dataset), guesses(dataset), photos_of(whole, "fish")[0]
    assert all(whole.labelled[photo] == ids for photo, ids in found.items())
    assert len(found) == GUESSES * len(NAMES)
    maps = model.maps(whole.analysis(fish), fish)
    peaks = {key: maps.values(key).max() for key in model.class_ids}
    assert peaks[whole.labelled[fish][0]] == max(peaks.values()) > 0.5
    assert len(NAMES) + 1 not in maps
    assert not (dataset.state.labels or model.dataset.examples)
    assert model.explain(fish, whole.frames[fish]).by_name


def test_evaluation_lets_a_name_take_photos_and_says_that_it_is_untested(whole):
    found = evaluate_photos(taught(whole, 3, labelled=NAMES[:2]), Protocol(folds=3))
    untested = found.report.classes[found.report.untested].tolist()
    assert list(found.name_only) == untested and len(untested) == 4
    assert found.report.probabilities.sum(axis=1) == pytest.approx(1)
    with pytest.raises(InputError, match="A name cannot be tested without labels"):
        evaluate_photos(taught(whole), Protocol())


def test_a_search_puts_the_fitting_photos_first(whole):
    found = by_words(whole, list(whole.frames), "underwater")
    assert set(found[:10]) <= set(photos_of(whole, "fish")) and len(found) == len(whole.frames)


@pytest.mark.parametrize("count", [0, 5, 40])
def test_the_regression_is_a_ridge_however_many_the_examples(count):
    random = np.random.default_rng(count)
    x, y, sample = (
        random.normal(size=size).astype(np.float32) for size in ((count, 12), (count, 3), (50, 12))
    )
    weights, offsets = _regress(x, y, sample)
    mean = sample.mean(axis=0)
    variance = (np.square(sample - mean).sum() + 0.3) / len(sample)
    kernel = (np.vstack([x, sample]) - mean) @ (x - mean).T / variance + 0.1
    expected = kernel[count:] @ np.linalg.solve(kernel[:count] + 0.1 * np.eye(count), y)
    assert sample @ weights + offsets == pytest.approx(expected, abs=1e-3)
