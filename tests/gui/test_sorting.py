import threading

import numpy as np
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QCheckBox, QLabel, QLineEdit, QSpinBox

from milstudio.files.places import shipped
from milstudio.live.scheduler import Job
from milstudio.project.records import Origin

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def test_the_samples_are_labelled_sorted_extended_and_reopened(user):
    user.open(shipped("sample_images"))
    assert len(user.grid.photos) == 132
    for photo, name, key in (("fish1", "fish", "1"), ("hammer", "tool", "2")):
        user.select(next(n for n in user.names(user.grid.photos) if n.startswith(photo)))
        user.type(f"/{name}\n{key * 3}")
    user.settle()
    assert sorted(user.labels().values()) == ["fish"] * 4 + ["tool"] * 4
    assert (user.predicted("fish20"), user.predicted("wrench")) == ("fish", "tool")

    user.select("fish20")
    user.settle()
    maps = user.inspector.loader.explanation.maps
    assert maps.values(user.class_id("fish")).max() > 0.5 > maps.values(user.class_id("tool")).max()
    assert user.inspector.canvas.layers.saliency is not None
    user.type("sr")
    assert user.inspector.canvas.layers.saliency is None
    assert user.inspector.canvas.layers.outlines

    user.select("windmill1")
    user.type("/windmill\n3")
    user.settle()
    assert user.predicted("windmill12") == "windmill"
    user.class_menu("windmill", "Forget")
    assert user.predicted("windmill12") in ("fish", "tool")  # at once, before any worker has run
    user.press("z", CONTROL)
    user.settle()
    assert user.predicted("windmill12") == "windmill"

    labels, classes = user.labels(), dict(user.state.classes)
    user.quit()
    user.launch()
    user.open(shipped("sample_images"))
    assert (user.labels(), user.state.classes) == (labels, classes)
    assert user.predicted("windmill12") == "windmill"
    assert not (shipped("sample_images") / ".milstudio").exists()


def test_the_demo_leaves_one_class_to_add_and_starts_afresh(user):
    for _ in range(2):
        user.window.open_demo()
        user.settle()
        assert [one.name for one in user.state.ordered_classes()] == [
            "bird",
            "fish",
            "mammal",
            "monument",
            "tool",
        ]
        assert "windmill" in user.sort.banner.text.text()
        user.select("windmill1")
        user.type("/windmill\n")


def test_fast_keys_during_training_land_on_the_right_photos(user, photos):
    user.open(photos)
    user.teach("fish", "tool", count=1)
    order, expected = list(user.grid.photos), {}
    for _ in range(3):
        user.select("fish0")
        keys = np.random.default_rng(len(expected)).choice(["1", "2"], len(order))
        user.type("".join(keys))
        expected = {
            name: "fish" if key == "1" else "tool" for name, key in zip(user.names(order), keys, strict=True)
        }
    user.settle()
    assert user.labels() == expected
    assert user.grid.photos == order


def test_a_selection_is_labelled_cleared_undone_and_redone(user, photos):
    user.open(photos)
    user.select("fish1")
    user.select("fish3", SHIFT)
    user.type("/fish\n")
    three = dict.fromkeys(("fish1", "fish2", "fish3"), "fish")
    assert user.labels() == three
    assert user.names(user.grid.selected()) == ["fish4"]
    user.press("a", CONTROL)
    user.press(Qt.Key.Key_Delete)
    assert user.labels() == {}
    user.press("z", CONTROL)
    assert user.labels() == three
    user.press("z", CONTROL)
    assert (user.labels(), user.state.classes) == ({}, {})
    user.press("z", CONTROL | SHIFT)
    assert user.labels() == three


def test_subfolder_names_are_offered_and_classes_can_be_edited(user, photos):
    user.open(photos)
    user.take_subfolders()
    assert len(user.labels()) == 24
    user.class_menu("tool", "Rename")
    user.dialog().findChild(QLineEdit).setText("<b>x</b>")
    user.click("Rename")
    assert user.labels()["tool0"] == "<b>x</b>"
    assert all(
        one.textFormat() == Qt.TextFormat.PlainText
        for one in user.sort.findChildren(QLabel)
        if "<b>" in one.text()
    )
    user.class_menu("fish", "Change colour")
    user.dialog().setCurrentColor("#123456")
    user.dialog().accept()
    assert user.state.classes[user.class_id("fish")].colour == "#123456"
    user.click("+ Add class")
    user.dialog().findChild(QLineEdit).setText("Fish ")
    user.click("Add")
    assert "already a class" in user.dismiss()
    user.class_menu("windmill", "fish")  # Merge into
    assert list(user.labels().values()).count("fish") == 16


