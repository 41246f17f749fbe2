"""Counting in the window, with the mouse and the keys."""

import json
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QLabel, QSpinBox

from milstudio.demo import DEMOS
from milstudio.errors import NotDownloadedError
from milstudio.gui.objects import editor
from milstudio.gui.sort.tile import look_of
from milstudio.live import Job
from milstudio.project import Source
from tests.support.commands import table
from tests.support.trays import RADIUS, SIZE, discs, trays, use_colour_network, write_objects

LEFT, SHIFT = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def network(monkeypatch):
    return use_colour_network(monkeypatch)


@pytest.fixture
def counted(user, network, tmp_path, pick):
    """Two of fourteen photos are imported, the others are searched, and the third is open large."""
    user.open_classic(trays(tmp_path / "photos", 14))
    pick(write_objects(tmp_path / "objects.csv"))
    user.menu("Import objects")
    user.click("Start")
    user.settle()
    user.sort.browser.go_to(photo(user, 2))
    user.press(Qt.Key.Key_Space)
    user.settle()
    return user


def photo(user, number):
    return next(one.id for one in user.state.own_photos() if one.path == f"{number}.png")


def point(user, x, y):
    box = user.inspector.canvas.photo_box()
    return QPointF(box.x() + x / SIZE[0] * box.width(), box.y() + y / SIZE[1] * box.height()).toPoint()


def drag(user, start, end, modifier=Qt.KeyboardModifier.NoModifier):
    canvas = user.inspector.canvas
    user.bot.mousePress(canvas, LEFT, modifier, point(user, *start))
    user.bot.mouseMove(canvas, point(user, *end))
    user.bot.mouseRelease(canvas, LEFT, modifier, point(user, *end))


def shown(user):
    return {user.state.classes[key].name: count for key, count in user.inspector.editor.census.counts.items()}


def amount(user, number):
    return look_of(user.workspace.shared, user.state.photos[photo(user, number)], None).amount


def test_someone_who_only_sorts_sees_nothing_of_it(user, photos):
    user.open(photos)
    user.teach("fish", "tool", count=1)
    assert user.sort.counting.bar.isHidden()
    assert user.sort.browser.amount_box.isHidden()
    assert (user.sort.browser.order_box.findText("Most objects"), user.look("fish0").amount) == (-1, "")


def test_from_the_first_box_to_the_counts_of_all_photos(user, network, tmp_path, pick):
    user.open_classic(trays(tmp_path / "photos", 4, ("red",)))
    user.menu("Count objects")
    user.press(Qt.Key.Key_Space)
    user.settle()
    (_, x, y), *others = discs(0, ("red",))
    drag(user, (x - RADIUS, y - RADIUS), (x + RADIUS, y + RADIUS))
    user.type("red\n")
    user.settle()
    assert shown(user) == {"red": 1 + len(others)}
    user.press(Qt.Key.Key_Return)
    user.settle()
    assert (user.workspace.shared.photo, shown(user)) == (photo(user, 1), {"red": len(discs(1, ("red",)))})
    assert amount(user, 0).startswith("✓ 4 · ")
    assert amount(user, 3) == ""  # the folder is not read until the user has seen what that takes
    assert "all 4 photos takes about" in user.sort.banner.text.text()
    user.click("Start")
    user.settle()
    assert amount(user, 3).startswith("7 · ")
    pick(tmp_path / "counts.csv")
    user.export("Counts and areas")
    assert [row["count:red"] for row in table((tmp_path / "counts.csv").read_text()).values()] == list("4567")


def test_clicks_keys_and_the_brush_correct_a_photo_and_undo_takes_each_back(counted, tmp_path, pick):
    user, canvas, (first, second, third, *_) = counted, counted.inspector.canvas, discs(2)
    assert shown(user) == {"red": 3, "blue": 3}
    user.click_at(canvas, point(user, *first[1:]))
    assert shown(user) == {"red": 2, "blue": 3}  # at once
    user.settle()
    assert shown(user) == {"red": 2, "blue": 3}  # and no model puts it back
    canvas.hovered.emit(second[1] / SIZE[0], second[2] / SIZE[1])
    user.type(user.state.classes[user.class_id("red")].key)
    user.settle()
    assert shown(user) == {"red": 3, "blue": 2}
    before = next(
        one
        for one in user.inspector.editor.census.objects
        if abs(one.x * SIZE[0] - third[1]) < 9 > abs(one.y * SIZE[1] - third[2])
    )
    user.press("b")
    drag(user, third[1:], (third[1], third[2] + (40 if third[2] < 150 else -40)))
    brushed = user.state.objects[photo(user, 2)][-1]
    assert (brushed.source, brushed.area > 1.05 * before.area) == (Source.DRAWN, True)
    drag(user, (third[1] - 30, third[2]), (third[1] + 30, third[2]), SHIFT)
    cut = user.state.objects[photo(user, 2)][-1]
    assert (len(cut.rings), cut.area < brushed.area) == (2, True)
    pick(tmp_path / "coco.json")
    user.export("COCO")
    (drawn,) = (
        a for a in json.loads((tmp_path / "coco.json").read_text())["annotations"] if a["origin"] == "drawn"
    )
    assert drawn["segmentation"] == [pytest.approx((ring * SIZE).ravel(), abs=0.01) for ring in cut.rings]
    for _ in range(4):
        user.menu("Undo")
    user.settle()
    assert (photo(user, 2) in user.state.objects, shown(user)) == (False, {"red": 3, "blue": 3})


