"""What the window shows at first, and what is one click away."""

import itertools
import shutil
import threading

import numpy as np
import pytest
from PIL import ImageQt
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QAbstractButton

from milstudio.demo import DEMOS
from milstudio.files import shipped
from milstudio.gui.actions.export_dialog import ExportDialog
from milstudio.gui.app.manual import Manual
from milstudio.live import indexer
from milstudio.project import BurstMode
from milstudio.review import Order, spotlight
from tests.gui.clipping import clipped
from tests.support.photos import save
from tests.support.survey import survey

LEFT = Qt.MouseButton.LeftButton


def test_the_spotlight_leaves_what_decides_untouched():
    values = np.zeros((90, 90), np.uint8)
    values[30:60, 30:60] = 255
    alpha = spotlight(values)[..., 3]
    assert alpha[36:54, 36:54].max() == 0
    assert 0 < alpha[:20].max() < 100 < alpha[45, 28:32].max()


def test_the_demo_explains_a_photo_by_its_own_class_and_names_its_tiles(user):
    user.window.open_demo()
    user.settle()
    user.select("toucan")
    user.settle()
    assert {card.caption for card in user.inspector.reasons.evidence.cards} <= set(
        DEMOS["samples"].seeds["bird"].split()
    )
    assert user.inspector.reasons.evidence.cards
    assert user.grid.accessibleDescription().startswith("bird/toucan.jpg. Predicted as bird")
    user.until(lambda: user.inspector.canvas.layers.saliency is not None)
    assert user.inspector.canvas.layers.saliency.hasAlphaChannel()
    user.click("Heat")
    user.until(lambda: user.inspector.canvas.layers.saliency is not None)
    assert not user.inspector.canvas.layers.saliency.hasAlphaChannel()
    assert all(row.cover for row in user.sort.classes.rows.values())
    predictions = user.session.trainer.predictions
    for name in user.names(key for key in user.grid.photos if key not in user.state.labels):
        made = predictions.of(user.id(name))
        assert bool(user.look(name).guess.figure) == (made.unsure or made.confidence < 0.9)
    user.press(Qt.Key.Key_Space)
    user.until(
        lambda: (
            "Predicted as bird" in user.inspector.caption.text() and "mark" in user.inspector.caption.text()
        )
    )


def test_a_screen_reader_reads_the_tiles_and_selects_one(user, photos):
    def tiles():
        holder = QAccessible.queryAccessibleInterface(user.grid.viewport())
        found = (holder.child(place) for place in range(holder.childCount()))
        return {tile.text(QAccessible.Text.Name): tile for tile in found if not tile.state().invisible}

    user.open(photos)
    assert len(tiles()) == len(user.grid.visible()) > 5
    tiles()["fish/fish2.jpg. No class yet. 3 of 24"].actionInterface().doAction("Toggle")
    user.type("/trout\n")
    user.settle()
    assert user.labels() == {"fish2": "trout"}
    assert "fish/fish2.jpg. Labelled as trout. 3 of 24" in tiles()
    assert [name for name, tile in tiles().items() if tile.state().checked] == [
        user.grid.accessibleDescription()
    ]


def headings(user):
    return [user.grid.heading_of(pile).partition("  ")[0] for pile in user.grid.piles]


def test_the_demo_opens_shuffled_and_moves_into_piles(user):
    user.window.open_demo()
    user.until(lambda: user.workspace and user.grid.photos)
    folders = [user.state.photos[key].path.partition("/")[0] for key in user.grid.photos]
    assert len(set(folders[:12])) > 3
    assert headings(user) == []
    user.until(lambda: user.grid.glide)
    user.settle()
    assert headings(user) == list(DEMOS["samples"].seeds)
    assert user.sort.browser.order_box.currentData() is Order.CLASS
    assert user.names([user.grid.current]) == ["chicken"]


def test_a_demo_that_is_touched_stays_as_it_is(user):
    user.window.open_demo()
    user.until(lambda: user.workspace and user.grid.photos)
    user.bot.keyClick(user.grid, Qt.Key.Key_Right)
    before = list(user.grid.photos)
    user.settle()
    assert user.session.trainer.predictions.of(before[0])
    assert (user.grid.photos, headings(user)) == (before, [])


def test_piles_that_are_being_named_are_not_made_anew(user, tmp_path):
    shutil.copytree(shipped("sample_images") / "mammal", tmp_path / "photos")
    shutil.copy(shipped("sample_images") / "bird/owl.jpg", tmp_path / "photos")
    user.window.open_folder(tmp_path / "photos")
    user.until(lambda: user.workspace and user.grid.piles)
    user.click("Name the pile")
    pile = user.grid.selected()
    shutil.copytree(shipped("sample_images") / "tool", tmp_path / "photos", dirs_exist_ok=True)
    user.menu("Rescan")
    user.settle()
    assert user.grid.selected() == pile
    assert len(pile) > 1


