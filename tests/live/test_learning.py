import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest

from milstudio.errors import InputError
from milstudio.features.backbones.weights import Weights
from milstudio.features.sets import FeatureSettings
from milstudio.files.places import shipped
from milstudio.learners.selection.evaluation import Protocol
from milstudio.learners.table import PHOTO_LEARNERS
from milstudio.live.scheduler import Job
from milstudio.live.session import Counts
from milstudio.models.evaluation import evaluate_photos
from milstudio.models.io.examples import borrow, cache_examples, restore_examples, save_model
from milstudio.models.io.model_file import read_model
from milstudio.models.photo_model import PhotoModel
from milstudio.models.sorting.sorter import Sorter
from milstudio.project import edits, object_edits
from milstudio.project.objects.records import Object
from milstudio.project.project import read_project
from milstudio.project.records import Origin
from milstudio.review.filters import Order
from tests.support.commands import run, table
from tests.support.driver import labels_of, opened
from tests.support.photos import collection, save, scene

each_learner = pytest.mark.parametrize("learner", PHOTO_LEARNERS)


def configure(session, **changes):
    session.do(edits.change_settings(session.state, replace(session.state.settings, **changes)))
    session.settle()


def wrong(session):
    return {path: name for path, name in session.verdicts().items() if name != path.partition("/")[0]}


@each_learner
def test_a_few_labels_sort_the_rest_and_a_stranger_is_unsure(tmp_path, learner):
    with opened(collection(tmp_path, each=8)) as session:
        configure(session, learner=learner)
        session.teach(5)
        assert not wrong(session)
        save(tmp_path / "noise.png", np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8))
        session.look_again()
        unsure = [row.photo.path for row in session.rows() if row.unsure]
        assert "noise.png" in unsure
        assert len(unsure) <= 2


@each_learner
def test_forgetting_the_middle_class_during_training(tmp_path, learner):
    with opened(collection(tmp_path)) as session:
        configure(session, learner=learner)
        session.teach()
        session.label("green", "green/4.jpg")
        classes, green, seen = dict(session.state.classes), session.class_id("green"), set()
        session.trainer.predicted.connect(lambda: seen.update(session.trainer.predictions.class_ids))
        assert session.scheduler.busy(Job.LEARN, Job.PREDICT)
        session.do(edits.forget_class(session.state, green))
        session.settle()
        assert seen == set(session.trainer.map_model.class_ids) == classes.keys() - {green}
        assert session.state.classes == {key: one for key, one in classes.items() if key != green}
        session.document.undo()
        session.settle()
        assert session.state.classes == classes
        assert not wrong(session)


@each_learner
def test_classes_with_no_label_or_one_shift_nothing(tmp_path, learner):
    with opened(collection(tmp_path, ["red", "blue"], 3)) as session:
        configure(session, learner=learner)
        session.class_id("empty")
        session.label("red", "red/0.jpg")
        session.settle()
        assert not len(session.trainer.predictions)
        with pytest.raises(InputError, match="two classes"):
            save_model(tmp_path / "m", session.dataset(), session.store)
        session.label("blue", "blue/0.jpg")
        session.settle()
        assert not wrong(session)


@each_learner
def test_the_same_photo_under_two_classes_gives_finite_results(tmp_path, learner):
    for name in ("red/0.jpg", "red/1.jpg", "blue/0.jpg", "blue/9.jpg"):
        save(tmp_path / name, scene("red", 0))
    with opened(tmp_path) as session:
        configure(session, learner=learner)
        session.teach()
        assert all(np.isfinite(list(row.prediction.scores.values())).all() for row in session.rows())


@each_learner
def test_a_rare_class_can_win(tmp_path, learner):
    photos = collection(collection(tmp_path / "photos", ["red"], 200), ["blue"], 5)
    report = json.loads(run("evaluate", photos, "--features", "classic", "--learner", learner, "--json").out)
    assert all(row["recall"] >= 0.8 for row in report["classes"])
    assert {row["label"]: row["tested"] for row in report["classes"]} == {"blue": 5, "red": 200}


