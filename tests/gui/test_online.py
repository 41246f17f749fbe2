import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from milstudio.demo import READINGS, Scenario, script
from milstudio.gui.online.verdict import VerdictView
from milstudio.models import PhotoModel


def library_count(view, learner, taught):
    """Of a model that is fitted afresh: the held-out photos that are right, and all of them."""
    predictions = PhotoModel(view.lecture.cast.dataset(learner, taught)).predict()
    roles = [role for role in view.roles if role.of.id in taught]
    right = [predictions.of(photo.id).best == role.of.id for role in roles for photo in role.held_out]
    return sum(right), len(right)


def titles(view):
    return [frame.step.title for frame in view.lecture.frames]


@pytest.fixture
def view(user, photos):
    user.open(photos)
    return user.view(2)


@pytest.mark.parametrize("scenario", [one for one in Scenario if one is not Scenario.NAMES_FIRST])
def test_each_step_shows_the_librarys_own_accuracy_and_as_many_crosses(user, scenario):
    user.window.open_demo()
    user.settle()
    before, view = user.state.copy(), user.view(2)
    view.lecture.allow_timing(False)
    user.choose(view.choices.methods, "All three" if scenario is Scenario.SLIDING else "HSR-MIL as published")
    user.choose(view.choices.scenario, scenario.value)
    assert len(view.roles) == 6
    for step in script(scenario, view.roles)[:3]:
        user.click("Step")
        user.until(lambda step=step: len(view.lecture.frames) == step.position)
        assert view.title.text().endswith(step.title)
        assert view.kernel.picture.examples == sum(map(len, step.taught.values()))
        for learner in view.lecture.methods:
            board = view.boards[learner]
            right, tested = library_count(view, learner, step.taught)
            assert board.accuracy.text() == f"{right} of {tested} right"
            assert len(board.rows.mistakes & view.lecture.cast.tests(step.taught).keys()) == tested - right
            assert {key for key, line in board.rows.lines.items() if line} == set(step.taught)
    assert user.state == before


def test_play_runs_to_the_end_and_exports_median_times(user, view, pick, tmp_path):
    user.choose(view.choices.scenario, Scenario.SLIDING.value)
    user.click("Play")
    user.until(lambda: len(view.lecture.frames) == 2)
    assert view.play.text() == "Play"
    user.settle()
    pick(tmp_path / "steps.csv")
    user.menu("Save the steps as CSV")
    user.settle()
    rows = list(csv.DictReader((tmp_path / "steps.csv").read_text().splitlines()))
    assert [row["action"] for row in rows] == ["Taught fish and tool", "Taught windmill, forgot fish"]
    readings = view.lecture.frame.outcomes["combined"].readings
    assert len(readings) == READINGS
    assert float(rows[-1]["update_ms"]) == pytest.approx(1000 * np.median(readings, axis=0)[0], abs=1e-3)
    pick(tmp_path / "plots.png")
    user.menu("Save the plots as PNG")
    user.settle()
    with Image.open(tmp_path / "plots.png") as plots:
        assert np.ptp(plots) > 100
    for plot in (view.charts.accuracy, view.charts.time):
        assert plot.area.across.title and plot.area.up.title and plot.area.lines
    user.click("Reset")
    assert titles(view) == []


def test_quick_steps_each_get_their_row(user, view):
    user.press(Qt.Key.Key_PageDown)
    user.press(Qt.Key.Key_PageDown)
    view.shelf.buttons[0].click()
    user.settle()
    assert titles(view) == ["Taught fish and tool", "Taught windmill", "Forgot fish"]