def test_a_project_with_labels_opens_on_a_pile_for_each_class(user, tmp_path):
    for name in ("fish", "tool"):
        shutil.copytree(shipped("sample_images") / name, tmp_path / "photos" / name)
    user.open(tmp_path / "photos")
    user.take_subfolders()
    user.settle()
    assert headings(user) == []
    user.window.open_folder(tmp_path / "photos")
    user.until(lambda: user.workspace and user.grid.piles)
    assert headings(user) == ["fish", "tool"]


def test_evaluate_speaks_in_words_and_keeps_the_rest_behind_details(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill", count=4)
    user.select("tool3")
    user.type("1")
    view = user.view(1)
    assert view.findings.text().startswith("It takes “fish” for “tool” (1)")
    assert "label more photos of “tool”" in view.findings.text()
    assert list(view.results) == ["combined"]
    view.details.click()
    user.settle()
    assert len(view.results) == 3


def test_evaluate_keeps_its_result_while_further_photos_are_indexed(user, photos, monkeypatch):
    user.open(photos)
    user.teach("fish", "tool")
    view, finish, analyse = user.view(1), threading.Event(), indexer.analyse
    first = view.results["combined"]

    def lingering(*given):
        yield from analyse(*given)
        finish.wait(60)

    monkeypatch.setattr(indexer, "analyse", lingering)
    shutil.copy(shipped("sample_images") / "bird/owl.jpg", photos)
    user.menu("Rescan")
    user.until(lambda: len(user.session.frames) > 24)
    user.bot.wait(700)
    kept = view.results.get("combined")
    finish.set()
    assert kept is first
    user.until(lambda: view.results.get("combined") not in (None, first))


def test_with_the_background_alone_a_tile_says_unusual(user, photos):
    user.open(photos)
    user.teach("fish", count=6)
    user.class_menu("fish", "Background")
    user.settle()
    assert user.look("windmill0").guess.name == "unusual"


def test_a_plain_folder_is_offered_no_survey_exports_and_the_manual_no_internals(user, photos):
    user.open(photos)
    user.menu("Export…")
    kinds = user.dialog().findChild(ExportDialog).kind
    offered = {kinds.itemData(row) for row in range(kinds.count())}
    assert "report" in offered
    assert not offered & {"visits", "camtrap_dp", "counts"}
    user.dialog().reject()
    user.menu("Manual")
    manual = user.window.findChild(Manual)
    assert not manual.pages.findItems("Architecture", Qt.MatchFlag.MatchExactly)
    manual.follow(QUrl("../internals/glossary.md"))
    assert manual.page.name == "glossary.md"
    manual.search.setText("bag")
    manual.close()


@pytest.mark.parametrize("counting", [False, True])
def test_no_text_is_clipped_on_a_small_projector(user, tmp_path, counting):
    survey(tmp_path / "season")
    user.open_classic(tmp_path / "season")
    for name, photo in {"wild boar": "north/000-1", "roe deer": "south/000-1"}.items():
        user.select(photo)
        user.type(f"/{name}\n")
    if counting:
        user.menu("Count objects")
    user.sort.browser.set_bursts(BurstMode.SHARED)
    for text in ("Filters", "Details"):
        user.click(text)
    user.window.resize(1024, 740)
    for tab in range(4):
        user.view(tab)
        assert (user.window.size().toTuple(), clipped(user.window)) == ((1024, 740), [])


def test_a_matrix_of_20_classes_and_the_list_of_keys_fit_a_small_projector(user, tmp_path):
    for number, path in enumerate(sorted(shipped("sample_images").glob("[fm]*/*.jpg"))[:60]):
        (folder := tmp_path / f"photos/species {number // 3}").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    user.open(tmp_path / "photos")
    user.take_subfolders()
    user.window.resize(1024, 740)
    view = user.view(1)
    user.until(lambda: view.trust.headline.text().startswith("Of 60 labels"))
    assert view.confusion.width() <= view.confusion.parentWidget().width()
    user.menu("Keys")
    assert user.dialog().size().boundedTo(user.window.size()) == user.dialog().size()
    assert clipped(user.window) == []
    user.dialog().reject()


def test_the_lecture_crops_nothing_off_the_edge_of_a_photo(user, tmp_path):
    for name, number in itertools.product(("a", "b"), range(4)):
        pixels = np.random.default_rng([ord(name), number]).integers(0, 120, (100, 300, 3), np.uint8)
        pixels[:, :30] = 255, 0, 255
        save(tmp_path / f"wide/{name}/{number}.jpg", pixels)
    user.open_classic(tmp_path / "wide")
    view = user.view(2)
    view.lecture.allow_timing(False)
    view.step()
    user.settle()
    for widget in (view.shelf.examples[0], view.boards["combined"].rows):
        shown = np.asarray(ImageQt.fromqpixmap(widget.grab()).convert("RGB"), int)
        assert (np.abs(shown - (255, 0, 255)).max(axis=2) < 40).sum() > 50


def test_filters_that_are_folded_away_are_still_counted(user, photos):
    user.open(photos)
    browser = user.sort.browser
    assert not browser.folder_box.isVisible()
    user.click("Filters")
    user.choose(browser.folder_box, "fish")
    user.click("Filters")
    assert (browser.more.text(), browser.folder_box.isVisible(), len(user.grid.photos)) == (
        "Filters: 1 on",
        False,
        8,
    )


def lecture(user, demo, steps):
    user.window.open_demo(DEMOS[demo])
    user.settle()
    view = user.view(2)
    view.lecture.allow_timing(False)
    for _ in range(steps):
        view.step()
    user.settle()
    return view


def test_windmills_pass_for_monuments_look_new_and_are_taught_by_a_drag(user):
    view = lecture(user, "samples", 4)
    rows, roles = view.boards["combined"].rows, {role.of.name: role for role in view.roles}
    windmills = roles["windmill"].held_out
    assert set(windmills) <= set(rows.lines[roles["monument"].of.id])
    assert np.mean([photo.id in rows.strangers for photo in windmills]) > 0.7
    user.bot.wait(700)
    user.bot.mousePress(rows, LEFT, pos=rows.boxes[windmills[0].id].center().toPoint())
    user.bot.mouseRelease(rows, LEFT, pos=rows.band_of(roles["windmill"].of.id).center().toPoint())
    user.settle()
    assert rows.taught == {windmills[0].id}
    assert len(set(rows.lines[roles["windmill"].of.id]) & set(windmills)) > len(windmills) / 2
    frame = view.lecture.frame
    assert (
        frame.stepped_accuracy < 0.6 < 0.85 < min(frame.whole_accuracy, frame.outcomes["combined"].accuracy)
    )


def test_steps_keep_what_was_done_by_hand_and_return_to_it_after_back(user):
    view = lecture(user, "samples", 3)

    def taught():
        return [role.of.name for role in view.roles if role.of.id in view.lecture.last.taught]

    view.shelf.buttons[1].click()
    view.back()
    view.step()
    assert view.lecture.last.title == "Forgot fish"
    view.step()
    assert taught() == ["bird", "mammal", "monument", "tool"]
    view.shelf.buttons[0].click()
    user.menu("Undo")
    view.step()
    assert taught() == ["bird", "mammal", "monument", "tool", "windmill"]


def test_new_scenery_is_not_strange_where_a_small_part_decides(user):
    user.window.open_demo(DEMOS["scenes"])
    user.settle()
    fish = [
        p.id for p in user.state.own_photos() if p.path.startswith("fish") and p.id not in user.state.labels
    ]
    assert user.session.trainer.predictions.decide(fish).unsure.mean() < 0.3


def test_the_whole_photo_falls_behind_where_a_small_part_decides(user):
    view = lecture(user, "scenes", 2)
    view.charts.baselines.setChecked(True)
    lines = {line.name: line.y[-1] for line in view.charts.accuracy.area.lines}
    assert lines["whole photo"] + 10 < lines["Combined"]


@pytest.mark.parametrize("name", ["samples", "scenes"])
def test_what_a_tour_says_is_so(user, name, pick, tmp_path):
    demo, new = DEMOS[name], DEMOS[name].left_to_add
    user.window.open_demo(demo)
    user.settle()

    def found():
        own = [
            p.id for p in user.state.own_photos() if p.path.startswith(new) and p.id not in user.state.labels
        ]
        return np.mean(
            [user.session.trainer.predictions.of(key).scores.get(user.class_id(new), 0) for key in own]
        )

    user.click("Take the tour")
    user.settle()
    assert (
        user.workspace.shared.names([user.session.trainer.predictions.of(user.grid.current).best])
        == demo.opens.partition("/")[0]
    )
    for answer in ("Next", "Back", "Next"):
        user.click(answer)
    assert user.sort.banner.text.text().startswith("2 of 7")
    user.until(lambda: user.inspector.canvas.layers.saliency is not None)
    user.click("Next")
    user.type(f"/{new}\n")
    user.settle()
    first = found()
    others = [
        p.id for p in user.state.own_photos() if p.path.startswith(new) and p.id not in user.state.labels
    ]
    user.grid.select(others[:3], others[0])
    user.type(user.state.classes[user.class_id(new)].key)
    user.settle()
    assert found() > first
    labels = user.labels()
    user.class_menu(new, "Forget")
    user.settle()
    assert new not in user.labels().values()
    user.menu("Undo")
    user.click("Next")
    user.until(lambda: 2 in user.workspace.views)
    assert user.labels() == labels
    user.settle()
    view = user.workspace.views[2]
    view.lecture.allow_timing(False)
    role = view.lecture.cast.role_named(new)
    while role.of.id not in view.lecture.last.taught:
        assert not view.boards["combined"].rows.lines.get(role.of.id)
        user.click("Step")
        user.settle()
    assert (
        len(set(view.boards["combined"].rows.lines[role.of.id]) & set(role.held_out)) > len(role.held_out) / 2
    )
    assert user.labels() == labels
    user.click("Next")
    assert user.sort.banner.text.text().startswith("7 of 7")
    user.bot.mouseClick(user.sort.banner.findChildren(QAbstractButton)[-3], LEFT)
    form, report = user.dialog().findChild(ExportDialog), pick(tmp_path / "report.html")
    user.choose(form.kind, "Report to read (HTML)")
    form.dialog.accept()
    user.settle()
    assert new in report.read_text("utf-8")