@each_learner
def test_near_copies_with_random_labels_evaluate_to_chance(tmp_path, learner):
    random = np.random.default_rng(1)
    for number, name in enumerate(random.permutation(["a", "b"] * 10)):
        pixels = scene(("red", "green", "blue", "yellow")[number % 4], number)
        for copy in range(5):
            noisy = np.clip(pixels * random.uniform(0.97, 1.03) + random.normal(0, 1, pixels.shape), 0, 255)
            save(tmp_path / name / f"{number}-{copy}.jpg", noisy[:, copy // 2 :].astype(np.uint8))
    options = ("--features", "classic", "--learner", learner, "--json")
    assert json.loads(run("evaluate", tmp_path, *options).out)["accuracy"] < 0.75
    with opened(tmp_path, live=False) as session:
        session.do(edits.label_from_subfolders(session.state))
        dataset = session.dataset().with_settings(learner=learner)
        assert evaluate_photos(dataset, Protocol(5, 3, 1, 0)).report.accuracy < 0.75


def test_fifty_quick_labels_all_land_on_their_photos(tmp_path):
    with opened(collection(tmp_path, ["red", "blue"], 25)) as session:
        typed = {photo.path: "abc"[photo.id % 3] for photo in session.state.own_photos()}
        for path, name in typed.items():
            session.label(name, path)
            session.until(session.calls.empty)
        session.settle()
        assert len(session.trainer.model.dataset.examples) == 50
    assert labels_of(read_project(tmp_path)) == typed


def test_labels_accepted_in_bulk_are_one_step_and_not_trained_on(tmp_path):
    with opened(collection(tmp_path)) as session:
        session.teach()
        guesses = {row.photo.id: row.prediction.classes for row in session.rows()}
        session.do(edits.accept(session.state, guesses, bulk=True))
        session.settle()
        assert sum(row.source == Origin.ACCEPTED for row in session.rows()) == 9
        assert len(session.trainer.model.dataset.examples) == 9
        session.document.undo()
        assert len(session.state.labels) == 9


@each_learner
def test_several_labels_go_through_learning_evaluation_and_export(tmp_path, learner):
    photos = collection(tmp_path / "photos", ["red", "blue", "green", "blue+red"], 8)
    with opened(photos) as session:
        configure(session, learner=learner, multi_label=True)
        session.teach(6)
        assert len(wrong(session)) <= 1
    assert json.loads(run("evaluate", photos, "--json").out)["auc"] > 0.95
    run("export", photos, "--csv", tmp_path / "a.csv")
    assert table((tmp_path / "a.csv").read_text())["blue+red/0.jpg"]["label"] == "blue|red"
    run("export", photos, "--folders", tmp_path / "copies")
    assert all((tmp_path / "copies" / name / "blue+red/0.jpg").exists() for name in ("red", "blue"))
    shutil.rmtree(photos / ".milstudio")
    options = ("--multi-label", "--features", "classic", "--learner", learner)
    run("train", photos, "--labels", tmp_path / "a.csv", *options, "-o", tmp_path / "m")
    row = run("predict", tmp_path / "m", photos).rows["blue+red/0.jpg"]
    assert row["label"] in ("red", "blue")
    assert row["labels"] == "blue|red"


def test_a_model_sorts_another_folder_and_learns_on_without_the_first(tmp_path, monkeypatch):
    with opened(collection(tmp_path / "first")) as session:
        session.teach(4)
        save_model(tmp_path / "m", session.dataset(), session.store)
    shutil.rmtree(tmp_path / "first")
    second = collection(tmp_path / "second", ["red", "blue", "yellow"], 4, seed=100)
    with opened(second) as session:
        model = restore_examples(read_model(tmp_path / "m"), session.store)
        cache_examples(model, session.store)
        for _ in range(2):
            session.do(borrow(session.state, model))
        session.settle()
        assert len(session.state.photos) == 24
        assert wrong(session).keys() == {f"yellow/{number}.jpg" for number in range(4)}
        session.label("yellow", "yellow/0.jpg", "yellow/1.jpg")
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "empty cache"))
    with opened(second) as session:
        assert not wrong(session)
    assert "14 photos of 4 classes" in run("train", second, "-o", tmp_path / "more").err


def test_a_mark_is_saved_and_survives_new_segmentation_settings(tmp_path):
    def value(session):
        photo, model = session.photo("red/9.jpg"), session.trainer.map_model
        return model.maps(model.dataset.analysis(photo), photo).at(session.class_id("red"), 0.3, 0.5)

    save(collection(tmp_path) / "red/9.jpg", scene("red", 9, at=(0.3, 0.5)))
    with opened(tmp_path) as session:
        session.teach()
        assert value(session) > 0.5
        mark = Object(session.class_id("red"), 0.3, 0.5, present=False)
        session.do(object_edits.set_objects(session.state, session.photo("red/9.jpg"), [mark], "mark"))
    with opened(tmp_path) as session:
        configure(session, features=FeatureSettings("classic", 5, (0, 10, 0, 0)))
        assert value(session) == 0
        assert {len(own.features) for own in session.frames.values()} == {5}


@pytest.mark.parametrize("with_weights", [False, pytest.param(True, marks=pytest.mark.weights)])
def test_switching_features_keeps_the_labels(tmp_path, monkeypatch, with_weights):
    if not with_weights:
        monkeypatch.setattr(Weights, "find", lambda *_: None)
    with opened(collection(tmp_path, ["red", "blue"], 3, seed=300 + 10 * with_weights)) as session:
        session.teach(2)
        before = labels_of(session.state)
        configure(session, features=FeatureSettings("deep"))
        assert bool(session.indexer.weights_fault) != with_weights
        assert {own.features.shape[1] for own in session.frames.values()} <= {384}
        assert labels_of(session.state) == before
        configure(session, features=FeatureSettings("classic"))
        assert not wrong(session)