def test_undo_takes_back_a_step_and_never_a_label(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    labels, view = user.labels(), user.view(2)
    user.click("Step")
    user.settle()
    user.menu("Undo step")
    assert titles(view) == []
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert user.labels() == labels
    user.menu("Redo step")
    user.settle()
    assert titles(view) == ["Taught fish and tool"]


def test_labelling_in_sort_keeps_the_steps_until_a_reset(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    view = user.view(2)
    user.click("Step")
    user.view(0)
    user.teach("windmill", count=1)
    user.view(2)
    assert (titles(view), len(view.roles)) == (["Taught fish and tool"], 2)
    assert view.note.isVisible()
    user.click("Reset")
    user.settle()
    assert (titles(view), len(view.roles), view.note.isVisible()) == ([], 3, False)
    user.click("Back")
    assert (titles(view), len(view.roles), view.note.isVisible()) == (["Taught fish and tool"], 2, True)


def test_every_way_to_start_again_can_be_undone_with_its_choices(user, view):
    def shown():
        choices = (
            view.choices.scenario.currentText(),
            view.choices.methods.currentText(),
            view.choices.seed.value(),
        )
        return titles(view), view.roles, view.boards["combined"].accuracy.text(), choices

    view.lecture.allow_timing(False)
    user.click("Step")
    user.click("Step")
    user.settle()
    before = shown()
    for start_again in (
        lambda: (user.click("Reset"), user.click("Reset")),
        lambda: user.choose(view.choices.scenario, Scenario.SLIDING.value),
        lambda: user.choose(view.choices.methods, "All three"),
        lambda: (view.choices.seed.stepUp(), view.choices.seed.stepUp()),
    ):
        start_again()
        assert titles(view) == []
        user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
        user.settle()
        assert shown() == before
    user.menu("Redo reset")
    user.settle()
    assert (titles(view), view.choices.seed.value()) == ([], 2)
    assert view.roles != before[1]


def test_a_presentation_is_full_screen_in_large_type_and_steps_back(user, view):
    before = view.title.fontMetrics().height()
    user.click("Present")
    assert user.window.isFullScreen()
    assert not user.workspace.tabs.isVisible()
    assert view.title.fontMetrics().height() > before
    for key in (Qt.Key.Key_PageDown, Qt.Key.Key_PageDown, Qt.Key.Key_PageUp):
        user.press(key)
        user.settle()
    assert titles(view) == ["Taught fish and tool"]
    user.press(Qt.Key.Key_Escape)
    assert not user.window.isFullScreen()
    assert view.title.fontMetrics().height() == before


def test_a_held_out_photo_opens_with_its_map_and_reasons(user, view):
    user.click("Step")
    user.settle()
    rows, photo = view.boards["combined"].rows, view.roles[1].held_out[0]
    user.until(lambda: rows._place(photo.id) == rows.boxes[photo.id])
    user.click_at(rows, rows.boxes[photo.id].center())
    user.settle()
    shown = user.dialog().findChild(VerdictView)
    assert shown.headline.text().startswith("tool, ")
    assert view.roles[1].of.id in shown.verdict.maps
    assert shown.verdict.reasons.evidence.most_common(1)[0][0] in view.roles[1].first()
    user.dialog().close()


def test_one_example_is_forgotten_and_taught_by_hand(user, view):
    user.click("Step")
    user.settle()
    examples, (photo, *others) = view.shelf.examples[0], view.roles[0].first()
    user.click_at(examples, examples.boxes()[0].center())
    user.click("Forget this example")
    user.settle()
    assert list(examples.taught) == others
    assert photo not in view.lecture.frame.outcomes["combined"].model.dataset.labelled
    user.click("Teach this example")
    user.settle()
    user.dialog().close()
    assert titles(view)[1:] == ["Forgot one example of fish", "Taught one example of fish"]


def test_teaching_a_class_lights_the_instances_of_the_positive_bag(user, view):
    user.click("tool\n")
    view.tabs.setCurrentIndex(1)
    user.settle()
    assert view.bags.class_box.currentText() == "fish"
    assert [side.bag.probabilities for side in view.bags.views] == [None, None]
    user.click("Teach it")
    user.settle()
    positive, negative = (side.bag for side in view.bags.views)
    assert positive.score > 0.5 > negative.score
    assert positive.probabilities.max() > negative.probabilities.max()
    assert positive.deciding
    assert positive.graph.shape == (len(positive.probabilities),) * 2


def test_cards_and_dropped_photos_teach_forget_and_classify(user, photos, tmp_path):
    dropped = shutil.move(photos / "windmill", tmp_path / "mills")
    user.open(photos)
    view = user.view(2)
    rows, (fish, tool) = view.boards["combined"].rows, view.roles
    for name in ("fish\n", "tool\n"):
        user.click(name)
        user.settle()
    assert set(rows.lines[tool.of.id]) <= set(tool.held_out)
    assert rows.lines[tool.of.id]
    user.click("tool\n")
    user.settle()
    assert {key for key, line in rows.lines.items() if line} == {fish.of.id}

    view.adding.drop([dropped])
    user.settle()
    assert view.title.text().endswith("Taught mills")
    view.adding.drop([dropped / "windmill7.jpg"])
    user.settle()
    assert any("mills" in one.text() for one in user.dialog().findChildren(QLabel))
    user.dialog().close()
    assert user.state.classes == {}
