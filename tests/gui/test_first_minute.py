from unittest import mock

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLabel, QSlider

from milstudio.cli import main
from milstudio.demo import DEMOS
from milstudio.features.backbones.weights import Weights
from milstudio.gui.app.manual import Manual


def texts(user):
    return [one.text() for kind in (QLabel, QAbstractButton) for one in visible(user, kind)]


def visible(user, kind):
    return [one for one in user.window.findChildren(kind) if one.isVisible()]


def says(user, text):
    user.until(lambda: any(text in one for one in texts(user)))


@pytest.mark.parametrize("demo", [DEMOS["samples"], DEMOS["scenes"]], ids=lambda demo: demo.name)
def test_a_demo_opens_on_a_map_and_computes_predictions_that_are_nearly_all_right(user, demo, monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda *_: None)
    user.window.open_demo(demo)
    user.settle()
    state, predictions = user.state, user.session.trainer.predictions
    tested = [p for p in state.own_photos() if p.id not in state.labels]
    tested = [p for p in tested if p.path.split("/")[0] in demo.seeds]
    wrong = [p.path for p in tested if not p.path.startswith(state.classes[predictions.of(p.id).best].name)]
    assert len(wrong) <= 1 < len(tested)
    assert demo.opens not in wrong
    assert state.photos[user.inspector.canvas.layers.explanation.photo].path == demo.opens
    assert user.inspector.canvas.layers.saliency is not None
    says(user, demo.about)
    assert demo.left_to_add in [role.of.name for role in user.view(2).roles]


def test_the_first_screen_explains_its_controls_and_keeps_the_method_one_click_away(user):
    user.window.open_demo()
    user.settle()
    assert not [text for text in texts(user) if "MIL" in text or "Deciding part" in text]
    controls = [one for kind in (QSlider, QComboBox) for one in visible(user, kind)]
    assert controls
    assert all(one.toolTip() for one in controls)
    user.click("Details")
    says(user, "Deciding part: bird")


def test_every_view_fits_1024_by_768_with_its_buttons_whole(user):
    user.window.open_demo()
    user.settle()
    user.window.resize(1024, 700)
    for tab in range(4):
        user.view(tab)
        assert user.window.size().toTuple() == (1024, 700)
        cut = [b.text() for b in visible(user, QAbstractButton) if b.width() < b.minimumSizeHint().width()]
        assert cut == []


def test_the_tour_waits_for_a_label_a_new_class_and_its_forgetting(user):
    user.window.open_demo()
    user.settle()
    user.click("Take the tour")
    says(user, "1 of 7")
    user.press(Qt.Key.Key_Return)
    says(user, "2 of 7")
    assert user.labels()["chicken"] == "bird"
    user.click("Next")
    user.type("/windmill\n")
    says(user, "4 of 7")
    user.menu("Undo")  # which is no forgetting
    user.menu("Redo")
    user.settle()
    assert user.sort.banner.text.text().startswith("4 of 7")
    assert user.predicted("windmill3") == "windmill"
    user.class_menu("windmill", "Forget")
    says(user, "5 of 7")
    user.click("Next")
    says(user, "6 of 7")
    user.click("Next")
    user.click("Finish")
    says(user, "never seen a windmill")


def test_the_manual_opens_follows_links_and_searches(user):
    user.menu("Manual")
    manual = user.window.findChild(Manual)
    assert manual.page.name == "archive.md"
    manual.follow(QUrl("../commands.md#evaluate"))
    assert "--folds" in manual.text.toPlainText()
    manual.search.setText("darktable")
    found = [manual.pages.item(row) for row in range(manual.pages.count())]
    assert 0 < sum(not item.isHidden() for item in found) < len(found)
    manual.close()


@pytest.mark.parametrize(("arguments", "name"), [(["--demo"], "samples"), (["--demo", "scenes"], "scenes")])
def test_the_flag_opens_the_demo_that_it_names(arguments, name):
    with (
        mock.patch.multiple("milstudio.gui.app.launch", application=mock.MagicMock(), signal=mock.Mock()),
        mock.patch("milstudio.gui.app.faults.catch_unexpected"),
        mock.patch("milstudio.gui.app.window.MainWindow") as window,
    ):
        main(arguments)
    window.return_value.open_demo.assert_called_once_with(DEMOS[name])