@each_learner
def test_the_bars_and_the_reasons_come_from_one_computation(tmp_path, learner):
    with opened(collection(tmp_path, ["red", "blue", "green"])) as session:
        configure(session, learner=learner)
        session.label("red", "red/0.jpg", "red/1.jpg", "red/2.jpg")
        session.label("blue", "blue/0.jpg", "blue/1.jpg", "red/3.jpg")
        session.label("green", "green/0.jpg")
        session.settle()
        for path, name, alone in (("green/0.jpg", "green", True), ("red/3.jpg", "red", False)):
            photo = session.photo(path)
            reasons = session.trainer.model.explain(photo, session.frames[photo])
            assert (reasons.alone, reasons.held_out) == (alone, not alone)
            assert max(reasons.scores, key=reasons.scores.get) == session.class_id(name)
            assert all(
                session.state.labels[key][0].class_id == session.class_id(name)
                for key, _ in reasons.evidence.most_common(1)
            )


@pytest.mark.parametrize("live", [True, False])
def test_no_model_or_score_outlives_its_labels(tmp_path, live):
    with opened(collection(tmp_path)) as session:
        trainer = session.trainer
        session.teach(1)
        trainer.live, green = live, session.class_id("green")
        (tmp_path / "green/0.jpg").unlink()
        session.look_again()
        assert len(trainer.predictions.class_ids) == 2
        assert all(
            green not in held.class_ids
            for held in (trainer.predictions, trainer.model, trainer.map_model)
            if held
        )
        session.do(edits.clear_labels(session.state, list(session.state.labels)))
        session.settle()
        assert (len(trainer.predictions), trainer.model, trainer.map_model) == (0, None, None)


def test_a_photo_that_is_accepted_and_missing_is_counted_once(tmp_path):
    with opened(collection(tmp_path, ["red", "blue"], 3)) as session:
        session.teach(1)
        guesses = {session.photo(f"red/{n}.jpg"): (session.class_id("red"),) for n in (1, 2)}
        session.do(edits.accept(session.state, guesses, bulk=True))
        (tmp_path / "red/1.jpg").unlink()
        session.look_again()
        assert session.counts() == Counts(photos=5, labelled=2, accepted=1, missing=1)


def test_a_new_file_does_not_cancel_an_order_that_is_on_its_way(tmp_path, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr("milstudio.review.suggested", lambda *given: go.wait(60) and given[2][::-1])
    with opened(collection(tmp_path, ["red"], 3)) as session:
        session.browsing.arrange(order=Order.SUGGESTED)
        save(tmp_path / "red/00.jpg", scene("red", 50))
        session.rescan()
        session.until(lambda: len(session.state.photos) == 4)
        go.set()
        session.settle()
        assert [session.state.photos[key].path[4:-4] for key in session.browsing.photos] == [
            "2",
            "1",
            "0",
            "00",
        ]


def test_quick_labels_on_many_examples_settle_to_a_fresh_fit(tmp_path):
    with opened(shutil.copytree(shipped("sample_images"), tmp_path / "photos")) as session:
        configure(session, features=FeatureSettings("deep"))
        photos = session.state.own_photos()
        names = {photo.id: [photo.path.partition("/")[0]] for photo in photos[::3]}
        session.do(edits.label_by_name(session.state, names, Origin.PERSON, "label"))
        session.settle()
        for photo in photos[1::20]:
            session.label("another", photo.path)
            session.until(lambda: not session.scheduler.busy(Job.LEARN))
        session.settle()
        fresh, ids = PhotoModel(session.dataset()), [photo.id for photo in photos]
        assert session.trainer.revision == fresh.revision
        shown = session.trainer.predictions.decide(ids).probabilities
        assert shown == pytest.approx(fresh.predict().decide(ids).probabilities, abs=1e-3)


def test_reopening_predicts_only_what_has_changed(tmp_path, monkeypatch):
    root, predicted, predict = collection(tmp_path), [], Sorter.predict
    with opened(root) as session:
        session.teach()
        verdicts = session.verdicts()
    monkeypatch.setattr(Sorter, "predict", lambda *given: predicted.extend(given[1]) or predict(*given))
    with opened(root) as session:
        assert session.trainer.revision == session.dataset().revision
        assert (session.verdicts(), predicted) == (verdicts, [])
        session.label("red", "red/4.jpg")
        session.settle()
        assert set(predicted) == set(session.frames)