def test_a_click_at_a_find_that_has_just_gone_adds_nothing(counted, monkeypatch):
    user, census = counted, counted.inspector.editor.census
    gone, *kept = census.found
    monkeypatch.setattr(editor, "_REACTION", 600)
    monkeypatch.setattr(user.session.counter, "census", lambda _: replace(census, found=kept))
    user.inspector.editor.overlay()
    user.click_at(user.inspector.canvas, point(user, gone.x * SIZE[0], gone.y * SIZE[1]))
    assert [one.present for one in user.state.objects[photo(user, 2)]] == [False]


def test_enter_waits_for_the_search_lest_it_call_a_photo_empty(counted, monkeypatch):
    monkeypatch.setattr(counted.session.counter, "census", lambda _: None)
    counted.press(Qt.Key.Key_Return)
    assert photo(counted, 2) not in counted.state.checked


def test_counts_filter_and_order_the_photos_and_the_slider_moves_them(counted):
    user, browser = counted, counted.sort.browser
    user.press(Qt.Key.Key_Escape)
    user.choose(browser.order_box, "Most objects")
    assert user.grid.photos[:3] == [photo(user, number) for number in (3, 7, 11)]
    user.choose(browser.amount_box, "5 or more")
    assert len(user.grid.photos) == sum(len(discs(number)) >= 5 for number in range(14))
    user.choose(browser.amount_box, "Any count")
    user.choose(browser.order_box, "Label next")
    assert set(user.grid.photos[-2:]) == {photo(user, 0), photo(user, 1)}
    user.sort.counting.bar.cutoff.setValue(19)
    user.settle()
    key = user.inspector.editor.class_id
    assert user.state.classes[key].cutoff == 0.95
    assert all(
        one.confidence >= 0.95
        for one in user.session.counter.census(photo(user, 3)).found
        if one.class_id == key
    )
    user.choose(browser.order_box, "Largest area")
    user.menu("Count objects")
    user.settle()
    assert (browser.order_box.currentText(), amount(user, 3), user.session.evidence) == ("Name", "", None)


def test_the_gallery_confirms_and_rejects_the_least_sure_first(counted):
    user, gallery = counted, counted.sort.counting.gallery
    user.click("Gallery")
    user.until(lambda: len(gallery.on_screen()) > 5)
    user.settle()
    rows = list(gallery.entries.rows)
    assert len(rows) == sum(len(discs(number)) for number in range(2, 14))
    assert [one.confidence for _, one in rows] == sorted(one.confidence for _, one in rows)
    user.press(Qt.Key.Key_Delete)
    user.press(Qt.Key.Key_Return)
    answers = [
        next(o for o in user.state.objects[key] if (o.x, o.y) == (one.x, one.y)) for key, one in rows[:2]
    ]
    assert ([one.present for one in answers], gallery.entries.rows) == ([False, True], rows[2:])
    seen = len(gallery.on_screen())
    user.press(Qt.Key.Key_Return, SHIFT)
    assert len(gallery.entries.rows) == len(rows) - 2 - seen < len(rows) - 5
    user.menu("Undo")
    assert gallery.entries.rows == rows[2:]
    user.press(Qt.Key.Key_Escape)
    user.until(user.grid.isVisible)


def test_a_corrected_sample_gives_totals_also_after_a_restart(counted, tmp_path, pick):
    user = counted
    user.click("Total…")
    user.dialog().findChild(QSpinBox).setValue(10)
    user.click("Draw the sample")
    user.until(lambda: user.state.sample.photos)
    user.settle()
    user.press(Qt.Key.Key_Return)
    user.window.close_folder()
    user.open(tmp_path / "photos")
    user.click("Total…")
    user.click("Go on")
    for left in range(9, 0, -1):
        user.until(lambda: user.inspector.editor.census and not user.session.scheduler.busy(Job.FIND_HERE))
        user.until(lambda left=left: f"{left} to go" in user.sort.banner.text.text())
        user.press(Qt.Key.Key_Return)
    assert "95% interval" in [one.text() for one in user.dialog().findChildren(QLabel)]
    target = pick(tmp_path / "totals.csv")
    user.click("Save as a table")
    user.settle()
    user.dialog().reject()
    name, *figures = target.read_text().splitlines()[1].split(",")
    total, low, high = map(int, figures[:3])
    assert low <= total == sum(kind == name for n in range(14) for kind, *_ in discs(n)) < high


@pytest.mark.usefixtures("network")
def test_the_demo_opens_with_two_checked_trays(user):
    user.window.open_demo(DEMOS["seeds"])
    user.until(lambda: user.workspace)
    assert (len(user.state.checked), user.state.settings.counting) == (2, True)
    assert sorted(one.name for one in user.state.classes.values()) == ["bean", "pea"]
    user.until(user.sort.counting.bar.isVisible)


def test_without_the_network_the_banner_asks_for_it(user, network, tmp_path, monkeypatch):
    def load(_folder):
        raise NotDownloadedError("not here", "facebook/dinov2-small")

    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(network, "load", load)
    user.open_classic(trays(tmp_path / "photos", 2))
    user.menu("Count objects")
    user.press(Qt.Key.Key_Space)
    user.click_at(user.inspector.canvas, user.inspector.canvas.rect().center() + QPoint(5, 5))
    user.type("red\n")
    user.click("Stop counting")
    assert (user.state.settings.counting, len(user.state.objects)) == (False, 1)