def test_enter_accepts_one_as_a_label_and_many_as_bulk(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.select("fish5")
    user.type("\n")
    user.select("tool4")
    user.select("tool6", SHIFT)
    user.type("\n")
    origins = {name: user.state.labels[user.id(name)][0].origin for name in ("fish5", "tool5")}
    assert origins == {"fish5": Origin.PERSON, "tool5": Origin.ACCEPTED}
    user.settle()
    assert user.id("tool5") not in user.session.trainer.model.dataset.examples
    before = len(user.labels())
    user.menu("Accept predictions above")
    user.click("Accept")
    assert len(user.labels()) > before
    user.menu("Undo accept")
    assert len(user.labels()) == before


def test_a_region_is_corrected_and_the_mark_outlives_new_regions(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    fish, canvas = user.class_id("fish"), user.inspector.canvas

    def brightness(name):
        user.select(name)
        user.settle()
        return user.inspector.loader.explanation.maps.draw(fish) / 255

    other, own = brightness("fish6"), brightness("fish5")
    y, x = np.argwhere(own == own.max())[len(np.argwhere(own == own.max())) // 2]
    box = canvas.photo_box()
    user.click_at(
        canvas,
        box.topLeft()
        + QPointF(box.width() * (x + 0.5) / own.shape[1], box.height() * (y + 0.5) / own.shape[0]),
    )
    user.click("This is not")
    (mark,) = user.state.objects[user.id("fish5")]
    assert brightness("fish5")[int(mark.y * own.shape[0]), int(mark.x * own.shape[1])] == 0
    assert not np.allclose(brightness("fish6"), other, atol=0.01)

    user.workspace.learning.networks.use_classic()
    user.settle()
    assert brightness("fish5")[int(mark.y * own.shape[0]), int(mark.x * own.shape[1])] == 0
    user.menu("Undo change settings")
    user.menu("Undo mark")
    assert user.state.objects == {}


def test_both_learners_explain_themselves(user, photos, pick, tmp_path):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.set_method("HSR-MIL as published")
    user.select("tool6")
    user.settle()
    user.click("Details")
    reasons = user.inspector.reasons
    ((best, _),) = user.inspector.loader.explanation.reasons.evidence.most_common(1)
    assert user.session.state.labels[best][0].class_id == user.class_id("tool")
    assert reasons.votes.text().startswith("Residuals: tool")
    reasons.graph.click()
    assert user.inspector.canvas.layers.graph.shape == (12, 12)
    user.click_at(reasons.evidence, reasons.evidence.boxes()[0].center())
    assert user.grid.selected() == [best]

    user.set_method("ConMIL as published")
    assert type(user.session.trainer.model.sorter.scorers["whole"].fitted.learner).__name__ == "ConMIL"
    assert user.predicted("windmill7") == "windmill"
    reasons.numbers.click()
    user.settle()
    assert len(user.inspector.canvas.layers.numbers) == 12
    assert all(strip.cards for strip in (reasons.similar, reasons.strongest, reasons.pairs))
    reasons.setCurrentIndex(reasons.count() - 1)
    user.settle()
    assert reasons.maps.cards[0].caption == "tool"
    assert len(reasons.maps.cards) == 3
    pick(tmp_path / "overlay.png")
    user.menu("Save the overlay")
    user.settle()
    with Image.open(tmp_path / "overlay.png") as saved:
        assert max(saved.size) >= 900


def test_several_labels_and_a_margin_are_set_in_the_dialog(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Settings")
    settings = user.dialog()
    settings.findChild(QCheckBox).setChecked(True)
    next(box for box in settings.findChildren(QSpinBox) if box.prefix() == "bottom ").setValue(20)
    user.click("Details")
    user.click("Apply and tune")
    user.workspace.session.scheduler.cancel(Job.TASK)
    user.workspace.learning.networks.use_classic()
    user.select("windmill0")
    user.type("12")
    user.select("windmill1")
    user.type("10")
    user.settle()
    assert (user.labels()["windmill0"], user.labels()["windmill1"]) == ("fish, tool", "None of these")
    assert user.inspector.loader.explanation.analysis.parts.part_at(0.5, 0.9) is None
    assert user.session.trainer.model.sorter.scorers["whole"].fitted.learner.training_.multi_label


def test_without_live_training_waits_for_the_button_and_tune_reports(user, photos):
    user.open(photos)
    user.menu("Learn after every label")
    user.teach("fish", "tool")
    assert user.predicted("fish7") is None
    user.click("Train now")
    user.settle()
    assert user.predicted("fish7") == "fish"
    user.menu("Tune")
    user.settle()
    assert "sharpness" in user.workspace.status.summary.text()


def test_the_main_thread_never_decodes_or_trains(user, photos, monkeypatch):
    from milstudio.learners.base import Learner

    threads = set()
    for owner, name in ((Image, "open"), (Learner, "_update")):
        original = getattr(owner, name)
        monkeypatch.setattr(
            owner,
            name,
            lambda *a, original=original, **k: (threads.add(threading.current_thread()), original(*a, **k))[
                1
            ],
        )
    user.open(photos)
    user.teach("fish", "tool")
    user.view(1)
    user.view(2).step()
    user.settle()
    assert threads
    assert threading.main_thread() not in threads


def test_typing_completes_the_start_of_a_name_and_adds_any_other(user, photos):
    user.open(photos)
    user.select("fish0")
    user.type("/sunfish\n/sun\n/fish\n")
    assert user.labels() == {"fish0": "sunfish", "fish1": "sunfish", "fish2": "fish"}
