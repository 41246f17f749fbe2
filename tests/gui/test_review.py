import csv
import json
import shutil

import pytest
from PIL import Image
from PySide6.QtCore import Qt

from milstudio.learners.selection.evaluation import Protocol
from milstudio.models.evaluation import evaluate_photos
from milstudio.project.records import Origin
from tests.support.commands import table


def kinds(user, count=None):
    return [name.rstrip("0123456789") for name in user.names(user.grid.photos[:count])]


def test_the_first_suggestions_are_varied_and_later_ones_unlike_the_labels(user, photos):
    user.open(photos)
    user.click("No")
    user.click("Show a varied set")
    user.settle()
    assert set(kinds(user, 3)) == {"fish", "tool", "windmill"}
    user.teach("fish", "tool")
    user.type("n")
    user.settle()
    assert kinds(user, 1) == ["windmill"]
    user.choose(user.sort.browser.order_box, "Unlike any class")
    assert kinds(user, 6) == ["windmill"] * 6


def test_filters_narrow_the_grid(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    browser = user.sort.browser
    user.choose(browser.class_box, "tool")
    assert kinds(user) == ["tool"] * 8
    user.choose(browser.show_box, "Not labelled")
    assert kinds(user) == ["tool"] * 5
    user.choose(browser.confidence_box, "80% or more")
    assert all(user.session.trainer.predictions.of(key).confidence >= 0.8 for key in user.grid.photos)
    user.choose(browser.folder_box, "fish")
    assert user.grid.photos == []
    for box in (browser.class_box, browser.show_box, browser.confidence_box):
        user.choose(box, box.itemText(0))
    user.bot.keyClicks(browser.search, "H3")
    user.until(lambda: user.names(user.grid.photos) == ["fish3"])
    assert len(user.labels()) == 9  # the digit was typed, and labelled nothing


def test_more_like_a_photo_and_a_region(user, photos):
    user.open(photos)
    user.select("windmill4")
    user.type("m")
    user.settle()
    assert kinds(user, 8) == ["windmill"] * 8
    user.press(Qt.Key.Key_Escape)
    user.settle()
    user.select("fish4")
    user.settle()
    user.click_at(user.inspector.canvas, user.inspector.canvas.photo_box().center())
    user.click("More like it")
    user.settle()
    assert kinds(user, 4) == ["fish"] * 4
    assert "a part of" in user.sort.banner.text.text()


def test_the_check_lists_only_doubted_labels_and_offers_the_likelier_class(user, photos):
    user.open(photos)
    user.take_subfolders()
    user.select("tool3")
    user.type("1")
    user.choose(user.sort.browser.order_box, "Check these labels")
    assert user.names(user.grid.photos) == ["tool3"]
    assert user.look("tool3").guess.name == "tool"
    user.type("\n")
    assert (user.labels()["tool3"], user.look("tool3").guess) == ("tool", None)


def test_new_photos_join_at_the_end_and_a_burst_is_labelled_at_once(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    before = list(user.grid.photos)
    for copy in ("a", "b"):
        shutil.copy(photos / "windmill" / "windmill2.jpg", photos / "fish" / f"{copy}.jpg")
    (photos / "fish" / "fish0.jpg").rename(photos / "tool" / "moved.jpg")
    user.until(lambda: len(user.grid.photos) == 26 and "moved" in user.labels())
    user.settle()
    assert [key for key in user.grid.photos if key in before[1:]] == before[1:]
    user.select("windmill2")
    user.type("b")
    user.settle()
    user.type("0")
    assert {name for name, given in user.labels().items() if given == "None of these"} == {
        "a",
        "b",
        "windmill2",
    }


def test_evaluation_shows_the_librarys_figures_and_opens_cells(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill", count=6)
    user.select("tool3")
    user.type("1")
    view, dataset = user.view(1), user.session.dataset()
    report = evaluate_photos(dataset, Protocol()).report
    view.details.click()
    user.settle()
    assert f"{report.accuracy:.1%} right" in view.cards["combined"].text()
    assert "right" in view.cards["conmil"].text()
    user.until(lambda: view.trust.thresholds)
    for name, percent in (("fish", 50), ("tool", 49), ("windmill", 50)):
        view.trust.thresholds[user.class_id(name)].setValue(99)
        view.trust.thresholds[user.class_id(name)].setValue(percent)
    user.settle()
    fish, tools, windmills = (int(view.trust.table.item(row, 2).text()) for row in range(3))
    assert (bool(fish), tools, bool(windmills)) == (True, 0, True)
    assert f"{fish + windmills} unlabelled photos would be accepted" in view.trust.promise.text()
    user.click("Accept these")
    assert sum(own[0].origin is Origin.ACCEPTED for own in user.state.labels.values()) == fish + windmills
    user.click_at(view.confusion, view.confusion.cell_box(0, 1).center())
    assert user.sort.isVisible()
    assert user.names(user.grid.photos) == ["tool3"]


def test_labels_come_in_and_results_go_out(user, photos, pick, tmp_path):
    user.open(photos)
    pick(tmp_path / "in.csv").write_text(
        "File;Species\nfish0.jpg;Fisch\nfish1.jpg;Fisch\ntool0.jpg;Gerät\nnope.jpg;x\n", "cp1252"
    )
    user.menu("Import labels")
    user.confirm_import()
    user.settle()
    pick(tmp_path / "out.csv")
    user.export("Table of photos")
    rows = {
        row["path"]: row for row in csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    }
    assert [(rows[p]["label"], rows[p]["source"]) for p in ("tool/tool0.jpg", "fish/fish5.jpg")] == [
        ("Gerät", "table"),
        ("Fisch", "prediction"),
    ]

    pick(photos / "sorted")
    user.export("Copies in class folders")
    assert (photos / "sorted/Fisch/fish/fish0.jpg").read_bytes() == (photos / "fish/fish0.jpg").read_bytes()
    pick(tmp_path / "masks")
    user.export("Saliency masks")
    with (
        Image.open(tmp_path / "masks/Fisch/fish/fish5.jpg.png") as mask,
        Image.open(photos / "fish/fish5.jpg") as photo,
    ):
        assert mask.size == photo.size
    user.export("Keywords in XMP")
    assert "Gerät" in (photos / "tool/tool0.jpg.xmp").read_text("utf-8")
    user.menu("Rescan")
    user.settle()
    assert len(user.state.own_photos()) == 24


def test_a_model_sorts_another_folder_and_learns_on_there(user, photos, pick, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    for path in [*photos.glob("*/*[5-7].jpg"), photos / "windmill" / "windmill0.jpg"]:
        path.rename(other / path.name)
    user.open(photos)
    user.teach("fish", "tool")
    pick(tmp_path / "model.mil")
    user.menu("Save model")
    user.settle()
    user.open(other)
    shutil.rmtree(photos)
    user.menu("Open a model here")
    user.settle()
    assert (user.predicted("fish6"), user.predicted("tool6")) == ("fish", "tool")
    assert len(user.grid.photos) == 10
    user.teach("windmill", count=1)
    assert user.predicted("windmill7") == "windmill"


@pytest.mark.parametrize("method", ["Combined", "HSR-MIL as published", "ConMIL as published"])
def test_a_wrong_label_is_scored_by_the_other_labels(user, photos, method):
    user.open(photos)
    user.set_method(method)
    user.teach("fish", "tool", count=5)
    user.select("tool7")
    user.type("1")
    user.select("tool7")
    user.settle()
    assert user.inspector.scores.rows[0][0].name == "tool"
    assert "Scored by the other labels" in user.inspector.caption.text()


def test_accepted_predictions_are_counted_apart_from_labels(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.menu("Select all")
    user.press(Qt.Key.Key_Return)
    user.settle()
    assert [(row.count, row.accepted) for row in user.sort.classes.rows.values()] == [(3, 5)] * 3


def test_the_demo_writes_no_sidecars_into_the_installation(user):
    user.window.open_demo()
    user.settle()
    user.export("Keywords in XMP")
    assert "part of the installed app" in user.dismiss()


def test_the_window_says_how_many_labels_it_learns_from_and_tests(user, photos, monkeypatch):
    monkeypatch.setattr("milstudio.models.dataset.MOST_EXAMPLES", 7)
    user.open(photos)
    user.teach("fish", "tool", count=4)
    user.teach("windmill", count=1)
    user.until(lambda: "learning from 7 of 9" in user.workspace.status.summary.text())
    report = user.view(1).results["combined"].report
    assert (report.untested.tolist(), report.accuracy) == ([False, False, True], 1)


def test_accepted_photos_are_ordered_by_doubt_checked_against_the_model_and_spot_checked(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Select all")
    user.type("\n")
    browser, confidence = user.sort.browser, lambda key: user.state.labels[key][0].confidence
    user.choose(browser.show_box, "Accepted in bulk")
    user.choose(browser.order_box, "Least sure")
    assert (len(user.grid.photos), set(kinds(user, 3))) == (18, {"windmill"})
    sure = confidence(user.id("fish5"))
    assert user.look("fish5").doubt == ("" if sure >= 0.9 else f"{sure:.0%}")
    user.choose(browser.confidence_box, "80% or more")
    assert (
        0
        < len(user.grid.photos)
        == sum(confidence(key) >= 0.8 for key in user.state.labels if confidence(key))
    )
    user.until(lambda: f"{len(user.grid.photos)} of 24 photos shown" in user.workspace.status.counts)
    user.choose(browser.confidence_box, "Any confidence")
    user.teach("windmill")
    user.choose(browser.order_box, "Check these labels")
    assert sorted(user.names(user.grid.photos)) == [f"windmill{number}" for number in range(3, 8)]

    user.choose(browser.order_box, "Name")
    user.menu("Spot check")
    for kind in kinds(user):
        user.type("3" if kind == "windmill" else "\n")
    user.until(lambda: "5 wrong in 15 of 15 checked" in user.sort.banner.text.text())
    assert "33% (95% interval 15% to 58%)" in user.sort.banner.text.text()


def test_an_export_takes_the_chosen_photos_and_labels_and_previews_them(user, photos, pick, tmp_path):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.choose(user.sort.browser.class_box, "tool")
    target = pick(tmp_path / "out.csv")
    assert user.export("Table of photos", photos=1, labels="Only") == "3 photos: 3 labelled\n\ntool 3"
    assert list(table(target.read_text())) == [f"tool/tool{number}.jpg" for number in range(3)]
    user.select("tool5")
    target = pick(tmp_path / "out.json")
    assert user.export("COCO", photos=2).startswith("1 photo: 1 predicted")
    assert [image["file_name"] for image in json.loads(target.read_text())["images"]] == ["tool/tool5.jpg"]


def test_because_of_shows_only_examples_of_the_predicted_class(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill", count=2)
    for name in ("fish5", "tool5", "windmill5", "tool6"):
        user.select(name)
        user.settle()
        assert {card.caption[:-1] for card in user.inspector.reasons.evidence.cards} == {user.predicted(name)}
