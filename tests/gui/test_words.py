from pathlib import Path

import pytest
from PySide6.QtWidgets import QLineEdit

from milstudio import Collection
from milstudio.demo.scenarios import Scenario, script
from milstudio.features.backbones.weights import Weights
from milstudio.gui.words.switch import WordsSwitch
from milstudio.project import edits
from tests.support.words import Towers


@pytest.fixture
def towers(monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda *_: Path("at hand"))
    return Towers(monkeypatch)


def flip(user):
    user.window.findChild(WordsSwitch).click()
    user.settle()


def name(user, *names):
    for one in names:
        user.workspace.shared.edit(edits.add_class, one)
    user.settle()


def test_names_sort_at_once_and_labels_take_over(user, photos, towers):
    user.open(photos)
    assert not user.sort.browser.words.isVisible()
    flip(user)
    name(user, "fish", "tool", "007")
    rows = user.sort.classes.rows
    user.until(lambda: rows[user.class_id("fish")].counts.startswith("name only, "))
    assert (user.predicted("fish5"), user.predicted("tool5")) == ("fish", "tool") and not user.state.labels
    assert "3 classes are known by name only" in user.sort.banner.text.text()
    assert user.class_id("fish") in user.inspector.loader.explanation.maps
    user.class_menu("007", "Describe")
    user.dialog().findChild(QLineEdit).setText("a tower with sails")
    user.dialog().accept()
    user.window.activateWindow()
    user.teach("fish", "tool", count=2)
    assert user.predicted("windmill5") == "007"
    user.until(lambda: "bear out its name" in user.sort.classes.rows[user.class_id("fish")].note)
    assert "“007” is known by name only, and could not be tested" in user.view(1).note.text()
    user.view(0)
    flip(user)
    assert user.session.trainer.predictions.class_ids == (user.class_id("fish"), user.class_id("tool"))
    user.menu("Undo")
    user.settle()
    assert user.window.findChild(WordsSwitch).isChecked() and user.predicted("windmill5") == "007"


def test_the_results_of_a_search_can_be_labelled(user, photos, towers):
    user.open(photos)
    flip(user)
    user.sort.browser.words.setFocus()
    user.type("underwater\n")
    user.until(lambda: "underwater" in user.sort.banner.text.text())
    first = user.names(user.grid.photos[:3])
    assert all(one.startswith("fish") for one in first)
    user.select(first[0])
    user.type("/fish\n")
    assert user.labels() == {first[0]: "fish"}
    user.click("Back to all")
    user.settle()
    assert not user.sort.browser.words.text() and user.names(user.grid.photos[:2]) == ["fish0", "fish1"]


def test_the_switch_asks_with_the_size_and_stays_off_without_the_network(user, photos, monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda *_: None)
    user.open(photos)
    flip(user)
    assert "815 MB" in user.messages()[0]
    user.click("Download")
    user.settle()
    assert "Words need one download" in user.dismiss()
    assert not (user.window.findChild(WordsSwitch).isChecked() or user.state.settings.features.words)


def test_a_new_name_asks_for_weights_that_have_gone(user, photos, towers):
    user.open(photos)
    flip(user)
    towers.gone = {"text"}
    name(user, "never seen", "nor this")
    user.until(lambda: "815 MB" in user.sort.banner.text.text())
    user.click("Turn words off")
    user.until(lambda: "815 MB" not in user.sort.banner.text.text())


def test_a_model_brings_its_names_and_none_of_its_guesses(user, photos, towers, pick, tmp_path):
    Collection(photos, {}, classes=["fish", "tool"]).fit().save(pick(tmp_path / "names.mil"))
    user.open(photos)
    user.menu("Open a model here")
    user.settle()
    assert user.predicted("tool5") == "tool" and len(user.state.photos) == 24 and not user.state.labels


def test_the_online_view_learns_from_names_first(user, photos, towers):
    user.open(photos)
    flip(user)
    view = user.view(2)
    user.choose(view.choices.scenario, Scenario.NAMES_FIRST.value)
    for step, examples in zip(script(Scenario.NAMES_FIRST, view.roles), (0, 0, 3), strict=False):
        user.click("Step")
        user.until(lambda step=step: len(view.lecture.frames) == step.position)
        assert sum(map(len, step.taught.values())) == examples
        assert view.boards["combined"].accuracy.text().endswith(" right")
        assert view.boards["combined"].rows.mistakes.isdisjoint(view.lecture.cast.tests(step.taught))
    for status in ("name it", "name only", "4 taught"):
        view.shelf.buttons[0].click()
        user.until(lambda status=status: view.shelf.buttons[0].text().endswith(f"\n{status}"))
